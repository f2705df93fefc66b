"""The report as JUnit XML: a suite for each module and a test case for each claim.

GitLab shows an element's text and not its `message`, and drops a case whose names repeat another's.
"""

from __future__ import annotations

from collections import Counter
from xml.etree import ElementTree as xml

from verify.claims.results import ClaimResult, Report, Status, TheoremResult
from verify.formats.names import printable
from verify.report.words import headline, summary, troubles
from verify.report.working import failure

_ELEMENTS: dict[Status, str] = {
    "fail": "failure",
    "undecided": "failure",
    "error": "error",
    "cited": "skipped",
    "unrefuted": "skipped",
}


def as_junit(report: Report) -> str:
    root = xml.Element("testsuites", name="verify")
    stems = Counter(theorem.name for theorem in report.theorems)
    suites: set[str] = set()
    for theorem in report.theorems:
        name = _unique(theorem.name if stems[theorem.name] == 1 else theorem.path, suites)
        suite = xml.SubElement(root, "testsuite", name=name)
        cases: set[str] = set()
        for claim in theorem.claims:
            _fill(xml.SubElement(suite, "testcase", classname=name, name=_unique(claim.id, cases)), theorem, claim)
    if not report.ok and not troubles(report):
        # Skips alone would show as green.
        suite = xml.SubElement(root, "testsuite", name=_unique("verify", suites))
        case = xml.SubElement(suite, "testcase", classname=suite.attrib["name"], name="at least one claim passes")
        xml.SubElement(case, "failure", message=summary(report)).text = summary(report)
    for group in (root, *root):
        for attribute, tag in {
            "tests": "testcase",
            "failures": "failure",
            "errors": "error",
            "skipped": "skipped",
        }.items():
            group.set(attribute, str(len(group.findall(f".//{tag}"))))
    xml.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml.tostring(root, encoding="unicode")}\n'


def _unique(name: str, taken: set[str]) -> str:
    stem = name = printable(name)
    copies = 1
    while name in taken:
        copies += 1
        name = f"{stem} ({copies})"
    taken.add(name)
    return name


def _fill(case: xml.Element, theorem: TheoremResult, claim: ClaimResult) -> None:
    case.attrib |= {"file": printable(theorem.path), "line": str(claim.line)}
    brief = printable(headline(claim))
    if tag := _ELEMENTS.get(claim.status):
        element = xml.SubElement(case, tag, type=claim.status, message=brief)
        element.text = brief if tag == "skipped" else "\n".join(failure(theorem, claim))
    else:
        xml.SubElement(case, "system-out").text = brief
