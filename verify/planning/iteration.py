"""Exact policy iteration as a procedure to study, with its tie rule as a parameter.

The next policy depends on the current one alone, so a policy that comes back proves a cycle. There are finitely many
policies, so every run ends in a stop or in a cycle.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verify.errors import InputError
from verify.exact.numbers import Number
from verify.model.chain import Chain
from verify.model.law import quoted
from verify.model.model import Model
from verify.model.policy import build_policy
from verify.planning.bellman import action_values, maximisers
from verify.planning.evaluation import Evaluation

TIE_RULES: dict[str, Callable[[int, list[int]], int]] = {
    "retain": lambda current, greedy: current if current in greedy else greedy[0],
    "switch": lambda current, greedy: greedy[(greedy.index(current) + 1) % len(greedy) if current in greedy else 0],
    "first": lambda current, greedy: greedy[0],
    "last": lambda current, greedy: greedy[-1],
}


@dataclass(frozen=True)
class Round:
    policy: tuple[int, ...]
    """A choice for each state that has actions."""
    values: Sequence[Number]
    greedy: list[list[int]]


def iterate(model: Model, start: Sequence[int], ties: str) -> tuple[list[Round], int]:
    """The evaluations in order, and the length of the cycle that they end in, which is 0 for a stop."""
    if not isinstance(ties, str) or ties not in TIE_RULES:
        raise InputError(f"there is no tie rule {quoted(ties)}. Use one of: {', '.join(TIE_RULES)}.")
    law, policy = model.law, tuple(start)
    rounds: list[Round] = []
    seen: dict[tuple[int, ...], int] = {}
    while policy not in seen:
        seen[policy] = len(rounds)
        table = build_policy({state: {law.actions[c]: 1} for state, c in zip(law.states, policy)})
        values = Evaluation(Chain(model, table)).values()
        rounds.append(Round(policy, values, maximisers(law, action_values(law, model.gamma, values))))
        policy = tuple(map(TIE_RULES[ties], policy, rounds[-1].greedy))
    return rounds, 0 if policy == rounds[-1].policy else len(rounds) - seen[policy]
