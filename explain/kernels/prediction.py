"""Send rows down the trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Flags, Floats
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.lanes import EVERY_LANE, NARROW, WIDE, load, load_narrow, spread_narrow, store, unchecked
from explain.kernels.lookup import MOST_CHUNKED, gather, look_up
from explain.kernels.patterns import MOST_TESTS, Patterns, lists_leaves, pattern_of, patterns_of
from explain.kernels.routing import Routes, Words, check_width, end_of, mark_rights, routes_of, side_taken
from explain.kernels.threads import map_blocks, row_blocks, useful_threads
from explain.kernels.trees import Trees

_BATCH = 512
"""Rows that go through a tree together."""
_MASK_VECTORS = _BATCH // WIDE // NARROW
_MOST_CELLS = 2**17
"""In a block's inputs and sums."""
_SMALL_TREE = 160
"""Up to this many nodes, testing all of them in vectors is quicker than following each row's path."""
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
        totals = aligned_zeros(sums.shape[1], columns.shape[1])
        reached, moving, places = aligned_zeros(3, _BATCH, dtype=np.uint32)
        masks = aligned_zeros(MOST_TESTS + _SMALL_TREE, _BATCH // WIDE, dtype=np.uint32)
        scratch = _Scratch(reached, moving, masks[:MOST_TESTS], masks[MOST_TESTS:], places, np.zeros(MOST_CHUNKED))
        seen = _NO_USES if uses is None else frozen(uses[:, rows], np.bool_)
        _walk(routes, patterns, value, output, columns, seen, scratch, totals, ends[rows])
        sums[rows] = totals[:, : block.shape[1]].T

    fitting = _MOST_CELLS // (inputs.shape[1] + sums.shape[1])
    map_blocks(run, row_blocks(len(inputs), max(_BATCH, fitting), n_jobs), n_jobs)


def _nanoseconds_per_row(trees: Trees) -> float:
    return min(0.035 * len(trees.left), 10.0 * len(trees.output))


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
    """Fill `ends` if it has columns, else add to `sums`, which is shaped (outputs, padded rows)."""
    reached, width, leaf_value = scratch.reached, value.shape[1], unchecked(value)
    for first in range(0, len(ends), _BATCH):
        n_rows = len(ends[first : first + _BATCH])
        n_blocks = (n_rows + WIDE - 1) // WIDE
        for tree in range(len(output)):
            root, stop = signed(routes.roots[tree]), end_of(routes, tree)
            if n_rows >= WIDE and lists_leaves(patterns, tree, stop - root):
                for bit in range(signed(patterns.counts[tree])):
                    _mark(routes, patterns.tests[tree, bit], columns, first, scratch.bits[bit, :n_blocks])
                places = patterns.leaves[root : root + (1 << signed(patterns.counts[tree]))]
            elif n_rows >= WIDE and stop - root <= _SMALL_TREE:
                _test_every_split(routes, root, stop, columns, first, n_blocks, scratch)
                places = scratch.leaves[: (stop - root + 1) // 2]
            else:
                places = scratch.leaves[:0]
                _follow_paths(routes, root, columns, first, n_rows, scratch)
            for block in range(n_blocks if len(places) else 0):
                store(reached, block, pattern_of(scratch.bits, _bits_for(len(places)), block))
            if 0 < len(places) <= MOST_CHUNKED and not len(uses) and not ends.shape[1]:
                _add_listed(value, places, first // WIDE, n_blocks, scratch, sums[output[tree] :])
                continue
            for block in range(n_blocks if len(places) else 0):
                store(reached, block, gather(places, load(reached, block)))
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
            found = look_up(scratch.values, len(places), load(scratch.reached, block))
            store(total, first + block, load(total, first + block) + found)


@inlined
def _mark(routes: Routes, index: int, columns: Floats, first: int, masks: Words) -> None:
    node = routes.nodes[index]
    mark_rights(node, columns, (node.column * columns.shape[1] + first) // WIDE, 1, routes.words, masks)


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
    """List the leaves, and pass the masks of the rows down to them, hundreds of rows in a step."""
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
        _mark(routes, index, columns, first, arrive[right, :n_blocks])
        for vector in range(_MASK_VECTORS):
            turning = load_narrow(here, vector) & load_narrow(arrive[right], vector)
            store(arrive[right], vector, turning)
            store(arrive[left], vector, load_narrow(here, vector) ^ turning)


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
