"""MathML, which browsers typeset with no script and no download. Every name passes through `leaf`, and stays text."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Iterable

from verify.formats.names import printable

THIN = '<mspace width="0.17em"></mspace>'
_SPELT = {"lam": "lamda", "lambda": "lamda", "oo": "infinity"}


def leaf(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(printable(text))}</{tag}>"


def node(tag: str, *children: str) -> str:
    return f"<{tag}>{''.join(children)}</{tag}>"


def row(*children: str) -> str:
    return node("mrow", *children)


def sign(operator: str) -> str:
    return leaf("mo", operator)


def word(text: str) -> str:
    """With a space after it."""
    return row(leaf("mtext", text), THIN, THIN)


def letter(name: str) -> str:
    """The Greek letter of this name, or else the name."""
    spelt = _SPELT.get(name, name).upper()
    try:
        return unicodedata.lookup(spelt if name == "oo" else f"GREEK SMALL LETTER {spelt}") if name.islower() else name
    except KeyError:
        return name


def name(text: str) -> str:
    return leaf("mi", letter(text))


def joined(separator: str, parts: Iterable[str]) -> str:
    return row(separator.join(parts))


def listed(parts: Iterable[str]) -> str:
    return joined(sign(","), parts)


def fenced(fences: str, inside: str) -> str:
    """Only a sum or a fraction makes its fences grow."""
    grows = str("<munderover>" in inside or "<mfrac>" in inside).lower()
    left, right = (f'<mo stretchy="{grows}" lspace="0" rspace="0">{fence}</mo>' for fence in fences)
    return row(left, inside, right)
