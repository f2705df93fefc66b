"""Tables, unknown functions, and what is said about a faulty estimator."""

import pickle

import pytest
import sympy
from path_oracle import bandit, loop, over, process, x, y
from sympy import Eq, Piecewise, Product, Rational, Sum, Symbol

from verify import InputError
from verify.api.working import Certificate
from verify.exact import ledger
from verify.notation import A, G, R, S, T, gamma, k, psi, t, table


def test_flat_and_nested_tables_agree_and_are_mappings():
    flat, nested = table({("s", "a"): 3, ("s", "b"): "1/2"}), table({"s": {"a": 3, "b": "1/2"}})
    assert dict(flat) == dict(nested) == {("s", "a"): 3, ("s", "b"): Rational(1, 2)}
    assert loop().expect(over(t, nested(S[t], A[t]))) == Rational(7, 2)
    assert loop().expect(over(t, flat(S[t], "a"))) == 6


def test_a_table_keeps_the_values_that_it_was_made_with():
    values, m = {"s": 1}, loop()
    before = table(values)
    values["s"] = 2
    assert [m.expect(f(S[0])) for f in (before, table(values))] == [1, 2]


def test_parameters_and_gamma_in_a_table_take_the_values_of_the_process():
    assert loop().expect(x * table({"s": x + gamma})(S[0])) == Rational(1, 2)
    assert loop().expect(table(loop(gamma=gamma, at={}).values)(S[0])) == Rational(2, 3)


def test_after_the_end_the_state_stays_and_a_table_of_actions_is_zero():
    actions = {("s", "a"): 3, ("s", "b"): 5}
    assert bandit().expect(table({"s": 1, "end": 7})(S[4])) == 7
    assert bandit().expect(table({"s": 1})(S[4])) == 0
    assert bandit().expect(table(actions)(S[1], A[1])) == 0
    assert bandit().expect(Product(table(actions, after=1)(S[t], A[t]), (t, 0, 2))) == 4


@pytest.mark.parametrize("horizon", [None, 3])
def test_an_entry_that_is_multiplied_by_zero_is_not_needed(horizon):
    e = over(t, R[t + 1] * table({("s", "a"): 3})(S[t], A[t]))
    assert loop(horizon=horizon).expect(e) == (3 if horizon is None else Rational(21, 8))
    assert [path.value(e) for path in loop().shortest_trajectories(2)] == [0, 3]


def test_an_entry_is_not_needed_for_a_state_that_cannot_occur_at_that_time():
    m = process([("s", "a", "u", 1, 1), ("s", "b", "end", 0, 1), ("u", "a", "end", 0, 1)])
    assert m.expect(table({"s": 3})(S[0])) == 3


def test_a_truncated_state_is_not_terminal_for_a_table():
    m = process([("s", "a", "u", 1, 1), ("s", "b", "end", 0, 1), ("u", "a", "end", 0, 1)], horizon=1)
    with pytest.raises(InputError, match=r'no entry for \("u"\)'):
        m.expect(table({"s": 1})(S[T]))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (over(t, table({("s", "a"): 1}, "Q")(S[t], A[t])), r'table Q has no entry for \("s", "b"\)'),
        (table({"s": 1, "End": 2})(S[T]), 'misspelt as "End"'),
        (Product(table({("s", "a"): 1, ("s", "b"): 1})(S[t], A[t]), (t, 0, 2)), "after=1"),
        (over(t, R[t]), "before the start"),
        (over(t, Product(1 + R[k + 1], (k, t - 1, t))), "before the start"),
        (Product(2 + R[k + 1], (k, -1, -1)), "before the start"),
        (Product(2 + R[k + 1], (k, -1, 0)), "before the start"),
        (over(t, (1 - R[t + 1]) * R[t + 1] / (1 - R[t + 1] ** 2)), "divides by zero"),
        (over(t, 0.5**t), r"float 0.5.*Rational\(1, 2\)"),
        (0.5, "float"),
        (R[t + 1], "no Sum or Product runs over"),
        (t * G[0], "index t is used outside"),
        (over(t, gamma**t * over(k, Piecewise((R[k + 1], k < t), (0, True)))), "SymPy lifts a Piecewise"),
        (over(t, psi[t] * over(t, Piecewise((R[t + 1], R[t + 1] > 0), (0, True)))), "SymPy lifts a Piecewise"),
        (over(t, gamma**t * Product(Piecewise((2, R[t + 1] > 0), (1, True)), (t, 0, 2))), "SymPy lifts a Piecewise"),
        (over(t, Eq(R[t + 1], 0)), "KroneckerDelta"),
        (Product(Eq(R[t + 1], R[t + 2]), (t, 0, T - 1)), "KroneckerDelta"),
        (psi[0] * psi[1], "multiplies vector scores"),
        (psi[0, y], "no score for y"),
        (Symbol("gamma", positive=True) * T, "two different symbols are named gamma"),
        (psi[0, Symbol("x", real=True)], "two different symbols are named x"),
        (over(t, R[t + 1] / R[t + 2]), "divides by zero"),
        (over(t, S[t]), "as a number"),
        (sympy.sin(G[0]), "sin.* is not supported"),
        (table({"s": 1}), "apply the table"),
        ("G[0]", "not an estimator"),
    ],
)
def test_a_faulty_estimator_is_refused_with_the_cause(estimator, message):
    with pytest.raises(InputError, match=message):
        loop().expect(estimator)


