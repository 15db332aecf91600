"""Intervals from resampling whole groups of rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtrit

from explain.arrays import Floats, Ints
from explain.evaluation.blocks import Blocks

N_DRAWS = 1000
FEWEST_GROUPS = 10
"""With fewer groups, figures are given but no difference is claimed."""
_MOST_CLUSTERS = 500


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. The bounds are NaN where the data cannot give any."""

    value: float
    low: float
    high: float


class Bootstrap:
    """Weighted totals over the rows, first as observed and then under each redraw of the groups.

    Any figure that is a function of totals can so be computed for all draws at once, along axis 0. The same
    groups and seed give the same draws, which pairs the figures of two models.

    Attributes
    ----------
    unit
        Each row's independent unit: its block where there are `blocks`, or else its group.
    cluster
        The units, numbered from zero; many are bundled. These are what is drawn.
    widening
        The factor for a standard error that is computed from units or clusters.
    """

    def __init__(self, groups: Ints, weight: Floats, seed: int, blocks: Blocks | None = None) -> None:
        self.n_groups = int(np.count_nonzero(np.bincount(groups)))
        self.unit, self.widening = (groups, 1.0) if blocks is None else (blocks.codes, blocks.widening)
        present = np.flatnonzero(np.bincount(self.unit))
        self.n_units = len(present)
        self.n_blocks = 0 if blocks is None else self.n_units
        # Random bundles of independent units are independent too, and keep the cost flat on large data.
        self.n_clusters = min(self.n_units, _MOST_CLUSTERS)
        cluster_of = np.zeros(self.unit.max() + 1, dtype=np.intp)
        cluster_of[present] = np.random.default_rng([seed, 1]).permutation(self.n_units) % self.n_clusters
        self.cluster: Ints = cluster_of[self.unit]
        self.weight = weight
        self._seed = seed

    @property
    def supports_claims(self) -> bool:
        return self.n_groups >= FEWEST_GROUPS

    @cached_property
    def draws(self) -> Floats:
        """How often each cluster is counted, shaped (1 + draws, clusters)."""
        size = self.n_clusters
        picks = np.random.default_rng([self._seed, 2]).integers(size, size=(1 + N_DRAWS, size))
        picks[0] = np.arange(size)
        picks += np.arange(1 + N_DRAWS)[:, None] * size
        return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)

    def cluster_totals(self, values: Floats | Ints | float, codes: Ints | int = 0, size: int = 1) -> Floats:
        """Totals shaped (clusters, size), each row adding to the cell that `codes` names."""
        cells = np.bincount(self.cluster * size + codes, self.weight * values, self.n_clusters * size)
        return cells.reshape(self.n_clusters, size).astype(float)

    def totals(self, values: Floats | Ints | float, codes: Ints, size: int) -> Floats:
        return self.draws @ self.cluster_totals(values, codes, size)

    def mean(self, values: Floats | Ints) -> Floats:
        return self.means_of(self.cluster_totals(values))[:, 0]

    def means_of(self, cluster_totals: Floats) -> Floats:
        return ratio(self.draws @ cluster_totals, self._row_counts)

    def estimate(self, drawn: Floats) -> Estimate:
        """Summarise one figure's draws with percentiles, widened for the number of groups (Hesterberg)."""
        usable = drawn[1:][np.isfinite(drawn[1:])]
        if self.n_clusters < 2 or len(usable) < N_DRAWS / 2:
            return Estimate(float(drawn[0]), np.nan, np.nan)
        n = self.n_clusters
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
        low, high = np.quantile(usable, [tail, 1 - tail])
        if self.widening > 1:
            low, high = drawn[0] + self.widening * (np.array([low, high]) - drawn[0])
        return Estimate(float(drawn[0]), float(min(low, drawn[0])), float(max(high, drawn[0])))

    def sign(self, estimate: Estimate) -> int:
        """1 or -1 where the interval supports a claim that the figure is above or below zero, else 0."""
        return int(estimate.low > 0) - int(estimate.high < 0) if self.supports_claims else 0

    @cached_property
    def _row_counts(self) -> Floats:
        return self.draws @ self.cluster_totals(1.0)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """A quotient that is NaN, without a warning, where nothing was counted."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))
