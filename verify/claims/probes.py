"""The tasks that a worker runs for `verify search`. Each tries one claim on some models, and reports what it saw."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from verify.claims.boundary import obstacle
from verify.claims.checking import trouble_text
from verify.claims.explain import explain, model_text
from verify.claims.generic import Shape, generic
from verify.claims.hypotheses import full_support
from verify.claims.instance import Instance
from verify.claims.modules import Source, load
from verify.claims.replay import examine_and_replay
from verify.claims.results import Outcome, Working
from verify.claims.scope import added_conditions, cut_lengths
from verify.claims.sketch import Sketch, sketch_of
from verify.claims.strategies import sketches
from verify.claims.theorem import Claim, Theorem
from verify.claims.verdict import Finding, examine
from verify.errors import VerifyError
from verify.exact.symbolic import allowance

PROOF_TERMS = 60_000_000
"""The allowance for one generic MDP, which keeps its polynomials within a few gigabytes."""
MOST_SHRINKS = 150
"""Hypothesis makes the large cuts in its first steps, and `Sketch.simpler` finishes far sooner than it would."""


class _Enough(BaseException):
    """Ends Hypothesis's shrinking, which would take an ordinary exception for another failure."""


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    counterexample: Working | None = None
    rows: int = 0
    """Of the counterexample."""
    trouble: dict[Outcome, str] = field(default_factory=dict)
    """The first error, and the first undecided case."""
    conditional: bool = False
    """Whether the claim held only under conditions on its own symbols."""
    lengths: set[int] = field(default_factory=set)
    """At which it cut paths off."""

    def add(self, other: Tally) -> None:
        self.outcomes += other.outcomes
        self.trouble = other.trouble | self.trouble
        self.conditional |= other.conditional
        self.lengths |= other.lengths
        if other.counterexample and (not self.counterexample or other.rows < self.rows):
            self.counterexample, self.rows = other.counterexample, other.rows


@dataclass(frozen=True)
class Proof:
    """What became of a claim on one generic MDP."""

    outcome: Outcome
    obstacle: str = ""
    conditions: tuple[str, ...] = ()
    refutation: Tally | None = None


class _Probe:
    def __init__(self, source: Source, index: int) -> None:
        self.module = load(source)
        self.owner, self.claim = self.module.claims[index]
        self.tally = Tally()

    def fails(self, instance: Instance) -> Finding | None:
        finding = examine_and_replay(self.claim, instance)
        self.tally.outcomes[finding.outcome] += 1
        if finding.outcome in ("error", "undecided") and finding.outcome not in self.tally.trouble:
            cause = trouble_text(finding, str(self.module.path))
            self.tally.trouble[finding.outcome] = f"{cause}\n{model_text(instance) or ''}".strip()
        if finding.outcome == "holds":
            self.tally.conditional |= bool(finding.conditions)
            self.tally.lengths |= cut_lengths([*finding.workings, *self.claim.background.workings])
        return finding if finding.outcome == "fails" else None

    def keep(self, finding: Finding) -> Tally:
        """Keep the simplest failure that this one leads to."""
        sketch = sketch_of(finding.instance)
        finding = (sketch and _shrunk(self.claim, sketch)) or finding
        self.tally.outcomes["fails"] = 1
        self.tally.counterexample, self.tally.rows = explain(finding), len(finding.instance.model.law.targets)
        return self.tally


def _shrunk(claim: Claim, sketch: Sketch) -> Finding | None:
    """The failure on a sketch that no single step simplifies, found afresh on that sketch."""
    found = None
    candidates = iter([sketch])
    while candidate := next(candidates, None):
        finding = examine(claim, candidate.instance())
        if finding.outcome == "fails":
            found, candidates = finding, candidate.simpler()
    return found


def is_general(source: Source, index: int) -> bool:
    """Whether the claim is about every MDP, and not about one example."""
    return isinstance(load(source).claims[index][0], Theorem)


def try_known(source: Source, index: int) -> Tally:
    """The claim's own instances, and the panel."""
    probe = _Probe(source, index)
    failure = next(filter(None, map(probe.fails, probe.module.instances[probe.owner])), None)
    return probe.keep(failure) if failure else probe.tally


def try_small(source: Source, index: int, batch: Sequence[Sketch]) -> Tally:
    probe = _Probe(source, index)
    failure = next(filter(None, (probe.fails(sketch.instance()) for sketch in batch)), None)
    return probe.keep(failure) if failure else probe.tally


def try_random(source: Source, index: int, states: int, actions: int, seed: int, count: int) -> Tally:
    from hypothesis import HealthCheck, Phase, find, settings
    from hypothesis.errors import NoSuchExample

    probe = _Probe(source, index)
    seen: set[Sketch] = set()
    failures: dict[Sketch, Finding] = {}
    shrinks = iter(range(MOST_SHRINKS))

    def fails(sketch: Sketch) -> bool:
        if failures and next(shrinks, None) is None:
            raise _Enough
        if sketch not in seen and (failure := probe.fails(sketch.instance())):
            failures[sketch] = failure
        seen.add(sketch)
        return sketch in failures

    phases = Phase.generate, Phase.shrink
    plan = settings(
        max_examples=count, database=None, deadline=None, phases=phases, suppress_health_check=list(HealthCheck)
    )
    with suppress(NoSuchExample, _Enough):
        find(sketches(states, actions), fails, settings=plan, random=Random(seed))
    return probe.keep(failures[min(failures, key=lambda sketch: sketch.rows)]) if failures else probe.tally


def try_generic(source: Source, index: int, shape: Sequence[Shape]) -> Proof:
    probe, instance = _Probe(source, index), generic(shape)
    with allowance(PROOF_TERMS):
        finding = examine_and_replay(probe.claim, instance)
    if finding.outcome == "fails":
        return Proof("fails", refutation=probe.keep(finding))
    if finding.outcome in ("holds", "empty"):
        return Proof(finding.outcome, obstacle(probe.claim, finding), tuple(added_conditions(finding)))
    # Whatever its masses, a model of this shape has an action that its policy never takes.
    if full_support in probe.claim.given and any(state.taken < state.actions for state in shape):
        return Proof("empty")
    cause = str(finding.error) if isinstance(finding.error, VerifyError) else "the claim raises an error"
    return Proof(finding.outcome, f"it misses {finding.reason}" if finding.outcome == "aside" else cause.rstrip("."))
