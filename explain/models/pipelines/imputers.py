"""Imputers that fill a row's gaps from its other columns."""

import copy
import sys
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.models.readers.base import is_a, is_unaltered

_MOST_CELLS_KEPT = 2_000_000
_MEGABYTES_OF_DISTANCES = 16
HOLDERS = {"Pipeline": "steps", "ColumnTransformer": "transformers_", "FeatureUnion": "transformer_list"}
"""Where each kind of step keeps the steps that it holds."""


def is_imputer(step: Any) -> bool:
    """One that draws its values at random gives a row no filled values of its own."""
    is_known = is_unaltered(step, "sklearn") and is_a(step, "sklearn", "KNNImputer", "IterativeImputer")
    return is_known and not getattr(step, "sample_posterior", False)


def filled_columns(imputer: Any) -> Ints:
    """The input behind each output other than the indicators. A column that was empty in training may be dropped."""
    names = getattr(imputer, "feature_names_in_", [f"x{at}" for at in range(imputer.n_features_in_)])
    return np.flatnonzero(pd.Index(names).isin(imputer.get_feature_names_out(names)))


def remembering(step: Any) -> Any:
    """The step, or a shallow copy in which each imputer fills a row only once. The user's objects are not changed."""
    if is_imputer(step):
        changed: dict[str, Any] = {"transform": _Remembered(step)}
    elif (name := HOLDERS.get(type(step).__name__)) and is_unaltered(step, "sklearn") and hasattr(step, name):
        held = getattr(step, name)
        changed = {name: [(label, remembering(part), *rest) for label, part, *rest in held]}
        if all(new[1] is old[1] for new, old in zip(changed[name], held, strict=True)):
            return step
    else:
        return step
    step = copy.copy(step)
    vars(step).update(changed)
    return step


class _Remembered:
    """An imputer's `transform`. A search for neighbours costs far more than the trees, and the same rows recur."""

    def __init__(self, imputer: Any) -> None:
        self._imputer = imputer
        self._known: dict[bytes, Floats] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Remembered, (self._imputer,)

    def __call__(self, data: Any) -> Any:
        with sys.modules["sklearn"].config_context(working_memory=_MEGABYTES_OF_DISTANCES):
            return self._filled(data)

    def _filled(self, data: Any) -> Any:
        if not isinstance(data, pd.DataFrame | np.ndarray) or len(data) < 2:
            return self._imputer.transform(data)
        values, rows = np.asarray(data), data.iloc if isinstance(data, pd.DataFrame) else data
        if values.dtype.kind != "f" or values.size > _MOST_CELLS_KEPT:
            return self._imputer.transform(data)
        if len(self._known) * values.shape[1] > _MOST_CELLS_KEPT:
            self._known = {}
        known, keys = self._known, [row.tobytes() for row in values]
        new = {key: at for at, key in enumerate(keys) if key not in known}
        made = self._imputer.transform(rows[list(new.values()) or [0]])
        if not isinstance(made, pd.DataFrame | np.ndarray):
            return self._imputer.transform(data)
        known.update(zip(new, np.asarray(made), strict=False))
        filled = np.array([known[key] for key in keys])
        if isinstance(made, pd.DataFrame):
            return pd.DataFrame(filled, index=getattr(data, "index", None), columns=made.columns)
        return filled
