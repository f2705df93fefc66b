"""What a computation assumed and showed on its way, kept so that a verdict can state it.

SymPy results cannot carry their conditions, so the conditions go to the innermost open ledger instead. A ledger hands
all that it holds to the one around it when it closes.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from sympy import Expr
    from sympy.logic.boolalg import Boolean

    from verify.exact.numbers import Number

Result = TypeVar("Result")


@dataclass
class Ledger:
    outer: Ledger | None = None
    conditions: dict[Boolean, None] = field(default_factory=dict)
    """SymPy relations that the results assume, in the order met."""
    shown: dict[Expr, Number] = field(default_factory=dict)
    """Results handed out as SymPy expressions, and their denominators. Reading one back assumes nothing new."""
    workings: list[object] = field(default_factory=list)
    """Quantities, certificates and traces, for whoever explains the verdict."""

    def absorb(self, other: Ledger) -> None:
        self.conditions.update(other.conditions)
        self.shown.update(other.shown)
        self.workings.extend(other.workings)


_innermost: ContextVar[Ledger | None] = ContextVar("ledger", default=None)


def current() -> Ledger:
    """The innermost open ledger, or one that nobody reads."""
    return _innermost.get() or Ledger()


def _open() -> Iterator[Ledger]:
    ledger = _innermost.get()
    while ledger:
        yield ledger
        ledger = ledger.outer


@contextmanager
def recording(conditions: Iterable[Boolean] = (), *, apart: bool = False) -> Iterator[Ledger]:
    """Open a ledger that starts from `conditions`. One kept `apart` neither sees nor feeds those around it."""
    ledger = Ledger(None if apart else _innermost.get(), dict.fromkeys(conditions))
    token = _innermost.set(ledger)
    try:
        yield ledger
    finally:
        _innermost.reset(token)
        if ledger.outer:
            ledger.outer.absorb(ledger)


@contextmanager
def withheld() -> Iterator[list[Boolean]]:
    """Open a ledger whose conditions end up in the list that this gives, and not on the ledger around it."""
    conditions: list[Boolean] = []
    with recording() as ledger:
        try:
            yield conditions
        finally:
            conditions += ledger.conditions
            ledger.conditions.clear()
            ledger.shown.clear()  # Reading one of these back would assume those conditions without a word.


def assume(*conditions: Boolean) -> None:
    current().conditions.update(dict.fromkeys(conditions))


def assumed() -> list[Boolean]:
    """The conditions of every open ledger."""
    return list({condition: None for ledger in _open() for condition in ledger.conditions})


def shown() -> ChainMap[Expr, Number]:
    return ChainMap(*(ledger.shown for ledger in _open()))


def note(working: object) -> None:
    current().workings.append(working)


@dataclass(frozen=True)
class Narrowed:
    """What a result added to the conditions that were in force, such as what its series needs to converge."""

    conditions: tuple[Boolean, ...]


class Memo:
    """A cache of computations under fixed conditions. Every use of a result records what computing it recorded."""

    def __init__(self, conditions: Iterable[Boolean] = ()) -> None:
        self.conditions = dict.fromkeys(conditions)
        """The fixed conditions, then those that any result has added."""
        self._fixed = tuple(self.conditions)
        self._results: dict[Hashable, tuple[Any, Ledger]] = {}

    def __call__(self, key: Hashable | None, compute: Callable[[], Result]) -> Result:
        """The result for `key`. With None for a key, compute afresh and keep only the conditions."""
        entry = self._results.get(key)
        if entry is None:
            with recording(self._fixed, apart=True) as ledger:
                entry = compute(), ledger
            self.conditions.update(ledger.conditions)
            if key is not None:
                self._results[key] = entry
        if len(entry[1].conditions) > len(self._fixed):
            known = {*self._fixed, *assumed()}
            note(Narrowed(tuple(condition for condition in entry[1].conditions if condition not in known)))
        current().absorb(entry[1])
        result: Result = entry[0]
        return result
