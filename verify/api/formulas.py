"""An estimator in words, as a report names it."""

from __future__ import annotations

from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE

from verify.exact.display import Printer
from verify.notation import T


class _Words(Printer):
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
