"""Model files in TOML. A file that one release writes opens in every later one.

A name is a string, an integer, a boolean, or an array of names, which stands for a tuple. TOML keys are only text, so a
key is the name's label (`verify.formats.names.labels`).
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any

import tomli

from verify.errors import InputError, RowError, VerifyError
from verify.exact import formula, ledger
from verify.exact.data import DIGITS
from verify.exact.numbers import ONE, ZERO, Number, symbols_of
from verify.exact.signs import require
from verify.formats.cells import Cells
from verify.formats.contents import ModelFile, Settings, about, assemble
from verify.formats.names import Names, printable
from verify.formats.toml_lines import line_of
from verify.formats.toml_writer import FORMAT, dumps
from verify.model.build import COLUMNS
from verify.model.law import Law, Name, quoted, suggestion
from verify.model.model import check_total
from verify.model.policy import PolicyTable, build_policy, read_point

if TYPE_CHECKING:
    from sympy.logic.boolalg import Boolean

__all__ = ["dumps", "loads"]

KEYS = ("format", "gamma", "start", "terminal", "horizon", "symbols", "nonzero", "rows", "policy", "at", "assumptions")
MOST_NAME_DEPTH = 20
_ASSUMPTION = "x = { positive = true }"
_LONG_HEX = re.compile(r"0[xob][0-9a-fA-F_]{1000}")


def loads(text: str, name: str, settings: Settings | None = None) -> ModelFile:
    return _Reader(text, name).read(settings or Settings())


def _float(literal: str) -> Decimal | float:
    """A short literal is exact as it stands, even where a float would overflow."""
    digits = literal.lower().partition("e")[0].replace("_", "").replace(".", "").strip("+-0")
    if len(digits) <= DIGITS or not 1e-300 < abs(float(literal)) < 1e300:
        return Decimal(literal)
    return float(literal)


def _document(text: str, name: str) -> dict[str, Any]:
    """`tomli` is the standard library's parser compiled, which reads a large model twice as fast."""
    long = InputError(f"{name}: a number is too long to stand bare. Write it in decimal, in quotes.")
    if _LONG_HEX.search(text):
        raise long
    # Python reads a long integer in quadratic time, and the command line lifts its guard against that.
    most_digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(sys.int_info.default_max_str_digits)
    try:
        return tomli.loads(text, parse_float=cache(_float))
    except tomli.TOMLDecodeError as error:
        line = text.split("\n", error.lineno)[error.lineno - 1].strip()
        shown = f"`{printable(line[:100])}`" if line else "this"
        hint = ' Names and fractions go in straight quotes, as in "1/2".' * bool(
            re.match("Invalid value|Uncl|Expected new", error.msg)
        )
        fault = f"{shown} is not valid TOML. {error.msg}.{hint}"
        raise InputError(f"{name}, line {error.lineno}, column {error.colno}: {fault}") from None
    except RecursionError:
        raise InputError(f"{name}: its arrays, tables or keys are nested too deeply for a model.") from None
    except (ValueError, ArithmeticError):
        raise long from None
    finally:
        sys.set_int_max_str_digits(most_digits)


def _name(value: Any, depth: int = 0) -> Name:
    if isinstance(value, list) and depth < MOST_NAME_DEPTH:
        return tuple(_name(part, depth + 1) for part in value)
    if not isinstance(value, str | int) or value == "":
        shown = "an empty text" if value == "" else formula.excerpt(str(value))
        raise InputError(f"{shown} is not a name. Use a text in quotes, an integer or an array of them.")
    return value


def _scalar(value: Any, column: int = 0) -> Any:
    if not isinstance(value, str | int | float | Decimal):
        raise InputError(f"{formula.excerpt(str(value))} is not a number.")
    return value


