"""Time whole processes: start-up, imports, analysis and rendering."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from benchmarks.environments import ROOT, python_of
from benchmarks.memory import peak_megabytes
from benchmarks.table import Row, seconds
from benchmarks.timing import Timing

TITLE = "A report from the command line, to HTML"
ADDED_TITLE = "Adding the PDF, and the first run"
ADDED_HEADER = ["Shape", "HTML and PDF", "MB", "Compiling"]
GOALS = {"bike-forest": 7, "bike-boosting": 2.5}
PEERS = ("explainerdashboard", "shapash")
_RUNS = 3
_MOST_SECONDS = 30
_SCRIPT = "benchmarks.report_script"


def to_html(shape: str, case: Path, log: Path, peers: Iterable[str]) -> Row:
    """Our command line against the peers' scripts."""
    theirs = {}
    for peer in peers:
        python, own_case = python_of(peer), case.with_suffix(f".{peer}")
        _run(python, log, _SCRIPT, "fit", own_case, shape)
        # So that its files, like ours, come from the system's cache and not the disk.
        subprocess.run([python, "-c", f"import {peer}"], capture_output=True, check=True)
        theirs[peer] = _best(python, log, _SCRIPT, peer, own_case, case.with_suffix(".html"))
    _run(sys.executable, log, _SCRIPT, "files", case, *_inputs(case))
    return Row(shape, _best(sys.executable, log, *_command(case, ".html")), theirs, GOALS[shape])


def against_html(row: Row, case: Path, log: Path) -> list[str]:
    """Table cells on what the PDF and a first-ever run add to the time to HTML."""
    both = _best(sys.executable, log, *_command(case, ".html", ".pdf"))
    first = _run(sys.executable, log, *_command(case, ".html"), NUMBA_CACHE_DIR=str(case.with_suffix(".empty-cache")))
    if row.ours is None or both is None or first is None:
        return [row.shape, *["failed"] * 3]
    return [row.shape, seconds(both.seconds), f"{both.megabytes:,.0f}", seconds(first.seconds - row.ours.seconds)]


def _inputs(case: Path) -> list[Path]:
    return [case.with_suffix(ending) for ending in (".pkl", ".csv", ".train.csv")]


def _command(case: Path, *endings: str) -> list[Path | str]:
    model, rows, train = _inputs(case)
    outputs = [f"--output={case.with_suffix(ending)}" for ending in endings]
    return ["explain", "report", model, rows, "--target=y", "--train", train, "--trust-pickle", *outputs]


def _best(python: Path | str, log: Path, *arguments: Path | str) -> Timing | None:
    runs: list[Timing] = []
    while len(runs) < _RUNS and sum(run.seconds for run in runs) < _MOST_SECONDS:
        if (run := _run(python, log, *arguments)) is None:
            return None
        runs.append(run)
    return min(runs, key=lambda timing: timing.seconds)


def _run(python: Path | str, log: Path, *arguments: Path | str, **environment: str) -> Timing | None:
    command = [python, "-m", *arguments]
    with log.open("a") as file:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=ROOT, env=os.environ | environment, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return None if process.returncode else Timing(time.perf_counter() - began, peak_megabytes(usage))
