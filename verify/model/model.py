"""A law with its discount and its start."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from verify.errors import InputError, VerifyError
from verify.exact import ledger
from verify.exact.data import datum
from verify.exact.numbers import ONE, ZERO, Number, Point, number, substitute, symbols_of, text
from verify.exact.signs import require
from verify.model.build import build_law, not_one
from verify.model.law import Law, Name, quoted

if TYPE_CHECKING:
    from sympy import Symbol
    from sympy.logic.boolalg import Boolean


@dataclass(frozen=True, eq=False)
class Model:
    law: Law
    gamma: Number
    start: dict[int, Number]
    """Positive masses by state. Empty if no start was given, which solving does not need."""
    conditions: tuple[Boolean, ...]

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return self.law.symbols | symbols_of([self.gamma, *self.start.values()])

    def named_start(self) -> dict[Name, Number] | None:
        return {self.law.states[s]: mass for s, mass in self.start.items()} or None

    def at(self, point: Point) -> Model:
        """The model built again with values for some symbols, so that masses which become 0 drop out."""
        if not point or self.symbols.isdisjoint(point):
            return self
        law = self.law
        check_defined(self.conditions, point)
        if not law.symbols.isdisjoint(point):
            rows = [(s, a, t, substitute(r, point), substitute(p, point)) for s, a, t, r, p in law.named_rows()]
            law = build_law(rows, law.terminal())
        start = {self.law.states[s]: substitute(mass, point) for s, mass in self.start.items()}
        return build_model(law, substitute(self.gamma, point), start or None)


def build_model(law: Law, gamma: Any, start: Any = None) -> Model:
    """`start` is a state, a mapping from states to masses, or None."""
    with ledger.recording(law.conditions, apart=True) as recorded:
        discount = described_datum(gamma, "gamma")
        if not (require(discount, ">=") and require(1 - discount, ">=")):
            raise InputError(f"gamma is {text(discount)}, but must lie between 0 and 1.")
        if start is None and start not in law:
            masses = {}
        elif isinstance(start, Mapping):
            masses = {state: described_datum(p, f"the start mass of {quoted(state)}") for state, p in start.items()}
            check_distribution(masses, "the start masses")
        else:
            law.index(start)
            masses = {start: ONE}
    indexed = {law.index(state): mass for state, mass in masses.items()}
    return Model(law, discount, {s: mass for s, mass in indexed.items() if mass}, tuple(recorded.conditions))


def described_datum(value: Any, description: str) -> Number:
    try:
        return datum(value)
    except VerifyError as error:
        raise InputError(f"{description}: {error}") from None


def check_distribution(masses: Mapping[Name, Number], description: str) -> None:
    """Refuse negative masses and a total other than 1. Symbolic masses are assumed positive, on the ledger."""
    for name, mass in masses.items():
        if mass and not require(mass, ">"):
            raise InputError(f"{description} give {quoted(name)} the negative value {text(mass)}.")
    check_total(masses, description)


def check_total(masses: Mapping[Name, Number], description: str) -> None:
    total = sum(masses.values(), ZERO)
    if total != 1:
        raise InputError(f"{description} {not_one(total)}")


def check_defined(conditions: Iterable[Boolean], point: Point) -> None:
    """Refuse a point at which a formula divided by zero before it was cancelled. What stays symbolic is assumed."""
    for condition in conditions:
        if condition.rel_op == "!=" and not require(number(condition.lhs - condition.rhs, point), "!="):
            raise InputError(f"a formula divides by zero at this point: it needs {condition.lhs} != {condition.rhs}.")
