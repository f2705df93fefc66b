"""Time us and the peers on the same work, check that the exact answers agree, and print Markdown tables.

Every measurement has a process of its own, so that its peak memory is its own and no cache carries over.
The exit status is 1 if an answer is wrong or a target is missed.
"""

import argparse
import gc
import multiprocessing
import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import NamedTuple

import commands
import peers
import workloads

MOST_MEGABYTES = 2000
QUICK = 5
"""Seconds. A peer that needs less runs as often as we do, in turns, so that both meet the same load on the machine."""
MEGABYTES = 1e-6 if sys.platform == "darwin" else 1024e-6
"""In a unit of `ru_maxrss`."""
PEERS = {
    "optimal": {"Storm": peers.storm_optimal},
    "symbolic": {"Storm": peers.storm_symbolic, "SymPy": peers.sympy_symbolic},
    "gradient_identity": {"dense FLINT": peers.flint_dense},
    "enumeration": {"Fractions": peers.recursion},
}
TITLES = {
    "optimal": "optimal values",
    "symbolic": "J as a rational function",
    "gradient_identity": "both sides of the gradient identity",
    "enumeration": "a mean by enumeration",
}


class Work(NamedTuple):
    job: str
    family: str
    size: int
    parameters: int = 0

    def arguments(self):
        model = workloads.FAMILIES[self.family](self.size)
        if self.job == "gradient_identity":
            return (*model, [Fraction(1 + s % 9, 10) for s in range(self.parameters)])
        return (*model, self.parameters) if self.parameters else model

    def __str__(self):
        parameters = f", {self.parameters} parameter" + "s" * (self.parameters > 1)
        return f"{TITLES[self.job]}, `{self.family}` {self.size}" + parameters * (self.parameters > 0)


class Row(NamedTuple):
    work: Work
    target: int
    """How many times faster than the peer we must be."""
    yardstick: Work | None = None
    """What the peer is timed on instead, where the work itself would take it hours."""


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    answer: object
    checked: bool = True
    with_rest: float | None = None
    """The seconds, if every value is read and not only the answer."""


LAKE = Work("optimal", "lake", 32)
ROWS = {
    "lake-32": Row(LAKE, 100),
    "garnet-150": Row(Work("optimal", "garnet", 150), 100),
    "queue-3000": Row(Work("optimal", "queue", 3000), 30),
    "gambler-1000": Row(Work("optimal", "gambler", 1000), 2),
    "layers-200": Row(Work("optimal", "layers", 200), 2),
    "lake-100": Row(Work("optimal", "lake", 100), 2, LAKE),
    "garnet-2000": Row(Work("optimal", "garnet", 2000), 2, LAKE),
    "queue-10000": Row(Work("optimal", "queue", 10000), 2, LAKE),
    "grid-100": Row(Work("optimal", "grid", 100), 2, LAKE),
    "garnet-5000": Row(Work("optimal", "garnet", 5000), 2, LAKE),
    "symbolic-9-9": Row(Work("symbolic", "episodic", 9, 9), 50),
    "symbolic-15-3": Row(Work("symbolic", "episodic", 15, 3), 50),
    "symbolic-50-1": Row(Work("symbolic", "episodic", 50, 1), 50),
    "gradient": Row(Work("gradient_identity", "episodic", 1000, 1000), 1),
    "enumeration": Row(Work("enumeration", "layers", 6), 5),
}


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MEGABYTES


def _ours(work, checking):
    job = getattr(import_module("ours"), work.job)
    # The peers' imports are not timed either. Ours are lazy, so a tiny model of the same kind triggers them.
    import_module("verify.planning.guide")
    job(*work._replace(size=5 if work.family == "garnet" else 3, parameters=min(work.parameters, 3)).arguments())
    arguments = work.arguments()
    # Otherwise the collection that the imports and the rows have made due lands inside the timing.
    gc.collect()
    began = time.perf_counter()
    answer, check, rest = job(*arguments)
    seconds = time.perf_counter() - began
    if rest:
        rest()
    with_rest = time.perf_counter() - began if rest else None
    return Measurement(seconds, _peak(), answer, not checking or check(), with_rest)


