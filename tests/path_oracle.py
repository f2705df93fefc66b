"""Small processes, random estimators, and a plain interpreter on Fractions that shares no code with the product."""

from fractions import Fraction as F
from math import prod
from operator import eq, ge, gt, le, lt, ne

import sympy
from sympy import Abs, Max, Min, Piecewise, Product, Rational, Sum, Symbol

from verify import MDP, Policy
from verify.notation import A, G, Lookup, R, S, T, gamma, psi, table

x, y = Symbol("x"), Symbol("y")
RELATIONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def process(rows, gamma="1/2", policy=None, at=None, start="s", horizon=None):
    """The policy takes "a" with chance x = 1/2 in "s", unless another is given."""
    policy = {"s": {"a": x, "b": 1 - x}} if policy is None else policy
    at = {x: "1/2"} if at is None else at
    return MDP(rows, gamma=gamma, start=start, terminal={"end"}).under(Policy(policy, at=at), horizon)


def loop(**options):
    return process([("s", "a", "s", 1, 1), ("s", "b", "end", 0, 1)], **options)


def bandit(**options):
    return process([("s", "a", "end", 1, 1), ("s", "b", "end", 0, 1)], **options)


def over(index, body):
    return Sum(body, (index, 0, T - 1))


class Case:
    """A random process. An acyclic one moves only to higher states; a cyclic one goes on with chance `stay`."""

    def __init__(self, draw, stay=None, size=3):
        self.size, self.states = size, list(range(size + 2))
        self.gamma = draw.choice([F(0), F(1, 2), F(2, 3), F(1)])
        self.start = draw.choice([{0: F(1)}, {0: F(1, 3), 1: F(2, 3)}, {0: F(3, 4), size: F(1, 4)}])
        self.point = {x: F(1, 3), y: F(3, 4)}
        self.parameter = {s: (x, y)[s % 2] for s in range(size)}
        self.rows = []
        for s in range(size):
            for a in "ab":
                if stay is None:
                    options = [(draw.randint(s + 1, min(s + 2, size + 1)), p) for p in (F(1, 4), F(3, 4))]
                    options = options if draw.random() < 0.5 else [(options[0][0], F(1))]
                else:
                    end = size + draw.randint(0, 1)
                    options = [(draw.randrange(size), stay), (end, 1 - stay)] if a == "a" else [(end, F(1))]
                self.rows += [(s, a, target, F(draw.randint(-2, 3)), p) for target, p in options]
        self.V = table({s: F(draw.randint(-3, 3), 2) for s in self.states}, "V")
        self.rho = table({(s, a): F(draw.randint(-1, 4), 2) for s in range(size) for a in "ab"}, "rho", after=1)
        self.Q = table({s: {a: draw.randint(-2, 2) for a in "ab"} for s in range(size)}, "Q")
        mdp = MDP(self.rows, gamma=self.gamma, start=self.start, terminal={size, size + 1})
        self.m = mdp.under(Policy({s: {"a": p, "b": 1 - p} for s, p in self.parameter.items()}, at=self.point))

    def paths(self, longest=99):
        """Each with its mass, its first state and its rows."""

        def extend(mass, first, state, taken):
            if state >= self.size:
                yield mass, first, taken
            elif len(taken) < longest:
                for row in self.rows:
                    if row[0] == state:
                        chance = self.point[self.parameter[state]]
                        chance = chance if row[1] == "a" else 1 - chance
                        yield from extend(mass * chance * row[4], first, row[2], [*taken, row])

        return [path for s, mass in self.start.items() for path in extend(mass, s, s, [])]

    def moments(self, e, coordinate=None, longest=99):
        values = [(mass, self.value(e, first, rows, coordinate)) for mass, first, rows in self.paths(longest)]
        mean = sum(mass * value for mass, value in values)
        return mean, sum(mass * value**2 for mass, value in values) - mean**2

    def value(self, e, first, rows, coordinate):
        def read(e, env):
            if e.is_Rational:
                return F(e.p, e.q)
            if e.is_Symbol and not e.is_Indexed:
                return env[e]
            if isinstance(e, Sum | Product):
                return repeat(e, e.limits, env)
            if e.is_Indexed:
                return reading(e, int(read(e.indices[0], env)))
            if isinstance(e, Lookup):
                values, key = e.args[0].content[0], tuple(read(part, env) for part in e.args[1:])
                return F(values is self.rho) if None in key else F(str(values[key if key[1:] else key[0]]))
            if isinstance(e, Piecewise):
                return next(read(value, env) for value, condition in e.args if read(condition, env))
            parts = [read(part, env) for part in e.args]
            if e.is_Relational:
                return RELATIONS[e.rel_op](*parts)
            operations = {sympy.Add: sum, sympy.Mul: prod, Max: max, Min: min, sympy.And: all, sympy.Or: any}
            operations |= {sympy.Pow: lambda p: p[0] ** int(p[1]), Abs: lambda p: abs(p[0])}
            return True if e is sympy.true else operations[e.func](parts)

        def repeat(e, limits, env):
            if not limits:
                return read(e.function, env)
            index, low, high = limits[-1]
            times = range(int(read(low, env)), int(read(high, env)) + 1)
            parts = [repeat(e, limits[:-1], {**env, index: F(now)}) for now in times]
            return F(sum(parts) if isinstance(e, Sum) else prod(parts))

        def reading(e, now):
            assert now >= (e.base == R)
            if e.base == S:
                return [first, *(row[2] for row in rows)][min(now, len(rows))]
            if e.base == R:
                return rows[now - 1][3] if now <= len(rows) else F(0)
            if e.base == G:
                return F(sum(self.gamma**i * row[3] for i, row in enumerate(rows[now:])))
            if now >= len(rows):
                return None if e.base == A else F(0)
            state, action = rows[now][:2]
            if e.base == A:
                return action
            if self.parameter[state] != (*e.indices, coordinate)[1]:
                return F(0)
            return 1 / (self.point[self.parameter[state]] - (action == "b"))

        return read(e, {T: F(len(rows)), gamma: self.gamma, **self.point})


