"""From rows to a validated law."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from flint import fmpq

from verify.errors import InputError, RowError, VerifyError
from verify.exact import ledger
from verify.exact.data import datum
from verify.exact.numbers import ZERO, Number, text, unified
from verify.exact.signs import require
from verify.model.law import Law, Name, quoted, suggestion

COLUMNS = ("state", "action", "next_state", "reward", "probability")


def build_law(rows: Iterable[Sequence[Any]], terminal: Iterable[Name] = ()) -> Law:
    """The law with these rows of (state, action, next state, reward, probability). A faulty row raises RowError."""
    table = list(rows)
    for i, row in enumerate(table):
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != len(COLUMNS):
            raise RowError(f"{row!r} is not a row of the form ({', '.join(COLUMNS)}).", i)
    columns = list(zip(*table)) or [()] * len(COLUMNS)
    return law_from_columns(columns, terminal)


def law_from_columns(columns: Sequence[Sequence[Any]], terminal: Iterable[Name] = ()) -> Law:
    """As `build_law`, from the five columns."""
    sources, actions, successors = columns[:3]
    ends = set([terminal] if isinstance(terminal, str) or not isinstance(terminal, Iterable) else terminal)
    with ledger.recording(apart=True) as recorded:
        rewards, masses = _numbers(columns, 3), _numbers(columns, 4)
        grouped: dict[Name, dict[Name, list[int]]] = {}
        for i, (state, action) in enumerate(zip(sources, actions)):
            if state not in ends:
                grouped.setdefault(state, {}).setdefault(action, []).append(i)
            elif masses[i] and (successors[i] not in ends or rewards[i]):
                fault = f"the terminal state {quoted(state)} has a row that pays a reward or leads on."
                raise RowError(f"{fault} Remove the row, or do not declare the state terminal.", i, 0)
            if not require(masses[i], ">" if masses[i] else "=="):
                raise RowError(f"{_pair(state, action)} has the negative mass {text(masses[i])}.", i, 4)
    states = [*grouped, *dict.fromkeys([*(s for s in successors if s in ends), *sorted(ends, key=repr)])]
    if not states:
        raise InputError("the model has no rows.")
    index = {name: s for s, name in enumerate(states)}
    law = Law(states, [0], [], [0], [], [], [], tuple(recorded.conditions))
    for state, by_action in grouped.items():
        for action, places in by_action.items():
            merged: dict[tuple[int, Number], Number] = {}
            for i in places:
                if successors[i] not in index:
                    fault = f"the next state {quoted(successors[i])} has no rows and is not declared terminal."
                    raise RowError(fault + suggestion(successors[i], states), i, 2)
                key = index[successors[i]], rewards[i]
                merged[key] = merged.get(key, ZERO) + masses[i]
            total = sum(merged.values(), ZERO)
            if total != 1:
                raise RowError(f"the masses of {_pair(state, action)} {not_one(total)}", places[0], 4)
            for (target, reward), mass in merged.items():
                if mass:
                    law.targets.append(target)
                    law.rewards.append(reward)
                    law.masses.append(mass)
            law.actions.append(action)
            law.first_row.append(len(law.targets))
        law.first_choice.append(len(law.actions))
    law.first_choice.extend([len(law.actions)] * (len(states) - len(grouped)))
    together = unified(law.rewards + law.masses)
    law.rewards[:], law.masses[:] = together[: len(law.rewards)], together[len(law.rewards) :]
    return law


def not_one(total: Number) -> str:
    near = isinstance(total, fmpq) and abs(total - 1) <= fmpq(1, 50)
    return f"sum to {text(total)}, not 1." + " For a third, write 1/3." * near


def _pair(state: Name, action: Name) -> str:
    return f"({quoted(state)}, {quoted(action)})"


def _numbers(columns: Sequence[Sequence[Any]], column: int) -> list[Number]:
    values = []
    for i, value in enumerate(columns[column]):
        try:
            values.append(datum(value))
        except VerifyError as error:
            place = f"the {COLUMNS[column]} of {_pair(columns[0][i], columns[1][i])}"
            raise RowError(f"{place}: {error}", i, column) from None
    return values
