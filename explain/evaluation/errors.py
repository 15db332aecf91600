"""Errors within each value of a column: where the model is off, and where the cases are merely hard."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from explain.arrays import Flags, Floats, Ints
from explain.errors import InputError
from explain.evaluation.deviations import (
    BIAS_RISK,
    FEWEST_FOR_A_CLAIM,
    LOSS_RISK,
    aimed_share,
    can_be_tested,
    deviations,
)
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import FEWEST_GROUPS, Bootstrap, ratio
from explain.evaluation.result import Result
from explain.inputs.bins import Bins, bin_rows, in_own_units
from explain.inputs.task import PROBABILITY_FLOOR
from explain.memo import once

_HARD_RISK = 0.01
_FEWEST_FOR_A_SPREAD = 4


@dataclass(frozen=True, eq=False)
class Errors(Result):
    """Errors within each value or range of a column.

    `bias` is predicted minus observed; `bias_low` and `bias_high` hold for all values at once. Two columns name faults:
    `biased` is 1 or -1 where the predictions are clearly too high or too low, and `weak` marks a loss clearly above
    what the model's own probabilities expect. `hard` is no fault: it marks a loss (in regression, an absolute error)
    clearly above that of the other rows. `is_tested` is false for a value with too few rows or groups to judge.
    `loss_low` and `loss_high` are plain 95% intervals.

    With several classes, `observed` is the share of right decisions and `predicted` the model's confidence in them,
    unless one class was asked for. A quantile is judged by `below`, the share of outcomes below the prediction.

    Attributes
    ----------
    by, split
        The columns. With a `split`, the frame has its values in `group`.
    output : int or None
        The position of the class or target.
    is_tested : bool
        Whether there are enough rows and groups to compare the values.
    """

    by: str
    table: pd.DataFrame
    output: int | None
    is_tested: bool
    split: str | None = None

    def frame(self) -> pd.DataFrame:
        """One row for each value, or each pair of values."""
        table = self.table.drop(columns="position", errors="ignore")
        return table.rename(index=partial(in_own_units, self.problem.columns.describe(self.by)))


@once
def errors(
    rows: Predictions,
    by: str,
    *,
    split: str | None = None,
    output: int | None = None,
    smallest: int = 1,
    most: int = 300,
    like: Predictions | None = None,
) -> Errors:
    """`smallest` and `most` merge rare and surplus values. `like` holds the same rows, to take `by` from."""
    if split == by:
        raise InputError(f"Errors by {by!r} cannot be split by that same column. Choose another.")
    keys, codes = value_cells(like or rows, by, split, smallest, most)
    table = _table(rows, codes, output).set_axis(keys.index)
    table = table if split is None else table.assign(**{name: keys[name].to_numpy() for name in ("group", "position")})
    return Errors(rows.problem, by, table, output, bool(table["is_tested"].sum() >= 2), split)


@once
def value_cells(rows: Predictions, by: str, split: str | None, smallest: int, most: int) -> tuple[pd.DataFrame, Ints]:
    """The values of `by` as an index, with those of `split` in "group"; and each row's position among them."""
    column = rows.problem.columns.describe(by)
    most = min(most, 300 if column.kind == "category" else 60 if column.is_whole else 24)
    bins = bin_rows(column, rows.points(by), most=most, ranges=10, smallest=smallest)
    if split is None:
        return pd.DataFrame(index=_index(bins)), bins.codes
    groups = bin_rows(rows.problem.columns.describe(split), rows.points(split), most=3, ranges=3, smallest=4 * smallest)
    used, codes = np.unique(groups.codes * len(bins.keys) + bins.codes, return_inverse=True)
    group, value = np.divmod(used, len(bins.keys))
    return pd.DataFrame(
        {"group": _index(groups)[group].to_numpy(), "position": value}, index=_index(bins)[value]
    ), codes


def _index(bins: Bins) -> pd.Index:
    return pd.Index([np.nan if key is None else key for key in bins.keys], name=bins.column.name)


