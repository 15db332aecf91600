"""Read one sheet of an Excel or OpenDocument workbook."""

import datetime
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from explain.errors import InputError, listing, suggestion
from explain.inputs.tables.blocks import Block, FileColumn, TextCells, as_text
from explain.inputs.tables.formulas import uncalculated_cells
from explain.inputs.tables.header import HEADER_WITHIN, HeaderRow, find_header
from explain.inputs.tables.numbers import are_whole
from explain.inputs.tables.spelling import fold

_MOST_ROWS = 1 << 20


class Workbook:
    """The sheet that was asked for, or else the only one that holds the wanted columns."""

    def __init__(self, path: Path, names: Sequence[str], sheet: str | None) -> None:
        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                self._sheet, header = _choose_sheet(book, names, sheet)
                rows = book.get_sheet_by_name(self._sheet, load_merged_cells=False).to_python(skip_empty_area=False)
            self._formulas = uncalculated_cells(path, self._sheet)
        except InputError:
            raise
        except (CalamineError, ParseError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"The workbook is damaged or locked ({error}). Save it again, without a password."
            ) from error
        self.header = header.names
        self._formulas = {(row, at): text for (row, at), text in self._formulas.items() if row > header.row}
        for (row, at), text in self._formulas.items():
            if at < len(self.header) and row < _MOST_ROWS:
                rows += [[""] * len(self.header) for _ in range(len(rows), row + 1)]
                rows[row][at] = text
        self._rows = {
            number: row
            for number, row in enumerate(rows[header.row + 1 :], header.row + 2)
            if any(not isinstance(cell, str) or cell.strip() for cell in row)
        }

    def blocks(self, columns: Sequence[FileColumn]) -> Iterator[Block]:
        """The whole sheet as one block, since the format cannot be read in part."""
        used = {column.position: column.name for column in columns if column.needed or column.model_input}
        for row, at in self._formulas:
            if at in used:
                raise InputError(
                    f"The formula in sheet {self._sheet!r}, row {row + 1}, column {used[at]!r} has no stored value. "
                    "Open the workbook in a spreadsheet program, recalculate it and save it."
                )
        if self._rows:
            cells = [_cells([row[column.position] for row in self._rows.values()], column) for column in columns]
            yield Block(cells, np.array(list(self._rows)), f"sheet {self._sheet!r}, row")


def _choose_sheet(book: CalamineWorkbook, names: Sequence[str], asked: str | None) -> tuple[str, HeaderRow]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if asked is None:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        candidates = [sheet.name for sheet in sheets if fold(sheet.name) == fold(asked)]
        if not candidates:
            raise InputError(f"There is no sheet {asked!r}. {suggestion(asked, (sheet.name for sheet in sheets))}")
    headers = {}
    for name in candidates:
        head = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False, nrows=HEADER_WITHIN
        )
        if header := find_header([[as_text(cell) for cell in row] for row in head], names):
            headers[name] = header
    if not headers:
        raise InputError("The sheet is empty. Export it again, or name another with --sheet.")
    most = max(header.merit[0] for header in headers.values())
    best = [name for name, header in headers.items() if header.merit[0] == most]
    if len(best) > 1:
        raise InputError(f"The table could be on any of the sheets {listing(best)}. Name one with --sheet.")
    return best[0], headers[best[0]]


def _cells(values: list[Any], column: FileColumn) -> "TextCells | pd.Series[Any]":
    """A spreadsheet types each cell, so one column can hold both the number 1.727 and the text "1.727"."""
    if column.role not in ("text", "full-text") and all(type(value) in (int, float) or value == "" for value in values):
        amounts = pd.Series([np.nan if value == "" else value for value in values], dtype=np.float64)
        return amounts.astype("Int64") if are_whole(amounts.dropna().to_numpy()) else amounts
    indices: dict[tuple[bool, str], int] = {}
    codes = [indices.setdefault((type(value) in (int, float), _text(value)), len(indices)) for value in values]
    numbers = {index: float(text) for (is_number, text), index in indices.items() if is_number}
    return TextCells(np.array(codes), [text for _, text in indices], numbers)


def _text(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return as_text(value)
