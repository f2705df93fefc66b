"""Semi-gradient TD(0) with linear features, in expectation.

With values v = Phi w, states drawn from a law d and steps from a target policy (P, r), the mean update of w is

    Phi' D (r + gamma P Phi w - Phi w) = b + M w.

For small step sizes, some weights grow without bound if M has an eigenvalue with a positive real part.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq

from verify.api.long_run import long_run
from verify.api.policy import Policy
from verify.api.process import Process
from verify.api.states import by_state
from verify.api.variants import need_process
from verify.api.vector import Vector
from verify.api.working import Source
from verify.errors import InputError, Undecided
from verify.exact import ledger
from verify.exact.numbers import ZERO, Number, number
from verify.exact.spectrum import Spectrum
from verify.model.law import Law, quoted
from verify.planning.bellman import policy_backup


class LinearTD:
    """What `linear_td(m, features, target)` returns. Weights are sequences, or mappings by the feature's number."""

    def __init__(self, m: Process, features: Mapping[Any, Sequence[Any]], target: Policy | Mapping[Any, Any] | None):
        need_process(m, "linear_td")
        with ledger.recording(m._chain.conditions) as recorded:
            stationary = long_run(m).stationary
            self._chain = (m if target is None else m.under(target))._chain
            ledger.assume(*self._chain.conditions)
            self._law = self._chain.law
            self._mass = [number(stationary.exact(state)) for state in self._law.states]
            self._features = _read(self._law, features)
        self._conditions, self._size = tuple(recorded.conditions), len(self._features[0])

    def values(self, w: Sequence[Any] | Mapping[int, Any]) -> Vector:
        """Phi w, by state."""
        with ledger.recording(self._conditions):
            return by_state(self._law, self._values(self._weights(w)), Source("Phi w"))

    def update(self, w: Sequence[Any] | Mapping[int, Any]) -> Vector:
        """The mean change of the weights for a step size of 1, by the feature's number."""
        with ledger.recording(self._conditions):
            return Vector(range(self._size), self._update(self._weights(w)).__getitem__, Source("mean TD update"))

    @property
    def growing_modes(self) -> int:
        """How many eigenvalues of M, complex ones included, have a positive real part."""
        return self._spectrum.growing

    @property
    def real_eigenvalues(self) -> list[sympy.Expr]:
        """Those of M, in rising order, with multiplicity."""
        return list(self._spectrum.real)

    @cached_property
    def _spectrum(self) -> Spectrum:
        places = range(self._size)
        offset = self._update([ZERO] * self._size)
        images = (self._update([fmpq(int(i == j)) for i in places]) for j in places)
        columns = [[x - b for x, b in zip(image, offset)] for image in images]
        rational = [[x for x in column if isinstance(x, fmpq)] for column in columns]
        if rational != columns or self._conditions:
            raise Undecided("eigenvalues are located only where the model, the policies and the features are rational.")
        return Spectrum(rational)

    def _weights(self, w: Sequence[Any] | Mapping[int, Any]) -> list[Number]:
        if len(w) != self._size or (isinstance(w, Mapping) and set(w) != set(range(self._size))):
            raise InputError(f"give one weight for each of the {self._size} features, numbered from 0.")
        return [number(w[i]) for i in range(self._size)]

    def _values(self, w: Sequence[Number]) -> list[Number]:
        return [sum((x * weight for x, weight in zip(row, w) if x and weight), ZERO) for row in self._features]

    def _update(self, w: Sequence[Number]) -> list[Number]:
        v = self._values(w)
        errors = [d * (ahead - here) for d, ahead, here in zip(self._mass, policy_backup(self._chain, v), v)]
        return [sum((x * error for x, error in zip(column, errors) if x), ZERO) for column in zip(*self._features)]


def linear_td(
    m: Process, features: Mapping[Any, Sequence[Any]], target: Policy | Mapping[Any, Any] | None = None
) -> LinearTD:
    """States are drawn from the stationary law of `m`, and `target` is evaluated: by default, the policy of `m`."""
    return LinearTD(m, features, target)


def _is_row(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, Mapping | Set | str)


def _read(law: Law, features: Mapping[Any, Sequence[Any]]) -> list[list[Number]]:
    if not isinstance(features, Mapping) or not all(map(_is_row, features.values())):
        raise InputError("features map each state to a list of numbers.")
    rows = {law.index(state): list(map(number, row)) for state, row in features.items()}
    for s, state in enumerate(law.states):
        if law.is_terminal(s):
            raise InputError(f"linear TD is for a continuing task, and state {quoted(state)} is terminal.")
        if not rows.get(s):
            raise InputError(f"state {quoted(state)} has no features.")
        if len(rows[s]) != len(rows[0]):
            first = quoted(law.states[0])
            raise InputError(f"state {quoted(state)} has {len(rows[s])} features, but {first} has {len(rows[0])}.")
    return [rows[s] for s in range(len(law.states))]
