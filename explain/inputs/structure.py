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
from explain.inputs.columns import describe, is_named_like_an_hour, name_words, scalar_cells

HOUR_OF_TIMESTAMP = "hour of day"
"""The name under which a timestamp's hour is looked up like any column."""

_DAY_WORDS = {"day", "dia"}
_DATE_WORDS = {"date", "fecha", "dteday"}
_FILLERS = {"of", "year", "del", "ano", "id", "index", "number", "num", "no"}
_NOT_A_CALENDAR_DAY = {"week", "semana", "working", "work", "is", "type", "time", "per", "birth", "nacimiento"}
_PEEK = 1000


@dataclass(frozen=True, eq=False)
class Grouping:
    """Which rows are resampled together."""

    kind: Literal["rows", "column", "calendar-day", "given"]
    codes: Ints
    column: str | None = None

    @property
    def is_daily(self) -> bool:
        return self.kind == "calendar-day" or _is_named_like_a_day(self.column or "")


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
    if isinstance(groups, Grouping):
        return groups
    if groups is False:
        return Grouping("rows", np.arange(len(frame)))
    if isinstance(groups, str | int):
        return _by_values(lookup(frame, groups))
    if groups is not None:
        if np.shape(groups) != (len(frame),):
            raise InputError(f"groups must name a column or hold one value for each of {len(frame):,} rows.")
        return Grouping("given", pd.factorize(np.asarray(groups), use_na_sentinel=False)[0])
    names = [*unique_columns(frame), *filter(None, frame.index.names)]
    days = [lookup(frame, name) for name in names if name not in features and _is_named_like_a_day(str(name))]
    for series in chain(days, _timestamps(frame)):
        # A column that never changes, such as the date of an export, says nothing of which rows belong together.
        if (grouping := _by_values(series)).codes.any():
            return grouping
    return Grouping("rows", np.arange(len(frame)))


def _is_named_like_a_day(name: str) -> bool:
    words = name_words(name)
    named = [word for word in words if word not in _FILLERS]
    # "order_day" is a day, and "day_calls" is not.
    is_day = bool(named) and (named[-1] in _DAY_WORDS or not _DATE_WORDS.isdisjoint(named))
    return is_day and _NOT_A_CALENDAR_DAY.isdisjoint(words)


def _by_values(series: "pd.Series[Any]") -> Grouping:
    name = None if series.name is None else str(series.name)
    times = _as_times(series)
    if times is not None:
        return Grouping("calendar-day", pd.factorize(times.dt.normalize(), use_na_sentinel=False)[0], name)
    return Grouping("column", pd.factorize(series, use_na_sentinel=False)[0], name)


def unique_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.columns[~frame.columns.duplicated(keep=False)])


def _timestamps(frame: pd.DataFrame) -> list["pd.Series[Any]"]:
    unique = set(unique_columns(frame))
    names = [name for name, dtype in frame.dtypes.items() if name in unique and not types.is_numeric_dtype(dtype)]
    candidates = [
        frame[name] for name in names if _NOT_A_CALENDAR_DAY.isdisjoint(set(name_words(str(name))) - {"time"})
    ]
    if isinstance(frame.index, pd.DatetimeIndex):
        candidates.append(frame.index.to_series())
    return [times for times in map(_as_times, candidates) if times is not None]


def _as_times(series: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """Times, also from ISO text, which is how a plain `read_csv` leaves them."""
    if types.is_datetime64_any_dtype(series.dtype):
        return series
    first = series.iloc[:_PEEK].dropna().astype(str)
    if not len(first) or not first.str.match(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d|$)").all():
        return None
    # Cutting off the zone keeps the wall clock, which is what an hour of the day means.
    return pd.to_datetime(series.astype(str).str[:16], format="ISO8601", errors="coerce")
