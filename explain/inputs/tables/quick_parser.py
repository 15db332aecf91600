"""Let a compiled parser read the stretches of a text file in which every line is one full row."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from explain.inputs.tables import engines
from explain.inputs.tables.blocks import TEXT, Block, FileColumn, TextCells
from explain.inputs.tables.dates import read_iso
from explain.inputs.tables.engines import Layout, Lines
from explain.inputs.tables.numbers import parse_number
from explain.inputs.tables.spelling import are_codes

_DIGITS = re.compile(r"\s*-?[0-9]+\s*")
_CONVERTIBLE = re.compile(r"\s*(?:-?[0-9.,]+|true|false)\s*", re.IGNORECASE)


class QuickParser:
    """Has the columns whose numbers have only one reading converted, and keeps the rest as text.

    `skips` says whether to pass over the spaces after a separator, and `sample` holds the first rows.
    """

    def __init__(
        self, separator: str, skips: bool, width: int, columns: Sequence[FileColumn],
        sample: list[list[str]], marks: Sequence[str],
    ) -> None:  # fmt: skip
        self._columns = columns
        integers: set[int] = set()
        proven: dict[str, set[int]] = {mark: set() for mark in marks}
        for column in columns:
            texts = [row[column.position].strip() for row in sample]
            if column.role == "number" and all(map(_DIGITS.fullmatch, texts)):
                integers.add(column.position)
            # An identifier such as 250.10 must keep its zero if later rows show that the column is text.
            elif column.role == "number" or (column.role == "inferred" and not column.needed):
                mark = next(filter(None, (_proven_mark(text, marks) for text in texts)), None)
                if mark is not None:
                    proven[mark].add(column.position)
        decimal = max(proven, key=lambda mark: len(proven[mark]))
        others = set(range(width)) - integers - proven[decimal]
        words = {at for at in others if not all(_CONVERTIBLE.fullmatch(row[at]) for row in sample)}
        kinds = map(frozenset, (integers, proven[decimal], words))
        self._layout = Layout(separator, skips, decimal, width, *kinds)

    def parse(self, lines: Lines, before: int) -> Block | None:
        """The wanted columns, or None unless every line is one full row. `before` lines of the file precede them."""
        if not self._layout.separator.isascii() or not len(lines.content) or lines.content.min() == 0:
            return None
        frame = None if engines.PANDAS_IS_QUICK else engines.by_arrow(lines, self._layout)
        # A whole file is worth trying only with a quick parser, since one stray line undoes the work.
        if frame is None and (engines.PANDAS_IS_QUICK or lines.path is None):
            frame = engines.by_pandas(lines, self._layout)
        if frame is None or frame.shape != (lines.n_lines, self._layout.width):
            return None
        if self._learns_from(frame):
            return self.parse(lines, before)
        if not self._rows_are_full(frame, lines):
            return None
        cells = [_cells(frame[column.position], column, lines.path is not None) for column in self._columns]
        return Block(cells, np.arange(before + 1, before + 1 + len(frame)), "line", self._layout.decimal)

    def _learns_from(self, frame: pd.DataFrame) -> bool:
        """Whether some columns were not of their expected kind. They are read as text from now on."""
        layout, kinds = self._layout, [dtype.kind for dtype in frame.dtypes]
        self._layout = layout._replace(
            integers=frozenset(at for at in layout.integers if kinds[at] == "i"),
            floats=frozenset(at for at in layout.floats if kinds[at] in "if"),
            words=frozenset(at for at in layout.words if pd.api.types.infer_dtype(frame[at]) == "string"),
        )
        return self._layout != layout

    def _rows_are_full(self, frame: pd.DataFrame, lines: Lines) -> bool:
        """pandas pads short rows with empty cells, and keeps rows of blanks, without a word."""
        if _has_blank_row(frame):
            return False
        layout, last = self._layout, frame.iloc[:, -1]
        if not (last.isna() | (last == "")).any():
            return True
        texts = [cells for _, cells in frame.items() if cells.dtype.kind == "O"] if lines.occurrences('"') else []
        quoted = sum(int(cells.str.count(re.escape(layout.separator)).sum()) for cells in texts)
        # A quoted decimal comma is not among the texts, and could make up for an absent separator.
        countable = layout.decimal != layout.separator or not layout.floats
        return countable and lines.occurrences(layout.separator) - quoted == len(frame) * (layout.width - 1)


def _has_blank_row(frame: pd.DataFrame) -> bool:
    blank = np.ones(len(frame), bool)
    for _, cells in sorted(frame.items(), key=lambda item: item[1].dtype.kind == "O"):  # numbers tell sooner
        blank[blank] = _is_blank(cells if blank.all() else cells[blank])
        if not blank.any():
            return False
    return True


def _is_blank(cells: "pd.Series[Any]") -> "pd.Series[bool]":
    return cells.isna() | (cells.str.strip() == "") if cells.dtype.kind == "O" else cells.isna()


def _cells(cells: "pd.Series[Any]", column: FileColumn, is_whole: bool) -> "TextCells | pd.Series[Any]":
    if cells.dtype.kind != "O":
        return cells
    # Identifiers are converted at once, provided that each would print back as it was written.
    # The brackets are for pandas 2.2, which anchors only the outer ends of a pattern.
    may_be_integers = column.role not in ("text", "full-text") and cells.iloc[0].isdigit()
    if may_be_integers and cells.str.fullmatch("(?:0|[1-9][0-9]{0,14})").all():
        return cells.astype(
            "int64[pyarrow]" if getattr(cells.dtype, "storage", None) == "pyarrow" else np.int64
        ).astype(np.int64)
    may_be_times = column.role == "inferred" and not column.model_input
    if may_be_times and (moments := read_iso(cells, is_whole=is_whole)) is not None:
        return moments
    if column.role in ("inferred", "verbatim") and are_codes(cells):
        return cells.astype(TEXT)
    codes, distinct = cells.factorize()
    return TextCells(codes.astype(np.int32), np.asarray(distinct).tolist())


def _proven_mark(text: str, marks: Sequence[str]) -> str | None:
    """The decimal mark in `text`, if it is a number with that one and with no other."""
    fitting = [mark for mark in marks if not math.isnan(parse_number(text, mark))]
    return fitting[0] if len(fitting) == 1 and fitting[0] in text else None
