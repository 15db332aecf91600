"""Read values that are typed as the pages show them. Each reader raises ValueError for any other text."""

import math
import re

import pandas as pd
from babel.dates import get_month_names

from explain.inputs.columns import Column
from explain.inputs.tables.numbers import parse_number
from explain.wording.words import Words


def plain(text: str) -> str:
    """Without the differences that a keyboard makes: case, kinds of space and of minus sign."""
    return " ".join(text.replace("−", "-").lower().split())


def read_number(w: Words, column: Column | None, text: str) -> float:
    """With the language's decimal mark, or with the other one where only that fits. A column's unit may be there."""
    text = plain(text)
    if column is not None and (unit := w.own(w.problem.labels.column(column.name).unit)):
        text = text.removesuffix(plain(unit)).strip()
    if (column is None or not column.is_hour) and re.search("[:hm]", text):
        raise ValueError(f"{text!r} is a time of day")
    mark = w.decimal_mark
    for number in (parse_number(text, mark), parse_number(text, "." if mark == "," else ",")):
        if not math.isnan(number):
            return number
    raise ValueError(f"{text!r} is no number")


def read_time(w: Words, text: str) -> pd.Timestamp:
    """Such as 2024-03-31 17:00, or the same with the month's name."""
    shown = re.fullmatch(r"(\d+ )?([^\W\d]+)\.? (\d+,? )?(\d{4})( [\d:.,]+)?", plain(text))
    if shown and (shown[1] or shown[3]):
        months = [plain(name).rstrip(".") for name in get_month_names("abbreviated", locale=w.locale).values()]
        day, clock = (shown[1] or shown[3]).strip(" ,"), (shown[5] or "").replace(",", ".")
        text = f"{shown[4]}-{months.index(shown[2]) + 1}-{day}{clock}"
    return pd.to_datetime(text.strip(), format="ISO8601")


def read_duration(w: Words, text: str) -> pd.Timedelta:
    text = plain(text)
    if not re.search(r"[^\W\d]|:|^0$", text):
        raise ValueError("a duration needs a unit")
    for n in (2, 1):
        text = re.sub(rf"{w('duration.days', n).split()[-1]}\b", "days", text)
    if ":" in text:
        return pd.Timedelta(text)
    parts = re.findall(r"([\d.,]+)([^\d.,]*)", text)
    if not re.match(r"-?[\d.,]", text):
        raise ValueError(f"{text!r} is no duration")
    total = sum((read_number(w, None, size) * pd.Timedelta(f"1{unit}") for size, unit in parts), pd.Timedelta(0))
    return -total if text.startswith("-") else total
