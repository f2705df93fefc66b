"""Every solution is put back into its equations, which for an invertible system is a complete check."""

import random

import numpy as np
import pytest
import sympy
from flint import fmpq, fmpz
from scipy.sparse import csr_array, eye_array

from verify.exact import approximate, integer_system, lifting
from verify.exact.elimination import Elimination
from verify.exact.lifting import Lifting
from verify.exact.linear import Resolvent, Singular
from verify.exact.numbers import ONE, ZERO, number, to_sympy
from verify.exact.scaled import unscaled
from verify.exact.symbolic import TooLarge, allowance

x, y, z = sympy.symbols("x y z")
LARGE = 200


@pytest.fixture(autouse=True)
def methods_for_large_systems(monkeypatch):
    monkeypatch.setattr(integer_system, "DENSE_WORK", 0)


def solves(weights, b, v):
    tops, bottom = unscaled(v)
    return bottom != 0 and all(
        tops[i] == b[i] * bottom + sum((w * tops[j] for j, w in row.items()), ZERO) for i, row in enumerate(weights)
    )


def transposed(weights):
    return [{i: row[j] for i, row in enumerate(weights) if j in row} for j in range(len(weights))]


def chain(rng, size, gamma, denominator=100):
    """One strongly connected part, whose rows sum to gamma."""
    weights = []
    for i in range(size):
        a, b = sorted(rng.randrange(1, denominator) for _ in range(2))
        row = {}
        for j, mass in zip(((i + 1) % size, rng.randrange(size), rng.randrange(size)), (a, b - a, denominator - b)):
            row[j] = row.get(j, ZERO) + gamma * fmpq(mass, denominator)
        weights.append(row)
    return weights


@pytest.mark.parametrize("seed", range(150))
def test_rational_systems_of_mixed_signs_match_sympy(seed):
    rng = random.Random(seed)
    size = rng.randint(1, 7)
    pool = [fmpq(n, 2) for n in (-2, -1, 0, 1, 2, 2)]
    weights = [{rng.randrange(size): rng.choice(pool) for _ in range(rng.randrange(4))} for _ in range(size)]
    b = [fmpq(rng.randrange(1, 10**6), 7) for _ in range(size)]
    matrix = sympy.eye(size) - sympy.Matrix(size, size, lambda i, j: to_sympy(weights[i].get(j, ZERO)))
    if matrix.det() == 0:
        with pytest.raises(Singular):
            Resolvent(weights).solve(b)
    else:
        right = sympy.Matrix(list(map(to_sympy, b)))
        assert list(map(to_sympy, Resolvent(weights).solve(b))) == list(matrix.solve(right))
        assert list(map(to_sympy, Resolvent(weights).solve_transposed(b))) == list(matrix.T.solve(right))


@pytest.mark.parametrize("seed", range(100))
def test_elimination_pivots_off_the_diagonal_and_finds_singular_matrices(seed):
    rng = random.Random(seed)
    size = rng.randint(1, 7)
    rows = [{rng.randrange(size): fmpz(rng.randint(-2, 2)) for _ in range(5)} for _ in range(size)]
    matrix = sympy.Matrix(size, size, lambda i, j: int(rows[i].get(j, 0)))
    b = [rng.randint(-3, 3) for _ in range(size)]
    if matrix.det() == 0:
        with pytest.raises(ZeroDivisionError):
            Elimination(rows, fmpz(1))
    else:
        factors = Elimination(rows, fmpz(1))
        found = [sympy.Rational(int(top), int(factors.determinant)) for top in factors.solve(list(map(fmpz, b)))]
        assert found == list(matrix.solve(sympy.Matrix(b)))


