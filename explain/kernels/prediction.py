"""Send rows down the trees."""

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Flags, Floats
from explain.kernels.compiled import frozen, inlined, kernel
from explain.kernels.lanes import unchecked
from explain.kernels.routing import Routes, Words, check_width, routes_of, side_taken
from explain.kernels.threads import map_blocks, row_blocks
from explain.kernels.trees import Trees

_BLOCK_ROWS = 16_384
_WALKERS = 512


def predict(trees: Trees, inputs: Floats, *, uses: Flags | None = None, n_jobs: int = 1) -> Floats:
    """The raw output for each row, shaped (rows, outputs).

    With `uses`, shaped (trees, rows), a row sees only its own trees and their sum is scaled up to the size of
    the whole ensemble. A row with no tree gets NaN.
    """
    sums = np.zeros((len(inputs), len(trees.base)))
    _walk_blocks(trees, inputs, uses, sums, np.empty((len(inputs), 0), np.int32), n_jobs)
    return (sums if uses is None else sums * scale_up(uses)[:, None]) + trees.base


def leaves(trees: Trees, inputs: Floats, *, n_jobs: int = 1) -> NDArray[np.int32]:
    """The node at which each row ends in each tree, shaped (rows, trees)."""
    ends = np.empty((len(inputs), len(trees.output)), np.int32)
    _walk_blocks(trees, inputs, None, np.empty((len(inputs), 0)), ends, n_jobs)
    return ends


def scale_up(uses: Flags) -> Floats:
    """For each row, the factor that makes its trees stand for all trees."""
    counts = uses.sum(axis=0)
    return np.asarray(len(uses) / np.where(counts > 0, counts, np.nan))


def uses_of(uses: Flags | None, rows: slice) -> Flags:
    """Some rows' part of `uses`, as kernels take it: empty when every row sees every tree."""
    return frozen(np.empty((0, 0)) if uses is None else uses[:, rows], np.bool_)


def _walk_blocks(
    trees: Trees, inputs: Floats, uses: Flags | None, sums: Floats, ends: NDArray[np.int32], n_jobs: int
) -> None:
    check_width(trees, inputs)
    routes, value, output = routes_of(trees), frozen(trees.value, np.float64), frozen(trees.output, np.int32)

    def run(rows: slice) -> None:
        block, scratch = frozen(inputs[rows], np.float64), np.empty((2, _WALKERS), np.uint32)
        _walk(routes, value, output, block, uses_of(uses, rows), scratch, sums[rows], ends[rows])

    map_blocks(run, row_blocks(len(inputs), _BLOCK_ROWS, n_jobs), n_jobs)


@kernel
def _walk(
    routes: Routes,
    value: Floats,
    output: NDArray[np.int32],
    inputs: Floats,
    uses: Flags,
    scratch: Words,
    sums: Floats,
    ends: NDArray[np.int32],
) -> None:
    """Fill `ends` if it has columns, else `sums`."""
    reached, width, n_outputs = scratch[0], value.shape[1], sums.shape[1]
    for first in range(0, len(inputs), _WALKERS):
        block = inputs[first : first + _WALKERS]
        for tree in range(len(output)):
            descend(routes, tree, block, reached, scratch[1])
            if ends.shape[1]:
                for row in range(len(block)):
                    ends[first + row, tree] = reached[row]
                continue
            for offset in range(width):
                total, leaf_value = unchecked(sums), unchecked(value)
                start = first * n_outputs + output[tree] + offset
                for row in range(len(block)):
                    added = leaf_value[reached[row] * width + offset]
                    total[start + row * n_outputs] += added * uses[tree, first + row] if len(uses) else added


@inlined
def descend(routes: Routes, tree: int, inputs: Floats, reached: Words, scratch: Words) -> None:
    """Put each row's leaf in `reached`.

    The rows take one step each in turn, so that their loads overlap and no branch depends on the data.
    """
    nodes, words, values, n_inputs = routes.nodes, routes.words, unchecked(inputs), inputs.shape[1]
    at, moving = unchecked(reached), unchecked(scratch)
    root, n_moving = nodes[routes.roots[tree]], 0
    for row in range(len(inputs)):
        side = side_taken(root, values[row * n_inputs + root.column], words)
        at[row], moving[n_moving] = root.child[side], row
        n_moving += root.goes_on[side]
    while n_moving:
        count, n_moving = n_moving, 0
        for turn in range(count):
            mover = moving[turn]
            node = nodes[at[mover]]
            side = side_taken(node, values[mover * n_inputs + node.column], words)
            at[mover], moving[n_moving] = node.child[side], mover
            n_moving += node.goes_on[side]
