"""Our side of each benchmark, through the public interface, from the rows to the answer."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import sympy
from flint import fmpq, fmpz

from verify import MDP, Policy
from verify.notation import G, T, gamma, psi, t


class Result(NamedTuple):
    answer: object
    check: Callable[[], bool] = lambda: True
    """It needs no peer, and runs after the clock has stopped."""
    rest: Callable[[], object] | None = None
    """Reads what the answer leaves unread, on a clock of its own."""


def _mdp(rows, discount, start, terminal):
    return MDP(rows, gamma=discount, start=start, terminal=terminal)


def _table(mdp, parameters):
    """The policy that `workloads.episodic` describes, and its parameters."""
    x = sympy.symbols(f"x0:{parameters}")
    return {s: {0: x[s % parameters], 1: 1 - x[s % parameters]} for s in mdp.states if mdp.actions(s)}, x


def optimal(rows, discount, start, terminal):
    values, read = _mdp(rows, discount, start, terminal).solve().values, {}
    return Result(
        values[start], lambda: meets_bellman_equation(rows, discount, terminal, read), lambda: read.update(values)
    )


def symbolic(rows, discount, start, terminal, parameters):
    mdp = _mdp(rows, discount, start, terminal)
    return Result(mdp.under(Policy(_table(mdp, parameters)[0])).J)


def gradient_identity(rows, discount, start, terminal, first):
    mdp = _mdp(rows, discount, start, terminal)
    table, x = _table(mdp, len(first))
    m = mdp.under(Policy(table, at=dict(zip(x, first))))
    left, right = dict(m.gradient), dict(m.expect(sympy.Sum(gamma**t * psi[t] * G[t], (t, 0, T - 1))))
    return Result(m.J, lambda: len(left) == len(first) and left == right)


def enumeration(rows, discount, start, terminal):
    mdp = _mdp(rows, discount, start, terminal)
    return Result(mdp.under(Policy.uniform(mdp)).expect(lambda trajectory: trajectory.discounted_return))


def meets_bellman_equation(rows, discount, terminal, values):
    """Whether v = max of the action values in every state, in integers over one denominator."""
    pairs = {state: (fmpz(value.p), fmpz(value.q)) for state, value in values.items()}
    common = fmpz(1)
    for _, bottom in pairs.values():
        common = common.lcm(bottom) if common % bottom else common
    tops = {state: top * (common // bottom) for state, (top, bottom) in pairs.items()}
    choices = {}
    for s, a, target, reward, mass in rows:
        choices.setdefault(s, {}).setdefault(a, []).append((target, _exact(mass * reward), _exact(mass * discount)))
    return not any(tops[state] for state in terminal) and all(
        tops[s] == max(sum(paid * common + weight * tops[u] for u, paid, weight in steps) for steps in actions.values())
        for s, actions in choices.items()
    )


def _exact(value):
    return fmpq(*Fraction(value).as_integer_ratio())
