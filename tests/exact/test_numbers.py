import random
from fractions import Fraction

import pytest
import sympy
from flint import fmpq
from sympy import Abs, CRootOf, E, Max, Rational, exp, log, sqrt, symbols

from verify.errors import InputError, Undecided
from verify.exact import ledger
from verify.exact.data import datum
from verify.exact.numbers import derivative, number, substitute, text, to_sympy
from verify.exact.reals import find_point
from verify.exact.signs import bounds, proves, sign

x, y = symbols("x y")
ATOMS = [x, y, exp(x), exp(x / 2), exp(x * y), E, exp(Rational(1, 3)), sqrt(2), sqrt(6), sympy.cbrt(2), log(6)]
POINT = {x: Rational(2, 7), y: Rational(-5, 3)}


def random_expression(draw, depth):
    if depth == 0:
        return draw.choice(ATOMS) + Rational(draw.randint(1, 9), 4)
    a, b = random_expression(draw, depth - 1), random_expression(draw, depth - 1)
    return draw.choice([a + b, a - 2 * b, a * b, a / b, a**2])


def close(a, b):
    return abs(sympy.N(a - b, 50)) < 1e-40


@pytest.mark.parametrize("seed", range(40))
def test_arithmetic_derivatives_and_signs_agree_with_numerical_evaluation(seed):
    formula = random_expression(random.Random(seed), 2)
    value = number(formula)
    at_point = substitute(value, {s: number(v) for s, v in POINT.items()})
    assert close(to_sympy(at_point), formula.subs(POINT))
    assert close(to_sympy(derivative(value, x)).subs(POINT), formula.diff(x).subs(POINT))
    assert sign(at_point) == sympy.sign(sympy.N(formula.subs(POINT), 50))
    assert number(to_sympy(value)) == value


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((x**2 - 1) / (x - 1), x + 1),
        (1 / (sqrt(2) + sqrt(3)), sqrt(3) - sqrt(2)),
        (1 / (sympy.cbrt(2) - 1), sympy.cbrt(4) + sympy.cbrt(2) + 1),
        ((E - 1) / (exp(Rational(1, 2)) - 1), exp(Rational(1, 2)) + 1),
        (1 / (1 + exp(-x)), exp(x) / (1 + exp(x))),
        (log(12), 2 * log(2) + log(3)),
        (sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2)),
        (CRootOf(x**5 - x - 1, 0) ** 5, CRootOf(y**5 - y - 1, 0) + 1),
    ],
)
def test_equal_numbers_have_one_form(left, right):
    assert number(left) == number(right)
    assert hash(number(left)) == hash(number(right))
    assert number(left) != number(right) + fmpq(1, 10**60)


def test_a_logit_at_a_logarithm_gives_a_rational():
    assert number(exp(x) / (1 + exp(x)), {x: number(log(3))}) == fmpq(3, 4)


def test_a_division_is_recorded_before_it_cancels():
    with ledger.recording() as recorded:
        number((x**2 - 1) / (x - 1))
    assert list(recorded.conditions) == [sympy.Ne(x, 1)]


def test_a_sign_is_found_however_close_to_zero():
    near = Fraction(int(sympy.floor(E * 10**80)), 10**80)
    assert sign(number(E) - number(near)) == 1
    low, high = bounds(number(sqrt(2)))
    assert low**2 < 2 < high**2


def test_a_symbolic_sign_needs_conditions():
    with pytest.raises(Undecided):
        sign(number(x - x**2))
    with ledger.recording([x > 0, x < 1]):
        assert sign(number(x - x**2)) == 1
        assert proves(number(Rational(1, 4) - x + x**2), ">=")
        assert not proves(number(Rational(1, 4) - x + x**2), ">")


def test_points_are_found_exactly_or_proved_absent():
    assert find_point([Max(x, y) > Abs(x) + Abs(y)]) is None
    assert find_point([sympy.Eq(x**2, 2), x > 0]) == {x: number(sqrt(2))}
    assert find_point([sympy.Eq(exp(x), 7)]) == {x: number(log(7))}


@pytest.mark.parametrize(
    "bad", [0.5, True, None, sympy.Float(0.5) * x, sympy.nan, sympy.oo, sqrt(-2), sympy.sin(x), []]
)
def test_what_is_not_an_exact_real_is_refused(bad):
    with pytest.raises(InputError):
        number(bad)


@pytest.mark.parametrize(
    ("value", "meant"), [(0.1, "1/10"), (1e-7, "1/10000000"), (0.33333333333333337, "1/3"), ((1 - 0.9) / 16, "1/160")]
)
def test_a_float_in_data_stands_for_the_plain_number_beside_it(value, meant):
    assert text(datum(value)) == meant


def test_other_floats_are_refused():
    with pytest.raises(InputError, match="float"):
        datum(0.1234567890123456)


def test_long_numbers_print_whole():
    assert text(number(sqrt(2)) * 10**5000) == "1" + "0" * 5000 + "*sqrt(2)"


def test_a_result_over_a_lone_exponential_can_be_read_back_at_a_point():
    u = sympy.Symbol("u")
    with ledger.recording():
        shown = to_sympy(number((1 + u) / sympy.exp(u)))
        assert number(shown, {u: number(0)}) == 1
