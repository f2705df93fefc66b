"""Where a value stands in a TOML text that is known to be valid. The parser keeps no positions."""

from __future__ import annotations

import re
from collections.abc import Iterator

import tomli

Path = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*+"|'{3}.*?'{3,5}|'[^']*'|#[^\n]*|[][{},=\n]|[^][{},=\s"'#]+''',
    re.DOTALL,
)


def line_of(text: str, path: Path) -> int | None:
    """The line of the value at these keys and indices, or else of the nearest value that holds it."""
    best, offset = 0, None
    for place, start in _values(text):
        shared = next((n for n, (a, b) in enumerate(zip(place, path)) if a != b), min(len(place), len(path)))
        if shared > best:
            best, offset = shared, start
            if best == len(path):
                break
    return None if offset is None else text.count("\n", 0, offset) + 1


def _keys(source: str) -> Path:
    table, keys = tomli.loads(f"{source} = 0"), []
    while table:
        [(key, table)] = table.items()
        keys.append(key)
    return tuple(keys)


def _values(text: str) -> Iterator[tuple[Path, int]]:
    """The path and the offset of each table and value, in order."""
    section: Path = ()
    stack: list[tuple[Path, int | None]] = []
    """The open arrays, each with the index reached, and the open inline tables."""
    key, assigned = "", None
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] in "#\n":
            continue
        base, index = stack[-1] if stack else (section, None)
        if token in "]}" and stack:
            stack.pop()
        elif token == ",":
            stack[-1] = base, index if index is None else index + 1
        elif assigned is not None or index is not None:
            path, assigned = assigned or (*base, index or 0), None
            yield path, match.start()
            if token in "[{":
                stack.append((path, 0 if token == "[" else None))
        elif token == "=":
            key, assigned = "", base + _keys(key)
        elif token == "]" and key:
            key, section = "", _keys(key)
            yield section, match.start()
        elif token not in "[]":
            # What follows the space in a date with a time is no part of the next key.
            key += token * (":" not in token or token[0] in "\"'")
