"""Hypothesis strategies for random processes."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from verify.api.process import Process
from verify.claims.sketch import ENDS, Action, Outcome, Sketch

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_GAMMAS = [Fraction(text) for text in ("1/2", "1", "0", "1/3", "2/3", "9/10")]


def processes(states: int = 4, actions: int = 3) -> SearchStrategy[Process]:
    """Processes with up to this many non-terminal states and actions, which shrink towards few rows and plain numbers.

    The numbers are rational, and the policy is tabular, at a point. Some never end, some have gamma 0 or 1, and some
    have actions that the policy never takes.
    """
    return sketches(states, actions).map(Sketch.process)


def sketches(states: int, actions: int) -> SearchStrategy[Sketch]:
    from hypothesis import strategies as st

    def of_size(size: int, may_end: bool) -> SearchStrategy[Sketch]:
        targets = st.sampled_from([ENDS, *range(size), ENDS] if may_end else range(size))
        outcome = st.builds(Outcome, targets, st.integers(-3, 3).map(Fraction), st.integers(1, 4))
        outcomes = st.lists(outcome, min_size=1, max_size=3, unique_by=lambda o: o[:2]).map(tuple)
        action = st.builds(Action, st.sampled_from([1, 2, 3, 0]), outcomes)
        state = st.lists(action, min_size=1, max_size=actions).map(tuple)
        return st.builds(Sketch, st.sampled_from(_GAMMAS), st.tuples(*[state] * size))

    # Left to chance, hardly any model of several rows would be without an end.
    return st.tuples(st.integers(1, states), st.sampled_from([True, True, True, False])).flatmap(lambda p: of_size(*p))
