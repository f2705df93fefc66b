"""States and actions as text: in keys of TOML and JSON, in CSV cells, and on the command line."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

from verify.errors import InputError
from verify.model.law import Name, quoted, suggestion


def labels(names: Iterable[Name]) -> dict[Name, str]:
    """A different text for each name: its `str`, in as many pairs of quotes as it takes. The int 1 is 1 and, beside
    it, the string "1" is "1". Saved files rely on this rule."""
    distinct = dict.fromkeys(names)
    result = {name: str(name) for name in distinct}
    taken = set(result.values())
    if len(taken) < len(result):
        seen = set()
        for name in sorted(distinct, key=lambda name: isinstance(name, str)):
            if result[name] in seen:
                while result[name] in taken:
                    result[name] = f'"{result[name]}"'
                taken.add(result[name])
            seen.add(result[name])
    return result


def printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot break a line or steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Names:
    """Finds the states, or the actions, that a user means."""

    def __init__(self, kind: str, *groups: Iterable[Name]) -> None:
        self.kind, self._groups = kind, groups

    @cached_property
    def _known(self) -> dict[Name, None]:
        return dict.fromkeys(chain(*self._groups))

    @cached_property
    def _labelled(self) -> dict[str, Name]:
        return {label: name for name, label in labels(self._known).items()}

    def __contains__(self, given: Any) -> bool:
        return isinstance(given, Hashable) and (given in self._known or str(given) in self._labelled)

    def value(self, given: Any) -> Name:
        """For a name that comes with its type, so that 1 and "1" differ if the model has both."""
        return given if isinstance(given, Hashable) and given in self._known else self.key(str(given))

    def key(self, label: str) -> Name:
        """For a name that can only come as text."""
        if label not in self._labelled:
            raise InputError(f"the model has no {self.kind} {quoted(label)}.{suggestion(label, list(self._known))}")
        return self._labelled[label]