def _table(rows: Predictions, codes: Ints, output: int | None) -> pd.DataFrame:
    cells = Cells(rows.bootstrap, codes)
    observed, predicted = rows.compared(output)
    error, is_regression = predicted - observed, rows.task.kind == "regression"
    table: dict[str, Any] = {"n": cells.n, "observed": cells.mean(observed), "predicted": cells.mean(predicted)}
    # A model's first three targets share the risk.
    tail = BIAS_RISK / 2 / len(cells.n) / (min(3, len(rows.task.outputs)) if is_regression else 1)
    tested = deviations(rows, output)
    margins = [cells.margin(found.values, tail, found.variance) for found in tested]
    margin = margins[0] if tested[0].side == 0 else cells.margin(error, tail)
    bias = cells.mean(error)
    table |= {"bias": bias, "bias_low": bias - margin, "bias_high": bias + margin}

    loss = error**2 if is_regression and len(rows.task.outputs) > 1 else rows.loss
    mean_loss, loss_margin = cells.mean(loss), cells.margin(loss, 0.025)
    table |= {"loss": mean_loss, "loss_low": np.maximum(0, mean_loss - loss_margin)}
    table |= {"loss_high": mean_loss + loss_margin}
    table |= (
        {"mae": cells.mean(np.abs(error)), "rmse": np.sqrt(cells.mean(error**2))}
        if is_regression
        else _mistakes(rows, cells)
    )
    if aimed_share(rows.task, output) is not None:
        table["below"] = cells.mean(error >= 0)

    has_enough = (cells.clusters >= FEWEST_GROUPS) & (cells.n >= FEWEST_FOR_A_CLAIM)
    can_accuse, biased = has_enough & can_be_tested(rows.task), np.zeros(len(cells.n), dtype=int)
    for found, needed in zip(tested, margins, strict=True):
        gap = cells.mean(found.values)
        for cell in np.flatnonzero(can_accuse & (np.abs(gap) > needed)):
            biased[cell] += np.sign(gap[cell]) * found.holds(codes == cell, rows.weight, np.sign(gap[cell]))
    table |= {"biased": biased, "weak": can_accuse & (False if is_regression else _exceeds_own_hopes(rows, cells))}
    table["hard"] = has_enough & cells.exceeds_rest(_capped(np.abs(error)) if is_regression else loss)
    return pd.DataFrame(table | {"is_tested": has_enough})


def _exceeds_own_hopes(rows: Predictions, cells: "Cells") -> Flags:
    """Where the loss is clearly above what it would be if the probabilities were true."""
    chances = np.hstack([rows.scores, 1 - rows.scores]) if rows.task.kind == "binary" else rows.scores
    losses = -np.log(np.clip(chances, PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR))
    expected = (chances * losses).sum(axis=1)
    variance = (chances * (losses - expected[:, None]) ** 2).sum(axis=1)
    excess = rows.loss - expected
    needed = cells.margin(excess, LOSS_RISK / len(cells.n), variance)
    return np.asarray(cells.mean(excess) > np.maximum(needed, 0.05 * cells.mean(expected)) + 1e-9)


def _capped(errors: Floats) -> Floats:
    """A few huge errors would swell the standard error until no pattern, however plain, could be shown."""
    return np.minimum(errors, np.quantile(errors, 0.95) or np.inf)


def _mistakes(rows: Predictions, cells: "Cells") -> dict[str, Any]:
    observed, decided = rows.observed_class, rows.decided
    table: dict[str, Any] = {"error_rate": cells.mean(observed != decided)}
    if rows.task.kind == "binary":
        for name, wrong in (("misses", observed > decided), ("false_alarms", observed < decided)):
            total = np.bincount(cells.codes, rows.weight * wrong)
            table[name] = total if (rows.weight != 1).any() else total.astype(int)
        cost = rows.mistake_cost()
        table |= {"cost": np.bincount(cells.codes, rows.weight * cost), "cost_per_100": 100 * cells.mean(cost)}
    return table


class Cells:
    """Weighted means within cells of rows, with margins that allow for the rows of one group being alike."""

    def __init__(self, bootstrap: Bootstrap, codes: Ints) -> None:
        self.codes, self.n, self._bootstrap = codes, np.bincount(codes), bootstrap
        self._weights = bootstrap.cluster_totals(1.0, codes, len(self.n))
        self._weight = self._weights.sum(axis=0)
        self.clusters = np.count_nonzero(self._weights, axis=0)

    def mean(self, values: Floats | Flags) -> Floats:
        return np.asarray(np.bincount(self.codes, values * self._bootstrap.weight) / self._weight)

    def exceeds_rest(self, values: Floats) -> Flags:
        """Which cells' means are above that of the other rows, beyond chance for all cells at once."""
        mean, rest = self.mean(values), self._weight.sum() - self._weight
        excess = mean - ratio(values @ self._bootstrap.weight - mean * self._weight, rest)
        needed = self.margin(values, _HARD_RISK / len(self.n), values.var()) * np.sqrt(1 + ratio(self._weight, rest))
        return np.asarray(excess > needed + 1e-12)

    def margin(self, values: Floats, tail: float, expected: Floats | float | None = None) -> Floats:
        """From the clusters' own spread, or from each row's `expected` variance where that gives more."""
        totals = self._bootstrap.cluster_totals(values, self.codes, len(self.n))
        spread = np.square(totals - self._weights * self.mean(values)).sum(axis=0)
        error = np.sqrt(spread * ratio(1.0 * self.clusters, self.clusters - 1.0)) / self._weight
        own = np.asarray(-stdtrit(self.clusters - 1, tail) * self._bootstrap.widening * error)
        if expected is None:
            return own
        least = -ndtri(tail) * np.sqrt(self.mean(expected * self._bootstrap.weight) / self._weight)
        return np.asarray(np.where(self.clusters >= _FEWEST_FOR_A_SPREAD, np.maximum(own, least), least))
