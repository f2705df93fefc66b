"""Neighbours of a process that claims compare it with: other policies, and the same model with shaped rewards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from random import Random
from typing import Any

from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.api.process import Process
from verify.errors import InputError, Undecided
from verify.exact import ledger
from verify.exact.numbers import number
from verify.model.law import Name

MOST_FREE_PROBABILITIES = 4
"""Values are rational functions of them, whose size grows exponentially with their number."""
MOST_GREEDY_POLICIES = 10_000


def need_process(m: object, word: str) -> None:
    if not isinstance(m, Process):
        raise InputError(f"{word} takes a process: put the model under a policy.")


def second_policies(m: Process, free: bool = True) -> list[Policy]:
    """The policies that take the first actions and the last ones, the uniform one, and on a small model every policy
    of full support at once, as `m.any_policy()`. On a larger one, or with `free=False` so that values can be ranked,
    two irregular policies take its place."""
    need_process(m, "second_policies")
    mdp = m.mdp
    actions = {state: row for state in mdp.states if (row := mdp.actions(state))}
    count = sum(len(row) - 1 for row in actions.values())
    if not count:
        return [Policy.uniform(mdp)]
    plain = [Policy.deterministic({state: row[end] for state, row in actions.items()}) for end in (0, -1)]
    others = [m.any_policy()] if free and count <= MOST_FREE_PROBABILITIES else _irregular(actions)
    return [*plain, Policy.uniform(mdp), *others]


def _irregular(actions: Mapping[Name, Sequence[Name]]) -> list[Policy]:
    """One deterministic and one of full support, the same in every run. The plain policies act alike in all states
    and favour no middle action, which many a false claim survives."""
    draw = Random(0).random  # The one method whose sequence Python promises to keep.
    weights = {state: {action: 1 + int(9 * draw()) for action in row} for state, row in actions.items()}
    return [
        Policy.deterministic({state: row[int(len(row) * draw())] for state, row in actions.items()}),
        Policy({state: {a: Fraction(n, sum(row.values())) for a, n in row.items()} for state, row in weights.items()}),
    ]


def greedy_policies(mdp: MDP, v: Mapping[Any, Any]) -> Iterator[dict[Name, Name]]:
    """Every deterministic policy that is greedy for v, as `{state: action}`."""
    if not isinstance(mdp, MDP):
        raise InputError("greedy_policies takes a model. That of a process m is m.mdp.")
    tied = {state: [a for a in mdp.actions(state) if a in best] for state, best in mdp.greedy(v).items()}
    if prod(map(len, tied.values())) > MOST_GREEDY_POLICIES:
        count = sum(len(row) > 1 for row in tied.values())
        raise Undecided(f"ties in {count} states make over {MOST_GREEDY_POLICIES:,} greedy policies: too many to list.")
    return (dict(zip(tied, chosen)) for chosen in product(*tied.values()))


def covers(m: Process, target: Policy | Mapping[Any, Any]) -> bool:
    """Whether the policy of `m` may take every action that the target may, in the states that the target reaches."""
    need_process(m, "covers")
    mine, other = m._chain, m.under(target)._chain
    ledger.assume(*mine.conditions, *other.conditions)
    return all(mine.probability[step.choice] for s in other.reached for step in other.steps[s])


def shaped(m: Process, bonus: Callable[[Name, Name], Any]) -> Process:
    """The same process, with `bonus(state, next_state)` added to every reward."""
    need_process(m, "shaped")
    rows = m.mdp._model.law.named_rows()
    mdp = m.mdp.replace(rows=[(s, a, after, r + number(bonus(s, after)), p) for s, a, after, r, p in rows])
    point = {symbol: value for symbol, value in m.policy.point.items() if symbol in m.parameters}
    return mdp.under(Policy(m.policy.family, at=point), m.horizon)
