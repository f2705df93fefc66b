"""Questions about all real values of some symbols: plain points first, then z3.

A solution from z3 counts only after a replay in exact arithmetic.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Sequence

import sympy
from flint import fmpq
from sympy.logic.boolalg import Boolean

from verify.errors import InputError, Undecided, VerifyError
from verify.exact import ledger, signs
from verify.exact.display import relation as stated
from verify.exact.expressions import truth
from verify.exact.numbers import Number, Point, number, substitute, to_sympy
from verify.exact.question import Question
from verify.exact.question import has_cases as has_cases
from verify.exact.symbolic import Symbolic, spend

QUESTION_COST = 20_000
"""In terms, against an allowance."""
_PLAIN = [fmpq(*pair) for pair in ((1, 2), (1, 3), (2, 3), (1, 4), (1, 1), (2, 1), (0, 1), (-1, 1), (3, 4), (3, 1))]
_DECLARED = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<=", "nonzero": "!="}
_TOTAL = (sympy.Add, sympy.Mul, sympy.Abs, sympy.Max, sympy.Min, sympy.sign, sympy.exp, Boolean)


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
        question = Question(required)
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


def with_cases(node: sympy.Basic, at: Point) -> sympy.Basic:
    """A formula whose cases depend on symbols, with its other parts in normal form and each divisor recorded."""
    if isinstance(node, sympy.Expr) and not (has_cases(node) and node.free_symbols - at.keys()):
        return to_sympy(number(node, at))
    if not node.args:
        return node
    if isinstance(node, sympy.Piecewise):
        return sympy.Piecewise(*_guarded(node, at), evaluate=False)
    parts = [with_cases(part, at) for part in node.args]
    if not (isinstance(node, _TOTAL) or (node.is_Pow and parts[1].is_Integer)):
        raise Undecided(f"{node} is not known to be a real number for all values of its symbols. Give them values.")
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
    raise Undecided(f"{node} may have no value. Give it a last case whose condition is True.")
