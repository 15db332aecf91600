"""Match the data's columns to the estimator's, and find a way of passing them that it accepts."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.inputs.frames import flat_name, has_names, is_sparse, require_unique
from explain.models.calling.caller import Caller, stand_in
from explain.models.calling.model_input import Container, ModelInput, TransformOutput, expected_dtype
from explain.models.pipelines.pipeline import pipelines_in
from explain.models.pipelines.probing import Unread, changed_rows, even_rows, shaped
from explain.models.readers.base import BoosterReader, Reader, refusals
from explain.models.readers.inputs import ExpectedColumn

SAMPLE_ROWS = 256
_MOST_TRIED_SINGLY = 50
_NO_SUCH_NAME = "\x01no such name\x01"


def bind(reader: Reader, X: Any, frame: pd.DataFrame, spare: Sequence[str]) -> Iterator[Caller]:
    """Ways to pass rows like those of `frame`, which was made from `X`, to the estimator, likeliest first."""
    is_opaque = any(pipeline.inputs.is_opaque for pipeline in pipelines_in(reader))
    rows = frame.take(even_rows(len(frame), SAMPLE_ROWS)) if is_opaque else frame
    for caller in callers(reader, X, frame, spare):
        if is_opaque and _miscounts(caller, rows):
            continue
        yield _without_dropped(caller, rows) if is_opaque else caller
        if is_opaque and (model_input := _with_dates_parsed(caller.model_input, rows)):
            yield _without_dropped(Caller(reader, model_input), rows)


def callers(reader: Reader, X: Any, frame: pd.DataFrame, spare: Sequence[str]) -> Iterator[Caller]:
    """Every choice of columns, container and `transform_output`, likeliest first and not yet tried."""
    for names in _source_names(reader, X, frame, spare):
        for output, container in product(_transform_outputs(reader), _containers(reader, X, frame, names)):
            yield Caller(reader, replace(_model_input(reader, X, frame, names, container), transform_output=output))


def _with_dates_parsed(model_input: ModelInput, rows: pd.DataFrame) -> ModelInput | None:
    """A user's function may want timestamps where the frame holds them as text."""
    dtypes = list(model_input.dtypes)
    for at, name in enumerate(model_input.names):
        is_text = name in rows.columns and model_input.expected[at].kind == "unknown" and dtypes[at].kind == "O"
        if is_text and rows[name].dropna().astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
            dtypes[at] = np.dtype("datetime64[us]")
    return None if tuple(dtypes) == model_input.dtypes else replace(model_input, dtypes=tuple(dtypes))


def _miscounts(caller: Caller, rows: pd.DataFrame) -> bool:
    """A step that loops over documents, given a frame, takes the column names for the documents."""
    if caller.model_input.container == "series" or caller.reader.inputs.names:
        return False
    predictions = caller.attempt(caller.reader.predict, rows)
    return predictions is not None and len(predictions) != len(rows)


def _transform_outputs(reader: Reader) -> list[TransformOutput]:
    """Names in the predictor show that the steps gave it a frame, which they may do only under that setting."""
    pipelines = pipelines_in(reader)
    if not pipelines:
        return ["default"]
    is_named = all(pipeline.inner.inputs.names for pipeline in pipelines)
    outputs: list[TransformOutput] = ["pandas", "default"] if is_named else ["default", "pandas"]
    may_be_polars = "polars" in sys.modules or (is_named and find_spec("polars"))
    return [*outputs, "polars"] if may_be_polars else outputs


def _without_dropped(caller: Caller, rows: pd.DataFrame) -> Caller:
    """Stop asking for the columns that the user's own steps drop, whether or not the data has them."""
    absent = [name for name in caller.features if name not in rows.columns]
    narrower = _with_unread(caller, absent)
    try:
        with caller.steady():
            caller.reader.predict(narrower.model_input(rows))
    except Unread.Used as used:
        return _with_unread(caller, [name for name in absent if name not in used.args])
    except refusals():
        return caller
    return caller if _minds_gaps(narrower, absent, rows) else _without_unread(narrower, rows)


