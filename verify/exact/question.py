"""SymPy formulas in z3's terms.

z3 sees each exponential as some positive number and each transcendental constant as some number in its enclosure. That
only adds solutions, so "there is none" is a proof.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly
from sympy.logic.boolalg import Boolean

from verify.errors import Undecided, VerifyError
from verify.exact import signs
from verify.exact.expressions import logarithm, truth
from verify.exact.numbers import Number, Point, number, to_sympy
from verify.exact.ring import Ring
from verify.exact.symbolic import Symbolic, generator

EFFORT = 20_000_000
"""z3's resource limit for one question: a count of its steps, so the answer does not depend on the machine."""
SECONDS = 30
"""z3 does not count every step."""


class Question:
    """Whether some real values meet the conditions."""

    def __init__(self, conditions: Iterable[Boolean]) -> None:
        import z3

        self.z3 = z3
        self.context = z3.Context()
        self.facts: list[Any] = []
        self.is_linear = True
        self.variables: dict[tuple[sympy.Expr, int], Any] = {}
        self.terms: dict[sympy.Expr, Any] = {}
        for condition in conditions:
            self.facts.append(self.required(condition))

    def ask(self) -> str:
        # The simple solver has the simplex method, and leaves alone the cases of a disjunct that it has not chosen.
        z3 = self.z3
        self.solver = z3.SimpleSolver(ctx=self.context) if self.is_linear else z3.SolverFor("QF_NRA", ctx=self.context)
        self.solver.set(rlimit=EFFORT, timeout=SECONDS * 1000)
        self.solver.add(*self.facts)
        return str(self.solver.check())

    def required(self, node: Boolean) -> Any:
        """For a formula that is asserted and never negated, so that it may bring in variables that need only exist."""
        if isinstance(node, sympy.And | sympy.Or):
            return (self.z3.And if isinstance(node, sympy.And) else self.z3.Or)(*map(self.required, node.args))
        if not (isinstance(node, sympy.Rel) and has_cases(node)):
            return self.formula(node)

        def below(low: sympy.Expr, high: sympy.Expr, relation: str) -> Any:
            a, b = self.fresh(), self.fresh()
            return self.z3.And(self.within(low, a, 1), signs.RELATIONS[relation](a, b), self.within(high, b, -1))

        left, right = node.args
        if node.rel_op == "==":
            return self.z3.And(below(left, right, "<="), below(right, left, "<="))
        if node.rel_op == "!=":
            return self.z3.Or(below(left, right, "<"), below(right, left, "<"))
        ordered = (left, right) if "<" in node.rel_op else (right, left)
        return below(*ordered, node.rel_op.replace(">", "<"))

    def within(self, node: sympy.Expr, limit: Any, side: int) -> Any:
        """The term is at most the limit if `side` is 1, and at least the limit if it is -1.

        A maximum is at most a limit if all its parts are, so in a bound on a norm most terms need no case split.
        """
        every, some = self.z3.And, self.z3.Or
        if isinstance(node, sympy.Abs):
            part = node.args[0]
            return (every if side > 0 else some)(self.within(part, limit, side), self.within(part, -limit, -side))
        if isinstance(node, sympy.Max | sympy.Min):
            join = every if isinstance(node, sympy.Max) == (side > 0) else some
            return join([self.within(part, limit, side) for part in node.args])
        if node.is_Add and has_cases(node):
            first, *others = sorted(node.args, key=has_cases, reverse=True)
            shares = [self.fresh() if has_cases(part) else self.term(part) for part in others]
            bounds = [self.within(part, share, side) for part, share in zip(others, shares) if has_cases(part)]
            return every(self.within(first, limit - self.z3.Sum(shares), side), *bounds)
        if node.is_Mul and has_cases(node) and len(node.args) == 2 and node.args[0].is_Rational and node.args[0]:
            factor = fmpq(node.args[0].q, node.args[0].p)
            return self.within(node.args[1], limit * self.rational(factor), side if factor > 0 else -side)
        return self.term(node) <= limit if side > 0 else self.term(node) >= limit

    def fresh(self) -> Any:
        return self.z3.FreshReal(ctx=self.context)

    def formula(self, node: Boolean) -> Any:
        if isinstance(node, sympy.Rel):
            if has_cases(node):
                return signs.RELATIONS[node.rel_op](self.term(node.lhs), self.term(node.rhs))
            top, bottom = self.fraction(number(node.lhs) - number(node.rhs))
            self.facts.append(bottom != 0)
            return signs.RELATIONS[node.rel_op](top if node.rel_op in ("==", "!=") else top * bottom, 0)
        for kind, build in ((sympy.And, self.z3.And), (sympy.Or, self.z3.Or), (sympy.Not, self.z3.Not)):
            if isinstance(node, kind):
                return build(*map(self.formula, node.args))
        return self.z3.BoolVal(truth(node, {}), self.context)

    def term(self, node: sympy.Expr) -> Any:
        if node not in self.terms:
            self.terms[node] = self.new_term(node)
        return self.terms[node]

    def new_term(self, node: sympy.Expr) -> Any:
        choose, one = self.z3.If, self.rational(fmpq(1))
        if not has_cases(node):
            return self.divided(*self.fraction(number(node)))
        if isinstance(node, sympy.Piecewise) and node.args[-1].cond is sympy.true:
            cases = reversed(node.args[:-1])
            last = self.term(node.args[-1].expr)
            return reduce(lambda rest, case: choose(self.formula(case.cond), self.term(case.expr), rest), cases, last)
        if node.is_Pow or (node.is_Mul and sum(not part.is_Rational for part in node.args) > 1):
            self.is_linear = False
        if node.is_Pow and node.exp.is_Integer:
            product = self.z3.Product([self.term(node.base)] * abs(int(node.exp)))
            return product if node.exp > 0 else 1 / product
        combine = {
            sympy.Add: self.z3.Sum,
            sympy.Mul: self.z3.Product,
            sympy.Abs: lambda parts: self.largest([parts[0], -parts[0]]),
            sympy.sign: lambda parts: choose(parts[0] > 0, one, choose(parts[0] < 0, -one, 0 * one)),
            sympy.Max: self.largest,
            sympy.Min: lambda parts: -self.largest([-part for part in parts]),
        }
        if node.func not in combine:
            raise Undecided(f"{node} cannot be put to z3. Give its symbols values.")
        return combine[node.func]([self.term(part) for part in node.args])

    def largest(self, parts: Sequence[Any]) -> Any:
        """A variable of its own. Its bounds then hold outright, where nested cases would each have to be opened."""
        result = self.fresh()
        self.facts += [*(result >= part for part in parts), self.z3.Or([result <= part for part in parts])]
        return result

    def divided(self, top: Any, bottom: Any) -> Any:
        """Any number where the bottom is 0. Ruling those points out would also drop them from a case not taken."""
        return top if self.z3.is_rational_value(bottom) else top / bottom

    def fraction(self, value: Number) -> tuple[Any, Any]:
        if isinstance(value, fmpq):
            return self.rational(value), self.rational(fmpq(1))
        if value.bottom.is_one():
            return self.polynomial(value.ring, value.top), self.rational(fmpq(1))
        self.is_linear = False
        if value.symbols and any(i in value.ring.relations for i in value.used):
            top, bottom = _without_false_poles(value)
            return self.fraction(top)[0], self.fraction(bottom)[0]
        return self.polynomial(value.ring, value.top), self.polynomial(value.ring, value.bottom)

    def rational(self, value: fmpq) -> Any:
        return self.z3.RealVal(str(value), self.context)

    def polynomial(self, ring: Ring, polynomial: fmpq_mpoly) -> Any:
        self.is_linear &= polynomial.total_degree() <= 1
        terms = []
        for exponents, coefficient in polynomial.terms():
            factors = [self.variable(ring.bases[i], ring.roots[i]) for i, n in enumerate(exponents) for _ in range(n)]
            terms.append(self.z3.Product([self.rational(coefficient), *factors]))
        return self.z3.Sum(terms)

    def variable(self, base: sympy.Expr, root: int) -> Any:
        if (base, root) not in self.variables:
            variable = self.variables[base, root] = self.z3.Real(f"v{len(self.variables)}", self.context)
            if base.is_number:
                alone = generator(base, root)
                low, high = signs.bounds(alone)
                self.facts += [self.rational(low) <= variable, variable <= self.rational(high)]
                self.facts += [self.polynomial(alone.ring, r) == 0 for r in alone.ring.relations.values()]
            elif not base.is_Symbol:
                self.facts.append(variable > 0)
        return self.variables[base, root]

    def points(self, symbols: Iterable[sympy.Symbol]) -> Iterator[Point]:
        """z3's solution, read in ways that an exact replay may accept: rounded to plain numbers first."""
        model = self.solver.model()
        values = {key: model.eval(variable, model_completion=True) for key, variable in self.variables.items()}
        for digits in (1, 3, 30, None):
            point: dict[sympy.Symbol, Number] = dict.fromkeys(symbols, fmpq(1))
            try:
                for (base, root), value in values.items():
                    if base.is_Symbol:
                        point[base] = self.exact(value, digits)
                    elif isinstance(base, sympy.exp) and base.exp.is_Symbol and (base.exp, 1) not in values:
                        point[base.exp] = logarithm(self.exact(value, digits)) * root
            except VerifyError:
                continue
            yield point

    def exact(self, value: Any, digits: int | None) -> Number:
        if not self.z3.is_algebraic_value(value):
            rational = value.as_fraction()
        elif digits is None:
            polynomial = sympy.Poly([to_sympy(number(c.as_fraction())) for c in value.poly()[::-1]], sympy.Dummy())
            return number(polynomial.real_roots()[value.index() - 1])
        else:
            rational = value.approx(2 * digits).as_fraction()
        return number(rational.limit_denominator(10**digits) if digits else rational)


def _without_false_poles(value: Symbolic) -> tuple[Number, Number]:
    """The normal form of 1/(x - sqrt(2)) is over x**2 - 2, which is also 0 where the number is well defined."""
    top, bottom = map(number, sympy.fraction(sympy.cancel(to_sympy(value), extension=True)))
    if top != value * bottom or any(isinstance(part, Symbolic) and not part.bottom.is_one() for part in (top, bottom)):
        raise Undecided("a quotient with radicals cannot be put to z3. Give its symbols values.")
    return top, bottom


def has_cases(node: sympy.Basic) -> bool:
    return bool(node.has(sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise, sympy.sign))
