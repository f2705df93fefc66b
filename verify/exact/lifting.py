"""Exact solutions of a large integer system A x = b, from one inverse in floats (Wan's numeric lifting).

Each step shifts the exact integer residual left by some bits, solves for it in floats, and rounds. The rounded vectors
are the digits of x. Continued fractions then give its denominator. The floats prove nothing: an answer is returned only
after A x = b has been checked in integers.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from math import log2
from operator import mul
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz
from numpy.typing import NDArray
from scipy.sparse import eye_array

from verify.exact.approximate import inverse
from verify.exact.division import Division, sparse

Block: TypeAlias = tuple[int, NDArray[np.uint8]]
"""A run of digits: how many bits it adds, and by entry their value, as signed big-endian bytes."""
NOISE = 16
"""So many of the last bits of an expansion may be wrong."""
BLOCK = 512
"""Digits that are packed together."""


class Lifting:
    def __init__(self, rows: Sequence[Mapping[int, fmpz]]) -> None:
        self.rows, self.norms = rows, [int(sum(map(abs, row.values()))) or 1 for row in rows]
        balanced = [int(x) / norm for row, norm in zip(rows, self.norms) for x in row.values()]
        self.floats = sparse(rows, balanced)
        self.inverse: Any = inverse(self.floats)
        self.width = self._width()
        """Bytes gained in a step. 0 if floats cannot resolve the system."""

    def _width(self) -> int:
        if self.inverse is None:
            return 0
        probe = np.random.default_rng(0).uniform(0.5, 1, len(self.rows))
        growth = np.abs(self.inverse.solve(probe)).max()
        return int(np.clip((52 - np.log2(growth)) // 8, 0, 5)) if np.isfinite(growth) else 0

    def busiest(self) -> int:
        """Where a chain that hardly ever ends spends most of its time. Without that state, it ends soon."""
        visits = inverse(self.floats.T + 1e-9 * eye_array(len(self.rows)))
        return int(np.abs(visits.solve(np.ones(len(self.rows)))).argmax()) if visits else 0

    def solve(self, b: Sequence[fmpz], known: fmpz | int = 1) -> tuple[list[fmpz], fmpz] | None:
        """The numerators of x and their denominator, which is a multiple of `known`. None if the floats fail."""
        if not self.width:
            return None
        step, (whole, digits) = 8 * self.width, self._division.of(b)
        blocks: list[Block] = []
        bits = -whole * step
        for goal in self._goals(known.bit_length()):
            while bits < goal:
                count = min(-((bits - goal) // step), BLOCK)
                run = list(islice(digits, count))
                if len(run) < count:
                    return None
                blocks.append(_packed(run, self.width))
                bits += count * step
            # A few bits past the denominator usually settle an entry, but a tiny entry looks like 0 in those.
            for margin in (8 * NOISE, bits):
                found = _reconstructed(blocks, bits, fmpz(known), margin)
                if not found:
                    break
                if self._accepts(b, *found):
                    return found
        return None

    def _goals(self, known: int) -> Iterator[int]:
        """The precisions at which to try. The denominator divides the determinant, and is seldom much shorter.

        A denominator takes twice its length to find, and its known part only once.
        """
        size = np.log2(np.abs(self.inverse.pivots())).sum() + sum(map(log2, self.norms))
        last, extra = 2 * max(int(size) - known, 0) + 16 * NOISE, 16 * NOISE
        while 2 * extra < last:
            yield known + extra
            extra *= 3
        yield known + last
        yield known + 2 * int(size) + 32 * NOISE

    def _accepts(self, b: Sequence[fmpz], tops: list[fmpz], bottom: fmpz) -> bool:
        return all(
            sum(map(mul, row.values(), map(tops.__getitem__, row))) == bottom * x for row, x in zip(self.rows, b)
        )

    @cached_property
    def _division(self) -> Division:
        return Division(self.rows, self.norms, self.inverse, self.width)


def _packed(run: list[NDArray[np.int64]], width: int) -> Block:
    size, step = len(run[0]), 8 * width
    carry = np.zeros(size, np.int64)
    table = np.empty((size, len(run)), ">i8")
    for k in reversed(range(len(run))):
        carry += run[k]
        table[:, k] = carry
        carry >>= step
    low = table.view(np.uint8).reshape(size, len(run), 8)[:, :, 8 - width :].reshape(size, -1)
    return len(run) * step, np.hstack([carry.astype(">i8").view(np.uint8).reshape(size, 8), low])


def _expansion(blocks: list[Block], i: int, bits: int, wanted: int) -> tuple[fmpz, int]:
    """Entry i times 2^k, and k: at least `wanted`, if the `bits` of the blocks go that far."""
    value, known = fmpz(0), bits - sum(length for length, _ in blocks)
    for length, table in blocks:
        value = (value << length) + int.from_bytes(table[i].tobytes(), signed=True)
        known += length
        if known >= wanted:
            break
    return value, known


def _reconstructed(blocks: list[Block], bits: int, bottom: fmpz, margin: int) -> tuple[list[fmpz], fmpz] | None:
    """The fractions over one short denominator that the expansions lie next to, if there are any."""
    found = []
    for i in range(len(blocks[0][1])):
        value, known = _expansion(blocks, i, bits, bottom.bit_length() + margin if i else bits)
        top = _multiple(value, known, bottom)
        if top is None:
            value, known = _expansion(blocks, i, bits, bits)
            lost = bottom.bit_length()
            bottom *= _denominator(value * bottom >> lost, known - lost)
            top = _multiple(value, known, bottom)
        if top is None:
            return None
        found.append((top, bottom))
    return [top if below is bottom else top * (bottom // below) for top, below in found], bottom


def _multiple(value: fmpz, bits: int, bottom: fmpz) -> fmpz | None:
    """The integer that `bottom * value / 2^bits` equals, but for noise."""
    product = value * bottom
    nearest = ((product >> bits - 1) + 1) >> 1
    error = (product - (nearest << bits)).bit_length()
    return nearest if error <= bottom.bit_length() + NOISE < bits - 2 * NOISE else None


def _denominator(value: fmpz, bits: int) -> fmpz:
    """That of the convergent of `value / 2^bits` which uses half of the bits, or 1 if it is not strikingly close."""
    a, b, p, q = fmpz(1) << bits, value % (fmpz(1) << bits), fmpz(0), fmpz(1)
    while b.bit_length() > bits // 2:
        times, rest = divmod(a, b)
        a, b, p, q = b, rest, q, p - times * q
        if b.bit_length() > bits // 2 + 600:
            # Lehmer's shortcut: the leading bits fix hundreds of quotients, and one matrix applies them all.
            cut = max(a.bit_length() - 1024, 0)
            u, v, e, f, g, h = int(a >> cut), int(b >> cut), 1, 0, 0, 1
            while v >> 544:
                short, remainder = divmod(u, v)
                u, v, e, f, g, h = v, remainder, g, h, e - short * g, f - short * h
            a, b, p, q = e * a + f * b, g * a + h * b, e * p + f * q, g * p + h * q
            if b < 0:
                b, q = -b, -q
    return abs(q) if q.bit_length() <= bits // 2 - NOISE else fmpz(1)
