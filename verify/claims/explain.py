"""From a finding to what a reader needs in order to check it by hand. Nothing here affects a verdict."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import sympy

from verify.api.process import Process
from verify.api.vector import Vector
from verify.api.working import Certificate, Quantity, Source
from verify.claims.cases import Case
from verify.claims.instance import Instance
from verify.claims.results import Note, PathTable, Side, Working
from verify.claims.verdict import Finding
from verify.errors import VerifyError
from verify.exact import ledger
from verify.exact.display import written
from verify.exact.numbers import ONE, Number, Point, number, symbols_of, text, to_sympy
from verify.formats.toml import dumps
from verify.notation import gamma

PATHS_SHOWN = 8
MOST_TABLES, MOST_NOTES = 2, 6
MOST_ROWS = 20_000
"""Of a model that goes into the report."""
MOST_TERMS = 400
"""Of a formula that is written out."""
MOST_VALUES = 12
"""Of an instance's own parameters. The model holds them all."""


def explain(finding: Finding) -> Working:
    case, instance = finding.case, finding.instance
    assert case
    with ledger.recording(finding.conditions, apart=True):
        origins = [_origin(case, side) for side in (0, 1)]
        finding = replace(finding, point=_relevant(finding, case))
        own = [] if _is_about_others(finding) else list(instance.point.items())
        point = {**dict(own[:MOST_VALUES]), **finding.point}
        certificates = {id(item): item for item in finding.workings if isinstance(item, Certificate)}
        notes = (Note(item.title, tuple(item.lines())) for item in list(certificates.values())[:MOST_NOTES])
        return Working(
            instance.name,
            {**{s.name: text(x) for s, x in point.items()}, "gamma": _value(instance.gamma, finding.point)},
            _place(case),
            _side("left side", case.left, origins[0], case, finding.point),
            "==" if case.relation == "is" else case.relation,
            _side("right side", case.right, origins[1], case, finding.point),
            finding.outcome == "holds",
            tuple(_tables(finding, origins)),
            tuple(dict.fromkeys(notes)),
            model_text(instance),
        )


def _is_about_others(finding: Finding) -> bool:
    """Whether every result came from another process, such as the instance under a second policy."""
    sources = [item.source for item in finding.workings if isinstance(item, Quantity)]
    return bool(sources) and all(source.process not in (None, finding.instance.subject) for source in sources)


def _relevant(finding: Finding, case: Case) -> Point:
    """Without the symbols that only other parts of the claim mention."""
    wanted = {gamma, *finding.instance.symbols, *finding.symbols}
    for side in () if case.is_about_names else (case.left, case.right):
        wanted |= side.free_symbols if isinstance(side, sympy.Expr) else symbols_of([number(side)])
    return {symbol: value for symbol, value in finding.point.items() if symbol in wanted}


def model_text(instance: Instance) -> str | None:
    subject = instance.subject
    if len(instance.model.law.targets) > MOST_ROWS:
        return None
    with suppress(VerifyError):
        if isinstance(subject, Process):
            return dumps(subject._chain.family, subject._chain.policy, subject.horizon)
        return dumps(instance.model)
    return None


def error_text(error: BaseException, path: str) -> str:
    """The cause, and the last line of the module at `path` on the way to it."""
    cause = str(error) if isinstance(error, VerifyError) else traceback.format_exception_only(error)[-1].strip()
    if isinstance(error, SyntaxError) and error.filename == path:
        return f"{Path(path).name}, line {error.lineno}: {cause}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return f"{cause}\n{Path(path).name}, line {frames[-1].lineno}: {frames[-1].line}" if frames else cause


def _origin(case: Case, side: int) -> Quantity | None:
    whole = (case.comparison.left, case.comparison.right)[side]
    return Quantity(whole, whole.source, case.keys[:1]) if isinstance(whole, Vector) else case.comparison.origins[side]


def _place(case: Case) -> str:
    variables = [f"{name} = {value}" for name, value in case.variables]
    return ", ".join(variables + [f"{'coordinate' if isinstance(k, sympy.Symbol) else 'entry'} {k}" for k in case.keys])


def _side(name: str, value: Any, origin: Quantity | None, case: Case, point: Point) -> Side:
    if case.is_about_names:
        shown = "{" + ", ".join(sorted(map(str, value))) + "}" if isinstance(value, Set) else value
        return Side(name, shown)
    shown = _value(value, point)
    if origin is None:
        return Side(name, shown)
    entry = f"[{origin.key[0]}]" if origin.key and not case.keys else ""
    return Side(origin.source.label + entry, shown)


def _expression(value: Any, point: Point) -> sympy.Expr:
    if isinstance(value, sympy.Expr) and (value.is_infinite or (value.free_symbols and not point)):
        return value
    try:
        exact = number(value, point)
    except VerifyError:
        return value
    if symbols_of([exact]) and _terms(exact) > MOST_TERMS:
        return sympy.Symbol(f"a formula of {_terms(exact)} terms")
    return to_sympy(exact)


def _terms(value: Any) -> int:
    return len(value.top) + len(value.bottom)


def _value(value: Any, point: Point) -> str:
    return written(_expression(value, point))


def _tables(finding: Finding, origins: list[Quantity | None]) -> Iterator[PathTable]:
    """For the sides that are expectations, or else for the last expectations that the claim computed."""
    assert finding.case
    behind = [q for q in origins if q and q.source.estimator is not None]
    if not behind and not finding.case.variables:
        behind = [q for q in finding.workings if isinstance(q, Quantity) and q.source.estimator is not None]
    for quantity in behind[-MOST_TABLES:]:
        # A table is an aid. One that cannot be made, say of an estimator with no value on some path, is left out.
        with suppress(VerifyError):
            yield _table(quantity.source, quantity.key, finding.point)


def _table(source: Source, key: tuple[Any, ...], point: Point) -> PathTable:
    assert source.process
    rest: Number = ONE
    rows = []
    for path in source.process.shortest_trajectories(PATHS_SHOWN):
        value = path.value(source.estimator)
        rest -= number(path.mass)
        entry = value[key[0]] if key and isinstance(value, Mapping) else value
        rows.append((str(path), _value(path.mass, point), _value(entry, point)))
    return PathTable(source.label, tuple(rows), _value(rest, point))
