"""The part of a sum that each row brings with it. Every kernel adds it, so that no caller has to."""

from collections.abc import Iterator

import numpy as np

from explain.arrays import Floats
from explain.kernels.trees import Trees


def offset_terms(trees: Trees, inputs: Floats) -> Iterator[tuple[int, Floats]]:
    """For each offset, its feature and what it adds to each row, shaped (rows, outputs)."""
    for place, factors in enumerate(() if trees.offset is None else trees.offset[::-1], start=1):
        yield int(trees.owner[-place]), inputs[:, -place, None] * factors


def before_trees(trees: Trees, inputs: Floats) -> Floats:
    """Each row's sum before any tree has added to it, shaped (rows, outputs)."""
    start = np.broadcast_to(trees.base, (len(inputs), len(trees.base)))
    return sum((term for _, term in offset_terms(trees, inputs)), start)
