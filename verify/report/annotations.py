"""Workflow commands by which GitHub Actions marks the line of each claim that did not pass."""

from __future__ import annotations

import os
import re
from pathlib import Path

from verify.claims.results import Report
from verify.formats.names import printable
from verify.report.words import troubles
from verify.report.working import failure

_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def inert(text: str) -> str:
    """For a log, with commands switched off if a name in the text looks like one."""
    if not re.search(r"^ *::|##\[", text, re.MULTILINE):
        return text
    token = os.urandom(16).hex()
    return f"::stop-commands::{token}\n{text}::{token}::\n"


def as_annotations(report: Report, workspace: Path) -> str:
    """GitHub finds a file from the root of the repository, `workspace`, whichever folder the step ran in."""
    commands = []
    for theorem, claim in troubles(report):
        path, root = Path(theorem.path).resolve(), workspace.resolve()
        properties = {
            "file": path.relative_to(root).as_posix() if path.is_relative_to(root) else theorem.path,
            "line": str(claim.line),
            "title": f"{claim.status.upper()} {theorem.name}::{claim.id}",
        }
        listed = ",".join(f"{key}={printable(value).translate(_PROPERTY)}" for key, value in properties.items())
        message = "\n".join(failure(theorem, claim)).translate(_MESSAGE)
        commands.append(f"::error {listed}::{message}\n")
    return "".join(commands)
