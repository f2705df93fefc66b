"""The public MDP."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Self

import sympy

from verify.api import solution
from verify.api.policy import Policy
from verify.api.process import Process
from verify.api.vector import Vector
from verify.exact.numbers import to_sympy
from verify.model.build import build_law
from verify.model.law import Name
from verify.model.model import Model, build_model
from verify.model.policy import read_point


class MDP:
    """A finite MDP, from rows of (state, action, next state, reward, probability): the joint law p(s', r | s, a).

    States and actions are any hashable values. Equal rows add up. `start` is a state or `{state: mass}`. Numbers are
    ints, Fractions, strings or SymPy expressions, and may hold symbols.
    """

    def __init__(self, rows: Iterable[Sequence[Any]], *, gamma: Any, start: Any = None, terminal: Any = ()) -> None:
        self._model = build_model(build_law(rows, terminal), gamma, start)

    @classmethod
    def _of(cls, model: Model) -> Self:
        mdp = cls.__new__(cls)
        mdp._model = model
        return mdp

    @property
    def states(self) -> tuple[Name, ...]:
        """All of them, the terminal ones last."""
        return tuple(self._model.law.states)

    @property
    def terminal(self) -> frozenset[Name]:
        return frozenset(self._model.law.terminal())

    def actions(self, state: Name) -> tuple[Name, ...]:
        law = self._model.law
        return tuple(law.actions[c] for c in law.choices(law.index(state)))

    @property
    def rows(self) -> list[tuple[Name, Name, Name, sympy.Expr, sympy.Expr]]:
        return [(s, a, t, to_sympy(r), to_sympy(p)) for s, a, t, r, p in self._model.law.named_rows()]

    @property
    def gamma(self) -> sympy.Expr:
        return to_sympy(self._model.gamma)

    @property
    def start(self) -> dict[Name, sympy.Expr]:
        """The start distribution. Empty if none was given."""
        return {state: to_sympy(mass) for state, mass in (self._model.named_start() or {}).items()}

    def at(self, point: Mapping[Any, Any]) -> MDP:
        """The model with values for some of its symbols."""
        return self._of(self._model.at(read_point(point, self._model.symbols)))

    def replace(self, *, rows: Iterable[Sequence[Any]] | None = None, gamma: Any = None, start: Any = None) -> MDP:
        """The same model with other rows, another discount or another start."""
        old = self._model
        law = old.law if rows is None else build_law(rows, old.law.terminal())
        return self._of(
            build_model(law, old.gamma if gamma is None else gamma, old.named_start() if start is None else start)
        )

    def under(self, policy: Policy | Mapping[Any, Any], horizon: int | None = None) -> Process:
        """The process that follows this policy, for at most `horizon` steps."""
        return Process(self, policy if isinstance(policy, Policy) else Policy(policy), horizon)

    def policies(self) -> Iterator[dict[Name, Name]]:
        """Every deterministic policy, as `{state: action}`."""
        choices = {state: actions for state in self.states if (actions := self.actions(state))}
        return (dict(zip(choices, chosen)) for chosen in product(*choices.values()))

    def action_values(self, v: Mapping[Any, Any]) -> Vector:
        """r(s, a) + gamma sum of P(s' | s, a) v(s'), keyed by (state, action)."""
        return solution.action_values(self._model, v)

    def bellman(self, v: Mapping[Any, Any]) -> Vector:
        """The Bellman optimality operator, applied to v. A maximum that depends on symbols stays a `Max`."""
        return solution.optimal_backup(self._model, v)

    def greedy(self, v: Mapping[Any, Any]) -> Mapping[Name, frozenset[Name]]:
        """For each state with actions, all those that maximise `action_values(v)`."""
        return solution.greedy(self._model, v)

    def policy_iteration(self, start: Mapping[Any, Name] | None = None, ties: str = "retain") -> solution.Run:
        """Exact policy iteration, to a stop or a proven cycle. `ties` is retain, switch, first or last."""
        return solution.policy_iteration(self._model, start, ties)

    def solve(self) -> solution.Solution:
        """The optimal values, each state's whole greedy set, and one optimal policy."""
        return solution.solve(self._model)

    def __repr__(self) -> str:
        law = self._model.law
        return f"<MDP: {len(law.states)} states, {len(law.targets)} rows, gamma = {self.gamma}>"
