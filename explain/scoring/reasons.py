"""Name the features that move each prediction most."""

from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.explanation.bound_model import BoundModel
from explain.inputs.labels import Label, in_language
from explain.inputs.tables.blocks import TEXT

# Differences below this share of a row's largest effect are rounding, and must not decide a rank.
_RESOLUTION = 1e-9


def reason_columns(
    bound: BoundModel, frame: pd.DataFrame, effects: Floats, count: int, suffix: str, lang: str
) -> list[tuple[str, Any]]:
    """For each rank: the feature, its value as text and its signed effect; gaps once effects are zero."""
    labels = [bound.problem.labels.column(name) for name in bound.features]
    names = [in_language(label.name, lang) or name for label, name in zip(labels, bound.features, strict=True)]
    size = np.abs(effects)
    size = np.rint(size / (np.maximum(size.max(axis=1, keepdims=True), 1e-290) * _RESOLUTION))
    rows = np.arange(len(frame))
    columns: list[tuple[str, Any]] = []
    for rank in range(1, min(count, len(names)) + 1):
        feature = size.argmax(axis=1)
        feature[size[rows, feature] == 0] = -1
        size[rows, feature] = 0
        values = np.full(len(frame), None, dtype=object)
        for position in np.unique(feature[feature >= 0]):
            chosen = np.flatnonzero(feature == position)
            values[chosen] = _as_text(frame[bound.features[position]].iloc[chosen], labels[position], lang)
        columns += [
            (f"reason_{rank}{suffix}", pd.array(names, dtype=TEXT).take(feature, allow_fill=True)),
            (f"reason_{rank}_value{suffix}", pd.array(values, dtype=TEXT)),
            (f"reason_{rank}_effect{suffix}", np.where(feature >= 0, effects[rows, feature], np.nan)),
        ]
    return columns


def _as_text(values: "pd.Series[Any]", label: Label, lang: str) -> "np.ndarray[Any, Any]":
    codes, found = values.factorize()
    distinct = pd.Index(found)
    # NumPy prints a float32 0.1 as 0.1; as a Python float it would be 0.10000000149011612.
    texts = list(map(str, distinct.to_numpy() if distinct.dtype == np.float32 else distinct.tolist()))
    if distinct.dtype.kind == "f":
        texts = [text.removesuffix(".0") for text in texts]
    if label.values:
        named = {str(value): in_language(name, lang) for value, name in label.values.items()}
        texts = [
            in_language(label.values.get(value), lang) or named.get(text) or text
            for value, text in zip(distinct, texts, strict=True)
        ]
    return np.array([*texts, None], dtype=object).take(codes)
