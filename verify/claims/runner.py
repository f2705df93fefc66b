"""From targets to a report. The user's code runs in workers only, so nothing that it does can end the run early."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from verify.claims import checking
from verify.claims.checking import MODULE, Outline, UserModel
from verify.claims.modules import Source
from verify.claims.results import ClaimResult, Report, TheoremResult
from verify.claims.targets import Target, library, shown_path
from verify.claims.theorem import label_of
from verify.claims.workers import LocalWorkers, Lost, Task, Workers
from verify.errors import InputError
from verify.formats.source import ModelSource
from verify.model.law import suggestion

Progress = Callable[[int, int, str], None]
"""Called with the claims done, the claims in all, and what is being worked on."""
LEAST_LOADING_SECONDS = 20


@dataclass(frozen=True)
class Options:
    model: ModelSource | None = None
    seconds: float = 60
    """The time limit for each claim."""
    jobs: int | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler."""
    detail: bool = False
    """Whether to keep the working of passes, the models, and every instance that refutes a claim."""


@dataclass
class Entry:
    """A selected claim, with its result so far."""

    source: Source
    theorem: TheoremResult
    index: int
    result: ClaimResult
    is_foreign: bool
    """Whether it is an example of another model than that of `--model`."""

    @property
    def name(self) -> str:
        return f"{self.theorem.name}::{self.result.id}"

    def settle(self, result: ClaimResult | Lost) -> None:
        if isinstance(result, Lost):
            result = replace(self.result, status="undecided" if result.timed_out else "error", message=result.reason)
        self.result = replace(result, again=self.result.again, settled=True)


class Run:
    """The selected claims and the workers that check them."""

    def __init__(self, options: Options, workers: Workers) -> None:
        self.options, self.workers = options, workers
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self.model = UserModel(options.model, time.time_ns()) if options.model else None
        if self.model:
            self.notes += [f"{self.model.source.location}: {c}" for c in checking.read_model(self.model).changes]

    def select(self, targets: Sequence[Target]) -> None:
        sources = [Source.read(path) for path in dict.fromkeys(path for target in targets for path in target.paths)]
        seconds = max(self.options.seconds, LEAST_LOADING_SECONDS)
        tasks = (Task(checking.outline, (source, self.model, self.options.detail), seconds) for source in sources)
        outlines = self.workers.map(tasks)
        modules = {source.path: self._entries(source, outline) for source, outline in zip(sources, outlines)}
        chosen = set()
        for target in targets:
            offered = [entry for path in target.paths for entry in modules[path]]
            matching = [entry for entry in offered if _selects(target.selector, entry.result.id)]
            if not offered:
                raise InputError(f"{target.text.partition('::')[0]} holds no claims.")
            if not matching:
                ids = [entry.result.id for entry in offered]
                hint = suggestion(target.selector, [*ids, *map(label_of, ids)])
                raise InputError(f"{target.text} selects no claim.{hint}")
            chosen |= {id(entry) for entry in matching if target.selector or not entry.is_foreign}
        self.entries = [entry for entries in modules.values() for entry in entries if id(entry) in chosen]
        whole = dict.fromkeys(path for target in targets if not target.selector for path in target.paths)
        if skipped := [entry.name for path in whole for entry in modules[path] if id(entry) not in chosen]:
            self.notes.append(f"Skipped, as examples of another model: {', '.join(skipped)}. Name one to run it.")

    def _entries(self, source: Source, outline: Outline | Lost) -> list[Entry]:
        if isinstance(outline, Lost):
            outline = checking.unloaded(source, f"while loading, {outline.reason}")
        theorem = replace(outline.theorem, path=shown_path(source.path))
        return [
            Entry(source, theorem, i, replace(claim, again=self._command(theorem.path, claim.id)), i in outline.foreign)
            for i, claim in enumerate(theorem.claims)
        ]

    def _command(self, path: str, claim: str) -> str:
        # An installed library lies far away, and its modules have names.
        *flags, module = ["--library", Path(path).stem] if Path(path).parent == library() else [path]
        target = ("./" * module.startswith("-")) + (module if claim == MODULE else f"{module}::{claim}")
        model = ["--model", *self.options.model.arguments()] if self.options.model else []
        return shlex.join(["verify", "check", *flags, target, *model])

    @property
    def waiting(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.result.settled]

    def check_task(self, entry: Entry) -> Task[ClaimResult]:
        arguments = entry.source, entry.index, self.model, self.options.detail
        return Task(checking.check_claim, arguments, self.options.seconds)

    def report(self) -> Report:
        grouped: dict[Path, list[Entry]] = {}
        for entry in self.entries:
            grouped.setdefault(entry.source.path, []).append(entry)
        theorems = (replace(group[0].theorem, claims=tuple(e.result for e in group)) for group in grouped.values())
        return Report(tuple(theorems), tuple(self.notes))


def _selects(selector: str | None, claim: str) -> bool:
    return selector is None or claim == MODULE or selector in (claim, label_of(claim))


@contextmanager
def running(targets: Sequence[Target], options: Options) -> Iterator[Run]:
    """After the claims are selected, Ctrl-C ends the block and keeps the results so far."""
    if options.scheduler:
        from verify.claims.cluster import ClusterWorkers
    with ClusterWorkers(options.scheduler) if options.scheduler else LocalWorkers(options.jobs) as workers:
        run = Run(options, workers)
        run.select(targets)
        try:
            yield run
        except KeyboardInterrupt:
            run.notes.append("Interrupted: the claims that were not finished are undecided.")


def listing(targets: Sequence[Target], options: Options) -> Report:
    """The claims, unchecked: each is undecided, unless it is cited or its module has a fault."""
    with running(targets, options) as run:
        return run.report()


def check(targets: Sequence[Target], options: Options, progress: Progress = lambda *_: None) -> Report:
    with running(targets, options) as run:
        waiting = run.waiting
        results = run.workers.map(map(run.check_task, waiting))
        for done, entry in enumerate(waiting):
            progress(done, len(waiting), entry.name)
            entry.settle(next(results))
    return run.report()
