"""Match the data's columns to the estimator's, and find a way of passing them that it accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.inputs.frames import has_names, is_polars, is_sparse, require_unique
from explain.models.calling.caller import Caller, stand_in, steady
from explain.models.calling.model_input import Container, ModelInput, expected_dtype
from explain.models.pipelines.pipeline import Pipeline
from explain.models.pipelines.probing import Unread, even_rows
from explain.models.readers.base import BoosterReader, Column, Reader

_TRIAL_ROWS = 256
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_MOST_TRIED_SINGLY = 50


def bind(reader: Reader, X: Any, frame: pd.DataFrame, spare: Sequence[str]) -> Iterator[Caller]:
    """Ways to pass rows like those of `frame`, which was made from `X`, to the estimator, likeliest first."""
    is_opaque = any(isinstance(part, Pipeline) and part.is_opaque for part in reader.walk())
    for names in _source_names(reader, frame, spare):
        for container in _containers(reader, X, frame):
            caller = Caller(reader, _model_input(reader, X, frame, names, container))
            yield _without_dropped(caller, frame) if is_opaque else caller
            if is_opaque and container == "frame" and (model_input := _with_times_switched(caller.model_input, frame)):
                yield _without_dropped(Caller(reader, model_input), frame)


def _with_times_switched(model_input: ModelInput, frame: pd.DataFrame) -> ModelInput | None:
    """A user's function may want timestamps where a file gave text, or text where it gave timestamps."""
    dtypes = list(model_input.dtypes)
    for at, (name, dtype) in enumerate(zip(model_input.names, model_input.dtypes, strict=True)):
        if name in frame.columns and model_input.expected[at].kind == "unknown":
            if dtype.kind == "M":
                dtypes[at] = pd.StringDtype()
            elif dtype.kind == "O" and frame[name].iloc[:_TRIAL_ROWS].dropna().astype(str).str.match(_ISO_DATE).all():
                dtypes[at] = np.dtype("datetime64[us]")
    return None if tuple(dtypes) == model_input.dtypes else replace(model_input, dtypes=tuple(dtypes))


def _without_dropped(caller: Caller, frame: pd.DataFrame) -> Caller:
    """Stop asking for the columns that the user's own steps drop, whether or not the data has them."""
    rows = frame.take(even_rows(len(frame), _TRIAL_ROWS))
    absent = [name for name in caller.features if name not in frame.columns]
    trial = _with_unread(caller, absent)
    try:
        with steady():
            trial.reader.predict(trial.model_input(rows))
    except Unread.Used as used:
        return _with_unread(caller, [name for name in absent if name not in used.args])
    except trial.reader.refusals:
        return caller
    return caller if _minds_gaps(trial, absent, rows) else _without_unread(trial, rows)


