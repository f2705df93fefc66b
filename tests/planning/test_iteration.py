import planning_oracle as oracle
import pytest
from sympy import Max, Rational, symbols

from verify import MDP
from verify.api.working import Certificate
from verify.errors import InputError, Undecided
from verify.exact import ledger

TIED = MDP([("s", "a", "s", 0, 1), ("s", "b", "s", 0, 1)], gamma="1/2")
LOOP = MDP([("s", "stay", "s", 1, 1), ("s", "stop", "end", 3, 1)], gamma="1/2", terminal={"end"})
v = symbols("v")


@pytest.mark.parametrize(
    ("ties", "start", "evaluated", "period"),
    [
        ("retain", "a", "a", 0),
        ("retain", "b", "b", 0),
        ("switch", "a", "ab", 2),
        ("first", "a", "a", 0),
        ("first", "b", "ba", 0),
        ("last", "a", "ab", 0),
    ],
)
def test_each_tie_rule_on_the_tied_example(ties, start, evaluated, period):
    run = TIED.policy_iteration({"s": start}, ties)
    assert [policy["s"] for policy in run.policies] == list(evaluated)
    assert (run.evaluations, run.period, run.outcome) == (len(evaluated), period, "cycles" if period else "stops")
    assert run.greedy == [{"s": {"a", "b"}}] * len(evaluated)


def test_a_cycle_is_measured_without_the_steps_that_lead_to_it():
    mdp = MDP([("s", a, "s", int(a != "a"), 1) for a in "abcd"], gamma="1/2")
    run = mdp.policy_iteration(ties="switch")
    assert ([policy["s"] for policy in run.policies], run.period) == (list("abcd"), 3)
    assert [values["s"] for values in run.values] == [0, 2, 2, 2]


@pytest.mark.parametrize("seed", range(15))
def test_retention_improves_at_each_step_and_stops_at_the_optimum(seed):
    rows, gamma = oracle.random_rows(seed), Rational(3, 4)
    run = MDP(rows, gamma=gamma, terminal={"end"}).policy_iteration()
    expected = [oracle.values(rows, gamma, policy) for policy in run.policies]
    assert [{s: values[s] for s in run.policy} for values in run.values] == expected
    everything = [oracle.values(rows, gamma, policy) for policy in oracle.deterministic_policies(rows)]
    assert (run.outcome, expected[-1]) == ("stops", {s: max(one[s] for one in everything) for s in run.policy})


def test_a_run_leaves_its_trace():
    with ledger.recording() as recorded:
        TIED.policy_iteration(ties="switch")
    [certificate] = [working for working in recorded.workings if isinstance(working, Certificate)]
    assert certificate.lines() == [
        "pi_0(s) = a, V(s) = 0, greedy {a, b}",
        "pi_1(s) = b, V(s) = 0, greedy {a, b}",
        "pi_2 = pi_0: a cycle of period 2",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ties": "keep"}, 'no tie rule "keep". Use one of: retain'),
        ({"start": {"s": "c"}}, 'state "s" has no action "c"'),
        ({"start": {"u": "a"}}, 'no state "u"'),
        ({"start": "a"}, "starts from a mapping"),
        ({"start": {"s": {"a": "1/2", "b": "1/2"}}}, "one action a state"),
    ],
)
def test_a_bad_start_or_rule_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        TIED.policy_iteration(**arguments)


def test_the_backups_on_numbers():
    assert dict(LOOP.action_values({"s": 4})) == {("s", "stay"): 3, ("s", "stop"): 3}
    assert dict(LOOP.bellman({"s": 6})) == {"s": 4, "end": 0}
    assert [LOOP.greedy({"s": value})["s"] for value in (3, 4, 5)] == [{"stop"}, {"stay", "stop"}, {"stay"}]


def test_a_symbolic_backup_keeps_only_the_maximum_that_is_open():
    assert TIED.bellman({"s": v})["s"] == v / 2
    assert LOOP.bellman({"s": v})["s"] == Max(3, v / 2 + 1)
    assert MDP([("s", "a", "s", 0, 1), ("s", "b", "s", 1, 1)], gamma="1/2").bellman({"s": v})["s"] == v / 2 + 1
    with pytest.raises(Undecided):
        LOOP.greedy({"s": v})


@pytest.mark.parametrize("seed", range(20))
def test_backups_of_an_open_maximum_agree_with_the_same_backups_at_a_point(seed):
    rows, gamma = oracle.random_rows(seed), Rational(2, 3)
    actions = oracle.actions_of(rows)
    mdp = MDP(rows, gamma=gamma, terminal={"end"} & {row[2] for row in rows})
    m = mdp.under({s: row[0] for s, row in actions.items()})
    unknown = {s: symbols(f"v{s}") for s in actions}
    at = {s: Rational((7 * s + seed) % 9 - 4, 2) for s in actions}

    def best(values):
        return {s: max(oracle.action_value(rows, gamma, values, s, a) for a in row) for s, row in actions.items()}

    once = mdp.bellman(unknown)
    point = {unknown[s]: at[s] for s in actions}
    for s, row in actions.items():
        assert mdp.bellman(once)[s].subs(point) == best(best(at))[s]
        assert m.bellman(once)[s].subs(point) == oracle.action_value(rows, gamma, best(at), s, row[0])
        assert mdp.action_values(once)[s, row[-1]].subs(point) == oracle.action_value(rows, gamma, best(at), s, row[-1])


def test_a_float_beside_an_open_maximum_is_refused():
    entry = Max(v, 0) + 0.1
    for use in (lambda: LOOP.bellman({"s": entry}), lambda: LOOP.bellman({"s": 1}) * entry):
        with pytest.raises(InputError, match="is a float"):
            use()


def test_a_value_function_must_cover_the_states():
    with pytest.raises(InputError, match='leaves out state "s"'):
        LOOP.bellman({})
    with pytest.raises(InputError, match="maps each state to its value"):
        LOOP.bellman([1, 0])
