"""A proposition, taken apart into comparisons of single values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Number, Rational
from typing import Any

import sympy

from verify.api.vector import Vector
from verify.claims.propositions import Comparison, Conjunction, Implication, Proposition
from verify.errors import InputError, VerifyError
from verify.exact import ledger
from verify.exact.numbers import number
from verify.paths.plain import Exact


@dataclass(frozen=True, eq=False)
class Case:
    comparison: Comparison
    left: Any
    right: Any
    variables: tuple[tuple[str, Any], ...] = ()
    """Of the quantifiers around the comparison."""
    premises: tuple[Proposition, ...] = ()
    """Of the implications around it."""
    keys: tuple[Any, ...] = ()
    """Which entry."""

    @property
    def relation(self) -> str:
        return self.comparison.relation

    @property
    def ends(self) -> list[int]:
        """For each side: -1, 0 or 1, for -oo, a finite number or oo."""
        return [int(side is sympy.oo) - int(side is -sympy.oo) for side in (self.left, self.right)]

    @property
    def is_about_names(self) -> bool:
        """Whether the sides are sets or names, which compare as Python compares them."""
        sides = self.left, self.right
        return all(isinstance(side, Set) for side in sides) or all(isinstance(side, str) for side in sides)

    def names(self) -> tuple[Any, Any]:
        """Those sides, in a form in which Python's comparison is the right one."""
        if not isinstance(self.left, str):
            return _name(self.left), _name(self.right)
        if self.relation not in ("==", "!="):
            raise InputError(f"the names {self.left!r} and {self.right!r} have no order.")
        if self.left != self.right and _are_one_number(self.left, self.right):
            raise InputError(f"{self.left!r} and {self.right!r} are two names but one number. Make one a SymPy number.")
        return self.left, self.right


def _are_one_number(first: str, second: str) -> bool:
    with ledger.withheld(), suppress(VerifyError):
        return bool(number(first) == number(second))
    return False


def _name(value: Any) -> Any:
    """Equal rationals of different types hash differently. Python cannot compare floats or formulas exactly at all."""
    if isinstance(value, tuple | frozenset):
        return (tuple if isinstance(value, tuple) else frozenset)(map(_name, value))
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Number | sympy.Basic | Exact):
        raise InputError("only sets of states, actions or rationals can be compared. Compare sequences instead.")
    return value


def cases(
    proposition: Proposition, variables: tuple[tuple[str, Any], ...] = (), premises: tuple[Proposition, ...] = ()
) -> Iterator[Case]:
    if isinstance(proposition, Comparison):
        yield from _split(Case(proposition, proposition.left, proposition.right, variables, premises))
    elif isinstance(proposition, Conjunction):
        for values, part in proposition.parts:
            yield from cases(part, (*variables, *values.items()), premises)
    elif isinstance(proposition, Implication):
        yield from cases(proposition.conclusion, variables, (*premises, proposition.premise))
    else:
        raise InputError(f"{type(proposition).__name__} is not a kind of proposition that can be decided.")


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
    return range(len(side)) if isinstance(side, tuple) else None


def _entry(side: Any, key: Any) -> Any:
    if isinstance(side, Vector):
        return side.exact(key)
    return side if _keys(side) is None else side[key]
