"""The public results of planning: backups, greedy sets, runs of policy iteration and optimal solutions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from verify.api import notebook
from verify.api.states import backed_up, by_choice, by_state, state_values
from verify.api.vector import Entry, Vector
from verify.api.working import Certificate, Source
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.display import written
from verify.exact.numbers import ZERO, Number, symbols_of, text, to_sympy
from verify.exact.signs import sign
from verify.model.law import Law, Name, quoted
from verify.model.model import Model
from verify.planning import bellman, iteration, optimal


@dataclass(frozen=True)
class Solution:
    """What `mdp.solve()` returns."""

    values: Vector
    greedy: dict[Name, frozenset[Name]]
    """For each state with actions, all that maximise the action value."""
    policy: dict[Name, Name]
    """One optimal action for each state with actions. At gamma = 1 this policy ends with probability 1."""
    conditions: tuple[Boolean, ...]
    """What a symbolic solution assumes."""

    def _repr_html_(self) -> str:
        def row(state: Name) -> tuple[object, ...]:
            value, action = notebook.cell(self.values.exact(state)), self.policy.get(state, "(end)")
            return state, value, action, _listed(self.greedy.get(state, frozenset()) - {action})

        where = f"Where {', '.join(map(written, self.conditions))}." * bool(self.conditions)
        return notebook.table(("state", "optimal value", "policy", "ties with"), self.values, row, where)


@dataclass(frozen=True)
class Run:
    """A run of policy iteration: the policies that were evaluated, in order, each with its values and greedy sets."""

    policies: list[dict[Name, Name]]
    values: list[Vector]
    greedy: list[dict[Name, frozenset[Name]]]
    period: int
    """0 if the run stopped. Otherwise its last `period` policies repeat for ever."""

    @property
    def evaluations(self) -> int:
        return len(self.policies)

    @property
    def outcome(self) -> str:
        return "cycles" if self.period else "stops"

    @property
    def policy(self) -> dict[Name, Name]:
        return self.policies[-1]

    def _repr_html_(self) -> str:
        def row(key: tuple[int, Name]) -> tuple[object, ...]:
            k, s = key
            return k, s, self.policies[k][s], notebook.cell(self.values[k].exact(s)), _listed(self.greedy[k][s])

        keys = [(k, state) for k, policy in enumerate(self.policies) for state in policy]
        caption = f"{_ending(self.evaluations, self.period)}."
        return notebook.table(("round", "state", "action", "value", "greedy"), keys, row, caption)


def action_values(model: Model, v: Mapping[Any, Any]) -> Vector:
    with ledger.recording(model.conditions):
        return by_choice(model.law, _action_values(model, v), Source("Q_v"))


def optimal_backup(model: Model, v: Mapping[Any, Any]) -> Vector:
    law = model.law
    with ledger.recording(model.conditions):
        q = _action_values(model, v)
        best = [_maximum([q[c] for c in law.choices(s)] or [ZERO]) for s in range(len(law.states))]
        return by_state(law, best, Source("T v"))


def greedy(model: Model, v: Mapping[Any, Any]) -> dict[Name, frozenset[Name]]:
    law = model.law
    with ledger.recording(model.conditions):
        return _named_sets(law, bellman.maximisers(law, bellman.action_values(law, model.gamma, state_values(law, v))))


def policy_iteration(model: Model, start: Mapping[Any, Name] | None, ties: str) -> Run:
    law = model.law
    with ledger.recording(model.conditions):
        rounds, period = iteration.iterate(model, _choices(law, {} if start is None else start), ties)
        run = Run(
            [_named(law, one.policy) for one in rounds],
            [by_state(law, one.values, Source(f"V_{k}")) for k, one in enumerate(rounds)],
            [_named_sets(law, one.greedy) for one in rounds],
            period,
        )
        ledger.note(Certificate(f"policy iteration, ties: {ties}", lambda: _trace(law, rounds, period)))
    return run


def solve(model: Model) -> Solution:
    law = model.law
    with ledger.recording(model.conditions) as recorded:
        found = optimal.solve(model)
        values = by_state(law, found.values, Source("V*"))
    return Solution(values, _named_sets(law, found.greedy), _named(law, found.policy), tuple(recorded.conditions))


def _action_values(model: Model, v: Mapping[Any, Any]) -> Sequence[Entry]:
    return backed_up(model.law, v, partial(bellman.action_values, model.law, model.gamma))


def _maximum(values: list[Entry]) -> Entry:
    """Values that differ by a constant are compared. The rest are left to `Max`."""
    kept: list[Number] = []
    rest: list[sympy.Expr] = []
    for value in values:
        if isinstance(value, sympy.Expr):
            rest.append(value)
        elif (rival := next((k for k, other in enumerate(kept) if not symbols_of([value - other])), None)) is None:
            kept.append(value)
        elif sign(value - kept[rival]) > 0:
            kept[rival] = value
    first, *others = kept + rest
    return sympy.Max(*map(to_sympy, kept), *rest, evaluate=False) if others else first


def _choices(law: Law, policy: Mapping[Any, Name]) -> list[int]:
    """A state that is left out takes its first action."""
    if not isinstance(policy, Mapping):
        raise InputError(f"policy iteration starts from a mapping {{state: action}}, not {policy!r}.")
    chosen = {s: law.first_choice[s] for s in range(len(law.states)) if not law.is_terminal(s)}
    for state, action in policy.items():
        if isinstance(action, Mapping):
            taken = [name for name, probability in action.items() if probability != 0]
            if len(taken) != 1:
                raise InputError(f"policy iteration starts from one action a state, and {quoted(state)} has {action}.")
            action = taken[0]
        chosen[law.index(state)] = law.choice(law.index(state), action)
    return list(chosen.values())


def _named(law: Law, policy: Sequence[int]) -> dict[Name, Name]:
    return dict(zip(law.states, map(law.actions.__getitem__, policy)))


def _named_sets(law: Law, sets: Sequence[Sequence[int]]) -> dict[Name, frozenset[Name]]:
    name = law.actions.__getitem__
    return {state: frozenset(map(name, choices)) for state, choices in zip(law.states, sets) if choices}


def _trace(law: Law, rounds: Sequence[iteration.Round], period: int) -> list[str]:
    lines = []
    for k, one in enumerate(rounds):
        for s, c in enumerate(one.policy):
            tied = ", ".join(str(law.actions[other]) for other in one.greedy[s])
            state = law.states[s]
            lines.append(f"pi_{k}({state}) = {law.actions[c]}, V({state}) = {text(one.values[s])}, greedy {{{tied}}}")
    return [*lines, _ending(len(rounds), period)]


def _ending(count: int, period: int) -> str:
    ending = f"a cycle of period {period}" if period else "the run stops"
    return f"pi_{count} = pi_{count - (period or 1)}: {ending}"


def _listed(actions: frozenset[Name]) -> str:
    return ", ".join(sorted(map(str, actions)))
