"""`verify solve`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from verify.cli.app import app
from verify.cli.options import Gamma, Location, Options, Rounding, Start, Terminal, model_source, read_aloud
from verify.errors import InputError


@app.command()
def solve(
    model: Location,
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="Where --json writes. Standard output if left out.")
    ] = None,
    gamma: Gamma = None,
    start: Start = None,
    terminal: Terminal = None,
    option: Options = None,
    rounding: Rounding = None,
    json: Annotated[bool, typer.Option("--json", help="Write every value exactly, as JSON.")] = False,
) -> None:
    """Find a model's exact optimal values, ties and a policy."""
    from verify.formats.files import replace_file
    from verify.formats.source import is_model
    from verify.report import solution

    # --json may stand alone, so the word after it could be the model or the output. A model is never overwritten.
    if json and file is not None and not is_model(model):
        model, file = file, model
    if file is not None and (is_model(file) or not json):
        raise InputError(f"solve takes one model, and {file} is a second. For an output file, write --json FILE.json.")
    result = solution.solved(read_aloud(model_source(model, gamma, start, terminal, option, rounding)))
    output = solution.as_json(result) if json else solution.as_text(result)
    if file in (None, "-"):
        sys.stdout.write(output)
    else:
        replace_file(str(file), output)
