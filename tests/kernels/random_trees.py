"""Random trees and rows that hold every awkward case of the array form."""

import numpy as np

from explain.kernels import LEAF, Trees

VALUES = np.array([-np.inf, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 5, 31, 32, 40, 63, 64, 1e30, np.inf, np.nan])
OWNERS = (0, 1, 2, 2, 2, 3, 4, 4, 6)


def random_rows(seed, n_rows, n_inputs=None):
    return np.random.default_rng(seed).choice(VALUES, (n_rows, n_inputs or len(OWNERS)))


def _grow(rng, children, depth, stop):
    """Append one tree, numbering its nodes in no particular order but parents first."""
    pending = [(len(children), 0)]
    children.append((LEAF, LEAF))
    while pending:
        node, level = pending.pop(rng.integers(len(pending)))
        if level < depth and (level == 0 or rng.random() > stop):
            children[node] = tuple(rng.permutation(2) + len(children))
            pending += [(child, level + 1) for child in children[node]]
            children += [(LEAF, LEAF)] * 2


def random_trees(seed, *, depths=(0, 1, 2, 4, 7), width=1, n_outputs=1, owners=OWNERS, stop=0.2):
    """One tree for each depth, with category sets, missing values, zero covers and runs of equal leaves."""
    rng = np.random.default_rng(seed)
    children, starts = [], [0]
    for depth in depths:
        _grow(rng, children, depth, stop)
        starts.append(len(children))
    left, right = np.array(children, np.int32).reshape(-1, 2).T.copy()
    n = len(left)
    value = rng.normal(size=(n, width)) * (rng.random((n, width)) < 0.7)
    value[left != LEAF] = np.nan
    return Trees(
        starts=np.array(starts, np.int32),
        output=rng.integers(n_outputs - width + 1, size=len(depths), dtype=np.int32),
        left=left,
        right=right,
        column=np.where(left == LEAF, 0, rng.integers(len(owners), size=n)).astype(np.int32),
        threshold=rng.choice(VALUES[:-1], n),
        missing_left=rng.random(n) < 0.5,
        category_set=np.where(rng.random(n) < 0.25, rng.integers(4, size=n), -1).astype(np.int32),
        category_words=rng.integers(2**32, size=(4, 2), dtype=np.uint32),
        cover=rng.exponential(size=n) * (rng.random(n) < 0.85),
        value=value,
        owner=np.array(owners, np.int32),
        base=rng.normal(size=n_outputs),
        n_features=max(owners) + 1,
    )


def few_tests(seed, n_tests, **shape):
    """Random trees that each repeat `n_tests` tests. Every node has its own copy of its category set."""
    trees, rng = random_trees(seed, **shape), np.random.default_rng(seed)
    splits = np.flatnonzero(trees.left != LEAF)
    tree = np.searchsorted(trees.starts, splits, side="right") - 1
    like = np.arange(len(trees.left))
    like[splits] = rng.choice(splits, (len(trees.output), n_tests))[tree, rng.integers(n_tests, size=len(splits))]
    sets = trees.category_set[like]
    return trees._replace(
        **{name: getattr(trees, name)[like] for name in ("column", "threshold", "missing_left")},
        category_set=np.where(sets < 0, -1, np.arange(len(sets))).astype(np.int32),
        category_words=trees.category_words[sets],
    )


def chain(columns, thresholds, leaf_values, shares):
    """One tree whose split `i` has leaf `i` on its right and sends `shares[i]` of the cover left."""
    n, n_features = len(columns), max(columns) + 1
    splits, size = np.arange(0, 2 * n, 2), 2 * n + 1
    left, right, column = (np.full(size, LEAF, np.int32), np.full(size, LEAF, np.int32), np.zeros(size, np.int32))
    threshold, cover, value = np.zeros(size), np.ones(size), np.zeros((size, 1))
    left[splits], right[splits], column[splits], threshold[splits] = (splits + 2, splits + 1, columns, thresholds)
    cover[splits + 2], cover[splits + 1] = shares, 1 - np.asarray(shares)
    value[left == LEAF, 0] = leaf_values
    return random_trees(0, depths=(0,))._replace(
        starts=np.array([0, size], np.int32),
        left=left,
        right=right,
        column=column,
        threshold=threshold,
        missing_left=np.zeros(size, bool),
        category_set=np.full(size, -1, np.int32),
        cover=cover,
        value=value,
        owner=np.arange(n_features, dtype=np.int32),
        n_features=n_features,
    )


SHAPES = {
    "one output": {},
    "a tree for each output": {"n_outputs": 3},
    "vector leaves": {"width": 3, "n_outputs": 3},
    "vector leaves at an offset": {"width": 2, "n_outputs": 4},
    "one-leaf trees": {"depths": (0, 0)},
    "no trees": {"depths": ()},
    "one feature": {"owners": (0, 0), "depths": (6, 3)},
    "deep": {"depths": (13,), "owners": tuple(range(9)), "stop": 0.36},
}
