"""Restore the training spelling of categories, for a model that keeps only their hashes."""

from typing import Any

import pandas as pd

from explain.models.dispatch import reader_for
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers.catboost import CatBoostReader


def respelled(estimator: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """Rows from a file, in which a label that the model does not know gives way to the one spelling that it does.

    The spellings tried differ in letter case and in a leading or trailing space. Models that list their
    categories need none of this, since the table reader matches against the list.
    """
    reader = reader_for(estimator)
    core = reader.core
    if not isinstance(core, CatBoostReader) or any(isinstance(part, Pipeline) for part in reader.walk()):
        return frame
    frame = frame.copy(deep=False)
    for position, name in enumerate(core.names or ()):
        if name in frame.columns and position in core.estimator.get_cat_feature_indices():
            labels = [label for label in frame[name].dropna().unique() if isinstance(label, str)]
            if mended := _mended(core, position, labels):
                frame[name] = frame[name].map(mended).fillna(frame[name]).astype(frame[name].dtype)
    return frame


def _mended(reader: CatBoostReader, position: int, labels: list[str]) -> dict[str, str]:
    known = reader.known_labels(position, labels)
    options = {label: _spellings(label) for label in labels if label not in known}
    known = reader.known_labels(position, list(set().union(*options.values())))
    return {label: min(tried & known) for label, tried in options.items() if len(tried & known) == 1}


def _spellings(label: str) -> set[str]:
    cases = {label, label.lower(), label.upper(), label.capitalize(), label.title()}
    return {spelling for case in cases for spelling in (case, f" {case}", f"{case} ")}
