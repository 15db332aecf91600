"""Is the model better than something simple?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from explain.analyses.focus import main_features
from explain.analyses.lookup import best_table
from explain.analyses.resampling import Estimate
from explain.analyses.result import Result
from explain.analyses.rows import Rows
from explain.analyses.study import Study, once
from explain.arrays import Floats, Ints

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

    @property
    def best_constant(self) -> Baseline:
        return min((entry for entry in self.baselines if entry.kind != "table"), key=lambda e: e.figure.value)

    @property
    def table(self) -> Baseline | None:
        return next((entry for entry in self.baselines if entry.kind == "table"), None)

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
def baselines(study: Study) -> Baselines:
    rows, bootstrap, known = study.judged, study.judged.bootstrap, known_rows(study)
    is_regression = study.task.kind == "regression"
    own = _drawn(study, rows.scores if is_regression else study.decide(rows.scores))

    def baseline(kind: Kind, answers: Floats | Ints, features: tuple[str, ...] = ()) -> Baseline:
        drawn = _drawn(study, answers)
        difference = bootstrap.estimate(own - drawn)
        return Baseline(kind, bootstrap.estimate(drawn), difference, bootstrap.sign(difference), features)

    mean = known.truth.mean(axis=0)
    if study.task.kind == "binary":
        found = [baseline("never", np.zeros(len(rows), int)), baseline("always", np.ones(len(rows), int))]
    elif is_regression:
        found = [baseline("mean", mean)]
    else:
        found = [baseline("commonest", np.full(len(rows), mean.argmax()))]
    if candidates := main_features(study)[:_TABLE_CANDIDATES]:
        features, scores = best_table(study, known, rows, candidates)
        threshold = study.unit_costs.break_even if study.task.kind == "binary" else None
        found.append(baseline("table", scores if is_regression else study.task.decide(scores, threshold), features))
    return Baselines(study, bootstrap.estimate(own), tuple(found), known is not rows)


def known_rows(study: Study) -> Rows:
    """The rows that a simple alternative may learn from."""
    train = study.train_rows
    if train is None or not train.has_outcome.any() or study.judged.uses is not None:
        return study.judged
    return train.where(train.has_outcome)


def _drawn(study: Study, answers: Floats | Ints) -> Floats:
    rows = study.judged
    if study.task.kind == "regression":
        return np.asarray(np.mean([np.sqrt(rows.bootstrap.mean(e)) for e in np.square(answers - rows.truth).T], axis=0))
    return 100 * rows.bootstrap.mean(study.mistake_cost(rows.truth, answers.astype(int)))
