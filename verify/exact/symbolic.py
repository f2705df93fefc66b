"""Quotients of polynomials, always in normal form, so that equality is a comparison.

In the normal form the two polynomials are coprime, the denominator is monic and free of algebraic generators, and the
numerator is reduced by the ring's relations. A quotient that is a rational number is an `fmpq`, never a `Symbolic`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from math import prod
from typing import TypeAlias

import sympy
from flint import fmpq, fmpq_mpoly, fmpz

from verify.errors import Undecided
from verify.exact.ring import Ring, join, ring_of, union

Operand: TypeAlias = "Symbolic | fmpq | fmpz | int"
_RATIONAL = (fmpq, int, fmpz)
_allowance: ContextVar[list[int] | None] = ContextVar("allowance", default=None)


class TooLarge(Undecided):
    """The polynomials outgrew the allowance."""


@contextmanager
def allowance(terms: int) -> Iterator[None]:
    """Bound the work by the number of terms made. Unlike a clock, this gives the same outcome on every machine."""
    token = _allowance.set([terms])
    try:
        yield
    finally:
        _allowance.reset(token)


def spend(terms: int) -> None:
    left = _allowance.get()
    if left:
        left[0] -= terms
        if left[0] < 0:
            raise TooLarge("the polynomials grew past the allowance for this instance.")


class Symbolic:
    """A rational function of symbols, exponentials and real constants."""

    def __init__(self, ring: Ring, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        self.ring, self.top, self.bottom = ring, top, bottom

    @cached_property
    def used(self) -> tuple[int, ...]:
        """The generators that occur."""
        return tuple(i for i, (a, b) in enumerate(zip(self.top.degrees(), self.bottom.degrees())) if a > 0 or b > 0)

    @cached_property
    def symbols(self) -> frozenset[sympy.Symbol]:
        return frozenset().union(*(self.ring.bases[i].free_symbols for i in self.used))

    def within(self, ring: Ring) -> Symbolic:
        if ring is self.ring:
            return self
        bottom = ring.one if self.bottom.is_one() else self.ring.embed(self.bottom, ring)
        return Symbolic(ring, self.ring.embed(self.top, ring), bottom)

    def _beside(self, other: Symbolic) -> tuple[Symbolic, Symbolic]:
        if self.ring is other.ring:
            return self, other
        ring = join(self.ring, other.ring)
        return self.within(ring), other.within(ring)

    def __add__(self, other: Operand) -> Symbolic | fmpq:
        if isinstance(other, _RATIONAL):
            return Symbolic(self.ring, self.top + self.bottom * other, self.bottom) if other else self
        if not isinstance(other, Symbolic):
            return NotImplemented
        a, b = self._beside(other)
        if a.bottom == b.bottom:
            return _cancelled(a.ring, a.top + b.top, a.bottom, a.bottom)
        shared = a.bottom.gcd(b.bottom)
        left, right = a.bottom / shared, b.bottom / shared
        spend(len(a.top) * len(right) + len(b.top) * len(left))
        return _cancelled(a.ring, a.top * right + b.top * left, left * b.bottom, shared)

    __radd__ = __add__

    def __neg__(self) -> Symbolic:
        return Symbolic(self.ring, -self.top, self.bottom)

    def __sub__(self, other: Operand) -> Symbolic | fmpq:
        return self + -other

    def __rsub__(self, other: Operand) -> Symbolic | fmpq:
        return -self + other

    def __mul__(self, other: Operand) -> Symbolic | fmpq:
        if isinstance(other, _RATIONAL):
            return Symbolic(self.ring, self.top * other, self.bottom) if other else fmpq()
        if not isinstance(other, Symbolic):
            return NotImplemented
        a, b = self._beside(other)
        spend(len(a.top) * len(b.top))
        if a.ring.relations:
            return quotient(a.ring, a.top * b.top, a.bottom * b.bottom)
        (p, q), (r, s) = _coprime(a.top, b.bottom), _coprime(b.top, a.bottom)
        return _normal(a.ring, p * r, q * s)

    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> Symbolic | fmpq:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Operand) -> Symbolic | fmpq:
        build = quotient if self.ring.relations else _normal
        return build(self.ring, self.bottom, self.top) * other

    def __pow__(self, exponent: int) -> Symbolic | fmpq:
        if exponent < 0:
            return (1 / self) ** -exponent
        build = quotient if self.ring.relations else _normal
        return build(self.ring, self.top**exponent, self.bottom**exponent)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Symbolic):
            return False
        a, b = self._beside(other)
        return a.top == b.top and a.bottom == b.bottom

    def __hash__(self) -> int:
        # Only what stays the same in a wider ring.
        return hash((frozenset(self.ring.bases[i] for i in self.used), len(self.top), self.top.leading_coefficient()))

    def __repr__(self) -> str:
        return f"({self.top})/({self.bottom}) in {self.ring.bases}"

    def evaluate(self, images: Sequence[Symbolic | fmpq]) -> Symbolic | fmpq:
        """The value with each generator replaced by its image. Raises ZeroDivisionError at a pole."""
        return _evaluate(self.top, images) / _evaluate(self.bottom, images)

    def partial(self, i: int) -> Symbolic | fmpq:
        """The derivative with respect to generator i."""
        top = self.top.derivative(i) * self.bottom - self.top * self.bottom.derivative(i)
        return quotient(self.ring, top, self.bottom**2)


def generator(base: sympy.Expr, root: int = 1) -> Symbolic:
    ring = ring_of(((base, root),))
    return Symbolic(ring, ring.context.gen(0), ring.one)


def quotient(ring: Ring, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Symbolic | fmpq:
    """The normal form of any quotient of two polynomials of the ring."""
    top, bottom = ring.reduce(top), ring.reduce(bottom)
    if bottom.is_zero():
        raise ZeroDivisionError
    for i in ring.relations:
        if bottom.degrees()[i] > 0:
            factor = ring.conjugates(bottom, i)
            top, bottom = ring.reduce(top * factor), ring.reduce(bottom * factor)
    return _normal(ring, *_coprime(top, bottom))


def common_ring(numbers: Sequence[Symbolic | fmpq]) -> Ring:
    return union({id(x.ring): x.ring for x in numbers if isinstance(x, Symbolic)}.values())


def _coprime(top: fmpq_mpoly, bottom: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    shared = bottom if bottom.is_one() else top.gcd(bottom)
    return (top, bottom) if shared.is_one() else (top / shared, bottom / shared)


def _cancelled(ring: Ring, top: fmpq_mpoly, bottom: fmpq_mpoly, suspect: fmpq_mpoly) -> Symbolic | fmpq:
    """The normal form, where any common factor is known to divide `suspect`."""
    shared = suspect if suspect.is_one() else top.gcd(suspect)
    return _normal(ring, top, bottom) if shared.is_one() else _normal(ring, top / shared, bottom / shared)


def _normal(ring: Ring, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Symbolic | fmpq:
    """The normal form of a quotient that is already in lowest terms."""
    if top.is_zero():
        return fmpq()
    lead = bottom.leading_coefficient()
    # python-flint's is_constant reads every term.
    if len(top) == len(bottom) == 1 and top.is_constant() and bottom.is_constant():
        return top.leading_coefficient() / lead
    return Symbolic(ring, top, bottom) if lead == 1 else Symbolic(ring, top / lead, bottom / lead)


def _evaluate(polynomial: fmpq_mpoly, images: Sequence[Symbolic | fmpq]) -> Symbolic | fmpq:
    rationals = [image for image in images if isinstance(image, fmpq)]
    if len(rationals) == len(images):
        return polynomial(*rationals)
    total: Symbolic | fmpq = fmpq()
    for exponents, coefficient in polynomial.terms():
        total += coefficient * prod((x ** int(n) for x, n in zip(images, exponents) if n), start=fmpq(1))
    return total
