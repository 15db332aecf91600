"""Path-dependent SHAP values of trees with few tests: worked out once for each pattern, and looked up for each row."""

from typing import NamedTuple

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import aligned_zeros, kernel
from explain.kernels.lanes import WIDE, gather, in_lanes, load, store
from explain.kernels.memo import per_trees
from explain.kernels.patterns import MOST_TESTS, pattern_of, patterns_of
from explain.kernels.plan import Plan, plan_by_output
from explain.kernels.quadrature import NO_PAIRS, add_credit, quadrature_of
from explain.kernels.routing import Records, Routes, Words, mark_rights, routes_of
from explain.kernels.trees import Trees

_ROWS_PER_PATTERN = 32
"""What a table needs to pay where no test is repeated. Repeats add to the saving and not to the table."""
_MOST_NUMBERS = 2**24
"""In the tables of one size."""
_BLOCKS_IN_CACHE = 8


class ShapTable(NamedTuple):
    """The SHAP values of every pattern, for parts that have the same number of tests."""

    outputs: Ints
    tests: Words
    """(parts, tests): a node that makes each test."""
    features: Ints
    """(parts, tests): the feature that each test is about; -1 if an earlier test is about it too."""
    credit: Floats
    """(parts, tests, patterns): the value of each test's feature."""


class _Group(NamedTuple):
    """The parts whose patterns have the same number of bits."""

    n_bits: int
    members: Flags
    fewest_rows: float
    """From which a table saves more than it costs to make."""


def tabulated(trees: Trees, n_rows: int) -> tuple[list[ShapTable], Plan]:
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
def _groups_of(trees: Trees) -> tuple[list[_Group], dict[int, ShapTable]]:
    """The groups, and a place to keep their tables."""
    parts = plan_by_output(trees).parts
    n_tests, n_splits = patterns_of(trees).counts[parts["tree"]], parts["stop"] - parts["start"] - 1
    groups = []
    for n_bits in np.unique(n_tests[n_tests <= MOST_TESTS]).tolist():
        members = n_tests == n_bits
        if members.sum() * n_bits * max(WIDE, 2**n_bits) <= _MOST_NUMBERS:
            rows_per_pattern = max(2, _ROWS_PER_PATTERN * n_bits / n_splits[members].mean())
            groups.append(_Group(n_bits, members, rows_per_pattern * 2**n_bits))
    return groups, {}


def _table(trees: Trees, parts: Records, n_bits: int) -> ShapTable:
    """Explain one made-up row for each pattern, whose inputs are its bits, with each part as an output."""
    routes, tests = routes_of(trees), patterns_of(trees).tests[parts["tree"]]
    features = routes.nodes["feature"][tests].astype(np.int64)
    first_test = (features[:, :, None] == features[:, None]).argmax(axis=2)
    features[first_test != np.arange(MOST_TESTS)] = -1
    bit_tests = np.zeros(n_bits, routes.nodes.dtype)
    bit_tests["column"] = np.arange(n_bits)
    blocks = in_lanes((np.arange(2**n_bits)[:, None] >> np.arange(n_bits) & 1).astype(np.float64))
    sums, plan = aligned_zeros(len(parts), *blocks.shape), _plan_on_bits(trees, parts, first_test)
    add_credit(routes._replace(nodes=bit_tests), plan, quadrature_of(trees), NO_PAIRS, blocks, sums)
    credit = np.ascontiguousarray(sums.transpose(0, 2, 1, 3)).reshape(len(parts), n_bits, -1)
    return ShapTable(parts["output"].copy(), tests[:, :n_bits].copy(), features[:, :n_bits].copy(), credit)


def _plan_on_bits(trees: Trees, parts: Records, first_test: Ints) -> Plan:
    """The parts, with each split's test as its node, and the first test on its feature as its feature."""
    plan, sizes, moved = plan_by_output(trees), parts["stop"] - parts["start"], parts.copy()
    moved["output"], moved["start"], moved["stop"] = np.arange(len(parts)), sizes.cumsum() - sizes, sizes.cumsum()
    part = np.repeat(moved["output"], sizes)
    splits = plan.splits.take(np.arange(len(part)) + (parts["start"] - moved["start"])[part])
    splits["node"] = patterns_of(trees).bits[splits["node"]]
    splits["feature"] = first_test[part, splits["node"]]
    return plan._replace(splits=splits, parts=moved)


def add_from_table(trees: Trees, table: ShapTable, blocks: Floats, sums: Floats) -> None:
    """As `add_credit`, for the table's parts."""
    bits, patterns = (
        np.empty((MOST_TESTS, _BLOCKS_IN_CACHE), np.uint32),
        aligned_zeros(_BLOCKS_IN_CACHE, WIDE, dtype=np.uint32),
    )
    _look_up(routes_of(trees), table, blocks, bits, patterns, sums)


@kernel
def _look_up(routes: Routes, table: ShapTable, blocks: Floats, bits: Words, patterns: Words, sums: Floats) -> None:
    n_inputs, n_cells, count = blocks.shape[1], sums.shape[2], table.tests.shape[1]
    for first in range(0, len(blocks), _BLOCKS_IN_CACHE):
        n_blocks = len(blocks[first : first + _BLOCKS_IN_CACHE])
        for index in range(len(table.outputs)):
            cells = sums[table.outputs[index], first:]
            for bit in range(count):
                node = routes.nodes[table.tests[index, bit]]
                mark_rights(node, blocks, first * n_inputs + node.column, n_inputs, routes.words, bits[bit, :n_blocks])
            for block in range(n_blocks):
                store(patterns, block, pattern_of(bits, count, block))
            for bit in range(count):
                feature, credit = table.features[index, bit], table.credit[index, bit]
                for block in range(n_blocks if feature >= 0 else 0):
                    found = gather(credit, load(patterns, block))
                    store(cells, block * n_cells + feature, load(cells, block * n_cells + feature) + found)
