"""Theorem modules written from text, and run through the real runner."""

from textwrap import dedent

from verify.claims.runner import Options, check
from verify.claims.targets import resolve

HEADER = """\
from fractions import Fraction
import sympy
from sympy import Abs, Max, Product, Rational, Sum, Symbol, oo, sqrt
from verify import *
from verify.notation import A, G, R, S, T, gamma, k, psi, t, table

x, y = Symbol("x"), Symbol("y")
ROWS = [("s", "stay", "s", 1, 1), ("s", "stop", "end", 0, 1)]
COIN = {"s": {"stay": x, "stop": 1 - x}}
loop = MDP(ROWS, gamma="1/2", start="s", terminal={"end"}).under(Policy(COIN, at={x: "1/2"}))
open_loop = MDP(ROWS, gamma=gamma, start="s", terminal={"end"}).under(Policy(COIN))
EPISODE = (t, 0, T - 1)
"""


def write(folder, body, name="draft"):
    path = folder / f"{name}.py"
    path.write_text(HEADER + dedent(body), encoding="utf-8")
    return path


def results(report):
    return {claim.id: claim for theorem in report.theorems for claim in theorem.claims}


def checked(folder, body, **options):
    return results(check(resolve([str(write(folder, body))]), Options(**options)))


def statuses(claims):
    return {id: claim.status for id, claim in claims.items()}
