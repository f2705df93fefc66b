"""Means and variances whose values are known from elsewhere."""

from fractions import Fraction as F
from itertools import product

import pytest
import sympy
from path_oracle import bandit, loop, over, process, x, y
from sympy import Abs, Heaviside, Max, Min, Piecewise, Product, Rational, Sum, Symbol, exp, log, oo, sqrt

from verify import MDP, InputError, Policy, Process, Undecided
from verify.notation import A, G, R, S, T, gamma, k, l, n, psi, t, table

lam = Symbol("lam")
REINFORCE = over(t, gamma**t * psi[t] * G[t])
TWO_ROOMS = [
    ("s", "a", "u", 1, "1/3"),
    ("s", "a", "s", -2, "1/3"),
    ("s", "a", "s", 5, "1/3"),
    ("s", "b", "end", 3, "1/4"),
    ("s", "b", "u", 0, "3/4"),
    ("u", "a", "s", 2, 1),
    ("u", "b", "end", -1, 1),
]
ENDLESS = [("s", "a", "u", 1, 1), ("s", "b", "end", 0, 1), ("u", "idle", "u", 0, 1)]


def two_rooms(**options):
    policy = {"s": {"a": x, "b": 1 - x}, "u": {"a": x * y, "b": 1 - x * y}}
    return process(TWO_ROOMS, policy=policy, **{"gamma": "2/3", "at": {x: "1/3", y: "3/4"}, **options})


def same(a, b):
    return sympy.cancel(a - b) == 0


def delta(V, time):
    return R[time + 1] + gamma * V(S[time + 1]) - V(S[time])


@pytest.mark.parametrize(
    ("estimator", "mean", "variance"),
    [
        (T, "2", "2"),
        (G[0], "2/3", "32/63"),
        (over(t, gamma**t * psi[t, x] * G[t]), "16/9", "132224/27783"),
        (G[0] * over(t, psi[t, x]), "16/9", "502496/27783"),
        (Rational(7, 3), "7/3", "0"),
        (T > 3, "1/8", "7/64"),
    ],
)
def test_loop_has_its_known_moments(estimator, mean, variance):
    assert (loop().expect(estimator), loop().variance(estimator)) == (Rational(mean), Rational(variance))


def test_a_vector_score_gives_a_vector_with_a_variance_per_coordinate():
    assert dict(loop().expect(REINFORCE)) == {x: Rational(16, 9)}
    assert dict(loop().variance(REINFORCE)) == {x: Rational(132224, 27783)}


def test_the_integrability_hypothesis_has_its_exact_value():
    assert loop().expect(over(t, over(k, gamma**k * Abs(psi[t, x]) * Abs(R[k + 1])))) == Rational(40, 9)
    assert loop().expect(over(t, over(k, Abs(gamma**k * psi[t] * R[k + 1]))))[x] == Rational(40, 9)


def test_near_misses_have_their_known_values():
    delay = process([("d", "go", "s", 0, 1), ("s", "a", "end", 1, 1), ("s", "b", "end", 0, 1)], start="d")
    first = table({("s", "a"): 1, ("s", "b"): 0})
    assert delay.expect(over(t, psi[t] * G[t]))[x] == 1
    assert loop().expect(over(t, psi[t] * G[t]))[x] == Rational(8, 3)
    assert bandit().expect(over(t, gamma**t * psi[t] * G[t + 1]))[x] == 0
    assert bandit().expect(R[1] * psi[0])[x] == 1
    assert bandit().expect(over(t, psi[t] * (G[t] - first(S[t], A[t]))))[x] == 0


def test_symbolic_results_add_no_condition_that_the_process_implies():
    m = loop(gamma=gamma, at={})
    before = m.conditions
    assert same(m.expect(REINFORCE)[x], 1 / (1 - gamma * x) ** 2)
    assert same(m.variance(T), x / (1 - x) ** 2)
    assert m.conditions == before


