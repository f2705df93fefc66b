"""Formulas, read as data. No text here is ever run as code.

    sum     = product {("+" | "-") product}
    product = signed {("*" | "/") signed}
    signed  = {"+" | "-"} atom [("**" | "^") signed]
    atom    = decimal ["%"] | name | function "(" sum ")" | "CRootOf(" sum "," decimal ")" | "(" sum ")"

A name may end in a subscript, as in `theta[s, left]`. `pi` is the constant unless it is a declared symbol.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NoReturn

from flint import fmpq, fmpz

from verify.errors import InputError
from verify.exact import signs
from verify.exact.budget import Budget
from verify.exact.numbers import ONE, Number, number, to_sympy

MOST_DEPTH = 50
MOST_EXPONENT = 10_000
"""Of ten, in a decimal such as 1e-7."""

_NAME = r"[^\W\d]\w*(?:\[[^][\n]*\])?"
_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf"{_DECIMAL}|{_NAME}|\*\*|\S")
_PLAIN = re.compile(rf"(-?[0-9]+)(?:/(0*[1-9][0-9]*))?|(-?{_DECIMAL})")
_NOT_FINITE = frozenset({"nan", "inf", "infinity", "oo", "zoo"})
Declared = Mapping[str, Mapping[str, bool]]
"""The names of symbols, each with its SymPy assumptions."""


def parse(text: str, symbols: Declared | None = None) -> Number:
    """The value of a formula. If `symbols` is given, any other name is an error.

    Each division by a symbolic quantity leaves its condition in the ledger.
    """
    if plain := _PLAIN.fullmatch(text):
        return _decimal(text) if plain[3] else fmpq(fmpz(plain[1]), fmpz(plain[2] or 1))
    try:
        return _Parser(text, symbols).whole()
    except ZeroDivisionError:
        raise InputError(f"{excerpt(text)} divides by zero.") from None


def is_name(text: str) -> bool:
    """Whether a formula can mention a symbol of this name."""
    return bool(re.fullmatch(_NAME, text)) and text.partition("[")[0].isidentifier()


def excerpt(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def _decimal(token: str) -> fmpq:
    mantissa, _, exponent = token.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    shift = fmpz(exponent.lstrip("+") or 0)
    if abs(shift) > MOST_EXPONENT:
        raise InputError(
            f"{excerpt(token)} is too large or too small: exponents of ten are limited to {MOST_EXPONENT}."
        )
    return fmpz(whole + fraction) * fmpq(10) ** int(shift - len(fraction))


def _folded(values: list[Number], combine: Callable[[Number, Number], Number]) -> Number:
    """Combined in pairs, since a running total makes a long sum quadratic."""
    while len(values) > 1:
        values = [*map(combine, values[::2], values[1::2]), *values[len(values) & ~1 :]]
    return values[0]


class _Parser:
    def __init__(self, text: str, symbols: Declared | None) -> None:
        self.text, self.symbols = text, symbols
        self.ahead = ["", *reversed(_TOKEN.findall(text.replace("\N{MINUS SIGN}", "-")))]
        self.budget = Budget(excerpt(text), len(text))
        self.depth = 0

    def whole(self) -> Number:
        if not self.ahead[-1]:
            raise InputError("an empty text is not a number.")
        value = self.sum()
        self.expect("", "an operator")
        return value

    def take(self, *tokens: str) -> str | None:
        return self.ahead.pop() if self.ahead[-1] in tokens else None

    def expect(self, token: str, wanted: str) -> None:
        if self.take(token) is None:
            self.fail(wanted)

    def fail(self, wanted: str) -> NoReturn:
        found = f"has {excerpt(self.ahead[-1])}" if self.ahead[-1] else "ends"
        hint = " Write a decimal point, and no separator of thousands." * (self.ahead[-1] == ",")
        raise InputError(f"{excerpt(self.text)} is not a number or a formula: it {found} where {wanted} belongs.{hint}")

    def sum(self) -> Number:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            terms.append(self.product() if sign == "+" else -self.product())
        return _folded(terms, self.budget.add)

    def product(self) -> Number:
        factors = [self.signed()]
        while operator := self.take("*", "/"):
            factors.append(self.signed() if operator == "*" else self.power(self.signed(), -ONE))
        return _folded(factors, self.budget.multiply)

    def signed(self) -> Number:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise InputError(f"{excerpt(self.text)} is nested more than {MOST_DEPTH} deep.")
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        value = self.atom()
        if self.take("**", "^"):
            value = self.power(value, self.signed())
        self.depth -= 1
        return -value if negative else value

    def power(self, base: Number, exponent: Number) -> Number:
        result = self.budget.power(base, exponent)
        if isinstance(exponent, fmpq) and exponent < 0:
            signs.require(base, "!=")
        return result

    def atom(self) -> Number:
        if self.take("("):
            return self.closed(self.sum())
        if re.fullmatch(_DECIMAL, self.ahead[-1]):
            value = _decimal(self.ahead.pop())
            return value / 100 if self.take("%") else value
        if not is_name(self.ahead[-1]):
            self.fail("a number")
        name = self.ahead.pop()
        return self.call(name) if self.take("(") else self.symbol(name)

    def closed(self, value: Number) -> Number:
        self.expect(")", 'an operator or ")"')
        return value

    def symbol(self, name: str) -> Number:
        declared = self.symbols is not None and name in self.symbols
        if not declared and name.lower() in _NOT_FINITE:
            raise InputError(f"{excerpt(self.text)} is not a finite number.")
        if not declared and name != "pi" and self.symbols is not None:
            raise InputError(f"{excerpt(self.text)} is not a number, and no symbol {excerpt(name)} is declared.")
        import sympy

        assumptions = (self.symbols or {}).get(name, {})
        return number(sympy.pi if name == "pi" and not declared else sympy.Symbol(name, **assumptions))

    def call(self, name: str) -> Number:
        if name == "CRootOf":
            return self.root_of()
        if name not in ("sqrt", "exp", "log"):
            raise InputError(f"{excerpt(self.text)} calls {excerpt(name)}. The only functions are sqrt, exp and log.")
        argument = self.closed(self.sum())
        if name == "sqrt":
            return self.power(argument, fmpq(1, 2))
        return self.budget.exponential(argument) if name == "exp" else self.budget.logarithm(argument)

    def root_of(self) -> Number:
        """The real root of a polynomial that has this many real roots below it."""
        import sympy

        outer, self.symbols = self.symbols, None
        polynomial = self.sum()
        self.symbols = outer
        self.expect(",", "a comma")
        index = self.closed(self.sum())
        if not isinstance(polynomial, fmpq) and polynomial.bottom.is_one() and isinstance(index, fmpq):
            self.budget.admit_root_of(polynomial)
            if [polynomial.ring.bases[i].is_Symbol for i in polynomial.used] == [True]:
                roots = sympy.Poly(to_sympy(polynomial)).real_roots(radicals=False)
                if index.q == 1 and 0 <= index < len(roots):
                    return number(roots[int(index.p)])
        raise InputError(f"{excerpt(self.text)}: CRootOf takes a rational polynomial and the index of a real root.")
