"""Which pairs of a remainder and a state matter to a sum, and whether the sum over them converges.

A pair is *live* if rows of non-zero weight lead to it from the start, and from it to the last remainder. The sum is
that of the weights of all routes through live pairs. It converges absolutely unless some loop diverges on a strongly
connected set of live states. Then it is infinite if all routes through such sets have one sign, or else undecided.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from flint import fmpq

from verify.errors import InputError, Undecided, VerifyError
from verify.exact import signs
from verify.exact.components import components, reachable
from verify.exact.numbers import ONE, ZERO, Number
from verify.model.law import quoted
from verify.paths.convergence import converges
from verify.paths.literal import Frame, compiled
from verify.paths.order import evident_sign
from verify.paths.syntax import CONDITIONS
from verify.paths.weights import Cells, Row, Weight, Weights


class MixedSigns(Undecided):
    """The terms do not converge absolutely, and they are not all of one sign."""


class Routes:
    def __init__(self, weights: Weights) -> None:
        self.weights, self.plan, self.graph = weights, weights.plan, weights.graph
        self.roots = self._roots()
        self.loops: dict[int, Weight] = {}
        self.edges: dict[int, list[tuple[Weight, int, int]]] = {}
        """By node: a weight, how many times it counts, and the next node."""
        self.live = self._contributing(self._reached())
        """By node, each after those that it leads to."""
        self.reasons: list[tuple[list[int], Weight, str | None]] = []
        for node, states in self.live.items():
            for weight, target in self.moves(node):
                for row, error in weight.cells.faults:
                    if row.source in states and row.target in self.live[target]:
                        raise error

    def moves(self, node: int) -> Iterator[tuple[Weight, int]]:
        yield from ((weight, target) for weight, _, target in self.edges[node])
        if node in self.loops:
            yield self.loops[node], node

    def _roots(self) -> dict[int, Number]:
        """Equal terms cancel here, before anything is asked of them."""
        totals: dict[int, Number] = {}
        frame = Frame(self.weights.setting)
        for root in self.plan.roots:
            value: Number = fmpq(root.sign)
            for part in root.constants:
                value = value * compiled(part)(frame)
                if not value and part.op in CONDITIONS:
                    break
            else:
                totals[root.node] = totals.get(root.node, ZERO) + value * self.weights.scale(root.powers)
        return {node: total for node, total in totals.items() if total or self.weights.outline}

    def _reached(self) -> dict[int, set[int]]:
        reached = {node: set(self.graph.start) for node in self.roots}
        for node in reversed(self.plan.order):
            if not (states := reached.get(node)):
                continue
            self.edges[node] = [(self.weights(edge.letter), edge.ways, edge.node) for edge in self.plan.edges[node]]
            if (letter := self.plan.loops[node]) is not None:
                self.loops[node] = self.weights(letter)
                _spread(states, self.loops[node].cells.successors, None)
                if not self.edges[node]:
                    self._for_ever(node, states)
            for weight, _, target in self.edges[node]:
                reached.setdefault(target, set()).update(_image(states, weight.cells.successors))
        return reached

    def _contributing(self, reached: dict[int, set[int]]) -> dict[int, set[int]]:
        live: dict[int, set[int]] = {}
        for node in self.plan.order:
            if node not in self.edges:
                continue
            self.edges[node] = [edge for edge in self.edges[node] if edge[2] in live]
            states = set() if node else reached[node]
            for weight, _, target in self.edges[node]:
                states |= _image(live[target], weight.cells.predecessors) & reached[node]
            if node in self.loops:
                _spread(states, self.loops[node].cells.predecessors, reached[node])
            if states:
                live[node] = states
        return live

    def _for_ever(self, node: int, states: set[int]) -> None:
        """An endless product. A path settles in a closed class, where its factors are all 1 or it tends to 0."""
        loop, limits, fading = self.loops[node], [], []
        reads_end = bool(self.plan.remainders[node].late) and not self.weights.outline
        for part in self.graph.closed_classes:
            if not states.isdisjoint(part):
                limit = self._limit(loop, part, reads_end)
                limits += [(Row(s, s, ONE, ()), limit) for s in part]
                if not limit and not self.weights.setting.chain.law.is_terminal(self.graph.states[part[0]]):
                    fading += [(Row(s, s, ONE, ()), ONE) for s in part]
        closed = {s for part in self.graph.closed_classes for s in part}
        before = (cell for s, cells in loop.cells.rows.items() if s not in closed for cell in cells)
        self.loops[node] = loop._replace(cells=Cells(before))
        # A product that fades adds nothing, but what it multiplies must still converge: 0 times oo is not 0.
        self.edges[node] = [(Weight(Cells(limits), (), ONE), 1, 0), (Weight(Cells(fading), (), ZERO), 1, 0)]

    def _limit(self, loop: Weight, part: list[int], reads_end: bool) -> Number | VerifyError:
        values = [value for s in part for _, value in loop.cells.rows.get(s, ())]
        if len(values) < sum(self.graph.degree[s] for s in part):
            return ZERO
        for value in values:
            if isinstance(value, VerifyError):
                return value
        where = f"an episode may stay in {self.named(part)} for ever"
        advice = "To leave such episodes out, pass ended=True."
        if all(value * loop.scale == 1 for value in values):
            return InputError(f"the estimator reads time T, but {where}. {advice}") if reads_end else ONE
        if converges(loop, part, self.graph, self.weights.setting.chain):
            return ZERO
        return Undecided(f"{where}, and a product over all its steps is not shown to have a limit there. {advice}")

    def named(self, part: list[int]) -> str:
        names = self.weights.setting.chain.law.states
        shown = [quoted(names[self.graph.states[s]]) for s in sorted(part)[:6]]
        return "{" + ", ".join(shown + ["..."] * (len(part) > len(shown))) + "}"

    def divergent(self, only_after_end: bool = False) -> list[tuple[int, list[int]]]:
        """The nodes and sets of states on which a loop diverges."""
        result = []
        known: dict[tuple[int, frozenset[int]], list[list[int]]] = {}
        for node, states in self.live.items():
            if node in self.loops:
                key = id(self.loops[node]), frozenset(states)
                if key not in known:
                    known[key] = list(self._divergent_parts(self.loops[node], states, only_after_end))
                result += [(node, part) for part in known[key]]
        return result

    def _divergent_parts(self, loop: Weight, states: set[int], only_after_end: bool) -> Iterator[list[int]]:
        ahead, nowhere = loop.cells.successors, set[int]()
        successors = [ahead.get(s, nowhere) & states if s in states else nowhere for s in range(len(self.graph.states))]
        for part in components(successors, states):
            if len(part) == 1 and part[0] not in successors[part[0]]:
                continue
            if not (only_after_end and loop.cells.rows[part[0]][0][0].steps):
                reason = converges(loop, part, self.graph, self.weights.setting.chain)
                self.reasons.append((part, loop, reason))
                if not reason:
                    yield part

    def sign_through(self, divergent: list[tuple[int, list[int]]]) -> int:
        """The one sign of all routes through the divergent parts."""
        # A vertex is a live pair, the sign so far, and whether the route has met a divergent part.
        marked = {(node, s) for node, part in divergent for s in part}
        pairs = {pair: 4 * i for i, pair in enumerate((node, s) for node in self.live for s in self.live[node])}
        successors: list[list[int]] = [[] for _ in range(4 * len(pairs))]
        for (node, s), here in pairs.items():
            met = 2 * ((node, s) in marked)
            for weight, target in self.moves(node):
                for row, value in weight.cells.rows.get(s, ()):
                    if (there := pairs.get((target, row.target))) is not None:
                        for flip in _flips(value * weight.scale):
                            for kind in range(4):
                                successors[here + kind].append(there + ((kind ^ flip) | met))
        starts = [(pairs.get((node, s)), total) for node, total in self.roots.items() for s in self.graph.start]
        seen = reachable(successors, [at + flip for at, total in starts if at is not None for flip in _flips(total)])
        found = {1 - 2 * flip for s in self.live[0] for flip in (0, 1) if pairs[0, s] + 2 + flip in seen}
        if len(found) != 1:
            raise MixedSigns(
                f"the sum does not converge absolutely on the states {self.named(divergent[0][1])}, "
                "and its terms are not all of one sign there."
            )
        return found.pop()


def _flips(value: Number) -> list[int]:
    """0 if the value is positive, 1 if it is negative, and both if it has faded or that depends on its symbols."""
    try:
        return [int((evident_sign(value) or signs.sign(value)) < 0)] if value else [0, 1]
    except Undecided:
        return [0, 1]


def _image(states: Iterable[int], neighbours: Mapping[int, set[int]]) -> set[int]:
    return set().union(*[neighbours[s] for s in states if s in neighbours])


def _spread(states: set[int], neighbours: Mapping[int, set[int]], within: set[int] | None) -> None:
    frontier = states
    while frontier:
        frontier = _image(frontier, neighbours) - states
        if within is not None:
            frontier &= within
        states |= frontier
