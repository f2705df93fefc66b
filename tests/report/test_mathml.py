from dataclasses import replace
from xml.etree import ElementTree

import pytest
from report_samples import AWKWARD, WORKING
from sympy import Dummy, Eq, Function, IndexedBase, Piecewise, Product, Sum, Symbol
from theorem_text import checked

from verify.claims.results import Side
from verify.notation import A, G, R, S, T, gamma, k, psi, t, table
from verify.report.mathml import is_particular, statement, typeset

MEAN, MINUS = "\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E}", "\N{MINUS SIGN}"
GAMMA, PSI = "\N{GREEK SMALL LETTER GAMMA}", "\N{GREEK SMALL LETTER PSI}"


def read(markup):
    """The characters in the order of the markup, with _ and ^ before scripts."""

    def walk(element):
        marks = {"msub": ["", "_"], "msup": ["", "^"], "munderover": ["", "_", "^"], "mfrac": ["", "/"]}.get(
            element.tag
        )
        parts = list(map(walk, element))
        if marks:
            assert len(parts) == len(marks)
            parts = [mark + (f"{{{part}}}" if mark and len(part) > 1 else part) for mark, part in zip(marks, parts)]
        return (element.text or "") + "".join(parts)

    return walk(ElementTree.fromstring(markup)).replace(MINUS, "-")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (Sum(gamma**t * psi[t] * G[t], (t, 0, T - 1)), f"∑_{{t=0}}^{{T-1}}{GAMMA}^t{PSI}_tG_t"),
        (Sum(Sum(R[k + 1], (k, 0, t)), (t, 0, T)), "∑_{t=0}^T∑_{k=0}^tR_{k+1}"),
        (Sum(G[t] - 1, (t, 0, T)), "∑_{t=0}^T(G_t-1)"),
        (Sum(G[t], (t, 0, T)) ** 2, "(∑_{t=0}^TG_t)^2"),
        (Product(table({}, "w")(S[t], A[t]), (t, 0, T)), "∏_{t=0}^Tw(S_t,A_t)"),
        (Product(G[t], (t, 0, T)) ** 2, "(∏_{t=0}^TG_t)^2"),
        (Product(G[t], (t, 0, T)) * R[1], "(∏_{t=0}^TG_t)R_1"),
        (psi[t, Symbol("x")] / 2, f"{PSI}_{{t,x}}/2"),
        (Dummy("b") - G[0], "b-G_0"),
        (Piecewise((1, Eq(T, 2)), (0, True)), "{1T=20otherwise"),
    ],
)
def test_formulas_read_as_they_were_written(formula, expected):
    assert read(typeset(formula)) == expected


@pytest.mark.parametrize("name", ["<b>&lt;</b>", "a&b", "&#x3B3;", AWKWARD])
@pytest.mark.parametrize(
    "make", [Symbol, Dummy, lambda n: IndexedBase(n)[t], lambda n: table({}, n)(S[t], n), lambda n: Symbol(f"x_{n}")]
)
def test_names_stay_text(make, name):
    markup = typeset(make(name))
    assert name[:8] in read(markup)
    assert ElementTree.fromstring(markup).find(".//b") is None


def test_the_name_of_a_function_stays_text():
    assert read(typeset(Function("<b>")(t))) == "<b>(t)"


def test_a_statement_says_which_entry_and_which_episodes(tmp_path):
    claims = checked(
        tmp_path,
        """
        example = Example("", loop)
        example.claim("ended")(lambda m: equal(m.J, m.expect(G[0], ended=True)))
        example.claim("mean of two")(lambda m: less(m.variance(G[0], episodes=2), m.variance(G[0])))
        example.claim("entries")(lambda m: greater(m.values["s"], m.values["end"]))
        example.claim("coordinate")(lambda m: equal(m.expect(psi[0] * R[1])[x], 1))
        """,
        detail=True,
    )
    assert {id: read(statement(claim.working)) for id, claim in claims.items()} == {
        "ended": f"J={MEAN}[G_0;the episode ends]",
        "mean of two": "Var[G_0;2 episodes]<Var[G_0]",
        "entries": "V(s)>V(end)",
        "coordinate": f"{MEAN}[{PSI}_0R_1](x)=1",
    }
    assert [id for id, claim in claims.items() if is_particular(claim.working)] == ["coordinate"]


def test_two_bare_values_are_typeset_only_when_they_differ():
    bare = replace(WORKING, left=Side("left side", "stops"), right=Side("right side", "cycles"))
    assert read(statement(bare)) == "stops=cycles"
    assert statement(replace(bare, right=Side("right side", "stops"), holds=True)) is None
