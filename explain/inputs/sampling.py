"""Seeded samples of rows."""

from dataclasses import dataclass

import numpy as np

from explain.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of `total` rows. `weight` undoes the oversampling of rare classes."""

    positions: Ints
    weight: Floats
    total: int


def spread_sample(n_rows: int, size: int, seed: int) -> Ints:
    """Positions of a seeded simple sample, in order; all of them where there are no more than `size`."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng([seed, 3]).choice(n_rows, size, replace=False))


def stratified_sample(strata: Ints, size: int, seed: int) -> tuple[Ints, Floats]:
    """Positions of about `size` rows in which no stratum is swamped, and weights that restore the shares."""
    counts = np.bincount(strata)
    floor = max(1, size // (10 * int(np.count_nonzero(counts))))
    quota = np.minimum(counts, np.maximum(np.round(counts * size / len(strata)).astype(int), floor))
    chosen = [
        np.flatnonzero(strata == stratum)[spread_sample(counts[stratum], quota[stratum], seed + int(stratum))]
        for stratum in np.flatnonzero(counts)
    ]
    positions = np.sort(np.concatenate(chosen))
    weight = counts[strata[positions]] / quota[strata[positions]]
    return positions, weight / weight.mean()
