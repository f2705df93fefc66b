"""Maxima, minima, absolute values and signs under z3."""

import random
from itertools import product

import pytest
from sympy import Abs, Eq, Max, Min, Ne, Or, Rational, Rel, sign, symbols

from verify.exact.numbers import to_sympy
from verify.exact.question import Question
from verify.exact.reals import find_point

x, y = symbols("x y")


def random_term(draw, depth):
    if not depth:
        return draw.randint(1, 3) * draw.choice([x, -x, y, -y]) + draw.randint(-2, 2)
    a, b = random_term(draw, depth - 1), random_term(draw, depth - 1)
    build = [
        lambda: Max(a, b, evaluate=False),
        lambda: Min(a, b, evaluate=False),
        lambda: Abs(a, evaluate=False) - b,
        lambda: sign(a, evaluate=False) + b,
        lambda: Abs(a, evaluate=False) * b,
    ]
    return draw.choice(build)()


@pytest.mark.parametrize("seed", range(20))
def test_the_largest_value_on_a_grid_is_reached_and_not_passed(seed):
    term, grid = random_term(random.Random(seed), 2), [-7, Rational(-1, 5), 11]
    on_grid = [Or(*(Eq(symbol, value) for value in grid)) for symbol in (x, y)]
    best = max(term.xreplace({x: Rational(a), y: Rational(b)}).doit() for a, b in product(grid, grid))
    point = find_point([*on_grid, term >= best])
    assert term.xreplace({symbol: to_sympy(value) for symbol, value in point.items()}).doit() == best
    assert find_point([*on_grid, term > best]) is None


@pytest.mark.parametrize("seed", range(15))
def test_every_relation_is_decided_as_at_a_point(seed):
    draw = random.Random(seed)
    point = {x: Rational(draw.randint(-9, 9) * 17 + 1, 17), y: Rational(draw.randint(-9, 9), 2)}
    term = Rational(draw.choice([-3, 1, 2]), 2) * random_term(draw, 2) - random_term(draw, 1)
    value, here = term.xreplace(point).doit(), [Eq(*pair) for pair in point.items()]
    for relation, shift in product(["==", "!=", "<", "<=", ">", ">="], [-1, 0, 1]):
        stated = Rel(term, value + shift, relation, evaluate=False)
        assert (Question([*here, stated]).ask() == "sat") == bool(Rel(0, shift, relation)), stated


def test_a_maximum_equals_one_of_its_parts():
    assert find_point([Ne(Max(x, y), x), Ne(Max(x, y), y)]) is None


def test_a_mean_of_many_entries_is_within_the_largest():
    v = symbols("v0:40")
    largest = Max(*(Abs(entry, evaluate=False) for entry in v), evaluate=False)
    assert find_point([sum(v) / 40 > largest]) is None
    assert find_point([sum(v) / 39 > largest, v[0] > 1000]) is not None
