"""Formulas as MathML, which browsers typeset with no script and no download.

SymPy's printer writes names as raw markup, prints only the innermost of nested sums, and knows neither products nor
cases. This one mends those, and adds the notation of estimators.
"""

from __future__ import annotations

import html
import re
from typing import Any
from xml.dom.minidom import Document, Element

import sympy
from sympy.printing.mathml import MathMLPresentationPrinter
from sympy.printing.precedence import PRECEDENCE

from verify.api.formulas import Moment, _place
from verify.claims.results import Side, Working
from verify.formats.names import printable
from verify.notation import Held
from verify.report.words import RELATIONS

_BARE = ("left side", "right side")
"""The labels of sides that are only values, with no quantity behind them."""
_EXTRAS = re.compile(r"(?:, \d+ episodes|; the episode ends)+(?=\])")
_ENTRY = re.compile(r"(?:[^\[]*|.*\])\[(?P<key>[^\[\]]*)\]")


def statement(working: Working) -> str | None:
    """The relation as it was claimed. None where it would only read like 1 = 1."""
    sides = working.left, working.right
    is_plain = all(side.label in _BARE and not getattr(side.formula, "free_symbols", None) for side in sides)
    if is_plain and working.holds and working.relation == "==":
        return None
    left, right = map(_side, sides)
    relation = html.escape(RELATIONS[working.relation])
    return f'<math displaystyle="true"><mrow>{left}<mo>{relation}</mo>{right}</mrow></math>'


def is_particular(working: Working) -> bool:
    """Whether the statement holds values of one instance, so that it must be shown with that instance."""
    return any(side.label in _BARE or side.formula is None for side in (working.left, working.right))


def _side(side: Side) -> str:
    """A formula leaves out which entry was read, and over which episodes a mean was taken. The label has both."""
    if side.formula is None:
        return f"<mtext>{_escaped(side.value if side.label in _BARE else side.label)}</mtext>"
    formula, label = side.formula, side.label
    is_moment = isinstance(formula, Moment)
    if is_moment and (extras := _EXTRAS.search(label)):
        formula = Moment(*formula.args, Held(extras[0][2:]))
    if (entry := _ENTRY.fullmatch(label)) and (not is_moment or "][" in label):
        return f"<mrow>{typeset(formula)}<mo>(</mo>{typeset(Held(entry['key']))}<mo>)</mo></mrow>"
    return typeset(formula)


def typeset(formula: sympy.Basic) -> str:
    """One MathML element."""
    try:
        return str(_Printer().doprint(formula))
    except Exception:  # An estimator may hold any SymPy object, and one that cannot be typeset must not cost the page.
        return f"<mtext>{_escaped(str(formula))}</mtext>"


def _escaped(name: str) -> str:
    return html.escape(printable(name))


class _Printer(MathMLPresentationPrinter):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        # SymPy hands over entities and names alike. Both become plain text here, so no name can become markup.
        self.dom.createTextNode = lambda text: Document.createTextNode(self.dom, html.unescape(text))

    def _element(self, tag: str, *children: Element | str, **attributes: str) -> Element:
        element: Element = self.dom.createElement(tag)
        for name, value in attributes.items():
            element.setAttribute(name, value)
        for child in children:
            element.appendChild(self.dom.createTextNode(_escaped(child)) if isinstance(child, str) else child)
        return element

    def _row(self, *children: Element | str) -> Element:
        """Each string is an operator."""
        return self._element("mrow", *(self._element("mo", c) if isinstance(c, str) else c for c in children))

    def _split_super_sub(self, name: str) -> tuple[str, list[str], list[str]]:
        base, above, below = super()._split_super_sub(name)
        return _escaped(base), list(map(_escaped, above)), list(map(_escaped, below))

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> Any:
        if len(symbol.name) > 1 and symbol.name.startswith("∇"):
            nabla = self._element("mi", "∇", mathvariant="normal")
            return self._row(nabla, self._print(sympy.Symbol(symbol.name[1:])))
        return super()._print_Symbol(symbol, style)

    _print_Dummy = _print_Symbol

    def _print_Held(self, held: Any) -> Any:
        return self._print(sympy.Symbol(held.name)) if held.name.isidentifier() else self._element("mtext", held.name)

    def _print_Lookup(self, lookup: sympy.Expr) -> Element:
        return self._row(self._print(lookup.args[0]), self._paren_comma_separated(*lookup.args[1:]))

    def _print_Moment(self, moment: sympy.Expr) -> Element:
        word, *inside = moment.args
        name = self._element("mi", "\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E}" if word.name == "E" else word.name)
        parts = [part for argument in inside for part in (";", self._print(argument))]
        return self._row(name, self._row("[", *parts[1:], "]"))

    def _print_Indexed(self, indexed: sympy.Indexed) -> Element:
        indices = [part for index in indexed.indices for part in (",", self._print(index))]
        return self._element("msub", self._print(indexed.base), self._row(*indices[1:]))

    def _print_Sum(self, total: sympy.Sum) -> Element:
        sign = "\N{N-ARY PRODUCT}" if isinstance(total, sympy.Product) else "\N{N-ARY SUMMATION}"
        signs = [
            self._element(
                "munderover",
                self._element("mo", sign),
                self._row(self._print(i), "=", self._print(low)),
                self._print(high),
            )
            for i, low, high in reversed(total.limits)
        ]
        return self._row(*signs, self.parenthesize(total.function, PRECEDENCE["Mul"], strict=True))

    _print_Product = _print_Sum

    def _print_Mul(self, product: sympy.Mul) -> Any:
        if product.could_extract_minus_sign() or sympy.denom(product) != 1:
            return super()._print_Mul(product)
        factors = [self.parenthesize(factor, PRECEDENCE["Mul"]) for factor in sorted(product.args, key=_place)]
        return self._row(
            *[part for factor in factors for part in (self._element("mspace", width="0.15em"), factor)][1:]
        )

    def _print_Piecewise(self, cases: sympy.Piecewise) -> Element:
        rows = []
        for value, condition in cases.args:
            when = self._element("mtext", "otherwise") if condition is sympy.true else self._print(condition)
            rows.append(self._element("mtr", self._element("mtd", self._print(value)), self._element("mtd", when)))
        return self._row("{", self._element("mtable", *rows))

    def doprint(self, expr: sympy.Basic) -> str:
        return str(super().doprint(expr)).replace("<mo>-</mo>", "<mo>&#8722;</mo>")
