"""Norms and inner products of vectors, which are mappings or sequences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from verify.api.vector import Entry, Vector, entry_of, scalar
from verify.api.working import Source
from verify.errors import InputError
from verify.exact.numbers import ZERO, Number, symbols_of, to_sympy
from verify.exact.signs import largest, magnitude

Entries = Mapping[Any, Any] | Sequence[Any]


def vector(v: Entries) -> Vector:
    """A table, a dict or a list as a Vector, which adds, subtracts and scales."""
    entries = _entries(v)
    return Vector(entries, entries.__getitem__, Source(getattr(v, "name", "vector")))


def sup_norm(v: Entries) -> sympy.Expr:
    """The largest absolute entry. Where that depends on symbols, it stays a `Max`."""
    known: list[Number] = [ZERO]
    rest = []
    for entry in _entries(v).values():
        if isinstance(entry, sympy.Expr) or symbols_of([entry]):
            # SymPy's own attempts to simplify these are slow, and decide nothing here.
            rest.append(sympy.Abs(_shown(entry), evaluate=False))
        else:
            known.append(magnitude(entry))
    floor = largest(known)
    result = sympy.Max(*rest, *[to_sympy(floor)] * bool(floor), evaluate=False) if rest else floor
    return scalar(result, Source("sup norm"))


def dot(u: Entries, v: Entries) -> sympy.Expr:
    """The sum of the products of entries with the same key. `dot(v, v)` is the square of the Euclidean norm."""
    left, right = _entries(u), _entries(v)
    if left.keys() != right.keys():
        raise InputError(f"the two vectors have different keys: {left.keys() ^ right.keys()} are not in both.")
    total: Number = ZERO
    rest = []
    for key, a in left.items():
        b = right[key]
        if isinstance(a, sympy.Expr) or isinstance(b, sympy.Expr):
            rest.append(_shown(a) * _shown(b))
        else:
            total += a * b
    return scalar(sympy.Add(to_sympy(total), *rest) if rest else total, Source("inner product"))


def _entries(v: Entries) -> dict[Any, Entry]:
    if isinstance(v, str) or not isinstance(v, Mapping | Sequence):
        raise InputError(f"expected a vector, which is a mapping or a sequence of numbers, but got {v!r}.")
    keyed = v if isinstance(v, Mapping) else dict(enumerate(v))
    return {key: entry_of(keyed, key) for key in keyed}


def _shown(entry: Entry) -> sympy.Expr:
    return entry if isinstance(entry, sympy.Expr) else to_sympy(entry)
