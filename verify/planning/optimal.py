"""Optimal values, by policy iteration that ends in an exact Bellman check.

A policy is evaluated exactly, and is accepted when no choice has an action value above its state's value. A large
rational model starts from the policy that floats suggest, which is usually accepted at once.

At gamma = 1 the optimum is over the policies that end with probability 1. Iteration starts from one of them and changes
a choice only for a strict gain. If the new policy has a closed class, that class therefore earns a positive reward per
step, and there is no optimum. If nothing gains, v >= T_pi v for every pi, so v bounds the value of each one that ends.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from flint import fmpq

from verify.errors import InputError, Undecided
from verify.exact.components import components, predecessors
from verify.exact.linear import Resolvent
from verify.exact.numbers import ONE, ZERO, Number, symbols_of
from verify.exact.scaled import unscaled
from verify.exact.signs import proves, require
from verify.model.law import Law, listed, quoted
from verify.model.model import Model
from verify.planning.bellman import backup
from verify.planning.ending import ending_policy

if TYPE_CHECKING:
    from verify.planning.guide import Guide

GUIDED_FROM = 2000
"""Rows. A smaller model is solved exactly in less time than SciPy takes to import, unless it needs over ten rounds."""
GUIDED_ROUNDS = 8
"""After these, every change is a proven gain, so the iteration stops."""


@dataclass(frozen=True)
class Optimum:
    values: Sequence[Number]
    """By state."""
    greedy: Sequence[Sequence[int]]
    """By state, every maximising choice. A terminal state has none."""
    policy: Sequence[int]
    """One optimal choice for each state that has actions. These states come first."""


def solve(model: Model) -> Optimum:
    law, gamma = model.law, model.gamma
    rational = isinstance(gamma, fmpq) and {*map(type, law.masses), *map(type, law.rewards)} <= {fmpq}
    policy, guide, rounds = _first_policy(model, rational), None, 0
    unguided = 0 if len(law.targets) >= GUIDED_FROM else 10 * GUIDED_FROM // (1 + len(law.targets))
    while True:
        if rational and rounds == unguided and (guide := _guide(law, gamma)):
            policy = guide.suggestion(policy)
        values = _values(law, gamma, policy)
        rivals = guide.rivals(policy, values) if guide else _other_choices(law, policy)
        greedy, better = _compared(law, gamma, policy, values, rivals)
        if not better:
            return Optimum(values, greedy, _chosen(law, gamma, greedy))
        rounds += 1
        if rational and rounds > 2:
            better = _spread(law, gamma, values, better)
        policy = [better.get(s, c) for s, c in enumerate(policy)]
        if gamma == 1:
            _check_bounded(law, policy)
        if guide and rounds <= unguided + GUIDED_ROUNDS:
            policy = guide.refined(policy, (c for _, c in rivals), values)


def _guide(law: Law, gamma: Number) -> Guide | None:
    from verify.planning.guide import Guide

    with suppress(OverflowError):
        return Guide(law, gamma)
    return None


def _first_policy(model: Model, rational: bool) -> list[int]:
    law = model.law
    if not rational and (symbols := law.symbols | symbols_of([model.gamma])):
        from verify.exact.reals import plain_points

        # Two poor policies may be ordered differently at different points, even where one policy is best at all.
        for point in plain_points(symbols, model.conditions):
            with suppress(InputError):
                return list(solve(model.at(point)).policy)
    first = law.first_choice[: law.acting]
    if model.gamma != 1 or not ending_policy(law, [[c] for c in first])[1]:
        return first
    policy, stuck = ending_policy(law, list(map(law.choices, range(law.acting))))
    if stuck:
        raise InputError(
            f"at gamma = 1 the optimum is over policies that end, and none ends from the states {listed(law, stuck)}. "
            "Use a gamma below 1, or declare a terminal state that they reach."
        )
    return policy


def _values(law: Law, gamma: Number, policy: Sequence[int]) -> Sequence[Number]:
    weights: list[dict[int, Number]] = [{} for _ in law.states]
    rewards: list[Number] = [ZERO] * len(weights)
    for s, c in enumerate(policy):
        row = weights[s]
        for i in law.rows(c):
            target, mass, reward = law.targets[i], law.masses[i], law.rewards[i]
            row[target] = row[target] + gamma * mass if target in row else gamma * mass
            if reward:
                rewards[s] += mass * reward
    return Resolvent(weights).solve(rewards)


def _other_choices(law: Law, policy: Sequence[int]) -> list[tuple[int, int]]:
    return [(s, c) for s, chosen in enumerate(policy) for c in law.choices(s) if c != chosen]


def _compared(
    law: Law, gamma: Number, policy: Sequence[int], values: Sequence[Number], rivals: Iterable[tuple[int, int]]
) -> tuple[list[list[int]], dict[int, int]]:
    """By state, the choices that are as good as the policy's; and, where some are better, the best that was found."""
    tops, bottom = unscaled(values)
    greedy = [[c] for c in policy] + [[] for _ in range(law.acting, len(law.states))]
    better: dict[int, int] = {}
    gains: dict[int, Number] = {}
    for s, c in rivals:
        gain = backup(law, gamma, tops, bottom, c) - tops[s]
        if not isinstance(bottom, fmpq):
            gain /= bottom
        if not gain:
            greedy[s] = sorted([*greedy[s], c])
        elif proves(gain, "<="):
            require(gain, "<")
        elif not proves(gain, ">="):
            pair = " and ".join(quoted(law.actions[choice]) for choice in (policy[s], c))
            raise Undecided(
                f"which of {pair} is better in state {quoted(law.states[s])} depends on the symbols, "
                "or could not be proved. Give them values."
            )
        elif s not in gains or proves(gain - gains[s], ">"):
            better[s], gains[s] = c, gain
    return greedy, better


def _spread(law: Law, gamma: Number, values: Sequence[Number], better: dict[int, int]) -> dict[int, int]:
    """Carry the gains backwards through the model, visiting each state once.

    Otherwise a gain moves one step for each evaluation, and a long corridor takes as many evaluations as it has states.
    The raised values stay below the action values of the raised choices, so the new policy is still a strict gain.
    """
    tops, bottom = unscaled(values)
    raised, result = list(tops), {}
    ends = [law.first_row[c] for c in law.first_choice]
    before = predecessors([set(law.targets[a:b]) for a, b in pairwise(ends)])
    queue, seen = list(better), set(better)
    for s in queue:
        for c in law.choices(s):
            q = backup(law, gamma, raised, bottom, c)
            if proves(q - raised[s], ">"):
                raised[s], result[s] = q, c
        if s in result:
            fresh = [other for other in before[s] if other not in seen]
            queue += fresh
            seen.update(fresh)
    return result


def _check_bounded(law: Law, policy: Sequence[int]) -> None:
    _, stuck = ending_policy(law, [[c] for c in policy])
    if stuck:
        loop = components([[law.targets[i] for i in law.rows(c)] for c in policy], stuck[:1])[0]
        raise InputError(
            f"at gamma = 1 there is no optimum: a loop through the states {listed(law, loop)} earns without bound. "
            "Use a gamma below 1."
        )


def _chosen(law: Law, gamma: Number, greedy: Sequence[Sequence[int]]) -> list[int]:
    """A greedy policy that depends on the greedy sets alone, not on the path to them. If gamma may be 1, it ends."""
    if gamma == 1 or symbols_of([gamma]):
        policy, stuck = ending_policy(law, greedy)
        if not stuck:
            return policy
        require(ONE - gamma, ">")
    return [choices[0] for choices in greedy if choices]
