"""Read a fitted model, bind it to the data and verify it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError
from explain.inputs.frames import as_frame
from explain.inputs.schema import ColumnSchema
from explain.models.binding import bind
from explain.models.calling import Caller, Encoder, steady
from explain.models.dispatch import reader_for
from explain.models.ensemble import Ensemble
from explain.models.model import Model
from explain.models.readers.base import REFUSALS, Column
from explain.models.sums import NotATreeSum, TreeSum
from explain.models.verification import largest_error, telling_rows


def load_model(
    estimator: Any, X: Any, *, spare: Sequence[str] = (), n_jobs: int = 1
) -> tuple[Model, pd.DataFrame]:
    """Read a fitted model, match it to the columns of `X`, and check the reading on the rows of `X`."""
    reader = reader_for(estimator)
    frame = as_frame(X, names=reader.names, absent=reader.absent)
    if not len(frame):
        raise InputError("The data has no rows. Pass at least one.")
    caller = Caller(reader, bind(reader, X, frame, spare))
    rows = telling_rows(frame, caller.features)
    sample = frame if len(rows) == len(frame) else frame.take(rows)
    own = caller.in_blocks(reader.predict, sample)
    try:
        ensemble, why_estimated = _verified(caller, sample, own, n_jobs), None
    except NotATreeSum as refusal:
        ensemble, why_estimated = None, refusal.reason
    expected = dict(zip(caller.feed.names, caller.feed.expected, strict=True))
    threshold, positive = reader.threshold or (None, 1)
    model = Model(
        estimator=estimator,
        name=type(reader.core.estimator).__name__,
        family=reader.core.family,
        n_trees=reader.n_trees,
        features=caller.features,
        schema=tuple(_schema(name, expected[name]) for name in caller.features),
        classes=reader.classes,
        n_outputs=own.shape[1],
        own_threshold=threshold,
        own_positive=positive,
        reweighted=reader.classes is not None and reader.reweighted,
        ensemble=ensemble,
        why_estimated=why_estimated,
        checked_predictions=own if sample is frame else None,
        caller=caller,
    )
    return model, frame


def column_schema(estimator: Any) -> tuple[ColumnSchema, ...]:
    """What a fitted model says of the columns that it reads; empty if it keeps no names."""
    reader = reader_for(estimator)
    names = reader.names or ()
    expected = reader.columns() or [Column()] * len(names)
    read = reader.columns_read()
    return tuple(_schema(name, expected[at]) for at, name in enumerate(names) if read is None or at in read)


def _schema(name: str, column: Column) -> ColumnSchema:
    known = tuple(value for value in column.categories if not pd.isna(value))  # type: ignore[call-overload]
    return ColumnSchema(name, column.kind, known)


def _verified(caller: Caller, sample: pd.DataFrame, own: Floats, n_jobs: int) -> Ensemble:
    try:
        with steady():
            whole = _by_feature(caller.reader.read(caller.feed(sample)), caller)
        encode = Encoder(caller, whole.encode, len(whole.trees.owner))
        error = largest_error(whole.in_use(), encode(sample), own, n_jobs=n_jobs)
    except (*REFUSALS, *caller.reader.errors) as unknown_format:
        raise NotATreeSum("unreadable") from unknown_format
    if error is None:
        raise NotATreeSum("verification-failed")

    def ensemble(part: TreeSum) -> Ensemble:
        return Ensemble(
            part.trees,
            encode,
            part.link,
            part.scale,
            part.stage,
            part.node_rows,
            part.tree_weight,
            error,
            len(own),
        )

    return replace(ensemble(whole.in_use()), all_stages=None if whole.n_used is None else ensemble(whole))


def _by_feature(total: TreeSum, caller: Caller) -> TreeSum:
    """Number the owners among the features, which leave out the columns that are never read."""
    is_read = np.array([name not in caller.feed.fillers for name in caller.feed.names])
    owner = np.maximum(np.cumsum(is_read) - 1, 0).astype(np.int32)[total.trees.owner]
    return replace(total, trees=total.trees._replace(owner=owner, n_features=int(is_read.sum())))
