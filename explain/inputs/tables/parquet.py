"""Read a Parquet file, or a folder of them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from explain.errors import InputError, SetupError, listing
from explain.inputs.frames import flat_name
from explain.inputs.tables.blocks import Block, FileColumn, TextCells

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise SetupError("Parquet files need pyarrow. Install it with: pip install pyarrow") from error

BLOCK_CELLS = 500_000
_PART_ROWS = 100_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# These keep deleted and unfinished files beside the live ones, and only a log says which is which.
_TABLE_LOGS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "metadata/*.metadata.json*": "an Iceberg table",
    "snapshot/snapshot-*": "a Paimon table",
    "_spark_metadata": "a Spark stream's output",
}


@dataclass(frozen=True)
class _Piece:
    """Consecutive row groups of one file. `keys` are the columns that folders such as year=2024 stand for."""

    path: Path
    label: str
    keys: dict[str, str]
    groups: tuple[int, ...]
    rows: range


@dataclass(frozen=True)
class ParquetFiles:
    """Files with the same columns, in the order of their names."""

    names: list[str]
    types: dict[str, Any]
    pieces: tuple[_Piece, ...]

    @classmethod
    def open(cls, path: Path) -> "ParquetFiles":
        """Read the footers."""
        pieces: list[_Piece] = []
        schemas, header = [], None
        for file in _files(path) if path.is_dir() else [path]:
            label = file.relative_to(path).as_posix() if path.is_dir() else ""
            with _opened(file, label) as opened:
                schemas.append(opened.schema_arrow)
                sizes = [opened.metadata.row_group(group).num_rows for group in range(opened.num_row_groups)]
            stored = [name for name in schemas[-1].names if not name.startswith("__index_level_")]
            pairs = (folder.split("=", 1) for folder in label.split("/")[:-1] if "=" in folder)
            keys = {unquote(key): unquote(value) for key, value in pairs if unquote(key) not in stored}
            header = header or [*stored, *keys]
            if odd := {*stored, *keys}.symmetric_difference(header):
                raise InputError(
                    f"{label} differs from the files before it in the columns {listing(sorted(odd))}. "
                    "Keep one table in the folder."
                )
            pieces.extend(_Piece(file.resolve(), label, keys, *run) for run in _runs(sizes))
        try:
            schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"The columns clash ({error}). Give each one name and one type.") from error
        return cls(header or [], {field.name: field.type for field in schema}, tuple(pieces))

    @property
    def header(self) -> list[str]:
        """pandas stores two levels of names as a printed tuple."""
        return list(map(flat_name, self.names))

    @property
    def n_rows(self) -> int:
        """The rows in all pieces."""
        return sum(len(piece.rows) for piece in self.pieces)

    def parts(self) -> list["ParquetFiles"]:
        """Stretches that can be read apart from each other."""
        return [replace(self, pieces=(piece,)) for piece in self.pieces]

    def blocks(self, columns: Sequence[FileColumn]) -> Iterator[Block]:
        """Read from the first row, giving the cells of `columns` in that order."""
        names = [self.names[column.position] for column in columns]
        for piece in self.pieces:
            stored = [name for name in names if name not in piece.keys]
            row = piece.rows.start + 1
            with _opened(piece.path, piece.label) as file:
                for batch in file.iter_batches(max(1, BLOCK_CELLS // len(names)), piece.groups, stored):
                    cells = [self._cells(piece, batch, *pair) for pair in zip(names, columns, strict=True)]
                    where = f"{piece.label}, row" if piece.label else "row"
                    yield Block(cells, np.arange(row, row + len(batch)), where)
                    row += len(batch)

    def _cells(self, piece: _Piece, batch: Any, name: str, column: FileColumn) -> "TextCells | pd.Series[Any]":
        if name in piece.keys:
            value = None if piece.keys[name] == _NO_PARTITION else piece.keys[name]
            array = pa.repeat(pa.scalar(value, pa.string()), len(batch))
        else:
            kind = self.types[name]
            is_decoded = pa.types.is_dictionary(kind) and not column.is_as_stored
            array = batch.column(name).cast(kind.value_type if is_decoded else kind)
        kind = array.type
        series: pd.Series[Any]
        if column.role == "verbatim" and not column.model_input:
            series = array.to_pandas(types_mapper=pd.ArrowDtype)
        elif pa.types.is_integer(kind) and array.null_count:
            series = array.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes(dtype_backend="numpy_nullable")
        elif pa.types.is_decimal(kind):
            series = array.cast(pa.string()).cast(pa.float64()).to_pandas()
        else:
            series = array.to_pandas(date_as_object=False)
            trusted = column.is_as_stored and name not in piece.keys  # a folder's name has no type
            if series.dtype.kind in "Ob" and not (trusted or pa.types.is_nested(kind)):
                return TextCells.of(series)
        return series


def _files(folder: Path) -> list[Path]:
    """Data files in natural order, so that part.10 follows part.9. Other names start with _ or a dot."""
    for pattern, kind in _TABLE_LOGS.items():
        if any(chain(folder.rglob(pattern), *(parent.glob(pattern) for parent in folder.resolve().parents))):
            raise InputError(
                f"The folder belongs to {kind}, whose files may hold deleted rows. "
                "Read it with that format's own library, and save its rows as plain Parquet."
            )
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith(("_", ".")) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError("The folder holds no Parquet files. Give a file, or a folder of Parquet files.")
    return sorted(files, key=lambda path: re.sub(r"[0-9]+", lambda run: run[0].zfill(20), path.as_posix()))


def _runs(sizes: list[int]) -> Iterator[tuple[tuple[int, ...], range]]:
    """Gather row groups into runs worth a task of their own, each with the rows that it spans."""
    groups: list[int] = []
    start = end = 0
    for group, size in enumerate(sizes):
        groups += [group] if size else []
        end += size
        if groups and (end - start >= _PART_ROWS or group == len(sizes) - 1):
            yield tuple(groups), range(start, end)
            groups, start = [], end


@contextmanager
def _opened(path: Path, label: str) -> Iterator[Any]:
    try:
        # Buffered reading keeps a huge row group from being loaded whole.
        with pq.ParquetFile(path, buffer_size=1 << 18, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"{label or 'The file'} is damaged or is not Parquet ({reason}). "
            f"{'Move it out of the folder, or export' if label else 'Export'} it again."
        ) from error
