"""One claim's result in plain text, with enough to check it by hand. The terminal and CI show the same lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from verify.claims.results import ClaimResult, TheoremResult, Working
from verify.formats.names import printable
from verify.report.columns import aligned
from verify.report.words import clauses, setting, with_decimal

SMALL_MODEL = 24
"""The most lines of a model that is shown unasked."""


def explanation(claim: ClaimResult, any_model: bool = False) -> list[str]:
    """`any_model` shows the instance whatever its size."""
    lines = claim.message.expandtabs(4).split("\n") if claim.message else []
    if claim.working:
        lines += _comparison(claim.working, any_model)
    if claim.saved:
        lines.append(f"saved: {claim.saved}")
    return [printable(line) for line in lines]


def failure(theorem: TheoremResult, claim: ClaimResult, any_model: bool = False) -> list[str]:
    """For a claim that did not pass: where it stands, why, and how to run it again."""
    heading = f"{claim.status.upper()}  {theorem.name}::{claim.id}  {theorem.path}:{claim.line}"
    scope = clauses(claim.scope)
    if claim.working and not claim.working.holds:
        scope = scope[1:]  # The first names the instance, as the working does.
    lines = [*explanation(claim, any_model), *scope, *[f"again: {claim.again}"] * bool(claim.again)]
    return list(map(printable, [heading, *indented(lines)]))


def indented(lines: Iterable[str], by: int = 2) -> list[str]:
    return [" " * by + line if line else "" for line in lines]


def _comparison(working: Working, any_model: bool) -> Iterator[str]:
    yield setting(working)
    yield from indented(aligned((side.label, with_decimal(side.value)) for side in (working.left, working.right)))
    if working.relation != "==":
        yield f"  claimed: {working.left.label} {working.relation} {working.right.label}"
    for table in working.tables:
        if len(working.tables) > 1 or table.label not in (working.left.label, working.right.label):
            yield f"behind {table.label}"
        rest = [("all others", table.rest, "")] * (table.rest != "0")
        yield from aligned([("trajectory", "mass", "value"), *table.rows, *rest])
    for note in working.notes:
        yield note.title
        yield from indented(note.lines)
    # As a model file, which can be pasted into one.
    model = [line for line in (working.model or "").split("\n") if line]
    if model and (any_model or len(model) <= SMALL_MODEL):
        yield "model"
        yield from indented(model)
