"""The one module that turns evidence into a verdict. Nothing else makes a pass.

`examine` decides a claim on one instance, and `verdict` combines the findings. A comparison holds only if its
difference is zero in normal form, has the right sign by a rigorous enclosure, or has no counterexample by z3. It fails
only at a point that meets every recorded condition, in exact arithmetic.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import sympy
from sympy.logic.boolalg import Boolean

from verify.claims.cases import Case, cases
from verify.claims.hypotheses import Hypothesis
from verify.claims.instance import Instance
from verify.claims.propositions import Proposition, checked
from verify.claims.reading import Reader
from verify.claims.results import Kind, Outcome, Status
from verify.claims.theorem import Claim
from verify.errors import InputError, Undecided
from verify.exact import ledger, reals, signs
from verify.exact.display import written
from verify.exact.expressions import truth
from verify.exact.numbers import Number, Point, substitute, symbols_of, to_sympy
from verify.notation import gamma

_RANK: tuple[Outcome, ...] = ("fails", "error", "undecided", "holds", "empty", "aside")
_STATUS: dict[Kind, dict[Outcome, Status]] = {
    "claim": {"fails": "fail", "error": "error", "holds": "pass"},
    "refuted": {"fails": "pass", "error": "error", "holds": "fail"},
}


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
    """It holds for all values of these that meet the conditions. Of a failure: those in its premises."""
    conditions: tuple[Boolean, ...] = ()
    by_identity: bool = True
    """Whether every comparison was an equality of normal forms."""
    workings: tuple[object, ...] = ()


def verdict(kind: Kind, outcomes: Iterable[Outcome], one_model: bool = False) -> Status:
    """`one_model`: the user chose the only instance, which need not tell a near miss apart, nor suit it."""
    outcome: Outcome = min(list(outcomes) or ["undecided"], key=_RANK.index)
    if kind == "refuted" and one_model and outcome in ("holds", "empty", "aside"):
        return "unrefuted"
    return _STATUS[kind].get(outcome, "undecided")


def examine(claim: Claim, instance: Instance) -> Finding:
    """Hypotheses first, and only they set an instance aside. Whatever goes wrong is neither a pass nor a refutation."""
    for empty in claim.caches:
        empty()
    with ledger.recording(instance.conditions, apart=True) as recorded:
        try:
            for hypothesis in claim.given:
                if not _admits(hypothesis, instance):
                    return Finding(instance, "aside", hypothesis.name)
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
    parts = [part for condition in stated for part in sympy.And.make_args(condition)]
    constants = {s: x for s, x in instance.fixed.items() if not symbols_of([x])}
    closed = [part for part in parts if part.free_symbols <= constants.keys()]
    ledger.assume(*(part for part in parts if part not in closed))
    return admitted and all(truth(part, constants) for part in closed)


class _Judge:
    def __init__(self, instance: Instance, background: ledger.Ledger) -> None:
        self.instance, self.background, self.reader = instance, background, Reader(instance, background)
        self.by_identity, self.workings = True, ledger.current().workings
        self.needed: list[Boolean] = []
        """What reading a comparison assumed. It narrows that comparison alone, and the scope prints it."""
        self.premises = cache(self._premises)

    def decide(self, proposition: Proposition) -> Finding:
        notation, doubt = self.reader.notation, None
        first: dict[tuple[Proposition, ...], Case] = {}
        for case in cases(proposition):
            self.by_identity &= case.relation == "==" and not case.premises
            try:
                with ledger.withheld() as needed:
                    point = self.counterexample(case)
            except Undecided as error:
                doubt = doubt or error
                continue
            if point is not None:
                ledger.assume(*needed)
                symbols = frozenset(reals.free_symbols(self.premises(case.premises, lenient=True)))
                return Finding(self.instance, "fails", case=case, point={**notation, **point}, symbols=symbols)
            self.needed += needed
            first.setdefault(case.premises, case)
        if doubt:
            raise doubt
        ledger.assume(*self.needed)
        self.check_conditions()
        finding = Finding(self.instance, "empty", "there is nothing to compare", by_identity=self.by_identity)
        for given, case in first.items():
            if not given or reals.find_point([*ledger.assumed(), *self.premises(given, lenient=True)]) is not None:
                symbols = frozenset(self.reader.symbols)
                ledger.assume(*reals.declared(symbols | reals.free_symbols(ledger.assumed())))
                return replace(finding, outcome="holds", reason="", case=case, point=notation, symbols=symbols)
        return finding

    def _premises(self, given: tuple[Proposition, ...], lenient: bool) -> list[Boolean]:
        with ledger.withheld() as needed:
            formulas = [self.reader.whole(premise, lenient) for premise in given]
        self.needed += needed
        return [*needed, *formulas]

    def check_conditions(self) -> None:
        if reals.find_point(ledger.assumed()) is None:
            raise Undecided("no values of the symbols meet the conditions that the results assume.")
        if gamma in self.instance.fixed and gamma in reals.free_symbols(ledger.assumed()):
            own = _pinned({gamma: self.instance.fixed[gamma]})
            if reals.find_point([*ledger.assumed(), *own]) is None:
                raise Undecided(
                    "what the results assume rules out this instance's gamma. "
                    "To mean that one, write m.gamma; to mean every discount, use a symbol of your own."
                )

    def counterexample(self, case: Case) -> Point | None:
        """Vectors can be `unequal` in two senses. A claim holds if it does in both, and fails if it does in both."""
        premises = self.premises(case.premises, lenient=True)
        if (point := self.search(case, premises)) is None:
            if any(case.ends):
                self.check_unaided(premises)
            return None
        strict = self.premises(case.premises, lenient=False)
        if case.relation == "!=" and case.keys:
            strict = [*strict, sympy.Not(self.reader.whole(case.comparison, lenient=True))]
        if strict != premises and (point := self.search(case, strict)) is None:
            raise Undecided("some entries differ and some do not. Use for_all, or refute equal(...).")
        _check_names(point, self.instance)
        fixed = {s: x for s, x in self.instance.fixed.items() if s in point}
        if fixed.items() <= point.items() or (point := self.search(case, [*strict, *_pinned(fixed)])) is not None:
            return point
        names = ", ".join(sorted(map(str, fixed)))
        raise Undecided(
            f"it fails for some values of {names}, but not for those that this instance fixes. "
            "To mean those, write .subs(m.policy.point) or m.gamma; to mean all, leave them free in the instance."
        )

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
        plain = self.reader.reduced(case)
        if plain is True:
            return None
        self.by_identity = False
        conditions, symbols = [*ledger.assumed(), *premises], self.reader.symbols
        if not isinstance(plain, bool | Boolean):
            for point in reals.plain_points(symbols, conditions, tries=12):
                if _false_at(plain, case.relation, point):
                    return point
        return reals.find_point([*conditions, sympy.Not(self.reader.formula(case))], symbols)


def _false_at(difference: Number, relation: str, point: Point) -> bool:
    try:
        return not signs.decide(substitute(difference, point), relation)
    except InputError:
        return False


def _pinned(point: Point) -> list[Boolean]:
    return [sympy.Eq(symbol, to_sympy(value), evaluate=False) for symbol, value in point.items()]


def _check_names(point: Point, instance: Instance) -> None:
    """A symbol that only looks like one of the instance's would be free, and refute a true claim."""
    own = instance.symbols | instance.fixed.keys()
    names = Counter(symbol.name for symbol in own | point.keys() if type(symbol) is sympy.Symbol)
    twice = sorted(s.name for s in point if s not in own and type(s) is sympy.Symbol and names[s.name] > 1)
    if twice:
        raise InputError(f"two different symbols are named {twice[0]}. SymPy tells them apart by their assumptions.")
