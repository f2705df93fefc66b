"""Between lists by state number, which the engine uses, and mappings by name, which users do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from verify.api.vector import Entry, Vector
from verify.api.working import Source
from verify.errors import InputError
from verify.exact.numbers import ZERO, Number, number
from verify.model.law import Law, quoted


def by_state(law: Law, values: Sequence[Entry], source: Source) -> Vector:
    return Vector(dict.fromkeys(law.states), lambda state: values[law.index(state)], source)


def by_choice(law: Law, values: Sequence[Entry], source: Source) -> Vector:
    """Keyed by (state, action)."""
    place = {(state, law.actions[c]): c for s, state in enumerate(law.states) for c in law.choices(s)}
    return Vector(place, lambda pair: values[place[pair]], source)


def state_values(law: Law, v: Mapping[Any, Any]) -> list[Number]:
    """A user's value function. A terminal state may be left out, and is then worth 0."""
    if not isinstance(v, Mapping):
        raise InputError(f"a value function maps each state to its value, and a {type(v).__name__} does not.")
    values: list[Number] = [ZERO] * len(law.states)
    for state in v:
        values[law.index(state)] = number(v.exact(state) if isinstance(v, Vector) else v[state])
    for s, state in enumerate(law.states):
        if state not in v and not law.is_terminal(s):
            raise InputError(f"the value function leaves out state {quoted(state)}.")
    return values
