"""Which series converge, against the test of Hawkins and Simon on two states."""

import random
from collections import Counter
from fractions import Fraction as F
from itertools import product

import pytest
import sympy
from path_oracle import loop, over, process, x
from sympy import Product, Rational, Sum, Symbol, oo, sqrt

from verify import MDP, Undecided
from verify.notation import A, R, S, T, gamma, k, psi, t, table

c, d = Symbol("c"), Symbol("d")
HALF = Rational(1, 2)
GRID = [Rational(n, 2) for n in (-7, -3, -2, -1, 0, 1, 2, 3, 7)]
NUMBERS = [0, 1, 1, 1, -1, HALF, -HALF, 3 * HALF, -3 * HALF, 2, 3]


class Series:
    """The sum over t < T of base^t times the weights of steps 0 to t. Two states have two even steps each."""

    def __init__(self, draw, weights, bases):
        self.steps = [(s, a, draw.choice([0, 0, 1, 1, "end"])) for s in (0, 1) for a in "ab"]
        self.weights = {(s, a): sympy.S(draw.choice(weights)) for s, a, _ in self.steps}
        self.base = sympy.S(draw.choice(bases))

    def mean(self):
        rows = [(*step, 0, 1) for step in self.steps] + [("far", "a", "end", 0, 1)]
        m = MDP(rows, gamma=1, start=0, terminal={"end"}).under({s: {"a": HALF, "b": HALF} for s in (0, 1)})
        e = over(t, self.base**t * Product(table(self.weights)(S[k], A[k]), (k, 0, t)))
        return m.expect(e), m.conditions

    def truth(self, point):
        """The sum if it converges absolutely. Otherwise oo if no weight is negative, or else None."""
        base, weights = self.base.subs(point), {key: weight.subs(point) for key, weight in self.weights.items()}

        crosses = any(weights[s, a] for s, a, to in self.steps if (s, to) == (0, 1))

        def matrix(size):
            W = sympy.zeros(2)
            for s, a, to in self.steps:
                if to != "end" and (s == 0 or crosses):
                    W[s, to] += size(base * weights[s, a]) / 2
            return sympy.eye(2) - W

        if (M := matrix(abs))[0, 0] <= 0 or M[0, 0] * M[1, 1] <= M[0, 1] * M[1, 0]:
            return oo if min(base, *weights.values()) >= 0 else None
        M, paid = matrix(lambda value: value), [(weights[s, "a"] + weights[s, "b"]) / 2 for s in (0, 1)]
        return (M[1, 1] * paid[0] - M[0, 1] * paid[1]) / (M[0, 0] * M[1, 1] - M[0, 1] * M[1, 0])


def test_a_series_of_numbers_has_a_sum_exactly_when_it_converges_absolutely():
    seen = Counter()
    for seed in range(200):
        series = Series(random.Random(seed), NUMBERS, NUMBERS)
        truth = series.truth({})
        try:
            found = series.mean()[0]
        except Undecided:
            found = None
        assert found in (None, oo, -oo) if truth is None else found == truth, seed
        seen[truth if truth in (None, oo) else "finite"] += 1
    assert min(seen[kind] for kind in (None, oo, "finite")) > 10


def test_a_symbolic_series_is_right_wherever_its_conditions_hold_and_they_hold_somewhere():
    checked = 0
    for seed in range(50):
        draw = random.Random(seed)
        weights = draw.choice([[1], [1, -1, HALF], [1, 1, d, -d, 3 * HALF]])
        series = Series(draw, weights, [c, c, -c, c * d, c / 2, 2 * c, 1 - c, c / (1 + d**2), c * (c - d)])
        found, conditions = series.mean()
        points = [{c: a, d: b} for a, b in product(GRID, [*GRID[1::2], 1])]
        points = [point for point in points if all(rule.xreplace(point).doit() for rule in conditions)]
        assert points, seed
        for point in [points[0], points[-1], *draw.choices(points, k=2)]:
            assert found.subs(point) == series.truth(point), (seed, point)
            checked += found.is_finite is not False
    assert checked > 150


@pytest.mark.parametrize(
    ("stay", "base", "added"),
    [("1/2", gamma * c, ["Abs(c) <= 1"]), (1, gamma * c, ["gamma < 1", "Abs(c) <= 1"]), (1, x * c, ["Abs(c) <= 1"])],
)
def test_a_condition_is_strict_only_where_nothing_else_makes_the_series_fade(stay, base, added):
    rows = [("s", a, to, 1, p) for a in "ab" for to, p in (("s", F(stay)), ("end", 1 - F(stay)))]
    m = process(rows, gamma=gamma, at={})
    before = m.conditions
    assert sympy.cancel(m.expect(over(t, base**t)) - 1 / (1 - F(stay) * base)) == 0
    assert [str(rule) for rule in m.conditions if rule not in before] == added


@pytest.mark.parametrize("sign", [1, -1])
def test_an_infinite_sum_has_the_sign_of_its_terms(sign):
    growing = over(t, 3**t * R[t + 1])
    assert loop().expect(sign * (growing - T + 5)) == sign * oo
    assert loop().expect(sign * psi[0, x] * growing) == sign * oo
    with pytest.raises(Undecided, match="not all of one sign"):
        loop().expect(sign * growing - sign * over(t, 2**t))


def test_poles_decide_only_a_rational_square_on_a_process_that_ends():
    alternating = over(t, (-3 * HALF) ** t)
    endless = process([("s", "a", "s", 1, 1), ("s", "b", "u", 0, 1), ("u", "a", "u", 1, 1)], gamma=1)
    for m, estimator in (
        (loop(), over(t, (-3) ** t)),
        (loop(), alternating**3),
        (loop(), (sqrt(2) + alternating) ** 2),
        (loop(), Sum((-1) ** t, (t, T, oo)) ** 2),
        (endless, (over(t, (-1) ** t * R[t + 1])) ** 2),
    ):
        with pytest.raises(Undecided, match="not all of one sign"):
            m.expect(estimator)


def test_the_poles_of_a_square_count_steps_and_not_the_time_after_the_end():
    V, growth = table({"s": 0, "end": 1}), 3 * HALF
    # The first two terms telescope to -1, and the last is 2 on every path.
    estimator = over(t, growth**t) / 2 - growth**T + Sum(HALF**k * V(S[T + k]), (k, 0, oo))
    assert loop().expect(estimator**2) == 1
