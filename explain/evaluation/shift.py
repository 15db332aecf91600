"""Has a column's distribution moved between two sets of rows?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from explain.arrays import Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.inputs.columns import Column

MISSING, NEW = 0, 1
_BINS = 10
_MOST_CATEGORIES = 20
_NOTABLE_PSI = 0.1
_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Shift:
    """The population stability index, and the chance of so large a gap without any shift: NaN if untested."""

    psi: float
    p_value: float

    def is_clear(self, n_tests: int) -> bool:
        return self.p_value * n_tests < _FALSE_ALARMS

    def is_notable(self, n_tests: int) -> bool:
        return self.is_clear(n_tests) and self.psi >= _NOTABLE_PSI


def shift_bins(trained: Column, points: Floats) -> Ints:
    """Training's tenths, or its commonest values, numbered after `MISSING` and a `NEW` category."""
    if trained.kind == "category":
        places = np.minimum(np.argsort(np.argsort(-trained.counts, kind="stable")), _MOST_CATEGORIES)
        known = np.append(places + 2, NEW)[np.nan_to_num(points, nan=-1).astype(np.intp)]
        codes = np.full(len(points), 2) if trained.is_free_text else known
    else:
        few = len(trained.finite_points) <= _BINS
        edges = trained.finite_points if few else np.unique(trained.quantiles(np.arange(1, _BINS) / _BINS))
        # A value that fills a tenth stands alone, so that a move to either side of it shows.
        alone = edges[few | (trained.counts[np.searchsorted(trained.points, edges)] >= trained.counts.sum() / _BINS)]
        codes = 2 + np.searchsorted(np.union1d(edges, np.nextafter(alone, -np.inf)), points)
    return np.where(np.isnan(points), MISSING, codes)


def shift(
    then: Predictions, now: Predictions, bins: tuple[Ints, Ints], *, is_ordered: bool, skip: tuple[int, ...] = ()
) -> Shift:
    """Compare the shares of the `shift_bins`, but for those in `skip`.

    The test is of each bin's share and of each running total, with errors from the spread between groups.
    """
    size = max(int(codes.max()) for codes in bins) + 1
    sides = then, now
    totals = [rows.bootstrap.cluster_totals(1.0, codes, size) for rows, codes in zip(sides, bins, strict=True)]
    used = np.flatnonzero((totals[0].any(axis=0) | totals[1].any(axis=0)) & ~np.isin(np.arange(size), skip))
    totals = [part[:, used] for part in totals]
    if not all(part.any() for part in totals):
        return Shift(np.nan, np.nan)
    counts = [rows.weight.sum() ** 2 / np.square(rows.weight).sum() for rows in sides]
    before, after = (part.sum(axis=0) / part.sum() for part in totals)
    # An empty bin holds half a row, since the index is infinite at zero.
    floored = [np.where(shares > 0, shares, 0.5 / max(counts)) for shares in (before, after)]
    psi = float((floored[1] - floored[0]) @ np.log(floored[1] / floored[0]))
    if not all(rows.bootstrap.supports_claims for rows in sides):
        return Shift(psi, np.nan)
    if is_ordered:
        totals = [np.hstack([part, part.cumsum(axis=1)[:, 1:-2]]) for part in totals]
    return Shift(psi, _p_value(totals, len(used), counts))


def _p_value(totals: list[Floats], n_bins: int, counts: list[float]) -> float:
    shares, spread = [], np.zeros(totals[0].shape[1])
    for part in totals:
        sizes = part[:, :n_bins].sum(axis=1, keepdims=True)
        shares.append(part.sum(axis=0) / sizes.sum())
        spread += np.square(part - shares[-1] * sizes).sum(axis=0) / sizes.sum() ** 2 * len(part) / (len(part) - 1)
    pooled = np.average(shares, axis=0, weights=counts)
    # A side with no rows in a bin shows no spread there, yet it has at least that of independent rows.
    spread = np.maximum(spread, pooled * (1 - pooled) * sum(1 / count for count in counts))
    gaps = np.maximum(np.abs(shares[1] - shares[0]) - sum(0.5 / count for count in counts), 0)
    largest = np.nan_to_num(ratio(gaps, np.sqrt(spread))).max()
    return float(min(1, 2 * len(gaps) * stdtr(min(map(len, totals)) - 1, -largest)))
