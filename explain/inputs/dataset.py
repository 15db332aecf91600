"""A table with the roles of its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with their outcomes (class positions or target values, NaN where unknown), groups and weights."""

    frame: pd.DataFrame
    outcomes: Floats
    groups: Ints
    weight: Floats
    time: Floats | None = None
    """In days; see `Timeline`."""

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def has_outcome(self) -> Flags:
        """The rows that can be judged. One of zero weight is as good as absent."""
        return np.asarray(~np.isnan(self.outcomes[:, 0]) & (self.weight > 0))

    def take(self, positions: Ints) -> "Dataset":
        time = None if self.time is None else self.time[positions]
        return Dataset(
            self.frame.iloc[positions], self.outcomes[positions], self.groups[positions], self.weight[positions], time
        )
