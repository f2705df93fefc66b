"""Tables of plain text."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence

from verify.formats.names import printable

WIDEST = 100
"""A wider cell pushes its own row along, and not every other row off the screen."""


def width(text: str) -> int:
    """In the cells of a terminal."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def padded(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    table = [list(map(printable, row)) for row in rows]
    widths = [max((w for w in map(width, column) if w <= WIDEST), default=0) for column in zip(*table)]
    return ["  ".join(map(padded, row, widths)).rstrip() for row in table]


def clipped(text: str, cells: int) -> str:
    """Without its middle, if it would not fit."""
    if width(text) <= cells:
        return text
    keep = max(cells - 3, 0) // 2
    while keep and width(text[:keep] + text[-keep:]) > cells - 3:
        keep -= 1
    return f"{text[:keep]}...{text[len(text) - keep :]}"
