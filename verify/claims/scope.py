"""What a verdict covers, in words. No scope claims the general theorem."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import sympy
from sympy.logic.boolalg import Boolean

from verify.api.working import Unexamined
from verify.claims.verdict import Finding
from verify.exact.display import written
from verify.exact.numbers import text

MOST_NAMED = 4
LONGEST_MASS = 60
UNREAD = "the claim never reads its instance"


def scope(findings: Sequence[Finding], branches: bool, generic: Finding | None, background: Sequence[object]) -> str:
    """Of findings none of which fails. `generic` is one more, on a generic MDP.

    `background` is the working of what the module computed while loading.
    """
    held = [finding for finding in findings if finding.outcome == "holds"]
    clauses = [f"on {_instances(held)}{left_out(findings)}"]
    groups = defaultdict(list)
    for finding in held:
        if finding.symbols or finding.conditions:
            groups[", ".join(_stated(finding.conditions, finding.conditions))].append(finding)
    for conditions, group in groups.items():
        names = sorted({symbol.name for finding in group for symbol in finding.symbols})
        symbols = ", ".join(names) if 0 < len(names) <= MOST_NAMED else "values of the symbols"
        where = "" if len(group) == len(held) else f" on {_instances(group)}"
        clauses.append(
            f"for {'generic' if branches else 'all'} {symbols}{where}" + f" where {conditions}" * bool(conditions)
        )
    if generic:
        clauses.append(generic_clause(generic, branches))
    places = [(f"on {finding.instance.name}", finding.workings) for finding in (*held, generic) if finding]
    return "; ".join(clauses + limits([*places, ("at the top of the module", background)]))


def generic_clause(finding: Finding, branches: bool) -> str:
    more = ", ".join(added_conditions(finding))
    start = f"{'at generic values ' * branches}on {finding.instance.name}"
    return f"{start} where every mass and action probability is positive" + f" and {more}" * bool(more)


def added_conditions(finding: Finding) -> list[str]:
    """Those beyond the instance's own."""
    own = set(finding.instance.conditions)
    return _stated([c for c in finding.conditions if c not in own], finding.conditions)


def cut_lengths(workings: Iterable[object]) -> set[int]:
    return {working.length for working in workings if isinstance(working, Unexamined)}


def left_out(findings: Sequence[Finding]) -> str:
    aside = Counter(finding.reason for finding in findings if finding.outcome == "aside")
    empty = sum(finding.outcome == "empty" for finding in findings)
    parts = [f"{count} set aside by {name}" for name, count in aside.items()]
    parts += [f"{empty} with nothing to compare"] * bool(empty)
    return f" ({', '.join(parts)})" if parts else ""


def limits(places: Iterable[tuple[str, Sequence[object]]]) -> list[str]:
    """A clause for each length at which paths were cut off."""
    masses: dict[int, dict[str, None]] = defaultdict(dict)
    for place, workings in places:
        for working in workings:
            if isinstance(working, Unexamined):
                masses[working.length][f"{_brief(working)} {place}"] = None
    return [
        f"paths of up to {length} steps only, with mass not examined: {', '.join(found)}"
        for length, found in sorted(masses.items())
    ]


def _stated(conditions: Sequence[Boolean], known: Sequence[Boolean]) -> list[str]:
    """With the tightest bounds on one symbol joined, as in `0 < x < 1`, and no `x != 0` that a known bound implies."""
    parts = []
    for symbol, sides in sorted(_bounds(conditions).items(), key=lambda item: item[0].name):
        low = f"{-sides[False][0]} <{'=' * sides[False][1]} " if False in sides else ""
        high = f" <{'=' * sides[True][1]} {sides[True][0]}" if True in sides else ""
        parts.append(f"{low}{symbol.name}{high}")
    bounds = _bounds(known)

    def is_implied(c: Boolean) -> bool:
        sides = bounds.get(c.lhs, {}) if isinstance(c, sympy.Ne) and c.rhs.is_Rational else {}
        return any(bound < (c.rhs if upper else -c.rhs, True) for upper, bound in sides.items())

    return list(dict.fromkeys(parts + [written(c) for c in conditions if not (_is_bound(c) or is_implied(c))]))


def _is_bound(c: Boolean) -> bool:
    return isinstance(c, sympy.Rel) and c.rel_op[0] in "<>" and c.lhs.is_Symbol and c.rhs.is_Rational


def _bounds(conditions: Iterable[Boolean]) -> dict[sympy.Symbol, dict[bool, tuple[sympy.Rational, bool]]]:
    """By symbol, and by whether it is the upper one: the tightest bound, negated if lower, and whether it is closed."""
    bounds: dict[sympy.Symbol, dict[bool, tuple[sympy.Rational, bool]]] = defaultdict(dict)
    for c in filter(_is_bound, conditions):
        upper = c.rel_op[0] == "<"
        bound = (c.rhs if upper else -c.rhs, c.rel_op.endswith("="))
        bounds[c.lhs][upper] = min(bound, bounds[c.lhs].get(upper, bound))
    return bounds


def _instances(findings: Sequence[Finding]) -> str:
    if 0 < len(findings) <= 2:
        return " and ".join(finding.instance.name for finding in findings)
    return f"{len(findings)} instances"


def _brief(unexamined: Unexamined) -> str:
    mass = text(unexamined.mass)
    return mass if len(mass) <= LONGEST_MASS else f"P(T > {unexamined.length})"
