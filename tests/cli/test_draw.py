# ruff: noqa: F811
from pathlib import Path

import pytest
from formats_command import verify  # noqa: F401

TABLE = "state,action,next_state,reward,probability\ns,go,end,1,1\n"


@pytest.fixture(autouse=True)
def model(verify):
    Path("m.csv").write_text(TABLE)


@pytest.mark.parametrize(
    ("name", "opening"), [("m.svg", b"<svg"), ("m.PNG", b"\x89PNG"), ("m.dot", b"digraph"), ("m.tex", b"% Needs")]
)
def test_the_suffix_picks_the_format_and_no_gamma_is_needed(verify, name, opening):
    assert verify(f"draw m.csv --terminal end -o {name}") == (0, "", "")
    assert Path(name).read_bytes().startswith(opening)


def test_a_diagram_can_go_to_standard_output(verify):
    assert "\\begin{tikzpicture}" in verify("draw m.csv --terminal end -o - --format tikz")[1]


def test_a_partial_drawing_is_announced(verify):
    assert "of 16 states" in verify("draw gym:FrozenLake-v1 -o lake.dot")[2]


@pytest.mark.parametrize("words", ["-o old.svg", "--terminal end -o m.csv", "--terminal end -o m.csv --format svg"])
def test_a_refusal_leaves_every_file_as_it_was(verify, words):
    Path("old.svg").write_text("old")
    assert verify(f"draw m.csv {words}")[0] == 2
    assert (Path("old.svg").read_text(), Path("m.csv").read_text()) == ("old", TABLE)
