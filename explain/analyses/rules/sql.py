"""Conditions and values as standard SQL."""

from collections.abc import Sequence
from math import isinf
from numbers import Integral, Real

import numpy as np
import pandas as pd

from explain.analyses.rules.conditions import Condition
from explain.errors import InputError

_PARTS = {
    "hour": "CAST(SUBSTR(CAST({0} AS TEXT), 12, 2) AS INTEGER)",
    "weekday": "(CAST(STRFTIME('%w', SUBSTR({0}, 1, 10)) AS INTEGER) + 6) % 7",
    "month": "CAST(SUBSTR(CAST({0} AS TEXT), 6, 2) AS INTEGER)",
    "day": "CAST(SUBSTR(CAST({0} AS TEXT), 9, 2) AS INTEGER)",
}


def identifier(name: str) -> str:
    return _quoted(name, '"')


def literal(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return repr(float(value)).replace("inf", "9e999")
    return _quoted(str(value), "'")


def conjunction(conditions: Sequence[Condition]) -> str:
    return " AND ".join(map(predicate, conditions)) or "1 = 1"


def predicate(condition: Condition) -> str:
    """True for the rows that pass. It is never negated, so that an unknown result counts as false."""
    name = identifier(condition.feature)
    subject = name if condition.part is None else _PARTS[condition.part].format(name)
    options = [_between(subject, low, high, condition) for low, high in condition.ranges]
    if condition.categories:
        listed = ", ".join(map(literal, condition.categories))
        options.append(f"{name} {'NOT IN' if condition.unseen else 'IN'} ({listed})")
    elif condition.unseen:
        options.append(f"{name} IS NOT NULL")
    if condition.missing:
        options.append(f"{name} IS NULL")
    return _any_of(options) if options else "1 = 0"


def _any_of(options: list[str]) -> str:
    """Halved brackets keep a long list within the databases' limits on depth."""
    if len(options) > 50:
        options = [_any_of(options[: len(options) // 2]), _any_of(options[len(options) // 2 :])]
    return options[0] if len(options) == 1 else f"({' OR '.join(options)})"


def _between(subject: str, low: float, high: float, condition: Condition) -> str:
    if condition.kind == "time" and condition.part is None:
        tests = [f"{subject} {sign} {_time_after(cut)}" for sign, cut in ((">=", low), ("<", high)) if not isinf(cut)]
    else:
        tests = [f"{subject} {sign} {_number(cut)}" for sign, cut in ((">", low), ("<=", high)) if not isinf(cut)]
    return " AND ".join(tests) or f"{subject} IS NOT NULL"


def _number(cut: float) -> str:
    return repr(cut).removesuffix(".0")


def _time_after(seconds: float) -> str:
    """The first microsecond past a bound, in a form that also sorts rightly against times kept as text."""
    micros = round(seconds * 1e6)
    moment = pd.Timestamp(micros + (micros / 1e6 <= seconds), unit="us")
    return literal(str(moment).removesuffix(" 00:00:00"))


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} holds a null character, which SQL cannot quote. Rename it.")
    return mark + text.replace(mark, mark * 2) + mark
