"""What a diagram shows: the states, actions and arrows near the start, with their labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.exact.numbers import Number, text
from verify.formats.names import printable
from verify.model.law import Law

MOST_ARROWS = 48
"""Between an action and a next state. More are too many to read."""
MOST_CHARACTERS = 32


class Node(NamedTuple):
    kind: str
    """state, terminal, partial (a state with arrows left out), action, or entry (where a start arrow begins)."""
    label: str


class Arrow(NamedTuple):
    tail: str
    head: str
    label: str = ""


@dataclass
class Drawing:
    nodes: dict[str, Node] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    caption: str = ""


def _short(label: object) -> str:
    shown = printable(str(label))
    # Names that are alike tend to differ at their ends.
    return shown if len(shown) <= MOST_CHARACTERS else f"{shown[: MOST_CHARACTERS - 15]}...{shown[-12:]}"


def _outcome(mass: Number, reward: Number) -> str:
    return f"p = {_short(text(mass))}, r = {_short(text(reward))}"


def _nearest_first(law: Law, start: list[int]) -> Iterator[int]:
    seen: set[int] = set()
    for roots in (start, range(len(law.states))):
        for root in roots:
            queue = [] if root in seen else [root]
            seen.add(root)
            for s in queue:
                yield s
                for i in range(law.first_row[law.first_choice[s]], law.first_row[law.first_choice[s + 1]]):
                    if law.targets[i] not in seen:
                        seen.add(law.targets[i])
                        queue.append(law.targets[i])


def drawn(law: Law, start_states: Iterable[int]) -> Drawing:
    start, result = list(start_states), Drawing()
    shown: dict[int, bool] = {}
    """Whether all the state's arrows are drawn."""
    room = MOST_ARROWS
    for s in _nearest_first(law, start):
        size = law.first_row[law.first_choice[s + 1]] - law.first_row[law.first_choice[s]]
        if (size > room and room < MOST_ARROWS) or len(shown) > 2 * MOST_ARROWS:
            break
        shown[s] = size <= room
        for c in law.choices(s)[:room]:
            if rows := law.rows(c)[:room]:
                room -= len(rows)
                result.nodes[f"a{c}"] = Node("action", _short(law.actions[c]))
                result.arrows.append(Arrow(f"s{s}", f"a{c}"))
            for i in rows:
                shown.setdefault(law.targets[i], False)
                result.arrows.append(Arrow(f"a{c}", f"s{law.targets[i]}", _outcome(law.masses[i], law.rewards[i])))
    entered = [s for s in start if s in shown]
    entries = {f"start{s}": Node("entry", "") for s in entered}
    kinds = {s: "terminal" if law.is_terminal(s) else "state" if whole else "partial" for s, whole in shown.items()}
    result.nodes = entries | {f"s{s}": Node(kind, _short(law.states[s])) for s, kind in kinds.items()} | result.nodes
    masses = start_states if isinstance(start_states, Mapping) and len(start) > 1 else {}
    result.arrows[:0] = [Arrow(f"start{s}", f"s{s}", _short(text(masses[s])) if masses else "") for s in entered]
    if len(shown) < len(law.states) or "partial" in kinds.values():
        result.caption = (
            f"Drawn near the {'start' if start else 'first state'}: {len(shown)} of {len(law.states):,} states. "
            "A dashed state has arrows that are left out."
        )
    return result
