"""A model under a policy: the Markov chain that evaluation and trajectory sums both start from.

A horizon is unrolled here. The state s at time t becomes a state of its own, with the same name, and those at the
horizon are terminal. Everything downstream then sees an ordinary acyclic chain, whose first states are those of time 0.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from verify.errors import InputError
from verify.exact.components import components, reachable
from verify.exact.memory import uncollected
from verify.exact.numbers import ONE, ZERO, Number, symbols_of, unified
from verify.model.law import Law, quoted
from verify.model.model import Model
from verify.model.policy import PolicyTable

if TYPE_CHECKING:
    from sympy import Symbol

MOST_UNROLLED_ROWS = 10_000_000


class Step(NamedTuple):
    """One transition of positive mass."""

    choice: int
    target: int
    reward: Number
    mass: Number
    """pi(a | s) p(s', r | s, a)."""


class Chain:
    def __init__(self, family: Model, policy: PolicyTable, horizon: int | None = None) -> None:
        self.family, self.policy, self.horizon = family, policy, horizon
        unknown = policy.point.keys() - family.symbols - set(policy.parameters) if policy.point else set()
        if unknown:
            raise InputError(f"the point gives a value to {min(map(str, unknown))}, which the process does not use.")
        self.model = family.at(policy.point)
        """The model at the point, without the horizon."""
        self.law = self.model.law if horizon is None else _unrolled(self.model.law, horizon)
        self.gamma, self.parameters = self.model.gamma, policy.parameters
        self.conditions = tuple(dict.fromkeys([*policy.conditions, *self.model.conditions]))
        self._copies = 1 if horizon is None else horizon
        self.model_probability = unified(self._by_choice(policy.probabilities))
        """pi(a | s), by choice of the model's own law."""
        self.probability = self.model_probability * self._copies
        """pi(a | s), by choice of `law`."""

    def _by_choice(self, table: dict[object, dict[object, Number]]) -> list[Number]:
        law = self.model.law
        result: list[Number] = [ZERO] * len(law.actions)
        for state, row in table.items():
            s = law.index(state)
            for action, probability in row.items():
                result[law.choice(s, action)] = probability
        for s, state in enumerate(law.states):
            if state not in table and len(law.choices(s)) == 1:
                result[law.first_choice[s]] = ONE
            elif state not in table and law.choices(s):
                raise InputError(f"the policy leaves out state {quoted(state)}, which has more than one action.")
        return result

    @property
    def start(self) -> dict[int, Number]:
        if not self.model.start:
            raise InputError(
                "the model has no start state. Give a state or a distribution: --start, or start= in Python."
            )
        return self.model.start

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        """Those that the point leaves free."""
        return self.model.symbols | symbols_of(self.probability) | symbols_of(self.policy.point.values())

    def is_truncated(self, s: int) -> bool:
        """Whether only the horizon stops an episode in this state."""
        return self.law.is_terminal(s) and not self.model.law.is_terminal(s % len(self.model.law.states))

    @cached_property
    def slopes(self) -> list[dict[Symbol, Number]]:
        """The gradient of pi(a | s) at the point, by choice of `law`, without its zeros. The score is slope / pi."""
        shared = self.family.symbols.intersection(self.parameters)
        if shared:
            raise InputError(
                f"the model depends on the policy's parameter {min(map(str, shared))}: rename one of them."
            )
        law, placement = self.model.law, self.policy.placement
        result: list[dict[Symbol, Number]] = [{} for _ in law.actions]
        for state, row in self.policy.family.items():
            for action, probability in row.items():
                symbols = symbols_of([probability])
                if symbols and not self.policy.probabilities[state][action]:
                    raise InputError(
                        f"there is no score or gradient at this point: the probability of ({quoted(state)}, "
                        f"{quoted(action)}) depends on {min(map(str, symbols))}, and is 0."
                    )
                slopes = placement.slopes(probability)
                result[law.choice(law.index(state), action)] = {x: slope for x, slope in slopes.items() if slope}
        return result * self._copies

    @cached_property
    @uncollected()
    def steps(self) -> list[list[Step]]:
        """By state. A terminal state has none."""
        law, pi = self.law, self.probability
        return [
            [
                Step(c, law.targets[i], law.rewards[i], pi[c] * law.masses[i])
                for c in law.choices(s)
                if pi[c]
                for i in law.rows(c)
            ]
            for s in range(len(law.states))
        ]

    @cached_property
    def successors(self) -> list[list[int]]:
        return [list(dict.fromkeys(step.target for step in steps)) for steps in self.steps]

    @cached_property
    def reached(self) -> set[int]:
        """The states that an episode can visit."""
        return reachable(self.successors, self.start)

    @cached_property
    def cycles(self) -> list[list[int]]:
        """The strongly connected parts that hold a cycle, whether an episode reaches them or not."""
        return [part for part in components(self.successors) if len(part) > 1 or part[0] in self.successors[part[0]]]

    @cached_property
    def closed_classes(self) -> list[list[int]]:
        """The cycles that no step leaves."""
        return [part for part in self.cycles if {t for s in part for t in self.successors[s]} <= set(part)]

    @property
    def terminates(self) -> bool:
        """Whether an episode ends with probability 1."""
        return not any(part[0] in self.reached for part in self.closed_classes)

    @property
    def is_finite(self) -> bool:
        """Whether there are finitely many trajectories."""
        return not any(part[0] in self.reached for part in self.cycles)


def _unrolled(law: Law, horizon: int) -> Law:
    if isinstance(horizon, bool) or not isinstance(horizon, int) or horizon < 0:
        raise InputError(f"the horizon must be a whole number of steps, not {horizon!r}.")
    size, choices, rows = len(law.states), len(law.actions), len(law.targets)
    if horizon * (rows + size) > MOST_UNROLLED_ROWS:
        raise InputError(f"a horizon of {horizon} on {rows} rows is past the limit of {MOST_UNROLLED_ROWS:,} in all.")
    times = range(horizon)
    return Law(
        law.states * (horizon + 1),
        [t * choices + c for t in times for c in law.first_choice[:-1]] + [horizon * choices] * (size + 1),
        law.actions * horizon,
        [t * rows + i for t in times for i in law.first_row[:-1]] + [horizon * rows],
        [(t + 1) * size + target for t in times for target in law.targets],
        law.rewards * horizon,
        law.masses * horizon,
        law.conditions,
    )
