"""Vectors over one denominator.

The entries of a solution share a long denominator, and cancelling it costs more than all the arithmetic around it. So
linear work is done on the numerators, and an entry is cancelled only when it is read.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from verify.exact.numbers import ONE, ZERO, Number

BATCH, BATCHED_FROM = 32, 2000
"""Entries that share one long gcd, and the bits of a denominator from which that pays."""


class Lowest(NamedTuple):
    """A rational in lowest terms, on its way out. To make an `fmpq` of it would take another gcd."""

    p: fmpz
    q: fmpz


class Scaled(Sequence["Number"]):
    """Entry i is `tops[i] / bottom`. The tops are any Numbers, but mostly integers or polynomials."""

    def __init__(self, tops: Sequence[Number], bottom: Number) -> None:
        self.tops, self.bottom = tops, bottom
        self._read: dict[int, Number] = {}
        self._shared: dict[int, fmpz] = {}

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

    def lowest(self, i: int) -> Lowest | Number:
        """Entry i, for a reader who is likely to want its neighbours too.

        What a top shares with the bottom divides what the product of its batch does, and that is usually short. A
        product modulo the bottom costs a third of a gcd.
        """
        top, bottom = self.tops[i], self.bottom
        if not (top and isinstance(top, fmpq) and isinstance(bottom, fmpq) and bottom.height_bits() > BATCHED_FROM):
            return top / bottom if isinstance(bottom, fmpq) else self[i]
        first, p, q, below, above = i - i % BATCH, top.p, top.q, bottom.p, bottom.q
        if first not in self._shared:
            product = fmpz(1)
            for other in self.tops[first : first + BATCH]:
                product = product * other.p % below if other and isinstance(other, fmpq) else product
            self._shared[first] = product.gcd(below)
        shared, rest = p.gcd(self._shared[first]), q.gcd(above)
        return Lowest(p // shared * (above // rest), below // shared * (q // rest))


def scaled(tops: Sequence[Number], bottom: Number) -> Sequence[Number]:
    """A rational bottom comes out positive, so that the tops are ordered like the entries."""
    if isinstance(bottom, fmpq) and bottom < 0:
        tops, bottom = [-top for top in tops], -bottom
    return tops if bottom == ONE else Scaled(tops, bottom)


def unscaled(values: Sequence[Number]) -> tuple[Sequence[Number], Number]:
    """The tops and the bottom of any vector."""
    return (values.tops, values.bottom) if isinstance(values, Scaled) else (values, ONE)


def mean(values: Sequence[Number], masses: Mapping[int, Number]) -> Number:
    tops, bottom = unscaled(values)
    return sum((mass * tops[i] for i, mass in masses.items()), ZERO) / bottom
