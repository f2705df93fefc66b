"""Random estimators on random processes, against a plain interpreter."""

import random
from fractions import Fraction as F

import pytest
import sympy
from path_oracle import Case, random_estimator, x, y

from verify import VerifyError
from verify.paths.moments import Mean
from verify.paths.syntax import Node, constant

SEEDS = 60


def closed_moments(m, e):
    """The mean and the variance by coordinate, with no fall back on enumeration."""
    tree, setting = m._estimators.read(e)
    mean, square = (Mean(part, setting, False).value for part in (tree, Node("pow", (tree, constant(2)))))
    pairs = {key: (mean[key], square[key]) for key in (x, y)} if tree.is_vector else {None: (mean, square)}
    return {key: (F(str(first)), F(str(second - first**2))) for key, (first, second) in pairs.items()}


def drawn(seed, stay=None):
    draw = random.Random(seed)
    case = Case(draw, stay)
    e = sympy.S(random_estimator(draw, case, vector=seed % 3 == 0))
    try:
        return case, e, closed_moments(case.m, e)
    except VerifyError:
        return case, e, {}


def test_the_closed_form_and_the_literal_value_equal_enumeration():
    telling = 0
    for seed in range(SEEDS):
        case, e, found = drawn(seed)
        for key, moments in found.items():
            assert moments == case.moments(e, key), (seed, e)
            listed = case.m.expect(lambda trajectory, e=e: trajectory.value(e))
            assert (listed if key is None else listed[key]) == moments[0], (seed, e)
            telling += bool(moments[1])
    assert telling > SEEDS / 2


def test_cyclic_sums_equal_their_first_terms_up_to_the_tail():
    """An episode goes on with a chance of 10^-9 a step, so paths of over 4 steps weigh less than 10^-36."""
    telling = 0
    for seed in range(1000, 1000 + SEEDS):
        case, e, found = drawn(seed, stay=F(1, 10**9))
        for key, moments in found.items():
            assert all(abs(a - b) < F(1, 10**24) for a, b in zip(moments, case.moments(e, key, longest=4))), (seed, e)
            telling += bool(moments[1])
    assert telling > SEEDS / 2


@pytest.mark.parametrize("seed", range(5))
def test_trajectories_are_those_of_a_plain_recursion(seed):
    case = Case(random.Random(seed), stay=F(1, 2))
    expected = {}
    for mass, first, rows in case.paths(longest=5):
        key = (first, *(row[2] for row in rows)), tuple(row[1] for row in rows), tuple(row[3] for row in rows)
        expected[key] = expected.get(key, 0) + mass
    paths = list(case.m.trajectories(5))
    assert len(paths) == len(set(paths)) == len(expected)
    assert {(path.states, path.actions, path.rewards): path.mass for path in paths} == expected
    assert case.m.mass_beyond(5) == 1 - sum(expected.values())
    shortest = case.m.shortest_trajectories(len(paths))
    assert {path: path.mass for path in shortest} == {path: path.mass for path in paths}
    assert list(map(len, shortest)) == sorted(map(len, paths))
    for path in paths + shortest:
        returns = [sum(case.gamma**i * r for i, r in enumerate(path.rewards[now:])) for now in range(len(path) + 1)]
        assert (path.returns, path.discounted_return) == (tuple(returns[:-1]), returns[0])
