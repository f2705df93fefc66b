"""Options in, exit status out. Importing a command's module registers it."""

from verify.cli import check, draw, listing, new, search, solve  # noqa: F401
from verify.cli.app import app, main

__all__ = ["app", "main"]
