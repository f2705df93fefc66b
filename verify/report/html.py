"""The report as one page that needs no script and no network."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from verify.claims.results import ClaimResult, Note, Outcome, Report, TheoremResult, Working
from verify.errors import VerifyError
from verify.formats import diagram, toml
from verify.report import words
from verify.report.statement import Statements

MARKS: dict[Outcome, tuple[str, str]] = {
    "fails": ("✗", "refutes it"),
    "holds": ("=", "cannot tell it apart"),
    "aside": ("·", "misses a hypothesis"),
    "empty": ("∅", "has nothing to compare"),
    "undecided": ("?", "leaves it undecided"),
    "error": ("!", "raises an error"),
}


@dataclass(eq=False)
class Figure:
    """A model. It is drawn in the first section that uses it, and other sections link to it."""

    anchor: str
    name: str
    text: str
    notes: dict[str, Note] = field(default_factory=dict)
    """The first trace or certificate of each title, from the claims about this model alone."""

    @cached_property
    def svg(self) -> Markup | None:
        try:
            file = toml.loads(self.text, self.name)
        except VerifyError:  # Past the limits of a model file. Its text is still shown.
            return None
        return Markup(diagram.render(file.law, file.start_states(), "svg").decode())

    @property
    def width(self) -> int:
        """Of the diagram, in points. The page shrinks it only so far as it stays legible."""
        found = re.search(r'width="(\d+)', self.svg or "")
        return int(found[1]) if found else 0


class Section:
    """One module."""

    def __init__(self, anchor: str, theorem: TheoremResult, drawn: dict[tuple[str, str], Figure]) -> None:
        self.anchor, self.theorem, self._drawn = anchor, theorem, drawn
        self.figures: list[Figure] = []
        self.statements = Statements(theorem.code)
        tried = {instance.name for claim in theorem.claims for instance in claim.instances}
        self.models = {name: self._figure(name, text) for name, text in theorem.models.items() if name in tried}
        for claim in theorem.claims:
            if claim.working and (figure := self.figure_of(claim.working)) and len(claim.instances) == 1:
                for note in claim.working.notes:
                    figure.notes.setdefault(note.title, note)

    def _figure(self, name: str, text: str) -> Figure:
        if (name, text) not in self._drawn:
            self._drawn[name, text] = Figure(f"model-{len(self._drawn) + 1}", name, text)
            self.figures.append(self._drawn[name, text])
        return self._drawn[name, text]

    def figure_of(self, working: Working) -> Figure | None:
        return self._figure(working.instance, working.model) if working.model else None

    @cached_property
    def near_misses(self) -> list[tuple[ClaimResult, dict[str, Outcome]]]:
        """The false claims that met several instances, each with its outcomes."""
        claims = (claim for claim in self.theorem.claims if claim.kind == "refuted" and len(claim.instances) > 1)
        return [(claim, {instance.name: instance.outcome for instance in claim.instances}) for claim in claims]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for _, outcomes in self.near_misses for name in outcomes))

    @property
    def legend(self) -> list[tuple[str, str]]:
        seen = {outcome for _, outcomes in self.near_misses for outcome in outcomes.values()}
        return [mark for outcome, mark in MARKS.items() if outcome in seen]


def as_html(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        finalize=_legible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"words": words, "marks": MARKS}
    drawn: dict[tuple[str, str], Figure] = {}
    sections = [Section(f"module-{i}", theorem, drawn) for i, theorem in enumerate(report.theorems, 1)]
    return environment.get_template("page.html").render(report=report, sections=sections)


def _legible(value: Any) -> Any:
    return words.paragraph(value) if isinstance(value, str) and not isinstance(value, Markup) else value
