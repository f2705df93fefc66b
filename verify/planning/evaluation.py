"""Policy evaluation from the Bellman equation v = r + W v, where W = gamma P under the policy.

Differentiating it gives dv = (I - W)^-1 (dr + dW v). So with the occupancy d = start (I - W)^-1,

    dJ = sum over s and a of d(s) dpi(a | s) Q(s, a),

and every coordinate of the gradient comes from two solves.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from flint import fmpq

from verify.errors import InputError
from verify.exact.components import reachable
from verify.exact.linear import Resolvent
from verify.exact.numbers import ZERO, Number
from verify.exact.scaled import mean, scaled, unscaled
from verify.exact.signs import require
from verify.model.chain import Chain
from verify.model.law import listed
from verify.planning.bellman import action_values, backup

if TYPE_CHECKING:
    from sympy import Expr, Symbol


class Evaluation:
    def __init__(self, chain: Chain) -> None:
        self.chain = chain

    def objective(self) -> Number:
        return mean(self._episode_values(), self.chain.start)

    def values(self) -> Sequence[Number]:
        """By state. Under a horizon, at time 0."""
        return self._all_values()[: len(self.chain.model.law.states)]

    def action_values(self) -> Sequence[Number]:
        """By choice. Under a horizon, at time 0."""
        chain, count = self.chain, len(self.chain.model.law.actions)
        if chain.horizon == 0:
            return [ZERO] * count
        return action_values(chain.law, chain.gamma, self._all_values(), count)

    def advantages(self) -> Sequence[Number]:
        law = self.chain.model.law
        (q, bottom), (v, _) = unscaled(self.action_values()), unscaled(self.values())
        return scaled([q[c] - v[s] for s in range(law.acting) for c in law.choices(s)], bottom)

    def occupancy(self) -> Sequence[Number | Expr]:
        """By state, the sum over t < T of gamma^t P(S_t = s). At gamma = 1 that is infinite in a closed class."""
        chain = self.chain
        closed = {s for part in chain.closed_classes if part[0] in chain.reached for s in part}
        endless = closed if closed and not require(1 - chain.gamma, ">") else set()
        tops, bottom = unscaled((_System(chain, chain.reached - endless) if closed else self._reached).visits)
        totals: list[Number] = [ZERO] * len(chain.model.law.states)
        for s in chain.reached:
            if not chain.law.is_terminal(s):
                totals[s % len(totals)] += tops[s]
        if endless:
            from sympy import oo

            return [oo if s in endless else total / bottom for s, total in enumerate(totals)]
        return scaled(totals, bottom)

    def gradient(self) -> Mapping[Symbol, Number]:
        """By parameter, for those that an episode meets."""
        chain, law = self.chain, self.chain.law
        slopes, (v, below) = chain.slopes, unscaled(self._episode_values())
        if not chain.parameters:
            return {}
        changes: dict[Symbol, dict[int, Number]] = {}
        for s in sorted(chain.reached):
            for c in law.choices(s):
                q = backup(law, chain.gamma, v, below, c) if slopes[c] else ZERO
                for symbol, slope in slopes[c].items():
                    by_state = changes.setdefault(symbol, {})
                    by_state[s] = by_state.get(s, ZERO) + slope * q
        return _Gradient(self._reached.visits, changes, below)

    def _all_values(self) -> Sequence[Number]:
        self._check(range(len(self.chain.law.states)))
        return self._everywhere.values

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
        chain = self.chain
        states = reachable(chain.successors, range(len(chain.model.law.states)))
        if chain.horizon:
            # An action that the policy never takes still has a value, which looks at time 1.
            states |= reachable(chain.successors, chain.law.targets[: len(chain.model.law.targets)])
        if chain.model.start and states <= chain.reached:
            return self._reached
        return _System(chain, states - self._idle)


class _System:
    """The Bellman equation of some states, with all others worth 0."""

    def __init__(self, chain: Chain, states: Collection[int]) -> None:
        self.chain = chain
        weights: list[dict[int, Number]] = [{} for _ in chain.law.states]
        self.rewards: list[Number] = [ZERO] * len(weights)
        for s in states:
            row: dict[int, Number] = {}
            for _, target, reward, mass in chain.steps[s]:
                if target < chain.law.acting:
                    row[target] = row[target] + mass if target in row else mass
                if reward:
                    self.rewards[s] += mass * reward
            weights[s] = {target: chain.gamma * mass for target, mass in row.items()} if chain.gamma else {}
        self.resolvent = Resolvent(weights)

    @cached_property
    def values(self) -> Sequence[Number]:
        return self.resolvent.solve(self.rewards)

    @cached_property
    def visits(self) -> Sequence[Number]:
        start = self.chain.start
        return self.resolvent.solve_transposed([start.get(s, ZERO) for s in range(len(self.rewards))])


class _Gradient(Mapping["Symbol", "Number"]):
    """The sums over s of `visits[s] * changes[parameter][s] / below`. Each is long, and is formed when it is read."""

    def __init__(self, visits: Sequence[Number], changes: dict[Symbol, dict[int, Number]], below: Number) -> None:
        self.visits, self.changes, self.below = visits, changes, below
        self._read: dict[Symbol, Number] = {}

    def __getitem__(self, symbol: Symbol) -> Number:
        if symbol not in self._read:
            changes, (tops, bottom) = self.changes[symbol], unscaled(self.visits)
            if len(changes) == 1 and not isinstance(bottom, fmpq):
                # Two polynomials cancel much sooner than their product does.
                [(s, change)] = changes.items()
                self._read[symbol] = self.visits[s] * (change / self.below)
            else:
                total = sum((tops[s] * change for s, change in changes.items()), ZERO)
                self._read[symbol] = total / self.below / bottom
        return self._read[symbol]

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self.changes)

    def __len__(self) -> int:
        return len(self.changes)
