"""The long run of a chain P with mean rewards r, in which the discount plays no part.

A terminal state is a recurrent class of its own, which pays 0. With P* the Cesaro limit of the powers of P, the gain is
g = P* r, and the bias is the one h with g + h = r + P h and P* h = 0.

Cutting the steps into one state of each class, its anchor, leaves a chain that ends, so each equation has one solution.
The visits between two returns to an anchor are proportional to the stationary law of its class.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from verify.errors import InputError
from verify.exact.linear import Resolvent
from verify.exact.numbers import ONE, ZERO, Number
from verify.model.chain import Chain


def recurrent_classes(chain: Chain) -> list[list[int]]:
    """All of them, whether the start leads there or not."""
    if chain.horizon is not None:
        raise InputError("a process with a horizon has no long run. Leave the horizon out.")
    ends = [[s] for s in range(chain.law.acting, len(chain.law.states))]
    return sorted(map(sorted, chain.closed_classes)) + ends


class Averages:
    def __init__(self, chain: Chain) -> None:
        self.classes = recurrent_classes(chain)
        self.rewards = [sum((step.mass * step.reward for step in steps), ZERO) for steps in chain.steps]
        self.moves: list[dict[int, Number]] = [{} for _ in chain.steps]
        for row, steps in zip(self.moves, chain.steps):
            for step in steps:
                row[step.target] = row.get(step.target, ZERO) + step.mass
        anchors = {part[0] for part in self.classes}
        self._cut = Resolvent([{t: p for t, p in row.items() if t not in anchors} for row in self.moves])

    @cached_property
    def shares(self) -> list[Number]:
        """By state, its mass under the stationary law of its own class. A transient state has 0."""
        result: list[Number] = [ZERO] * len(self.moves)
        for part in self.classes:
            result[part[0]] = ONE
        visits = self._cut.solve_transposed(list(result))
        for part in self.classes:
            total = sum((visits[s] for s in part), ZERO)
            for s in part:
                result[s] = visits[s] / total
        return result

    @cached_property
    def gain(self) -> list[Number]:
        return self._limit(self.rewards)

    @cached_property
    def bias(self) -> list[Number]:
        relative = self._cut.solve([r - g for r, g in zip(self.rewards, self.gain)])
        return [h - shift for h, shift in zip(relative, self._limit(relative))]

    def _limit(self, f: Sequence[Number]) -> list[Number]:
        """P* f: the mean of f in each class, weighed by the chance of arriving there."""
        means = {part[0]: sum((self.shares[s] * f[s] for s in part), ZERO) for part in self.classes}
        arriving = [sum((p * means[t] for t, p in row.items() if t in means), ZERO) for row in self.moves]
        return list(self._cut.solve(arriving))
