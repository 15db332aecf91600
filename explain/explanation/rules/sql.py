"""Conditions and values as SQL. sqlglot quotes and casts; what databases compare differently is settled here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from functools import lru_cache
from math import isinf, isnan, tau
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain.errors import InputError, suggestion
from explain.inputs.columns import Column
from explain.inputs.conditions import Condition
from explain.inputs.linked import Dummies, Wave


@dataclass(frozen=True)
class Dialect:
    """How one database differs. `{0}` stands for a column; what is None cannot be written for it."""

    name: str | None
    nan: Literal["largest", "unordered"] | None = None
    """How NaN compares, where a column can hold it beside NULL."""
    exact_text: str = "{0}"
    """Text in a form whose comparison minds case, accents and trailing spaces."""
    has_booleans: bool = True
    times: Literal["text", "typed"] | None = None
    weekday: str | None = None
    """From 0 for Monday."""
    zones: Literal["as written", "converted"] | None = None
    seconds: str | None = None
    """The length of a duration."""


_SQLITE_WEEKDAY = "(CAST(STRFTIME('%w', SUBSTR({0}, 1, 10)) AS INTEGER) + 6) % 7"
_ISO_WEEKDAY, _EPOCH = "EXTRACT(ISODOW FROM {0}) - 1", "EXTRACT(EPOCH FROM {0})"
STANDARD = Dialect(None, times="text", weekday=_SQLITE_WEEKDAY)
_DIALECTS = (
    Dialect("sqlite", times="text", weekday=_SQLITE_WEEKDAY, zones="as written"),
    Dialect("duckdb", "largest", times="typed", weekday=_ISO_WEEKDAY, zones="converted", seconds=_EPOCH),
    Dialect("postgres", "largest", times="typed", weekday=_ISO_WEEKDAY, zones="converted", seconds=_EPOCH),
    Dialect("mysql", exact_text="CAST(CONVERT({0} USING utf8mb4) AS BINARY)", times="typed", weekday="WEEKDAY({0})"),
    *(Dialect(name, "largest") for name in ("databricks", "redshift", "snowflake", "spark")),
    *(Dialect(name, "unordered") for name in ("bigquery", "trino")),
    Dialect("tsql", exact_text="{0} COLLATE Latin1_General_100_BIN2", has_booleans=False),
)
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql"}
_PLACE_IN_TEXT = {"month": 6, "day": 9, "hour": 12}
# PostgreSQL reads these as fixed offsets, without their summer time.
_ZONE_NAMES = {"CET": "Europe/Brussels", "MET": "Europe/Brussels", "EET": "Europe/Athens", "WET": "Europe/Lisbon"}
_ISO_TIME = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?"


def dialect_named(name: str | None) -> Dialect:
    if name is None:
        return STANDARD
    known, wanted = {dialect.name: dialect for dialect in _DIALECTS}, str(name).lower()
    if (found := known.get(_OTHER_NAMES.get(wanted, wanted))) is None:
        raise InputError(f"There is no SQL dialect {name!r}. {suggestion(name, known)}")
    return found


def identifier(name: str, dialect: Dialect = STANDARD) -> str:
    return _quoted(name, dialect.name, is_name=True)


def literal(value: object, dialect: Dialect = STANDARD) -> str:
    if isinstance(value, bool | np.bool_):
        return str(bool(value)).upper() if dialect.has_booleans else str(int(value))
    if isinstance(value, Integral):
        return str(int(value))
    if not isinstance(value, Real):
        return _quoted(str(value), dialect.name, is_name=False)
    if isnan(value):
        return "NULL"
    if isinf(value):
        sign = "-" * (value < 0)
        return _double(f"'{sign}Infinity'", dialect) if dialect.nan else f"{sign}9e999"
    return _number(float(value))


def answer(value: object, dialect: Dialect) -> str:
    """A prediction. PostgreSQL takes even a number with an exponent for a decimal."""
    text = literal(value, dialect)
    return _double(text, dialect) if dialect.name == "postgres" and isinstance(value, float | np.floating) else text


def conjunction(
    conditions: Sequence[Condition],
    subject: Callable[[Condition], str] = lambda condition: identifier(condition.feature),
    dialect: Dialect = STANDARD,
) -> str:
    return " AND ".join(_predicate(own, subject(own), dialect) for own in conditions) or "1 = 1"


def subject_of(condition: Condition, cells: "pd.Series[Any]", column: Column, dialect: Dialect) -> str:
    """What a condition compares, NULL where it is missing. `cells` are rows of its column."""
    name, values = identifier(condition.feature, dialect), column.values
    if column.is_free_text and condition.categories:
        raise InputError(
            f"A rule tests the free text in {column.name!r}, which SQL could match only for the texts seen here. "
            "Use the rules' predict, or explain score."
        )
    if condition.kind == "duration" or isinstance(values, pd.TimedeltaIndex):
        if dialect.seconds is None or condition.kind != "duration":
            raise _refusal(condition, "durations", dialect, "Give the model a number of seconds")
        return _double(dialect.seconds.format(name), dialect)
    if condition.kind == "time":
        return _time(condition, name, cells, getattr(values, "tz", None), dialect)
    if condition.kind == "category" and not pd.api.types.is_float_dtype(values.dtype):
        return dialect.exact_text.format(name) if any(isinstance(value, str) for value in values) else name
    if dialect.nan == "largest":
        return f"NULLIF({_double(name, dialect)}, {_double(literal('NaN'), dialect)})"
    return f"CASE WHEN {name} = {name} THEN {name} END" if dialect.nan else name


def combined_subject(feature: Dummies | Wave, dialect: Dialect) -> str:
    """A feature that the user's tables need not hold, from the columns that they do."""
    names = [identifier(name, dialect) for name in feature.members]
    if isinstance(feature, Dummies):
        levels = [literal(np.nan if level is None else level, dialect) for level in feature.levels]
        ones = [literal(True if dtype.kind == "b" else 1, dialect) for dtype in feature.dtypes]
        tests = " ".join(
            f"WHEN {name} = {one} THEN {level}" for name, one, level in zip(names, ones, levels, strict=False)
        )
        case = f"CASE {tests} ELSE {levels[-1]} END"
        return dialect.exact_text.format(case) if isinstance(feature.levels[-1], str) else case
    angle = f"{'ATN2' if dialect.name == 'tsql' else 'ATAN2'}({', '.join(names)})"
    place = f"{angle} * {_number(feature.period / tau)} + {feature.zero}".removesuffix(" + 0")
    place = f"FLOOR({place} + 0.5)" if feature.is_whole else f"({place})"
    return f"({place} - {feature.period} * FLOOR(({place} - {feature.first}) / {feature.period}e0))"


