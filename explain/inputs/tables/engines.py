"""Hand lines of text to the quickest parser at hand that gets every bit of a float right."""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.silence import SILENCE

# Before 3.1, pandas' default converter gets the last bit of a float wrong, and its exact one takes four times as long.
PANDAS_IS_QUICK = not pd.__version__.startswith(("2.", "3.0."))
_COMMON_GAPS = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "#N/A"]
_BYTES_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Lines:
    """Rows in UTF-8. With a `path`, they are all of that file after its first `skipped` lines."""

    content: NDArray[np.uint8]
    path: Path | None = None
    skipped: int = 0

    def occurrences(self, character: str) -> int:
        return sum(self._by_chunk(character))

    def _by_chunk(self, character: str) -> list[int]:
        starts = range(0, len(self.content), _BYTES_AT_ONCE)
        return [int(np.count_nonzero(self.content[at : at + _BYTES_AT_ONCE] == ord(character))) for at in starts]

    @cached_property
    def _breaks(self) -> list[int]:
        return self._by_chunk("\n")

    @property
    def n_breaks(self) -> int:
        return sum(self._breaks)

    @property
    def n_lines(self) -> int:
        """Without the empty ones at the end."""
        end = self.content[-100:].tobytes()
        return self.n_breaks - end[len(end.rstrip(b"\r\n")) :].count(b"\n") + 1

    @property
    def has_long_line(self) -> bool:
        """Whether some line fills a whole chunk."""
        return not all(self._breaks[:-1])


class Layout(NamedTuple):
    """How the rows are written, and the positions of the columns that are expected to be of each kind.

    `skips` says whether to pass over the spaces after a separator. `words` are texts that no parser converts. Any
    other column is text that might pass for numbers or flags.
    """

    separator: str
    skips: bool
    decimal: str
    width: int
    integers: frozenset[int]
    floats: frozenset[int]
    words: frozenset[int]


def by_pandas(lines: Lines, layout: Layout) -> pd.DataFrame | None:
    """None if the lines are no table. A column that is not of its expected kind comes back as whatever it is."""
    # pandas reads text several times faster where it is not told to, so it is told only where it would convert.
    texts = set(range(layout.width)) - layout.integers - layout.floats - layout.words
    options: dict[str, Any] = {} if PANDAS_IS_QUICK else {"float_precision": "round_trip"}
    options["dtype"] = dict.fromkeys(texts, str)
    options["na_values"] = dict.fromkeys(layout.floats, _COMMON_GAPS)
    with suppress(ValueError), SILENCE:
        frame: pd.DataFrame = pd.read_csv(
            lines.path or io.BytesIO(lines.content.data),
            sep=layout.separator,
            header=None,
            skiprows=lines.skipped,
            compression=None,
            decimal=layout.decimal,
            keep_default_na=False,
            skipinitialspace=layout.skips,
            low_memory=lines.path is not None,  # which lets it share a file among threads
            **options,
        )
        return frame
    return None


def by_arrow(lines: Lines, layout: Layout) -> pd.DataFrame | None:
    """None without pyarrow, or unless every row is full and every column is of its expected kind."""
    # pyarrow cannot pass over spaces, and would close a quotation that is left open.
    if layout.skips or lines.occurrences('"') % 2:
        return None
    with suppress(ImportError, ValueError):
        import pyarrow as pa
        from pyarrow import compute, csv

        schema = pa.schema(
            {str(at): pa.float64() if at in layout.floats else pa.string() for at in range(layout.width)}
        )
        table = csv.read_csv(
            pa.py_buffer(lines.content),
            csv.ReadOptions(column_names=schema.names),
            csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
            csv.ConvertOptions(column_types=schema, null_values=_COMMON_GAPS, decimal_point=layout.decimal),
        )
        if not len(table) or "\n" in str(table.column(layout.width - 1)[-1].as_py()):  # the lines end within a cell
            return None
        for position in layout.integers:
            # Its own reading of integers takes 0x1F for 31.
            if not compute.all(compute.ascii_is_decimal(compute.ascii_ltrim(table.column(position), "-"))).as_py():
                return None
            table = table.set_column(position, str(position), table.column(position).cast(pa.int64()))
        frame: pd.DataFrame = table.to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get)
        return frame.rename(columns=int)
    return None
