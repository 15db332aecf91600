"""The array form in which every kernel receives its trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LEAF = -1


class Trees(NamedTuple):
    """A sum of binary trees over a float64 matrix of model inputs, shaped (rows, inputs).

    A row goes left at a node when:

    - its value is NaN: if `missing_left`;
    - the node has no category set: if `value <= threshold`;
    - the node has one: if bit `int(value)` of the set is on. A value outside the set's words goes right.

    Readers fold each library's casts and comparisons into the inputs and thresholds, so that no kernel knows
    them. Every node is reachable, and comes after its parent. All arrays are C-contiguous.
    """

    starts: NDArray[np.int32]
    """Tree `t` is nodes `starts[t]:starts[t + 1]`, root first."""
    output: NDArray[np.int32]
    """Tree `t` adds its leaf's values to outputs `output[t]:output[t] + value.shape[1]`."""
    left: NDArray[np.int32]
    """Index into the node arrays of all trees, or `LEAF`."""
    right: NDArray[np.int32]
    column: NDArray[np.int32]
    """The input that a node tests; 0 at leaves."""
    threshold: NDArray[np.float64]
    missing_left: NDArray[np.bool_]
    category_set: NDArray[np.int32]
    """The node's row in `category_words`, or -1."""
    category_words: NDArray[np.uint32]
    """Shaped (sets, words): code `c` is bit `c % 32` of word `c // 32`."""
    cover: NDArray[np.float64]
    """Training weight that reached the node. Only the ratio of two siblings is used; 0 and 0 split evenly."""
    value: NDArray[np.float64]
    """Shaped (nodes, width), already scaled so that trees add up. Meaningful at leaves only."""
    owner: NDArray[np.int32]
    """For each input, the feature (source column) that it derives from."""
    base: NDArray[np.float64]
    """For each output, the constant that the trees add to."""
    n_features: int
    offset: NDArray[np.float64] | None = None
    """Shaped (k, outputs): the last k inputs, which no node tests, are multiplied by it and added to the sum."""
