"""Is the model better than something simple?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.evaluation.gaps import GapVerdict, gap_verdict
from explain.evaluation.intervals import widest, with_unseen_tail
from explain.evaluation.lookup_table import best_table
from explain.evaluation.metrics import main_metric
from explain.evaluation.practice import BesidePractice
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Result
from explain.memo import once

Kind = Literal["always", "never", "random", "commonest", "mean", "rate", "quantile", "table"]
_TABLE_CANDIDATES = 5


@dataclass(frozen=True)
class Baseline:
    """`difference` is the model's figure minus this one's; `sign` is -1 where the model is clearly better."""

    kind: Kind
    figure: Estimate
    difference: Estimate
    sign: int
    verdict: GapVerdict
    features: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Baselines(Result):
    """The model beside simple alternatives, on cost (or errors) per 100 rows, on its own loss, or on RMSE.

    Attributes
    ----------
    model
        The model's figure, as an `Estimate`.
    baselines
        Each alternative: its `kind`, its `figure`, the paired `difference` and a `verdict`.
    from_training
        Whether the alternatives were learnt from training rows, or else from other folds of the judged ones.
    is_tested
        Whether there are enough groups to claim a difference.
    practice
        With `baseline`, the model beside today's practice. Its own `frame()` has every metric.
    """

    model: Estimate
    baselines: tuple[Baseline, ...]
    from_training: bool
    is_tested: bool
    practice: BesidePractice | None = None

    @property
    def best_constant(self) -> Baseline:
        """The best alternative that reads no feature."""
        return min((entry for entry in self.baselines if entry.kind != "table"), key=lambda e: e.figure.value)

    @property
    def table(self) -> Baseline | None:
        """The look-up table, if one could be made."""
        return next((entry for entry in self.baselines if entry.kind == "table"), None)

    def frame(self) -> pd.DataFrame:
        """By alternative: its `value`, and the model's `difference` from it, with `low` and `high`."""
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
        if self.practice is not None:
            pair = self.practice.figures[main_metric(self.problem.task)]
            gap = {"difference": pair.difference.value, "low": pair.difference.low, "high": pair.difference.high}
            rows = {"baseline": {"value": pair.baseline, **gap, "features": ()}, **rows}
        return pd.DataFrame.from_dict({"model": {"value": self.model.value}, **rows}, orient="index")


@once
def baselines(
    rows: Predictions, known: Predictions, features: tuple[str, ...], log_exposure: str | None = None
) -> Baselines:
    """The alternatives learn from `known`, which may be `rows` itself. `features` come most important first.

    `log_exposure` is the column of a log-link model's offset, which even the simplest alternative would use.
    """
    bootstrap = rows.bootstrap
    is_regression = rows.task.kind == "regression"
    answered = rows.scores if is_regression else rows.decided
    own = _drawn(rows, answered)

    def baseline(kind: Kind, answers: Floats | Ints, features: tuple[str, ...] = ()) -> Baseline:
        figure, difference = _figure(rows, answers), bootstrap.estimate(own - _drawn(rows, answers))
        verdict = gap_verdict(difference, figure.value, is_tested=bootstrap.supports_claims)
        return Baseline(kind, figure, difference, bootstrap.sign(difference), verdict, features)

    threshold = rows.problem.threshold
    capacity = None if threshold is None else threshold.capacity
    if capacity is not None:
        # Without costs, a capacity says that acting is worth it, which a count of errors would deny for rare outcomes.
        found = [baseline("never", np.zeros(len(rows)))] if rows.problem.costs else []
        found.append(baseline("random", _as_many_flagged(rows, np.zeros(len(rows)), capacity)))
    elif rows.task.kind == "binary":
        found = [baseline("never", np.zeros(len(rows))), baseline("always", np.ones(len(rows)))]
    elif is_regression and log_exposure is not None:
        then, now = (np.exp(each.points(log_exposure))[:, None] for each in (known, rows))
        found = [baseline("rate", now * (known.weight @ known.truth) / (known.weight @ then))]
    elif is_regression:
        found = [baseline("quantile" if rows.task.own_loss == "pinball" else "mean", known.best_constant)]
    else:
        found = [baseline("commonest", np.full(len(rows), known.best_constant.argmax()))]
    if candidates := features[:_TABLE_CANDIDATES]:
        chosen, scores = best_table(known, rows, candidates)
        answers: Floats | Ints = scores
        if capacity is not None:
            answers = _as_many_flagged(rows, scores[:, 0], capacity)
        elif not is_regression:
            answers = rows.task.decide(scores, None if threshold is None else rows.problem.unit_costs.break_even)
        found.append(baseline("table", answers, chosen))
    return Baselines(rows.problem, _figure(rows, answered), tuple(found), known is not rows, bootstrap.supports_claims)


def _as_many_flagged(rows: Predictions, scores: Floats, capacity: float) -> Floats:
    """Each row's chance of a flag, where the highest `scores` use as much of the capacity as the model does."""
    size = np.ones(len(rows)) if isinstance(capacity, int) else rows.weight
    place = np.unique(-scores.round(12), return_inverse=True)[1]
    sizes = np.bincount(place, size)
    return np.asarray(((size @ rows.decided - np.cumsum(sizes)) / sizes + 1).clip(0, 1)[place])


def _figure(rows: Predictions, answers: Floats | Ints) -> Estimate:
    kinds = [rows, with_unseen_tail(rows)] if rows.task.kind == "regression" else [rows]
    return widest(rows, *(_drawn(each, answers) for each in kinds))


def _drawn(rows: Predictions, answers: Floats | Ints) -> Floats:
    """The main metric of these predictions or decisions. With two classes they may be chances of a flag."""
    if rows.task.kind == "binary":
        left, flagged = (rows.mistake_cost(np.full(len(rows), decision)) for decision in (0, 1))
        return 100 * rows.bootstrap.mean((1 - answers) * left + answers * flagged)
    if rows.task.kind == "multiclass":
        return 100 * rows.bootstrap.mean(rows.mistake_cost(answers.astype(int)))
    means = np.array(
        [rows.bootstrap.mean(loss) for loss in rows.task.target_losses(rows.truth, answers.astype(float)).T]
    )
    return np.asarray((means if rows.task.own_loss else np.sqrt(means)).mean(axis=0))
