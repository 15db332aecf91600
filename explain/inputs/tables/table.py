"""Open a table of any format and read it, whole or in blocks."""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError, suggestion
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables.blocks import Block, FileColumn, Role, Source, TextCells
from explain.inputs.tables.columns import ColumnReader
from explain.inputs.tables.delimited import DelimitedFile
from explain.inputs.tables.header import find_column, match_columns
from explain.inputs.tables.read_options import ReadOptions
from explain.inputs.tables.spelling import fold
from explain.inputs.tables.versions import versions_of
from explain.output import PathLike

_DETECT = ReadOptions()
_NO_ROWS = "There are no rows below the header. Export the table again."
_TOTALS = frozenset(["total", "totals", "totales", "grand total", "total general", "sum", "suma", "suma total"])


@dataclass(frozen=True)
class DataFile:
    """A file whose columns have been matched, and whose rows have not been read yet."""

    path: PathLike
    source: Source
    columns: tuple[FileColumn, ...]
    options: ReadOptions

    @property
    def names(self) -> list[str]:
        """The names that the columns will have."""
        return [column.name for column in self.columns]

    @property
    def n_rows(self) -> int | None:
        """The row count, where the format states it."""
        return getattr(self.source, "n_rows", None)

    def copying(self, names: Iterable[str]) -> "DataFile":
        """Keep only the model's columns, and `names` exactly as they are written."""
        with _naming(self.path):
            copied = {find_column(name, self.names) for name in names}
        columns = [
            replace(column, role="verbatim", categories=(), model_input=False)
            if column.name in copied and not (column.model_input and column.needed)
            else column
            for column in self.columns
            if column.model_input or column.name in copied
        ]
        return replace(self, columns=tuple(columns))

    def with_roles(self, roles: Mapping[str, Role]) -> "DataFile":
        """Read the named columns in another way."""
        columns = (replace(column, role=roles.get(column.name, column.role)) for column in self.columns)
        return replace(self, columns=tuple(columns))

    def sample(self, n_rows: int) -> "tuple[pd.DataFrame, dict[str, dict[Role, pd.Series[Any]]]]":
        """Some rows of the first block, and each untyped input among them in every type that fits, likeliest first."""
        stored = [replace(column, role="text") if column.is_untyped_input else column for column in self.columns]
        with _naming(self.path):
            block = next(self.source.blocks(stored), None)
            if block is None:
                raise InputError(_NO_ROWS)
            block = block.take(np.linspace(0, len(block.lines) - 1, min(n_rows, len(block.lines))).astype(np.intp))
            found = {
                column: versions_of(column, cells, block, self.options)
                for column, cells in zip(self.columns, block.columns, strict=True)
            }
        frame = pd.DataFrame({column.name: next(iter(versions.values())) for column, versions in found.items()})
        return frame, {column.name: versions for column, versions in found.items() if column.is_untyped_input}

    def parts(self) -> list["DataFile"]:
        """Consecutive stretches that can be read apart from each other. Only Parquet has several."""
        split = getattr(self.source, "parts", None)
        return [replace(self, source=source) for source in split()] if split else [self]

    def read(self) -> pd.DataFrame:
        """Every row."""
        with _naming(self.path):
            whole = self.source.whole(self.columns) if isinstance(self.source, DelimitedFile) else None
            blocks = list(self.source.blocks(self.columns)) if whole is None else [whole]
            readers, _ = self._survey(blocks)
            blocks.reverse()
            # Letting go of each block once it is converted keeps one copy of the data, not two.
            return pd.concat(_convert(readers, (blocks.pop() for _ in range(len(blocks)))), ignore_index=True)

    def stream(self, on_rows: Callable[[int], object] | None = None) -> tuple[int, Iterator[pd.DataFrame]]:
        """Check the whole file, telling `on_rows` of each block, then give its row count and its blocks."""
        with _naming(self.path):
            readers, n_rows = self._survey(self.source.blocks(self.columns), on_rows)

        def frames() -> Iterator[pd.DataFrame]:
            with _naming(self.path):
                yield from _convert(readers, self.source.blocks(self.columns))

        return n_rows, frames()

    def _survey(
        self, blocks: Iterable[Block], on_rows: Callable[[int], object] | None = None
    ) -> tuple[list[ColumnReader], int]:
        readers = [ColumnReader(column, self.options) for column in self.columns]
        n_rows, block = 0, None
        for block in blocks:
            if not n_rows:
                _refuse_dashes(block)
            for reader, cells in zip(readers, block.columns, strict=True):
                reader.survey(cells, block)
            n_rows += len(block.lines)
            if on_rows is not None:
                on_rows(len(block.lines))
        if block is None:
            raise InputError(_NO_ROWS)
        _refuse_totals(self.columns, block)
        proven = {style for reader in readers if (style := reader.proven_style)}
        for reader in readers:
            reader.settle(proven)
        return readers, n_rows


