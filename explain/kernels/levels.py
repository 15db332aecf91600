"""Reduce a feature's donors to ordered levels, and each node to the levels that can reach it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.kernels.compiled import inlined, kernel, signed
from explain.kernels.routing import Routes, Words, routes_of, side_taken
from explain.kernels.trees import Trees


class LevelRanges(NamedTuple):
    """Which levels of its parent's feature reach each node. All features share one numbering."""

    spans: Words
    """For each node, its half-open range of rows in `runs`."""
    runs: Words
    """Half-open ranges of levels."""
    begins: NDArray[np.bool_]
    """For each level, whether it is a feature's first."""
    donor_levels: Words
    """Shaped (features, donors)."""


class _Levels(NamedTuple):
    bounds: Words
    """Each feature's half-open range of levels."""
    values: Floats
    """Each input's value at each of its feature's levels."""
    rises_until: Words
    """For each input and level, the end of the stretch over which the value does not fall."""


def level_ranges(trees: Trees, donors: Floats, features: Ints) -> LevelRanges:
    """Where the donors' values of these features can go."""
    distinct, position = np.unique(features, return_inverse=True)
    levels, donor_levels = _sort_donors(trees, donors, distinct)
    n_nodes = len(trees.left)
    spans, parent = np.zeros((n_nodes, 2), np.uint32), np.full(n_nodes, -1)
    capacity, n_runs = 2 * n_nodes + 1, -1
    while n_runs < 0:
        runs = np.empty((capacity, 2), np.uint32)
        n_runs = _find_runs(routes_of(trees), levels, parent, spans, runs)
        capacity *= 4
    # Levels that no node tells apart are merged, which keeps each row's table small.
    begins = np.zeros(int(levels.bounds.max(initial=0)) + 1, np.bool_)
    begins[levels.bounds[distinct, 0]] = True
    is_cut = begins.copy()
    is_cut[runs[:n_runs]] = True
    merged = (np.cumsum(is_cut) - 1).astype(np.uint32)
    return LevelRanges(spans, merged[runs[:n_runs]], begins[is_cut], merged[donor_levels[position]])


def _sort_donors(trees: Trees, donors: Floats, features: Ints) -> tuple[_Levels, Ints]:
    shape = len(trees.owner), len(donors)
    levels = _Levels(np.zeros((trees.n_features, 2), np.uint32), np.zeros(shape), np.zeros(shape, np.uint32))
    donor_levels, start = np.empty((len(features), len(donors)), np.intp), 0
    for feature, own_levels in zip(features, donor_levels, strict=True):
        owned = np.flatnonzero(trees.owner == feature)
        values = donors[:, owned].T
        order = np.lexsort(values[::-1]) if len(owned) > 1 else np.argsort(values.sum(axis=0))
        values = values[:, order]
        is_same = (values[:, 1:] == values[:, :-1]) | (np.isnan(values[:, 1:]) & np.isnan(values[:, :-1]))
        is_new = np.concatenate([[True], ~is_same.all(axis=0)])
        own_levels[order] = start + np.cumsum(is_new) - 1
        values, count = values[:, is_new], int(is_new.sum())
        stops = np.full(values.shape, count)
        stops[:, :-1] = np.where(values[:, 1:] >= values[:, :-1], count, np.arange(1, count))
        levels.values[owned, :count] = values
        levels.rises_until[owned, :count] = np.minimum.accumulate(stops[:, ::-1], axis=1)[:, ::-1]
        levels.bounds[feature] = start, start + count
        # One spare level, where the runs that reach the last level end.
        start += count + 1
    return levels, donor_levels


@kernel
def _find_runs(routes: Routes, levels: _Levels, parent: Ints, spans: Words, runs: Words) -> int:
    """Return the number of runs, or -1 if there is no room for them."""
    n_runs = 0
    for index in range(len(routes.nodes)):
        node = routes.nodes[index]
        if node.child[0] == index:
            continue
        parent[node.child[0]] = parent[node.child[1]] = index
        if levels.bounds[node.feature, 0] == levels.bounds[node.feature, 1]:
            continue
        earlier = index
        while parent[earlier] >= 0 and routes.nodes[parent[earlier]].feature != node.feature:
            earlier = parent[earlier]
        if parent[earlier] >= 0:
            inherited = runs[spans[earlier, 0] : spans[earlier, 1]]
        else:
            inherited = levels.bounds[node.feature : node.feature + 1]
        for side in range(2):
            child = node.child[side]
            count = _narrow(routes, index, side, levels, inherited, runs[n_runs:])
            if count < 0:
                return -1
            spans[child, 0], spans[child, 1] = n_runs, n_runs + count
            n_runs += count
    return n_runs


@inlined
def _narrow(routes: Routes, index: int, side: int, levels: _Levels, inherited: Words, runs: Words) -> int:
    """Write the parts of the inherited runs that go to one side of a node. Return their number, or -1."""
    node, count = routes.nodes[index], 0
    origin = signed(levels.bounds[node.feature, 0])
    for run in range(len(inherited)):
        start, end = inherited[run, 0] - origin, inherited[run, 1] - origin
        while start < end:
            stop = start + 1 if node.category_set else signed(levels.rises_until[node.column, start])
            stop = stop if stop < end else end
            cut, beyond = start, stop
            while cut < beyond:
                middle = (cut + beyond) >> 1
                goes_right = side_taken(node, levels.values[node.column, middle], routes.words)
                cut, beyond = (cut, middle) if goes_right else (middle + 1, beyond)
            low, high = (cut, stop) if side else (start, cut)
            if low < high:
                if not count or runs[count - 1, 1] != origin + low:
                    if count == len(runs):
                        return -1
                    runs[count, 0] = origin + low
                    count += 1
                runs[count - 1, 1] = origin + high
            start = stop
    return count
