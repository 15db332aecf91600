"""Send rows down the trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Flags, Floats
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.lanes import EVERY_LANE, NARROW, WIDE, gather, load, load_narrow, spread_narrow, store, unchecked
from explain.kernels.offsets import before_trees
from explain.kernels.patterns import pattern_of
from explain.kernels.routing import Routes, Words, check_width, end_of, mark_rights, routes_of, side_taken
from explain.kernels.threads import map_blocks, row_blocks
from explain.kernels.trees import Trees

_BATCH = 512
"""Rows that go through a tree together."""
_MASK_VECTORS = _BATCH // WIDE // NARROW
_MOST_CELLS = 2**17
"""In a block's inputs and sums."""
_SMALL_TREE = 160
"""Up to this many nodes, testing all of them in vectors is quicker than following each row's path."""
_LEAF_BITS = (_SMALL_TREE // 2).bit_length()
_NO_USES = frozen(np.empty((0, 0)), np.bool_)


class _Scratch(NamedTuple):
    reached: Words
    """(batch,): each row's node or, at first in a small tree, its leaf's place in a list."""
    moving: Words
    """(batch,): the rows that are still on their way."""
    bits: Words
    """(bits, blocks): masks of the rows whose place has each bit on."""
    arrive: Words
    """(nodes, blocks): masks of the rows that come to each node of a small tree."""
    leaves: Words
    values: Floats
    """Those leaves, and their values for one output."""


def predict(trees: Trees, inputs: Floats, *, uses: Flags | None = None, n_jobs: int = 1) -> Floats:
    """The raw output for each row, shaped (rows, outputs).

    With `uses`, shaped (trees, rows), a row sees only its own trees and their sum is scaled up to the size of
    the whole ensemble. A row with no tree gets NaN.
    """
    sums = np.empty((len(inputs), len(trees.base)))
    _walk_blocks(trees, inputs, uses, sums, np.empty((len(inputs), 0), np.int32), n_jobs)
    return (sums if uses is None else sums * scale_up(uses)[:, None]) + before_trees(trees, inputs)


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

    def run(rows: slice) -> None:
        block = inputs[rows].T
        # An odd number of vectors, or all the columns would compete for the same cache lines.
        columns = aligned_zeros(len(block), (-(-block.shape[1] // WIDE) | 1) * WIDE)
        columns[:, : block.shape[1]] = block
        totals = aligned_zeros(sums.shape[1], columns.shape[1])
        reached, moving, places = aligned_zeros(3, _BATCH, dtype=np.uint32)
        masks = aligned_zeros(_LEAF_BITS + _SMALL_TREE, _BATCH // WIDE, dtype=np.uint32)
        scratch = _Scratch(reached, moving, masks[:_LEAF_BITS], masks[_LEAF_BITS:], places, np.zeros(_SMALL_TREE))
        seen = _NO_USES if uses is None else frozen(uses[:, rows], np.bool_)
        _walk(routes, value, output, columns, seen, scratch, totals, ends[rows])
        sums[rows] = totals[:, : block.shape[1]].T

    fitting = _MOST_CELLS // (inputs.shape[1] + sums.shape[1])
    map_blocks(run, row_blocks(len(inputs), max(_BATCH, fitting), n_jobs), n_jobs)


@kernel
def _walk(
    routes: Routes,
    value: Floats,
    output: NDArray[np.int32],
    columns: Floats,
    uses: Flags,
    scratch: _Scratch,
    sums: Floats,
    ends: NDArray[np.int32],
) -> None:
    """Fill `ends` if it has columns, else add to `sums`, which is shaped (outputs, padded rows)."""
    reached, width, leaf_value = scratch.reached, value.shape[1], unchecked(value)
    for tree in range(len(output)):
        root, stop = signed(routes.roots[tree]), end_of(routes, tree)
        for first in range(0, len(ends), _BATCH):
            n_rows = len(ends[first : first + _BATCH])
            n_blocks = (n_rows + WIDE - 1) // WIDE
            if n_rows >= WIDE and stop - root <= _SMALL_TREE:
                listed = scratch.leaves[: (stop - root + 1) // 2]
                _test_every_split(routes, root, stop, columns, first, n_blocks, scratch)
                if not len(uses) and not ends.shape[1]:
                    _add_listed(value, listed, first // WIDE, n_blocks, scratch, sums[output[tree] :])
                    continue
                for block in range(n_blocks):
                    store(reached, block, gather(listed, load(reached, block)))
            else:
                _follow_paths(routes, root, columns, first, n_rows, scratch)
            if ends.shape[1]:
                for row in range(n_rows):
                    ends[first + row, tree] = reached[row]
                continue
            for offset in range(width):
                total = unchecked(sums[output[tree] + offset, first:])
                for row in range(n_rows):
                    added = leaf_value[reached[row] * width + offset]
                    total[row] += added * uses[tree, first + row] if len(uses) else added


@inlined
def _add_listed(value: Floats, places: Words, first: int, n_blocks: int, scratch: _Scratch, sums: Floats) -> None:
    for offset in range(value.shape[1]):
        total = sums[offset]
        for place in range(len(places)):
            scratch.values[place] = value[places[place], offset]
        for block in range(n_blocks):
            found = gather(scratch.values, load(scratch.reached, block))
            store(total, first + block, load(total, first + block) + found)


@inlined
def _bits_for(n_places: int) -> int:
    n_bits = 0
    while 1 << n_bits < n_places:
        n_bits += 1
    return n_bits


@inlined
def _test_every_split(
    routes: Routes, root: int, stop: int, columns: Floats, first: int, n_blocks: int, scratch: _Scratch
) -> None:
    """List the leaves, and find each row's place in the list by passing masks of the rows down the tree."""
    arrive, bits, n_bits, n_leaves = scratch.arrive, scratch.bits, _bits_for((stop - root + 1) // 2), 0
    for vector in range(_MASK_VECTORS):
        store(arrive, vector, spread_narrow(np.uint32(EVERY_LANE)))
    for vector in range(n_bits * _MASK_VECTORS):
        store(bits, vector, spread_narrow(np.uint32(0)))
    for index in range(root, stop):
        here, node = arrive[index - root], routes.nodes[index]
        left, right = node.child[0] - root, node.child[1] - root
        if left == right:
            for bit in range(n_bits):
                for vector in range(_MASK_VECTORS):
                    marked = load_narrow(here, vector) & -(n_leaves >> bit & 1)
                    store(bits[bit], vector, load_narrow(bits[bit], vector) | marked)
            scratch.leaves[n_leaves] = index
            n_leaves += 1
            continue
        start = (node.column * columns.shape[1] + first) // WIDE
        mark_rights(node, columns, start, 1, routes.words, arrive[right, :n_blocks])
        for vector in range(_MASK_VECTORS):
            turning = load_narrow(here, vector) & load_narrow(arrive[right], vector)
            store(arrive[right], vector, turning)
            store(arrive[left], vector, load_narrow(here, vector) ^ turning)
    for block in range(n_blocks):
        store(scratch.reached, block, pattern_of(bits, n_bits, block))


@inlined
def _follow_paths(routes: Routes, root: int, columns: Floats, first: int, n_rows: int, scratch: _Scratch) -> None:
    """The rows take one step each in turn, so that their loads overlap and no branch depends on the data."""
    values, stride = unchecked(columns[0, first:]), columns.shape[1]
    at, moving, n_moving = unchecked(scratch.reached), unchecked(scratch.moving), n_rows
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
