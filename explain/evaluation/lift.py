"""How much of the outcome do the highest scores hold?"""

from dataclasses import astuple, dataclass, field

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.evaluation.predictions import Predictions
from explain.evaluation.ranking import score_bands, score_ranks
from explain.evaluation.rates import drawn_rate
from explain.evaluation.resampling import Estimate, ratio
from explain.evaluation.result import Result
from explain.memo import once

_TENTHS = np.arange(11) / 10
_DRAWN_BINS = 200


@dataclass(frozen=True, eq=False)
class Lift(Result):
    """Gains and lift by tenth of the score, highest first.

    The tenths hold equal weight. Rows that tie across a border are shared between its two sides, as if they were
    taken in random order.

    Attributes
    ----------
    table : DataFrame
        By tenth, from 1: `n` rows, their mean `predicted` and `observed` values, `lift` (observed over that of all
        rows) and `gain` (the share of the outcome in this tenth and those above). `lift_low`, `lift_high`, `gain_low`
        and `gain_high` bound 95% intervals. Lift and gain are NaN where some outcomes are negative.
    output : int
        The position of the class or target.
    """

    table: pd.DataFrame = field(repr=False)
    output: int

    def frame(self) -> pd.DataFrame:
        """One row for each tenth."""
        return self.table.copy()


@once
def lift(rows: Predictions, output: int = 0) -> Lift:
    observed, predicted = rows.compared(output)
    place = score_ranks(rows, output)[1]
    weight = np.bincount(place, rows.weight) * 1.0

    def up_to_each_tenth(values: Floats) -> Floats:
        return _up_to_each_tenth(weight, np.bincount(place, values) * 1.0)

    outcome, tenth = up_to_each_tenth(rows.weight * observed), weight.sum() / 10
    table = {
        "n": np.diff(np.round(up_to_each_tenth(np.ones(len(rows))).round(6))).astype(int),
        "predicted": np.diff(up_to_each_tenth(rows.weight * predicted)) / tenth,
        "observed": np.diff(outcome) / tenth,
    }
    # Each draw finds its own tenths, among narrow bins of the score.
    bins = score_bands(rows, _DRAWN_BINS, output)
    totals = (rows.bootstrap.totals(values, bins, _DRAWN_BINS) for values in (np.ones(len(rows)), observed))
    drawn = np.array([outcome, *list(map(_up_to_each_tenth, *totals))[1:]])
    gains = ratio(drawn, drawn[:, -1:] * (observed.min() >= 0))
    for name, shares, factor in (("lift", np.diff(gains), 10), ("gain", gains[:, 1:], 1)):
        ends = factor * np.array([astuple(_share(rows, observed, each)) for each in shares.T])
        table |= dict(zip((name, f"{name}_low", f"{name}_high"), ends.T, strict=True))
    table["gain_low"][-1] = table["gain"][-1]  # all the rows are sure to hold all of the outcome
    return Lift(rows.problem, pd.DataFrame(table, pd.RangeIndex(1, 11, name="tenth")), output)


def _share(rows: Predictions, observed: Floats, drawn: Floats) -> Estimate:
    """A share of a class's rows needs an interval even where it is none of them, or all."""
    return (
        drawn_rate(rows.bootstrap, drawn.clip(0, 1), observed > 0)
        if rows.task.classes
        else rows.bootstrap.estimate(drawn)
    )


def _up_to_each_tenth(weight: Floats, values: Floats) -> Floats:
    """The running total of `values` where none, one tenth, and so on to all of the weight has been passed."""
    passed = np.append(0, np.cumsum(weight))
    return np.asarray(np.interp(_TENTHS * passed[-1], passed, np.append(0, np.cumsum(values))))
