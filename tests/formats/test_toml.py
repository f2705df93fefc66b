import random

import numpy as np
import pytest
import sympy
from sympy import Rational, Symbol

from verify import MDP, InputError, Policy
from verify.errors import VerifyError
from verify.formats import csv, toml

LOOP = """\
gamma = "1/2"
start = "s"
terminal = ["end"]
rows = [
  ["s", "stay", "s", 1, 1], # a "comment" [
  ["s", "stop", "end", 0, 1],
]
[policy]
s = { stay = "x", stop = "1 - x" }
[at]
x = "1/2"
"""
FORMAT_1 = """\
# Files like this one have been saved by users. It must always open.
format = 1
gamma = "g"
start = { 1 = "1/3", '"1"' = "2/3" }
terminal = [[0, "end"]]
horizon = 2
symbols = ["g"]
nonzero = ["1 + g"]
rows = [
  [1, 0, "1", 3, 1],
  ["1", "go", [0, "end"], "sqrt(4)", 1],
  ["1", [true], "1", 0, 1],
]
[policy]
'"1"' = { go = "lambda", "(True,)" = "1 - lambda" }
[at]
lambda = 0.25
[assumptions]
g = { real = true }
"""
x = Symbol("x")


@pytest.fixture
def load(tmp_path):
    def read(text, **options):
        (tmp_path / "model.toml").write_text(text, encoding="utf-8")
        return MDP.load(tmp_path / "model.toml", **options)

    return read


@pytest.fixture
def reopened(tmp_path):
    def reopen(mdp, *more):
        mdp.save(tmp_path / "saved.toml", *more)
        return MDP.load(tmp_path / "saved.toml")

    return reopen


def test_a_file_brings_its_policy_and_point(load):
    m = load(LOOP).under()
    assert (m.J, m.gradient[x]) == (Rational(2, 3), Rational(16, 9))


def test_the_first_format_still_opens_whole(load):
    m, g = load(FORMAT_1).under(), Symbol("g", real=True)
    # From 1: 3, then 2 with chance 1/4. From "1": two tries at that.
    assert sympy.expand(m.J) == (3 + g / 2) / 3 + (Rational(1, 2) + 3 * g / 8) * 2 / 3
    assert m.mdp.terminal == {(0, "end")}


def test_arguments_replace_what_the_file_says(load):
    mdp = load(LOOP, gamma=0.9, start="end")
    assert (mdp.gamma, mdp.start) == (Rational(9, 10), {"end": 1})


def test_a_point_with_no_policy_goes_into_the_model(load):
    mdp = load('gamma = "g"\nrows = [["s", "a", "s", "2*g", 1]]\n[at]\ng = 0.75\n')
    assert mdp.solve().values["s"] == 6
    with pytest.raises(InputError, match="no policy"):
        mdp.under()


