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
    # Neighbouring floats subtract exactly, so this only skips candidates that the exact test would refuse.
    decimal = Fraction(Decimal(digits)) if abs(float(digits) - value) <= 2 * reach else None
    fraction = Fraction(value).limit_denominator(DENOMINATOR)
    candidates = [fraction] if decimal is None else [decimal, fraction]
    # Some small fractions lie next to a long decimal by chance. The simpler of the two is the one that was meant.
    if float(fraction) == value:
        candidates.sort(key=lambda candidate: candidate.denominator)
    for candidate in candidates:
        if abs(float(candidate) - value) <= 2 * reach and abs(candidate - Fraction(value)) <= Fraction(reach):
            return fmpq(candidate.numerator, candidate.denominator)
    return None
