"""Numbers as SymPy expressions and as text."""

from __future__ import annotations

from functools import cmp_to_key, lru_cache
from itertools import compress
from math import lcm
from operator import itemgetter

import sympy
from flint import fmpq, fmpq_mpoly, fmpz
from sympy.printing.str import StrPrinter

from verify.exact import ledger
from verify.exact.memory import uncollected
from verify.exact.numbers import Number
from verify.exact.ring import Ring
from verify.exact.scaled import Lowest
from verify.exact.symbolic import Symbolic, spend

FACTORED_UP_TO = 24
"""Terms, and degree. A short polynomial reads better in factors; a long one is not read at all."""
TERM_COST = 100
"""A SymPy term takes about as long to build as this many FLINT terms."""
_ORDER = cmp_to_key(sympy.Basic.compare)
_NUMBER_KINDS = (type(sympy.S.Half), type(sympy.S.NegativeOne), sympy.Integer, sympy.Rational)
"""In the order that SymPy sorts them."""


def expression(value: Number | Lowest) -> sympy.Expr:
    if isinstance(value, (fmpq, Lowest)):
        return sympy.Rational.from_coprime_ints(int(value.p), int(value.q))
    spend(TERM_COST * (len(value.top) + len(value.bottom)))
    ring, shown = value.ring, ledger.current().shown
    (above, tops), (below, bottoms) = _factors(ring, value.top), _factors(ring, value.bottom)
    if not bottoms and [n for _, n in tops] == [1]:
        return _polynomial(ring, value.top)
    parts = [_polynomial(ring, factor) ** n for factor, n in tops]
    for factor, n in bottoms:
        divisor = _divisor(ring, exact := Symbolic(ring, factor, ring.one))
        shown[divisor] = exact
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
    """What makes it whole. FLINT cancels each coefficient that is read, which is quick once most are whole."""
    first = int(polynomial.leading_coefficient().q)
    return first * lcm(*(int(coefficient.q) for coefficient in (polynomial * first).coeffs()))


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


@lru_cache(maxsize=16)
def _divisor(ring: Ring, value: Symbolic) -> sympy.Expr:
    """The entries of a vector share theirs."""
    return _polynomial(ring, value.top)


@lru_cache(maxsize=1 << 16)
def _power(ring: Ring, i: int, exponent: int) -> sympy.Expr:
    """At logits in hundredths, a result holds more powers of e than SymPy's own cache does."""
    return ring.power(i, exponent)


@uncollected()
def _polynomial(ring: Ring, polynomial: fmpq_mpoly) -> sympy.Expr:
    """What `Add` and `Mul` would build. They search the terms for something to simplify, which takes twenty times as
    long as putting the terms in SymPy's order, and among independent generators there is nothing to find."""
    monomials = [[(i, int(n)) for i, n in compress(enumerate(row), row)] for row in polynomial.monoms()]
    powers = {key: _power(ring, *key) for key in set().union(*monomials)}
    coefficients = list(map(expression, polynomial.coeffs()))
    if ring.relations:
        return sympy.Add(*(sympy.Mul(c, *map(powers.get, keys)) for c, keys in zip(coefficients, monomials)))
    # SymPy compares slowly, and a list that is nearly in its order takes few comparisons.
    ordered = sorted(powers, key=lambda key: _likely_place(key[0], fmpq(key[1], ring.roots[key[0]])))
    ordered.sort(key=lambda key: _ORDER(powers[key]))
    rank, factors = {key: k for k, key in enumerate(ordered)}, [powers[key] for key in ordered]
    constant, singles, products = [], [], []
    for coefficient, keys in zip(coefficients, monomials):
        ranks = sorted(map(rank.__getitem__, keys))
        parts = list(map(factors.__getitem__, ranks))
        if not keys:
            constant.append(coefficient)
        elif coefficient is not sympy.S.One:
            place = (_NUMBER_KINDS.index(type(coefficient)), coefficient.p, coefficient.q)
            products.append(((len(parts) + 1, place, ranks), sympy.Mul._from_args([coefficient, *parts], True)))
        elif len(parts) > 1:
            products.append(((len(parts), (len(_NUMBER_KINDS), 0, 0), ranks), sympy.Mul._from_args(parts, True)))
        else:
            singles += ranks
    terms = [product for _, product in sorted(products, key=itemgetter(0))]
    lone = [factors[k] for k in sorted(singles)]
    cut = sum(term.compare(terms[0]) < 0 for term in lone) if terms else 0
    return sympy.Add._from_args([*constant, *lone[:cut], *terms, *lone[cut:]], True)


def _likely_place(i: int, exponent: fmpq) -> tuple[int, bool, fmpz, fmpz]:
    return i, exponent.q > 1, exponent.p, exponent.q


class Printer(StrPrinter):  # type: ignore[misc]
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
    # To order terms SymPy evaluates their constants, which takes it seconds for the root of a polynomial.
    named = {root: sympy.Symbol(Printer().doprint(root)) for root in value.atoms(sympy.CRootOf)}
    return str(Printer().doprint(value.xreplace(named)))
