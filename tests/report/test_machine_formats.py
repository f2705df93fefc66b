import json
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

from report_samples import AWKWARD, FAILED, SPELT, WORKING, awkward_report, claim, report

from verify.claims.results import Report, Side
from verify.report.annotations import as_annotations, inert
from verify.report.json import as_json
from verify.report.junit import as_junit


def test_json_holds_both_sides_whole():
    huge = "1/" + "7" * 9000
    document = json.loads(as_json(report(replace(FAILED, working=replace(WORKING, left=Side("J", huge))))))
    (found,) = document["theorems"][0]["claims"]
    assert (document["format"], document["ok"], document["counts"]) == (1, False, {"fail": 1})
    assert (found["id"], found["status"], found["scope"]) == ("statement", "fail", "fails on delay")
    assert (found["counterexample"]["left"]["value"], found["counterexample"]["right"]["value"]) == (huge, "1")
    assert found["counterexample"]["trajectories"][0]["rows"][0] == {
        "trajectory": "s -go-> u -a-> end (+1)",
        "mass": "1/2",
        "value": "2",
    }


def test_json_keeps_names_as_they_are():
    text = as_json(awkward_report())
    assert text.isascii()
    assert json.loads(text)["theorems"][0]["claims"][0]["id"] == AWKWARD


def test_junit_is_green_for_a_pass_alone():
    statuses = ["pass", "fail", "undecided", "error", "cited", "unrefuted"]
    root = ElementTree.fromstring(as_junit(report(*(claim(status, status) for status in statuses))))
    tags = [case[0].tag for case in root.iter("testcase")]
    assert tags == ["system-out", "failure", "failure", "error", "skipped", "skipped"]
    for group in (root, root[0]):
        assert [group.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["6", "2", "1", "2"]


def test_junit_fails_when_nothing_passed():
    assert ElementTree.fromstring(as_junit(report(claim("A1", "cited")))).get("failures") == "1"


def test_junit_has_the_whole_failure_in_its_text():
    text = ElementTree.fromstring(as_junit(report(FAILED))).find(".//failure").text
    assert all(
        part in text for part in ("draft.py:12", "gradient of J          1/2", "u -b-> end", "again: verify check")
    )


def test_junit_names_never_repeat():
    (first,) = report(claim("a"), claim("a"), claim("a (2)"), claim("\n"), claim("\\n")).theorems
    root = ElementTree.fromstring(as_junit(Report((first, replace(first, path="other/draft.py")))))
    assert len({(case.get("classname"), case.get("name")) for case in root.iter("testcase")}) == 10


def test_junit_keeps_names_as_text():
    root = ElementTree.fromstring(as_junit(awkward_report()).encode())
    assert root.find(".//testcase").get("name") == SPELT
    assert SPELT in root.find(".//failure").text
    assert root.find(".//b") is None


def test_an_annotation_finds_the_claim_from_the_root_of_the_repository(tmp_path, monkeypatch):
    (tmp_path / "paper").mkdir()
    monkeypatch.chdir(tmp_path / "paper")
    (line,) = as_annotations(report(claim("F1"), FAILED), tmp_path).splitlines()
    assert line.startswith("::error file=paper/theorems/draft.py,line=12,title=FAIL draft%3A%3Astatement::")
    assert "\n    gradient of J          1/2\n" in unquote(line)


def test_a_name_cannot_end_an_annotation(tmp_path):
    (line,) = as_annotations(awkward_report(), tmp_path).splitlines()
    _, properties, message = line.split("::", 2)
    assert line.isprintable()
    assert [part.partition("=")[0] for part in properties.split(",")] == ["error file", "line", "title"]
    assert SPELT in unquote(message)


def test_a_name_that_looks_like_a_workflow_command_is_not_obeyed():
    first, line, last = inert("  ::warning::s -a-> end\n").splitlines()
    assert line == "  ::warning::s -a-> end"
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert inert("FAIL  draft::a\n") == "FAIL  draft::a\n"
