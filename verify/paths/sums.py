"""The sum over all routes, once it is known to converge.

The value of a remainder, by state, is v = (I - W)^-1 sum of F v', where W is its loop and each F leads to another
remainder v'. For a vector the solves run from both ends towards the score, so that the coordinates share them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from verify.exact.linear import Resolvent
from verify.exact.numbers import ONE, ZERO, Number
from verify.paths.routes import Routes
from verify.paths.weights import Weight

ByState: TypeAlias = dict[int, Number]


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
        start, total = self.routes.graph.start, ZERO
        for node, factor in self.routes.roots.items():
            values = self._values.get(node, {})
            total += factor * sum((mass * values[s] for s, mass in start.items() if s in values), ZERO)  # type: ignore
        return total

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
            total = common
            for node, mass in arrivals.items():
                for s, value in self._ahead(node, scores[node], values, parameter).items():
                    total += mass.get(s, ZERO) * value
            result[parameter] = total
        return result

    def _backwards(self, nodes: Iterable[int], values: dict[int, ByState], parameter: Any) -> None:
        for node in nodes:
            if node:
                values[node] = self._looped(node, self._ahead(node, self.routes.edges[node], values, parameter), False)
            else:
                values[node] = dict.fromkeys(self.live[node], ONE)

    def _ahead(self, node: int, edges: list[tuple[Weight, int, int]], values: dict[int, ByState], key: Any) -> ByState:
        result: ByState = {}
        live = self.live[node]
        for weight, ways, target in edges:
            after, scale, matrix = values[target], weight.scale * ways, weight.cells.matrix(key)
            for s in live & matrix.keys():
                terms = [(entry * scale) * after[t] for t, entry in matrix[s].items() if t in after and entry]
                if terms:
                    result[s] = sum(terms, result.get(s, ZERO))
        return result

    def _forwards(self) -> dict[int, ByState]:
        """The total weight with which routes that have met no score yet arrive at each pair."""
        routes = self.routes
        arrivals = {
            node: {s: factor * mass for s, mass in routes.graph.start.items() if s in self.live[node]}
            for node, factor in routes.roots.items()
            if node in self._vectors
        }
        for node in reversed(self.live):
            if node not in arrivals:
                continue
            arrivals[node] = self._looped(node, arrivals[node], True)
            for weight, ways, target in routes.edges[node]:
                if not weight.cells.is_vector:
                    after, scale, matrix = arrivals.setdefault(target, {}), weight.scale * ways, weight.cells.matrix()
                    for s, mass in arrivals[node].items():
                        for t, entry in matrix.get(s, {}).items():
                            if t in self.live[target]:
                                after[t] = after.get(t, ZERO) + (entry * scale) * mass
        return arrivals

    def _looped(self, node: int, given: ByState, transposed: bool) -> ByState:
        loop = self.routes.loops.get(node)
        if loop is None or not loop.cells.rows or not any(given.values()):
            return given
        states = tuple(sorted(self.live[node]))
        if (id(loop), states) not in self._resolvents:
            place, matrix = {s: i for i, s in enumerate(states)}, loop.cells.matrix()
            lines = (matrix.get(s, {}).items() for s in states)
            rows = [{place[t]: entry * loop.scale for t, entry in line if t in place and entry} for line in lines]
            self._resolvents[id(loop), states] = Resolvent(rows)
        resolvent, b = self._resolvents[id(loop), states], [given.get(s, ZERO) for s in states]
        # The terms of one estimator often begin alike.
        if self._solved.get((resolvent, transposed), [None])[0] != b:
            solution = resolvent.solve_transposed(b) if transposed else resolvent.solve(b)
            self._solved[resolvent, transposed] = b, dict(zip(states, solution))
        return self._solved[resolvent, transposed][1]
