"""scikit-learn's models that are built of `tree_` objects."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Floats, Ints, packed
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import Family, Reader, is_a, is_unaltered, plain_values
from explain.models.readers.coding import CategoryCodes, Coding
from explain.models.readers.inputs import NUMBER, ExpectedColumn, Inputs
from explain.models.readers.nodes import Nodes
from explain.models.readers.objectives import SCIKIT_LEARN, objective_named
from explain.models.readers.training import Training
from explain.models.sums import NotATreeSum, TreeSum

_HASHED_SPLIT = 2


def is_tree(estimator: object) -> bool:
    return is_a(estimator, "sklearn", "BaseDecisionTree")


def native_categories(estimator: Any) -> dict[int, CategoryCodes]:
    """The categories of the columns that the estimator splits as such."""
    chosen = getattr(estimator, "is_categorical_", None)
    if chosen is None or getattr(estimator, "_preprocessor", None) is None:
        return {}
    known = estimator._preprocessor.transformers_[0][1].categories_
    return {
        column: CategoryCodes(pd.Index(values).dropna())
        for column, values in zip(np.flatnonzero(chosen).tolist(), known, strict=True)
    }


class TreeInputs(Inputs):
    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        labels = native_categories(self.estimator)
        return [
            ExpectedColumn("category", plain_values(labels[column].known)) if column in labels else NUMBER
            for column in range(self.estimator.n_features_in_)
        ]


class _TreeTraining(Training):
    def __init__(self, estimator: Any, trees: Sequence[Any]) -> None:
        super().__init__(estimator)
        self._trees = trees

    @property
    def weighs_classes(self) -> bool:
        return (
            super().weighs_classes
            or hasattr(self.estimator, "sampling_strategy")
            or Training(getattr(self.estimator, "estimator", None)).weighs_classes
        )

    def gains(self) -> tuple[Floats, str] | None:
        criterion = str(self._trees[0].criterion)
        if not is_a(self.estimator, "sklearn", "BaseBagging"):
            return self.estimator.feature_importances_, criterion
        shares = np.concatenate([tree.feature_importances_ for tree in self._trees])
        columns = np.concatenate(self.estimator.estimators_features_)
        return np.bincount(columns, shares, self.estimator.n_features_in_), criterion


def _takes_missing(estimator: Any) -> bool:
    if hasattr(estimator, "__sklearn_tags__"):
        return bool(estimator.__sklearn_tags__().input_tags.allow_nan)
    return bool(estimator._get_tags()["allow_nan"])  # before scikit-learn 1.6


class TreeReader(Reader):
    """One decision tree, and the base of the models that hold several."""

    @cached_property
    def inputs(self) -> Inputs:
        return TreeInputs(self.estimator)

    @cached_property
    def training(self) -> Training:
        return _TreeTraining(self.estimator, self.trees)

    @property
    def family(self) -> Family:
        return "tree"

    @property
    def has_trees(self) -> bool:
        return True

    @property
    def is_fitted(self) -> bool:
        return hasattr(self.estimator, "tree_") or hasattr(self.estimator, "estimators_")

    @property
    def trees(self) -> Sequence[Any]:
        return [self.estimator]

    @property
    def n_trees(self) -> int:
        return len(self.trees)

    @property
    def n_nodes(self) -> int:
        return sum(tree.tree_.node_count for tree in self.trees)

    @property
    def seconds_per_row(self) -> float:
        # Bagging and AdaBoost copy the rows anew for each tree.
        n_copies = self.n_trees if is_a(self.estimator, "sklearn", "BaseBagging", "BaseWeightBoosting") else 1
        copying = 1e-9 * n_copies * int(self.estimator.n_features_in_)
        return copying + sum(1e-8 + 3e-9 * float(tree.tree_.max_depth) for tree in self.trees)

    @property
    def objective(self) -> Objective:
        criterion = self.trees[0].criterion
        name = criterion if isinstance(criterion, str) else "custom"
        return objective_named(name, SCIKIT_LEARN, is_classifier=self.classes is not None)

    def read(self, data: Any) -> TreeSum:
        nodes = self.nodes()
        average = self.assembled(nodes, weight=1 / len(nodes.sizes))
        return replace(average, scale="target" if self.classes is None else "probability")

    def assembled(self, nodes: Nodes, *, weight: Any, base: Any = None, output: Ints | None = None) -> TreeSum:
        coding = Coding(
            single=True,
            labels=native_categories(self.estimator),
            takes_missing=_takes_missing(self.estimator),
            takes_infinite=False,
        )
        base = np.zeros(nodes.value.shape[1]) if base is None else base
        return nodes.tree_sum(coding, width=self.estimator.n_features_in_, base=base, output=output, weight=weight)

    def nodes(self) -> Nodes:
        states = [tree.tree_.__getstate__() for tree in self.trees]

        def joined(name: str, dtype: Any = None) -> Any:
            return np.concatenate([state["nodes"][name] for state in states], dtype=dtype)

        nodes = Nodes(
            sizes=np.array([state["node_count"] for state in states]),
            left=joined("left_child", np.int32),
            right=joined("right_child", np.int32),
            column=joined("feature", np.int32),
            threshold=joined("threshold"),
            missing_left=joined("missing_go_to_left"),
            cover=joined("weighted_n_node_samples"),
            value=self.outputs([state["values"] for state in states]),
            rows=joined("n_node_samples", np.float64),
        )
        return self._with_categories(nodes)

    def outputs(self, values: list[Floats]) -> Floats:
        """What each node would add, from each tree's (nodes, targets, classes)."""
        joined = np.concatenate(values)
        if self.classes is None:
            return joined[:, :, 0]
        return joined[:, 0, 1:] if len(self.classes) == 2 else joined[:, 0]

    def _with_categories(self, nodes: Nodes) -> Nodes:
        labels = native_categories(self.estimator)
        if not labels:
            return nodes
        kind = np.concatenate([tree.tree_.split_kind for tree in self.trees])
        chosen = np.flatnonzero((kind > 0) & (nodes.left >= 0))
        words = np.concatenate([tree.tree_._left_cat_bitset for tree in self.trees])[chosen]
        hashed = kind[chosen] == _HASHED_SPLIT
        if hashed.any():
            codes = np.arange(max(len(column.known) for column in labels.values()), dtype=np.uint32)
            sets = packed(_mixed(words[hashed, :1] ^ codes) & 1 == 1)
            words = np.pad(words, [(0, 0), (0, max(0, sets.shape[1] - words.shape[1]))])
            words[hashed, : sets.shape[1]] = sets
        return replace(nodes, category_nodes=chosen, category_words=words)


