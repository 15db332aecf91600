"""Read dates and timestamps, day first or month first."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Floats
from explain.inputs.names import name_words

_MONTH_NAMES = (
    "january enero|february febrero|march marzo|april abril|may mayo|june junio|july julio|august agosto|"
    "september septiembre setiembre sept|october octubre|november noviembre|december diciembre"
)
_MONTHS = {
    spelling: str(number)
    for number, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?")
_AS_PRINTED = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}")
OFFSET = "Z|[+-][0-9]{2}:?[0-9]{2}"
# A pipeline that turns dates into integers depends on their unit, so it is the one that pandas itself would choose.
_MOMENT = pd.to_datetime(["2000-01-01 00:00:00.5"]).to_numpy().dtype
_DURATION = pd.to_timedelta(["00:00:00.5"]).to_numpy().dtype
# An offset from UTC is left aside: the hour and day that matter to a reader are the local ones, as written.
_TIME = re.compile(
    r"(?:t|,? )([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(\.[0-9]{1,6})?[0-9]{0,3})?"
    r"(?: ?([ap])\.? ?m\.?)?(?: ?(?:z|utc|[+-][0-9]{2}(?::?[0-9]{2})?))?$"
)
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|(?<!\.)[0-9]{2})")
_DAY_THEN_NAME = re.compile(r"([0-9]{1,2})(?: de |[-/ ]|\. )?([a-z]+)\.?(?: de |[-/ ]|, )?([0-9]{4}|[0-9]{2})")
_NAME_THEN_DAY = re.compile(r"([a-z]+)\.? ([0-9]{1,2}),? ([0-9]{4})")
_DATE_WORDS = {"date", "datetime", "timestamp", "stamp", "fecha", "dteday"}
_LONGEST = 60
# A million timestamps have only a few shapes between them.
_ALL_ZEROS = str.maketrans("123456789", "0" * 9)


def read_dates(texts: list[str], order: str) -> NDArray[np.datetime64]:
    """The moments that `texts` spell, with NaT for any that is not one. `order` settles 01/02/2024."""
    shapes = set("\n".join(texts).translate(_ALL_ZEROS).split("\n"))
    standard = texts
    if not all(map(_ISO.fullmatch, shapes)):
        standard = [_to_iso(text.lower(), order) for text in texts]
    moments = pd.to_datetime(np.array(standard, dtype=object), format="ISO8601", errors="coerce")
    return moments.to_numpy().astype(_MOMENT)


def read_iso(cells: "pd.Series[Any]", *, is_whole: bool) -> "pd.Series[Any] | None":
    """A column of text as moments, if every cell is a date in ISO form.

    Part of a column must also print back as it was written, since the rest may show it to be text.
    """
    form = _ISO if is_whole else _AS_PRINTED
    if not (form.fullmatch(cells.iloc[0]) and cells.str.fullmatch(form.pattern).all()):
        return None
    moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", cache=False)
    return None if moments.hasnans else moments.astype(_MOMENT)


def read_utc(texts: list[str]) -> NDArray[np.datetime64]:
    """The moments in UTC, with NaT for any text that is not an ISO time with an offset."""
    zoned = pd.Series([text if re.search(f":.*(?:{OFFSET})$", text) else None for text in texts], dtype=object)
    moments = pd.to_datetime(zoned, format="ISO8601", errors="coerce", utc=True)
    return moments.dt.tz_localize(None).to_numpy().astype(_MOMENT)


def read_durations(texts: list[str]) -> NDArray[np.timedelta64]:
    """Lengths of time such as "2 days 03:00:00", with NaT for any other text. A bare number has no unit."""
    spelled = pd.Series([text if ":" in text or "day" in text else None for text in texts], dtype=object)
    return pd.to_timedelta(spelled, errors="coerce").to_numpy().astype(_DURATION)


def may_hold_serials(name: str) -> bool:
    """Whether a column is named like a date, so that its numbers may be a spreadsheet's day counts."""
    return not _DATE_WORDS.isdisjoint(name_words(name))


def are_serials(values: Floats) -> bool:
    """Whether all are day counts from 1970 to 2099."""
    return bool(((values >= 25_569) & (values < 73_051)).all())


def from_serials(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """The moments that day counts stand for, to the second."""
    seconds = (values.astype("float64") * 86_400).round()
    return pd.to_datetime(seconds, unit="s", origin="1899-12-30").astype(_MOMENT)


def _to_iso(text: str, order: str) -> str:
    if len(text) > _LONGEST:
        return ""
    text = " ".join(text.split())
    time = _TIME.search(text)
    parts = _year_month_day(text[: time.start()] if time else text, order)
    if parts is None:
        return ""
    year, month, day = parts
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    date = f"{year}-{month:0>2}-{day:0>2}"
    if time is None:
        return date
    hour = int(time[1]) % 12 + 12 * (time[5] == "p") if time[5] else int(time[1])
    return f"{date} {hour:02}:{time[2]}:{time[3] or '00'}{time[4] or ''}"


def _year_month_day(text: str, order: str) -> tuple[str, str, str] | None:
    if found := _YEAR_FIRST.fullmatch(text):
        return found[1], found[3], found[4]
    if found := _YEAR_LAST.fullmatch(text):
        return (found[4], found[3], found[1]) if order == "day-first" else (found[4], found[1], found[3])
    if (found := _DAY_THEN_NAME.fullmatch(text)) and found[2] in _MONTHS:
        return found[3], _MONTHS[found[2]], found[1]
    if (found := _NAME_THEN_DAY.fullmatch(text)) and found[1] in _MONTHS:
        return found[3], _MONTHS[found[1]], found[2]
    return None
