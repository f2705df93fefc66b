"""Small random MDPs, and their answers by brute force with SymPy's matrices."""

import random
from fractions import Fraction
from itertools import product

import sympy


def random_rows(seed, rewards=(-2, -1, 0, 0, 1, 2)):
    """Up to four states and the end "end". Few distinct numbers, so that ties and closed classes are common."""
    rng = random.Random(seed)
    states = list(range(rng.randint(1, 4)))
    splits = [[1], [1], [Fraction(1, 2)] * 2, [Fraction(1, 3), Fraction(2, 3)]]
    return [
        (s, a, rng.choice([*states, "end"]), rng.choice(rewards), p)
        for s in states
        for a in "abc"[: rng.randint(1, 3)]
        for p in rng.choice(splits)
    ]


def actions_of(rows):
    actions = {}
    for s, a, *_ in rows:
        actions.setdefault(s, {})[a] = None
    return {s: list(row) for s, row in actions.items()}


def deterministic_policies(rows):
    actions = actions_of(rows)
    return [dict(zip(actions, chosen)) for chosen in product(*actions.values())]


def equation(rows, gamma, policy):
    """I - gamma P and r, for a policy {state: action} or {state: {action: probability}}."""
    size = len(policy)
    matrix, paid = sympy.eye(size), sympy.zeros(size, 1)
    for s, a, t, r, p in rows:
        mass = sympy.sympify(p) * (policy[s][a] if isinstance(policy[s], dict) else int(policy[s] == a))
        paid[s] += mass * r
        if t != "end":
            matrix[s, t] -= gamma * mass
    return matrix, paid


def values(rows, gamma, policy):
    """By state, or None if at gamma = 1 the policy may never end."""
    matrix, paid = equation(rows, gamma, policy)
    determinant = matrix.det("laplace")
    return None if determinant.expand() == 0 else dict(enumerate(matrix.adjugate("laplace") * paid / determinant))


def action_value(rows, gamma, v, state, action):
    return sum(p * (r + gamma * v.get(t, 0)) for s, a, t, r, p in rows if (s, a) == (state, action))
