"""What remains of a term at some moment, and how one more step changes it.

A remainder sums over the times of a few *points*, counted from now, between bounds on their differences. Each point
carries step functions, and the exponents by which its time raises some bases. To unroll it by one step, choose the
points that fall now: what is left is again a remainder. Bounds only ever count down, so the remainders of a term form
a finite graph whose only cycles are loops. Step functions and bases are numbers here, and nothing depends on a process.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import inf
from typing import NamedTuple, TypeAlias

Powers: TypeAlias = tuple[tuple[int, int], ...]
"""Bases with their exponents."""
Bounds: TypeAlias = Sequence[Sequence[float]]
"""Entry (i, j) is the most by which point i may come after point j: a whole number, or infinity."""
Span: TypeAlias = tuple[int, int, int]
"""The points at which a running product starts and stops, and its step function."""

NOW, NEVER = 0, -1
ALIVE = 0
"""The step function that is 1 before the end and 0 after it."""


class Letter(NamedTuple):
    """The weight of one step: a product of step functions and of powers."""

    steps: tuple[int, ...] = ()
    powers: Powers = ()


class Remainder(NamedTuple):
    points: tuple[Letter, ...] = (Letter(),)
    """The first is now, and carries nothing."""
    bounds: Bounds = ((0,),)
    spans: tuple[Span, ...] = ()
    rates: Powers = ()
    """What every step from now on is multiplied by."""
    debts: Powers = ()
    """Negative exponents that later steps will make up for, so that gamma**(k - 1) never divides by gamma."""
    late: tuple[tuple[int, int], ...] = ()
    """What it reads, and how long after T, on an endless path. It then exists only where its other factors fade."""


DONE = Remainder()


def added(powers: Iterable[tuple[int, int]]) -> Powers:
    totals: Counter[int] = Counter()
    for base, exponent in powers:
        totals[base] += exponent
    return tuple(sorted(pair for pair in totals.items() if pair[1]))


def letter(steps: Iterable[int], powers: Iterable[tuple[int, int]]) -> Letter:
    ordered = sorted(steps)
    return Letter(tuple(ordered[max(ordered.count(ALIVE) - 1, 0) :]), added(powers))


def close(bounds: list[list[float]]) -> bool:
    """Tighten each bound to what the others imply (Floyd and Warshall). False if they contradict each other."""
    for k, through in enumerate(bounds):
        for row in bounds:
            if (first := row[k]) != inf:
                for j, second in enumerate(through):
                    if first + second < row[j]:
                        row[j] = first + second
    return all(row[i] >= 0 for i, row in enumerate(bounds))


def settled(draft: Remainder, gained: Powers) -> tuple[Powers, Remainder]:
    """The powers to apply at once, after paying debts from those gained, and the remainder in its usual form."""
    remainder = _canonical(draft)
    owed = dict(added([*draft.debts, *(pair for pair in gained if pair[1] > 0)]))
    payable = dict(draft.rates) if len(remainder.points) == 1 else dict.fromkeys(owed, 1)
    debts = tuple((base, n) for base, n in owed.items() if n < 0 < payable.get(base, 0))
    applied = [pair for pair in owed.items() if pair not in debts] + [pair for pair in gained if pair[1] < 0]
    return added(applied), remainder._replace(debts=debts)


def _canonical(draft: Remainder) -> Remainder:
    """Merge the points that must coincide, and sort the rest by what they carry, so that equal remainders meet."""
    points, bounds = draft.points, draft.bounds
    groups: dict[int, list[Letter]] = {NOW: []}
    leader = {NOW: NOW, NEVER: NEVER}
    for i in range(1, len(points)):
        same = (j for j in groups if bounds[i][j] == 0 == bounds[j][i] and (j != NOW or not points[i].steps))
        leader[i] = next(same, i)
        groups.setdefault(leader[i], []).append(points[i])
    del groups[NOW]
    merged = {
        i: letter((step for p in group for step in p.steps), (pair for p in group for pair in p.powers))
        for i, group in groups.items()
    }
    spans = [(leader[a], leader[b], step) for a, b, step in draft.spans if leader[b] not in (NOW, leader[a])]

    def traits(i: int) -> tuple[object, ...]:
        ends = sorted((a == i, step) for a, b, step in spans if i in (a, b))
        return merged[i], bounds[i][NOW], bounds[NOW][i], ends, sorted((bounds[i][j], bounds[j][i]) for j in merged)

    order = [NOW, *sorted(merged, key=traits)]
    place = {NEVER: NEVER} | {old: new for new, old in enumerate(order)}
    return draft._replace(
        points=(Letter(), *(merged[i] for i in order[1:])),
        bounds=tuple(tuple(bounds[i][j] for j in order) for i in order),
        spans=tuple(sorted((place[a], place[b], step) for a, b, step in spans)),
    )


def due(remainder: Remainder) -> list[int]:
    """The points that may fall now."""
    return [i for i in range(1, len(remainder.points)) if remainder.bounds[NOW][i] == 0]


def unrolled(remainder: Remainder) -> Iterator[tuple[Letter, Remainder]]:
    """For each choice of the points that fall now, the weight of this step and what remains after it."""
    points, old, candidates = remainder.points, remainder.bounds, due(remainder)
    for size in range(len(candidates) + 1):
        for chosen in combinations(candidates, size):
            now = (NOW, *chosen)
            later = [i for i in range(len(points)) if i not in now]
            if any(old[i][j] < 1 for i in later for j in now):
                continue
            bounds = [[0, *(min(0, *(old[j][i] + 1 for j in now)) for i in later)]]
            bounds += [[min(old[i][j] for j in now) - 1, *(old[i][j] for j in later)] for i in later]
            if not close(bounds):
                continue
            place = {NEVER: NEVER} | dict.fromkeys(now, NOW) | {i: new for new, i in enumerate(later, 1)}
            spans = tuple((place[a], place[b], step) for a, b, step in remainder.spans if b not in now)
            draft = remainder._replace(points=(Letter(), *(points[i] for i in later)), bounds=bounds, spans=spans)
            gained = added([*remainder.rates, *(pair for i in later for pair in points[i].powers)])
            powers, rest = settled(draft, gained)
            steps = [step for i in chosen for step in points[i].steps] + [step for a, _, step in spans if a == NOW]
            yield letter(steps, powers), rest
