"""From a library's node arrays, all trees end to end, to the form that kernels take."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.kernels.trees import LEAF, Trees
from explain.models.readers.coding import Coding
from explain.models.sums import TreeSum


@dataclass(frozen=True, eq=False, kw_only=True)
class Nodes:
    """As `Trees`, but children are numbered within their tree, and `column` is the estimator's column."""

    sizes: Ints
    left: Ints
    right: Ints
    column: Ints
    threshold: NDArray[Any]
    missing_left: NDArray[Any]
    cover: NDArray[Any]
    value: NDArray[Any]
    rows: NDArray[Any] | None = None
    category_nodes: Ints | None = None
    """The node that each row of `category_words` belongs to."""
    category_words: NDArray[np.uint32] | None = None

    def tree_sum(
        self, coding: Coding, *, width: int, base: Floats, output: Ints | None = None, weight: Any = 1.0
    ) -> TreeSum:
        """Assemble the trees, each multiplied by its `weight`, over an estimator of `width` columns.

        The trees take over the arrays where they can, since a large forest's fill hundreds of megabytes.
        """
        self._require_bounds()
        starts = np.concatenate([[0], np.cumsum(self.sizes)]).astype(np.int32)
        offset = np.repeat(starts[:-1], self.sizes)
        left, right = (np.where(self.left < 0, LEAF, child + offset) for child in (self.left, self.right))
        category_set = np.full(len(left), -1, np.int32)
        if self.category_nodes is not None:
            category_set[self.category_nodes] = np.arange(len(self.category_nodes))
        order: Any = slice(None)
        if not _is_orderly(left, right, len(self.sizes)):
            order, starts, left, right = _walked(starts, left, right)
        column = np.where(left < 0, LEAF, self.column[order])
        if (((column < 0) | (column >= width)) & (left >= 0)).any():
            raise ValueError("a split names no column")
        is_tested = np.zeros(width + 1, bool)  # the extra cell is the leaves'
        is_tested[column] = True
        tested = np.flatnonzero(is_tested[:-1]) if is_tested[:-1].any() else np.zeros(1, int)
        renumbered = np.zeros(width + 1, np.int32)
        renumbered[tested] = np.arange(len(tested))
        weights = np.full(len(self.sizes), weight, dtype=np.float64)
        factor = np.repeat(weights, np.diff(starts))[:, None] if np.ndim(weight) else np.float64(weight)
        value = np.require(self.value.reshape(len(self.left), -1)[order], np.float64, ["C", "W"])
        value *= factor
        words = np.zeros((0, 1)) if self.category_words is None else self.category_words
        trees = Trees(
            starts=starts,
            output=np.zeros(len(self.sizes), np.int32) if output is None else output.astype(np.int32),
            left=left.astype(np.int32, copy=False),
            right=right.astype(np.int32, copy=False),
            column=renumbered[column],
            threshold=np.ascontiguousarray(self.threshold[order], np.float64),
            missing_left=np.array(self.missing_left[order], dtype=bool),
            category_set=np.where(left < 0, -1, category_set[order]),
            category_words=np.array(words, dtype=np.uint32, order="C"),
            cover=np.ascontiguousarray(self.cover[order], np.float64),
            value=value,
            owner=tested.astype(np.int32),
            base=np.array(base, dtype=np.float64).ravel(),
            n_features=width,
        )
        rows = None if self.rows is None else np.ascontiguousarray(self.rows[order], np.float64)
        return TreeSum(trees, replace(coding, columns=tested), weights, node_rows=rows, core_columns=tested)

    def _require_bounds(self) -> None:
        """The kernels check no index."""
        size, left, right = np.repeat(self.sizes.astype(np.int32), self.sizes), self.left, self.right
        if not ((left < 0) | (left < size) & (right >= 0) & (right < size)).all():
            raise ValueError("a child lies outside its tree")


def _is_orderly(left: Ints, right: Ints, n_trees: int) -> bool:
    """Whether every node is reachable and comes after its parent."""
    is_later = np.minimum(left, right) > np.arange(len(left), dtype=np.int32)
    return bool(np.count_nonzero(left >= 0) == np.count_nonzero(is_later) == (len(left) - n_trees) / 2)


def _walked(starts: Ints, left: Ints, right: Ints) -> tuple[Ints, NDArray[np.int32], Ints, Ints]:
    """The reachable nodes, level by level within each tree, with new starts and children."""
    levels, count = [starts[:-1]], 0
    while len(parents := levels[-1][left[levels[-1]] >= 0]):
        levels.append(np.column_stack([left[parents], right[parents]]).ravel())
        if (count := count + len(parents)) > len(left):
            raise ValueError("the nodes do not form trees")
    reached = np.concatenate(levels)
    tree = np.searchsorted(starts, reached, side="right") - 1
    order = reached[np.argsort(tree, kind="stable")]
    position = np.full(len(left) + 1, LEAF)  # the extra cell maps LEAF to itself
    position[order] = np.arange(len(order))
    new_starts = np.concatenate([[0], np.cumsum(np.bincount(tree))]).astype(np.int32)
    return order, new_starts, position[left[order]], position[right[order]]


def joined_records(tables: list[NDArray[Any]]) -> NDArray[Any]:
    """Structured arrays end to end. As bytes, because NumPy would compare the fields of every one."""
    return np.frombuffer(b"".join(tables), tables[0].dtype)


def positions_within(sizes: Ints) -> Ints:
    """0, 1, ... within each of consecutive runs of the given sizes."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
