"""A x = b where symbols or irrational constants occur, in A or only in b.

Rows are cleared of denominators and eliminated as polynomials. Algebraic generators count as free variables until the
end: Cramer's rule is an identity of polynomials, so it still holds once the relations are applied.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_mpoly

from verify.exact.elimination import Element, Elimination
from verify.exact.numbers import ZERO, Number
from verify.exact.packing import Packing, content, packing_for
from verify.exact.ring import Ring
from verify.exact.symbolic import Symbolic, common_ring, quotient, spend

INVERTED_UP_TO = 5
"""Unknowns. The adjugate of a tiny matrix is short, and with it a long b is only multiplied, never divided."""


def whole_rows(rows: Sequence[Mapping[int, Number]]) -> tuple[Ring, list[dict[int, fmpq_mpoly]], list[Number]]:
    """Each row times what makes it integer polynomials, and those factors."""
    ring = common_ring([x for row in rows for x in row.values()])
    whole = [_cleared(ring, list(row.values())) for row in rows]
    matrix = [dict(zip(row, tops)) for row, (tops, _) in zip(rows, whole)]
    return ring, matrix, [_number(ring, scale) for _, scale in whole]


class PolynomialSystem:
    """For an A of integer polynomials. Raises ZeroDivisionError if it is singular."""

    def __init__(self, ring: Ring, matrix: Sequence[Mapping[int, fmpq_mpoly]]) -> None:
        self.ring, self.matrix = ring, matrix
        self._factors: dict[Packing, Elimination] = {}
        self._determinant: Number = ZERO
        """Known from the first factorisation on, and the same in each."""

    def solve(self, b: Sequence[Number]) -> tuple[list[Number], Number]:
        """The numerators of x and their denominator."""
        ring = common_ring([*b, Symbolic(self.ring, self.ring.one, self.ring.one)])
        polynomials, below = _cleared(ring, b)
        if len(b) <= INVERTED_UP_TO:
            whole = [_number(ring, x) for x in polynomials]
            tops = [sum((x * y for x, y in zip(row, whole)), ZERO) for row in self._adjugate]
        elif ring is self.ring:
            tops = self._solved(polynomials)
        else:
            tops = _by_monomial(ring, polynomials, self.ring, self._solved)
        return tops, self._determinant * _number(ring, below)

    @cached_property
    def _adjugate(self) -> list[tuple[Number, ...]]:
        places, one = range(len(self.matrix)), self.ring.one
        factors = self._factorised(Packing())
        columns = (factors.solve([one * int(i == j) for i in places]) for j in places)
        return list(zip(*([_number(self.ring, x) for x in column] for column in columns)))

    def _factorised(self, packing: Packing) -> Elimination:
        def watch(element: Element) -> Element:
            spend(packing.terms(element))
            return element

        rows = [{j: packing.packed(x) for j, x in row.items()} for row in self.matrix]
        factors = Elimination(rows, packing.packed(self.ring.one), watch)
        self._determinant = _number(self.ring, packing.unpacked(factors.determinant))
        if not self._determinant:
            raise ZeroDivisionError
        self._factors = {packing: factors}
        return factors

    def _solved(self, b: Sequence[fmpq_mpoly]) -> list[Number]:
        """The solution times the determinant, for integer polynomials in the generators of A."""
        needed = packing_for(self.matrix, b)
        packing = next((kept for kept in self._factors if kept.holds(needed)), needed)
        factors = self._factors.get(packing) or self._factorised(packing)
        return [_number(self.ring, packing.unpacked(x)) for x in factors.solve(list(map(packing.packed, b)))]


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
        right: list[Any] = [inner.one * 0 if inner else ZERO] * len(b)
        for i, terms in entries.items():
            right[i] = inner.context.from_dict(terms) if inner else terms[()]
        monomial = ring.context.from_dict({outer: 1})
        for part, x in zip(parts, solve(right)):
            part.append(monomial * (x if isinstance(x, fmpq) else x.within(ring).top))
    return [_number(ring, _total(part)) for part in parts]


def _total(polynomials: list[fmpq_mpoly]) -> fmpq_mpoly:
    """By halves, since adding one at a time would copy the growing sum each time."""
    half = len(polynomials) // 2
    return _total(polynomials[:half]) + _total(polynomials[half:]) if half else polynomials[0]


def _cleared(ring: Ring, values: Sequence[Number]) -> tuple[list[fmpq_mpoly], fmpq_mpoly]:
    """Integer polynomials over a common denominator."""
    moved = [x if isinstance(x, fmpq) else x.within(ring) for x in values]
    common = ring.one
    for x in moved:
        if isinstance(x, Symbolic) and x.bottom != common:
            common = common * (x.bottom / x.bottom.gcd(common))
            spend(len(common))
    tops = [common * x if isinstance(x, fmpq) else x.top * (common / x.bottom) for x in moved]
    spend(sum(map(len, tops)))
    scale = content(tops)
    return [top * scale for top in tops], common * scale


def _number(ring: Ring, polynomial: fmpq_mpoly) -> Number:
    return quotient(ring, polynomial, ring.one)
