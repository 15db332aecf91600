"""Read one value that a user typed, by the same rules as the cells of a file."""

import numpy as np
import pandas as pd

from explain.errors import InputError, listing
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables.blocks import Block, TextCells, as_text
from explain.inputs.tables.columns import ColumnReader
from explain.inputs.tables.header import describe
from explain.inputs.tables.numbers import number_advice, parse_number
from explain.inputs.tables.read_options import ReadOptions


def parse_value(text: str, column: ColumnSchema, *, options: ReadOptions | None = None) -> object:
    """The value that `text` stands for in `column`, or NaN if it is empty or a spelling of missing.

    A point is the decimal mark unless `options` says otherwise or only a comma fits, as in 12,5. Text that
    matches no category comes back as it is, since a model may take categories that it has not seen.

    Examples
    --------
    >>> parse_value("17:00", ColumnSchema("hour", "number"))
    17
    >>> parse_value(" Rain", ColumnSchema("weather", "category", ("clear", "rain")))
    'rain'
    """
    cells = TextCells.of([text])
    reader = ColumnReader(describe(column, 0, model_input=True), options or ReadOptions())
    try:
        reader.survey(cells, Block([cells], np.zeros(1, dtype=int), ""))
    except InputError:
        if reader.column.categories:
            raise InputError(f"{column.name!r} cannot be {text!r}. Choose from {listing(column.categories)}.") from None
        raise InputError(f"{column.name!r} needs a number, not {text!r}. {number_advice(text.strip())}") from None
    try:
        # 1.727 is how a field shows that value, but 1,727 is as doubtful here as in a file.
        reader.settle([] if "," in text else ["."])
    except InputError:
        readings = [as_text(parse_number(text.strip(), mark)) for mark in ".,"]
        advice = "the date as year-month-day" if "nan" in readings else " or ".join(readings)
        raise InputError(f"{text!r} can be read in two ways for {column.name!r}. Write {advice}.") from None
    value = reader.convert(cells).tolist()[0]
    return np.nan if pd.isna(value) else value
