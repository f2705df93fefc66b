"""The generic MDP of a shape, in which every mass, reward and action probability, and gamma, is a symbol."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from string import ascii_lowercase
from typing import NamedTuple

from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.claims.instance import Instance, Parameter
from verify.exact.numbers import ONE, ZERO, Number, number, unified
from verify.notation import gamma

END = "end"


class Shape(NamedTuple):
    """Of one state."""

    actions: int
    taken: int
    """How many of them the policy supports."""


def state_names(count: int) -> list[str]:
    return [f"s{i}" for i in range(count)]


def action_names(count: int) -> list[str]:
    return [ascii_lowercase[i % 26] + "'" * (i // 26) for i in range(count)]


def full(states: int, actions: int) -> tuple[Shape, ...]:
    return (Shape(actions, actions),) * states


def shapes(states: int, actions: int) -> Iterator[tuple[Shape, ...]]:
    """Every shape up to a size, smallest first, up to the order of the actions and of the states after the start."""
    kinds = [Shape(count, taken) for count in range(1, actions + 1) for taken in range(1, count + 1)]
    for size in range(states):
        yield from ((first, *rest) for rest in combinations_with_replacement(kinds, size) for first in kinds)


def generic(shape: Sequence[Shape]) -> Instance:
    """Each action leads to every state and to one end, with a reward of its own for each. It starts in state 0."""
    states = state_names(len(shape))
    rows, policy = [], {}
    for s, (count, taken) in enumerate(shape):
        policy[states[s]] = tabular_row(s, action_names(taken))[1]
        for action in action_names(count):
            masses = _distribution([Parameter(f"p{s}{action}{t}") for t in range(len(states))])
            for t, (target, mass) in enumerate(zip([*states, END], masses)):
                rows.append((states[s], action, target, Parameter(f"r{s}{action}{t}"), mass))
    process = MDP(rows, gamma=gamma, start=states[0], terminal={END}).under(Policy(policy))
    return Instance(f"the generic {len(states)} by {max(shape).actions} MDP", process)


def tabular_row(s: int, actions: Sequence[str]) -> tuple[list[Parameter], dict[str, Number]]:
    """The parameters and the probabilities of a policy in state s."""
    symbols = [Parameter(f"x{s}{action}") for action in actions[:-1]]
    return symbols, dict(zip(actions, _distribution(symbols)))


def _distribution(symbols: Sequence[Parameter]) -> list[Number]:
    free = unified(list(map(number, symbols)))
    return [*free, ONE - sum(free, ZERO)]
