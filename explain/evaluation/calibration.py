"""Do predictions match outcomes, overall and in each band of the prediction?"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.evaluation.ranking import score_bands
from explain.evaluation.resampling import FEWEST_GROUPS, Estimate
from explain.evaluation.score_blocks import in_score_blocks
from explain.evaluation.tails import mean_bounds
from explain.inputs.bins import SMALLEST_SHOWN, bin_rows
from explain.inputs.columns import describe
from explain.memo import once

Verdict = Literal["high", "low", "uneven", "fine", "unknown", "unsuited"]

_RISK = 0.004
"""Of a false claim about the level, and again about the bands, over all outputs: under 1% in all."""
_FEWEST_IN_A_BAND = 20
_MOST_CLASSES = 8


@dataclass(frozen=True, eq=False)
class Calibration:
    """Observed against predicted. For several classes: right against confident.

    Attributes
    ----------
    quantile
        The level that the model aims at. `observed` and `predicted` are then the shares of outcomes that are, and
        should be, below the prediction.
    bands
        `n`, `observed`, `predicted`, and their `bias` with bounds that hold for all bands at once.
    bias
        Predicted minus observed, with the bounds of the test, which are wider than 95%.
    gap
        The mean distance between predicted and observed, over the bands.
    verdict
        "unknown" with too few groups; "unsuited" where the model estimates neither a mean nor a quantile.
    """

    output: int | None
    quantile: float | None
    observed: float
    predicted: float
    bands: pd.DataFrame
    bias: Estimate
    gap: float
    verdict: Verdict

    @property
    def is_off(self) -> bool:
        """Whether the bias of some band is beyond chance."""
        return bool(self.bands["biased"].any())


@once
def calibration(rows: Predictions, output: int | None = None) -> Calibration:
    observed, predicted = rows.compared(output)
    codes, quantile = band_codes(rows, predicted), _quantile(rows, output or 0)
    if quantile is not None:
        # An outcome that equals its prediction may count on either side.
        observed = np.where(np.isclose(observed, predicted, rtol=1e-6, atol=0), np.nan, observed < predicted)
        predicted = np.full(len(rows), quantile)
    risk = _RISK / _n_tested(rows, output)
    overall = _table(rows, observed, predicted, np.zeros_like(codes), risk).iloc[0]
    bands = _table(rows, observed, predicted, codes, risk)
    verdict: Verdict = "uneven" if bands["biased"].any() else "fine"
    if overall["biased"]:
        verdict = "high" if (overall["biased"] > 0) == (quantile is None) else "low"
    if not rows.bootstrap.supports_claims or len(rows) < _FEWEST_IN_A_BAND:
        verdict = "unknown"
    if quantile is None and rows.task.objective.estimates not in ("mean", "probability"):
        verdict, bands = "unsuited", bands.assign(biased=0)
    bias = Estimate(*map(float, overall[["bias", "bias_low", "bias_high"]]))
    gap = float(np.average(bands["bias"].abs(), weights=np.bincount(codes, rows.weight)))
    return Calibration(output, quantile, overall["observed"], overall["predicted"], bands, bias, gap, verdict)


def _quantile(rows: Predictions, output: int) -> float | None:
    estimates, levels = rows.task.objective.estimates, rows.task.levels
    if estimates == "quantile" and levels:
        return levels[min(output, len(levels) - 1)]
    return 0.5 if estimates == "median" else None


def _n_tested(rows: Predictions, output: int | None) -> int:
    """How many calibrations share the risk. With several classes, the confidence takes half of it."""
    if rows.task.kind == "multiclass":
        return 2 if output is None else 2 * min(len(rows.task.outputs), _MOST_CLASSES)
    return len(rows.problem.main_outputs())


def _table(rows: Predictions, observed: Floats, predicted: Floats, codes: Ints, risk: float) -> pd.DataFrame:
    """A NaN in `observed` stands for any value from 0 to 1."""
    size, weight, is_tied = int(codes.max()) + 1, np.bincount(codes, rows.weight), np.isnan(observed)

    def bounds(tie: float) -> list[Estimate]:
        errors = predicted - np.where(is_tied, tie, observed)
        is_share = np.isin(observed[~is_tied], (0, 1)).all()
        events = (1 - predicted.min(), predicted.max()) if is_share else (_usual_size(-errors), _usual_size(errors))
        return mean_bounds(rows.bootstrap, errors, codes, size, risk=risk / size, events=events)

    least = bounds(1)
    most = bounds(0) if is_tied.any() else least
    low, high = np.array([(a.low, b.high) for a, b in zip(least, most, strict=True)]).T
    bias = np.clip(0, [each.value for each in least], [each.value for each in most])
    mean = np.bincount(codes, rows.weight * predicted) / weight
    n = np.bincount(codes)
    clusters = np.count_nonzero(rows.bootstrap.cluster_totals(1.0, codes, size), axis=0)
    # Rounding in the model's library is no bias.
    noise = 1e-6 * np.abs(mean)
    sign = ((low > noise) * 1 - (high < -noise)) * ((n >= _FEWEST_IN_A_BAND) & (clusters >= FEWEST_GROUPS))
    table = {"n": n, "observed": mean - bias, "predicted": mean, "bias": bias, "bias_low": low, "bias_high": high}
    return pd.DataFrame(table | {"biased": sign})


def _usual_size(errors: Floats) -> float:
    """That of the errors above zero which make up their sum. A band may hold such errors, and show none."""
    above = np.maximum(errors, 0)
    return float(above @ above / above.sum()) if above.any() else 0.0


def band_codes(rows: Predictions, predicted: Floats) -> Ints:
    n_bands = int(np.clip(len(rows) // 30, 2, 10))
    if rows.task.kind == "binary":
        predicted = in_score_blocks(rows).scores[:, 0]
    # Probabilities pile up near 0 and 1, where equal counts would spend every band; use equal widths.
    points = np.minimum(predicted * n_bands // 1, n_bands - 1)
    if rows.task.kind == "regression":
        # The very tenths of actual over expected: two that differed by a row would give that row away.
        points = -score_bands(replace(rows, scores=predicted[:, None]), n_bands).astype(float)
    elif (points == points[0]).mean() > 0.9:
        points = predicted
    column = describe("prediction", pd.Series(points))
    smallest = max(SMALLEST_SHOWN, min(_FEWEST_IN_A_BAND, len(points) // 10))
    return bin_rows(column, points, most=n_bands, ranges=n_bands, smallest=smallest).codes
