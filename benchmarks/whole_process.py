"""Time whole processes: start-up, imports, analysis and rendering."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.environments import ROOT, python_of
from benchmarks.memory import peak_megabytes
from benchmarks.table import Row, seconds
from benchmarks.timing import Timing

TITLE = "Whole process to HTML"
ADDED_TITLE = "Adding the PDF, and the first run"
ADDED_HEADER = ["Shape", "HTML and PDF", "Times the HTML run (target 1.5)", "MB", "Compiling (target 15 s)"]
TARGETS = {"bike-forest": 5, "bike-boosting": 2.5}
PEERS = ("explainerdashboard", "shapash")
_RUNS = 3
_MOST_SECONDS = 30
_SCRIPT = "benchmarks.report_script"


def to_html(shape: str, case: Path, log: Path, *, with_peers: bool) -> tuple[Row, Row]:
    """Our script, and our command line, against the same runs of the peers' scripts."""
    peers = {}
    for peer in PEERS if with_peers else ():
        python, own_case = python_of(peer), case.with_suffix(f".{peer}")
        _run(python, log, _SCRIPT, "fit", own_case, shape)
        # So that its files, like ours, come from the system's cache and not the disk.
        subprocess.run([python, "-c", f"import {peer}"], capture_output=True, check=True)
        peers[peer] = _best(python, log, _SCRIPT, peer, own_case, case.with_suffix(".html"))
    html, model, rows, train = map(case.with_suffix, (".html", ".pkl", ".csv", ".train.csv"))
    _run(sys.executable, log, _SCRIPT, "files", case, model, rows, train)
    command = _best(
        sys.executable,
        log,
        "explain",
        "report",
        model,
        rows,
        "--target=y",
        "--train",
        train,
        "--trust-pickle",
        "-o",
        html,
    )
    script = _best(sys.executable, log, _SCRIPT, "explain", case, html)
    return Row(shape, script, peers, TARGETS[shape]), Row(f"{shape}, command line", command, peers, TARGETS[shape])


def against_html(row: Row, case: Path, log: Path) -> list[str]:
    """Table cells on what the PDF and a first-ever run add to the time to HTML."""
    html, both = (
        row.ours,
        _best(sys.executable, log, _SCRIPT, "explain", case, *map(case.with_suffix, (".html", ".pdf"))),
    )
    cache = str(case.with_suffix(".empty-cache"))
    first = _run(sys.executable, log, _SCRIPT, "explain", case, case.with_suffix(".html"), NUMBA_CACHE_DIR=cache)
    if html is None or both is None or first is None:
        return [row.shape, *["failed"] * 4]
    ratio, compiling = both.seconds / html.seconds, first.seconds - html.seconds
    return [row.shape, seconds(both.seconds), f"{ratio:.2f}", f"{both.megabytes:,.0f}", seconds(compiling)]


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
