"""Theorems and examples: where a module states its claims."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from types import FrameType
from typing import Any, TypeVar

from verify.api.mdp import MDP
from verify.api.process import Process
from verify.claims.hypotheses import Hypothesis, hypotheses
from verify.claims.propositions import Proposition
from verify.claims.results import Kind
from verify.errors import InputError, Undecided
from verify.exact.ledger import Ledger, current

Statement = TypeVar("Statement", bound=Callable[[Any], Proposition])
REGISTRY = "__theorems__"
"""The global of a module that lists the Theorems and Examples made while it ran."""


def _unwritten(_: Any) -> Proposition:
    raise Undecided("this claim is still to be written.")


@dataclass(eq=False)
class Claim:
    id: str
    kind: Kind
    line: int
    given: tuple[Hypothesis, ...] = ()
    reason: str = ""
    statement: Callable[[Any], Proposition] = _unwritten
    background: Ledger = field(default_factory=current)
    """What the results that its module computed while loading assume."""
    caches: list[Callable[[], None]] = field(default_factory=list)
    """Each empties a cache of its module. A result from one would come without its conditions."""

    @property
    def is_written(self) -> bool:
        return self.statement is not _unwritten

    def state(self, statement: Statement) -> Statement:
        if self.is_written:
            raise InputError(f"the claim {self.id!r} already has a function.")
        self.statement = statement
        return statement


class Claims:
    """What a Theorem and an Example share."""

    def __init__(self, title: str, given: Any, document: str | PathLike[str] | None) -> None:
        self.title, self.given, self.document = str(title), hypotheses(given), document
        self.claims: list[Claim] = []
        frame = _module_frame()
        self.line = frame.f_lineno
        frame.f_globals.setdefault(REGISTRY, []).append(self)

    def claim(self, id: str, given: Any = ()) -> Callable[[Statement], Statement]:
        """Decorates a function from an instance to a proposition. `given` adds hypotheses for this claim."""
        return self._add(id, "claim", (*self.given, *hypotheses(given))).state

    def refuted(self, id: str, without: Any = (), given: Any = ()) -> Callable[[Statement], Statement]:
        """A claim that is false: it passes when a counterexample is found. `without` drops hypotheses."""
        dropped = hypotheses(without)
        for hypothesis in dropped:
            if hypothesis not in self.given:
                raise InputError(f"{id!r} drops {hypothesis.name}, which is not among the theorem's hypotheses.")
        return self._add(id, "refuted", (*(h for h in self.given if h not in dropped), *hypotheses(given))).state

    def cited(self, id: str, reason: str) -> None:
        """A definition or a general fact that no instance can check. It never counts as a pass."""
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"say why {id!r} is cited and not checked.")
        self._add(id, "cited", ()).reason = reason

    def todo(self, id: str) -> None:
        """A claim that is still to be written. It is undecided."""
        self._add(id, "claim", ())

    def _add(self, id: str, kind: Kind, given: tuple[Hypothesis, ...]) -> Claim:
        if not isinstance(id, str) or not id.strip():
            raise InputError('a claim needs an id, as in @theorem.claim("statement").')
        if any(claim.id == id for claim in self.claims):
            raise InputError(f"two claims have the id {id!r}. Add to one, as in '{label_of(id)}: second part'.")
        frame = _module_frame()
        if self not in frame.f_globals.get(REGISTRY, ()):
            raise InputError(f"{id!r} would never be checked: {self.title!r} belongs to another module. Make one here.")
        self.claims.append(Claim(id, kind, frame.f_lineno, given))
        return self.claims[-1]


class Theorem(Claims):
    """Claims about every MDP that meets `given`. They run on `instances` and on the built-in panel.

    `instances` is a list of processes, or `{name: process}`. `document` is the path of the source text, from the
    module's folder: each label in it must then have a claim or be cited.
    """

    def __init__(
        self,
        title: str,
        given: Any = (),
        instances: Iterable[MDP | Process] | Mapping[str, MDP | Process] = (),
        document: str | PathLike[str] | None = None,
    ) -> None:
        listed = [instances] if isinstance(instances, MDP | Process) else instances
        named = listed.items() if isinstance(listed, Mapping) else (("", subject) for subject in listed)
        self.instances = [(str(name), _subject(subject)) for name, subject in named]
        super().__init__(title, given, document)


class Example(Claims):
    """Claims about one model or process."""

    def __init__(self, title: str, m: MDP | Process, document: str | PathLike[str] | None = None) -> None:
        self.subject = _subject(m)
        super().__init__(title, (), document)


def label_of(id: str) -> str:
    """The document's label with which an id starts: `2.1` for `2.1: masses sum to one`."""
    return id.partition(":")[0].strip()


def _subject(value: Any) -> MDP | Process:
    if not isinstance(value, MDP | Process):
        raise InputError(f"an instance is an MDP or mdp.under(policy), not a {type(value).__name__}.")
    return value


def _module_frame() -> FrameType:
    """The module whose top level is running. A theorem that it only imports was made under another."""
    frame = inspect.currentframe()
    assert frame
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    return frame
