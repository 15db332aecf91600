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
