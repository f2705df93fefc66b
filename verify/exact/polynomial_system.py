"""A x = b where symbols or irrational constants occur, in A or only in b.

Rows are cleared of denominators and eliminated as polynomials. Algebraic generators count as free variables until the
end: Cramer's rule is an identity of polynomials, so it still holds once the relations are applied.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_poly

from verify.exact.elimination import Element, Elimination
from verify.exact.numbers import ONE, ZERO, Number
from verify.exact.ring import Ring
from verify.exact.symbolic import Symbolic, common_ring, quotient, spend

INVERTED_UP_TO = 5
"""Unknowns. The adjugate of a tiny matrix is short, and with it a long b is only multiplied, never divided."""


class PolynomialSystem:
    """For an A that is not rational. Raises ZeroDivisionError if it is singular."""

    def __init__(self, rows: Sequence[Mapping[int, Number]]) -> None:
        self.ring = ring = common_ring([x for row in rows for x in row.values()])
        # FLINT's dense type is many times faster on the high degrees that a single generator reaches.
        self.dense = len(ring.bases) == 1
        matrix, self.scales = [], []
        for row in rows:
            tops, scale = _cleared(ring, list(row.values()))
            matrix.append(dict(zip(row, map(self._element, tops))))
            self.scales.append(_number(ring, scale))
        one = self._element(ring.one)
        self.factors = Elimination(matrix, one, _counted)
        self.determinant = _number(ring, self._polynomial(self.factors.determinant))
        if not self.determinant:
            raise ZeroDivisionError
        units = ([ONE if i == j else ZERO for i in range(len(rows))] for j in range(len(rows)))
        self.adjugate = [self._within_ring(unit) for unit in units] if len(rows) <= INVERTED_UP_TO else None

    def solve(self, b: Sequence[Number]) -> tuple[list[Number], Number]:
        """The numerators of x and their denominator."""
        right = [x * scale for x, scale in zip(b, self.scales)]
        ring = common_ring([*right, Symbolic(self.ring, self.ring.one, self.ring.one)])
        polynomials, below = _cleared(ring, right)
        if self.adjugate:
            whole = [_number(ring, x) for x in polynomials]
            tops = [sum((x * y for x, y in zip(row, whole)), ZERO) for row in zip(*self.adjugate)]
        elif ring is self.ring:
            tops = self._within_ring([_number(ring, x) for x in polynomials])
        else:
            tops = _by_monomial(ring, polynomials, self.ring, self._within_ring)
        return tops, self.determinant * _number(ring, below)

    def _within_ring(self, b: Sequence[Number]) -> list[Number]:
        """The solution times the determinant, for polynomials in the generators of A."""
        right = [self._element(self.ring.one * x if isinstance(x, fmpq) else x.top) for x in b]
        return [_number(self.ring, self._polynomial(x)) for x in self.factors.solve(right)]

    def _element(self, polynomial: fmpq_mpoly) -> Element:
        if not self.dense:
            return polynomial
        coefficients = [ZERO] * (int(polynomial.total_degree()) + 1)
        for (power,), coefficient in polynomial.terms():
            coefficients[power] = coefficient
        return fmpq_poly(coefficients)

    def _polynomial(self, element: Element) -> fmpq_mpoly:
        if not self.dense:
            polynomial: fmpq_mpoly = element
            return polynomial
        return self.ring.context.from_dict({(power,): x for power, x in enumerate(element.coeffs()) if x})


def solve_linearly(b: Sequence[Number], solve: Callable[[Any], Sequence[Number]]) -> tuple[list[Number], Number]:
    """Apply a map of rational vectors to a b that is not rational. Gives numerators and their denominator."""
    ring = common_ring(b)
    polynomials, below = _cleared(ring, b)
    return _by_monomial(ring, polynomials, None, solve), _number(ring, below)


def _by_monomial(
    ring: Ring, b: Sequence[fmpq_mpoly], inner: Ring | None, solve: Callable[[Any], Sequence[Number]]
) -> list[Number]:
    """Apply a map that is linear over `inner`, or over the rationals, to the coefficient of each other monomial."""
    places = [ring.bases.index(base) for base in inner.bases] if inner else []
    strides = [ring.roots[place] // root for place, root in zip(places, inner.roots)] if inner else []
    groups: dict[tuple[int, ...], dict[int, dict[tuple[int, ...], fmpq]]] = {}
    for i, polynomial in enumerate(b):
        for exponents, coefficient in polynomial.terms():
            outside, inside = list(map(int, exponents)), []
            for place, stride in zip(places, strides):
                power, outside[place] = divmod(outside[place], stride)
                inside.append(power)
            groups.setdefault(tuple(outside), {}).setdefault(i, {})[tuple(inside)] = coefficient
    spend(len(groups) * len(b))
    parts: list[list[fmpq_mpoly]] = [[] for _ in b]
    for outer, entries in groups.items():
        right: list[Number] = [ZERO] * len(b)
        for i, terms in entries.items():
            right[i] = _number(inner, inner.context.from_dict(terms)) if inner else terms[()]
        monomial = ring.context.from_dict({outer: 1})
        for part, x in zip(parts, solve(right)):
            part.append(monomial * (x if isinstance(x, fmpq) else x.within(ring).top))
    return [_number(ring, _total(part)) for part in parts]


def _total(polynomials: list[fmpq_mpoly]) -> fmpq_mpoly:
    """By halves, since adding one at a time would copy the growing sum each time."""
    half = len(polynomials) // 2
    return _total(polynomials[:half]) + _total(polynomials[half:]) if half else polynomials[0]


def _cleared(ring: Ring, values: Sequence[Number]) -> tuple[list[fmpq_mpoly], fmpq_mpoly]:
    """Polynomials over the least common denominator."""
    moved = [x if isinstance(x, fmpq) else x.within(ring) for x in values]
    common = ring.one
    for x in moved:
        if isinstance(x, Symbolic) and x.bottom != common:
            common = _counted(common * (x.bottom / x.bottom.gcd(common)))
    return [common * x if isinstance(x, fmpq) else _counted(x.top * (common / x.bottom)) for x in moved], common


def _number(ring: Ring, polynomial: fmpq_mpoly) -> Number:
    return quotient(ring, polynomial, ring.one)


def _counted(element: Element) -> Element:
    spend(len(element))
    return element
