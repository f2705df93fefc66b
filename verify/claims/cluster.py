"""The same tasks on a Dask cluster, whose workers must have this package installed."""

from __future__ import annotations

import multiprocessing
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Self, TypeVar

from verify.claims.workers import LocalWorkers, Lost, Task, run_one
from verify.errors import InputError

Result = TypeVar("Result")
PATIENCE = 30
"""Seconds to wait for a scheduler, and for a worker when the cluster has none."""
_thread = threading.local()


class ClusterWorkers:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install this package with its extra: [dask].") from None
        try:
            self.client: Any = Client(address, timeout=PATIENCE / 3, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def map(self, tasks: Iterable[Task[Result]]) -> Iterator[Result | Lost]:
        # Dask runs the task of a worker that died again on another, and gives up only on a task that kills several.
        futures = (self.client.submit(_isolated, task, pure=False) for task in tasks)
        ahead = deque(islice(futures, 8 * max(1, sum(self.client.nthreads().values()))))
        while ahead:
            yield self._result(ahead.popleft())
            ahead.extend(islice(futures, 1))

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=PATIENCE)
            except TimeoutError:
                if not self.client.nthreads():
                    raise InputError(f"the cluster has had no worker for {PATIENCE} s.") from None
            except Exception as error:
                return Lost(f"the cluster could not run it: {error!r}")


def _isolated(task: Task[Result]) -> Result | Lost:
    """Dask cannot stop a thread, so each of its threads hands its tasks to a process that can be stopped."""
    if not hasattr(_thread, "workers"):
        multiprocessing.current_process().daemon = False  # Or it may have no children.
        _thread.workers = LocalWorkers(1, fork=False)
    return run_one(_thread.workers, task)
