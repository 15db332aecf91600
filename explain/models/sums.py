"""Sums of trees as readers give them, and the arithmetic that wrappers do on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from explain.arrays import Floats, Ints
from explain.kernels.trees import LEAF, Trees
from explain.models.links import Link, Scale, chained, identity, sigmoid, softmax

WhyEstimated = Literal[
    "stacked",  # a final model that is not a weighted sum of its members' trees
    "voted",  # an average or vote of members that are not plain sums of trees
    "calibrated",  # an average of separately calibrated models
    "median",
    "linear-leaves",
    "target-statistics",
    "mixed-columns",  # a tested input derives from several source columns
    "mixed-rows",  # a pipeline step's result for a row depends on the other rows
    "custom-start",  # boosting starts from another model's predictions
    "verification-failed",
    "unreadable",
]

SINGLE = float(np.finfo(np.float32).eps)
DOUBLE = 1e-12


class NotATreeSum(Exception):
    """The model is not a link over a sum of per-column trees."""

    def __init__(self, reason: WhyEstimated) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True, eq=False, repr=False)
class TreeSum:
    """An unverified `Ensemble` over an estimator's own data: owners are the estimator's columns."""

    trees: Trees
    encode: Callable[[Any], Floats]
    tree_weight: Floats
    link: Link = identity
    scale: Scale = "target"
    stage: Ints | None = None
    node_rows: Floats | None = None
    core_columns: Ints | None = None
    precision: float = DOUBLE
    """The relative rounding error of one of the library's own additions."""
    n_used: int | None = None
    """How many of the trees predict, where early stopping left more."""

    def in_use(self) -> "TreeSum":
        """Without the trees that early stopping left over."""
        if self.n_used is None:
            return self
        count = self.n_used
        end = self.trees.starts[count]
        return replace(
            self,
            trees=first_trees(self.trees, count),
            tree_weight=self.tree_weight[:count],
            stage=None if self.stage is None else self.stage[:count],
            node_rows=None if self.node_rows is None else self.node_rows[:end],
            n_used=None,
        )

    def scaled(self, factor: float, shift: float | Floats = 0.0) -> "TreeSum":
        """The sum times `factor`, plus `shift`."""
        trees = self.trees._replace(value=self.trees.value * factor, base=self.trees.base * factor + shift)
        return replace(self, trees=trees, tree_weight=self.tree_weight * factor)

    def mapped(self, matrix: Floats) -> "TreeSum":
        """The sum whose outputs are this one's times `matrix`, shaped (outputs, new outputs)."""
        if matrix.shape == (1, 1):
            return self.scaled(float(matrix[0, 0]))
        trees = self.trees
        value = np.zeros((len(trees.value), len(trees.base)))
        first = np.repeat(trees.output, np.diff(trees.starts))
        np.put_along_axis(value, first[:, None] + np.arange(trees.value.shape[1]), trees.value, axis=1)
        trees = trees._replace(value=value @ matrix, base=trees.base @ matrix, output=trees.output * 0)
        return replace(self, trees=trees)

    def two_classes_as_one(self, classes: Sequence[object] | None) -> "TreeSum":
        """For two classes with a score each, the one sum that gives the second's probability."""
        if len(classes or ()) != 2 or len(self.trees.base) != 2:
            return self
        weights = [[-1.0], [1.0]] if self.link is softmax else [[0.0], [1.0]]
        return replace(self.mapped(np.array(weights)), link=sigmoid, scale="log-odds")

    def behind(self, transform: Callable[[Any], Any], owner: Ints, width: int) -> "TreeSum":
        """The same sum over the `width` columns from which `transform` makes this one's data."""
        trees = self.trees._replace(owner=owner.astype(np.int32), n_features=width)
        return replace(self, trees=trees, encode=partial(chained, transform, self.encode))

    def placed(self, first: int, n_outputs: int) -> "TreeSum":
        """The same sum as outputs `first` onwards of a wider one."""
        base = np.zeros(n_outputs)
        base[first : first + len(self.trees.base)] = self.trees.base
        return replace(self, trees=self.trees._replace(output=self.trees.output + first, base=base))


_NODE_FIELDS = ("left", "right", "column", "threshold", "missing_left", "category_set", "cover", "value")


def first_trees(trees: Trees, count: int) -> Trees:
    nodes = {name: getattr(trees, name)[: trees.starts[count]] for name in _NODE_FIELDS}
    return trees._replace(starts=trees.starts[: count + 1], output=trees.output[:count], **nodes)


def added(parts: Sequence[TreeSum]) -> TreeSum:
    """The total of sums over the same columns and outputs, with the first one's link."""
    if len(parts) == 1:
        return parts[0]
    parts = [part.in_use() for part in parts]
    if len({part.trees.value.shape[1] for part in parts}) > 1:
        parts = [part.mapped(np.eye(len(part.trees.base))) for part in parts]
    rows = [part.node_rows for part in parts if part.node_rows is not None]
    return replace(
        parts[0],
        trees=_joined([part.trees for part in parts]),
        encode=partial(_side_by_side, [part.encode for part in parts]),
        tree_weight=np.concatenate([part.tree_weight for part in parts]),
        stage=None,
        core_columns=None,
        node_rows=np.concatenate(rows) if len(rows) == len(parts) else None,
        precision=max(part.precision for part in parts),
    )


def _side_by_side(encoders: Sequence[Callable[[Any], Floats]], data: Any) -> Floats:
    return np.hstack([encode(data) for encode in encoders])


def _joined(parts: Sequence[Trees]) -> Trees:
    words = max(trees.category_words.shape[1] for trees in parts)
    shifted = []
    nodes = inputs = sets = 0
    for trees in parts:
        leaf = trees.left == LEAF
        shifted.append(
            trees._replace(
                starts=trees.starts[:-1] + nodes,
                left=np.where(leaf, LEAF, trees.left + nodes),
                right=np.where(leaf, LEAF, trees.right + nodes),
                column=np.where(leaf, 0, trees.column + inputs),
                category_set=np.where(trees.category_set < 0, -1, trees.category_set + sets),
                category_words=np.pad(trees.category_words, [(0, 0), (0, words - trees.category_words.shape[1])]),
            )
        )
        nodes, inputs, sets = nodes + len(leaf), inputs + len(trees.owner), sets + len(trees.category_words)
    fields = (*_NODE_FIELDS, "starts", "output", "category_words", "owner")
    arrays = {name: np.concatenate([getattr(trees, name) for trees in shifted]) for name in fields}
    arrays["starts"] = np.append(arrays["starts"], np.int32(nodes))
    return Trees(**arrays, base=np.sum([trees.base for trees in parts], axis=0), n_features=parts[0].n_features)
