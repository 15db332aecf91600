"""One row's prediction for every combination of values of one or two features."""

from typing import NamedTuple

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import frozen, kernel, signed
from explain.kernels.offsets import before_trees
from explain.kernels.routing import Routes, check_width, routes_of, side_taken
from explain.kernels.trees import Trees


class Sides(NamedTuple):
    """Which way each node sends its feature's options. All features' options are numbered in one run."""

    first_left: Flags
    """Where the feature's first option goes."""
    starts: Ints
    """Node `n` changes sides at options `changes[starts[n]:starts[n + 1]]`, in rising order."""
    changes: Ints


def option_grids(trees: Trees, sides: Sides, inputs: Floats, chosen_before: Ints, pairs: Ints, spans: Ints) -> Floats:
    """Raw outputs, shaped (cells, outputs), for one grid after another in row-major order.

    Grid `g` varies the features `pairs[g]`, of which the second may be -1, over the chosen options from
    `spans[g, i, 0]` up to `spans[g, i, 1]`. These are counted by `chosen_before`, which gives for each option
    the number of chosen ones before it.
    """
    check_width(trees, inputs[None])
    lengths = spans[..., 1] - spans[..., 0]
    offsets = np.append(0, np.cumsum(lengths.prod(axis=1)))
    cells = np.zeros((offsets[-1], len(trees.base)))
    cells[offsets[:-1]] = before_trees(trees, inputs[None])
    # Each waiting entry holds options that the one being followed has given up.
    stack = np.empty((lengths.sum(axis=1).max() + 1, 5), dtype=np.intp)
    grids = frozen(np.column_stack([offsets[:-1], spans.reshape(-1, 4), pairs]), np.intp)
    forest = routes_of(trees), frozen(trees.output, np.int32), frozen(trees.value, np.float64)
    scratch = stack, np.full(trees.n_features + 1, -1), cells
    _mark_corners(*forest, sides, frozen(inputs, np.float64), frozen(chosen_before, np.intp), grids, *scratch)
    for start, (height, width) in zip(offsets.tolist(), lengths.tolist(), strict=False):
        grid = cells[start : start + height * width].reshape(height, width, -1)
        np.add.accumulate(grid, axis=0, out=grid)
        np.add.accumulate(grid, axis=1, out=grid)
    return cells


@kernel
def _mark_corners(
    routes: Routes,
    first_output: Ints,
    values: Floats,
    sides: Sides,
    inputs: Floats,
    chosen_before: Ints,
    grids: Ints,
    stack: Ints,
    last_tested: Ints,
    cells: Floats,
) -> None:
    """Each leaf holds on a rectangle of a grid, and is added at its corners, to be spread by running sums."""
    nodes = routes.nodes
    for tree in range(len(routes.roots)):
        root = own = signed(routes.roots[tree])
        while nodes[own].child[0] != own:
            last_tested[nodes[own].feature] = tree
            own = signed(nodes[own].child[side_taken(nodes[own], inputs[nodes[own].column], routes.words)])
        for grid in range(len(grids)):
            top, bottom, first, last = grids[grid, 1], grids[grid, 2], grids[grid, 3], grids[grid, 4]
            one, other = grids[grid, 5], grids[grid, 6]
            stack[0, 0] = root if last_tested[one] == tree or last_tested[other] == tree else own
            stack[0, 1], stack[0, 2], stack[0, 3], stack[0, 4] = top, bottom, first, last
            waiting = 1
            while waiting:
                waiting -= 1
                at = stack[waiting, 0]
                while nodes[at].child[0] != at:
                    node = nodes[at]
                    if node.feature != one and node.feature != other:
                        at = signed(node.child[side_taken(node, inputs[node.column], routes.words)])
                        continue
                    low, side = 1 if node.feature == one else 3, 0 if sides.first_left[at] else 1
                    for change in range(sides.starts[at], sides.starts[at + 1]):
                        cut = chosen_before[sides.changes[change]]
                        if cut >= stack[waiting, low + 1]:
                            break
                        if cut > stack[waiting, low]:
                            for field in range(1, 5):
                                stack[waiting + 1, field] = stack[waiting, field]
                            stack[waiting, 0] = node.child[side]
                            stack[waiting, low + 1] = stack[waiting + 1, low] = cut
                            waiting += 1
                        side = 1 - side
                    at = signed(node.child[side])
                for corner in range(4):
                    row, column = stack[waiting, 1 + corner // 2], stack[waiting, 3 + corner % 2]
                    if row < bottom and column < last:
                        cell = grids[grid, 0] + (row - top) * (last - first) + column - first
                        sign = -1.0 if 0 < corner < 3 else 1.0
                        for output in range(values.shape[1]):
                            cells[cell, first_output[tree] + output] += sign * values[at, output]
