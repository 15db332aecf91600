"""The binary JSON in which XGBoost hands over a model, read without a Python step per node or per field."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Ints

_FORMATS = {"i": ">b", "U": ">B", "I": ">h", "l": ">i", "L": ">q", "d": ">f", "D": ">d"}
_NUMBERS = {ord(marker): struct.Struct(code) for marker, code in _FORMATS.items()}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_STRING, _OBJECT, _OBJECT_END, _TYPED = b"S{}$"
_LONGEST_RUN = 4096
_COUNT = 9  # the bytes of a length: its marker and an int64
_KEY_END = 16  # enough of a key's last bytes to tell it from the others


def key(name: str) -> bytes:
    """How an object's key is written."""
    return b"L" + len(name).to_bytes(8, "big") + name.encode()


def parse(raw: bytes, at: int = 0) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends. Raises ValueError or IndexError if it is cut short."""
    marker = raw[at]
    if (number := _NUMBERS.get(marker)) is not None:
        if at + number.size >= len(raw):
            raise ValueError("the document is cut short")
        return number.unpack_from(raw, at + 1)[0], at + 1 + number.size
    if marker == _STRING:
        return _text(raw, at + 1)
    if marker == _OBJECT:
        fields, at = {}, at + 1
        while raw[at] != _OBJECT_END:
            name, at = _text(raw, at)
            fields[name], at = parse(raw, at)
        return fields, at + 1
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    if raw[at + 1] == _TYPED:
        count, start = parse(raw, at + 4)
        values = np.frombuffer(raw, _NUMBERS[raw[at + 2]].format, count, start)
        return values, start + values.nbytes
    return _items(raw, *parse(raw, at + 2))


def _items(raw: bytes, count: int, at: int) -> tuple[list[Any], int]:
    """A list with a marker on each item. A run of like numbers is read in one step."""
    items: list[Any] = []
    while len(items) < count:
        if (number := _NUMBERS.get(raw[at])) is None:
            item, at = parse(raw, at)
            items.append(item)
            continue
        step = 1 + number.size
        markers = raw[at : at + step * min(count - len(items), _LONGEST_RUN) : step]
        run = len(markers) - len(markers.lstrip(markers[:1]))
        items += np.frombuffer(raw, [("marker", "u1"), ("value", number.format)], run, at)["value"].tolist()
        at += run * step
    return items, at


def _text(raw: bytes, at: int) -> tuple[str, int]:
    length, start = parse(raw, at)
    return raw[start : start + length].decode(), start + length


class Fields:
    """The typed arrays of a run of like objects, found all at once by the bytes that open them."""

    def __init__(self, raw: bytes, start: int, end: int) -> None:
        single = np.frombuffer(raw, np.uint8)
        found = np.flatnonzero(single[start : end - _COUNT] == _TYPED) + start
        self._raw, self._opens = raw, found[(single[found - 1] == ord("[")) & (single[found + 2] == ord("#"))] - 1
        self._keys = _at_every_byte(raw, f"S{_KEY_END}")[self._opens - _KEY_END]

    def joined(self, name: str) -> tuple[NDArray[Any], Ints]:
        """Every object's array of that name, which has at least seven letters, end to end; and their lengths."""
        opens = self._opens[self._keys == key(name)[-_KEY_END:]]
        if not len(opens):
            return np.zeros(0, np.int32), np.zeros(0, np.int64)
        dtype = np.dtype(_NUMBERS[self._raw[opens[0] + 2]].format)
        sizes, starts = _at_every_byte(self._raw, ">i8")[opens + 5].astype(np.int64), opens + 4 + _COUNT
        spans = zip(starts.tolist(), (starts + sizes * dtype.itemsize).tolist(), strict=True) if sizes.any() else ()
        raw = self._raw
        values = np.frombuffer(b"".join([raw[start:end] for start, end in spans]), dtype)
        return values.astype(dtype.newbyteorder("=")), sizes


def _at_every_byte(raw: bytes, dtype: str) -> NDArray[Any]:
    """The value that starts at each byte."""
    return np.ndarray(len(raw) - np.dtype(dtype).itemsize + 1, dtype, raw, strides=(1,))
