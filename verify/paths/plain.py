"""The numbers that a Python estimator works with: Fractions, `Exact` for all others, and `Coordinates` for scores.

The Fractions are those of quicktions: Python's own class, compiled, and about eight times as fast.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import sympy
from flint import fmpq
from quicktions import Fraction
from sympy.core.sympify import converter

from verify.errors import InputError
from verify.exact.numbers import Number, Point, number, text, to_sympy
from verify.paths.operations import holds, raised
from verify.paths.order import magnitude

_NOTHING = Fraction(0)
# SymPy would otherwise read one as a float.
converter[Fraction] = lambda value: sympy.Rational(value.numerator, value.denominator)


def plain(value: Number) -> Any:
    return Fraction(int(value.p), int(value.q)) if isinstance(value, fmpq) else Exact(value)


def ratio(top: Any, bottom: int) -> Any:
    return Fraction(top, bottom) if type(top) is int else top / bottom


def exact(value: Any, at: Point | None = None) -> Number:
    """What a Python estimator returned. True and False count as 1 and 0."""
    if isinstance(value, Exact):
        return number(value.value, at)
    if isinstance(value, float):
        raise InputError(
            f"the estimator gave the float {value}, which is not exact. "
            "Write Fraction(1, 10) for 0.1, and Fraction(1, n) for 1 / n."
        )
    return number(int(value) if isinstance(value, bool) else value, at)


def _arithmetic(operation: Callable[[Number, Number], Number]) -> tuple[Any, Any]:
    def forward(self: Exact, other: Any) -> Any:
        return NotImplemented if isinstance(other, Mapping) else plain(operation(self.value, exact(other)))

    return forward, lambda self, other: plain(operation(exact(other), self.value))


def _comparison(relation: str) -> Any:
    def compare(self: Exact, other: Any) -> Any:
        return NotImplemented if isinstance(other, str | None) else holds(self.value - exact(other), relation)

    return compare


class Exact:
    """An irrational or symbolic number. A comparison is decided exactly, or raises Undecided; it is never guessed."""

    __slots__ = ("value",)

    def __init__(self, value: Number) -> None:
        self.value = value

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(lambda a, b: a * raised(b, fmpq(-1)))
    __pow__, __rpow__ = _arithmetic(raised)
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_comparison, ("==", "!=", "<", "<=", ">", ">="))

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return holds(self.value, "!=")

    def __neg__(self) -> Exact:
        return Exact(-self.value)

    def __abs__(self) -> Exact:
        return Exact(magnitude(self.value))

    def _sympy_(self) -> sympy.Expr:
        return to_sympy(self.value)

    def __repr__(self) -> str:
        return text(self.value)


def _coordinatewise(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    def combine(self: Coordinates, other: Any, operation: Callable[[Any, Any], Any] = operation) -> Coordinates:
        if not isinstance(other, Mapping):
            other = Coordinates(self.keys_, {}, other)
        elif not isinstance(other, Coordinates):
            other = Coordinates(self.keys_, {key: other[key] for key in self.keys_})
        listed = {**self.listed, **other.listed}
        values = {key: operation(self.listed.get(key, self.rest), other.listed.get(key, other.rest)) for key in listed}
        rest = operation(self.rest, other.rest) if len(listed) < len(self.keys_) else _NOTHING
        return Coordinates(self.keys_, values, rest)

    return combine, lambda self, other: combine(self, other, lambda a, b: operation(b, a))


class Coordinates(Mapping[Any, Any]):
    """A vector keyed by parameter, or by its name. Arithmetic goes coordinate by coordinate."""

    def __init__(self, keys: Collection[Any], listed: dict[Any, Any], rest: Any = _NOTHING) -> None:
        self.keys_, self.listed, self.rest = keys, listed, rest

    __add__, __radd__ = _coordinatewise(operator.add)
    __sub__, __rsub__ = _coordinatewise(operator.sub)
    __mul__, __rmul__ = _coordinatewise(operator.mul)
    __truediv__, __rtruediv__ = _coordinatewise(operator.truediv)
    __pow__, __rpow__ = _coordinatewise(operator.pow)

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Coordinates:
        return Coordinates(self.keys_, {key: abs(value) for key, value in self.listed.items()}, abs(self.rest))

    def __getitem__(self, key: Any) -> Any:
        found = next((symbol for symbol in self.keys_ if symbol.name == key), key) if isinstance(key, str) else key
        if found not in self.keys_:
            raise KeyError(key)
        return self.listed.get(found, self.rest)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys_)

    def __len__(self) -> int:
        return len(self.keys_)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{key}: {value}" for key, value in self.items()) + "}"
