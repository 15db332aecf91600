"""What kind of values a column holds, and one numeric view for all kinds."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from explain.arrays import Floats, Ints

UNSEEN = -1.0
_HOUR_WORDS = {"hour", "hr", "hora", "hod", "hourofday"}
_RATE_WORDS = {"per", "por"}


@dataclass(frozen=True, eq=False)
class Column:
    """The distinct values of a column, in order, with their counts.

    `points` places each value on a line: a number as it is, a time as seconds since 1970 on the wall clock,
    a category as its position.
    """

    name: str
    kind: Literal["number", "category", "time"]
    values: pd.Index
    points: Floats
    counts: Ints
    n_missing: int

    @cached_property
    def is_whole(self) -> bool:
        """Whether every value is a whole number, as categories may be too."""
        if self.kind == "time" or not len(self.values) or types.is_bool_dtype(self.values.dtype):
            return False
        return types.is_numeric_dtype(self.values.dtype) and _are_whole(self.values.to_numpy(dtype=float))

    @cached_property
    def is_hour(self) -> bool:
        """Whether this is the hour of the day, by its name and its values."""
        named = is_named_like_an_hour(self.name)
        return named and self.is_whole and 0 <= self.values.min() <= self.values.max() <= 24

    def to_points(self, series: "pd.Series[Any]") -> Floats:
        """NaN where a value is missing, and `UNSEEN` for a category that this column does not have."""
        if self.kind == "category":
            codes, distinct = pd.factorize(series)
            # As objects, so that values match as Python compares them, whatever the two columns' types.
            return np.append(self._as_objects.get_indexer(distinct.astype(object)), np.nan)[codes]
        if self.kind == "time":
            elapsed = pd.to_datetime(series).dt.tz_localize(None) - pd.Timestamp(0)
            return np.asarray(elapsed.dt.total_seconds(), dtype=float)
        numbers = series if series.dtype.kind in "iuf" else pd.to_numeric(series)
        return numbers.to_numpy(dtype=float, na_value=np.nan)

    def from_points(self, points: Floats) -> "pd.Series[Any]":
        """Values that the model can be given, missing where a point is NaN."""
        if self.kind == "category":
            positions = np.where(np.isnan(points), -1, points).astype(int)
            return pd.Series(self.values).reindex(positions).reset_index(drop=True)
        if self.kind == "time":
            times = pd.Series(pd.to_datetime(points, unit="s"))
            zone = getattr(self.values, "tz", None)
            return times.dt.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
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

    def round_quantiles(self, shares: Floats) -> Floats:
        """Distinct quantiles, each rounded as far as its neighbours allow, so that none is one row's value."""
        points = np.unique(self.quantiles(shares))
        if not len(points):
            return points
        gaps = np.diff(points) if len(points) > 1 else np.abs(points) / 10 + (points == 0)
        room = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))[: len(points)]
        digits = np.ceil(-np.log10(room / 2)).astype(int)
        digits = np.minimum(digits, 0) if self.is_whole else digits
        return np.unique([round(float(point), int(n)) for point, n in zip(points, digits, strict=True)])


def describe(name: str, series: "pd.Series[Any]", *, categorical: bool = False) -> Column:
    """Describe a column. `categorical` says that the model treats even numbers as categories."""
    if isinstance(series.dtype, pd.ArrowDtype) or series.dtype == object:
        series = _plain(series)
    is_number = types.is_numeric_dtype(series.dtype) and not types.is_bool_dtype(series.dtype)
    if is_number and isinstance(series.dtype, np.dtype):
        cells = series.to_numpy()
        distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        values = pd.Index(distinct.astype(float) if distinct.dtype.kind == "f" else distinct)
    else:
        tally = series.value_counts(sort=False)
        tally = _in_order(tally[tally > 0])
        values, counts = (
            tally.index if tally.index.dtype == "str" else pd.Index(tally.index.tolist()),
            np.asarray(tally, dtype=np.intp),
        )
    n_missing = len(series) - int(counts.sum())
    if types.is_datetime64_any_dtype(series.dtype) and len(values):
        seconds = (pd.DatetimeIndex(values).tz_localize(None) - pd.Timestamp(0)).total_seconds().to_numpy()
        return Column(name, "time", values, seconds, counts, n_missing)
    if is_number and not categorical:
        return Column(name, "number", values, values.to_numpy(dtype=float), counts, n_missing)
    return Column(name, "category", values, np.arange(len(values), dtype=float), counts, n_missing)


def scalar_cells(series: "pd.Series[Any]") -> "pd.Series[Any]":
    """Lists and the like as text, so that they can be counted and compared."""
    if series.dtype == object and not all(map(types.is_scalar, series.iloc[:100])):
        return series.map(str, na_action="ignore")
    return series


def name_words(name: str) -> list[str]:
    """The lower-case, unaccented words of a name such as "pickupHour" or "día_2"."""
    plain = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", plain)]


def is_named_like_an_hour(name: str) -> bool:
    words = set(name_words(name))
    return bool(words & _HOUR_WORDS) and not words & _RATE_WORDS


def shortest_between(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    middle = low / 2 + high / 2
    for digits in range(-int(np.log10(max(abs(low), abs(high), 1e-300))) - 1, 330):
        if low < round(middle, digits) <= high:
            return round(middle, digits) + 0.0
    return high


def _are_whole(numbers: Floats) -> bool:
    return bool(((numbers == numbers.round()) & (np.abs(numbers) < 2**63)).all())


def _plain(series: "pd.Series[Any]") -> "pd.Series[Any]":
    cells = series.astype(object).where(series.notna(), np.nan)
    if types.infer_dtype(cells, skipna=True) in ("date", "datetime"):
        return pd.to_datetime(cells, utc=len({getattr(cell, "tzinfo", None) for cell in cells.dropna()}) > 1)
    return cells.infer_objects()


def _in_order(tally: "pd.Series[int]") -> "pd.Series[int]":
    mixed = types.infer_dtype(tally.index).startswith("mixed")
    return tally.sort_index(key=lambda index: index.astype(str)) if mixed else tally.sort_index()
