"""Sums of trees as readers give them, and the arithmetic that wrappers do on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from explain.arrays import Floats, Ints
from explain.kernels.trees import LEAF, Trees
from explain.models.links import Link, Scale, chained, identity, sigmoid, softmax

WhyEstimated = Literal[
    "stacked",  # a final model that is not linear, or a member that is neither trees nor linear
    "voted",  # a hard vote, or a member that is neither trees nor linear
    "calibrated",  # a calibration of scores that are not sums of trees, or one for each fold of a cross-validation
    "median",
    "linear-leaves",
    "target-statistics",  # in trees that are not symmetric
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
    is_combined: bool = False
    needs_background: bool = False
    shared: tuple[tuple[int, int], ...] = ()
    gap_marks: tuple[object, ...] = ()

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
        if trees.offset is not None:
            trees = trees._replace(offset=trees.offset * factor)
        return replace(self, trees=trees, tree_weight=self.tree_weight * factor)

    def mapped(self, matrix: Floats) -> "TreeSum":
        """The sum whose outputs are this one's times `matrix`, shaped (outputs, new outputs)."""
        if matrix.shape == (1, 1):
            return self.scaled(float(matrix[0, 0]))
        trees = _widened(self.trees, len(self.trees.base))
        offset = None if trees.offset is None else trees.offset @ matrix
        return replace(self, trees=trees._replace(value=trees.value @ matrix, base=trees.base @ matrix, offset=offset))

    def two_classes_as_one(self, classes: Sequence[object] | None) -> "TreeSum":
        """For two classes with a score each, the one sum that gives the second's probability."""
        if len(classes or ()) != 2 or len(self.trees.base) != 2 or self.is_combined:
            return self
        weights = [[-1.0], [1.0]] if self.link is softmax else [[0.0], [1.0]]
        return replace(self.mapped(np.array(weights)), link=sigmoid, scale="log-odds")

    def behind(self, transform: Callable[[Any], Any], owner: Ints, width: int) -> "TreeSum":
        """The same sum over the `width` columns from which `transform` makes this one's data."""
        trees = self.trees._replace(owner=owner.astype(np.int32), n_features=width)
        return replace(self, trees=trees, encode=partial(chained, transform, self.encode))

    def placed(self, first: int, n_outputs: int) -> "TreeSum":
        """The same sum as outputs `first` onwards of a wider one."""
        trees = self.trees
        margins = first, n_outputs - first - len(trees.base)
        offset = None if trees.offset is None else np.pad(trees.offset, [(0, 0), margins])
        trees = trees._replace(output=trees.output + first, base=np.pad(trees.base, margins), offset=offset)
        return replace(self, trees=trees)


_NODE_FIELDS = ("left", "right", "column", "threshold", "missing_left", "category_set", "cover", "value")


def first_trees(trees: Trees, count: int) -> Trees:
    nodes = {name: getattr(trees, name)[: trees.starts[count]] for name in _NODE_FIELDS}
    return trees._replace(starts=trees.starts[: count + 1], output=trees.output[:count], **nodes)


def added(parts: Sequence[TreeSum]) -> TreeSum:
    """The total of sums over the same columns and outputs, with the first one's link."""
    if len(parts) == 1:
        return parts[0]
    parts = [part.in_use() for part in parts]
    width = max(part.trees.value.shape[1] for part in parts)
    rows = [part.node_rows for part in parts if part.node_rows is not None]
    firsts = accumulate((_n_tested(part.trees) for part in parts), initial=0)
    return replace(
        parts[0],
        trees=_joined([_widened(part.trees, width) for part in parts]),
        encode=partial(_side_by_side, [(part.encode, _n_tested(part.trees)) for part in parts]),
        tree_weight=np.concatenate([part.tree_weight for part in parts]),
        stage=None,
        core_columns=None,
        node_rows=np.concatenate(rows) if len(rows) == len(parts) else None,
        precision=max(part.precision for part in parts),
        needs_background=any(part.needs_background for part in parts),
        shared=tuple(
            (a + first, b + first) for part, first in zip(parts, firsts, strict=False) for a, b in part.shared
        ),
        gap_marks=tuple(mark for part in parts for mark in part.gap_marks),
    )


def _widened(trees: Trees, width: int) -> Trees:
    """The same sum with `width` values at each leaf."""
    if trees.value.shape[1] == width:
        return trees
    output = np.minimum(trees.output, len(trees.base) - width).astype(np.int32)
    value, first = np.zeros((len(trees.value), width)), np.repeat(trees.output - output, np.diff(trees.starts))
    np.put_along_axis(value, first[:, None] + np.arange(trees.value.shape[1]), trees.value, axis=1)
    return trees._replace(value=value, output=output)


def _n_tested(trees: Trees) -> int:
    """How many inputs come before the linear terms."""
    return len(trees.owner) - (0 if trees.offset is None else len(trees.offset))


def _side_by_side(encoders: Sequence[tuple[Callable[[Any], Floats], int]], data: Any) -> Floats:
    return np.asarray(_tested_first([(encode(data), n_tested) for encode, n_tested in encoders]))


def _tested_first(parts: Sequence[tuple[Any, int]]) -> Any:
    """Join along the inputs, with all linear terms last, where the kernels expect them."""
    return np.hstack([part[..., :count] for part, count in parts] + [part[..., count:] for part, count in parts])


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
        nodes, inputs, sets = nodes + len(leaf), inputs + _n_tested(trees), sets + len(trees.category_words)
    fields = (*_NODE_FIELDS, "starts", "output", "category_words")
    arrays = {name: np.concatenate([getattr(trees, name) for trees in shifted]) for name in fields}
    arrays["starts"] = np.append(arrays["starts"], np.int32(nodes))
    arrays["owner"] = _tested_first([(trees.owner, _n_tested(trees)) for trees in parts])
    if offsets := [trees.offset for trees in parts if trees.offset is not None]:
        arrays["offset"] = np.vstack(offsets)
    return Trees(**arrays, base=np.sum([trees.base for trees in parts], axis=0), n_features=parts[0].n_features)