@pytest.mark.parametrize("options", [{}, {"gamma": 0}, {"gamma": 1}, {"horizon": 4}, {"gamma": gamma, "at": {}}])
def test_unbiased_estimators_agree_with_the_bellman_gradient(options):
    m = two_rooms(start={"s": "1/2", "u": "1/3", "end": "1/6"}, **options)
    # A horizon stops episodes in states where V is not 0, so TD errors no longer add up to the return.
    b, V = m.any_function(), table({"s": 0, "u": 0}) if m.horizon else m.any_function("V", ends=0)
    for estimator in (
        REINFORCE,
        over(t, gamma**t * psi[t] * (G[t] - b(S[t]))),
        over(k, gamma**k * R[k + 1] * Sum(psi[t], (t, 0, k))),
        over(t, gamma**t * psi[t] * Sum(gamma**l * delta(V, t + l), (l, 0, T - t - 1))),
    ):
        mean = m.expect(estimator)
        assert all(mean.exact(p) == m.gradient.exact(p) for p in (x, y))


def test_gae_on_the_true_values_is_unbiased_for_every_lambda_within_its_condition():
    m = two_rooms()
    advantage = Sum((gamma * lam) ** l * delta(table(m.values), t + l), (l, 0, oo))
    assert dict(m.expect(over(t, gamma**t * psi[t] * advantage))) == dict(m.gradient)
    assert [str(condition) for condition in m.conditions] == ["Abs(lam) <= 1"]


@pytest.mark.parametrize("rows", [TWO_ROOMS, [row for row in TWO_ROOMS if row[0] == "s"] + [("u", "a", "u", 1, 1)]])
def test_every_way_to_write_the_lambda_return_has_the_moments_of_its_td_errors(rows):
    m = process(rows, policy={"s": {"a": x, "b": 1 - x}, "u": "a"})
    V = table({"s": 2, "u": -3})
    ahead = Sum(gamma**k * R[k + 1], (k, 0, n - 1)) + gamma**n * V(S[n])
    clipped = Sum(gamma**k * R[k + 1], (k, 0, Min(n, T) - 1)) + gamma ** Min(n, T) * V(S[Min(n, T)])
    errors = V(S[0]) + over(k, (gamma * lam) ** k * delta(V, k))
    for form in (
        (1 - lam) * Sum(lam ** (n - 1) * ahead, (n, 1, oo)),
        (1 - lam) * Sum(lam ** (n - 1) * clipped, (n, 1, oo)),
        (1 - lam) * Sum(lam ** (n - 1) * ahead, (n, 1, T - 1)) + lam ** (T - 1) * G[0],
        V(S[0]) + over(k, Product(gamma * lam, (l, 1, k)) * delta(V, k)),
    ):
        assert m.expect((form - errors) ** 2) == 0


def test_a_cyclic_variance_matches_the_second_moment_recursion():
    m, discount = two_rooms(), Rational(2, 3)
    v, w = ({"end": 0, "s": Symbol(f"{name}s"), "u": Symbol(f"{name}u")} for name in "vw")
    steps = [(s, m.probability(s, a) * Rational(p), r, to) for s, a, to, r, p in TWO_ROOMS]
    equations = [v[s] - sum(p * (r + discount * v[to]) for at, p, r, to in steps if at == s) for s in "su"]
    for s in "su":
        squares = (p * (r**2 + 2 * discount * r * v[to] + discount**2 * w[to]) for at, p, r, to in steps if at == s)
        equations.append(w[s] - sum(squares))
    solved = sympy.solve(equations)
    assert m.variance(G[0]) == solved[w["s"]] - solved[v["s"]] ** 2