@pytest.mark.parametrize("value", [A[t], S[0], R[t + 1], table({"s": 1})(S[t])])
@pytest.mark.parametrize("other", ["a", 0, ("row", 1), S[t + 1]])
def test_python_equality_is_not_taken_for_an_indicator(value, other):
    for compare in (lambda: value == other, lambda: other != value, lambda: value in (other,)):
        with pytest.raises(InputError, match="For an indicator"):
            compare()
    assert value == value.func(*value.args)


@pytest.mark.parametrize(("index", "other"), [(t, 0), (t, T - 1), (t, 2 * k), (t, T // 2), (R[t], gamma), (T, 1)])
def test_python_equality_of_times_is_not_taken_for_an_indicator(index, other):
    for compare in (lambda: index == other, lambda: index != other, lambda: 1 if index else 0):
        with pytest.raises(InputError, match="For an indicator"):
            compare()


def test_brackets_of_the_wrong_kind_work_on_a_table_and_are_named_on_a_time():
    V, Q = table({"s": 3}), table({"s": {"a": 1, "b": 2}})
    assert loop().expect(V[S[0]] * Q[S[0], A[0]]) == Rational(9, 2)
    with pytest.raises(InputError, match=r"as in G\[t\]"):
        G(t)


def test_a_division_that_happens_only_after_the_end_is_no_fault():
    assert process([("s", "a", "s", 2, 1), ("s", "b", "end", 4, 1)]).expect(over(t, 1 / R[t + 1])) == Rational(3, 4)


def test_a_float_in_a_table_is_refused():
    with pytest.raises(InputError, match=r"table V for 's'.*float"):
        table({"s": 0.1}, "V")


def test_there_is_no_score_on_the_edge_of_the_support():
    with pytest.raises(InputError, match="no score or gradient"):
        loop(at={x: 0}).expect(psi[0])


def test_an_inner_index_may_shadow_an_outer_one():
    assert loop().expect(Sum(R[t + 1] * Sum(1, (t, 0, 2)), (t, 0, T - 1))) == 3


def test_unknown_functions_and_policies_share_no_symbol():
    m = process([("s", "a", "s", Symbol("b_s"), 1), ("s", "b", "end", 0, 1)])
    first, second, by_action = m.any_function(), m.any_function(ends=0), m.any_function("q", actions=True)
    assert len({first["s"], first["end"], second["s"], Symbol("b_s"), *by_action.values()}) == 6
    assert (str(first["s"]), second["end"]) == ("b_s'", 0)
    assert m.expect(by_action(S[0], A[0])) == sympy.factor(by_action["s", "a"] + by_action["s", "b"]) / 2
    assert set(m.any_policy("x").parameters).isdisjoint(m.any_policy("x").parameters)


def test_an_estimator_with_a_table_is_typeset_but_does_not_survive_a_pickle():
    estimator = table({"s": 1}, "V")(S[0])
    assert sympy.latex(estimator) == r"V\left({S}_{0}\right)"
    with pytest.raises(InputError, match="lost its values"):
        loop().expect(pickle.loads(pickle.dumps(estimator)))


def test_a_result_carries_its_label_and_a_certificate():
    with ledger.recording() as recorded:
        source = loop().expect(over(t, psi[t] * G[t] * table({"s": 1}, "V")(S[t]))).source
    assert source.label == "E[sum of psi[t] G[t] V(S[t])]"
    (certificate,) = (working for working in recorded.workings if isinstance(working, Certificate))
    assert any('{"s"}' in line and "converges" in line for line in certificate.lines())
