"""The columns and categories that an XGBoost model takes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.models.readers.base import REFUSALS
from explain.models.readers.coding import CategoryCodes, Coding
from explain.models.readers.inputs import NUMBER, ExpectedColumn, Inputs
from explain.models.readers.xgboost_stored import StoredBooster, installed_version

_KEEPS_ACCENTS = [3, 4]


class XGBoostInputs(Inputs):
    def __init__(self, stored: StoredBooster) -> None:
        super().__init__(stored.estimator)
        self._stored = stored

    @property
    def width(self) -> int:
        return self._stored.width

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        return tuple(self._stored.booster.feature_names or ()) or None

    @property
    def absent(self) -> float:
        return np.nan

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        if isinstance(data, pd.DataFrame):
            for at, labels in self.categories.items():
                if not labels and at not in self._garbled:
                    self._require_training_codes(data.columns[at], data.iloc[:, at], at)
        # Newer versions refuse an unseen label; older ones mostly take it for the next one in the alphabet.
        known = self.categories
        return [
            ExpectedColumn("category", known[at], "category", is_closed=bool(known[at]) or at in self._garbled)
            if at in known
            else NUMBER
            for at in range(self._stored.width)
        ]

    @cached_property
    def categories(self) -> dict[int, tuple[object, ...]]:
        """Each categorical column's labels; none where the model was fitted on codes or does not keep them."""
        chosen = [column for column, kind in enumerate(self._stored.booster.feature_types or ()) if kind == "c"]
        try:
            stored = self._stored.model["cats"]["enc"] if chosen else []
            return {column: () if column in self._garbled else _labels(stored[column]) for column in chosen}
        except REFUSALS:
            return dict.fromkeys(chosen, ())

    @cached_property
    def _garbled(self) -> dict[int, dict[str, Any]]:
        """Older versions cut labels at counts of letters, not of bytes, which spoils lists that are not ASCII."""
        if "c" not in (self._stored.booster.feature_types or ()) or installed_version() >= _KEEPS_ACCENTS:
            return {}
        stored = enumerate(self._stored.model.get("cats", {}).get("enc", ()))
        return {at: one for at, one in stored if "offsets" in one and not _bytes(one).isascii()}

    def require_training_labels(self, data: pd.DataFrame) -> None:
        for column, stored in self._garbled.items():
            labels = [str(label) for label in data.iloc[:, column].astype("category").cat.categories]
            is_same = np.diff(stored["offsets"]).tolist() == [len(label) for label in labels]
            if not (is_same and "".join(labels).encode().startswith(_bytes(stored))):
                raise InputError(
                    f"This version of XGBoost cannot match the accented categories of {data.columns[column]!r}. "
                    "Give that column the categories that it had in training, in their order."
                )

    def _require_training_codes(self, name: object, column: "pd.Series[Any]", at: int) -> None:
        """Before 3.1 a model keeps no labels, and takes each category's position for the one it had in training."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            is_sound = len(column.dtype.categories) > self._stored.trees.highest_code(at)
        else:
            # Without names it was fitted on an array, and so on codes. The labels 0, 1, 2... are their own codes.
            values = set(column.dropna().unique())
            is_sound = column.dtype.kind in "iuf" and (self.names is None or values == set(range(len(values))))
        if not is_sound:
            raise InputError(
                f"This XGBoost model keeps no labels for the categories of {str(name)!r}. Pass that column as a pandas "
                "category with all the categories of training, in their order, or fit it with XGBoost 3.1 or later."
            )

    def coding(self, data: Any) -> Coding:
        labels = {}
        for column, known in self.categories.items():
            dtype = data.dtypes.iloc[column] if isinstance(data, pd.DataFrame) else None
            if isinstance(dtype, pd.CategoricalDtype):
                labels[column] = CategoryCodes(pd.Index(known) if known else dtype.categories, unseen=None)
        missing = getattr(self.estimator, "missing", None)
        return Coding(
            single=True,
            labels=labels,
            truncated=tuple(column for column in self.categories if column not in labels),
            absent=np.nan,
            sentinel=np.nan if missing is None else float(np.float32(missing)),
        )


def _bytes(stored: dict[str, Any]) -> bytes:
    return bytes(signed % 256 for signed in stored["values"])


def _labels(stored: dict[str, Any]) -> tuple[object, ...]:
    if "offsets" not in stored:
        return tuple(stored["values"])
    text = _bytes(stored)
    return tuple(text[start:end].decode() for start, end in pairwise(stored["offsets"]))
