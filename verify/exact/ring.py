"""Polynomial rings over the rationals, whose generators stand for symbols and for real constants.

A generator is `base ** (1 / root)`. The bases are:

- a symbol;
- `exp(m)` for a monomial m, so `E` for m = 1. These are algebraically independent (Lindemann, Ax), as long as each
  base has one generator, which is why `E` and `exp(1/2)` meet as powers of the second;
- a prime p, with the relation `g ** root = p`. Real radicals of distinct primes have no other relation (Besicovitch);
- a real `CRootOf`, with its minimal polynomial, if it is the ring's only algebraic generator;
- `log(p)` for a prime p, and `pi`. No relation among these is known, and an enclosure backs every claim that an
  expression in them differs from 0.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import lcm
from typing import TypeAlias

import sympy
from flint import fmpq_mpoly, fmpq_mpoly_ctx

from verify.errors import InputError, Undecided

Places: TypeAlias = dict[str | int, str | int]


class Ring:
    def __init__(self, generators: tuple[tuple[sympy.Expr, int], ...]) -> None:
        self.bases = tuple(base for base, _ in generators)
        for base in self.bases:
            if base.is_Symbol and (base.is_real is False or (base.is_complex and not base.is_real)):
                raise InputError(f"the symbol {base} is declared to be more than a real number. Declare it real=True.")
        self.roots = tuple(root for _, root in generators)
        self.context = fmpq_mpoly_ctx.get(("g", len(generators)), "lex")
        self.one = self.context.constant(1)
        self.relations = {i: self._relation(i) for i, b in enumerate(self.bases) if b.is_Integer or is_root_of(b)}
        if len(self.relations) > 1 and any(map(is_root_of, self.bases)):
            numbers = " and ".join(str(self.power(i, 1)) for i in self.relations)
            raise Undecided(f"cannot compute with {numbers} together: only radicals of rationals may be mixed.")

    def _relation(self, i: int) -> fmpq_mpoly:
        base, generator = self.bases[i], self.context.gen(i)
        if base.is_Integer:
            return generator ** self.roots[i] - int(base)
        return sum((int(c) * generator**n for (n,), c in base.poly.terms()), self.one * 0)

    def power(self, i: int, exponent: int) -> sympy.Expr:
        """A power of generator i, as a SymPy expression."""
        base, scaled = self.bases[i], sympy.Rational(exponent, self.roots[i])
        return sympy.exp(base.exp * scaled) if isinstance(base, sympy.exp) else base**scaled

    def reduce(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        for relation in self.relations.values():
            polynomial %= relation
        return polynomial

    def conjugates(self, polynomial: fmpq_mpoly, i: int) -> fmpq_mpoly:
        """The product of the other conjugates over algebraic generator i: times this, the polynomial is free of it."""
        size = len(self.bases)
        wider = fmpq_mpoly_ctx.get(("g", size + 1), "lex")
        same: Places = {j: j for j in range(size)}
        moved = same | {i: size}
        relation = self.relations[i]
        difference = relation.project_to_context(wider, moved) - relation.project_to_context(wider, same)
        others = difference / (wider.gen(size) - wider.gen(i))
        product = others.resultant(polynomial.project_to_context(wider, moved), size)
        return self.reduce(product.project_to_context(self.context, same))

    def embed(self, polynomial: fmpq_mpoly, wider: Ring) -> fmpq_mpoly:
        places, stretch = _embedding(self, wider)
        return (polynomial.inflate(stretch) if stretch else polynomial).project_to_context(wider.context, places)


def is_root_of(base: sympy.Expr) -> bool:
    return isinstance(base, sympy.CRootOf)


def is_positive(base: sympy.Expr) -> bool:
    """Whether a generator is positive whatever the symbols are."""
    return bool(base.is_positive) if base.is_Symbol else not is_root_of(base)


@lru_cache(maxsize=1 << 16)
def ring_of(generators: tuple[tuple[sympy.Expr, int], ...]) -> Ring:
    return Ring(generators)


@lru_cache(maxsize=1 << 16)
def _order(base: sympy.Expr) -> tuple[str, str]:
    return (base.name, sympy.srepr(base)) if base.is_Symbol else ("~", sympy.srepr(base))


def union(rings: Iterable[Ring]) -> Ring:
    """The smallest ring that holds all of these. Generators keep their relative order, so normal forms stay normal."""
    roots: dict[sympy.Expr, int] = {}
    for ring in rings:
        for base, root in zip(ring.bases, ring.roots):
            roots[base] = lcm(roots.get(base, 1), root)
    return ring_of(tuple((base, roots[base]) for base in sorted(roots, key=_order)))


@lru_cache(maxsize=1 << 16)
def join(first: Ring, second: Ring) -> Ring:
    return union((first, second))


@lru_cache(maxsize=1 << 16)
def _embedding(ring: Ring, wider: Ring) -> tuple[Places, list[int] | None]:
    place = {base: i for i, base in enumerate(wider.bases)}
    stretch = [wider.roots[place[base]] // root for base, root in zip(ring.bases, ring.roots)]
    return {i: place[base] for i, base in enumerate(ring.bases)}, stretch if max(stretch) > 1 else None
