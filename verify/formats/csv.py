"""A law as a table in CSV. The header is the first line that names all five columns, and it fixes the delimiter."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from verify.errors import InputError, RowError
from verify.exact.formula import excerpt
from verify.exact.numbers import text as written
from verify.formats.cells import Cells
from verify.formats.contents import ModelFile, Settings, about, assemble
from verify.formats.files import MOST_BYTES
from verify.formats.names import Names, labels
from verify.formats.slips import misspelt_state
from verify.formats.spreadsheet import Spelling
from verify.model.build import COLUMNS
from verify.model.law import Law, quoted

DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 100
SYNONYMS = (
    ("state", "currentstate", "fromstate", "from", "s"),
    ("action", "a"),
    ("nextstate", "tostate", "successor", "next", "to", "s'"),
    ("reward", "r"),
    ("probability", "transitionprobability", "prob", "mass", "p"),
)
"""For each column, best first, in lower case and without spaces or punctuation."""
_LIVE = re.compile(r"'*(?:[=@]|[-+](?![0-9.]*\Z))")
"""What a spreadsheet would run as a formula. It is written after an apostrophe."""
_WHOLE = re.compile(r"-?[0-9]{1,15}(?:\.0+)?|-?[0-9](?:\.[0-9]{1,20})?[eE]\+0?[0-9]")


@dataclass
class _Header:
    line: int
    delimiter: str
    titles: list[str]
    places: list[int]


def loads(text: str, name: str, settings: Settings | None = None) -> ModelFile:
    settings = settings or Settings()
    cells = Cells(settings.rounding, {})
    lines = io.StringIO(text, newline=None)
    with _long_cells():
        header = _header(lines, name)
        columns, line_numbers = _columns(lines, header, name)
    if not line_numbers:
        raise InputError(f"{name}: there are no rows below the header.")
    try:
        columns[:3] = [_names(columns[c], c) for c in range(3)]
        with about(name):
            ends = settings.ends(Names("state", columns[0], columns[2]))
        for c in (3, 4):
            if "%" in header.titles[header.places[c]]:
                columns[c] = [f"{cell}%" if cell.strip() and "%" not in cell else cell for cell in columns[c]]
        spelling = Spelling(columns[3], columns[4], header.delimiter, settings.rounding is not None)
        law = cells.law(columns, ends, spelling)
        with about(name):
            file = assemble(name, law, cells, settings)
        if slip := misspelt_state(law, file.start_states()):
            raise RowError(slip[1], columns[0].index(str(slip[0])), 0)
    except RowError as error:
        place = f"{name}, line {line_numbers[error.row]}"
        if error.column is not None:
            place += f", column {header.places[error.column] + 1}"
        raise InputError(f"{place}: {error}{_advice(error, columns)}") from None
    return file


def _advice(error: RowError, columns: list[list[str]]) -> str:
    if error.column == 2 and "terminal" in str(error):
        return " To declare it, use --terminal, or terminal= in Python."
    if error.column == 4 and "sum to" in str(error):
        pair = columns[0][error.row], columns[1][error.row]
        masses = [mass.strip() for s, a, mass in zip(columns[0], columns[1], columns[4]) if (s, a) == pair]
        if dates := [mass for mass in masses if re.fullmatch(r"[3-6][0-9]{4}", mass)]:
            return f" {dates[0]} looks like the day number that a spreadsheet makes of a fraction."
        listed = f" They are {', '.join(map(excerpt, masses[:6]))}{', ...' * (len(masses) > 6)}."
        return listed + " If they were rounded to D places, pass --round D." * ("third" in str(error))
    return ""


@contextmanager
def _long_cells() -> Iterator[None]:
    """An exact number may be longer than the csv module expects."""
    before = csv.field_size_limit(MOST_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _plain_title(title: str) -> str:
    """Without its unit."""
    return re.sub(r"\([^()]*\)|[^\w']|_", "", title.casefold()).removesuffix("s" * (len(title.strip()) > 2))


def _header(lines: Iterator[str], name: str) -> _Header:
    nearest: tuple[int, list[str]] = 1, list(COLUMNS)
    for number, line in enumerate(islice(lines, MOST_TITLE_LINES), 1):
        for delimiter in DELIMITERS:
            titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            plain = list(map(_plain_title, titles))
            found = [next((word for word in map(_plain_title, words) if word in plain), None) for words in SYNONYMS]
            missing = [column for column, word in zip(COLUMNS, found) if word is None]
            if not missing:
                for column, word in zip(COLUMNS, found):
                    if plain.count(word or "") > 1:
                        raise InputError(f"{name}, line {number}: the header has the column {column} twice.")
                return _Header(number, delimiter, titles, [plain.index(word or "") for word in found])
            if len(missing) < min(len(nearest[1]), 3):
                nearest = number, missing
    number, missing = nearest
    fault = "there is no header" if len(missing) == len(COLUMNS) else f"the header lacks {' and '.join(missing)}"
    raise InputError(f"{name}, line {number}: {fault}. A model needs the columns {','.join(COLUMNS)}.")


def _columns(lines: Iterator[str], header: _Header, name: str) -> tuple[list[list[str]], array[int]]:
    """The five columns, and the line on which each row starts."""
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    states, actions, successors, rewards, masses = columns = [[] for _ in COLUMNS]  # type: ignore[var-annotated]
    numbers, number = array("l"), header.line + 1
    s, a, t, r, p = header.places
    width, titles = len(header.titles), header.titles
    shared = dict[str, str]().setdefault
    try:
        for row in reader:
            if (len(row) == width and row[p].strip() and row != titles) or _is_data(
                row, header, f"{name}, line {number}"
            ):
                states.append(shared(row[s], row[s]))
                actions.append(shared(row[a], row[a]))
                successors.append(shared(row[t], row[t]))
                rewards.append(shared(row[r], row[r]))
                masses.append(shared(row[p], row[p]))
                numbers.append(number)
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {number}: a cell's quotes do not match ({error}).") from None
    return columns, numbers


def _is_data(row: list[str], header: _Header, place: str) -> bool:
    """For a row of an unusual shape. False if it is empty, a comment or the header again."""
    filled = [i for i, cell in enumerate(row) if cell.strip()]
    if row == header.titles or not filled or (filled == [0] and row[0].lstrip().startswith("#")):
        return False
    if len(row) <= max(header.places):
        absent = next(column for column, i in zip(COLUMNS, header.places) if i >= len(row))
        raise InputError(f"{place}: the row {excerpt(header.delimiter.join(row))} ends before its {absent}.")
    if filled[-1] >= len(header.titles):
        hint = " Put a cell that holds a comma in quotes." * (header.delimiter == ",")
        raise InputError(f"{place}: the row has {filled[-1] + 1} cells, and the header has {len(header.titles)}.{hint}")
    return True


def _name(cell: str) -> str:
    name = unicodedata.normalize("NFC", cell.strip())
    return name[1:] if name.startswith("'") and _LIVE.match(name) else name


def _names(cells: list[str], column: int) -> list[str]:
    names = {cell: _name(cell) for cell in dict.fromkeys(cells)}
    for cell, name in names.items():
        if not name:
            raise RowError(f"the {COLUMNS[column]} is empty. Every row names its own.", cells.index(cell), column)
    if all(map(_WHOLE.fullmatch, names.values())):
        # A column of numbered states that passed through floats.
        values = {cell: Decimal(name) for cell, name in names.items() if "." in name or "+" in name}
        whole = names | {cell: str(int(value)) for cell, value in values.items()}
        if not any(value % 1 for value in values.values()) and len({*whole.values()}) == len({*names.values()}):
            names = whole
    return cells if all(cell == name for cell, name in names.items()) else list(map(names.__getitem__, cells))


def dumps(law: Law, delimiter: str = ",") -> str:
    """The rows alone, with every name as its text."""
    if law.symbols:
        raise InputError(f"a CSV file cannot hold the symbol {min(map(str, law.symbols))}. Save the model as .toml.")
    states, actions = labels(law.states), labels(law.actions)
    for spelt in (states, actions):
        cells = ["'" * bool(_LIVE.match(label)) + (label if label.strip() else "?") for label in spelt.values()]
        for (name, label), cell, back in zip(spelt.items(), cells, _names(cells, 0)):
            spelt[name] = cell
            if back != label or "\r" in label:
                raise InputError(
                    f"a CSV file would not keep the name {quoted(name)} as it is. Save the model as .toml."
                )
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows((states[s], actions[a], states[t], written(r), written(p)) for s, a, t, r, p in law.named_rows())
    return stream.getvalue()
