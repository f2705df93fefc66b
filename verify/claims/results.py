"""The report: plain data that crosses process boundaries, and of which every output format is a view."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["claim", "refuted", "cited"]
Status: TypeAlias = Literal["pass", "fail", "undecided", "error", "cited", "unrefuted"]
Outcome: TypeAlias = Literal["holds", "fails", "undecided", "error", "empty", "aside"]
"""On one instance. `empty`: there was nothing to compare. `aside`: it misses a hypothesis."""


@dataclass(frozen=True)
class Side:
    label: str
    """Such as `gradient of J`, or `left side`."""
    value: str
    """Exact and whole, so possibly long."""


@dataclass(frozen=True)
class PathTable:
    """The shortest trajectories behind an expectation."""

    label: str
    rows: tuple[tuple[str, str, str], ...]
    """Trajectory, mass, value."""
    rest: str
    """The mass of the trajectories not listed. "0" if the table is whole."""


@dataclass(frozen=True)
class Note:
    """A certificate or a trace."""

    title: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Working:
    """One comparison on one instance, with enough to check it by hand."""

    instance: str
    point: dict[str, str]
    """The values of the parameters, of gamma and of any free symbols."""
    place: str
    """Which part of the claim: `k = 0, t = 1, coordinate x`. May be empty."""
    left: Side
    relation: str
    """As claimed: one of == != < <= > >=."""
    right: Side
    holds: bool
    tables: tuple[PathTable, ...] = ()
    notes: tuple[Note, ...] = ()
    model: str | None = None
    """The instance as a TOML model file, unless it is very large."""


@dataclass(frozen=True)
class InstanceResult:
    name: str
    outcome: Outcome
    reason: str = ""


@dataclass(frozen=True)
class ClaimResult:
    id: str
    kind: Kind
    status: Status
    scope: str = ""
    """What the verdict covers. For a cited claim, the reason."""
    message: str = ""
    """Why it did not pass, where the working does not say. May have several lines."""
    line: int = 1
    doc: str = ""
    again: str = ""
    """The shell command that checks this claim alone."""
    instances: tuple[InstanceResult, ...] = ()
    working: Working | None = None
    """The counterexample if there is one. Otherwise, when detail was asked for, a comparison that held."""
    settled: bool = False
    """False only in a listing, and for a claim that an interrupted run did not finish."""
    saved: str | None = None
    """The file to which the counterexample was written."""
    defined_at: int | None = None
    """The first line of its function, or 0 if that is not in the module. None if it has no function."""


@dataclass(frozen=True)
class TheoremResult:
    name: str
    path: str
    """Relative to the working directory where the file lies below it."""
    title: str = ""
    doc: str = ""
    claims: tuple[ClaimResult, ...] = ()
    models: dict[str, str] = field(default_factory=dict)
    """When detail was asked for: each instance as a TOML model file, by name."""
    code: bytes = b""
    """The module's source, if it loads."""


@dataclass(frozen=True)
class Report:
    theorems: tuple[TheoremResult, ...]
    notes: tuple[str, ...] = ()
    """About the run as a whole: how a model's floats were read, or that it was interrupted."""

    @property
    def counts(self) -> Counter[Status]:
        return Counter(claim.status for theorem in self.theorems for claim in theorem.claims)

    @property
    def ok(self) -> bool:
        counts = self.counts
        return counts["pass"] > 0 and not (counts["fail"] or counts["undecided"] or counts["error"])
