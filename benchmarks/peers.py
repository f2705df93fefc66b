"""The fastest exact tools that a user could pick instead. Each function returns its seconds and its answer.

A time covers loading the model into the tool and solving it, but not putting the rows into the tool's format. Storm has
no exact discounting, so it is given a 1 - gamma chance of stopping at every step.
"""

import tempfile
import time
from collections import defaultdict
from fractions import Fraction
from pathlib import Path


def _stopping_form(rows, gamma, terminal):
    """Return the state numbering, {s: {a: {successor: mass}}} and {(s, a): mean reward}."""
    index = {s: i for i, s in enumerate(sorted({row[0] for row in rows}))}
    end = len(index)
    law = defaultdict(lambda: defaultdict(lambda: defaultdict(Fraction)))
    reward = defaultdict(Fraction)
    for s, a, t, r, p in rows:
        law[index[s]][a][end if t in terminal else index[t]] += gamma * p
        law[index[s]][a][end] += (1 - gamma) * p
        reward[index[s], a] += r * p
    return index, law, reward


def _run_storm(kind, parameters, body, end, choices, query):
    import stormpy

    header = [f"@type: {kind}", "@parameters", " ".join(parameters), "@reward_models", "r"]
    header += ["@nr_states", str(end + 1), "@nr_choices", str(choices + 1), "@model"]
    footer = [f"state {end} [0] end", "\taction 0 [0]", f"\t\t{end} : 1", ""]
    number = stormpy.RationalFunction if parameters else stormpy.Rational
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.drn")
        path.write_text("\n".join(header + body + footer))
        began = time.perf_counter()
        model = stormpy.build_model_from_drn[number](path)
    result = stormpy.model_checking(
        model, stormpy.parse_property(query), only_initial_states=True, environment=stormpy.environments.exact()
    )
    return time.perf_counter() - began, str(result.get_value(model.initial_states[0]))


def storm_optimal(rows, gamma, start, terminal):
    """Return (seconds, optimal value of the start state)."""
    index, law, reward = _stopping_form(rows, gamma, terminal)
    body = []
    for s in range(len(index)):
        body.append(f"state {s} [0]" + " init" * (s == index[start]))
        for k, (a, successors) in enumerate(law[s].items()):
            body.append(f"\taction {k} [{reward[s, a]}]")
            body += [f"\t\t{t} : {p}" for t, p in sorted(successors.items()) if p]
    seconds, value = _run_storm("MDP", [], body, len(index), len(reward), 'Rmax=? [F "end"]')
    return seconds, Fraction(value)


def storm_symbolic(rows, gamma, start, terminal, parameters):
    """Return (seconds, J) for the policy described in ``workloads.episodic``."""
    index, law, reward = _stopping_form(rows, gamma, terminal)
    body = []
    for s in range(len(index)):
        x = f"x{s % parameters}"
        body += [f"state {s} [0]" + " init" * (s == index[start])]
        body += [f"\taction 0 [({reward[s, 0] - reward[s, 1]})*{x}+({reward[s, 1]})]"]
        first, second = law[s][0], law[s][1]
        body += [f"\t\t{t} : ({first[t] - second[t]})*{x}+({second[t]})" for t in sorted({*first, *second})]
    names = [f"x{i}" for i in range(parameters)]
    seconds, text = _run_storm("DTMC", names, body, len(index), len(index), 'R=? [F "end"]')
    from sympy import sympify

    return seconds, sympify(text)


def sympy_symbolic(rows, gamma, start, terminal, parameters):
    """Return (seconds, J) by DomainMatrix, SymPy's fastest exact solver."""
    import sympy
    from sympy.polys.matrices import DomainMatrix

    x, size = sympy.symbols(f"x0:{parameters}"), len({row[0] for row in rows})
    began = time.perf_counter()
    matrix, rewards = sympy.eye(size), sympy.zeros(size, 1)
    for s, a, t, r, p in rows:
        mass = sympy.Rational(p) * (1 - x[s % parameters] if a else x[s % parameters])
        rewards[s] += mass * sympy.Rational(r)
        if t not in terminal:
            matrix[s, t] -= sympy.Rational(gamma) * mass
    left, right = DomainMatrix.from_Matrix(matrix).unify(DomainMatrix.from_Matrix(rewards))
    top, bottom = left.solve_den(right)
    seconds = time.perf_counter() - began
    return seconds, top[start, 0].to_sympy() / left.domain.to_sympy(bottom)


def flint_dense(rows, gamma, start, terminal, first):
    """Return (seconds, J) by one dense FLINT solve, where state s takes action 0 with probability ``first[s]``."""
    from flint import fmpq, fmpq_mat

    index, law, reward = _stopping_form(rows, gamma, terminal)
    size = len(index)
    matrix, rewards = fmpq_mat(size, size), fmpq_mat(size, 1)
    for state, s in index.items():
        matrix[s, s] = 1
        for a, successors in law[s].items():
            chance = 1 - first[state] if a else first[state]
            rewards[s, 0] += fmpq(*(chance * reward[s, a]).as_integer_ratio())
            for t in successors.keys() - {size}:
                matrix[s, t] -= fmpq(*(chance * successors[t]).as_integer_ratio())
    began = time.perf_counter()
    value = matrix.solve(rewards)[index[start], 0]
    return time.perf_counter() - began, Fraction(int(value.p), int(value.q))


def recursion(rows, gamma, start, terminal):
    """Return (seconds, the mean return of the uniform policy), by visiting every trajectory with Fractions."""
    began = time.perf_counter()
    actions, steps = defaultdict(set), defaultdict(list)
    for s, a, *_ in rows:
        actions[s].add(a)
    for s, _, t, r, p in rows:
        steps[s].append((t, r, p / len(actions[s])))

    def mean(s, mass, gain, discount):
        if s in terminal:
            return mass * gain
        later = discount * gamma
        return sum(mean(t, mass * p, gain + discount * r, later) for t, r, p in steps[s])

    value = mean(start, Fraction(1), Fraction(0), Fraction(1))
    return time.perf_counter() - began, value
