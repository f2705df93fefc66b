import random
from fractions import Fraction

import pytest
from flint import fmpq

from verify.exact.brief import brief
from verify.exact.scaled import Scaled, scaled, unscaled

LONG = [2**2203 - 1, 2**2281 - 1, 3**900, 10**700]


@pytest.mark.parametrize("seed", range(6))
def test_entries_that_share_different_factors_with_the_bottom_come_out_in_lowest_terms(seed):
    rng = random.Random(seed)
    bottom = Fraction(LONG[0] * LONG[1] * LONG[2] * LONG[3], rng.choice([1, 77]))
    factors = [0, *LONG, LONG[0] * LONG[2], Fraction(1, 7), Fraction(5, 33), *[1, -1] * 20]
    tops = [Fraction(rng.getrandbits(rng.choice([4, 9000]))) * rng.choice(factors) for _ in range(70)]
    values = Scaled([fmpq(*top.as_integer_ratio()) for top in tops], fmpq(*bottom.as_integer_ratio()))
    for i in rng.sample(range(70), 70):
        assert (int(values.lowest(i).p), int(values.lowest(i).q)) == (tops[i] / bottom).as_integer_ratio()


@pytest.mark.parametrize("bottom", [fmpq(1), fmpq(3**9000, 7)])
@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (fmpq(0), "0"),
        (fmpq(-20, 27), "-20/27"),
        (fmpq(1, 10**21), f"1/{10**21}"),
        (fmpq(1, 2) + fmpq(1, 10**99), "~0.5000000000"),
        (fmpq(-2, 3 * 10**500), "~-6.666666667e-501"),
        (fmpq(10**500), "~1.000000000e+500"),
    ],
)
def test_a_brief_number_is_exact_or_marked(value, shown, bottom):
    assert brief(value * bottom, bottom) == shown


def test_tops_are_ordered_like_their_entries():
    assert unscaled(scaled([fmpq(1), fmpq(2)], fmpq(-3))) == ([-1, -2], 3)
