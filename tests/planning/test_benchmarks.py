"""The benchmarks compare like with like, and their comparison can fail."""

import ours
import pytest
import run
from sympy import Rational, symbols


@pytest.mark.parametrize(
    "work",
    [
        run.Work("optimal", "lake", 4),
        run.Work("symbolic", "episodic", 6, 2),
        run.Work("symbolic", "episodic", 7, 1),
        run.Work("gradient_identity", "episodic", 12, 12),
        run.Work("enumeration", "layers", 2),
    ],
    ids=str,
)
def test_both_sides_of_each_job_give_the_same_answer(work):
    answer, check, rest = getattr(ours, work.job)(*work.arguments())
    if rest:
        rest()
    assert check()
    for peer in run.PEERS[work.job].values():
        assert run.equal(answer, peer(*work.arguments())[1])


def test_answers_that_differ_slightly_are_not_equal():
    x, y = symbols("x y")
    assert run.equal((x**2 - y**2) / (x - y), x + y)
    assert not run.equal(x / (1 - y), x / (1 - y) + Rational(1, 10**40))
    assert not run.equal(Rational(1, 3), Rational(1, 3) + Rational(1, 10**40))
