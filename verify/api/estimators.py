"""Means and variances over the trajectories of one process: in closed form where there is one, or else by listing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice, product, repeat
from math import inf, prod
from numbers import Integral
from typing import TYPE_CHECKING, Any

import sympy

from verify.api.formulas import in_words
from verify.api.trajectory import Trajectory
from verify.api.vector import Vector, scalar
from verify.api.working import Certificate, Source, Unexamined
from verify.errors import InputError, Undecided
from verify.exact import ledger
from verify.exact.numbers import ONE, ZERO, Number, number, to_sympy
from verify.notation import Table
from verify.paths.literal import compiled, coordinates
from verify.paths.moments import Mean
from verify.paths.plain import Coordinates, Exact, plain
from verify.paths.setting import Setting
from verify.paths.syntax import Node, Unsupported, constant, parse
from verify.paths.tally import Tally, with_progress
from verify.paths.walks import Stretch, Tails, Walks

if TYPE_CHECKING:
    from verify.api.process import Process

_parsed = lru_cache(maxsize=256, typed=True)(parse)


class Estimators:
    def __init__(self, process: Process) -> None:
        self.process, self.chain = process, process._chain
        self.setting = Setting(self.chain)
        self._scores: dict[int, Coordinates] = {}

    @cached_property
    def walks(self) -> Walks:
        return Walks(self.chain)

    @cached_property
    def _parameters(self) -> dict[sympy.Symbol, None]:
        return dict.fromkeys(self.chain.parameters)

    def score(self, choice: int) -> Coordinates:
        if choice not in self._scores:
            values = {symbol: plain(value) for symbol, value in self.setting.score(choice).items()}
            self._scores[choice] = Coordinates(self._parameters, values)
        return self._scores[choice]

    @staticmethod
    def is_function(estimator: Any) -> bool:
        if isinstance(estimator, Table):
            raise InputError(f"apply the table {estimator.name} to something, as in {estimator.name}(S[0]).")
        return callable(estimator) and not isinstance(estimator, sympy.Basic)

    def read(self, expression: Any) -> tuple[Node, Setting]:
        estimator = _parsed(_expression(expression))
        return estimator.tree, Setting(self.chain, estimator)

    def label(self, estimator: Any) -> str:
        if not self.is_function(estimator):
            return in_words(_expression(estimator))
        name = getattr(estimator, "__name__", "<lambda>")
        return "estimator" if name == "<lambda>" else name

    def moment(self, word: str, estimator: Any, ended: bool, episodes: int) -> Any:
        """`word` is E or Var."""
        episodes = _whole(episodes, "episodes", 1)
        is_function = self.is_function(estimator)
        estimator = estimator if is_function else _expression(estimator)

        def label() -> str:
            extras = f", {episodes} episodes" * (episodes > 1) + "; the episode ends" * bool(ended)
            return f"{word}[{self.label(estimator)}{extras}]"

        def compute() -> Any:
            if is_function:
                value = self._listed(word, estimator, ended, episodes, "a Python estimator has no closed form")
            else:
                value = self._of_expression(word, estimator, ended, label)
                value = _each(lambda entry: entry / episodes, value) if word == "Var" and episodes > 1 else value
            # The working of a report lists the estimator's values one episode at a time.
            source = Source(label, self.process, estimator if episodes == 1 else None)
            return Vector(value, value.__getitem__, source) if isinstance(value, dict) else scalar(value, source)

        # A function may depend on anything, so its results are not kept.
        return self.process._memo(None if is_function else (word, estimator, bool(ended), episodes), compute)

    def _of_expression(self, word: str, expression: sympy.Expr, ended: bool, label: Callable[[], str]) -> Any:
        tree, setting = self.read(expression)
        try:
            means = [Mean(tree, setting, ended)]
            if word == "Var":
                _each(_check_finite, means[0].value)
                means.append(Mean(Node("pow", (tree, constant(2)), source=expression), setting, ended))
        except Unsupported as error:
            value = self._listed(word, self._literal(tree, setting), ended, 1, str(error))
            return dict.fromkeys(self._parameters, value) if tree.is_vector and not isinstance(value, dict) else value
        ledger.note(Certificate("Convergence", lambda: [f"Of {label()}:", *means[-1].proof()]))
        return _each(_variance, *(mean.value for mean in means)) if word == "Var" else means[0].value

    def _literal(self, tree: Node, setting: Setting) -> Callable[[Trajectory], Any]:
        function = compiled(tree)

        def value(trajectory: Trajectory) -> Any:
            frame = trajectory._frame(setting)
            return Coordinates(self._parameters, coordinates(function, frame)) if tree.is_vector else function(frame)

        return value

    def _listed(self, word: str, function: Callable[[Any], Any], ended: bool, episodes: int, why: str) -> Any:
        if self.walks.longest == inf or not (ended or self.chain.terminates):
            raise Undecided(
                f"{why}, and the process has cycles, so its trajectories cannot be listed. "
                "Give it a horizon=, or write the estimator as a polynomial in sums and products over time."
            )
        try:
            total = self.walks.count(episodes=episodes)
        except Undecided as error:
            raise Undecided(f"{why}, and {error}") from None
        tally, process = Tally(self.setting.for_results, squares=word == "Var"), self.process
        if episodes == 1:
            for head, tails in with_progress(self.walks.batches(), total, _size):
                values = map(function, map(Trajectory, repeat(process), repeat(head), tails.stretches))
                tally.add_batch(head.mass, tails, values)
        else:
            batches = [(h, t, [Trajectory(process, h, tail) for tail in t.stretches]) for h, t in self.walks.batches()]
            singles = [(path, path._mass) for _, _, paths in batches for path in paths]
            for others in with_progress(product(singles, repeat=episodes - 1), total, lambda _: len(singles)):
                group, mass = [path for path, _ in others], prod((mass for _, mass in others), start=ONE)
                for head, tails, paths in batches:
                    tally.add_batch(mass * head.mass, tails, (function([*group, path]) for path in paths))
        return _each(_variance, tally.moment(1), tally.moment(2)) if word == "Var" else tally.moment(1)

    def trajectories(self, max_length: int | None) -> Iterator[Trajectory]:
        if max_length is None and not self.chain.is_finite:
            raise InputError("the process has cycles, so its trajectories cannot all be listed. Give a max_length=.")
        limit = inf if max_length is None else _whole(max_length, "max_length", 0)
        total = self.walks.count(limit)
        ledger.assume(*self.chain.conditions)
        if limit < self.walks.longest or not self.chain.terminates:
            ledger.note(Unexamined(int(limit), self.walks.mass_beyond(int(limit))))
        batches = with_progress(self.walks.batches(limit), total, _size)
        return (Trajectory(self.process, head, tail) for head, tails in batches for tail in tails.stretches)

    def shortest(self, count: int) -> list[Trajectory]:
        paths = [Trajectory(self.process, *pair) for pair in islice(self.walks.shortest(), _whole(count, "count", 0))]
        ledger.assume(*self.chain.conditions)
        if left := 1 - sum((path._mass for path in paths), ZERO):
            ledger.note(Unexamined(max(map(len, paths), default=0), left))
        return paths

    def mass_beyond(self, max_length: int) -> sympy.Expr:
        length = _whole(max_length, "max_length", 0)
        return self.process._memo(None, lambda: scalar(self.walks.mass_beyond(length), Source(f"P(T > {length})")))


def _expression(value: Any) -> sympy.Basic:
    if isinstance(value, sympy.Basic):
        return value
    if isinstance(value, str | Mapping | list | tuple | sympy.MatrixBase):
        raise InputError(f"{value!r} is not an estimator. Give one expression in verify.notation, or a function.")
    return to_sympy(value.value if isinstance(value, Exact) else number(value))


def _size(batch: tuple[Stretch, Tails]) -> int:
    return len(batch[1].stretches)


def _each(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    if isinstance(first, dict):
        return {key: function(entry, *(other[key] for other in others)) for key, entry in first.items()}
    return function(first, *others)


def _check_finite(mean: Any) -> None:
    if isinstance(mean, sympy.Expr):
        raise Undecided("the mean is infinite, so there is no variance.")


def _variance(mean: Number, square: Any) -> Any:
    return square if isinstance(square, sympy.Expr) else square - mean * mean


def _whole(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
