"""What kind of values a column holds, and one numeric view for all kinds."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from explain.arrays import Floats, Ints
from explain.inputs import times
from explain.inputs.names import is_clock

Kind = Literal["number", "category", "time", "duration"]

UNSEEN = -1.0
LARGEST = sys.float_info.max
"""As a bound, this parts infinite values from finite ones."""
_WORDS_OF_A_SENTENCE = 4
_MANY_LABELS = 50


@dataclass(frozen=True, eq=False)
class Column:
    """The distinct values of a column, in order, with their counts.

    `points` places each value on a line: a number as it is, a time as seconds since 1970 on the wall clock,
    a duration as seconds, a category as its position. `values` keep the form in which the model takes them.
    """

    name: str
    kind: Kind
    values: pd.Index
    points: Floats
    counts: Ints
    n_missing: int
    time_format: str | None = None
    """For times that are held as text."""
    is_free_text: bool = False
    """For sentences and identifiers: the values can be told apart, but no group or list of them means anything."""

    @cached_property
    def finite_points(self) -> Floats:
        return self.points[np.isfinite(self.points)]

    @cached_property
    def infinite_points(self) -> Floats:
        return self.points[np.isinf(self.points)]

    @cached_property
    def is_whole(self) -> bool:
        """Whether every finite value is a whole number, as categories may be too."""
        if not types.is_numeric_dtype(self.values.dtype) or types.is_bool_dtype(self.values.dtype):
            return False
        numbers = self.finite_points if self.kind == "number" else self.values.to_numpy(dtype=float)
        return len(numbers) > 0 and _are_whole(numbers)

    @cached_property
    def is_hour(self) -> bool:
        """Whether this is the hour of the day, by its name and its values."""
        return self.is_whole and is_clock(self.name, self.values.to_numpy(dtype=float), self.counts)

    def among(self, series: "pd.Series[Any]") -> "Column":
        """The same column in other rows, read in the same way."""
        if self.kind in ("time", "duration") and series.notna().any():
            return _on_a_line(_tallied(self.name, series), self.kind, self.time_format)
        return replace(describe(self.name, series, categorical=self.kind == "category"), is_free_text=self.is_free_text)

    def to_points(self, series: "pd.Series[Any]") -> Floats:
        """NaN where a value is missing, and `UNSEEN` for a category that this column does not have."""
        if self.kind == "category":
            codes, distinct = pd.factorize(series)
            # As objects, so that values match as Python compares them, whatever the two columns' types.
            return np.append(self._as_objects.get_indexer(distinct.astype(object)), np.nan)[codes]
        return to_line(series, self.kind, self.time_format)

    def from_points(self, points: Floats) -> "pd.Series[Any]":
        """Values that the model can be given, missing where a point is NaN."""
        if self.kind == "category":
            positions = np.where(np.isnan(points), -1, points).astype(int)
            return pd.Series(self.values).reindex(positions).reset_index(drop=True)
        if self.kind == "time":
            made = times.held_like(times.moments(points), self.values, self.time_format)
            if self.time_format is None:
                return made
            # A known time keeps its own spelling, which a format cannot always give back.
            at = np.minimum(np.searchsorted(self.points, points), len(self.points) - 1)
            return made.mask(self.points[at] == points, self.values.to_numpy()[at])
        if self.kind == "duration":
            return pd.Series(pd.to_timedelta(points, unit="s"))
        keeps_integers = types.is_integer_dtype(self.values.dtype) and _are_whole(points)
        return pd.Series(points.astype(np.int64) if keeps_integers else points)

    def share_below(self, points: Floats, *, ties: float = 0.5) -> Floats:
        """The share of the known rows below each point. Equal ones count for `ties`."""
        below = self._rows_below
        under, up_to = below[np.searchsorted(self.points, points)], below[np.searchsorted(self.points, points, "right")]
        return np.where(np.isnan(points), np.nan, (under + ties * (up_to - under)) / max(1, below[-1]))

    @cached_property
    def _as_objects(self) -> pd.Index:
        return self.values.astype(object)

    @cached_property
    def _rows_below(self) -> Ints:
        return np.append(0, np.cumsum(self.counts))

    def quantiles(self, shares: Floats) -> Floats:
        """Finite points below which the given shares of the rows lie. Empty when there are none."""
        finite = np.isfinite(self.points)
        if not finite.any():
            return np.empty(0)
        below = np.cumsum(self.counts[finite])
        return np.asarray(self.points[finite][np.minimum(np.searchsorted(below, shares * below[-1]), len(below) - 1)])

    @cached_property
    def spread_points(self) -> Floats:
        """Round numbers about every third percentile."""
        return self.round_quantiles(np.linspace(0.01, 0.99, 34))

    @cached_property
    def shared_digits(self) -> int:
        """How many leading digits the finite values have in common, roughly."""
        finite = self.points[np.isfinite(self.points)]
        return max(0, -int(np.log10(np.ptp(finite / np.abs(finite).max())))) if len(finite) > 1 else 0

    def round_quantiles(self, shares: Floats) -> Floats:
        """Distinct quantiles, each rounded as far as its neighbours allow, so that none is one row's value."""
        return self.round_points(np.unique(self.quantiles(shares)))

    def round_points(self, points: Floats) -> Floats:
        """Rising points, moved to round numbers, round durations or round dates of the calendar."""
        if not len(points):
            return points
        alone = np.full(1, float(times.DAY)) if self.kind == "time" else np.abs(points) / 10 + (points == 0)
        gaps = np.diff(points) if len(points) > 1 else alone
        room = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))[: len(points)]
        if self.kind in ("time", "duration"):
            return np.unique(list(map(self.roundest, points - room / 2, points + room / 2)))
        digits = np.ceil(-np.log10(room / 2)).astype(int)
        digits = np.minimum(digits, 0) if self.is_whole else digits
        return np.unique([round(float(point), int(n)) for point, n in zip(points, digits, strict=True)])

    def roundest(self, low: float, high: float) -> float:
        """The roundest time or duration from `low` to `high`."""
        return (times.roundest_time if self.kind == "time" else times.roundest_duration)(float(low), float(high))


