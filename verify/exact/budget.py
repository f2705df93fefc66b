"""Arithmetic for formulas from outside, which refuses a step before it takes much time or memory.

The size of a number is its count of terms times the bits of its longest coefficient. A formula may make numbers of a
fixed total size, plus an amount in proportion to its own length, so a number that is written out in full always reads.
"""

from __future__ import annotations

from math import comb, prod
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from verify.errors import InputError
from verify.exact.numbers import Number, unified

if TYPE_CHECKING:
    from flint import fmpq_mpoly

    from verify.exact.symbolic import Symbolic

MOST_BITS = 200_000
"""In a rational or a coefficient, besides 4 for each character of the formula."""
MOST_WORK = 50_000_000
"""Bits made in all, besides `WORK_PER_CHARACTER` for each character."""
WORK_PER_CHARACTER = 2_000
TERM_BITS = 256
"""What a term costs apart from its coefficient."""
MOST_DEGREE = 100_000
MOST_GENERATORS = 1_000
MOST_FIELD_DEGREE = 64
"""Of the field that the radicals of one formula span: 6 different square roots."""
MOST_NESTED_DEGREE = 16
"""Of a root of an irrational number."""
MOST_ROOT_OF_DEGREE, MOST_ROOT_OF_BITS = 32, 128


class _Size(NamedTuple):
    top: int
    bottom: int
    bits: int


def _size(value: Number) -> _Size:
    if isinstance(value, fmpq):
        return _Size(1, 1, value.height_bits())
    bits = max(c.height_bits() for part in (value.top, value.bottom) for c in part.coeffs())
    return _Size(len(value.top), len(value.bottom), bits)


def bits_held(value: Number) -> int:
    size = _size(value)
    return (size.top + size.bottom) * (size.bits + TERM_BITS)


def _field_degree(value: Symbolic) -> int:
    return prod(int(relation.total_degree()) for relation in value.ring.relations.values())


def _power_terms(polynomial: fmpq_mpoly, n: int) -> int:
    dense = prod(int(degree) * n + 1 for degree in polynomial.degrees())
    return min(dense, comb(len(polynomial) + n - 1, n))


