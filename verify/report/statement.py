"""A claim as lines of mathematics, from the source of its function. Nothing here runs that source."""

from __future__ import annotations

import ast
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from verify.report.expression import Formula, Printer, binds, bound
from verify.report.mathml import fenced, listed, name, row, sign, word

Function = ast.FunctionDef | ast.Lambda
LONGEST_CONSTANT = 4000
"""Of the markup that replaces a name."""
DEEPEST = 100
"""Of a statement's syntax tree. A deeper one, such as a generated sum, would exhaust the stack."""


class Line(NamedTuple):
    markup: str
    depth: int = 0
    defines: bool = False
    """Whether it only gives a name its meaning."""


class _NoFormula(Exception):
    """A function has a loop or a branch."""


class Statements:
    """Those of one module."""

    def __init__(self, code: bytes) -> None:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(code)
        module.body = [part for part in module.body if _depth(part) <= DEEPEST]
        functions = [part for part in ast.walk(module) if isinstance(part, Function)]
        lines = Counter(map(_first_line, functions))
        self._functions = {_first_line(f): f for f in functions if lines[_first_line(f)] == 1}
        counts = Counter(filter(None, map(binds, _outside_functions(module))))
        self._helpers = {f.name: f for f in module.body if isinstance(f, ast.FunctionDef) and counts[f.name] == 1}
        constants: dict[str, Formula] = {}
        limits: dict[str, ast.expr] = {}
        self._printer = Printer(constants, limits, frozenset(counts))
        for target, value in (pair for part in module.body for pair in _assigned(part)):
            if isinstance(target, ast.Name) and counts[target.id] == 1:
                if isinstance(value, ast.Tuple):
                    limits[target.id] = value
                elif (
                    self._is_notation(value) and len((found := self._printer.formula(value)).markup) < LONGEST_CONSTANT
                ):
                    constants[target.id] = found

    def _is_notation(self, value: ast.expr) -> bool:
        if isinstance(value, ast.Call):
            return self._printer.known(value.func) in ("Sum", "Product", "Rational")
        return isinstance(value, ast.BinOp) and not isinstance(value.left, ast.List | ast.ListComp | ast.DictComp)

    def source(self, line: int) -> str:
        """The body of the function that starts on this line, if one does."""
        return "\n".join(map(ast.unparse, _body(self._functions[line]))) if line in self._functions else ""

    def lines(self, line: int) -> list[Line]:
        """Empty if no function starts on this line, or if it is more than definitions and a result."""
        with suppress(_NoFormula):
            if function := self._functions.get(line):
                return _block(function, self._about(function), {})
        return []

    def definitions(self, lines: Collection[int]) -> list[Line]:
        """Of the module's functions that those on these lines use."""
        used = [self._functions[line] for line in lines if line in self._functions]
        for caller in used:
            names = [part.id for step in _body(caller) for part in ast.walk(step) if isinstance(part, ast.Name)]
            for helper in map(self._helpers.get, dict.fromkeys(names)):
                if helper and helper not in used and helper.name not in bound(caller):
                    used.append(helper)
        subjects = {self._about(claim).subject for claim in used if _first_line(claim) in lines}
        helpers = [f for f in self._helpers.values() if f in used and _first_line(f) not in lines]
        printers = (about if about.subject in subjects else self._printer for about in map(self._about, helpers))
        return [line for helper, printer in zip(helpers, printers) for line in _definition(helper, printer, {})]

    def _about(self, function: Function) -> Printer:
        """Its first parameter is the instance, unless that name is bound again."""
        first = function.args.args[0].arg if function.args.args else ""
        return replace(self._printer, subject=first * (list(map(binds, ast.walk(function))).count(first) == 1))


def _block(function: Function, printer: Printer, local: Mapping[str, ast.FunctionDef]) -> list[Line]:
    *steps, last = _body(function) or [ast.Pass()]
    if not isinstance(last, ast.Return) or last.value is None:
        raise _NoFormula
    printer = printer.binding(bound(function))
    inner = {step.name: step for step in steps if isinstance(step, ast.FunctionDef)}
    result, written_out = _parts(last.value, printer, {**local, **inner})
    lines = []
    for step in steps:
        if isinstance(step, ast.FunctionDef):
            lines += [] if step.name in written_out else _definition(step, printer, inner)
        elif pairs := _assigned(step):
            sides = [(printer(target), printer(value)) for target, value in pairs]
            equations = [row(left, sign("="), right) for left, right in sides if left != right]
            lines += [Line(row(word("let"), listed(equations)), defines=True)] * bool(equations)
        else:
            raise _NoFormula
    return lines + result


def _parts(tree: ast.expr, printer: Printer, local: Mapping[str, ast.FunctionDef]) -> tuple[list[Line], set[str]]:
    """A line for each part of a conjunction, and the local functions that were written out under a quantifier."""
    called = printer.known(tree.func) if isinstance(tree, ast.Call) else ""
    match tree:
        case ast.BinOp(left, ast.BitAnd(), right):
            parts = [left, right]
        case ast.Call(_, [_, *_] as parts, []) if called == "all_of":
            pass
        case ast.Call(_, [_, statement, *_]) if called in ("for_all", "on_every_path"):
            function = local.get(statement.id) if isinstance(statement, ast.Name) else statement
            if isinstance(function, Function):
                others = {key: other for key, other in local.items() if other is not function}
                lines = _under(printer.quantifier(tree, function.args), _block(function, printer, others))
                return lines, local.keys() - others.keys()
            return [Line(printer(tree))], set()
        case _:
            return [Line(printer(tree))], set()
    found = [_parts(part, printer, local) for part in parts]
    return [line for lines, _ in found for line in lines], set().union(*(names for _, names in found))


def _definition(function: ast.FunctionDef, printer: Printer, local: Mapping[str, ast.FunctionDef]) -> list[Line]:
    arguments = function.args
    defaults = dict(zip(reversed(arguments.args), reversed(arguments.defaults)))
    variables = (
        row(name(part.arg), *([sign("="), printer(defaults[part])] if part in defaults else []))
        for part in ast.walk(arguments)
        if isinstance(part, ast.arg)
    )
    head = row(word("let"), name(function.name), fenced("()", listed(variables)), sign(":="))
    try:
        lines = _block(function, printer, {key: other for key, other in local.items() if other is not function})
    except _NoFormula:
        return []
    return [line._replace(defines=True) for line in _under(head, lines)]


def _under(head: str, lines: list[Line]) -> list[Line]:
    if len(lines) == 1:
        return [Line(row(head, lines[0].markup))]
    return [Line(head), *(line._replace(depth=line.depth + 1) for line in lines)]


def _body(function: Function) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return [ast.Return(function.body)]
    return function.body[ast.get_docstring(function) is not None :]


def _assigned(step: ast.stmt) -> list[tuple[ast.expr, ast.expr]]:
    match step:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            return list(zip(targets, values))
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            return [(target, value)]
    return []


def _depth(tree: ast.AST) -> int:
    level, depth = [tree], 0
    while level:
        level, depth = [part for parent in level for part in ast.iter_child_nodes(parent)], depth + 1
    return depth


def _first_line(function: Function) -> int:
    return min(part.lineno for part in (function, *getattr(function, "decorator_list", ())))


def _outside_functions(tree: ast.AST) -> Iterator[ast.AST]:
    for part in ast.iter_child_nodes(tree):
        yield part
        if not isinstance(part, Function):
            yield from _outside_functions(part)
