"""What the trees give when nothing is known about a row."""

import numpy as np

from explain.arrays import Floats
from explain.kernels.compiled import frozen, inlined, kernel
from explain.kernels.memo import per_trees
from explain.kernels.routing import Records, routes_of
from explain.kernels.trees import Trees


def node_means(trees: Trees) -> Floats:
    """The cover-weighted mean of the leaves below each node, shaped (nodes, width)."""
    means = np.array(trees.value, np.float64, order="C")
    _average(routes_of(trees).nodes, frozen(trees.cover, np.float64), means)
    return means


@per_trees
def expected_output(trees: Trees) -> Floats:
    """The cover-weighted mean of the raw output, shaped (outputs,)."""
    total = np.array(trees.base, np.float64)
    np.add.at(total, trees.output[:, None] + np.arange(trees.value.shape[1]), node_means(trees)[trees.starts[:-1]])
    total.flags.writeable = False
    return total


@inlined
def share_of(own: float, sibling: float) -> float:
    """The part of a node's cover that goes to one child."""
    return own / (own + sibling) if own + sibling > 0 else 0.5


@kernel
def _average(nodes: Records, cover: Floats, means: Floats) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        left, right = nodes[index].child[0], nodes[index].child[1]
        if left != index:
            share = share_of(cover[left], cover[right])
            for offset in range(means.shape[1]):
                means[index, offset] = share * means[left, offset] + (1 - share) * means[right, offset]
