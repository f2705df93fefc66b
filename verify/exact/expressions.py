"""Reading SymPy expressions and relations exactly, by walking their trees."""

from __future__ import annotations

from math import comb, prod
from typing import Any

import sympy
from flint import fmpq, fmpz
from sympy.logic.boolalg import Boolean

from verify.errors import InputError, Undecided
from verify.exact import ledger, signs
from verify.exact.numbers import ONE, ZERO, Number, Point, number, text, to_sympy
from verify.exact.symbolic import Symbolic, generator

MOST_BITS = 10**8
"""In a power of a rational."""
MOST_DEGREE = 10**5
"""In a power of anything else. `exp(p/q)` is the p-th power of `exp(1/q)`."""
MOST_TERMS = 10**6
MOST_RADICAND_BITS = 160
"""A radicand or the argument of a logarithm is factored into primes."""
MOST_ROOT = 64


def read(value: Any, at: Point) -> Number:
    try:
        if isinstance(value, Symbolic):
            return _substituted(value, at)
        if isinstance(value, sympy.Expr):
            return _Reader(at).read(value)
        if hasattr(value, "_sympy_"):
            return read(value._sympy_(), at)
    except ZeroDivisionError:
        shown = to_sympy(value) if isinstance(value, Symbolic) else value
        place = ", ".join(f"{s} = {text(at[s])}" for s in sorted(shown.free_symbols & at.keys(), key=str))
        raise InputError(f"{shown} divides by zero{f' at {place}' if place else ''}.") from None
    raise InputError(f"{value!r} is not a number. Use an int, a Fraction, a string or a SymPy expression.")


def truth(condition: Boolean, at: Point) -> bool:
    """Whether a relation, or a Boolean combination of relations, holds at the point."""
    if isinstance(condition, sympy.Rel):
        return signs.decide(number(condition.lhs, at) - number(condition.rhs, at), condition.rel_op)
    if isinstance(condition, sympy.And | sympy.Or):
        return (all if isinstance(condition, sympy.And) else any)(truth(part, at) for part in condition.args)
    if isinstance(condition, sympy.Not):
        return not truth(condition.args[0], at)
    if condition is sympy.true or condition is sympy.false:
        return bool(condition)
    raise InputError(f"{condition} is not a condition. Write a SymPy relation, such as x > 0 or Eq(x, 1).")


def _substituted(value: Symbolic, at: Point) -> Number:
    if not any(symbol in at for symbol in value.symbols):
        return value
    images: list[Number] = [ZERO] * len(value.ring.bases)
    reader = _Reader(at)
    for i in value.used:
        base = value.ring.bases[i]
        # Not looked up among the results shown: a generator may be one of them, which would lead back here.
        images[i] = reader.read(base) if base.is_Symbol else reader.read_anew(value.ring.power(i, 1))
    return value.evaluate(images)


class _Reader:
    def __init__(self, at: Point) -> None:
        self.at = at
        self.shown = ledger.shown()
        self.seen: dict[sympy.Expr, Number] = {}

    def read(self, node: sympy.Expr) -> Number:
        if node.is_Rational:
            return fmpq(node.p, node.q)
        if node.is_Symbol:
            return self.at[node] if node in self.at else generator(node)
        if node not in self.seen:
            known = self.shown.get(node)
            self.seen[node] = self.read_anew(node) if known is None else _substituted_number(known, self.at)
        return self.seen[node]

    def read_anew(self, node: sympy.Expr) -> Number:
        if node.is_Add:
            return sum(map(self.read, node.args), ZERO)
        if node.is_Mul:
            return prod(map(self.read, node.args), start=ONE)
        if node.is_Pow:
            base, exponent = self.read(node.base), self.read(node.exp)
            if isinstance(exponent, fmpq) and exponent < 0 and node.base not in self.shown:
                signs.require(base, "!=")
            return power(base, exponent)
        if node is sympy.E or isinstance(node, sympy.exp):
            return exponential(ONE if node is sympy.E else self.read(node.exp))
        if isinstance(node, sympy.log):
            return logarithm(self.read(node.args[0]))
        if node is sympy.pi or (isinstance(node, sympy.CRootOf) and node.is_real):
            return generator(sympy.CRootOf(node.poly.replace(node.poly.gen, _Z), node.index) if node.args else node)
        if isinstance(node, sympy.Abs):
            return signs.magnitude(self.read(node.args[0]))
        if isinstance(node, sympy.sign):
            return fmpq(signs.sign(self.read(node.args[0])))
        if isinstance(node, sympy.Max):
            return signs.largest(map(self.read, node.args))
        if isinstance(node, sympy.Min):
            return -signs.largest(-self.read(part) for part in node.args)
        if isinstance(node, sympy.Piecewise):
            for value, condition in node.args:
                if truth(condition, self.at):
                    return self.read(value)
            raise InputError(f"no case of {node} applies.")
        if node.is_Float:
            raise InputError(f"{node} is a float, which is not exact. Write a fraction, such as Rational(1, 10).")
        if node in (sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.I):
            raise InputError(f"{node} is not a finite real number.")
        if node.has(sympy.Sum, sympy.Product, sympy.Indexed):
            raise InputError(f"{node} is not a number. If it depends on the trajectory, take m.expect(...) of it.")
        raise InputError(f"{node} is not supported: numbers are built from + - * /, powers, sqrt, exp and log.")


