"""One episode, from its start to its end."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import sympy

from verify.api.vector import Vector, scalar
from verify.api.working import Source
from verify.exact.numbers import ONE, ZERO, Number, text
from verify.model.chain import Step
from verify.model.law import Name
from verify.paths.literal import Frame, compiled, coordinates
from verify.paths.plain import Coordinates, plain, ratio
from verify.paths.setting import Setting
from verify.paths.tally import Tally
from verify.paths.walks import Stretch

if TYPE_CHECKING:
    from verify.api.process import Process


class Trajectory:
    """S[0], A[0], R[1], ..., S[T]. `rewards[t]` is R[t + 1], and `len()` is T.

    `rewards`, `returns`, `scores` and `gamma` are for Python estimators: Fractions, or exact numbers that mix with
    them. `mass` and `value()` are results, and so SymPy's.
    """

    __slots__ = ("_head", "_process", "_tail")

    def __init__(self, process: Process, head: Stretch, tail: Stretch) -> None:
        self._process, self._head, self._tail = process, head, tail

    @property
    def states(self) -> tuple[Name, ...]:
        return (self._head.chain.law.states[self._head.start], *self._head.targets, *self._tail.targets)

    @property
    def actions(self) -> tuple[Name, ...]:
        return self._head.actions + self._tail.actions

    @property
    def rewards(self) -> tuple[Any, ...]:
        return self._head.rewards + self._tail.rewards

    @property
    def gamma(self) -> Any:
        return plain(self._head.chain.gamma)

    @property
    def discounted_return(self) -> Any:
        """G[0]."""
        (gain, discount, below), (top, _, bottom) = self._head.whole, self._tail.whole
        return ratio(gain * bottom + discount * top, below * bottom)

    @property
    def returns(self) -> tuple[Any, ...]:
        """G[0] to G[T - 1], one for each action."""
        top, _, bottom = self._tail.whole
        own = [ratio(gain * bottom + discount * top, below * bottom) for gain, discount, below in self._head.suffixes]
        return (*own, *self._tail.returns)

    @property
    def scores(self) -> tuple[Coordinates, ...]:
        """psi[0] to psi[T - 1]. Each is keyed by parameter, and they add and scale."""
        return tuple(self._process._estimators.score(step.choice) for step in self._steps)

    @property
    def mass(self) -> sympy.Expr:
        """The probability of this trajectory, that of its start included."""
        return self._result(lambda: self._mass, "mass")

    @property
    def truncated(self) -> bool:
        """Whether only the horizon stopped it."""
        last = self._tail.steps[-1].target if self._tail.steps else self._tail.start
        return self._head.chain.is_truncated(last)

    @property
    def terminated(self) -> bool:
        """Whether it reached a terminal state, at the horizon or before."""
        return not self.truncated

    def value(self, estimator: Any) -> Any:
        """The value of an expression or of a Python estimator on this trajectory: a SymPy expression or a Vector."""
        estimators = self._process._estimators

        def compute() -> Any:
            if estimators.is_function(estimator):
                tally = Tally(estimators.setting.for_results, squares=False)
                tally.add(ONE, estimator(self))
                return tally.moment(1)
            tree, setting = estimators.read(estimator)
            frame = self._frame(setting)
            if not tree.is_vector:
                return compiled(tree)(frame)
            return dict.fromkeys(setting.chain.parameters, ZERO) | coordinates(compiled(tree), frame)

        return self._result(compute, lambda: estimators.label(estimator))

    def _result(self, compute: Callable[[], Any], name: str | Callable[[], str]) -> Any:
        def labelled() -> Any:
            value = compute()
            source = Source(lambda: f"{name if isinstance(name, str) else name()} of {self}")
            return Vector(value, value.__getitem__, source) if isinstance(value, Mapping) else scalar(value, source)

        return self._process._memo(None, labelled)

    def _frame(self, setting: Setting) -> Frame:
        head, tail = self._head, self._tail
        return Frame(setting, head.start, self._steps, head.gain + head.discount * tail.gain)

    @property
    def _steps(self) -> tuple[Step, ...]:
        return self._head.steps + self._tail.steps

    @property
    def _mass(self) -> Number:
        return self._head.mass * self._tail.mass

    def __len__(self) -> int:
        return len(self._head.steps) + len(self._tail.steps)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trajectory) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[Any, ...]:
        return self.states, self.actions, tuple(step.reward for step in self._steps)

    def __repr__(self) -> str:
        parts = [str(self.states[0])]
        for action, state, step in zip(self.actions, self.states[1:], self._steps):
            reward = text(step.reward)
            parts.append(f"-{action}-> {state}" + f" ({'' if reward[0] == '-' else '+'}{reward})" * bool(step.reward))
        return " ".join(parts) + " (truncated)" * self.truncated
