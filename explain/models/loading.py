"""Read a fitted model, bind it to the data and verify it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError, ModelError
from explain.inputs.frames import as_frame, has_names
from explain.inputs.schema import ColumnSchema
from explain.models.calling.caller import Caller, array_frame
from explain.models.calling.matching import bind
from explain.models.calling.sparse import narrowed
from explain.models.declared import declared
from explain.models.model import Model
from explain.models.readers.base import Reader
from explain.models.readers.inputs import ExpectedColumn
from explain.models.sums import NotATreeSum
from explain.models.supported import supported_reader
from explain.models.verification.rows import rows_to_verify
from explain.models.verification.trees import verified


def load_model(
    estimator: Any, X: Any, *, spare: Sequence[str] = (), objective: str | None = None, n_jobs: int = 1
) -> tuple[Model, pd.DataFrame]:
    """Read a fitted model, match it to the columns of `X`, and check the reading on the rows of `X`.

    Parameters
    ----------
    spare : sequence of str
        Columns that are probably not inputs, the likeliest last. They are left out, as far as needed, for a
        model that keeps no column names.
    objective : str, optional
        What the score of a custom objective means: one of `OBJECTIVES`.

    Returns
    -------
    model : Model
    frame : DataFrame
        `model.table(X)`.
    """
    reader = declared(supported_reader(estimator), objective)
    caller, frame, sample, own = _first_accepted(_bindings(reader, X, spare), n_jobs)
    try:
        (ensemble, sums), why_estimated = verified(caller, sample, own, n_jobs), None
    except NotATreeSum as refusal:
        ensemble, sums, why_estimated = None, None, refusal.reason
    if why_estimated == "mixed-rows" and not caller.accepts(sample.iloc[:1]):
        raise ModelError(
            "A step of the pipeline makes different columns for different rows, as pandas.get_dummies does, so "
            "the model cannot score one row. Use a fitted encoder such as OneHotEncoder."
        )
    expected = dict(zip(caller.model_input.names, caller.model_input.expected, strict=True))
    threshold, positive = reader.threshold or (None, 1)
    model = Model(
        estimator=estimator,
        name=reader.core.name,
        family=reader.core.family,
        n_trees=reader.n_trees,
        features=caller.features,
        schema=tuple(_schema(name, expected[name]) for name in caller.features),
        classes=reader.classes,
        objective=reader.objective,
        n_outputs=own.shape[1],
        own_threshold=threshold,
        own_positive=positive,
        reweighted=reader.classes is not None and reader.reweighted,
        ensemble=None if ensemble and ensemble.shared else ensemble,
        shap_only=ensemble if ensemble and ensemble.shared else None,
        why_estimated=why_estimated,
        checked_predictions=own if sample is frame else None,
        checked_sums=sums if sample is frame else None,
        caller=caller,
    )
    return model, frame


def _bindings(reader: Reader, X: Any, spare: Sequence[str]) -> Iterator[tuple[Caller, pd.DataFrame]]:
    if caller := narrowed(reader, X):
        yield caller, caller.table(X)
        return
    if has_names(X) or reader.inputs.names is None:
        frame = as_frame(X, absent=reader.inputs.absent)
    else:
        read = [column.name for column in _columns_read(reader)]
        frame = array_frame(X, read if np.shape(X)[1:] == (len(read),) else reader.inputs.names, reader.inputs.absent)
    if not len(frame):
        raise InputError("The data has no rows. Pass at least one.")
    for caller in bind(reader, X, frame, spare):
        yield caller, frame


def _first_accepted(
    bindings: Iterator[tuple[Caller, pd.DataFrame]], n_jobs: int
) -> tuple[Caller, pd.DataFrame, pd.DataFrame, Floats]:
    """The first binding that the estimator accepts, the rows to verify on, and its own predictions for them."""
    refusals = []
    for caller, frame in bindings:
        try:
            caller.require_features(frame)
            rows = rows_to_verify(frame, caller.features)
            sample = frame if len(rows) == len(frame) else frame.take(rows)
            return caller, frame, sample, caller.predict(sample, n_jobs)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def column_schema(estimator: Any) -> tuple[ColumnSchema, ...]:
    """What a fitted model says of the columns that it reads; empty if it keeps no names."""
    return _columns_read(supported_reader(estimator))


def classes_of(estimator: Any, objective: str | None = None) -> tuple[Any, ...] | None:
    """A fitted model's class labels; None for regression."""
    return declared(supported_reader(estimator), objective).classes


def _columns_read(reader: Reader) -> tuple[ColumnSchema, ...]:
    names = reader.inputs.names or ()
    expected = reader.inputs.columns() or [ExpectedColumn()] * len(names)
    read = reader.inputs.columns_read()
    return tuple(_schema(name, expected[at]) for at, name in enumerate(names) if read is None or at in read)


def _schema(name: str, column: ExpectedColumn) -> ColumnSchema:
    known = tuple(value for value in column.categories if not pd.isna(value))
    return ColumnSchema(name, column.kind, known)
