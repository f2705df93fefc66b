"""Results: a SymPy expression, or a mapping whose entries become SymPy expressions when they are read."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

import sympy

from verify.api import notebook
from verify.api.working import Quantity, Source
from verify.errors import InputError
from verify.exact import ledger, reals, signs
from verify.exact.display import written
from verify.exact.numbers import Number, number, to_sympy
from verify.notation import Table

Entry: TypeAlias = "Number | sympy.Expr"
"""SymPy stands in for what is not a Number: `oo`, or a maximum that depends on symbols."""
SHOWN = 20
MOST_NAMED_STEPS = 8


def scalar(value: Entry, source: Source, key: tuple[Any] | tuple[()] = ()) -> sympy.Expr:
    result = value if isinstance(value, sympy.Expr) else to_sympy(value)
    ledger.note(Quantity(result, source, key))
    return result


class Vector(Mapping[Any, sympy.Expr]):
    """Exact values keyed by state, by (state, action) or by parameter. Vectors add, subtract and scale."""

    _depth = 0
    """How many operations on vectors made it."""

    def __init__(self, keys: Collection[Any], entry: Callable[[Any], Entry], source: Source) -> None:
        self._keys, self._entry, self.source = keys, entry, source
        self._conditions = tuple(ledger.current().conditions)
        if source.process:
            ledger.note(source)

    def exact(self, key: Any) -> Entry:
        """The entry as the engine holds it."""
        if key not in self._keys:
            key = self._meant(key)
        ledger.assume(*self._conditions)
        return self._entry(key)

    def _meant(self, key: Any) -> Any:
        """A parameter may go by its name, as it may in a point."""
        named = [own for own in self if isinstance(own, sympy.Symbol) and own.name == key] if type(key) is str else []
        if len(named) == 1:
            return named[0]
        if any(isinstance(part, sympy.Indexed) for part in (key if isinstance(key, tuple) else [key])):
            raise InputError(f"to use {self.source.label} in an estimator, make it a table: table(m.values)(S[t]).")
        raise KeyError(key)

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

    def _repr_html_(self) -> str:
        return notebook.table(("", self.source.label), self, lambda key: (key, notebook.cell(self.exact(key))))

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
        return self._with(other, _quotient, "({}) / ({})")

    def __neg__(self) -> Vector:
        return self * -1

    def _with(self, other: Any, combine: Callable[[Any, Any], Any], name: str) -> Vector:
        """Worked out now: by the time an entry is read, a dict on the other side may have changed."""
        if isinstance(other, Mapping) and other.keys() != self.keys():
            raise InputError(f"the two vectors have different keys: {set(other) ^ set(self)} are not in both.")

        constant = None if isinstance(other, Mapping) else entry_of(other, None)

        def entry(key: Any) -> Entry:
            pair = self.exact(key), entry_of(other, key) if constant is None else constant
            if any(isinstance(part, sympy.Expr) for part in pair):
                return combine(*(part if isinstance(part, sympy.Expr) else to_sympy(part) for part in pair))
            return combine(*pair)

        def label() -> str:
            right = (
                other.source.label if isinstance(other, Vector) else other.name if isinstance(other, Table) else other
            )
            return re.sub(r"(?<![\w)])\(([\w*]+)\)", r"\1", name.format(self.source.label, right))

        # A long chain of operations, as in value iteration, has no useful name.
        depth = 1 + max(self._depth, other._depth if isinstance(other, Vector) else 0)
        with ledger.recording():
            entries = {key: entry(key) for key in self}
            result = Vector(entries, entries.__getitem__, Source(label if depth <= MOST_NAMED_STEPS else "a vector"))
        result._depth = depth
        return result


def _quotient(top: Entry, bottom: Entry) -> Entry:
    """The condition is recorded before anything cancels. An entry over 0 is an error only when it is used."""
    if isinstance(bottom, sympy.Expr):
        if bottom.free_symbols:
            ledger.assume(sympy.Ne(bottom, 0, evaluate=False))
        return top / bottom if bottom != 0 else sympy.nan
    return top / bottom if signs.require(bottom, "!=") else sympy.nan


def entry_of(values: Any, key: Any) -> Entry:
    """The entry of any mapping, or a scalar that stands for every entry."""
    if isinstance(values, Vector):
        return values.exact(key)
    value = values[key] if isinstance(values, Mapping) else values
    if isinstance(value, sympy.Expr) and value.has(sympy.Max, sympy.Min, sympy.Abs) and value.free_symbols:
        return reals.with_cases(value, {})
    if isinstance(value, sympy.Expr) and value.has(sympy.oo, -sympy.oo):
        return value
    return number(value)
