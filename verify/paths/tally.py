"""The mean and the second moment of a function, added up over listed trajectories."""

from __future__ import annotations

import fractions
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import lcm
from operator import mul
from typing import Any, TypeVar

from flint import fmpq
from quicktions import Fraction

from verify.errors import InputError
from verify.exact.numbers import ZERO, Number, Point
from verify.paths.plain import Coordinates, exact
from verify.paths.walks import Tails

Item = TypeVar("Item")

QUIET_SECONDS = 2


class Tally:
    """A plain number counts towards every coordinate of a vector, since an empty `sum` of scores is the number 0."""

    def __init__(self, at: Point, squares: bool) -> None:
        self.at, self.powers = at, (1, 2) if squares else (1,)
        self.keys: dict[Any, None] | None = None
        """None until a vector is met."""
        self._common: dict[int, Number] = dict.fromkeys(self.powers, ZERO)
        self._own: dict[tuple[Any, int], Number] = {}
        self._parameters: object = None

    def add(self, mass: Number, value: Any) -> None:
        listed: Mapping[Any, Any] = {}
        if isinstance(value, Mapping):
            keys = value.keys_ if isinstance(value, Coordinates) else value
            if keys is not self._parameters:
                self.keys, self._parameters = (self.keys or {}) | dict.fromkeys(keys), keys
            listed, value = (value.listed, value.rest) if isinstance(value, Coordinates) else (value, 0)
        elif value is None or isinstance(value, str | list | tuple):
            raise InputError(f"the estimator returned {value!r}. Return an exact number, or a mapping of them.")
        rest = exact(value, self.at)
        for n in self.powers if rest else ():
            self._common[n] += mass * rest**n
        for key, entry in listed.items():
            own = exact(entry, self.at)
            for n in self.powers:
                self._own[key, n] = self._own.get((key, n), ZERO) + mass * (own**n - rest**n if rest else own**n)

    def add_batch(self, mass: Number, tails: Tails, results: Iterable[Any]) -> None:
        # A function may fill one dict again and again.
        values: list[Any] = [value.copy() if isinstance(value, dict) else value for value in results]
        kinds = set(map(type, values))
        terms: list[Any]
        if kinds == {fmpq}:
            terms, below = [tail.mass for tail in tails.stretches], 1
        elif tails.weights and kinds <= {bool, int, Fraction, fractions.Fraction}:
            # In whole numbers over one denominator, which is faster than adding fractions.
            bottoms = [value.denominator for value in values]
            terms, mass, below = tails.weights, mass / tails.below, lcm(*set(bottoms))
            values = [value.numerator * (below // bottom) for value, bottom in zip(values, bottoms)]
        else:
            for tail, value in zip(tails.stretches, values):
                self.add(mass * tail.mass, value)
            return
        for n in self.powers:
            terms = list(map(mul, terms, values))
            self._common[n] += mass * sum(terms) / below**n

    def moment(self, n: int) -> Any:
        """A Number, or a dict of them."""
        if self.keys is None:
            return self._common[n]
        return {key: self._common[n] + self._own.get((key, n), ZERO) for key in self.keys}


def with_progress(items: Iterable[Item], total: int, size: Callable[[Item], int]) -> Iterator[Item]:
    """The items. Once they have taken a while, a line on standard error tells a person at a terminal how far it is."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield from items
        return
    done, line, due = 0, "", time.monotonic() + QUIET_SECONDS
    try:
        for item in items:
            if time.monotonic() >= due:
                line, due = f"{done:,} of {total:,} trajectories ({100 * done // total}%)", time.monotonic() + 0.25
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
            done += size(item)
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
