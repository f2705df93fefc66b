from fractions import Fraction

import peers
import planning_oracle as oracle
import pytest
import sympy
import workloads
from sympy import Rational, cancel, exp, oo, sqrt, symbols

from verify import MDP, Policy
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.numbers import number, to_sympy

x, y, g = symbols("x y g")
LOOP = [("s", "stay", "s", 1, 1), ("s", "stop", "end", 0, 1)]
MIXED = {"s": {"stay": x, "stop": 1 - x}}


def process(rows, policy, gamma, start="s", at=None, horizon=None):
    return MDP(rows, gamma=gamma, start=start, terminal={"end"}).under(Policy(policy, at=at), horizon)


def shared_parameters(rows):
    """Both parameters occur in several states."""
    ways = {1: [1], 2: [x, 1 - x], 3: [x * y, x * (1 - y), 1 - x]}
    return {s: dict(zip(actions, ways[len(actions)])) for s, actions in oracle.actions_of(rows).items()}


def test_the_loop_for_all_x_and_gamma():
    m = process(LOOP, MIXED, g)
    assert cancel(m.J - x / (1 - g * x)) == 0
    assert cancel(m.gradient[x] - 1 / (1 - g * x) ** 2) == 0
    assert cancel(m.occupancy["s"] - 1 / (1 - g * x)) == 0


@pytest.mark.parametrize("seed", range(25))
def test_random_models_match_sympys_solution_and_its_derivative(seed):
    rows, gamma = oracle.random_rows(seed), Rational(seed % 3, 3)
    policy, point = shared_parameters(rows), {x: Rational(1, 3), y: Rational(2, 5)}
    family = oracle.values(rows, gamma, policy)
    v = {s: value.subs(point) for s, value in family.items()}
    visits = oracle.equation(rows, gamma, policy)[0].subs(point).inv().row(0)
    symbolic = process(rows, policy, gamma, 0)
    for m in (symbolic, symbolic.at({p: point[p] for p in symbolic.parameters})):
        assert m.J.subs(point) == v[0]
        assert [m.gradient[p].subs(point) for p in m.parameters] == [
            family[0].diff(p).subs(point) for p in m.parameters
        ]
        assert [(m.values[s].subs(point), m.occupancy[s].subs(point)) for s in v] == list(zip(v.values(), visits))
        for s, a in m.action_values:
            q = oracle.action_value(rows, gamma, v, s, a)
            assert (m.action_values[s, a].subs(point), m.advantages[s, a].subs(point)) == (q, q - v[s])


@pytest.mark.parametrize("seed", range(12))
def test_a_horizon_matches_backward_recursion(seed):
    rows, gamma, horizon = oracle.random_rows(seed), Rational(1, 1 + seed % 2), seed % 4
    policy = shared_parameters(rows) if seed % 3 else {s: {"a": 1} for s in oracle.actions_of(rows)}
    v, q = dict.fromkeys(policy, sympy.S.Zero), {(s, a): 0 for s, a, *_ in rows}
    for _ in range(horizon):
        q = {pair: sympy.expand(oracle.action_value(rows, gamma, v, *pair)) for pair in q}
        v = {s: sympy.expand(sum(p * q[s, a] for a, p in row.items())) for s, row in policy.items()}
    m = process(rows, policy, gamma, 0, horizon=horizon)
    assert {s: m.values[s].expand() for s in v} == v
    assert {pair: value.expand() for pair, value in m.action_values.items()} == q
    assert [m.gradient[p].expand() for p in m.parameters] == [v[0].diff(p) for p in m.parameters]
    paid = {s: sum(p * oracle.action_value(rows, 0, {}, s, a) for a, p in row.items()) for s, row in policy.items()}
    assert sympy.expand(sum(m.occupancy[s] * paid[s] for s in v)) == v[0]
    assert {s: m.bellman(dict.fromkeys(v, 0))[s].expand() for s in v} == {s: sympy.expand(paid[s]) for s in v}


