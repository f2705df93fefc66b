"""The public envelope: a summable H(trajectory) above the return-weighted remainders of the trajectory masses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy

from verify.api.trajectory import Trajectory
from verify.api.vector import Vector, scalar
from verify.api.working import Certificate, Source
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.numbers import text, to_sympy
from verify.paths.envelope import bound

if TYPE_CHECKING:
    from verify.api.process import Process

SHOWN = 12


class Envelope:
    """For every step h with no coordinate above `radius`, and every trajectory that ends,

        |return| |p(theta + h) - p(theta) - Dp(theta) h| / |h|_2 <= H(trajectory) = C length pbar.

    pbar is the mass under pibar, the largest probabilities within the radius, and |grad pi|_1 <= K pibar there.
    """

    def __init__(self, process: Process, radius: Any) -> None:
        self._process, self._bound = process, bound(process._estimators.walks, radius)
        self.radius, self.K, self.C = map(to_sympy, (self._bound.radius, self._bound.K, self._bound.C))
        ledger.note(Certificate("Envelope", self._lines))

    @property
    def v(self) -> Vector:
        """The positive v with Qbar v = v - 1, which proves that H is summable. Under a horizon, by (state, time)."""
        chain = self._process._chain
        size = len(chain.model.law.states)
        place = {
            chain.law.states[s] if chain.horizon is None else (chain.law.states[s], s // size): s for s in self._bound.v
        }
        return Vector(place, lambda state: self._bound.v[place[state]], Source("v"))

    @property
    def total(self) -> sympy.Expr:
        """The sum of H over all trajectories."""
        return scalar(self._bound.total, Source("sum of H"))

    def __call__(self, trajectory: Trajectory) -> sympy.Expr:
        if not isinstance(trajectory, Trajectory) or trajectory._process is not self._process:
            raise InputError("an envelope is called on a trajectory of its own process.")
        value = self._bound.at(trajectory._head.start, trajectory._steps)
        return scalar(value, Source(lambda: f"H of {trajectory}"))

    def _lines(self) -> list[str]:
        found, names = self._bound, self._process._chain.law.states
        entries = [f"{names[s]}: {text(found.v[s])}" for s in list(found.v)[:SHOWN]] + ["..."] * (len(found.v) > SHOWN)
        return [
            f"Within {found.radius} of the point, 0 < pi <= pibar and |grad pi|_1 <= K pibar, with K = {found.K}.",
            f"H = C length pbar, with C = 2 K Rmax / (1 - gamma) = {found.C} and Rmax = {found.Rmax}.",
            f"Qbar v = v - 1 for the positive v = {{{', '.join(entries)}}}.",
            f"The sum of H is {text(found.total)}.",
        ]

    def __repr__(self) -> str:
        return f"<Envelope: radius {self.radius}, K = {self.K}, C = {self.C}>"
