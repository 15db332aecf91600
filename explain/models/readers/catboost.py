"""CatBoost's models."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.models import links
from explain.models.readers.base import NUMBER, BoosterReader, Column, as_outputs, is_a, plain_values
from explain.models.readers.coding import Coding, Labels
from explain.models.readers.nodes import Nodes, packed, positions_within
from explain.models.sums import NotATreeSum, TreeSum

_BINARY = ("Logloss", "CrossEntropy", "Focal")
_MULTILABEL = ("MultiLogloss", "MultiCrossEntropy")
_LOGARITHMIC = ("Poisson", "Tweedie")
_NO_SUCH_LABEL = "\x01no such label\x01"
_LABELS_AT_ONCE = 2_000
_STATISTICS_TABLES = b"static_provider_v1"


@dataclass(frozen=True, eq=False)
class _Hashed(Labels):
    """Categories known only by their hashes, which the model itself looks up. Others get the table's size."""

    model: Any = None
    index: int = 0

    def positions(self, values: "pd.Index[Any]") -> Ints:
        texts = (value if isinstance(value, str) else str(_whole(value)) for value in values)
        look_up = self.model._object._calc_cat_feature_perfect_hash
        return np.array([look_up(text, self.index) for text in texts], dtype=np.intp)


def _whole(value: Any) -> int:
    if value != int(value):
        raise ValueError("a category is neither text nor a whole number")
    return int(value)


