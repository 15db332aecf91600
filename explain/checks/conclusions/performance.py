"""Does it work?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.checks.calibration import miscalibrated
from explain.checks.fit import model_baselines
from explain.evaluation.baselines import Baselines
from explain.evaluation.curves import (
    Calibration,
    Residuals,
    calibration,
    cost_by_ratio,
    cost_by_threshold,
    residuals,
    scores_by_outcome,
)
from explain.evaluation.performance import Performance, performance
from explain.evaluation.predictions import Predictions
from explain.explanation.bound_model import BoundModel
from explain.inputs.bins import SMALLEST_SHOWN

_NEAR_THE_LOWEST = 1.1


@dataclass(frozen=True, eq=False)
class ThresholdConclusions:
    """A two-class model at its threshold and at others.

    Attributes
    ----------
    is_near_best
        Whether no other threshold would have cost clearly less.
    winning_ratios
        The ratios of the two costs at which the model beats both always and never acting.
    median_scores
        Of the positive and of the negative rows; None where either are too few to show.
    """

    threshold: float
    by_threshold: pd.DataFrame
    is_near_best: bool
    by_ratio: pd.DataFrame
    winning_ratios: "pd.Series[float]"
    scores: pd.DataFrame
    median_scores: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class CurveConclusions:
    """`is_gap_small` says that the first calibration's gap, clear or not, is too small for the check to be raised."""

    calibrations: tuple[Calibration, ...] = ()
    is_gap_small: bool = False
    residuals: tuple[Residuals, ...] = ()
    threshold: ThresholdConclusions | None = None


@dataclass(frozen=True, eq=False)
class PerformanceConclusions:
    performance: Performance
    baselines: Baselines
    curves: CurveConclusions


def performance_conclusions(bound: BoundModel) -> PerformanceConclusions:
    return PerformanceConclusions(performance(bound.judged), model_baselines(bound), curve_conclusions(bound.judged))


def curve_conclusions(rows: Predictions) -> CurveConclusions:
    problem = rows.problem
    if len(rows) < 2 * SMALLEST_SHOWN:
        return CurveConclusions()
    is_small = not rows.task.levels and not list(miscalibrated(rows))
    if rows.task.kind == "regression":
        targets = problem.main_outputs()
        calibrations = tuple(calibration(rows, target) for target in targets)
        return CurveConclusions(calibrations, is_small, tuple(residuals(rows, target) for target in targets))
    if problem.threshold is None:
        furthest_off = max((calibration(rows, output) for output in problem.main_outputs(8)), key=lambda c: c.gap)
        return CurveConclusions((calibration(rows), furthest_off), is_small)
    threshold = _at_threshold(rows, problem.threshold.value) if np.ptp(rows.truth) else None
    return CurveConclusions((calibration(rows),), is_small, threshold=threshold)


def _at_threshold(rows: Predictions, threshold: float) -> ThresholdConclusions:
    curve, ratios = cost_by_threshold(rows), cost_by_ratio(rows)
    here = curve["cost"][curve["threshold"] == threshold].iloc[0]
    within_reach = min(here / _NEAR_THE_LOWEST, performance(rows).intervals["cost_per_100"].low)
    positive, negative = (rows.scores[rows.truth == side] for side in (1, 0))
    is_thin = min(len(positive), len(negative)) < SMALLEST_SHOWN
    return ThresholdConclusions(
        threshold,
        curve,
        not curve["cost"].min() < within_reach,
        ratios,
        ratios["ratio"][ratios["model"] < ratios[["always", "never"]].min(axis=1)],
        scores_by_outcome(rows),
        None if is_thin else (float(np.median(positive)), float(np.median(negative))),
    )
