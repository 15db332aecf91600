"""Does the model work?"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from explain.analyses.resampling import Bootstrap, Estimate, ratio
from explain.analyses.result import Result
from explain.analyses.rows import Rows
from explain.analyses.study import Study, once
from explain.arrays import Floats

HIGHER_IS_BETTER = frozenset({"auc", "sensitivity", "specificity", "precision", "accuracy", "balanced_accuracy", "r2"})
_RANK_BINS = 128


@dataclass(frozen=True, eq=False)
class Performance(Result):
    """Metrics on the rows with an outcome, with 95% intervals from resampling whole groups.

    A metric that the rows cannot give, such as sensitivity with no positive row, is NaN. Without costs,
    `cost_per_100` counts errors.
    """

    metrics: Mapping[str, float]
    intervals: Mapping[str, Estimate]
    confusion: pd.DataFrame | None
    """Row counts, observed classes down and decisions across. With a threshold, False then True."""
    by_output: pd.DataFrame | None
    """For several classes or targets, the figures of each."""
    n_rows: int
    out_of_bag: bool

    def frame(self) -> pd.DataFrame:
        table = pd.DataFrame({name: asdict(estimate) for name, estimate in self.intervals.items()}).T
        return table.rename_axis("metric")


@once
def performance(study: Study) -> Performance:
    rows = study.judged
    intervals = {name: rows.bootstrap.estimate(drawn) for name, drawn in drawn_metrics(study).items()}
    confusion = None if study.task.kind == "regression" else confusion_matrix(study, rows.truth, rows.scores)
    return Performance(
        study,
        {name: estimate.value for name, estimate in intervals.items()},
        intervals,
        confusion,
        _by_output(study, rows, confusion),
        len(rows),
        rows.uses is not None,
    )


@once
def drawn_metrics(study: Study) -> dict[str, Floats]:
    """Each metric as observed and under each bootstrap draw."""
    rows, bootstrap = study.judged, study.judged.bootstrap
    if study.task.kind == "regression":
        per_target = [_regression(rows, target) for target in range(rows.truth.shape[1])]
        return {name: np.mean([figures[name] for figures in per_target], axis=0) for name in per_target[0]}
    observed, decided = study.task.observed_class(rows.truth), study.decide(rows.scores)
    n_classes = max(2, rows.truth.shape[1])
    cases = bootstrap.totals(1.0, observed, n_classes)
    right = bootstrap.totals(1.0 * (observed == decided), observed, n_classes)
    recall = ratio(right, cases)
    log_loss = bootstrap.mean(study.task.loss(rows.truth, rows.scores))
    if study.task.kind == "multiclass":
        return {
            "log_loss": log_loss,
            "accuracy": right.sum(axis=1) / cases.sum(axis=1),
            "balanced_accuracy": np.nanmean(recall, axis=1),
        }
    return {
        "log_loss": log_loss,
        "brier": bootstrap.mean(np.square(rows.scores - rows.truth)[:, 0]),
        "auc": _drawn_auc(bootstrap, rows.truth[:, 0], rows.scores[:, 0]),
        "sensitivity": recall[:, 1],
        "specificity": recall[:, 0],
        "precision": ratio(right[:, 1], right[:, 1] + cases[:, 0] - right[:, 0]),
        "cost_per_100": 100 * bootstrap.mean(study.mistake_cost(rows.truth, decided)),
    }


def area_under_curve(truth: Floats, scores: Floats) -> float:
    """The chance that a positive row outscores a negative one, ties counting half."""
    position = np.unique(scores, return_inverse=True)[1]
    return float(_area(np.bincount(position, truth), np.bincount(position, 1 - truth)))


def _area(positives: Floats, negatives: Floats) -> Floats:
    beaten = np.cumsum(negatives, axis=-1) - negatives / 2
    return ratio((positives * beaten).sum(axis=-1), positives.sum(axis=-1) * negatives.sum(axis=-1))


def _drawn_auc(bootstrap: Bootstrap, truth: Floats, scores: Floats) -> Floats:
    """The draws work on binned ranks, and are then centred on the exact figure."""
    rarer = scores[truth == (truth.mean() < 0.5)]
    shares = np.linspace(0, 1, _RANK_BINS // 2)
    edges = np.unique([np.quantile(part, shares) for part in (scores, rarer) if len(part)])
    rank = np.searchsorted(edges, scores)
    drawn = _area(*(bootstrap.totals(side, rank, len(edges) + 1) for side in (truth, 1 - truth)))
    exact = area_under_curve(truth, scores)
    return np.append(exact, np.clip(drawn[1:] + (exact - drawn[0]), 0, 1))


def _regression(rows: Rows, target: int) -> dict[str, Floats]:
    mean = rows.bootstrap.mean
    truth = rows.truth[:, target]
    error, centred = rows.scores[:, target] - truth, truth - truth.mean()
    squared = mean(error**2)
    variance = (mean(centred**2) - mean(centred) ** 2) * (np.ptp(truth) > 0)
    return {"rmse": np.sqrt(squared), "mae": mean(np.abs(error)), "r2": 1 - ratio(squared, variance)}


def confusion_matrix(study: Study, truth: Floats, scores: Floats) -> pd.DataFrame:
    names = [False, True] if study.task.kind == "binary" else list(study.task.classes)
    cells = study.task.observed_class(truth) * len(names) + study.decide(scores)
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), len(names))
    return pd.DataFrame(counts, pd.Index(names, name="observed"), pd.Index(names, name="decided"))


def _by_output(study: Study, rows: Rows, confusion: pd.DataFrame | None) -> pd.DataFrame | None:
    outputs = study.task.outputs
    if len(outputs) == 1:
        return None
    if confusion is None:
        figures = [{k: v[0] for k, v in _regression(rows, target).items()} for target in range(len(outputs))]
        return pd.DataFrame(figures, pd.Index(outputs, name="target"))
    counts = confusion.to_numpy()
    table = {
        "n": counts.sum(axis=1),
        "sensitivity": ratio(counts.diagonal(), counts.sum(axis=1)),
        "precision": ratio(counts.diagonal(), counts.sum(axis=0)),
    }
    return pd.DataFrame(table, pd.Index(outputs, name="class"))
