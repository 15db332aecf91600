"""The best yes-or-no question on binned rows, by the fall in squared error."""

from dataclasses import dataclass

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.boxes import MISSING, N_BINS, Binned, Box, tightened
from explain.inputs.bins import SMALLEST_SHOWN

_SCREENING_LEAVES = 16


@dataclass(frozen=True, eq=False)
class Split:
    gains: Floats
    """What the best question on each axis gains."""
    axis: int
    passes: Flags

    @property
    def gain(self) -> float:
        return float(self.gains[self.axis])

    def sides(self, box: Box) -> tuple[Box, Box]:
        return tightened(box, self.axis, self.passes), tightened(box, self.axis, ~self.passes)


def best_split(binned: Binned, targets: Floats, weight: Floats, box: Box, n_real: int) -> Split | None:
    """None if no question leaves enough of the first `n_real` rows on either side."""
    if not binned.axes:
        return None
    columns = [
        ((np.arange(len(weight)) < n_real) & (weight > 0)).astype(float),
        weight,
        *(weight * column for column in targets.T),
    ]
    cells = np.stack([binned.sums(column, box) for column in columns], axis=-1)
    whole = cells[0].sum(axis=0)
    if whole[0] < 2 * SMALLEST_SHOWN:
        return None
    cells[..., 2:] -= cells[..., 1:2] * whole[2:] / whole[1]
    order = _orders(binned, cells)
    below = np.cumsum(np.take_along_axis(cells, order[..., None], axis=1), axis=1)
    sides = np.stack([below, below + cells[:, MISSING, None]], axis=1)
    is_allowed = np.minimum(sides[..., 0], whole[0] - sides[..., 0]) >= SMALLEST_SHOWN
    balance = np.where(is_allowed, sides[..., 1] * (whole[1] - sides[..., 1]) / whole[1], np.inf)
    gains = np.square(sides[..., 2:]).sum(axis=-1) / balance
    axis, with_missing, last = np.unravel_index(gains.argmax(), gains.shape)
    if gains.max() <= 1e-12 * whole[1]:
        return None
    passes = np.zeros(N_BINS, dtype=bool)
    passes[order[axis, : last + 1]] = True
    if cells[axis, MISSING, 1] > 0:
        passes[MISSING] = with_missing
    if not binned.is_ordered[axis]:
        # Categories that do not occur here go with the longer list, so that they need not be named.
        is_absent = cells[axis, :MISSING, 1] == 0
        passes[:MISSING][is_absent] = passes[:MISSING][~is_absent].mean() > 0.5
    return Split(gains.max(axis=(1, 2)), int(axis), passes)


def grow(
    binned: Binned, targets: Floats, weight: Floats, n_real: int, *, n_leaves: int, max_conditions: int
) -> tuple[list[Box], list[Split]]:
    """The leaves and the splits of a tree that always takes the best split next."""
    leaves: list[tuple[Box, Split | None]] = []
    made: list[Split] = []
    new: tuple[Box, ...] = ({},)
    while True:
        for box in new:
            split = best_split(binned, targets, weight, box, n_real)
            leaves.append((box, split if split and len({*box, split.axis}) <= max_conditions else None))
        leaves.sort(key=lambda leaf: leaf[1].gain if leaf[1] else 0)
        box, split = leaves[-1]
        if split is None or len(leaves) >= n_leaves:
            return [box for box, _ in leaves], made
        leaves.pop()
        made.append(split)
        new = split.sides(box)


def telling_axes(binned: Binned, targets: Floats, weight: Floats, count: int) -> Ints:
    """The axes that a small tree asks about, then those that were the best alternatives."""
    chosen, offered = np.zeros(len(binned.axes)), np.zeros(len(binned.axes))
    for split in grow(binned, targets, weight, len(weight), n_leaves=_SCREENING_LEAVES, max_conditions=count)[1]:
        chosen[split.axis] += split.gain
        offered += split.gains
    return np.sort(np.lexsort((-offered, -chosen))[:count])


def _orders(binned: Binned, cells: Floats) -> Ints:
    """For each axis, its bins in the order in which to cut them: categories by their most varied target."""
    order = np.tile(np.arange(MISSING), (len(cells), 1))
    for axis in np.flatnonzero(~binned.is_ordered):
        sums, weight = cells[axis, :MISSING, 2:], np.maximum(cells[axis, :MISSING, 1:2], 1e-300)
        order[axis] = np.argsort((sums / weight)[:, (sums**2 / weight).sum(axis=0).argmax()], kind="stable")
    return order
