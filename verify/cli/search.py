"""`verify search`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from verify.claims.plan import Plan
from verify.cli import reporting as shared
from verify.cli.app import app
from verify.cli.progress import progress_line

MOST_MODELS = 1_000_000


@app.command(cls=shared.ReportCommand, short_help="Find a smallest counterexample, or rule one out.")
def search(
    targets: shared.Targets = None,
    states: Annotated[int, typer.Option(min=1, metavar="N", help="The most non-terminal states.")] = Plan.states,
    actions: Annotated[int, typer.Option(min=1, metavar="N", help="The most actions in a state.")] = Plan.actions,
    models: Annotated[
        int, typer.Option(min=0, max=MOST_MODELS, metavar="N", help="How many small models to try, in order of size.")
    ] = Plan.models,
    random: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many larger random models follow.")
    ] = Plan.random,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The seed of the random models.")] = Plan.seed,
    budget: Annotated[
        float, typer.Option(metavar="SECONDS", callback=shared.seconds, help="When to stop searching, for each claim.")
    ] = Plan.budget,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a TOML model here for each failed claim.")
    ] = None,
    library: shared.Library = False,
    json: shared.Json = None,
    junit: shared.Junit = None,
    html: shared.Html = None,
    verbose: shared.Verbose = False,
    jobs: shared.Jobs = None,
    timeout: shared.Timeout = 60,
    scheduler: shared.Scheduler = None,
) -> None:
    """Find a smallest counterexample, or the class of MDPs that has none."""
    outputs = shared.Outputs(json, junit, html)
    if save:
        shared.check_folder("--save", save)

    from verify.claims import runner
    from verify.claims import search as searching
    from verify.claims.targets import resolve

    options = runner.Options(None, timeout, jobs, scheduler, detail=verbose or html is not None)
    plan = Plan(states, actions, models, random, seed, budget, save)
    with progress_line() as progress:
        report = searching.search(resolve(targets or [], library), options, plan, progress)
    shared.finish(report, outputs, verbose, searched=True)
