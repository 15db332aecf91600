"""Find the hour and the day in a table, where the user has not named them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from explain.arrays import Ints
from explain.errors import InputError, suggestion
from explain.inputs.columns import describe, scalar_cells
from explain.inputs.names import is_named_like_a_day, is_named_like_a_month, is_named_like_an_hour, may_date_the_row
from explain.inputs.times import wall_clock

HOUR_OF_TIMESTAMP = "hour of day"
"""The name under which a timestamp's hour is looked up like any column."""

_PEEK = 100


@dataclass(frozen=True, eq=False)
class Grouping:
    """Which rows are resampled together."""

    kind: Literal["rows", "column", "calendar-day", "given"]
    codes: Ints
    column: str | None = None
    is_daily: bool = False
    is_named: bool = False
    """Whether the user chose it."""


def lookup(frame: pd.DataFrame, name: object) -> "pd.Series[Any]":
    """A column, a named index level, or the hour of the table's timestamp."""
    name = str(name)
    if name in frame.columns:
        if not isinstance(frame.columns.get_loc(name), int):
            raise InputError(f"The data has several columns named {name!r}. Rename or drop all but one.")
        return scalar_cells(frame[name])
    if name in frame.index.names:
        return frame.index.get_level_values(name).to_series(index=frame.index, name=name)
    if name == HOUR_OF_TIMESTAMP:
        for times in _timestamps(frame):
            if times.dt.hour.nunique() > 1:
                return pd.Series(times.dt.hour, name=name)
    raise InputError(f"The data has no column {name!r}. {suggestion(name, frame.columns)}")


def default_hour(frame: pd.DataFrame, features: Collection[str]) -> str | None:
    """A column named like an hour, the model's own first; else a timestamp's hour."""
    for name in sorted(unique_columns(frame), key=lambda name: name not in features):
        if is_named_like_an_hour(name):
            column = describe(name, frame[name])
            if column.is_hour and len(column.values) > 1:
                return name
    return HOUR_OF_TIMESTAMP if any(times.dt.hour.nunique() > 1 for times in _timestamps(frame)) else None


def find_grouping(frame: pd.DataFrame, groups: Any, features: Collection[str]) -> Grouping:
    """The groups named or given; else an unused day column, or a timestamp's day; else single rows."""
    if groups is False:
        return Grouping("rows", np.arange(len(frame)))
    if isinstance(groups, str | int):
        return _by_values(lookup(frame, groups), frame)
    if groups is not None:
        if np.shape(groups) != (len(frame),):
            raise InputError(f"groups must name a column or hold one value for each of {len(frame):,} rows.")
        return Grouping("given", pd.factorize(np.asarray(groups), use_na_sentinel=False)[0])
    day = find_day(frame, features)
    return Grouping("rows", np.arange(len(frame))) if day is None else _by_values(day, frame)


def find_day(frame: pd.DataFrame, skipped: Collection[str]) -> "pd.Series[Any] | None":
    """A day column that is not among `skipped`, or else a timestamp, that says when each row happened."""
    names = [*unique_columns(frame), *filter(None, frame.index.names)]
    days = [lookup(frame, name) for name in names if name not in skipped and is_named_like_a_day(str(name))]
    for series in chain(days, _timestamps(frame)):
        grouping = _by_values(series, frame)
        # A column that hardly changes, such as the date of an export, says nothing of which rows belong together.
        varies = np.bincount(grouping.codes).max(initial=0) < 0.9 * len(frame)
        # A date that many rows lack is that of something which happened to the others.
        if grouping.is_daily and varies and series.isna().mean() <= 0.1:
            return series
    return None


def _by_values(series: "pd.Series[Any]", frame: pd.DataFrame) -> Grouping:
    name = None if series.name is None else str(series.name)
    times = as_times(series)
    if times is not None:
        return Grouping("calendar-day", pd.factorize(times.dt.normalize(), use_na_sentinel=False)[0], name, True)
    is_daily = is_named_like_a_day(name or "") and _counts_days(series.dropna(), frame)
    return Grouping("column", pd.factorize(series, use_na_sentinel=False)[0], name, is_daily)


def _counts_days(series: "pd.Series[Any]", frame: pd.DataFrame) -> bool:
    """Whether each value is one day: not a yes or no, an amount, or a day of the week or month, which comes again."""
    sizes = series.value_counts().loc[lambda sizes: sizes > 0]
    labels = pd.Series(sizes.index.astype(str))
    days = pd.to_numeric(labels, errors="coerce")
    if days.isna().any() or not len(days):
        # Labels such as "D17" or "1/2/24".
        return (
            len(labels) > 2 and bool(labels.str.contains(r"\d").all()) and not labels.str.contains("(?i)mon|lun").any()
        )
    if (days % 1 != 0).any() or days.max() <= 7:
        return False
    is_in_order = (series != series.shift()).sum() == len(sizes)
    if days.min() >= 1 and days.max() <= 31:
        months = [name for name in unique_columns(frame) if is_named_like_a_month(name)]
        spans_a_month = days.min() <= 3 and days.max() >= 28
        if any(lookup(frame, name).nunique() > 1 for name in months) or (spans_a_month and not is_in_order):
            return False
    # An amount, such as cigarettes a day, piles up on a few values.
    return bool(is_in_order or sizes.max() <= 5 * sizes.median() + 5)


def unique_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.columns[~frame.columns.duplicated(keep=False)])


def _timestamps(frame: pd.DataFrame) -> list["pd.Series[Any]"]:
    unique = set(unique_columns(frame))
    names = [name for name, dtype in frame.dtypes.items() if name in unique and not types.is_numeric_dtype(dtype)]
    candidates = [frame[name] for name in names if may_date_the_row(str(name))]
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and may_date_the_row(str(frame.index.name)):
        candidates.append(frame.index.to_series())
    return [times for times in map(as_times, candidates) if times is not None]


def as_times(series: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """Times on the wall clock, also from text, which is how a plain `read_csv` leaves them."""
    if series.dtype.kind == "M":
        return series
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    first = scalar_cells(series.dropna().iloc[:_PEEK])
    # The first rows alone may leave day and month in doubt.
    if describe("", first).kind != "time" and not first.astype(str).str.match(r"\d+[-/.]\d+[-/.]\d{4}").any():
        return None
    column = describe("", scalar_cells(series))
    return wall_clock(series, column.time_format) if column.kind == "time" else None
