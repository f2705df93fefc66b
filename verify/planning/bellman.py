"""The Bellman backups. A value function is a sequence by state, and a terminal state backs up to 0."""

from __future__ import annotations

from collections.abc import Sequence

from verify.exact.numbers import ZERO, Number
from verify.exact.signs import decide, largest
from verify.model.chain import Chain
from verify.model.law import Law


def action_values(law: Law, gamma: Number, v: Sequence[Number]) -> list[Number]:
    """r(s, a) + gamma sum of P(s' | s, a) v(s'), by choice."""
    return [
        sum((law.masses[i] * (law.rewards[i] + gamma * v[law.targets[i]]) for i in law.rows(c)), ZERO)
        for c in range(len(law.actions))
    ]


def policy_backup(chain: Chain, v: Sequence[Number]) -> list[Number]:
    law = chain.model.law
    q = action_values(law, chain.gamma, v)
    return [sum((chain.probability[c] * q[c] for c in law.choices(s)), ZERO) for s in range(len(law.states))]


def maximisers(law: Law, q: Sequence[Number]) -> list[list[int]]:
    """By state, every choice with the largest action value. Raises Undecided if that depends on symbols."""
    result = []
    for s in range(len(law.states)):
        choices = law.choices(s)
        best = largest(q[c] for c in choices) if choices else ZERO
        result.append([c for c in choices if decide(best - q[c], "==")])
    return result
