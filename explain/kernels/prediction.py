"""Send rows down the trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Flags, Floats
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.lanes import WIDE, gather, load, select, spread, store, unchecked
from explain.kernels.patterns import Patterns, lists_leaves, pattern_of, patterns_of
from explain.kernels.routing import Routes, Words, check_width, end_of, routes_of, rows_going_left, side_taken
from explain.kernels.threads import map_blocks, row_blocks, useful_threads
from explain.kernels.trees import Trees

_BATCH = 512
"""Rows that go through a tree together."""
_MOST_INPUTS = 2**17
_SMALL_TREE = 5 * WIDE
"""Up to this many nodes, testing all of them in vectors is quicker than following each row's path."""
_NO_USES = frozen(np.empty((0, 0)), np.bool_)


class _Scratch(NamedTuple):
    reached: Words
    """(batch,): each row's node."""
    listed: Words
    """(batch,): the rows that are still moving, or a small tree's splits."""
    below: Words
    """(nodes, WIDE): the leaf that each row would end in from each node of a small tree."""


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


def _walk_blocks(
    trees: Trees, inputs: Floats, uses: Flags | None, sums: Floats, ends: NDArray[np.int32], n_jobs: int
) -> None:
    check_width(trees, inputs)
    if uses is not None and uses.shape != (len(trees.output), len(inputs)):
        raise ValueError(f"uses must be shaped (trees, rows), not {uses.shape}.")
    routes, value, output = routes_of(trees), frozen(trees.value, np.float64), frozen(trees.output, np.int32)
    patterns, n_jobs = patterns_of(trees), useful_threads(n_jobs, len(inputs) * _nanoseconds_per_row(trees))

    def run(rows: slice) -> None:
        block = inputs[rows].T
        # An odd number of vectors, or all the columns would compete for the same cache lines.
        columns = aligned_zeros(len(block), (-(-block.shape[1] // WIDE) | 1) * WIDE)
        columns[:, : block.shape[1]] = block
        memory = aligned_zeros(2 * _BATCH + _SMALL_TREE * WIDE, dtype=np.uint32)
        scratch = _Scratch(memory[:_BATCH], memory[_BATCH : 2 * _BATCH], memory[2 * _BATCH :])
        seen = _NO_USES if uses is None else frozen(uses[:, rows], np.bool_)
        _walk(routes, patterns, value, output, columns, seen, scratch, sums[rows], ends[rows])

    map_blocks(run, row_blocks(len(inputs), max(_BATCH, _MOST_INPUTS // inputs.shape[1]), n_jobs), n_jobs)


def _nanoseconds_per_row(trees: Trees) -> float:
    return min(0.06 * len(trees.left), 10.0 * len(trees.output))


@kernel
def _walk(
    routes: Routes,
    patterns: Patterns,
    value: Floats,
    output: NDArray[np.int32],
    columns: Floats,
    uses: Flags,
    scratch: _Scratch,
    sums: Floats,
    ends: NDArray[np.int32],
) -> None:
    """Fill `ends` if it has columns, else `sums`."""
    reached, width, n_outputs = scratch.reached, value.shape[1], sums.shape[1]
    total, leaf_value = unchecked(sums), unchecked(value)
    for first in range(0, len(sums), _BATCH):
        n_rows = len(sums[first : first + _BATCH])
        for tree in range(len(output)):
            root, stop = signed(routes.roots[tree]), end_of(routes, tree)
            if lists_leaves(patterns, tree, stop - root) and n_rows >= WIDE:
                _look_up_leaves(routes, patterns, tree, columns, first, n_rows, reached)
            elif stop - root <= _SMALL_TREE and n_rows >= WIDE:
                _test_every_split(routes, root, stop, columns, first, n_rows, scratch)
            else:
                _follow_paths(routes, root, columns, first, n_rows, scratch)
            if ends.shape[1]:
                for row in range(n_rows):
                    ends[first + row, tree] = reached[row]
                continue
            for offset in range(width):
                start = first * n_outputs + output[tree] + offset
                for row in range(n_rows):
                    added = leaf_value[reached[row] * width + offset]
                    total[start + row * n_outputs] += added * uses[tree, first + row] if len(uses) else added


@inlined
def _look_up_leaves(
    routes: Routes, patterns: Patterns, tree: int, columns: Floats, first: int, n_rows: int, reached: Words
) -> None:
    for block in range((n_rows + WIDE - 1) // WIDE):
        pattern = pattern_of(routes, patterns, tree, columns, first // WIDE + block, columns.shape[1] // WIDE)
        store(reached, block, gather(patterns.leaves[routes.roots[tree] :], pattern))


@inlined
def _test_every_split(
    routes: Routes, root: int, stop: int, columns: Floats, first: int, n_rows: int, scratch: _Scratch
) -> None:
    below, splits, n_splits = scratch.below, unchecked(scratch.listed), 0
    for index in range(stop - 1, root - 1, -1):
        store(below, index - root, spread(np.uint32(index)))
        splits[n_splits] = index
        n_splits += routes.nodes[index].child[0] != index
    n_vectors = columns.shape[1] // WIDE
    for block in range((n_rows + WIDE - 1) // WIDE):
        for split in range(n_splits):
            node = routes.nodes[splits[split]]
            left = rows_going_left(node, load(columns, node.column * n_vectors + first // WIDE + block), routes.words)
            leaf = select(left, load(below, node.child[0] - root), load(below, node.child[1] - root))
            store(below, splits[split] - root, leaf)
        store(scratch.reached, block, load(below, 0))


@inlined
def _follow_paths(routes: Routes, root: int, columns: Floats, first: int, n_rows: int, scratch: _Scratch) -> None:
    """The rows take one step each in turn, so that their loads overlap and no branch depends on the data."""
    values, stride = unchecked(columns[0, first:]), columns.shape[1]
    at, moving, n_moving = unchecked(scratch.reached), unchecked(scratch.listed), n_rows
    for row in range(n_rows):
        at[row], moving[row] = root, row
    while n_moving:
        count, n_moving = n_moving, 0
        for turn in range(count):
            mover = moving[turn]
            node = routes.nodes[at[mover]]
            side = side_taken(node, values[node.column * stride + mover], routes.words)
            at[mover], moving[n_moving] = node.child[side], mover
            n_moving += node.goes_on[side]
