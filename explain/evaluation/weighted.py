"""Statistics that give what repeating each row by its weight would."""

import numpy as np

from explain.arrays import Floats

_ROUNDING = 1e-10


def weighted_quantile(values: Floats, weight: Floats, share: float) -> float:
    """The smallest value that has at least `share` of the weight at or below it."""
    order = np.argsort(values)
    reached = np.cumsum(weight[order])
    return float(values[order[np.searchsorted(reached, (share - _ROUNDING) * reached[-1])]])


def weighted_quantiles(columns: Floats, weight: Floats, shares: tuple[float, ...]) -> Floats:
    """One quantile of each column. A single share serves them all."""
    each = np.broadcast_to(shares, columns.shape[1])
    return np.array([weighted_quantile(column, weight, share) for column, share in zip(columns.T, each, strict=True)])
