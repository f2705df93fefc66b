"""Between lists by state number, which the engine uses, and mappings by name, which users do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import sympy

from verify.api.vector import Entry, Vector, entry_of, scalar
from verify.api.working import Source
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.display import expression
from verify.exact.numbers import ZERO, Number, number, symbols_of, to_sympy
from verify.exact.scaled import Scaled
from verify.model.law import Law, quoted


class _Shared(Vector):
    """Over one denominator, which is cancelled for several entries at a time."""

    def __init__(self, place: Mapping[Any, int], values: Scaled, source: Source) -> None:
        super().__init__(place, lambda key: values[place[key]], source)
        self._place, self._values = place, values

    def __getitem__(self, key: Any) -> sympy.Expr:
        return scalar(expression(self.whole().lowest(self._place[key])), self.source, (key,))

    def whole(self) -> Scaled:
        if self._conditions:
            ledger.assume(*self._conditions)
        return self._values


def keyed(keys: Iterable[Any], values: Sequence[Entry], source: Source) -> Vector:
    place = dict(zip(keys, count()))
    if isinstance(values, Scaled):
        return _Shared(place, values, source)
    return Vector(place, lambda key: values[place[key]], source)


def by_state(law: Law, values: Sequence[Entry], source: Source) -> Vector:
    return keyed(law.states, values, source)


def by_choice(law: Law, values: Sequence[Entry], source: Source) -> Vector:
    """Keyed by (state, action)."""
    return keyed(
        ((state, law.actions[c]) for s, state in enumerate(law.states) for c in law.choices(s)), values, source
    )


def backed_up(
    law: Law, v: Mapping[Any, Any], backup: Callable[[Sequence[Number]], Sequence[Number]]
) -> Sequence[Entry]:
    """A linear backup of v. An open maximum, such as an earlier backup leaves, goes through it as a symbol."""
    may_be_open = isinstance(v, Mapping) and not isinstance(v, _Shared)
    entries = {state: entry_of(v, state) for state in v} if may_be_open else {}
    masks = {state: sympy.Dummy() for state, x in entries.items() if isinstance(x, sympy.Expr) and x.free_symbols}
    results = backup(state_values(law, entries | masks or v))
    if not masks:
        return results
    hidden = {mask: entries[state] for state, mask in masks.items()}
    return [to_sympy(x).xreplace(hidden) if symbols_of([x]) & hidden.keys() else x for x in results]


def state_values(law: Law, v: Mapping[Any, Any]) -> Sequence[Number]:
    """A user's value function. A terminal state may be left out, and is then worth 0."""
    if not isinstance(v, Mapping):
        raise InputError(f"a value function maps each state to its value, and a {type(v).__name__} does not.")
    if isinstance(v, _Shared) and list(v) == law.states:
        return v.whole()
    values: list[Number] = [ZERO] * len(law.states)
    for state in v:
        values[law.index(state)] = number(v.exact(state) if isinstance(v, Vector) else v[state])
    for s, state in enumerate(law.states):
        if state not in v and not law.is_terminal(s):
            raise InputError(f"the value function leaves out state {quoted(state)}.")
    return values
