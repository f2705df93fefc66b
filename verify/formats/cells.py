"""From the numbers that a file, a table or an array holds to exact ones, with an account of what that changed.

Rounding happens only when it is asked for, to d digits. A float with no plain neighbour then keeps d significant
digits, so that nothing positive becomes 0. A distribution of n masses is mended only if its total misses 1 by no more
than rounding to d places explains, n / (2 * 10**d), and never if by more than 1/50.
"""

from __future__ import annotations

import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Context, Decimal
from typing import Any

from flint import fmpq

from verify.errors import InputError, RowError, VerifyError
from verify.exact import formula, ledger
from verify.exact.budget import bits_held
from verify.exact.data import DIGITS, plain, plain_neighbour
from verify.exact.numbers import ZERO, Number, number
from verify.model.build import COLUMNS, law_from_columns
from verify.model.law import Law, Name, quoted

MOST_MENDED, ALWAYS_MENDED = fmpq(1, 50), fmpq(1, 10**6)
"""The second covers the error of 32-bit floats, whatever the digits asked for."""
MOST_ROUNDING = 17
MOST_BITS, BITS_PER_CELL, BITS_PER_CHARACTER = 10**9, 2_000, 200
"""What all the formulas of a model may hold, so that a short file cannot fill the memory."""


class Cells:
    def __init__(self, rounding: int | None = None, symbols: formula.Declared | None = None) -> None:
        if rounding is not None and (type(rounding) is not int or not 1 <= rounding <= MOST_ROUNDING):
            raise InputError(f"rounding takes a count of digits from 1 to {MOST_ROUNDING}, not {rounding!r}.")
        self.rounding, self.symbols = rounding, symbols
        self._read: dict[float, fmpq] = {}
        self._unrounded: dict[int, fmpq] = {}
        """By id: floats at their full value, which wait to be rounded alone or with their distribution."""
        self._moves: list[fmpq] = []
        self._room = MOST_BITS

    @property
    def changes(self) -> tuple[str, ...]:
        sentences = []
        if self._read:
            shown = [f"{value!r} as {exact}" for value, exact in list(self._read.items())[:3]]
            more = f", and {len(self._read) - 3:,} more floats likewise" * (len(self._read) > 3)
            sentences.append(f"read {', '.join(shown)}{more}.")
        if self._moves:
            count = f"{len(self._moves):,} number{'s' * (len(self._moves) > 1)}"
            sentences.append(f"rounding changed {count}, by at most {float(max(self._moves)):.2g}.")
        return tuple(sentences)

    def number(self, value: Any) -> Number:
        return self._rounded(self._full(value))

    def distribution(self, masses: Iterable[Any]) -> list[Number]:
        return self._mended([self._full(mass) for mass in masses])

    def law(
        self,
        columns: Sequence[Sequence[Any]],
        terminal: Iterable[Name],
        spelling: Callable[[Any, int], Any] | None = None,
    ) -> Law:
        """`spelling` turns the cell of a given column into a value. A faulty row raises RowError."""
        with ledger.recording(apart=True) as recorded:
            rewards = self._column(columns, 3, self.number, spelling)
            masses = self._column(columns, 4, self._full, spelling)
        if self.rounding is not None:
            choices = defaultdict(list)
            for i, pair in enumerate(zip(columns[0], columns[1])):
                choices[pair].append(i)
            for places in choices.values():
                for i, mass in zip(places, self._mended([masses[i] for i in places])):
                    masses[i] = mass
        law = law_from_columns([*columns[:3], rewards, masses], terminal)
        if recorded.conditions:
            return replace(law, conditions=tuple(dict.fromkeys([*recorded.conditions, *law.conditions])))
        return law

    def _column(
        self,
        columns: Sequence[Sequence[Any]],
        column: int,
        read: Callable[[Any], Number],
        spelling: Callable[[Any, int], Any] | None,
    ) -> list[Number]:
        """Each different cell is read once. Cells of different types may be equal, as True and 1 are."""
        cells = columns[column]
        kinds = set(map(type, cells))
        keys = cells
        if not (kinds <= {str, int} or kinds <= {str, float}):
            keys = [(type(cell), cell if isinstance(cell, str | int | float) else id(cell)) for cell in cells]
        distinct = dict(zip(keys, cells))
        for key, cell in distinct.items():
            try:
                distinct[key] = read(spelling(cell, column) if spelling else cell)
            except VerifyError as error:
                i = keys.index(key)
                place = f"the {COLUMNS[column]} of ({quoted(columns[0][i])}, {quoted(columns[1][i])})"
                raise RowError(f"{place}: {error}", i, column) from None
        return list(map(distinct.__getitem__, keys))

    def _full(self, value: Any) -> Number:
        if isinstance(value, str | Decimal):
            return self._formula(str(value))
        if isinstance(value, numbers.Rational) or not isinstance(value, numbers.Real):
            return number(value)
        value = float(value)
        exact = plain(value) if self.rounding is None else plain_neighbour(value)
        if exact is None:
            exact = fmpq(*value.as_integer_ratio())
            self._unrounded[id(exact)] = exact
        elif float(f"{value:.{DIGITS}g}") != value and exact != fmpq(*value.as_integer_ratio()):
            self._read[value] = exact
        return exact

    def _formula(self, text: str) -> Number:
        value = formula.parse(text, self.symbols)
        self._room += BITS_PER_CELL + BITS_PER_CHARACTER * len(text) - bits_held(value)
        if self._room < 0:
            raise InputError("the model's formulas are together too large to hold exactly.")
        return value

    def _rounded(self, value: Number) -> Number:
        if not isinstance(value, fmpq) or id(value) not in self._unrounded:
            return value
        result = self._significant(value)
        self._moves.append(abs(result - value))
        return result

    def _significant(self, value: fmpq) -> fmpq:
        return fmpq(*Context(self.rounding).divide(int(value.p), int(value.q)).as_integer_ratio())

    def _mended(self, given: list[Number]) -> list[Number]:
        masses = [mass for mass in given if isinstance(mass, fmpq) and mass >= 0]
        if self.rounding is None or len(masses) < len(given):
            return list(map(self._rounded, given))
        total, grid = sum(masses, ZERO), 10**self.rounding
        if total == 1 and self._unrounded.keys().isdisjoint(map(id, masses)):
            return given
        if abs(total - 1) > min(max(fmpq(len(masses), 2 * grid), ALWAYS_MENDED), MOST_MENDED):
            return list(map(self._shortened, masses))
        # Scaling alone turns three of 0.333 into thirds, which keeps equal masses equal.
        result = [mass / total for mass in masses]
        if any(mass.q > grid for mass in result):
            rounded = list(map(self._significant, result))
            largest = rounded.index(max(rounded))
            rounded[largest] += 1 - sum(rounded, ZERO)
            # With very few digits and many masses, the largest cannot take up the difference.
            result = rounded if 2 * rounded[largest] > result[largest] else result
        self._moves.extend(abs(new - old) for new, old in zip(result, masses) if new != old)
        return list(result)

    def _shortened(self, mass: fmpq) -> fmpq:
        """For a distribution that will be refused: short enough to read in the message, and still as wrong."""
        return fmpq(*Decimal(f"{float(mass):.{DIGITS}g}").as_integer_ratio()) if id(mass) in self._unrounded else mass
