"""Questions about all real values of some symbols: plain points first, then z3.

z3 sees each exponential as some positive number and each transcendental constant as some number in its enclosure. That
only adds solutions, so "there is none" is a proof. A solution counts only after a replay in exact arithmetic.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly
from sympy.logic.boolalg import Boolean

from verify.errors import InputError, Undecided, VerifyError
from verify.exact import ledger, signs
from verify.exact.display import relation as stated
from verify.exact.expressions import logarithm, truth
from verify.exact.numbers import Number, Point, number, substitute, to_sympy
from verify.exact.ring import Ring
from verify.exact.symbolic import Symbolic, generator, spend

EFFORT = 20_000_000
"""z3's resource limit for one question: a count of its steps, so the answer does not depend on the machine."""
SECONDS = 30
"""z3 does not count every step."""
QUESTION_COST = 20_000
"""In terms, against an allowance."""
_PLAIN = [fmpq(*pair) for pair in ((1, 2), (1, 3), (2, 3), (1, 4), (1, 1), (2, 1), (0, 1), (-1, 1), (3, 4), (3, 1))]
_DECLARED = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<=", "nonzero": "!="}


def free_symbols(formulas: Iterable[sympy.Basic]) -> set[sympy.Symbol]:
    return set().union(*(formula.free_symbols for formula in formulas))


def declared(symbols: Iterable[sympy.Symbol]) -> list[Boolean]:
    """What symbols such as `Symbol("x", positive=True)` say of themselves."""
    found = ((s, [op for word, op in _DECLARED.items() if s.assumptions0.get(word)]) for s in sorted(symbols, key=str))
    return [sympy.Rel(symbol, 0, relations[0], evaluate=False) for symbol, relations in found if relations]


def bearing_on(symbols: Iterable[sympy.Symbol], conditions: Sequence[Boolean]) -> list[Boolean]:
    """The conditions that share symbols with these, directly or through other conditions."""
    reached, size = set(symbols), -1
    groups = [condition.free_symbols for condition in conditions]
    while size != len(reached):
        size = len(reached)
        reached.update(*(group for group in groups if group & reached))
    return [condition for condition, group in zip(conditions, groups) if group & reached]


def satisfies(point: Point, conditions: Iterable[Boolean]) -> bool:
    try:
        with ledger.recording(apart=True):
            return all(truth(condition, point) for condition in conditions) and all(map(_may_be, point, point.values()))
    except VerifyError:
        return False


def _may_be(symbol: sympy.Symbol, value: Number) -> bool:
    """Whether the value is known to be all that the symbol says of itself, such as an integer or odd."""
    facts = (item for item in symbol.assumptions0.items() if item[0] != "commutative")
    return all(getattr(to_sympy(value), f"is_{word}") is wanted for word, wanted in facts)


def plain_points(symbols: Iterable[sympy.Symbol], conditions: Sequence[Boolean], tries: int = 40) -> Iterator[Point]:
    """Some rational points that meet the conditions, the plainest first. Always the same ones."""
    ordered = sorted({*symbols, *free_symbols(conditions)}, key=sympy.default_sort_key)
    required = [*declared(ordered), *conditions]
    bounded = free_symbols(required)
    draw = random.Random(0)
    for attempt in range(tries):
        # Small values let the masses of many successors leave room for the last.
        small = [fmpq(1, n) for n in range(2 + attempt // 4, 5 + attempt)]
        pools = (_PLAIN[: 1 + attempt], small if attempt % 2 else _PLAIN[: 1 + attempt // 2])
        point = {symbol: draw.choice(pools[symbol in bounded]) for symbol in ordered}
        if satisfies(point, required):
            yield point


def find_point(conditions: Sequence[Boolean], symbols: Iterable[sympy.Symbol] = ()) -> Point | None:
    """A point that meets the conditions, or None if there is provably none. Otherwise raises Undecided."""
    symbols = {*symbols, *free_symbols(conditions)}
    for point in plain_points(symbols, conditions, tries=12):
        return point
    spend(QUESTION_COST)
    required = [*declared(symbols), *conditions]
    with ledger.withheld():
        question = _Question()
        question.facts += list(map(question.formula, required))
    answer = question.ask()
    if answer == "unsat":
        return None
    if answer == "sat":
        for point in question.points(symbols):
            if satisfies(point, required):
                return point
    for point in plain_points(symbols, conditions, tries=200):
        return point
    raise Undecided("z3 could not decide it, and no counterexample was found.")


def follows(value: Symbolic, relation: str, conditions: Sequence[Boolean]) -> bool:
    """Whether `value relation 0` is shown to hold wherever the conditions do."""
    with ledger.recording(apart=True):
        if stated(value, relation) in conditions:
            return True
        conditions = bearing_on(value.symbols, conditions)
        for point in plain_points(value.symbols, conditions, tries=4):
            try:
                if not signs.decide(substitute(value, point), relation):
                    return False
            except InputError:
                continue
        try:
            return find_point([*conditions, stated(value, signs.OPPOSITE[relation])]) is None
        except Undecided:
            return False


class _Question:
    """SymPy formulas in z3's terms."""

    def __init__(self) -> None:
        import z3

        self.z3 = z3
        self.context = z3.Context()
        self.facts: list[Any] = []
        self.is_linear = True
        self.variables: dict[tuple[sympy.Expr, int], Any] = {}
        self.terms: dict[sympy.Expr, Any] = {}

    def ask(self) -> str:
        # The simplex method settles in moments what the complete nonlinear procedure cannot finish.
        self.solver = self.z3.SolverFor("QF_LRA" if self.is_linear else "QF_NRA", ctx=self.context)
        self.solver.set(rlimit=EFFORT, timeout=SECONDS * 1000)
        self.solver.add(*self.facts)
        return str(self.solver.check())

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
        result = self.z3.FreshReal(ctx=self.context)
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


def with_cases(node: sympy.Basic, at: Point) -> sympy.Basic:
    """A formula whose cases depend on symbols, with its other parts in normal form and each divisor recorded."""
    if isinstance(node, sympy.Expr) and not (has_cases(node) and node.free_symbols - at.keys()):
        return to_sympy(number(node, at))
    if not node.args:
        return node
    if isinstance(node, sympy.Piecewise):
        return sympy.Piecewise(*_guarded(node, at), evaluate=False)
    parts = [with_cases(part, at) for part in node.args]
    if node.is_Pow and parts[1].is_negative:
        ledger.assume(sympy.Ne(parts[0], 0, evaluate=False))
    return node.func(*parts, evaluate=False) if isinstance(node, sympy.Expr) else node.func(*parts)


def _guarded(node: sympy.Piecewise, at: Point) -> Iterator[tuple[sympy.Basic, Boolean]]:
    """Its cases. A divisor matters only where its case is taken."""
    passed: list[Boolean] = []
    for value, condition in node.args:
        test = with_cases(condition, at)
        if test is sympy.false:
            continue
        with ledger.withheld() as needed:
            result = with_cases(value, at)
        taken = sympy.And(*passed, test)
        for need in needed:
            if find_point([taken, sympy.Not(need)]) is not None:
                ledger.assume(sympy.Or(sympy.Not(taken), need))
        yield result, test
        if test is sympy.true:
            return
        passed.append(sympy.Not(test))


def has_cases(node: sympy.Basic) -> bool:
    return bool(node.has(sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise, sympy.sign))
