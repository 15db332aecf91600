"""Find the header row, and match its names to the columns that are wanted."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from explain.errors import InputError, listing, suggestion
from explain.inputs.frames import flat_name
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables.blocks import FileColumn, Role
from explain.inputs.tables.numbers import parse_number
from explain.inputs.tables.read_options import DECIMAL_MARKS
from explain.inputs.tables.spelling import fold, tidy

HEADER_WITHIN = 100
MOST_COLUMNS = 50_000


def _joined(name: str) -> str:
    # Some libraries store "wind speed" as "wind_speed".
    return re.sub(r"[ _]+", "_", fold(flat_name(name)))


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, tidy, fold, _joined)


class HeaderRow(NamedTuple):
    """A candidate for the header. A higher `merit` is a better one. `row` is its last row."""

    merit: tuple[int, int]
    row: int
    names: list[str]


def find_header(rows: Sequence[Sequence[str]], names: Iterable[str]) -> HeaderRow | None:
    """The first row that holds the most of `names`, or else the first that is as wide as the table."""
    rows = rows[:HEADER_WITHIN]
    if (width := max(map(len, rows), default=0)) > MOST_COLUMNS:
        raise InputError(f"A row has {width:,} cells, and the limit is {MOST_COLUMNS:,}. Save fewer columns.")
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    wanted = {_joined(name) for name in names}
    matches = [len(wanted.intersection(map(_joined, row))) for row in rows]
    if any(matches):
        best = max(range(len(rows)), key=lambda row: (matches[row], filled[row] > 1))
        single = HeaderRow((matches[best], filled[best]), best, list(rows[best]))
        return _with_two_levels(rows, single, wanted)
    usual = int(np.median([count for count in filled if count]))
    # One name may be absent, above an index that pandas wrote.
    best = next(row for row, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2)))
    return _with_two_levels(rows, HeaderRow((0, usual), best, list(rows[best])), wanted)


def _with_two_levels(rows: Sequence[Sequence[str]], single: HeaderRow, wanted: set[str]) -> HeaderRow:
    """Two rows of names as pandas writes them, if they hold more of `wanted` or tell repeated names apart."""
    for top in range(max(0, single.row - 1), min(single.row + 1, len(rows) - 2)):
        upper, lower, below = rows[top : top + 3]
        if len(upper) != len(lower):
            continue
        # A workbook merges the cells of a repeated name, which leaves all but the first empty.
        spread = pd.Series([name or None for name in upper], dtype="string").ffill().fillna("").tolist()
        levels = [(name if sub else own, sub) for own, name, sub in zip(upper, spread, lower, strict=True)]
        names = list(map(flat_name, levels))
        gain = len(wanted.intersection(map(_joined, names))) - single.merit[0]
        groups = [name for name, sub in levels if name and sub]
        is_grouped = len(set(groups)) < len(groups) and len(set(names)) == len(names)
        has_numbers = any(_is_number(cell) for row in rows[top + 2 : top + 4] for cell in row)
        if gain > 0 or (gain == 0 and is_grouped and has_numbers and not any(map(_is_number, lower))):
            names_index = below and below[0] and not any(below[1:]) and not _is_number(below[0])
            names[0] = below[0] if names_index else names[0]
            return HeaderRow((single.merit[0] + gain, single.merit[1]), top + 1 + bool(names_index), names)
    return single


def _is_number(text: str) -> bool:
    return any(not math.isnan(parse_number(text.strip(), mark)) for mark in DECIMAL_MARKS)


def find_column(name: str, columns: Iterable[object]) -> str:
    """The column that a user means by `name`, whatever its letter case and spacing."""
    header = [str(column) for column in columns]
    found = _positions([name], header)
    if name not in found:
        raise InputError(f"There is no column {name!r}. {suggestion(name, header)}")
    return header[found[name]]


def _positions(names: Sequence[str], header: Sequence[str]) -> dict[str, int]:
    """Match exact spellings first, so that columns `a` and `A` each find their own."""
    found: dict[str, int] = {}
    for spell in _SPELLINGS:
        claimed = set(found.values())
        free: dict[str, list[int]] = {}
        for position, written in enumerate(header):
            if position not in claimed:
                free.setdefault(spell(written), []).append(position)
        for name in names:
            positions = [] if name in found else free.pop(spell(name), [])
            if len(positions) > 1:
                raise InputError(
                    f"Columns {positions[0] + 1} and {positions[1] + 1} are both named {name!r}. Rename one."
                )
            if positions:
                found[name] = positions[0]
    return found


def match_columns(
    header: Sequence[str],
    schema: Sequence[ColumnSchema],
    extra: Sequence[ColumnSchema],
    optional: Sequence[ColumnSchema],
) -> list[FileColumn]:
    """Name and describe every column of the file. Where a column is asked for twice, the first one counts."""
    written = [name if name.strip() else f"Unnamed: {position}" for position, name in enumerate(header)]
    inputs = _positions([column.name for column in schema], written)
    wanted = {inputs[column.name]: column for column in schema if column.name in inputs}
    _require(schema, inputs, written, "that the model reads")
    for column in (*extra, *optional):
        found = _positions([column.name], written) if column.name not in inputs else inputs
        if column.name in found:
            wanted.setdefault(found[column.name], column)
        elif column in extra:
            _require([column], {}, written, "that was asked for")
    if not schema:
        _refuse_numbers_as_names(written)

    columns = [describe(column, at, model_input=column.name in inputs) for at, column in wanted.items()]
    others = [position for position in range(len(written)) if position not in wanted]
    names = distinct_names((tidy(written[at]) for at in others), taken=[column.name for column in columns])
    # A model that keeps no names may read any column.
    columns += [
        FileColumn(name, at, "inferred", model_input=not schema, unnamed=not header[at].strip())
        for at, name in zip(others, names, strict=True)
    ]
    return sorted(columns, key=lambda column: column.position)


def describe(column: ColumnSchema, position: int, *, model_input: bool) -> FileColumn:
    """Choose how to read a wanted column."""
    categories = tuple(value for value in column.categories if not pd.isna(value))
    role: Role = "inferred"
    if column.kind == "number":
        role, categories = "number", ()
    elif categories:
        role = "number" if all(isinstance(value, Real | np.bool_) for value in categories) else "category"
    elif column.kind == "category":
        role = "verbatim"
    return FileColumn(column.name, position, role, categories, needed=True, model_input=model_input)


def _require(columns: Sequence[ColumnSchema], found: dict[str, int], header: Sequence[str], why: str) -> None:
    absent = [column.name for column in columns if column.name not in found]
    if not absent:
        return
    claimed = set(found.values())
    others = [tidy(name) for position, name in enumerate(header) if position not in claimed]
    hint = suggestion(absent[0], others) if others else ""
    if hint.startswith("Choose") and why.endswith("reads"):
        hint = f"Its other columns are {listing(others)}. Add or rename what is missing."
    count = "the column" if len(absent) == 1 else f"{len(absent):,} columns"
    raise InputError(f"The header lacks {count} {why}: {listing(absent)}. {hint or 'Add what is missing.'}")


def _refuse_numbers_as_names(header: Sequence[str]) -> None:
    """Taking a row of data for the header would lose that row."""
    names = [tidy(name) for name in header if not name.startswith("Unnamed: ")]
    numeric = all(map(_is_number, names))
    if numeric and names != [str(position) for position in range(len(names))]:
        raise InputError("The first row holds numbers, not names. Add a row of column names above it.")


def distinct_names(names: Iterable[str], *, taken: Iterable[str] = ()) -> list[str]:
    """Number the names that repeat as pandas does: note, note.1, note.2."""
    used, distinct = set(taken), []
    for name in names:
        candidate, copy = name, 0
        while candidate in used:
            copy += 1
            candidate = f"{name}.{copy}"
        used.add(candidate)
        distinct.append(candidate)
    return distinct
