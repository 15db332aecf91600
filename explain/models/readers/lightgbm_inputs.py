"""The columns and categories that a LightGBM model takes.

A model lists the labels of its pandas categories in column order, but not which columns they were. Those that it
splits as categories need not be the same: ordered or unlisted ones are split as numbers, and integers can be listed.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError, listing
from explain.models.readers.coding import CategoryCodes, Coding
from explain.models.readers.inputs import NUMBER, ExpectedColumn, Inputs
from explain.models.readers.lightgbm_stored import StoredBooster

Labels = tuple[object, ...]

_ZERO = float(np.float32(1e-35))
_HINT = 1e-6
"""What the model alone suggests counts only between columns that the data cannot tell apart."""


class LightGBMInputs(Inputs):
    def __init__(self, stored: StoredBooster) -> None:
        super().__init__(stored.estimator)
        self._stored = stored

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        names = tuple(self._stored.header["feature_names"].split(" "))
        return None if all(name == f"Column_{at}" for at, name in enumerate(names)) else names

    def spelling(self, name: str) -> str:
        return name.replace(" ", "_")

    @property
    def width(self) -> int:
        return int(self._stored.booster.num_feature())

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        recoded, doubtful = self._recoded(data)
        columns = [NUMBER] * self.width
        for at in self._split_as_categories:
            columns[at] = ExpectedColumn("category", dtype="code")
        for at in doubtful:
            columns[at] = ExpectedColumn()
        for at, labels in recoded.items():
            columns[at] = ExpectedColumn("category", labels, "category")
        return columns

    @property
    def _ranges(self) -> list[str]:
        """What the model saw in each column: "[lowest:highest]", a list of category codes, or "none"."""
        return self._stored.header["feature_infos"].split(" ")

    @cached_property
    def _split_as_categories(self) -> list[int]:
        declared = {int(at) for at in re.findall(r"(?:^|,)(\d+)(?=,|$)", self._stored.parameter("categorical_feature"))}
        return [at for at, seen in enumerate(self._ranges) if at in declared or (seen[0] != "[" and seen != "none")]

    def _recoded(self, data: Any) -> tuple[dict[int, tuple[object, ...]], set[int]]:
        """The labels of the columns that were pandas categories, and the columns of which that cannot be told."""
        stored = [tuple(labels) for labels in self._stored.booster.pandas_categorical or ()]
        recoded, doubtful = {}, set()
        for labels, found in zip(stored, _candidates(stored, self._ranges, data) if stored else (), strict=True):
            # Labels that are their own codes change nothing, wherever they are put.
            if len(found) == 1 or (found and data is not None and labels == tuple(range(len(labels)))):
                recoded[found[0]] = labels
            elif found and isinstance(data, pd.DataFrame):
                raise InputError(
                    f"This LightGBM model does not say which of {listing(data.columns[found])} had the categories "
                    f"{listing(labels)}. Pass the columns that were pandas categories in training as such."
                )
            else:
                doubtful |= set(found or range(self.width))
        return recoded, doubtful

    def coding(self, data: Any, zero_is_missing: tuple[int, ...]) -> Coding:
        recoded = self._recoded(data)[0] if isinstance(data, pd.DataFrame) else {}
        return Coding(
            single=getattr(getattr(data, "dtype", None), "kind", "f") != "f",  # only float arrays keep their type
            labels={column: CategoryCodes(pd.Index(labels)) for column, labels in recoded.items()},
            truncated=tuple(column for column in self._split_as_categories if column not in recoded),
            tiny=_ZERO,
            zero_is_missing=zero_is_missing,
        )


def _candidates(stored: Sequence[Labels], ranges: Sequence[str], data: Any) -> list[list[int]]:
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
