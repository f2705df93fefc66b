"""Terms: sums over integer indices of step functions, geometric weights and running products.

Every time, limit and exponent in a term is a `Form`: an integer combination of 1, T and the indices.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import permutations, product
from math import gcd, inf
from typing import NamedTuple

from verify.paths.syntax import Node, Unsupported

UNIT, END = 0, 1
"""The variables that stand for 1 and for T. Indices follow."""
PATIENCE = 12
"""How many changes of index may be tried in a row without progress."""


class Form(dict[int, int]):
    """Coefficients by variable, without zeros. It is never changed once made."""

    def __missing__(self, variable: int) -> int:
        return 0

    def __add__(self, other: Form | int) -> Form:
        added = other if isinstance(other, Form) else Form({UNIT: other})
        return Form({v: total for v in {*self, *added} if (total := self[v] + added[v])})

    def __mul__(self, factor: int) -> Form:
        return Form({v: c * factor for v, c in self.items() if factor})

    def __sub__(self, other: Form | int) -> Form:
        return self + other * -1

    def reduced(self) -> Form:
        """A form that is negative at the same whole numbers, and whose variables have no common factor."""
        shared = gcd(*(self[v] for v in self.variables)) or 1
        return Form({v: c // shared for v, c in self.items() if c // shared})

    @property
    def variables(self) -> list[int]:
        return [v for v in self if v != UNIT]


class Term(NamedTuple):
    """The sum, over all values of `indices` at which no limit is negative, of the product of everything else."""

    sign: int = 1
    constants: tuple[Node, ...] = ()
    indices: tuple[int, ...] = ()
    limits: tuple[Form, ...] = ()
    reads: tuple[tuple[Form, Node], ...] = ()
    """A time, and a function of the step at that time, written as if the time were 0."""
    powers: tuple[tuple[Form, Node], ...] = ()
    """An exponent and its base."""
    spans: tuple[tuple[Form, Form | None, Node], ...] = ()
    """The product of a step function from a time up to just before another, or for ever."""
    from_end: int = 0
    """How many indices start from T, which means nothing on an endless path."""

    def times(self, other: Term) -> Term:
        return Term(
            self.sign * other.sign,
            self.constants + other.constants,
            self.indices + other.indices,
            self.limits + other.limits,
            self.reads + other.reads,
            self.powers + other.powers,
            self.spans + other.spans,
            self.from_end + other.from_end,
        )

    def within(self, *limits: Form) -> Term:
        return self._replace(limits=self.limits + limits)

    def moments(self) -> Iterator[Form]:
        """The times at which something is read, starts or stops."""
        yield from (time for time, _ in self.reads)
        yield from (time for span in self.spans for time in span[:2] if time is not None)

    def mapped(self, change: Callable[[Form], Form]) -> Term:
        return self._replace(
            limits=tuple(map(change, self.limits)),
            reads=tuple((change(time), step) for time, step in self.reads),
            powers=tuple((change(exponent), base) for exponent, base in self.powers),
            spans=tuple((change(a), None if b is None else change(b), step) for a, b, step in self.spans),
        )


def aligned(term: Term) -> Term:
    """The same sum over other indices, so that each time is one index plus a constant, and each limit compares two.

    This turns the sum of R[t + l + 1] over l >= 0 into that of R[k + 1] over k >= t. Each move replaces an index v by
    v + w, v - w or w - v, which maps the integer points one to one. The most promising come first.
    """
    queue, seen, best, patience = [(_misfit(term), 0, term)], set(), inf, PATIENCE
    while queue and patience:
        cost, _, term = heappop(queue)
        if not cost:
            return term
        best, patience = min(best, cost), PATIENCE if cost < best else patience - 1
        pairs = {pair for form, _ in _misfits(term) for pair in permutations(form.variables, 2) if pair[0] != END}
        for (v, w), (own, other) in product(sorted(pairs), ((1, 1), (1, -1), (-1, 1))):
            moved = _moved(term, v, Form({v: own, w: other}))
            forms = tuple(frozenset(form.items()) for form in (*moved.limits, *moved.moments()))
            if forms not in seen:
                seen.add(forms)
                heappush(queue, (_misfit(moved), len(seen), moved))
    raise Unsupported("a time or a limit that is not one index plus a constant, such as 2*t, has no closed form")


def _moved(term: Term, variable: int, image: Form) -> Term:
    shift = image - Form({variable: 1})
    return term.mapped(lambda form: form + shift * form[variable] if variable in form else form)


def _misfit(term: Term) -> int:
    return sum(cost for _, cost in _misfits(term))


def _misfits(term: Term) -> Iterator[tuple[Form, int]]:
    """A time may add one index, and a limit may also subtract one. Times are mended first."""
    for forms, negatives, weight in ((term.moments(), 0, 100), (term.limits, 1, 1)):
        for form in forms:
            above = sum(c for v, c in form.items() if c > 0 and v != UNIT)
            below = -sum(c for v, c in form.items() if c < 0 and v != UNIT)
            if excess := max(above - 1, 0) + max(below - negatives, 0):
                yield form, weight * excess
