"""How far curves rise and fall."""

import numpy as np

from explain.arrays import Floats, Ints
from explain.kernels.compiled import frozen, kernel
from explain.kernels.lanes import WIDE, in_lanes, load, select, spread, store
from explain.kernels.routing import Words


def swings(curves: Floats) -> Floats:
    """For each row of (curves, points): the largest rise and fall from any point to a later one, and the net change."""
    n_points = curves.shape[1]
    return np.asarray(swings_in_lanes(in_lanes(curves), np.arange(n_points), np.array([n_points]))[0, : len(curves)])


def swings_in_lanes(points: Floats, order: Ints | Words, ends: Ints) -> Floats:
    """From (blocks, points, WIDE) to (curves, padded rows, 3). Each curve visits the next run of `order`."""
    found = np.empty((len(ends), 3, len(points) * WIDE))
    _scan(frozen(points, np.float64), frozen(order, np.uint32), frozen(ends, np.int64), found)
    return found.transpose(0, 2, 1)


@kernel
def _scan(points: Floats, order: Words, ends: Ints, found: Floats) -> None:
    for block in range(len(points)):
        values, start = points[block], 0
        for curve in range(len(ends)):
            first = value = lowest = highest = load(values, order[start])
            rise = fall = spread(0.0)
            for step in range(start + 1, ends[curve]):
                value = load(values, order[step])
                lowest, highest = select(value < lowest, value, lowest), select(highest < value, value, highest)
                rise = select(rise < value - lowest, value - lowest, rise)
                fall = select(fall < highest - value, highest - value, fall)
            store(found[curve, 0], block, rise)
            store(found[curve, 1], block, fall)
            store(found[curve, 2], block, value - first)
            start = ends[curve]
