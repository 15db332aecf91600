"""As much of the FlatBuffers format as a CatBoost model needs. Fields go by their place in the schema."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Table:
    """The table that the offset at `at` points to."""

    def __init__(self, raw: bytes, at: int) -> None:
        self._raw = raw
        self._start = at + self._number("<I", at)
        self._places = self._start - self._number("<i", self._start)

    def number(self, field: int, code: str, default: int) -> int:
        at = self._find(field)
        return default if at is None else self._number(code, at)

    def table(self, field: int) -> "Table":
        if (at := self._find(field)) is None:
            raise ValueError("a table is absent")
        return Table(self._raw, at)

    def array(self, field: int, dtype: str) -> NDArray[Any]:
        return np.frombuffer(self._raw, dtype, *self._items(field))

    def tables(self, field: int) -> list["Table"]:
        count, start = self._items(field)
        return [Table(self._raw, at) for at in range(start, start + 4 * count, 4)]

    def _items(self, field: int) -> tuple[int, int]:
        """How many a list has, and where they start."""
        if (at := self._find(field)) is None:
            return 0, 0
        at += self._number("<I", at)
        return self._number("<I", at), at + 4

    def _find(self, field: int) -> int | None:
        """A table's list of places opens with two sizes. A field beyond it, or at place 0, was left out."""
        entry = 4 + 2 * field
        place = self._number("<H", self._places + entry) if entry < self._number("<H", self._places) else 0
        return self._start + place if place else None

    def _number(self, code: str, at: int) -> int:
        try:
            return int(struct.unpack_from(code, self._raw, at)[0])
        except struct.error as error:
            raise ValueError("an offset leads outside the buffer") from error
