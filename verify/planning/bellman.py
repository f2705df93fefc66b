"""The Bellman backups. A value function is a sequence by state, and a terminal state backs up to 0."""

from __future__ import annotations

from collections.abc import Sequence

from flint import fmpq

from verify.exact.numbers import ZERO, Number
from verify.exact.scaled import scaled, unscaled
from verify.exact.signs import largest, require
from verify.model.chain import Chain
from verify.model.law import Law


def backup(law: Law, gamma: Number, tops: Sequence[Number], bottom: Number, c: int) -> Number:
    """The action value of choice c under the values `tops / bottom`, times `bottom`."""
    paid: Number = ZERO
    ahead: Number = ZERO
    for i in law.rows(c):
        mass = law.masses[i]
        paid += mass * law.rewards[i]
        ahead += mass * tops[law.targets[i]]
    return paid * bottom + gamma * ahead


def action_values(law: Law, gamma: Number, v: Sequence[Number], count: int | None = None) -> Sequence[Number]:
    """r(s, a) + gamma sum of P(s' | s, a) v(s'), by choice: for all of them, or for the first `count`."""
    tops, bottom = unscaled(v)
    return scaled([backup(law, gamma, tops, bottom, c) for c in range(len(law.actions))[:count]], bottom)


def policy_backup(chain: Chain, v: Sequence[Number]) -> list[Number]:
    law = chain.model.law
    pi, q = chain.model_probability, action_values(law, chain.gamma, v)
    return [sum((pi[c] * q[c] for c in law.choices(s)), ZERO) for s in range(len(law.states))]


def maximisers(law: Law, q: Sequence[Number]) -> list[list[int]]:
    """By state, every choice with the largest action value.

    Raises Undecided if symbols leave the largest open. Where they only allow a tie, it is assumed away, on the ledger.
    """
    tops, bottom = unscaled(q)
    ordered = tops if isinstance(bottom, fmpq) else q
    result = []
    for s in range(len(law.states)):
        choices = law.choices(s)
        best = largest(ordered[c] for c in choices) if choices else ZERO
        result.append([c for c in choices if ordered[c] == best or not require(best - ordered[c], ">")])
    return result
