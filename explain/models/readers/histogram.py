"""scikit-learn's HistGradientBoosting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explain.arrays import Floats, Ints
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import ExpectedColumn, Family, Reader, is_a
from explain.models.readers.coding import Coding
from explain.models.readers.nodes import Nodes, joined_records
from explain.models.readers.objectives import SCIKIT_LEARN, objective_named
from explain.models.readers.sklearn_trees import native_categories, native_columns
from explain.models.sums import TreeSum


class HistogramReader(Reader):
    @property
    def family(self) -> Family:
        return "boosting"

    @property
    def has_trees(self) -> bool:
        return True

    @property
    def is_fitted(self) -> bool:
        return hasattr(self.estimator, "n_trees_per_iteration_")

    @property
    def _trees(self) -> list[Any]:
        return [tree for stage in self.estimator._predictors for tree in stage]

    @property
    def n_trees(self) -> int:
        return int(self.estimator.n_iter_ * self.estimator.n_trees_per_iteration_)

    @property
    def seconds_per_row(self) -> float:
        return self.n_trees * 5e-8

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

    @property
    def _order(self) -> Ints:
        """The model moves its categorical columns to the front."""
        labels = native_categories(self.estimator)
        return np.argsort([column not in labels for column in range(self.estimator.n_features_in_)], kind="stable")

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        return native_columns(self.estimator)

    def read(self, data: Any) -> TreeSum:
        model, trees = self.estimator, self._trees
        labels, order = native_categories(model), self._order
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

    def gains(self) -> tuple[Floats, str] | None:
        table = joined_records([tree.nodes for tree in self._trees])
        splits, order = table[table["is_leaf"] == 0], self._order
        return np.bincount(order[splits["feature_idx"]], splits["gain"], len(order)), "gain"

    def state(self) -> object:
        model = self.estimator
        trees = [(tree.nodes, tree.raw_left_cat_bitsets) for tree in self._trees]
        return trees, model._baseline_prediction, self.names, self.classes, model._preprocessor
