"""A named model or process that a claim is run on."""

from __future__ import annotations

from dataclasses import dataclass

import sympy
from flint import fmpq
from sympy.logic.boolalg import Boolean

from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.api.process import Process
from verify.exact.numbers import Number, Point
from verify.model.model import Model
from verify.notation import gamma

CYCLE_ROWS = 2
"""A cycle counts as this many more rows, since its trajectories cannot all be listed."""


class Parameter(sympy.Symbol):  # type: ignore[misc]
    """A symbol of a built-in instance. It differs from a user's symbol of the same name, which so stays free."""


@dataclass(frozen=True, eq=False)
class Instance:
    name: str
    subject: MDP | Process

    @property
    def model(self) -> Model:
        return model_of(self.subject)

    @property
    def gamma(self) -> Number:
        return self.model.gamma

    @property
    def point(self) -> Point:
        return self.subject._chain.policy.point if isinstance(self.subject, Process) else {}

    @property
    def fixed(self) -> Point:
        """The symbols that stand for something else here: its parameters, and gamma."""
        own = {gamma: self.gamma, **self.point}
        return {symbol: value for symbol, value in own.items() if symbol not in self.symbols}

    @property
    def symbols(self) -> frozenset[sympy.Symbol]:
        return (self.subject._chain if isinstance(self.subject, Process) else self.model).symbols

    @property
    def conditions(self) -> tuple[Boolean, ...]:
        return (self.subject._chain if isinstance(self.subject, Process) else self.model).conditions

    @property
    def size(self) -> tuple[bool, int]:
        """Smaller is easier to check by hand."""
        return bool(self.symbols), len(self.model.law.targets) + CYCLE_ROWS * self.is_cyclic

    @property
    def is_cyclic(self) -> bool:
        return isinstance(self.subject, Process) and bool(self.subject._chain.cycles)

    def at(self, point: Point) -> Instance:
        return Instance(self.name, self.subject.at({s: x for s, x in point.items() if s in self.symbols}))


def model_of(subject: MDP | Process) -> Model:
    return subject._chain.model if isinstance(subject, Process) else subject._model


def tabular(mdp: MDP, horizon: int | None = None) -> Process:
    """The model under a policy with one parameter for each action but the last, at an uneven rational point."""
    law, table = mdp._model.law, {}
    point: dict[Parameter, fmpq] = {}
    for s, state in enumerate(law.states):
        choices = law.choices(s)
        weights = [1 + (c * c + 2 * s) % 5 + 5 * (c == choices[-1]) for c in choices]
        own = {law.actions[c]: Parameter(f"x{len(point) + i + 1}") for i, c in enumerate(choices[:-1])}
        point.update({symbol: fmpq(weight, sum(weights)) for symbol, weight in zip(own.values(), weights)})
        if own:
            table[state] = {**own, law.actions[choices[-1]]: 1 - sympy.Add(*own.values())}
    return mdp.under(Policy(table, at=point), horizon)
