"""The two inner loops of a search for rules, over rows coded as bins."""

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import kernel


def histogram(codes: NDArray[np.uint8], gains: Floats, rows: Ints, n_bins: int) -> Floats:
    """Over the given rows, totals of the positive gains and of the negative ones' sizes: (axes, bins, 2).

    `codes` is (rows, axes).
    """
    totals = np.zeros((codes.shape[1], n_bins, 2))
    _histogram(codes, gains, rows, totals)
    return totals


def best_sets(gains: Floats, sizes: Ints, is_ordered: Flags, penalty: float) -> tuple[Flags, Floats]:
    """For each axis, the bins with the highest total gain, and that gain less `penalty` for each bound.

    `gains` is (axes, bins). On an ordered axis the first `sizes[axis]` bins can only pass as one range.
    The last bin holds the missing values.
    """
    passes, best = np.zeros(gains.shape, dtype=bool), np.zeros(len(gains))
    _best_sets(gains, sizes, is_ordered, penalty, passes, best)
    return passes, best


@kernel
def _histogram(codes: NDArray[np.uint8], gains: Floats, rows: Ints, totals: Floats) -> None:
    for place in range(len(rows)):
        row = np.uintp(rows[place])  # unsigned, which spares the test for an index from the end
        side, size = np.uintp(gains[row] < 0), abs(gains[row])
        for axis in range(codes.shape[1]):
            totals[axis, codes[row, axis], side] += size


@kernel
def _best_sets(gains: Floats, sizes: Ints, is_ordered: Flags, penalty: float, passes: Flags, best: Floats) -> None:
    last = gains.shape[1] - 1
    for axis in range(len(gains)):
        size, total = sizes[axis], -penalty
        if is_ordered[axis]:
            # The best range that ends at each bin either goes on from the one before, or starts afresh.
            running, start, first, stop = 0.0, 0, 0, 0
            for code in range(size):
                if running < -penalty:
                    running, start = -penalty, code
                running += gains[axis, code]
                closed = running - (penalty if code < size - 1 or start == 0 else 0.0)
                if closed > total:
                    total, first, stop = closed, start, code + 1
            for code in range(first, stop):
                passes[axis, code] = True
        else:
            balance = 0
            for code in range(size):
                balance += int(gains[axis, code] > 0) - int(gains[axis, code] < 0)
            # A category is named only if it earns its place; the others follow the majority.
            for code in range(size):
                if gains[axis, code] > (-penalty if balance > 0 else penalty) / 8:
                    passes[axis, code] = True
                    total += gains[axis, code]
        if gains[axis, last] > 0:
            passes[axis, last] = True
            total += gains[axis, last]
        best[axis] = total
