"""A set of rows with their outcomes, scores, groups and weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain.analyses.resampling import Bootstrap
from explain.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of data. `truth` and `scores` have one column per output of the task; an unknown outcome is NaN.

    `weight` is 1 except in a sample, where it undoes the oversampling of rare classes. `uses` says which trees
    never saw each row, where the scores are out-of-bag ones.
    """

    frame: pd.DataFrame
    truth: Floats
    scores: Floats
    groups: Ints
    weight: Floats
    seed: int
    uses: Flags | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.groups, self.weight, self.seed)

    @cached_property
    def has_outcome(self) -> Flags:
        return np.asarray(~np.isnan(self.truth[:, 0]))

    def take(self, positions: Ints, weight: Floats | None = None) -> "Rows":
        return Rows(
            self.frame.iloc[positions],
            self.truth[positions],
            self.scores[positions],
            self.groups[positions],
            self.weight[positions] if weight is None else weight,
            self.seed,
            None if self.uses is None else self.uses[:, positions],
        )

    def where(self, keep: Flags) -> "Rows":
        return self if keep.all() else self.take(np.flatnonzero(keep))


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
