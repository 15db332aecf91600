"""Faults by value, by segment and over time: how often a flawless model is accused, and a planted fault found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, ndtri, softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.conclusions import Claim
from benchmarks.conclusions.real_tables import as_numbers, real_table
from explain.evaluation.calibration import calibration
from explain.evaluation.errors import errors
from explain.evaluation.over_time import over_time
from explain.evaluation.predictions import Predictions
from explain.evaluation.slices import find_slices, rows_within
from explain.explanation.binding import Options, bind
from explain.inputs.objective import Objective
from explain.memo import Memo

N_ROWS = 3000
_OFF = ("high", "low", "uneven")


@dataclass(frozen=True)
class Rows:
    """A table, and a signal of unit spread from which the true predictions are made."""

    frame: pd.DataFrame
    signal: np.ndarray


@cache
def table(name: str) -> Rows:
    """ "hourly" has days; "plain" and "wide" have 6 and 100 independent columns; other names are real tables."""
    random = np.random.default_rng(0)
    if name == "hourly":
        day, hour = np.divmod(np.arange(N_ROWS), 24)
        frame = pd.DataFrame({"hour": hour, "a": random.normal(size=N_ROWS), "b": random.normal(size=N_ROWS)})
        frame = frame.assign(workday=1 * (day % 7 < 5), temp=random.normal(size=day.max() + 1)[day], day=day)
        signal = np.sin(hour / 4) + frame["a"] / 2 + frame["temp"] / 2
    elif name in ("plain", "wide"):
        frame = pd.DataFrame(random.normal(size=(N_ROWS, 6 if name == "plain" else 100))).add_prefix("x")
        frame = frame.rename(columns={"x0": "a", "x1": "b"})
        signal = frame["a"] + frame["x2"]
    else:
        X, y = real_table(name)
        chosen = random.permutation(len(X))[:N_ROWS]
        frame, y = as_numbers(X).iloc[chosen].reset_index(drop=True), np.asarray(y)[chosen]
        y = y > np.median(y) if len(set(y)) > 2 else y
        signal = HistGradientBoostingClassifier(max_iter=30, max_depth=3).fit(frame, y).decision_function(frame)
    return Rows(frame, np.asarray((signal - signal.mean()) / signal.std()))


@cache
def _template(name: str, n_classes: int) -> Predictions:
    frame = table(name).frame
    y = np.arange(len(frame)) % (n_classes or 7)
    model = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(max_depth=1)
    return bind(model.fit(frame.drop(columns="day", errors="ignore"), y), frame, y, Options()).judged


def predictions(name: str, outcome: str, seed: int, fault: np.ndarray | float = 0.0) -> Predictions:
    """True predictions beside outcomes drawn from them. `fault` marks the rows whose outcomes run higher."""
    random, signal = np.random.default_rng([seed, 7]), table(name).signal
    n, weight, objective = len(signal), np.ones(len(signal)), None
    chance, level = expit(signal - 1), np.exp(1 + 0.7 * signal)
    if outcome in ("two classes", "a rare class", "weighted rows", "errors that last for days"):
        scores = expit(signal - 4.3) if outcome == "a rare class" else 0.8 * chance
        weight = random.lognormal(0, 0.7, n) if outcome == "weighted rows" else weight
        luck = 0.3 * scores * _lasting(random, n) if outcome == "errors that last for days" else 0
        truth = random.random(n) < scores + 0.2 * fault + luck
    elif outcome == "four classes":
        scores = softmax(np.outer(signal, [1, 0, -1, 0.3]), axis=1)
        drawn = (random.random((n, 1)) > scores.cumsum(axis=1)).sum(axis=1)
        truth = np.eye(4)[np.where(random.random(n) < 0.27 * fault, 1, drawn)]
    elif outcome == "a quantile":
        scores, objective = level * np.exp(ndtri(0.8)), Objective("quantile", "quantile", levels=(0.8,))
        truth = level * np.exp(random.normal(size=n) + 0.6 * fault)
    else:
        scores, truth = level, _AMOUNTS[outcome](random, level * (1 + 0.5 * fault))
    rows = _template(name, 4 if outcome == "four classes" else 2 * (truth.dtype == bool))
    task = replace(rows.task, objective=objective or rows.task.objective)
    problem = replace(rows.problem, task=task, seed=seed, memo=Memo())
    return replace(rows, problem=problem, truth=1.0 * truth.reshape(n, -1), scores=scores.reshape(n, -1), weight=weight)


def _lasting(random: np.random.Generator, n: int) -> np.ndarray:
    """Each hour's share in a level of unit spread that carries 60% over from day to day."""
    return np.repeat(lfilter([0.8], [1, -0.6], random.normal(size=n // 24 + 50))[50:], 24)


_AMOUNTS: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "counts": lambda random, mean: random.poisson(mean),
    "noise that grows with the level": lambda random, mean: random.gamma(2, mean / 2),
    "heavy tails": lambda random, mean: mean + random.standard_t(2.5, len(mean)),
    "claims, mostly zero": lambda random, mean: (
        (random.random(len(mean)) < 0.15) * mean / 0.15 * random.lognormal(-0.845, 1.3, len(mean))
    ),
}


def accusations(rows: Predictions) -> dict[str, bool]:
    by_value = errors(rows, rows.problem.columns.features[0]).table
    found = find_slices(rows)
    return {
        "biased": by_value["biased"].any(),
        "weak": by_value["weak"].any(),
        "segment": any(not segment.is_period for segment in found),
        "period": bool(found.periods),
        "calibration": calibration(rows, 0 if rows.task.kind == "regression" else None).verdict in _OFF,
    }


def is_accused(name: str, outcome: str, seed: int) -> bool:
    return any(accusations(predictions(name, outcome, seed)).values())


def a_tenth(name: str, seed: int) -> np.ndarray:
    """About a tenth of the rows, picked out by the ends of two random columns."""
    random, frame = np.random.default_rng([seed, 8]), table(name).frame.drop(columns="day", errors="ignore")
    while True:
        ranks = frame.iloc[:, random.choice(frame.shape[1], 2, replace=False)].rank(pct=True).to_numpy()
        inside = (np.where(random.random(2) < 0.5, ranks, 1 - ranks) < random.uniform(0.15, 0.6, 2)).all(axis=1)
        if 0.095 <= inside.mean() <= 0.11:
            return inside


def is_found(name: str, outcome: str, seed: int) -> bool:
    """Whether a segment is named that shares most of its rows with the planted one, or holds most of that one."""
    planted = a_tenth(name, seed)
    rows = predictions(name, outcome, seed, planted)
    named = (rows_within(rows, segment) for segment in find_slices(rows))
    return any((inside & planted).sum() > min(inside.sum(), planted.sum()) / 2 for inside in named)


def is_period_found(outcome: str, seed: int) -> bool:
    first = int(np.random.default_rng([seed, 9]).integers(113))
    days = table("hourly").frame["day"]
    periods = over_time(predictions("hourly", outcome, seed, days.between(first, first + 12).to_numpy())).table
    return bool(periods["biased"][(periods.index <= first + 12) & (periods["end"] > first)].any())


_SOUND = [
    *(("hourly", outcome) for outcome in ("two classes", "a rare class", "counts", "errors that last for days")),
    *(
        ("plain", outcome)
        for outcome in ("weighted rows", "four classes", "heavy tails", "claims, mostly zero", "a quantile")
    ),
    ("wide", "two classes"),
    ("credit_data", "two classes"),
    ("ames", "noise that grows with the level"),
]
_FAULTY = [
    *((name, "two classes", "20 points", 0.9) for name in ("plain", "hourly", "wide", "credit_data", "wa_churn")),
    ("plain", "four classes", "20 points", 0.9),
    ("plain", "a quantile", "20 points", 0.9),
    ("plain", "counts", "50%", 0.9),
    ("ames", "noise that grows with the level", "50%", None),
]
CLAIMS = [
    *(
        Claim(
            "It is off overall, or for a value, segment or period",
            f"Flawless, {outcome}; {name} table",
            "false alarm",
            0.05,
            partial(is_accused, name, outcome),
            200,
        )
        for name, outcome in _SOUND
    ),
    *(
        Claim(
            "It is off in this segment",
            f"Off by {size} on a tenth, {outcome}; {name} table",
            "power",
            target,
            partial(is_found, name, outcome),
        )
        for name, outcome, size, target in _FAULTY
    ),
    Claim(
        "It is off in this period",
        "Off by 20 points on 13 of 125 days",
        "power",
        0.9,
        partial(is_period_found, "two classes"),
    ),
]
