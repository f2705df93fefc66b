import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from sympy import Rational, Symbol

from verify import MDP, Policy
from verify.errors import InputError, RowError

GOOD = ("s", "a", "end", 0, 1)
p = Symbol("p")


def mdp(rows, **options):
    return MDP(rows, **{"gamma": 1, "terminal": {"end"}, **options})


@pytest.mark.parametrize("seed", range(40))
def test_rows_in_any_order_and_spelling_give_the_same_law(seed):
    rng = random.Random(seed)
    states = [0, "one", (2, 2), None, frozenset()][: rng.randint(1, 5)]
    rows = [
        (s, a, rng.choice([*states, "end"]), Fraction(rng.randrange(3), 2), Fraction(share, 4))
        for s in states
        for a in rng.sample("abc", rng.randint(1, 3))
        for share in rng.choice([[4], [1, 3], [0, 2, 2], [1, 1, 1, 1]])
    ]
    rows += [("end", "a", "end", Fraction(0), Fraction(1))] * (seed % 3 == 0)
    if seed % 2:
        rng.shuffle(rows)
    expected, actions = Counter(), {}
    for s, a, t, r, mass in rows:
        if s != "end":
            expected[s, a, t, Rational(r)] += mass
            actions.setdefault(s, {})[a] = None
    ways = rng.sample([Fraction, str, float, Rational, lambda x: Decimal(float(x))], rng.randint(1, 3))
    model = mdp([(s, a, t, rng.choice(ways)(r), rng.choice(ways)(mass)) for s, a, t, r, mass in rows])
    assert {row[:4]: row[4] for row in model.rows} == +expected
    assert len(model.rows) == len(+expected)
    assert [(s, model.actions(s)) for s in model.states] == [*((s, tuple(a)) for s, a in actions.items()), ("end", ())]


@pytest.mark.parametrize(
    ("rows", "message", "place"),
    [
        ([GOOD, *(("u", "b", "end", 0, m) for m in (0.45, 0.9, 0.45))], r'\("u", "b"\) sum to 9/5, not 1', (1, 4)),
        ([("u", "b", "s", 0, "0.5"), GOOD, ("u", "b", "u", 0, "0.499")], "999/1000, not 1. For a third", (0, 4)),
        ([GOOD, ("s", "b", "s", 0, 2), ("s", "b", "end", 0, -1)], r'\("s", "b"\) has the negative mass -1', (2, 4)),
        ([GOOD, ("s", "b", "end", 0, 0)], "sum to 0, not 1", (1, 4)),
        ([GOOD, ("s", "b", "s", 0, p), ("s", "b", "end", 0, p)], r"sum to 2\*p, not 1", (1, 4)),
        ([GOOD, ("s", "b", "edn", 0, 1)], 'next state "edn" has no rows.*Did you mean "end"', (1, 2)),
        ([GOOD, ("end", "a", "end", 1, 1)], 'terminal state "end" has a row that pays', (1, 0)),
        ([GOOD, ("end", "a", "s", 0, 1)], 'terminal state "end" has a row', (1, 0)),
        ([GOOD, ([0, 1], "a", "end", 0, 1)], r"the state \[0, 1\] is not hashable", (1, 0)),
        ([GOOD, ("s", {}, "end", 0, 1)], "the action {} is not hashable", (1, 1)),
        ([GOOD, ("s", "b", (0, [1]), 0, 1)], "the next state .* is not hashable", (1, 2)),
        ([GOOD, ("s", "b", "end", 2**0.5, 1)], r'the reward of \("s", "b"\): the float 1.414', (1, 3)),
        ([GOOD, ("s", "b", "end", float("nan"), 1)], "not a finite number", (1, 3)),
        ([GOOD, ("s", "b", "end", [1], 1)], r"\[1\] is not a number", (1, 3)),
        ([GOOD, ("s", "b", "end", 0, True)], r'the probability of \("s", "b"\): True is not a number', (1, 4)),
        ([GOOD, ("s", "b", "end", 1)], "is not a row of the form", (1, None)),
        ([GOOD, "sbe01"], "is not a row of the form", (1, None)),
        ([dict(zip("abcde", GOOD))], "is not a row of the form", (0, None)),
    ],
)
def test_a_faulty_row_is_named_with_its_place(rows, message, place):
    with pytest.raises(RowError, match=message) as caught:
        mdp(rows)
    assert (caught.value.row, caught.value.column) == place


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {"terminal": ()}, "no rows"),
        (None, {}, "a model is a list of rows"),
        ("model.csv", {}, "a model is a list of rows"),
        ([GOOD], {"gamma": "11/10"}, "between 0 and 1"),
        ([GOOD], {"gamma": -1}, "between 0 and 1"),
        ([GOOD], {"start": "u"}, 'no state "u"'),
        ([GOOD], {"start": ["s"]}, "no state"),
        ([GOOD], {"start": {"s": "1/2"}}, "start masses sum to 1/2"),
        ([GOOD], {"terminal": [["end"]]}, "not hashable"),
    ],
)
def test_a_faulty_model_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        mdp(rows, **options)


