"""The columns and categories that a CatBoost model takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from explain.models.readers.inputs import NUMBER, ExpectedColumn, Inputs

_NO_SUCH_LABEL = "\x01no such label\x01"
_LABELS_AT_ONCE = 2_000


class CatBoostInputs(Inputs):
    @cached_property
    def names(self) -> tuple[str, ...] | None:
        names = tuple(self.estimator.feature_names_)
        return None if all(name in (str(at), "") for at, name in enumerate(names)) else names

    @property
    def width(self) -> int:
        return len(self.estimator.feature_names_)

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        model = self.estimator
        columns = [NUMBER] * self.width
        for at in model.get_cat_feature_indices():
            columns[at] = ExpectedColumn("category", dtype="label")
        for at in (*model.get_text_feature_indices(), *model.get_embedding_feature_indices()):
            columns[at] = ExpectedColumn()
        return columns

    def known_labels(self, column: int, labels: list[str]) -> set[str]:
        """Those that send a row another way than an unseen label does. The model keeps no list to look in."""
        model = self.estimator
        if not labels or model.get_text_feature_indices() or model.get_embedding_feature_indices():
            return set()
        # A symmetric tree asks every question of every row, so any one row shows a difference.
        rows = np.zeros((len(labels) + 1, self.width), dtype=object)
        rows[:, model.get_cat_feature_indices()] = _NO_SUCH_LABEL
        rows[1:, column] = labels
        known = set()
        for start in range(0, len(labels), _LABELS_AT_ONCE):
            leaves = model.calc_leaf_indexes(np.vstack([rows[:1], rows[1 + start : 1 + start + _LABELS_AT_ONCE]]))
            known |= {labels[start + at] for at in np.flatnonzero((leaves[1:] != leaves[0]).any(axis=1))}
        return known
