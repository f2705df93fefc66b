"""Optimal values by policy iteration, accepted by an exact Bellman check."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from verify.errors import InputError
from verify.exact.numbers import Number
from verify.model.law import listed
from verify.model.model import Model
from verify.planning.iteration import iterate


@dataclass(frozen=True)
class Optimum:
    values: Sequence[Number]
    """By state."""
    greedy: Sequence[Sequence[int]]
    """By state, every maximising choice. A terminal state has none."""
    policy: Sequence[int]
    """One optimal choice for each state that has actions. These states come first."""


def solve(model: Model) -> Optimum:
    law = model.law
    acting = [s for s in range(len(law.states)) if not law.is_terminal(s)]
    policy = {s: law.first_choice[s] for s in acting}
    if model.gamma == 1:
        left = set(acting)
        while found := {s: c for s in left for c in law.choices(s) for i in law.rows(c) if law.targets[i] not in left}:
            policy.update(found)
            left -= found.keys()
        if left:
            raise InputError(f"at gamma = 1 no policy ends from the states {listed(law, left)}.")
    last = iterate(model, list(policy.values()), "retain")[0][-1]
    return Optimum(last.values, last.greedy, last.policy)
