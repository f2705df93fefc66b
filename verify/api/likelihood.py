"""The mass of one trajectory as a function of the policy's parameters."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import TYPE_CHECKING, Any

import sympy

from verify.api.vector import Vector, scalar
from verify.api.working import Source
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.numbers import ONE, ZERO, Number, derivative, number, substitute

if TYPE_CHECKING:
    from verify.api.process import Process
    from verify.api.trajectory import Trajectory


class Likelihood:
    """Multiplied out from the model's rows and the policy's formulas, so it owes nothing to the scores."""

    def __init__(self, m: Process, path: Trajectory) -> None:
        self._chain = chain = m._chain
        law, family = chain.model.law, chain.policy.family
        factors = [chain.start.get(law.index(path.states[0]), ZERO)]
        for state, action, reward, target in zip(path.states, path.actions, path.rewards, path.states[1:]):
            outcome = law.index(target), number(reward)
            rows = law.rows(law.choice(law.index(state), action))
            factors.append(sum((law.masses[i] for i in rows if (law.targets[i], law.rewards[i]) == outcome), ZERO))
            factors.append(family[state].get(action, ZERO) if state in family else ONE)
        self._mass: Number = prod(factors, start=ONE)

    def __call__(self, step: Mapping[sympy.Symbol, Any] | None = None) -> sympy.Expr:
        """The mass at the policy's point, moved by `step`."""
        point = dict(self._chain.policy.point)
        for parameter, change in (step or {}).items():
            if parameter not in self._chain.parameters:
                raise InputError(f"{parameter} is not a parameter of the policy.")
            point[parameter] = number(parameter, self._chain.policy.point) + number(change)
        ledger.assume(*self._chain.conditions)
        return scalar(substitute(self._mass, point), Source("p(tau)"))

    @property
    def gradient(self) -> Vector:
        point, _ = self._chain.policy.point, self._chain.slopes  # It refuses a process that has no gradient.
        source = Source("gradient of p(tau)")
        with ledger.recording(self._chain.conditions):
            return Vector(self._chain.parameters, lambda x: substitute(derivative(self._mass, x), point), source)


def likelihood(m: Process, path: Trajectory) -> Likelihood:
    return Likelihood(m, path)
