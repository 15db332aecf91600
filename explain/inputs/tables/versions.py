"""The types that a column might have had before it was saved."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from explain.errors import InputError
from explain.inputs.tables.blocks import Block, FileColumn, Role, TextCells
from explain.inputs.tables.columns import ColumnReader
from explain.inputs.tables.read_options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions
from explain.inputs.tables.spelling import MISSING, TRUTH_WORDS, fold

_ROLES: tuple[Role, ...] = ("text", "inferred", "number", "duration", "utc", "full-text")


def versions_of(
    column: FileColumn, cells: "TextCells | pd.Series[Any]", block: Block, options: ReadOptions
) -> "dict[Role, pd.Series[Any]]":
    """An untyped input under each role that gives other values, likeliest first. Any other column has one."""
    if not column.is_untyped_input:
        return {column.role: _read(column, cells, block, options)}
    found: dict[Role, pd.Series[Any]] = {"text": _read(replace(column, role="text"), cells, block, options)}
    has_type = not isinstance(cells, TextCells)
    if has_type and found["text"].dtype.kind != "O":
        return found
    texts = cells if isinstance(cells, TextCells) else TextCells.of(cells)
    for role in _ROLES[1:]:
        with suppress(InputError):
            values = _read(replace(column, role=role), texts, block, options)
            is_text = values.dtype.kind == "O" and role in ("duration", "utc")
            if not is_text and not any(map(values.equals, found.values())):
                found[role] = values
    if "inferred" in found and not has_type and _is_plainly_typed(texts, found["inferred"], options):
        return {"inferred": found["inferred"], **found}
    return found


def _read(
    column: FileColumn, cells: "TextCells | pd.Series[Any]", block: Block, options: ReadOptions
) -> "pd.Series[Any]":
    """Any doubt is settled at will here, and raised when the whole file is read."""
    reader = ColumnReader(column, options)
    reader.survey(cells, block)
    reader.settle([DECIMAL_MARKS[0], DATE_ORDERS[0]])
    return reader.convert(cells)


def _is_plainly_typed(cells: TextCells, inferred: "pd.Series[Any]", options: ReadOptions) -> bool:
    """Whether pandas would not leave it as text either, or the user has said how to read it."""
    texts = pd.Series([text for text in map(fold, cells.texts) if text not in MISSING], dtype=object)
    if inferred.dtype.kind in "iuf":
        is_stored = len(cells.numbers) >= len(texts)
        return bool(options.decimal or is_stored or pd.to_numeric(texts, errors="coerce").notna().all())
    return bool(options.dates) if inferred.dtype.kind == "M" else bool(texts.isin(list(TRUTH_WORDS)).all())
