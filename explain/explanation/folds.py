"""How much do the results differ from one fold to the next?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.evaluation.performance import performance
from explain.evaluation.resampling import ratio
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample, report_importance
from explain.explanation.sweep import N_REPEATS, shared_sweep
from explain.memo import once


@dataclass(frozen=True, eq=False)
class Folds(Result):
    """The figures of each fold of a cross-validation, numbered from 1.

    Folds share most of their training rows, so their spread is no confidence interval.

    Attributes
    ----------
    metrics : DataFrame
        A row for each fold: `n`, its judged rows, and each metric. One that those rows cannot give is NaN.
    importance : DataFrame
        A row for each fold, and a column for each feature, the most important first: the rise in loss on that fold's
        rows when the feature is shuffled.
    overall_metrics, overall_importance : Series
        The same figures on all rows together.
    """

    metrics: pd.DataFrame
    importance: pd.DataFrame
    overall_metrics: "pd.Series[float]"
    overall_importance: "pd.Series[float]"

    def frame(self) -> pd.DataFrame:
        """Each metric on all rows, as `value`, and its `mean`, `std`, `min` and `max` over the folds."""
        spread = self.metrics.drop(columns="n").agg(["mean", "std", "min", "max"]).T
        return pd.concat([self.overall_metrics.rename("value"), spread], axis=1).rename_axis("metric")


@once
def fold_results(bound: BoundModel) -> Folds:
    if bound.fold_of is None:
        raise InputError("This explainer has one model, and no folds. Make one with Explainer.from_cv.")
    rows, some, numbers = bound.judged, affordable_sample(bound), pd.RangeIndex(1, len(bound.folds) + 1, name="fold")
    metrics = {
        bound.fold_of[rows.positions[own[0]]] + 1: {"n": len(own), **performance(rows.take(own)).metrics}
        for _, own in bound.by_fold(rows.positions)
    }
    weight = np.bincount(bound.fold_of[some.judged.positions], some.judged.weight, len(numbers))
    rise = pd.DataFrame(ratio(shared_sweep(some, N_REPEATS).fold_rise, weight[:, None]), numbers, bound.features)
    overall = report_importance(bound).table["importance"]
    table = pd.DataFrame.from_dict(metrics, orient="index").reindex(numbers)
    return Folds(bound.problem, table, rise[overall.index], pd.Series(performance(rows).metrics), overall)
