"""Exact solutions of v = b + W v, for a sparse W over any Numbers.

The strongly connected parts of W are solved one at a time, each after those that it leads to. The denominator of the
largest part is not cancelled: from there on the work is done on numerators, and the result is `Scaled`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import mul
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from flint import fmpq, fmpz

from verify.exact.components import components
from verify.exact.integer_system import IntegerSystem, cleared
from verify.exact.numbers import ONE, ZERO, Number
from verify.exact.scaled import scaled, unscaled

if TYPE_CHECKING:
    from verify.exact.polynomial_system import PolynomialSystem

Matrix: TypeAlias = Sequence[Mapping[int, Number]]
"""Row i maps a column to its entry. Entries that are left out are 0."""
Entry = TypeVar("Entry")
SMALL = 24
"""Unknowns. The rationals of such a part are short, so cancelling them or inverting it costs next to nothing."""


class Singular(ArithmeticError):
    """I - W has no inverse."""


class Resolvent:
    """(I - W)^-1. It says nothing of convergence: callers establish that first.

    A part that no nonzero entry of b bears on is given 0, and is not examined for being singular.
    """

    def __init__(self, weights: Matrix) -> None:
        self.weights = weights
        self._systems: dict[int, _System] = {}
        self._origin: Resolvent | None = None
        """The resolvent that this one is the transpose of."""

    def solve(self, b: Sequence[Number]) -> Sequence[Number]:
        """The v with v = b + W v."""
        try:
            return self._solve(*unscaled(b))
        except ZeroDivisionError:
            raise Singular from None

    def solve_transposed(self, b: Sequence[Number]) -> Sequence[Number]:
        """The u with u = b + u W."""
        return self._transposed.solve(b)

    def _solve(self, b: Sequence[Number], below: Number) -> Sequence[Number]:
        weights = self.weights
        v: list[Number] = [ZERO] * len(b)
        bottom: Number = ONE

        def known(i: int) -> Number:
            """The right side of row i. Unknowns that are not solved yet are still 0."""
            total = b[i] if bottom is ONE else b[i] * bottom
            for j, weight in weights[i].items():
                if x := v[j]:
                    total = total + weight * x if total else weight * x
            return total

        held = review = 0
        for part in self._parts:
            i = part[0]
            if len(part) == 1:
                total = known(i)
                v[i] = total / (ONE - weights[i][i]) if i in weights[i] and total else total
            elif any(right := list(map(known, part))):
                tops, divisor = self._system(part).solve(right)
                if part is self._largest and (len(part) > SMALL or not isinstance(divisor, fmpq)):
                    v, bottom = [x * divisor if x else x for x in v], bottom * divisor
                else:
                    tops = list(scaled(tops, divisor))
                for j, x in zip(part, tops):
                    v[j] = x
            last = v[i]
            if isinstance(last, fmpq) and last.q.bit_length() > 64 and isinstance(bottom, fmpq) and len(part) <= SMALL:
                held += last.height_bits() * len(part)
                # Widening lengthens every entry, so it waits until long entries hold a fair share of that memory.
                if held > review and 16 * held > len(v) * last.height_bits() > 1 << 16:
                    review, factor = 2 * held, _widening(last, bottom)
                    v, bottom = [x * factor if x else x for x in v], bottom * factor
        return scaled(v, bottom * below)

    @cached_property
    def _parts(self) -> list[list[int]]:
        return self._origin._parts[::-1] if self._origin else components(self.weights)

    @cached_property
    def _largest(self) -> list[int]:
        return max(self._parts, key=len)

    @cached_property
    def _transposed(self) -> Resolvent:
        result = Resolvent(_turned(self.weights))
        result._origin = self
        return result

    def _system(self, part: list[int]) -> _System:
        if part[0] not in self._systems:
            place, weights = {i: k for k, i in enumerate(part)}, (self._origin or self).weights
            rows = [{place[j]: -w for j, w in weights[i].items() if j in place} for i in part]
            for k, row in enumerate(rows):
                row[k] = ONE + row.get(k, ZERO)
            self._systems[part[0]] = system = _System(rows, transposed=self._origin is not None)
            if self._origin and (twin := self._origin._systems.get(part[0])):
                system.learn_from(twin)
        return self._systems[part[0]]


class _System:
    """A x = b, or x A = b. Either way it is the rows of A that are cleared of denominators: the entries of a row are
    probabilities that share one, while those of a column have nothing in common."""

    def __init__(self, rows: Sequence[Mapping[int, Any]], transposed: bool) -> None:
        self.transposed = transposed
        self.whole: _RationalSystem | PolynomialSystem
        self.scales: Sequence[Number]
        if all(isinstance(x, fmpq) for row in rows for x in row.values()):
            parts = [cleared(list(row.values())) for row in rows]
            integers = [dict(zip(row, tops)) for row, (tops, _) in zip(rows, parts)]
            self.scales = [fmpq(scale) for _, scale in parts]
            self.whole = _RationalSystem(_turned(integers) if transposed else integers)
        else:
            from verify.exact.polynomial_system import PolynomialSystem, whole_rows

            ring, polynomials, self.scales = whole_rows(rows)
            self.whole = PolynomialSystem(ring, _turned(polynomials) if transposed else polynomials)

    def learn_from(self, transpose: _System) -> None:
        """The two have the same determinant."""
        if isinstance(self.whole, _RationalSystem) and isinstance(transpose.whole, _RationalSystem):
            self.whole.integers.denominator = transpose.whole.integers.denominator

    def solve(self, b: Sequence[Number]) -> tuple[list[Number], Number]:
        """The numerators of x and their denominator."""
        if not self.transposed:
            return self.whole.solve(list(map(mul, b, self.scales)))
        tops, bottom = self.whole.solve(b)
        return list(map(mul, tops, self.scales)), bottom


class _RationalSystem:
    """For an A of integers, and any b."""

    def __init__(self, rows: Sequence[Mapping[int, fmpz]]) -> None:
        self.integers = IntegerSystem(rows)

    def solve(self, b: Sequence[Any]) -> tuple[list[Number], Number]:
        if all(isinstance(x, fmpq) for x in b):
            right, below = cleared(b)
            tops, bottom = self.integers.solve(right)
            return list(map(fmpq, tops)), fmpq(bottom * below)
        from verify.exact.polynomial_system import solve_linearly

        if len(b) <= SMALL:
            return [sum(map(mul, row, b), ZERO) for row in self._inverse], ONE
        return solve_linearly(b, self._rational)

    def _rational(self, b: Sequence[Number]) -> Sequence[Number]:
        return scaled(*self.solve(b))

    @cached_property
    def _inverse(self) -> list[tuple[Number, ...]]:
        places = range(len(self.integers.rows))
        return list(zip(*(self._rational([ONE if i == j else ZERO for i in places]) for j in places)))


def _widening(top: fmpq, bottom: fmpq) -> fmpq:
    """A factor for the common denominator that keeps the tops whole until their denominators have doubled in length.

    Along a long chain of parts the denominators grow steadily, and each sum of two entries would cost a long gcd. Where
    they are unrelated instead, a common one would be far longer than any, and the factor is 1.
    """
    needed = (top / bottom).q ** 2
    wider = needed.lcm(bottom.p)
    return fmpq(wider // bottom.p) if wider.bit_length() <= 2 * needed.bit_length() else ONE


def _turned(rows: Sequence[Mapping[int, Entry]]) -> list[dict[int, Entry]]:
    columns: list[dict[int, Entry]] = [{} for _ in rows]
    for i, row in enumerate(rows):
        for j, x in row.items():
            columns[j][i] = x
    return columns
