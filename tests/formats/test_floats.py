import math
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from sympy import Rational

from verify import MDP, InputError
from verify.exact.data import plain


def lottery(masses, **options):
    return MDP([("s", "a", "end", i, p) for i, p in enumerate(masses)], gamma=1, terminal="end", **options)


def masses_of(mdp):
    return [row[4] for row in mdp.rows]


def test_a_float_stands_for_the_short_decimal_or_small_fraction_within_four_ulps():
    rng = random.Random(1)
    for _ in range(2000):
        decimal = Fraction(rng.randrange(-(10**12), 10**12), 10 ** rng.randrange(7, 30))
        for meant in (decimal, Fraction(rng.randrange(-(10**5), 10**5), rng.randrange(1, 10**4))):
            assert plain(float(meant)) == fmpq(*meant.as_integer_ratio())
    assert plain(1 / 3 + 3 * math.ulp(1 / 3)) == fmpq(1, 3)
    assert plain(4e15 + 1) == 4 * 10**15 + 1


@pytest.mark.parametrize("value", [math.pi, 1 / 3 + 6 * math.ulp(1 / 3), 1 / 10_007])
def test_any_other_float_is_refused_with_the_way_to_round(value):
    with pytest.raises(InputError, match="rounding=9"):
        plain(value)


def test_computed_floats_that_make_a_valid_row_are_accepted():
    masses = masses_of(lottery([0.9 * (1 / 16)] * 16 + [(1 - 0.9) * (1 / 16)] * 16))
    assert masses == [Rational(9, 160)] * 16 + [Rational(1, 160)] * 16


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("digits", [1, 3, 9])
def test_rounded_masses_sum_to_one_stay_positive_and_stay_close(digits, kind):
    rng = np.random.default_rng(digits)
    for size in (2, 5, 60):
        given = rng.dirichlet([0.2] * size).astype(kind)
        mdp = lottery(given, rounding=digits)
        masses = masses_of(mdp)
        assert sum(masses) == 1 and len(masses) == size and min(masses) > 0
        assert max(abs(new - float(old)) for new, old in zip(masses, given)) < 5 * 10**-digits + 1e-7
        assert "rounding changed" in mdp.changes[-1]


def test_rounding_keeps_equal_masses_equal_and_exact_rows_as_they_are():
    assert masses_of(lottery(["0.333"] * 3, rounding=3)) == [Rational(1, 3)] * 3
    assert masses_of(lottery(["1/701", "700/701"], rounding=2)) == [Rational(1, 701), Rational(700, 701)]


@pytest.mark.parametrize(
    ("masses", "digits", "cause"),
    [
        ([0.45, 0.9, 0.45], 1, "9/5"),
        ([0.5, 0.4], 1, "9/10"),
        ([0.5, 0.499], 6, "999/1000"),
        ([1.001, -0.001], 2, "negative"),
        ([math.pi / 10, 0.68], 4, "not 1"),
    ],
)
def test_rounding_never_repairs_a_row_that_is_plainly_wrong(masses, digits, cause):
    with pytest.raises(InputError, match=cause):
        lottery(masses, rounding=digits)


def test_a_rounded_reward_keeps_significant_digits():
    mdp = MDP([(0, 0, 0, math.pi * 1e-9, 1)], gamma=0.5, rounding=3)
    assert mdp.rows[0][3] == Rational(314, 10**11)
