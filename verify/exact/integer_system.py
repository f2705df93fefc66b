"""A x = b in integers, by the method that suits A. Every method is exact; they differ only in speed.

A small system goes to FLINT's dense solver. A large one is lifted from floats. Where floats cannot resolve it, it is
eliminated if it stays sparse, and otherwise split at the state that keeps it nearly singular.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias

from flint import fmpq, fmpz, fmpz_mat

from verify.exact.elimination import Elimination, cheapest_first

if TYPE_CHECKING:
    from verify.exact.lifting import Lifting

Fractions: TypeAlias = tuple[list[fmpz], fmpz]
"""Numerators, and their positive denominator."""
ALWAYS_DENSE, INVERTED_UP_TO = 16, 40
"""Unknowns."""
DENSE_WORK = 10**8
"""Entries of A times bits of the answer. Up to here a dense solve takes a small part of the time of importing SciPy."""
SPARSE_UPDATES = 12
"""For each unknown. Elimination works on numbers as long as the answer, so it pays only for a narrow band."""
MOST_SPLITS = 3


def cleared(values: Sequence[fmpq]) -> Fractions:
    bottoms = [x.q for x in values]
    common = reduce(lambda a, b: a if a == b else a.lcm(b), bottoms, fmpz(1))
    return [x.p * (common // bottom) for x, bottom in zip(values, bottoms)], common


class IntegerSystem:
    def __init__(self, rows: Sequence[Mapping[int, fmpz]], splits: int = MOST_SPLITS) -> None:
        self.rows, self.splits = rows, splits
        self.denominator = fmpz(1)
        """That of the last lifted solution. It is most of the next one's, and knowing it halves the lifting."""

    def solve(self, b: Sequence[fmpz]) -> Fractions:
        """Raises ZeroDivisionError if A is singular."""
        size, length = len(b), max(map(fmpz.bit_length, b))
        if size <= INVERTED_UP_TO and length > 256 and length > size * self._bits // 8:
            # Against so long a b the inverse is cheap, and with it nothing long has to be cancelled.
            adjugate, determinant = self._inverse
            return (adjugate * fmpz_mat(size, 1, list(b))).entries(), determinant
        if size > ALWAYS_DENSE and size**2 * (self._bits + length) > DENSE_WORK:
            if found := self._lifting.solve(b, self.denominator):
                self.denominator = found[1]
                return found
            if self._elimination:
                return _positive(self._elimination.solve(b), self._elimination.determinant)
            if self.splits and (found := self._split(b)):
                return found
        solution: Any = self._dense.solve(fmpz_mat(size, 1, list(b)))
        tops, bottom = solution.numer_denom()
        return tops.entries(), bottom

    @cached_property
    def _bits(self) -> int:
        """About the length of the determinant."""
        return sum(max(map(fmpz.bit_length, row.values())) for row in self.rows)

    @cached_property
    def _dense(self) -> fmpz_mat:
        matrix = fmpz_mat(len(self.rows), len(self.rows))
        for i, row in enumerate(self.rows):
            for j, x in row.items():
                matrix[i, j] = x
        return matrix

    @cached_property
    def _inverse(self) -> tuple[fmpz_mat, fmpz]:
        inverse: Any = self._dense.inv()
        tops, bottom = inverse.numer_denom()
        return tops, bottom

    @cached_property
    def _lifting(self) -> Lifting:
        from verify.exact.lifting import Lifting

        return Lifting(self.rows)

    @cached_property
    def _elimination(self) -> Elimination | None:
        costs = accumulate(cost for _, cost in cheapest_first(self.rows))
        return Elimination(self.rows, fmpz(1)) if all(x <= SPARSE_UPDATES * len(self.rows) for x in costs) else None

    @cached_property
    def _border(self) -> tuple[int, IntegerSystem, Fractions] | None:
        """An unknown k, the system with the equation x_k = b_k in place of row k, and its answer to b = e_k."""
        k = self._lifting.busiest()
        pinned = IntegerSystem([{k: fmpz(1)} if i == k else row for i, row in enumerate(self.rows)], self.splits - 1)
        try:
            return k, pinned, pinned.solve([fmpz(int(i == k)) for i in range(len(self.rows))])
        except ZeroDivisionError:
            return None

    def _split(self, b: Sequence[fmpz]) -> Fractions | None:
        """Every x + t y meets all the equations but that of k, which then fixes t."""
        if not self._border:
            return None
        k, pinned, (y, _) = self._border
        x, below = pinned.solve(b)
        at_x, at_y = (sum((entry * v[j] for j, entry in self.rows[k].items()), fmpz(0)) for v in (x, y))
        t = fmpq(b[k] * below - at_x, at_y)
        above, scale = t.p, t.q
        tops = [scale * first + above * second for first, second in zip(x, y)]
        shared = reduce(fmpz.gcd, tops, below * scale)
        return [top // shared for top in tops], below * scale // shared


def _positive(tops: list[fmpz], bottom: fmpz) -> Fractions:
    return (tops, bottom) if bottom > 0 else ([-top for top in tops], -bottom)
