import ast
import random
import textwrap
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest
from report_samples import AWKWARD, SPELT

from verify.report.statement import Statements

PLAIN = str.maketrans(
    {
        "\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E}": "E",
        "\N{MATHEMATICAL SCRIPT CAPITAL T}": "B",
        "\N{MINUS SIGN}": "-",
        "\N{GREEK SMALL LETTER GAMMA}": "g",
    }
)
SCRIPTS = {"msub": ["", "_"], "msup": ["", "^"], "munderover": ["", "_", "^"], "mfrac": ["", "/"]}


def read(line):
    """The characters in the order of the markup, with _ and ^ before scripts."""

    def walk(element):
        parts = list(map(walk, element))
        if marks := SCRIPTS.get(element.tag):
            pairs = zip(marks, parts, strict=True)
            parts = [mark + (f"{{{part}}}" if mark and len(part) > 1 else part) for mark, part in pairs]
        return (element.text or "") + "".join(parts)

    return "  " * line.depth + walk(ElementTree.fromstring(line.markup)).translate(PLAIN)


def stated(body, above=""):
    head = textwrap.dedent(above) + "\n"
    code = f"{head}@theorem.claim('')\ndef claim(m):\n{textwrap.indent(textwrap.dedent(body), '    ')}"
    statements, line = Statements(code.encode()), head.count("\n") + 1
    return list(map(read, statements.lines(line) + statements.definitions([line])))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("equal(m.gradient, m.expect(Sum(gamma**t * psi[t] * G[t], (t, 0, T - 1))))", "∇J=E[∑_{t=0}^{T-1}g^tψ_tG_t]"),
        ("Sum(R[k + 1], (k, 0, t), (t, 0, T))", "∑_{t=0}^T∑_{k=0}^tR_{k+1}"),
        ("Sum(G[t] - 1, (t, 0, T))", "∑_{t=0}^T(G_t-1)"),
        ("Sum(G[t], (t, 0, T)) - 1", "(∑_{t=0}^TG_t)-1"),
        ("sympy.Product(w(S[t], A[t]), (t, 0, T)) ** 2", "(∏_{t=0}^Tw(S_t,A_t))^2"),
        ("less(m.variance(G[0], episodes=2), m.under(mu).variance(G[0]))", "Var[G_0,episodes=2]<Var^μ[G_0]"),
        ("at_least(m.under(new).values, m.mdp.solve().values)", "V^{new}≥V^*"),
        ("at_most(sup_norm(m.mdp.bellman(v) - m.bellman(v)), Abs(dot(v, v)))", "‖B^*(v)-B(v)‖_∞≤|⟨v,v⟩|"),
        ("implies(unequal(x, 0), finite(y) & diverges(z))", "x≠0⟹(|y|<∞∧z=∞)"),
        ("for_all(pairs, lambda s, a: greater(q[s, a], 2 * 3))", "∀(s,a)∈pairs:q_{s,a}>2⋅3"),
        ("on_every_path(m, lambda p: equal(p.mass, 1), 2)", "∀p∈trajectories(m,2):p.mass=1"),
        ("equal({s: 1 for s in states if s != 0}, [other.J])", "{s↦1:s∈states,s≠0}=[J^{other}]"),
        ("equal(run.values, run.gradient)", "run.values=run.gradient"),
        ("equal(x % 2, 1)", "(x % 2)=1"),
    ],
)
def test_a_formula_reads_as_it_was_written(source, expected):
    assert stated(f"return {source}") == [expected]


def test_every_part_of_a_claim_is_shown_with_its_definitions():
    above = """
        EPISODE = (t, 0, T - 1)
        TOTAL = Sum(R[t + 1], EPISODE)
        def scaled(by=2):
            return by * inner()
        def inner():
            return TOTAL
        def unused():
            return 0
    """
    body = """
        "A docstring."
        a, b = m.expect(scaled()), m.J
        def both(s):
            return all_of(equal(a, s), less(s, b))
        return for_all(states, both) & finite(b)
    """
    assert stated(body, above) == [
        "leta=E[scaled()],b=J",
        "∀s∈states:",
        "  a=s",
        "  s<b",
        "|b|<∞",
        "letscaled(by=2):=by⋅inner()",
        "letinner():=∑_{t=0}^{T-1}R_{t+1}",
    ]


def test_a_name_that_the_module_binds_keeps_its_own_meaning():
    assert stated("return equal(X, 1)", "X = a + b\nX = X + 1") == ["X=1"]
    assert stated("return for_all(xs, lambda X: equal(X, 1))", "X = a + b") == ["∀X∈xs:X=1"]
    assert stated("return less(1, 2)", "less = greater") == ["less(1,2)"]
    assert stated("V = guess\nreturn equal(V, m.values)") == ["letV=guess", "V=m.values"]
    assert stated("return for_all(others, lambda m: equal(m.values, 0))") == ["∀m∈others:m.values=0"]


def test_a_claim_with_a_loop_is_shown_as_its_source():
    statements = Statements(b"def claim(m):\n    for x in m:\n        f(x)\n    return g\n")
    assert (statements.lines(1), statements.source(1)) == ([], "for x in m:\n    f(x)\nreturn g")


def test_a_generated_sum_is_left_out():
    assert stated("return equal(X, 1)", f"X = {' + '.join('a' * 900)}") == ["X=1"]


def test_text_stays_text():
    assert stated(f"return equal(x, {AWKWARD!a})") == [f"x=“{SPELT}”"]


def value(element):
    """Of typeset arithmetic, read back with the usual precedence."""
    parts = list(map(value, element))
    between = {"mfrac": ")/(", "msup": ")**("}.get(element.tag)
    text = {"mspace": "*", "mn": f"Fraction({element.text})"}.get(element.tag, element.text or "")
    return f"(({between.join(parts)}))" if between else text + "".join(parts)


def test_typeset_arithmetic_keeps_its_value():
    rng, names = random.Random(5), {"Fraction": Fraction, "a": Fraction(3, 7), "b": Fraction(-11, 5)}

    def drawn(depth):
        if not depth:
            return rng.choice(["a", "b", "2"])
        left, right = drawn(depth - 1), drawn(rng.randrange(depth))
        return rng.choice([f"(-{left})", f"({left}**2)", f"({left} / a)", *(f"({left} {o} {right})" for o in "+-*")])

    for _ in range(300):
        source = drawn(4)
        [line] = Statements(f"lambda m: {source}".encode()).lines(1)
        back = value(ElementTree.fromstring(line.markup)).translate(PLAIN).replace("⋅", "*")
        assert eval(back, names) == eval(source, names), source


def test_every_claim_of_the_library_is_typeset():
    for path in (Path(__file__).parents[2] / "theorems").glob("*.py"):
        statements = Statements(path.read_bytes())
        for part in ast.parse(path.read_bytes()).body:
            if isinstance(part, ast.FunctionDef) and part.decorator_list:
                assert list(map(read, statements.lines(part.decorator_list[0].lineno))), part.name
