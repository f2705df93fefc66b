"""The bundled theorems, through the real runner."""

import ast
import re
from pathlib import Path

import pytest
import sympy
from sympy import Rational, sqrt

import verify
from verify import linear_td
from verify.claims.modules import Source, load
from verify.claims.runner import Options, check
from verify.claims.targets import library, resolve
from verify.formats.source import ModelSource

# A claim's id, or for a refuted one its id and the instance that refutes it.
EXPECTED = {
    "bellman_contraction": [
        "1: each action value moves by at most gamma times the distance",
        "statement: a policy's operator",
        "statement: the optimality operator",
        "2: a policy's values are its only fixed point",
        "2: the optimal values are the only fixed point",
        ("2: without the discount", "idle"),
        ("variant: a smaller modulus", "delay"),
        ("variant: the Euclidean norm", "funnel"),
    ],
    "policy_improvement": [
        "1: a greedy backup is no lower",
        "2: a backup is monotone",
        "statement: a greedy step never lowers a value",
        ("variant: a greedy step always raises a value", "tied"),
        "3: with retention, each change is a gain",
        "statement: iteration stops at an optimum from every start",
        "4: greedy for the optimal values is optimal",
        ("4: at gamma = 1", "idle"),
    ],
    "baseline_invariance": [
        "1: the baseline's term has mean 0",
        "statement: any function of the state",
        "statement: the constant of least variance",
        ("variant: a baseline that depends on the action", "bandit"),
        ("variant: centring within an episode", "delay"),
        ("variant: V is the best baseline", "loop"),
        "example: the best constant on the loop is 62/63",
    ],
    "performance_difference": [
        "1: the TD errors of any function telescope",
        "2: an advantage is a mean TD error",
        "statement",
        "3: by occupancy",
        ("3: the other policy's occupancy", "loop"),
    ],
    "importance_sampling": [
        "1: the weight has mean 1",
        "statement: ordinary",
        "statement: per decision",
        ("variant: without coverage", "unsupported action"),
        ("variant: a target that may never end", "loop"),
        ("variant: the variance is finite", "left_or_right"),
        ("variant: per decision has less variance", "refund"),
    ],
    "lambda_return": [
        "statement: the error is a sum of TD errors",
        "1: at lambda = 1 the TD errors telescope",
        "statement: unbiased at lambda = 1",
        "statement: unbiased with the true V",
        ("variant: unbiased for any V and lambda", "loop"),
        ("variant: V is not 0 at the ends", "loop"),
    ],
    "reward_shaping": [
        "statement: values shift by the potential",
        ("variant: at gamma = 1, without an end", "idle"),
        "1: advantages stay the same",
        "2: an optimal policy stays optimal",
        "statement: every greedy set is kept",
        ("2: shaping without gamma", "loop"),
        ("2: a terminal potential that is not 0", "loop"),
    ],
    "average_reward_gradient": [
        "1: the stationary law is kept by a step",
        "2: one gain for all start states",
        ("2: without a single recurrent class", "rooms"),
        "3: the bias solves the Poisson equation",
        "statement",
        ("variant: discounted action values", "endless"),
    ],
    "short_corridor": [
        "1: the value for every p",
        "2: the gradient is 0 at 2 - sqrt(2)",
        "statement: no p in (0, 1) does better",
        "statement: no other p does as well",
        "statement: at p = 0 and p = 1 the episode never ends",
        ("variant: a deterministic policy does as well", "corridor"),
        "control: a policy that sees the state takes three steps",
    ],
    "baird": [
        "1: the behaviour visits all states alike",
        "2: the true values are a fixed point",
        "3: the mean of the sampled update",
        "statement: off-policy, two modes grow",
        "statement: on-policy, no mode grows",
        ("variant: linear TD always converges", "star"),
        "control: with a table in place of the features, no mode grows",
        "4: on-policy, w' M w is minus a sum of squares",
    ],
}
DOCUMENTS = ["policy_gradient", "tied_greedy"]

