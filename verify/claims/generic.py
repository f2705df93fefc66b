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
MOST_PLAIN_CHOICES = 6
"""Up to this many pairs of a state and an action, the symbols are the masses, so a condition on them can be read."""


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
    point: dict[Parameter, Number] = {}
    for s, (count, taken) in enumerate(shape):
        actions = action_names(count)
        parameters, policy[states[s]] = tabular_row(s, actions[:taken])
        masses = {a: [_symbol(f"p{s}{a}{t}") for t in range(len(states))] for a in actions}
        if sum(state.actions for state in shape) > MOST_PLAIN_CHOICES:
            values = [_symbol(f"y{s}{a}") / taken for a in actions[: taken - 1]]
            point.update(zip(parameters, values))
            masses |= {a: [mass / len(states) for mass in masses[a]] for a in actions[taken:]}
            masses |= _around_their_mean([masses[a] for a in actions[:taken]], values, actions)
        for a in actions:
            for t, (target, mass) in enumerate(zip([*states, END], _completed(masses[a]))):
                rows.append((states[s], a, target, _symbol(f"r{s}{a}{t}"), mass))
    process = MDP(rows, gamma=gamma, start=states[0], terminal={END}).under(Policy(policy, at=point))
    return Instance(f"the generic {len(states)} by {max(shape).actions} MDP", process)


def _around_their_mean(free: list[list[Number]], pi: list[Number], actions: list[str]) -> dict[str, list[Number]]:
    """The same family of masses, with the last symbols standing for their mean under pi and the rest for offsets.

    Each entry of the chain's matrix is then one symbol, which makes its determinant fifty times shorter at 4 states.
    Any masses are reached, since the change of variables can be undone. The scales let plain values of the symbols
    give positive masses.
    """
    size = len(free[0])
    offsets = [[symbol / (50 * size) for symbol in row] for row in free[:-1]]
    last = [free[-1][t] / (2 * size) - sum((p * row[t] for p, row in zip(pi, offsets)), ZERO) for t in range(size)]
    return dict(zip(actions, [*([a + b for a, b in zip(last, row)] for row in offsets), last]))


def tabular_row(s: int, actions: Sequence[str]) -> tuple[list[Parameter], dict[str, Number]]:
    """The parameters and the probabilities of a policy in state s."""
    symbols = [Parameter(f"x{s}{action}") for action in actions[:-1]]
    return symbols, dict(zip(actions, _completed(list(map(number, symbols)))))


def _symbol(name: str) -> Number:
    return number(Parameter(name))


def _completed(masses: Sequence[Number]) -> list[Number]:
    masses = unified(masses)
    return [*masses, ONE - sum(masses, ZERO)]
