"""A comparison read exactly: as a truth value, a difference in normal form, or a formula for z3."""

from __future__ import annotations

from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from verify.claims.cases import Case, cases
from verify.claims.instance import Instance
from verify.claims.propositions import Comparison, Conjunction, Implication, Proposition
from verify.errors import InputError, Undecided
from verify.exact import ledger, reals, signs
from verify.exact.formula import parse
from verify.exact.numbers import ZERO, Number, number, symbols_of, to_sympy
from verify.notation import INDICES, T, gamma


class Reader:
    """For one claim on one instance. What a reading assumes, such as that a divisor is not 0, goes to the ledger."""

    def __init__(self, instance: Instance, background: ledger.Ledger) -> None:
        self.instance, self.background = instance, background
        self.symbols = set(instance.symbols)
        """All that it has met."""
        # A process with a symbolic discount always records a condition on it. Without one, gamma is this instance's.
        free = gamma in reals.free_symbols([*ledger.assumed(), *background.conditions]) | instance.symbols
        self.notation = {} if free else {gamma: instance.gamma}

    def whole(self, proposition: Proposition, lenient: bool) -> Boolean:
        """Vectors are `unequal` if some entry differs, or if all do. A `lenient` reading is true more often."""
        if isinstance(proposition, Implication):
            premise = self.whole(proposition.premise, not lenient)
            return sympy.Or(sympy.Not(premise), self.whole(proposition.conclusion, lenient))
        if isinstance(proposition, Conjunction):
            return sympy.And(*(self.whole(part, lenient) for _, part in proposition.parts))
        entries = list(map(self.formula, cases(proposition)))
        assert isinstance(proposition, Comparison)
        some = proposition.relation == "!=" and (lenient or not entries)
        return sympy.Or(*entries) if some else sympy.And(*entries)

    def formula(self, case: Case) -> Boolean:
        plain = self.reduced(case)
        if isinstance(plain, bool | Boolean):
            return sympy.S(plain)
        return sympy.Rel(to_sympy(plain), 0, case.relation, evaluate=False)

    def reduced(self, case: Case) -> bool | Number | Boolean:
        """The truth of a case; or if that depends on symbols, its difference; or if that has no normal form, itself."""
        relation, ends = case.relation, case.ends
        if case.is_about_names:
            return signs.RELATIONS[relation](*case.names())
        left, right = (ZERO if end else self._side(side) for end, side in zip(ends, (case.left, case.right)))
        if any(ends):
            return _compare_ends(ends[0], relation, ends[1])
        if isinstance(left, sympy.Expr) or isinstance(right, sympy.Expr):
            sides = (side if isinstance(side, sympy.Expr) else to_sympy(side) for side in (left, right))
            return sympy.Rel(*sides, relation, evaluate=False)
        difference = left - right if left != right else ZERO
        return difference if symbols_of([difference]) else signs.decide(difference, relation)

    def _side(self, value: Any) -> Number | sympy.Expr:
        """A Number, or an expression whose maxima and absolute values depend on symbols."""
        if isinstance(value, str):
            # Any other name is that of a state or an action. As a free symbol it would refute a true claim.
            value = parse(value, {symbol.name: {} for symbol in (*self.instance.symbols, *self.instance.fixed)})
        if isinstance(value, sympy.Expr) and reals.has_cases(value) and value.free_symbols - self.notation.keys():
            result = reals.with_cases(value, self.notation)
            symbols = result.free_symbols
        else:
            result = number(value, self.notation)
            symbols = symbols_of([result])
        if not symbols.isdisjoint((T, *INDICES)):
            raise InputError(f"{value} depends on the trajectory or on a time index. Take m.expect(...) of it first.")
        self.symbols |= symbols
        if symbols and self.background.conditions:
            ledger.assume(*reals.bearing_on(symbols, list(self.background.conditions)))
        return result


def _compare_ends(left: int, relation: str, right: int) -> bool:
    if relation == "is":
        return left == right
    if left != right:
        return signs.RELATIONS[relation](left, right)
    if relation in ("==", "<", ">"):
        return False
    raise Undecided("both sides are infinite, and infinities are not compared.")