def test_a_square_of_unknown_values_on_many_states_matches_the_second_moment_recursion():
    """The solves from both ends have long denominators here, and the terms share what arrives from the start."""
    size, half = 26, Rational(1, 2)
    rows = [(s, "a", to, s % 3, "1/3") for s in range(size) for to in ((s + 1) % size, 5 * s % size, "end")]
    m = MDP(rows, gamma=half, start=0, terminal={"end"}).under({})
    V = table({s: lam if s % 2 else s for s in range(size)})
    steps = [(s, to, r + (V[to] if to != "end" else 0)) for s, _, to, r, _ in rows]
    P = sympy.Matrix(size, size, lambda a, b: Rational(sum(step[:2] == (a, b) for step in steps), 3))

    def solved(discount, paid):
        mean = sympy.Matrix([sum(paid(to, r) for at, to, r in steps if at == s) / 3 for s in range(size)])
        return ((sympy.eye(size) - discount * P).inv() * mean).expand()

    v = solved(half, lambda to, r: r)
    w = solved(half**2, lambda to, r: r**2 + (r * v[to] if to != "end" else 0))
    first, second = over(t, gamma**t * R[t + 1]), over(t, gamma**t * V(S[t + 1]))
    assert same(m.variance(first + second), w[0] - v[0] ** 2)


def test_the_fisher_matrix_is_the_covariance_of_the_summed_scores():
    m = two_rooms()
    assert dict(m.expect(over(t, psi[t]) * over(k, psi[k, y]))) == dict(m.expect(over(t, psi[t] * psi[t, y])))
    assert loop().expect(over(t, psi[t, x] ** 2)) == 8


def test_importance_sampling_in_sutton_and_barto_has_infinite_variance():
    rows = [("s", "a", "s", 0, "9/10"), ("s", "a", "end", 1, "1/10"), ("s", "b", "end", 0, 1)]
    m = process(rows, gamma=1)
    ordinary = Product(m.ratio({"s": "a"})(S[t], A[t]), (t, 0, T - 1)) * G[0]
    assert (m.expect(ordinary), m.variance(ordinary)) == (1, oo)
    assert (
        m.at({x: "19/20"}).variance(Product(m.at({x: "19/20"}).ratio({"s": "a"})(S[t], A[t]), (t, 0, T - 1)) * G[0])
        == 1
    )


def test_importance_sampling_is_unbiased_under_any_behaviour():
    m = two_rooms()
    behaviour = m.under(m.any_policy())
    before, rho = behaviour.conditions, behaviour.ratio(m.policy)
    assert behaviour.expect(Product(rho(S[t], A[t]), (t, 0, T - 1)) * G[0]) == m.J
    assert behaviour.expect(over(t, gamma**t * R[t + 1] * Product(rho(S[k], A[k]), (k, 0, t)))) == m.J
    assert behaviour.conditions == before


def test_a_symbolic_variance_states_where_it_converges():
    m = loop(at={})
    m.variance(Product(m.ratio({"s": {"a": "1/2", "b": "1/2"}})(S[t], A[t]), (t, 0, T - 1)))
    holds = [all(condition.subs(x, Rational(p)) for condition in m.conditions) for p in ("1/5", "1/4", "1/3")]
    assert holds == [False, False, True]


def test_a_series_that_diverges_for_all_values_is_not_given_impossible_conditions():
    assert loop(at={}).expect(over(t, (2 / x) ** t)) == oo


def test_two_series_that_never_converge_together_do_not_give_a_formula():
    m = MDP([("s", "a", "s", 1, 1)], gamma=1, start="s").under({})
    growth = Symbol("growth", positive=True)
    assert m.expect(over(t, growth**t * R[t + 1] + growth**-t)) == oo
    assert m.expect(over(t, growth**t + growth**-t * R[t + 1])) == oo


def test_the_gradient_identity_holds_on_the_generic_mdp_without_the_value_function(monkeypatch):
    rows = []
    for s, a in product(range(3), "ab"):
        masses = sympy.symbols(f"p{s}{a}0:3")
        rows += [(s, a, to, Symbol(f"r{s}{a}{to}"), p) for to, p in enumerate([*masses, 1 - sum(masses)])]
    chances = sympy.symbols("x0:3")
    m = MDP(rows, gamma=gamma, start=0, terminal={3}).under({s: {"a": p, "b": 1 - p} for s, p in enumerate(chances)})
    before = m.conditions
    with monkeypatch.context() as patch:
        patch.delattr(Process, "_evaluation")
        mean = m.expect(REINFORCE)
    assert m.conditions == before
    assert all(mean.exact(p) == m.gradient.exact(p) for p in chances)


