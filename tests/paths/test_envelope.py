"""The envelope, against remainders computed to 200 digits."""

from itertools import product

import mpmath
import pytest
import sympy
from path_oracle import loop, process, x, y
from sympy import Rational, log

from verify import InputError, Policy, Undecided

ROWS = [
    ("s", "a", "s", 2, "1/2"),
    ("s", "a", "u", -3, "1/2"),
    ("s", "b", "end", 1, 1),
    ("u", "a", "s", 1, 1),
    ("u", "b", "end", 0, 1),
]
POLICIES = [
    Policy({"s": {"a": x * y, "b": 1 - x * y}, "u": {"a": y**2, "b": 1 - y**2}}, at={x: "2/3", y: "1/2"}),
    Policy({"s": {"a": x / (x + y), "b": y / (x + y)}, "u": "a"}, at={x: 3, y: sympy.sqrt(2)}),
    Policy.softmax({"s": {"a": x, "b": y}, "u": {"a": -2 * x * y, "b": 0}}, at={x: log(3), y: 0}),
    Policy.softmax({"s": {"a": x / 2, "b": y}, "u": {"a": 0, "b": y}}, at={x: "3/2", y: -1}),
]


def test_the_envelope_of_loop_has_its_known_constants():
    for H in (loop().envelope("1/4"), loop().envelope()):
        assert (H.radius, H.K, H.C, dict(H.v), H.total) == (
            Rational(1, 4),
            Rational(4, 3),
            Rational(16, 3),
            {"s": 4},
            64,
        )


def test_the_envelope_of_loop_dominates_on_long_paths():
    m = loop()
    H, half = m.envelope(), Rational(1, 2)
    for path in m.trajectories(60):
        mass, gain = x ** (len(path) - 1) * (1 - x), 2 - 2 * half ** (len(path) - 1)
        for h in (H.radius, -H.radius, H.radius / 7):
            remainder = mass.subs(x, half + h) - mass.subs(x, half) - mass.diff(x).subs(x, half) * h
            assert abs(gain * remainder / h) <= H(path)


@pytest.mark.parametrize("policy", POLICIES)
@mpmath.workdps(200)
def test_the_envelope_dominates_true_remainders_and_sums_to_its_total(policy):
    m = process(ROWS, policy={"s": "b", "u": "b"}, at={}).under(policy)
    H, tiny = m.envelope(), mpmath.mpf(10) ** -80
    pi = {(s, a): sympy.lambdify((x, y), p, "mpmath") for s, row in policy.family.items() for a, p in row.items()}
    centre = [mpmath.mpf(policy.point[p].evalf(200)) for p in (x, y)]
    paths = m.shortest_trajectories(400)
    assert 0 < sum(map(H, paths)) < H.total
    for path in paths[:20] + paths[-20:]:

        def mass(h, scale=1, path=path):
            at = [c + scale * step for c, step in zip(centre, h)]
            return mpmath.fprod(pi[pair](*at) / (1 + (pair == ("s", "a"))) for pair in zip(path.states, path.actions))

        for way in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
            h = [mpmath.mpf(H.radius.p) / H.radius.q * step for step in way]
            remainder = mass(h) - mass(h, 0) - (mass(h, tiny) - mass(h, 0)) / tiny
            assert abs(float(path.discounted_return) * remainder) / mpmath.norm(h) <= H(path)


def test_the_total_is_the_sum_over_all_trajectories():
    m = process(ROWS, policy={"s": {"a": x, "b": 1 - x}, "u": "a"}, start={"s": "1/3", "end": "2/3"}, horizon=5)
    H = m.envelope()
    assert H.total == sum(map(H, m.trajectories())) > 0
    assert loop(start="end").envelope().total == 0


def test_the_radius_shrinks_until_the_bound_is_summable():
    m = process([("s", "a", "s", 1, 1), ("s", "b", "s", 0, "9/10"), ("s", "b", "end", 0, "1/10")])
    # Qbar = (1/2 + radius) 19/10 is below 1 only for a radius below 1/38.
    assert m.envelope().radius == Rational(1, 64)
    with pytest.raises(Undecided, match="infinite total mass"):
        m.envelope("1/38")


@pytest.mark.parametrize(
    ("m", "radius", "error", "message"),
    [
        (loop(), "1/2", Undecided, "stay positive"),
        (loop(), 0, InputError, "positive rational"),
        (loop(), 0.25, InputError, "float"),
        (loop(gamma=1), None, InputError, "gamma < 1"),
        (loop(at={}), None, InputError, "Give x a value"),
        (loop(at={x: 0}), None, InputError, "no score"),
    ],
)
def test_no_envelope_is_made_up(m, radius, error, message):
    with pytest.raises(error, match=message):
        m.envelope(radius)
