"""How far curves rise and fall."""

import numpy as np

from explain.arrays import Floats
from explain.kernels.compiled import frozen, kernel


def swings(curves: Floats) -> Floats:
    """For each row of (curves, points), the largest rise and the largest fall from any point to a later one."""
    found = np.empty((len(curves), 2))
    _scan(frozen(curves, np.float64), found)
    return found


@kernel
def _scan(curves: Floats, found: Floats) -> None:
    for row in range(len(curves)):
        lowest = highest = curves[row, 0]
        rise = fall = 0.0
        for point in range(1, curves.shape[1]):
            value = curves[row, point]
            lowest, highest = value if value < lowest else lowest, value if value > highest else highest
            rise = value - lowest if value - lowest > rise else rise
            fall = highest - value if highest - value > fall else fall
        found[row, 0], found[row, 1] = rise, fall
