"""`verify search`: a smallest counterexample, or an account of the models that hold none.

A claim meets its own instances and the panel, then small models in order of size, then the generic MDPs, then random
models. The amount of each is a count, so the report is the same on any number of cores unless the time budget cuts in.
"""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, takewhile
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from verify.claims import enumeration, probes
from verify.claims.generic import full, shapes
from verify.claims.plan import Plan
from verify.claims.probes import Proof, Tally
from verify.claims.results import ClaimResult, Outcome, Report
from verify.claims.runner import Entry, Options, Progress, Run, running
from verify.claims.targets import Target
from verify.claims.verdict import verdict
from verify.claims.workers import Lost, Task, run_one
from verify.errors import InputError
from verify.formats.files import replace_file

Result = TypeVar("Result")
BATCH = 50
MOST_STATES, MOST_ACTIONS = 8, 6


def search(targets: Sequence[Target], options: Options, plan: Plan, progress: Progress = lambda *_: None) -> Report:
    if plan.states > MOST_STATES or plan.actions > MOST_ACTIONS:
        raise InputError(f"a search goes up to {MOST_STATES} states and {MOST_ACTIONS} actions.")
    if options.model:
        raise InputError("search makes its own models. To run the claims on yours, use verify check --model.")
    if plan.save:
        plan.save.mkdir(parents=True, exist_ok=True)
    with running(targets, options) as run:
        waiting = run.waiting
        for done, entry in enumerate(waiting):
            name = entry.name

            def say(stage: str, done: int = done, name: str = name) -> None:
                progress(done, len(waiting), f"{name}: {stage}")

            _Search(run, entry, plan, say).settle()
    if plan.save:
        _save(run.entries, plan.save)
    # What only a search finds, `verify check` would not find again.
    changed = "".join(f" --{name} {x}" for name, x in vars(plan).items() if name != "save" and x != getattr(Plan, name))
    for entry in run.entries:
        if not entry.result.saved:
            entry.result = replace(entry.result, again=entry.result.again.replace("check", "search", 1) + changed)
    return run.report()


