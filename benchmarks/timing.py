"""Time one contender in a process of its own."""

import multiprocessing
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.contenders import PROFILE_CONTENDERS, SHAP_CONTENDERS, Job, our_grids
from benchmarks.memory import peak_megabytes
from benchmarks.shapes import SHAPES, Case, synthetic
from benchmarks.works import Work

_PRELOADED = ["explain.explainer", "sklearn.ensemble", "sklearn.inspection", "shap", "shapiq", "woodelf"]
_LINEAR_IN_ROWS = ("shap", "shapiq", "XGBoost", "LightGBM")
"""These treat rows one at a time, so that a straight line through two timings gives the time for all rows."""
_FEWEST_ROWS = 2
_WARMING_ROWS = 5000
"""Enough to call for the kernels that make tables."""
_ROWS_COMPARED = 100
_MOST_BYTES = 12 * 2**30


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float | None = None
    answer: Any = None
    rows_timed: int | None = None
    """Set when `seconds` is extended from fewer rows."""
    was_stopped: bool = False
    """Whether `seconds` is only how long it ran without finishing."""


def apart(log: Path, limit: float | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function(start, *arguments)` in a fresh process, whose output goes to `log`.

    Return None if it fails. The function calls `start` before each run, and is stopped after `limit` in one.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*_PRELOADED, "xgboost", "lightgbm", "catboost"])
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(sender, log, function, arguments))
    child.start()
    sender.close()
    try:
        result = receiver.recv()
        while result == "started":
            result = receiver.recv() if receiver.poll(limit) else Timing(limit or 0, was_stopped=True)
    except EOFError:
        result = None
    finally:
        child.join(1)
        child.kill()
        child.join()
    return result


def _serve(sender: Connection, log: Path, function: Callable[..., Any], arguments: Any) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    warnings.simplefilter("ignore")
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    sender.send(function(lambda: sender.send("started"), *arguments))


def fit(_: Any, shape: str, path: Path) -> bool:
    SHAPES[shape].fit().save(path)
    return True


def profile_grids(_: Any, path: Path) -> dict[str, Any]:
    return our_grids(Case.load(path))


def measure(start: Callable[[], None], work: Work, name: str, path: Path, grids: Any, budget: float) -> Timing:
    """The best time of as many runs as fit in `budget` seconds, and the process's peak memory."""
    job = _job(work, Case.load(path), grids)
    build = (PROFILE_CONTENDERS if work.profiles else SHAP_CONTENDERS)[name]
    if name == "explain":
        # Compilation and the loading of compiled code are timed apart, and are part of the whole-process rows.
        few = job if work.profiles else replace(job, rows=job.rows[: _WARMING_ROWS if job.background is None else 40])
        build(few)(few.rows)
    if name in _LINEAR_IN_ROWS:
        timing = _extended(start, build, job, budget)
    else:
        timing = _best(start, lambda: build(job)(job.rows), budget)
    answer = np.array(timing.answer if work.profiles else timing.answer[:_ROWS_COMPARED])
    return replace(timing, megabytes=peak_megabytes(), answer=answer)


def _job(work: Work, case: Case, grids: Any) -> Job:
    rows = case.X[: work.n_rows]
    if work.n_rows and work.n_rows > len(rows):
        is_synthetic = rows.columns[0] == "x0"
        rows = (
            synthetic(work.n_rows, rows.shape[1], 3)
            if is_synthetic
            else rows.sample(work.n_rows, replace=True, random_state=0)
        )
    background = case.X_train.sample(work.n_background, random_state=0) if work.n_background else None
    return Job(case, rows, background, work.pairs, grids)


def _best(start: Callable[[], None], run: Callable[[], Any], budget: float, *, most: int = 5) -> Timing:
    times: list[float] = []
    while not times or (len(times) < most and sum(times) + min(times) < budget):
        answer = None  # so that two answers are never in memory together
        start()
        began = time.perf_counter()
        answer = run()
        times.append(time.perf_counter() - began)
    return Timing(min(times), answer=answer)


def _extended(start: Callable[[], None], build: Callable[..., Any], job: Job, budget: float) -> Timing:
    """Add rows until they cost about `budget` seconds. The set-up is counted once, whatever the rows."""

    def on(n_rows: int, allowed: float) -> Timing:
        return _best(start, lambda: build(job)(job.rows[:n_rows]), allowed, most=3)

    n_rows, total = _FEWEST_ROWS, len(job.rows)
    first = last = on(n_rows, budget / 2)
    # Until there is a second timing, the rows may account for all of the first.
    added = first.seconds
    while n_rows < total and (last is first or added < max(budget, first.seconds) / 2):
        n_rows = min(total, int(n_rows * np.clip(budget / max(added, 1e-9), 2, 10)))
        last = on(n_rows, budget if n_rows == total else 0)
        added = last.seconds - first.seconds
    if n_rows == total:
        return last
    per_row = added / (n_rows - _FEWEST_ROWS)
    return replace(last, seconds=last.seconds + per_row * (total - n_rows), rows_timed=n_rows)
