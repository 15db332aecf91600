"""Is the model holding up? Predicted against observed, period by period."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.errors import InputError
from explain.evaluation.deviations import aimed_share, deviations
from explain.evaluation.errors import Cells
from explain.evaluation.periods import periods
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import Bootstrap
from explain.evaluation.result import Result
from explain.evaluation.slices import Segment, find_slices, rows_within, timed_frame
from explain.inputs.times import DAY, moments
from explain.memo import once

_MOST_PERIODS = 31


@dataclass(frozen=True, eq=False)
class OverTime(Result):
    """Predicted against observed in each day, week, month, quarter or year, whichever gives at most 31 periods.

    `bias` is predicted minus observed. The bounds of `observed`, `bias` and `loss` are plain 95% intervals, so one
    period in twenty misses by chance. `biased` is 1 or -1 only within a stretch of time that stands out from the usual
    swings, allowing for all the stretches tried. A quantile is judged by `below`, the share of outcomes below it.

    Attributes
    ----------
    time : str
        The column that holds the times.
    output : int or None
        The position of the class or target. None stands for confidence against the share of right decisions.
    stretches : tuple of Segment
        The stretches that are off. They may begin or end within a period.
    is_tested : bool
        Whether a stretch could have been named.
    n_without_time : int
        Rows that are in no period.
    """

    time: str
    table: pd.DataFrame = field(repr=False)
    output: int | None
    stretches: tuple[Segment, ...]
    is_tested: bool
    n_without_time: int

    def frame(self) -> pd.DataFrame:
        """One row per period, indexed by its start. `end` is the first moment after it."""
        if self.problem.columns.describe(self.time).kind != "time":
            return self.table.copy()
        start, end = (moments(np.asarray(days) * DAY).to_numpy() for days in (self.table.index, self.table["end"]))
        return self.table.assign(end=end).set_axis(pd.Index(start, name="period"))


@once
def over_time(rows: Predictions, output: int | None = None) -> OverTime:
    """With several classes and no `output`: that of the first stretch that is off, or else the confidence."""
    clock = timed_frame(rows)[0]
    if clock is None:
        raise InputError("This needs to know when each row happened. Name the column with time= (--time).")
    found = find_slices(rows)
    if output is None:
        output = next((s.output for s in found.periods), None if rows.task.kind == "multiclass" else 0)
    codes, starts, stops = period_cells(rows)
    known = codes >= 0
    dated = rows.where(known)
    # Blocks of days would leave a period no spread of its own.
    cells = Cells(Bootstrap(dated.groups, dated.weight, rows.problem.seed), codes[known])
    observed, predicted = dated.compared(output)
    error, tested = predicted - observed, deviations(rows, output)[0].take(known)
    margin = cells.margin(error, 0.025, None if tested.side else tested.variance)
    table: dict[str, Any] = {"end": stops, "n": cells.n, "predicted": cells.mean(predicted)}
    loss_margin, least = (
        cells.margin(dated.loss, 0.025, dated.loss.var()),
        (0, 1) if rows.task.classes else (-np.inf, np.inf),
    )
    for name, values, reach, limits in (
        ("observed", observed, margin, least),
        ("bias", error, margin, (-np.inf, np.inf)),
        ("loss", dated.loss, loss_margin, (0, np.inf)),
    ):
        mean = cells.mean(values)
        table |= {name: mean, f"{name}_low": (mean - reach).clip(*limits), f"{name}_high": (mean + reach).clip(*limits)}
    if aimed_share(rows.task, output) is not None:
        table["below"] = cells.mean(error >= 0)
    stretches = tuple(segment for segment in found.periods if segment.output == output)
    gap, table["biased"] = cells.mean(tested.values), np.zeros(len(starts), dtype=int)
    for segment in stretches:
        covered = cells.mean(rows_within(rows, segment)[known])
        needed = np.where(covered >= 0.5, 0, cells.margin(tested.values, 0.025, tested.variance))
        table["biased"][(covered > 0) & (segment.sign * gap > needed)] = segment.sign
    frame = pd.DataFrame(table, index=pd.Index(starts, name="period"))
    return OverTime(
        rows.problem, clock.name, frame, output, stretches, found.searched and len(starts) > 1, int((~known).sum())
    )


@once
def period_cells(rows: Predictions) -> tuple[Ints, Floats, Floats]:
    """Each row's period, or -1, and the periods' starts and stops. A counter stops at its last value."""
    time, is_dated = np.asarray(rows.time), bool(rows.problem.timeline and rows.problem.timeline.is_dated)
    known, codes = ~np.isnan(time), np.full(len(rows), -1)
    codes[known], starts, stops = periods(time[known], is_dated=is_dated, most=_MOST_PERIODS)
    return codes, starts, stops if is_dated else np.minimum(stops, np.floor(time[known].max()) + 1)
