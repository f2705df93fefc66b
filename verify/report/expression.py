"""A Python expression of a theorem module, typeset as it was written.

Words of the toolkit and of SymPy get their usual signs. Anything else reads as the call or attribute that it is, so
the formula never says more than the source does.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from verify.report.mathml import THIN, fenced, joined, leaf, letter, listed, name, node, row, sign

Level = IntEnum("Level", "QUANTIFIER LOGIC RELATION SERIES SUM PRODUCT POWER ATOM")
"""How tightly a formula holds together."""
MINUS = "\N{MINUS SIGN}"
_RELATIONS = {"equal": "=", "unequal": "≠", "at_most": "≤", "at_least": "≥", "less": "<", "greater": ">"}
_TESTS = {
    ast.Eq: "=",
    ast.NotEq: "≠",
    ast.LtE: "≤",
    ast.GtE: "≥",
    ast.Lt: "<",
    ast.Gt: ">",
    ast.In: "∈",
    ast.NotIn: "∉",
}
_SERIES = {"Sum": "\N{N-ARY SUMMATION}", "Product": "\N{N-ARY PRODUCT}"}
_RESULTS = {"J": "J", "gradient": "∇J", "values": "V", "action_values": "Q", "occupancy": "d", "gamma": "gamma"}
_MOMENTS = {"expect": "\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E}", "variance": "Var"}
_BACKUP = "\N{MATHEMATICAL SCRIPT CAPITAL T}"
_BRACKETS = {ast.List: "[]", ast.ListComp: "[]", ast.Tuple: "()", ast.GeneratorExp: "()"}


class Formula(NamedTuple):
    markup: str
    level: Level = Level.ATOM

    def within(self, level: Level) -> str:
        return self.markup if self.level >= level else fenced("()", self.markup)


@dataclass(frozen=True)
class Printer:
    constants: Mapping[str, Formula] = field(default_factory=dict)
    """Names that stand for a formula."""
    limits: Mapping[str, ast.expr] = field(default_factory=dict)
    """Names that stand for the limits of a sum."""
    own: Set[str] = frozenset()
    """Names that the module binds, which are therefore no words of the toolkit."""
    subject: str = ""
    """The name of the claim's instance. Its results are written J, V and so on."""

    def binding(self, names: Set[str]) -> Printer:
        constants = {key: value for key, value in self.constants.items() if key not in names}
        limits = {key: value for key, value in self.limits.items() if key not in names}
        return replace(self, constants=constants, limits=limits, own=self.own | names)

    def known(self, function: ast.expr) -> str:
        """The imported word that is called, if it is one."""
        match function:
            case ast.Name(word) if word not in self.own:
                return word
            case ast.Attribute(ast.Name("sympy" | "sp" | "verify"), word):
                return word
        return ""

    def __call__(self, tree: ast.expr, level: Level = Level.QUANTIFIER) -> str:
        return self.formula(tree).within(level)

    def formula(self, tree: ast.expr) -> Formula:
        match tree:
            case ast.Name(word):
                return self.constants.get(word) or Formula(name(word))
            case ast.Constant(str(text)):
                return Formula(leaf("mtext", f"“{text}”"))
            case ast.Constant():
                return Formula(leaf("mn", ast.unparse(tree)))
            case ast.BinOp(left, operator, right) if formula := self._operation(left, operator, right):
                return formula
            case ast.UnaryOp(ast.USub(), operand):
                return Formula(row(sign(MINUS), self(operand, Level.PRODUCT)), Level.SUM)
            case ast.BoolOp(operator, values):
                return self._chain(
                    sign("∧" if isinstance(operator, ast.And) else "\N{LOGICAL OR}"), values, Level.LOGIC
                )
            case ast.Compare(left, [test], [right]) if type(test) in _TESTS:
                return self._chain(sign(_TESTS[type(test)]), [left, right], Level.RELATION)
            case ast.Subscript(base, index):
                inside = listed(map(self, index.elts if isinstance(index, ast.Tuple) else [index]))
                if isinstance(base, ast.Name) and _is_letter(base):
                    return Formula(node("msub", self(base, Level.ATOM), inside))
                return Formula(row(self(base, Level.ATOM), fenced("[]", inside)))
            case ast.Attribute(owner, attribute):
                dotted = row(self(owner, Level.ATOM), leaf("mi", f".{attribute}"))
                return Formula(self._result(owner, attribute) or dotted)
            case ast.Call(function, arguments, keywords):
                options = self._options(keywords)
                plain = not any(isinstance(argument, ast.Starred) for argument in arguments)
                if plain and (formula := self._word(self.known(function), arguments, keywords)):
                    return formula
                inside = listed([*map(self, arguments), *options])
                if isinstance(function, ast.Attribute) and function.attr in _MOMENTS:
                    return Formula(row(self._of(function.value, _MOMENTS[function.attr]), fenced("[]", inside)))
                return Formula(row(self(function, Level.ATOM), fenced("()", inside)))
            case ast.Lambda(arguments, body):
                inner = self.binding(bound(tree))
                return Formula(row(inner.variables(arguments), sign("↦"), inner(body)), Level.QUANTIFIER)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return Formula(fenced(_BRACKETS.get(type(tree), "{}"), listed(map(self, items))))
            case ast.Dict(keys, values) if all(keys):
                return Formula(fenced("{}", listed(self._entry(key, value) for key, value in zip(keys, values) if key)))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return Formula(fenced(_BRACKETS.get(type(tree), "{}"), self.binding(bound(tree))._built(tree)))
        return Formula(leaf("mtext", ast.unparse(tree)), Level.QUANTIFIER)

    def variables(self, arguments: ast.arguments) -> str:
        names = [name(argument.arg) for argument in ast.walk(arguments) if isinstance(argument, ast.arg)]
        return names[0] if len(names) == 1 else fenced("()", listed(names))

    def quantifier(self, call: ast.Call, arguments: ast.arguments) -> str:
        """What stands before the statement of `for_all` or `on_every_path`."""
        items = self(call.args[0], Level.SUM)
        if self.known(call.func) == "on_every_path":
            inside = listed([items, *map(self, call.args[2:]), *self._options(call.keywords)])
            items = row(name("trajectories"), fenced("()", inside))
        return row(sign("∀"), self.variables(arguments), sign("∈"), items, sign(":"), THIN)

    def _operation(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> Formula | None:
        match operator:
            case ast.Add() | ast.Sub():
                between = sign("+" if isinstance(operator, ast.Add) else MINUS)
                return Formula(row(self(left, Level.SUM), between, self(right, Level.PRODUCT)), Level.SUM)
            case ast.Mult():
                touch = _is_letter(left) and _is_letter(right) and not isinstance(_first(right), ast.Constant)
                factors = self(left, Level.PRODUCT), self(right, Level.PRODUCT)
                return Formula(joined(THIN if touch else sign("⋅"), factors), Level.PRODUCT)
            case ast.Div():
                return Formula(node("mfrac", self(left), self(right)), Level.PRODUCT)
            case ast.Pow():
                return Formula(node("msup", self(left, Level.ATOM), self(right)), Level.POWER)
            case ast.BitAnd():
                return self._chain(sign("∧"), [left, right], Level.LOGIC)
        return None

    def _word(self, word: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Formula | None:
        match word, arguments, [keyword.arg for keyword in keywords]:
            case _, [_, _], [] if word in _RELATIONS:
                return self._chain(sign(_RELATIONS[word]), arguments, Level.RELATION)
            case "ordered", _, []:
                return self._chain(sign("≤"), arguments, Level.RELATION)
            case "finite", [value], []:
                return Formula(row(fenced("||", self(value)), sign("<"), name("oo")), Level.RELATION)
            case "diverges", [value], []:
                return Formula(row(self(value, Level.SUM), sign("="), name("oo")), Level.RELATION)
            case "all_of" | "implies", [_, _, *_], []:
                return self._chain(sign("∧" if word == "all_of" else "⟹"), arguments, Level.LOGIC)
            case "for_all" | "on_every_path", [_, ast.Lambda(variables, body) as statement, *_], _:
                head = self.quantifier(ast.Call(ast.Name(word), arguments, keywords), variables)
                return Formula(row(head, self.binding(bound(statement))(body)), Level.QUANTIFIER)
            case "Sum" | "Product", [term, *limits], [] if all(signs := [self._series(word, one) for one in limits]):
                inner = self.formula(term)
                inside = inner.markup if inner.level is Level.SERIES else inner.within(Level.PRODUCT)
                return Formula(row(*reversed(signs), inside), Level.SERIES)
            case "Abs" | "abs", [value], []:
                return Formula(fenced("||", self(value)))
            case "sup_norm", [value], []:
                return Formula(node("msub", fenced("‖‖", self(value)), name("oo")))
            case "dot", [_, _], []:
                return Formula(fenced("⟨⟩", listed(map(self, arguments))))
            case "sqrt", [value], []:
                return Formula(node("msqrt", self(value)))
            case "Rational" | "Fraction", [top, bottom], []:
                return self._operation(top, ast.Div(), bottom)
            case "vector" | "table", [value], [] | ["name"]:
                return self.formula(value)
            case "Symbol" | "Dummy", [ast.Constant(str(text))], []:
                return Formula(name(text))
        return None

    def _series(self, word: str, limits: ast.expr) -> str:
        match self.limits.get(limits.id) if isinstance(limits, ast.Name) else limits:
            case ast.Tuple([index, low, high]):
                return node("munderover", sign(_SERIES[word]), row(self(index), sign("="), self(low)), self(high))
        return ""

    def _result(self, owner: ast.expr, attribute: str) -> str | None:
        """Only where the owner is sure to be the instance, or the instance under another policy."""
        if _RESULTS.get(attribute) in self.own:  # The module has its own use for that letter.
            return None
        match owner, attribute:
            case _, "J":
                return self._of(owner, "J")
            case ast.Call(ast.Attribute(model, "solve"), [], []), "values" if self._is_model(model):
                return node("msup", name("V"), sign("*"))
            case ast.Attribute(_, "mdp"), "bellman" if self._is_model(owner):
                return node("msup", name(_BACKUP), sign("*"))
            case _ if self._policy(owner) is not None and (attribute in _RESULTS or attribute == "bellman"):
                return self._of(owner, _RESULTS.get(attribute, _BACKUP))
        return None

    def _is_model(self, tree: ast.expr) -> bool:
        return ast.unparse(tree) in (self.subject, f"{self.subject}.mdp")

    def _policy(self, process: ast.expr) -> str | None:
        match process:
            case ast.Name(self.subject):
                return ""
            case ast.Call(ast.Attribute(ast.Name(self.subject), "under"), [policy], []):
                return self(policy)
        return None

    def _of(self, process: ast.expr, result: str) -> str:
        """A result of another process has that process, or its policy, as a superscript."""
        shown = row(sign("∇"), name(result[1:])) if result[0] == "∇" else name(result)
        above = policy if (policy := self._policy(process)) is not None else self(process)
        return node("msup", shown, above) if above else shown

    def _chain(self, between: str, parts: Sequence[ast.expr], level: Level) -> Formula:
        return Formula(joined(between, (self(part, Level(level + 1)) for part in parts)), level)

    def _options(self, keywords: list[ast.keyword]) -> list[str]:
        return [row(leaf("mi", one.arg or "**"), sign("=") * bool(one.arg), self(one.value)) for one in keywords]

    def _entry(self, key: ast.expr, value: ast.expr) -> str:
        return row(self(key, Level.SUM), sign("↦"), self(value, Level.SUM))

    def _built(self, tree: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> str:
        item = self._entry(tree.key, tree.value) if isinstance(tree, ast.DictComp) else self(tree.elt)
        clauses = []
        for loop in tree.generators:
            clauses += [self._chain(sign("∈"), [loop.target, loop.iter], Level.RELATION).markup, *map(self, loop.ifs)]
        return row(item, sign(":"), listed(clauses))


def bound(tree: ast.AST) -> set[str]:
    """The names that are bound anywhere in it."""
    return {found for part in ast.walk(tree) if (found := binds(part))}


def binds(part: ast.AST) -> str | None:
    match part:
        case ast.Name(word, ast.Store()) | ast.arg(word) | ast.FunctionDef(word) | ast.ClassDef(word):
            return word
    return None


def _first(tree: ast.expr) -> ast.expr:
    return _first(tree.left) if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Mult | ast.Pow) else tree


def _is_letter(tree: ast.expr) -> bool:
    """Whether it can stand next to another factor with no sign between them."""
    match tree:
        case ast.Name(word) | ast.Attribute(_, word):
            return len(letter(word)) == 1
        case ast.BinOp(_, ast.Mult(), last) | ast.BinOp(last, ast.Pow()) | ast.Subscript(last) | ast.Call(last):
            return _is_letter(last)
    return True
