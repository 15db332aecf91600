"""The columns of the user's tables, described by the values known to occur."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError, suggestion
from explain.inputs.columns import Column, describe
from explain.inputs.linked import Linkage
from explain.inputs.overlap import shared_rows
from explain.inputs.sampling import spread_sample
from explain.inputs.schema import ColumnSchema
from explain.inputs.structure import lookup

MOST_REFERENCE_ROWS = 50_000


class KnownColumns:
    """The model's features, by the training rows and the judged ones; other columns, by the judged ones alone."""

    def __init__(
        self,
        schema: Sequence[ColumnSchema],
        frame: pd.DataFrame,
        train: pd.DataFrame | None = None,
        seed: int = 0,
        linkage: Linkage | None = None,
    ) -> None:
        self.linkage = Linkage() if linkage is None else linkage
        self.features = tuple(entry.name for entry in schema)
        self._kinds = {entry.name: entry.kind for entry in schema}
        self._frame, self._train, self._seed = frame, train, seed
        self._described: dict[str, Column] = {}

    @cached_property
    def reference(self) -> pd.DataFrame:
        """The features of the training rows and the judged ones."""
        size = int(np.clip(5_000_000 // max(1, len(self.features)), 2_000, MOST_REFERENCE_ROWS))
        frames = [
            frame.iloc[spread_sample(len(frame), size, self._seed)][list(self.features)]
            for frame in (self._train, self._frame)
            if frame is not None
        ]
        if len(frames) == 2:
            # A row that is in both must not count twice, or a rare value would pass for a common one.
            frames[1] = frames[1][~shared_rows(frames[1], frames[0], self.features)]
        return pd.concat(frames, ignore_index=True)

    def describe(self, name: str) -> Column:
        if name not in self._described:
            series = lookup(self.reference if name in self._kinds else self._frame, name)
            self._described[name] = describe(name, series, categorical=self._kinds.get(name) == "category")
        return self._described[name]

    def describe_other(self, name: str, series: "pd.Series[Any]") -> Column:
        """Describe values that came apart from the table, so that `name` can be worded like a column."""
        return self._described.setdefault(name, describe(name, series))

    def points(self, frame: pd.DataFrame, name: str) -> Floats:
        return self.describe(name).to_points(lookup(frame, name))

    def feature_name(self, feature: object) -> str:
        """Validate a feature given by name, or by position where the data has no names.

        A linked column stands for the feature that it belongs to.
        """
        if (name := self.linkage.owner(str(feature))) in self._kinds:
            return name
        inputs = self.linkage.inputs or self.features
        if isinstance(feature, int | np.integer) and 0 <= feature < len(inputs):
            return self.linkage.owner(inputs[feature])
        raise InputError(f"The model does not use a column {feature!r}. {suggestion(feature, self.features)}")

    def feature_names(self, features: Iterable[object]) -> tuple[str, ...]:
        """Validate several features, or one that is given alone."""
        return tuple(dict.fromkeys(map(self.feature_name, [features] if isinstance(features, str | int) else features)))
