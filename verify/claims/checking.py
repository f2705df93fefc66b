"""The tasks that a worker runs for `verify check`: outline a module, and check one claim."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from verify.api.mdp import MDP
from verify.claims.branching import ignores_argument, may_branch
from verify.claims.documents import labels
from verify.claims.explain import error_text, explain, model_text
from verify.claims.generic import full, generic
from verify.claims.instance import Instance
from verify.claims.modules import Module, Source, as_process, load
from verify.claims.panel import panel
from verify.claims.replay import examine_and_replay
from verify.claims.results import ClaimResult, InstanceResult, Status, TheoremResult
from verify.claims.scope import UNREAD, left_out, scope
from verify.claims.theorem import Claim, Claims, Example, Theorem, label_of
from verify.claims.verdict import Finding, verdict
from verify.errors import InputError
from verify.exact.symbolic import allowance
from verify.formats.files import read_text
from verify.formats.source import ModelSource
from verify.model.law import Law

GENERIC_TERMS = 400_000
"""The allowance for the generic 2 by 2 MDP, which joins the panel only for claims that it does not slow down."""
MODULE = "(module)"
"""Stands for the claims of a module that could not be loaded."""


@dataclass(frozen=True)
class UserModel:
    """The model of `--model`. `run` keeps a long-lived worker from reusing a file that has since changed."""

    source: ModelSource
    run: int


@lru_cache(maxsize=1)
def read_model(model: UserModel) -> MDP:
    return MDP._read(model.source.read())


class Outline(NamedTuple):
    theorem: TheoremResult
    """The module's claims, each undecided until it is checked, and then the labels that its documents still lack."""
    foreign: frozenset[int] = frozenset()
    """Which of them are about another model than that of `--model`."""


def outline(source: Source, model: UserModel | None, detail: bool) -> Outline:
    result = TheoremResult(source.path.stem, str(source.path))
    try:
        module = load(source)
        claims = [_pending(claim, str(source.path)) for _, claim in module.claims] + _gaps(module)
        named = {i.name: i for group in module.instances.values() for i in group}
        models = {name: text for name, instance in named.items() if detail and (text := model_text(instance))}
    except BaseException as error:
        return unloaded(source, error_text(error, str(source.path)))
    title = module.theorems[0].title if module.theorems else ""
    others = _foreign(module, model) if model else []
    foreign = frozenset(index for index, (owner, _) in enumerate(module.claims) if owner in others)
    result = replace(result, title=title, doc=module.doc, claims=tuple(claims), models=models, code=source.code)
    return Outline(result, foreign)


def unloaded(source: Source, message: str) -> Outline:
    claim = ClaimResult(MODULE, "claim", "error", message=message, settled=True)
    return Outline(TheoremResult(source.path.stem, str(source.path), claims=(claim,)))


def _foreign(module: Module, model: UserModel) -> list[Claims]:
    """Examples that stand beside a Theorem illustrate it, and say nothing of any model but their own."""

    def transitions(law: Law) -> set[tuple[str, ...]]:
        return {tuple(map(str, row[:3])) for row in law.named_rows()}

    def is_own(example: Claims) -> bool:
        (own,), law = module.instances[example], read_model(model)._model.law
        if len(own.model.law.states) != len(law.states) or transitions(own.model.law) != transitions(law):
            return False
        # A counterexample to a symbolic example is saved with values for the symbols.
        return bool(own.symbols) or model_text(own) == model_text(*_instances(module, example, model))

    examples = [owner for owner in module.theorems if isinstance(owner, Example)]
    return [example for example in examples if len(examples) < len(module.theorems) and not is_own(example)]


def _pending(claim: Claim, path: str) -> ClaimResult:
    if claim.kind == "cited":
        return ClaimResult(claim.id, claim.kind, "cited", claim.reason, line=claim.line, settled=True)
    if not claim.is_written:
        message = "this claim is still to be written."
        return ClaimResult(claim.id, claim.kind, "undecided", message=message, line=claim.line, settled=True)
    result = ClaimResult(
        claim.id, claim.kind, "undecided", message="it was not reached.", line=claim.line, defined_at=0
    )
    if not inspect.isfunction(claim.statement):
        return result
    code, doc = claim.statement.__code__, inspect.cleandoc(claim.statement.__doc__ or "")
    return replace(result, doc=doc, defined_at=code.co_firstlineno * (code.co_filename == path))