# The module, its text, a false version of that text, and the claim that must then fail.
FAULTS = [
    ("policy_gradient", "ESTIMATOR = Sum(gamma**t * psi", "ESTIMATOR = Sum(psi", "statement"),
    ("policy_gradient", "g(S[1], A[1])", "g(S[2], A[2])", "F9"),
    (
        "tied_greedy",
        'run = m.policy_iteration(A, ties="last")',
        'run = m.policy_iteration(A, ties="switch")',
        "control: taking the last maximiser stops after two evaluations",
    ),
    ("tied_greedy", '("s", "b", "s", 0, 1)], gamma', '("s", "b", "s", 1, 1)], gamma', "2.2"),
    ("bellman_contraction", "m.bellman, m.gamma)", "m.bellman, m.gamma**2)", "statement: a policy's operator"),
    ("bellman_contraction", "mdp.bellman, m.gamma)", "mdp.bellman, m.gamma**2)", "statement: the optimality operator"),
    (
        "bellman_contraction",
        "m.mdp.solve().values",
        "m.values",
        "2: the optimal values are the only fixed point",
    ),
    (
        "policy_improvement",
        "at_least(m.under(greedy)",
        "at_most(m.under(greedy)",
        "statement: a greedy step never lowers a value",
    ),
    (
        "policy_improvement",
        "run.values[-1]",
        "run.values[:2][-1]",
        "statement: iteration stops at an optimum from every start",
    ),
    ("baseline_invariance", "G[t] - b(S[t]))", "G[t] - b(S[t + 1]))", "statement: any function of the state"),
    ("baseline_invariance", "m.expect(X * Y), ", "m.J * m.expect(Y**2), ", "statement: the constant of least variance"),
    ("performance_difference", "other.expect(total)", "m.expect(total)", "statement"),
    ("importance_sampling", "weight(m, target, t) * R", "weight(m, target, t - 1) * R", "statement: per decision"),
    ("importance_sampling", "T - 1) * G[0]", "T - 2) * G[0]", "statement: ordinary"),
    ("lambda_return", "(gamma * lam) ** (k - t)", "lam ** (k - t)", "statement: the error is a sum of TD errors"),
    (
        "lambda_return",
        'table(m.values, name="V")',
        'table(2 * m.values, name="V")',
        "statement: unbiased with the true V",
    ),
    ("reward_shaping", "m.gamma * phi[after]", "phi[after]", "statement: values shift by the potential"),
    ("average_reward_gradient", "d(S[0]) * psi", "psi", "statement"),
    (
        "short_corridor",
        "-6 - 4 * sqrt(2)",
        "-6 - 4 * sqrt(2) - sqrt(2) / 10**30",
        "statement: no p in (0, 1) does better",
    ),
    ("baird", 'gamma="99/100"', 'gamma="1/2"', "statement: off-policy, two modes grow"),
    ("baird", "(m.under(pi), FEATURES).growing", "(m, FEATURES, pi).growing", "statement: on-policy, no mode grows"),
    (
        "baird",
        "for s in v})",
        "for s in v}, {s: m.mdp.actions(s)[0] for s in v})",
        "4: on-policy, w' M w is minus a sum of squares",
    ),
]


def claims_of(report):
    return {theorem.name: {claim.id: claim for claim in theorem.claims} for theorem in report.theorems}


def namespace(name):
    return load(Source.read(library() / f"{name}.py")).namespace


@pytest.fixture(scope="module")
def checked():
    return claims_of(check(resolve([], bundled=True), Options()))


def test_the_library_has_twelve_modules_and_all_of_it_passes(checked):
    assert sorted(checked) == sorted([*EXPECTED, *DOCUMENTS])
    assert len(checked) == 12
    for name, claims in checked.items():
        assert {id: c.status for id, c in claims.items() if c.status not in ("pass", "cited")} == {}, name
        assert {"claim", "refuted"} <= {claim.kind for claim in claims.values()}, name


@pytest.mark.parametrize("name", EXPECTED)
def test_a_module_makes_its_claims_and_refutes_on_the_intended_instance(checked, name):
    found = [(id, c.working.instance) if c.kind == "refuted" else id for id, c in checked[name].items()]
    assert found == EXPECTED[name]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder, targets = tmp_path_factory.mktemp("faults"), []
    for number, (name, true, false, claim) in enumerate(FAULTS):
        text = (library() / f"{name}.py").read_text(encoding="utf-8")
        assert text.count(true) == 1, (name, true)
        path = folder / f"fault_{number}.py"
        path.write_text(text.replace(true, false), encoding="utf-8")
        targets.append(f"{path}::{claim}")
    return claims_of(check(resolve(targets), Options()))


