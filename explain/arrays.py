"""The array types that pass between layers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def packed(flags: Flags, n_bits: int = 32) -> NDArray[Any]:
    """Each row of flags as words of `n_bits`, the first flag in the lowest bit."""
    padded = np.hstack([flags, np.zeros((len(flags), -flags.shape[1] % n_bits), np.bool_)])
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view(f"<u{n_bits // 8}")


def in_order(parts: Iterable[tuple[Ints, Floats]]) -> Floats:
    """Join arrays along their first axis, each given with the places of its rows."""
    places, values = zip(*parts, strict=True)
    return values[0] if len(values) == 1 else np.concatenate(values)[np.argsort(np.concatenate(places))]
