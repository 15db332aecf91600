"""Does the model beat what is done today?"""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.evaluation.comparison import relative_excess
from explain.evaluation.gaps import GapVerdict, gap_verdict
from explain.evaluation.group_means import UNKNOWN
from explain.evaluation.metrics import METRICS, drawn_metrics, listed_metrics, main_metric
from explain.evaluation.predictions import Predictions, sharing_draws
from explain.evaluation.resampling import Estimate
from explain.evaluation.threshold import Threshold, capacity_threshold
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.practice import Practice
from explain.memo import once

_OF_DECISIONS = ("cost_per_100", "sensitivity", "specificity", "precision", "accuracy", "balanced_accuracy")


@dataclass(frozen=True)
class Paired:
    """`difference` is the model's figure minus today's."""

    model: float
    baseline: float
    difference: Estimate


@dataclass(frozen=True)
class BesidePractice:
    """The model and today's practice, on the `n_rows` judged rows for which both give an answer.

    `verdict` is on the deciding `metric`, which comes first in `figures`. `threshold` is that at which today's
    probabilities were turned into decisions.
    """

    metric: str
    verdict: GapVerdict
    figures: Mapping[str, Paired]
    n_rows: int
    n_left_out: int
    threshold: float | None = None

    def frame(self) -> pd.DataFrame:
        """By metric: `model`, `baseline`, and their `difference` with its paired 95% interval."""
        rows = [(pair.model, pair.baseline, *astuple(pair.difference)) for pair in self.figures.values()]
        columns = ["model", "baseline", "difference", "low", "high"]
        return pd.DataFrame(rows, pd.Index(list(self.figures), name="metric"), columns)


@once
def beside_practice(judged: Predictions) -> BesidePractice | None:
    practice = judged.problem.practice
    if practice is None:
        return None
    rows = judged.where(~np.isnan(practice.scores[judged.positions, 0]))
    metric, sizes = _deciding_metric(judged, practice), (len(rows), len(judged) - len(rows))
    if len(rows) < SMALLEST_SHOWN:
        unknown = dict.fromkeys((metric, main_metric(rows.task)), Paired(np.nan, np.nan, UNKNOWN))
        return BesidePractice(metric, "untested", unknown, *sizes)
    problem = replace(rows.problem, scorers={})
    threshold = _threshold(rows, practice)
    today = replace(rows, problem=replace(problem, threshold=threshold), scores=practice.scores[rows.positions])
    model, today = sharing_draws([replace(rows, problem=problem), today])
    own, other = _drawn(model), _drawn(today)
    names = [name for name in listed_metrics(problem) if name in _OF_DECISIONS or not practice.is_decision]
    figures = {
        name: Paired(float(own[name][0]), float(other[name][0]), model.bootstrap.estimate(own[name] - other[name]))
        for name in dict.fromkeys([metric, main_metric(rows.task), *names])
    }
    pair, is_tested = figures[metric], model.bootstrap.supports_claims
    excess = (
        (relative_excess(today, model, metric), 1.0)
        if metric in drawn_metrics(model)
        else (pair.difference, pair.baseline)
    )
    verdict = gap_verdict(*excess, is_tested=is_tested)
    used = None if threshold is None or practice.is_decision else threshold.value
    return BesidePractice(metric, verdict, figures, *sizes, used)


def _drawn(rows: Predictions) -> dict[str, Floats]:
    """With several classes the errors are not among the metrics, but are what baselines are compared on."""
    drawn, main = drawn_metrics(rows), main_metric(rows.task)
    return drawn if main in drawn else {**drawn, main: METRICS[main].draws(rows)}


def _deciding_metric(rows: Predictions, practice: Practice) -> str:
    """Two sets of probabilities are compared as such, unless the user has said how they are acted on."""
    threshold = rows.problem.threshold
    is_acted_on = rows.problem.costs is not None or (
        threshold is not None and threshold.source in ("given", "capacity")
    )
    return main_metric(rows.task) if threshold is None or practice.is_decision or is_acted_on else "brier"


def _threshold(rows: Predictions, practice: Practice) -> Threshold | None:
    """The model's own would be unfair where it was fitted to the model's scores."""
    own = rows.problem.threshold
    if own is None or (own.source == "given" and not practice.is_decision):
        return own
    if practice.is_decision:
        return Threshold(0.5, "default")
    if own.source == "capacity":
        share = float(np.average(rows.decided, weights=rows.weight))
        return capacity_threshold(share, practice.scores[rows.positions, 0], rows.weight)
    return Threshold(rows.problem.unit_costs.break_even, "costs")
