"""How scores relate to outcomes: cost curves, calibration and residuals, all as aggregates."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.evaluation.errors import group_errors, overall_bias
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import Estimate
from explain.inputs.bins import SMALLEST_SHOWN, Bins, bin_rows
from explain.inputs.columns import describe
from explain.memo import once

Verdict = Literal["high", "low", "uneven", "fine", "unknown"]

_RATIO_STEPS = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 1.5, 2, 3, 4])


@dataclass(frozen=True, eq=False)
class Calibration:
    """Observed against predicted, in bands of the prediction. For several classes: right against confident."""

    output: int | None
    bands: pd.DataFrame
    bias: Estimate
    gap: float
    """The mean distance between predicted and observed, over the bands."""
    is_off: bool
    """Whether the bias of some band is beyond chance."""
    verdict: Verdict


@once
def calibration(rows: Predictions, output: int | None = None) -> Calibration:
    predicted = rows.compared(output)[1]
    n_bands = int(np.clip(len(rows) // 30, 2, 10))
    bands = group_errors(rows, _bands(rows, predicted, n_bands), output).reset_index(drop=True)
    bias = overall_bias(rows, output)
    gap = float(np.average(bands["bias"].abs(), weights=bands["n"]))
    is_off = bool(bands["biased"].any())
    verdicts: dict[int, Verdict] = {1: "high", -1: "low", 0: "uneven" if is_off else "fine"}
    verdict = verdicts[rows.bootstrap.sign(bias)] if rows.bootstrap.supports_claims else "unknown"
    return Calibration(output, bands, bias, gap, is_off, verdict)


def _bands(rows: Predictions, predicted: Floats, n_bands: int) -> Bins:
    # Probabilities pile up near 0 and 1, where equal counts would spend every band; use equal widths.
    points = predicted if rows.task.kind == "regression" else np.minimum(predicted * n_bands // 1, n_bands - 1)
    if rows.task.kind == "regression" or (points == points[0]).mean() > 0.9:
        points = predicted
    column = describe("prediction", pd.Series(points))
    smallest = max(SMALLEST_SHOWN, min(20, len(points) // 10))
    return bin_rows(column, points, most=n_bands, ranges=n_bands, smallest=smallest)


@once
def cost_by_threshold(rows: Predictions) -> pd.DataFrame:
    """What the judged rows would have cost at other thresholds. It is hindsight, and chooses nothing."""
    in_force = rows.problem.threshold.value if rows.problem.threshold else 0.5
    thresholds = np.unique(np.append(np.linspace(0, 1, 51).round(2), in_force))
    misses, false_alarms = _mistakes_per_100(rows, thresholds)
    cost = rows.problem.unit_costs.miss * misses + rows.problem.unit_costs.false_alarm * false_alarms
    return pd.DataFrame({"threshold": thresholds, "misses": misses, "false_alarms": false_alarms, "cost": cost})


@once
def cost_by_ratio(rows: Predictions) -> pd.DataFrame:
    """Cost at the threshold in force, and of always or never acting, were a miss dearer or cheaper."""
    costs = rows.problem.unit_costs
    ratios = _RATIO_STEPS * costs.miss / costs.false_alarm
    misses, false_alarms = _mistakes_per_100(
        rows, np.array([rows.problem.threshold.value if rows.problem.threshold else 0.5])
    )
    share = rows.truth.mean()
    table = {
        "model": ratios * misses + false_alarms,
        "always": np.full(len(ratios), 100 * (1 - share)),
        "never": 100 * share * ratios,
    }
    return (costs.false_alarm * pd.DataFrame(table)).assign(ratio=ratios)


def _mistakes_per_100(rows: Predictions, thresholds: Floats) -> tuple[Floats, Floats]:
    passed = np.searchsorted(thresholds, rows.scores[:, 0], side="right")
    positives, negatives = (
        np.cumsum(np.bincount(passed, side, len(thresholds) + 1)) for side in (rows.truth[:, 0], 1 - rows.truth[:, 0])
    )
    return 100 * positives[:-1] / len(rows), 100 * (negatives[-1] - negatives[:-1]) / len(rows)


@once
def scores_by_outcome(rows: Predictions) -> pd.DataFrame:
    """For each band of the score, the share of the positive rows and of the negative rows that fall in it."""
    band = np.minimum((rows.scores[:, 0] * 20).astype(int), 19)
    table = pd.DataFrame({"low": np.arange(20) / 20, "high": np.arange(1, 21) / 20})
    for name, side in (("positive", rows.truth[:, 0]), ("negative", 1 - rows.truth[:, 0])):
        table[name] = np.bincount(band, side, 20) / max(1, side.sum())
    return table


@dataclass(frozen=True, eq=False)
class Residuals:
    """Predicted minus observed. The histogram's end bands also hold what lies beyond them."""

    output: int
    histogram: pd.DataFrame
    within: float
    """Nine errors in ten are no larger than this."""


@once
def residuals(rows: Predictions, output: int = 0) -> Residuals:
    error = (rows.scores - rows.truth)[:, output]
    reach = float(np.quantile(np.abs(error), 0.98)) or 1.0
    magnitude = 10 ** np.floor(np.log10(reach / 10))
    step = magnitude * min(factor for factor in (1, 2, 5, 10, 20) if factor * magnitude >= reach / 12)
    edges = step * np.arange(-np.ceil(reach / step), np.ceil(reach / step) + 1)
    counts = np.histogram(np.clip(error, edges[0], edges[-1]), edges)[0]
    histogram = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "share": counts / len(error)})
    return Residuals(output, histogram, float(np.quantile(np.abs(error), 0.9)))
