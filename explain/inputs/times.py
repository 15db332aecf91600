"""Times and durations as seconds, in whatever form a table holds them, and round values of each."""

import re
from datetime import date, datetime
from math import ceil, floor
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from explain.arrays import Floats
from explain.silence import SILENCE

DAY = 86_400
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_ISO = "%Y-%m-%d"
_LAST_NANOSECOND_TIME = 9e9
_MONTH_STEPS = (1200, 120, 60, 12, 6, 3, 1)
_DAY_STEPS = tuple(DAY * days for days in (1000, 100, 50, 10, 5))
_CLOCK_STEPS = (DAY, 43_200, 21_600, 3600, 1800, 900, 300, 60, 30, 10, 5, *(10.0**-n for n in range(10)))


def text_format(texts: pd.Index) -> str | None:
    """The format in which all these distinct texts are dates. None too if day and month could be either way round."""
    if not 6 <= len(example := max(texts, key=len)) <= 40 or not re.search(r"\d{4}", example):
        return None
    local = re.sub(_ZONE, r"\1", example)
    with SILENCE:
        guesses = {guess_datetime_format(local, dayfirst=first) or "" for first in (False, not local[:4].isdigit())}
    fitting = [
        guess
        for guess in guesses
        if re.search("%[mbB]", guess) and "%Y" in guess and _parsed(pd.Series(texts), guess).dt.year.ge(1700).all()
    ]
    return fitting[0] + example[len(local) :] if len(fitting) == 1 else None


def wall_clock(series: "pd.Series[Any]", time_format: str | None = None) -> "pd.Series[Any]":
    """Timestamps without a zone. A period counts as its start, and text that is no date as missing."""
    if series.dtype == object and types.infer_dtype(series) == "period":
        series = pd.Series(pd.PeriodIndex(series), index=series.index)
    if isinstance(series.dtype, pd.PeriodDtype):
        return pd.Series(series.dt.start_time)
    if time_format is not None and types.infer_dtype(series) == "string":
        return _parsed(series, time_format)
    has_many_zones = series.dtype == object and len({getattr(cell, "tzinfo", None) for cell in series.dropna()}) > 1
    if has_many_zones:
        series = series.map(lambda cell: pd.Timestamp(cell).tz_localize(None))
    return pd.to_datetime(series).dt.tz_localize(None)


def seconds_since_1970(times: "pd.Series[Any]") -> Floats:
    return np.asarray((times - pd.Timestamp(0).as_unit("s")).dt.total_seconds(), dtype=float)


def moments(seconds: Floats) -> "pd.Series[Any]":
    if (np.abs(seconds) > _LAST_NANOSECOND_TIME).any():
        return pd.Series(np.floor(seconds * 1e6).astype("datetime64[us]"))
    return pd.Series(pd.to_datetime(seconds, unit="s"))


def held_like(times: "pd.Series[Any]", values: pd.Index, time_format: str | None) -> "pd.Series[Any]":
    """Wall-clock times in the form of `values`: text, periods, `date` objects, or timestamps in their zone."""
    if time_format is not None:
        return pd.Series(times.dt.strftime(time_format))
    if isinstance(values, pd.PeriodIndex):
        return pd.Series(times.dt.to_period(values.freq))
    if isinstance(values[0], date) and not isinstance(values[0], datetime):
        return pd.Series(times.dt.date)
    zone = getattr(values[0], "tzinfo", None)
    return pd.Series(times.dt.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward"))


def roundest_time(low: float, high: float) -> float:
    """From `low` to `high`, the start of a year if there is one, else of a quarter, a month, a day, an hour..."""
    first, last = (np.datetime64(floor(end), "s").astype("datetime64[M]").astype(int) for end in (low, high))
    months = np.arange(first, last + 1)
    starts = months.astype("datetime64[M]").astype("datetime64[s]").astype(float)
    for step in _MONTH_STEPS:
        if len(fitting := starts[(starts >= low) & ((months + 12 * 1970) % step == 0)]):
            return float(fitting[np.abs(fitting - (low + high) / 2).argmin()])
    return _roundest_multiple(low, high, _CLOCK_STEPS)


def roundest_duration(low: float, high: float) -> float:
    """From `low` to `high`, whole days if there are any, else whole hours, quarters of an hour, minutes..."""
    return _roundest_multiple(low, high, _DAY_STEPS + _CLOCK_STEPS)


def _roundest_multiple(low: float, high: float, steps: tuple[float, ...]) -> float:
    for step in steps:
        first, last = ceil(low / step), floor(high / step)
        nearest = round(float(min(max(round((low + high) / 2 / step), first), last) * step), 9)
        if low <= nearest <= high:
            return nearest
    return low


def _parsed(texts: "pd.Series[Any]", time_format: str) -> "pd.Series[Any]":
    # Cutting off the zone keeps the wall clock, which is what an hour of the day means.
    codes, distinct = pd.factorize(texts)
    local = pd.Series(distinct, dtype=object).str.replace(_ZONE, r"\1", regex=True)
    bare = "ISO8601" if time_format.startswith(_ISO) else re.sub(r"(%[MSf]) ?(Z|UTC|[+-][\d:]+)$", r"\1", time_format)
    times = pd.to_datetime(local, format=bare, errors="coerce")
    return pd.Series(times.reindex(codes).array, index=texts.index, name=texts.name)
