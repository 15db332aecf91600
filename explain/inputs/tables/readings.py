"""The ways in which the texts of one column might be read."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Floats
from explain.inputs.tables.blocks import FileColumn
from explain.inputs.tables.dates import read_dates, read_durations, read_utc
from explain.inputs.tables.numbers import read_amounts, read_integers, read_numbers
from explain.inputs.tables.read_options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions
from explain.inputs.tables.spelling import FLAG_WORDS, TRUTH_WORDS


@dataclass(frozen=True, eq=False)
class TextReading:
    """One way to read texts. `parse` gives NaN or NaT for a text that does not fit.

    `style` is a decimal mark or a date order, where the reading has a rival of the same kind.
    """

    kind: Literal["flag", "number", "date"]
    style: str
    parse: Callable[[list[str]], NDArray[Any]]


def readings_for(column: FileColumn, options: ReadOptions) -> list[TextReading]:
    """The readings to try, best first. A column that none of them fits is text."""
    marks = [options.decimal] if options.decimal else DECIMAL_MARKS
    if column.holds_flags:
        return [TextReading("number", "", _read_zeros_and_ones)]
    if column.role == "number":
        return [TextReading("number", mark, partial(read_numbers, mark=mark)) for mark in marks]
    if column.role == "verbatim":
        return [TextReading("number", "", read_integers)]
    if column.role in ("duration", "utc"):
        return [TextReading("date", "", read_durations if column.role == "duration" else read_utc)]
    if column.role != "inferred":
        return []
    # A model that keeps no names was trained on an array, so its yes and no were numbers.
    words = FLAG_WORDS if column.model_input and not column.needed else TRUTH_WORDS
    orders = [options.dates] if options.dates else DATE_ORDERS
    return [
        *(TextReading("number", mark, partial(read_amounts, mark=mark)) for mark in marks),
        TextReading("flag", "", partial(_read_flags, words=words)),
        *(TextReading("date", order, partial(read_dates, order=order)) for order in orders),
    ]


def _read_flags(texts: list[str], words: dict[str, bool]) -> Floats:
    return np.array([words.get(text.casefold(), math.nan) for text in texts], dtype=np.float64)


def _read_zeros_and_ones(texts: list[str]) -> Floats:
    values = read_numbers([text.replace(",", ".") for text in texts], ".")
    return np.where(np.isin(values, (0, 1)), values, np.nan)
