"""The options that name a model, shared by every command that reads one."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from verify.formats.source import ModelFile, ModelSource

Location = Annotated[str, typer.Argument(metavar="MODEL", help="A .toml or .csv file, or gym:ID.")]
Gamma = Annotated[str | None, typer.Option("--gamma", metavar="NUMBER", help="The discount, such as 9/10 or 0.99.")]
Start = Annotated[
    str | None, typer.Option("--start", metavar="STATE", help="The start state, or a distribution: a=1/3,b=2/3.")
]
Terminal = Annotated[
    list[str] | None, typer.Option("--terminal", metavar="STATE", help="A terminal state. Repeat it, or write a,b.")
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="For gym:ID, an argument such as is_slippery=false."),
]
Rounding = Annotated[
    int | None,
    typer.Option("--round", metavar="DIGITS", help="Round inexact numbers, so that masses sum to exactly 1."),
]


def model_source(
    location: str,
    gamma: str | None = None,
    start: str | None = None,
    terminal: list[str] | None = None,
    options: list[str] | None = None,
    rounding: int | None = None,
) -> ModelSource:
    from verify.formats.source import ModelSource

    return ModelSource(location, gamma, start, tuple(terminal or ()), tuple(options or ()), rounding)


def read_aloud(source: ModelSource) -> ModelFile:
    """Read the model, and say on standard error what that changed."""
    file = source.read()
    for change in file.changes:
        print(f"{source.location}: {change}", file=sys.stderr)
    return file
