"""Small processes as plain tuples, to be enumerated, drawn at random and shrunk.

Masses are weights that are normalised when the process is built, so every sketch is a valid model.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple, TypeVar

from flint import fmpq

from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.api.process import Process
from verify.claims.generic import END, action_names, state_names, tabular_row
from verify.claims.instance import Instance, Parameter
from verify.exact.components import reachable
from verify.exact.numbers import Number

Item = TypeVar("Item")
ENDS = -1
"""The target of a row that ends the episode."""
_GAMMAS = (Fraction(1, 2), Fraction(1), Fraction(0), Fraction(1, 3), Fraction(2, 3), Fraction(9, 10))
_REWARDS = (Fraction(0), Fraction(1), Fraction(-1), Fraction(2), Fraction(-2), Fraction(3))


class Outcome(NamedTuple):
    target: int
    reward: Fraction
    weight: int = 1


class Action(NamedTuple):
    weight: int
    """Under the policy. 0 is an action that it never takes."""
    outcomes: tuple[Outcome, ...]


class Sketch(NamedTuple):
    """It starts in state 0, and its policy is tabular: a parameter for each action that it takes, but the last."""

    gamma: Fraction
    states: tuple[tuple[Action, ...], ...]

    @property
    def rows(self) -> int:
        return sum(len(action.outcomes) for state in self.states for action in state)

    @property
    def is_connected(self) -> bool:
        ahead = [[o.target for action in state for o in action.outcomes if o.target != ENDS] for state in self.states]
        return len(reachable(ahead, [0])) == len(self.states)

    def process(self) -> Process:
        names = [*state_names(len(self.states)), END]
        rows, table = [], {}
        point: dict[Parameter, fmpq] = {}
        for s, state in enumerate(self.states):
            actions = action_names(len(state))
            for name, action in zip(actions, state):
                masses = _normalised([outcome.weight for outcome in action.outcomes])
                rows += [(names[s], name, names[o.target], o.reward, p) for o, p in zip(action.outcomes, masses)]
            taken = {name: action.weight for name, action in zip(actions, state) if action.weight} or {actions[0]: 1}
            symbols, table[names[s]] = tabular_row(s, list(taken))
            point.update(zip(symbols, _normalised(list(taken.values()))))
        terminal = {row[2] for row in rows} & {END}
        return MDP(rows, gamma=self.gamma, start=names[0], terminal=terminal).under(Policy(table, at=point))

    def instance(self) -> Instance:
        return Instance(f"a model of {self.rows} row{'s' * (self.rows > 1)}", self.process())

    def simpler(self) -> Iterator[Sketch]:
        """Sketches that are each one step simpler: fewer states first, then fewer rows, then plainer numbers."""
        places = range(len(self.states))
        for s in places if len(places) > 1 else ():
            yield from (self._without(s, heir) for heir in (ENDS, *places) if heir != s)
        for change in (_fewer_rows, _plainer):
            for s, state in enumerate(self.states):
                yield from (self._replace(states=_with(self.states, s, other)) for other in change(state))
        yield from (self._replace(gamma=gamma) for gamma in _before(self.gamma, _GAMMAS))

    def _without(self, s: int, heir: int) -> Sketch:
        def moved(target: int) -> int:
            target = heir if target == s else target
            return target - (target > s)

        kept = (
            tuple(Action(a.weight, tuple(o._replace(target=moved(o.target)) for o in a.outcomes)) for a in state)
            for state in _with(self.states, s)
        )
        return self._replace(states=tuple(kept))


def _with(items: tuple[Item, ...], place: int, *others: Item) -> tuple[Item, ...]:
    return (*items[:place], *others, *items[place + 1 :])


def _before(value: Fraction, plain: Sequence[Fraction]) -> Sequence[Fraction]:
    return plain[: plain.index(value)] if value in plain else plain


def _normalised(weights: Sequence[int]) -> list[fmpq]:
    return [fmpq(weight, sum(weights)) for weight in weights]


def _fewer_rows(state: tuple[Action, ...]) -> Iterator[tuple[Action, ...]]:
    for a, action in enumerate(state):
        if len(state) > 1:
            yield _with(state, a)
        for i in range(len(action.outcomes)) if len(action.outcomes) > 1 else ():
            yield _with(state, a, action._replace(outcomes=_with(action.outcomes, i)))


def _plainer(state: tuple[Action, ...]) -> Iterator[tuple[Action, ...]]:
    if any(action.weight > 1 for action in state):
        yield tuple(action._replace(weight=min(action.weight, 1)) for action in state)
    for a, action in enumerate(state):
        yield from (_with(state, a, action._replace(weight=w)) for w in _lighter(action.weight))
        if any(outcome.weight > 1 for outcome in action.outcomes):
            yield _with(state, a, action._replace(outcomes=tuple(o._replace(weight=1) for o in action.outcomes)))
        for i, outcome in enumerate(action.outcomes):
            others = [outcome._replace(reward=reward) for reward in _before(outcome.reward, _REWARDS)]
            others += [outcome._replace(weight=weight) for weight in _lighter(outcome.weight)]
            others += [outcome._replace(target=ENDS)] * (outcome.target != ENDS)
            yield from (_with(state, a, action._replace(outcomes=_with(action.outcomes, i, o))) for o in others)


def _lighter(weight: int) -> list[int]:
    return [lighter for lighter in dict.fromkeys((1, 2, weight // 2)) if 0 < lighter < weight]


def sketch_of(instance: Instance) -> Sketch | None:
    """The nearest sketch to a process with rational numbers. Its policy becomes tabular, and its start one state."""
    if not isinstance(instance.subject, Process):
        return None
    chain, law = instance.subject._chain, instance.model.law
    numbers = [chain.gamma, *chain.probability, *law.rewards, *law.masses]
    live = [s for s in range(len(law.states)) if not law.is_terminal(s)]
    if not live or not all(isinstance(value, fmpq) for value in numbers):
        return None
    place = {s: i for i, s in enumerate(sorted(live, key=lambda s: s not in instance.model.start))}

    def outcomes(c: int) -> tuple[Outcome, ...]:
        rows = zip(law.rows(c), _weights([law.masses[i] for i in law.rows(c)]))
        return tuple(Outcome(place.get(law.targets[i], ENDS), _fraction(law.rewards[i]), w) for i, w in rows)

    states = (
        tuple(map(Action, _weights([chain.probability[c] for c in law.choices(s)]), map(outcomes, law.choices(s))))
        for s in place
    )
    return Sketch(_fraction(chain.gamma), tuple(states))


def _fraction(value: Number) -> Fraction:
    assert isinstance(value, fmpq)
    return Fraction(int(value.p), int(value.q))


def _weights(masses: Sequence[Number]) -> list[int]:
    fractions = list(map(_fraction, masses))
    scale = lcm(*(mass.denominator for mass in fractions))
    return [int(mass * scale) for mass in fractions]
