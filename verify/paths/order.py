"""Signs that can be read off the ledger, factor by factor, with no search. A generic MDP is too large for one."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from flint import fmpq

from verify.exact import ledger, signs
from verify.exact.numbers import Number
from verify.exact.symbolic import Symbolic, quotient

FACTORED_UP_TO = 200
"""Terms."""


def is_constant(value: Number) -> bool:
    return isinstance(value, fmpq) or not value.symbols


def evident_sign(value: Number) -> int | None:
    """The sign of a constant, or of a quotient of factors that the ledger states to be positive. Otherwise None."""
    if isinstance(value, fmpq) or not value.symbols:
        return signs.sign(value)
    if max(len(value.top), len(value.bottom)) > FACTORED_UP_TO:
        return None
    if whole := _stated_sign(value):
        return whole
    result, factors = _factored(value)
    for factor, exponent in factors:
        result *= _stated_sign(factor) ** abs(exponent)
    return result or None


def doubtful_part(value: Number) -> Number:
    """A number of the same sign, without the factors whose signs are evident."""
    if isinstance(value, Symbolic) and max(len(value.top), len(value.bottom)) <= FACTORED_UP_TO:
        for factor, exponent in _factored(value)[1]:
            if sign := _stated_sign(factor):
                value = value / (factor * sign) ** exponent
    return value


def magnitude(value: Number) -> Number:
    """The absolute value. Raises Undecided if the sign depends on the symbols."""
    sign = evident_sign(value)
    return signs.magnitude(value) if sign is None else value * sign


def _stated_sign(value: Number) -> int:
    known = ledger.current().conditions
    for sign in (1, -1):
        possible, needed = _positive(value * sign)
        if possible and all(condition in known for condition in needed):
            return sign
    return 0


@lru_cache(maxsize=1 << 12)
def _positive(value: Number) -> tuple[bool, tuple[Any, ...]]:
    with ledger.recording(apart=True) as recorded:
        return signs.require(value, ">"), tuple(recorded.conditions)


@lru_cache(maxsize=1 << 12)
def _factored(value: Symbolic) -> tuple[int, list[tuple[Number, int]]]:
    (above, tops), (below, bottoms) = value.top.factor(), value.bottom.factor()
    powers = [(factor, int(n) * way) for part, way in ((tops, 1), (bottoms, -1)) for factor, n in part]
    factors = [(quotient(value.ring, factor, value.ring.one), n) for factor, n in powers]
    return signs.sign(above * below), factors
