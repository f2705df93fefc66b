"""Where the eigenvalues of a rational matrix lie, from the irreducible factors of its characteristic polynomial.

A factor f with a root z on the imaginary axis also has the root -z, its conjugate, so f(-x) is f(x) or -f(x). Its roots
off the axis then pair up across it. Any other factor has no root on the axis, so enclosures settle every sign.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import sympy
from flint import ctx, fmpq, fmpq_mat, fmpz_poly

_Z = sympy.Symbol("z")


class Spectrum:
    def __init__(self, rows: Sequence[Sequence[fmpq]]) -> None:
        self.factors = fmpq_mat([list(row) for row in rows]).charpoly().numer().factor()[1]

    @cached_property
    def growing(self) -> int:
        """How many eigenvalues have a positive real part, with multiplicity."""
        return sum(times * _right_of_the_axis(factor) for factor, times in self.factors)

    @cached_property
    def real(self) -> list[sympy.Expr]:
        """The real eigenvalues in rising order, with multiplicity."""
        whole = sympy.Poly(1, _Z)
        for factor, times in self.factors:
            whole *= sympy.Poly([int(c) for c in reversed(factor.coeffs())], _Z) ** times
        return list(whole.real_roots())


def _right_of_the_axis(factor: fmpz_poly) -> int:
    coefficients = factor.coeffs()
    if factor.degree() == 1:
        return int(coefficients[0] * coefficients[1] < 0)
    if not any(coefficients[1::2]):
        # f(x) = g(x^2). Each negative root of g gives two roots on the axis, and each other root one on either side.
        return sum(not (is_real and sign < 0) for is_real, sign in _roots(fmpz_poly(coefficients[::2]), real=True))
    return sum(sign > 0 for _, sign in _roots(factor, real=False))


def _roots(polynomial: fmpz_poly, real: bool) -> list[tuple[bool, int]]:
    """Whether each root is real, and the sign of its real part. With `real`, only real roots have theirs settled."""
    bits = 64
    while True:
        with ctx.workprec(bits):
            # FLINT gives a real root an imaginary part of exactly 0.
            roots: list[Any] = polynomial.complex_roots()
            found = [(z.imag.is_zero(), (z.real > 0) - (z.real < 0)) for z, _ in roots]
        if all(sign or (real and not is_real) for is_real, sign in found):
            return found
        bits *= 2
