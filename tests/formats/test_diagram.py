from xml.etree import ElementTree

import pytest

from verify import MDP

AWKWARD = ["<b>&amp;</b>", 'say "hi"\\', "\\N \\input{x}", "-->$_^%#~", ' id="x" ="black"', "状態"]


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_states_are_circles_actions_are_boxes_and_arrows_carry_mass_and_reward(tmp_path):
    rows = [("s", "go", "s", 2, "p"), ("s", "go", "end", -1, "1 - p")]
    mdp = MDP(rows, gamma=1, start={"s": "1/3", "end": "2/3"}, terminal="end")
    assert sorted(texts(mdp._repr_svg_())) == ["1/3", "2/3", "end", "go", "p = 1 - p, r = -1", "p = p, r = 2", "s"]
    mdp.draw(tmp_path / "m.dot")
    assert 'label="s", shape=circle' in (dot := (tmp_path / "m.dot").read_text())
    assert 'label="go", shape=box' in dot


def test_names_stay_text_in_svg():
    svg = MDP([(name, name, name, 0, 1) for name in AWKWARD], gamma=0)._repr_svg_()
    assert [texts(svg).count(name) for name in AWKWARD] == [2] * len(AWKWARD)


def test_names_stay_text_in_tikz(tmp_path):
    MDP([("\\input{x}", "$a_1$ & 5%", "\\input{x}", 0, 1)], gamma=0).draw(tmp_path / "m.tex")
    tikz = (tmp_path / "m.tex").read_text()
    assert r"{\textbackslash{}input\{x\}};" in tikz and r"{\$a\_1\$ \& 5\%};" in tikz


def test_the_svg_can_stand_in_a_light_or_dark_page_beside_another():
    svg = MDP([("s", "a", "s", 0, 1)], gamma=0)._repr_svg_()
    assert svg.startswith("<svg") and not any(word in svg for word in (" id=", "black", "white"))


@pytest.mark.parametrize(
    "rows",
    [
        [(s, "on", (s + 1) % 1000, 0, 1) for s in range(1000)],
        [(s, a, a, 0, 1) for s in range(1000) for a in range(1000 if s == 500 else 1)],
        [(s, "on", t, 0, "1/1000" if s == 500 else 1) for s in range(1000) for t in range(1000 if s == 500 else 1)],
    ],
    ids=["long", "many actions", "many outcomes"],
)
def test_a_large_model_is_drawn_near_its_start_and_says_so(rows):
    shown = texts(MDP(rows, gamma=0, start=500)._repr_svg_())
    assert "500" in shown and len(shown) < 200
    assert any("near the start" in text and "of 1,000 states" in text for text in shown)
