"""The notation in which estimators are written, as SymPy objects.

An episode is S[0], A[0], R[1], S[1], ..., R[T], S[T]. `G[t]` is the sum of gamma^(k - t) R[k + 1] over t <= k < T.
`psi[t]` is the score of A[t], a vector keyed by parameter, and `psi[t, x]` is one coordinate of it. After the end,
rewards, returns and scores are 0, the state stays S[T], and there is no action.
"""

from __future__ import annotations

import numbers
import sys
from collections.abc import Hashable, Iterator, Mapping
from itertools import count
from typing import Any, NoReturn

import sympy

from verify.errors import InputError
from verify.exact import ledger
from verify.exact.numbers import Number, Point, number, to_sympy

__all__ = ["A", "G", "R", "S", "T", "Table", "gamma", "i", "j", "k", "l", "n", "psi", "t", "table"]

_serials = count()


class Varying(sympy.Expr):  # type: ignore[misc]
    """A value that depends on the episode.

    `A[t] == "stay"` would be plain False, `if R[t + 1]` always taken, and the estimator silently another one. SymPy's
    own code relies on that, so only other callers are refused.
    """

    __hash__ = sympy.Expr.__hash__

    def __eq__(self, other: object) -> bool:
        return self._same(other)

    def __ne__(self, other: object) -> bool:
        return not self._same(other)

    def __bool__(self) -> bool:
        return not self._same(0)

    def _same(self, other: object) -> bool:
        same = sympy.Basic.__eq__(self, other) is True
        if not same and isinstance(other, sympy.Expr | str | tuple | numbers.Number):
            caller = sys._getframe(2).f_globals.get("__name__", "")
            if not caller.startswith(("sympy.", "verify.")):
                raise InputError(
                    f"Python compares {self} with {other!r} at once, not on each episode. For an indicator, write "
                    'table({"stay": 1, "stop": 0})(A[t]), or for numbers KroneckerDelta(t, 0).'
                )
        return same


class IndexedByTime(Varying, sympy.Indexed):  # type: ignore[misc]
    """Such as `R[t + 1]`."""


class ByTime(sympy.IndexedBase):  # type: ignore[misc]
    def __getitem__(self, time: Any) -> IndexedByTime:
        return IndexedByTime(self, *(time if isinstance(time, tuple) else [time]))

    def __call__(self, *time: Any) -> NoReturn:
        raise InputError(f"a time goes in square brackets, as in {self}[t].")


class Time(Varying, sympy.Symbol):  # type: ignore[misc]
    """An index, or T."""


# Not declared positive, or SymPy would turn 0**t into 0.
INDICES = t, k, i, j, l, n = sympy.symbols("t k i j l n", cls=Time, integer=True)  # noqa: E741
T = Time("T", integer=True)
gamma = sympy.Symbol("gamma")
S, A, R, G, psi = map(ByTime, ("S", "A", "R", "G", "psi"))


class Held(sympy.AtomicExpr):  # type: ignore[misc]
    """A Python object inside an expression: a table, or the name of a state or an action.

    A pickle keeps only how it prints, and is refused as an estimator.
    """

    is_commutative = True
    name: str
    content: tuple[Any, ...]

    def __new__(cls, name: str, *content: Any) -> Held:
        held: Held = super().__new__(cls)
        held.name, held.content, held.serial = name, content, next(_serials)
        return held

    def _hashable_content(self) -> tuple[str, int]:
        return self.name, self.serial if self.content else -1

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Held, (self.name,)

    def __deepcopy__(self, memo: Any) -> Held:
        return self

    def _sympystr(self, printer: Any) -> str:
        return self.name

    def _latex(self, printer: Any) -> str:
        plain = "".join(letter if letter.isalnum() or letter in "_'-.,()" else " " for letter in self.name)
        if plain.isidentifier():
            return str(printer._print(sympy.Symbol(plain)))
        return r"\text{" + plain.replace("_", " ") + "}"


class Lookup(Varying):
    """A table applied to arguments. The first of `args` holds the table."""

    is_commutative = True

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0].name}({', '.join(map(printer._print, self.args[1:]))})"

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.args[0])}\left({', '.join(map(printer._print, self.args[1:]))}\right)"


class Table(Mapping[Any, sympy.Expr]):
    """A function given by its values. Call it on notation, as in `V(S[t])`, or index it like any mapping."""

    def __init__(self, values: Mapping[Any, Any], name: str, after: Any) -> None:
        if not isinstance(values, Mapping):
            raise InputError(f"a table is made from a mapping, such as {{state: value}}, not from {values!r}.")
        self.name, self.after = str(name), None if after is None else number(after)
        self.is_result: bool = values.is_result if isinstance(values, Table) else hasattr(values, "exact")
        """Whether the values come from the engine, which has already given its symbols their meaning."""
        self._values: Any = values._values if isinstance(values, Table) else values
        if not self.is_result:
            # A copy, since results are cached by table and a dict may change.
            self._values = dict(self._flattened(self._values, ()))
        self._held = Held(self.name, self)

    def _flattened(self, values: Mapping[Any, Any], outer: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
        for last, value in values.items():
            if isinstance(value, Mapping):
                yield from self._flattened(value, (*outer, last))
                continue
            key = (*outer, last) if outer else last
            try:
                if not isinstance(value, sympy.Expr) or value.has(sympy.Float):
                    with ledger.recording(apart=True):
                        number(value)
            except InputError as error:
                raise InputError(f"the entry of the table {self.name} for {key!r}: {error}") from None
            yield key, value

    def __call__(self, *arguments: Any) -> sympy.Expr:
        if not arguments or not all(isinstance(argument, Hashable) for argument in arguments):
            raise InputError(f"call the table {self.name} on states or actions, as in {self.name}(S[t]).")
        if not any(isinstance(argument, sympy.Expr) for argument in arguments):
            if (key := arguments if arguments[1:] else arguments[0]) not in self:
                raise InputError(f"the table {self.name} has no entry for {key!r}.")
            return self[key]
        parts = (part if isinstance(part, sympy.Expr) else Held(str(part), part) for part in arguments)
        return Lookup(self._held, *parts)

    def entry(self, key: Any, at: Point) -> Number:
        """The value as the engine holds it, with the symbols of `at` replaced."""
        return number(self._values.exact(key) if self.is_result else self._values[key], at)

    def __getitem__(self, key: Any) -> sympy.Expr:
        parts = key if isinstance(key, tuple) else (key,)
        if any(isinstance(part, Varying) for part in parts):
            return self(*parts)
        value = self._values[key]
        return value if isinstance(value, sympy.Expr) else to_sympy(number(value))

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[Any]:
        yield from self._values

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"table({self._values!r}, name={self.name!r})"


def table(values: Mapping[Any, Any], name: str = "f", *, after: Any = None) -> Table:
    """A function from `{state: value}`, `{(state, action): value}`, nested dicts or a result such as `m.values`.

    A terminal state that is left out is worth 0. After the end there is no action, and a table of one gives `after`.
    By default that is 0, except inside a `Product`, where a 0 would silently wipe out the rest and is an error instead.
    """
    return Table(values, name, after)
