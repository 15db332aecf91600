"""The table of metrics. Each is a function of weighted totals, so all bootstrap draws are computed at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from explain.arrays import Floats
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.memo import once

_RANK_BINS = 128


@dataclass(frozen=True)
class Metric:
    """How one metric is computed, compared and written.

    Attributes
    ----------
    draws
        The figure as observed and under each draw, with a second axis where each target has its own.
    applies
        Whether it suits these predictions.
    form
        A "share" is written as a percentage, an "index" with three decimals, an "amount" with three digits.
    is_plain
        Whether a non-specialist can read it, which puts it first.
    """

    draws: Callable[[Predictions], Floats]
    applies: Callable[[Predictions], bool]
    form: Literal["share", "index", "amount"] = "amount"
    higher_is_better: bool = False
    is_plain: bool = False


@once
def drawn_metrics(rows: Predictions) -> dict[str, Floats]:
    """Each metric that applies, as observed and under each draw. With several targets, the mean over them."""
    drawn = {name: metric.draws(rows) for name, metric in METRICS.items() if metric.applies(rows)}
    return {name: values.reshape(len(values), -1).mean(axis=1) for name, values in drawn.items()}


def _task_is(*kinds: str) -> Callable[[Predictions], bool]:
    return lambda rows: rows.task.kind in kinds


def _means(rows: Predictions, values: Floats) -> Floats:
    """The mean of each column, shaped (draws, columns)."""
    return np.column_stack([rows.bootstrap.mean(column) for column in values.T])


@once
def _class_totals(rows: Predictions) -> tuple[Floats, Floats]:
    """By observed class, the rightly decided rows and all rows."""
    totals, observed, size = rows.bootstrap.totals, rows.observed_class, max(2, rows.truth.shape[1])
    return totals(1.0 * (observed == rows.decided), observed, size), totals(1.0, observed, size)


def _recall(rows: Predictions) -> Floats:
    return ratio(*_class_totals(rows))


def _precision(rows: Predictions) -> Floats:
    right, cases = _class_totals(rows)
    return ratio(right[:, 1], right[:, 1] + cases[:, 0] - right[:, 0])


def _accuracy(rows: Predictions) -> Floats:
    right, cases = _class_totals(rows)
    return ratio(right.sum(axis=1), cases.sum(axis=1))


def _cost_per_100(rows: Predictions) -> Floats:
    return 100 * rows.bootstrap.mean(rows.problem.mistake_cost(rows.truth, rows.decided))


def _squared_error(rows: Predictions) -> Floats:
    return _means(rows, np.square(rows.scores - rows.truth))


def _r2(rows: Predictions) -> Floats:
    centred = rows.truth - rows.truth.mean(axis=0)
    variance = (_means(rows, centred**2) - _means(rows, centred) ** 2) * (np.ptp(rows.truth, axis=0) > 0)
    return 1 - ratio(_squared_error(rows), variance)


def area_under_curve(truth: Floats, scores: Floats) -> float:
    """The chance that a positive row outscores a negative one, ties counting half."""
    position = np.unique(scores, return_inverse=True)[1]
    return float(_area(np.bincount(position, truth), np.bincount(position, 1 - truth)))


def _area(positives: Floats, negatives: Floats) -> Floats:
    beaten = np.cumsum(negatives, axis=-1) - negatives / 2
    return ratio((positives * beaten).sum(axis=-1), positives.sum(axis=-1) * negatives.sum(axis=-1))


def _auc(rows: Predictions) -> Floats:
    """The draws work on binned ranks, and are then centred on the exact figure."""
    bootstrap, truth, scores = rows.bootstrap, rows.truth[:, 0], rows.scores[:, 0]
    rarer = scores[truth == (truth.mean() < 0.5)]
    shares = np.linspace(0, 1, _RANK_BINS // 2)
    edges = np.unique([np.quantile(part, shares) for part in (scores, rarer) if len(part)])
    rank = np.searchsorted(edges, scores)
    drawn = _area(*(bootstrap.totals(side, rank, len(edges) + 1) for side in (truth, 1 - truth)))
    exact = area_under_curve(truth, scores)
    return np.append(exact, np.clip(drawn[1:] + (exact - drawn[0]), 0, 1))


_BINARY, _MULTICLASS, _REGRESSION = map(_task_is, ("binary", "multiclass", "regression"))

METRICS = {
    "log_loss": Metric(lambda rows: rows.bootstrap.mean(rows.loss), _task_is("binary", "multiclass")),
    "brier": Metric(_squared_error, _BINARY),
    "auc": Metric(_auc, _BINARY, "index", higher_is_better=True),
    "sensitivity": Metric(lambda rows: _recall(rows)[:, 1], _BINARY, "share", higher_is_better=True, is_plain=True),
    "specificity": Metric(lambda rows: _recall(rows)[:, 0], _BINARY, "share", higher_is_better=True, is_plain=True),
    "precision": Metric(_precision, _BINARY, "share", higher_is_better=True, is_plain=True),
    "cost_per_100": Metric(_cost_per_100, _BINARY, is_plain=True),
    "accuracy": Metric(_accuracy, _MULTICLASS, "share", higher_is_better=True, is_plain=True),
    "balanced_accuracy": Metric(
        lambda rows: np.nanmean(_recall(rows), axis=1), _MULTICLASS, "share", higher_is_better=True, is_plain=True
    ),
    "rmse": Metric(lambda rows: np.sqrt(_squared_error(rows)), _REGRESSION),
    "mae": Metric(lambda rows: _means(rows, np.abs(rows.scores - rows.truth)), _REGRESSION, is_plain=True),
    "r2": Metric(_r2, _REGRESSION, "index", higher_is_better=True),
}
