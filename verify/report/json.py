"""The report as JSON. Exact numbers are strings, whole at any length."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from verify.claims.results import ClaimResult, Report, TheoremResult, Working

FORMAT = 1


def as_json(report: Report) -> str:
    theorems = [_theorem(theorem, [_claim(claim) for claim in theorem.claims]) for theorem in report.theorems]
    counts = dict(sorted(report.counts.items()))
    return _dumps({"ok": report.ok, "counts": counts, "notes": report.notes, "theorems": theorems})


def listing_json(report: Report) -> str:
    """Nothing was checked, so there is no `ok`, and a claim has a status only if it needs no run to get one."""
    listed = [
        _theorem(theorem, [_claim(claim) if claim.settled else _identity(claim) for claim in theorem.claims])
        for theorem in report.theorems
    ]
    return _dumps({"theorems": listed})


def _dumps(document: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **document}, indent=2) + "\n"


def _theorem(theorem: TheoremResult, claims: list[dict[str, Any]]) -> dict[str, Any]:
    return {"name": theorem.name, "title": theorem.title, "path": theorem.path, "claims": claims}


def _identity(claim: ClaimResult) -> dict[str, Any]:
    return {"id": claim.id, "kind": claim.kind, "line": claim.line, "again": claim.again}


def _claim(claim: ClaimResult) -> dict[str, Any]:
    result: dict[str, Any] = {"id": claim.id, "status": claim.status, "scope": claim.scope, "message": claim.message}
    result |= _identity(claim) | {"instances": list(map(asdict, claim.instances))}
    if claim.working:
        result["example" if claim.working.holds else "counterexample"] = _working(claim.working)
    if claim.saved:
        result["saved"] = claim.saved
    return result


def _working(working: Working) -> dict[str, Any]:
    tables = [
        {
            "label": table.label,
            "rows": [dict(zip(("trajectory", "mass", "value"), row)) for row in table.rows],
            "rest": table.rest,
        }
        for table in working.tables
    ]
    return {
        "instance": working.instance,
        "point": working.point,
        "place": working.place,
        "left": {"label": working.left.label, "value": working.left.value},
        "relation": working.relation,
        "right": {"label": working.right.label, "value": working.right.value},
        "trajectories": tables,
        "notes": list(map(asdict, working.notes)),
        "model": working.model,
    }
