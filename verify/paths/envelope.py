"""A summable bound on the remainders of the trajectory masses, which lets a gradient pass through their sum.

On the box |h| <= radius around the point, let 0 < pi <= pibar and |grad pi|_1 <= K pibar. A trajectory of length m
has the mass p, and pbar under pibar. Then |grad p|_1 <= m K pbar on the box, so by the mean value theorem

    |return| |p(theta + h) - p(theta) - Dp(theta) h| / |h|_2  <=  C m pbar = H,    C = 2 K Rmax / (1 - gamma).

Let Qbar hold the steps of pibar among the states on the way to an end, and bbar those into an end. If some v > 0 has
Qbar v <= v - 1, the powers of Qbar add up, and the sum of H is C start (I - Qbar)^-2 bbar.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import Any

from flint import fmpq

from verify.errors import InputError, Undecided
from verify.exact import signs
from verify.exact.components import reachable
from verify.exact.linear import Resolvent, Singular
from verify.exact.numbers import ONE, ZERO, Number, derivative, number, symbols_of, text
from verify.model.chain import Step
from verify.paths.intervals import Box, rounded_up
from verify.paths.walks import Walks

MOST_HALVINGS = 256


class TooWide(Undecided):
    """No envelope is certified at this radius."""


class Bound:
    def __init__(self, family: Family, radius: fmpq) -> None:
        self.chain, self.radius = family.chain, radius
        chain, steps = self.chain, family.walks.steps
        self.pibar, self.K = family.enclosed(radius)
        self.Rmax = max(
            (_above(signs.magnitude(step.reward)) for s in family.states for step in steps[s]), default=ZERO
        )
        self.C = 2 * self.K * self.Rmax * _above(1 / (1 - chain.gamma))
        place = {s: i for i, s in enumerate(family.states)}
        inside: list[dict[int, Number]] = [{} for _ in place]
        self._into_end: list[Number] = [ZERO] * len(place)
        for s, i in place.items():
            for step in steps[s]:
                if step.target in place:
                    inside[i][place[step.target]] = inside[i].get(place[step.target], ZERO) + self._mass(step)
                else:
                    self._into_end[i] += self._mass(step)
        self._place, self._resolvent = place, Resolvent(inside)
        try:
            self._v = self._resolvent.solve([ONE] * len(place))
        except Singular:
            self._v = [ZERO]
        if not all(signs.sign(entry) > 0 for entry in self._v):
            raise TooWide("the largest probabilities in that box give the trajectories an infinite total mass")
        self.v = dict(zip(place, self._v))

    def _mass(self, step: Step) -> Number:
        return self.pibar[step.choice] * _above(step.mass / self.chain.probability[step.choice])

    @cached_property
    def total(self) -> Number:
        weights = self._resolvent.solve(self._resolvent.solve(self._into_end))
        starts = ((_above(mass), self._place[s]) for s, mass in self.chain.start.items() if s in self._place)
        return self.C * sum((mass * weights[i] for mass, i in starts), ZERO)

    def at(self, start: int, steps: Sequence[Step]) -> Number:
        """H of one trajectory."""
        return prod(map(self._mass, steps), start=self.C * len(steps) * _above(self.chain.start[start]))


class Family:
    """The policy as a function of its parameters, on the states that lie on some trajectory."""

    def __init__(self, walks: Walks) -> None:
        chain = self.chain = walks.chain
        if chain.symbols:
            raise InputError(f"an envelope needs a numeric point. Give {min(map(str, chain.symbols))} a value.")
        if chain.gamma == 1:
            raise InputError("an envelope needs gamma < 1, which bounds the return.")
        _ = chain.slopes  # Refuses a point on the edge of the policy's support.
        self.walks = walks
        visited = reachable([[step.target for step in steps] for steps in walks.steps], walks.starts)
        self.states = [s for s in sorted(visited) if walks.steps[s]]
        self.formulas: dict[int, Number] = {}
        for s in self.states:
            row = chain.policy.family.get(chain.law.states[s], {})
            for step in walks.steps[s]:
                self.formulas[step.choice] = row.get(chain.law.actions[step.choice], ONE)
        self.slopes = {p: [derivative(p, x) for x in symbols_of([p])] for p in set(self.formulas.values())}

    def enclosed(self, radius: fmpq) -> tuple[dict[int, fmpq], fmpq]:
        """pibar by choice, and K."""
        policy = self.chain.policy
        box, highest, most = Box(policy.point, radius), {}, ZERO
        try:
            if any(box.range(number(rule.lhs - rule.rhs)).holds_zero for rule in policy.defined):
                raise ZeroDivisionError
            for formula, slopes in self.slopes.items():
                low, high = box.range(formula)
                if low <= 0:
                    raise TooWide(f"the probability {text(formula)} is not shown to stay positive in that box")
                highest[formula] = rounded_up(high, 20 - min(0, radius.p.bit_length() - radius.q.bit_length()))
                most = max(most, sum((box.range(slope).size for slope in slopes), ZERO) / highest[formula])
        except ZeroDivisionError:
            raise TooWide("the policy may divide by zero in that box") from None
        return {choice: highest[formula] for choice, formula in self.formulas.items()}, rounded_up(most)


def bound(walks: Walks, radius: Any) -> Bound:
    """At the radius given, or else at the first of 1, 1/2, 1/4, ... that has one."""
    family = Family(walks)
    if radius is not None:
        given = number(radius)
        if not isinstance(given, fmpq) or given <= 0:
            raise InputError(f"the radius must be a positive rational, not {text(given)}.")
        try:
            return Bound(family, given)
        except TooWide as error:
            raise Undecided(f"no envelope is certified at the radius {given}: {error}. Try a smaller one.") from None
    for halvings in range(MOST_HALVINGS):
        try:
            return Bound(family, fmpq(1, 2**halvings))
        except TooWide:
            continue
    raise Undecided(f"no envelope is certified at any radius down to 2^-{MOST_HALVINGS}.")


def _above(value: Number) -> fmpq:
    return signs.bounds(value)[1]