def test_a_time_that_is_too_far_off_is_refused():
    with pytest.raises(Undecided, match="50,000 steps apart"):
        loop().expect(R[10**9])


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (T**20, "too many indices"),
        (over(t, R[2 * t + 1]), "not one index plus a constant"),
        (Sum(gamma**k * R[T - k], (k, 0, oo)), "runs backwards"),
        (over(t, gamma ** (t * t)), "has no closed form"),
        (over(t, Piecewise((1, t < R[t + 1]), (0, True))), "has no closed form"),
    ],
)
def test_what_is_outside_the_closed_forms_is_refused_on_a_cycle(estimator, message):
    with pytest.raises(Undecided, match=message):
        loop().expect(estimator)


def test_a_pole_that_cancels_keeps_its_condition():
    p = Symbol("p")
    flips = {0: (1, 2), 1: (3, 4), 2: (5, 6), 3: (1, "one"), 4: ("two", "three"), 5: ("four", "five"), 6: (2, "six")}
    rows = [(s, "flip", to, int(to == "one"), q) for s, pair in flips.items() for to, q in zip(pair, (p, 1 - p))]
    m = MDP(rows, gamma=1, start=0, terminal={"one", "two", "three", "four", "five", "six"}).under({})
    assert same(m.expect(G[0]), p**2 / (1 + p))
    assert not all(condition.subs(p, 1) for condition in m.conditions)
    assert m.at({p: 1}).expect(G[0]) == 0


def test_endless_episodes_count_unless_they_are_left_out():
    m = process(ENDLESS)
    assert (m.expect(G[0]), m.expect(G[0], ended=True), m.expect(1, ended=True)) == (Rational(1, 2), 0, Rational(1, 2))
    assert (m.expect(T), m.expect(-T), m.expect(T, ended=True)) == (oo, -oo, Rational(1, 2))
    assert m.expect(gamma**T) == Rational(1, 4)
    assert m.expect(Product(1 + R[t + 1], (t, 0, T - 1))) == Rational(3, 2)
    assert m.expect(T - over(t, 1)) == 0
    assert m.expect(Product(1 + R[t + 1], (t, 0, 1)) * gamma**T) == Rational(1, 4)
    with pytest.raises(Undecided, match="mean is infinite"):
        m.variance(T)


def test_the_last_state_of_an_endless_episode_exists_only_where_its_weight_vanishes():
    m, V = process(ENDLESS), table({"s": 1, "u": 5, "end": 4})
    assert m.expect(gamma**T * V(S[T])) == 1
    assert m.expect(V(S[T]), ended=True) == 2
    for estimator in (V(S[T]), V(S[T]) - R[T + 3], V(S[T + 1]) - V(S[T - 1])):
        with pytest.raises(InputError, match=r'may stay in \{"u"\} for ever'):
            m.expect(estimator)
    with pytest.raises(Undecided, match="counts time from T"):
        m.expect(G[T - 1])


def test_a_fading_product_does_not_hide_a_divergent_sum():
    m = process(ENDLESS)
    assert m.expect(T * gamma**T) == Rational(1, 4)
    assert m.expect(G[Min(2, T)]) == 0
    with pytest.raises(Undecided, match="does not converge"):
        m.expect(over(t, gamma ** (T - t)))


def test_a_discounted_endless_sum_needs_gamma_below_one():
    m = MDP([("s", "a", "s", 1, 1)], gamma=gamma, start="s").under({})
    assert same(m.expect(G[0]), 1 / (1 - gamma))
    assert "gamma < 1" in map(str, m.conditions)
    assert m.at({gamma: 1}).expect(G[0]) == oo


def test_an_endless_fair_walk_has_no_mean():
    m = process([("s", "a", "s", 1, 1), ("s", "b", "s", -1, 1)], gamma=1)
    with pytest.raises(Undecided, match="not all of one sign"):
        m.expect(G[0])
    with pytest.raises(Undecided, match="not shown to have a limit"):
        m.expect(Product(1 + R[t + 1] / 2, (t, 0, T - 1)))


