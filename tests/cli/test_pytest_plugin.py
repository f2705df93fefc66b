import subprocess
import sys
from xml.etree import ElementTree

import pytest
from report_samples import DRAFT, environment


@pytest.fixture
def run_pytest(tmp_path):
    (tmp_path / "theorems").mkdir()
    (tmp_path / "theorems/draft.py").write_text(DRAFT)
    (tmp_path / "test_own.py").write_text(
        "import sys\n"
        "def test_own():\n"
        "    print('loaded:', sorted(m for m in sys.modules if m.startswith(('verify', 'sympy', 'flint'))))\n"
    )

    def run(*words):
        # By the name of its entry point, and without the other plugins, which only take time.
        command = [sys.executable, "-m", "pytest", "-p", "mdp-verify", *words]
        variables = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=120)

    return run


def test_each_claim_is_a_test(run_pytest, tmp_path):
    done = run_pytest("--theorems", "--junitxml", "r.xml")
    cases = ElementTree.parse(tmp_path / "r.xml").iter("testcase")
    assert done.returncode == 1
    assert {case.get("name"): [e.tag for e in case if e.tag != "properties"] for case in cases} == {
        "test_own": [],
        "right": [],
        "wrong": ["failure"],
        "raises": ["failure"],
        "near miss": [],
        "A1": ["skipped"],
        "later": ["failure"],
    }
    assert "again: verify check theorems/draft.py::wrong" in done.stdout


@pytest.mark.parametrize("more", [[], ["-p", "xdist", "-n", "1"]])
def test_claims_are_selected_like_other_tests(run_pytest, more):
    done = run_pytest("--theorems", "draft", "-k", "right or miss", *more)
    assert done.returncode == 0
    assert "2 passed" in done.stdout


def test_a_claim_that_hangs_fails_at_the_time_limit(run_pytest, tmp_path):
    (tmp_path / "slow.py").write_text(DRAFT + "import time\ntheorem.claim('slow')(lambda m: time.sleep(600))\n")
    done = run_pytest("--theorems", "slow.py::slow", "--theorems-timeout", "0.2")
    assert done.returncode == 1
    assert "time limit" in done.stdout


@pytest.mark.parametrize(("target", "words"), [("absent", "no file or theorem"), ("draft::A1", "every claim is cited")])
def test_a_target_that_checks_nothing_is_a_usage_error(run_pytest, target, words):
    done = run_pytest("--theorems", target)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert words in done.stderr


def test_without_the_option_nothing_is_collected_or_imported(run_pytest):
    done = run_pytest("-s")
    assert "collected 1 item" in done.stdout
    assert "loaded: []" in done.stdout


def test_a_project_may_have_its_own_module_named_verify(run_pytest, tmp_path):
    (tmp_path / "verify.py").write_text("mine = True")
    (tmp_path / "test_mine.py").write_text("import verify\ndef test_mine():\n    assert verify.mine\n")
    assert "2 passed" in run_pytest().stdout
