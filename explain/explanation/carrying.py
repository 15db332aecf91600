"""Carry members' SHAP values through the function that combines the members."""

import numpy as np

from explain.arrays import Floats
from explain.models.links import Link

_ORDERS = 8
_BLOCK_CELLS = 500_000


def carried(link: Link, values: Floats, base: Floats, output: Floats) -> tuple[Floats, Floats, Floats]:
    """Values, base and output on the scale of the prediction, from those of the members' sums.

    The features' values are added to `base` one at a time, in a few fixed orders and their reverses, and each is
    credited with its mean step in the prediction. Unlike a slope, a step sees across the flats of an isotonic
    calibration.
    """
    n_rows, n_features, width = values.shape
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(n_features), (_ORDERS, 1)), axis=1)
    orders = np.vstack([orders, orders[:, ::-1]])
    start, end = link(base), link(output)
    credit = np.empty((n_rows, n_features, len(start)))
    each, places = np.arange(len(orders))[:, None], np.argsort(orders, axis=1)
    step = max(1, _BLOCK_CELLS // (orders.size * width))
    for first in range(0, n_rows, step):
        rows = slice(first, first + step)
        levels = link(base + values[rows][:, orders].cumsum(axis=2))
        levels[:, :, -1] = end[rows, None]
        steps = np.diff(levels, axis=2, prepend=np.broadcast_to(start, levels[:, :, :1].shape))
        credit[rows] = steps[:, each, places].mean(axis=1)
    # Rounding must not pass for the effect of a feature that no member uses.
    return credit * values.any(axis=2, keepdims=True), start, end
