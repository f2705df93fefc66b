"""The one module that turns evidence into a verdict. Nothing else makes a pass.

`examine` decides a claim on one instance, and `verdict` combines the findings. A comparison holds only if its
difference is zero in normal form, has the right sign by a rigorous enclosure, or has no counterexample by z3. It fails
only at a point that meets every recorded condition, in exact arithmetic.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from verify.claims.cases import Case, cases
from verify.claims.hypotheses import Hypothesis
from verify.claims.instance import Instance
from verify.claims.propositions import Comparison, Conjunction, Implication, Proposition, checked
from verify.claims.results import Kind, Outcome, Status
from verify.claims.theorem import Claim
from verify.errors import InputError, Undecided
from verify.exact import ledger, reals, signs
from verify.exact.display import written
from verify.exact.expressions import truth
from verify.exact.numbers import Number, Point, number, substitute, symbols_of, to_sympy
from verify.notation import INDICES, T, gamma

_RANK: tuple[Outcome, ...] = ("fails", "error", "undecided", "holds", "empty", "aside")
_STATUS: dict[Kind, dict[Outcome, Status]] = {
    "claim": {"fails": "fail", "error": "error", "holds": "pass"},
    "refuted": {"fails": "pass", "error": "error", "holds": "fail"},
}
_NO_VALUES = "no values of the symbols meet the conditions that the results assume."


@dataclass(frozen=True, eq=False)
class Finding:
    """What became of a claim on one instance."""

    instance: Instance
    outcome: Outcome
    reason: str = ""
    error: BaseException | None = None
    case: Case | None = None
    """The comparison that fails, or the first that holds."""
    point: Point = field(default_factory=dict)
    """Where it fails."""
    symbols: frozenset[sympy.Symbol] = frozenset()
    """It holds for all values of these that meet the conditions."""
    conditions: tuple[Boolean, ...] = ()
    by_identity: bool = True
    """Whether every comparison was an equality of normal forms."""
    workings: tuple[object, ...] = ()


def verdict(kind: Kind, outcomes: Iterable[Outcome], one_model: bool = False) -> Status:
    """`one_model`: the user chose the only instance, which need not tell a near miss apart."""
    outcome = _RANK[min(map(_RANK.index, outcomes), default=-1)]
    if kind == "refuted" and one_model and outcome in ("holds", "empty"):
        return "unrefuted"
    return _STATUS[kind].get(outcome, "undecided")


def examine(claim: Claim, instance: Instance) -> Finding:
    """Hypotheses first, and only they set an instance aside. Whatever goes wrong is neither a pass nor a refutation."""
    for empty in claim.caches:
        empty()
    with ledger.recording(instance.conditions, apart=True) as recorded:
        try:
            missed = [hypothesis.name for hypothesis in claim.given if not _admits(hypothesis, instance)]
            if missed:
                return Finding(instance, "aside", " and ".join(missed))
            proposition = checked(claim.statement(instance.subject))
            finding = _Judge(instance, claim.background).decide(proposition)
        except Undecided as error:
            return Finding(instance, "undecided", str(error), error)
        except BaseException as error:
            return Finding(instance, "error", error=error)
    return replace(finding, conditions=tuple(recorded.conditions), workings=tuple(recorded.workings))


def _admits(hypothesis: Hypothesis, instance: Instance) -> bool:
    """A relation such as `gamma < 1` is tested where the instance fixes its symbols, and otherwise assumed."""
    with ledger.withheld() as stated:
        admitted = hypothesis.admits(instance.subject)
    constants = {s: x for s, x in instance.fixed.items() if not symbols_of([x])} if stated else {}
    closed = [condition for condition in stated if condition.free_symbols <= constants.keys()]
    ledger.assume(*(condition for condition in stated if condition not in closed))
    return admitted and all(truth(condition, constants) for condition in closed)


class _Judge:
    def __init__(self, instance: Instance, background: ledger.Ledger) -> None:
        self.instance, self.background = instance, background
        self.symbols = set(instance.symbols)
        self.by_identity, self.workings = True, ledger.current().workings
        self.needed: list[Boolean] = []
        """What reading a comparison assumed. It narrows that comparison alone, and the scope prints it."""
        # A process with a symbolic discount always records a condition on it. Without one, gamma is this instance's.
        free = gamma in reals.free_symbols([*ledger.assumed(), *background.conditions]) | instance.symbols
        self.notation: Point = {} if free else {gamma: instance.gamma}

    def decide(self, proposition: Proposition) -> Finding:
        doubt: Undecided | None = None
        groups: dict[tuple[Boolean, ...], Case] = {}
        for case, premises in self.cases(proposition, (), ()):
            try:
                with ledger.withheld() as needed:
                    point = self.counterexample(case, premises)
            except Undecided as error:
                doubt = doubt or error
                continue
            if point is not None:
                ledger.assume(*needed)
                return Finding(self.instance, "fails", case=case, point={**self.notation, **point})
            self.needed += needed
            groups.setdefault(premises, case)
        if doubt:
            raise doubt
        ledger.assume(*self.needed)
        self.check_conditions()
        for premises, case in groups.items():
            if not premises or reals.find_point([*ledger.assumed(), *premises]) is not None:
                symbols, identity = frozenset(self.symbols), self.by_identity
                ledger.assume(*reals.declared(symbols | reals.free_symbols(ledger.assumed())))
                return Finding(
                    self.instance, "holds", case=case, point=self.notation, symbols=symbols, by_identity=identity
                )
        return Finding(self.instance, "empty", "there is nothing to compare", by_identity=self.by_identity)

    def check_conditions(self) -> None:
        if reals.find_point(ledger.assumed()) is None:
            raise Undecided(_NO_VALUES)
        borrowed = [condition for condition in self.needed if condition in self.background.conditions]
        fixed = {gamma: self.instance.fixed[gamma]} if borrowed and gamma in self.instance.fixed else {}
        if fixed and reals.find_point([*borrowed, *_pinned(fixed)]) is None:
            raise Undecided(
                "a result from the top of the module rules out this instance's gamma. Move it into a claim."
            )

    def cases(
        self, proposition: Proposition, variables: tuple[tuple[str, Any], ...], premises: tuple[Boolean, ...]
    ) -> Iterator[tuple[Case, tuple[Boolean, ...]]]:
        if isinstance(proposition, Comparison):
            yield from ((case, premises) for case in cases(proposition, variables))
        elif isinstance(proposition, Conjunction):
            for values, part in proposition.parts:
                yield from self.cases(part, (*variables, *values.items()), premises)
        elif isinstance(proposition, Implication):
            self.by_identity = False
            with ledger.withheld() as needed:
                parts = self.cases(proposition.premise, (), ())
                more = [sympy.Or(*map(sympy.Not, inner), self.premise(case)) for case, inner in parts]
            self.needed += needed
            yield from self.cases(proposition.conclusion, variables, (*premises, *needed, *more))
        else:
            raise InputError(f"{type(proposition).__name__} is not a kind of proposition that can be decided.")

    def premise(self, case: Case) -> Boolean:
        """As a premise, `unequal` takes the reading that assumes less: some entry differs."""
        entries = cases(case.comparison) if case.relation == "!=" else [case]
        return sympy.Or(*map(self.formula, entries))

    def counterexample(self, case: Case, premises: Sequence[Boolean]) -> Point | None:
        """Where a comparison can be read in two ways, only a failure under both counts."""
        point = self.search(case, premises)
        if point is not None and case.relation == "!=" and case.keys:
            premises = [*premises, sympy.Not(self.premise(case))]
            if (point := self.search(case, premises)) is None:
                raise Undecided("some entries differ and some do not. Use for_all, or refute equal(...).")
        if point is None:
            if any(case.ends):
                self.check_unaided(premises)
            return None
        _check_names(point, self.instance)
        fixed = {s: x for s, x in self.instance.fixed.items() if s in point}
        if (
            any(point[s] != x for s, x in fixed.items())
            and (point := self.search(case, [*premises, *_pinned(fixed)])) is None
        ):
            names = ", ".join(sorted(map(str, fixed)))
            raise Undecided(
                f"it fails for some values of {names}, but not for those that this instance fixes. "
                "To mean those, write .subs(m.policy.point) or m.gamma; to mean all, leave them free in the instance."
            )
        return point

    def check_unaided(self, premises: Sequence[Boolean]) -> None:
        """A symbolic sum assumes what it needs to converge, and that must not be what shows it to be finite."""
        notes = (w for w in (*self.workings, *self.background.workings) if isinstance(w, ledger.Narrowed))
        narrowed = {condition for note in notes for condition in note.conditions if not isinstance(condition, sympy.Ne)}
        aids = [condition for condition in ledger.assumed() if condition in narrowed]
        rest = [condition for condition in ledger.assumed() if condition not in narrowed]
        if aids and reals.find_point([*rest, *premises, sympy.Or(*map(sympy.Not, aids))]) is not None:
            raise Undecided(f"that is known only where {written(aids[0])}. Give the symbols values, or use implies.")

    def search(self, case: Case, premises: Sequence[Boolean]) -> Point | None:
        """A point that meets the conditions and premises, and at which the case is false. None if there is none."""
        plain = self.reduced(case)
        if plain is True:
            return None
        if plain is False:
            return self.any_point([*ledger.assumed(), *premises], required=not premises)
        self.by_identity = False
        conditions = [*ledger.assumed(), *premises]
        if not isinstance(plain, Boolean):
            for point in reals.plain_points(self.symbols, conditions, tries=12):
                if _false_at(plain, case.relation, point):
                    return point
        return self.any_point([*conditions, sympy.Not(self.formula(case))], required=False)

    def any_point(self, conditions: Sequence[Boolean], required: bool) -> Point | None:
        point = reals.find_point(conditions, self.symbols)
        if point is None and required:
            raise Undecided(_NO_VALUES)
        return point

    def formula(self, case: Case) -> Boolean:
        plain = self.reduced(case)
        if isinstance(plain, bool | Boolean):
            return sympy.S(plain)
        return sympy.Rel(to_sympy(plain), 0, case.relation, evaluate=False)

    def reduced(self, case: Case) -> bool | Number | Boolean:
        """The truth of a case; or if that depends on symbols, its difference; or if that has no normal form, itself."""
        relation = case.relation
        if case.is_about_names:
            return signs.RELATIONS[relation](*case.names())
        ends = case.ends
        left, right = (number(0) if end else self.side(side) for end, side in zip(ends, (case.left, case.right)))
        self.by_identity &= relation == "=="
        if any(ends):
            return _compare_ends(ends[0], relation, ends[1])
        if isinstance(left, sympy.Expr) or isinstance(right, sympy.Expr):
            sides = (side if isinstance(side, sympy.Expr) else to_sympy(side) for side in (left, right))
            return sympy.Rel(*sides, relation, evaluate=False)
        difference = left - right if left != right else number(0)
        return difference if symbols_of([difference]) else signs.decide(difference, relation)

    def side(self, value: Any) -> Number | sympy.Expr:
        """A Number, or an expression whose maxima and absolute values depend on symbols."""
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


def _false_at(difference: Number, relation: str, point: Point) -> bool:
    try:
        return not signs.decide(substitute(difference, point), relation)
    except InputError:
        return False


def _compare_ends(left: int, relation: str, right: int) -> bool:
    if relation == "is":
        return left == right
    if left != right or relation == "==":
        return left != right and signs.RELATIONS[relation](left, right)
    if relation in ("<", ">"):
        return False
    raise Undecided("both sides are infinite, and infinities are not compared.")


def _pinned(point: Point) -> list[Boolean]:
    return [sympy.Eq(symbol, to_sympy(value), evaluate=False) for symbol, value in point.items()]


def _check_names(point: Point, instance: Instance) -> None:
    """A symbol that only looks like one of the instance's would be free, and refute a true claim."""
    own = instance.symbols | instance.fixed.keys()
    names = Counter(symbol.name for symbol in own | point.keys() if type(symbol) is sympy.Symbol)
    twice = sorted(s.name for s in point if s not in own and type(s) is sympy.Symbol and names[s.name] > 1)
    if twice:
        raise InputError(f"two different symbols are named {twice[0]}. SymPy tells them apart by their assumptions.")
