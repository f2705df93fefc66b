"""A comparison, taken apart into comparisons of single values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any

import sympy

from verify.api.vector import Vector
from verify.claims.propositions import Comparison
from verify.errors import InputError


@dataclass(frozen=True, eq=False)
class Case:
    comparison: Comparison
    left: Any
    right: Any
    variables: tuple[tuple[str, Any], ...] = ()
    """Of the quantifiers around the comparison."""
    keys: tuple[Any, ...] = ()
    """Which entry."""

    @property
    def relation(self) -> str:
        return self.comparison.relation

    @property
    def is_about_names(self) -> bool:
        """Whether the sides are sets or names, which compare as Python compares them."""
        sides = self.left, self.right
        return all(isinstance(side, Set) for side in sides) or all(isinstance(side, str) for side in sides)


def cases(comparison: Comparison, variables: tuple[tuple[str, Any], ...] = ()) -> Iterator[Case]:
    return _split(Case(comparison, comparison.left, comparison.right, variables))


def _split(case: Case) -> Iterator[Case]:
    sides = case.left, case.right
    shapes = [keys for keys in map(_keys, sides) if keys is not None]
    if not shapes:
        yield case
    elif len(shapes) == 2 and isinstance(case.left, Mapping) != isinstance(case.right, Mapping):
        raise InputError("cannot compare a mapping with a sequence.")
    elif set(shapes[0]) == set(shapes[-1]):
        for key in shapes[0]:
            left, right = (_entry(side, key) for side in sides)
            yield from _split(replace(case, left=left, right=right, keys=(*case.keys, key)))
    elif isinstance(case.left, Mapping) or case.relation != "==":
        odd = sorted(map(str, set(shapes[0]) ^ set(shapes[1])))
        raise InputError(f"the two sides have different keys: {', '.join(odd[:5])} not in both.")
    else:
        yield replace(case, left=len(shapes[0]), right=len(shapes[1]), keys=(*case.keys, "length"))


def _keys(side: Any) -> Mapping[Any, Any] | range | None:
    if isinstance(side, Mapping):
        return side
    return range(len(side)) if isinstance(side, list | tuple | sympy.MatrixBase) else None


def _entry(side: Any, key: Any) -> Any:
    if isinstance(side, Vector):
        return side.exact(key)
    return side if _keys(side) is None else side[key]
