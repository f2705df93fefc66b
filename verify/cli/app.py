"""The `verify` command. Each subcommand is a module that registers itself here, and imports its work when it runs."""

from __future__ import annotations

import gc
import sys
from typing import Annotated

import typer

from verify.errors import VerifyError

app = typer.Typer(
    name="verify",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"verify {version('mdp-verify')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """An exact verifier for claims about finite Markov decision processes."""


def main() -> None:
    """Run the command line. Bad input is a message on standard error and exit 2."""
    sys.set_int_max_str_digits(0)
    # Importing SymPy makes this many lasting objects, and by default they are searched for cycles again and again.
    gc.set_threshold(200_000)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        # Line by line, so that a closed pipe is met inside the command, where Typer ends quietly.
        reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        app(prog_name="verify")
    except (VerifyError, OSError) as error:
        from verify.report.words import paragraph

        message = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else error
        print(paragraph(str(message)), file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Python then leaves them to the system as it exits, which saves a tenth of a short run.
