"""The value of an estimator on one finite path, by doing what it says.

A tree is compiled once to nested closures over a `Frame`. A vector is evaluated one coordinate at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeAlias

import sympy
from flint import fmpq

from verify.errors import InputError
from verify.exact.numbers import ONE, ZERO, Number, number, text
from verify.model.chain import Step
from verify.model.law import Name, quoted
from verify.paths.operations import OPERATIONS, holds
from verify.paths.setting import Missing, Setting, as_key
from verify.paths.syntax import Node, constant

MOST_TERMS = 10**7
"""In one sum or product, on one path."""
_NO_ACTION = object()


class Frame:
    """A path, the values of the open indices, and the coordinate at hand (None for one that the path leaves at 0).

    `gain` is G[0], which whoever lists paths has at hand.
    """

    __slots__ = ("_returns", "coordinate", "gain", "indices", "setting", "start", "steps")

    def __init__(self, setting: Setting, start: int = 0, steps: Sequence[Step] = (), gain: Number = ZERO) -> None:
        self.setting, self.start, self.steps, self.gain = setting, start, steps, gain
        self.indices: dict[int, int] = {}
        self.coordinate: sympy.Symbol | None = None
        self._returns: list[Number] | None = None

    @property
    def returns(self) -> list[Number]:
        """G[0] to G[T]."""
        if self._returns is None:
            gamma = self.setting.chain.gamma
            backwards: list[Number] = [ZERO]
            for step in reversed(self.steps):
                backwards.append(step.reward + gamma * backwards[-1])
            self._returns = backwards[::-1]
        return self._returns

    def state(self, time: int) -> int:
        return self.steps[min(time, len(self.steps)) - 1].target if time and self.steps else self.start


Function: TypeAlias = Callable[[Frame], Number]


def coordinates(function: Function, frame: Frame) -> dict[sympy.Symbol, Number]:
    """A vector's value by parameter, without its zeros."""
    setting = frame.setting
    touched: dict[Any, Any] = {symbol: None for step in frame.steps for symbol in setting.chain.slopes[step.choice]}
    frame.coordinate = None
    others = function(frame) if len(touched) < len(setting.chain.parameters) else ZERO
    values = dict.fromkeys(setting.chain.parameters, others) if others else {}
    for frame.coordinate in touched:
        values[frame.coordinate] = function(frame)
    return {symbol: value for symbol, value in values.items() if value}


@lru_cache(maxsize=1 << 12)
def compiled(tree: Node) -> Function:
    if tree.op == "constant":
        if tree.data.is_Rational:
            value = number(tree.data)
            return lambda frame: value
        return lambda frame: frame.setting.constant(tree.data)
    if tree.op in ("index", "T"):
        count = _whole(tree)
        return lambda frame: fmpq(count(frame))
    if tree == Node("G", (constant(0),)):
        return attrgetter("gain")
    if tree.op in _BUILDERS:
        return _BUILDERS[tree.op](tree)
    parts, operation = [compiled(part) for part in tree.args], OPERATIONS[tree.op]
    first, last, is_pair = parts[0], parts[-1], len(parts) == 2

    def apply(frame: Frame) -> Number:
        try:
            if is_pair:
                return operation(first(frame), last(frame))
            return operation(*[part(frame) for part in parts])
        except ZeroDivisionError:
            raise InputError(f"the estimator divides by zero, in {tree.source}.") from None

    return apply


def _whole(tree: Node) -> Callable[[Frame], int]:
    """A time or a limit, in Python's ints where that is possible."""
    if tree.op == "index":
        depth = tree.data
        return lambda frame: frame.indices[depth]
    if tree.op == "T":
        return lambda frame: len(frame.steps)
    if tree.op == "constant" and tree.data.is_Integer:
        fixed = int(tree.data)
        return lambda frame: fixed
    if tree.op == "add" and all(part.op in ("index", "T") or _is_integer(part) for part in tree.args):
        if len(tree.args) == 2 and _is_integer(tree.args[0]) and tree.args[1].op == "index":
            shift, depth = int(tree.args[0].data), tree.args[1].data
            return lambda frame: frame.indices[depth] + shift
        first, rest = _whole(tree.args[0]), _whole(Node("add", tree.args[1:]) if tree.args[2:] else tree.args[1])
        return lambda frame: first(frame) + rest(frame)
    function = compiled(tree)

    def checked(frame: Frame) -> int:
        value = function(frame)
        if not isinstance(value, fmpq) or value.q != 1:
            raise InputError(f"{tree.source} is used as a time, but {text(value)} is not a whole number.")
        return int(value.p)

    return checked


def _is_integer(tree: Node) -> bool:
    return tree.op == "constant" and bool(tree.data.is_Integer)


def _time(tree: Node) -> Callable[[Frame], int]:
    """The step that a reading belongs to: R[t + 1] belongs to step t."""
    time, first = _whole(tree.args[0]), int(tree.op == "R")

    def step(frame: Frame) -> int:
        now = time(frame) - first
        if now < 0:
            raise Missing("the estimator reads a time before the start. An episode begins S[0], A[0], R[1], S[1].")
        return now

    return step


