"""An estimator as a sum of terms. Whatever depends on one transition, such as a TD error, stays one step function."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import count
from typing import TypeAlias

from verify import notation
from verify.exact.signs import OPPOSITE
from verify.paths.forms import END, UNIT, Form, Term
from verify.paths.syntax import Node, Unsupported, constant

Scope: TypeAlias = dict[int, Form]
"""The open indices, by depth."""

MOST_TERMS = 20_000
MOST_WRITTEN_OUT = 1_000
_STEP_OFFSETS = {"S": (0, -1), "A": (0,), "psi": (0,), "R": (-1,)}
"""The steps to which a reading at time 0 belongs."""
_REWARD = Node("R", (constant(1),))


def terms_of(tree: Node, write_out: bool) -> list[Term]:
    """With `write_out`, sums of a fixed length are written out, which allows anything of their indices."""
    return _Expansion(write_out).terms(tree, {})


def form_of(tree: Node, scope: Scope) -> Form | None:
    if tree.op == "index":
        return scope.get(tree.data)
    if tree.op == "T":
        return Form({END: 1})
    if tree.op == "constant":
        return Form() + int(tree.data) if tree.data.is_Integer else None
    if tree.op not in ("add", "mul"):
        return None
    parts = [form for part in tree.args if (form := form_of(part, scope)) is not None]
    if len(parts) < len(tree.args) or (tree.op == "mul" and sum(bool(part.variables) for part in parts) > 1):
        return None
    if tree.op == "add":
        return reduce(Form.__add__, parts)
    return reduce(lambda a, b: a * b[UNIT] if a.variables else b * a[UNIT], parts)


def step_of(tree: Node, scope: Scope) -> tuple[Form, Node] | None:
    """The one step that the tree depends on, if there is one, and the tree as a function of step 0."""
    times: dict[Node, Form] = {}
    pending = [tree]
    while pending:
        part = pending.pop()
        if part.op in _STEP_OFFSETS and (time := form_of(part.args[0], scope)) is not None:
            times[part] = time
        elif part.op in ("index", "T", "G", "sum", "product", *_STEP_OFFSETS):
            return None
        else:
            pending.extend(part.args)
    choices = [[time + offset for offset in _STEP_OFFSETS[part.op]] for part, time in times.items()]
    for now in choices[0] if choices else ():
        if all(now in others for others in choices):
            moved = {part: Node(part.op, (constant((at - now)[UNIT]),), part.data) for part, at in times.items()}
            return now, tree.rewritten(moved.get)
    return None


class _Expansion:
    def __init__(self, write_out: bool) -> None:
        self.write_out = write_out
        self.fresh = count(END + 1)
        self.counting = {UNIT, END}
        """The variables that are never negative."""

    def terms(self, tree: Node, scope: Scope) -> list[Term]:
        op, args = tree.op, tree.args
        if tree.is_constant:
            return [] if tree == constant(0) else [Term(constants=(tree,))]
        if op == "mul":
            return self.product(args, scope)
        if op == "pow" and (n := form_of(args[1], {})) and not n.variables and 0 < n[UNIT] <= MOST_WRITTEN_OUT:
            return self.product([args[0]] * n[UNIT], scope)
        if step := step_of(tree, scope):
            return [Term(reads=(step,))]
        if op == "add":
            return [term for part in args for term in self.terms(part, scope)]
        if op == "cases":
            return self.cases(tree, scope)
        if op in ("and", "or", "not"):
            return self.terms(_decided(tree), scope)
        # The body of a sum is split when its turn comes, inside the sum.
        own = [inner for part in (args[:2] if op in ("sum", "product") else [tree]) for inner in part.walk()]
        for part in own:
            if part.op in ("min", "max", "abs") and all(form_of(inner, scope) is not None for inner in part.args):
                return self.terms(_by_extreme(tree, part), scope)
        expand = getattr(self, f"_{op}", None)
        found: list[Term] | None = expand(tree, scope) if expand else None
        if found is None:
            raise Unsupported(f"{tree.source} has no closed form")
        return found

    def product(self, factors: Iterable[Node], scope: Scope) -> list[Term]:
        result = [Term()]
        for factor in factors:
            terms = self.terms(factor, scope)
            if len(result) * len(terms) > MOST_TERMS:
                raise Unsupported(f"the estimator has more than {MOST_TERMS:,} terms when it is multiplied out")
            result = [left.times(right) for left in result for right in terms]
        return result

    def cases(self, tree: Node, scope: Scope) -> list[Term]:
        values, conditions = tree.args[::2], tree.args[1::2]
        if conditions[-1] != constant(1):
            raise Unsupported(f"{tree.source} has no last case for all that remains, such as (0, True)")
        failed = [Node("not", (condition,), source=condition.source) for condition in conditions]
        branches = ([*failed[:i], conditions[i], value] for i, value in enumerate(values))
        return [term for factors in branches for term in self.product(factors, scope)]

    def between(self, low: Form, high: Form | None) -> tuple[Form, Term]:
        """A new index, and the sum over it."""
        variable = next(self.fresh)
        index = Form({variable: 1})
        if self.is_count(low):
            self.counting.add(variable)
        limits = (index - low,) if high is None else (index - low, high - index)
        return index, Term(indices=(variable,), limits=limits, from_end=int(low[END] > 0))

    def is_count(self, form: Form) -> bool:
        return all(c > 0 and variable in self.counting for variable, c in form.items())

    def _index(self, tree: Node, scope: Scope) -> list[Term]:
        """An index is the number of times before it."""
        value = Form({END: 1}) if tree.op == "T" else scope[tree.data]
        above = self.between(Form(), value - 1)[1]
        return [above] if self.is_count(value) else [above, self.between(value, Form() - 1)[1]._replace(sign=-1)]

    _T = _index

    def _G(self, tree: Node, scope: Scope) -> list[Term] | None:
        if (time := form_of(tree.args[0], scope)) is None:
            return None
        index, total = self.between(time, Form({END: 1}) - 1)
        return [total._replace(reads=((index, _REWARD),), powers=((index - time, constant(notation.gamma)),))]

    def _pow(self, tree: Node, scope: Scope) -> list[Term] | None:
        def raised(base: Node, exponent: Node) -> Node:
            return Node("pow", (base, exponent), source=tree.source)

        (base, power), exponent = tree.args, form_of(tree.args[1], scope)
        if base.op == "product" and exponent is not None and power.is_constant:
            return self.each_factor(base, lambda body: raised(body, power), tree, scope)
        if not base.is_constant or exponent is None:
            return None
        return [Term(powers=tuple((exponent * n, factor) for factor, n in _factors(base)))]

    def _exp(self, tree: Node, scope: Scope) -> list[Term] | None:
        """The exponential of a sum is a product, as in exp(-c*t), or exp of a sum of log ratios."""

        def exp(*factors: Node) -> Node:
            return Node("exp", (Node("mul", factors),), source=tree.source)

        fixed, varying = [], [tree.args[0]]
        while len(varying) == 1 and varying[0].op == "mul":
            fixed += [part for part in varying[0].args if part.is_constant]
            varying = [part for part in varying[0].args if not part.is_constant]
        inner, *others = varying
        if others or tree.is_vector:
            return None
        if inner.op == "add":
            return self.product([exp(*fixed, part) for part in inner.args], scope)
        if inner.op == "sum":
            return self.each_factor(inner, lambda body: exp(*fixed, body), tree, scope)
        return self._pow(Node("pow", (exp(*fixed), inner), source=tree.source), scope)

    def each_factor(self, over: Node, change: Callable[[Node], Node], tree: Node, scope: Scope) -> list[Term]:
        """The product, over the same times, of a function of the body."""
        return self.terms(Node("product", (*over.args[:2], change(over.args[2])), over.data, tree.source), scope)

    def _abs(self, tree: Node, scope: Scope) -> list[Term] | None:
        inner = tree.args[0]
        if inner.op == "mul":
            return self.product([Node("abs", (part,), source=tree.source) for part in inner.args], scope)
        if inner.op == "pow" and form_of(inner.args[1], scope) is not None:
            size = Node("abs", inner.args[:1], source=tree.source)
            return self.terms(Node("pow", (size, inner.args[1]), source=tree.source), scope)
        if inner.op == "product":
            return self.each_factor(inner, lambda body: Node("abs", (body,)), tree, scope)
        return None

    def _relation(self, tree: Node, scope: Scope) -> list[Term] | None:
        left, right = (form_of(part, scope) for part in tree.args)
        if left is None or right is None:
            return None
        up, down = left - right, right - left
        ways: dict[str, list[tuple[Form, ...]]]
        ways = {">=": [(up,)], ">": [(up - 1,)], "<=": [(down,)], "<": [(down - 1,)], "==": [(up, down)]}
        return [
            Term(limits=tuple(map(Form.reduced, limits))) for limits in ways.get(tree.data, [(up - 1,), (down - 1,)])
        ]

    def _sum(self, tree: Node, scope: Scope) -> list[Term] | None:
        low, high = form_of(tree.args[0], scope), form_of(tree.args[1], scope)
        if low is None or (high is None and tree.args[1].op != "oo"):
            return None
        if self.write_out and (copies := _written_out(tree, low, high)) is not None:
            return [term for copy in copies for term in self.terms(copy, scope)]
        index, total = self.between(low, high)
        return [total.times(term) for term in self.terms(tree.args[2], {**scope, tree.data: index})]

    def _product(self, tree: Node, scope: Scope) -> list[Term] | None:
        low, high, body = form_of(tree.args[0], scope), form_of(tree.args[1], scope), tree.args[2]
        if low is None or (high is None and tree.args[1].op != "oo"):
            return None
        variable = next(self.fresh)
        index, spans = Form({variable: 1}), []
        stop, bases = None if high is None else high + 1, []
        for factor in body.args if body.op == "mul" else [body]:
            step = (index, factor) if factor.is_constant else step_of(factor, {**scope, tree.data: index})
            if step is None or variable in (shift := step[0] - index):
                copies = _written_out(tree, low, high)
                return None if copies is None else self.product(copies, scope)
            if factor.is_constant and stop is not None:
                bases += _factors(factor)
            else:
                spans.append((low + shift, None if stop is None else stop + shift, step[1]))
        if stop is None or not bases:
            return [Term(spans=tuple(spans))]
        # As powers, gamma and lambda get plain conditions of convergence.
        powers = tuple(((stop - low) * n, base) for base, n in bases)
        return [Term(limits=(stop - low,), powers=powers, spans=tuple(spans)), Term(limits=(low - stop - 1,))]


def _factors(base: Node) -> list[tuple[Node, int]]:
    """Exponents add up base by base, so that gamma**k / gamma**t need not divide by gamma."""
    if base.op == "mul":
        return [pair for part in base.args for pair in _factors(part)]
    if base.op == "pow" and (exponent := form_of(base.args[1], {})):
        return [(factor, n * exponent[UNIT]) for factor, n in _factors(base.args[0])]
    return [(base, 1)]


def _written_out(tree: Node, low: Form, high: Form | None) -> list[Node] | None:
    if high is None or (high - low).variables or (high - low)[UNIT] >= MOST_WRITTEN_OUT:
        return None
    times = (Node("add", (tree.args[0], constant(i))) for i in range((high - low)[UNIT] + 1))
    return [tree.args[2].replaced(Node("index", data=tree.data), time) for time in times]


def _by_extreme(tree: Node, extreme: Node) -> Node:
    """The tree as a sum of cases, one for each argument that may be the first least, or the first greatest."""
    beats, options, cases = "<" if extreme.op == "min" else ">", extreme.args, []
    if extreme.op == "abs":
        options += (Node("mul", (constant(-1), *options)),)
    for i, best in enumerate(options):
        wins = [Node("relation", (best, other), beats + "=" * (j > i)) for j, other in enumerate(options) if j != i]
        cases.append(Node("mul", (*wins, tree.replaced(extreme, best))))
    return Node("add", tuple(cases))


def _decided(condition: Node) -> Node:
    """A condition as a sum of products of simpler ones, no two of which hold together."""
    op, args = condition.op, condition.args
    if op == "not":
        inner = args[0]
        if inner.op == "relation":
            return Node("relation", inner.args, OPPOSITE[inner.data], inner.source)
        if inner.op == "not":
            return inner.args[0]
        if inner.op == "cases":
            return Node("add", (constant(1), Node("mul", (constant(-1), inner))))
        return Node("or" if inner.op == "and" else "and", tuple(Node("not", (part,)) for part in inner.args))
    if op == "and":
        return Node("mul", args)
    return Node("add", tuple(Node("mul", (*(Node("not", (p,)) for p in args[:i]), args[i])) for i in range(len(args))))
