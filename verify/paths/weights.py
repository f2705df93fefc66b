"""The letters of a plan as matrices on one process.

Rows (s, a, r, s') are kept apart until convergence is settled: added up, the steps of an endless walk of +1 and -1
would look like no steps at all.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from flint import fmpq

from verify.errors import Undecided, VerifyError
from verify.exact.components import components
from verify.exact.numbers import ONE, ZERO, Number
from verify.exact.symbolic import TooLarge
from verify.model.chain import Chain, Step
from verify.paths.literal import Frame, compiled, coordinates
from verify.paths.operations import raised
from verify.paths.plan import Plan
from verify.paths.remainders import Letter, Powers
from verify.paths.setting import Missing, Setting
from verify.paths.syntax import CONDITIONS

Value: TypeAlias = Any
"""On one row: a Number, a dict of those by parameter, or the error that says why there is none. Only 0 is false."""
Sparse: TypeAlias = dict[int, dict[int, Number]]


class Row(NamedTuple):
    source: int
    target: int
    mass: Number
    steps: tuple[Step, ...]
    """The transition, or none where a terminal state stands still."""


class Graph:
    """The states that an episode can visit, numbered afresh. `states` gives their numbers in the chain."""

    def __init__(self, states: Sequence[int], rows: list[Row], start: Mapping[int, Number]) -> None:
        self.states, self.rows, self.start = states, rows, start
        self.degree = [0] * len(states)
        for row in rows:
            self.degree[row.source] += 1

    @cached_property
    def closed_classes(self) -> list[list[int]]:
        """Terminal states included."""
        successors: list[set[int]] = [set() for _ in self.states]
        for row in self.rows:
            successors[row.source].add(row.target)
        return [part for part in components(successors) if set(part).issuperset(t for s in part for t in successors[s])]


_graphs: WeakKeyDictionary[Chain, Graph] = WeakKeyDictionary()


def graph_of(chain: Chain) -> Graph:
    if chain not in _graphs:
        place = {s: i for i, s in enumerate(sorted(chain.reached))}
        rows = []
        for s, i in place.items():
            rows += [Row(i, place[step.target], step.mass, (step,)) for step in chain.steps[s]] or [Row(i, i, ONE, ())]
        _graphs[chain] = Graph(list(place), rows, {place[s]: mass for s, mass in chain.start.items()})
    return _graphs[chain]


def graph_of_path(start: int, steps: Sequence[Step]) -> Graph:
    """The process that follows one path for certain."""
    rows = [Row(i, i + 1, ONE, (step,)) for i, step in enumerate(steps)] + [Row(len(steps), len(steps), ONE, ())]
    return Graph([start, *(step.target for step in steps)], rows, {0: ONE})


class Cells:
    """A product of step functions, on the rows where it is not 0."""

    def __init__(self, values: Iterable[tuple[Row, Value]], is_vector: bool = False) -> None:
        self.is_vector = is_vector
        self.rows: dict[int, list[tuple[Row, Value]]] = {}
        self.faults: list[tuple[Row, VerifyError]] = []
        self.successors: dict[int, set[int]] = {}
        for row, value in values:
            if value:
                self.rows.setdefault(row.source, []).append((row, value))
                self.successors.setdefault(row.source, set()).add(row.target)
                if isinstance(value, VerifyError):
                    self.faults.append((row, value))

    @cached_property
    def predecessors(self) -> dict[int, set[int]]:
        result: dict[int, set[int]] = {}
        for s, targets in self.successors.items():
            for target in targets:
                result.setdefault(target, set()).add(s)
        return result

    @cached_property
    def matrices(self) -> dict[Any, Sparse]:
        """Mass times value, with the rows added up, by parameter or else under None."""
        result: dict[Any, Sparse] = {}
        for s, cells in self.rows.items():
            for row, value in cells:
                if not isinstance(value, VerifyError):
                    for key, entry in value.items() if self.is_vector else ((None, value),):
                        line = result.setdefault(key, {}).setdefault(s, {})
                        weight = row.mass if entry is ONE else row.mass * entry
                        line[row.target] = line[row.target] + weight if row.target in line else weight
        return result

    def matrix(self, parameter: Any = None) -> Sparse:
        return self.matrices.get(parameter if self.is_vector else None, {})


class Weight(NamedTuple):
    cells: Cells
    factors: tuple[tuple[Number, int], ...]
    """Bases and exponents."""
    scale: Number
    """Their product."""


class Weights:
    """With a `parameter`, vectors stand for that coordinate. In `outline`, only conditions can make a weight 0."""

    def __init__(
        self, plan: Plan, setting: Setting, graph: Graph, parameter: Any = None, outline: bool = False
    ) -> None:
        self.plan, self.setting, self.graph, self.parameter, self.outline = plan, setting, graph, parameter, outline
        self.bases = [ONE if outline else compiled(base)(Frame(setting)) for base in plan.bases]
        self.divides_by_zero = False
        """Whether some step function fails in a way that a factor of 0 does not excuse."""
        self._columns: dict[int, list[Value]] = {}
        self._cells: dict[tuple[int, ...], Cells] = {}
        self._weights: dict[Letter, Weight] = {}

    def __call__(self, letter: Letter) -> Weight:
        if letter not in self._weights:
            factors, scale = tuple((self.bases[base], n) for base, n in letter.powers), self.scale(letter.powers)
            self._weights[letter] = Weight(self.cells(letter.steps) if scale else Cells(()), factors, scale)
        return self._weights[letter]

    def scale(self, powers: Powers) -> Number:
        return prod((raised(self.bases[base], fmpq(n)) for base, n in powers), start=ONE)

    def cells(self, steps: tuple[int, ...]) -> Cells:
        if steps not in self._cells:
            values: Iterable[Value] = self.column(steps[0]) if steps else [ONE] * len(self.graph.rows)
            for step in steps[1:]:
                values = map(_times, values, self.column(step))
            is_vector = self.parameter is None and any(self.plan.steps[step].is_vector for step in steps)
            self._cells[steps] = Cells(zip(self.graph.rows, values), is_vector)
        return self._cells[steps]

    def column(self, step: int) -> list[Value]:
        if step not in self._columns:
            tree, frame = self.plan.steps[step], Frame(self.setting)
            function, whole = compiled(tree), tree.is_vector and self.parameter is None
            frame.coordinate = self.parameter
            column = self._columns[step] = []
            for row in self.graph.rows:
                frame.start, frame.steps = self.graph.states[row.source], row.steps
                value: Value
                try:
                    value = coordinates(function, frame) if whole else function(frame)
                except TooLarge:
                    raise
                except (Missing, Undecided) as error:
                    value = ONE if self.outline else error
                except VerifyError as error:
                    value, self.divides_by_zero = error, True
                keep = not self.outline or tree.op in CONDITIONS or isinstance(value, VerifyError)
                column.append(value if keep else ONE)
        return self._columns[step]


def _times(a: Value, b: Value) -> Value:
    if not a or not b:
        return ZERO
    if a is ONE or isinstance(b, VerifyError):
        return b
    if b is ONE or isinstance(a, VerifyError):
        return a
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: value * b[key] for key, value in a.items() if key in b}
    if isinstance(a, dict) or isinstance(b, dict):
        vector, factor = (a, b) if isinstance(a, dict) else (b, a)
        return {key: value * factor for key, value in vector.items()}
    return a * b