POOLS = {
    "rational": [sympy.Rational(1, 5), sympy.Rational(-1, 7)],
    "one symbol": [x / 3, (1 - x) / 4, sympy.Rational(1, 5)],
    "quotients": [x / (1 + y), y / 2, sympy.Rational(1, 5)],
    "radicals": [sympy.sqrt(2) / 7, sympy.sqrt(3) / 9],
    "softmax": [1 / (3 + sympy.exp(sympy.Rational(1, 2))), sympy.E / 11],
}
RIGHT = [0, 1, z, x / (2 + z), sympy.sqrt(2) * z, sympy.exp(sympy.Rational(1, 3))]


@pytest.mark.parametrize(
    ("pool", "size"), [(pool, size) for pool in POOLS for size in (2, 4, 7)] + [("rational", 30), ("one symbol", 12)]
)
def test_symbols_and_constants_may_be_on_either_side(pool, size):
    rng = random.Random(size)
    entries = list(map(number, POOLS[pool]))
    weights = [{j: rng.choice(entries) for j in ((i + 1) % size, rng.randrange(size))} for i in range(size)]
    weights += [{0: entries[0], size + 1: entries[1]}, {size: entries[1]}]
    resolvent = Resolvent(weights)
    for choices in (RIGHT, [1, 2], POOLS[pool]):
        b = [number(rng.choice(choices)) for _ in weights]
        assert solves(weights, b, list(resolvent.solve(b)))
        assert solves(transposed(weights), b, resolvent.solve_transposed(b))


def test_a_system_that_is_singular_only_through_a_radical_is_found_out():
    root = number(sympy.sqrt(2))
    with pytest.raises(Singular):
        Resolvent([{1: root}, {0: root / 2}]).solve([ONE, ONE])


def test_a_part_that_nothing_bears_on_is_zero():
    assert list(Resolvent([{1: ONE}, {0: ONE}, {0: ONE}]).solve([ZERO, ZERO, ONE])) == [0, 0, 1]


def test_an_allowance_stops_a_symbolic_elimination():
    weights = [{j: number(sympy.Symbol(f"w{i}{j}")) for j in range(7)} for i in range(7)]
    with pytest.raises(TooLarge), allowance(5000):
        Resolvent(weights).solve([ONE] * 7)


@pytest.mark.parametrize(
    ("gamma", "denominator"),
    [
        (fmpq(9, 10), 100),
        (fmpq(-9, 10), 100),
        (1 - fmpq(1, 10**9), 100),
        (fmpq(99, 100), 10**14),
        (fmpq(9, 10), 2**70),
        (fmpq(1, 10**30), 10),
        (1 - fmpq(1, 10**30), 10),
    ],
    ids=["plain", "negative", "slow to end", "wraps int64", "past 64 bits", "next to 0", "next to 1"],
)
def test_large_systems_are_exact_however_floats_fare(gamma, denominator):
    rng = random.Random(1)
    weights = chain(rng, LARGE, gamma, denominator)
    b = [fmpq(rng.randint(-9, 9), rng.randint(1, 4)) for _ in weights]
    assert solves(weights, b, Resolvent(weights).solve(b))


def test_a_long_right_side_on_a_small_system():
    rng = random.Random(5)
    weights, b = chain(rng, 20, fmpq(-1, 2)), [fmpq(rng.getrandbits(5000), 3**3000) for _ in range(20)]
    assert solves(weights, b, Resolvent(weights).solve(b))
    with pytest.raises(Singular):
        Resolvent(chain(rng, 20, ONE)).solve(b)


def test_a_solution_may_be_the_next_right_side():
    weights = chain(random.Random(2), LARGE, fmpq(1, 2))
    resolvent = Resolvent(weights)
    first = resolvent.solve([fmpq(i % 5 - 2) for i in range(LARGE)])
    assert solves(weights, first, resolvent.solve(first))
    assert solves(transposed(weights), first, resolvent.solve_transposed(list(first)))


