import json
from pathlib import Path

import pytest
from formats_command import verify  # noqa: F401

from verify.claims.documents import labels

# ruff: noqa: F811

DOCUMENT = "Facts\n[A1]\nThe episode ends.\n[F2]\nRewards are bounded.\nProof\n1.1givenA1\nBy [F7] and step 9.9.\n"


def statuses(verify):
    (theorem,) = json.loads(verify("check --json")[1])["theorems"]
    return {claim["id"]: claim["status"] for claim in theorem["claims"] if not claim["id"].startswith("sample")}


@pytest.mark.parametrize("name", ["mine", "mine.py", "theorems/mine.py", "théorème-2"])
def test_a_new_module_passes(verify, name):
    status, output, _ = verify(f"new {name}")
    assert status == 0
    assert verify(output.partition("with: verify ")[2].replace("'", ""))[0] == 0


def test_a_module_is_never_replaced(verify):
    verify("new mine")
    Path("theorems/mine.py").write_text("my work")
    status, _, errors = verify("new mine")
    assert (status, Path("theorems/mine.py").read_text()) == (2, "my work")
    assert "exists already" in errors


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("new ../up", "cannot name a module"),
        ("new a::b", "cannot name a module"),
        ("new __init__", "cannot name a module"),
        ("new mine --from absent.txt", "No such file"),
        ("new mine --from prose.txt", "has no labels"),
        ("new mine --from wide.txt", "not UTF-8"),
    ],
)
def test_bad_input_writes_nothing(verify, line, words):
    Path("prose.txt").write_text("No labels here.")
    Path("wide.txt").write_text(DOCUMENT, encoding="utf-16")
    status, _, errors = verify(line)
    assert status == 2
    assert words in errors
    assert not Path("theorems").exists()


def test_each_label_is_undecided_until_it_is_written_and_fails_if_it_is_dropped(verify):
    Path("it's{a}.txt").write_text(DOCUMENT, encoding="utf-8-sig", newline="\r\n")
    assert verify("new mine --from it's{a}.txt")[0] == 0
    assert statuses(verify) == {"A1": "undecided", "F2": "undecided", "1.1": "undecided"}
    module = Path("theorems/mine.py")
    text = module.read_text().replace('todo("A1")', 'cited("A1", "Assumed.")').replace('theorem.todo("F2")', "")
    module.write_text(text)
    assert statuses(verify) == {"A1": "cited", "F2": "fail", "1.1": "undecided"}


def test_a_document_that_a_clone_would_lack_is_pointed_out(verify, tmp_path_factory):
    inside, outside = Path("note.txt"), tmp_path_factory.mktemp("elsewhere") / "note.txt"
    for path in (inside, outside):
        path.write_text(DOCUMENT)
    assert verify(f"new near --from {inside}")[2] == ""
    assert "outside this folder" in verify(f"new far --from {outside}")[2]


@pytest.mark.parametrize(
    "opening", ["", "    ", "\t", "\xa0", "- ", "* ", "> ", "3. ", "### ", "- [x] ", "| ", "• ", "<li>", r"\item "]
)
@pytest.mark.parametrize("form", ["{}", "{} Some text", "**{}** text", "__{}__", "`{}`: text", r"\textbf{{{}}}"])
def test_labels_are_found_however_the_line_is_dressed(opening, form):
    lines = [opening + form.format(label) for label in ("[A2]", "[F10]", "2.1", "10.12")]
    assert labels("\n".join(lines)) == ["A2", "F10", "2.1", "10.12"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("2.1A1A2step 1.2", ["2.1"]),
        ("1.1algebra", ["1.1"]),
        ("2.1. So", ["2.1"]),
        ("2.1a So", ["2.1a"]),
        ("2.1.3 So", ["2.1.3"]),
        ("2.1 0 = Q(s, a)", ["2.1"]),
        ("Step 3.1: so", ["3.1"]),
        ("(2.1) so", ["2.1"]),
        (r"\[F1\] so", ["F1"]),
        (r"\item[F1] so", ["F1"]),
        ("(H1) so", ["H1"]),
        ("**Assumption A1.** So", ["A1"]),
        ("F3: so", ["F3"]),
        ("By [F1] and 2.1", []),
        ("0.9 is the discount", []),
        ("-1.5 is the reward", []),
        ("$1.5 x$", []),
        ("12.5% of runs", []),
        ("| 1.5 | 2.25 |", []),
        ("F1 score", []),
        ("S0: the start", []),
        ("3. A numbered item", []),
    ],
)
def test_labels_are_told_from_other_text(line, expected):
    assert labels(line) == expected


def test_a_label_is_listed_once_in_the_order_of_the_document():
    assert labels("2.1\n[F1]\n2.1\n[F1] again\n1.1") == ["2.1", "F1", "1.1"]
