"""The sum over all routes, once it is known to converge.

The value of a remainder, by state, is v = (I - W)^-1 sum of F v', where W is its loop and each F leads to another
remainder v'. For a vector the solves run from both ends towards the score, so that the coordinates share them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

from verify.exact.linear import Resolvent
from verify.exact.numbers import ONE, ZERO, Number
from verify.exact.scaled import unscaled
from verify.exact.symbolic import quotient
from verify.paths.routes import Routes
from verify.paths.weights import Weight


class ByState(NamedTuple):
    """Numerators over one denominator, which is cancelled only once, in the result."""

    tops: dict[int, Number]
    bottom: Number = ONE


Edges: TypeAlias = list[tuple[Weight, int, int]]


class Sums:
    def __init__(self, routes: Routes) -> None:
        self.routes, self.live = routes, routes.live
        self._resolvents: dict[tuple[int, tuple[int, ...]], Resolvent] = {}
        self._solved: dict[tuple[Resolvent, bool], tuple[list[Number], ByState]] = {}
        whole = routes.weights.parameter is None
        self._vectors = {node for node in self.live if whole and routes.plan.is_vector(node)}
        self._values: dict[int, ByState] = {}
        self._backwards((node for node in self.live if node not in self._vectors), self._values, None)

    def scalar(self) -> Number:
        """The terms without a vector score."""
        start, roots = ByState(dict(self.routes.graph.start)), self.routes.roots
        return sum((roots[node] * _dot(start, self._values[node]) for node in roots if node in self._values), ZERO)

    def vector(self, parameters: Iterable[Any]) -> dict[Any, Number]:
        edges, common = self.routes.edges, self.scalar()
        arrivals = self._forwards()
        scores = {node: [edge for edge in edges[node] if edge[0].cells.is_vector] for node in arrivals}
        # Only a square has remainders between two scores, and those are solved again for each coordinate.
        between = {target for found in scores.values() for _, _, target in found}
        for node in reversed(self.live):
            if node in between:
                between.update(target for _, _, target in edges[node])
        order = [node for node in self.live if node in between and node in self._vectors]
        result = {}
        for parameter in parameters:
            values = dict(self._values)
            self._backwards(order, values, parameter)
            parts = (_dot(mass, self._ahead(node, scores[node], values, parameter)) for node, mass in arrivals.items())
            result[parameter] = sum(parts, common)
        return result

    def _backwards(self, nodes: Iterable[int], values: dict[int, ByState], parameter: Any) -> None:
        for node in nodes:
            if node:
                values[node] = self._looped(node, self._ahead(node, self.routes.edges[node], values, parameter), False)
            else:
                values[node] = ByState(dict.fromkeys(self.live[node], ONE))

    def _ahead(self, node: int, edges: Edges, values: dict[int, ByState], parameter: Any) -> ByState:
        parts = []
        for weight, ways, target in edges:
            (after, bottom), scale, matrix = values[target], weight.scale * ways, weight.cells.matrix(parameter)
            tops = {
                s: sum([(entry * scale) * after[t] for t, entry in matrix[s].items() if t in after], ZERO)
                for s in self.live[node] & matrix.keys()
            }
            parts.append(ByState(tops, bottom))
        return _added(parts)

    def _forwards(self) -> dict[int, ByState]:
        """The total weight with which routes that have met no score yet arrive at each pair."""
        routes, arrivals = self.routes, {}
        incoming = {
            node: [ByState({s: factor * mass for s, mass in routes.graph.start.items() if s in self.live[node]})]
            for node, factor in routes.roots.items()
            if node in self._vectors
        }
        for node in reversed(self.live):
            if node not in incoming:
                continue
            here = arrivals[node] = self._looped(node, _added(incoming[node]), True)
            for weight, ways, target in routes.edges[node]:
                if not weight.cells.is_vector:
                    after, scale, matrix = dict[int, Number](), weight.scale * ways, weight.cells.matrix()
                    for s, mass in here.tops.items():
                        for t, entry in matrix.get(s, {}).items():
                            if t in self.live[target]:
                                after[t] = after.get(t, ZERO) + (entry * scale) * mass
                    incoming.setdefault(target, []).append(ByState(after, here.bottom))
        return arrivals

    def _looped(self, node: int, given: ByState, transposed: bool) -> ByState:
        loop = self.routes.loops.get(node)
        if loop is None or not loop.cells.rows or not given.tops:
            return given
        states = tuple(sorted(self.live[node]))
        if (id(loop), states) not in self._resolvents:
            place, matrix = {s: i for i, s in enumerate(states)}, loop.cells.matrix()
            lines = (matrix.get(s, {}).items() for s in states)
            rows = [{place[t]: entry * loop.scale for t, entry in line if t in place and entry} for line in lines]
            self._resolvents[id(loop), states] = Resolvent(rows)
        resolvent, b = self._resolvents[id(loop), states], [given.tops.get(s, ZERO) for s in states]
        # The terms of one estimator often begin alike.
        if self._solved.get((resolvent, transposed), [None])[0] != b:
            tops, bottom = unscaled(resolvent.solve_transposed(b) if transposed else resolvent.solve(b))
            self._solved[resolvent, transposed] = b, ByState(dict(zip(states, tops)), bottom)
        solution = self._solved[resolvent, transposed][1]
        return ByState(solution.tops, solution.bottom * given.bottom)


def _dot(left: ByState, right: ByState) -> Number:
    pairs = [(left.tops[s], right.tops[s]) for s in left.tops.keys() & right.tops.keys()]
    if isinstance(left.bottom, fmpq) and isinstance(right.bottom, fmpq):
        return sum([a * b for a, b in pairs], ZERO) / (left.bottom * right.bottom) if pairs else ZERO
    # Cancelling two polynomials is far cheaper than cancelling their product.
    return sum([(a / left.bottom) * (b / right.bottom) for a, b in pairs], ZERO)


def _added(parts: list[ByState]) -> ByState:
    """Over the least common denominator, and without zeros."""
    parts = [part for part in parts if any(part.tops.values())]
    bottom = parts[0].bottom if parts else ONE
    for part in parts[1:]:
        if part.bottom != bottom and part.bottom != ONE:
            ratio = bottom / part.bottom
            bottom *= fmpq(ratio.q) if isinstance(ratio, fmpq) else quotient(ratio.ring, ratio.bottom, ratio.ring.one)
    tops: dict[int, Number] = {}
    for part in parts:
        factor = None if part.bottom == bottom else bottom / part.bottom
        for s, top in part.tops.items():
            term = top if factor is None else top * factor
            tops[s] = tops[s] + term if s in tops else term
    return ByState({s: top for s, top in tops.items() if top}, bottom)