def test_the_random_walk_of_sutton_and_barto():
    rows = [(s, "go", t if 0 < t < 6 else "end", int(t == 6), "1/2") for s in range(1, 6) for t in (s - 1, s + 1)]
    assert [process(rows, {}, 1, 3).values[s] for s in range(1, 6)] == [Rational(s, 6) for s in range(1, 6)]


def test_the_short_corridor_has_its_best_point_at_a_radical():
    moves = {0: (1, 0), 1: (0, 2), 2: ("end", 1)}
    rows = [(s, a, t, -1, 1) for s, pair in moves.items() for a, t in zip(("right", "left"), pair)]
    m = process(rows, {s: {"right": x, "left": 1 - x} for s in moves}, 1, 0)
    assert cancel(m.J - (2 * x - 4) / (x * (1 - x))) == 0
    best = m.at({x: 2 - sqrt(2)})
    assert (best.J.expand(), best.gradient[x]) == (-6 - 4 * sqrt(2), 0)


def test_softmax_at_rational_logits_uses_one_generator():
    rows = [(s, a, t, r, 1) for s in (0, 1) for a, t, r in (("on", 1 - s, 1 + s), ("off", "end", 0))]
    point = {x: Rational(1, 2), y: 1}
    m = MDP(rows, gamma="1/2", start=0, terminal={"end"}).under(
        Policy.softmax({0: {"on": x, "off": 0}, 1: {"on": y, "off": 0}}, at=point)
    )
    table = {s: {"on": exp(z) / (1 + exp(z)), "off": 1 / (1 + exp(z))} for s, z in enumerate((x, y))}
    objective = oracle.values(rows, Rational(1, 2), table)[0]
    for ours, theirs in ((m.J, objective), (m.gradient[x], objective.diff(x)), (m.gradient[y], objective.diff(y))):
        assert abs((ours - theirs.subs(point)).n(80, maxn=80)) < Rational(1, 10**60)


def test_the_generic_model_of_three_states_has_a_gradient():
    rows, point = [], {g: Rational(2, 3)}
    for s in range(3):
        point[sympy.Symbol(f"x{s}")] = Rational(1, 2 + s)
        for a in range(2):
            masses, rewards = symbols(f"p{s}{a}_:3"), symbols(f"r{s}{a}_:4")
            rows += [(s, a, *row) for row in zip([0, 1, 2, "end"], rewards, [*masses, 1 - sum(masses)])]
            point |= {z: Rational(1, 4 + k + s + 2 * a) for k, z in enumerate(masses)}
            point |= {z: Rational(k * k - s + a) for k, z in enumerate(rewards)}
    chance = symbols("x:3")
    policy = {s: {0: chance[s], 1: 1 - chance[s]} for s in range(3)}
    slope = process(rows, policy, g, 0).gradient.exact(chance[1])
    placed = [(s, a, t, r.subs(point), p.subs(point)) for s, a, t, r, p in rows]
    expected = oracle.values(placed, point[g], policy)[0].diff(chance[1]).subs(point)
    assert len(point) == 46
    assert to_sympy(number(slope, {z: number(value) for z, value in point.items()})) == expected


def test_a_large_gradient_matches_a_dense_difference_quotient():
    """One state's probability enters J as (a + b x) / (1 + c x), so three values fix its derivative."""
    size, state = 230, 7
    rows, gamma, start, terminal = workloads.episodic(size)
    chance = symbols(f"x:{size}")
    table = {s: {0: z, 1: 1 - z} for s, z in enumerate(chance)}
    mdp = MDP(rows, gamma=gamma, start=start, terminal=terminal)
    m = mdp.under(Policy(table, at=dict.fromkeys(chance, "1/2")))
    low, middle, high = (
        peers.flint_dense(rows, gamma, start, terminal, [Fraction(k if s == state else 1, 2) for s in range(size)])[1]
        for k in range(3)
    )
    assert (m.J, m.gradient[chance[state]]) == (middle, 4 * (high - middle) * (middle - low) / (high - low))


