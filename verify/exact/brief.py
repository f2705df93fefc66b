"""A number short enough for a table."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from flint import ctx, fmpq

from verify.exact import signs
from verify.exact.numbers import ONE, Number, number, text

MOST_EXACT, DIGITS = 24, 10
"""A constant of more characters than the first is shown to as many digits as the second."""
ROUNDED = "~"
LONG = 4000
"""Bits. From here on, guessing whether a quotient is short costs less than cancelling it."""


def brief(top: Number, bottom: Number = ONE) -> str:
    """The quotient. It starts with ROUNDED unless it is exact."""
    if isinstance(top, fmpq) and isinstance(bottom, fmpq) and bottom.height_bits() > LONG:
        scaled = (top.p * bottom.q << 8 * MOST_EXACT) // (top.q * bottom.p)
        guess = number(Fraction(int(scaled), 1 << 8 * MOST_EXACT).limit_denominator(10**MOST_EXACT))
        return brief(guess) if guess * bottom == top else ROUNDED + decimal(top, bottom)
    value = top / bottom
    if not isinstance(value, fmpq) or value.height_bits() <= 4 * MOST_EXACT:
        whole = text(value)
        if len(whole) <= MOST_EXACT or (not isinstance(value, fmpq) and value.symbols):
            return whole
    return ROUNDED + decimal(value)


def decimal(top: Number, bottom: Number = ONE) -> str:
    """A constant quotient, rounded."""
    with ctx.workprec(96):
        above, below = (signs.enclosure(signs.bounds(part, 96)[0], 96) for part in (top, bottom))
        return f"{Decimal((above / below).str(25, radius=False)):.{DIGITS}g}"
