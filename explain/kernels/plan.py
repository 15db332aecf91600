"""The trees as lists of splits in depth-first order, with what kernels need to know of each path.

A *part* is one tree, for one output or for all of them. Subtrees whose leaves agree on the part's outputs
count as single leaves. A part's splits are numbered from 1, after a blank that stands above the root, and
the two *edges* below split `s` are `2s` and `2s + 1`. What a kernel holds about the current path lies in
*slots*: 0 for the root, then two for each level.
"""

from typing import Any, NamedTuple

import numpy as np

from explain.arrays import Flags, Floats
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.lanes import Lanes
from explain.kernels.means import share_of
from explain.kernels.memo import per_trees
from explain.kernels.routing import Records, Routes, Words, routes_of, rows_going_left
from explain.kernels.trees import Trees

_SPLIT = np.dtype(
    [
        ("share", np.float64),  # of the cover, down the first edge
        ("prior_share", np.float64),  # product of the shares of earlier edges on the same feature
        ("value", np.float64, 2),  # of each child that is a leaf
        ("node", np.uint32),
        ("feature", np.uint32),
        ("parent", np.uint32),  # the edge that leads here
        ("slot", np.uint32),  # of that edge
        ("earlier", np.uint32),  # slot of the last edge on the same feature, or 0
        ("size", np.uint32),  # splits in its subtree, itself included
        ("place", np.uint16),  # of the feature among the path's distinct ones
        ("distinct", np.uint16),  # features on the path, this one included
        ("inner", np.uint8),  # children that are splits; they come first
        ("flipped", np.uint8),  # whether the first edge goes right
        ("closes", np.bool_),  # whether the parent has no later split below it
    ],
    align=True,
)
_PART = np.dtype([(name, np.int64) for name in ("start", "stop", "tree", "output", "distinct", "depth")])


class Plan(NamedTuple):
    splits: Records
    parts: Records
    """Each part's range of splits, tree, first output, and most distinct features and splits on a path."""
    first_leaf: Words
    """For each node of the trees, the leftmost leaf below it."""
    most_splits: int
    most_slots: int


@per_trees
def plan_by_output(trees: Trees) -> Plan:
    """One part for each tree and output."""
    return _plan(trees, 1)


@per_trees
def plan_by_tree(trees: Trees) -> Plan:
    """One part for each tree."""
    return plan_by_output(trees) if trees.value.shape[1] == 1 else _plan(trees, trees.value.shape[1])


def _plan(trees: Trees, span: int) -> Plan:
    routes, value = routes_of(trees), frozen(trees.value, np.float64)
    first_leaf = np.empty(len(value), np.uint32)
    varies = np.zeros((value.shape[1] // span, len(value)), np.bool_)
    _find_variation(routes.nodes, value, span, first_leaf, varies)
    tree, offset = np.nonzero(varies[:, routes.roots].T)
    splits, parts = aligned_zeros(int(varies.sum()) + len(tree), dtype=_SPLIT), np.zeros(len(tree), _PART)
    parts["tree"], parts["output"] = tree, trees.output[tree] + offset
    plan = Plan(splits, parts, first_leaf, most_splits=0, most_slots=0)
    pending = np.empty((np.diff(trees.starts).max(initial=0), 2), np.int64)
    cover = frozen(trees.cover, np.float64)
    _list_splits(plan, routes.nodes, cover, value, varies, routes.roots[tree], offset.copy(), pending)
    most_splits, deepest = (parts["stop"] - parts["start"]).max(initial=0), parts["depth"].max(initial=0)
    return plan._replace(most_splits=int(most_splits), most_slots=2 * int(deepest) + 4)


@kernel
def _find_variation(nodes: Records, value: Floats, span: int, first_leaf: Words, varies: Flags) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        left, right = nodes[index].child[0], nodes[index].child[1]
        first_leaf[index] = index
        if left != index:
            first_leaf[index] = first_leaf[left]
            for offset in range(value.shape[1]):
                part = offset if span == 1 else 0
                differs = value[first_leaf[left], offset] != value[first_leaf[right], offset]
                varies[part, index] |= differs | varies[part, left] | varies[part, right]


@kernel
def _list_splits(
    plan: Plan, nodes: Records, cover: Floats, value: Floats, varies: Flags, roots: Words, offsets: Any, pending: Any
) -> None:
    stop = 0
    for index in range(len(roots)):
        part, offset, splits = plan.parts[index], offsets[index], plan.splits[stop:]
        pending[0, 0], pending[0, 1] = roots[index], 0
        n_pending = n_splits = 1
        while n_pending:
            n_pending -= 1
            split, node = splits[n_splits], nodes[pending[n_pending, 0]]
            split.node, split.parent, split.feature = (pending[n_pending, 0], pending[n_pending, 1], node.feature)
            split.flipped = not varies[offset, node.child[0]]
            first, second = node.child[split.flipped], node.child[1 - split.flipped]
            split.share = share_of(cover[first], cover[second])
            for side in range(1, -1, -1):
                child = second if side else first
                split.value[side] = value[plan.first_leaf[child], offset]
                pending[n_pending, 0], pending[n_pending, 1] = child, 2 * n_splits + side
                n_pending += varies[offset, child]
                split.inner += varies[offset, child]
            place_on_path(split, splits)
            if split.distinct > part.distinct:
                part.distinct = split.distinct
            if split.slot >> 1 == part.depth:
                part.depth += 1
            n_splits += 1
        for position in range(n_splits - 1, 0, -1):
            splits[position].size += 1
            splits[splits[position].parent >> 1].size += splits[position].size
        part.start, part.stop = stop, stop + n_splits
        stop += n_splits


@inlined
def place_on_path(split: Any, splits: Records) -> None:
    edge = signed(split.parent)
    parent = splits[edge >> 1]
    split.slot = slots_below(parent) + (edge & 1) if edge else 0
    split.closes = (edge & 1) + 1 == parent.inner
    split.prior_share, split.place, split.distinct = 1.0, parent.distinct, parent.distinct + 1
    while edge and splits[edge >> 1].feature != split.feature:
        edge = signed(splits[edge >> 1].parent)
    if edge:
        earlier = splits[edge >> 1]
        split.prior_share, split.place, split.distinct = (
            share_through(earlier, edge & 1),
            earlier.place,
            parent.distinct,
        )
        split.earlier = slots_below(earlier) + (edge & 1)


@inlined
def slots_below(split: Any) -> Any:
    """The slot of a split's first edge. The second edge has the next."""
    return (split.slot | 1) + 1


@inlined
def share_through(split: Any, side: int) -> Any:
    """The product of the shares of this feature's edges, down to and including one below the split."""
    return split.prior_share * (1 - split.share if side else split.share)


@inlined
def first_rows(routes: Routes, split: Any, values: Lanes) -> Any:
    """The mask of the lanes that take a split's first edge."""
    return rows_going_left(routes.nodes[split.node], values, routes.words) ^ -signed(split.flipped)


@inlined
def trace_path(splits: Records, edge: Any, last_edges: Words) -> None:
    """For each distinct feature on the way down to and including `edge`, find the last edge that tests it."""
    for place in range(splits[edge >> 1].distinct):
        last_edges[place] = 0
    while edge:
        split = splits[edge >> 1]
        if not last_edges[split.place]:
            last_edges[split.place] = edge
        edge = split.parent
