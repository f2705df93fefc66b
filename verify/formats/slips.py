"""A misspelt state in a table's first column, which would otherwise pass for a new state and take an action away."""

from __future__ import annotations

from collections.abc import Collection

from verify.model.law import Law, Name, quoted

LEAST_LETTERS, MOST_LETTERS = 4, 60
"""Shorter names, such as a and A, often differ by one letter on purpose."""
MOST_SUSPECTS = 10
"""In a table with more states that nothing leads to, such a state is no sign of a slip."""


def misspelt_state(law: Law, start: Collection[int]) -> tuple[Name, str] | None:
    """A state that nothing leads to, whose name is one slip from that of a state which lacks all its actions."""
    entered = {*start, *law.targets}
    unentered = [s for s in range(len(law.states)) if s not in entered and law.choices(s)]
    names = {_folded(law.states[s]): s for s in unentered} if len(unentered) <= MOST_SUSPECTS else {}
    suspects = {name: s for name, s in names.items() if LEAST_LETTERS <= len(name) <= MOST_LETTERS}
    if not suspects:
        return None
    # A slip adds or drops one letter at most, which rules out nearly every name of a large table at once.
    letters = [set(name) for name in suspects]
    slipped = {slip: s for name, s in suspects.items() for slip in (name, *_slips(name))}
    for t, state in enumerate(law.states):
        name = _folded(state)
        if law.choices(t) and len(name) <= MOST_LETTERS and any(len(own ^ set(name)) <= 1 for own in letters):
            for s in (slipped.get(name, t), *(suspects.get(slip, t) for slip in _slips(name))):
                if s != t and _actions(law, s).isdisjoint(_actions(law, t)):
                    fault = f"no row leads to the state {quoted(law.states[s])}. Did you mean {quoted(state)}?"
                    return law.states[s], f"{fault} If it is a state of its own, make it the start or rename it."
    return None


def _folded(name: Name) -> str:
    return "".join(str(name).casefold().split())


def _slips(name: str) -> list[str]:
    """With a letter dropped, or two letters swapped, inside a word. A last letter often tells states apart."""
    places = [i for i in range(len(name) - 1) if name[i : i + 2].isalpha()]
    return [name[:i] + kept + name[i + 2 :] for i in places for kept in (name[i + 1], name[i + 1] + name[i])]


def _actions(law: Law, s: int) -> set[Name]:
    return {law.actions[c] for c in law.choices(s)}
