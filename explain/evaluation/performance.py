"""Does the model work?"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd

from explain.evaluation.metrics import METRICS, drawn_metrics
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import Estimate, ratio
from explain.evaluation.result import Result
from explain.memo import once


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
    predictions: Predictions = field(repr=False)

    def frame(self) -> pd.DataFrame:
        table = pd.DataFrame({name: asdict(estimate) for name, estimate in self.intervals.items()}).T
        return table.rename_axis("metric")


@once
def performance(rows: Predictions) -> Performance:
    intervals = {name: rows.bootstrap.estimate(drawn) for name, drawn in drawn_metrics(rows).items()}
    confusion = None if rows.task.kind == "regression" else confusion_matrix(rows)
    return Performance(
        rows.problem,
        {name: estimate.value for name, estimate in intervals.items()},
        intervals,
        confusion,
        _by_output(rows, confusion),
        len(rows),
        rows.source == "out-of-bag",
        rows,
    )


def confusion_matrix(rows: Predictions) -> pd.DataFrame:
    names = [False, True] if rows.task.kind == "binary" else list(rows.task.classes)
    cells = rows.observed_class * len(names) + rows.decided
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), len(names))
    return pd.DataFrame(counts, pd.Index(names, name="observed"), pd.Index(names, name="decided"))


def _by_output(rows: Predictions, confusion: pd.DataFrame | None) -> pd.DataFrame | None:
    outputs = rows.task.outputs
    if len(outputs) == 1:
        return None
    if confusion is None:
        figures = {name: METRICS[name].draws(rows)[0] for name in drawn_metrics(rows)}
        return pd.DataFrame(figures, pd.Index(outputs, name="target"))
    counts = confusion.to_numpy()
    table = {
        "n": counts.sum(axis=1),
        "sensitivity": ratio(counts.diagonal(), counts.sum(axis=1)),
        "precision": ratio(counts.diagonal(), counts.sum(axis=0)),
    }
    return pd.DataFrame(table, pd.Index(outputs, name="class"))
