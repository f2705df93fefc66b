"""A large rational model in floats, to save exact work.

`suggestion` and `refined` only suggest a policy. `rivals` does rule choices out, by a rigorous bound on the rounding.

Some gaps between actions are too small for floats: in a grid they shrink geometrically with the distance from a wall.
But for any v, paying each choice its gain Q_v(s, a) - v(s) in place of its reward leaves the optimal policies as they
are, and makes the optimal values V* - v. With v close to V* those are tiny, and floats see the next 40 bits of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq
from scipy.sparse import csr_array

from verify.exact.approximate import Floats
from verify.exact.scaled import unscaled
from verify.model.law import Law
from verify.planning.bellman import backup
from verify.planning.floats import Choices, FloatModel

NEAREST_ONE = 1 - 2.0**-33
"""Stands in for a larger gamma below 1, so that policies which never end can still be evaluated."""
TINY, SMALL = 2.0**-40, 2.0**-12
"""With a gamma below the first, floats see hardly a step ahead. The second ranks most actions alike, and goes first."""
BLURRED, CLOSE = 2.0**-40, 2.0**-28
"""Gaps between actions, as parts of their values. One below the first may be a tie. Where others lie between the two,
it is more likely a smaller gap of the same kind."""
MOST_REFINEMENTS = 40


class Guide:
    """Raises OverflowError for a reward past the range of floats."""

    @np.errstate(all="ignore")
    def __init__(self, law: Law, gamma: Any) -> None:
        self.law, self.gamma = law, gamma
        first_row, masses, rewards = np.array(law.first_row), _floats(law.masses), _floats(law.rewards)
        self.model = FloatModel(
            csr_array((masses, np.array(law.targets), first_row), (len(law.actions), len(law.states))),
            np.repeat(np.arange(law.acting), np.diff(law.first_choice[: law.acting + 1])),
            np.add.reduceat(masses * rewards, first_row[:-1]),
            np.add.reduceat(masses * np.abs(rewards), first_row[:-1]),
            1.0 if gamma == 1 else min(float(gamma), NEAREST_ONE),
        )
        self.roundings, self.largest = np.diff(first_row) + 8, np.abs(rewards).max()

    @np.errstate(all="ignore")
    def suggestion(self, start: Sequence[int]) -> list[int]:
        """At gamma = 1 it ends, as `start` must."""
        policy = np.array(start)
        if self.gamma and self.model.discount < TINY:
            policy, _ = replace(self.model, discount=SMALL).optimum(policy)
        policy, v = self.model.optimum(policy)
        if v is None or (close := _close(self.model, policy, v)) is None:
            return list(policy.tolist())
        return self.refined(policy.tolist(), close.tolist(), _exact(v))

    @np.errstate(all="ignore")
    def refined(self, start: Sequence[int], others: Iterable[int], values: Sequence[Any]) -> list[int]:
        """A suggestion among the choices of `start` and some others, given values that are close to optimal."""
        policy, choices = np.array(start), np.array(sorted({*start, *others}))
        (tops, bottom), before = unscaled(values), None
        for _ in range(MOST_REFINEMENTS):
            owner, places = self.model.owner[choices], np.searchsorted(choices, policy)
            pairs = zip(owner.tolist(), choices.tolist())
            gains: list[Any] = [backup(self.law, self.gamma, tops, bottom, c) - tops[s] for s, c in pairs]
            error = max(max(gains), -min(map(gains.__getitem__, places.tolist())))
            unit = fmpq(2) ** (error.p.bit_length() - error.q.bit_length())
            if not error or (before and 256 * unit > before):
                break
            rewards = np.fmax(np.fromiter(_quotients(gains, unit), float), -(2.0**200))
            model = FloatModel(self.model.moves[choices], owner, rewards, np.abs(rewards), self.model.discount)
            places, v = model.optimum(places)
            policy = choices[places]
            if v is None or (close := _close(model, places, v)) is None:
                break
            choices, tops, before = choices[close], [top + unit * x for top, x in zip(tops, _exact(v))], unit
        return list(policy.tolist())

    @np.errstate(all="ignore")
    def rivals(self, policy: Sequence[int], values: Sequence[Any]) -> list[tuple[int, int]]:
        """The pairs of a state and another of its choices, but for those whose action value is proven below `values`.

        Each input is rounded once, and a sum of n products adds n roundings of at most 2^-53 of the sum of their sizes.
        The bound is eight times that, plus more than underflow can lose. An overflow fails the comparison.
        """
        model = replace(self.model, discount=float(self.gamma))
        v = np.fromiter(_quotients(*unscaled(values)), float, len(values))
        gain, size = model.action_values(v) - v[model.owner], model.sizes(v) + np.abs(v)[model.owner]
        error = self.roundings * (2.0**-50 * size + 2.0**-1060 * (1 + self.largest + np.abs(v).max()))
        open_ = ~(gain < -error)
        open_[policy] = False
        return list(zip(model.owner[open_].tolist(), np.flatnonzero(open_).tolist()))


def _close(model: FloatModel, policy: Choices, v: Floats) -> Choices | None:
    """The choices that may be as good as the policy's, or None if more bits are unlikely to rank them otherwise."""
    q, chosen = model.action_values(v), policy[model.owner]
    gap, size = q[chosen] - q, model.sizes(v)[chosen]
    close = np.flatnonzero(gap <= CLOSE * size)
    return close if len(close) > np.count_nonzero(gap <= BLURRED * size) > model.size else None


def _floats(numbers: Sequence[Any]) -> Floats:
    return np.fromiter(map(float, numbers), float, len(numbers))


def _exact(v: Floats) -> list[fmpq]:
    return [fmpq(*x.as_integer_ratio()) for x in v.tolist()]


def _quotients(tops: Sequence[Any], bottom: Any) -> Iterator[float]:
    """Correctly rounded, and without the gcd of an exact division. Past the range of floats, not a number."""
    below, above = int(bottom.p), int(bottom.q)
    for top in tops:
        try:
            yield int(top.p) * above / (int(top.q) * below)
        except OverflowError:
            yield np.nan
