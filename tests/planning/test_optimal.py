import random
import subprocess
import sys
from fractions import Fraction

import gymnasium
import peers
import planning_oracle as oracle
import pytest
import sympy
import workloads
from ours import meets_bellman_equation
from sympy import Rational, Symbol

from verify import MDP
from verify.errors import InputError, Undecided
from verify.planning import optimal

HALF = Fraction(1, 2)


@pytest.fixture(params=["exact", "guided"])
def either_route(request, monkeypatch):
    monkeypatch.setattr(optimal, "GUIDED_FROM", 1 if request.param == "guided" else 10**9)


def solved(rows, gamma, terminal=("end",)):
    return MDP(rows, gamma=gamma, terminal=terminal).solve()


@pytest.mark.usefixtures("either_route")
class TestKnownCases:
    def test_two_equal_rooms_tie(self):
        rows = [(0, room, room, 0, 1) for room in (1, 2)]
        rows += [(room, "stay", t, 1, p) for room in (1, 2) for t, p in ((room, "3/10"), (0, "7/10"))]
        solution = solved(rows, HALF, ())
        assert dict(solution.values) == {0: Rational(20, 27), 1: Rational(40, 27), 2: Rational(40, 27)}
        assert solution.greedy[0] == {1, 2}

    def test_frozen_lake(self):
        solution = MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), gamma="99/100").solve()
        assert solution.values[0] == Rational(868292016472811700, 1601938145778704383)
        assert solution.greedy[6] == {0, 2}

    def test_the_gamblers_ties_are_exact(self):
        rows, gamma, _, terminal = workloads.gambler(100)
        solution = solved(rows, gamma, terminal)
        assert solution.values[50] == Rational(2, 5)
        assert (solution.greedy[51], solution.greedy[64]) == ({1, 49}, {11, 14, 36})
        assert sum(len(stakes) > 1 for stakes in solution.greedy.values()) == 72

    def test_a_first_action_that_never_ends_is_no_obstacle(self):
        solution = solved([("s", "wait", "s", -1, 1), ("s", "go", "end", -1, 1)], 1)
        assert (solution.values["s"], solution.policy) == (-1, {"s": "go"})

    def test_the_policy_ends_although_idling_is_greedy(self):
        solution = solved([("s", "idle", "s", 0, 1), ("s", "go", "end", 1, HALF), ("s", "go", "end", 0, HALF)], 1)
        assert (solution.greedy["s"], solution.policy["s"]) == ({"idle", "go"}, "go")

    def test_idling_for_nothing_does_not_beat_paying_to_end(self):
        assert solved([("s", "idle", "s", 0, 1), ("s", "go", "end", -3, 1)], 1).values["s"] == -3

    def test_negative_rewards(self):
        rows = [(s, "go", t, -10, p) for s in (0, 1) for t, p in ((1 - s, "9/10"), ("end", "1/10"))]
        assert solved(rows, 1).values[0] == -100

    def test_states_from_which_no_policy_ends_are_named(self):
        rows = [
            ("s", "a", "end", 0, 1),
            ("s", "b", "pit", 0, 1),
            ("pit", "a", "hole", 0, 1),
            ("hole", "a", "pit", 0, 1),
        ]
        with pytest.raises(InputError, match=r'none ends from the states \{"pit", "hole"\}'):
            solved(rows, 1)

    def test_a_loop_that_earns_without_bound_is_named(self):
        rows = [(s, "quit", "end", 0, 1) for s in "suv"]
        rows += [("s", "on", "u", 0, 1), ("u", "on", "v", 3, 1), ("v", "on", "u", -2, 1)]
        with pytest.raises(InputError, match=r'loop through the states \{"u", "v"\} earns without bound'):
            solved(rows, 1)

    def test_the_gridworld_of_sutton_and_barto(self):
        def step(y, x, dy, dx):
            if (y, x) in ((0, 1), (0, 3)):
                return ((4, 1), 10) if x == 1 else ((2, 3), 5)
            return ((y + dy, x + dx), 0) if 0 <= y + dy < 5 and 0 <= x + dx < 5 else ((y, x), -1)

        moves = [(0, 1), (1, 0), (0, -1), (-1, 0)]
        rows = [((y, x), move, *step(y, x, *move), 1) for y in range(5) for x in range(5) for move in moves]
        mdp = MDP(rows, gamma="9/10")
        assert mdp.solve().values[0, 1] == Rational(1000000, 40951)
        uniform = {state: dict.fromkeys(moves, "1/4") for state in mdp.states}
        assert Rational(875, 100) <= mdp.under(uniform).values[0, 1] < Rational(885, 100)

    def test_the_forest(self):
        rows = [(s, "wait", t, 4 * (s == 2), p) for s in range(3) for t, p in ((0, "1/10"), (min(s + 1, 2), "9/10"))]
        rows += [(s, "cut", 0, s, 1) for s in range(3)]
        assert list(solved(rows, "9/10", ()).values.values()) == [Rational(n, 250) for n in (6561, 7371, 8371)]

    def test_a_gap_of_ten_to_the_minus_fifty_is_no_tie(self):
        rows = [("s", "a", "s", 1, 1), ("s", "b", "s", 1 + Fraction(1, 10**50), 1), ("s", "c", "s", 1, 1)]
        solution = solved(rows, HALF, ())
        assert (solution.greedy["s"], solution.values["s"]) == ({"b"}, 2 + Rational(2, 10**50))

    def test_rewards_past_the_range_of_floats(self):
        for scale in (Fraction(10**400), Fraction(10**308), Fraction(1, 10**400)):
            solution = solved([("s", "a", "s", scale, 1), ("s", "b", "end", 9 * scale, 1)], "9/10")
            assert (solution.greedy["s"], solution.values["s"]) == ({"a"}, 10 * scale)

    def test_a_model_with_only_an_end(self):
        assert dict(solved([], 1).values) == {"end": 0}

    @pytest.mark.parametrize("seed", range(60))
    def test_random_models_match_the_best_of_all_policies(self, seed):
        gamma = [Rational(1), Rational(1), Rational(2, 3), Rational(0)][seed % 4]
        rows = oracle.random_rows(seed, (-2, -1, 0, 0) if seed % 4 == 0 else (-2, -1, 0, 0, 1))
        ending = [v for policy in oracle.deterministic_policies(rows) if (v := oracle.values(rows, gamma, policy))]
        if not ending:
            with pytest.raises(InputError, match="none ends"):
                solved(rows, gamma)
            return
        best = {s: max(v[s] for v in ending) for s in ending[0]}
        q = {(s, a): oracle.action_value(rows, gamma, best, s, a) for s, a, *_ in rows}
        if any(value > best[s] for (s, _), value in q.items()):
            with pytest.raises(InputError, match="without bound"):
                solved(rows, gamma)
            return
        solution = solved(rows, gamma)
        assert dict(solution.values) == {**best, "end": 0}
        assert solution.greedy == {s: {a for u, a in q if u == s and q[u, a] == best[s]} for s in best}
        assert oracle.values(rows, gamma, solution.policy) == best


