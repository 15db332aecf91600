"""The trees in CatBoost's binary model format, which it writes far more quickly than its JSON."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from explain.arrays import Floats, Ints, packed
from explain.models.readers.flat import Table
from explain.models.readers.nodes import Nodes, positions_within
from explain.models.sums import NotATreeSum

SIGNATURE = b"CBM1"
_ROOT = 8
"""The buffer follows the signature and its own length."""
_TREES = 1
_NAN_GOES_RIGHT = 2

# The places of the fields in CatBoost's model.fbs and features.fbs.
_Trees = IntEnum(
    "_Trees",
    "n_outputs splits sizes starts categorical numeric one_hot statistics values weights steps leaves",
    start=0,
)
_Numeric = IntEnum("_Numeric", "has_nans index column borders name nan_treatment", start=0)
_Categorical = IntEnum("_Categorical", "index column", start=0)
_OneHot = IntEnum("_OneHot", "index hashes", start=0)


@dataclass(frozen=True, eq=False)
class _Layout:
    """Trees end to end. A row that passes a node's test goes right. Leaves have test -1, and splits leaf -1."""

    sizes: Ints
    left: Ints
    right: Ints
    test: Ints
    leaf: Ints
    cover: Floats


def read_nodes(raw: bytes) -> tuple[Nodes, dict[int, int]]:
    """The nodes, and for each one-hot column its place among the categorical ones."""
    if not raw.startswith(SIGNATURE):
        raise NotATreeSum("unreadable")
    trees = Table(raw, _ROOT).table(_TREES)
    if trees.tables(_Trees.statistics):
        raise NotATreeSum("target-statistics")
    column, border, missing_left, code, one_hot = _tests(trees)
    sizes, splits = (trees.array(field, "<i4").astype(np.intp) for field in (_Trees.sizes, _Trees.splits))
    values = trees.array(_Trees.values, "<f8").reshape(-1, trees.number(_Trees.n_outputs, "<i", 1))
    weights, steps = trees.array(_Trees.weights, "<f8"), trees.array(_Trees.steps, "(2,)<u2")
    if len(steps):
        layout = _stepped(sizes, splits, steps, trees.array(_Trees.leaves, "<i4") // values.shape[1], weights)
    else:
        layout = _symmetric(sizes, splits, weights)
    left, right, test = layout.left, layout.right, layout.test
    chosen = np.flatnonzero((code >= 0)[test])
    left[chosen], right[chosen] = right[chosen], left[chosen]  # a set's members go left
    nodes = Nodes(
        sizes=layout.sizes,
        left=left,
        right=right,
        column=column[test],
        threshold=border[test],
        missing_left=missing_left[test],
        cover=layout.cover,
        value=values.take(layout.leaf, axis=0),
        category_nodes=chosen,
        category_words=packed(code[test[chosen], None] == np.arange(code.max(initial=0) + 1)),
    )
    return nodes, one_hot


def _tests(trees: Table) -> tuple[Ints, Floats, Ints, Ints, dict[int, int]]:
    """Each test's column, border, way for NaN and category code, with a blank one last; and the one-hot columns.

    Tests are numbered through every border of each numeric column, and then through every one-hot category.
    """
    numeric, one_hot = trees.tables(_Trees.numeric), trees.tables(_Trees.one_hot)
    column_of = {
        entry.number(_Categorical.index, "<i", -1): entry.number(_Categorical.column, "<i", -1)
        for entry in trees.tables(_Trees.categorical)
    }
    places = [entry.number(_OneHot.index, "<i", -1) for entry in one_hot]
    coded = [column_of[place] for place in places]
    columns = [entry.number(_Numeric.column, "<i", -1) for entry in numeric] + coded + [0]
    missing_left = [entry.number(_Numeric.nan_treatment, "<b", 0) != _NAN_GOES_RIGHT for entry in numeric]
    borders = [entry.array(_Numeric.borders, "<f4") for entry in numeric]
    borders += [np.zeros(len(entry.array(_OneHot.hashes, "<i4"))) for entry in one_hot] + [np.zeros(1)]
    counts = np.array([len(border) for border in borders])
    is_coded = np.repeat([False] * len(numeric) + [True] * len(one_hot) + [False], counts)
    return (
        np.repeat(np.array(columns, np.int32), counts),
        np.concatenate(borders, dtype=np.float64),
        np.repeat(missing_left + [False] * (len(one_hot) + 1), counts),
        np.where(is_coded, positions_within(counts), -1),
        dict(zip(coded, places, strict=True)),
    )


def _symmetric(depths: Ints, splits: Ints, weights: Floats) -> _Layout:
    """In heap order, with the last split at the root as in CatBoost's own SHAP values."""
    n_leaves = 2**depths
    sizes = 2 * n_leaves - 1
    left, (test, leaf) = np.full(sizes.sum(), -1, np.int32), np.full((2, sizes.sum()), -1)
    cover = np.empty(len(left))
    for depth in set(depths.tolist()):
        root, first_leaf, first_split = ((np.cumsum(n) - n)[depths == depth, None] for n in (sizes, n_leaves, depths))
        inner, leaves = np.arange(2**depth - 1), first_leaf + np.arange(2**depth)
        forks = root + inner
        left[forks], leaf[root - first_leaf + len(inner) + leaves] = 2 * inner + 1, leaves
        test[forks] = splits[first_split + np.arange(depth)[::-1]].repeat(2 ** np.arange(depth), axis=1)
        levels = [weights[leaves]]
        for _ in range(depth):
            levels.append(levels[-1][:, ::2] + levels[-1][:, 1::2])
        cover[root + np.arange(2 * len(inner) + 1)] = np.hstack(levels[::-1])
    return _Layout(sizes, left, left + 1, test, leaf, cover)


def _stepped(sizes: Ints, splits: Ints, steps: Ints, leaves: Ints, weights: Floats) -> _Layout:
    """A stored node says how far on each child is. A step of 0 ends at the node's own leaf, which we list after it."""
    ends = ~steps.any(axis=1)
    within = 2 * positions_within(sizes)[:, None]
    children = np.full((len(steps), 2, 2), -1)
    children[~ends, 0] = (within + np.where(steps > 0, 2 * steps.astype(np.intp), 1))[~ends]
    left, right = children.reshape(-1, 2).T
    leaf = np.where(left < 0, leaves.repeat(2), -1)
    cover, splitting = weights[leaf], np.flatnonzero(left >= 0)
    root = (np.arange(len(left)) - positions_within(2 * sizes))[splitting]
    # Each round settles one more level.
    for _ in range(sizes.max()):
        below = cover[root + left[splitting]] + cover[root + right[splitting]]
        if np.array_equal(below, cover[splitting]):
            break
        cover[splitting] = below
    return _Layout(2 * sizes, left, right, np.where(left < 0, -1, splits.repeat(2)), leaf, cover)
