"""Long division of an integer vector by a sparse integer matrix. Floats guess each digit, and the residual is exact.

The residual is held in int64. It stays below its row's norm, so it is right even if int64 wraps around on the way to
it. Longer entries are cut into a top and lower limbs, each one digit wide. A limb's carry need only be about right, so
floats give it, and wrapping arithmetic gives what it leaves.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, repeat
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from verify.exact.approximate import Inverse

Digits: TypeAlias = Iterator[NDArray[np.int64]]
TOP = 60
"""Bits."""


def sparse(rows: Sequence[Mapping[int, Any]], entries: Any) -> csr_array:
    """The matrix with the pattern of these rows, and other entries."""
    columns, first = [j for row in rows for j in row], [0, *accumulate(map(len, rows))]
    return csr_array((entries, columns, first), (len(rows), len(rows)))


class Division:
    def __init__(self, rows: Sequence[Mapping[int, fmpz]], norms: list[int], inverse: Inverse, width: int) -> None:
        """`inverse` is that of the rows over their norms, and a digit has `width` bytes."""
        self.inverse, self.width, step = inverse, width, 8 * width
        self.limbs = max(0, -((TOP - max(norms).bit_length()) // step))
        cut = self.limbs * step
        # With limbs, every row is scaled up to fill its top.
        self.shifts = [cut + TOP - norm.bit_length() if cut else 0 for norm in norms]
        entries = [int(x) << shift for row, shift in zip(rows, self.shifts) for x in row.values()]
        lower = _split([x & (1 << cut) - 1 for x in entries], self.limbs, width) if cut else ()
        parts = [np.array([x >> cut for x in entries], np.int64), *lower]
        self.exact = csr_array(vstack([sparse(rows, part) for part in parts]))
        self.exact.eliminate_zeros()
        self.lower = self.exact[len(rows) :].astype(float)
        tops = np.array([(1 << cut) / (norm << shift) for norm, shift in zip(norms, self.shifts)])
        self.weights = np.outer(np.ldexp(1.0, -step * np.arange(self.limbs + 1)), tops)
        """By limb and row, what a unit is as a part of the row's norm."""

    def of(self, b: Sequence[fmpz]) -> tuple[int, Digits]:
        """How many digits come before the point, and the digits. They end only if the floats diverge."""
        scaled = [int(x) << shift for x, shift in zip(b, self.shifts)]
        whole = -(-max(map(int.bit_length, scaled)) // (8 * self.width))
        return whole, self._digits(_split(scaled, whole, self.width))

    def _digits(self, leading: Digits) -> Digits:
        base = 1 << 8 * self.width
        residual = np.zeros(self.weights.shape, np.int64)
        while True:
            right, top = (self.weights * residual).sum(0) * base, residual[0] * base
            residual[:-1], residual[-1] = residual[1:], 0
            if (digit := next(leading, None)) is not None:
                residual[-1] = digit
                right += digit * self.weights[-1]
            residual[0] += top
            guess = np.rint(self.inverse.solve(right))
            if not np.abs(guess).max() < 2.0**56:
                return
            if self.limbs:
                carry = ((residual[1:] - (self.lower @ guess).reshape(self.limbs, -1)) / base).astype(np.int64)
                residual[1:] -= carry * base
                residual[:-1] += carry
            rounded = guess.astype(np.int64)
            residual -= (self.exact @ rounded).reshape(residual.shape)
            yield rounded


def _split(numbers: Sequence[int], count: int, width: int) -> Digits:
    """The digits of these numbers, the highest first, each with its number's sign."""
    raw = b"".join(map(int.to_bytes, map(abs, numbers), repeat(count * width)))
    table = np.frombuffer(raw, np.uint8).reshape(len(numbers), count, width)
    places, signs = 256 ** np.arange(width)[::-1], np.array([-1 if x < 0 else 1 for x in numbers])
    return (table[:, k] @ places * signs for k in range(count))