@pytest.mark.parametrize(
    ("family", "size"), [("garnet", 12), ("lake", 6), ("queue", 230), ("gambler", 70), ("layers", 3), ("episodic", 20)]
)
@pytest.mark.parametrize("seed", [1, 2])
def test_storm_finds_the_same_optimum(family, size, seed):
    rows, gamma, start, terminal = workloads.FAMILIES[family](size, seed)
    assert solved(rows, gamma, terminal).values[start] == peers.storm_optimal(rows, gamma, start, terminal)[1]


@pytest.mark.parametrize(
    ("family", "size", "gamma"),
    [
        ("lake", 17, Fraction(99, 100)),
        ("lake", 14, Fraction(1, 10**30)),
        ("garnet", 101, 1 - Fraction(1, 10**30)),
        ("queue", 230, 1 - Fraction(1, 10**30)),
        ("queue", 230, Fraction(2**70, 2**70 + 3**40)),
    ],
    ids=["plain", "next to 0", "next to 1", "banded and next to 1", "past 64 bits"],
)
def test_large_models_meet_the_bellman_equation_at_any_gamma(family, size, gamma):
    rows, _, _, terminal = workloads.FAMILIES[family](size, 3)
    assert meets_bellman_equation(rows, gamma, terminal, solved(rows, gamma, terminal).values)


def test_the_independent_bellman_check_notices_a_wrong_value():
    rows = [("s", "a", "s", 1, 1), ("s", "b", "s", 0, 1)]
    assert [meets_bellman_equation(rows, HALF, (), {"s": Rational(v)}) for v in (0, 2, 3)] == [False, True, False]


