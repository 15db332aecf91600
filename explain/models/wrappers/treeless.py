"""A committee's members that have no trees. A linear one is a sum all the same, with a term for each column."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explain.arrays import Floats, Ints
from explain.inputs.frames import is_sparse
from explain.kernels.trees import Trees
from explain.models import links
from explain.models.parts import stored
from explain.models.pipelines.lineage import select
from explain.models.readers.base import Reader, is_a
from explain.models.sums import DOUBLE, SINGLE, NotATreeSum, TreeSum

_KINDS = ("LinearModel", "LinearClassifierMixin", "BaseSGDRegressor", "_GeneralizedLinearRegressor")
_MOST_TERMS = 2_000
"""The terms are held as dense inputs, which word counts would swamp."""
_AGAINST_THE_REST = partial(links.chained, links.sigmoid, links.shares)
ROWS_TRIED = 100
_SECONDS_PER_STORED_CELL = {"support_vectors_": 2e-9, "_fit_X": 4e-10}


def is_linear(estimator: object) -> bool:
    return is_a(estimator, "sklearn", *_KINDS)


class Treeless(Reader):
    @property
    def seconds_per_row(self) -> float:
        """Support vector machines and nearest neighbours compare each row with the rows that they keep."""
        kept = stored(self.estimator)
        costs = (getattr(kept.get(name), "size", 0) * cost for name, cost in _SECONDS_PER_STORED_CELL.items())
        return super().seconds_per_row + sum(costs)


class Linear(Reader):
    @property
    def weights(self) -> Floats:
        """Shaped (columns, scores)."""
        weights = self.estimator.coef_
        return np.atleast_2d(np.asarray(weights.toarray() if is_sparse(weights) else weights, dtype=np.float64)).T

    @property
    def precision(self) -> float:
        return SINGLE if self.estimator.coef_.dtype == np.float32 else DOUBLE

    def link_on(self, data: Any) -> tuple[links.Link, links.Scale]:
        """Which link applies depends on the class, the solver and the version, so each is tried on some rows."""
        choices: list[tuple[links.Link, links.Scale]] = [(links.identity, "target"), (links.exp, "log")]
        if self.classes is not None:
            choices = [links.of_classes(self.weights.shape[1]), (_AGAINST_THE_REST, "class-score")]
        if not self.is_conventional:
            return choices[0]
        rows = data[:ROWS_TRIED]
        raw = _columns(np.arange(len(self.weights)), rows) @ self.weights + self.estimator.intercept_
        own = self.predict(rows)
        with np.errstate(over="ignore"):
            return min(choices, key=lambda choice: float(np.abs(choice[0](raw) - own).max()))

    def read(self, data: Any) -> TreeSum:
        total, (link, scale) = linear_sum(self.weights, self.precision), self.link_on(data)
        return replace(total.scaled(1.0, self.estimator.intercept_), link=link, scale=scale)


def linear_sum(weights: Floats, precision: float) -> TreeSum:
    """The columns times `weights`, which is shaped (columns, outputs)."""
    used = np.flatnonzero(weights.any(axis=1))
    if len(used) > _MOST_TERMS:
        raise NotATreeSum("unreadable")
    no_nodes, no_values = np.empty(0, np.int32), np.empty(0)
    trees = Trees(
        starts=np.zeros(1, np.int32),
        output=no_nodes,
        left=no_nodes,
        right=no_nodes,
        column=no_nodes,
        threshold=no_values,
        missing_left=np.empty(0, np.bool_),
        category_set=no_nodes,
        category_words=np.empty((0, 1), np.uint32),
        cover=no_values,
        value=np.empty((0, 1)),
        owner=used.astype(np.int32),
        base=np.zeros(weights.shape[1]),
        n_features=len(weights),
        offset=weights[used],
    )
    encode = partial(_columns, used)
    return TreeSum(trees, encode, no_values, node_rows=no_values, precision=precision, needs_background=True)


def _columns(used: Ints, data: Any) -> Floats:
    chosen = select(data, used)
    return np.asarray(chosen.toarray() if is_sparse(chosen) else chosen, dtype=np.float64)