def test_floats_that_were_computed_stand_for_the_plain_numbers_next_to_them():
    masses = [0.9 * (1 / 16)] * 16 + [(1 - 0.9) * (1 / 16)] * 16
    model = mdp([("s", "a", "end", reward, mass) for reward, mass in enumerate(masses)])
    assert [row[4] for row in model.rows] == [Rational(9, 160)] * 16 + [Rational(1, 160)] * 16


def test_rows_may_come_from_an_array_or_a_generator():
    table = np.array([[0, 0, 1, 5, 1], [0, 1, 0, 1, 1]])
    for rows in (table, map(list, table)):
        assert mdp(rows, gamma="1/2", terminal={1}).solve().values[0] == 5


def test_one_terminal_state_needs_no_set_even_if_it_is_a_tuple():
    for end in ("end", 7, (3, 3)):
        assert mdp([("s", "a", end, 0, 1)], terminal=end).terminal == {end}


def test_a_symbolic_mass_that_becomes_zero_drops_out():
    model = mdp([("s", "a", "s", 0, p), ("s", "a", "end", 1, 1 - p)], start="s")
    assert (model.under({}).J, model.at({p: 1}).rows) == (1, [("s", "a", "s", 0, 1)])
    assert model.at({p: 1}).under({}).J == 0


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, 'leaves out state "s"'),
        ({"s": "c"}, 'state "s" has no action "c"'),
        ({"s": ["a"]}, 'state "s".*not hashable'),
        ({"s": "a", "u": "a"}, 'no state "u"'),
        ({"s": {"a": "1/2", "b": "1/3"}}, 'state "s" sum to 5/6'),
        ({"s": {"a": 2, "b": -1}}, 'state "s" give "b" the negative value -1'),
    ],
)
def test_a_faulty_policy_is_named_with_its_state(table, message):
    with pytest.raises(InputError, match=message):
        mdp([GOOD, ("s", "b", "end", 1, 1)]).under(Policy(table))


@pytest.mark.parametrize(
    ("mass", "words"), [(1 - Fraction(1, 10**5000), "about 1 - 1.00e-5000, not 1"), ((1 + p) ** 99, r"\.\.\., not 1")]
)
def test_a_long_total_is_shortened(mass, words):
    with pytest.raises(RowError, match=words) as caught:
        mdp([("s", "a", "end", 0, mass)])
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize("more", [{"policy": {"s": "a"}}, {"horizon": 0}])
def test_a_table_cannot_be_asked_to_hold_a_policy_or_a_horizon(tmp_path, more):
    with pytest.raises(InputError, match=r"as a \.toml file"):
        mdp([GOOD]).save(tmp_path / "m.csv", **more)
    assert not list(tmp_path.iterdir())
