"""Polynomials in the form that FLINT eliminates fastest.

Where the minors of a matrix fill their box of degrees, each generator is replaced by a power of 2 (Kronecker's
substitution), and the work is done on integers. That map keeps sums and products. The powers are far enough apart for
it to be one to one on every minor, so the results can be read back.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate, product
from math import prod
from operator import le, mul

from flint import fmpq_mpoly, fmpq_mpoly_ctx, fmpz, fmpz_poly

from verify.exact.elimination import Element

LARGEST_BOX = 1 << 18
SLACK = 4
"""How many times larger than the greatest possible count of terms a box may be."""


class Packing:
    """Polynomials as they are."""

    def holds(self, other: Packing) -> bool:
        """Whether this one serves wherever the other does."""
        return True

    def packed(self, polynomial: fmpq_mpoly) -> Element:
        return polynomial

    def unpacked(self, element: Element) -> fmpq_mpoly:
        polynomial: fmpq_mpoly = element
        return polynomial

    def terms(self, element: Element) -> int:
        return len(element)


class _Integers(Packing):
    """For degrees below `box`, and integer coefficients that fit in `width` bytes with their sign."""

    def __init__(self, context: fmpq_mpoly_ctx, box: list[int], width: int) -> None:
        self.context, self.box, self.width = context, box, width
        self.strides = list(accumulate(reversed(box[1:]), mul, initial=1))[::-1]

    def holds(self, other: Packing) -> bool:
        # The first generator has the longest stride, so any power of it fits.
        return isinstance(other, _Integers) and all(map(le, [other.width, *other.box[1:]], [self.width, *self.box[1:]]))

    def packed(self, polynomial: fmpq_mpoly) -> Element:
        line = fmpz_poly()
        for exponents, coefficient in polynomial.terms():
            line[int(sum(map(mul, exponents, self.strides)))] = coefficient.p
        return line(fmpz(1) << 8 * self.width)

    def unpacked(self, element: Element) -> fmpq_mpoly:
        width, count = self.width, self.terms(element)
        # With half of its range added to each coefficient, none is negative and none borrows from the next.
        half = 1 << 8 * width - 1
        raw = (int(element) + int.from_bytes(half.to_bytes(width) * count)).to_bytes(width * count, "little")
        coefficients = (int.from_bytes(raw[k : k + width], "little") - half for k in range(0, len(raw), width))
        monomials = product(range(count // self.strides[0] + 1), *map(range, self.box[1:]))
        return self.context.from_dict({monomial: c for monomial, c in zip(monomials, coefficients) if c})

    def terms(self, element: Element) -> int:
        return int(element.bit_length()) // (8 * self.width) + 1


def content(polynomials: Iterable[fmpq_mpoly]) -> fmpz:
    """The least integer that makes their coefficients whole."""
    return reduce(fmpz.lcm, {c.q for polynomial in polynomials for c in polynomial.coeffs()}, fmpz(1))


def packing_for(matrix: Sequence[Mapping[int, fmpq_mpoly]], b: Sequence[fmpq_mpoly]) -> Packing:
    """For the minors of a matrix with b as one more column. All coefficients are integers."""
    columns: list[list[fmpq_mpoly]] = [[] for _ in b]
    for row in matrix:
        for j, entry in row.items():
            columns[j].append(entry)
    rows = [[*row.values(), last] for row, last in zip(matrix, b)]
    *box, terms, norm = map(min, _bounds(rows), _bounds([*columns, list(b)]))
    if prod(box) > min(SLACK * terms, LARGEST_BOX):
        return Packing()
    return _Integers(b[0].context(), box, norm.bit_length() // 8 + 1)


def _bounds(lines: Sequence[Sequence[fmpq_mpoly]]) -> list[int]:
    """For a sum of products that take at most one entry from each line: one more than its degree in each generator,
    then bounds on its count of terms and on its coefficients."""
    box, terms, norm = [1] * lines[0][0].context().nvars(), 1, 1
    for line in lines:
        if monomials := {monomial for polynomial in line for monomial in polynomial.monoms()}:
            box = [side + int(max(powers)) for side, powers in zip(box, zip(*monomials))]
            terms *= len(monomials)
            norm *= int(sum(abs(c.p) for polynomial in line for c in polynomial.coeffs()))
    return [*box, terms, norm]
