"""The one number type of the engine, and the boundary at which other values become it and it becomes SymPy.

A `Number` is an `fmpq` or a `Symbolic`. The two mix under + - * / and integer powers, `==` is decided, and only zero
is false. Order goes through `verify.exact.signs`. Work on rationals alone never imports SymPy.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeAlias

from flint import fmpq, fmpz

from verify.errors import InputError

if TYPE_CHECKING:
    from sympy import Expr, Symbol

    from verify.exact.symbolic import Symbolic

Number: TypeAlias = "fmpq | Symbolic"
Point: TypeAlias = "Mapping[Symbol, Number]"

ZERO, ONE = fmpq(0), fmpq(1)


def number(value: Any, at: Point | None = None) -> Number:
    """An exact value as a Number, with the symbols of `at` replaced. A float is an error; for data, see `datum`.

    Each division by a symbolic quantity leaves its condition in the ledger.
    """
    if isinstance(value, fmpq):
        return value
    if isinstance(value, bool) or value is None:
        raise InputError(f"{value} is not a number.")
    if isinstance(value, numbers.Rational | fmpz):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real | Decimal):
        raise InputError(f"{value} is a float, which is not exact. Write a fraction, such as Rational(1, 10) or '0.1'.")
    if isinstance(value, str):
        from verify.exact.formula import parse

        return substitute(parse(value), at or {})
    from verify.exact.expressions import read

    return read(value, at or {})


def to_sympy(value: Number) -> Expr:
    from verify.exact.display import expression

    return expression(value)


def text(value: Number) -> str:
    """The whole number as text that `verify.exact.formula.parse` reads back."""
    if isinstance(value, fmpq):
        return str(value)
    from verify.exact.display import written

    return written(to_sympy(value))


def symbols_of(values: Iterable[Number]) -> frozenset[Symbol]:
    return frozenset().union(*(value.symbols for value in values if not isinstance(value, fmpq)))


def substitute(value: Number, at: Point) -> Number:
    return value if isinstance(value, fmpq) or not at else number(value, at)


def derivative(value: Number, symbol: Symbol) -> Number:
    if isinstance(value, fmpq) or symbol not in value.symbols:
        return ZERO
    total: Number = ZERO
    for i in value.used:
        base = value.ring.bases[i]
        if base == symbol:
            total += value.partial(i)
        elif symbol in base.free_symbols:
            slope = derivative(number(base.exp), symbol) / value.ring.roots[i]
            total += value.partial(i) * number(value.ring.power(i, 1)) * slope
    return total


def unified(values: Sequence[Number]) -> list[Number]:
    """The same numbers in one ring, so that arithmetic among them converts nothing."""
    if all(isinstance(value, fmpq) for value in values):
        return list(values)
    from verify.exact.symbolic import common_ring

    ring = common_ring(values)
    return [value if isinstance(value, fmpq) else value.within(ring) for value in values]
