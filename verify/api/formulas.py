"""How an estimator is named in a report: as text, and as a formula that can be pickled and typeset."""

from __future__ import annotations

from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE

from verify.exact.display import _Printer
from verify.notation import T


class Moment(sympy.Expr):  # type: ignore[misc]
    """`E[...]` or `Var[...]`. The arguments are that word, as a symbol, and the estimator."""

    is_commutative = True

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}[{printer._print(self.args[1])}]"

    def _latex(self, printer: Any) -> str:
        word = r"\mathbb{E}" if self.args[0].name == "E" else r"\operatorname{Var}"
        return rf"{word}\left[{printer._print(self.args[1])}\right]"


class _Words(_Printer):
    """A sum over the whole episode leaves its limits out, and factors stand side by side, the weights first."""

    def _print_Sum(self, total: sympy.Sum) -> str:
        words = self.parenthesize(total.function, PRECEDENCE["Mul"], strict=True)
        for index, low, high in total.limits:
            whole = len(total.limits) == 1 and (low, high) == (0, T - 1)
            over = "" if whole else f" over {index} = {self._print(low)}..{self._print(high)}"
            words = f"{type(total).__name__.lower()}{over} of {words}"
        return words

    _print_Product = _print_Sum

    def _print_Mul(self, product: sympy.Mul) -> str:
        if product.could_extract_minus_sign() or sympy.denom(product) != 1:
            return str(super()._print_Mul(product))
        return " ".join(self.parenthesize(f, PRECEDENCE["Mul"]) for f in sorted(product.args, key=_place))

    def parenthesize(self, item: sympy.Basic, level: int, strict: bool = False) -> str:
        if isinstance(item, sympy.Sum | sympy.Product):
            return f"({self._print(item)})"
        return str(super().parenthesize(item, level, strict))


def _place(factor: sympy.Expr) -> tuple[bool, bool, bool, str]:
    is_score = isinstance(factor, sympy.Indexed) and factor.base.name == "psi"
    return not factor.is_number, factor.has(sympy.Indexed), not is_score, str(factor)


def in_words(expression: Any) -> str:
    return str(_Words().doprint(expression)).replace("**", "^")
