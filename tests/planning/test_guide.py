"""Where floats mislead, the guided solver must still be exact."""

import random
from fractions import Fraction

import pytest
import workloads
from flint import fmpq
from ours import meets_bellman_equation

from verify import MDP
from verify.errors import InputError
from verify.exact import integer_system
from verify.planning import optimal
from verify.planning.guide import Guide


@pytest.fixture(autouse=True)
def methods_for_large_models(monkeypatch):
    monkeypatch.setattr(optimal, "GUIDED_FROM", 1)
    monkeypatch.setattr(integer_system, "DENSE_WORK", 0)


def treacherous(rng):
    """Choices that tie or all but tie, in numbers that round, cancel, overflow and underflow."""

    def tiny():
        return Fraction(1, rng.choice([3, 7, 10])) ** rng.choice([16, 17, 25, 50, 322, 700])

    size, scale = rng.choice([2, 4, 14]), rng.choice([1, 1, Fraction(1, 3), 10**307, Fraction(1, 10**322)])
    pool, choices = rng.choice([(-1, 0, 0), (-1,), (0, 0, 1), (-(10**17), 10**17, 1)]), {}
    for s in range(size):
        for a in range(3):
            if a and rng.random() < 0.6:
                shift = rng.choice([0, 1, -1]) * tiny() * scale
                choices[s, a] = [(t, r + shift, p) for t, r, p in choices[s, a - 1]]
            else:
                mass = rng.choice([Fraction(1, 3), Fraction(1, 10), tiny()])
                targets = [rng.choice([*range(size), "end", "end"]) for _ in range(2)]
                choices[s, a] = [(t, rng.choice(pool) * scale, p) for t, p in zip(targets, (mass, 1 - mass))]
    return choices, rng.choice([1, 1, Fraction(9, 10), Fraction(1, 3), tiny(), 1 - tiny()])


@pytest.mark.parametrize("seed", range(120))
def test_values_and_greedy_sets_meet_the_bellman_equation_in_fractions(seed):
    choices, gamma = treacherous(random.Random(seed))
    mdp = MDP([(*pair, *step) for pair, steps in choices.items() for step in steps], gamma=gamma, terminal="end")
    try:
        solution = mdp.solve()
    except InputError as error:
        assert gamma == 1 and "at gamma = 1" in str(error)
        return
    v = {s: Fraction(value.p, value.q) for s, value in solution.values.items()}
    q = {pair: sum(p * (r + gamma * v[t]) for t, r, p in steps) for pair, steps in choices.items()}
    assert all(value <= v[s] for (s, _), value in q.items())
    assert {pair for pair in q if q[pair] == v[pair[0]]} == {
        (s, a) for s in solution.greedy for a in solution.greedy[s]
    }
    assert all(q[pair] == v[pair[0]] for pair in solution.policy.items()) and len(solution.policy) == len(v) - 1


def test_a_mass_that_rounds_to_one_leaves_floats_a_singular_system():
    rare = Fraction(1, 10**20)
    rows = [(s, "wait", t, -1, p) for s in range(50) for t, p in ((s, 1 - rare), (s + 1, rare))]
    assert MDP(rows, gamma=1, terminal=50).solve().values[0] == -50 * 10**20


@pytest.mark.parametrize("gamma", [1, Fraction(9, 10)])
def test_gaps_that_floats_cannot_see_cost_no_second_exact_evaluation(gamma, monkeypatch):
    evaluated, evaluate = [], optimal._values
    monkeypatch.setattr(optimal, "_values", lambda *arguments: evaluated.append(arguments) or evaluate(*arguments))
    moves, _, _, terminal = workloads.grid(24, slip=Fraction(1, 100))
    rows = [(s, a, t, -1, p) for s, a, t, _, p in moves]
    assert meets_bellman_equation(rows, gamma, terminal, MDP(rows, gamma=gamma, terminal=terminal).solve().values)
    assert len(evaluated) == 1


def test_a_guide_that_always_suggests_the_first_action_only_costs_time(monkeypatch):
    monkeypatch.setattr(Guide, "suggestion", lambda self, start: start)
    monkeypatch.setattr(Guide, "refined", lambda self, *_: self.law.first_choice[: self.law.acting])
    rows, gamma, _, terminal = workloads.garnet(8)
    assert meets_bellman_equation(rows, gamma, terminal, MDP(rows, gamma=gamma).solve().values)


def test_a_tie_is_not_ruled_out_when_many_roundings_all_go_one_way():
    """Each small term is below half a unit in the last place of the running sum."""
    count, small = 4000, Fraction(1, 2**66)
    rows = [("s", "spread", 0, 0, Fraction(1, 2))]
    rows += [("s", "spread", k, 0, Fraction(1, 2 * count)) for k in range(1, count + 1)]
    worth = [1, *[count * small * 2**12] * count]
    total = (1 + worth[1]) / 2
    model = MDP([*rows, ("s", "plain", 0, total - 1, 1)], gamma=1, terminal=range(count + 1))._model
    values = [fmpq(*Fraction(x).as_integer_ratio()) for x in (total, *worth)]
    assert Guide(model.law, model.gamma).rivals([1], values) == [(0, 0)]


@pytest.mark.parametrize(
    ("stake", "unit"), [(10**20, 1), (0, Fraction(1, 2**1074))], ids=["rewards cancel", "products underflow"]
)
def test_a_tie_is_not_ruled_out_when_floats_lose_most_of_it(stake, unit):
    for k in range(1, 40):
        paid = [(k * stake + k) * unit] * 6 + [(k - 6 * k * stake) * unit]
        rows = [("s", "spread", end, reward, Fraction(1, 7)) for end, reward in enumerate(paid)]
        model = MDP([*rows, ("s", "plain", 0, k * unit, 1)], gamma=1, terminal=range(7))._model
        values = [fmpq(*(k * unit).as_integer_ratio()), *[fmpq(0)] * 7]
        assert Guide(model.law, model.gamma).rivals([1], values) == [(0, 0)]
