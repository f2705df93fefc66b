"""Neighbours of a process that claims compare it with: other policies, and the same model with shaped rewards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.api.process import Process
from verify.errors import Undecided
from verify.exact import ledger
from verify.exact.numbers import number
from verify.model.law import Name

MOST_FREE_PROBABILITIES = 4
"""Values are rational functions of them, whose size grows exponentially with their number."""
MOST_GREEDY_POLICIES = 10_000


def second_policies(m: Process, free: bool = True) -> list[Policy]:
    """The policies that take the first actions and the last ones, the uniform one, and on a small model every policy
    of full support at once, as `m.any_policy()`. `free=False` leaves that one out, so that values can be ranked."""
    mdp = m.mdp
    actions = {state: row for state in mdp.states if (row := mdp.actions(state))}
    count = sum(len(row) - 1 for row in actions.values())
    if not count:
        return [Policy.uniform(mdp)]
    plain = [Policy.deterministic({state: row[end] for state, row in actions.items()}) for end in (0, -1)]
    return [*plain, Policy.uniform(mdp), *([m.any_policy()] if free and count <= MOST_FREE_PROBABILITIES else [])]


def greedy_policies(mdp: MDP, v: Mapping[Any, Any]) -> Iterator[dict[Name, Name]]:
    """Every deterministic policy that is greedy for v, as `{state: action}`."""
    tied = {state: [a for a in mdp.actions(state) if a in best] for state, best in mdp.greedy(v).items()}
    if prod(map(len, tied.values())) > MOST_GREEDY_POLICIES:
        count = sum(len(row) > 1 for row in tied.values())
        raise Undecided(f"ties in {count} states make over {MOST_GREEDY_POLICIES:,} greedy policies: too many to list.")
    return (dict(zip(tied, chosen)) for chosen in product(*tied.values()))


def covers(m: Process, target: Policy | Mapping[Any, Any]) -> bool:
    """Whether the policy of `m` may take every action that the target may, in the states that the target reaches."""
    mine, other = m._chain, m.under(target)._chain
    ledger.assume(*mine.conditions, *other.conditions)
    return all(mine.probability[step.choice] for s in other.reached for step in other.steps[s])


def shaped(m: Process, bonus: Callable[[Name, Name], Any]) -> Process:
    """The same process, with `bonus(state, next_state)` added to every reward."""
    rows = m.mdp._model.law.named_rows()
    mdp = m.mdp.replace(rows=[(s, a, after, r + number(bonus(s, after)), p) for s, a, after, r, p in rows])
    point = {symbol: value for symbol, value in m.policy.point.items() if symbol in m.parameters}
    return mdp.under(Policy(m.policy.family, at=point), m.horizon)