def describe(name: str, series: "pd.Series[Any]", *, categorical: bool = False) -> Column:
    """Describe a column. `categorical` says that the model takes its values as labels, whatever they look like."""
    if isinstance(series.dtype, pd.ArrowDtype) or series.dtype == object:
        series = series.astype(object).where(series.notna(), np.nan).infer_objects()
    column = _tallied(name, series)
    held = column.values.inferred_type if len(column.values) else "empty"
    if series.dtype.kind == "M" and len(column.values):
        return _on_a_line(column, "time")
    if not categorical and not isinstance(series.dtype, pd.CategoricalDtype):
        if types.is_numeric_dtype(series.dtype) and not types.is_bool_dtype(series.dtype):
            return replace(column, kind="number", points=column.values.to_numpy(dtype=float))
        if held in ("date", "datetime", "datetime64", "period", "timedelta64"):
            return _on_a_line(column, "duration" if held == "timedelta64" else "time")
        if held == "string" and (time_format := times.text_format(column.values)):
            return _on_a_line(column, "time", time_format)
    return replace(column, is_free_text=held == "string" and _is_free_text(column, categorical))


def to_line(series: "pd.Series[Any]", kind: Kind, time_format: str | None = None) -> Floats:
    """Numbers, times or durations as points."""
    if kind == "time":
        return times.seconds_since_1970(times.wall_clock(series, time_format))
    if kind == "duration":
        if series.dtype.kind in "iuf" and series.notna().any():
            raise ValueError("a duration needs a unit")
        return np.asarray(pd.to_timedelta(series) / pd.Timedelta(seconds=1), dtype=float)
    numbers = series if series.dtype.kind in "iuf" else pd.to_numeric(series)
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def scalar_cells(series: "pd.Series[Any]") -> "pd.Series[Any]":
    """Lists and the like as text, so that they can be counted and compared."""
    if series.dtype == object and not all(map(types.is_scalar, series.iloc[:100])):
        return series.map(str, na_action="ignore")
    return series


def shortest_between(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    middle = low / 2 + high / 2
    for digits in range(-int(np.log10(max(abs(low), abs(high), 1e-300))) - 1, 330):
        if low < round(middle, digits) <= high:
            return round(middle, digits) + 0.0
    return high


def _are_whole(numbers: Floats) -> bool:
    return bool(((numbers == numbers.round()) & (np.abs(numbers) < 2**63)).all())


def _tallied(name: str, series: "pd.Series[Any]") -> Column:
    """The column as categories."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        cells = series.to_numpy()
        distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        values = pd.Index(distinct.astype(float) if distinct.dtype.kind == "f" else distinct)
    else:
        tally = series.value_counts(sort=False)
        tally = _in_order(tally[tally > 0])
        is_plain = tally.index.dtype == "str" or isinstance(tally.index, pd.DatetimeIndex | pd.TimedeltaIndex)
        values, counts = tally.index if is_plain else pd.Index(tally.index.tolist()), np.asarray(tally, dtype=np.intp)
    return Column(
        name, "category", values, np.arange(len(values), dtype=float), counts, len(series) - int(counts.sum())
    )


def _on_a_line(labels: Column, kind: Kind, time_format: str | None = None) -> Column:
    """Times or durations in their own order. Two spellings of one moment count as one value."""
    places = to_line(pd.Series(labels.values), kind, time_format)
    known = ~np.isnan(places)
    points, first, same = np.unique(places[known], return_index=True, return_inverse=True)
    counts = np.bincount(same, labels.counts[known]).astype(np.intp)
    n_missing = labels.n_missing + int(labels.counts[~known].sum())
    return Column(labels.name, kind, labels.values[known][first], points, counts, n_missing, time_format)


def _is_free_text(column: Column, categorical: bool) -> bool:
    """Labels repeat. Identifiers hardly do, and sentences are too many or too varied to be labels."""
    are_many = len(column.values) >= _MANY_LABELS
    share_alone = (column.counts == 1).sum() / column.counts.sum()
    if categorical:
        return bool(are_many and share_alone >= 0.9)
    some = column.values[:: 1 + len(column.values) // 1000]
    are_sentences = np.mean([len(text.split()) for text in some]) >= _WORDS_OF_A_SENTENCE
    return bool((are_many or share_alone >= 0.5) if are_sentences else (are_many and share_alone >= 0.5))


def _in_order(tally: "pd.Series[int]") -> "pd.Series[int]":
    mixed = types.infer_dtype(tally.index).startswith("mixed")
    return tally.sort_index(key=lambda index: index.astype(str)) if mixed else tally.sort_index()
