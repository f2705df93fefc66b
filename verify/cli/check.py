"""`verify check`."""

from __future__ import annotations

from typing import Annotated

import typer

from verify.cli import reporting as shared
from verify.cli.app import app
from verify.cli.options import Gamma, Options, Rounding, Start, Terminal, model_source
from verify.cli.progress import progress_line
from verify.errors import InputError


@app.command(cls=shared.ReportCommand)
def check(
    targets: shared.Targets = None,
    library: shared.Library = False,
    json: shared.Json = None,
    junit: shared.Junit = None,
    html: shared.Html = None,
    verbose: shared.Verbose = False,
    jobs: shared.Jobs = None,
    timeout: shared.Timeout = 60,
    scheduler: shared.Scheduler = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Run the claims on this .toml or .csv file, or gym:ID, alone."),
    ] = None,
    gamma: Gamma = None,
    start: Start = None,
    terminal: Terminal = None,
    option: Options = None,
    rounding: Rounding = None,
) -> None:
    """Give an exact verdict on each claim. With no target, on those in ./theorems."""
    settings = {"--gamma": gamma, "--start": start, "--terminal": terminal, "--option": option, "--round": rounding}
    if model is None and (stray := [name for name, value in settings.items() if value not in (None, [])]):
        raise InputError(f"{stray[0]} describes the model of --model, and none was given.")
    outputs = shared.Outputs(json, junit, html)
    if model is not None:
        outputs.spare(model)

    from verify.claims import runner
    from verify.claims.targets import resolve

    source = None if model is None else model_source(model, gamma, start, terminal, option, rounding)
    options = runner.Options(source, timeout, jobs, scheduler, detail=verbose or html is not None)
    with progress_line() as progress:
        report = runner.check(resolve(targets or [], library), options, progress)
    shared.finish(report, outputs, verbose)
