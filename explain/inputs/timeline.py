"""When each row happened."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError
from explain.inputs.columns import to_line
from explain.inputs.per_row import per_row
from explain.inputs.structure import as_times, find_day
from explain.inputs.times import DAY, seconds_since_1970


@dataclass(frozen=True)
class Timeline:
    """How to read the rows' times, which are days since 1970 on the wall clock, or a counter's own values."""

    column: str | None
    is_dated: bool
    is_named: bool
    """Whether the user chose it."""


def find_timeline(frame: pd.DataFrame, time: Any) -> tuple[Timeline, Floats] | tuple[None, None]:
    """The times named or given; else those of a day column or a timestamp, whether or not the model reads it."""
    if time is False:
        return None, None
    series = find_day(frame, ()) if time is None else per_row(time, frame, option="time")
    if series is None:
        return None, None
    dates = as_times(series)
    days = _counter(series) if dates is None else seconds_since_1970(dates.dt.tz_localize(None)) / DAY
    if np.isfinite(days).any():
        column = str(series.name) if series.name is not None and (time is None or isinstance(time, str)) else None
        return Timeline(column, dates is not None, time is not None), days
    if time is None:
        return None, None
    subject = f"The column {time!r}" if isinstance(time, str) else "time"
    raise InputError(
        f"{subject} holds no dates and no day numbers. Convert it with pandas.to_datetime, or name another."
    )


def _counter(series: "pd.Series[Any]") -> Floats:
    """NaN throughout for labels, which have no order."""
    try:
        numbers = to_line(series.astype(object), "number")
    except (TypeError, ValueError):
        return np.full(len(series), np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)