def _reading(tree: Node) -> Function:
    time, op, parameter = _time(tree), tree.op, tree.data

    def read(frame: Frame) -> Number:
        now = time(frame)
        if now >= len(frame.steps):
            return ZERO
        if op == "psi":
            return frame.setting.score(frame.steps[now].choice).get(parameter or frame.coordinate, ZERO)
        return frame.steps[now].reward if op == "R" else frame.returns[now]

    return read


def _name(tree: Node) -> Callable[[Frame], Name]:
    if tree.op == "name":
        return lambda frame: tree.data
    if tree.op not in ("S", "A"):
        function = compiled(tree)
        return lambda frame: as_key(function(frame))
    time = _time(tree)
    if tree.op == "S":
        return lambda frame: frame.setting.chain.law.states[frame.state(time(frame))]

    def action(frame: Frame) -> Name:
        now = time(frame)
        return frame.setting.chain.law.actions[frame.steps[now].choice] if now < len(frame.steps) else _NO_ACTION

    return action


def _numbered(tree: Node) -> Function:
    """A state or an action in arithmetic."""
    name = _name(tree)

    def value(frame: Frame) -> Number:
        found = name(frame)
        if found is _NO_ACTION:
            raise Missing("the estimator uses an action after the end, where there is none.")
        if isinstance(found, str) or not hasattr(found, "denominator"):
            raise InputError(f"the estimator uses {quoted(found)} as a number. Map it to one with table({{...}}).")
        return number(found)

    return value


def _table(tree: Node) -> Function:
    (slot, in_product), parts = tree.data, [_name(part) for part in tree.args]
    starts_with_state = tree.args[0].op == "S"

    def look_up(frame: Frame) -> Number:
        names = tuple([part(frame) for part in parts])
        if _NO_ACTION not in names:
            return frame.setting.entry(slot, names, starts_with_state)
        table = frame.setting.tables[slot]
        if table.after is None and in_product:
            raise Missing(
                f"a Product reads the table {table.name} after the end, where there is no action. "
                "Stop the Product at T - 1, or make the table with after=1."
            )
        return ZERO if table.after is None else table.after

    return look_up


def _product(factors: Iterable[Function], frame: Frame) -> Number:
    total: Number = ONE
    missing = None
    for factor in factors:
        try:
            total = total * factor(frame)
        except Missing as error:
            missing = error
    if missing and total:
        raise missing
    return total


def _mul(tree: Node) -> Function:
    parts = [compiled(part) for part in tree.args]
    return lambda frame: _product(parts, frame)


def _repeated(tree: Node) -> Function:
    if tree.args[1].op == "oo":
        # The path stands still after its end, and the closed form sums that tail.
        from verify.paths.moments import on_path

        return lambda frame: on_path(tree, frame)
    low, high, body, depth = _whole(tree.args[0]), _whole(tree.args[1]), compiled(tree.args[2]), tree.data

    def times(frame: Frame) -> range:
        first, last = low(frame), high(frame)
        if last - first > MOST_TERMS:
            raise InputError(f"{tree.source} has {last - first + 1:,} terms, past the limit of {MOST_TERMS:,}.")
        return range(first, last + 1)

    if tree.op == "sum":
        return lambda frame: sum([body(frame) for frame.indices[depth] in times(frame)], ZERO)
    return lambda frame: _product((body for frame.indices[depth] in times(frame)), frame)


def _cases(tree: Node) -> Function:
    parts = [compiled(part) for part in tree.args]

    def choose(frame: Frame) -> Number:
        for value, condition in zip(parts[::2], parts[1::2]):
            if condition(frame):
                return value(frame)
        raise InputError(f"no case of {tree.source} applies. End it with (0, True).")

    return choose


def _relation(tree: Node) -> Function:
    left, right = map(compiled, tree.args)
    return lambda frame: ONE if holds(left(frame) - right(frame), tree.data) else ZERO


def _junction(tree: Node) -> Function:
    """One part may settle it although another is missing, whatever order SymPy has put them in."""
    parts = [compiled(part if tree.op == "and" else Node("not", (part,))) for part in tree.args]
    return lambda frame: _product(parts, frame) if tree.op == "and" else 1 - _product(parts, frame)


_BUILDERS: dict[str, Callable[[Node], Function]] = {
    **dict.fromkeys(("R", "G", "psi"), _reading),
    **dict.fromkeys(("S", "A", "name"), _numbered),
    **dict.fromkeys(("sum", "product"), _repeated),
    **dict.fromkeys(("and", "or"), _junction),
    "table": _table,
    "mul": _mul,
    "cases": _cases,
    "relation": _relation,
    "alive": lambda tree: lambda frame: ONE if frame.steps else ZERO,
    "ended": lambda tree: lambda frame: ZERO if frame.steps else ONE,
}
