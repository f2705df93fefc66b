"""Sparse fraction-free elimination, over FLINT's integers or polynomials.

As in Bareiss's method every entry is a minor, so each division is exact and no gcd is needed. But a row's minors span
only the eliminated unknowns that it reaches, not all of them. Those fall into strongly connected *blocks*, and a row is
its exact value times the determinants of the blocks that it reaches. So when one row is subtracted from another, the
blocks that both reach have been counted twice, and are divided out. Sets of blocks are bit masks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import Any, NamedTuple, TypeAlias

Element: TypeAlias = Any
"""An `fmpz`, or a FLINT polynomial. `/` is exact division."""


def cheapest_first(pattern: Sequence[Iterable[int]]) -> Iterator[tuple[int, int]]:
    """An order for the diagonal pivots that keeps the rows short (Markowitz), each with the updates that it costs."""
    rows = [set(row) - {i} for i, row in enumerate(pattern)]
    columns: list[set[int]] = [set() for _ in rows]
    for i, row in enumerate(rows):
        for j in row:
            columns[j].add(i)
    queue = [(len(rows[i]) * len(columns[i]), i) for i in range(len(rows))]
    heapify(queue)
    left = set(range(len(rows)))
    while queue:
        cost, k = heappop(queue)
        if k not in left or cost != len(rows[k]) * len(columns[k]):
            continue
        left.remove(k)
        yield k, cost
        for i in columns[k]:
            rows[i] = (rows[i] | rows[k]) - {i, k}
        for j in rows[k]:
            columns[j] = (columns[j] | columns[k]) - {j, k}
        for i in rows[k] | columns[k]:
            heappush(queue, (len(rows[i]) * len(columns[i]), i))


class _Step(NamedTuple):
    row: int
    column: int
    pivot: Element
    lead: dict[int, Element]
    """The rest of the pivot's row."""
    below: list[tuple[int, Element, Element]]
    """Each other row that held the column, with its entry there and its divisor."""


class Elimination:
    """A factorisation of a square matrix. Raises ZeroDivisionError if it is singular.

    `watch` sees every product that is made, and may raise to stop the work.
    """

    def __init__(
        self, matrix: Sequence[Mapping[int, Element]], one: Element, watch: Callable[[Element], Element] = lambda x: x
    ) -> None:
        self.watch, self.zero = watch, one - one
        self.steps: list[_Step] = []
        self._blocks: list[Element] = []
        self._products = {0: one}
        # An entry that cancels to 0 is kept, since what a row reaches is a matter of the pattern alone.
        rows = [dict(row) for row in matrix]
        holders: list[set[int]] = [set() for _ in rows]
        for i, row in enumerate(rows):
            for j in row:
                holders[j].add(i)
        reached, reaching, live = [0] * len(rows), [0] * len(rows), 0
        for column, _ in cheapest_first(matrix):
            usable = [i for i in holders[column] if rows[i][column]]
            if not usable:
                raise ZeroDivisionError
            k = column if column in usable else min(usable)
            lead = rows[k]
            for j in lead:
                holders[j].remove(k)
            pivot = lead.pop(column)
            merged, new = reached[k] & reaching[column], 1 << len(self._blocks)
            self._blocks.append(pivot / self._product(reached[k] & ~merged))
            below = [(i, rows[i].pop(column), self._product(reached[i] & reached[k])) for i in holders[column]]
            for i, factor, divisor in below:
                old = rows[i]
                rows[i] = {j: self._crossed(pivot, old.get(j), factor, lead.get(j), divisor) for j in old | lead}
                reached[i] = (reached[i] | reached[k]) & ~merged | new
            for j in lead:
                holders[j] |= holders[column]
                reaching[j] = (reaching[j] | reaching[column]) & ~merged | new
            live = live & ~merged | new
            self.steps.append(_Step(k, column, pivot, lead, below))
        self.determinant = self._product(live)
        """Up to its sign."""

    def solve(self, right: Sequence[Element]) -> list[Element]:
        """The solution times `determinant`."""
        b = list(right)
        for k, _, pivot, _, below in self.steps:
            for i, factor, divisor in below:
                b[i] = self._crossed(pivot, b[i], factor, b[k], divisor)
        x = [self.zero] * len(b)
        for k, column, pivot, lead, _ in reversed(self.steps):
            if not lead and pivot == self.determinant:
                x[column] = b[k]
            else:
                known = sum((self.watch(entry * x[j]) for j, entry in lead.items()), self.zero)
                x[column] = (self.watch(self.determinant * b[k]) - known) / pivot
        return x

    def _product(self, blocks: int) -> Element:
        if blocks not in self._products:
            result, left = self._products[0], blocks
            while left not in self._products:
                last = left.bit_length() - 1
                result, left = self.watch(result * self._blocks[last]), left ^ 1 << last
            self._products[blocks] = result * self._products[left]
        return self._products[blocks]

    def _crossed(self, pivot: Element, x: Element, factor: Element, y: Element, divisor: Element) -> Element:
        """(pivot x - factor y) / divisor, where None stands for 0."""
        kept = self.watch(pivot * x) if x else self.zero
        return (kept - self.watch(factor * y) if y else kept) / divisor
