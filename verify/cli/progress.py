"""One line of progress on standard error, only on a terminal.

It is redrawn from the runner's callback. A live display would need a thread, and the workers are forked.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ERASE = "\r\x1b[K"


@contextmanager
def progress_line() -> Iterator[Callable[[int, int, str], None]]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda *_: None
        return
    from verify.formats.names import printable
    from verify.report.columns import clipped

    def show(done: int, total: int, work: str) -> None:
        # A line that wrapped could not be erased.
        room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        print(_ERASE + clipped(printable(f"[{done + 1}/{total}] {work}"), room), end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(_ERASE, end="", file=sys.stderr, flush=True)