def random_estimator(draw, case, vector=False):
    """Nested sums and products with shifts, reversed ranges, limits that use other indices, and cases."""
    names = iter(sympy.symbols("u0:40", integer=True))

    def time(scope):
        base = draw.choice([*scope, *scope, *scope, 0, T] if scope else [0, 1, T])
        return base + draw.choice([0, 0, 0, 1, 2])

    def step(now):
        delta = R[now + 1] + gamma * case.V(S[now + 1]) - case.V(S[now])
        plain = [R[now + 1], case.V(S[now]), delta, psi[now, x], case.rho(S[now], A[now]), case.Q(S[now], A[now])]
        return draw.choice([*plain, Abs(delta), Max(R[now + 1], 1), R[now + 1] + x])

    def factor(scope, depth):
        kind, now = draw.randrange(12), time(scope)
        if kind == 0:
            return G[now]
        if kind == 1:
            return draw.choice([gamma, Rational(-1, 2), gamma / 3]) ** now
        if kind == 2:
            return Rational(2, 3) ** (now - time(scope))
        if kind == 3:
            return draw.choice([now, now - time(scope), Min(now, time(scope))])
        if kind == 4:
            index, origin = next(names), draw.choice([0, now])
            body = step(origin + index + draw.randint(0, 1))
            return Product(body, (index, now - origin, time(scope) - origin - draw.randint(0, 2)))
        if kind == 5:
            return case.V(S[Min(now, time(scope))])
        if kind == 6 and depth:
            return total(scope, depth - 1)
        if kind == 7:
            return step(now) - step(time(scope))
        return step(now)

    def total(scope, depth, scored=False):
        index = next(names)
        low, high = draw.choice([0, 0, time(scope)]), draw.choice([T - 1, T - 1, time(scope) - draw.randint(0, 2)])
        high, now = (Min(high, time(scope)) if draw.random() < 0.1 else high), index
        if scope and draw.random() < 0.3:
            # The same times, counted from an outer index.
            low, high, now = low - scope[-1], high - scope[-1], index + scope[-1]
        inner = [*scope, now]
        body = prod(factor(inner, depth) for _ in range(draw.randint(1, 2)))
        body *= total(inner, depth - 1) if depth and draw.random() < 0.5 else 1
        body *= psi[now] if scored else 1
        if not scope and draw.random() < 0.15:
            condition = draw.choice([now < time([]), sympy.Ne(now, 1), (R[now + 1] > 0) | (now >= 2)])
            body = Piecewise((body, condition), (1, True))
        return Sum(body, (index, low, high))

    e = total([], 1, vector) if vector or draw.random() < 0.85 else factor([], 0)
    return draw.choice([e, e, e * factor([], 0), e + factor([], 0)])
