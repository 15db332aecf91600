"""Where does the model fail?"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from explain.arrays import Flags, Floats
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import FEWEST_GROUPS, Estimate, ratio
from explain.evaluation.result import Result
from explain.inputs.bins import Bins, bin_rows, in_own_units
from explain.memo import once

# A flawless model may be accused of one thing or another in at most 5% of reports. Bias and loss by group take
# these shares of that, for all groups together; weak segments take the rest.
BIAS_RISK = 0.02
_LOSS_RISK = 0.01
FEWEST_FOR_A_CLAIM = 20


@dataclass(frozen=True, eq=False)
class Errors(Result):
    """Errors within each value or range of a column.

    `bias` is predicted minus observed. `bias_low` and `bias_high` hold for all values at once, with 98% confidence;
    `biased` is 1 or -1 where they exclude zero. `weak` marks a loss (in regression, an absolute error) clearly above
    that of the other rows. `loss_low` and `loss_high` are plain 95% intervals. With several classes, `observed` is
    the share of right decisions and `predicted` the model's confidence in them, unless one class was asked for.
    """

    by: str
    table: pd.DataFrame
    output: int | None
    is_tested: bool
    """Whether there are enough rows and groups to claim anything."""
    biased_overall: int
    """1 or -1 where all rows together are clearly predicted too high or too low."""

    def frame(self) -> pd.DataFrame:
        return self.table.rename(index=partial(in_own_units, self.problem.columns.describe(self.by))).copy()


@once
def errors(
    rows: Predictions,
    by: str,
    *,
    output: int | None = None,
    smallest: int = 1,
    most: int = 300,
    like: Predictions | None = None,
) -> Errors:
    """`smallest` and `most` merge rare and surplus values. `like` holds the same rows, to take `by` from."""
    source = like or rows
    column = source.problem.columns.describe(by)
    most = min(most, 300 if column.kind == "category" else 60 if column.is_whole else 24)
    bins = bin_rows(column, source.points(by), most=most, ranges=10, smallest=smallest)
    table = group_errors(rows, bins, output)
    is_tested = rows.bootstrap.supports_claims and bool((table["n"] >= FEWEST_FOR_A_CLAIM).sum() >= 2)
    return Errors(rows.problem, by, table, output, is_tested, rows.bootstrap.sign(overall_bias(rows, output)))


def overall_bias(rows: Predictions, output: int | None) -> Estimate:
    observed, predicted = rows.compared(output)
    return rows.bootstrap.estimate(rows.bootstrap.mean(predicted - observed))


def group_errors(rows: Predictions, bins: Bins, output: int | None) -> pd.DataFrame:
    cells = _Cells(rows, bins)
    observed, predicted = rows.compared(output)
    is_regression = rows.task.kind == "regression"
    table = {"n": np.bincount(bins.codes), "observed": cells.mean(observed), "predicted": cells.mean(predicted)}

    # A group with no event has almost no spread of its own; the spread that the model expects is the floor.
    expected = 0.0 if is_regression else cells.mean(np.maximum(predicted * (1 - predicted), 1e-3))
    bias = cells.mean(predicted - observed)
    margin = cells.margin(predicted - observed, BIAS_RISK / 2 / cells.size, floor=expected)
    margin = margin + (0 if is_regression else 0.5 / cells.n)
    table |= {"bias": bias, "bias_low": bias - margin, "bias_high": bias + margin}

    loss = (predicted - observed) ** 2 if is_regression else rows.loss
    mean_loss, loss_margin = cells.mean(loss), cells.margin(loss, 0.025)
    table |= {"loss": mean_loss, "loss_low": np.maximum(0, mean_loss - loss_margin)}
    table |= {"loss_high": mean_loss + loss_margin}
    if is_regression:
        table |= {"mae": cells.mean(np.abs(predicted - observed)), "rmse": np.sqrt(mean_loss)}
    else:
        table |= _mistakes(rows, cells)

    can_claim = (cells.clusters >= FEWEST_GROUPS) & (cells.n >= FEWEST_FOR_A_CLAIM)
    table["biased"] = np.where(can_claim & (np.abs(bias) > margin + 1e-12), np.sign(bias), 0).astype(int)
    table["weak"] = can_claim & cells.exceeds_rest(_capped(np.abs(predicted - observed)) if is_regression else loss)
    keys = [np.nan if key is None else key for key in bins.keys]
    return pd.DataFrame(table, index=pd.Index(keys, name=bins.column.name))


def _capped(errors: Floats) -> Floats:
    """A few huge errors would swell the standard error until no pattern, however plain, could be shown."""
    return np.minimum(errors, np.quantile(errors, 0.95) or np.inf)


def _mistakes(rows: Predictions, cells: "_Cells") -> dict[str, Floats]:
    observed, decided = rows.observed_class, rows.decided
    table = {"error_rate": cells.mean(1.0 * (observed != decided))}
    if rows.task.kind == "binary":
        for name, wrong in (("misses", observed > decided), ("false_alarms", observed < decided)):
            table[name] = np.bincount(cells.codes[wrong], minlength=cells.size)  # type: ignore[assignment]
        cost = np.bincount(cells.codes, rows.problem.mistake_cost(rows.truth, decided))
        table |= {"cost": cost.astype(float), "cost_per_100": 100 * cost / cells.n}
    return table


class _Cells:
    """Means within groups, with margins that allow for rows of one day being alike."""

    def __init__(self, rows: Predictions, bins: Bins) -> None:
        self.codes, self.size = bins.codes, len(bins.keys)
        self._bootstrap = rows.bootstrap
        self._counts = rows.bootstrap.cluster_totals(1.0, self.codes, self.size)
        self.n: Floats = self._counts.sum(axis=0)
        self.clusters = np.count_nonzero(self._counts, axis=0)

    def mean(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values * self._bootstrap.weight) / self.n)

    def exceeds_rest(self, values: Floats) -> Flags:
        """Which groups' means are above that of the other rows, beyond chance for all groups at once."""
        mean, rest = self.mean(values), len(values) - self.n
        excess = mean - ratio(values.sum() - mean * self.n, rest)
        needed = self.margin(values, _LOSS_RISK / self.size, floor=values.var()) * np.sqrt(1 + ratio(self.n, rest))
        return np.asarray(excess > needed + 1e-12)

    def margin(self, values: Floats, tail: float, *, floor: Floats | float = 0.0) -> Floats:
        """A t quantile times the cluster-robust standard error; `floor` is the least variance of one row."""
        totals = self._bootstrap.cluster_totals(values, self.codes, self.size)
        deviations = totals - self._counts * totals.sum(axis=0) / self.n
        variance = np.square(deviations).sum(axis=0) / self.n**2 * ratio(1.0 * self.clusters, self.clusters - 1.0)
        return np.asarray(-stdtrit(self.clusters - 1, tail) * np.sqrt(np.maximum(variance, floor / self.n)))
