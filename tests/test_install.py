"""Outside the checkout, the installed package carries the library."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True, **options).stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    for name in ("verify", "theorems"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    for step in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All"]):
        run("git", *step, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_an_installed_copy_checks_its_own_library(origin, tmp_path):
    site = tmp_path / "site"
    source = origin(tmp_path / "source")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, source)
    assert not (site / "theorems").exists()
    bundled = sorted(path.name for path in (site / "verify" / "library").glob("*.py"))
    assert bundled == sorted(path.name for path in (ROOT / "theorems").glob("*.py"))
    command = site / "bin" / "verify", "check", "--library", "tied_greedy", "--json", "-"
    report = run(*command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)})
    assert json.loads(report)["ok"]
    assert "site/verify/library/tied_greedy.py" in report
