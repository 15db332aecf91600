"""Is the model better than something simple?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.evaluation.lookup_table import best_table
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Result
from explain.memo import once

Kind = Literal["always", "never", "commonest", "mean", "table"]
_TABLE_CANDIDATES = 5


@dataclass(frozen=True)
class Baseline:
    """`difference` is the model's figure minus this one's; `sign` is -1 where the model is clearly better."""

    kind: Kind
    figure: Estimate
    difference: Estimate
    sign: int
    features: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Baselines(Result):
    """The model beside simple alternatives, on cost (or errors) per 100 rows, or on RMSE."""

    model: Estimate
    baselines: tuple[Baseline, ...]
    from_training: bool
    """Whether the alternatives were learnt from training rows, or else from other folds of the judged ones."""
    is_tested: bool
    """Whether there are enough groups to claim a difference."""

    @property
    def best_constant(self) -> Baseline:
        return min((entry for entry in self.baselines if entry.kind != "table"), key=lambda e: e.figure.value)

    @property
    def table(self) -> Baseline | None:
        return next((entry for entry in self.baselines if entry.kind == "table"), None)

    @property
    def is_table_close(self) -> bool:
        """Whether the table, though clearly behind, has most of what the model gains."""
        table, gain = self.table, -self.best_constant.difference.value
        return table is not None and table.sign < 0 and -table.difference.value < 0.3 * min(self.model.value, gain)

    def frame(self) -> pd.DataFrame:
        rows: dict[str, dict[str, object]] = {
            entry.kind: {
                "value": entry.figure.value,
                "difference": entry.difference.value,
                "low": entry.difference.low,
                "high": entry.difference.high,
                "features": entry.features,
            }
            for entry in self.baselines
        }
        return pd.DataFrame.from_dict({"model": {"value": self.model.value}, **rows}, orient="index")


@once
def baselines(rows: Predictions, known: Predictions, features: tuple[str, ...]) -> Baselines:
    """The alternatives learn from `known`, which may be `rows` itself. `features` come most important first."""
    bootstrap = rows.bootstrap
    is_regression = rows.task.kind == "regression"
    own = _drawn(rows, rows.scores if is_regression else rows.decided)

    def baseline(kind: Kind, answers: Floats | Ints, features: tuple[str, ...] = ()) -> Baseline:
        drawn = _drawn(rows, answers)
        difference = bootstrap.estimate(own - drawn)
        return Baseline(kind, bootstrap.estimate(drawn), difference, bootstrap.sign(difference), features)

    mean = known.truth.mean(axis=0)
    if rows.task.kind == "binary":
        found = [baseline("never", np.zeros(len(rows), int)), baseline("always", np.ones(len(rows), int))]
    elif is_regression:
        found = [baseline("mean", mean)]
    else:
        found = [baseline("commonest", np.full(len(rows), mean.argmax()))]
    if candidates := features[:_TABLE_CANDIDATES]:
        chosen, scores = best_table(known, rows, candidates)
        threshold = rows.problem.unit_costs.break_even if rows.task.kind == "binary" else None
        found.append(baseline("table", scores if is_regression else rows.task.decide(scores, threshold), chosen))
    return Baselines(rows.problem, bootstrap.estimate(own), tuple(found), known is not rows, bootstrap.supports_claims)


def _drawn(rows: Predictions, answers: Floats | Ints) -> Floats:
    if rows.task.kind == "regression":
        return np.asarray(np.mean([np.sqrt(rows.bootstrap.mean(e)) for e in np.square(answers - rows.truth).T], axis=0))
    return 100 * rows.bootstrap.mean(rows.problem.mistake_cost(rows.truth, answers.astype(int)))
