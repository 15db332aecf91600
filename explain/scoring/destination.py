"""Write blocks of scores to one file, whole or not at all."""

import csv
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from types import FrameType
from typing import Any

import pandas as pd

from explain.errors import InputError, SetupError
from explain.output import PathLike, atomic_path, output_format

_FORMULA_START = r"\s*[=+\-@\t\r＝＋－＠]"  # noqa: RUF001
_PLAIN_NUMBER = r"[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?"


def check_destination(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse, before any long work, a place that cannot be written or that would change an input."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    for given in inputs:
        source = Path(os.path.realpath(Path(given).expanduser()))
        if source.exists() and target.exists() and target.samefile(source):
            raise InputError(f"Writing {path} would replace the input {given}. Choose another name.")
        if source.is_dir() and (source in target.parents or target in map(Path.resolve, source.rglob("*"))):
            raise InputError(f"Writing {path} would change the input folder {given}. Choose another place.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a folder open to writing. Choose another place.")


def scores_format(path: PathLike) -> str:
    """The format that `path` asks for, provided that it can be written here."""
    ending = output_format(path, ("parquet", "csv"))
    if ending == "parquet" and find_spec("pyarrow") is None:
        raise SetupError("Parquet files need pyarrow. Install it with: pip install pyarrow, or write a .csv.")
    return ending


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP run the clean-up that Ctrl-C runs, unless the program handles them itself."""

    def stop(number: int, _: FrameType | None) -> None:
        raise SystemExit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in numbers if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def write_blocks(blocks: Iterator[pd.DataFrame], path: PathLike) -> None:
    """Write at least one block."""
    write = _write_parquet if scores_format(path) == "parquet" else _write_csv
    with unwinding_on_termination(), atomic_path(path) as scratch:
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
    text = cells.astype("str")
    risky = text.str.match(_FORMULA_START) & ~text.str.fullmatch(_PLAIN_NUMBER)
    return text.mask(risky, "'" + text) if risky.any() else text