class CatBoostReader(BoosterReader):
    library, seconds_per_tree = "CatBoost", 3e-9

    @property
    def is_fitted(self) -> bool:
        return bool(self.estimator.is_fitted())

    @property
    def n_trees(self) -> int:
        return int(self.estimator.tree_count_)

    @cached_property
    def _trained_with(self) -> dict[str, Any]:
        """Empty for a sum of models."""
        return dict(json.loads(dict(self.estimator.get_metadata()).get("params", "{}")))

    @property
    def _loss(self) -> str:
        return str(self._trained_with.get("loss_function", {}).get("type", ""))

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        names = tuple(self.estimator.feature_names_)
        return None if all(name in (str(at), "") for at, name in enumerate(names)) else names

    @property
    def width(self) -> int:
        return len(self.estimator.feature_names_)

    def columns(self, data: Any = None) -> Sequence[Column]:
        model = self.estimator
        columns = [NUMBER] * self.width
        for at in model.get_cat_feature_indices():
            columns[at] = Column("category", dtype="label")
        for at in (*model.get_text_feature_indices(), *model.get_embedding_feature_indices()):
            columns[at] = Column()
        return columns

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        if labels := plain_values(self.estimator.classes_):
            return labels
        return (0, 1) if self._loss in _BINARY or is_a(self.estimator, "catboost", "CatBoostClassifier") else None

    @property
    def n_targets(self) -> int:
        return 2 if self._loss in _MULTILABEL else 1

    @property
    def levels(self) -> tuple[float, ...]:
        if self._loss not in ("Quantile", "MultiQuantile", "Expectile"):
            return ()
        return tuple(map(float, self._trained_with["loss_function"]["params"].get("alpha", "0.5").split(",")))

    @property
    def threshold(self) -> tuple[float, int] | None:
        stored = dict(self.estimator.get_metadata()).get("binclass_probability_threshold")
        return None if stored is None else (float(stored), 1)

    @property
    def reweighted(self) -> bool:
        return len(set(self._trained_with.get("data_processing_options", {}).get("class_weights") or ())) > 1

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.estimator.get_params())

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        return (sys.modules["catboost"].CatBoostError,)

    @property
    def is_conventional(self) -> bool:
        is_typed = is_a(self.estimator, "catboost", "CatBoostClassifier", "CatBoostRegressor", "CatBoostRanker")
        return is_typed and self._loss != "RMSEWithUncertainty"

    def predict(self, data: Any) -> Floats:
        if self.is_conventional:
            return super().predict(data)
        kind = "Probability" if self.classes else "Exponent" if self._loss in _LOGARITHMIC else "RawFormulaVal"
        values = as_outputs(self.estimator.predict(data, prediction_type=kind), classes=self.classes)
        return values[:, :1] if self._loss == "RMSEWithUncertainty" else values  # the second is the variance

    def known_labels(self, column: int, labels: list[str]) -> set[str]:
        """Those that send a row another way than an unseen label does. The model keeps no list to look in."""
        model = self.estimator
        if not labels or model.get_text_feature_indices() or model.get_embedding_feature_indices():
            return set()
        # A symmetric tree asks every question of every row, so any one row shows a difference.
        rows = np.zeros((len(labels) + 1, self.width), dtype=object)
        rows[:, model.get_cat_feature_indices()] = _NO_SUCH_LABEL
        rows[1:, column] = labels
        known = set()
        for start in range(0, len(labels), _LABELS_AT_ONCE):
            leaves = model.calc_leaf_indexes(np.vstack([rows[:1], rows[1 + start : 1 + start + _LABELS_AT_ONCE]]))
            known |= {labels[start + at] for at in np.flatnonzero((leaves[1:] != leaves[0]).any(axis=1))}
        return known

    def _exported(self) -> dict[str, Any]:
        model = self.estimator
        if model.get_text_feature_indices() or model.get_embedding_feature_indices():
            raise NotATreeSum("unreadable")
        if model.get_cat_feature_indices() and _STATISTICS_TABLES in model._serialize_model():
            raise NotATreeSum("target-statistics")
        with TemporaryDirectory() as folder:
            path = Path(folder, "model.json")
            model.save_model(str(path), format="json")
            return dict(json.loads(path.read_bytes()))

    def _one_hot_labels(self, features: dict[str, Any]) -> dict[int, Labels]:
        """The model keeps a table of hashes for some untested columns too, empty, and exports only the others."""
        n_categorical = len(features.get("categorical_features", ()))
        tested = [column for column in features.get("categorical_features", ()) if column.get("values")]
        tables = (
            _Hashed(pd.Index([]), missing=None, model=self.estimator, index=index) for index in range(n_categorical)
        )
        filled = (table for table in tables if table.positions(pd.Index([_NO_SUCH_LABEL]))[0] > 0)
        return {column["flat_feature_index"]: table for column, table in zip(tested, filled, strict=False)}

    def read(self, data: Any) -> TreeSum:
        document = self._exported()
        factor, bias = document["scale_and_bias"]
        features = document["features_info"]
        is_symmetric = "oblivious_trees" in document
        layout = _unfolded(document["oblivious_trees"]) if is_symmetric else _flattened(document["trees"])
        nodes = _nodes(layout, features)
        n_outputs = nodes.value.shape[1]
        coding = Coding(single=True, labels=self._one_hot_labels(features))
        total = nodes.tree_sum(coding, width=self.width, base=np.broadcast_to(bias or 0.0, n_outputs), weight=factor)
        total = replace(total, stage=np.arange(len(nodes.sizes)))
        if self.classes is not None:
            link, scale = links.of_classes(n_outputs)
            link = links.sigmoid if self._loss == "MultiClassOneVsAll" else link
            return replace(total, link=link, scale=scale).two_classes_as_one(self.classes)
        if self._loss in _LOGARITHMIC:
            return replace(total, link=links.exp, scale="log")
        return total.mapped(np.eye(2, 1)) if self._loss == "RMSEWithUncertainty" else total

    def state(self) -> object:
        model = self.estimator
        return (model.get_leaf_values(), model.get_borders(), model.get_scale_and_bias(), self.names, self.classes)


@dataclass(frozen=True, eq=False)
class _Layout:
    """Trees end to end. A node's test is its entry in `splits`; a row that passes it goes right."""

    sizes: Ints
    left: Ints
    right: Ints
    split: Ints
    splits: list[dict[str, Any]]
    cover: Floats
    value: Floats


