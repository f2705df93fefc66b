"""The numbers of a model or a policy, which alone may be floats."""

from __future__ import annotations

import math
import numbers
from decimal import Decimal
from typing import Any

from flint import fmpq

from verify.errors import InputError
from verify.exact.numbers import Number, number

DIGITS, DENOMINATOR, ULPS = 12, 10_000, 4


def datum(value: Any) -> Number:
    """As `number`, except that a float stands for the plain number next to it."""
    if isinstance(value, Decimal):
        return number(str(value))
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational):
        return plain(float(value))
    return number(value)


def plain(value: float) -> fmpq:
    """As `plain_neighbour`, but a float that has none is an error."""
    if (neighbour := plain_neighbour(value)) is None:
        raise InputError(
            f"the float {value!r} is not next to a short decimal or a small fraction. Write the exact number as a "
            "string, or ask for rounding: rounding=9 in Python, --round 9 on the command line."
        )
    return neighbour


def plain_neighbour(value: float) -> fmpq | None:
    """The decimal of up to 12 digits, or the fraction with a denominator of up to 10,000, within 4 ulps."""
    if not math.isfinite(value):
        raise InputError(f"{value} is not a finite number.")
    if value.is_integer() and abs(value) <= 2**53:
        return fmpq(int(value))
    reach, digits = ULPS * math.ulp(value), f"{value:.{DIGITS}g}"
    fraction = _small_fraction(value, reach)
    # The test in floats is only a filter, which saves time on a column of arbitrary floats.
    if abs(float(digits) - value) <= 2 * reach:
        decimal = fmpq(*Decimal(digits).as_integer_ratio())
        # Some small fractions lie next to a long decimal by chance. The simpler is the one that was meant.
        simpler = fraction is not None and fraction.q < decimal.q and int(fraction.p) / int(fraction.q) == value
        if not simpler and _is_near(decimal, value, reach):
            return decimal
    return fraction


def _is_near(candidate: fmpq, value: float, reach: float) -> bool:
    return abs(candidate - fmpq(*value.as_integer_ratio())) <= fmpq(*reach.as_integer_ratio())


def _small_fraction(value: float, reach: float) -> fmpq | None:
    """The first convergent within reach. `Fraction.limit_denominator` takes several times as long.

    Below five million, every small fraction within reach is a convergent (Legendre). Further out such fractions crowd
    together, and one that is no convergent cannot be told from chance.
    """
    above, below = value.as_integer_ratio()
    p, q, p_before, q_before = 1, 0, 0, 1
    while below:
        whole, rest = divmod(above, below)
        above, below, p, q, p_before, q_before = below, rest, whole * p + p_before, whole * q + q_before, p, q
        if q > DENOMINATOR:
            break
        if abs(p / q - value) <= 2 * reach and _is_near(fmpq(p, q), value, reach):
            return fmpq(p, q)
    return None
