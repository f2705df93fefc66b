import inspect
import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import pytest
from formats_command import verify  # noqa: F401
from report_samples import COMMAND, DRAFT, MODEL, STATUSES, environment, run

from verify.claims.runner import Options
from verify.claims.search import Plan
from verify.cli.check import check
from verify.cli.search import search

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def draft(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    (tmp_path / "theorems").mkdir()
    (tmp_path / "theorems/draft.py").write_text(DRAFT)
    (tmp_path / "delay.toml").write_text(MODEL)


def statuses(text):
    return {claim["id"]: claim["status"] for theorem in json.loads(text)["theorems"] for claim in theorem["claims"]}


@pytest.mark.parametrize(
    ("claim", "status"), [("right", 0), ("wrong", 1), ("raises", 1), ("later", 1), ("A1", 1), ("absent", 2)]
)
def test_only_a_pass_exits_with_0(verify, claim, status):
    assert verify(f"check draft::{claim}")[0] == status


def test_a_gate_in_the_wrong_folder_is_never_green(verify, monkeypatch):
    monkeypatch.chdir("theorems")
    status, output, errors = verify("check")
    assert (status, output) == (2, "")
    assert "no theorems folder" in errors


@pytest.mark.parametrize("option", ["--json -", "--json", "--json -j 1", "--json /dev/stdout"])
def test_json_has_standard_output_to_itself(verify, monkeypatch, option):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    status, output, errors = verify(f"check draft::right draft::wrong {option}")
    assert (status, statuses(output)) == (1, {"right": "pass", "wrong": "fail"})
    assert "a word from the module" in errors
    assert "draft.py,line=12," in errors


def test_every_format_is_the_same_on_any_number_of_cores(verify):
    texts = [verify(f"check -j {n} --json {n}/r.json --junit {n}/r.xml --html {n}/r.html")[1] for n in (1, 3)]
    assert texts[0] == texts[1]
    assert all(path.read_bytes() == Path("3", path.name).read_bytes() for path in Path("1").iterdir())
    assert statuses(Path("1/r.json").read_text()) == STATUSES
    assert [case.get("name") for case in ElementTree.parse("1/r.xml").iter("testcase")] == list(STATUSES)
    assert "<math" in Path("1/r.html").read_text(encoding="utf-8")


def test_a_failure_names_its_line_and_a_command_that_repeats_it(verify):
    output = verify("check draft::wrong draft::right")[1]
    assert "FAIL  draft::wrong  theorems/draft.py:12\n  on delay, at x = 1/2, gamma = 1/2" in output
    again = shlex.split(output.partition("again: verify ")[2].splitlines()[0])
    assert statuses(verify(f"{' '.join(again)} --json")[1]) == {"wrong": "fail"}


def test_verbose_shows_the_traces(verify):
    assert "a cycle of period 2" not in verify("check tied_greedy::2.2")[1]
    assert "a cycle of period 2" in verify("check tied_greedy::2.2 -v")[1]


def test_a_model_takes_the_model_options(verify):
    # At gamma 1 the outer discount changes nothing.
    assert statuses(verify("check --model delay.toml --json")[1]) == STATUSES
    undiscounted = statuses(verify("check --model delay.toml --gamma 1 --json")[1])
    assert undiscounted == STATUSES | {"wrong": "pass", "near miss": "unrefuted"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check drafft", 'Did you mean "draft"?'),
        ("check --gamma 1/2", "--gamma describes the model of --model"),
        ("check --model absent.toml", "absent.toml: No such file"),
        ("check -j 0", "--jobs"),
        ("check --timeout 0", "positive number"),
        ("check --timeout nan", "--timeout"),
        ("check --json theorems/draft.py", "looks like an input"),
        ("check --html draft", "looks like an input"),
        ("check --json baird", "looks like an input"),
        ("check --html theorems", "is a folder"),
        ("check --junit delay.toml/deep/r.xml", "cannot write in"),
        ("check --json r --html ./r", "both write"),
        ("check --json - --junit -", "both write"),
        ("check --model m.txt --json m.txt", "would replace the model"),
        ("search --states 0", "--states"),
        ("search --states 99", "goes up to"),
        ("search --budget -1", "positive number"),
        ("search --save delay.toml", "cannot write in"),
        ("list absent\x1b", "absent"),
    ],
)
def test_bad_usage_is_refused_before_any_claim_runs(verify, line, words):
    status, output, errors = verify(line)
    assert (status, output) == (2, "")
    assert words in errors
    assert "a word from the module" not in errors
    assert "\x1b" not in errors
    assert Path("theorems/draft.py").read_text() == DRAFT


