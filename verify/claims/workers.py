"""Running tasks in other processes: on every core, and so that a time limit also stops a long FLINT call.

A task that is cut off, or whose process dies, gives a `Lost` in place of its result. Nothing is dropped.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, Protocol, Self, TypeVar

Result = TypeVar("Result")
LONGEST_WAIT = 3600.0


@dataclass(frozen=True)
class Task(Generic[Result]):
    """The function must be importable, and the arguments and the result must pickle."""

    function: Callable[..., Result]
    arguments: tuple[Any, ...]
    seconds: float


@dataclass(frozen=True)
class Lost:
    reason: str
    timed_out: bool = False


class Workers(Protocol):
    def map(self, tasks: Iterable[Task[Result]]) -> Iterator[Result | Lost]:
        """The results in the order of the tasks, which are drawn only as workers become free."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_one(workers: Workers, task: Task[Result]) -> Result | Lost:
    results = workers.map([task])
    return next(results)


class _Worker:
    def __init__(self, others: Iterable[_Worker], fork: bool) -> None:
        context = multiprocessing.get_context("fork" if fork else "spawn")
        self.pipe, far = context.Pipe()
        inherited = [self.pipe, *(other.pipe for other in others)] if fork else []
        self.process = context.Process(target=_serve, args=(far, inherited), daemon=True)  # type: ignore[attr-defined]
        self.process.start()
        far.close()

    def start(self, place: int, task: Task[Any]) -> None:
        self.place, self.seconds, self.deadline = place, task.seconds, time.monotonic() + task.seconds
        with suppress(OSError):  # If it has died, reading the result says so.
            self.pipe.send(task)

    def result(self) -> Any:
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv()
        late = time.monotonic() >= self.deadline
        self.process.join(0 if late else 1)
        code = self.process.exitcode
        self.stop()
        if late:
            return Lost(f"it took more than the time limit of {self.seconds:g} s. Raise it with --timeout.", True)
        return Lost(f"the process that ran it ended with exit status {code}.")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class LocalWorkers:
    """A fork inherits SymPy, which takes longer to import than most claims take to check. It is safe on Linux alone."""

    def __init__(self, jobs: int | None = None, fork: bool = sys.platform == "linux") -> None:
        self.jobs, self.fork = jobs or cores(), fork
        self.idle: list[_Worker] = []
        self.busy: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.idle + self.busy:
            worker.stop()
        self.idle, self.busy = [], []

    def map(self, tasks: Iterable[Task[Result]]) -> Iterator[Result | Lost]:
        for worker in self.busy:  # Left by a caller who had seen enough.
            worker.stop()
        self.busy = []
        waiting, turn = enumerate(tasks), 0
        done: dict[int, Result | Lost] = {}
        while True:
            while len(self.busy) < self.jobs and (item := next(waiting, None)):
                self.busy.append(self.idle.pop() if self.idle else _Worker(self.busy, self.fork))
                self.busy[-1].start(*item)
            while turn in done:
                yield done.pop(turn)
                turn += 1
            if not self.busy:
                return
            patience = min(LONGEST_WAIT, *(worker.deadline - time.monotonic() for worker in self.busy))
            ready = wait([worker.pipe for worker in self.busy], max(patience, 0))
            for worker in [w for w in self.busy if w.pipe in ready or time.monotonic() >= w.deadline]:
                done[worker.place] = worker.result()
                self.busy.remove(worker)
                if not worker.pipe.closed:
                    self.idle.append(worker)


def _serve(pipe: Connection, inherited: list[Connection]) -> None:
    for other in inherited:
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with_parent()
    # Standard output belongs to the report, so what a module prints goes to standard error.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with suppress(EOFError, OSError):
        while True:
            task = pipe.recv()
            _stop_after(task.seconds + 5)
            try:
                pipe.send(task.function(*task.arguments))
            except Exception as error:
                pipe.send(Lost(f"the verifier itself failed: {error!r}"))
            _stop_after(0)


def _end_with_parent() -> None:
    """Have the kernel end this process, even inside FLINT, once the pipe that only the parent keeps open closes."""
    if sys.platform == "linux" and (parent := multiprocessing.parent_process()):
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, fcntl.fcntl(parent.sentinel, fcntl.F_GETFL) | os.O_ASYNC)


def _stop_after(seconds: float) -> None:
    """The parent enforces the time limit. On any system, this ends a worker whose parent was killed."""
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(min(seconds, 2**30)))
