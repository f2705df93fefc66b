"""Sparse fraction-free elimination (Bareiss), over FLINT's integers or polynomials.

After k pivots every entry is a minor of order k + 1, so each division is exact and no gcd is needed. A row that a pivot
does not touch would only be multiplied by a ratio of pivots. That is put off until the row is next used.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import Any, TypeAlias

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


class Elimination:
    """A factorisation of a square matrix. Raises ZeroDivisionError if it is singular.

    `watch` sees every element that is made, and may raise to stop the work.
    """

    def __init__(
        self, matrix: Sequence[Mapping[int, Element]], one: Element, watch: Callable[[Element], Element] = lambda x: x
    ) -> None:
        self.watch, self.zero = watch, one - one
        self.pivots = [one]
        self.steps: list[tuple[int, int, dict[int, Element], list[tuple[int, Element]]]] = []
        """The pivot's row and column, the rest of its row, and the entries below it."""
        rows = [{j: x for j, x in row.items() if x} for row in matrix]
        holders: list[set[int]] = [set() for _ in rows]
        for i, row in enumerate(rows):
            for j in row:
                holders[j].add(i)
        age = [0] * len(rows)
        for column, _ in cheapest_first(matrix):
            if not holders[column]:
                raise ZeroDivisionError
            k = column if column in holders[column] else min(holders[column])
            lead = {j: self._caught_up(x, age[k], len(self.steps)) for j, x in rows[k].items()}
            for j in lead:
                holders[j].remove(k)
            pivot = lead.pop(column)
            below = [(i, rows[i].pop(column)) for i in sorted(holders[column])]
            for i, factor in below:
                old, divisor = rows[i], self.pivots[age[i]]
                rows[i], age[i] = {}, len(self.pivots)
                for j in old.keys() | lead.keys():
                    if x := self._crossed(pivot, old.get(j), factor, lead.get(j), divisor):
                        rows[i][j] = x
                        holders[j].add(i)
                    else:
                        holders[j].discard(i)
            self.steps.append((k, column, lead, below))
            self.pivots.append(pivot)

    @property
    def determinant(self) -> Element:
        """Up to its sign."""
        return self.pivots[-1]

    def solve(self, right: Sequence[Element]) -> list[Element]:
        """The solution times `determinant`."""
        b, age = list(right), [0] * len(right)
        for done, (k, _, _, below) in enumerate(self.steps):
            b[k] = self._caught_up(b[k], age[k], done)
            for i, factor in below:
                b[i] = self._crossed(self.pivots[done + 1], b[i], factor, b[k], self.pivots[age[i]])
                age[i] = done + 1
        x = [self.zero] * len(b)
        for (k, column, lead, _), pivot in zip(reversed(self.steps), reversed(self.pivots)):
            if pivot is self.determinant and not lead:
                x[column] = b[k]
            else:
                known = sum((self.watch(entry * x[j]) for j, entry in lead.items()), self.zero)
                x[column] = (self.watch(self.determinant * b[k]) - known) / pivot
        return x

    def _caught_up(self, x: Element, age: int, now: int) -> Element:
        return x if age == now or not x else self.watch(x * self.pivots[now]) / self.pivots[age]

    def _crossed(self, pivot: Element, x: Element, factor: Element, y: Element, divisor: Element) -> Element:
        """(pivot x - factor y) / divisor, where None stands for 0."""
        kept = self.watch(pivot * x) if x else self.zero
        return (kept - self.watch(factor * y) if y else kept) / divisor