def test_a_bare_float_follows_the_rule_for_floats(load):
    mdp = load("gamma = 0.33333333333333337\nrows = [[0, 0, 0, 1e-400, 1.0]]")
    assert (mdp.gamma, mdp.rows[0][3]) == (Rational(1, 3), Rational(1, 10**400))
    assert mdp.changes == ("read 0.33333333333333337 as 1/3.",)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('gamma = "1/2"', "format = 2\nnews = 1", "line 1.*format 2.*Upgrade"),
        ('gamma = "1/2"', "gamma = 1/2", "line 1, column 10.*quotes"),
        ('gamma = "1/2"', "gamma = 2", "line 1.*between 0 and 1"),
        ('gamma = "1/2"', "", "no discount"),
        ('gamma = "1/2"', "gama = 1", 'line 1.*Did you mean "gamma"'),
        ('gamma = "1/2"', "horizon = -1", "line 1.*negative"),
        ('gamma = "1/2"', "gamma = " + "[" * 5000, "nested"),
        ('gamma = "1/2"', "a." * 50_000 + "a = 1", "nested"),
        ('start = "s"', "start = 0x" + "f" * 5000, "too long"),
        ('start = "s"', "start = " + "9" * 5000, "too long"),
        ('start = "s"', 'start = "z"', 'line 2.*no state "z"'),
        ('start = "s"', "start = { s = 0.5 }", "line 2.*sum to 1/2"),
        ('"end", 0, 1', '"ned", 0, 1', 'line 6.*"ned"'),
        ('"end", 0, 1', '"end", 0', "line 6.*five"),
        ('"end", 0, 1', '"end",\n0,\ntrue', "line 8.*probability.*True"),
        ('"end", 0, 1', '"end", 2027-01-02 10:00:00, 1', "line 6.*2027-01-02"),
        ('"end", 0, 1', '"end", nan, 1', "line 6.*finite"),
        ('"end", 0, 1', '"end", 3.141592653589793, 1', "line 6.*--round"),
        ('"end", 0, 1', '"end", "y", 1', 'line 6.*no symbol "y"'),
        ('"end", 0, 1', '"end", "x.__class__", 1', "line 6.*not a number"),
        ('"end", 0, 1', '"end", "1/(2*x - 1)", 1', "divides by zero"),
        ('"end", 0, 1', "0.5, 0, 1", "line 6.*not a name"),
        ('stop = "1 - x"', 'stpo = "1 - x"', 'line 9.*Did you mean "stop"'),
        ('stop = "1 - x"', 'stop = "x"', "line 9.*sum to 2"),
        ('stay = "x"', 'stay = "x*(2*x - 1)/(2*x - 1)"', "divides by zero"),
        ('s = { stay = "x", stop = "1 - x" }', "", 'line 8.*leaves out state "s"'),
        ("[at]", "horizon = 3\n[at]", "line 10.*Move it above"),
        ('x = "1/2"', 'x = "1/2"\nhorizon = 3', "line 12.*Move it above"),
        ('x = "1/2"', "x = 2", "line 10.*negative"),
        ('start = "s"', 'nonzero = ["x - x"]', "line 2.*is 0"),
        ('start = "s"', 'nonzero = ["2*x - 1"]', "divides by zero"),
        ("[at]", "[assumptions]\ny = { real = true }\n[at]", 'line 11.*no symbol "y"'),
        ("[at]", '[assumptions]\nx = "real"\n[at]', "line 11.*true or false"),
        ("[at]", "[assumptions]\nx = { postive = true }\n[at]", 'line 11.*Did you mean "positive"'),
        ("[at]", "[assumptions]\nx = { odd = true, even = true }\n[at]", "line 11.*contradict"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_file_is_refused_with_its_line_and_cause(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(LOOP.replace(old, new))


def test_names_keep_their_types_even_where_their_texts_collide(reopened):
    rng = random.Random(1)
    names = [1, "1", '"1"', (1,), "(1,)", (0, ("a", 2)), (), -7, 'q"\\\n\x7f\0', "状態 🙂", "a.b", "rows", False]
    for _ in range(20):
        states, actions = rng.sample(names, 8), rng.sample(names, 5)
        rows = [(s, a, rng.choice(states), Rational(rng.randint(-9, 9), 7), 1) for s in states[1:] for a in actions]
        start = {states[1]: Rational(1, 3), states[2]: Rational(2, 3)}
        family = {s: dict(zip(rng.sample(actions, 2), (x, 1 - x))) for s in states[1:]}
        back = reopened(MDP(rows, gamma="9/10", start=start, terminal=states[:1]), Policy(family, {x: "1/5"}), 4)
        assert (back.rows, back.start, back.terminal) == (rows, start, {states[0]})
        assert (back.policy.family, back.policy.point, back.horizon) == (family, {x: Rational(1, 5)}, 4)


def test_a_name_that_toml_has_no_form_for_is_saved_as_a_text_of_its_own(reopened):
    rows = [(None, np.int64(3), "None", 1, 1), ("None", 0.5, None, 0, 1)]
    assert reopened(MDP(rows, gamma=0)).rows == [('"None"', 3, "None", 1, 1), ("None", "0.5", '"None"', 0, 1)]


def test_symbols_that_a_formula_could_not_tell_apart_stay_apart(reopened):
    symbols = [x, Symbol("x", positive=True), Symbol("pi"), Symbol("pi(a | s)"), Symbol("1"), Symbol("exp")]
    reward = sympy.pi + sum((i + 2) * symbol for i, symbol in enumerate(symbols))
    back = reopened(MDP([("s", "a", "s", reward, 1)], gamma=0)).rows[0][3]
    assert sorted(back.coeff(symbol) for symbol in back.free_symbols) == [2, 3, 4, 5, 6, 7]
    assert back.has(sympy.pi)


def test_a_symbol_keeps_its_assumptions(reopened):
    p, n = Symbol("p", real=True), Symbol("n", integer=True, negative=False)
    mdp = MDP([("s", "a", "end", n, 1), ("s", "b", "end", 0, 1)], gamma=1, start="s", terminal="end")
    assert reopened(mdp, Policy({"s": {"a": p, "b": 1 - p}}, at={p: "1/3"})).under().gradient[p] == n


def test_a_divisor_that_cancelled_is_saved(reopened):
    y = Symbol("y")
    rows = [("s", "a", "end", (y**2 - 1) / (y - 1), 1), ("s", "b", "end", 0, 1)]
    share = (4 * x**2 - 1) / (2 * x - 1) / 4
    back = reopened(MDP(rows, gamma=1, start="s", terminal="end"), {"s": {"a": share, "b": 1 - share}})
    assert back.under().at({x: 0, y: 3}).J == 1
    for point in ({x: "1/2"}, {y: 1}):
        with pytest.raises(InputError, match="divides by zero"):
            back.under().at(point)


def test_a_softmax_at_a_logarithm_and_a_long_number_read_back(reopened):
    mdp = MDP([("s", "a", "end", 10**5000, 1), ("s", "b", "end", 0, 1)], gamma=1, start="s", terminal="end")
    m = reopened(mdp, Policy.softmax({"s": {"a": x, "b": 0}}, at={x: sympy.log(3)})).under()
    assert m.gradient[x] == Rational(3, 16) * 10**5000


def test_a_comment_stays_a_comment():
    model = toml.loads(LOOP, "loop").model()
    assert toml.loads(toml.dumps(model, comment="one\nhorizon = 3\r\0"), "saved").horizon is None


@pytest.mark.parametrize(
    ("reader", "clean"),
    [(toml, LOOP), (toml, FORMAT_1), (csv, "state,action,next_state,reward,probability\ns,a,s,1.5,1/3\ns,a,s,0,2/3\n")],
    ids=["loop", "names", "csv"],
)
def test_a_damaged_file_gives_a_model_or_a_message_that_names_it(reader, clean):
    rng, pieces, refused = random.Random(3), [*"\"'[]{},;=.#\n\r\0 -01x", "", "true", "[[", "1979-05-27", '"""'], 0
    for _ in range(600):
        text = clean
        for _ in range(rng.randint(1, 3)):
            i = rng.randrange(len(text))
            text = text[:i] + rng.choice(pieces) + text[i + rng.choice([0, 1, 3]) :]
        try:
            reader.loads(text, "damaged")
        except VerifyError as error:
            assert str(error).startswith("damaged"), text
            refused += 1
    assert 100 < refused < 600
