"""Norms, second policies, coverage, shaping and linear TD, against values worked by hand."""

import pytest
import sympy
from sympy import Rational, Symbol, sqrt

from verify import (
    MDP,
    InputError,
    Policy,
    Undecided,
    covers,
    dot,
    few_policies,
    greedy_policies,
    linear_td,
    second_policies,
    shaped,
    sup_norm,
    vector,
)

x, y = Symbol("x"), Symbol("y")
ROWS = [("s", "a", "u", 1, 1), ("s", "b", "end", 2, 1), ("u", "a", "end", 2, 1), ("u", "b", "end", 2, 1)]
fork = MDP(ROWS, gamma="1/2", start="s", terminal={"end"})
MOVES = [(s, a, after, s, 1) for s in (0, 1) for a, after in (("low", 0), ("high", 1))]
HIGH, FEATURES = {0: "high", 1: "high"}, {0: [1], 1: [2]}


def line(states):
    return MDP([(s, a, s + 1, 0, 1) for s in range(states) for a in "ab"], gamma=1, start=0, terminal={states})


def two_states(gamma):
    mdp = MDP(MOVES, gamma=gamma, start=0)
    return mdp.under(Policy.uniform(mdp))


def test_the_sup_norm_of_numbers_is_a_number():
    assert sup_norm({"a": 1, "b": -sqrt(2), "c": "4/3"}) == sqrt(2)
    assert sup_norm([]) == 0


@pytest.mark.parametrize(("point", "norm"), [((1, 1), 2), ((-5, 0), 5), ((1, -3), 4)])
def test_a_symbolic_sup_norm_keeps_every_entry(point, norm):
    assert sup_norm([x, x - y, -2]).subs(dict(zip((x, y), point))).doit() == norm


def test_an_inner_product_pairs_entries_by_key():
    assert dot({"a": 2, "b": x}, {"b": 3, "a": "1/2"}) == 3 * x + 1
    assert dot([sympy.Max(x, y), 1], [2, 5]) == 2 * sympy.Max(x, y) + 5
    assert dict(2 * vector([1, x]) - 1) == {0: 1, 1: 2 * x - 1}


@pytest.mark.parametrize(("left", "cause"), [([1, 2], "different keys"), (3, "expected a vector"), ([0.5], "float")])
def test_what_is_no_matching_vector_is_refused(left, cause):
    with pytest.raises(InputError, match=cause):
        dot(left, [1])


def test_second_policies_are_free_on_small_models_only():
    small, large = (line(n).under(Policy.uniform(line(n))) for n in (4, 5))
    assert [len(policy.parameters) for policy in second_policies(small)] == [0, 0, 0, 4]
    half = Rational(1, 2)
    for policies in (second_policies(large), second_policies(small, free=False)):
        assert [policy[0] for policy in policies[:3]] == [{"a": 1}, {"b": 1}, {"a": half, "b": half}]


def test_second_policies_do_not_all_act_alike_in_every_state():
    large = line(12).under(Policy.uniform(line(12)))
    *_, mixed, uneven = second_policies(large)
    assert {frozenset(row.items()) for row in mixed.values()} == {frozenset({(a, 1)}) for a in "ab"}
    chances = {row["a"] for row in uneven.values()}
    assert len(chances) > 6
    assert all(0 < chance < 1 for chance in chances)
    assert second_policies(large)[3:] == [mixed, uneven]


@pytest.mark.parametrize(
    "call", [second_policies, lambda m: covers(m, HIGH), lambda m: shaped(m, max), lambda m: linear_td(m, FEATURES)]
)
def test_a_model_is_refused_where_a_process_belongs(call):
    with pytest.raises(InputError, match="put the model under a policy"):
        call(fork)


def test_a_process_is_refused_where_a_model_belongs():
    with pytest.raises(InputError, match=r"m\.mdp"):
        greedy_policies(two_states("1/2"), {0: 0, 1: 0})


def test_policies_are_few_up_to_256():
    assert (few_policies(line(8)), few_policies(line(9))) == (True, False)


def test_greedy_policies_take_every_tied_action():
    assert list(greedy_policies(fork, {"s": 0, "u": 0})) == [{"s": "b", "u": "a"}, {"s": "b", "u": "b"}]
    assert len(list(greedy_policies(fork, {"s": 0, "u": 2}))) == 4


def test_too_many_greedy_policies_are_refused_at_once():
    with pytest.raises(Undecided, match="ties in 100 states"):
        greedy_policies(line(100), dict.fromkeys(range(100), 0))


def test_coverage_counts_only_where_the_target_goes():
    m = fork.under({"s": {"a": "1/2", "b": "1/2"}, "u": "a"})
    assert covers(m, {"s": "a", "u": "a"})
    assert covers(m, {"s": "b", "u": "b"})
    assert not covers(m, {"s": "a", "u": "b"})


def test_shaping_adds_to_rewards_and_keeps_the_policy_and_the_horizon():
    mdp = fork.replace(gamma=y)
    m = mdp.under(Policy({"s": {"a": x, "b": 1 - x}, "u": "a"}, at={x: "1/3", y: "1/2"}), horizon=1)
    changed = shaped(m, lambda s, after: 10 * (after == "u"))
    assert (changed.J, changed.gradient[x]) == (5, 11 - 2)


@pytest.mark.parametrize(("gamma", "growing"), [("4/5", 0), ("5/6", 0), ("9/10", 1)])
def test_w_and_twice_w_diverge_above_five_sixths(gamma, growing):
    """Half of (2 gamma - 1) w from the low state, and half of 2 (1 + (2 gamma - 2) w) from the high one."""
    td, slope = linear_td(two_states(gamma), FEATURES, HIGH), 3 * Rational(gamma) - Rational(5, 2)
    assert sympy.expand(td.update([x])[0]) == slope * x + 1
    assert dict(td.values({0: 3})) == {0: 3, 1: 6}
    assert (td.real_eigenvalues, td.growing_modes) == ([slope], growing)


def test_the_target_is_the_process_s_own_policy_by_default():
    assert linear_td(two_states("9/10"), FEATURES).real_eigenvalues == [
        Rational(9, 4) * Rational(9, 10) - Rational(5, 2)
    ]


def test_symbolic_eigenvalues_are_undecided():
    with pytest.raises(Undecided, match="rational"):
        _ = linear_td(two_states(y), FEATURES).growing_modes


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({0: [1]}, "state 1 has no features"),
        ({0: [1], 1: [1, 2]}, "state 1 has 2 features, but 0 has 1"),
        ({0: [1], 2: [1]}, "no state 2"),
        ({0: 1, 1: 2}, "list of numbers"),
        ([[1], [2]], "list of numbers"),
    ],
)
def test_bad_features_are_named(features, cause):
    with pytest.raises(InputError, match=cause):
        linear_td(two_states("1/2"), features)


def test_weights_must_match_the_features():
    with pytest.raises(InputError, match="one weight for each of the 1 features"):
        linear_td(two_states("1/2"), FEATURES).update([1, 2])


def test_notation_imported_from_the_wrong_place_is_pointed_to():
    with pytest.raises(ImportError, match=r"from verify\.notation import gamma"):
        from verify import gamma  # noqa: F401
