"""Does it work?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explain.checks.calibration import calibration_finding
from explain.checks.conclusions.totals import shown_totals
from explain.checks.fit import model_baselines
from explain.evaluation.actual_expected import ActualOverExpected
from explain.evaluation.baselines import Baselines
from explain.evaluation.calibration import Calibration, calibration
from explain.evaluation.curves import (
    Residuals,
    cost_by_ratio,
    cost_by_threshold,
    residuals,
    scores_by_outcome,
)
from explain.evaluation.lift import Lift, lift
from explain.evaluation.performance import Performance, performance
from explain.evaluation.predictions import Predictions
from explain.evaluation.ranking import drawn_curve
from explain.evaluation.resampling import Estimate
from explain.evaluation.score_blocks import in_score_blocks, is_between_blocks
from explain.evaluation.weighted import weighted_quantile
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


@dataclass(frozen=True)
class Reach:
    """What the flagged rows hold of the positive ones.

    Attributes
    ----------
    share
        Of the positive rows' weight, what is flagged.
    chance
        What a random choice would reach: the share of all weight that is flagged.
    """

    n_flagged: int
    n_reached: int
    n_positive: int
    share: Estimate
    chance: float


@dataclass(frozen=True, eq=False)
class RankingConclusions:
    """`curve` holds points of the ROC and precision-recall curves; `base_rate` is the precision of a random choice."""

    lift: Lift
    curve: pd.DataFrame
    base_rate: float
    performance: Performance
    reach: Reach | None


@dataclass(frozen=True, eq=False)
class CurveConclusions:
    """`small_gaps` says of each calibration that its gap, clear or not, is too small for the check to be raised."""

    calibrations: tuple[Calibration, ...] = ()
    small_gaps: tuple[bool, ...] = ()
    residuals: tuple[Residuals, ...] = ()
    threshold: ThresholdConclusions | None = None
    ranking: RankingConclusions | None = None


@dataclass(frozen=True, eq=False)
class PerformanceConclusions:
    performance: Performance
    baselines: Baselines
    curves: CurveConclusions
    ratios: ActualOverExpected | None


def performance_conclusions(bound: BoundModel) -> PerformanceConclusions:
    rows, ratios = bound.judged, shown_totals(bound)[0]
    return PerformanceConclusions(performance(rows), model_baselines(bound), curve_conclusions(rows), ratios)


def capacity_reach(rows: Predictions) -> Reach | None:
    """None without a capacity, or without a positive row."""
    threshold, truth = rows.problem.threshold, rows.truth[:, 0]
    if threshold is None or threshold.capacity is None or not truth.any():
        return None
    counts = (int(side.sum()) for side in (rows.decided, rows.decided * truth, truth))
    n_flagged, n_reached, n_positive = counts
    chance = float(np.average(rows.decided, weights=rows.weight))
    return Reach(n_flagged, n_reached, n_positive, performance(rows).intervals["sensitivity"], chance)


def curve_conclusions(rows: Predictions) -> CurveConclusions:
    problem = rows.problem
    if len(rows) < 2 * SMALLEST_SHOWN:
        return CurveConclusions()

    def with_calibrations(*results: Calibration) -> CurveConclusions:
        return CurveConclusions(results, tuple(calibration_finding(rows, result) is None for result in results))

    if rows.task.kind == "regression":
        targets = problem.main_outputs()
        found = with_calibrations(*(calibration(rows, target) for target in targets))
        return replace(found, residuals=tuple(residuals(rows, target) for target in targets))
    if problem.threshold is None:
        furthest_off = max((calibration(rows, output) for output in problem.main_outputs(8)), key=lambda c: c.gap)
        return with_calibrations(calibration(rows), furthest_off)
    found = with_calibrations(calibration(rows))
    if not np.ptp(rows.truth):
        return found
    return replace(found, threshold=_at_threshold(rows, problem.threshold.value), ranking=_ranking(rows))


def _ranking(rows: Predictions) -> RankingConclusions | None:
    """None where a tenth, or an outcome, has too few rows to show."""
    pooled = in_score_blocks(rows)
    if min(lift(pooled).table["n"].min(), *np.bincount(rows.observed_class)) < SMALLEST_SHOWN:
        return None
    base_rate = float(rows.best_constant[0])
    return RankingConclusions(lift(pooled), drawn_curve(pooled), base_rate, performance(rows), capacity_reach(rows))


def _at_threshold(rows: Predictions, threshold: float) -> ThresholdConclusions:
    curve, ratios = cost_by_threshold(rows), cost_by_ratio(rows)
    curve = curve[is_between_blocks(rows, curve["threshold"].to_numpy())].reset_index(drop=True)
    here = curve["cost"][curve["threshold"] == threshold].iloc[0]
    within_reach = min(here / _NEAR_THE_LOWEST, performance(rows).intervals["cost_per_100"].low)
    sides = [rows.observed_class == side for side in (1, 0)]
    positive, negative = (weighted_quantile(rows.scores[side, 0], rows.weight[side], 0.5) for side in sides)
    is_thin = min(side.sum() for side in sides) < SMALLEST_SHOWN
    return ThresholdConclusions(
        threshold,
        curve,
        not curve["cost"].min() < within_reach,
        ratios,
        ratios["ratio"][ratios["model"] < ratios[["always", "never"]].min(axis=1)],
        scores_by_outcome(rows),
        None if is_thin else (positive, negative),
    )
