"""Trees that ask only a few distinct questions, as small trees and symmetric ones do.

A row's answers are the bits of its *pattern*, and rows with the same pattern are alike to the tree.
"""

from typing import Any, NamedTuple

import numpy as np

from explain.kernels.compiled import inlined, kernel, signed
from explain.kernels.lanes import Lanes, select, spread, unchecked
from explain.kernels.memo import per_trees
from explain.kernels.routing import Routes, Words, end_of, routes_of
from explain.kernels.trees import Trees

MOST_TESTS = 10


class Patterns(NamedTuple):
    counts: Words
    """Each tree's number of distinct tests, or `MOST_TESTS + 1` for any more. The rest holds for the others."""
    tests: Words
    """(trees, MOST_TESTS): a node that makes each test. A row that goes right there has that bit on."""
    bits: Words
    """For each split among the nodes, the number of its test."""


@per_trees
def patterns_of(trees: Trees) -> Patterns:
    n_trees, n_nodes = len(trees.output), len(trees.left)
    shapes = n_trees, (n_trees, MOST_TESTS), n_nodes
    patterns = Patterns(*(np.zeros(shape, np.uint32) for shape in shapes))
    _find_patterns(routes_of(trees), patterns)
    return patterns


@kernel
def _find_patterns(routes: Routes, patterns: Patterns) -> None:
    nodes = routes.nodes
    for tree in range(len(routes.roots)):
        root, stop, tests, count = signed(routes.roots[tree]), end_of(routes, tree), patterns.tests[tree], 0
        for index in range(root, stop):
            if nodes[index].child[0] != index:
                bit = 0
                while bit < count and not _ask_the_same(nodes[index], nodes[tests[bit]], routes.words):
                    bit += 1
                count += bit == count
                if count > MOST_TESTS:
                    break
                tests[bit], patterns.bits[index] = index, bit
        patterns.counts[tree] = count


@inlined
def _ask_the_same(node: Any, other: Any, words: Words) -> Any:
    if node.column != other.column or node.missing_left != other.missing_left:
        return False
    is_same = node.threshold == other.threshold
    if node.category_set and other.category_set:
        is_same = True
        for word in range(words.shape[1]):
            is_same &= words[node.category_set, word] == words[other.category_set, word]
    return is_same


@inlined
def pattern_of(bits: Words, n_bits: int, block: int) -> Lanes:
    """A block's patterns, given the mask of the rows that have each bit on, shaped (bits, blocks)."""
    pattern, masks = spread(np.uint32(0)), unchecked(bits)
    for bit in range(n_bits):
        pattern = select(masks[bit * bits.shape[1] + block], pattern | (1 << bit), pattern)
    return pattern
