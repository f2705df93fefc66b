"""Policy evaluation from the Bellman equation v = r + W v, where W = gamma P under the policy.

Differentiating it gives dv = (I - W)^-1 (dr + dW v). So with the occupancy d = start (I - W)^-1,

    dJ = sum over s and a of d(s) dpi(a | s) Q(s, a),

and every coordinate of the gradient comes from two solves.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from verify.errors import InputError
from verify.exact.linear import Resolvent
from verify.exact.numbers import ZERO, Number
from verify.exact.signs import require
from verify.model.chain import Chain
from verify.model.law import listed
from verify.planning.bellman import action_values

if TYPE_CHECKING:
    from sympy import Expr, Symbol


class Evaluation:
    def __init__(self, chain: Chain) -> None:
        self.chain = chain

    def objective(self) -> Number:
        v = self._episode_values()
        return sum((mass * v[s] for s, mass in self.chain.start.items()), ZERO)

    def values(self) -> Sequence[Number]:
        self._check(range(len(self.chain.law.states)))
        return self._everywhere.values

    def action_values(self) -> Sequence[Number]:
        chain = self.chain
        if chain.horizon == 0:
            return [ZERO] * len(chain.model.law.actions)
        return action_values(chain.law, chain.gamma, self.values())

    def advantages(self) -> Sequence[Number]:
        law, q, v = self.chain.model.law, self.action_values(), self.values()
        return [q[c] - v[s] for s in range(len(law.states)) for c in law.choices(s)]

    def occupancy(self) -> Sequence[Number | Expr]:
        chain = self.chain
        closed = {s for part in chain.closed_classes if part[0] in chain.reached for s in part}
        endless = closed if closed and not require(1 - chain.gamma, ">") else set()
        visits, size = _System(chain, chain.reached - endless).visits, len(chain.model.law.states)
        totals: list[Number | Expr] = [ZERO] * size
        for s in chain.reached:
            if not chain.law.is_terminal(s):
                totals[s % size] += visits[s]
        if endless:
            from sympy import oo

            return [oo if s in endless else total for s, total in enumerate(totals)]
        return totals

    def gradient(self) -> dict[Symbol, Number]:
        chain = self.chain
        slopes, q = chain.slopes, action_values(chain.law, chain.gamma, self._episode_values())
        visits = self._reached.visits
        result: dict[Symbol, Number] = {}
        for s in chain.reached:
            for c in chain.law.choices(s):
                for symbol, slope in slopes[c].items():
                    result[symbol] = result.get(symbol, ZERO) + visits[s] * slope * q[c]
        return result

    def _episode_values(self) -> Sequence[Number]:
        self._check(self.chain.reached)
        return self._reached.values

    def _check(self, states: Collection[int]) -> None:
        """Refuse values that are no convergent sum. This runs on every use, since it may record a condition."""
        chain = self.chain
        for part in chain.closed_classes:
            if part[0] in states and part[0] not in self._idle and not require(1 - chain.gamma, ">"):
                raise InputError(
                    f"at gamma = 1 this policy has no values: it never leaves the states {listed(chain.law, part)}, "
                    "and is paid there for ever. Use a gamma below 1, a horizon or a policy that ends."
                )

    @cached_property
    def _idle(self) -> set[int]:
        """The closed classes that pay only 0. They are worth 0, like an end."""
        chain = self.chain
        unpaid = (part for part in chain.closed_classes if not any(x.reward for s in part for x in chain.steps[s]))
        return {s for part in unpaid for s in part}

    @cached_property
    def _reached(self) -> _System:
        return _System(self.chain, self.chain.reached - self._idle)

    @cached_property
    def _everywhere(self) -> _System:
        return _System(self.chain, set(range(len(self.chain.law.states))) - self._idle)


class _System:
    """The Bellman equation of some states, with all others worth 0."""

    def __init__(self, chain: Chain, states: Collection[int]) -> None:
        self.chain = chain
        weights: list[dict[int, Number]] = [{} for _ in chain.law.states]
        self.rewards: list[Number] = [ZERO] * len(weights)
        for s in states:
            for step in chain.steps[s]:
                weights[s][step.target] = weights[s].get(step.target, ZERO) + chain.gamma * step.mass
                self.rewards[s] += step.mass * step.reward
        self.resolvent = Resolvent(weights)

    @cached_property
    def values(self) -> Sequence[Number]:
        return self.resolvent.solve(self.rewards)

    @cached_property
    def visits(self) -> Sequence[Number]:
        start = self.chain.start
        return self.resolvent.solve_transposed([start.get(s, ZERO) for s in range(len(self.rewards))])
