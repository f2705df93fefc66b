"""Sparse linear systems in floats, prepared once for many right sides. The answers only guide exact work."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

Floats: TypeAlias = NDArray[np.float64]
SUMMED_FROM = 1500
"""Unknowns. Below, even a factorisation that fills in is quick."""


class Inverse(NamedTuple):
    solve: Callable[[Floats], Floats]
    pivots: Callable[[], Floats]
    """Their product is about the size of the determinant."""


def inverse(matrix: Any) -> Inverse | None:
    """None if the matrix is singular in floats."""
    # SuperLU can crash on a matrix that its pattern alone makes singular, as when a mass next to 1 has rounded to 1.
    if not matrix.diagonal().all():
        return None
    if matrix.shape[0] >= SUMMED_FROM and (found := _series(csr_array(matrix))):
        return found
    try:
        # Diagonal pivots keep even the tiny entries of a chain's solution accurate.
        factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.01, options={"SymmetricMode": True})
    except RuntimeError:
        return None
    return Inverse(factors.solve, lambda: factors.U.diagonal())


@np.errstate(all="ignore")
def _series(matrix: csr_array) -> Inverse | None:
    """The inverse of I - W as the sum of the powers of W, if that is less work than a factorisation.

    The chains that fill a factorisation in are those that mix fast. There each term soon is a fixed multiple of the one
    before, and the rest of the series is geometric.
    """
    diagonal = matrix.diagonal()
    w = csr_array(diags_array(1 / diagonal) @ (diags_array(diagonal) - matrix))
    if not w.nnz or not w.data.min() >= 0:
        return None
    term = np.random.default_rng(0).uniform(-1, 1, len(diagonal))
    for count in range(_fill(w) // w.nnz):  # noqa: B007
        last, term = term, w @ term
        ratio = (last * term).sum() / (last * last).sum()
        if not np.abs(term - ratio * last).max() > max(2.0**-46 * (1 - ratio), 2.0**-56):
            break
    else:
        return None

    def solve(b: Floats) -> Floats:
        term, total = b / diagonal, np.zeros(len(b))
        for _ in range(count):
            total += term
            term = w @ term
        return np.asarray(total + term / (1 - ratio))

    return Inverse(solve, lambda: diagonal) if -1 < ratio < 1 else None


def _fill(w: csr_array) -> int:
    """A guess at the entries of a factorisation: the square of the widest front of a breadth-first search.

    An unknown that only one other leads to is eliminated for nothing, and does not count.
    """
    entered = np.bincount(w.indices, minlength=w.shape[0])
    depths = dijkstra(w, indices=np.diff(w.indptr).argmax(), unweighted=True)[entered > 1]
    return int(np.bincount(depths[np.isfinite(depths)].astype(int), minlength=1).max()) ** 2
