"""Every row's output at other values of one feature at a time, from one sweep of the trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import frozen, inlined, kernel, signed
from explain.kernels.lanes import unchecked
from explain.kernels.levels import NOBODY, ROOT, Reach, reach_of_donors
from explain.kernels.prediction import scale_up, uses_of
from explain.kernels.routing import Routes, Words, check_width, routes_of, side_taken
from explain.kernels.threads import map_blocks, row_blocks
from explain.kernels.trees import Trees

_MOST_ROWS = 128
_FEWEST_ROWS = 8
_MOST_CHANGES = 2**18
"""Numbers in a block's table of changes: few enough to stay in the processor's cache."""
_MOST_WALKERS = 2**23


class _Walkers(NamedTuple):
    """A queue. Each entry is a row at a node, with one feature freed at the edge down to an earlier node."""

    row: Words
    node: Words
    freed_at: Words
    arrived: Words
    """The entries that are at leaves."""
    own_leaf: Words
    """For each row, and one spare."""


def what_if(
    trees: Trees,
    inputs: Floats,
    donors: Floats,
    features: ArrayLike,
    picks: Ints,
    *,
    uses: Flags | None = None,
    n_jobs: int = 1,
) -> Floats:
    """Raw outputs with one feature at a time taken from donors, shaped (features, rows, picks, outputs).

    Entry `[f, r, j]` is for row `r` with all inputs of `features[f]` taken from `donors[picks[f, r, j]]`.
    `picks` may have one row, for all rows. `uses` is as in `predict`.
    """
    check_width(trees, inputs, donors)
    outputs = np.empty((len(picks), len(inputs), picks.shape[2], len(trees.base)))
    if not outputs.size:
        return outputs
    routes, value, output = routes_of(trees), frozen(trees.value, np.float64), frozen(trees.output, np.int32)
    reach, donor_levels = reach_of_donors(trees, donors, np.asarray(features))
    wanted = np.stack([levels.take(chosen) for levels, chosen in zip(donor_levels, picks, strict=True)])
    wanted, base = frozen(wanted, np.uint32), frozen(trees.base, np.float64)
    scale = np.ones(len(inputs)) if uses is None else scale_up(uses)
    largest = int(np.diff(trees.starts).max(initial=1))
    most_rows = np.clip(_MOST_CHANGES // (len(reach.begins) * len(base)), _FEWEST_ROWS, _MOST_ROWS)

    def run(rows: slice) -> None:
        block = frozen(inputs[rows], np.float64)
        # A row meets each node at most once, and a step writes two entries before it knows if it needs them.
        queue = np.empty((4, len(block) * largest + 2), np.uint32)
        walkers = _Walkers(queue[0], queue[1], queue[2], queue[3], np.empty(len(block) + 1, np.uint32))
        own, changes = np.zeros((len(block), len(base))), np.zeros((len(block), len(reach.begins), len(base)))
        _sweep(routes, value, output, reach, block, uses_of(uses, rows), walkers, own, changes)
        _look_up(reach.begins, own, changes, wanted, base, scale[rows], rows.start, outputs)

    map_blocks(
        run, row_blocks(len(inputs), max(1, min(int(most_rows), _MOST_WALKERS // largest)), n_jobs), n_jobs
    )
    return outputs


@kernel
def _sweep(
    routes: Routes,
    value: Floats,
    output: NDArray[np.int32],
    reach: Reach,
    inputs: Floats,
    uses: Flags,
    walkers: _Walkers,
    own: Floats,
    changes: Floats,
) -> None:
    """Sum each row's own leaves, and mark where each other leaf's difference from them starts and ends."""
    width, n_levels, n_outputs = value.shape[1], changes.shape[1], changes.shape[2]
    table, leaf_value = unchecked(changes), unchecked(value)
    for tree in range(len(output)):
        n_seeing = 0
        for row in range(len(inputs)):
            walkers.row[n_seeing] = row
            walkers.node[n_seeing] = walkers.freed_at[n_seeing] = routes.roots[tree]
            n_seeing += uses[tree, row] if len(uses) else True
        n_arrived = _walk(routes, reach, inputs, walkers, n_seeing)
        for offset in range(width):
            column = output[tree] + offset
            for entry in range(n_seeing):
                own[walkers.row[entry], column] += value[walkers.own_leaf[walkers.row[entry]], offset]
            for arrival in range(n_arrived):
                walker = walkers.arrived[arrival]
                mover, freed_at = walkers.row[walker], walkers.freed_at[walker]
                own_value = leaf_value[walkers.own_leaf[mover] * width + offset]
                change = leaf_value[walkers.node[walker] * width + offset] - own_value
                start = mover * n_levels * n_outputs + column
                for run in range(signed(reach.spans[freed_at, 0]), signed(reach.spans[freed_at, 1])):
                    table[start + reach.runs[run, 0] * n_outputs] += change
                    table[start + reach.runs[run, 1] * n_outputs] -= change


@inlined
def _walk(routes: Routes, reach: Reach, inputs: Floats, walkers: _Walkers, n_queued: int) -> int:
    """Empty the queue, and return how many walkers with a freed feature arrived at leaves.

    A step writes all that it might need and counts only what it does, so no branch depends on the data.
    """
    nodes, words, values, n_inputs = routes.nodes, routes.words, unchecked(inputs), inputs.shape[1]
    rows, at, freed_at = unchecked(walkers.row), unchecked(walkers.node), unchecked(walkers.freed_at)
    arrived, own_leaf, freed = unchecked(walkers.arrived), unchecked(walkers.own_leaf), unchecked(reach.freed)
    walker = n_arrived = 0
    while walker < n_queued:
        row, index, edge = rows[walker], at[walker], freed_at[walker]
        node = nodes[index]
        side = side_taken(node, values[row * n_inputs + node.column], words)
        near, far = node.child[side], node.child[1 - side]
        is_own, is_free, is_split = freed[edge] == ROOT, freed[edge] == node.feature, near != index
        rows[n_queued], at[n_queued], freed_at[n_queued] = row, near, near if is_free else edge
        n_queued += is_split
        rows[n_queued], at[n_queued], freed_at[n_queued] = row, far, far
        n_queued += is_split & (is_own | is_free) & (freed[far] != NOBODY)
        own_leaf[row if is_own else len(inputs)] = index
        arrived[n_arrived] = walker
        n_arrived += not (is_split | is_own)
        walker += 1
    return n_arrived


@kernel
def _look_up(
    begins: Flags,
    own: Floats,
    changes: Floats,
    wanted: Words,
    base: Floats,
    scale: Floats,
    first: int,
    outputs: Floats,
) -> None:
    for row in range(len(own)):
        table, picker = changes[row], first + row if wanted.shape[1] > 1 else 0
        for column in range(len(base)):
            total = 0.0
            for level in range(len(begins)):
                total = table[level, column] + (0.0 if begins[level] else total)
                table[level, column] = (own[row, column] + total) * scale[row] + base[column]
            for feature in range(len(wanted)):
                for pick in range(wanted.shape[2]):
                    outputs[feature, first + row, pick, column] = table[wanted[feature, picker, pick], column]
