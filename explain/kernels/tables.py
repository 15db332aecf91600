"""Path-dependent SHAP values of trees with few tests: worked out once for each pattern, and looked up for each row."""

from typing import NamedTuple

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import aligned_zeros, kernel, signed
from explain.kernels.lanes import WIDE, in_lanes, load, store
from explain.kernels.lookup import CHUNK, look_up
from explain.kernels.memo import per_trees
from explain.kernels.patterns import MOST_TESTS, pattern_of, patterns_of
from explain.kernels.pieces import cut
from explain.kernels.plan import Plan, plan_by_output
from explain.kernels.quadrature import NO_PAIRS, add_credit, rules_of
from explain.kernels.routing import Records, Routes, Words, mark_rights, routes_of
from explain.kernels.trees import Trees

_FEWEST_BITS = CHUNK.bit_length() - 1
"""A smaller table would be no quicker to read. Trees that are no deeper than this are cut into pieces of this size."""
_ROWS_PER_PATTERN = 32
"""What a table needs to pay where no test is repeated. Repeats add to the saving and not to the table."""
_LEAST_WORK = 2**20
"""Splits times rows. Less takes little longer than setting up a table."""
_MOST_NUMBERS = 2**24
"""In the tables of one size."""
_BLOCKS_IN_CACHE = 8


class Table(NamedTuple):
    """Some `Pieces`, with their credit."""

    parts: Records
    counts: Words
    tests: Words
    features: Ints
    credit: Floats
    """(pieces, bits, patterns): the value of each test's feature."""


class _Group(NamedTuple):
    """The parts whose patterns have the same number of bits."""

    n_bits: int
    members: Flags
    fewest_rows: float
    """From which a table saves more than it costs to make."""


def tabulated(trees: Trees, n_rows: int) -> tuple[list[Table], Plan]:
    """The tables that pay for this many rows, and a plan of the other parts."""
    plan, (groups, known) = plan_by_output(trees), _groups_of(trees)
    chosen = [group for group in groups if n_rows >= group.fewest_rows]
    is_left = np.ones(len(plan.parts), bool)
    for n_bits, members, _ in chosen:
        is_left &= ~members
        if n_bits not in known:
            known[n_bits] = _table(trees, plan.parts[members], n_bits)
    return [known[group.n_bits] for group in chosen], plan._replace(parts=plan.parts[is_left])


@per_trees
def _groups_of(trees: Trees) -> tuple[list[_Group], dict[int, Table]]:
    """The groups, and a place to keep their tables."""
    parts = plan_by_output(trees).parts
    n_tests, n_splits = patterns_of(trees).counts[parts["tree"]], parts["stop"] - parts["start"] - 1
    sizes, groups = np.where(parts["depth"] <= _FEWEST_BITS, _FEWEST_BITS, np.maximum(n_tests, _FEWEST_BITS)), []
    n_pieces = np.where(n_tests <= sizes, 1, (n_splits + 1) // 2)  # at most
    for n_bits in np.flatnonzero(np.bincount(sizes)[: MOST_TESTS + 1]).tolist():
        members = sizes == n_bits
        if n_pieces[members].sum() * n_bits * max(WIDE, 2**n_bits) <= _MOST_NUMBERS:
            tests, splits = n_tests[members].sum(), n_splits[members].sum()
            rows_per_pattern = max(2, _ROWS_PER_PATTERN * tests / splits)
            groups.append(_Group(n_bits, members, max(rows_per_pattern * 2**n_bits, _LEAST_WORK / splits)))
    return groups, {}


def _table(trees: Trees, parts: Records, n_bits: int) -> Table:
    """Explain one made-up row for each pattern, whose inputs are its bits, with each piece as an output."""
    routes, pieces = routes_of(trees), cut(trees, parts, n_bits)
    apart, tests = pieces.parts.copy(), np.zeros(n_bits, routes.nodes.dtype)
    apart["output"], tests["column"] = np.arange(len(apart)), np.arange(n_bits)
    blocks = in_lanes((np.arange(2**n_bits)[:, None] >> np.arange(n_bits) & 1).astype(np.float64))
    sums = aligned_zeros(len(apart), *blocks.shape)
    on_bits = plan_by_output(trees)._replace(splits=pieces.splits, parts=apart)
    add_credit(routes._replace(nodes=tests), on_bits, rules_of(trees), NO_PAIRS, blocks, sums)
    return Table(*pieces[1:], sums.transpose(0, 2, 1, 3).reshape(len(apart), n_bits, -1))


def add_from_table(trees: Trees, table: Table, blocks: Floats, sums: Floats) -> None:
    """As `add_credit`, for the table's parts."""
    bits, patterns = (
        np.empty((MOST_TESTS, _BLOCKS_IN_CACHE), np.uint32),
        aligned_zeros(_BLOCKS_IN_CACHE, WIDE, dtype=np.uint32),
    )
    _look_up(routes_of(trees), table, blocks, bits, patterns, sums)


@kernel
def _look_up(routes: Routes, table: Table, blocks: Floats, bits: Words, patterns: Words, sums: Floats) -> None:
    n_inputs, n_cells = blocks.shape[1], sums.shape[2]
    for first in range(0, len(blocks), _BLOCKS_IN_CACHE):
        n_blocks = len(blocks[first : first + _BLOCKS_IN_CACHE])
        for index in range(len(table.parts)):
            count, cells = signed(table.counts[index]), sums[table.parts[index].output, first:]
            for bit in range(count):
                node = routes.nodes[table.tests[index, bit]]
                mark_rights(node, blocks, first * n_inputs + node.column, n_inputs, routes.words, bits[bit, :n_blocks])
            for block in range(n_blocks):
                store(patterns, block, pattern_of(bits, count, block))
            for bit in range(count):
                feature, credit = table.features[index, bit], table.credit[index, bit]
                for block in range(n_blocks if feature >= 0 else 0):
                    found = look_up(credit, 1 << count, load(patterns, block))
                    store(cells, block * n_cells + feature, load(cells, block * n_cells + feature) + found)
