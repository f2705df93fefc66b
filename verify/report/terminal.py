"""The report as text: a line for each claim, then whatever went wrong in full, then a summary."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from verify.claims.results import ClaimResult, Report, Status, TheoremResult
from verify.formats.names import printable
from verify.report.columns import aligned, clipped, padded, width
from verify.report.words import TROUBLE, claims, clauses, headline, summary, troubles
from verify.report.working import explanation, failure, indented

WIDEST_ID, LONGEST_SCOPE, LONGEST_CAUSE = 64, 48, 120
_BREAK = re.compile(r"; | \(| where |, (?!\d)")
_LIMITS = {
    "conditional": r"\b(?:where|assuming|conditions?|for generic|generic values)\b",
    "truncated": r"steps only|not examined",
    "stopped early": r"stopped early",
}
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
        # There is nothing to add about one that is still to be written, or that an interrupted run did not reach.
        if claim.settled and (claim.status != "undecided" or claim.defined_at is not None):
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
    """A long scope is shortened on its line, and given whole below: under the claim, or once for all that share it."""
    yield _title(theorem, style)
    ids = [printable(claim.id) for claim in theorem.claims]
    id_width = max((w for w in map(width, ids) if w <= WIDEST_ID), default=0)
    status_width = max((len(claim.status) for claim in theorem.claims), default=0)
    footnotes: dict[str, int] = {}
    models_shown: set[str | None] = set()
    for claim, id in zip(theorem.claims, ids):
        whole, is_trouble = printable(headline(claim)), claim.status in TROUBLE
        brief = whole if claim.status == "cited" or claim.message else _shortened(whole)
        below = []
        if is_trouble:
            brief = clipped(brief, LONGEST_CAUSE)
        elif style.verbose or style.searched:
            below = clauses(whole) * (brief != whole)
            if claim.working and (style.verbose or not claim.working.holds):
                is_repeat = claim.working.holds and claim.working.model in models_shown
                models_shown.add(claim.working.model)
                working = replace(claim.working, model=None) if is_repeat else claim.working
                below += explanation(replace(claim, working=working), style.searched)
        elif brief != whole:
            brief += f" [{footnotes.setdefault(whole, len(footnotes) + 1)}]"
        status = (claim.status.upper() if is_trouble else claim.status).ljust(status_width)
        yield f"  {style.paint(status, _COLOURS[claim.status])}  {padded(id, id_width)}  {brief}".rstrip()
        yield from indented(below, status_width + 6)
    yield from [""] * bool(footnotes)
    for scope, number in footnotes.items():
        for i, clause in enumerate(clauses(scope)):
            mark = ("" if i else f"[{number}]").ljust(len(f"[{len(footnotes)}]"))
            yield "  " + style.paint(f"{mark} {clause}", _DIM)


def _shortened(scope: str) -> str:
    """Its opening words, and a word for each way in which the rest narrows them."""
    if len(scope) <= LONGEST_SCOPE:
        return scope
    opening = _BREAK.split(scope, maxsplit=1)[0]
    rest = scope.removeprefix(opening)
    return ", ".join([opening, *(word for word, sign in _LIMITS.items() if re.search(sign, rest))])
