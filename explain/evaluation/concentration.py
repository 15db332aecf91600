"""Short conditions for the rows in which some quantity is concentrated."""

import numpy as np

from explain.arrays import Flags, Floats
from explain.evaluation.boxes import MISSING, N_BINS, Binned, Box, tightened

_WORTH_A_CONDITION = 1.1


def densest_box(binned: Binned, values: Floats, weight: Floats, *, most_conditions: int, smallest: int) -> Box:
    """Greedily, the box with the largest total times mean of `values`; empty if none beats all rows together.

    For a flag, that is coverage times precision. Rows of zero weight are left out.
    """
    box: Box = {}
    best = float(_merit(np.array([[weight @ values], [weight.sum()], [smallest]]), smallest)[0])
    # The extra steps may narrow a condition that is already there.
    for _ in range(most_conditions + 2):
        inside = binned.inside(box) & (weight > 0)
        parts = (weight * values)[inside], weight[inside], None
        axes = range(len(binned.axes)) if len(box) < most_conditions else box
        options = []
        for axis in axes:
            codes = binned.codes[inside, axis]
            totals = np.array([np.bincount(codes, part, N_BINS) for part in parts], dtype=float)
            sets = _candidate_sets(totals, int(binned.sizes[axis]), is_ordered=bool(binned.is_ordered[axis]))
            merits = _merit(totals @ sets.T, smallest)
            options.append((float(merits.max()), axis, sets[merits.argmax()]))
        merit, axis, passes = max(options, key=lambda option: option[0], default=(0.0, 0, inside))
        if not merit > _WORTH_A_CONDITION * best:
            break
        box, best = tightened(box, axis, passes), merit
    return box


def _merit(totals: Floats, smallest: int) -> Floats:
    total, weight, count = totals
    return np.where((count >= smallest) & (total > 0), total**2 / np.maximum(weight, 1e-300), 0)


def _candidate_sets(totals: Floats, size: int, *, is_ordered: bool) -> Flags:
    """Every range of bins, or the categories from the densest down; with and without any missing values."""
    bins = np.arange(N_BINS)
    if is_ordered:
        first, stop = np.triu_indices(size + 1, 1)
        # Ranges that are open at one end come first, to win ties.
        order = np.argsort((first > 0) * 1 + (stop < size), kind="stable")
        sets = (bins >= first[order, None]) & (bins < stop[order, None])
    else:
        density = np.where(totals[1] > 0, totals[0] / np.maximum(totals[1], 1e-300), -np.inf)[:size]
        rank = np.append(np.argsort(np.argsort(-density, kind="stable")), np.full(N_BINS - size, N_BINS))
        sets = rank <= np.arange(size)[:, None]
    is_missing = bins == MISSING
    return np.vstack([sets, sets | is_missing, is_missing]) if totals[2, MISSING] else np.asarray(sets)