def test_a_divergent_cycle_that_cannot_contribute_does_no_harm():
    rows = [("s", "a", "u", 0, 1), ("s", "b", "end", 4, 1), ("u", "a", "u", 0, 1), ("far", "a", "far", 1, 1)]
    assert process(rows, gamma=1).expect(over(t, 3**t * R[t + 1])) == 2


@pytest.mark.parametrize(("growth", "mean"), [("3/2", 4), (2, oo), (3, oo)])
def test_growth_at_or_past_the_radius_is_infinite(growth, mean):
    assert loop().expect(over(t, Rational(growth) ** t)) == mean


def test_each_coordinate_converges_on_its_own():
    m = process([("s", "a", "u", 0, 1), ("s", "b", "end", 0, 1), *(("u", a, "u", 0, 1) for a in "ab")],
                policy={"s": {"a": x, "b": 1 - x}, "u": {"a": y, "b": 1 - y}}, at={x: "1/2", y: "1/2"})  # fmt: skip
    assert dict(m.expect(over(t, Abs(psi[t])))) == {x: 2, y: oo}


def test_a_square_with_mixed_signs_is_decided_by_its_poles():
    m, growth = loop(), Rational(3, 2)
    # The sum of (-3/2)^t over t < T is (1 - (-3/2)^T) / (5/2), and (9/4)^T has no mean.
    assert m.variance(over(t, (-growth) ** t)) == oo
    # This telescopes to -1, although its parts have no second moment.
    assert m.expect((over(t, growth**t) / 2 - growth**T) ** 2) == 1


def test_algebraic_points_and_rewards_stay_exact():
    m = process([("s", "a", "s", sqrt(3), 1), ("s", "b", "end", 0, 1)], gamma=1, at={x: 2 - sqrt(2)})
    assert sympy.expand(m.expect(G[0]) - sqrt(6)) == 0
    assert sympy.expand(m.variance(T) - (2 + sqrt(2))) == 0
    assert m.expect(REINFORCE).exact(x) == m.gradient.exact(x)


@pytest.mark.parametrize("at", [{x: "1/2"}, {}])
def test_a_softmax_policy_has_an_unbiased_score(at):
    m = loop().under(Policy.softmax({"s": {"a": x, "b": 0}}, at=at))
    assert m.expect(REINFORCE).exact(x) == m.gradient.exact(x)


def test_nothing_divides_by_a_discount_of_zero():
    m = loop(gamma=0)
    assert m.expect(Sum(gamma ** (k - 1) * R[k], (k, 1, T))) == Rational(1, 2)
    assert m.expect(Sum(Sum(gamma ** (t - k + 2) * R[k + 1], (k, t, t + 2)), (t, 0, T - 1))) == Rational(1, 4)


def test_sums_of_fixed_length_may_use_their_index_freely():
    assert loop().expect(Sum(R[2 * t + 1] / (t + 1), (t, 0, 2))) == F(1, 2) + F(1, 16) + F(1, 96)


HALF, WEIGHT = Rational(1, 2), table({"s": {"a": "-2/3", "b": 5}}, after=1)


