"""Refuse, at once and in plain words, the models that cannot be explained."""

from os import PathLike
from typing import Any

from explain.errors import ModelError
from explain.models.dispatch import reader_for
from explain.models.readers.base import Reader

MOST_CLASSES = 1_000
MOST_NODES = 100_000_000


def supported_reader(estimator: Any) -> Reader:
    """The reader of a fitted model that has trees in it and predicts one outcome, or several numbers."""
    name = type(estimator).__name__
    if isinstance(estimator, str | PathLike):
        raise ModelError("The model is a path, not a fitted model. Load the file first, and pass the model.")
    if isinstance(estimator, type):
        raise ModelError(f"{estimator.__name__} is a class, not a fitted model. Make one and call fit first.")
    if not any(hasattr(type(estimator), method) or hasattr(estimator, method) for method in ("predict", "get_params")):
        raise ModelError(f"The model is a {name}, which cannot predict. Pass a fitted tree, forest or boosting model.")
    reader = reader_for(estimator)
    parts = list(reader.walk())
    if not all(part.is_fitted for part in parts):
        raise ModelError(f"This {name} is not fitted. Call its fit method first.")
    if not any(part.has_trees for part in parts):
        inner = type(reader.core.estimator).__name__
        raise ModelError(f"This {inner} has no trees in it. Pass a fitted tree, forest or boosting model.")
    classes = reader.classes
    if classes is not None and (reader.core.n_targets > 1 or not all(map(_is_label, classes))):
        raise ModelError(f"This {name} predicts several labels for each row. Fit and explain one model per label.")
    if classes is not None and len(classes) < 2:
        raise ModelError(f"This {name} was fitted on one class only. Fit it on rows of at least two classes.")
    if classes is not None and len(classes) > MOST_CLASSES:
        raise ModelError(f"The model has {len(classes):,} classes; the limit is {MOST_CLASSES:,}. Merge rare classes.")
    require_size(reader.n_nodes)
    return reader


def require_size(n_nodes: int) -> None:
    if n_nodes > MOST_NODES:
        raise ModelError(f"The model has {n_nodes:,} nodes; the limit is {MOST_NODES:,}. Fit fewer or smaller trees.")


def _is_label(value: object) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")
