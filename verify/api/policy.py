"""The public policy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import sympy
from flint import fmpq

from verify.errors import InputError
from verify.exact import ledger
from verify.exact.expressions import exponential
from verify.exact.numbers import ZERO, Number, to_sympy
from verify.model.law import Name, quoted
from verify.model.model import described_datum
from verify.model.policy import PolicyTable, build_policy

if TYPE_CHECKING:
    from verify.api.mdp import MDP


class Policy(Mapping[Name, dict[Name, sympy.Expr]]):
    """A stationary policy, `{state: {action: probability}}`, or `{state: action}` where it is deterministic.

    A state with one action may be left out. The symbols in the probabilities are the parameters, and `at` gives values
    to any of them. `policy[state][action]` is the probability at that point.
    """

    def __init__(self, probabilities: Mapping[Any, Any] | PolicyTable, at: Mapping[Any, Any] | None = None) -> None:
        self._table = probabilities if isinstance(probabilities, PolicyTable) else build_policy(probabilities, at)

    @classmethod
    def uniform(cls, mdp: MDP) -> Policy:
        actions = {state: mdp.actions(state) for state in mdp.states}
        return cls({state: {action: fmpq(1, len(row)) for action in row} for state, row in actions.items()})

    @classmethod
    def deterministic(cls, actions: Mapping[Any, Name]) -> Policy:
        return cls({state: {action: 1} for state, action in actions.items()})

    @classmethod
    def softmax(cls, logits: Mapping[Any, Mapping[Any, Any]], at: Mapping[Any, Any] | None = None) -> Policy:
        """From `{state: {action: logit}}`. A sigmoid is the softmax of the logits x and 0."""
        table = {}
        for state, row in logits.items():
            if not isinstance(row, Mapping):
                raise InputError(f"the logits of state {quoted(state)} must be a mapping {{action: logit}}.")
            weights: dict[Name, Number] = {
                action: exponential(described_datum(logit, f"the logit of ({quoted(state)}, {quoted(action)})"))
                for action, logit in row.items()
            }
            total = sum(weights.values(), ZERO)
            table[state] = {action: weight / total for action, weight in weights.items()}
        return cls(table, at)

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        return self._table.parameters

    @property
    def point(self) -> dict[sympy.Symbol, sympy.Expr]:
        return {symbol: to_sympy(value) for symbol, value in self._table.point.items()}

    @property
    def family(self) -> dict[Name, dict[Name, sympy.Expr]]:
        """The probabilities as functions of the parameters, before the point is put in."""
        return {state: self._shown(row) for state, row in self._table.family.items()}

    def __getitem__(self, state: Name) -> dict[Name, sympy.Expr]:
        return self._shown(self._table.probabilities[state])

    def __iter__(self) -> Iterator[Name]:
        return iter(self._table.family)

    def __len__(self) -> int:
        return len(self._table.family)

    def __repr__(self) -> str:
        return f"Policy({self.family}{f', at={self.point}' if self.point else ''})"

    def _shown(self, row: Mapping[Name, Number]) -> dict[Name, sympy.Expr]:
        ledger.assume(*self._table.conditions)
        return {action: to_sympy(probability) for action, probability in row.items()}
