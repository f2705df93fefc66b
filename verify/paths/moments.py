"""The mean of an estimator over all trajectories, in closed form. Convergence comes before summation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import sympy
from flint import fmpq

from verify.errors import InputError
from verify.exact.numbers import Number, substitute, text, to_sympy
from verify.exact.symbolic import generator
from verify.paths.literal import Frame, compiled
from verify.paths.plan import Paths, Plan, plan_of
from verify.paths.routes import MixedSigns, Routes
from verify.paths.setting import Setting
from verify.paths.sums import Sums
from verify.paths.syntax import Node, Unsupported, constant
from verify.paths.weights import Graph, Weights, graph_of, graph_of_path

Total: TypeAlias = "Number | sympy.Expr"
"""SymPy stands in for `oo` and `-oo`."""

SERIES_UP_TO = 40
"""States."""
_Z = sympy.Dummy("z")


class Mean:
    """`value` is a Total, or for a vector a dict of them by parameter."""

    def __init__(self, tree: Node, setting: Setting, ended: bool) -> None:
        self.tree, self.setting, self.graph = tree, setting, graph_of(setting.chain)
        self.paths: Paths = "all end" if setting.chain.terminates else "only ended" if ended else "some endless"
        self._routes: list[Routes] = []
        self._notes: list[str] = []
        self.value: Any = self._total(None)

    def _total(self, parameter: Any) -> Any:
        routes = _routes(self.tree, self.setting, self.graph, self.paths, parameter)
        divergent, parameters = routes.divergent(), self.setting.chain.parameters
        if self.tree.is_vector and parameter is None:
            if divergent:
                return {each: self._total(each) for each in parameters}
            self._routes.append(routes)
            return Sums(routes).vector(parameters)
        self._routes.append(routes)
        if not divergent:
            return Sums(routes).scalar()
        try:
            sign = routes.sign_through(divergent)
        except MixedSigns:
            if (total := self._by_series(parameter)) is None:
                raise
            return total
        self._notes.append(f"Every term through a divergent part is {'positive' if sign > 0 else 'negative'}.")
        return sign * sympy.oo

    def _by_series(self, parameter: Any) -> Total | None:
        """A square, from the rational function sum of E[X^2; T = n] z^n.

        No coefficient is negative, so the series diverges first at a positive pole (Pringsheim). It is therefore
        infinite at 1 exactly when it has a pole in (0, 1], and otherwise equals the function there.
        """
        is_square = self.tree.op == "pow" and self.tree.args[1] == constant(2)
        is_small = len(self.graph.states) <= SERIES_UP_TO and not self.setting.chain.symbols
        if not (is_square and is_small) or self.paths == "some endless":
            return None
        z = generator(_Z)
        rows = [row._replace(mass=row.mass * z) if row.steps else row for row in self.graph.rows]
        graph = Graph(self.graph.states, rows, self.graph.start)
        routes = _routes(self.tree, self.setting, graph, "only ended", parameter)
        if routes.divergent(only_after_end=True):
            return None
        series = Sums(routes).scalar()
        self._notes.append("The terms have mixed signs, so the poles of the sum of E[X^2; T = n] z^n decide.")
        if isinstance(series, fmpq):
            return series
        if any(series.ring.bases[i] != _Z for i in series.used):
            return None
        poles = sympy.Poly(sympy.denom(to_sympy(series)), _Z).count_roots(0, 1)
        return sympy.oo if poles else substitute(series, {_Z: fmpq(1)})

    def proof(self) -> list[str]:
        return list(dict.fromkeys(self._lines()))

    def _lines(self) -> Iterator[str]:
        for routes in self._routes:
            for part, loop, reason in routes.reasons:
                outcome = f"converges: {reason}" if reason else "diverges"
                yield f"On {routes.named(part)}, the series with the factor {text(loop.scale)} a step {outcome}."
        if not any(routes.reasons for routes in self._routes):
            yield "No cycle contributes, so the sum has finitely many terms."
        yield from self._notes


def on_path(tree: Node, frame: Frame) -> Number:
    """The value on one path of a sum or a product that runs to infinity."""
    fixed = {Node("index", data=depth): constant(now) for depth, now in frame.indices.items() if depth < tree.data}
    graph = graph_of_path(frame.start, frame.steps)
    # A symbol that no policy uses stands for a coordinate that the path leaves at 0.
    routes = _routes(tree.rewritten(fixed.get), frame.setting, graph, "all end", frame.coordinate or _Z)
    if routes.divergent():
        raise InputError(f"{tree.source} does not converge absolutely on a path that has ended.")
    return Sums(routes).scalar()


def _routes(tree: Node, setting: Setting, graph: Graph, paths: Paths, parameter: Any) -> Routes:
    plan = first = _plan(tree, setting, paths, False)
    if isinstance(plan, str) and isinstance(plan := _plan(tree, setting, paths, True), str):
        raise Unsupported(first)
    weights = Weights(plan, setting, graph, parameter)
    routes = Routes(weights)
    if weights.divides_by_zero:
        Routes(Weights(plan, setting, graph, parameter, outline=True))
    return routes


def _plan(tree: Node, setting: Setting, paths: Paths, write_out: bool) -> Plan | str:
    plan = plan_of(tree, paths, write_out)
    for base in () if isinstance(plan, str) else plan.divisors:
        if not compiled(base)(Frame(setting)):
            return f"the closed form divides by {base.source}, which is 0"
    return plan
