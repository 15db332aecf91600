"""Match text to the categories that a model was trained on."""

import datetime
import math
import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from explain.inputs.tables.dates import read_dates, read_durations
from explain.inputs.tables.numbers import parse_number
from explain.inputs.tables.read_options import DATE_ORDERS, DECIMAL_MARKS
from explain.inputs.tables.spelling import FLAG_WORDS, MISSING, fold, tidy

_PADDED = re.compile("0[0-9]+")


def _as_flag(text: str) -> bool | None:
    return {"1": True, "0": False, "1.0": True, "0.0": False}.get(text, FLAG_WORDS.get(fold(text)))


def _as_number(text: str) -> float | str:
    """Whole numbers by their value. Others by their digits, since the codes 250.1 and 250.10 differ."""
    values = {value for mark in DECIMAL_MARKS if not math.isnan(value := parse_number(tidy(text), mark))}
    if len(values) == 1 and (value := values.pop()).is_integer() and abs(value) < 2**53:
        return value
    return tidy(text).replace(",", ".")


def _as_time(text: str) -> Hashable:
    """A date in any spelling that leaves no doubt, or a length of time."""
    moment, other = (read_dates([tidy(text)], order)[0] for order in DATE_ORDERS)
    if np.isnat(moment) or np.isnat(other) or moment == other:
        found = (moment, other, read_durations([text])[0])
        return next((str(value) for value in found if not np.isnat(value)), None)
    return None


class CategoryMatcher:
    """Finds the one category that a text can stand for, trying the closest spellings first."""

    def __init__(self, categories: Sequence[object]) -> None:
        keys: list[Callable[[str], Hashable]] = [str, tidy, fold, lambda text: fold(text).rstrip(".") or None]
        self._n_spellings = len(keys)
        self._has_codes = any(_PADDED.fullmatch(str(category)) for category in categories)
        keys.append(_as_number)
        if all(isinstance(category, datetime.date | datetime.timedelta | np.datetime64) for category in categories):
            keys.append(_as_time)
        # Elsewhere S and N may be south and north, and 1 may be a code.
        if len(categories) <= 2 and _is_yes_and_no([str(category) for category in categories]):
            keys.append(_as_flag)
        self._lookups = [(key, _unique_keys(categories, key)) for key in keys]

    def match(self, text: str) -> object:
        """The category; else None for a spelling of missing; else the text, as a category not seen before."""
        # Spreadsheets save the code 007 as 7, but nothing turns it into 07, which is another code.
        is_code = self._has_codes and _PADDED.fullmatch(tidy(text))
        for key, known in self._lookups[: self._n_spellings if is_code else None]:
            if known and (found := key(text)) in known:
                return known[found]
        return None if fold(text) in MISSING else tidy(text)


def _is_yes_and_no(names: list[str]) -> bool:
    return None not in map(_as_flag, names) and {fold(name) for name in names} not in ({"s"}, {"f"}, {"t"})


def _unique_keys(categories: Sequence[object], key: Callable[[str], Hashable]) -> dict[Hashable, object]:
    holders: dict[Hashable, list[object]] = {}
    for category in categories:
        holders.setdefault(key(str(category)), []).append(category)
    return {found: held[0] for found, held in holders.items() if found is not None and len(held) == 1}
