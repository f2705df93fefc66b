"""Polynomials are put together without SymPy's constructors, and must come out just as those would build them."""

import random

import pytest
import sympy

from verify.exact.numbers import number, to_sympy

x, y, a10, a9 = sympy.symbols("x y a10 a9")
GENERATORS = [
    *(x, y, a10, a9, sympy.Symbol("p", positive=True), sympy.Dummy("d"), sympy.pi, sympy.log(2), sympy.log(3)),
    *(sympy.exp(x), sympy.exp(x * y / 2), sympy.exp(sympy.Rational(1, 2)), sympy.sqrt(2), sympy.sqrt(3)),
]
COEFFICIENTS = [sympy.Rational(text) for text in ("1", "1", "1", "-1", "1/2", "-1/2", "2", "-3", "10", "2/3", "2/7")]


@pytest.mark.parametrize("seed", range(100))
def test_a_long_polynomial_is_identical_to_the_one_that_sympy_builds(seed):
    rng = random.Random(seed)
    chosen = [*rng.sample(GENERATORS[2:], 4), x, y]
    monomials = {sympy.Mul(*rng.choices(chosen, k=rng.randrange(5))) for _ in range(80)}
    expected = sympy.Add(*(rng.choice(COEFFICIENTS) * m for m in sorted(monomials, key=str)))
    assert to_sympy(number(expected)) == expected
