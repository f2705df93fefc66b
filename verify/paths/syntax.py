"""From a SymPy expression to a small tree of our own.

The tree holds each table as a slot and each index as the depth of its sum, so it is the same for every process and
can key a cache, and no substitution in it can capture an index.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import sympy

from verify import notation
from verify.errors import InputError, Undecided
from verify.exact.numbers import number, to_sympy

READINGS = {notation.S: "S", notation.A: "A", notation.R: "R", notation.G: "G", notation.psi: "psi"}
CONDITIONS = frozenset({"relation", "and", "or", "not", "alive", "ended"})
"""Their values are 1 and 0."""
_VARYING = frozenset({"index", "T", "sum", "product", "oo", "alive", "ended", *READINGS.values()})
_OPERATIONS = {
    sympy.Add: "add",
    sympy.Mul: "mul",
    sympy.Pow: "pow",
    sympy.Abs: "abs",
    sympy.Max: "max",
    sympy.Min: "min",
    sympy.sign: "sign",
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.floor: "floor",
    sympy.ceiling: "ceiling",
    sympy.Mod: "mod",
    sympy.And: "and",
    sympy.Or: "or",
    sympy.Not: "not",
}


class Unsupported(Undecided):
    """An expression has no closed form here. Enumeration may still serve."""


class Node:
    """An operation on `args`. `data` is a constant's expression, an index's depth, a table's slot or a relation.

    A sum or a product has the arguments (low, high, body). `cases` has values and conditions in turn. `source` is the
    SymPy expression, for messages alone.
    """

    __slots__ = ("_hash", "args", "data", "is_constant", "is_vector", "op", "source")

    def __init__(self, op: str, args: tuple[Node, ...] = (), data: Any = None, source: Any = None) -> None:
        self.op, self.args, self.data, self.source = op, args, data, source
        self.is_constant: bool = op not in _VARYING and all(part.is_constant for part in args)
        self.is_vector: bool = (op == "psi" and data is None) or any(part.is_vector for part in args)
        self._hash = hash((op, args, data))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and (self.op, self.data, self.args) == (other.op, other.data, other.args)

    def walk(self) -> Iterator[Node]:
        yield self
        for part in self.args:
            yield from part.walk()

    def rewritten(self, change: Callable[[Node], Node | None]) -> Node:
        """The tree with each outermost part that `change` maps replaced."""
        return change(self) or Node(self.op, tuple(p.rewritten(change) for p in self.args), self.data, self.source)

    def replaced(self, old: Node, new: Node) -> Node:
        return self.rewritten(lambda part: new if part == old else None)


def constant(value: Any) -> Node:
    return Node("constant", data=sympy.S(value), source=value)


@dataclass(frozen=True, eq=False)
class Estimator:
    tree: Node
    tables: tuple[notation.Table, ...]
    """By slot."""


def parse(expression: Any) -> Estimator:
    if not isinstance(expression, sympy.Basic):
        expression = to_sympy(number(expression))
    reader = _Reader()
    tree = reader.read(expression, (), False)
    for symbol in reader.free & {*notation.INDICES, *reader.bound}:
        raise InputError(f"the index {symbol} is used outside any Sum or Product over it, in {expression}.")
    _scores(tree)
    return Estimator(tree, tuple(held.content[0] for held in reader.slots))


class _Reader:
    def __init__(self) -> None:
        self.slots: dict[notation.Held, int] = {}
        self.free: set[sympy.Symbol] = set()
        self.bound: set[sympy.Symbol] = set()

    def read(self, part: Any, indices: tuple[sympy.Symbol, ...], in_product: bool) -> Node:
        def each(parts: Any) -> tuple[Node, ...]:
            return tuple(self.read(inner, indices, in_product) for inner in parts)

        if part.is_Rational or isinstance(part, sympy.NumberSymbol | sympy.CRootOf):
            return constant(part)
        if isinstance(part, sympy.Indexed):
            return self.reading(part, self.time(part.indices[0], indices, part))
        if isinstance(part, sympy.Symbol):
            if part in indices:
                return Node("index", data=len(indices) - 1 - indices[::-1].index(part), source=part)
            self.free.add(part)
            return Node("T", source=part) if part == notation.T else constant(part)
        if part.func in _OPERATIONS:
            return Node(_OPERATIONS[part.func], each(part.args), source=part)
        if isinstance(part, sympy.Sum | sympy.Product):
            return self.repeated(part, part.limits, indices, in_product)
        if isinstance(part, notation.Lookup | notation.Held):
            held, *arguments = part.args or [part]
            if not held.content:
                raise InputError(f"{part} has lost its values, which a pickle does not keep. Build it again.")
            if not arguments:
                return Node("name", data=held.content[0], source=part)
            return Node("table", each(arguments), (self.slots.setdefault(held, len(self.slots)), in_product), part)
        if isinstance(part, sympy.Piecewise):
            _check_not_lifted(part)
            return Node("cases", each(inner for case in part.args for inner in case.args), source=part)
        if isinstance(part, sympy.Heaviside):
            value, at_zero = each(part.args)
            above, level = (Node("relation", (value, constant(0)), relation, part) for relation in (">", "=="))
            return Node("cases", (constant(1), above, at_zero, level, constant(0), constant(1)), source=part)
        if isinstance(part, sympy.Rel):
            _check_not_split(part)
            return Node("relation", each(part.args), part.rel_op, part)
        if isinstance(part, sympy.KroneckerDelta):
            return Node("relation", each(part.args[:2]), "==", part)
        if isinstance(part, sympy.ITE):
            return Node("cases", (*each([part.args[1], part.args[0], part.args[2]]), constant(1)), source=part)
        if part is sympy.true or part is sympy.false:
            return constant(int(bool(part)))
        if part.is_Float:
            near = sympy.Rational(part).limit_denominator(10**6)
            hint = f"Write Rational({near.p}, {near.q}). A Fraction to the power t also becomes a float."
            raise InputError(f"the estimator holds the float {float(part)}, which is not exact. {hint}")
        if isinstance(part, sympy.IndexedBase):
            raise InputError(f"{part} needs a time, as in {part}[t].")
        raise InputError(
            f"{part} is not supported in an estimator. For other functions, write it as a Python function."
        )

    def time(self, part: Any, indices: tuple[sympy.Symbol, ...], whole: Any) -> Node:
        tree = self.read(part, indices, False)
        for inner in tree.walk():
            if inner.op == "constant" and inner.data.is_Symbol:
                raise InputError(f"the time {part} in {whole} uses {inner.data}, which no Sum or Product runs over.")
        return tree

    def reading(self, part: sympy.Indexed, time: Node) -> Node:
        if part.base not in READINGS:
            raise InputError(f"{part} is not part of the notation. For a function of your own, use table({{...}}).")
        op, rest = READINGS[part.base], part.indices[1:]
        if len(rest) > (op == "psi") or not all(isinstance(symbol, sympy.Symbol) for symbol in rest):
            raise InputError(f"{part} must have one time{', then at most one parameter' * (op == 'psi')}.")
        return Node(op, (time,), rest[0] if rest else None, part)

    def repeated(self, part: Any, limits: Any, indices: tuple[sympy.Symbol, ...], in_product: bool) -> Node:
        """SymPy flattens nested sums, and lists the innermost limits first."""
        if not limits:
            return self.read(part.function, indices, in_product)
        index, low, high = limits[-1]
        self.bound.add(index)
        is_product = isinstance(part, sympy.Product)
        last = Node("oo") if high is sympy.oo else self.time(high, indices, part)
        body = self.repeated(part, limits[:-1], (*indices, index), in_product or is_product)
        return Node("product" if is_product else "sum", (self.time(low, indices, part), last, body), len(indices), part)


def _check_not_lifted(cases: sympy.Piecewise) -> None:
    """An outer Sum moves a condition out of an inner one. Where the two share an index, nothing else would show it."""
    tested = set().union(*(condition.free_symbols for _, condition in cases.args))
    for value, _ in cases.args:
        for inner in value.atoms(sympy.Sum, sympy.Product):
            for index in tested.intersection(inner.variables):
                raise InputError(
                    f"a Piecewise tests {index} outside {inner}, which runs over {index}. SymPy lifts a Piecewise out "
                    "of an inner Sum: give that an index of its own, or write the condition with its limits, "
                    "Heaviside, KroneckerDelta, Min or Max."
                )


def _check_not_split(relation: sympy.Rel) -> None:
    left, right = relation.args
    is_pair = isinstance(left, sympy.Sum | sympy.Product) and type(left) is type(right)
    if relation.rel_op == "==" and is_pair and left.limits[-1] == right.limits[-1]:
        raise InputError(
            f"SymPy turns a Sum or Product of Eq(a, b) into {relation}. To count the steps with a = b, write "
            "KroneckerDelta(a, b). To compare two totals, write Eq(left - right, 0)."
        )


def _scores(tree: Node) -> int:
    """How many vector scores a term holds. With two, a dot product and an outer product would look the same."""
    if not tree.is_vector:
        return 0
    counts = [_scores(part) for part in tree.args]
    squared = tree.op == "product" or (tree.op == "pow" and tree.args[1] != constant(-1))
    if squared or (tree.op == "mul" and sum(counts) > 1):
        raise InputError(f"{tree.source} multiplies vector scores. Name their coordinates, as in psi[t, x]*psi[t, y].")
    return 1