@pytest.mark.parametrize(
    ("estimator", "of_length"),
    [
        (1 / Product(2 + R[t + 1], (t, 0, T - 1)), lambda n: F(1, 3) ** (n - 1) / 2),
        (Abs(Product(WEIGHT(S[t], A[t]), (t, 0, T - 1))), lambda n: F(2, 3) ** (n - 1) * 5),
        (Product(WEIGHT(S[t], A[t]), (t, 0, oo)), lambda n: F(-2, 3) ** (n - 1) * 5),
        (over(t, Product(WEIGHT(S[t + k], A[t + k]), (k, 1, oo))), lambda n: 4 - 3 * F(-2, 3) ** (n - 1)),
        (exp(-over(t, log(2 + R[t + 1]))), lambda n: F(1, 3) ** (n - 1) / 2),
        (exp(log(3) * (2 - T)), lambda n: F(3) ** (2 - n)),
        (over(t, HALF ** Abs(t - 2)), lambda n: sum(F(1, 2) ** abs(i - 2) for i in range(n))),
        (over(t, Max(t, 2) - Min(t, T - 2)), lambda n: sum(max(i, 2) - min(i, n - 2) for i in range(n))),
        (over(t, Heaviside(t - 1) + Heaviside(R[t + 1], 0)), lambda n: max(n - F(3, 2), 0) + n - 1),
        (over(t, Heaviside(2 * t - 3) + Heaviside(5 - 3 * t)), lambda n: n),
        (Sum(HALF**t, (t, 0, Min(T, 3))), lambda n: 2 - F(1, 2) ** min(n, 3)),
        (over(t, Piecewise((1, sympy.ITE(t > 1, T > 4, T > 2)), (0, True))), lambda n: (n > 4) * (n - 2) + (n > 2) * 2),
        (T + Product(HALF, (k, 0, oo)), lambda n: n),
        (over(t, Sum(Product(1 - R[k + 1], (k, t + l, oo)), (l, 0, 1))), lambda n: 2 + (n > 1)),
        (over(t, Sum(HALF ** (t * y), (y, 1, 2))), lambda n: sum(F(1, 2**i) + F(1, 4**i) for i in range(n))),
        (Sum(Max(t, 1) / (t + 1), (t, 0, 2)) * T, lambda n: F(13, 6) * n),
        (Piecewise((0, sympy.ITE(R[2] > 0, T > 4, T > 1)), (1, True)), lambda n: n in (1, 3, 4)),
        (Sum(t, (t, -3, T)), lambda n: sum(range(-3, n + 1))),
        (over(t, HALF ** (2 * (t + 1))), lambda n: sum(F(1, 4) ** (i + 1) for i in range(n))),
        (over(t, Product(HALF, (k, 3, t))), lambda n: sum(F(1, 2) ** max(i - 2, 0) for i in range(n))),
        (Product(1 + t * R[t + 1], (t, 1, 2)), lambda n: (1 + (n > 2)) * (1 + 2 * (n > 3))),
        (Sum(1, (t, 0, T + 2)), lambda n: n + 3),
        (over(t, Product(2 + R[k + 1], (k, t - 1, t - 3))), lambda n: n),
        (over(t, Piecewise((Product(2 + R[k + 1], (k, t - 1, t - 1)), t > 0), (0, True))), lambda n: 3 * (n - 1)),
    ],
)
def test_a_function_of_the_length_on_loop_equals_its_series(estimator, of_length):
    """An episode of n steps has the mass 2^-n, and pays 1 on all but the last."""
    values = {n: F(of_length(n)) for n in range(1, 90)}
    mean, square = (sum(value**power / 2**n for n, value in values.items()) for power in (1, 2))
    assert abs(loop().expect(estimator) - mean) < F(1, 10**18)
    assert abs(loop().variance(estimator) - square + mean**2) < F(1, 10**18)


def test_a_function_of_a_vector_sum_is_enumerated_by_coordinate():
    assert bandit().expect(exp(over(t, psi[t])))[x] == sympy.factor((exp(2) + exp(-2)) / 2)


def test_a_constant_case_guards_a_division():
    assert loop(gamma=1).expect(Piecewise((T / (1 - gamma), gamma < 1), (T, True))) == 2


def test_what_has_no_closed_form_is_enumerated_or_named():
    clipped = Max(G[0], 1)
    assert loop(horizon=3).expect(clipped) == F(3, 4) + F(1, 8) * F(3, 2) + F(1, 8) * F(7, 4)
    assert loop(horizon=2).expect(over(t, psi[t]) / T)[x] == F(1, 2) * -2 + F(1, 4) * 0 + F(1, 4) * 2
    with pytest.raises(Undecided, match=r"Max\(1, G\[0\]\) has no closed form.*horizon="):
        loop().expect(clipped)


def test_an_expression_is_averaged_over_several_episodes():
    assert (loop().expect(T, episodes=4), loop().variance(T, episodes=4)) == (2, Rational(1, 2))
