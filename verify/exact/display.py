"""Numbers as SymPy expressions and as text."""

from __future__ import annotations

from math import lcm
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly, fmpz
from sympy.printing.str import StrPrinter

from verify.exact import ledger
from verify.exact.numbers import Number
from verify.exact.ring import Ring
from verify.exact.symbolic import Symbolic, quotient, spend

FACTORED_UP_TO = 24
"""Terms, and degree. A short polynomial reads better in factors; a long one is not read at all."""
TERM_COST = 100
"""A SymPy term takes about as long to build as this many FLINT terms."""


def expression(value: Number) -> sympy.Expr:
    if isinstance(value, fmpq):
        return sympy.Rational.from_coprime_ints(int(value.p), int(value.q))
    spend(TERM_COST * (len(value.top) + len(value.bottom)))
    ring, shown = value.ring, ledger.current().shown
    (above, tops), (below, bottoms) = _factors(ring, value.top), _factors(ring, value.bottom)
    parts = [_polynomial(ring, factor) ** n for factor, n in tops]
    for factor, n in bottoms:
        divisor = _polynomial(ring, factor)
        shown[divisor] = quotient(ring, factor, ring.one)
        parts.append(divisor**-n)
    result = sympy.Mul(expression(above / below), *parts)
    # A bare symbol or sum could be mistaken for a denominator, and costs little to read again.
    if bottoms:
        shown[result] = value
    return result


def relation(value: Symbolic, operator: str) -> sympy.Rel:
    """`value operator 0`, with the negative terms moved across: `x < 1` for `1 - x > 0`."""
    terms = sympy.Add.make_args(
        _polynomial(value.ring, value.top * _scale(value.top)) if value.bottom.is_one() else expression(value)
    )
    left = sympy.Add(*(term for term in terms if not term.could_extract_minus_sign()))
    right = sympy.Add(*(-term for term in terms if term.could_extract_minus_sign()))
    stated = sympy.Rel(left, right, operator, evaluate=False)
    return stated.reversed if left.is_number else stated


def _scale(polynomial: fmpq_mpoly) -> int:
    return lcm(*(int(coefficient.q) for coefficient in polynomial.coeffs()))


def _factors(ring: Ring, polynomial: fmpq_mpoly) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
    """A rational, and powers of integer polynomials whose last terms are positive, as in `1 - gamma*x`."""
    if polynomial.is_constant():
        return polynomial.leading_coefficient(), []
    if max(len(polynomial), polynomial.total_degree()) <= FACTORED_UP_TO and not ring.relations:
        content, factors = polynomial.factor()
    else:
        scale = _scale(polynomial)
        content, factors = fmpq(1, scale), [(polynomial * scale, 1)]
    ways = [1 if factor.coefficient(len(factor) - 1) > 0 else -1 for factor, _ in factors]
    for way, (_, n) in zip(ways, factors):
        content *= way**n
    return content, [(factor * way, n) for way, (factor, n) in zip(ways, factors)]


def _polynomial(ring: Ring, polynomial: fmpq_mpoly) -> sympy.Expr:
    powers: dict[tuple[int, Any], sympy.Expr] = {}
    terms = []
    for exponents, coefficient in polynomial.terms():
        factors = [expression(coefficient)]
        for key in enumerate(exponents):
            if key[1]:
                if key not in powers:
                    powers[key] = ring.power(key[0], int(key[1]))
                factors.append(powers[key])
        terms.append(sympy.Mul(*factors))
    return sympy.Add(*terms)


class _Printer(StrPrinter):  # type: ignore[misc]
    """Python refuses to print an int of more than 4,300 digits, and FLINT does not."""

    def _print_Rational(self, value: sympy.Rational) -> str:
        return str(fmpz(value.p)) if value.q == 1 else f"{fmpz(value.p)}/{fmpz(value.q)}"

    _print_Integer = _print_Rational

    def _print_Dummy(self, symbol: sympy.Dummy) -> str:
        return str(symbol.name)

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "exp(1)"

    def _print_Relational(self, stated: sympy.Rel) -> str:
        return f"{self._print(stated.lhs)} {'=' if stated.rel_op == '==' else stated.rel_op} {self._print(stated.rhs)}"


def written(value: sympy.Basic) -> str:
    return str(_Printer().doprint(value))
