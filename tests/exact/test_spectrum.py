"""Eigenvalues are planted in blocks, and a change of basis hides them."""

import random

import pytest
import sympy
from flint import fmpq

from verify.exact.spectrum import Spectrum


def spectrum(matrix):
    return Spectrum([[fmpq(x.p, x.q) for x in row] for row in sympy.Matrix(matrix).tolist()])


def companion(polynomial):
    return sympy.Matrix.companion(sympy.Poly(polynomial, z))


z = sympy.Symbol("z")
TINY = sympy.Rational(1, 10**60)


@pytest.mark.parametrize("seed", range(25))
def test_planted_eigenvalues_are_found(seed):
    draw = random.Random(seed)
    real = [sympy.Rational(draw.randint(-2, 2), 3) for _ in range(draw.randint(1, 3))]
    pairs = [(draw.choice([-1, -TINY, 0, TINY, 2]), draw.randint(1, 2)) for _ in range(draw.randint(0, 2))]
    blocks = sympy.diag(*real, *(sympy.Matrix([[a, -b], [b, a]]) for a, b in pairs))
    size = blocks.rows
    basis = sympy.Matrix(size, size, lambda i, j: draw.randint(-2, 2) if i < j else int(i == j))
    basis *= basis.T
    found = spectrum(basis * blocks * basis.inv())
    assert found.growing == sum(bool(x > 0) for x in real) + 2 * sum(bool(a > 0) for a, _ in pairs)
    assert found.real == sorted(real)


@pytest.mark.parametrize(
    ("polynomial", "growing"),
    [
        (z**2 - 2, 1),
        (z**4 + 1, 2),  # The odd eighth roots of unity.
        (z**4 - 2, 1),  # Two real roots, and two on the axis.
        (z**4 + 3 * z**2 + 1, 0),  # Both values of z^2 are negative.
        (z**3 - 2, 1),
        (z**3 + 2, 2),
        ((z**2 + 1) ** 2 * (z - 1) ** 3, 3),
    ],
)
def test_roots_on_the_axis_do_not_count(polynomial, growing):
    assert spectrum(companion(polynomial)).growing == growing


def test_real_eigenvalues_come_as_radicals():
    assert spectrum([[1, 1], [1, 0]]).real == [(1 - sympy.sqrt(5)) / 2, (1 + sympy.sqrt(5)) / 2]
