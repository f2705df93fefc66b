"""What public objects leave on the ledger, so that a report can show where each side of a claim came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from verify.exact.numbers import Number

if TYPE_CHECKING:
    from verify.api.process import Process


@dataclass(frozen=True, eq=False)
class Source:
    """What a result is."""

    name: str | Callable[[], str]
    """Such as `gradient of J`. Printing an expression is slow and seldom needed, so it may be put off."""
    process: Process | None = None
    estimator: Any = None
    """What was summed over the trajectories of `process`, one episode at a time."""

    @property
    def label(self) -> str:
        return self.name if isinstance(self.name, str) else self.name()


@dataclass(frozen=True, eq=False)
class Quantity:
    """A result that was handed out: a whole one, or the entry of a vector at a key."""

    value: object
    source: Source
    key: tuple[Any] | tuple[()] = ()


@dataclass(frozen=True, eq=False)
class Unexamined:
    """Trajectories were handed out up to a length only. The scope of a pass must say so."""

    length: int
    mass: Number


@dataclass(frozen=True, eq=False)
class Certificate:
    """Working to show on request: an envelope, a trace, a proof of convergence."""

    title: str
    lines: Callable[[], Sequence[str]]
