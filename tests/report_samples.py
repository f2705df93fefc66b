"""Reports built by hand, a module with one claim of each status, and the command in a process of its own."""

import os
import subprocess
import sys
from dataclasses import replace

from verify.claims.results import ClaimResult, InstanceResult, Note, PathTable, Report, Side, TheoremResult, Working

MODEL = """\
gamma = "1/2"
start = "s"
terminal = ["end"]
rows = [
  ["s", "go", "u", 0, 1],
  ["u", "a", "end", 1, 1],
  ["u", "b", "end", 0, 1],
]
[policy]
u = { a = "x", b = "1 - x" }
[at]
x = "1/2"
"""
"""J = gamma x, so its slope is 1/2. Without the outer discount the estimator's mean is 1/2 * 2 = 1."""
WORKING = Working(
    "delay",
    {"x": "1/2", "gamma": "1/2"},
    "",
    Side("gradient of J", "1/2"),
    "==",
    Side("E[sum of psi[t] G[t]]", "1"),
    False,
    (
        PathTable(
            "E[sum of psi[t] G[t]]", (("s -go-> u -a-> end (+1)", "1/2", "2"), ("s -go-> u -b-> end", "1/2", "0")), "0"
        ),
    ),
)
FAILED = ClaimResult(
    "statement", "claim", "fail", "fails on delay", line=12, again="verify check draft", working=WORKING, settled=True
)
AWKWARD = "<b>&amp;\"'\\%0A,:\x1b[31m\x00\r\u202e\ud800\uffff</b>"
SPELT = "<b>&amp;\"'\\%0A,:\\x1b[31m\\x00\\r\\u202e\\ud800\\uffff</b>"

DRAFT = """\
from sympy import Sum
from verify import Theorem, equal, terminates
from verify.notation import G, T, gamma, psi, t

theorem = Theorem("A draft", given=[terminates])

@theorem.claim("right")
def right(m):
    print("a word from the module")
    return equal(m.J, m.expect(G[0]))

@theorem.claim("wrong")
def wrong(m):
    return equal(m.gradient, m.expect(Sum(psi[t] * G[t], (t, 0, T - 1))))

@theorem.claim("raises")
def raises(m):
    return 1 / 0

theorem.refuted("near miss")(wrong)
theorem.cited("A1", "It is an axiom.")
theorem.todo("later")
"""
STATUSES = {
    "right": "pass",
    "wrong": "fail",
    "raises": "error",
    "near miss": "pass",
    "A1": "cited",
    "later": "undecided",
}
COMMAND = [sys.executable, "-m", "verify"]


def claim(id, status="pass", scope="on loop", **more):
    return ClaimResult(id, "cited" if status == "cited" else "claim", status, scope, settled=True, **more)


def report(*claims, **more):
    return Report((TheoremResult("draft", "theorems/draft.py", "A draft", claims=claims, **more),))


def awkward_report():
    """With the awkward text in every field that a user can fill."""
    a = AWKWARD
    sides = Side(a, a), "<", Side(a, a)
    working = Working(a, {a: a}, a, *sides, False, (PathTable(a, ((a, a, a),), a),), (Note(a, (a,)),), f"# {a}")
    instances = InstanceResult(a, "fails"), InstanceResult("loop", "holds")
    failed = ClaimResult(a, "claim", "fail", f"{a}; {a}", f"{a}\n{a}", 3, a, a, instances, working, True, a)
    claims = failed, replace(failed, kind="refuted", status="pass", message=""), claim(a, "cited", a)
    return Report((TheoremResult(a, a.replace("\0", "").replace("\ud800", ""), a, a, claims),), (a,))


def environment(**more):
    return {name: value for name, value in os.environ.items() if name not in ("GITHUB_ACTIONS", "NO_COLOR")} | more


def run(*words, cwd, **variables):
    return subprocess.run(
        [*COMMAND, *words], cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=120
    )