_Z = sympy.Symbol("z")


def _substituted_number(value: Number, at: Point) -> Number:
    return _substituted(value, at) if isinstance(value, Symbolic) else value


def power(base: Number, exponent: Number) -> Number:
    """A real power, with 0**0 = 1. Raises ZeroDivisionError for a negative power of 0."""
    if not isinstance(exponent, fmpq):
        raise InputError(f"the exponent {text(exponent)} is not supported: an exponent must be a rational number.")
    whole, root = int(exponent.p), int(exponent.q)
    if root > 1:
        base = _root(base, root)
    if isinstance(base, fmpq):
        if base in (ZERO, ONE, -ONE):
            return base ** (whole and (2 - whole % 2) * (1 if whole > 0 else -1))
        large = base.height_bits() * abs(whole) > MOST_BITS
    else:
        terms = max(len(base.top), len(base.bottom))
        degree = max(base.top.total_degree(), base.bottom.total_degree()) * abs(whole)
        large = degree > MOST_DEGREE or (abs(whole) > 1 and _most_terms(base, terms, abs(whole)) > MOST_TERMS)
    if large:
        raise InputError(f"a power with the exponent {text(exponent)[:40]} is too large to hold exactly.")
    return base**whole


def _most_terms(base: Symbolic, terms: int, exponent: int) -> int:
    dense = prod(int(max(a, b)) * exponent + 1 for a, b in zip(base.top.degrees(), base.bottom.degrees()))
    return min(dense, comb(terms + exponent - 1, exponent))


def _primes(value: fmpq) -> list[tuple[sympy.Integer, int]]:
    if value.height_bits() > MOST_RADICAND_BITS:
        raise Undecided(f"roots and logarithms are limited to fractions of {MOST_RADICAND_BITS} bits.")
    return [(sympy.Integer(int(p)), n * way) for part, way in ((value.p, 1), (value.q, -1)) for p, n in part.factor()]


def _root(value: Number, root: int) -> Number:
    if isinstance(value, Symbolic) and value.symbols:
        raise InputError(f"a root of {text(value)} is not supported: give its symbols values.")
    if signs.sign(value) < 0:
        raise InputError(f"a root of the negative number {text(value)} is not real.")
    if root > MOST_ROOT:
        raise InputError(f"roots are limited to the order {MOST_ROOT}.")
    if isinstance(value, Symbolic):
        return _nested_root(value, root)
    whole = fmpq(value.p.root(root), value.q.root(root))
    if whole**root == value:
        return whole
    return prod((_prime_power(p, fmpq(n, root)) for p, n in _primes(value)), start=ONE)


def _prime_power(prime: sympy.Integer, exponent: fmpq) -> Number:
    if exponent.q > MOST_ROOT:
        raise InputError(f"roots are limited to the order {MOST_ROOT}.")
    whole, rest = divmod(int(exponent.p), int(exponent.q))
    return power(fmpq(int(prime)), fmpq(whole)) * (generator(prime, int(exponent.q)) ** rest if rest else ONE)


def _nested_root(value: Symbolic, root: int) -> Number:
    """The positive root of an algebraic number, as a generator of its own."""
    if not all(i in value.ring.relations for i in value.used):
        raise InputError(f"a root of {text(value)} is not supported: it is not an algebraic number.")
    minimal = sympy.minimal_polynomial(sympy.root(to_sympy(value), root), _Z, polys=True)
    roots = [number(candidate) for candidate in minimal.real_roots()]
    return signs.identify(roots, lambda bits: signs.enclosure(value, bits).root(root))


def exponential(argument: Number) -> Number:
    if isinstance(argument, fmpq):
        return _exponential_term(sympy.S.One, argument)
    ring = argument.ring
    result: Number = ONE
    below = argument.bottom.monomial(0)
    for exponents, coefficient in argument.top.terms():
        powers = {i: int(n) - int(m) for i, (n, m) in enumerate(zip(exponents, below)) if n != m}
        monomial = sympy.Mul(*(ring.power(i, n) for i, n in powers.items()))
        plain = all(ring.bases[i].is_Symbol or ring.bases[i].is_Integer for i in powers)
        if len(argument.bottom) > 1 or not (plain or isinstance(monomial, sympy.log)):
            raise InputError(f"exp({text(argument)}) is not supported: use a polynomial, plus logarithms of rationals.")
        factor = _exponential_term(monomial, coefficient) if plain else _prime_power(monomial.args[0], coefficient)
        result = factor * result
    return result


def _exponential_term(monomial: sympy.Expr, coefficient: fmpq) -> Number:
    if abs(coefficient.p) > MOST_DEGREE or coefficient.q > MOST_DEGREE:
        raise InputError(f"the multiple {coefficient} inside exp has a numerator or denominator above {MOST_DEGREE}.")
    return generator(sympy.exp(monomial), int(coefficient.q)) ** int(coefficient.p)


def logarithm(argument: Number) -> Number:
    if not isinstance(argument, fmpq) or argument <= 0:
        raise InputError(f"log({text(argument)}) is not supported: the argument must be a positive rational.")
    return sum((generator(sympy.log(prime)) * fmpz(n) for prime, n in _primes(argument)), ZERO)
