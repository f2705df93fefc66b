"""Numbers as spreadsheets and people spell them, turned into formulas or floats."""

from __future__ import annotations

import re
from collections.abc import Collection

from verify.errors import InputError
from verify.exact.data import DIGITS, plain_neighbour
from verify.exact.formula import excerpt

_SIMPLE = re.compile(r"-?[0-9]+|-?(?:0|[1-9][0-9]*)/[1-9][0-9]*")
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_MONTHS = "jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}(?:[ T].*)?|\d{{1,4}}-\d{{1,4}}|0\d/\d+|\d+/0\d|\d+月\d+日"
    rf"|(?:\d+[-/. ]+)?(?:{_MONTHS})[a-z]*\.?(?:[-/., ]+\d+){{0,2}}",
    re.IGNORECASE,
)
_MIXED = re.compile(r"(-?)(\d+) +(\d+/\d+)")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[ '\u2019]\d{3})+(?:[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3} ?%?")
"""1,250 is a little over one, or over a thousand."""
_GROUPED = {".": r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", ",": r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"}
_MARKED = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)? ?%?")
_ASCII = {0x2212: "-", 0x2013: "-"} | {0xFF01 + i: chr(0x21 + i) for i in range(94)}
"""The minus sign, the en dash and the full-width forms."""
PROBABILITY = 4


def _bare(cell: str) -> str:
    """Without the marks that keep a spreadsheet from taking a fraction for a date: =1/3, '1/3 and ="1/3"."""
    return " ".join(cell.translate(_ASCII).split()).lstrip("='").strip('"')


def _mark(cell: str) -> str | None:
    """The decimal mark that a cell shows, or that its thousands rule in."""
    for mark, grouped in _GROUPED.items():
        if re.fullmatch(grouped, cell):
            return None if _EITHER.fullmatch(cell) else mark
    marked = _MARKED.fullmatch(cell)
    return marked[1] if marked else None


class Spelling:
    """Reads the cells of one file. Where a cell could be read in two ways, the file's other cells decide."""

    def __init__(self, rewards: Collection[str], masses: Collection[str], delimiter: str, rounding: bool) -> None:
        self._columns, self._delimiter, self._rounding = (rewards, masses), delimiter, rounding
        self._marks: set[str] | None = None

    def __call__(self, cell: str, column: int) -> str | float:
        if _SIMPLE.fullmatch(cell):
            return cell
        text = cell if _DECIMAL.fullmatch(cell) and not _EITHER.fullmatch(cell) else self._formula(_bare(cell), column)
        return self._float(text) if len(text) > DIGITS and _DECIMAL.fullmatch(text) else text

    def _formula(self, text: str, column: int) -> str:
        if not text:
            raise InputError("the cell is empty." + " For no reward, write 0." * (column != PROBABILITY))
        if re.fullmatch(_GROUPED[","], text) is None and _DATE.fullmatch(text):
            raise InputError(
                f"{excerpt(text)} looks like a date, which is what a spreadsheet makes of a fraction. "
                "Format the column as text and type the fraction again."
            )
        if re.fullmatch(r"\([\d.,]+\)", text):
            raise InputError(f"{excerpt(text)} may be a negative amount. Write it with a minus sign, or no brackets.")
        if mixed := _MIXED.fullmatch(text):
            return f"{mixed[1]}({mixed[2]} + {mixed[3]})"
        if _SPACED.fullmatch(text):
            return re.sub(r"[ '\u2019]", "", text).replace(",", ".")
        either = _EITHER.fullmatch(text)
        mark = _mark(text) if not either else either[1] if column == PROBABILITY else self._file_mark(text, either[1])
        return text if mark is None else text.replace("." if mark == "," else ",", "").replace(",", ".")

    def _file_mark(self, text: str, shown: str) -> str:
        if self._marks is None:
            cells = (_bare(cell) for column in self._columns for cell in set(column) if "." in cell or "," in cell)
            self._marks = {mark for mark in map(_mark, cells) if mark}
        if len(self._marks) == 1:
            return next(iter(self._marks))
        if not self._marks and shown == "." and self._delimiter != ";":
            return shown
        whole = text.replace(shown, "")
        raise InputError(f"{excerpt(text)} may be a decimal or {whole}. Write {whole}, or add a fourth decimal place.")

    def _float(self, text: str) -> str | float:
        """A long decimal is exact as written, unless a program printed it from the float next to a plain number."""
        value = float(text)
        if not 1e-300 < abs(value) < 1e300:
            return text
        printed = text == repr(value) or text.lower() in (f"{value:.17g}", f"{value:.18e}")
        return value if self._rounding or (printed and plain_neighbour(value) is not None) else text
