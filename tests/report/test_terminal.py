import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import FAILED, MODEL, SPELT, WORKING, awkward_report, claim, report

from verify.claims.results import PathTable, Side
from verify.report.columns import clipped, width
from verify.report.terminal import Style, as_text, listing_text

CONDITIONAL = "on 9 instances (2 set aside by terminates); for all x on loop where 0 < x < 1"
TRUNCATED = "on 9 instances; paths of up to 4 steps only, with mass not examined: 1/16 on loop"


def test_a_failure_can_be_checked_by_hand():
    assert (
        as_text(report(claim("F1"), FAILED), Style())
        == """\
draft  A draft
  pass  F1         on loop
  FAIL  statement  fails on delay

FAIL  draft::statement  theorems/draft.py:12
  on delay, at x = 1/2, gamma = 1/2
    gradient of J          1/2
    E[sum of psi[t] G[t]]  1
  trajectory               mass  value
  s -go-> u -a-> end (+1)  1/2   2
  s -go-> u -b-> end       1/2   0
  again: verify check draft

1 failed, 1 passed
"""
    )


def test_a_long_scope_keeps_its_limits_on_the_line_and_is_given_whole_once():
    claims = claim("a", scope=CONDITIONAL), claim("b", scope=TRUNCATED), claim("c", scope=CONDITIONAL)
    assert as_text(report(*claims), Style()).splitlines()[1:-2] == [
        "  pass  a  on 9 instances, conditional [1]",
        "  pass  b  on 9 instances, truncated [2]",
        "  pass  c  on 9 instances, conditional [1]",
        "",
        "  [1] on 9 instances (2 set aside by terminates)",
        "      for all x on loop where 0 < x < 1",
        "  [2] on 9 instances",
        "      paths of up to 4 steps only, with mass not examined: 1/16 on loop",
    ]


@pytest.mark.parametrize("style", [Style(), Style(verbose=True), Style(searched=True)])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.from_regex(r"[a-z][a-z0-9 ,()]{0,50}[a-z]", fullmatch=True), min_size=1, max_size=4))
def test_no_clause_of_a_scope_is_ever_hidden(style, clauses):
    text = as_text(report(claim("a", scope="; ".join(clauses))), style)
    assert all(clause in text for clause in clauses)


def test_the_working_of_a_pass_is_shown_only_when_asked_for():
    passed = report(claim("a", working=replace(WORKING, holds=True)))
    assert "s -go-> u -b-> end" not in as_text(passed, Style())
    assert "s -go-> u -b-> end" in as_text(passed, Style(verbose=True))


def test_a_table_that_is_not_whole_gives_the_mass_that_it_leaves_out():
    working = replace(WORKING, tables=(PathTable("E[T]", (("s -a-> end", "3/4", "1"),), "1/4"),))
    assert re.search(
        r"behind E\[T\]\n.*\n.*\n +all others +1/4\n", as_text(report(replace(FAILED, working=working)), Style())
    )


def test_a_large_model_is_shown_for_a_search_alone():
    small, large = (
        report(replace(FAILED, working=replace(WORKING, model=m))) for m in (MODEL, MODEL + "# more\n" * 50)
    )
    row = '["u", "a", "end", 1, 1]'
    assert row in as_text(small, Style())
    assert row not in as_text(large, Style())
    assert row in as_text(large, Style(searched=True))


def test_a_run_in_which_nothing_passed_says_so():
    assert as_text(report(claim("A1", "cited")), Style()).endswith("no claim passed: 1 cited\n")


def test_wide_characters_keep_the_columns_aligned():
    lines = as_text(report(claim("状態"), claim("abcde")), Style()).splitlines()
    assert lines[1:3] == ["  pass  状態   on loop", "  pass  abcde  on loop"]


def test_colour_changes_nothing_else():
    sample = report(claim("a", scope=CONDITIONAL), FAILED)
    coloured = as_text(sample, Style(colour=True))
    assert "\x1b[" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == as_text(sample, Style())


@pytest.mark.parametrize("view", [as_text, listing_text])
def test_control_characters_are_spelt_out(view):
    text = view(awkward_report(), Style(verbose=True))
    assert SPELT in text
    assert text.replace("\n", "").isprintable()


@settings(derandomize=True, deadline=None)
@given(st.text("ab状", max_size=60), st.integers(3, 40))
def test_clipped_text_fits(text, cells):
    short = clipped(text, cells)
    assert len(short) + short.count("状") == width(short) <= cells
    assert short == text or len(text) + text.count("状") > cells


@pytest.mark.parametrize(
    ("value", "about"),
    [(f"-{10**40}/{3 * 10**40 + 1}", "-0.3333333333"), ("2/3" + "0" * 5000, "6.666666667e-5001")],
    ids=["near", "tiny"],
)
def test_a_long_fraction_is_given_rounded_and_whole(value, about):
    failed = replace(FAILED, working=replace(WORKING, left=Side("J", value)))
    assert f" about {about}, exactly {value}\n" in as_text(report(failed), Style())


def test_a_model_is_not_repeated_under_every_pass():
    working = replace(WORKING, holds=True, model=MODEL)
    text = as_text(report(claim("a", working=working), claim("b", working=working)), Style(verbose=True))
    assert (text.count("on delay"), text.count("[policy]")) == (2, 1)


def test_a_claim_that_was_not_reached_takes_one_line():
    text = as_text(report(replace(claim("a", "undecided", message="it was not reached."), settled=False)), Style())
    assert text == "draft  A draft\n  UNDECIDED  a  it was not reached.\n\n1 undecided\n"


def test_an_unwritten_claim_gets_one_line_and_a_timed_out_one_its_place():
    todo, slow = claim("a", "undecided", message="to do"), claim("b", "undecided", message="slow", defined_at=3)
    text = as_text(report(todo, slow), Style())
    assert ("draft::a" in text, "draft::b" in text) == (False, True)
