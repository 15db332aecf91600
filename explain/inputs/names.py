"""What a column's name suggests. A suggestion counts only where the values agree."""

import re
import unicodedata

import numpy as np

from explain.arrays import Floats, Ints

_HOUR_WORDS = {"hour", "hr", "hora", "hod", "hourofday"}
_HOUR_FILLERS = {"of", "the", "day", "del", "dia", "local", "utc"}
_NOT_A_CLOCK = {
    *("per", "por", "rate", "rating", "score", "count", "total", "avg", "mean", "max", "min", "sum", "n", "num"),
    *("is", "flag", "rush", "happy", "punta", "half", "credit", "kw", "kwh", "km", "wage", "pay", "price", "cost"),
    *("worked", "duration", "duracion", "elapsed", "since", "until", "wait", "delay", "sleep", "bound", "extra"),
    *("week", "weekly", "semana", "diff", "lag", "length", "spent", "overtime", "sin", "cos", "bin", "bucket"),
}
_DAY_WORDS = {"day", "dia"}
_DATE_WORDS = {"date", "fecha", "dteday"}
_DAY_FILLERS = {"of", "year", "del", "ano", "id", "index", "number", "num", "no"}
_NOT_A_CALENDAR_DAY = {"week", "semana", "month", "mes", "working", "work", "is", "type", "time", "per", "por"}
_OF_THE_SUBJECT = {
    *("birth", "birthday", "birthdate", "dob", "born", "nacimiento", "signup", "sign", "signed", "alta", "registro"),
    *("registration", "registered", "join", "joined", "joining", "hire", "hired", "enrolled", "enrollment"),
    *("enrolment", "member", "membership", "account", "since", "first", "last", "founded", "built", "expiry"),
    *("expiration", "expires", "vencimiento", "caducidad"),
}
_PERIOD_WORDS = {
    "week",
    "semana",
    "month",
    "mnth",
    "mes",
    "quarter",
    "trimestre",
    "year",
    "yr",
    "ano",
    "period",
    "periodo",
}
_CYCLE_WORDS = {"sin", "cos", "weekday", "dayofweek", "dow", "wday", "weekend", "workingday", "season", "dayofyear"}
_IDENTIFIER_WORDS = {
    *("id", "uuid", "guid", "customer", "client", "cliente", "patient", "paciente", "user", "usuario", "subject"),
    *("account", "cuenta", "member", "person", "persona", "household", "hogar", "customerid", "userid", "patientid"),
}
_ENOUGH_TO_TELL = 30


def name_words(name: str) -> list[str]:
    """The lower-case, unaccented words of a name such as "pickupHour" or "día_2"."""
    plain = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", plain)]


def is_named_like_an_hour(name: str) -> bool:
    """Such as "pickup_hr" or "hora_salida", and not "hr_rating" or "rush_hour"."""
    words = [word for word in name_words(name) if word not in _HOUR_FILLERS]
    is_hour = bool(words) and (words[-1] in _HOUR_WORDS or not (_HOUR_WORDS - {"hr"}).isdisjoint(words))
    return is_hour and _NOT_A_CLOCK.isdisjoint(words)


def is_clock(name: str, hours: Floats, counts: Ints) -> bool:
    """Whether these distinct whole numbers are hours of the day. The vaguer the name, the more they must show."""
    if not is_named_like_an_hour(name) or hours.min() < 0 or hours.max() > 24:
        return False
    words = [word for word in name_words(name) if word not in _HOUR_FILLERS]
    is_small_batch, is_flag = counts.sum() < _ENOUGH_TO_TELL, hours.max() <= 1
    # In capitals, HR is more often a department, a heart rate or home runs.
    if len(words) == 1 and "HR" not in name:
        return bool(is_small_batch or not is_flag)
    if is_small_batch and "HR" not in name:
        return not is_flag
    # Counts, ratings and lengths of time crowd at the low end, where a clock has its night.
    return bool((hours.max() >= 12 or hours.min() >= 6) and np.average(hours <= 5, weights=counts) < 0.4)


def is_named_like_a_day(name: str) -> bool:
    words = name_words(name)
    named = [word for word in words if word not in _DAY_FILLERS]
    # "order_day" is a day, and "day_calls" is not.
    is_day = bool(named) and (named[-1] in _DAY_WORDS or not _DATE_WORDS.isdisjoint(named))
    return is_day and _NOT_A_CALENDAR_DAY.isdisjoint(words) and may_date_the_row(name)


def may_date_the_row(name: str) -> bool:
    """False for a date that belongs to the row's subject, such as that of a birth or a sign-up."""
    return _OF_THE_SUBJECT.isdisjoint(name_words(name))


def is_named_like_a_month(name: str) -> bool:
    return not {"month", "mnth", "mes"}.isdisjoint(name_words(name)[-1:])


def is_named_like_a_period(name: str) -> bool:
    return is_named_like_a_day(name) or not _PERIOD_WORDS.isdisjoint(name_words(name)[-1:])


def is_named_like_a_cycle(name: str) -> bool:
    """Such as "hour_sin" or "day_of_week", and not "closing_month"."""
    words = set(name_words(name))
    return bool(words & _CYCLE_WORDS or (words and words <= _PERIOD_WORDS | _DAY_WORDS | _HOUR_WORDS | _HOUR_FILLERS))


def is_named_like_an_identifier(name: str) -> bool:
    """Such as "patient" or "customer_no", and not "customer_age"."""
    words = [word for word in name_words(name) if word not in ("no", "number", "num", "key", "code", "name")]
    return not _IDENTIFIER_WORDS.isdisjoint(words[-1:]) or words[:1] == ["id"]
