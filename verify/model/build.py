"""From rows to a validated law.

A large model spends more time being read than being solved. So the work goes a column at a time, through `map` and
`itertools`, and each distinct number is converted once. Only a fault or a repeated row is looked at on its own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, chain, compress, count, repeat
from operator import add, itemgetter, mul, ne, not_, sub
from typing import Any

from flint import arb, fmpq

from verify.errors import InputError, RowError, VerifyError
from verify.exact import ledger
from verify.exact.data import datum
from verify.exact.numbers import ONE, ZERO, Number, text, unified
from verify.exact.signs import require
from verify.model.law import Law, Name, quoted, suggestion

COLUMNS = ("state", "action", "next_state", "reward", "probability")
LONGEST_TOTAL = 80
"""Characters, in a message."""
_FORM = f"({', '.join(COLUMNS)})"
_KEYS: dict[type, Callable[[Any], Hashable]] = {Fraction: Fraction.as_integer_ratio, fmpq: id}
"""Cheap stand-ins for the types whose own hash is slow."""


def build_law(rows: Iterable[Sequence[Any]], terminal: Iterable[Name] = ()) -> Law:
    """The law with these rows of (state, action, next state, reward, probability). A faulty row raises RowError."""
    return law_from_columns(columns_of(rows), terminal)


def columns_of(rows: Iterable[Sequence[Any]]) -> list[list[Any]]:
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"a model is a list of rows {_FORM}, not a {type(rows).__name__}.")
    table = list(rows)
    if not (set(map(type, table)) <= {tuple, list} and set(map(len, table)) <= {len(COLUMNS)}):
        for i, row in enumerate(table):
            if isinstance(row, str | Mapping | Set) or not hasattr(row, "__len__") or len(row) != len(COLUMNS):
                raise RowError(f"{row!r} is not a row of the form {_FORM}.", i)
        table = list(map(tuple, table))
    return [list(map(itemgetter(k), table)) for k in range(len(COLUMNS))]


def law_from_columns(columns: Sequence[Sequence[Any]], terminal: Iterable[Name] = ()) -> Law:
    """As `build_law`, from the five columns."""
    sources, actions, successors = (_distinct(columns, k) for k in range(3))
    ends = _ends(terminal, successors)
    acting = [state for state in sources if state not in ends]
    states = [*acting, *dict.fromkeys([*(s for s in successors if s in ends), *sorted(ends, key=repr)])]
    if not states:
        raise InputError("the model has no rows.")
    index = dict(zip(states, count()))
    with ledger.recording(apart=True) as recorded:
        rewards, masses, some_zero = _numbers(columns)
    places: Sequence[int] = range(len(masses))
    if len(acting) < len(sources):
        places = _without_ends(columns, rewards, masses, ends)
    owners = map(index.__getitem__, _picked(columns[0], places))
    moves = map(dict(zip(actions, count())).__getitem__, _picked(columns[1], places))
    places, first_row, first_choice = _grouped(places, list(owners), moves, len(actions))
    try:
        targets = list(map(index.__getitem__, _picked(columns[2], places)))
    except KeyError:
        i = min(i for i in places if columns[2][i] not in index)
        fault = f"the next state {quoted(columns[2][i])} has no rows and is not declared terminal."
        raise RowError(fault + suggestion(columns[2][i], states), i, 2) from None
    rewards, masses = list(_picked(rewards, places)), list(_picked(masses, places))
    for c in compress(count(), map(ne, map(sum, _pieces(masses, first_row)), repeat(ONE))):
        i, total = places[first_row[c]], sum(masses[first_row[c] : first_row[c + 1]], ZERO)
        raise RowError(f"the masses of {_pair(columns, i)} {not_one(total)}", i, 4)
    first_choice += [first_choice[-1]] * (len(states) - len(acting))
    names = list(map(columns[1].__getitem__, map(places.__getitem__, first_row[:-1])))
    law = Law(states, first_choice, names, first_row, targets, rewards, masses, tuple(recorded.conditions))
    return _merged(law, some_zero)


def not_one(total: Number) -> str:
    near, shown = isinstance(total, fmpq) and abs(total - 1) <= fmpq(1, 50), text(total)
    if len(shown) > LONGEST_TOTAL and isinstance(total, fmpq):
        shown = f"about 1 {'+' if total > 1 else '-'} {arb(abs(total - 1)).str(3, radius=False)}"
    elif len(shown) > LONGEST_TOTAL:
        shown = f"{shown[:LONGEST_TOTAL]}..."
    return f"sum to {shown}, not 1." + " For a third, write 1/3." * near


def _pair(columns: Sequence[Sequence[Any]], i: int) -> str:
    return f"({quoted(columns[0][i])}, {quoted(columns[1][i])})"


def _picked(column: Sequence[Any], places: Sequence[int]) -> Iterable[Any]:
    return column if isinstance(places, range) else map(column.__getitem__, places)


def _pieces(column: Sequence[Any], first: list[int]) -> Iterator[Sequence[Any]]:
    return map(column.__getitem__, map(slice, first, first[1:]))


def _hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _distinct(columns: Sequence[Sequence[Any]], k: int) -> dict[Name, None]:
    try:
        return dict.fromkeys(columns[k])
    except TypeError:
        i, name = next(entry for entry in enumerate(columns[k]) if not _hashable(entry[1]))
        fault = f"the {COLUMNS[k].replace('_', ' ')} {name!r} is not hashable."
        raise RowError(f"{fault} Name it with a number, a string or a tuple.", i, k) from None


def _ends(terminal: Any, successors: Mapping[Name, None]) -> set[Name]:
    """`terminal` is a collection of states, or one state."""
    if terminal is None and None not in successors:
        return set()
    if isinstance(terminal, str) or not isinstance(terminal, Iterable):
        return {terminal}
    if isinstance(terminal, tuple) and terminal and _hashable(terminal) and terminal in successors:
        if all(name in successors for name in terminal):
            raise InputError(f"terminal={terminal!r} could be one state or several. Write a set of states.")
        return {terminal}
    try:
        return set(terminal)
    except TypeError:
        raise InputError(f"terminal={terminal!r} holds a state that is not hashable.") from None


def _numbers(columns: Sequence[Sequence[Any]]) -> tuple[list[Number], list[Number], bool]:
    """The rewards and the masses, in one ring, and whether any mass is 0."""
    (reward_places, rewards), (mass_places, masses) = _converted(columns, 3), _converted(columns, 4)
    for i, mass in masses.items():
        if mass and not require(mass, ">"):
            raise RowError(f"{_pair(columns, i)} has the negative mass {text(mass)}.", i, 4)
    together = iter(unified([*rewards.values(), *masses.values()]))
    rewards, masses = dict(zip(rewards, together)), dict(zip(masses, together))
    some_zero = not all(masses.values())
    return list(map(rewards.__getitem__, reward_places)), list(map(masses.__getitem__, mass_places)), some_zero


def _converted(columns: Sequence[Sequence[Any]], k: int) -> tuple[list[int], dict[int, Number]]:
    """For each row, the first row with the same entry; and the Numbers in those first rows."""
    column = list(columns[k])
    kinds = set(map(type, column))
    keys: Iterable[Any]
    if kinds in ({int}, {str}, {float}):
        keys = column
    elif len(kinds) == 1 and kinds <= _KEYS.keys():
        keys = map(_KEYS[kinds.pop()], column)
    else:
        keys = (_KEYS[type(x)](x) if type(x) in _KEYS else (type(x), x if _hashable(x) else id(x)) for x in column)
    first: dict[Hashable, int] = {}
    places = list(map(first.setdefault, keys, count()))
    numbers = {}
    for i in first.values():
        try:
            numbers[i] = datum(column[i])
        except VerifyError as error:
            raise RowError(f"the {COLUMNS[k]} of {_pair(columns, i)}: {error}", i, k) from None
    return places, numbers


def _without_ends(
    columns: Sequence[Sequence[Any]], rewards: list[Number], masses: list[Number], ends: set[Name]
) -> list[int]:
    """The rows of the states that act. A terminal state may have rows too, as long as they do nothing."""
    ended = list(map(ends.__contains__, columns[0]))
    for i in compress(count(), ended):
        if masses[i] and (columns[2][i] not in ends or rewards[i]):
            fault = f"the terminal state {quoted(columns[0][i])} has a row that pays a reward or leads on."
            raise RowError(f"{fault} Remove the row, or do not declare the state terminal.", i, 0)
    return list(compress(count(), map(not_, ended)))


def _runs(keys: list[int]) -> list[int]:
    """Where each run of equal keys starts, and where the last one ends."""
    return list(compress(count(), map(ne, chain([None], keys), chain(keys, [None])))) or [0]


def _grouped(
    places: Sequence[int], owners: list[int], moves: Iterable[int], width: int
) -> tuple[Sequence[int], list[int], list[int]]:
    """The rows in the order of their states and then of their choices' first rows, and where each of those starts."""
    pairs = list(map(add, map(mul, owners, repeat(width)), moves))
    first_row = _runs(pairs)
    heads = first_row[:-1]
    acting = list(map(owners.__getitem__, heads))
    if acting == sorted(acting) and len(set(map(pairs.__getitem__, heads))) == len(heads):
        return places, first_row, _runs(acting)
    first: dict[int, int] = {}
    ranks = list(map(add, map(mul, owners, repeat(len(pairs))), map(first.setdefault, pairs, count())))
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    first_row = _runs(list(map(ranks.__getitem__, order)))
    return list(map(places.__getitem__, order)), first_row, _runs([owners[order[i]] for i in first_row[:-1]])


def _merged(law: Law, some_zero: bool) -> Law:
    """With equal rows added up, and without those of mass 0."""
    sizes = list(map(sub, law.first_row[1:], law.first_row))
    untidy = set(compress(count(), map(ne, map(len, map(set, _pieces(law.targets, law.first_row))), sizes)))
    if some_zero:
        untidy.update(compress(count(), map(not_, map(all, _pieces(law.masses, law.first_row)))))
    if not untidy:
        return law
    masses = list(law.masses)
    for c in untidy:
        first: dict[tuple[int, Hashable], int] = {}
        for i in law.rows(c):
            reward = law.rewards[i]
            k = first.setdefault((law.targets[i], str(reward) if isinstance(reward, fmpq) else reward), i)
            if k != i:
                masses[k], masses[i] = masses[k] + masses[i], ZERO
    kept = list(map(bool, masses))
    before = [0, *accumulate(kept)]
    targets, rewards = list(compress(law.targets, kept)), list(compress(law.rewards, kept))
    first_row = list(map(before.__getitem__, law.first_row))
    return replace(law, first_row=first_row, targets=targets, rewards=rewards, masses=list(filter(None, masses)))
