"""What every view says in the same words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

from verify.claims.results import ClaimResult, Report, Status, TheoremResult, Working
from verify.formats.names import printable

TROUBLE: tuple[Status, ...] = ("fail", "error", "undecided")
"""The statuses that keep a run from passing, worst first."""
RELATIONS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
LONGEST_PLAIN = 24
_COUNTED: dict[Status, str] = {
    "fail": "failed",
    "error": "raised an error",
    "undecided": "undecided",
    "pass": "passed",
    "unrefuted": "unrefuted",
    "cited": "cited",
}


def claims(report: Report) -> Iterator[tuple[TheoremResult, ClaimResult]]:
    return ((theorem, claim) for theorem in report.theorems for claim in theorem.claims)


def troubles(report: Report) -> list[tuple[TheoremResult, ClaimResult]]:
    return [(theorem, claim) for theorem, claim in claims(report) if claim.status in TROUBLE]


def summary(report: Report) -> str:
    counts = report.counts
    counted = ", ".join(f"{counts[status]} {words}" for status, words in _COUNTED.items() if counts[status])
    return counted if report.ok or troubles(report) else f"no claim passed: {counted or 'there were none'}"


def headline(claim: ClaimResult) -> str:
    """Why the claim did not pass, in one line, or else its scope."""
    return claim.message.partition("\n")[0] or claim.scope


def clauses(scope: str) -> list[str]:
    return scope.split("; ") if scope else []


def setting(working: Working) -> str:
    """Where a comparison was made: `on delay, at x = 1/2, gamma = 1/2, for t = 1`."""
    point = ", ".join(f"{name} = {value}" for name, value in working.point.items())
    return f"on {working.instance}" + f", at {point}" * bool(point) + f", for {working.place}" * bool(working.place)


def with_decimal(value: str) -> str:
    """A fraction too long to take in gets its rounded value in front."""
    if len(value) <= LONGEST_PLAIN or not re.fullmatch(r"-?[0-9]+/[1-9][0-9]*", value):
        return value
    rounded = Context(prec=10, Emax=MAX_EMAX, Emin=MIN_EMIN).divide(*map(Decimal, value.split("/")))
    return f"about {rounded:g}, exactly {value}"


def paragraph(text: str) -> str:
    """Users' text of several lines, with every other control character spelt out."""
    return "\n".join(map(printable, text.expandtabs(4).split("\n")))
