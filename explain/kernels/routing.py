"""Which way a value goes at a node: for arrays, for one value, and for a vector of rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain.arrays import Flags, Floats
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.lanes import Lanes, gather, load, select, spread, truncated, unchecked
from explain.kernels.memo import per_trees
from explain.kernels.trees import LEAF, Trees

Records = NDArray[np.void]
Words = NDArray[np.uint32]

_NODE = np.dtype(
    [
        ("threshold", np.float64),  # NaN where there is a category set, so that no value is below it
        ("child", np.uint32, 2),  # a leaf is its own child
        ("column", np.uint32),
        ("feature", np.uint32),
        ("category_set", np.uint32),  # 0, the empty set, where there is none
        ("goes_on", np.uint8, 2),  # whether each child has children
        ("missing_left", np.uint8),
    ],
    align=True,
)


class Routes(NamedTuple):
    """The trees' tests, packed so that a step down touches one cache line."""

    nodes: Records
    words: Words
    """An empty category set, then the trees' own, with an empty word at both ends. No rows if unused."""
    roots: Words


def check_width(trees: Trees, *matrices: Floats) -> None:
    """Compiled code does not check its indices, so a narrow matrix would be read past its end."""
    for matrix in matrices:
        if matrix.shape[1:] != trees.owner.shape:
            raise ValueError(f"The trees read {len(trees.owner)} inputs, but the rows are shaped {matrix.shape}.")


@per_trees
def routes_of(trees: Trees) -> Routes:
    nodes = aligned_zeros(len(trees.left), dtype=_NODE)
    links = (frozen(field, np.int32) for field in (trees.left, trees.right, trees.column, trees.owner))
    _link(nodes, *links)
    has_set = (trees.category_set >= 0) & (trees.left != LEAF)
    nodes["threshold"] = np.where(has_set, np.nan, trees.threshold)
    nodes["missing_left"] = trees.missing_left != 0
    words = np.zeros((0, 0), np.uint32)
    if has_set.any():
        nodes["category_set"] = (trees.category_set + 1) * has_set
        words = np.pad(frozen(trees.category_words, np.uint32), ((1, 0), (1, 1)))
    return Routes(nodes, words, trees.starts[:-1].astype(np.uint32))


@kernel
def _link(nodes: Records, left: Words, right: Words, column: Words, owner: Words) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        is_leaf = left[index] == LEAF
        node.child[0] = index if is_leaf else left[index]
        node.child[1] = index if is_leaf else right[index]
        node.goes_on[0] = left[node.child[0]] != LEAF
        node.goes_on[1] = left[node.child[1]] != LEAF
        node.column = column[index]
        node.feature = owner[column[index]]


def goes_left(trees: Trees, nodes: ArrayLike, values: ArrayLike) -> Flags:
    """Whether each node sends the matching input value to its left child. The two are broadcast together."""
    nodes, values = np.broadcast_arrays(np.asarray(nodes, np.intp), np.asarray(values, np.float64))
    left = np.array(values <= trees.threshold[nodes])
    sets = trees.category_set[nodes]
    left[sets >= 0] = False
    coded = (sets >= 0) & (values > -1) & (values < 32 * trees.category_words.shape[1])
    codes = values[coded].astype(np.intp)
    left[coded] = trees.category_words[sets[coded], codes // 32] >> (codes % 32) & 1
    return np.where(np.isnan(values), trees.missing_left[nodes], left)


@inlined
def end_of(routes: Routes, tree: int) -> int:
    """Where a tree's nodes stop."""
    return signed(routes.roots[tree + 1]) if tree + 1 < len(routes.roots) else len(routes.nodes)


@inlined
def side_taken(node: Any, value: float, words: Words) -> Any:
    """0 for left and 1 for right, with no branch that depends on the data."""
    # Whole integers, because flags in byte registers would chain each row to the one before.
    left = signed(value <= node.threshold) + signed(value != value) * node.missing_left
    if len(words):
        beyond = 32.0 * (words.shape[1] - 2)
        code = value if value > -1.0 else -1.0
        bit = np.uint32(np.int32(code if code < beyond else beyond) + 32)
        left += signed(words[node.category_set, bit >> 5] >> (bit & 31) & 1)
    return np.uint32(left ^ 1)


@inlined
def rows_going_left(node: Any, values: Lanes, words: Words) -> Any:
    """The mask of the lanes that go left."""
    left = values <= node.threshold
    if node.category_set:
        # Values between -1 and 0 round to code 0.
        inside = ~(values <= -1.0) & (values < 32.0 * (words.shape[1] - 2))
        codes, members = truncated(select(inside, values, 0.0)), words[node.category_set, 1:]
        found = spread(members[0]) if len(members) == 2 else gather(members, codes >> 5)
        left |= inside & (found >> (codes & 31) & 1 != 0)
    if node.missing_left:
        left |= values != values
    return left


@inlined
def mark_rights(node: Any, values: Floats, first: int, step: int, words: Words, masks: Words) -> None:
    """For vectors `first`, `first + step` and so on of `values`, the masks of the lanes that go right."""
    threshold, marks = node.threshold, unchecked(masks)
    # A category set has no threshold. The two plain kinds of test get loops with nothing else in them.
    if threshold != threshold:
        for block in range(len(masks)):
            marks[block] = ~rows_going_left(node, load(values, first + block * step), words)
    elif node.missing_left:
        for block in range(len(masks)):
            marks[block] = threshold < load(values, first + block * step)
    else:
        for block in range(len(masks)):
            marks[block] = ~(load(values, first + block * step) <= threshold)
