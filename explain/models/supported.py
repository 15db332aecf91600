"""Refuse, at once and in plain words, the models that cannot be explained."""

import inspect
from os import PathLike
from typing import Any

from explain.errors import ModelError
from explain.models.dispatch import reader_for
from explain.models.parts import answer
from explain.models.readers.base import Reader, is_a
from explain.models.wrappers.holders import Holder

MOST_CLASSES = 1_000
MOST_NODES = 100_000_000
# What forecasting libraries call the first argument of predict.
_HORIZONS = ("h", "fh", "n", "steps", "horizon", "n_periods")


def supported_reader(estimator: Any) -> Reader:
    """The reader of a fitted model that has trees in it and predicts one outcome, or several numbers."""
    name = type(estimator).__name__
    if issubclass(type(estimator), str | PathLike):
        raise ModelError("The model is a path, not a fitted model. Load the file first, and pass the model.")
    if isinstance(estimator, type):
        raise ModelError(f"{estimator.__name__} is a class, not a fitted model. Make one and call fit first.")
    reader = reader_for(estimator)
    if isinstance(reader.core, Holder):
        _require_rows_in(reader.core)
    parts = list(reader.walk())
    if not all(part.is_fitted for part in parts):
        raise ModelError(f"This {name} is not fitted. Call its fit method first.")
    if not any(part.has_trees for part in parts):
        lack = "has no trees in it"
        if any(isinstance(part, Holder) for part in parts):
            lack = "shows no fitted trees of scikit-learn, XGBoost, LightGBM or CatBoost"
        inner = type(reader.core.estimator).__name__
        raise ModelError(f"This {inner} {lack}. Pass a fitted tree, forest or boosting model.")
    classes = reader.classes
    if classes is not None and (reader.core.n_targets > 1 or not all(map(_is_label, classes))):
        raise ModelError(f"This {name} predicts several labels for each row. Fit and explain one model per label.")
    if classes is not None and len(classes) < 2:
        raise ModelError(f"This {name} was fitted on one class only. Fit it on rows of at least two classes.")
    if classes is not None and len(classes) > MOST_CLASSES:
        raise ModelError(f"The model has {len(classes):,} classes; the limit is {MOST_CLASSES:,}. Merge rare classes.")
    require_size(reader.n_nodes)
    return reader


def _require_rows_in(holder: Holder) -> None:
    """Refuse what does not turn a table of rows into one prediction for each."""
    model = holder.estimator
    predict = answer(getattr, model, "predict")
    takes = next(iter(answer(lambda: inspect.signature(predict).parameters) or ()), None)
    if not callable(predict):
        fault = "cannot predict"
    elif is_a(model, "lightgbm", "CVBooster"):
        fault = "gives one prediction for each fold"
    elif takes in _HORIZONS:
        fault = "forecasts steps ahead instead of predicting for rows"
    elif is_a(model, "skrub", "SkrubLearner"):
        fault = "takes named inputs instead of a table"
    else:
        return
    raise ModelError(f"The model is a {holder.name}, which {fault}. {holder.next_step}")


def require_size(n_nodes: int) -> None:
    if n_nodes > MOST_NODES:
        raise ModelError(f"The model has {n_nodes:,} nodes; the limit is {MOST_NODES:,}. Fit fewer or smaller trees.")


def _is_label(value: object) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")
