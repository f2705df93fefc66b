"""The average-reward view of a process: recurrent classes, the stationary law, the gain and the bias."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import sympy

from verify.api.process import Process
from verify.api.states import by_choice, by_state
from verify.api.variants import need_process
from verify.api.vector import Vector
from verify.api.working import Source
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.numbers import ONE, Number, derivative, number, substitute
from verify.exact.scaled import mean
from verify.model.chain import Chain
from verify.model.law import Name, listed
from verify.planning.bellman import action_values
from verify.planning.long_run import Averages


class LongRun:
    """What `long_run(m)` returns. The discount plays no part, and a terminal state is a class that pays 0."""

    def __init__(self, m: Process) -> None:
        need_process(m, "long_run")
        self._chain, self._law = m._chain, m._chain.law
        self._averages = Averages(m._chain)

    @property
    def classes(self) -> list[frozenset[Name]]:
        """The recurrent classes, whether the start leads there or not."""
        ledger.assume(*self._chain.conditions)
        return [frozenset(self._law.states[s] for s in part) for part in self._averages.classes]

    @property
    def stationary(self) -> Vector:
        """The stationary law, by state. It is unique only if there is one recurrent class."""
        first, *others = (listed(self._law, part) for part in self._averages.classes[:2])
        if others:
            raise InputError(f"there is no single stationary law: the process can stay in {first} or in {others[0]}.")
        return self._by_state(self._averages.shares, "stationary law")

    @property
    def gain(self) -> Vector:
        """The reward per step in the long run, by start state."""
        return self._by_state(self._averages.gain, "gain")

    @property
    def bias(self) -> Vector:
        """The total of the rewards less the gain, by start state. Its mean in each recurrent class is 0."""
        return self._by_state(self._averages.bias, "bias")

    @property
    def action_values(self) -> Vector:
        """r(s, a) - g(s) + sum of P(s' | s, a) h(s'), by (state, action)."""
        law, gain = self._law, self._averages.gain
        q = action_values(law, ONE, self._averages.bias)
        with ledger.recording(self._chain.conditions):
            values = [q[c] - gain[s] for s in range(law.acting) for c in law.choices(s)]
            return by_choice(law, values, Source("differential Q"))

    @property
    def gradient(self) -> Vector:
        """Of the gain from the start. The gain is differentiated in each parameter, with no use of the bias."""
        chain, start = self._chain, self._chain.start
        _ = chain.slopes  # It refuses a point at which there is no gradient.

        @cache
        def slope(parameter: sympy.Symbol) -> Number:
            free = sympy.Dummy()
            here = number(parameter, chain.policy.point)
            moved = replace(chain.policy, point={**chain.policy.point, parameter: number(free)}).at({})
            gain = Averages(Chain(chain.family, moved)).gain
            return substitute(derivative(mean(gain, start), free), {free: here})

        with ledger.recording(chain.conditions):
            return Vector(dict.fromkeys(chain.parameters), slope, Source("gradient of the gain"))

    def _by_state(self, values: Sequence[Number], name: str) -> Vector:
        with ledger.recording(self._chain.conditions):
            return by_state(self._law, values, Source(name))


def long_run(m: Process) -> LongRun:
    return LongRun(m)