def _source_names(reader: Reader, frame: pd.DataFrame, spare: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The frame's name for each of the estimator's columns. Where it has none, the estimator's."""
    present: list[str] = frame.columns.tolist()
    if (names := reader.names) is not None:
        respelled, exact = {reader.spelling(name): name for name in present}, set(present)
        yield tuple(name if name in exact else respelled.get(name, name) for name in names)
        return
    width = reader.width
    if width is None:
        yield tuple(present)
    for name in reversed(spare):
        if len(present) > (width or 1) and name in present:
            present.remove(name)
            if width is None:
                yield tuple(present)
    if width is None:
        return
    numbered = tuple(map(str, range(width)))
    if set(numbered) <= set(present) and (len(present) > width or isinstance(reader.core, BoosterReader)):
        yield numbered
    elif len(present) == width:
        yield tuple(present)
    else:
        raise InputError(
            f"The model keeps no column names and takes {width:,} columns, but the data has "
            f"{frame.shape[1]:,}. Pass the columns that it was fitted on, in their order."
        )


def _containers(reader: Reader, X: Any, frame: pd.DataFrame) -> list[Container]:
    """The containers that the estimator may have been fitted on, likeliest first."""
    has_steps = any(isinstance(part, Pipeline) and part.steps for part in reader.walk())
    usual: Container = "frame" if reader.names else "array"
    if is_sparse(X):
        return ["sparse", usual]
    if isinstance(reader.core, BoosterReader) and not has_steps:
        # A booster takes either, and reads an array of numbers as category codes.
        return ["frame" if has_names(X) or any(dtype.kind == "O" for dtype in frame.dtypes) else "array"]
    if not has_steps and reader.width is not None:
        return [usual]
    others: list[Container] = ["polars", "nullable"] if is_polars(X) else ["nullable"]
    if reader.names:
        return ["frame", *others]
    others += ["series"] if frame.shape[1] == 1 else []
    is_named = has_names(X) and (reader.width is None or _labels(X, frame) != frame.columns.tolist())
    if isinstance(X, pd.Series):
        return ["series", "frame", "array"]
    return ["frame", "array", *others] if is_named else ["array", "frame", *others]


def _labels(X: Any, frame: pd.DataFrame) -> list[Any]:
    """The columns' labels before they were made strings."""
    return (X if isinstance(X, pd.DataFrame) else frame).columns.tolist()


def _model_input(
    reader: Reader, X: Any, frame: pd.DataFrame, names: tuple[str, ...], container: Container
) -> ModelInput:
    require_unique(frame, names)
    found = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    is_complete = all(name in found for name in names)
    has_labels = is_complete and any(dtype.kind == "O" for dtype in found.values())
    expected = tuple(reader.columns(frame.iloc[:0][list(names)] if has_labels else None)) or (Column(),) * len(names)
    if container in ("array", "sparse"):
        expected = tuple(Column("category", dtype="code") if c.dtype == "category" else c for c in expected)
    read = reader.columns_read()
    fillers = {}
    for at, name in enumerate(names):
        if read and at not in read:
            fillers[name] = frame[name].iloc[0] if name in found else stand_in(expected[at])
            found.setdefault(name, pd.Series([fillers[name]]).dtype)
        elif name in found and expected[at].is_closed and not expected[at].categories:
            found[name] = frame[name].astype("category").dtype  # the reader checks these against training
    dtypes = [expected_dtype(found.get(name, np.dtype(object)), c) for name, c in zip(names, expected, strict=True)]
    if reader.names:
        labels = names if reader.members else reader.names
    elif isinstance(reader.core, BoosterReader) and not reader.members:
        labels = tuple(range(len(names)))  # type: ignore[arg-type]
    else:
        original = dict(zip(frame.columns.tolist(), _labels(X, frame), strict=True))
        labels = tuple(original[name] for name in names)
    return ModelInput(names, labels, expected, tuple(dtypes), container, fillers, reader.absent)


def _with_unread(caller: Caller, names: Sequence[str]) -> Caller:
    fillers = {**caller.model_input.fillers, **{name: Unread(name) for name in names}}
    return replace(caller, model_input=replace(caller.model_input, fillers=fillers))


def _minds_gaps(caller: Caller, absent: Sequence[str], rows: pd.DataFrame) -> bool:
    """Whether absent columns matter by being missing, which is the one use that `Unread` cannot feel."""
    if not absent:
        return False
    empty = Caller(
        caller.reader, replace(caller.model_input, fillers={**caller.model_input.fillers, **dict.fromkeys(absent)})
    )
    predict = caller.reader.predict
    return not (empty.accepts(rows) and np.array_equal(empty.call(predict, rows), caller.call(predict, rows)))


def _seems_unread(caller: Caller, rows: pd.DataFrame) -> list[str]:
    """The features on which probing finds that nothing depends."""
    try:
        with steady():
            read = caller.reader.columns_read(caller.model_input(rows))
    except caller.reader.refusals:
        read = None
    names = caller.model_input.names
    return [name for at, name in enumerate(names) if read and at not in read and name not in caller.model_input.fillers]


def _without_unread(caller: Caller, rows: pd.DataFrame) -> Caller:
    suspects = _seems_unread(caller, rows)
    if not suspects:
        return caller
    own = caller.call(caller.reader.predict, rows)
    for names in [suspects, *([name] for name in suspects[:_MOST_TRIED_SINGLY] if len(suspects) > 1)]:
        trial = _with_unread(caller, names)
        if trial.accepts(rows) and np.array_equal(trial.call(caller.reader.predict, rows), own):
            caller = trial
            if names is suspects:
                break
    return caller
