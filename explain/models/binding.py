"""Match the data's columns to the estimator's."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from explain.errors import InputError, listing, suggestion
from explain.inputs.frames import require_unique
from explain.models.feed import Container, Feed, expected_dtype
from explain.models.readers.base import Column, Reader


def missing_columns(missing: Sequence[str], present: Iterable[object]) -> InputError:
    """The error for data that lacks some of the model's columns."""
    hint = suggestion(missing[0], present)
    step = hint if hint.startswith("Did") else "Pass the columns that the model was fitted on."
    return InputError(
        f"The data lacks the model's column{'s' * (len(missing) > 1)} {listing(missing)}. {step}"
    )


def source_names(reader: Reader, frame: pd.DataFrame, spare: Sequence[str]) -> tuple[str, ...]:
    """The frame's name for each of the estimator's columns. Where it has none, the estimator's."""
    present: list[str] = frame.columns.tolist()
    if (names := reader.names) is not None:
        respelled = {reader.spelling(name): name for name in present}
        exact = set(present)
        return tuple(name if name in exact else respelled.get(name, name) for name in names)
    width = reader.width
    if width is None:
        return tuple(present)
    for name in reversed(spare):
        if len(present) > width and name in present:
            present.remove(name)
    if len(present) != width:
        raise InputError(
            f"The model keeps no column names and takes {width:,} columns, but the data has "
            f"{frame.shape[1]:,}. Pass the columns that it was fitted on, in their order."
        )
    return tuple(present)


def bind(reader: Reader, X: Any, frame: pd.DataFrame, spare: Sequence[str]) -> Feed:
    """How to pass rows like those of `frame`, which was made from `X`, to the estimator."""
    names = source_names(reader, frame, spare)
    require_unique(frame, names)
    if missing := [name for name in names if name not in frame.columns]:
        raise missing_columns(missing, set(frame.columns) - set(names))
    expected = tuple(reader.columns()) or (Column(),) * len(names)
    found = dict(zip(frame.columns, frame.dtypes, strict=True))
    dtypes = tuple(expected_dtype(found[name], column) for name, column in zip(names, expected, strict=True))
    container: Container = "frame" if reader.names else "array"
    return Feed(names, reader.names or names, expected, dtypes, container)
