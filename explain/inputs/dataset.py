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
    costs: Floats | None = None
    """What a miss and a false alarm cost, shaped (rows, 2), where that differs by row."""

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def has_outcome(self) -> Flags:
        """The rows that can be judged. One of zero weight is as good as absent."""
        return np.asarray(~np.isnan(self.outcomes[:, 0]) & (self.weight > 0))

    def take(self, positions: Ints) -> "Dataset":
        given = {name: values for name, values in vars(self).items() if name != "frame" and values is not None}
        return Dataset(self.frame.iloc[positions], **{name: values[positions] for name, values in given.items()})
