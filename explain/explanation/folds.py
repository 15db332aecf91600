"""How much do the results differ from one fold to the next?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.evaluation.performance import performance
from explain.evaluation.resampling import ratio
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case
from explain.explanation.main_features import affordable_sample, report_importance
from explain.explanation.sweep import N_REPEATS, shared_sweep
from explain.inputs.bins import SMALLEST_SHOWN
from explain.memo import once
from explain.models.folds import needs_one_model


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


def fold_of_case(bound: BoundModel, case: Case) -> int | None:
    """The fold that never saw a row, edited or not. None saw the constructed case, which goes to the last."""
    if bound.fold_of is None:
        return None
    if case.position is not None:
        return int(bound.fold_of[case.position])
    if case.kind == "typical":
        return len(bound.folds) - 1
    folds = np.unique(bound.fold_of[bound.data.frame.index.isin(case.frame.index)])
    if case.kind != "edited" or len(folds) != 1:
        raise needs_one_model("A new case" if case.kind == "new" else "Editing a row whose index label is repeated")
    return int(folds[0])


def reported_folds(bound: BoundModel) -> Folds | None:
    """None where a fold's figures would tell of a few rows' outcomes."""
    sizes = [fold.bound.data.has_outcome.sum() for fold in bound.folds]
    return fold_results(bound) if min(sizes) >= SMALLEST_SHOWN else None
