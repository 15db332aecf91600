"""Do outcomes add up to what was predicted, everywhere?"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtri, stdtrit

from explain.arrays import Floats
from explain.errors import InputError
from explain.evaluation.metrics import metrics_of
from explain.evaluation.performance import performance
from explain.evaluation.predictions import Predictions
from explain.evaluation.ranking import score_bands
from explain.evaluation.resampling import Estimate, ratio
from explain.evaluation.result import Result
from explain.inputs.bins import SMALLEST_SHOWN, Bins, bin_rows, in_own_units
from explain.inputs.columns import describe
from explain.memo import once

_FEWEST_ROWS = 4 * SMALLEST_SHOWN


@dataclass(frozen=True, eq=False)
class ActualOverExpected(Result):
    """Weighted outcomes over weighted predictions. Above 1, the model predicts too little.

    Each table has `n` rows, their `share` of the weight, their mean `predicted` and `observed` values, the `ratio`,
    and `low` and `high` for its 95% interval. Each interval holds by itself, so one in twenty misses by chance.

    Attributes
    ----------
    overall : Estimate
        The ratio for all rows.
    by_tenth : DataFrame
        By tenth of the prediction, from 1 for the highest. Tied rows stay together, so there may be fewer.
    by_column : dict of DataFrame
        For each column, by value or range.
    """

    overall: Estimate
    by_tenth: pd.DataFrame = field(repr=False)
    by_column: dict[str, pd.DataFrame] = field(repr=False)

    def frame(self) -> pd.DataFrame:
        """All the tables, indexed by (`by`, `value`): ("overall", "all"), then ("tenth", 1) on, then the columns."""
        tenths, whole = self.by_tenth, self.overall
        means = {name: tenths[name] @ tenths["share"] for name in ("predicted", "observed")}
        row = {
            "n": tenths["n"].sum(),
            "share": 1.0,
            **means,
            "ratio": whole.value,
            "low": whole.low,
            "high": whole.high,
        }
        parts = [("overall", pd.DataFrame(row, ["all"])), ("tenth", tenths)]
        for name, table in self.by_column.items():
            parts.append((name, table.rename(index=partial(in_own_units, self.problem.columns.describe(name)))))
        index = pd.MultiIndex.from_tuples([(by, key) for by, t in parts for key in t.index], names=["by", "value"])
        return pd.concat([table for _, table in parts], ignore_index=True).set_axis(index)


def can_be_divided(rows: Predictions) -> bool:
    return len(rows.task.outputs) == 1 and "actual_over_expected" in metrics_of(rows.problem)


@once
def actual_over_expected(rows: Predictions, columns: tuple[str, ...]) -> ActualOverExpected:
    if not can_be_divided(rows):
        raise InputError(
            "Actual over expected needs a regression on one target that is never negative. Use errors() instead."
        )
    overall = performance(rows).intervals["actual_over_expected"]
    by_column = {name: _ratios(rows, ratio_groups(rows, name)) for name in columns}
    return ActualOverExpected(rows.problem, overall, _ratios(rows, _tenths(rows)), by_column)


def ratio_groups(rows: Predictions, name: str) -> Bins:
    column, points = rows.problem.columns.describe(name), rows.points(name)
    bins = bin_rows(column, points, most=10, ranges=5, smallest=_FEWEST_ROWS)
    # Where most rows share one value, all the fifths fall on it.
    return bins if len(bins.keys) > 1 else bin_rows(column, points, most=10, ranges=30, smallest=_FEWEST_ROWS)


def _tenths(rows: Predictions) -> Bins:
    tenth = 1 + score_bands(rows, 10)
    return bin_rows(
        describe("tenth", pd.Series(tenth)),
        tenth.astype(float),
        most=10,
        ranges=10,
        smallest=max(SMALLEST_SHOWN, min(_FEWEST_ROWS, len(rows) // 10)),
    )


def _ratios(rows: Predictions, bins: Bins) -> pd.DataFrame:
    weight, actual, expected = (
        rows.bootstrap.cluster_totals(values, bins.codes, len(bins.keys))
        for values in (np.ones(len(rows)), *rows.compared())
    )
    total, forecast, exposure = actual.sum(axis=0), expected.sum(axis=0), weight.sum(axis=0)
    forecast_above_zero = forecast.clip(0)
    ratios = ratio(total, forecast_above_zero)
    low, high = _total_bounds(
        total, rows.bootstrap.widening * (actual - ratios * expected), np.count_nonzero(weight, axis=0) * 1.0
    )
    table = {
        "n": np.bincount(bins.codes),
        "share": exposure / exposure.sum(),
        "predicted": forecast / exposure,
        "observed": total / exposure,
        "ratio": ratios,
        "low": ratio(low, forecast_above_zero),
        "high": ratio(high, forecast_above_zero),
    }
    return pd.DataFrame(table, pd.Index([np.nan if key is None else key for key in bins.keys], dtype=object))


def _total_bounds(total: Floats, deviations: Floats, n_clusters: Floats) -> tuple[Floats, Floats]:
    """Gamma intervals (Fay and Feuer), which allow for one more event, so that a group with none has one too."""
    squares = np.square(deviations).sum(axis=0)
    widening = ratio(n_clusters, n_clusters - 1) * (stdtrit(n_clusters - 1, 0.975) / ndtri(0.975)) ** 2
    event = np.nansum(squares) / (total.sum() or np.nan)

    def quantile(mean: Floats, variance: Floats, share: float) -> Floats:
        is_certain = (mean == 0) | (variance <= 1e-20 * mean**2)
        return np.where(is_certain, mean, gammaincinv(ratio(mean**2, variance), share) * ratio(variance, mean))

    variance = squares * widening
    return quantile(total, variance, 0.025), quantile(total + event, variance + event**2, 0.975)
