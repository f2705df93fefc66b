"""The oracle is the Laurent series of the discounted values at gamma = 1, from SymPy's own matrices."""

import random

import pytest
import sympy
from sympy import Rational, Symbol, log
from sympy.polys.matrices import DomainMatrix

from verify import MDP, InputError, Policy, continuing, long_run, no_horizon, unichain

x, g = Symbol("x"), Symbol("g")
SWITCH = [("off", "on", "on", 0, 1), ("off", "stay", "off", 0, 1), ("on", "fade", "off", 3, "1/2")]
switch = MDP([*SWITCH, ("on", "fade", "on", 3, "1/2")], gamma="1/2", start="off")
COIN = {"off": {"on": x, "stay": 1 - x}}


def random_rows(seed):
    draw = random.Random(seed)
    size = draw.randint(2, 5)
    masses = [[1], [1], [Rational(1, 3), Rational(2, 3)]]
    return size, [
        (s, a, draw.choice([s, draw.randrange(size)]), draw.randint(-3, 3), p)
        for s in range(size)
        for a in "ab"[: 1 + (s < 2)]
        for p in draw.choice(masses)
    ]


def laurent(size, rows, chance):
    """V = gain / (1 - g) + bias + o(1)."""
    P, r = sympy.zeros(size), sympy.zeros(size, 1)
    for s, a, after, reward, p in rows:
        mass = p * (1 if s >= 2 else chance if a == "a" else 1 - chance)
        P[s, after] += mass
        r[s] += mass * reward
    values = DomainMatrix.from_Matrix(sympy.eye(size) - g * P).to_field().inv().to_Matrix() * r
    scaled = [sympy.cancel((1 - g) * value) for value in values]
    return [f.subs(g, 1) for f in scaled], [-f.diff(g).subs(g, 1) for f in scaled]


@pytest.mark.parametrize("seed", range(20))
def test_gain_bias_and_gradient_agree_with_the_discounted_limit(seed):
    size, rows = random_rows(seed)
    policy = Policy({s: {"a": x, "b": 1 - x} for s in (0, 1)}, at={x: "1/4"})
    run = long_run(MDP(rows, gamma="1/2", start=0).under(policy))
    gain, bias = laurent(size, rows, x)
    here = {x: Rational(1, 4)}
    assert [run.gain[s] for s in range(size)] == [entry.subs(here) for entry in gain]
    assert [run.bias[s] for s in range(size)] == [entry.subs(here) for entry in bias]
    assert run.gradient[x] == gain[0].diff(x).subs(here)


def test_two_states_by_hand():
    """The flows balance at d(on) = 2 x / (1 + 2 x), so the gain is 6 x / (1 + 2 x)."""
    run = long_run(switch.under(Policy(COIN, at={x: "1/4"})))
    assert dict(run.stationary) == {"off": Rational(2, 3), "on": Rational(1, 3)}
    assert dict(run.bias) == {"off": Rational(-4, 3), "on": Rational(8, 3)}
    assert run.action_values["off", "on"] == Rational(5, 3)
    assert run.gradient[x] == Rational(8, 3)


def test_a_free_parameter_and_a_logit_have_gradients():
    assert sympy.cancel(long_run(switch.under(COIN)).gradient[x] - 6 / (1 + 2 * x) ** 2) == 0
    logits = Policy.softmax({"off": {"on": x, "stay": 0}}, at={x: -log(3)})
    assert long_run(switch.under(logits)).gradient[x] == Rational(8, 3) * Rational(3, 16)


def test_a_periodic_class_has_a_bias():
    run = long_run(MDP([(0, "go", 1, 1, 1), (1, "go", 0, -1, 1)], gamma=1).under({}))
    assert (dict(run.gain), dict(run.bias)) == ({0: 0, 1: 0}, {0: Rational(1, 2), 1: Rational(-1, 2)})


def test_an_end_is_a_class_that_pays_nothing():
    rows = [("s", "go", "end", 5, "1/4"), ("s", "go", "u", 0, "3/4"), ("u", "stay", "u", 4, 1)]
    m = MDP(rows, gamma=1, start="s", terminal={"end"}).under({})
    assert long_run(m).classes == [{"u"}, {"end"}]
    assert dict(long_run(m).gain) == {"s": 3, "u": 4, "end": 0}
    assert (unichain(m), continuing(m)) == (False, False)
    with pytest.raises(InputError, match=r'stay in \{"u"\} or in \{"end"\}'):
        _ = long_run(m).stationary


def test_a_horizon_has_no_long_run():
    endless, cut = switch.under(COIN), switch.under(COIN, horizon=3)
    assert [(h(endless), h(cut)) for h in (unichain, continuing, no_horizon)] == [(True, False)] * 3
    with pytest.raises(InputError, match="horizon"):
        long_run(cut)


def test_there_is_no_gradient_where_the_support_changes():
    with pytest.raises(InputError, match="no score or gradient"):
        _ = long_run(switch.under(Policy(COIN, at={x: 0}))).gradient