def _assumptions(facts: Any) -> dict[str, bool]:
    from sympy import Symbol
    from sympy.core.assumptions import _assume_defined

    if not isinstance(facts, dict) or set(map(type, facts.values())) - {bool}:
        raise InputError(f"a symbol's assumptions are true or false, as in {_ASSUMPTION}.")
    known = sorted(_assume_defined - {"commutative"})
    for word in facts:
        if word not in known:
            raise InputError(f"{quoted(word)} is not an assumption.{suggestion(word, known)}")
    try:
        Symbol("x", **facts)
    except ValueError:
        raise InputError(f"the assumptions on {', '.join(facts)} contradict each other.") from None
    return facts


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self.document = _document(text, name)

    def fault(self, message: object, *path: str | int) -> InputError:
        line = line_of(self.text, path)
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {message}")

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        try:
            yield
        except RowError as error:
            raise self.fault(error, *path, error.row, error.column or 0) from None
        except VerifyError as error:
            raise self.fault(error, *path) from None

    def entry(self, key: str, kind: type, example: str, default: Any) -> Any:
        value = self.document.get(key, default)
        if key in self.document and type(value) is not kind:
            raise self.fault(f"{key} must be {example}.", key)
        return value

    def read(self, settings: Settings) -> ModelFile:
        self.check_keys()
        point = self.entry("at", dict, 'a table of values, such as x = "1/2" under [at]', {})
        self.cells = Cells(settings.rounding, self.symbols(point))
        law = self.law(settings)
        horizon = self.entry("horizon", int, "a whole number of steps", None)
        if horizon is not None and horizon < 0:
            raise self.fault("horizon must not be negative.", "horizon")
        completed = self.completed(settings, law)
        with about(self.name):
            file = assemble(self.name, law, self.cells, completed)
        with ledger.recording(apart=True) as recorded:
            family = self.family(law)
            for symbol in point:
                with self.at("at", symbol), about(f"the value of {symbol}"):
                    point[symbol] = self.cells.number(_scalar(point[symbol]))
        defined = list(recorded.conditions)
        if divisors := self.nonzero():
            symbols, own = file.discounted(ZERO).symbols, list(file.law.conditions)
            for condition in divisors:
                (own if family is None or condition.free_symbols <= symbols else defined).append(condition)
            file = replace(file, law=replace(file.law, conditions=tuple(own)))
        with self.at("at" if point else "policy"):
            return self.placed(replace(file, horizon=horizon, changes=self.cells.changes), family, point, defined)

    def check_keys(self) -> None:
        version = self.entry("format", int, f"a whole number, such as {FORMAT}", FORMAT)
        if not 1 <= version <= FORMAT:
            fault = f"this file has format {version}, and this release reads format {FORMAT}."
            raise self.fault(fault + " Upgrade to open it." * (version > FORMAT), "format")
        for key in self.document:
            if key not in KEYS:
                hint = suggestion(key, list(KEYS)) or f" The keys are {', '.join(KEYS)}."
                raise self.fault(f"a model has no key {quoted(key)}.{hint}", key)
        if "rows" not in self.document:
            raise self.fault("there are no rows. Write rows = [...] above [policy] and [at].")

    def symbols(self, point: dict[str, Any]) -> formula.Declared:
        listed = self.entry("symbols", list, 'an array of names, such as ["p"]', [])
        for key in ("start", "terminal", "horizon"):
            if key in point:
                raise self.fault(f"{key} stands under [at]. Move it above.", "at", key)
        for name in (*listed, *point):
            if not isinstance(name, str) or not formula.is_name(name):
                path = ("symbols",) if name in listed else ("at", name)
                raise self.fault(f"{quoted(name)} cannot name a symbol. Use letters, digits and _, as in p_1.", *path)
        declared: dict[str, dict[str, bool]] = {name: {} for name in (*listed, *point)}
        for name, facts in self.entry("assumptions", dict, f"a table, with lines such as {_ASSUMPTION}", {}).items():
            with self.at("assumptions", name):
                if name not in declared:
                    raise InputError(f"no symbol {quoted(name)} is declared.{suggestion(name, list(declared))}")
                declared[name] = _assumptions(facts)
        return declared

    def nonzero(self) -> list[Boolean]:
        with ledger.recording(apart=True) as recorded:
            for i, value in enumerate(self.entry("nonzero", list, 'an array of formulas, such as ["1 - x"]', [])):
                with self.at("nonzero", i):
                    if not require(self.cells.number(_scalar(value)), "!="):
                        raise InputError(f"{formula.excerpt(str(value))} is 0.")
        return list(recorded.conditions)

    def law(self, settings: Settings) -> Law:
        rows = self.entry("rows", list, "an array of rows", [])
        for i, row in enumerate(rows):
            if type(row) is not list or len(row) != len(COLUMNS):
                raise self.fault(f"a row must be an array of five: [{', '.join(COLUMNS)}].", "rows", i)
        columns: list[Any] = list(zip(*rows)) or [()] * len(COLUMNS)
        for c in range(3):
            if not set(map(type, columns[c])) <= {str, int} or "" in columns[c]:
                columns[c] = list(columns[c])
                for i, value in enumerate(columns[c]):
                    try:
                        columns[c][i] = _name(value)
                    except InputError as error:
                        raise self.fault(f"the {COLUMNS[c]}: {error}", "rows", i, c) from None
        declared = self.document.get("terminal", [])
        with self.at("terminal"):
            ends = [_name(state) for state in (declared if isinstance(declared, list) else [declared])]
        with about(self.name):
            ends += settings.ends(Names("state", columns[0], columns[2], ends))
        with self.at("rows"):
            return self.cells.law(columns, ends, _scalar)

    def completed(self, settings: Settings, law: Law) -> Settings:
        """The settings, with the file's own gamma and start where they give none. Each is tried where it stands."""
        for key in ("gamma", "start"):
            if key in self.document and getattr(settings, key) is None:
                with self.at(key):
                    value = self.document[key]
                    if key == "start" and isinstance(value, dict):
                        states = Names("state", law.states)
                        value = {states.key(label): _scalar(mass) for label, mass in value.items()}
                    else:
                        value = _scalar(value) if key == "gamma" else _name(value)
                    assemble(self.name, law, Cells(settings.rounding, self.cells.symbols), Settings(**{key: value}))
                settings = replace(settings, **{key: value})
        return settings

    def family(self, law: Law) -> dict[Name, dict[Name, Number]] | None:
        table = self.entry("policy", dict, 'a table, with lines such as s = { stay = "x", stop = "1 - x" }', None)
        if table is None:
            return None
        states, actions = Names("state", law.states), Names("action", law.actions)
        family = {}
        for label, row in table.items():
            with self.at("policy", label):
                if label in KEYS and label not in states:
                    raise InputError(f"{label} stands under [policy]. Move it above.")
                state = states.key(label)
                with about(f"the policy in state {quoted(state)}"):
                    if isinstance(row, dict):
                        chosen = dict(zip(map(actions.key, row), self.cells.distribution(map(_scalar, row.values()))))
                    else:
                        chosen = {actions.value(_name(row)): ONE}
                for action in chosen:
                    law.choice(law.index(state), action)
                check_total(chosen, f"the action probabilities in state {quoted(state)}")
                family[state] = chosen
        for s, state in enumerate(law.states):
            if len(law.choices(s)) > 1 and state not in family:
                raise self.fault(f"the policy leaves out state {quoted(state)}, which has several actions.", "policy")
        return family

    def placed(
        self, file: ModelFile, family: dict[Name, Any] | None, point: dict[str, Number], defined: list[Boolean]
    ) -> ModelFile:
        """A policy keeps the point, for its gradient. Without a policy, the point goes into the model at once."""
        policy: PolicyTable | None = None
        if point:
            model = file.discounted(ZERO)
            used = model.symbols | symbols_of(p for row in (family or {}).values() for p in row.values())
            # A gamma given by the caller may have replaced the only use of a symbol.
            values = {symbol: value for symbol, value in read_point(point, used).items() if symbol in used}
            placed = model.at(values)
            if family is None:
                gamma = None if file.gamma is None else placed.gamma
                return replace(file, law=placed.law, gamma=gamma, start=placed.named_start())
        if family is not None:
            policy = replace(build_policy(family, values if point else None), defined=tuple(defined))
            policy = policy.at({}) if defined else policy
        return replace(file, policy=policy)
