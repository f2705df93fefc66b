"""The report as text: a line for each claim, then whatever went wrong in full, then a summary."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from verify.claims.results import ClaimResult, Report, Status, TheoremResult
from verify.formats.names import printable
from verify.report.columns import aligned, padded, width
from verify.report.words import TROUBLE, claims, headline, summary, troubles
from verify.report.working import explanation, failure, indented

WIDEST_ID = 64
_BOLD, _DIM = "1", "2"
_COLOURS: dict[Status, str] = {
    "pass": "32",
    "fail": "1;31",
    "error": "1;31",
    "undecided": "1;33",
    "unrefuted": "36",
    "cited": _DIM,
}


@dataclass(frozen=True)
class Style:
    colour: bool = False
    verbose: bool = False
    """Show the working of every claim."""
    searched: bool = False
    """Show each counterexample with its model, since finding it was the job."""

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and text else text


def as_text(report: Report, style: Style) -> str:
    lines = [line for theorem in report.theorems for line in (*_verdicts(theorem, style), "")]
    for theorem, claim in troubles(report):
        heading, *rest = failure(theorem, claim, style.searched)
        lines += [style.paint(heading, _COLOURS[claim.status]), *rest, ""]
    lines += map(printable, report.notes)
    lines.append(style.paint(summary(report), "1;32" if report.ok else _COLOURS["fail"]))
    return "\n".join(lines) + "\n"


def listing_text(report: Report, style: Style) -> str:
    lines = []
    for theorem in report.theorems:
        rows = [(_listed_kind(claim), claim.id, _gist(claim)) for claim in theorem.claims]
        lines += [_title(theorem, style), *indented(aligned(rows)), ""]
    count = sum(1 for _ in claims(report))
    modules = len(report.theorems)
    return "\n".join([*lines, f"{count} claim{'s' * (count != 1)} in {modules} module{'s' * (modules != 1)}"]) + "\n"


def _listed_kind(claim: ClaimResult) -> str:
    faults = {"error": "ERROR", "fail": "missing", "undecided": "to do"}
    return faults.get(claim.status, claim.kind) if claim.settled else claim.kind


def _gist(claim: ClaimResult) -> str:
    return " ".join((claim.scope or claim.message if claim.settled else claim.doc.partition("\n\n")[0]).split())


def _title(theorem: TheoremResult, style: Style) -> str:
    return f"{style.paint(printable(theorem.name), _BOLD)}  {printable(theorem.title)}".rstrip()


def _verdicts(theorem: TheoremResult, style: Style) -> Iterator[str]:
    yield _title(theorem, style)
    ids = [printable(claim.id) for claim in theorem.claims]
    id_width = max((w for w in map(width, ids) if w <= WIDEST_ID), default=0)
    status_width = max((len(claim.status) for claim in theorem.claims), default=0)
    for claim, id in zip(theorem.claims, ids):
        status = (claim.status.upper() if claim.status in TROUBLE else claim.status).ljust(status_width)
        scope = printable(headline(claim))
        yield f"  {style.paint(status, _COLOURS[claim.status])}  {padded(id, id_width)}  {scope}".rstrip()
        if claim.status not in TROUBLE and claim.working and (style.verbose or style.searched):
            yield from [*indented(explanation(claim, style.searched), status_width + 6), ""]
