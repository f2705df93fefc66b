"""A number short enough for a table."""

from __future__ import annotations

from decimal import Decimal

from flint import fmpq

from verify.exact import signs
from verify.exact.numbers import Number, text

MOST_EXACT, DIGITS = 24, 10
"""A constant of more characters than the first is shown to as many digits as the second."""
ROUNDED = "~"


def brief(value: Number) -> str:
    """It starts with ROUNDED unless it is exact."""
    if not isinstance(value, fmpq) or value.height_bits() <= 4 * MOST_EXACT:
        whole = text(value)
        if len(whole) <= MOST_EXACT or (not isinstance(value, fmpq) and value.symbols):
            return whole
    near = value if isinstance(value, fmpq) else signs.bounds(value, 96)[0]
    return f"{ROUNDED}{Decimal(signs.enclosure(near, 96).str(25, radius=False)):.{DIGITS}g}"