def _cofactor_terms(first: fmpq_mpoly, second: fmpq_mpoly) -> int:
    """An estimate of the terms left when a common factor cancels: x**n - 1 over x - 1 has n of them."""
    if min(len(first), len(second)) == 1:
        return 0
    degrees = [int(max(pair)) for pair in zip(first.degrees(), second.degrees())]
    shared = (int(max(pair)) for pair in zip(first.degrees(), second.degrees()) if min(pair) > 0)
    sparse = max(len(first), len(second)) * prod(max(1, degree // 2) for degree in shared)
    total = int(max(first.total_degree(), second.total_degree()))
    return min(sparse, prod(degree + 1 for degree in degrees), comb(total + len(degrees), len(degrees)))


class Budget:
    def __init__(self, description: str, length: int) -> None:
        self.description = description
        self.most_bits, self.left = MOST_BITS + 4 * length, MOST_WORK + WORK_PER_CHARACTER * length

    def add(self, a: Number, b: Number) -> Number:
        a, b, x, y = self._pair(a, b)
        self._spend(x.top * y.bottom + y.top * x.bottom + x.bottom * y.bottom, max(x.bits, y.bits))
        if not isinstance(a, fmpq) and not isinstance(b, fmpq):
            self._spend(_cofactor_terms(a.bottom, b.bottom), 0)
            if min(x.bottom, y.bottom) > 1:
                self._spend(_cofactor_terms(a.top * b.bottom + b.top * a.bottom, a.bottom), 0)
        return self._checked(a + b)

    def multiply(self, a: Number, b: Number) -> Number:
        a, b, x, y = self._pair(a, b)
        if not isinstance(a, fmpq) and not isinstance(b, fmpq):
            self._spend(_cofactor_terms(a.top, b.bottom) + _cofactor_terms(b.top, a.bottom), 0)
        self._spend(x.top * y.top + x.bottom * y.bottom, x.bits + y.bits)
        return self._checked(a * b)

    def power(self, base: Number, exponent: Number) -> Number:
        if isinstance(exponent, fmpq):
            self._admit_power(base, exponent)
            if exponent.q == 1 and isinstance(base, fmpq) and abs(exponent) <= self.most_bits:
                return base ** int(exponent.p)
        from verify.exact.expressions import power

        return self._checked(power(base, exponent))

    def exponential(self, argument: Number) -> Number:
        from verify.exact.expressions import exponential

        if not isinstance(argument, fmpq):
            self._limit(len(argument.top), MOST_GENERATORS, "terms inside exp")
            degree = 1
            for exponents, multiple in argument.top.terms():
                # exp(c log p) is the power p**c.
                for base, n in zip(argument.ring.bases, exponents):
                    if n and base.func.__name__ == "log":
                        self._admit_power(fmpq(int(base.args[0])), multiple)
                        degree *= int(multiple.q)
            self._limit(degree, MOST_FIELD_DEGREE, "for the degree of its radicals together")
        return self._checked(exponential(argument))

    def logarithm(self, argument: Number) -> Number:
        from verify.exact.expressions import logarithm

        return logarithm(argument)

    def admit_root_of(self, polynomial: Symbolic) -> None:
        self._limit(int(polynomial.top.total_degree()), MOST_ROOT_OF_DEGREE, "for the degree inside CRootOf")
        self._limit(_size(polynomial).bits, MOST_ROOT_OF_BITS, "bits in a coefficient inside CRootOf")

    def _admit_power(self, base: Number, exponent: fmpq) -> None:
        size, n = _size(base), int(abs(exponent).ceil())
        if isinstance(base, fmpq):
            if base not in (fmpq(0), fmpq(1), fmpq(-1)):
                self._limit((size.bits - 1) * n, self.most_bits, "bits in a number")
                self._spend(1, size.bits * n)
            return
        n, field = abs(int(exponent.p)), _field_degree(base)
        if exponent.q > 1 and not base.symbols:
            self._limit(field * int(exponent.q), MOST_NESTED_DEGREE, "for the degree of a nested root")
            self._limit(size.bits, MOST_ROOT_OF_BITS, "bits under a nested root")
        self._limit(n * int(max(base.top.total_degree(), base.bottom.total_degree())), MOST_DEGREE, "for a degree")
        if exponent < 0 and field > 1:
            # Clearing radicals from a denominator multiplies all its conjugates.
            n *= field
        bits = n * (size.bits + max(size.top, size.bottom).bit_length() - 2)
        for relation in base.ring.relations.values():
            # The power is divided by the relation, through a quotient of up to n terms.
            self._spend(n, n * max(c.height_bits() for c in relation.coeffs()))
        self._limit(bits, self.most_bits, "bits in a number")
        self._spend(_power_terms(base.top, n) + _power_terms(base.bottom, n), bits)

    def _pair(self, a: Number, b: Number) -> tuple[Number, Number, _Size, _Size]:
        if not isinstance(a, fmpq) and not isinstance(b, fmpq):
            a, b = map(self._within_limits, unified([a, b]))
        return a, b, _size(a), _size(b)

    def _checked(self, value: Number) -> Number:
        self._limit(_size(value).bits, self.most_bits, "bits in a number")
        return self._within_limits(value)

    def _within_limits(self, value: Number) -> Number:
        if not isinstance(value, fmpq):
            self._limit(len(value.ring.bases), MOST_GENERATORS, "symbols")
            self._limit(int(max(value.top.total_degree(), value.bottom.total_degree())), MOST_DEGREE, "for a degree")
            self._limit(_field_degree(value), MOST_FIELD_DEGREE, "for the degree of its radicals together")
        return value

    def _spend(self, terms: int, bits: int) -> None:
        self.left -= terms * (bits + TERM_BITS)
        if self.left < 0:
            raise InputError(f"{self.description} is too large to hold exactly once it is multiplied out.")

    def _limit(self, amount: int, most: int, unit: str) -> None:
        if amount > most:
            raise InputError(f"{self.description} is too large to hold exactly: the limit is {most:,} {unit}.")
