"""The numbers of a model or a policy, which alone may be floats."""

from __future__ import annotations

import math
import numbers
from decimal import Decimal
from fractions import Fraction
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
    """The decimal of up to 12 digits, or the fraction with a denominator of up to 10,000, within 4 ulps."""
    if not math.isfinite(value):
        raise InputError(f"{value} is not a finite number.")
    exact, reach = Fraction(value), ULPS * Fraction(math.ulp(value))
    for candidate in (Fraction(f"{value:.{DIGITS}g}"), exact.limit_denominator(DENOMINATOR)):
        if abs(candidate - exact) <= reach:
            return fmpq(candidate.numerator, candidate.denominator)
    raise InputError(f"the float {value!r} is not next to a short decimal or a small fraction. Write it as a fraction.")
