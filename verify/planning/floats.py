"""Policy iteration in floats. It only suggests: nothing here has to be right for an answer to be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import dijkstra

from verify.exact.approximate import Floats, inverse

Choices: TypeAlias = NDArray[np.intp]
MOST_ROUNDS = 100
"""Rounding can make float policy iteration go on for ever. Wherever it is cut off, exact steps carry on."""
NOISE, UNDERFLOW = 2.0**-47, 2.0**-1020
"""A gain is not followed if it is below the first, as a part of the values, or below the second."""
MOST_SWEEPS = 600


@dataclass
class FloatModel:
    """Each array is by choice. The states that act come first, and each has a choice."""

    moves: csr_array
    owner: Choices
    rewards: Floats
    stakes: Floats
    """The mean size of the reward."""
    discount: float
    """At 1, only policies that end are considered."""

    def __post_init__(self) -> None:
        self.first = np.flatnonzero(np.diff(self.owner, prepend=-1))
        self.size = len(self.first)
        self.sweeps_suffice = self.size > 500

    def action_values(self, v: Floats) -> Floats:
        return np.asarray(self.rewards + self.discount * (self.moves @ v))

    def sizes(self, v: Floats) -> Floats:
        """What the rounding error of each action value is in proportion to."""
        return np.asarray(self.stakes + self.discount * (self.moves @ np.abs(v)))

    def optimum(self, policy: Choices) -> tuple[Choices, Floats | None]:
        """A policy that is optimal as far as floats can tell, and its values if they settled.

        At discount 1 it ends, as the given one must.
        """
        v = np.zeros(self.moves.shape[1])
        for done in range(MOST_ROUNDS):
            if not self._evaluate(policy, v):
                break
            better = self._swept(policy, v, min(4 << done, 8 + self.size // 4), max(done - 4, 0) ** 2)
            if self.discount == 1:
                better = np.where(self._ends(better), better, policy)
            if np.array_equal(better, policy):
                return policy, v if np.isfinite(v).all() else None
            policy = better
        return policy, None

    def _evaluate(self, policy: Choices, v: Floats) -> bool:
        """Put the policy's values into v. Sweeps are tried first, since a factorisation may fill in."""
        moves, rewards = self.moves[policy] * self.discount, self.rewards[policy]
        for sweep in range(MOST_SWEEPS if self.sweeps_suffice else 0):
            new = rewards + moves @ v
            settled = sweep % 8 == 7 and (np.abs(new - v[: self.size]) <= 2.0**-52 * np.abs(new)).all()
            v[: self.size] = new
            if settled:
                return True
        self.sweeps_suffice = False
        if found := inverse(eye_array(self.size) - moves[:, : self.size]):
            v[: self.size] = found.solve(rewards)
        return found is not None and bool(np.isfinite(v).all())

    def _swept(self, policy: Choices, v: Floats, sweeps: int, patience: int) -> Choices:
        """Improve the policy, looking further ahead with each sweep, since a sweep costs less than an evaluation.

        After a gain, up to `patience` sweeps may pass without one while the values spread.
        """
        policy, left = policy.copy(), 0
        floor = NOISE * self.sizes(v)[policy] + UNDERFLOW
        for _ in range(sweeps):
            q = self.action_values(v)
            best = np.maximum.reduceat(q, self.first)
            gains = best - q[policy] > floor + NOISE * np.abs(best)
            left = patience if gains.any() else left - 1
            if left < 0:
                break
            chosen = np.flatnonzero(q == np.where(gains, best, np.nan)[self.owner])
            policy[self.owner[chosen]] = chosen
            v[: self.size] = q[policy]
        return policy

    def _ends(self, policy: Choices) -> NDArray[np.bool_]:
        """By state, whether the policy may reach an end."""
        moves, states = self.moves[policy], self.moves.shape[1]
        moves.resize((states, states))
        distances = dijkstra(moves.T, indices=np.arange(self.size, states), unweighted=True, min_only=True)
        return np.asarray(np.isfinite(distances[: self.size]))
