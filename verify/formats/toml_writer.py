"""A model, with its policy and horizon, as the text of a TOML file."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from flint import fmpq

from verify.exact import ledger
from verify.exact.formula import is_name
from verify.exact.numbers import Number, number, substitute, symbols_of, text
from verify.formats.names import labels, printable
from verify.model.law import Name
from verify.model.model import Model
from verify.model.policy import PolicyTable

if TYPE_CHECKING:
    from sympy import Symbol

FORMAT = 1


def dumps(model: Model, policy: PolicyTable | None = None, horizon: int | None = None, comment: str = "") -> str:
    """Strings, integers and tuples of them keep their types. Any other name is written as its text."""
    law, point = model.law, policy.point if policy else {}
    # Other conditions follow from the masses and gamma, but a divisor may have cancelled.
    conditions = dict.fromkeys([*model.conditions, *(policy.defined if policy else ())])
    with ledger.recording(apart=True):
        divisors = [number(c.lhs - c.rhs) for c in conditions if c.rel_op == "!="]
    symbols = (
        model.symbols | {*point, *(policy.parameters if policy else ())} | symbols_of([*point.values(), *divisors])
    )
    states, actions, formulas = _Spelling(law.states), _Spelling(law.actions), _Formulas(symbols)
    lines = [f"# {printable(line)}".rstrip() for line in comment.splitlines()]
    lines += [f"format = {FORMAT}", f"gamma = {formulas.value(model.gamma)}"]
    if start := model.named_start():
        lines.append(
            f"start = {_table(start, states, formulas) if len(start) > 1 else states.values[next(iter(start))]}"
        )
    if ends := law.terminal():
        lines.append(f"terminal = [{', '.join(states.values[state] for state in ends)}]")
    if horizon is not None:
        lines.append(f"horizon = {horizon}")
    if free := sorted(formulas.names[symbol] for symbol in symbols - point.keys()):
        lines.append(f"symbols = [{', '.join(map(_string, free))}]")
    if divisors:
        lines.append(f"nonzero = [{', '.join(map(formulas.value, divisors))}]")
    lines += ["rows = [", "  # state, action, next state, reward, probability"]
    state, action, value = states.values, actions.values, formulas.value
    lines += (f"  [{state[s]}, {action[a]}, {state[t]}, {value(r)}, {value(p)}]," for s, a, t, r, p in law.named_rows())
    lines.append("]")
    if policy:
        lines += ["", "[policy]"]
        lines += (f"{states.key(s)} = {_table(row, actions, formulas)}" for s, row in policy.family.items())
    if point:
        lines += ["", "[at]", *(f"{_key(formulas.names[symbol])} = {value(x)}" for symbol, x in point.items())]
    if assumed := [f"{_key(name)} = {{ {facts} }}" for s, name in formulas.names.items() if (facts := _facts(s))]:
        lines += ["", "[assumptions]", *assumed]
    return "\n".join(lines) + "\n"


def _facts(symbol: Symbol) -> str:
    """Those that the symbol was made with, from which SymPy derives the rest."""
    given = symbol._assumptions_orig.items()
    return ", ".join(f"{word} = {_literal(fact)}" for word, fact in given if fact is not None and word != "commutative")


def _string(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(label: str) -> str:
    return label if re.fullmatch(r"[A-Za-z0-9_-]+", label) else _string(label)


def _table(masses: Mapping[Name, Number], names: _Spelling, formulas: _Formulas) -> str:
    return f"{{ {', '.join(f'{names.key(name)} = {formulas.value(mass)}' for name, mass in masses.items())} }}"


def _kept(name: Any) -> Name | None:
    """The name as it will be read back, or None if TOML has no form for it."""
    if isinstance(name, tuple):
        parts = tuple(map(_kept, name))
        return None if None in parts else parts
    if isinstance(name, str):
        return str.__str__(name) or None
    return name if isinstance(name, bool) else int(name) if isinstance(name, numbers.Integral) else None


def _literal(name: Any) -> str:
    if isinstance(name, tuple):
        return f"[{', '.join(map(_literal, name))}]"
    return _string(name) if isinstance(name, str) else str(name).lower()


class _Spelling:
    """The states, or the actions, as TOML values and keys."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._kept = {name: _kept(name) for name in dict.fromkeys(names)}
        taken = set(self._kept.values())
        for name, kept in self._kept.items():
            if kept is None:
                label = str(name)
                while label in taken or not label:
                    label = f'"{label}"'
                self._kept[name] = label
                taken.add(label)
        self._labels = labels(self._kept.values())
        self.values = {name: _literal(kept) for name, kept in self._kept.items()}

    def key(self, name: Name) -> str:
        return _key(self._labels[self._kept[name]])


class _Formulas:
    """Numbers as TOML values. A symbol that a formula could not mention, or tell from another, gets a new name."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        self.names: dict[Symbol, str] = {}
        self._renamed: dict[Symbol, Number] = {}
        ordered = sorted(symbols, key=lambda symbol: symbol.name)
        given, used = {symbol.name for symbol in ordered}, {"pi", "start", "terminal", "horizon"}
        for symbol in ordered:
            name = symbol.name
            if name in used or not is_name(name):
                name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
                name = name if is_name(name) else f"x_{name}"
                while name in given or name in used:
                    name += "_"
                from sympy import Symbol

                self._renamed[symbol] = number(Symbol(name))
            self.names[symbol] = name
            used.add(name)

    def value(self, value: Number) -> str:
        if isinstance(value, fmpq):
            digits = str(value)
            return digits if "/" not in digits and len(digits) < 19 else f'"{digits}"'
        with ledger.recording(apart=True):
            return _string(text(substitute(value, self._renamed)))
