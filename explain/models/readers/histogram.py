"""scikit-learn's HistGradientBoosting."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from explain.arrays import Floats, Ints
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import BoostingReader, is_a
from explain.models.readers.coding import Coding
from explain.models.readers.inputs import Inputs
from explain.models.readers.nodes import Nodes, joined_records
from explain.models.readers.objectives import SCIKIT_LEARN, objective_named
from explain.models.readers.sklearn_trees import TreeInputs, native_categories
from explain.models.readers.training import Training
from explain.models.sums import TreeSum


def _trees(model: Any) -> list[Any]:
    return [tree for stage in model._predictors for tree in stage]


def _order(model: Any) -> Ints:
    """The model moves its categorical columns to the front."""
    labels = native_categories(model)
    return np.argsort([column not in labels for column in range(model.n_features_in_)], kind="stable")


class _HistogramTraining(Training):
    def gains(self) -> tuple[Floats, str] | None:
        table = joined_records([tree.nodes for tree in _trees(self.estimator)])
        splits, order = table[table["is_leaf"] == 0], _order(self.estimator)
        return np.bincount(order[splits["feature_idx"]], splits["gain"], len(order)), "gain"


class HistogramReader(BoostingReader):
    seconds_per_tree = 5e-8

    @cached_property
    def inputs(self) -> Inputs:
        return TreeInputs(self.estimator)

    @cached_property
    def training(self) -> Training:
        return _HistogramTraining(self.estimator)

    @property
    def is_fitted(self) -> bool:
        return hasattr(self.estimator, "n_trees_per_iteration_")

    @property
    def n_trees(self) -> int:
        return int(self.estimator.n_iter_ * self.estimator.n_trees_per_iteration_)

    @property
    def objective(self) -> Objective:
        given, loss = self.estimator.loss, self.estimator._loss.closs
        return objective_named(
            given if isinstance(given, str) else type(given).__name__,
            SCIKIT_LEARN,
            is_classifier=self.classes is not None,
            levels=[loss.quantile] if hasattr(loss, "quantile") else [],
            power=getattr(loss, "power", None),
        )

    def read(self, data: Any) -> TreeSum:
        model, trees = self.estimator, _trees(self.estimator)
        labels, order = native_categories(model), _order(model)
        table = joined_records([tree.nodes for tree in trees])
        sizes = np.array([len(tree.nodes) for tree in trees])
        inner = table["is_leaf"] == 0
        chosen = np.flatnonzero(inner & (table["is_categorical"] == 1))
        sets = [tree.raw_left_cat_bitsets for tree in trees]
        first_set = np.repeat(np.cumsum([0, *map(len, sets[:-1])]), sizes)
        nodes = Nodes(
            sizes=sizes,
            left=np.where(inner, table["left"].astype(np.int32), -1),
            right=table["right"].astype(np.int32),
            column=order[table["feature_idx"]],
            threshold=table["num_threshold"],
            missing_left=table["missing_go_to_left"],
            cover=table["count"],
            value=table["value"],
            rows=table["count"],
            category_nodes=chosen,
            category_words=np.concatenate(sets)[first_set[chosen] + table["bitset_idx"][chosen]],
        )
        stage, output = np.divmod(np.arange(len(trees)), model.n_trees_per_iteration_)
        total = nodes.tree_sum(Coding(labels=labels), width=len(order), base=model._baseline_prediction, output=output)
        if self.classes is not None:
            link, scale = links.of_classes(model.n_trees_per_iteration_)
            return replace(total, stage=stage, link=link, scale=scale)
        if is_a(model._loss.link, "sklearn", "LogLink"):
            return replace(total, stage=stage, link=links.exp, scale="log")
        return replace(total, stage=stage)

    def state(self) -> object:
        model = self.estimator
        trees = [(tree.nodes, tree.raw_left_cat_bitsets) for tree in _trees(model)]
        return trees, model._baseline_prediction, self.inputs.names, self.classes, model._preprocessor
