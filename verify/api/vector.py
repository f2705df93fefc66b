"""Results: a SymPy expression, or a mapping whose entries become SymPy expressions when they are read."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

import sympy

from verify.api.working import Quantity, Source
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.display import written
from verify.exact.numbers import Number, number, to_sympy

Entry: TypeAlias = "Number | sympy.Expr"
"""SymPy stands in for what is not a Number: `oo`, or a maximum that depends on symbols."""
SHOWN = 20


def scalar(value: Entry, source: Source, key: tuple[Any] | tuple[()] = ()) -> sympy.Expr:
    result = value if isinstance(value, sympy.Expr) else to_sympy(value)
    ledger.note(Quantity(result, source, key))
    return result


class Vector(Mapping[Any, sympy.Expr]):
    """Exact values keyed by state, by (state, action) or by parameter. Vectors add, subtract and scale."""

    def __init__(self, keys: Collection[Any], entry: Callable[[Any], Entry], source: Source) -> None:
        self._keys, self._entry, self.source = keys, entry, source
        self._conditions = tuple(ledger.current().conditions)

    def exact(self, key: Any) -> Entry:
        """The entry as the engine holds it."""
        if key not in self._keys:
            raise KeyError(key)
        ledger.assume(*self._conditions)
        return self._entry(key)

    def __getitem__(self, key: Any) -> sympy.Expr:
        return scalar(self.exact(key), self.source, (key,))

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        entries = [f"{key!r}: {written(self[key])}" for key in islice(self, SHOWN)]
        return "{" + ", ".join(entries + [f"... {len(self) - SHOWN} more"] * (len(self) > SHOWN)) + "}"

    def __add__(self, other: Any) -> Vector:
        return self._with(other, operator.add, "{} + {}")

    def __radd__(self, other: Any) -> Vector:
        return self._with(other, operator.add, "{1} + {0}")

    def __sub__(self, other: Any) -> Vector:
        return self._with(other, operator.sub, "{} - ({})")

    def __rsub__(self, other: Any) -> Vector:
        return self._with(other, lambda a, b: b - a, "{1} - ({0})")

    def __mul__(self, other: Any) -> Vector:
        return self._with(other, operator.mul, "({1}) ({0})")

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Vector:
        return self._with(other, operator.truediv, "({}) / ({})", through_sympy=True)

    def __neg__(self) -> Vector:
        return self * -1

    def _with(self, other: Any, combine: Callable[[Any, Any], Any], name: str, through_sympy: bool = False) -> Vector:
        if isinstance(other, Mapping) and other.keys() != self.keys():
            raise InputError(f"the two vectors have different keys: {set(other) ^ set(self)} are not in both.")

        def entry(key: Any) -> Entry:
            pair = self.exact(key), entry_of(other, key)
            # A quotient is read like any other formula, which records its condition.
            if through_sympy or any(isinstance(part, sympy.Expr) for part in pair):
                return combine(*(part if isinstance(part, sympy.Expr) else to_sympy(part) for part in pair))
            return combine(*pair)

        def label() -> str:
            return name.format(self.source.label, other.source.label if isinstance(other, Vector) else other)

        return Vector(self._keys, entry, Source(label))


def entry_of(values: Any, key: Any) -> Entry:
    """The entry of any mapping, or a scalar that stands for every entry."""
    if isinstance(values, Vector):
        return values.exact(key)
    value = values[key] if isinstance(values, Mapping) else values
    if isinstance(value, sympy.Expr) and value.has(sympy.oo, -sympy.oo, sympy.Max, sympy.Min, sympy.Abs):
        return value
    return number(value)
