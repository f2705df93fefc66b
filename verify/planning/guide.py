"""A large rational model in floats, to save exact work.

`improved` only suggests a policy. `rivals` does rule choices out, by a rigorous bound on the rounding error.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import dijkstra

from verify.exact.lifting import factorised
from verify.exact.scaled import unscaled
from verify.model.law import Law

Floats: TypeAlias = NDArray[np.float64]
Choices: TypeAlias = NDArray[np.intp]
MOST_ROUNDS = 100
"""Rounding can make float policy iteration go on for ever. Wherever it is cut off, exact steps carry on."""
NOISE = 2.0**-47
"""A gain below this part of the values is not followed."""
NEAREST_ONE = 1 - 2.0**-33
"""Stands in for a larger gamma below 1, so that policies which never end can still be evaluated."""
MOST_SWEEPS = 600


class Guide:
    """Raises OverflowError for a reward past the range of floats."""

    def __init__(self, law: Law, gamma: Any) -> None:
        self.gamma, self.undiscounted, self.size = float(gamma), gamma == 1, law.acting
        first_row, first_choice = np.array(law.first_row), np.array(law.first_choice[: self.size + 1])
        masses, rewards = _floats(law.masses), _floats(law.rewards)
        self.moves = csr_array((masses, np.array(law.targets), first_row), (len(law.actions), len(law.states)))
        self.first, self.owner = first_choice[:-1], np.repeat(np.arange(self.size), np.diff(first_choice))
        with np.errstate(all="ignore"):
            self.rewards = np.add.reduceat(masses * rewards, first_row[:-1])
            self.stakes = np.add.reduceat(masses * np.abs(rewards), first_row[:-1])
        self.roundings, self.largest = np.diff(first_row) + 8, np.abs(rewards).max()
        self.discount = 1.0 if self.undiscounted else min(self.gamma, NEAREST_ONE)
        self.sweeps_suffice = self.size > 500

    @np.errstate(all="ignore")
    def improved(self, start: Sequence[int]) -> list[int]:
        """A policy that is optimal as far as floats can tell. At gamma = 1 it ends, as `start` must."""
        policy, v = np.array(start), np.zeros(self.moves.shape[1])
        for done in range(MOST_ROUNDS):
            if not self._evaluate(policy, v):
                break
            better = self._swept(policy, v, min(4 << done, 8 + self.size // 4), max(done - 4, 0) ** 2)
            if self.undiscounted:
                better = np.where(self._ends(better), better, policy)
            if np.array_equal(better, policy):
                break
            policy = better
        return list(map(int, policy))

    @np.errstate(all="ignore")
    def rivals(self, policy: Sequence[int], values: Sequence[Any]) -> list[tuple[int, int]]:
        """The pairs of a state and another of its choices, but for those whose action value is proven below `values`.

        Each input is rounded once, and a sum of n products adds n roundings of at most 2^-53 of the sum of their sizes.
        The bound is eight times that, plus more than underflow can lose. An overflow fails the comparison.
        """
        v = np.fromiter(_quotients(*unscaled(values)), float, len(values))
        gain = self.rewards + self.gamma * (self.moves @ v) - v[self.owner]
        size = self.stakes + self.gamma * (self.moves @ np.abs(v)) + np.abs(v)[self.owner]
        error = self.roundings * (2.0**-50 * size + 2.0**-1060 * (1 + self.largest + np.abs(v).max()))
        open_ = ~(gain < -error)
        open_[policy] = False
        return list(zip(self.owner[open_].tolist(), np.flatnonzero(open_).tolist()))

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
        factors = factorised(eye_array(self.size) - moves[:, : self.size])
        if factors is not None:
            v[: self.size] = factors.solve(rewards)
        return factors is not None and bool(np.isfinite(v).all())

    def _swept(self, policy: Choices, v: Floats, sweeps: int, patience: int) -> Choices:
        """Improve the policy, looking further ahead with each sweep, since a sweep costs less than an evaluation.

        After a gain, up to `patience` sweeps may pass without one while the values spread.
        """
        policy, left = policy.copy(), 0
        floor = NOISE * (self.stakes + self.discount * (self.moves @ np.abs(v)))[policy]
        for _ in range(sweeps):
            q = self.rewards + self.discount * (self.moves @ v)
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


def _floats(numbers: Sequence[Any]) -> Floats:
    return np.fromiter(map(float, numbers), float, len(numbers))


def _quotients(tops: Sequence[Any], bottom: Any) -> Iterator[float]:
    """Correctly rounded, and without the gcd of an exact division. Past the range of floats, not a number."""
    below, above = int(bottom.p), int(bottom.q)
    for top in tops:
        try:
            yield int(top.p) * above / (int(top.q) * below)
        except OverflowError:
            yield np.nan
