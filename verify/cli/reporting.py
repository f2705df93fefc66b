"""What the commands that run claims share: their options, where the report goes, and the exit status."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from verify.errors import InputError

if TYPE_CHECKING:
    from verify.claims.results import Report

STDOUT = "-"
_INPUTS = (".py", ".toml", ".csv", ".tsv")


def seconds(value: float) -> float:
    if not 0 < value < math.inf:
        raise typer.BadParameter("it must be a positive number of seconds.")
    return value


Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TARGET]...",
        help="A path, or a name in ./theorems or the library. TARGET::CLAIM picks an id or a label.",
        show_default=False,
    ),
]
Library = Annotated[bool, typer.Option("--library", help="Use the bundled theorems.")]
Json = Annotated[str | None, typer.Option("--json", metavar="FILE", help="Write JSON; - is standard output.")]
Junit = Annotated[str | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]
Html = Annotated[str | None, typer.Option("--html", metavar="FILE", help="Write one self-contained page.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show whole scopes, and the working of every claim.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, max=1024, metavar="N", help="Processes to use. One a core if left out."),
]
Timeout = Annotated[
    float, typer.Option("--timeout", metavar="SECONDS", callback=seconds, help="The time limit for each claim.")
]
Scheduler = Annotated[str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]


class ReportCommand(TyperCommand):
    """`--json` with no FILE after it means standard output, as it does for `verify solve`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [
            f"--json={STDOUT}" if word == "--json" and after.startswith("-") and after != STDOUT else word
            for word, after in zip(args, [*args[1:], "--"])
        ]
        return super().parse_args(ctx, words)


@dataclass(frozen=True)
class Outputs:
    """Where each format goes. A place that cannot be written is refused here, before the run."""

    json: str | None = None
    junit: str | None = None
    html: str | None = None

    def __post_init__(self) -> None:
        taken: dict[str, str] = {}
        for format, path in self.wanted.items():
            place = path if path == STDOUT else os.path.realpath(path)
            if taken.setdefault(place, format) != format and place != os.devnull:
                raise InputError(f"--{taken[place]} and --{format} both write to {path}. Give each its own file.")
            if path != STDOUT:
                _check_file(f"--{format}", path)

    @property
    def wanted(self) -> dict[str, str]:
        return {format: path for format, path in vars(self).items() if path is not None}

    def spare(self, model: str) -> None:
        for format, path in self.wanted.items():
            if os.path.realpath(path) == os.path.realpath(model):
                raise InputError(f"--{format} would replace the model {model}. Name another file.")

    @property
    def takes_stdout(self) -> bool:
        return any(path == STDOUT or _is_stdout(path) for path in self.wanted.values())

    def write(self, text: str, render: Callable[[str], str]) -> None:
        """`text` comes first, so that a disk that fills up does not cost the verdicts too."""
        from verify.formats.files import replace_file

        try:
            if not self.takes_stdout:
                sys.stdout.write(text)
        finally:  # A reader such as `head` may close the pipe.
            for format, path in self.wanted.items():
                if path == STDOUT or _is_stdout(path):
                    sys.stdout.buffer.write(render(format).encode())
                    sys.stdout.buffer.flush()
                else:
                    replace_file(path, render(format))


def _is_stdout(path: str) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(sys.stdout.fileno()))
    except (OSError, ValueError):
        return False


def _check_file(option: str, path: str) -> None:
    if Path(path).suffix.lower() in _INPUTS or "::" in path or _names_a_theorem(path):
        raise InputError(
            f"{option} takes the file to write, and {path} looks like an input. Write {option} FILE, or -."
        )
    if os.path.isdir(path) or not os.path.basename(path):
        raise InputError(f"{option} needs the name of a file, and {path or '.'} is a folder.")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"{option}: there is no permission to write {path}.")
    if os.path.isfile(path) or not os.path.exists(path):
        check_folder(option, Path(os.path.realpath(path)).parent)


def _names_a_theorem(word: str) -> bool:
    """As in `verify check --html draft`, which would check everything and write a file named draft."""
    from verify.claims.targets import LOCAL, library

    return any(path.stem == word for folder in (LOCAL, library()) for path in folder.rglob("*.py"))


def check_folder(option: str, folder: Path) -> None:
    """That files can be made in a folder, which need not exist yet."""
    from tempfile import TemporaryFile

    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{option}: cannot write in {nearest}: {error.strerror}.") from None


def use_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def finish(report: Report, outputs: Outputs, verbose: bool, searched: bool = False) -> NoReturn:
    from verify.report.annotations import as_annotations, inert
    from verify.report.terminal import Style, as_text

    text = as_text(report, Style(use_colour(), verbose, searched))
    on_github = os.environ.get("GITHUB_ACTIONS") == "true"
    outputs.write(inert(text) if on_github else text, lambda format: _render(report, format))
    if on_github:
        # The runner reads commands from both streams.
        stream = sys.stderr if outputs.takes_stdout else sys.stdout
        stream.write(as_annotations(report, Path(os.environ.get("GITHUB_WORKSPACE", "."))))
    raise typer.Exit(0 if report.ok else 1)


def _render(report: Report, format: str) -> str:
    if format == "json":
        from verify.report.json import as_json

        return as_json(report)
    if format == "junit":
        from verify.report.junit import as_junit

        return as_junit(report)
    from verify.report.html import as_html

    return as_html(report)
