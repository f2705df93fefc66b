"""A model from NumPy arrays or SciPy sparse matrices, with S states and A actions, each numbered from 0.

    pymdptoolbox   transitions (A, S, S)   rewards (S, A), (S,) or (A, S, S)
    quantecon      transitions (S, A, S)   rewards (S, A)
                   transitions (L, S)      rewards (L,), with s_indices and a_indices of length L

A reward of -inf marks an absent action. A state whose every action stays put and pays 0 is terminal.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from verify.errors import InputError
from verify.formats.cells import Cells
from verify.formats.contents import ModelFile, Settings, assemble
from verify.formats.names import Names

LAYOUTS = ("pymdptoolbox", "quantecon")
Array = Any


class _Table:
    """An array by its entries that are not 0. It may come dense, sparse, or as a sequence of matrices."""

    def __init__(self, given: Any, what: str) -> None:
        if sparse.issparse(given):
            matrix = sparse.coo_array(given, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            self.shape, self.places, self.values = matrix.shape, matrix.coords, matrix.data
        elif _is_stack(given):
            layers = [_Table(layer, what) for layer in given]
            if len({layer.shape for layer in layers}) > 1:
                raise InputError(f"the matrices of the {what} differ in shape.")
            self.shape = (len(layers), *layers[0].shape)
            first = np.repeat(np.arange(len(layers)), [len(layer.values) for layer in layers])
            self.places = (first, *map(np.concatenate, zip(*(layer.places for layer in layers))))
            self.values = np.concatenate([layer.values for layer in layers])
        else:
            # As objects, so that a list which mixes floats, big ints and strings keeps each as it is.
            dense = np.atleast_1d(np.asarray(given, dtype=None if hasattr(given, "dtype") else object))
            if dense.dtype == object and any(isinstance(entry, list | tuple | np.ndarray) for entry in dense.flat):
                raise InputError(f"the rows of the {what} differ in length.")
            self.shape, self.places = dense.shape, np.nonzero(dense != 0)
            self.values = dense[self.places]

    def at(self, *places: Array) -> Array:
        """The entries at these indices."""
        own, wanted = np.ravel_multi_index(self.places, self.shape), np.ravel_multi_index(places, self.shape)
        result = np.zeros(np.size(wanted), self.values.dtype if self.values.dtype.kind in "iuf" else object)
        if len(own):
            order = np.argsort(own)
            found = order[np.minimum(np.searchsorted(own, wanted, sorter=order), len(own) - 1)]
            hit = own[found] == wanted
            result[hit] = self.values[found[hit]]
        return result


def _is_stack(given: Any) -> bool:
    listed = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.dtype == object and given.ndim)
    return bool(listed) and any(sparse.issparse(layer) or getattr(layer, "ndim", 0) == 2 for layer in given)


def read(transitions: Any, rewards: Any, layout: str | None, pairs: tuple[Any, Any], settings: Settings) -> ModelFile:
    if layout not in (None, *LAYOUTS):
        raise InputError(f'layout is "{LAYOUTS[0]}" or "{LAYOUTS[1]}", not {layout!r}.')
    table, pay = _Table(transitions, "transitions"), _Table(rewards, "rewards")
    by_pairs = any(indices is not None for indices in pairs)
    s, a, t, r, listed = _by_pairs(table, pay, *pairs) if by_pairs else _by_layout(table, pay, layout)
    size = table.shape[-1]
    # On one transition alone, -inf marks no action. It stays, and is refused as a reward.
    kept = (r != -np.inf) | (len(pay.shape) == 3)
    s, a, t, r, p = s[kept], a[kept], t[kept], r[kept], table.values[kept]
    declared = set(settings.ends(Names("state", range(size))))
    present = set(zip(s.tolist(), a.tolist()))
    for pair in listed:
        if pair not in present and pair[0] not in declared:
            raise InputError(f"the masses of {pair} sum to 0, not 1. To leave an action out, give it the reward -inf.")
    if len(idle := np.setdiff1d(np.arange(size), np.append(s, np.array([*declared], int)))):
        raise InputError(f"state {idle[0]} has no action. To make it an end, let it stay put and pay 0.")
    # A mass other than 1 keeps its row in the law, which refuses it.
    moving = (s != t) | (r != 0) | ~np.isin(p.astype(object) if p.dtype.kind in "US" else p, [1])
    ends = np.setdiff1d(np.arange(size), s[moving]).tolist()
    order = np.lexsort((a, s))
    cells = Cells(settings.rounding)
    columns = [column[order].tolist() for column in (s, a, t, r, p)]
    law = cells.law(columns, [*ends, *declared])
    if np.ndim(settings.start) == 1:
        if len(settings.start) != size:
            raise InputError(f"the start distribution has {len(settings.start)} masses, for {size} states.")
        settings = replace(settings, start=dict(enumerate(settings.start)))
    return assemble("the model", law, cells, settings)


Rows = tuple[Array, Array, Array, Array, Iterator[tuple[int, int]]]
"""The state, action, next state and reward of each transition; then the pairs that the rewards say exist."""


def _by_pairs(table: _Table, pay: _Table, s_indices: Any, a_indices: Any) -> Rows:
    states, actions = np.asarray(s_indices), np.asarray(a_indices)
    if len(table.shape) != 2 or not (table.shape[:1] == pay.shape == states.shape == actions.shape):
        raise InputError(
            f"transitions of shape (L, S) need rewards, s_indices and a_indices of length L, but the shapes are "
            f"{table.shape}, {pay.shape}, {states.shape} and {actions.shape}."
        )
    if {states.dtype.kind, actions.dtype.kind} - {"i", "u"} or not np.all((states >= 0) & (states < table.shape[1])):
        raise InputError(f"s_indices and a_indices must be integers, with states from 0 to {table.shape[1] - 1}.")
    row, t = table.places
    live = pay.at(np.arange(len(states))) != -np.inf
    return states[row], actions[row], t, pay.at(row), zip(states[live].tolist(), actions[live].tolist())


def _by_layout(table: _Table, pay: _Table, layout: str | None) -> Rows:
    fitting = []
    if len(table.shape) == 3:
        first, second, size = table.shape
        if second == size and pay.shape in ((size, first), (size,), table.shape):
            fitting.append("pymdptoolbox")
        if first == size and pay.shape == (size, second):
            fitting.append("quantecon")
    fitting = [name for name in fitting if layout in (None, name)]
    if not fitting:
        raise InputError(
            f"transitions of shape {table.shape} and rewards of shape {pay.shape} do not fit {layout or 'a layout'}. "
            "pymdptoolbox has (A, S, S) with (S, A), (S,) or (A, S, S); quantecon has (S, A, S) with (S, A), "
            "or (L, S) with (L,), s_indices and a_indices."
        )
    if len(fitting) > 1 and size > 1:
        raise InputError(
            'with as many actions as states, the shapes fit two layouts. Pass layout="pymdptoolbox" for '
            'transitions[action, state, next], or layout="quantecon" for transitions[state, action, next].'
        )
    toolbox = fitting[0] == "pymdptoolbox"
    s, a, t = (table.places[1], table.places[0], table.places[2]) if toolbox else table.places
    every = np.indices((size, first if toolbox else second)).reshape(2, -1)
    if len(pay.shape) == 3:
        r = pay.at(a, s, t)
    else:
        r, every = pay.at(*(s, a)[: len(pay.shape)]), every[:, pay.at(*every[: len(pay.shape)]) != -np.inf]
    return s, a, t, r, zip(*every.tolist())