def _source_names(reader: Reader, X: Any, frame: pd.DataFrame, spare: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The frame's name for each of the estimator's columns. Where it has none, the estimator's."""
    present: list[str] = frame.columns.tolist()
    if (names := reader.inputs.names) is not None:
        exact = set(present)
        respelled = {
            spelled: name for name in present for spelled in (reader.inputs.spelling(name), flat_name(name).strip())
        }
        yield tuple(
            name if name in exact else respelled.get(name) or respelled.get(flat_name(name).strip(), name)
            for name in names
        )
        return
    if (width := reader.inputs.width) is None:
        yield from _unrecorded_names(reader, X, frame, spare)
        return
    for name in reversed(spare):
        if len(present) > width and name in present:
            present.remove(name)
    numbered = tuple(map(str, range(width)))
    if set(numbered) <= set(present) and (len(present) > width or isinstance(reader.core, BoosterReader)):
        yield numbered
    elif len(present) == width:
        yield tuple(present)
    else:
        raise InputError(
            f"The model keeps no column names and takes {width:,} column{'s' * (width > 1)}, but the data has "
            f"{frame.shape[1]:,}. Pass the columns that it was fitted on, in their order."
        )


def _unrecorded_names(reader: Reader, X: Any, frame: pd.DataFrame, spare: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The columns for a first step that records nothing of them, judged by what the later steps were fitted on."""
    pipelines = pipelines_in(reader)
    later = [name for name in (pipelines[0].inputs.later_names if pipelines else ()) if name in frame.columns]
    known, in_order = set(later), iter(later)
    present = [next(in_order) if name in known else name for name in dict.fromkeys(frame.columns)]
    rows = frame.take(even_rows(len(frame), SAMPLE_ROWS))
    caller = Caller(reader, _model_input(reader, X, frame, tuple(present), "frame"))
    unwanted = [name for name in reversed(spare) if name in present and name not in known]
    unwanted = [name for name in unwanted if not _asks_by_name(caller, rows, name)]
    if known:
        unwanted += [
            name for name in present if name not in (*known, *unwanted) and _is_let_through(caller, rows, name)
        ]
    # A step that takes its columns by position may need more than are left; the target is the last to come back.
    for count in range(len(unwanted), -1, -1):
        if names := tuple(name for name in present if name not in unwanted[:count]):
            yield names


def _first_step_output(caller: Caller, rows: pd.DataFrame, renamed: str | None = None) -> Any:
    """What the first step, or else the model, makes of the rows with one column under a name that it cannot know."""
    model_input, pipelines = caller.model_input, pipelines_in(caller.reader)
    pairs = zip(model_input.names, model_input.labels, strict=True)
    labels = tuple(_NO_SUCH_NAME if name == renamed else label for name, label in pairs)
    caller = Caller(caller.reader, replace(model_input, labels=labels))
    return caller.attempt(pipelines[0].inputs.first_step.transform if pipelines else caller.reader.predict, rows)


def _asks_by_name(caller: Caller, rows: pd.DataFrame, name: str) -> bool:
    """Whether the first step picks this column out, and does not just sweep it up with whatever it is given."""
    own, renamed = _first_step_output(caller, rows), _first_step_output(caller, rows, name)
    if own is None or shaped(own).shape[0] != len(rows):
        return False
    return renamed is None or bool(changed_rows(own, renamed).any())


def _is_let_through(caller: Caller, rows: pd.DataFrame, name: str) -> bool:
    """Whether the first step passes this column on unasked."""
    return _NO_SUCH_NAME in getattr(_first_step_output(caller, rows, name), "columns", ())


def _containers(reader: Reader, X: Any, frame: pd.DataFrame, names: tuple[str, ...]) -> list[Container]:
    """The containers that the estimator may have been fitted on, likeliest first."""
    pipelines = pipelines_in(reader)
    usual: Container = "frame" if reader.inputs.names else "array"
    if is_sparse(X):
        return ["sparse", usual]
    if isinstance(reader.core, BoosterReader) and not pipelines:
        # A booster takes either, and reads an array of numbers as category codes.
        return ["frame" if has_names(X) or any(dtype.kind == "O" for dtype in frame.dtypes) else "array"]
    if not pipelines and reader.inputs.width is not None:
        return [usual]
    if pipelines and pipelines[0].inputs.takes_documents:
        return ["series"]
    others: list[Container] = ["polars", "nullable"] if "polars" in sys.modules else ["nullable"]
    if reader.inputs.names:
        return ["frame", *others]
    if isinstance(X, pd.Series):
        return ["series", "frame", "array"]
    others += ["series"] if len(names) == 1 else []
    is_named = has_names(X) and (reader.inputs.width is None or _labels(X, frame) != frame.columns.tolist())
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
    expected = tuple(reader.inputs.columns(frame[list(names)] if is_complete else None)) or (ExpectedColumn(),) * len(
        names
    )
    if container in ("array", "sparse"):
        expected = tuple(ExpectedColumn("category", dtype="code") if c.dtype == "category" else c for c in expected)
    read = reader.inputs.columns_read()
    fillers = {}
    for at, name in enumerate(names):
        if read and at not in read:
            fillers[name] = frame[name].iloc[0] if name in found else stand_in(expected[at])
            found.setdefault(name, pd.Series([fillers[name]]).dtype)
        elif name in found and expected[at].is_closed and not expected[at].categories:
            found[name] = frame[name].astype("category").dtype  # the reader checks these against training
    dtypes = [expected_dtype(found.get(name, np.dtype(object)), c) for name, c in zip(names, expected, strict=True)]
    if reader.inputs.names:
        labels = names if reader.members else reader.inputs.names
    elif isinstance(reader.core, BoosterReader) and not reader.members:
        labels = tuple(range(len(names)))  # type: ignore[arg-type]
    else:
        original = dict(zip(frame.columns.tolist(), _labels(X, frame), strict=True))
        labels = tuple(original[name] for name in names)
    return ModelInput(names, labels, expected, tuple(dtypes), container, fillers, reader.inputs.absent)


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
    read = caller.attempt(caller.reader.inputs.columns_read, rows)
    names = caller.model_input.names
    return [name for at, name in enumerate(names) if read and at not in read and name not in caller.model_input.fillers]


def _without_unread(caller: Caller, rows: pd.DataFrame) -> Caller:
    suspects = _seems_unread(caller, rows)
    if not suspects:
        return caller
    own = caller.call(caller.reader.predict, rows)
    for names in [suspects, *([name] for name in suspects[:_MOST_TRIED_SINGLY] if len(suspects) > 1)]:
        narrower = _with_unread(caller, names)
        if narrower.accepts(rows) and np.array_equal(narrower.call(caller.reader.predict, rows), own):
            caller = narrower
            if names is suspects:
                break
    return caller
