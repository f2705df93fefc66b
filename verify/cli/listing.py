"""`verify list`."""

from __future__ import annotations

import typer

from verify.cli import reporting as shared
from verify.cli.app import app


@app.command("list", cls=shared.ReportCommand)
def list_claims(targets: shared.Targets = None, library: shared.Library = False, json: shared.Json = None) -> None:
    """List theorems and their claims, unchecked. With no target, those in ./theorems, or else the library."""
    outputs = shared.Outputs(json)

    from verify.claims import runner
    from verify.claims.targets import LOCAL, resolve
    from verify.report.json import listing_json
    from verify.report.terminal import Style, listing_text

    report = runner.listing(resolve(targets or [], library or not LOCAL.is_dir()), runner.Options())
    outputs.write(listing_text(report, Style(shared.use_colour())), lambda _: listing_json(report))
    raise typer.Exit(1 if report.counts["error"] else 0)
