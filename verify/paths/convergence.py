"""Whether the powers of a weight add up, in absolute value, on one strongly connected part.

They do exactly when (I - |W|) w = 1 has a positive solution. That solve is seldom needed: an irreducible matrix whose
rows sum to at most 1, and to less somewhere, converges. With symbols, what convergence needs goes on the ledger.
"""

from __future__ import annotations

import sympy
from flint import fmpq

from verify.errors import Undecided, VerifyError
from verify.exact import ledger, reals, signs
from verify.exact.linear import Resolvent, Singular
from verify.exact.numbers import ONE, ZERO, Number, symbols_of, to_sympy
from verify.exact.symbolic import TooLarge
from verify.model.chain import Chain
from verify.paths.order import doubtful_part, evident_sign, is_constant, magnitude
from verify.paths.weights import Graph, Weight

SEARCHED_UP_TO = 6
"""Symbols. With more, z3 is not asked whether a condition follows from those already made."""


def converges(weight: Weight, part: list[int], graph: Graph, chain: Chain) -> str | None:
    """The reason why it converges, or None if it diverges."""
    leaks = _leaks(weight, part, graph)
    fixed: Number = ONE
    free = []
    for base, exponent in weight.factors:
        if is_constant(base):
            fixed = fixed * magnitude(base) ** exponent
        else:
            free.append((base, exponent))
    room = signs.sign(1 - fixed)
    if leaks is None or room < 0 or not all(n > 0 and _may_be_small(base, chain) for base, n in free):
        return _by_solving(weight, part)
    if not (leaks or room or free):
        return None
    bases = sorted((base for base, _ in free), key=lambda base: base != chain.gamma)
    strict = leaks or room or any(map(_is_probability, bases))
    for base in bases:
        if base == chain.gamma and not strict:
            signs.require(1 - base, ">")
        elif base != chain.gamma and not _is_probability(base):
            ledger.assume(_small(to_sympy(base), "<=" if strict else "<"))
        strict = True
    return "no row of |W| sums to more than 1, and some row sums to less"


def _small(symbol: sympy.Symbol, relation: str) -> sympy.Rel:
    return sympy.Rel(sympy.Abs(symbol, evaluate=False), 1, relation, evaluate=False)


def _is_probability(value: Number) -> bool:
    return evident_sign(value) == 1 == evident_sign(1 - value)


def _may_be_small(base: Number, chain: Chain) -> bool:
    """Whether |base| <= 1 is known, or can be assumed without contradicting what is assumed already."""
    if base == chain.gamma:
        return True
    symbol = to_sympy(base)
    if not symbol.is_Symbol:
        return _is_probability(base)
    harmless = _small(symbol, "<"), _small(symbol, "<=")
    bounds = (rule for rule in ledger.assumed() if not isinstance(rule, sympy.Ne) and rule not in harmless)
    return not any(symbol in rule.free_symbols for rule in bounds) or _is_probability(base)


def _leaks(weight: Weight, part: list[int], graph: Graph) -> bool | None:
    """Leaving the powers aside, whether some row sums to less than 1. None unless all evidently sum to at most 1."""
    inside, leaks = set(part), False
    for s in part:
        cells = [(row, value) for row, value in weight.cells.rows[s] if not isinstance(value, VerifyError)]
        leaks = leaks or any(row.target not in inside for row, _ in cells)
        if all(value is ONE or (isinstance(value, fmpq) and abs(value) <= 1) for _, value in cells):
            leaks = leaks or len(cells) < graph.degree[s] or any(v is not ONE and abs(v) < 1 for _, v in cells)
            continue
        total: Number = ZERO
        for row, value in cells:
            if (sign := evident_sign(value)) is None:
                return None
            total += row.mass * value * sign
        room = evident_sign(1 - total)
        if room is None or room < 0:
            return None
        leaks = leaks or room > 0
    return leaks


def _size(value: Number) -> Number:
    try:
        return magnitude(value)
    except TooLarge:
        raise
    except Undecided:
        signs.require(value, ">=")
        return value


def _by_solving(weight: Weight, part: list[int]) -> str | None:
    place, scale = {s: i for i, s in enumerate(part)}, _size(weight.scale)
    matrix: list[dict[int, Number]] = [{} for _ in part]
    for s, line in zip(part, matrix):
        for row, value in weight.cells.rows[s]:
            if row.target in place:
                line[place[row.target]] = line.get(place[row.target], ZERO) + scale * row.mass * _size(value)
    try:
        solution = list(Resolvent(matrix).solve([ONE] * len(part)))
    except Singular:
        return None
    if any(evident_sign(w) in (0, -1) for w in solution):
        return None
    doubtful = [doubtful_part(1 / w) for w in solution if evident_sign(w) is None]
    symbols = symbols_of(doubtful)
    if len(symbols) <= SEARCHED_UP_TO:
        doubtful = [value for value in doubtful if not signs.proves(value, ">")]
    with ledger.recording(apart=True) as needed:
        for value in doubtful:
            signs.require(value, ">")
    # Conditions that nothing meets would make any formula true.
    if doubtful and reals.find_point([*reals.bearing_on(symbols, ledger.assumed()), *needed.conditions]) is None:
        return None
    ledger.assume(*needed.conditions)
    return "(I - |W|) w = 1 has a positive solution"
