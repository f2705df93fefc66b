"""Vectors over one denominator.

The entries of a solution share a long denominator, and cancelling it costs more than all the arithmetic around it. So
linear work is done on the numerators, and an entry is cancelled only when it is read.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from flint import fmpq

from verify.exact.numbers import ONE, Number


class Scaled(Sequence["Number"]):
    """Entry i is `tops[i] / bottom`. The tops are any Numbers, but mostly integers or polynomials."""

    def __init__(self, tops: Sequence[Number], bottom: Number) -> None:
        self.tops, self.bottom = tops, bottom
        self._read: dict[int, Number] = {}

    @cached_property
    def _factor(self) -> Number:
        return ONE / self.bottom

    def __len__(self) -> int:
        return len(self.tops)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return scaled(self.tops[i], self.bottom)
        if i not in self._read:
            self._read[i] = self.tops[i] * self._factor
        return self._read[i]

    def __iter__(self) -> Iterator[Number]:
        return map(self.__getitem__, range(len(self)))


def scaled(tops: Sequence[Number], bottom: Number) -> Sequence[Number]:
    """A rational bottom comes out positive, so that the tops are ordered like the entries."""
    if isinstance(bottom, fmpq) and bottom < 0:
        tops, bottom = [-top for top in tops], -bottom
    return tops if bottom == ONE else Scaled(tops, bottom)


def unscaled(values: Sequence[Number]) -> tuple[Sequence[Number], Number]:
    """The tops and the bottom of any vector."""
    return (values.tops, values.bottom) if isinstance(values, Scaled) else (values, ONE)
