"""Rigorous ranges of a formula over a box of parameter values, with rational ends."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import sympy
from flint import arb, ctx, fmpq, fmpq_mpoly

from verify.exact import signs
from verify.exact.numbers import Number, number
from verify.exact.symbolic import Symbolic, generator

BITS = 48


class Interval(NamedTuple):
    low: fmpq
    high: fmpq

    def plus(self, other: Interval) -> Interval:
        return Interval(self.low + other.low, self.high + other.high)

    def times(self, other: Interval) -> Interval:
        corners = [a * b for a in self for b in other]
        return Interval(min(corners), max(corners))

    def power(self, n: int) -> Interval:
        ends = [self.low**n, self.high**n, *([fmpq(0)] if self.holds_zero else [])]
        return Interval(min(ends), max(ends))

    def over(self, other: Interval) -> Interval:
        """Raises ZeroDivisionError if the divisor may be 0."""
        if other.holds_zero:
            raise ZeroDivisionError
        return self.times(Interval(1 / other.high, 1 / other.low))

    @property
    def holds_zero(self) -> bool:
        return bool(self.low <= 0 <= self.high)

    @property
    def size(self) -> fmpq:
        return max(-self.low, self.high)


class Box:
    """The parameters within `radius` of a point, each on its own."""

    def __init__(self, centre: Mapping[sympy.Symbol, Number], radius: fmpq) -> None:
        self.centre, self.radius = centre, radius
        self._generators: dict[tuple[sympy.Expr, int], Interval] = {}

    def range(self, value: Number) -> Interval:
        if isinstance(value, fmpq) or not value.symbols:
            return Interval(*signs.bounds(value, BITS))
        return self._polynomial(value, value.top).over(self._polynomial(value, value.bottom))

    def _polynomial(self, value: Symbolic, polynomial: fmpq_mpoly) -> Interval:
        ring, total = value.ring, Interval(fmpq(0), fmpq(0))
        for exponents, coefficient in polynomial.terms():
            term = Interval(coefficient, coefficient)
            for i in value.used:
                if exponents[i]:
                    term = term.times(self._generator(ring.bases[i], ring.roots[i]).power(int(exponents[i])))
            total = total.plus(term)
        return total

    def _generator(self, base: sympy.Expr, root: int) -> Interval:
        if (base, root) not in self._generators:
            if base.is_Symbol:
                found = self.range(self.centre[base]).plus(Interval(-self.radius, self.radius))
            elif not base.free_symbols:
                found = self.range(generator(base, root))
            else:
                low, high = self.range(number(base.exp) / root)
                with ctx.workprec(BITS):
                    found = Interval(_exactly(arb(low).exp().lower()), _exactly(arb(high).exp().upper()))
            self._generators[base, root] = found
        return self._generators[base, root]


def _exactly(end: arb) -> fmpq:
    mantissa, exponent = end.man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def rounded_up(value: fmpq, bits: int = 20) -> fmpq:
    """A short rational that is no smaller, and within about 2^-bits of it in proportion."""
    if value.height_bits() <= bits:
        return value
    scale = fmpq(2) ** (bits + value.q.bit_length() - value.p.bit_length())
    return (value * scale).ceil() / scale
