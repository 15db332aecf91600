"""Where errors last, neighbouring days are not independent, and must be resampled together."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from explain.arrays import Floats, Ints

_FEWEST_BLOCKS = 12
_FEWEST_PERIODS = 10
_MOST_PERIODS = 2000
_LOST_VARIANCE = 0.1
"""Blocks are made so long that cutting between them hides no more than this share of the variance."""
_MOST_WIDENING = 2.0


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each row's block, and the factor on standard errors for the dependence that is left between blocks."""

    codes: Ints
    widening: float


def choose_blocks(groups: Ints, time: Floats, weight: Floats, errors: Iterable[Floats]) -> Blocks | None:
    """Runs of consecutive groups, long enough for each of the `errors`; None where the groups are independent."""
    groups = np.unique(groups, return_inverse=True)[1]
    period = _periods(groups, time)
    n = int(period.max()) + 1
    if n < _FEWEST_PERIODS:
        return None
    lasting, is_shared = [], False
    for values in errors:
        by_group = np.bincount(groups, weight * (values - np.average(values, weights=weight)))
        by_period = np.bincount(period, by_group)
        is_shared |= bool(by_period @ by_period > (1 + 2 * np.sqrt(2 / n)) * (by_group @ by_group))
        lasting.append(_autocorrelations(by_period))
    # Cutting a series every L periods hides about 2 Σ k rho(k) / L of its long-run variance, 1 + 2 Σ rho(k).
    reach = max(float(2 * (np.arange(1, len(rho) + 1) @ rho) / (1 + 2 * rho.sum())) for rho in lasting)
    length = reach / _LOST_VARIANCE
    if not length and not is_shared:
        return None
    n_blocks = min(n, max(_FEWEST_BLOCKS, int(n / max(length, 1))))
    widening = max(_widening(rho, n / n_blocks) for rho in lasting)
    return Blocks((period * n_blocks // n)[groups], min(widening, _MOST_WIDENING))


def _periods(groups: Ints, time: Floats) -> Ints:
    """Each group's place among the days. A group without a time follows the one before it."""
    is_known = np.isfinite(time)
    counts = np.bincount(groups, is_known)
    middle = np.bincount(groups, np.where(is_known, time, 0)) / np.maximum(counts, 1)
    middle = middle[np.maximum.accumulate(np.where(counts > 0, np.arange(len(counts)), np.argmax(counts > 0)))]
    days, place = np.unique(np.floor(middle), return_inverse=True)
    return np.asarray(place * min(len(days), _MOST_PERIODS) // len(days))


def _autocorrelations(series: Floats) -> Floats:
    """From lag 1, falling steadily; none where the first could be chance."""
    n, squares = len(series), series @ series
    if not squares > 0:
        return np.empty(0)
    rho = np.minimum.accumulate(np.correlate(series, series, "full")[n : n + n // 2] / squares)
    if rho[0] + 1 / n < 1.4 / np.sqrt(n):
        return np.empty(0)
    # A short series understates the first (Kendall), leaves it uncertain, and loses the later ones in noise.
    first = min(0.98, rho[0] + (1 + 4 * rho[0]) / n + 0.4 / np.sqrt(n))
    return np.asarray(np.maximum(np.where(rho > 0.5 / np.sqrt(n), rho, 0), first ** np.arange(1, len(rho) + 1)))


def _widening(rho: Floats, length: float) -> float:
    seen = np.maximum(0, 1 - np.arange(1, len(rho) + 1) / length)
    return float(np.sqrt((1 + 2 * rho.sum()) / (1 + 2 * seen @ rho)))
