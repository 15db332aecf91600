"""Write blocks of scores to one file, whole or not at all."""

import csv
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from explain.errors import InputError, SetupError
from explain.output import PathLike, atomic_path, output_format

_FORMULA_START = r"\s*[=+\-@\t\r＝＋－＠]"  # noqa: RUF001
_PLAIN_NUMBER = r"[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?"


def scores_format(path: PathLike) -> str:
    """The format that `path` asks for, provided that it can be written here."""
    ending = output_format(path, ("parquet", "csv"))
    if ending == "parquet" and find_spec("pyarrow") is None:
        raise SetupError("Parquet files need pyarrow. Install it with: pip install pyarrow, or write a .csv.")
    return ending


def write_blocks(blocks: Iterator[pd.DataFrame], path: PathLike) -> None:
    """Write at least one block."""
    write = _write_parquet if scores_format(path) == "parquet" else _write_csv
    with atomic_path(path) as scratch:
        write(blocks, scratch)


def _write_parquet(blocks: Iterator[pd.DataFrame], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def as_arrow(block: pd.DataFrame, schema: Any = None) -> Any:
        try:
            return pa.Table.from_pandas(block, schema, preserve_index=False).replace_schema_metadata()
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise InputError(
                f"An id column mixes types ({error.args[-1]}). Give it one type, or write a .csv."
            ) from error

    first = as_arrow(next(blocks))
    # A column of objects that starts with gaps alone has no type yet.
    first = first.cast(pa.schema(own.with_type(pa.string()) if own.type == pa.null() else own for own in first.schema))
    repeating = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(path, first.schema, use_dictionary=repeating) as writer:
        for table in chain([first], (as_arrow(block, first.schema) for block in blocks)):
            writer.write_table(table)


def _write_csv(blocks: Iterator[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, block in enumerate(blocks):
            file.write(as_csv(block, header=number == 0))


def as_csv(frame: pd.DataFrame, *, header: bool = True) -> str:
    """CSV text, without the index, in which a spreadsheet finds no formula."""
    safe = frame.copy(deep=False)
    for name in [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biufmM"]:
        safe[name] = _defused(frame[name])
    names = header and _defused(frame.columns.to_series()).tolist()
    # Quoted text stays one cell even where a spreadsheet splits at semicolons.
    return safe.to_csv(header=names, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def _defused(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = cells.astype("string")
    risky = text.str.match(_FORMULA_START, na=False) & ~text.str.fullmatch(_PLAIN_NUMBER, na=False)
    return text.mask(risky, "'" + text) if risky.any() else text
