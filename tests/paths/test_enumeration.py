"""Trajectories, and estimators written in Python."""

import io
import sys
from fractions import Fraction as F

import pytest
import sympy
from path_oracle import bandit, loop, over, process, x
from sympy import Rational, Sum, Symbol, oo, sqrt

from verify import MDP, InputError, Policy, Undecided
from verify.api.working import Unexamined
from verify.exact import ledger
from verify.notation import G, R, S, gamma, psi, t, table
from verify.paths import tally


def reinforce(path):
    return sum(path.gamma**now * score * ahead for now, (score, ahead) in enumerate(zip(path.scores, path.returns)))


def logit(m):
    return m.under(Policy.softmax({"s": {"a": x, "b": 0}}, at={x: 0}))


def test_a_trajectory_prints_its_steps_and_tells_how_it_ended():
    paths = {str(path): path for path in loop(horizon=2).trajectories()}
    assert {shown: (path.mass, path.terminated, path.truncated) for shown, path in paths.items()} == {
        "s -a-> s (+1) -a-> s (+1) (truncated)": (Rational(1, 4), False, True),
        "s -a-> s (+1) -b-> end": (Rational(1, 4), True, False),
        "s -b-> end": (Rational(1, 2), True, False),
    }


def test_a_terminal_start_is_one_empty_trajectory():
    (path,) = loop(start="end").trajectories()
    assert (len(path), path.states, path.mass, path.value(over(t, psi[t]))[x]) == (0, ("end",), 1, 0)


def test_a_sum_to_infinity_has_a_value_on_one_path():
    V = table({"s": 1, "end": 4})
    paths = loop().shortest_trajectories(2)
    assert [path.value(Sum(gamma**t * V(S[t]), (t, 0, oo))) for path in paths] == [5, F(7, 2)]
    assert [path.value(Sum(gamma**t * psi[t], (t, 0, oo)))[x] for path in paths] == [-2, 1]


@pytest.mark.parametrize("listing", ["trajectories", "shortest_trajectories"])
def test_a_partial_list_leaves_its_unexamined_mass_on_the_ledger(listing):
    with ledger.recording() as recorded:
        assert len(list(getattr(loop(), listing)(3))) == 3
        assert len(list(getattr(bandit(), listing)(3))) == 2
    assert [(w.length, str(w.mass)) for w in recorded.workings if isinstance(w, Unexamined)] == [(3, "1/8")]


def test_mass_beyond_includes_the_episodes_that_never_end():
    m = process([("s", "a", "u", 1, 1), ("s", "b", "end", 3, 1), ("u", "idle", "u", 0, 1)])
    assert (m.mass_beyond(10**9), len(m.shortest_trajectories(5))) == (Rational(1, 2), 1)
    assert m.expect(lambda path: path.discounted_return, ended=True) == Rational(3, 2)
    with pytest.raises(Undecided, match="has cycles"):
        m.expect(len)


def test_cycles_are_never_cut_short_silently():
    with pytest.raises(InputError, match="max_length"):
        loop().trajectories()
    with pytest.raises(Undecided, match="horizon="):
        loop().expect(reinforce)


def test_a_hopeless_count_is_refused_with_the_number():
    m = process([("s", "a", "s", 1, 1), ("s", "b", "s", 0, 1)], horizon=40)
    with pytest.raises(Undecided, match="1,099,511,627,776 trajectories"):
        m.expect(len)
    with pytest.raises(Undecided, match=r"2\^30 groups"):
        bandit().expect(len, episodes=30)
    assert [len(path) for path in m.shortest_trajectories(3)] == [40] * 3
    assert m.expect(over(t, R[t + 1])) == 20


def test_a_long_chain_needs_no_recursion():
    m = MDP([(s, "go", s + 1, 1, 1) for s in range(3000)], gamma=1, start=0, terminal={3000}).under({})
    assert m.expect(lambda path: path.returns[1]) == 2999


@pytest.mark.parametrize("options", [{}, {"at": {}, "gamma": gamma}, {"at": {x: 2 - sqrt(2)}}])
def test_a_python_estimator_agrees_with_the_same_expression(options):
    m, e = loop(horizon=4, **options), over(t, gamma**t * psi[t] * G[t])
    assert m.expect(reinforce).exact(x) == m.gradient.exact(x)
    assert m.variance(reinforce).exact(x) == m.variance(e).exact(x)