def _refuse_dashes(block: Block) -> None:
    """A first row of dashes gives units or underlines the header, and would pass for missing values."""
    texts = [
        fold(cells.texts[cells.codes[0]]) if isinstance(cells, TextCells) and cells.codes[0] >= 0 else "?"
        for cells in block.columns
    ]
    if len(texts) > 1 and any(texts) and not "".join(texts).strip("-–—"):
        raise InputError(f"The row on {block.cell(0, '').place} holds only dashes, not a case. Delete that row.")


def _refuse_totals(columns: Sequence[FileColumn], block: Block) -> None:
    """Refuse a last row whose first cell says "Total", unless that is an ordinary value of its column."""
    for column, cells in zip(columns, block.columns, strict=True):
        if not isinstance(cells, TextCells):
            if cells.iloc[-1:].notna().any():
                return
        elif (code := cells.codes[-1]) >= 0 and (text := fold(cells.texts[code])):
            repeated = np.count_nonzero(cells.codes == code) > 1
            ordinary = repeated or text in (fold(str(category)) for category in column.categories)
            if text.rstrip(":") in _TOTALS and not ordinary:
                cell = block.cell(-1, cells.texts[code])
                raise InputError(f"{cell} ({cell.place}) starts a row of totals, not a case. Delete that row.")
            return


def _convert(readers: list[ColumnReader], blocks: Iterable[Block]) -> Iterator[pd.DataFrame]:
    start = 0
    for block in blocks:
        columns = {
            reader.column.name: reader.convert(cells)
            for reader, cells in zip(readers, block.columns, strict=True)
            if not (reader.column.unnamed and reader.is_empty)
        }
        frame = pd.DataFrame(columns, copy=False)
        frame.index = pd.RangeIndex(start, start + len(frame))
        start += len(frame)
        yield frame


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    """Start every message with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the file.") from error


def _open_source(path: Path, names: Sequence[str], options: ReadOptions) -> Source:
    """Tell the format by the content, since exports often carry the wrong ending."""
    if not path.exists():
        nearby = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, nearby)
        raise InputError(f"There is no such file. {hint if hint.startswith('Did') else 'Check the path.'}")
    if not (path.is_file() or path.is_dir()):
        raise InputError("A pipe or device cannot be read twice. Save the table to a file first.")
    start = b"PAR1"
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(8)
    if start.startswith(b"PAR1") and (path.is_dir() or not start.decode("latin-1").isprintable()):
        from explain.inputs.tables.parquet import ParquetFiles

        return ParquetFiles.open(path)
    if start.startswith(b"\xd0\xcf\x11\xe0") or (start.startswith(b"PK\x03\x04") and _is_workbook(path)):
        from explain.inputs.tables.workbook import Workbook

        return Workbook(path, names, options.sheet)
    return DelimitedFile(path, names, options)


def _is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return path.suffix.lower() != ".zip"


def open_table(
    path: PathLike,
    schema: Sequence[ColumnSchema],
    *,
    extra: Sequence[ColumnSchema] = (),
    optional: Sequence[ColumnSchema] = (),
    options: ReadOptions = _DETECT,
) -> DataFile:
    """Find a file's header and match its columns to the names and types that a model was trained on.

    `schema` is empty for a model that keeps no names. `extra` are other columns that the job needs, such as the
    outcome, and `optional` ones may be absent.
    """
    with _naming(path):
        names = [column.name for column in (*schema, *extra, *optional)]
        source = _open_source(Path(path).expanduser(), names, options)
        table = DataFile(path, source, tuple(match_columns(source.header, schema, extra, optional)), options)
        if table.n_rows == 0:
            raise InputError(_NO_ROWS)
    return table
