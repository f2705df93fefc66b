"""The `verify` command, run in this process."""

import sys

import pytest

from verify.cli import main


@pytest.fixture
def verify(tmp_path, monkeypatch, capfd):
    """Runs a command line in an empty folder. Returns its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    digits = sys.get_int_max_str_digits()

    def run(line):
        monkeypatch.setattr(sys, "argv", ["verify", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capfd.readouterr())

    yield run
    sys.set_int_max_str_digits(digits)