def _theirs(work, name):
    sys.set_int_max_str_digits(0)
    arguments = work.arguments()
    gc.collect()
    seconds, answer = PEERS[work.job][name](*arguments)
    return Measurement(seconds, _peak(), answer)


def _apart(function, *arguments):
    # A spawned process would start with the peak of this one.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


_slow = {}


def _peer(work, name):
    run = _slow.get((work, name)) or _apart(_theirs, work, name)
    if run.seconds >= QUICK:
        _slow[work, name] = run
    return run


def _typical(runs):
    return runs[0]._replace(seconds=median(run.seconds for run in runs), megabytes=max(run.megabytes for run in runs))


def equal(first, second):
    """For rationals and rational functions, by cross-multiplying in SymPy's polynomial rings."""
    import sympy

    sides = [sympy.fraction(sympy.together(sympy.sympify(side))) for side in (first, second)]
    ring = sympy.QQ[tuple(set().union(*(part.free_symbols for side in sides for part in side))) or (sympy.Dummy(),)]
    (a, b), (c, d) = (map(ring.from_sympy, side) for side in sides)
    return bool(b and d) and a * d == b * c


def measure(row, repeats):
    runs, theirs = [], {name: [] for name in PEERS[row.work.job]}
    for k in range(repeats):
        runs.append(_apart(_ours, row.work, k == 0))
        for name, made in theirs.items():
            made.append(_peer(row.yardstick or row.work, name))
    seconds, megabytes, *_ = _typical(runs)
    others = {name: _typical(made) for name, made in theirs.items()}
    name, peer = min(others.items(), key=lambda item: item[1].seconds)
    right = runs[0].checked and (row.yardstick or all(_apart(equal, runs[0].answer, x.answer) for x in others.values()))
    ratio = peer.seconds / seconds
    met = ratio >= row.target and megabytes <= MOST_MEGABYTES
    if row.yardstick:
        name += f" on `{row.yardstick.family}` {row.yardstick.size}"
    cells = [row.work, f"{seconds:.3g} s", f"{megabytes:.0f} MB", name, f"{peer.seconds:.3g} s"]
    whole = _ratio(peer.seconds / median(run.with_rest for run in runs)) if runs[0].with_rest else ""
    return [*cells, f"{peer.megabytes:.0f} MB", _ratio(ratio), whole, row.target, _result(right, met)]


def measure_command(command, repeats):
    seconds, unit, peak, right = _apart(commands.timed, command, repeats)
    megabytes = peak * MEGABYTES
    met = seconds <= (command.seconds or command.imports * unit) and megabytes <= MOST_MEGABYTES
    cells = [f"`verify {command.words}`", f"{seconds:.3g} s", f"{megabytes:.0f} MB", _ratio(seconds / unit)]
    return [*cells, f"{command.seconds} s" if command.seconds else command.imports, _result(right, met)]


def _ratio(value):
    return f"{value:.{0 if value >= 10 else 1}f}"


def _result(right, met):
    return "WRONG ANSWER" if not right else "met" if met else "missed"


TABLES = [
    (
        "| work | our time | our memory | peer | its time | its memory | times faster | with every value read "
        "| target | result |\n| --- | ---: | ---: | --- | ---: | ---: | ---: | ---: | ---: | --- |",
        ROWS,
        measure,
    ),
    (
        "| command | time | memory | in imports of SymPy | limit | result |\n| --- | ---: | ---: | ---: | ---: | --- |",
        commands.COMMANDS,
        measure_command,
    ),
]


def _processor():
    information = Path("/proc/cpuinfo")
    lines = information.read_text().splitlines() if information.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine())


def main():
    known = [*ROWS, *commands.COMMANDS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"the default is all of: {', '.join(known)}")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the median counts (default: 3)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}. Choose from: {', '.join(known)}.")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1.")
    print(f"{_processor()}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}")
    well = True
    for header, rows, measured in TABLES:
        for k, name in enumerate(name for name in options.names or known if name in rows):
            cells = measured(rows[name], options.repeats)
            print(f"\n{header}\n" * (k == 0) + "| " + " | ".join(map(str, cells)) + " |", flush=True)
            well &= cells[-1] == "met"
    return 0 if well else 1


if __name__ == "__main__":
    sys.exit(main())
