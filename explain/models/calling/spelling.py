"""Restore the training spelling of categories, for a model that keeps only their hashes."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from explain.inputs.tables.blocks import as_text
from explain.inputs.tables.spelling import TRUTH_WORDS, tidy
from explain.models.dispatch import reader_for
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers.base import Reader
from explain.models.readers.catboost import CatBoostReader


def respelled(estimator: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """Rows from a file, in which a label that the model does not know gives way to the one spelling that it does.

    The spellings tried differ in letter case and in outer spaces, and true and false may have been flags. Models
    that list their categories need none of this, since the table reader matches against the list.
    """
    reader = reader_for(estimator)
    frame = frame.copy(deep=False)
    for source, core, position in _hashed_columns(reader):
        if reader.inputs.names and (name := reader.inputs.names[source]) in frame.columns:
            frame[name] = _mended(core, position, frame[name])
    return frame


def _hashed_columns(reader: Reader) -> Iterator[tuple[int, CatBoostReader, int]]:
    """Each source column that reaches CatBoost unchanged as a category, with its position there."""
    if isinstance(reader, CatBoostReader):
        yield from ((at, reader, at) for at in reader.estimator.get_cat_feature_indices())
    found = [column for member in reader.members for column in _hashed_columns(member)]
    if found and isinstance(reader, Pipeline) and reader.steps:
        sources = reader.inputs.intact_sources()
        found = [(sources[at], core, position) for at, core, position in found if at in sources]
    yield from found


def _mended(reader: CatBoostReader, position: int, column: "pd.Series[Any]") -> "pd.Series[Any]":
    labels = [label for label in column.dropna().unique() if isinstance(label, str)]
    # CatBoost refuses a missing category, so an empty cell can only have been empty text.
    has_empty_text = column.hasnans and bool(reader.inputs.known_labels(position, [""]))
    known = reader.inputs.known_labels(position, labels)
    options = {label: _spellings(label) for label in labels if label not in known}
    known = known | reader.inputs.known_labels(position, list(set().union(*options.values())))
    flags = {label: TRUTH_WORDS.get(tidy(label).casefold()) for label in labels}
    if flags and not known and None not in flags.values() and not column.hasnans:
        return column.map(flags).astype(bool)
    mended = {label: min(tried & known) for label, tried in options.items() if len(tried & known) == 1}
    if not (mended or has_empty_text):
        return column
    column = column.astype(object).map(lambda label: mended.get(label, label))
    return column.astype(object).where(column.notna(), "").map(as_text) if has_empty_text else column


def _spellings(label: str) -> set[str]:
    label = tidy(label)
    cases = {label, label.lower(), label.upper(), label.capitalize(), label.title()}
    return {spelling for case in cases for spelling in (case, f" {case}", f"{case} ")}
