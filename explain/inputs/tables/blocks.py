"""What a file format hands over: a header, then blocks of cells that have not been interpreted yet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pandas as pd

from explain.arrays import Ints

TEXT: Any = pd.Series([""]).dtype
"""Text has a type of its own from pandas 3 on. Before, astype("str") would spell out the gaps."""

Role = Literal["number", "category", "inferred", "verbatim", "text", "full-text", "duration", "utc"]


@dataclass(frozen=True)
class FileColumn:
    """A column of the file, and what is known of it before reading.

    An inferred column takes whichever type fits all its cells. A verbatim one must print back as it was
    written. Text is exactly what the file stores, and in full text an empty cell is empty text and not a gap.
    Doubt about a column that is not `needed` never stops the reading.
    """

    name: str
    position: int
    role: Role
    categories: tuple[object, ...] = ()
    needed: bool = False
    model_input: bool = False
    unnamed: bool = False

    @property
    def is_untyped_input(self) -> bool:
        """Whether the model may read it, and records nothing of its type."""
        return self.model_input and self.role == "inferred"

    @property
    def is_as_stored(self) -> bool:
        """Whether the model is to have the very values that the file stores."""
        return self.role in ("text", "full-text") or (self.role == "verbatim" and self.model_input)

    @property
    def holds_flags(self) -> bool:
        """Whether its categories are True and False."""
        return bool(self.categories) and all(isinstance(value, bool | np.bool_) for value in self.categories)


@dataclass(frozen=True)
class TextCells:
    """One column of a block, with each distinct text held once.

    A code of -1 is a null. `numbers` holds the texts that the file stores as numbers, by index, which are
    beyond doubt whatever the decimal mark.
    """

    codes: Ints
    texts: list[str]
    numbers: dict[int, float] = field(default_factory=dict)

    @classmethod
    def of(cls, values: "Iterable[object] | pd.Series[Any]") -> "TextCells":
        """Gather cells of any type as text."""
        series = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
        codes, distinct = series.factorize()
        return cls(codes.astype(np.int32), [as_text(value) for value in distinct.tolist()])

    def take(self, rows: Ints) -> "TextCells":
        """Some of the rows, with only their own texts."""
        kept = np.setdiff1d(self.codes[rows], [-1])
        codes = np.where(self.codes[rows] < 0, -1, np.searchsorted(kept, self.codes[rows]))
        numbers = {new: self.numbers[old] for new, old in enumerate(kept.tolist()) if old in self.numbers}
        return TextCells(codes, [self.texts[old] for old in kept], numbers)


def as_text(value: object) -> str:
    """A stored value as a person would type it."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


class QuotedCell(NamedTuple):
    """A cell to quote in a message."""

    place: str
    text: str

    def __str__(self) -> str:
        return repr(self.text if len(self.text) <= 60 else self.text[:57] + "...")


@dataclass(frozen=True)
class Block:
    """Consecutive rows. A column is a Series where the format, or a quick parser, has already typed it.

    `lines` numbers the rows as the user's editor does, and `where` goes before that number in a message.
    `decimal` is the mark with which the quick parser read the floats.
    """

    columns: "Sequence[TextCells | pd.Series[Any]]"
    lines: Ints
    where: str
    decimal: str | None = None

    def take(self, rows: Ints) -> "Block":
        """Some of the rows."""
        columns = [
            cells.take(rows) if isinstance(cells, TextCells) else cells.iloc[rows].reset_index(drop=True)
            for cells in self.columns
        ]
        return replace(self, columns=columns, lines=self.lines[rows])

    def cell(self, row: int, text: str) -> QuotedCell:
        """Locate a cell by its row within the block."""
        return QuotedCell(f"{self.where} {self.lines[row]}", text)


class Source(Protocol):
    """A file whose header has been found."""

    @property
    def header(self) -> list[str]:
        """The column names as written."""

    def blocks(self, columns: Sequence[FileColumn]) -> Iterator[Block]:
        """Read from the first row, giving the cells of `columns` in that order."""
