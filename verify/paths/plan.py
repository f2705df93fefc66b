"""An estimator as a weighted graph of remainders, compiled once for all processes.

A path stands still after its end, so T needs no place in the graph. Where T is only an upper limit, `t < T` is the step
function "alive" at t. Elsewhere T is one more index: the time at which the path has ended, having been alive until
then. That covers the paths that end, and the endless ones get a term of their own, with T infinite.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from math import inf
from typing import Literal, NamedTuple, TypeAlias

from verify.errors import Undecided
from verify.exact.components import components
from verify.paths.forms import END, UNIT, Form, Term, aligned
from verify.paths.remainders import (
    ALIVE,
    DONE,
    NEVER,
    Letter,
    Powers,
    Remainder,
    added,
    close,
    due,
    letter,
    settled,
    unrolled,
)
from verify.paths.syntax import CONDITIONS, Node, Unsupported, constant
from verify.paths.terms import terms_of

Paths: TypeAlias = Literal["all end", "some endless", "only ended"]
Reads: TypeAlias = tuple[tuple[Form, Node], ...]

MOST_CHOICES = 300_000
"""Of points that fall together, over the whole graph."""
FARTHEST = 50_000
_ALIVE, _ENDED, _BEFORE_START = Node("alive"), Node("ended"), Node("R", (constant(0),))
_T = Form({END: 1})


class Root(NamedTuple):
    sign: int
    constants: tuple[Node, ...]
    """Conditions come first, since they may guard the rest."""
    powers: Powers
    node: int


class Edge(NamedTuple):
    letter: Letter
    ways: int
    node: int


class Plan:
    """The estimator is the sum of the roots. Node 0 is worth 1, and `order` lists a node after those it leads to."""

    def __init__(self, terms: list[Term], paths: Paths) -> None:
        self._steps, self._bases, self._nodes = {_ALIVE: 0}, dict[Node, int](), {DONE: 0}
        self.remainders = [DONE]
        self.roots = [
            self._root(part, bounds, late)
            for term in terms
            for variant, late in _without_end(term, paths)
            for part, bounds in _from_the_start(variant)
        ]
        self.steps, self.bases = list(self._steps), list(self._bases)
        self.loops: list[Letter | None] = [None]
        self.edges: list[list[Edge]] = [[]]
        choices = 0
        while len(self.edges) < len(self.remainders):
            node = len(self.edges)
            choices += 4 + 2 ** len(due(self.remainders[node]))
            if choices > MOST_CHOICES:
                raise Unsupported("the estimator has too many indices, or times too far apart, for a closed form")
            ways = Counter((weight, self._node(rest)) for weight, rest in unrolled(self.remainders[node]))
            self.loops.append(next((weight for weight, target in ways if target == node), None))
            self.edges.append([Edge(weight, n, target) for (weight, target), n in ways.items() if target != node])
        self.order = [part[0] for part in components([[edge.node for edge in edges] for edges in self.edges])]
        powers = [root.powers for root in self.roots] + [loop.powers for loop in self.loops if loop]
        powers += [edge.letter.powers for edges in self.edges for edge in edges]
        self.divisors = {self.bases[base] for pairs in powers for base, exponent in pairs if exponent < 0}

    def is_vector(self, node: int) -> bool:
        """Whether a vector score is still to come."""
        return any(self.steps[step].is_vector for point in self.remainders[node].points for step in point.steps)

    def readings(self, node: int) -> int:
        """How many step functions are still to be read."""
        return sum(step != ALIVE for point in self.remainders[node].points for step in point.steps)

    def _node(self, remainder: Remainder) -> int:
        if remainder not in self._nodes:
            self._nodes[remainder] = len(self.remainders)
            self.remainders.append(remainder)
        return self._nodes[remainder]

    def _root(self, term: Term, bounds: _Bounds, late: Reads) -> Root:
        places: dict[tuple[int, int], int] = {}

        def point(time: Form) -> int:
            return places.setdefault((_variable(time), time[UNIT]), len(places) + 1)

        def step(function: Node) -> int:
            return self._steps.setdefault(function, len(self._steps))

        reads = [(point(time), step(function)) for time, function in term.reads]
        spans = tuple((point(a), NEVER if b is None else point(b), step(function)) for a, b, function in term.spans)
        exponents = [(self._bases.setdefault(base, len(self._bases)), exponent) for exponent, base in term.powers]
        fixed, slopes = [(base, exponent[UNIT]) for base, exponent in exponents], {}
        for v in term.indices:
            own = added((base, exponent[v]) for base, exponent in exponents)
            if own or not any(v == variable for variable, _ in places):
                shift = int(max(0, -bounds.least(Form({v: 1}))))
                slopes[point(Form({v: 1}) + shift)] = own
                fixed += [(base, -shift * slope) for base, slope in own]
        times = [(UNIT, 0), *places]
        draft = Remainder(
            tuple(letter((s for at, s in reads if at == i), slopes.get(i, ())) for i in range(len(times))),
            [[bounds.most(u, v) + a - b for v, b in times] for u, a in times],
            spans,
            () if END in term.indices else added((base, exponent[END]) for base, exponent in exponents),
            tuple(pair for pair in added(fixed) if pair[1] < 0),
            tuple(sorted((step(function), time[UNIT]) for time, function in late)),
        )
        constants = tuple(sorted(term.constants, key=lambda part: part.op not in CONDITIONS))
        if any(FARTHEST < abs(gap) < inf for row in draft.bounds for gap in row):
            raise Unsupported(f"times more than {FARTHEST:,} steps apart have no closed form here")
        powers, remainder = settled(draft, tuple(pair for pair in added(fixed) if pair[1] > 0))
        return Root(term.sign, constants, powers, self._node(remainder))


@lru_cache(maxsize=1 << 10)
def plan_of(tree: Node, paths: Paths, write_out: bool) -> Plan | str:
    """The plan, or why there is none. Finding that out can take as long, so it is kept too."""
    try:
        return Plan(terms_of(tree, write_out), paths)
    except Unsupported as error:
        return str(error)


def _without_end(term: Term, paths: Paths) -> Iterator[tuple[Term, Reads]]:
    """Terms that add up to this one and have no free T, each with what it reads at an infinite T."""
    plain = aligned(term)
    forms = [*plain.moments(), *(exponent for exponent, _ in plain.powers)]
    if paths != "only ended" and not any(END in form for form in forms) and all(f[END] >= 0 for f in plain.limits):
        guards = tuple((_T - limit - 1, _ALIVE) for limit in plain.limits if END in limit)
        yield plain._replace(limits=_finite(plain), reads=plain.reads + guards), ()
        return
    yield plain.times(Term(indices=(END,), limits=(_T,), reads=((_T, _ENDED),), spans=((Form(), _T, _ALIVE),))), ()
    if paths != "some endless" or sum(limit[END] < 0 for limit in term.limits) > term.from_end:
        return
    late = tuple(read for read in term.reads if END in read[0])
    backwards = any(END in a or (b is not None and b[END] < 0) for a, b, _ in term.spans)
    if term.from_end or backwards or any(time.variables != [END] for time, _ in late):
        raise Undecided(
            "the estimator counts time from T, but some episodes never end. To skip those, pass ended=True."
        )
    spans = tuple((a, None if b is None or END in b else b, function) for a, b, function in term.spans)
    reads = tuple(read for read in term.reads if END not in read[0])
    yield aligned(term._replace(limits=_finite(term), reads=reads, spans=(*spans, (Form(), None, _ALIVE)))), late


def _finite(term: Term) -> tuple[Form, ...]:
    return tuple(limit for limit in term.limits if END not in limit)


def _variable(time: Form) -> int:
    return next(iter(time.variables), UNIT)


class _Bounds:
    """All that a term's limits imply about the differences of its indices. UNIT stands for the time 0."""

    def __init__(self, term: Term) -> None:
        self.place = {v: i for i, v in enumerate((UNIT, *term.indices))}
        self.matrix = [[0 if u == v else inf for v in self.place] for u in self.place]
        for limit in term.limits:
            ends = {limit[v]: self.place[v] for v in limit.variables}
            i, j = ends.get(-1, 0), ends.get(1, 0)
            self.matrix[i][j] = min(self.matrix[i][j], limit[UNIT])
        self.possible = close(self.matrix)

    def most(self, u: int, v: int) -> float:
        return self.matrix[self.place[u]][self.place[v]]

    def least(self, time: Form) -> float:
        return time[UNIT] - self.most(UNIT, _variable(time))