@pytest.mark.parametrize("number", range(len(FAULTS)), ids=[f"{fault[0]}: {fault[2]}" for fault in FAULTS])
def test_a_false_statement_turns_red(planted, number):
    assert planted[f"fault_{number}"][FAULTS[number][3]].status == "fail"


def test_every_module_has_a_planted_fault():
    assert {fault[0] for fault in FAULTS} == {path.stem for path in library().glob("*.py")}


def test_the_contraction_is_proved_for_all_vectors_on_frozen_lake():
    pytest.importorskip("gymnasium")
    model = ModelSource("gym:FrozenLake-v1", gamma="9/10")
    claims = claims_of(check(resolve(["bellman_contraction"], bundled=True), Options(model=model)))
    assert {claim.status for claim in claims["bellman_contraction"].values() if claim.kind == "claim"} == {"pass"}


def test_dynamics_that_depend_on_the_parameter_break_fact_one(tmp_path):
    x = sympy.Symbol("x")
    rows = [("s", "a", "s", 1, x), ("s", "a", "end", 0, 1 - x), ("s", "b", "end", 0, 1)]
    policy = verify.Policy({"s": {"a": x, "b": 1 - x}}, at={x: "1/3"})
    verify.MDP(rows, gamma="1/2", start="s", terminal={"end"}).save(tmp_path / "m.toml", policy)
    report = check(resolve(["policy_gradient::F1"], bundled=True), Options(model=ModelSource(str(tmp_path / "m.toml"))))
    assert claims_of(report)["policy_gradient"]["F1"].status == "fail"


def test_the_short_corridor_has_the_textbook_values():
    m = namespace("short_corridor").corridor
    [p] = m.parameters
    assert sympy.cancel(m.J - (2 * p - 4) / (p * (1 - p))) == 0
    assert sympy.expand(m.at({p: 2 - sqrt(2)}).J) == -6 - 4 * sqrt(2)
    # The book's two epsilon-greedy policies, at epsilon = 0.1.
    assert [round(m.at({p: chance}).J) for chance in ("0.95", "0.05")] == [-44, -82]


def test_baird_s_example_has_the_textbook_eigenvalues():
    baird = namespace("baird")
    found = linear_td(baird.star, baird.FEATURES, baird.TARGET).real_eigenvalues
    assert [value for value in found if value > 0] == [(183 - sqrt(23089)) / 1400, (183 + sqrt(23089)) / 1400]


def test_the_best_constant_on_the_loop_is_62_63rds():
    module = namespace("baseline_invariance")
    assert Rational(*module.moments(module.example.subject, module.x)) == Rational(62, 63)


@pytest.mark.parametrize("path", sorted(library().glob("*.py")), ids=lambda path: path.stem)
def test_a_module_uses_public_names_only(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name for name in modules if name.startswith("verify")} <= {"verify", "verify.notation"}
    assert [node.attr for node in nodes if isinstance(node, ast.Attribute) and node.attr.startswith("_")] == []


def test_the_manual_lists_every_module_and_every_public_function():
    docs = Path(__file__).parent.parent / "docs"
    table, reference = ((docs / page).read_text(encoding="utf-8") for page in ("library.md", "theorems.md"))
    assert sorted(re.findall(r"^\| \[`(\w+)`\]", table, re.MULTILINE)) == sorted([*EXPECTED, *DOCUMENTS])
    assert [name for name in verify.__all__ if name.islower() and f"`{name}" not in reference] == []


def test_the_manual_s_modules_pass(tmp_path):
    page = (Path(__file__).parent.parent / "docs" / "theorems.md").read_text(encoding="utf-8")
    for name, text in re.findall(r'title="theorems/(.+?)"\n(.*?)```', page, re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    found = claims_of(check(resolve([str(tmp_path)]), Options()))
    assert {name: [claim.status for claim in claims.values()] for name, claims in found.items()} == {
        "occupancy": ["cited", "pass", "pass", "pass", "pass"],
        "compatible": ["pass", "pass"],
    }
