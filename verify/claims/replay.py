"""A failure on a symbolic instance, found again from the start at its point, where it can be checked by hand.

Python's `gamma != 0` is true of a symbol, so a hypothesis or a branch may rule out the very point of the failure.
A replay can withdraw a counterexample, and never makes one.
"""

from __future__ import annotations

from verify.claims.branching import may_branch
from verify.claims.instance import Instance
from verify.claims.theorem import Claim
from verify.claims.verdict import Finding, examine
from verify.errors import Undecided, VerifyError
from verify.exact import ledger
from verify.exact.numbers import number, text


def examine_and_replay(claim: Claim, instance: Instance) -> Finding:
    finding = examine(claim, instance)
    if finding.outcome != "fails" or instance.symbols.isdisjoint(finding.point):
        return finding
    try:
        again = examine(claim, instance.at(finding.point))
    except VerifyError as error:
        return _withdrawn(finding, f"the model cannot be built there: {error}")
    if again.outcome == "aside":
        return _withdrawn(finding, f"that misses {again.reason}. Have it return a SymPy relation, such as Ne(a, b).")
    if may_branch(claim.statement):
        why = "the claim may take another branch there. Use implies(...) or given=[numeric]."
        return again if again.outcome == "fails" else _withdrawn(finding, why)
    # A claim about a formula, such as `m.J.diff(x)`, says something else once there are numbers in its place.
    return again if again.outcome == "fails" and _sides(again) == _sides(finding) else finding


def _withdrawn(finding: Finding, why: str) -> Finding:
    own = sorted(finding.instance.symbols & finding.point.keys(), key=str)
    reason = f"it seems to fail at {', '.join(f'{s} = {text(finding.point[s])}' for s in own)}, but {why}"
    return Finding(finding.instance, "undecided", reason, Undecided(reason))


def _sides(finding: Finding) -> list[object] | None:
    """Their values, if they are numbers."""
    assert finding.case
    try:
        with ledger.recording(apart=True):
            return [number(side, finding.point) for side in (finding.case.left, finding.case.right)]
    except VerifyError:
        return None
