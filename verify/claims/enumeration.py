"""Small MDPs in order of their number of rows, each once up to relabelling."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, islice, permutations

from verify.claims.sketch import ENDS, Action, Outcome, Sketch

GAMMAS = (Fraction(1, 2), Fraction(1), Fraction(0))
REWARDS = (Fraction(0), Fraction(1))
CLASS = "all reached from one start, rewards 0 and 1, equal masses and action probabilities, gamma 0, 1/2 or 1"

State = tuple[Action, ...]


def small_models(states: int, actions: int) -> Iterator[Sketch]:
    """Every state can be reached from the start, and the policy is uniform on some of each state's actions."""
    for rows in range(1, _most_rows(states, actions) + 1):
        for size in range(1, min(states, rows) + 1):
            for layout in _layouts(size, size, actions, rows):
                if Sketch(GAMMAS[0], layout).is_connected and _is_first(layout):
                    yield from (Sketch(gamma, layout) for gamma in GAMMAS)


def complete_rows(states: int, actions: int, tried: int) -> int:
    """The first `tried` small models include all that have up to this many rows."""
    following = next(islice(small_models(states, actions), tried, None), None)
    return following.rows - 1 if following else _most_rows(states, actions)


def _most_rows(states: int, actions: int) -> int:
    return states * actions * (states + 1) * len(REWARDS)


def _layouts(left: int, size: int, actions: int, rows: int) -> Iterator[tuple[State, ...]]:
    for own in range(1, rows - left + 2) if left > 1 else [rows]:
        for state in _states(size, actions, own):
            rests = _layouts(left - 1, size, actions, rows - own) if left > 1 else [()]
            yield from ((state, *rest) for rest in rests)


@cache
def _states(size: int, actions: int, rows: int) -> list[State]:
    return [state for state in _action_sets(size, actions, rows) if any(action.weight for action in state)]


@cache
def _action_sets(size: int, most: int, rows: int) -> list[State]:
    """Multisets of up to `most` actions with this many rows in all, each in descending order."""
    if not rows or not most:
        return [] if rows else [()]
    outcomes = [Outcome(target, reward) for target in (ENDS, *range(size)) for reward in REWARDS]
    return [
        (action, *rest)
        for own in range(1, rows + 1)
        for weight in (1, 0)
        for action in (Action(weight, chosen) for chosen in combinations(outcomes, own))
        for rest in _action_sets(size, most - 1, rows - own)
        if not rest or action >= rest[0]
    ]


def _is_first(layout: tuple[State, ...]) -> bool:
    """Whether no renaming of the states after the start gives a layout that sorts earlier."""
    orders = ((0, *rest) for rest in permutations(range(1, len(layout))))
    return all(layout <= _renamed(layout, order) for order in orders)


def _renamed(layout: tuple[State, ...], order: tuple[int, ...]) -> tuple[State, ...]:
    place = {ENDS: ENDS} | {s: i for i, s in enumerate(order)}

    def moved(action: Action) -> Action:
        return Action(action.weight, tuple(sorted(o._replace(target=place[o.target]) for o in action.outcomes)))

    return tuple(tuple(sorted(map(moved, layout[s]), reverse=True)) for s in order)
