"""`pytest --theorems [PATH]`: one test for each claim, beside a project's own tests.

pytest loads this module in every run. Without the option it imports nothing more and registers nothing. It is
installed as the top-level module `pytest_mdp_verify`, so that loading it does not import `verify`.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from verify.claims.runner import Entry, Run


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mdp-verify", "claims about finite MDPs")
    group.addoption(
        "--theorems",
        action="append",
        nargs="?",
        const="theorems",
        metavar="PATH",
        help="Add a test for each claim in this verify check target: ./theorems if left out.",
    )
    group.addoption("--theorems-timeout", type=float, default=60, metavar="SECONDS", help="The limit for each claim.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("theorems"):
        config.pluginmanager.register(Theorems(config))


@contextmanager
def _as_usage_error() -> Iterator[None]:
    from verify.errors import VerifyError
    from verify.report.words import paragraph

    try:
        yield
    except (VerifyError, OSError) as error:
        raise pytest.UsageError(f"--theorems: {paragraph(str(error))}") from None


class Theorems:
    def __init__(self, config: pytest.Config) -> None:
        from verify.claims.targets import resolve

        self.seconds = config.getoption("theorems_timeout")
        if not 0 < self.seconds < float("inf"):
            raise pytest.UsageError("--theorems-timeout must be a positive number of seconds.")
        with _as_usage_error():
            self.targets = resolve(config.getoption("theorems"))
        self.open = ExitStack()
        config.add_cleanup(self.open.close)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result.extend(self._modules(collector))
        return report

    def _modules(self, session: pytest.Session) -> Iterator[Module]:
        from verify.claims.runner import Options, running

        with _as_usage_error():
            run = self.open.enter_context(running(self.targets, Options(seconds=self.seconds, jobs=1)))
        if all(entry.result.status == "cited" for entry in run.entries):
            raise pytest.UsageError("--theorems: every claim is cited, so none can pass.")
        for path, group in groupby(run.entries, lambda entry: entry.source.path):
            root = session.config.rootpath
            name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
            yield Module.from_parent(session, path=path, nodeid=name, run=run, entries=list(group))


class Module(pytest.File):
    def __init__(self, *, run: Run, entries: list[Entry], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.run, self.entries = run, entries

    def collect(self) -> Iterator[Claim]:
        from verify.formats.names import printable

        for entry in self.entries:
            item = Claim.from_parent(self, name=printable(entry.result.id), run=self.run, entry=entry)
            if entry.result.status == "cited":
                item.add_marker(pytest.mark.skip(reason=f"cited: {printable(entry.result.scope)}"))
            yield item


class Claim(pytest.Item):
    def __init__(self, *, run: Run, entry: Entry, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.run, self.entry = run, entry

    def runtest(self) -> None:
        from verify.formats.names import printable
        from verify.report.working import failure

        entry = self.entry
        if not entry.result.settled:
            (result,) = self.run.workers.map([self.run.check_task(entry)])
            entry.settle(result)
        if entry.result.status != "pass":
            pytest.fail("\n".join(failure(entry.theorem, entry.result)), pytrace=False)
        self.user_properties.append(("scope", printable(entry.result.scope)))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.entry.result.line - 1, self.name
