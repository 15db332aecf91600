"""Where are the predictions really off?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import inf, nan

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.boxes import Binned, bin_columns
from explain.evaluation.deviations import FEWEST_FOR_A_CLAIM, Deviations, aimed_share, searched_deviations
from explain.evaluation.periods import periods, stretches
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import FEWEST_GROUPS
from explain.evaluation.result import Result
from explain.evaluation.segment_search import search
from explain.inputs.columns import Column
from explain.inputs.conditions import Condition, all_hold
from explain.inputs.sampling import Sample, spread_sample
from explain.inputs.times import DAY, moments
from explain.memo import once

_MOST_SEGMENTS = 6
_MOST_RANGES = 31
_MOST_CATEGORIES = 60
_MOST_SEARCHED_CELLS = 4_000_000
_MOST_SEARCHED_ROWS = 100_000


@dataclass(frozen=True)
class Segment:
    """Rows on which the predictions are clearly too high or too low. Every figure is of all the rows that it holds.

    Attributes
    ----------
    conditions : tuple of Condition
        One or two, of which one may be on time.
    n, share
        The number of rows, and their share of all by weight.
    predicted, observed : float
        The means for `output`.
    sign : int
        1 where the model predicts too much, and -1 where too little.
    output : int or None
        The position of the class or target. None stands for confidence against the share of right decisions.
    is_period : bool
        Whether time is the only condition.
    aimed, below : float or None
        For a quantile, the share of outcomes that should lie below the prediction, and the share that does.
    loss, rest_loss, error_rate, rest_error_rate, mae, rest_mae
        Here and in the other rows. Classifiers have no `mae`, and regression no `error_rate`.
    """

    conditions: tuple[Condition, ...]
    n: int
    share: float
    predicted: float
    observed: float
    sign: int
    output: int | None
    is_period: bool
    loss: float
    rest_loss: float
    aimed: float | None = None
    below: float | None = None
    error_rate: float | None = None
    rest_error_rate: float | None = None
    mae: float | None = None
    rest_mae: float | None = None


@dataclass(frozen=True, eq=False)
class Slices(Result):
    """Segments where the predictions are really off, the one that matters most first.

    Attributes
    ----------
    segments : tuple of Segment
        They may overlap, but each is mostly new rows.
    searched : bool
        False where nothing could be tested: with too few rows or groups, or for a model that estimates no
        probability, mean or quantile.
    n_tested : int
        The number of segments tried.
    detectable : float
        A gap of this size on a tenth of the rows would most likely have been found, and a smaller one may have been
        missed. It is in the first output's units, or a share for a quantile; infinite where groups are too few.
    """

    segments: tuple[Segment, ...]
    n_tested: int
    searched: bool
    detectable: float
    sample: Sample | None = field(repr=False)
    """The rows that were searched, where there are too many to search all."""
    periods: tuple[Segment, ...] = field(default=(), repr=False)
    """Every stretch of time that is off, even if another segment describes it better."""

    def __len__(self) -> int:
        return len(self.segments)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def text(self, *, lang: str = "en") -> str:
        """The segments as sentences."""
        return self._display(lang).text()

    def frame(self) -> pd.DataFrame:
        """One row per segment."""
        display, task = self._display("en"), self.problem.task
        error = "error_rate" if task.classes else "mae"
        names = ["n", "share", "predicted", "observed", "loss", "rest_loss", error, f"rest_{error}"]
        names += ["aimed", "below"] * any(segment.aimed is not None for segment in self)
        table: dict[str, list[object]] = {"segment": [display.conditions(segment.conditions) for segment in self]}
        if len(task.outputs) > 1:
            table["output"] = [None if segment.output is None else task.outputs[segment.output] for segment in self]
        return pd.DataFrame(table | {name: [getattr(segment, name) for segment in self] for name in names})


@dataclass(frozen=True, eq=False)
class _Suspect:
    conditions: tuple[Condition, ...]
    inside: Flags
    found: Deviations
    sign: float


@once
def find_slices(rows: Predictions) -> Slices:
    """Segments of one or two conditions, time included, where the predictions are too high or too low."""
    every = searched_deviations(rows)
    if not every or not rows.bootstrap.supports_claims or len(rows) < 2 * FEWEST_FOR_A_CLAIM:
        return Slices(rows.problem, (), 0, False, inf, None)
    clock = timed_frame(rows)[0]
    in_time = [] if clock is None else list(_stretches(rows, clock, every))
    suspects, outline = _searched(rows, every, np.arange(len(rows)))
    rest = np.flatnonzero(~np.any([np.zeros(len(rows)), *(suspect.inside for suspect in in_time)], axis=0))
    # A lasting fault lengthens the blocks of days, and blurs every other fault. So search again without it.
    if in_time and len(np.unique(rows.groups[rest])) >= FEWEST_GROUPS:
        suspects += _searched(rows, every, rest)[0]
    segments = {
        s: _segment(rows, s, clock) for s in (*in_time, *suspects) if s.found.holds(s.inside, rows.weight, s.sign)
    }
    distinct = tuple(segments[suspect] for suspect in _distinct(list(segments), rows.weight))
    alone = _distinct([suspect for suspect, segment in segments.items() if segment.is_period], rows.weight)
    return replace(outline, segments=distinct[:_MOST_SEGMENTS], periods=tuple(segments[suspect] for suspect in alone))


def _searched(rows: Predictions, every: Sequence[Deviations], among: Ints) -> tuple[list[_Suspect], Slices]:
    """What stands out among some of the rows, and an account of the search."""
    clock, frame = timed_frame(rows)
    extra = [rows.problem.by, None if clock is None else clock.name]
    names = list(dict.fromkeys((*rows.problem.columns.features, *filter(None, extra))))
    size = int(np.clip(_MOST_SEARCHED_CELLS // max(1, len(names)), 3_000, _MOST_SEARCHED_ROWS))
    chosen = among[spread_sample(len(among), size, rows.problem.seed)]
    some = rows if len(chosen) == len(rows) else rows.take(chosen)
    binned = _binned(some, frame.iloc[chosen], names)
    if not binned.axes:
        return [], Slices(rows.problem, (), 0, False, inf, None)
    found = search(some, binned, [each.take(chosen) for each in every])
    named = [(binned.conditions(box), every[which], sign) for box, which, sign in found.boxes]
    sample = None if some is rows else Sample(chosen, np.full(len(chosen), len(rows) / len(chosen)), len(rows))
    suspects = [_Suspect(tests, all_hold(tests, frame), off, sign) for tests, off, sign in named]
    return suspects, Slices(rows.problem, (), found.n_tested, True, found.detectable, sample)


@once
def timed_frame(rows: Predictions) -> tuple[Column | None, pd.DataFrame]:
    """The column that conditions on time speak of, and a table that has it, even if the times came apart from it."""
    timeline, columns = rows.problem.timeline, rows.problem.columns
    if timeline is None or rows.time is None or np.isnan(rows.time).all():
        return None, rows.frame
    if timeline.column and columns.describe(timeline.column).kind == ("time" if timeline.is_dated else "number"):
        return columns.describe(timeline.column), rows.frame
    name = "time"
    while name in rows.frame.columns or name in rows.frame.index.names:
        name += "_"
    values = moments(np.round(rows.time * DAY, 3)) if timeline.is_dated else pd.Series(rows.time)
    return columns.describe_other(name, values), rows.frame.assign(**{name: values.to_numpy()})


def rows_within(rows: Predictions, segment: Segment) -> Flags:
    return all_hold(segment.conditions, timed_frame(rows)[1])


def _binned(rows: Predictions, frame: pd.DataFrame, names: Sequence[str]) -> Binned:
    columns = rows.problem.columns
    parts = [
        bin_columns(
            columns,
            frame,
            [name for name in names if (columns.describe(name).kind == "category") == are_categories],
            most=_MOST_CATEGORIES if are_categories else _MOST_RANGES,
            emphasis=rows.weight,
        )
        for are_categories in (True, False)
    ]
    return Binned([axis for part in parts for axis in part.axes], np.hstack([part.codes for part in parts]))


def _stretches(rows: Predictions, clock: Column, every: Sequence[Deviations]) -> Iterator[_Suspect]:
    time = np.asarray(rows.time)
    known, is_dated = ~np.isnan(time), clock.kind == "time"
    step, starts, _ = periods(time[known], is_dated=is_dated)
    cuts = np.nextafter(starts[1:] * DAY, -inf) if is_dated else starts[1:] - (1 if clock.is_whole else 0)
    bounds = [-inf, *cuts.tolist(), inf]
    dated = [each.take(known) for each in every]
    for first, last, which, sign in stretches(step, rows.weight[known], dated, rows.problem.seed):
        ranges = ((bounds[first], bounds[last + 1]),)
        condition = Condition(clock.name, clock.kind, ranges, time_format=clock.time_format)
        yield _Suspect((condition,), condition.holds(timed_frame(rows)[1]), every[which], sign)


def _distinct(suspects: Sequence[_Suspect], weight: Floats) -> Iterator[_Suspect]:
    """The largest first, and then only those that are still off without the rows that were already named."""

    def gain(suspect: _Suspect) -> float:
        values, variance = suspect.found.evened(weight)
        return float((values @ suspect.inside) ** 2 / (variance @ suspect.inside))

    taken = np.zeros(len(weight), dtype=bool)
    for suspect in sorted(suspects, key=gain, reverse=True):
        new, values = suspect.inside & ~taken, suspect.sign * suspect.found.values
        if 3 * new.sum() >= suspect.inside.sum() and suspect.found.holds(new, weight, suspect.sign):
            gaps = [np.average(values[part], weights=weight[part]) for part in (new, suspect.inside)]
            if gaps[0] >= gaps[1] / 2:
                taken |= suspect.inside
                yield suspect


def _segment(rows: Predictions, suspect: _Suspect, clock: Column | None) -> Segment:
    inside, output, conditions = suspect.inside, suspect.found.output, suspect.conditions

    def mean(values: Floats | Flags, among: Flags = inside) -> float:
        return float(np.average(values, weights=rows.weight * among)) if among.any() else nan

    observed, predicted = rows.compared(output)
    is_period = clock is not None and [(test.feature, test.part) for test in conditions] == [(clock.name, None)]
    share = mean(inside, np.ones_like(inside))
    losses = mean(rows.loss), mean(rows.loss, ~inside)
    segment = Segment(
        conditions,
        int(inside.sum()),
        share,
        mean(predicted),
        mean(observed),
        int(suspect.sign),
        output,
        is_period,
        *losses,
    )
    if rows.task.classes:
        wrong = rows.observed_class != rows.decided
        return replace(segment, error_rate=mean(wrong), rest_error_rate=mean(wrong, ~inside))
    aimed, error = aimed_share(rows.task, output), np.abs(predicted - observed)
    below = None if aimed is None else aimed + mean(suspect.found.values)
    return replace(segment, aimed=aimed, below=below, mae=mean(error), rest_mae=mean(error, ~inside))