def test_a_search_shows_its_model_and_saves_one_that_fails_again(verify):
    status, output, _ = verify("search draft::wrong --save found")
    (saved,) = Path("found").iterdir()
    assert status == 1
    assert "minimal" in output
    assert all(line in output for line in saved.read_text().splitlines())
    assert statuses(verify(f"check draft::wrong --model {saved} --json")[1]) == {"wrong": "fail"}


def test_the_commands_have_the_defaults_of_the_runner():
    given = [{name: p.default for name, p in inspect.signature(f).parameters.items()} for f in (search, check)]
    assert asdict(Plan()).items() <= given[0].items()
    assert given[0]["timeout"] == given[1]["timeout"] == Options().seconds


def test_a_listing_checks_nothing(verify):
    status, output, errors = verify("list")
    assert (status, errors) == (0, "")
    assert "  refuted  near miss\n" in output
    claims = json.loads(verify("list --json -")[1])["theorems"][0]["claims"]
    assert {claim["id"]: claim.get("status") for claim in claims} == dict.fromkeys(STATUSES) | {
        "A1": "cited",
        "later": "undecided",
    }


def test_a_listing_falls_back_on_the_library(verify, monkeypatch):
    monkeypatch.chdir("theorems")
    assert "\ntied_greedy  " in verify("list")[1]


def test_a_listing_reports_a_module_that_does_not_load(verify):
    Path("theorems/broken.py").write_text("def (")
    status, output, _ = verify("list")
    assert status == 1
    assert "SyntaxError" in output


def on_a_terminal(folder, **variables):
    near, far = os.openpty()
    command = [*COMMAND, "check", "draft::later", "draft::raises"]
    with subprocess.Popen(command, cwd=folder, stdout=far, stderr=far, env=environment(TERM="xterm", **variables)):
        os.close(far)
        seen = b""
        with suppress(OSError):
            while chunk := os.read(near, 4096):
                seen += chunk
    os.close(near)
    return seen.decode()


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_colour_and_progress_are_for_terminals(tmp_path):
    coloured, plain = on_a_terminal(tmp_path), on_a_terminal(tmp_path, NO_COLOR="1")
    piped = run("check", "draft::raises", cwd=tmp_path)
    assert "\x1b[1;31mERROR" in coloured
    assert "[1/1] draft::raises\r\x1b[K" in plain
    assert "\x1b" not in plain.replace("\x1b[K", "")
    assert "ERROR" in piped.stdout
    assert "\x1b" not in piped.stdout + piped.stderr


@pytest.mark.parametrize(
    ("words", "unused"),
    [(["--help"], {"sympy", "flint", "rich"}), (["check", "tied_greedy"], {"rich", "jinja2", "numpy", "hypothesis"})],
)
def test_a_command_imports_only_what_it_needs(tmp_path, words, unused):
    done = run(*words, cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not unused & imported


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is a POSIX matter")
def test_files_are_written_though_the_reader_has_gone(tmp_path):
    near, far = os.pipe()
    os.close(near)
    command = [*COMMAND, "check", "draft::later", "--json", "r.json"]
    done = subprocess.run(command, cwd=tmp_path, stdout=far, stderr=subprocess.PIPE, env=environment(), timeout=120)
    os.close(far)
    assert (done.returncode, done.stderr) == (1, b"")
    assert statuses((tmp_path / "r.json").read_text()) == {"later": "undecided"}