def _from_the_start(term: Term) -> Iterator[tuple[Term, _Bounds]]:
    """Split a term until none of its times can be negative. A part that reads before the start reads R[0] instead."""
    bounds = _Bounds(term)
    if not bounds.possible:
        return
    if any(bounds.least(Form({v: 1})) == -inf for v in term.indices):
        raise Unsupported("an index that runs backwards for ever has no closed form")
    fault, parts = Term(reads=((Form(), _BEFORE_START),)), []
    for i, (time, function) in enumerate(term.reads):
        if bounds.least(time) < 0:
            rest = term._replace(reads=term.reads[:i] + term.reads[i + 1 :]).within(Form() - time - 1)
            parts = [term.within(time), rest if function == _ALIVE else rest.times(fault)]
    for i, (start, stop, _) in enumerate(term.spans):
        if bounds.least(start) < 0 or (stop is not None and bounds.least(stop) < 0):
            rest, some = term._replace(spans=term.spans[:i] + term.spans[i + 1 :]), []
            if stop is not None:
                some = [stop - start - 1]
            parts = [term.within(start, *some), rest.within(Form() - start - 1, *some).times(fault)]
            parts += [rest.within(Form() - limit - 1) for limit in some]
    if not parts:
        yield term, bounds
    for part in parts:
        yield from _from_the_start(part)
