"""Find the columns that LightGBM's stored labels belong to.

A model lists the labels of its pandas categories in column order, but not which columns they were. Those that it
splits as categories need not be the same: ordered or unlisted ones are split as numbers, and integers can be listed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats

Labels = tuple[object, ...]

_HINT = 1e-6
"""What the model alone suggests counts only between columns that the data cannot tell apart."""


def candidates(stored: Sequence[Labels], ranges: Sequence[str], data: Any) -> list[list[int]]:
    """For each list of labels, the columns that it fits best. `ranges` are the model's `feature_infos`."""
    frame = data if isinstance(data, pd.DataFrame) and data.shape[1] == len(ranges) else None
    if frame is not None:
        typed = [at for at, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)]
        if len(typed) == len(stored):  # LightGBM's own rule
            return [[at] for at in typed]
    fit = np.full((len(stored), len(ranges)), -np.inf)
    counts = np.array([len(labels) for labels in stored])
    for at, seen in enumerate(ranges):
        is_numeric = seen.startswith("[")
        ends = np.array([0] if seen == "none" else seen.strip("[]").split(":"), np.float64)
        # Whatever the labels were, the model saw their codes. It lists a missing category as -1.
        if (ends == ends.round()).all() and ends.min() >= (0 if is_numeric else -1):
            possible = np.flatnonzero(ends.max() < counts)
            is_likely = (ends.min() == 0) & (ends.max() == counts - 1) if is_numeric else seen != "none"
            fit[possible, at] = (np.full(len(stored), _HINT) * is_likely)[possible]
            if frame is not None and len(possible):
                values = pd.Index(frame.iloc[:, at].dropna().unique())
                fit[possible, at] += [_evidence(values, stored[each], ends.max()) for each in possible.tolist()]
    total = _best_before(fit) + fit + _best_before(fit[::-1, ::-1])[::-1, ::-1]
    return [np.flatnonzero(np.isfinite(row) & (row >= row.max() - _HINT / 2)).tolist() for row in total]


def _evidence(values: "pd.Index[Any]", labels: Labels, highest: float) -> float:
    """How much better a column's distinct values pass for the labels than for numbers that the model saw as such."""
    if values.empty:
        return float(values.dtype.kind not in "biuf") / 2
    as_labels = float(values.astype(object).isin(labels).mean())
    if values.dtype.kind not in "biuf":
        return 1 + as_labels
    if all(isinstance(label, str) for label in labels):
        return -np.inf
    numbers = values.to_numpy(np.float64)
    return as_labels - float(((numbers >= 0) & (numbers <= highest)).mean())


def _best_before(fit: Floats) -> Floats:
    """For each list and column, the best total of the earlier lists in earlier columns."""
    best = np.zeros(fit.shape)
    for row in range(1, len(fit)):
        best[row] = np.append(-np.inf, np.maximum.accumulate(best[row - 1] + fit[row - 1])[:-1])
    return best
