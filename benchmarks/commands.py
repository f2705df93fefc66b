"""Whole runs of the `verify` command, from start-up to exit, with bytecode cached as it is after an install."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import Process
from pathlib import Path
from statistics import median
from typing import NamedTuple

import workloads

GOAL = 1415
"""Of the gambler in the CSV file, which makes a million rows."""


class Command(NamedTuple):
    words: str
    imports: float | None = None
    """The limit, in runs of `python -c "import sympy"`."""
    seconds: float | None = None


class _Run(NamedTuple):
    seconds: float
    peak: int
    status: int


COMMANDS = {
    "help": Command("--help", imports=0.5),
    "check-tied": Command("check tied_greedy", imports=2),
    "check-gradient": Command("check policy_gradient", imports=6),
    "check-library": Command("check --library", imports=20),
    "proof": Command("search policy_gradient::statement --states 3", seconds=30),
    "csv": Command(f"solve gambler.csv --gamma 1 --terminal 0,{GOAL} --json", seconds=10),
}


def timed(command, repeats):
    """The median seconds of the command and of importing SymPy, its peak memory, and whether its output is right."""
    solving, ours = (
        command.words.startswith("solve"),
        [Path(sys.executable).with_name("verify"), *command.words.split()],
    )
    with tempfile.TemporaryDirectory() as folder:
        if solving:
            # Elsewhere, since a child's peak memory is never reported below its parent's.
            writer = Process(target=_write_table, args=[folder])
            writer.start()
            writer.join()
        # The two take turns, and the first turn fills the cache.
        turns = [(_run([sys.executable, "-c", "import sympy"], folder), _run(ours, folder)) for _ in range(repeats + 1)]
        units, runs = zip(*turns[1:])
        right = not any(run.status for run in (*units, *runs)) and (not solving or _solves_table(folder))
    seconds, unit = (median(run.seconds for run in side) for side in (runs, units))
    return seconds, unit, max(run.peak for run in runs), right


def _run(words, folder):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    with Path(folder, "output").open("w") as output:
        began = time.perf_counter()
        with subprocess.Popen(words, cwd=folder, env=environment, stdout=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
    return _Run(time.perf_counter() - began, usage.ru_maxrss, status)


def _write_table(folder):
    with Path(folder, "gambler.csv").open("w", newline="") as file:
        csv.writer(file).writerow(["state", "action", "next_state", "reward", "probability"])
        csv.writer(file).writerows(workloads.gambler(GOAL)[0])


def _solves_table(folder):
    from ours import meets_bellman_equation
    from sympy import Rational

    rows, gamma, _, terminal = workloads.gambler(GOAL)
    values = json.loads(Path(folder, "output").read_text())["values"]
    return meets_bellman_equation(rows, gamma, terminal, {int(s): Rational(value) for s, value in values.items()})