def _time(condition: Condition, name: str, cells: "pd.Series[Any]", zone: tzinfo | None, dialect: Dialect) -> str:
    """A timestamp on its own wall clock, or a part of that."""
    is_text = condition.time_format is not None
    is_odd_text = is_text and not cells.dropna().astype(str).str.fullmatch(_ISO_TIME).all()
    if is_odd_text or pd.api.types.infer_dtype(cells) == "period":
        raise InputError(
            f"SQL cannot read the dates that {condition.feature!r} holds as text or periods. "
            "Give the model timestamps, or text such as 2024-01-31 17:00:00."
        )
    if dialect.times is None or dialect.weekday is None:
        raise _refusal(condition, "timestamps", dialect, "Give the model their parts as numbers")
    if zone is not None and dialect.zones is None:
        raise _refusal(condition, "timestamps with a time zone", dialect, "Give the model local times")
    if dialect.times == "typed":
        naive = f"CAST({name} AS {'DATETIME(6)' if dialect.name == 'mysql' else 'TIMESTAMP'})"
        moment = naive if zone is None else _on_wall_clock(name, zone)
        part = f"EXTRACT({str(condition.part).upper()} FROM {moment})"
    else:
        # ISO text sorts as time does, once its T, its Z and any offset after the microseconds are gone.
        is_plain = dialect is STANDARD and not is_text
        moment = name if is_plain else f"REPLACE(REPLACE(SUBSTR(CAST({name} AS TEXT), 1, 26), 'T', ' '), 'Z', '')"
        midnight = " || ' 00'" if condition.part == "hour" else ""  # for a date without a time
        part = f"CAST(SUBSTR(CAST({name} AS TEXT){midnight}, {_PLACE_IN_TEXT.get(str(condition.part))}, 2) AS INTEGER)"
    return moment if condition.part is None else dialect.weekday.format(moment) if condition.part == "weekday" else part


