"""The joint law p(s', r | s, a), stored by columns.

States are numbered from 0, those with actions first. A *choice* is a pair of a state and one of its actions. The
choices of state s are `first_choice[s]` up to `first_choice[s + 1]`, and the rows of choice c are `first_row[c]` up to
`first_row[c + 1]`. Every stored mass is positive, and no two rows of a choice share both target and reward.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from verify.errors import InputError
from verify.exact.numbers import Number, symbols_of

if TYPE_CHECKING:
    from sympy import Symbol
    from sympy.logic.boolalg import Boolean

Name: TypeAlias = Hashable
"""What the user calls a state or an action."""
Row: TypeAlias = tuple[Name, Name, Name, Number, Number]


@dataclass(frozen=True, eq=False)
class Law:
    states: list[Name]
    first_choice: list[int]
    actions: list[Name]
    first_row: list[int]
    targets: list[int]
    rewards: list[Number]
    masses: list[Number]
    conditions: tuple[Boolean, ...] = ()
    """Where the symbolic masses are positive and every entry is defined."""

    @cached_property
    def _index(self) -> dict[Name, int]:
        return {name: s for s, name in reversed(list(enumerate(self.states)))}

    @cached_property
    def _choices(self) -> dict[int, dict[Name, int]]:
        """Filled a state at a time."""
        return {}

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_of(self.rewards) | symbols_of(self.masses)

    @cached_property
    def acting(self) -> int:
        """How many states have actions."""
        return self.first_choice.index(len(self.actions))

    def __contains__(self, state: Name) -> bool:
        try:
            return state in self._index
        except TypeError:
            return False

    def index(self, state: Name) -> int:
        if state not in self:
            raise InputError(f"the model has no state {quoted(state)}.{suggestion(state, self.states)}")
        return self._index[state]

    def choice(self, s: int, action: Name) -> int:
        if s not in self._choices:
            self._choices[s] = {self.actions[c]: c for c in self.choices(s)}
        try:
            return self._choices[s][action]
        except (KeyError, TypeError):
            hint = suggestion(action, list(self._choices[s]))
            raise InputError(f"state {quoted(self.states[s])} has no action {quoted(action)}.{hint}") from None

    def is_terminal(self, s: int) -> bool:
        return self.first_choice[s] == self.first_choice[s + 1]

    def choices(self, s: int) -> range:
        return range(self.first_choice[s], self.first_choice[s + 1])

    def rows(self, c: int) -> range:
        return range(self.first_row[c], self.first_row[c + 1])

    def terminal(self) -> list[Name]:
        return [name for s, name in enumerate(self.states) if self.is_terminal(s)]

    def named_rows(self) -> Iterator[Row]:
        for s, state in enumerate(self.states):
            for c in self.choices(s):
                for i in self.rows(c):
                    yield state, self.actions[c], self.states[self.targets[i]], self.rewards[i], self.masses[i]


def quoted(name: Any) -> str:
    return f'"{name}"' if isinstance(name, str) else str(name)


def listed(law: Law, states: Iterable[int], most: int = 10) -> str:
    """The names of some states, for a message."""
    ordered = sorted(states)
    names = [quoted(law.states[s]) for s in ordered[:most]]
    return "{" + ", ".join(names) + (f" and {len(ordered) - most} more" if len(ordered) > most else "") + "}"


def suggestion(name: Any, known: list[Name]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    from difflib import get_close_matches

    spelt = {str(candidate).casefold(): candidate for candidate in known[:10_000]}
    nearest = get_close_matches(str(name).casefold(), spelt, n=1)
    return f" Did you mean {quoted(spelt[nearest[0]])}?" if nearest else ""
