import gymnasium
import numpy as np
import pytest
from scipy import sparse
from sympy import Rational

from verify import MDP, InputError

FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
PAY = np.array([[0, 0], [0, 1], [4, 2]])
PAY_BY_TRANSITION = np.repeat(PAY.T[:, :, None], 3, axis=2)
PAIRS = {"s_indices": [0, 0, 1, 1, 2, 2], "a_indices": [0, 1] * 3}


def test_frozen_lake_has_its_exact_value_and_its_tie():
    mdp = MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), gamma=0.99)
    solution = mdp.solve()
    assert solution.values[0] == Rational(868292016472811700, 1601938145778704383)
    assert solution.greedy[6] == {0, 2}
    assert (mdp.start, mdp.terminal) == ({0: 1}, {5, 7, 11, 12, 15})
    assert {type(state) for state in mdp.states} == {int}


def test_a_terminated_transition_ends_the_episode():
    cliff = MDP.from_gymnasium("CliffWalking-v1", gamma="9/10")
    assert cliff.solve().values[36] == Rational(-7458134171671, 10**12)
    taxi = MDP.from_gymnasium("Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3", gamma=1)
    values = taxi.solve().values
    assert sum(mass * values[state] for state, mass in taxi.start.items()) == Rational(793, 100)


def test_a_state_may_be_entered_both_with_and_without_the_flag():
    table = {"end": {0: [(0.5, "end", 1, True), (0.5, "end", 3, False)]}}
    assert MDP.from_gymnasium(table, gamma=1).solve().values["end"] == 4


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (gymnasium.make("CartPole-v1"), "no transition table"),
        (gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs), "TransformReward"),
        ({0: {0: [(1, 0)]}}, "tuples"),
        ({0: {0: [(1, 0, 1, False)], 1: []}}, "no outcome"),
        ({0: {0: [(0.5, 0, 0, True)]}}, "sum to 1/2"),
    ],
)
def test_an_environment_that_its_table_does_not_describe_is_refused(env, message):
    with pytest.raises(InputError, match=message):
        MDP.from_gymnasium(env, gamma=0.5)


LAYOUTS = {
    "toolbox": (FOREST, PAY, {}),
    "lists": (FOREST.tolist(), PAY.tolist(), {}),
    "sparse": ([sparse.csr_matrix(layer) for layer in FOREST], sparse.csr_matrix(PAY), {}),
    "by transition": (tuple(FOREST), PAY_BY_TRANSITION, {}),
    "sparse by transition": (FOREST, [sparse.csr_array(layer) for layer in PAY_BY_TRANSITION], {}),
    "quantecon": (FOREST.transpose(1, 0, 2), PAY, {}),
    "pairs": (sparse.lil_matrix(FOREST.transpose(1, 0, 2).reshape(6, 3)), PAY.ravel(), PAIRS),
    "32 bits": (FOREST.astype(np.float32), PAY, {"rounding": 6}),
}


@pytest.mark.parametrize(("transitions", "rewards", "options"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_forest_its_values(transitions, rewards, options):
    values = MDP.from_arrays(transitions, rewards, gamma=0.9, **options).solve().values
    assert dict(values) == {0: Rational(6561, 250), 1: Rational(7371, 250), 2: Rational(8371, 250)}


def test_a_square_model_needs_its_layout_and_minus_infinity_marks_an_absent_action():
    # Puterman's Example 6.2.1. State 1 pays -1 for ever, and state 0 solves v = 5 + 0.95 (v - 20) / 2.
    transitions, rewards = [[(0.5, 0.5), (0, 1)], [(0, 1), (0.5, 0.5)]], [[5, 10], [-1, -np.inf]]
    with pytest.raises(InputError, match="layout="):
        MDP.from_arrays(transitions, rewards, gamma=0.95)
    mdp = MDP.from_arrays(transitions, rewards, gamma=0.95, layout="quantecon", start=np.array([0.25, 0.75]))
    assert mdp.actions(1) == (0,) and mdp.start == {0: Rational(1, 4), 1: Rational(3, 4)}
    assert dict(mdp.solve().values) == {0: Rational(-60, 7), 1: -20}


def test_a_state_that_absorbs_and_pays_nothing_is_an_end():
    mdp = MDP.from_arrays([[["2/3", "1/3"], [0, 1]]], [-1, 0], gamma=1)
    assert (mdp.terminal, mdp.solve().values[0]) == ({1}, -3)
    assert MDP.from_arrays([[[0, 1], [0, 0]]], [5, 0], gamma=1, terminal=[1]).solve().values[0] == 5


@pytest.mark.parametrize(
    ("transitions", "rewards", "options", "message"),
    [
        (FOREST, PAY.T, {}, "do not fit"),
        (FOREST, PAY, {"layout": "quantecon"}, "do not fit quantecon"),
        (FOREST, PAY, PAIRS, "length L"),
        ([[[1, 0], [1]]], [0, 0], {}, "differ in length"),
        ([[[0, 1], [0, 0]]], [0, 0], {}, r"\(1, 0\) sum to 0"),
        ([[[0, 1], [0, 0.5]]], [0, 0], {}, r"\(1, 0\) sum to 1/2"),
        ([[[0, 1], [0, 1]]], [0, -np.inf], {}, "state 1 has no action"),
        ([[[0, 1], [0, 1]]], [np.nan, 0], {}, "finite"),
        ([[[0.5, 0.5], [0, 1]]], [[[-np.inf, 1], [0, 0]]], {}, "finite"),
        (FOREST, PAY, {"start": [0.5, 0.5]}, "2 masses"),
    ],
)
def test_faulty_arrays_are_refused_with_the_cause(transitions, rewards, options, message):
    with pytest.raises(InputError, match=message):
        MDP.from_arrays(transitions, rewards, gamma=0.5, **options)
