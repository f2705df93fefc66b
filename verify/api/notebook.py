"""Results as HTML tables, for Jupyter."""

from __future__ import annotations

import html
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import Any

import sympy

from verify.exact.brief import ROUNDED, brief
from verify.exact.display import written
from verify.exact.numbers import Number
from verify.formats.names import printable

MOST_ROWS, MOST_CHARACTERS = 40, 200


def table(
    titles: Sequence[str], keys: Collection[Any], row: Callable[[Any], Sequence[object]], caption: str = ""
) -> str:
    """Only the rows that are shown are worked out."""
    rows = [row(key) for key in islice(keys, MOST_ROWS)]
    notes = [caption] * bool(caption)
    if len(keys) > MOST_ROWS:
        notes.append(f"The first {MOST_ROWS} of {len(keys):,} rows.")
    if any(isinstance(cell, _Rounded) for cells in rows for cell in cells):
        notes.append(f"{ROUNDED} marks a rounded value.")
    lines = [f"<thead>{_row('th', titles)}</thead>", *(_row("td", cells) for cells in rows)]
    # The classes keep MathJax away from names that hold dollar signs.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        + f"<caption>{' '.join(map(_escaped, notes))}</caption>" * bool(notes)
        + "".join(lines)
        + "</table>"
    )


class _Rounded(str):
    pass


def cell(value: Number | sympy.Expr) -> str:
    shown = written(value) if isinstance(value, sympy.Expr) else brief(value)
    return _Rounded(shown) if shown.startswith(ROUNDED) else shown


def _row(tag: str, cells: Sequence[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_escaped(cell)}</{tag}>' for cell in cells)}</tr>"


def _escaped(value: object) -> str:
    shown = printable(str(value))
    return html.escape(shown if len(shown) <= MOST_CHARACTERS else f"{shown[:MOST_CHARACTERS]}...")
