"""`verify draw`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from verify.cli.app import app
from verify.cli.options import Gamma, Location, Options, Rounding, Start, Terminal, model_source, read_aloud
from verify.errors import InputError


@app.command()
def draw(
    model: Location,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="A .svg, .png, .dot or .tex file; - is standard output."),
    ],
    format: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="svg, png, dot or tikz, whatever FILE ends in.")
    ] = None,
    gamma: Gamma = None,
    start: Start = None,
    terminal: Terminal = None,
    option: Options = None,
    rounding: Rounding = None,
) -> None:
    """Draw a model's diagram. It needs no gamma."""
    from verify.formats import diagram, drawing
    from verify.formats.files import replace_file
    from verify.formats.source import is_model

    if is_model(output):
        raise InputError(f"{output} is the name of a model, which a diagram must not replace.")
    format = format or ("svg" if output == "-" else diagram.format_of(output))
    file = read_aloud(model_source(model, gamma, start, terminal, option, rounding))
    image = diagram.render(file.law, file.start_states(), format)
    if output == "-":
        sys.stdout.buffer.write(image)
        sys.stdout.buffer.flush()
    else:
        replace_file(output, image)
    if caption := drawing.drawn(file.law, file.start_states()).caption:
        print(caption, file=sys.stderr)