def _mixed(x: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The hash by which extra trees send a category left."""
    x = (x ^ (x >> 16)) * np.uint32(0x7FEB352D)
    x = (x ^ (x >> 15)) * np.uint32(0x846CA68B)
    return (x ^ (x >> 16)).astype(np.uint32)


class ForestReader(TreeReader):
    """Random forests and extra trees."""

    @property
    def family(self) -> Family:
        return "forest"

    @property
    def trees(self) -> Sequence[Any]:
        return list(self.estimator.estimators_)

    @property
    def gains_from_threads(self) -> bool:
        return is_unaltered(self.estimator, "sklearn")


class BaggingReader(ForestReader):
    """Bagged trees, each of which saw its own list of columns and perhaps not every class."""

    def nodes(self) -> Nodes:
        nodes = super().nodes()
        columns = np.array(self.estimator.estimators_features_)
        tree = np.repeat(np.arange(len(columns)), nodes.sizes)
        return replace(nodes, column=columns[tree, np.maximum(nodes.column, 0)])

    def outputs(self, values: list[Floats]) -> Floats:
        classes = self.classes
        for position, tree in enumerate(self.trees):
            if classes is not None and len(tree.classes_) < len(classes):
                complete = np.zeros((len(values[position]), 1, len(classes)))
                complete[:, :, tree.classes_.astype(int)] = values[position]
                values[position] = complete
        return super().outputs(values)


class AdaBoostReader(ForestReader):
    """Weighted votes of trees. The regressor takes their median, which is no sum."""

    @property
    def family(self) -> Family:
        return "boosting"

    @property
    def margin_per_raw(self) -> float:
        return max(1, len(self.classes or ()) - 1)

    def outputs(self, values: list[Floats]) -> Floats:
        fractions = np.concatenate(values)[:, 0]
        count = fractions.shape[1]
        if getattr(self.estimator, "algorithm", None) == "SAMME.R":  # the default before scikit-learn 1.6
            logs = np.log(np.maximum(fractions, np.finfo(np.float64).eps))
            votes = (count - 1) * (logs - logs.mean(axis=1, keepdims=True))
        else:
            votes = np.where(fractions.argmax(axis=1)[:, None] == np.arange(count), 1.0, -1 / (count - 1))
        return np.asarray(2 * votes[:, 1:] if count == 2 else votes / (count - 1))

    def read(self, data: Any) -> TreeSum:
        if self.classes is None:
            raise NotATreeSum("median")
        nodes, weights = self.nodes(), self.estimator.estimator_weights_
        link, scale = links.of_classes(nodes.value.shape[1])
        votes = self.assembled(nodes, weight=weights[: self.n_trees] / weights.sum())
        return replace(votes, link=link, scale=scale, stage=np.arange(self.n_trees))


class GradientBoostingReader(TreeReader):
    @property
    def family(self) -> Family:
        return "boosting"

    @property
    def trees(self) -> Sequence[Any]:
        return list(self.estimator.estimators_.ravel())

    @property
    def objective(self) -> Objective:
        model, is_classifier = self.estimator, self.classes is not None
        return objective_named(model.loss, SCIKIT_LEARN, is_classifier=is_classifier, levels=[model.alpha])

    @property
    def margin_per_raw(self) -> float:
        return 0.5 if self.estimator.loss == "exponential" else 1.0

    def outputs(self, values: list[Floats]) -> Floats:
        return np.concatenate(values)[:, 0]

    def read(self, data: Any) -> TreeSum:
        model = self.estimator
        constant = is_a(model.init_, "sklearn", "DummyRegressor", "DummyClassifier")
        if not (constant or isinstance(model.init_, str)) or getattr(model.init_, "strategy", "") == "stratified":
            raise NotATreeSum("custom-start")
        n_outputs = model.estimators_.shape[1]
        stage, output = np.divmod(np.arange(self.n_trees), n_outputs)
        base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
        total = self.assembled(self.nodes(), weight=model.learning_rate, base=base, output=output)
        total = replace(total, stage=stage)
        if self.classes is None:
            return total
        link, scale = links.of_classes(n_outputs)
        return replace(total.scaled(1 / self.margin_per_raw), link=link, scale=scale)
