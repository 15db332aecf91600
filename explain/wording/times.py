"""Moments and durations in words."""

from datetime import datetime, timedelta

from babel.dates import format_date, format_skeleton

from explain.inputs.times import DAY
from explain.wording.language import Language


def time_text(say: Language, seconds: float, *, with_seconds: bool = False) -> str:
    """The date, and the time of day unless it is midnight."""
    moment = _moment(seconds)
    clock = f" {moment.hour}:{moment.minute:02}" if seconds % DAY else ""
    if with_seconds and seconds % 60:
        clock += f":{'0' * (moment.second < 10)}{say.exact(moment.second + moment.microsecond / 1e6)}"
    return format_date(moment.date(), "medium", say.locale) + clock


def days_text(say: Language, start: float, stop: float) -> str:
    """The days from one midnight up to another, as years or months where they are whole ones."""
    first, after = _moment(start), _moment(stop)
    unit = "yMMMd" if first.day > 1 or after.day > 1 else "yMMM" if first.month > 1 or after.month > 1 else "y"
    low, high = (format_skeleton(unit, day, locale=say.locale) for day in (first, after - timedelta(days=1)))
    return low if low == high else say.span(low, high)


def duration_text(say: Language, seconds: float) -> str:
    """Such as "3 days" or "2 h 30 min"."""
    days, rest = divmod(abs(seconds), DAY)
    hours, rest = divmod(rest, 3600)
    minutes, rest = divmod(rest, 60)
    parts = [say("duration.days", int(days))] if days else []
    clock = (("h", hours), ("min", minutes), ("s", round(rest, 9 if abs(seconds) < 1 else 6)))
    parts += [f"{say.exact(size)}\N{NO-BREAK SPACE}{unit}" for unit, size in clock if size]
    return "−" * bool(seconds < 0) + " ".join(parts) if parts else "0"


def _moment(seconds: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=float(seconds))
