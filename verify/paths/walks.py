"""The trajectories that end, counted first and then listed one batch at a time.

A trajectory is a *head*, found by depth-first search, followed by a *tail*. A state from which there are only a few
short ways to the end keeps those as its tails, so that the work for one trajectory is next to nothing.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from itertools import count
from math import inf, lcm, prod
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpz

from verify.errors import InputError, Undecided
from verify.exact.components import components, predecessors
from verify.exact.numbers import ONE, ZERO, Number
from verify.model.chain import Chain, Step
from verify.model.law import Name
from verify.paths.plain import plain, ratio

MOST_TRAJECTORIES = 10**8
LONGEST = 10**5
"""Steps, where cycles allow any length, and episodes in a group."""
MOST_TAILS, LONGEST_TAIL, STATES_WITH_TAILS = 128, 12, 1024

Whole: TypeAlias = tuple[Any, Any, int]
"""A gain and a discount as numerators over one denominator: ints where they are rational, which is fastest."""


class Stretch:
    """Consecutive steps. `gain` is their discounted return, and `discount` is gamma to the power of their number."""

    def __init__(self, chain: Chain, start: int, steps: tuple[Step, ...], mass: Number, gain: Number) -> None:
        self.chain, self.start, self.steps, self.mass, self.gain = chain, start, steps, mass, gain

    @cached_property
    def discount(self) -> Number:
        return self.chain.gamma ** len(self.steps)

    @cached_property
    def targets(self) -> tuple[Name, ...]:
        return tuple(self.chain.law.states[step.target] for step in self.steps)

    @cached_property
    def actions(self) -> tuple[Name, ...]:
        return tuple(self.chain.law.actions[step.choice] for step in self.steps)

    @cached_property
    def rewards(self) -> tuple[Any, ...]:
        return tuple(plain(step.reward) for step in self.steps)

    @cached_property
    def whole(self) -> Whole:
        return _whole(self.gain, self.discount)

    @cached_property
    def suffixes(self) -> list[Whole]:
        """`whole`, from each step on."""
        (up, _, down), backwards = _whole(self.chain.gamma, ZERO), [(0, 1, 1)]
        for step in reversed(self.steps):
            (top, _, bottom), (gain, discount, below) = _whole(step.reward, ZERO), backwards[-1]
            backwards.append((top * down * below + up * gain * bottom, up * discount * bottom, down * below * bottom))
        return backwards[:0:-1]

    @cached_property
    def returns(self) -> tuple[Any, ...]:
        return tuple(ratio(gain, below) for gain, _, below in self.suffixes)


def _whole(gain: Number, discount: Number) -> Whole:
    if not (isinstance(gain, fmpq) and isinstance(discount, fmpq)):
        return plain(gain), plain(discount), 1
    return int(gain.p * discount.q), int(discount.p * gain.q), int(gain.q * discount.q)


class Tails(NamedTuple):
    stretches: list[Stretch]
    weights: list[int] | None
    """Their masses times `below`, if those are rational."""
    below: int


class Walks:
    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.distance = _distances(chain)
        """To the nearest end."""
        self.steps = [[step for step in steps if self.distance[step.target] < inf] for steps in chain.steps]
        self.starts = {s: mass for s, mass in chain.start.items() if self.distance[s] < inf}
        self.tails = lru_cache(STATES_WITH_TAILS)(self._tails)

    @cached_property
    def _extent(self) -> dict[int, tuple[float, float]]:
        """By state: how many ways lead to the end, and the length of the longest."""
        result: dict[int, tuple[float, float]] = {}
        for part in components([[step.target for step in steps] for steps in self.steps], self.starts):
            result.update(dict.fromkeys(part, (inf, inf)))
            ahead = [result[step.target] for step in self.steps[part[0]]]
            longest = 1 + max((length for _, length in ahead), default=-1)
            if longest < inf:
                result[part[0]] = sum(ways for ways, _ in ahead) or 1, longest
        return result

    @property
    def longest(self) -> float:
        return max((self._extent[s][1] for s in self.starts), default=0)

    def count(self, max_length: float = inf, episodes: int = 1) -> int:
        """How many trajectories there are, or groups of them. Refuses a hopeless number."""
        total, more = 0, ""
        if max_length >= self.longest:
            total = sum(int(self._extent[s][0]) for s in self.starts)
        else:
            _check_length(max_length)
            ways = Counter(dict.fromkeys(self.starts, 1))
            for length in range(int(max_length) + 1):
                if length > 200 and total > MOST_TRAJECTORIES:
                    more = "more than "
                    break
                now, ways = ways, Counter()
                for s, n in now.items():
                    total += 0 if self.steps[s] else n
                    for step in self.steps[s]:
                        ways[step.target] += n
        if episodes > LONGEST:
            raise InputError(f"a group of {episodes:,} episodes is past the limit of {LONGEST:,}.")
        if total > 1 and (episodes > 64 or total**episodes > MOST_TRAJECTORIES):
            groups = f"^{episodes} groups of" if episodes > 1 else ""
            found = f"{more}{_spelt(total)}{groups} trajectories"
            raise Undecided(f"there are {found}, and at most {MOST_TRAJECTORIES:,} can be listed.")
        return int(total**episodes)

    def batches(self, max_length: float = inf) -> Iterator[tuple[Stretch, Tails]]:
        """Every trajectory of up to this length, as a head with the tails that follow it."""
        chain, taken = self.chain, list[Step]()
        for start, first in self.starts.items():
            pending: list[tuple[int, Step | None, Number, Number, Number]] = [(0, None, first, ZERO, ONE)]
            while pending:
                length, step, mass, gain, discount = pending.pop()
                s = step.target if step else start
                if length + self.distance[s] > max_length:
                    continue
                if step:
                    taken[length - 1 :] = [step]
                    mass, gain, discount = mass * step.mass, gain + discount * step.reward, discount * chain.gamma
                ways, longest = self._extent[s]
                if ways <= MOST_TAILS and longest <= min(LONGEST_TAIL, max_length - length):
                    yield Stretch(chain, start, tuple(taken[:length]), mass, gain), self.tails(s)
                else:
                    pending += [(length + 1, ahead, mass, gain, discount) for ahead in reversed(self.steps[s])]

    def _tails(self, s: int) -> Tails:
        chain = self.chain
        stretches = [
            Stretch(chain, s, (step, *rest.steps), step.mass * rest.mass, step.reward + chain.gamma * rest.gain)
            for step in self.steps[s]
            for rest in self.tails(step.target).stretches
        ] or [Stretch(chain, s, (), ONE, ZERO)]
        masses = [tail.mass for tail in stretches if isinstance(tail.mass, fmpq)]
        below = lcm(*(int(mass.q) for mass in masses))
        return Tails(
            stretches, [int(mass * below) for mass in masses] if len(masses) == len(stretches) else None, below
        )

    def shortest(self) -> Iterator[tuple[Stretch, Stretch]]:
        """By length. The distance to the end is known, so the search never takes a step that it does not need."""
        chain, order = self.chain, count(0, -1)
        queue: list[tuple[float, int, int, int, Any]] = []
        for s in reversed(self.starts):
            heappush(queue, (self.distance[s], next(order), 0, s, s))
        while queue:
            _, _, length, s, trail = heappop(queue)
            for step in reversed(self.steps[s]):
                entry = length + 1 + self.distance[step.target], next(order), length + 1, step.target, (step, trail)
                heappush(queue, entry)
            if not self.steps[s]:
                steps, gain = [], ZERO
                while isinstance(trail, tuple):
                    step, trail = trail
                    steps.append(step)
                    gain = step.reward + chain.gamma * gain
                mass = prod((step.mass for step in steps), start=self.starts[trail])
                yield Stretch(chain, trail, tuple(steps[::-1]), mass, gain), self.tails(s).stretches[0]

    def mass_beyond(self, max_length: int) -> Number:
        """Of the episodes that are longer, or never end."""
        if max_length < self.longest:
            _check_length(max_length)
        masses: dict[int, Number] = dict(self.starts)
        left: Number = ONE
        for _ in range(int(min(max_length, self.longest)) + 1):
            now, masses = masses, {}
            for s, mass in now.items():
                left -= ZERO if self.steps[s] else mass
                for step in self.steps[s]:
                    masses[step.target] = masses.get(step.target, ZERO) + mass * step.mass
        return left


def _distances(chain: Chain) -> list[float]:
    distance = [inf if steps else 0 for steps in chain.steps]
    before, queue = predecessors(chain.successors), deque(s for s, d in enumerate(distance) if not d)
    while queue:
        target = queue.popleft()
        for s in before[target]:
            if distance[s] == inf:
                distance[s] = distance[target] + 1
                queue.append(s)
    return distance


def _check_length(max_length: float) -> None:
    if max_length > LONGEST:
        raise InputError(f"a max_length of {max_length:,} is past the limit of {LONGEST:,} steps.")


def _spelt(total: int) -> str:
    digits = str(fmpz(total))
    return f"{total:,}" if len(digits) <= 60 else f"about {digits[0]}.{digits[1:3]}e{len(digits) - 1}"