def _unfolded(trees: list[dict[str, Any]]) -> _Layout:
    """Symmetric trees in heap order, with the last split at the root as in CatBoost's own SHAP values."""
    depths = np.array([len(tree["splits"] or ()) for tree in trees])
    sizes = 2 ** (depths + 1) - 1
    position = positions_within(sizes)
    level = np.frexp(position + 1)[1] - 1
    height = np.repeat(depths, sizes) - level
    leaf = height == 0
    values = np.concatenate([tree["leaf_values"] for tree in trees], dtype=np.float64).reshape(leaf.sum(), -1)
    value, cover = np.zeros((len(leaf), values.shape[1])), np.zeros(len(leaf))
    value[leaf], cover[leaf] = values, np.concatenate([tree["leaf_weights"] for tree in trees])
    for above in range(1, depths.max() + 1):
        parents = np.flatnonzero(height == above)
        children = parents + position[parents] + 1
        cover[parents] = cover[children] + cover[children + 1]
    return _Layout(
        sizes=sizes,
        left=np.where(leaf, -1, 2 * position + 1),
        right=2 * position + 2,
        split=np.where(leaf, -1, np.repeat(np.cumsum(depths), sizes) - 1 - level),
        splits=[split for tree in trees for split in tree["splits"] or ()],
        cover=cover,
        value=value,
    )


def _flattened(trees: list[dict[str, Any]]) -> _Layout:
    """Nested trees, level by level."""
    sizes, left, records = [], [], []
    for root in trees:
        queue = [root]
        for node in queue:
            left.append(len(queue) if "split" in node else -1)
            if "split" in node:
                queue += node["left"], node["right"]
        for node in reversed(queue):
            if "split" in node:
                node["weight"] = node["left"]["weight"] + node["right"]["weight"]
        sizes.append(len(queue))
        records += queue
    first = np.array(left)
    values = np.array([node["value"] for node in records if "split" not in node]).reshape((first < 0).sum(), -1)
    value = np.zeros((len(first), values.shape[1]))
    value[first < 0] = values
    return _Layout(
        sizes=np.array(sizes),
        left=first,
        right=first + 1,
        split=np.where(first < 0, -1, np.cumsum(first >= 0) - 1),
        splits=[node["split"] for node in records if "split" in node],
        cover=np.array([node["weight"] for node in records], dtype=np.float64),
        value=value,
    )


def _nodes(layout: _Layout, features: dict[str, Any]) -> Nodes:
    numeric = {column["feature_index"]: column for column in features.get("float_features", ())}
    categorical = {column["feature_index"]: column for column in features.get("categorical_features", ())}
    tests = []
    for split in layout.splits:
        if split["split_type"] == "FloatFeature":
            column = numeric[split["float_feature_index"]]
            tests.append((column["flat_feature_index"], split["border"], column["nan_value_treatment"] != "AsTrue", -1))
        elif split["split_type"] == "OneHotFeature":
            column = categorical[split["cat_feature_index"]]
            tests.append((column["flat_feature_index"], 0.0, False, column["values"].index(split["value"])))
        else:
            raise NotATreeSum("target-statistics")
    at, border, missing_left, code = np.array([*tests, (0, 0.0, False, -1)])[layout.split].T
    chosen = np.flatnonzero(code >= 0)
    left, right = layout.left.copy(), layout.right.copy()
    left[chosen], right[chosen] = right[chosen], left[chosen]  # a set's members go left
    return Nodes(
        sizes=layout.sizes,
        left=left,
        right=right,
        column=at.astype(np.intp),
        threshold=border.astype(np.float32),
        missing_left=missing_left,
        cover=layout.cover,
        value=layout.value,
        category_nodes=chosen,
        category_words=packed(code[chosen, None] == np.arange(max(code.max(), 0) + 1)),
    )