class _Search:
    """For one claim."""

    def __init__(self, run: Run, entry: Entry, plan: Plan, say: Callable[[str], None]) -> None:
        self.run, self.entry, self.plan, self.say = run, entry, plan, say
        self.deadline = time.monotonic() + plan.budget
        self.known, self.enumerated, self.drawn, self.total = Tally(), Tally(), Tally(), Tally()
        self.proofs: list[tuple[int, int, Proof]] = []
        """For each size n by m, in order, whose shapes are all settled: the weakest of their proofs."""
        self.unproved = ""
        self.cut = False

    def settle(self) -> None:
        general = run_one(self.run.workers, self._task(probes.is_general))
        if general is not True:
            self.entry.settle(run_one(self.run.workers, self.run.check_task(self.entry)))
            return
        try:
            self._explore()
        except KeyboardInterrupt:
            self.cut = True
            result = self._result()
            if not self.total.counterexample:
                result = replace(result, status="undecided", message="the search was interrupted.")
            self.entry.settle(result)
            raise
        self.entry.settle(self._result())

    def _explore(self) -> None:
        plan = self.plan
        self.say("its instances")
        self._gather(self.known, self.run.workers.map([self._task(probes.try_known)]))
        # After a failure, only a model of fewer rows is of interest.
        limit = self.total.rows if self.total.counterexample else inf
        listed = islice(enumeration.small_models(plan.states, plan.actions), plan.models)
        small = takewhile(lambda sketch: sketch.rows < limit, listed)
        batches = ((batch,) for batch in iter(lambda: list(islice(small, BATCH)), []))
        self._gather(self.enumerated, self._within_budget(probes.try_small, batches))
        if not self.total.counterexample:
            self._prove()
        if not self.total.counterexample:
            counts = enumerate(min(BATCH, plan.random - i) for i in range(0, plan.random, BATCH))
            draws = ((plan.states + 2, plan.actions + 1, plan.seed * 1_000_003 + i, n) for i, n in counts)
            self._gather(self.drawn, self._within_budget(probes.try_random, draws))

    def _task(self, function: Callable[..., Result], *arguments: Any, seconds: float | None = None) -> Task[Result]:
        return Task(function, (self.entry.source, self.entry.index, *arguments), seconds or self.run.options.seconds)

    def _within_budget(
        self, function: Callable[..., Result], calls: Iterable[Sequence[Any]]
    ) -> Iterator[Result | Lost]:
        """The results, until the budget runs out. Running out of it is no fault, unlike passing the time limit."""
        limit = self.run.options.seconds

        def tasks() -> Iterator[Task[Result]]:
            for arguments in calls:
                left = self.deadline - time.monotonic()
                if left <= 0:
                    self.cut = True
                    return
                yield self._task(function, *arguments, seconds=min(left, limit))

        for result in self.run.workers.map(tasks()):
            if isinstance(result, Lost) and result.timed_out and time.monotonic() >= self.deadline:
                self.cut = True
                return
            yield result

    def _gather(self, stage: Tally, results: Iterable[Tally | Lost]) -> None:
        for result in results:
            tally = _lost(result) if isinstance(result, Lost) else result
            stage.add(tally)
            self.total.add(tally)
            self.say(f"{self.total.outcomes.total()} models")
            if tally.counterexample or isinstance(result, Lost):
                return

    def _prove(self) -> None:
        """Size by size, so that a size which is out of reach leaves the smaller ones proved."""
        plan, seen, weakest = self.plan, set(), Proof("empty")
        for size in range(1, max(plan.states, plan.actions) + 1):
            states, actions = min(size, plan.states), min(max(size, 2), plan.actions)
            self.say(f"the generic MDPs up to {states} by {actions}")
            # The full shape first: it takes longest, and is the likeliest to fail.
            new = [s for s in dict.fromkeys([full(states, actions), *shapes(states, actions)]) if s not in seen]
            seen.update(new)
            results = self._within_budget(probes.try_generic, ((shape,) for shape in new))
            for _ in new:
                proof = next(results, Lost("the time budget ran out", timed_out=True))
                if isinstance(proof, Lost) and not proof.timed_out:
                    self.total.add(_lost(proof))
                elif isinstance(proof, Proof) and proof.refutation:
                    self.total.add(proof.refutation)
                if isinstance(proof, Lost) or proof.outcome not in ("holds", "empty"):
                    cause = "it did not finish" if isinstance(proof, Lost) else proof.obstacle
                    self.unproved = self.unproved or f"no proof on the generic {states} by {actions} MDP: {cause}"
                    # A larger one may yet meet the hypotheses, and fail.
                    if isinstance(proof, Lost) or proof.outcome != "aside":
                        return
                    break
                weakest = _weaker(weakest, proof)
            if weakest.outcome == "holds" and not self.unproved:
                self.proofs.append((states, actions, weakest))

    def _result(self) -> ClaimResult:
        pending, total = self.entry.result, self.total
        status = verdict(pending.kind, total.outcomes)
        if total.counterexample:
            found = f"{'refuted by' if pending.kind == 'refuted' else 'fails on'} {total.counterexample.instance}"
            return replace(
                pending, status=status, scope=f"{found}; {self._minimal()}", message="", working=total.counterexample
            )
        message = total.trouble.get("error") or total.trouble.get("undecided") or ""
        if not message and status != "pass":
            message = "no counterexample was found." if total.outcomes["holds"] else "no model was left to check."
        return replace(pending, status=status, scope=self._covered(), message=message)

    @cached_property
    def _complete_rows(self) -> int:
        """Every small model with up to this many rows was tried, and the claim did not fail on it."""
        tried = self.enumerated.outcomes.total() - self.enumerated.outcomes["fails"]
        return 0 if self.enumerated.trouble else enumeration.complete_rows(self.plan.states, self.plan.actions, tried)

    @property
    def _class(self) -> str:
        return f"{_size(self.plan.states, self.plan.actions)}, {enumeration.CLASS}"

    def _minimal(self) -> str:
        if self._complete_rows >= self.total.rows - 1:
            return f"minimal: none has fewer rows in the class searched ({self._class})"
        return "shrunk, but not known to be minimal"

    def _covered(self) -> str:
        clauses = [_proved(*self.proofs[-1])] if self.proofs and not self.total.trouble else []
        stages = (self.known, "instance"), (self.enumerated, "small model"), (self.drawn, "random model")
        counts = ", ".join(_counted(stage.outcomes["holds"], name) for stage, name in stages if stage.outcomes["holds"])
        clauses.append(f"no counterexample among {counts or '0 models'}")
        if self._complete_rows:
            clauses[-1] += (
                f", which include all of up to {_counted(self._complete_rows, 'row')} in the class ({self._class})"
            )
        outcomes = self.total.outcomes
        clauses += [f"{outcomes['aside']} more missed the hypotheses"] * bool(outcomes["aside"])
        clauses += [f"{outcomes['empty']} more had nothing to compare"] * bool(outcomes["empty"])
        clauses += ["symbolic results hold under their conditions, which verify check prints"] * self.total.conditional
        clauses += [f"paths of up to {length} steps only" for length in sorted(self.total.lengths)]
        clauses += [self.unproved] * bool(self.unproved) + ["stopped early"] * self.cut
        return "; ".join(clauses)


def _lost(lost: Lost) -> Tally:
    tally = Tally()
    outcome: Outcome = "undecided" if lost.timed_out else "error"
    tally.outcomes[outcome], tally.trouble[outcome] = 1, lost.reason
    return tally


def _weaker(first: Proof, second: Proof) -> Proof:
    conditions = tuple(dict.fromkeys(first.conditions + second.conditions))
    outcome: Outcome = "holds" if "holds" in (first.outcome, second.outcome) else "empty"
    return Proof(outcome, first.obstacle or second.obstacle, conditions)


def _size(states: int, actions: int) -> str:
    return f"up to {_counted(states, 'state')} and {_counted(actions, 'action')}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _proved(states: int, actions: int, proof: Proof) -> str:
    if not proof.obstacle:
        return (
            f"every MDP with {_size(states, actions)} that meets the hypotheses, up to relabelling, assuming one start "
            "state, one end besides those states, one reward for each transition and a tabular policy"
        )
    conditions = ", ".join(proof.conditions)
    return (
        f"the generic MDPs of {_size(states, actions)}{', at generic values' * ('branches' in proof.obstacle)}, "
        f"where every transition mass is positive{f' and {conditions}' * bool(conditions)} "
        f"(not at zero masses, since {proof.obstacle})"
    )


def _save(entries: Sequence[Entry], folder: Path) -> None:
    """One model for each failed claim. A file that holds anything else is left alone."""
    for entry in entries:
        result = entry.result
        if result.status == "fail" and result.working and result.working.model:
            stem = re.sub(r"[^\w.]+", "-", f"{entry.theorem.name}-{result.id}").strip("-.")[:80]
            text, path, copies = result.working.model, folder / f"{stem}.toml", 1
            while path.exists() and path.read_bytes() != text.encode():
                copies += 1
                path = folder / f"{stem}-{copies}.toml"
            replace_file(path, text)
            entry.result = replace(result, saved=str(path), again=f"{result.again} --model {shlex.quote(str(path))}")
