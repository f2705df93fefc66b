"""What the symbols, tables and scores of one estimator mean on one process."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq

from verify import notation
from verify.errors import InputError
from verify.exact.numbers import ZERO, Number, number, to_sympy
from verify.model.chain import Chain
from verify.model.law import Name, quoted, suggestion
from verify.paths.syntax import Estimator


class Missing(InputError):
    """A value that does not exist. Unlike a division by zero, it does no harm where it is multiplied by 0."""


class Setting:
    def __init__(self, chain: Chain, estimator: Estimator | None = None) -> None:
        self.chain, self.tables = chain, estimator.tables if estimator else ()
        self.at = {**chain.policy.point, notation.gamma: chain.gamma}
        self._constants: dict[sympy.Expr, Number] = {}
        self._entries: dict[tuple[int, tuple[Name, ...]], Number] = {}
        self._scores: dict[int, dict[sympy.Symbol, Number]] = {}
        for part in estimator.tree.walk() if estimator else ():
            if part.op == "psi":
                self._check_score(part.data)
            elif part.op == "constant" and part.data.is_Symbol:
                self._check_namesake(part.data)

    def _check_score(self, parameter: sympy.Symbol | None) -> None:
        _ = self.chain.slopes  # Refuses a point at which there is no score.
        if parameter is not None and parameter not in self.chain.parameters:
            self._check_namesake(parameter)
            names = ", ".join(map(str, self.chain.parameters[:10])) or "none"
            raise InputError(f"there is no score for {parameter}: the policy's parameters are {names}.")

    def _check_namesake(self, symbol: sympy.Symbol) -> None:
        if symbol in self.at or isinstance(symbol, sympy.Dummy) or symbol in self.chain.symbols:
            return
        if any(other.name == symbol.name for other in (*self.at, *self.chain.symbols, notation.T)):
            raise InputError(
                f"two different symbols are named {symbol}. SymPy tells them apart by their assumptions: "
                "use the one of the process, or of verify.notation."
            )

    def constant(self, expression: sympy.Expr) -> Number:
        if expression not in self._constants:
            self._constants[expression] = number(expression, self.at)
        return self._constants[expression]

    def score(self, choice: int) -> dict[sympy.Symbol, Number]:
        """By parameter, without its zeros."""
        if choice not in self._scores:
            probability = self.chain.probability[choice]
            self._scores[choice] = {symbol: slope / probability for symbol, slope in self.chain.slopes[choice].items()}
        return self._scores[choice]

    def entry(self, slot: int, names: tuple[Name, ...], starts_with_state: bool) -> Number:
        if (slot, names) not in self._entries:
            table, key = self.tables[slot], names[0] if len(names) == 1 else names
            if key not in table:
                self._check_left_out(table, names, starts_with_state)
            at = self.for_results if table.is_result else self.at
            self._entries[slot, names] = table.entry(key, at) if key in table else ZERO
        return self._entries[slot, names]

    @cached_property
    def for_results(self) -> dict[sympy.Symbol, Number]:
        """`at`, for numbers that come from the engine. In those, the process's own symbols keep their meaning."""
        return {symbol: value for symbol, value in self.at.items() if symbol not in self.chain.symbols}

    def _check_left_out(self, table: notation.Table, names: tuple[Name, ...], starts_with_state: bool) -> None:
        """A terminal state may be left out, unless the table seems to hold it under a misspelt name."""
        law = self.chain.model.law
        hint = suggestion(names[0], [key for key in table if key not in law]) if len(names) == 1 else ""
        if hint or not (starts_with_state and law.is_terminal(law.index(names[0]))):
            near = hint.replace("Did you mean", "Is it misspelt as")
            raise Missing(f"the table {table.name} has no entry for ({', '.join(map(quoted, names))}).{near}")


def as_key(value: Number) -> Any:
    """A time or a reward, as a table would hold it."""
    if not isinstance(value, fmpq):
        return to_sympy(value)
    return int(value.p) if value.q == 1 else Fraction(int(value.p), int(value.q))