def test_values_below_the_smallest_double_still_choose_the_action():
    length = 1500
    rows = [(s, "back", max(s - 1, 0), 0, 1) for s in range(length)]
    rows += [(s, "on", s + 1, int(s == length - 1), 1) for s in range(length)]
    solution = solved(rows, "1/4", {length})
    assert solution.values[0] == Rational(1, 4 ** (length - 1))
    assert set(solution.greedy.values()) == {frozenset({"on"})}


def test_a_river_is_swum_upstream_from_where_that_pays():
    size, gamma = 600, Fraction(995, 1000)
    rows = [(s, "drift", max(s - 1, 0), Fraction(int(s == 0), 200), 1) for s in range(size)]
    strokes = {1: Fraction(35, 100), 0: Fraction(60, 100), -1: Fraction(5, 100)}
    rows += [
        (s, "swim", min(max(s + d, 0), size - 1), s // (size - 1), p) for s in range(size) for d, p in strokes.items()
    ]
    solution = solved(rows, gamma, ())
    assert meets_bellman_equation(rows, gamma, (), solution.values)
    assert (solution.policy[0], solution.policy[size - 1]) == ("drift", "swim")


@pytest.mark.usefixtures("either_route")
def test_an_expected_length_of_two_to_the_two_hundred():
    """A run of n heads takes 2^(n + 1) - 2 tosses of the fair coin, and longer with the other."""
    coins = {"poor": Fraction(1, 3), "fair": HALF}
    rows = [(s, a, t, -1, q) for s in range(220) for a, p in coins.items() for t, q in ((s + 1, p), (0, 1 - p))]
    solution = solved(rows, 1, {220})
    assert (solution.values[0], set(solution.policy.values())) == (2 - 2**221, {"fair"})


def test_the_order_of_the_rows_does_not_change_the_solution():
    rows, gamma, _, terminal = workloads.lake(8)
    first, second = (solved(table, gamma, terminal) for table in (rows, random.Random(0).sample(rows, len(rows))))
    assert (dict(first.values), first.greedy) == (dict(second.values), second.greedy)


def test_irrational_rewards_are_compared_exactly():
    solution = solved([("s", "a", "end", "141421356237/50000000000", 1), ("s", "b", "s", sympy.sqrt(2), 1)], HALF)
    assert (solution.policy["s"], solution.values["s"]) == ("b", 2 * sympy.sqrt(2))


def test_a_policy_that_is_best_for_every_gamma_is_found_with_its_conditions():
    g = Symbol("g")
    solution = solved([("s", "stop", "end", 1, 1), ("s", "stay", "s", 1, 1)], g)
    assert (solution.policy["s"], sympy.cancel(solution.values["s"] - 1 / (1 - g))) == ("stay", 0)
    assert sympy.Lt(g, 1) in solution.conditions
    # At 0 the two actions tie.
    assert [all(c.subs(g, value) for c in solution.conditions) for value in (HALF, 0)] == [True, False]


def test_an_optimum_that_depends_on_a_symbol_is_undecided():
    with pytest.raises(Undecided, match='better in state "s" depends on the symbols'):
        solved([("s", "a", "end", Symbol("r"), 1), ("s", "b", "end", 1, 1)], HALF)


def test_a_tiny_rational_model_loads_no_heavy_library():
    program = """
import sys
from verify.model.build import build_law
from verify.model.model import build_model
from verify.planning.optimal import solve
rows = [(s, a, t, s + a, "1/2") for s in (0, 1) for a in (0, 1) for t in (0, 1)]
print(solve(build_model(build_law(rows), "1/2")).values[1], sorted({"sympy", "numpy", "scipy"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "7/2 []\n"


@pytest.mark.parametrize("size", [2, 3])
def test_a_symbolic_cycle_ranks_its_actions_whatever_the_sign_of_its_determinant(size):
    g = 1 / (2 - Symbol("x"))
    rows = [(s, a, (s + 1) % size, reward, 1) for s in range(size) for a, reward in (("poor", 0), ("rich", 1 + s))]
    mdp, rich = MDP(rows, gamma=g), dict.fromkeys(range(size), "rich")
    assert mdp.solve().policy == rich and mdp.policy_iteration(rich).policies == [rich]
    assert sympy.cancel(mdp.solve().values[0] * (1 - g**size) - sum((1 + s) * g**s for s in range(size))) == 0


def test_the_values_of_one_model_are_read_by_name_in_another():
    rows, gamma, _, _ = workloads.garnet(30)
    solution = solved(rows, gamma, ())
    assert MDP(rows[::-1], gamma=gamma).greedy(solution.values) == solution.greedy
