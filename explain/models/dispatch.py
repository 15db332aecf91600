"""Choose the reader for an estimator."""

from typing import Any

from explain.models.readers import sklearn_trees
from explain.models.readers.base import Reader, is_a


def reader_for(estimator: Any) -> Reader:
    if sklearn_trees.is_tree(estimator):
        return sklearn_trees.TreeReader(estimator)
    if is_a(estimator, "sklearn", "BaseForest"):
        return sklearn_trees.ForestReader(estimator)
    if is_a(estimator, "sklearn", "BaseBagging"):
        return sklearn_trees.BaggingReader(estimator)
    if is_a(estimator, "sklearn", "BaseGradientBoosting"):
        return sklearn_trees.GradientBoostingReader(estimator)
    return Reader(estimator)
