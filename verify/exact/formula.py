"""Formulas, read as data."""

from __future__ import annotations

from fractions import Fraction

from verify.exact.numbers import Number, number


def parse(text: str) -> Number:
    return number(Fraction(text))
