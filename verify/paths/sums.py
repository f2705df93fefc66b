"""The sum over all routes, once it is known to converge.

The value of a remainder, by state, is v = (I - W)^-1 sum of F v', where W is its loop and each F leads to another
remainder v'. The solves run from both ends. For a vector they meet at the score, so that the coordinates share them.
Otherwise they meet before the last reading, so that no solve for a square holds products of two unknown tables.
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

    def scalar(self) -> Number:
        total, arrivals, values = self._from_both_ends({n for n in self.live if self.routes.plan.readings(n) > 1})
        crossings = [
            (mass, self._ahead(node, [edge for edge in self.routes.edges[node] if edge[2] in values], values, None))
            for node, mass in arrivals.items()
        ]
        return sum((_dot(*pair) for pair in _collected(crossings)), total)

    def vector(self, parameters: Iterable[Any]) -> dict[Any, Number]:
        edges, early = self.routes.edges, set(filter(self.routes.plan.is_vector, self.live))
        common, arrivals, values = self._from_both_ends(early)
        scores = {node: [edge for edge in edges[node] if edge[0].cells.is_vector] for node in arrivals}
        # Only a square has remainders between two scores, and those are solved again for each coordinate.
        between = {target for found in scores.values() for _, _, target in found}
        for node in reversed(self.live):
            if node in between:
                between.update(target for _, _, target in edges[node])
        order = [node for node in self.live if node in between and node in early]
        result = {}
        for parameter in parameters:
            self._backwards(order, values, parameter)
            parts = (_dot(mass, self._ahead(node, scores[node], values, parameter)) for node, mass in arrivals.items())
            result[parameter] = sum(parts, common)
        return result

    def _from_both_ends(self, early: set[int]) -> tuple[Number, dict[int, ByState], dict[int, ByState]]:
        """The sum of the terms that meet no early remainder, what arrives at those, and the values of all others."""
        values: dict[int, ByState] = {}
        self._backwards((node for node in self.live if node not in early), values, None)
        start, roots = ByState(dict(self.routes.graph.start)), self.routes.roots
        total = sum((roots[node] * _dot(start, values[node]) for node in roots if node in values), ZERO)
        return total, self._forwards(early), values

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

    def _forwards(self, early: set[int]) -> dict[int, ByState]:
        """The total weight with which routes that have met no vector score yet arrive at each early pair."""
        routes, arrivals = self.routes, {}
        incoming = {
            node: [ByState({s: factor * mass for s, mass in routes.graph.start.items() if s in self.live[node]})]
            for node, factor in routes.roots.items()
            if node in early
        }
        for node in reversed(self.live):
            if node not in incoming:
                continue
            here = arrivals[node] = self._looped(node, _added(incoming[node]), True)
            for weight, ways, target in routes.edges[node]:
                if target in early and not weight.cells.is_vector:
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


def _collected(pairs: list[tuple[ByState, ByState]]) -> list[tuple[ByState, ByState]]:
    """The same sum of dot products, with a b + a c as a (b + c). Terms that cancel then do so before they grow long."""
    groups: list[tuple[ByState, list[ByState]]] = []
    for left, right in pairs:
        if not (states := [s for s in right.tops if left.tops.get(s)]):
            continue
        for shared, rights in groups:
            if shared.tops.get(states[0]):
                ratio = left.tops[states[0]] / shared.tops[states[0]]
                if all(left.tops[s] == ratio * shared.tops.get(s, ZERO) for s in states):
                    ratio *= shared.bottom / left.bottom
                    rights.append(ByState({s: ratio * right.tops[s] for s in states}, right.bottom))
                    break
        else:
            groups.append((left, [right]))
    return [(shared, _added(rights)) for shared, rights in groups]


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