def _gaps(module: Module) -> list[ClaimResult]:
    covered = {label_of(claim.id).strip("[]") for _, claim in module.claims}
    gaps: dict[str, ClaimResult] = {}

    def gap(owner: Claims, id: str, status: Status, message: str) -> None:
        gaps.setdefault(id, ClaimResult(id, "claim", status, message=message, line=owner.line, settled=True))

    for owner in module.theorems:
        if not owner.claims:
            gap(owner, owner.title, "undecided", "it has no claims.")
        if owner.document is None:
            continue
        if not (path := module.path.parent / owner.document).is_file():
            raise InputError(f"there is no document {path}. Give its path from the module's folder.")
        if not (found := labels(read_text(str(path)))):
            message = "no line of it starts with a label such as [F1] or 2.1, so its coverage cannot be checked."
            gap(owner, str(owner.document), "undecided", message)
        for label in found:
            if label not in covered:
                message = f"{owner.document} has this label, and the module neither claims nor cites it."
                gap(owner, label, "fail", message)
    return list(gaps.values())


def check_claim(source: Source, index: int, model: UserModel | None, detail: bool) -> ClaimResult:
    module = load(source)
    owner, claim = module.claims[index]
    findings, extra = examine_all(
        claim, _instances(module, owner, model), detail, isinstance(owner, Theorem) and not model
    )
    result = conclude(claim, findings, extra, str(source.path), detail, one_model=bool(model))
    is_general = model or isinstance(owner, Theorem)
    if is_general and (claim.kind, result.status) == ("claim", "pass") and ignores_argument(claim.statement):
        return replace(result, scope=f"{UNREAD}; {result.scope}")
    return result


def examine_all(
    claim: Claim, instances: Sequence[Instance], detail: bool, with_generic: bool
) -> tuple[list[Finding], Finding | None]:
    """The findings in order, and one on the generic MDP if the claim holds there within the allowance."""
    findings = []
    for instance in instances:
        findings.append(examine_and_replay(claim, instance))
        if findings[-1].outcome == "fails" and not detail:
            break
    if not with_generic or {finding.outcome for finding in findings} & {"fails", "error", "undecided"}:
        return findings, None
    instance = generic(full(2, 2))
    with allowance(GENERIC_TERMS):
        extra = examine_and_replay(claim, instance)
    if extra.outcome == "fails":
        return [*findings, extra], None
    return findings, extra if extra.outcome == "holds" else None


def conclude(
    claim: Claim, findings: list[Finding], extra: Finding | None, path: str, detail: bool, one_model: bool = False
) -> ClaimResult:
    status = verdict(claim.kind, (finding.outcome for finding in findings), one_model)
    first = {finding.outcome: finding for finding in reversed(findings)}
    covered, message, working = "", "", None
    if "fails" in first:
        covered = f"{'refuted by' if claim.kind == 'refuted' else 'fails on'} {first['fails'].instance.name}"
        working = explain(first["fails"])
    elif trouble := first.get("error") or first.get("undecided"):
        message = trouble_text(trouble, path)
    elif "holds" in first:
        covered = scope(findings, may_branch(claim.statement), extra, claim.background.workings)
        working = explain(_most_telling(findings)) if detail else None
        if claim.kind == "refuted":
            covered = f"holds {covered}"
            message = "" if one_model else "no counterexample was found, so it may be true. Try verify search."
    elif len(findings) == 1:
        only = findings[0]
        message = f"{only.instance.name} misses the hypothesis {only.reason}." if "aside" in first else ""
        message = message or f"on {only.instance.name}, {only.reason}."
    else:
        message = f"no instance was left to check{left_out(findings)}."
    listed = (InstanceResult(f.instance.name, f.outcome, f.reason) for f in (*findings, extra) if f)
    return replace(
        _pending(claim, path), status=status, scope=covered, message=message, instances=tuple(listed), working=working
    )


def trouble_text(finding: Finding, path: str) -> str:
    assert finding.error
    text = f"on {finding.instance.name}: {error_text(finding.error, path)}"
    if isinstance(finding.error, LookupError) and any(finding.instance.subject is i.subject for i in panel()):
        text += "\nA Theorem also runs on the built-in panel. If the claim names parts of one model, use an Example."
    elif finding.instance.symbols:
        text += "\nThis instance has free symbols. To set such instances aside, add given=[numeric]."
    return text


def _most_telling(findings: list[Finding]) -> Finding:
    """The smallest instance with a cycle, or else the smallest: a sum over infinitely many paths shows the most."""
    held = [finding for finding in findings if finding.outcome == "holds"]
    return next((finding for finding in held if finding.instance.is_cyclic), held[0])


def _instances(module: Module, owner: Claims, model: UserModel | None) -> list[Instance]:
    if model is None:
        return module.instances[owner]
    return [_user_instance(model, isinstance(owner, Example) and isinstance(owner.subject, MDP))]


@lru_cache(maxsize=2)
def _user_instance(model: UserModel, bare: bool) -> Instance:
    mdp = read_model(model)
    return Instance(model.source.location, mdp if bare else as_process(mdp))
