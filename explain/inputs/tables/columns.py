"""Survey a whole column, settle on one reading of it, and only then convert it.

Since no block is converted before every block has been seen, the result cannot depend on where blocks end.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.errors import InputError, listing
from explain.inputs.tables.blocks import TEXT, Block, FileColumn, QuotedCell, TextCells, as_text
from explain.inputs.tables.categories import CategoryMatcher
from explain.inputs.tables.dates import are_serials, from_serials, may_hold_serials
from explain.inputs.tables.numbers import are_whole, number_advice
from explain.inputs.tables.read_options import ReadOptions
from explain.inputs.tables.readings import TextReading, readings_for
from explain.inputs.tables.spelling import MISSING, MISSING_IN_TEXT, tidy, tidy_all

_FIRST_CELLS = 16


class _Filled:
    """The distinct texts of a block that are not gaps."""

    def __init__(self, cells: TextCells, gaps: frozenset[str]) -> None:
        self.cells = cells
        self.texts = tidied = tidy_all(cells.texts)
        self.indices: Ints = np.arange(len(tidied))
        if not gaps.isdisjoint(map(str.casefold, tidied)):
            self.indices = np.flatnonzero([text.casefold() not in gaps for text in tidied])
            self.texts = [tidied[index] for index in self.indices.tolist()]
        self.has_gaps = len(self.texts) < len(tidied) or bool((cells.codes < 0).any())

    def parse(self, reading: TextReading) -> NDArray[Any]:
        values = reading.parse(self.texts)
        if self.cells.numbers and reading.kind == "number" and reading.style:
            for at, index in enumerate(self.indices.tolist()):
                values[at] = self.cells.numbers.get(index, values[at])
        return values

    def first(self, flags: NDArray[np.bool_], block: Block) -> QuotedCell:
        """The earliest cell among the flagged texts."""
        row = int(np.isin(self.cells.codes, self.indices[flags]).argmax())
        return block.cell(row, tidy(self.cells.texts[self.cells.codes[row]]))

    def spread(self, values: NDArray[Any], gap: object) -> NDArray[Any]:
        """One value for each row, from one for each text."""
        distinct = np.full(len(self.cells.texts) + 1, gap, dtype=values.dtype)
        distinct[self.indices] = values
        return distinct[self.cells.codes]


def _is_text(cells: "pd.Series[Any]") -> bool:
    """Whether the format has settled that the cells are text, with nothing to tidy."""
    return bool(cells.dtype == TEXT and len(cells) and isinstance(cells.iloc[0], str))


class ColumnReader:
    """Call `survey` on every block, then `settle`, then `convert` on every block."""

    def __init__(self, column: FileColumn, options: ReadOptions) -> None:
        self.column = column
        self.is_empty = True
        self._readings = readings_for(column, options)
        self._fitting = list(self._readings)
        self._misfits: dict[TextReading, QuotedCell] = {}
        self._doubt: QuotedCell | None = None
        self._reading: TextReading | None = None
        self._fractions: set[TextReading] = set()
        self._has_gaps = False
        self._serials = column.role == "inferred" and not column.model_input and may_hold_serials(column.name)
        self._gaps = frozenset([""]) if column.role == "verbatim" else MISSING
        self._matcher = CategoryMatcher(column.categories) if column.role == "category" else None

    def survey(self, cells: "TextCells | pd.Series[Any]", block: Block) -> None:
        """Rule out the readings that some cell of this block does not fit."""
        if isinstance(cells, TextCells):
            # The first few cells rule out most readings, and often all of them.
            for some in cells.take(np.arange(min(_FIRST_CELLS, len(cells.codes)))), cells:
                if self._fitting:
                    self._survey_texts(_Filled(some, self._gaps), block)
        elif self._is_numeric(cells) and not self.column.holds_flags:
            self._survey_numbers(cells, block)
        elif self.column.role == "number":
            self.survey(TextCells.of(cells), block)
        else:
            self.is_empty = False
            if cells.dtype.kind == "M":
                self._fitting = [reading for reading in self._fitting if reading.kind == "date"]
            elif _is_text(cells):
                self._fitting = []
        if self.column.role == "number" and not self._fitting:
            raise InputError(self._not_numbers())

    @staticmethod
    def _is_numeric(cells: "pd.Series[Any]") -> bool:
        return cells.dtype.kind in "iuf" and not isinstance(cells.dtype, pd.ArrowDtype)

    def _survey_texts(self, filled: _Filled, block: Block) -> None:
        self._has_gaps |= filled.has_gaps
        if not filled.texts:
            return
        self.is_empty = False
        results: list[NDArray[Any]] = []
        for reading in list(self._fitting):
            values = filled.parse(reading)
            if np.isnan(values).any():
                self._rule_out(reading, filled.first(np.isnan(values), block))
            else:
                results.append(values)
        if len(results) == 2 and self._doubt is None and (differ := results[0] != results[1]).any():
            self._doubt = filled.first(differ, block)
        if results and self._fitting[0].kind == "number":
            pairs = zip(self._fitting, results, strict=True)
            self._fractions.update(reading for reading, values in pairs if not are_whole(values))
            self._serials = self._serials and all(map(are_serials, results))

    def _survey_numbers(self, cells: "pd.Series[Any]", block: Block) -> None:
        gaps = cells.isna().to_numpy()
        self._has_gaps |= bool(gaps.any())
        if gaps.all():
            return
        self.is_empty = False
        self._serials = self._serials and are_serials(cells[~gaps].to_numpy(dtype=float))
        row = 0
        if cells.dtype.kind == "f":
            values = cells.to_numpy()
            row = int((values > np.floor(values)).argmax())
            # In text, 12.0 is a way to write 12. Stored floats stay floats, so that a folder's parts agree.
            if block.decimal is None or values[row] > np.floor(values[row]) or not are_whole(values[~gaps]):
                self._fractions.update(self._fitting)
        written = block.decimal if cells.dtype.kind == "f" else None
        for reading in list(self._fitting):
            if reading.kind != "number" or (written and reading.style != written):
                self._rule_out(reading, block.cell(row, str(cells.iloc[row]).replace(".", written or ".")))

    def _rule_out(self, reading: TextReading, cell: QuotedCell) -> None:
        self._fitting.remove(reading)
        self._misfits[reading] = cell

    def _not_numbers(self) -> str:
        name, cells = self.column.name, list(self._misfits.values())
        readings = readings_for(self.column, ReadOptions())
        for cell in cells:
            if all(np.isnan(reading.parse([cell.text])[0]) for reading in readings):
                if self.column.categories:
                    known = listing(self.column.categories)
                    return f"{cell} ({cell.place}, column {name!r}) is not one of {known}. Correct it."
                return f"{cell} ({cell.place}, column {name!r}) is not a number. {number_advice(cell.text)}"
        if len(cells) == 1:
            return (
                f"{cells[0]} ({cells[0].place}, column {name!r}) is not a number with the decimal mark "
                f"{self._readings[0].style!r}. Correct it, or change --decimal."
            )
        return (
            f"Column {name!r} mixes decimal marks: {cells[0]} ({cells[0].place}) and "
            f"{cells[1]} ({cells[1].place}). Write all its numbers one way."
        )

    @property
    def proven_style(self) -> str | None:
        """The decimal mark or date order that this column shows the file to use, if it does."""
        return self._fitting[0].style if len(self._fitting) == 1 and self._is_used(self._fitting[0]) else None

    def _is_used(self, reading: TextReading) -> bool:
        return self.column.needed or (self.column.model_input and reading.kind == "number")

    def settle(self, proven: Collection[str]) -> None:
        """Choose the reading. Between two that differ, the styles `proven` by other columns decide."""
        fitting = self._fitting
        if len(fitting) == 2 and self._doubt is not None:
            backed = [reading for reading in fitting if reading.style in proven]
            if len(backed) != 1 and self._is_used(fitting[0]):
                raise InputError(self._ambiguous(self._doubt))
            fitting = backed if len(backed) == 1 else []
        if self.is_empty and self.column.role == "verbatim":
            fitting = []
        self._reading = fitting[0] if fitting else None

    def _ambiguous(self, cell: QuotedCell) -> str:
        first, second = (reading.parse([cell.text])[0] for reading in self._fitting)
        start = f"{cell} ({cell.place}, column {self.column.name!r}) could be"
        if self._fitting[0].kind == "date":
            days = [f"{day.day} {day.month_name()}" for day in map(pd.Timestamp, (first, second))]
            return f"{start} {days[0]} or {days[1]}. Say which with --dates day-first or --dates month-first."
        return (
            f"{start} {as_text(float(first))} or {as_text(float(second))}. "
            "Name the decimal mark with --decimal point or --decimal comma."
        )

    def convert(self, cells: "TextCells | pd.Series[Any]") -> "pd.Series[Any]":
        """The block's cells in the column's settled type."""
        reading = self._reading
        if not isinstance(cells, TextCells):
            if self.column.role in ("text", "full-text") or (_is_text(cells) and self._matcher is None):
                return cells
            if self._is_numeric(cells) and reading is not None:
                return self._as_numbers(cells)
            is_kept = self.column.role == "verbatim" or (self.column.role == "inferred" and reading is not None)
            if not self._is_numeric(cells) and is_kept:
                return cells
            cells = TextCells.of(cells)
        if reading is None:
            return self._as_text(cells)
        filled = _Filled(cells, self._gaps)
        values = filled.spread(filled.parse(reading), "NaT" if reading.kind == "date" else np.nan)
        if reading.kind == "date":
            return pd.Series(values).dt.tz_localize("UTC") if self.column.role == "utc" else pd.Series(values)
        return self._as_flags(values) if reading.kind == "flag" else self._as_numbers(pd.Series(values))

    def _as_text(self, cells: TextCells) -> "pd.Series[Any]":
        values: list[object]
        if self._matcher is not None:
            values = [self._matcher.match(text) for text in cells.texts]
        elif self.column.role == "full-text":
            values = list(cells.texts)
        elif self.column.role in ("verbatim", "text"):
            values = [text or None for text in cells.texts]
        else:
            values = [None if text.casefold() in MISSING_IN_TEXT else text for text in tidy_all(cells.texts)]
        all_text = all(isinstance(category, str) for category in self.column.categories)
        distinct = pd.Series([*values, None], dtype=object)
        distinct = distinct.where(distinct.notna())
        distinct = distinct.astype(TEXT) if all_text else distinct
        return pd.Series(distinct.array.take(cells.codes), dtype=distinct.dtype)

    def _as_flags(self, values: Floats) -> "pd.Series[Any]":
        if self._has_gaps and self.column.model_input:
            return pd.Series(values == 1, dtype=object).where(~np.isnan(values))
        if self._has_gaps:
            return pd.Series(values, dtype="boolean")
        return pd.Series(values == 1)

    def _as_numbers(self, values: "pd.Series[Any]") -> "pd.Series[Any]":
        if self._serials and not self.is_empty:
            return from_serials(values)
        if self.column.holds_flags:
            return values.astype("float64").astype("boolean" if self._has_gaps else "bool")
        if self.column.categories and self._reading in self._fractions:
            # A float32 category is written with fewer digits than it has as a float64.
            single, known = values.astype("float32").astype("float64"), self.column.categories
            values = single.where(single.isin(known) & ~values.isin(known), values.astype("float64"))
        if self.is_empty or self._reading in self._fractions:
            return values if values.dtype == np.float32 else values.astype("float64")
        if not self._has_gaps:
            return values if values.dtype == np.uint64 else values.astype("int64")
        # Integers with gaps are floats to a model, but an identifier should not come back as 17.0.
        is_amount = self.column.model_input or (self.column.role == "number" and not self.column.categories)
        return values.astype("float64" if is_amount else "Int64")