def test_a_chain_whose_expected_length_is_astronomical():
    """Heads moves on and tails starts again, so n heads in a row take 2^(n + 1) - 2 tosses."""
    half = fmpq(1, 2)
    weights = [{0: half, i + 1: half} for i in range(LARGE)] + [{}]
    assert Resolvent(weights).solve([ONE] * LARGE + [ZERO])[0] == 2 ** (LARGE + 1) - 2


@pytest.mark.parametrize("related", [True, False])
def test_long_chains_of_parts_are_exact_whether_or_not_their_denominators_are_related(related):
    """Ten separate chains of 60 unknowns, with a cycle of two now and then."""
    rng = random.Random(4)
    weights = [
        {i + 1: fmpq(rng.randrange(1, 9), 1000 if related else 10**9 + i // 60)} if i % 60 < 59 else {}
        for i in range(600)
    ]
    for i in range(30, 600, 60):
        weights[i][i - 1] = fmpq(1, 7)
    b = [fmpq(rng.randint(-5, 5), 3) for _ in weights]
    v = Resolvent(weights).solve(b)
    assert solves(weights, b, list(v))
    assert unscaled(v)[1].height_bits() <= 4 * max(entry.height_bits() for entry in v)


def test_a_large_singular_system_is_found_out():
    with pytest.raises(Singular):
        Resolvent(chain(random.Random(3), LARGE, ONE)).solve([ONE] * LARGE)


@pytest.mark.parametrize("tiny_first", [True, False])
def test_lifting_does_not_mistake_tiny_entries_for_zero(tiny_first):
    size = 30
    rows = [{i: fmpz(10**30), (i + 1) % size: fmpz(-1)} for i in range(size)]
    b = [fmpz(int(i == size - 1)) for i in range(size)]
    if not tiny_first:
        rows, b = [{0: fmpz(1)}] + [{j + 1: entry for j, entry in row.items()} for row in rows], [fmpz(1), *b]
    tops, bottom = Lifting(rows).solve(b)
    assert fmpq(tops[-size], bottom) == fmpq(1, 10 ** (30 * size) - 1)


@pytest.mark.parametrize("seed", range(12))
def test_lifting_succeeds_on_well_conditioned_systems(seed):
    """Its failures would otherwise hide behind the slower methods. The blocks have unrelated denominators."""
    rng = random.Random(seed)
    size, scale = 40, 10 ** rng.choice([1, 5, 16, 40])
    rows = [{i // 10 * 10 + rng.randrange(10): fmpz(rng.randint(-scale, scale)) for _ in range(3)} for i in range(size)]
    for i, row in enumerate(rows):
        row[i] = fmpz(4 * scale + i)
    b = [fmpz(rng.randint(-1, 1) * rng.getrandbits(rng.choice([3, 3000]))) for _ in rows]
    tops, bottom = Lifting(rows).solve(b)
    assert [sum(entry * tops[j] for j, entry in row.items()) for row in rows] == [entry * bottom for entry in b]


@pytest.mark.parametrize("gamma", [0.5, 0.999])
def test_a_chain_that_mixes_fast_is_summed_to_the_accuracy_that_lifting_needs(gamma, monkeypatch):
    monkeypatch.setattr(approximate, "splu", None)
    rng, size = np.random.default_rng(0), 2500
    places = np.repeat(np.arange(size), 6), rng.integers(size, size=6 * size)
    matrix, b = eye_array(size) - csr_array((np.full(6 * size, gamma / 6), places)), rng.uniform(-1, 1, size)
    for side in (matrix, matrix.T):
        assert np.abs(side @ approximate.inverse(side).solve(b) - b).max() < 2**-42


@pytest.mark.parametrize("wrong", range(3))
def test_lifting_refuses_an_answer_that_misses_one_equation(wrong, monkeypatch):
    monkeypatch.setattr(lifting, "_reconstructed", lambda *_: ([fmpz(1 + (i == wrong)) for i in range(3)], fmpz(3)))
    assert Lifting([{i: fmpz(3)} for i in range(3)]).solve([fmpz(1)] * 3) is None
