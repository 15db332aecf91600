"""Let pandas parse the blocks of a text file in which every line is one full row."""

import io
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain.inputs.tables.blocks import TEXT, FileColumn, TextCells
from explain.inputs.tables.dates import read_iso
from explain.inputs.tables.numbers import parse_number
from explain.inputs.tables.spelling import are_codes

_COMMON_GAPS = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "#N/A"]
# Before pandas 3.1, the default converter gets the last bit of a float wrong.
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
_DIGITS = re.compile(r"\s*-?[0-9]+\s*")


class _Kinds(NamedTuple):
    """The positions of the columns that pandas is left to convert. The others it is told to keep as text."""

    integers: frozenset[int]
    floats: frozenset[int]
    words: frozenset[int]


class QuickParser:
    """Lets pandas convert the columns whose numbers have only one reading, and keeps the rest as text.

    `skips` says whether to pass over the spaces after a separator, and `sample` holds the first rows.
    """

    def __init__(
        self, separator: str, skips: bool, width: int, columns: Sequence[FileColumn],
        sample: list[list[str]], marks: Sequence[str],
    ) -> None:  # fmt: skip
        self._separator, self._skips, self._width, self._columns = separator, skips, width, columns
        integers: set[int] = set()
        # pandas reads text several times faster where it is not told to, so it is told only where it would convert.
        words = {at for at in range(width) if not all(_DIGITS.fullmatch(row[at]) for row in sample)}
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
        self.decimal = max(proven, key=lambda mark: len(proven[mark]))
        floats = proven[self.decimal]
        self._kinds = _Kinds(frozenset(integers), frozenset(floats), frozenset(words - floats))

    def parse(self, content: bytes) -> "list[TextCells | pd.Series[Any]] | None":
        """The cells of each wanted column, or None unless every line is one full row. Threads may share this."""
        hoped = self._kinds
        frame = None if b"\0" in content or not self._separator.isascii() else self._frame(content, hoped)
        if frame is None or frame.shape != (_count(content, "\n"), self._width):
            return None
        kinds = [dtype.kind for dtype in frame.dtypes]
        failed = {position for position in hoped.integers if kinds[position] != "i"}
        failed |= {position for position in hoped.floats if kinds[position] not in "if"}
        failed |= {position for position in hoped.words if not isinstance(frame[position].iloc[0], str)}
        if failed:
            self._kinds = _Kinds(*(positions - failed for positions in self._kinds))
            return self.parse(content)
        if not self._rows_are_full(frame, content, hoped):
            return None
        return [_cells(frame[column.position], column) for column in self._columns]

    def _frame(self, content: bytes, hoped: _Kinds) -> pd.DataFrame | None:
        texts = set(range(self._width)) - hoped.integers - hoped.floats - hoped.words
        gaps: Any = dict.fromkeys(hoped.floats, _COMMON_GAPS)
        try:
            frame: pd.DataFrame = pd.read_csv(
                io.BytesIO(content),
                sep=self._separator,
                header=None,
                decimal=self.decimal,
                dtype=dict.fromkeys(texts, str),
                keep_default_na=False,
                na_values=gaps,
                skipinitialspace=self._skips,
                low_memory=False,
                **_EXACT,
            )
        except ValueError:
            return None
        return frame

    def _rows_are_full(self, frame: pd.DataFrame, content: bytes, hoped: _Kinds) -> bool:
        """pandas pads short rows and keeps empty ones without a word. Both end in a blank cell."""
        blank = frame[_is_blank(frame[self._width - 1])]
        if not len(blank):
            return True
        for position in range(self._width - 1):
            blank = blank[_is_blank(blank[position])] if len(blank) else blank
        texts = [cells for _, cells in frame.items() if cells.dtype.kind == "O"] if b'"' in content else []
        quoted = sum(int(cells.str.count(re.escape(self._separator)).sum()) for cells in texts)
        # A quoted decimal comma is not among the texts, and could make up for an absent separator.
        countable = self.decimal != self._separator or not hoped.floats
        return countable and blank.empty and _count(content, self._separator) - quoted == len(frame) * (self._width - 1)


def _count(content: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


def _is_blank(cells: "pd.Series[Any]") -> "pd.Series[bool]":
    return cells.isna() | (cells.str.strip() == "") if cells.dtype.kind == "O" else cells.isna()


def _cells(cells: "pd.Series[Any]", column: FileColumn) -> "TextCells | pd.Series[Any]":
    if cells.dtype.kind != "O":
        return cells
    # Identifiers are converted at once, provided that each would print back as it was written.
    may_be_integers = column.role not in ("text", "full-text") and cells.iloc[0].isdigit()
    if may_be_integers and cells.str.fullmatch("0|[1-9][0-9]{0,14}").all():
        return cells.astype(
            "int64[pyarrow]" if getattr(cells.dtype, "storage", None) == "pyarrow" else np.int64
        ).astype(np.int64)
    if column.role == "inferred" and not column.model_input and (moments := read_iso(cells)) is not None:
        return moments
    if column.role in ("inferred", "verbatim") and are_codes(cells):
        return cells.astype(TEXT)
    codes, distinct = cells.factorize()
    return TextCells(codes.astype(np.int32), np.asarray(distinct).tolist())


def _proven_mark(text: str, marks: Sequence[str]) -> str | None:
    """The decimal mark in `text`, if it is a number with that one and with no other."""
    fitting = [mark for mark in marks if not math.isnan(parse_number(text, mark))]
    return fitting[0] if len(fitting) == 1 and fitting[0] in text else None