def test_heads_and_tails_add_up_to_the_closed_form():
    m = process([("s", "a", "s", 1, "1/3"), ("s", "a", "s", -2, "2/3"), ("s", "b", "s", 0, 1)], horizon=7)
    assert m.variance(lambda path: path.discounted_return) == m.variance(G[0])
    assert m.expect(lambda path: path.returns[1] * path.returns[5]) == m.expect(G[1] * G[5])


def test_centring_returns_within_an_episode_flips_the_gradient():
    rows = [("s", "a", "now", 1, 1), ("s", "b", "later", 0, 1), ("now", "a", "end", 0, 1), ("later", "a", "end", 3, 1)]
    m = logit(process(rows, gamma=1))

    def centred(path):
        return sum(score * (ahead - sum(path.returns) / len(path)) for score, ahead in zip(path.scores, path.returns))

    assert (m.expect(reinforce)[x], m.expect(centred)[x]) == (Rational(-1, 2), Rational(1, 8))


@pytest.mark.parametrize(("own", "mean"), [(0, "1/4"), (1, "3/16")])
def test_a_group_mean_is_a_biased_baseline_unless_it_leaves_one_out(own, mean):
    def estimator(group):
        total = sum(path.returns[0] for path in group)
        baselines = [(total - (1 - own) * path.returns[0]) / (3 + own) for path in group]
        return sum(path.scores[0] * (path.returns[0] - b) for path, b in zip(group, baselines)) / 4

    assert logit(bandit()).expect(estimator, episodes=4)[x] == Rational(mean)


def test_irrational_numbers_compare_exactly_and_symbols_are_not_guessed():
    m = process([("s", "a", "end", 1 + sqrt(2), 1), ("s", "b", "end", 1, 1)])
    assert m.expect(lambda path: path.rewards[0] * (path.rewards[0] - 2) == 1) == Rational(1, 2)
    assert m.expect(lambda path: min(path.rewards[0], F(12, 5))) == Rational(17, 10)
    symbolic = process([("s", "a", "end", Symbol("r"), 1), ("s", "b", "end", 1, 1)])
    for branching in (lambda path: max(path.rewards[0], 0), lambda path: path.rewards[0] == 0):
        with pytest.raises(Undecided, match="depends on its symbols"):
            symbolic.expect(branching)


def test_a_python_estimator_may_call_a_table_and_its_numbers_may_be_reused():
    m, V = process([("s", "a", "end", sqrt(2), 1), ("s", "b", "end", 0, 1)]), table({"s": x})
    assert m.expect(lambda path: path.rewards[0] - V(path.states[0])) == (sqrt(2) - 1) / 2
    assert table({"s": m.shortest_trajectories(1)[0].rewards[0]})["s"] == sqrt(2)


def test_the_fractions_of_a_trajectory_mix_exactly_with_those_of_python_and_sympy():
    m, c = process([("s", "a", "end", "1/3", 1), ("s", "b", "end", 0, 1)]), Symbol("c")
    assert sympy.expand(m.expect(lambda path: c * path.rewards[0] + F(1, 7) * path.gamma)) == c / 6 + F(1, 14)
    assert m.expect(lambda path: max(path.rewards[0], F(1, 5))) == Rational(4, 15)


def test_a_python_estimator_may_return_one_dict_again_and_again():
    counts = {}

    def first_action(path):
        counts.clear()
        counts[path.actions[0]] = 1
        return counts

    assert dict(bandit().expect(first_action)) == {"a": F(1, 2), "b": F(1, 2)}


@pytest.mark.parametrize("value", [0.5, None, sympy.Float(1), {x: 0.5}])
def test_a_python_estimator_must_return_exact_numbers(value):
    with pytest.raises(InputError, match=r"float|returned None"):
        bandit().expect(lambda path: value)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(tally, "QUIET_SECONDS", 0)
    assert bandit().expect(len) == 1
    assert ("of 2 trajectories" in stream.getvalue()) == terminal