def test_a_pole_that_cancels_is_still_a_condition():
    """Knuth and Yao's die, paid for a one."""
    tosses = {0: (1, 2), 1: (3, 4), 2: (5, 6), 3: (1, "one"), 4: ("end", "end"), 5: ("end", "end"), 6: (2, "end")}
    rows = [(s, "toss", t, 0, p) for s, pair in tosses.items() for t, p in zip(pair, (x, 1 - x))]
    m = process([*rows, ("one", "pay", "end", 1, 1)], {}, 1, 0)
    assert cancel(m.J - x**2 / (1 + x)) == 0
    assert (sympy.Lt(x, 1) in m.conditions, m.at({x: 1}).J) == (True, 0)


def trap(reward):
    return [("s", "stay", "pit", 1, 1), ("s", "stop", "end", 0, 1), ("pit", "wait", "pit", reward, 1)]


def test_at_gamma_one_a_closed_class_that_pays_nothing_is_worth_nothing():
    m = process(trap(0), MIXED, 1, at={x: "1/2"})
    assert (m.J, m.gradient[x], m.values["pit"]) == (Rational(1, 2), 1, 0)
    assert dict(m.occupancy) == {"s": 1, "pit": oo, "end": 0}


@pytest.mark.parametrize("name", ["J", "values", "gradient", "action_values", "advantages"])
def test_at_gamma_one_a_closed_class_that_pays_is_named(name):
    with pytest.raises(InputError, match=r'never leaves the states \{"pit"\}'):
        getattr(process(trap(-1), MIXED, 1), name)


def test_rewards_that_cancel_on_average_still_have_no_sum():
    with pytest.raises(InputError, match="never leaves"):
        _ = process([("s", "go", "s", r, "1/2") for r in (1, -1)], {}, 1).J


def test_j_needs_only_the_states_that_an_episode_reaches():
    m = process(trap(-1), {"s": "stop"}, 1)
    assert m.J == 0
    with pytest.raises(InputError, match="pit"):
        _ = m.values


def test_every_result_records_that_a_paying_class_needs_gamma_below_one():
    m = process(trap(-1), MIXED, g)
    for name in ("J", "gradient", "values", "action_values", "advantages", "occupancy"):
        with ledger.recording(apart=True) as recorded:
            getattr(m, name)
        assert sympy.Lt(g, 1) in recorded.conditions
    unpaid = process(trap(0), MIXED, g)
    assert (unpaid.J, sympy.Lt(g, 1) in unpaid.conditions) == (x, False)


def test_values_over_a_shared_denominator_keep_their_conditions():
    values = process([(0, "on", 1, 1, 1), (1, "on", 0, 0, 1)], {}, g, 0).values
    with ledger.recording(apart=True) as recorded:
        assert cancel(values[0] - 1 / (1 - g**2)) == 0
    assert sympy.Lt(g, 1) in recorded.conditions


def test_under_a_horizon_an_action_that_is_never_taken_looks_a_step_ahead():
    rows = [("s", "stop", "end", 0, 1), ("s", "on", "u", 1, 1), ("u", "stop", "end", 4, 1)]
    assert process(rows, {"s": "stop"}, "1/2", horizon=2).action_values["s", "on"] == 3


def test_a_parameter_may_occur_both_inside_and_outside_exponentials():
    chance, point = x * exp(x * y) / (3 + exp(x / 2)), {x: Rational(1, 2), y: Rational(2, 3)}
    rows = [("s", "a", "end", 1, 1), ("s", "b", "end", 0, 1)]
    gradient = process(rows, {"s": {"a": chance, "b": 1 - chance}}, 1, at=point).gradient
    assert [number(gradient[p]) for p in point] == [number(chance.diff(p).subs(point)) for p in point]
