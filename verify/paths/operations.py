"""The functions that an estimator may apply to exact numbers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flint import fmpq

from verify.errors import InputError
from verify.exact import signs
from verify.exact.expressions import exponential, logarithm, power
from verify.exact.numbers import Number, text
from verify.paths.order import evident_sign, magnitude


def holds(value: Number, relation: str) -> bool:
    """Whether `value relation 0`. Raises Undecided if that depends on the symbols."""
    sign = evident_sign(value)
    return signs.decide(value, relation) if sign is None else signs.RELATIONS[relation](sign, 0)


def raised(base: Number, exponent: Number) -> Number:
    """A power. Dividing by a symbolic base leaves its condition on the ledger."""
    if isinstance(base, fmpq) and exponent == -1:
        return 1 / base
    if isinstance(exponent, fmpq) and exponent < 0 and evident_sign(base) is None:
        signs.require(base, "!=")
    return power(base, exponent)


def _add(first: Number, *others: Number) -> Number:
    return sum(others, first)


def _max(*values: Any) -> Any:
    try:
        return max(values)
    except TypeError:
        return signs.largest(values)


def _min(*values: Any) -> Any:
    try:
        return min(values)
    except TypeError:
        return -signs.largest(-value for value in values)


def _floor(value: Number) -> Number:
    if not isinstance(value, fmpq):
        raise InputError(f"floor, ceiling and Mod need rational numbers, not {text(value)}.")
    return fmpq(value.floor())


OPERATIONS: dict[str, Callable[..., Number]] = {
    "add": _add,
    "pow": raised,
    "abs": magnitude,
    "max": _max,
    "min": _min,
    "sign": lambda value: fmpq(signs.sign(value)),
    "exp": exponential,
    "log": logarithm,
    "floor": _floor,
    "ceiling": lambda value: -_floor(-value),
    "mod": lambda value, modulus: value - modulus * _floor(value * raised(modulus, fmpq(-1))),
    "not": lambda value: 1 - value,
}
