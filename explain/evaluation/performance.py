"""Does the model work?"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError
from explain.evaluation.intervals import metric_intervals, rough_metrics
from explain.evaluation.metrics import METRICS
from explain.evaluation.predictions import Predictions
from explain.evaluation.ranking import threshold_curve
from explain.evaluation.resampling import Estimate, ratio
from explain.evaluation.result import Result
from explain.memo import once


@dataclass(frozen=True, eq=False)
class Performance(Result):
    """Metrics on the rows with an outcome, with 95% intervals from resampling whole groups.

    A metric that the rows cannot give, such as sensitivity with no positive row, is NaN. Without costs,
    `cost_per_100` counts errors.

    Attributes
    ----------
    metrics, intervals : mapping
        By name, each figure, and the same with its interval. With several targets, the mean over them.
    confusion, counts : DataFrame or None
        The weight, and the number, of the rows with each observed class (down) and decision (across). With a
        threshold, False then True. They are alike without `sample_weight`.
    by_output : DataFrame or None
        For several classes or targets, the figures of each.
    n_rows : int
        How many rows were judged.
    out_of_bag : bool
        Whether a forest's training rows were judged by the trees that never saw them.
    rough : tuple of str
        The metrics that a few huge errors dominate, so that their intervals cannot promise 95%.
    """

    metrics: Mapping[str, float]
    intervals: Mapping[str, Estimate]
    confusion: pd.DataFrame | None
    counts: pd.DataFrame | None
    by_output: pd.DataFrame | None
    n_rows: int
    out_of_bag: bool
    rough: tuple[str, ...]
    predictions: Predictions = field(repr=False)

    def frame(self) -> pd.DataFrame:
        """By metric: `value`, `low` and `high`."""
        table = pd.DataFrame({name: asdict(estimate) for name, estimate in self.intervals.items()}).T
        return table.rename_axis("metric")

    def curve(self) -> pd.DataFrame:
        """The ROC and precision-recall curves.

        For each distinct score as the `threshold`: `n_flagged`, `sensitivity`, `false_positive_rate` and `precision`.
        """
        if self.problem.task.kind != "binary":
            raise InputError("These curves need two classes. For one class against the rest, pass positive=.")
        return threshold_curve(self.predictions).copy()


@once
def performance(rows: Predictions) -> Performance:
    intervals = metric_intervals(rows)
    confusion, counts = (
        confusion_matrix(rows, weight) if rows.task.classes else None for weight in (rows.weight, None)
    )
    return Performance(
        rows.problem,
        {name: estimate.value for name, estimate in intervals.items()},
        intervals,
        confusion,
        counts,
        _by_output(rows, confusion),
        len(rows),
        rows.source == "out-of-bag",
        rough_metrics(rows),
        rows,
    )


def confusion_matrix(rows: Predictions, weight: Floats | None) -> pd.DataFrame:
    names = [False, True] if rows.task.kind == "binary" else list(rows.task.classes)
    cells = rows.observed_class * len(names) + rows.decided
    totals = np.bincount(cells, None if weight is None or (weight == 1).all() else weight, len(names) ** 2)
    return pd.DataFrame(
        totals.reshape(len(names), -1), pd.Index(names, name="observed"), pd.Index(names, name="decided")
    )


def _by_output(rows: Predictions, confusion: pd.DataFrame | None) -> pd.DataFrame | None:
    outputs = rows.task.outputs
    if len(outputs) == 1:
        return None
    if confusion is None:
        figures = {name: metric.draws(rows)[0] for name, metric in METRICS.items() if metric.applies(rows.problem)}
        return pd.DataFrame(figures, pd.Index(outputs, name="target"))
    totals = confusion.to_numpy()
    table = {
        "n": np.bincount(rows.observed_class, minlength=len(outputs)),
        "sensitivity": ratio(totals.diagonal(), totals.sum(axis=1)),
        "precision": ratio(totals.diagonal(), totals.sum(axis=0)),
    }
    return pd.DataFrame(table, pd.Index(outputs, name="class"))
