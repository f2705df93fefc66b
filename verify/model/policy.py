"""A stationary policy: its probabilities as functions of its parameters, and a point for them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from verify.errors import InputError
from verify.exact import ledger
from verify.exact.numbers import ONE, Number, Point, substitute, symbols_of
from verify.exact.placement import Placement
from verify.model.law import Name, quoted
from verify.model.model import check_defined, check_distribution, check_total, described_datum

if TYPE_CHECKING:
    from sympy import Symbol
    from sympy.logic.boolalg import Boolean


@dataclass(frozen=True, eq=False)
class PolicyTable:
    family: dict[Name, dict[Name, Number]]
    """The probabilities before the point is put in."""
    point: dict[Symbol, Number]
    """It may also give values to symbols of the model."""
    probabilities: dict[Name, dict[Name, Number]]
    """At the point."""
    defined: tuple[Boolean, ...]
    """Where the family's formulas are defined."""
    conditions: tuple[Boolean, ...]
    """Where the probabilities that are still symbolic are defined and positive."""
    placement: Placement

    @cached_property
    def parameters(self) -> tuple[Symbol, ...]:
        """In the order of the states that first use them."""
        groups = (sorted(symbols_of(row.values()), key=str) for row in self.family.values())
        return tuple(dict.fromkeys(symbol for group in groups for symbol in group))

    def at(self, point: Point) -> PolicyTable:
        moved = {symbol: substitute(value, point) for symbol, value in self.point.items()}
        return _placed(self.family, {**moved, **point}, self.defined)


def build_policy(table: Mapping[Name, Any], at: Mapping[Any, Any] | None = None) -> PolicyTable:
    """`table` maps a state to {action: probability}, or to the one action that it takes."""
    if not isinstance(table, Mapping):
        raise InputError(f"a policy maps each state to {{action: probability}} or to an action, not {table!r}.")
    with ledger.recording(apart=True) as recorded:
        family = {state: _row(state, row) for state, row in table.items()}
    family = {state: row for state, row in family.items() if row}
    point = read_point(at or {}, symbols_of(p for row in family.values() for p in row.values()))
    return _placed(family, point, tuple(recorded.conditions))


def _row(state: Name, row: Any) -> dict[Name, Number]:
    if isinstance(row, Mapping):
        return {a: described_datum(p, f"the probability of ({quoted(state)}, {quoted(a)})") for a, p in row.items()}
    try:
        return {row: ONE}
    except TypeError:
        raise InputError(
            f"the policy gives state {quoted(state)} the action {row!r}, which is not hashable. "
            "Give one action, or {action: probability}."
        ) from None


def read_point(at: Mapping[Any, Any], known: frozenset[Symbol]) -> dict[Symbol, Number]:
    """Values keyed by symbols or by their names."""
    if not at:
        return {}
    from sympy import Symbol

    named = {symbol.name: symbol for symbol in known}
    point = {}
    for key, value in at.items():
        symbol = named.get(key, Symbol(key)) if isinstance(key, str) else key
        if not isinstance(symbol, Symbol):
            raise InputError(f"a point gives values to symbols, and {key!r} is not one.")
        if symbol not in known and symbol.name in named:
            raise InputError(f"two different symbols are named {symbol}. SymPy tells them apart by their assumptions.")
        point[symbol] = described_datum(value, f"the value of {symbol}")
    return point


def _placed(family: dict[Name, dict[Name, Number]], point: Point, defined: tuple[Boolean, ...]) -> PolicyTable:
    probabilities, placement = {}, Placement(dict(point))
    with ledger.recording(apart=True) as recorded:
        check_defined(defined, point)
        for state, row in family.items():
            description = f"the action probabilities in state {quoted(state)}"
            # A family that sums to 1 only at the point would have a wrong gradient.
            check_total(row, description)
            probabilities[state] = {action: placement.value(p) for action, p in row.items()}
            check_distribution(probabilities[state], description)
    return PolicyTable(family, dict(point), probabilities, defined, tuple(recorded.conditions), placement)
