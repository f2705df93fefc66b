"""Exact solutions of v = b + W v, for a sparse W over any Numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from verify.exact.numbers import ONE, ZERO, Number

Matrix: TypeAlias = Sequence[Mapping[int, Number]]
"""Row i maps a column to its entry. Entries that are left out are 0."""


class Singular(ArithmeticError):
    """I - W has no inverse."""


class Resolvent:
    """(I - W)^-1. It says nothing of convergence: callers establish that first."""

    def __init__(self, weights: Matrix) -> None:
        self.weights = weights

    def solve(self, b: Sequence[Number]) -> Sequence[Number]:
        """The v with v = b + W v."""
        size = len(b)
        rows = [{j: -w for j, w in row.items()} | {size: b[i]} for i, row in enumerate(self.weights)]
        for i, row in enumerate(rows):
            row[i] = row.get(i, ZERO) + ONE
        for i in range(size):
            found = next((k for k in range(i, size) if rows[k].get(i)), None)
            if found is None:
                raise Singular
            rows[i], rows[found] = rows[found], rows[i]
            pivot = rows[i].pop(i)
            rows[i] = {j: x / pivot for j, x in rows[i].items()}
            for row in rows:
                if factor := row.pop(i, None):
                    for j, x in rows[i].items():
                        row[j] = row.get(j, ZERO) - factor * x
        return [row[size] for row in rows]

    def solve_transposed(self, b: Sequence[Number]) -> Sequence[Number]:
        """The u with u = b + u W."""
        columns: list[dict[int, Number]] = [{} for _ in b]
        for i, row in enumerate(self.weights):
            for j, w in row.items():
                columns[j][i] = w
        return Resolvent(columns).solve(b)
