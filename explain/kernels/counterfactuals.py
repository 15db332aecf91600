"""One row's prediction for every combination of values of one or two features."""

from typing import NamedTuple

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import kernel
from explain.kernels.trees import LEAF, Trees


class Sides(NamedTuple):
    """Which way each node sends the options of its feature, all features' options being numbered in one run."""

    first_left: Flags
    """Where the feature's first option goes."""
    starts: Ints
    """Node `n` changes sides at options `changes[starts[n]:starts[n + 1]]`, in rising order."""
    changes: Ints


def option_grids(
    trees: Trees, sides: Sides, inputs: Floats, chosen_before: Ints, pairs: Ints, spans: Ints
) -> Floats:
    """Raw outputs, shaped (cells, outputs), for one grid after another in row-major order.

    Grid `g` varies the features `pairs[g]`, of which the second may be -1, over the chosen options from
    `spans[g, i, 0]` up to `spans[g, i, 1]`. These are counted by `chosen_before`, which gives for each option
    the number of chosen ones before it.
    """
    lengths = spans[..., 1] - spans[..., 0]
    offsets = np.append(0, np.cumsum(lengths.prod(axis=1)))
    cells = np.zeros((offsets[-1], len(trees.base)))
    cells[offsets[:-1]] = trees.base
    # Each waiting entry holds options that the one being followed has given up.
    stack = np.empty((lengths.sum(axis=1).max() + 1, 5), dtype=np.intp)
    last_tested = np.full(trees.n_features + 1, -1)
    _mark_corners(trees, sides, inputs, chosen_before, pairs, spans, offsets, stack, last_tested, cells)
    for start, (height, width) in zip(offsets.tolist(), lengths.tolist(), strict=False):
        grid = cells[start : start + height * width].reshape(height, width, -1)
        np.add.accumulate(grid, axis=0, out=grid)
        np.add.accumulate(grid, axis=1, out=grid)
    return cells


@kernel
def _mark_corners(
    trees: Trees,
    sides: Sides,
    inputs: Floats,
    chosen_before: Ints,
    pairs: Ints,
    spans: Ints,
    offsets: Ints,
    stack: Ints,
    last_tested: Ints,
    cells: Floats,
) -> None:
    """Each leaf holds on a rectangle of a grid, and is added at its corners, to be spread by running sums."""
    for tree in range(len(trees.output)):
        own = trees.starts[tree]
        while trees.left[own] != LEAF:
            last_tested[trees.owner[trees.column[own]]] = tree
            own = _follow(trees, own, inputs[trees.column[own]])
        for grid in range(len(pairs)):
            one, other = pairs[grid, 0], pairs[grid, 1]
            top, bottom, first, last = (
                spans[grid, 0, 0],
                spans[grid, 0, 1],
                spans[grid, 1, 0],
                spans[grid, 1, 1],
            )
            stack[0, 0] = trees.starts[tree] if tree in (last_tested[one], last_tested[other]) else own
            stack[0, 1], stack[0, 2], stack[0, 3], stack[0, 4] = top, bottom, first, last
            waiting = 1
            while waiting:
                waiting -= 1
                node = stack[waiting, 0]
                while trees.left[node] != LEAF:
                    feature = trees.owner[trees.column[node]]
                    if feature != one and feature != other:
                        node = _follow(trees, node, inputs[trees.column[node]])
                        continue
                    low, is_left = 1 if feature == one else 3, sides.first_left[node]
                    for change in range(sides.starts[node], sides.starts[node + 1]):
                        cut = chosen_before[sides.changes[change]]
                        if cut >= stack[waiting, low + 1]:
                            break
                        if cut > stack[waiting, low]:
                            for field in range(1, 5):
                                stack[waiting + 1, field] = stack[waiting, field]
                            stack[waiting, 0] = trees.left[node] if is_left else trees.right[node]
                            stack[waiting, low + 1] = stack[waiting + 1, low] = cut
                            waiting += 1
                        is_left = not is_left
                    node = trees.left[node] if is_left else trees.right[node]
                for corner in range(4):
                    row, column = stack[waiting, 1 + corner // 2], stack[waiting, 3 + corner % 2]
                    if row < bottom and column < last:
                        cell = offsets[grid] + (row - top) * (last - first) + column - first
                        sign = -1.0 if 0 < corner < 3 else 1.0
                        for output in range(trees.value.shape[1]):
                            cells[cell, trees.output[tree] + output] += sign * trees.value[node, output]


@kernel
def _follow(trees: Trees, node: int, value: float) -> int:
    is_left = value <= trees.threshold[node]
    if np.isnan(value):
        is_left = trees.missing_left[node]
    elif (row := trees.category_set[node]) >= 0:
        is_coded = -1 < value < 32 * trees.category_words.shape[1]
        is_left = is_coded and (trees.category_words[row, int(value) // 32] >> (int(value) % 32)) & 1 == 1
    return trees.left[node] if is_left else trees.right[node]  # type: ignore[no-any-return]
