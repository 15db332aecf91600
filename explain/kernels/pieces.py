"""Cut a plan's parts into pieces that ask few questions, and number each piece's tests.

A *piece* is a subtree with the path that leads to it. The path's other branches end in leaves of 0, so the pieces of
a part add up to it, and so do their SHAP values. A part that is not cut is its own one piece.
"""

from typing import Any, NamedTuple

import numpy as np

from explain.arrays import Ints
from explain.kernels.compiled import inlined, kernel, signed
from explain.kernels.patterns import MOST_TESTS, Patterns, patterns_of
from explain.kernels.plan import place_on_path, plan_by_output
from explain.kernels.routing import Records, Words
from explain.kernels.trees import Trees


class Pieces(NamedTuple):
    """As a plan, except that a split's node is the number of its test, and its feature that of the first test on it."""

    splits: Records
    parts: Records
    counts: Words
    """(pieces,): how many distinct tests each has."""
    tests: Words
    """(pieces, most tests): a node that makes each test."""
    features: Ints
    """(pieces, most tests): the feature that each test is about; -1 if an earlier test is about it too."""


def cut(trees: Trees, parts: Records, most_tests: int) -> Pieces:
    """Each of the parts must have at most that many distinct tests, or be no deeper."""
    splits = plan_by_output(trees).splits
    # Each piece has a bottom split of its own, and at most every other record is one.
    room = int((parts["stop"] - parts["start"]).sum()) // 2
    pieces = Pieces(
        np.empty(room * (most_tests + 1), splits.dtype),
        np.empty(room, parts.dtype),
        np.empty(room, np.uint32),
        np.empty((room, most_tests), np.uint32),
        np.empty((room, most_tests), np.int64),
    )
    n_pieces = _cut(patterns_of(trees), splits, parts, pieces)
    return Pieces._make([pieces.splits, *(field[:n_pieces].copy() for field in pieces[1:])])


@kernel
def _cut(patterns: Patterns, splits: Records, parts: Records, pieces: Pieces) -> int:
    n_pieces, stop, most_tests = 0, 0, pieces.tests.shape[1]
    for index in range(len(parts)):
        part, top = parts[index], 1
        own = splits[part.start : part.stop]
        while top < len(own):
            depth, size = signed(own[top].slot >> 1), signed(own[top].size)
            if patterns.counts[part.tree] > most_tests and depth + size > most_tests:
                top += 1
                continue
            piece = pieces.splits[stop : stop + 1 + depth + size]
            _copy_piece(own, top, depth, piece)
            pieces.counts[n_pieces] = _number_tests(
                patterns, part.tree, piece, pieces.tests[n_pieces], pieces.features[n_pieces]
            )
            pieces.parts[n_pieces] = part
            pieces.parts[n_pieces].start, pieces.parts[n_pieces].stop = stop, stop + len(piece)
            n_pieces, stop, top = n_pieces + 1, stop + len(piece), top + size
    return n_pieces


@inlined
def _copy_piece(splits: Records, top: int, depth: int, piece: Records) -> None:
    piece[0] = splits[0]
    for position in range(depth + 1, len(piece)):
        piece[position] = splits[top + position - depth - 1]
        piece[position].parent -= 2 * (top - depth - 1)
    edge = signed(splits[top].parent)
    for position in range(depth, 0, -1):
        piece[position] = splits[edge >> 1]
        split = piece[position]
        # A leaf beside the path goes with the first piece below its split, and with no other.
        if split.inner == 2 or top - (edge >> 1) != depth + 1 - position:
            split.value[1] = 0.0
        if edge & 1:
            split.share, split.flipped = 1.0 - split.share, 1 - split.flipped
        split.inner, piece[position + 1].parent = 1, 2 * position
        edge = signed(split.parent)
    for position in range(1, len(piece) if depth else 0):
        place_on_path(piece[position], piece)


@inlined
def _number_tests(patterns: Patterns, tree: int, piece: Records, tests: Words, features: Ints) -> Any:
    count = 0
    for position in range(1, len(piece)):
        split, bit, first = piece[position], 0, 0
        node = patterns.tests[tree, patterns.bits[split.node]] if patterns.counts[tree] <= MOST_TESTS else split.node
        while bit < count and tests[bit] != node:
            bit += 1
        while first < count and features[first] != split.feature:
            first += 1
        if bit == count:
            tests[bit], features[bit] = node, signed(split.feature) if first == count else -1
            count += 1
        split.node, split.feature = bit, first
    return count
