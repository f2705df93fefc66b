from xml.etree import ElementTree

from sympy import Symbol

from verify import MDP, Policy

ODD = '<b>&"$x$'
tied = MDP([(ODD, "a", "end", 0, 1), (ODD, "b", "end", 0, 1)], gamma="1/2", start=ODD, terminal={"end"})


def shown(result):
    table = ElementTree.fromstring(result._repr_html_())
    return table.findtext("caption"), [[cell.text or "" for cell in row] for row in table.iter("tr")]


def test_a_solution_shows_its_ties_and_keeps_names_as_text():
    assert shown(tied.solve()) == (
        None,
        [["state", "optimal value", "policy", "ties with"], [ODD, "0", "a", "b"], ["end", "0", "(end)", ""]],
    )


def test_a_run_shows_each_round_and_how_it_ends():
    caption, rows = shown(tied.policy_iteration(ties="switch"))
    assert rows[1:] == [["0", ODD, "a", "0", "a, b"], ["1", ODD, "b", "0", "a, b"]]
    assert "period 2" in caption


def test_a_symbolic_result_shows_its_formula_and_its_conditions():
    mdp = MDP([("s", "a", "s", 1, 1)], gamma=Symbol("g"), start="s")
    assert shown(mdp.under({}).values)[1] == [["", "V"], ["s", "1/(1 - g)"]]
    assert "g < 1" in shown(mdp.solve())[0]


def test_a_long_vector_is_cut_and_says_what_is_rounded():
    chain = MDP([(s, "go", s + 1, int(s == 99), 1) for s in range(100)], gamma="1/2", start=0, terminal={100})
    caption, rows = shown(chain.under({}).values)
    assert caption == "The first 40 of 101 rows. ~ marks a rounded value."
    assert (len(rows), rows[1]) == (41, ["0", f"~{2.0**-99:.9e}"])


def test_a_model_and_a_process_show_the_diagram():
    for thing in (tied, tied.under(Policy.uniform(tied))):
        assert ODD in list(ElementTree.fromstring(thing._repr_svg_()).itertext())
