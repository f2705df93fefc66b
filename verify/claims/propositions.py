"""What a claim returns. A proposition is only data: `verify.claims.verdict` decides it."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NoReturn

import sympy

from verify.api.process import Process
from verify.api.working import Quantity
from verify.errors import InputError
from verify.exact import ledger

PATH_LENGTH = 4
"""How far `on_every_path` goes by default where there are infinitely many paths."""
_LOOK_BACK = 8
_used_up: deque[Iterator[Any]] = deque(maxlen=256)
"""The last iterators that `for_all` went through. Most kinds do not show that they are at their end."""


class Proposition:
    def __bool__(self) -> NoReturn:
        # `p and q` would drop p without a word, and `assert p` would check nothing.
        raise InputError("a proposition is not a bool: return it from the claim, and join several with all_of(p, q).")

    def __and__(self, other: Proposition) -> Proposition:
        return all_of(self, other)


@dataclass(frozen=True, eq=False)
class Comparison(Proposition):
    left: Any
    relation: str
    right: Any
    origins: tuple[Quantity | None, Quantity | None]
    """Where each side came from, if it is a result as it was handed out."""


@dataclass(frozen=True, eq=False)
class Conjunction(Proposition):
    parts: tuple[tuple[dict[str, Any], Proposition], ...]
    """Each with the values of the variables that it was built for."""


@dataclass(frozen=True, eq=False)
class Implication(Proposition):
    premise: Proposition
    conclusion: Proposition


def equal(left: Any, right: Any) -> Proposition:
    """Exact equality of numbers, and of mappings and sequences entry by entry. One number stands for every entry.

    Sets, and names such as actions, compare as they are. With free symbols, equality must hold for all their values.
    """
    return _compare(left, "==", right)


def unequal(left: Any, right: Any) -> Proposition:
    """The two differ. Vectors that differ in some entries and not in others leave it undecided."""
    return _compare(left, "!=", right)


def at_most(left: Any, right: Any) -> Proposition:
    return _compare(left, "<=", right)


def at_least(left: Any, right: Any) -> Proposition:
    return _compare(left, ">=", right)


def less(left: Any, right: Any) -> Proposition:
    return _compare(left, "<", right)


def greater(left: Any, right: Any) -> Proposition:
    return _compare(left, ">", right)


def ordered(*values: Any, strict: bool = False) -> Proposition:
    """Each value is at most the next, or below it if `strict`."""
    return all_of(*((less if strict else at_most)(a, b) for a, b in pairwise(values)))


def diverges(value: Any) -> Proposition:
    """The sum was proved infinite."""
    return _with_end(value, "is", sympy.oo)


def finite(value: Any) -> Proposition:
    return all_of(_with_end(value, "<", sympy.oo), _with_end(value, ">", -sympy.oo))


def all_of(*parts: Proposition) -> Proposition:
    return Conjunction(tuple(({}, checked(part)) for part in parts))


def for_all(items: Iterable[Any], statement: Callable[..., Proposition]) -> Proposition:
    """`statement(item)` for every item. A statement with several parameters takes each item unpacked."""
    ended = inspect.isgenerator(items) and inspect.getgeneratorstate(items) == inspect.GEN_CLOSED
    if ended or (isinstance(items, Iterator) and any(items is other for other in _used_up)):
        raise InputError("for_all got an iterator that is already used up, so it would check nothing. Make it a list.")
    names = [name for name, p in inspect.signature(statement).parameters.items() if p.default is p.empty]
    # Built now, not when it is decided: by then a loop variable in a closure would have moved on.
    arguments = (_unpacked(item, names) if len(names) > 1 else (item,) for item in items)
    parts = tuple((dict(zip(names, values)), checked(statement(*values))) for values in arguments)
    if parts and isinstance(items, Iterator):
        _used_up.append(items)
    return Conjunction(parts)


def _unpacked(item: Any, names: Sequence[str]) -> tuple[Any, ...]:
    """Python would take the state "s1" apart into "s" and "1"."""
    if isinstance(item, str) or not isinstance(item, Iterable):
        raise InputError(f"for_all cannot unpack {item!r} into {', '.join(names)}. For a mapping, pass its .items().")
    return tuple(item)


def on_every_path(m: Process, statement: Callable[..., Proposition], max_length: int | None = None) -> Proposition:
    """`statement(trajectory)` on every path that ends, up to a length. The scope gives the mass not examined."""
    return for_all(
        m.trajectories(PATH_LENGTH if max_length is None and not m._chain.is_finite else max_length), statement
    )


def implies(premise: Proposition, conclusion: Proposition) -> Proposition:
    """The conclusion, for all values of the symbols that meet the premise. If none do, nothing has been checked."""
    return Implication(checked(premise), checked(conclusion))


def checked(value: Any) -> Proposition:
    if not isinstance(value, Proposition):
        shown = repr(value) if value is None or isinstance(value, bool) else f"a {type(value).__name__}"
        hint = " Is a return missing?" * (value is None)
        hint += " Use for_all, or all_of(*...)." * isinstance(value, list | Iterator)
        raise InputError(f"expected a proposition, such as equal(a, b) or at_most(a, b), but got {shown}.{hint}")
    return value


def _compare(left: Any, relation: str, right: Any) -> Proposition:
    lefts, rights = _origins(left), _origins(right)
    # SymPy keeps one object for each small integer, so a quantity explains one side only: the left, if it is alone.
    origins = (lefts[1] or lefts[0], lefts[1] and lefts[0]) if left is right else (lefts[0], rights[0])
    return Comparison(_frozen(left), relation, _frozen(right), origins)


def _with_end(value: Any, relation: str, end: sympy.Expr) -> Proposition:
    return Comparison(_frozen(value), relation, end, (_origins(value)[0], None))


def _origins(side: Any) -> list[Quantity | None]:
    """The recent results that are this very object, the latest first, and then None."""
    recent = reversed(ledger.current().workings[-_LOOK_BACK:])
    return [*(item for item in recent if isinstance(item, Quantity) and item.value is side), None, None]


def _frozen(side: Any) -> Any:
    """A copy of a container, which the claim may go on to change. A matrix becomes its rows, unless it is a vector."""
    if isinstance(side, sympy.MatrixBase):
        side = list(side) if 1 in side.shape else side.tolist()
    if isinstance(side, MutableMapping):
        return {key: _frozen(value) for key, value in side.items()}
    if isinstance(side, Sequence | ValuesView) and not isinstance(side, str | bytes):
        return tuple(map(_frozen, side))
    return frozenset(side) if isinstance(side, Set) else side
