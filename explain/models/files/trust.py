"""What a skops file may hold without the user's say-so."""

import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from explain.arrays import Ints
from explain.models.readers.base import is_a

# Beyond what skops trusts by itself. None of these runs code of the file's choosing when built or called.
_NAMES = re.compile(
    r"collections\.(OrderedDict|defaultdict)|functools\.partial|numpy\.dtype"
    r"|sklearn\.utils\.validation\.check_array"
    r"|xgboost\.(core\.Booster|sklearn\.XGB(RF)?(Classifier|Regressor|Ranker)|callback\.EarlyStopping)"
    r"|lightgbm\.(basic\.Booster|sklearn\.LGBM(Classifier|Regressor|Ranker))"
    r"|catboost\.core\.CatBoost(Classifier|Regressor|Ranker)?"
)
_CLASS_MODULES = re.compile(
    r"sklearn\.(_loss|calibration|compose|ensemble|frozen|metrics\._scorer|model_selection|preprocessing|tree"
    r"|utils\._bunch|utils\._metadata_requests)(\._\w+|\.link|\.loss|\.predictor|\.binning)*"
)
_SCORE_MODULES = re.compile(
    r"sklearn\.(metrics\._(classification|ranking|regression|scorer)|feature_selection\._(univariate_selection|mutual_info))"
)
_SCORE_NAMES = re.compile(r"[a-z]\w*_(score|loss|error|deviance|corrcoef|classif|regression)|chi2")


def is_trusted(name: str) -> bool:
    """Whether a dotted name is a model's part or a score. A name that a module merely imports is neither."""
    if _NAMES.fullmatch(name):
        return True
    module, _, member = name.rpartition(".")
    is_score = bool(_SCORE_MODULES.fullmatch(module) and _SCORE_NAMES.fullmatch(member))
    if not is_score and not _CLASS_MODULES.fullmatch(module):
        return False
    try:
        found = getattr(importlib.import_module(module), member)
    except (ImportError, AttributeError):
        return False
    return (is_score or inspect.isclass(found)) and getattr(found, "__module__", None) == module


def has_sound_trees(model: object) -> bool:
    """Whether all of scikit-learn's trees within point inside themselves. It follows them without checking."""
    return all(map(_is_sound, _objects_within(model)))


def _objects_within(model: object) -> Iterator[Any]:
    pending, seen = [model], set()
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, type):
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list | tuple):
            pending += value
        elif isinstance(value, np.ndarray):
            pending += value.flat if value.dtype == object else ()
        elif hasattr(value, "__dict__"):
            yield value
            pending += vars(value).values()


def _is_sound(model: Any) -> bool:
    if is_a(nodes := vars(model).get("tree_"), "sklearn", "Tree"):
        if nodes.node_count != nodes.capacity:
            return False
        inner = nodes.children_left != -1
        return _points_inside(inner, nodes.children_left, nodes.children_right, nodes.feature, model.n_features_in_)
    for tree in (tree for stage in vars(model).get("_predictors", ()) for tree in stage):
        table, inner = tree.nodes, tree.nodes["is_leaf"] == 0
        if not _points_inside(inner, table["left"], table["right"], table["feature_idx"], model.n_features_in_):
            return False
        if (table["bitset_idx"][inner & (table["is_categorical"] != 0)] >= len(tree.raw_left_cat_bitsets)).any():
            return False
    return True


def _points_inside(inner: Any, left: Ints, right: Ints, column: Ints, width: int) -> bool:
    follows = (np.minimum(left, right) > np.arange(len(left))) & (np.maximum(left, right) < len(left))
    return len(left) > 0 and bool((follows & (column >= 0) & (column < width))[inner].all())
