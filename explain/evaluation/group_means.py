"""A rate or a mean within each of several sets of rows, ready to give intervals at any level."""

from collections.abc import Callable

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.evaluation.rates import rates
from explain.evaluation.resampling import Estimate
from explain.evaluation.tails import mean_bounds

UNKNOWN = Estimate(np.nan, np.nan, np.nan)
GroupMeans = Callable[[float], list[Estimate]]
"""From the chance that an interval misses, to the figure of each code from 0."""


def group_rates(rows: Predictions, codes: Ints, hits: Flags, among: Flags | None = None) -> GroupMeans:
    bootstrap, size = rows.bootstrap, int(codes.max()) + 1
    kept = slice(None) if among is None else among
    if among is not None and not among.any():
        return lambda _: [UNKNOWN] * size
    units, weight = bootstrap.unit[kept], rows.weight[kept]
    return lambda risk: rates(hits[kept], codes[kept], size, units, weight, widening=bootstrap.widening, risk=risk)


def group_means(rows: Predictions, codes: Ints, values: Floats, events: tuple[float, float] = (0, 0)) -> GroupMeans:
    """`events` is as in `mean_bounds`."""
    return lambda risk: mean_bounds(rows.bootstrap, values, codes, int(codes.max()) + 1, risk=risk, events=events)