def _on_wall_clock(name: str, zone: tzinfo) -> str:
    if (offset := zone.utcoffset(None)) is not None:
        return f"(({name} AT TIME ZONE 'UTC') + INTERVAL '{offset // timedelta(seconds=1)} seconds')"
    # zoneinfo and pytz keep the name under different attributes.
    if not (key := getattr(zone, "key", None) or getattr(zone, "zone", None)):
        raise InputError(f"The time zone of {name} has no name for SQL. Convert it to one such as Europe/Madrid.")
    return f"({name} AT TIME ZONE {literal(_ZONE_NAMES.get(key, key))})"


def _refusal(condition: Condition, holding: str, dialect: Dialect, otherwise: str) -> InputError:
    return InputError(
        f"A rule tests {condition.feature!r}, which holds {holding}, and {dialect.name or 'standard'} SQL has no sure "
        f"way to compare those. {otherwise}, or name a dialect that has, such as duckdb or postgres "
        "(dialect=, --dialect)."
    )


def _predicate(condition: Condition, subject: str, dialect: Dialect) -> str:
    """True for the rows that pass. It is never negated, so that an unknown result counts as false."""
    bound = _last_moment if condition.kind == "time" and condition.part is None else _number
    options = [
        " AND ".join(f"{subject} {sign} {bound(cut)}" for sign, cut in ((">", low), ("<=", high)) if not isinf(cut))
        or f"{subject} IS NOT NULL"
        for low, high in condition.ranges
    ]
    if condition.categories:
        listed = ", ".join(literal(value, dialect) for value in condition.categories)
        options.append(f"{subject} {'NOT IN' if condition.unseen else 'IN'} ({listed})")
    elif condition.unseen:
        options.append(f"{subject} IS NOT NULL")
    if condition.missing:
        options.append(f"{subject} IS NULL")
    return _any_of(options) if options else "1 = 0"


def _any_of(options: list[str]) -> str:
    """Halved brackets keep a long list within the databases' limits on depth."""
    if len(options) > 50:
        options = [_any_of(options[: len(options) // 2]), _any_of(options[len(options) // 2 :])]
    return options[0] if len(options) == 1 else f"({' OR '.join(options)})"


def _number(value: float) -> str:
    """An exponent makes a literal a double. DuckDB rounds any other to the precision of a FLOAT column."""
    text = repr(float(value)).removesuffix(".0")
    is_exact_as_single = abs(value) < 2**16 and value * 8 % 1 == 0
    return text if is_exact_as_single or "e" in text else f"{text}e0"


def _last_moment(seconds: float) -> str:
    """The last microsecond within a bound. In full, it compares rightly with text and with a DATE as well."""
    micros = round(seconds * 1e6)
    moment = np.datetime64(micros - (micros / 1e6 > seconds), "us")
    return f"'{str(moment).replace('T', ' ')}'"


def _double(text: str, dialect: Dialect) -> str:
    return f"CAST({text} AS {_type('DOUBLE', dialect.name)})"


@lru_cache
def _type(name: str, dialect: str | None) -> str:
    from sqlglot import exp

    return exp.DataType.build(name).sql(dialect)


@lru_cache(4096)
def _quoted(text: str, dialect: str | None, *, is_name: bool) -> str:
    from sqlglot import exp

    if "\0" in text:
        raise InputError(f"{text!r} holds a null character, which SQL cannot quote. Rename it.")
    if is_name:
        return exp.to_identifier(text, quoted=True).sql(dialect)
    # Without the N, SQL Server turns what its code page lacks into question marks.
    return (exp.National(this=text) if dialect == "tsql" else exp.Literal.string(text)).sql(dialect)
