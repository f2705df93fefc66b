"""The order of exact numbers.

A rational is compared directly, and any other constant by enclosures that shrink until they leave out 0. A symbolic
quantity has a sign only if it has it wherever the ledger's conditions hold.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from flint import arb, ctx, fmpq, fmpq_mpoly

from verify.errors import Undecided
from verify.exact import ledger
from verify.exact.numbers import Number, number, text

if TYPE_CHECKING:
    from sympy import Expr

    from verify.exact.symbolic import Symbolic

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MOST_BITS = 1 << 20


def sign(value: Number) -> int:
    """-1, 0 or 1. Raises Undecided if the sign depends on the symbols."""
    if isinstance(value, fmpq):
        return (value > 0) - (value < 0)
    known = _plain_sign(value)
    if known:
        return known
    if proves(value, ">"):
        return 1
    if proves(value, "<"):
        return -1
    raise _depends(value)


def proves(value: Number, relation: str) -> bool:
    """Whether `value relation 0` is shown to hold wherever the ledger's conditions do. False means "not shown"."""
    if isinstance(value, fmpq):
        return RELATIONS[relation](value, 0)
    known = _plain_sign(value)
    if known:
        return RELATIONS[relation](known, 0)
    from verify.exact.reals import follows

    return follows(value, relation, ledger.assumed())


def decide(value: Number, relation: str) -> bool:
    """Whether `value relation 0`. Raises Undecided if that depends on the symbols."""
    if proves(value, relation):
        return True
    if proves(value, OPPOSITE[relation]):
        return False
    raise _depends(value)


def require(value: Number, relation: str) -> bool:
    """Decide `value relation 0` if that takes no search. Otherwise assume it, on the ledger, and return True."""
    if isinstance(value, fmpq):
        return RELATIONS[relation](value, 0)
    known = _plain_sign(value)
    if known:
        return RELATIONS[relation](known, 0)
    from verify.exact.display import relation as stated

    ledger.assume(stated(value, relation))
    return True


def magnitude(value: Number) -> Number:
    if proves(value, ">="):
        return value
    if proves(value, "<="):
        return -value
    raise _depends(value)


def largest(values: Iterable[Number]) -> Number:
    candidates = list(values)
    best = candidates[0]
    for value in candidates[1:]:
        if proves(value - best, ">="):
            best = value
    for value in candidates:
        if not proves(best - value, ">="):
            raise _depends(best - value)
    return best


def enclosure(value: Number, bits: int) -> arb:
    """A ball that holds a constant, computed with this many bits."""
    with ctx.workprec(bits):
        if isinstance(value, fmpq):
            return arb(value)
        ring = value.ring
        images = {i: _generator_enclosure(ring.bases[i], ring.roots[i], bits) for i in value.used}
        return _polynomial_enclosure(value.top, images) / _polynomial_enclosure(value.bottom, images)


def bounds(value: Number, bits: int = 64) -> tuple[fmpq, fmpq]:
    """Rationals below and above a constant, which agree to about this many bits."""
    if isinstance(value, fmpq):
        return value, value
    for precision in _precisions(bits + 16):
        ball = enclosure(value, precision)
        if ball.is_finite() and ball.rel_accuracy_bits() >= bits:
            with ctx.workprec(bits):
                return _rational(ball.lower()), _rational(ball.upper())
    raise Undecided(f"no enclosure of {MOST_BITS} bits separates {_brief(value)} from 0.")


def identify(candidates: Sequence[Number], target: Callable[[int], arb]) -> Number:
    """The one among distinct constants that the target, which is known to be one of them, encloses."""
    for bits in _precisions(64):
        with ctx.workprec(bits):
            candidates = [value for value in candidates if enclosure(value, bits).overlaps(target(bits))]
        if len(candidates) == 1:
            return candidates[0]
    raise Undecided("no enclosure tells the roots of a polynomial apart.")


def _precisions(bits: int) -> Iterator[int]:
    while bits <= MOST_BITS:
        yield bits
        bits *= 4


def _rational(exact: arb) -> fmpq:
    mantissa, exponent = exact.man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def _generator_enclosure(base: Expr, root: int, bits: int) -> arb:
    import sympy

    if base.is_Integer:
        return arb(int(base)).root(root)
    if base is sympy.pi:
        return arb.pi()
    if isinstance(base, sympy.log):
        return arb(int(base.args[0])).log()
    if isinstance(base, sympy.CRootOf):
        width = sympy.Rational(1, 2**bits)
        centre = base.eval_rational(dx=width)
        return arb(fmpq(centre.p, centre.q)) + arb(0, 1) / arb(2) ** bits
    return (enclosure(number(base.as_base_exp()[1]), bits) / root).exp()


def _polynomial_enclosure(polynomial: fmpq_mpoly, images: dict[int, arb]) -> arb:
    total = arb(0)
    for exponents, coefficient in polynomial.terms():
        term = arb(coefficient)
        for i, image in images.items():
            term *= image ** int(exponents[i])
        total += term
    return total


def _plain_sign(value: Symbolic) -> int:
    """The sign of a constant, or of a quantity whose terms all have one sign, such as a softmax. Otherwise 0."""
    from verify.exact.ring import is_positive

    if all(is_positive(value.ring.bases[i]) for i in value.used):
        above, below = ({c > 0 for c in part.coeffs()} for part in (value.top, value.bottom))
        if len(above) == len(below) == 1:
            return 1 if above == below else -1
    return 0 if value.symbols else sign(bounds(value, 8)[0])


def _brief(value: Number) -> str:
    if not isinstance(value, fmpq) and len(value.top) + len(value.bottom) > 40:
        return "a long expression"
    return text(value)


def _depends(value: Number) -> Undecided:
    return Undecided(f"the sign of {_brief(value)} depends on its symbols, or could not be proved. Give them values.")
