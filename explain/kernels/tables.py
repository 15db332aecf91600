"""Path-dependent SHAP values of trees with few tests: worked out once for each pattern, and looked up for each row."""

from typing import NamedTuple

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import aligned_zeros, kernel, signed
from explain.kernels.lanes import WIDE, gather, in_lanes, load, store
from explain.kernels.memo import per_trees
from explain.kernels.patterns import MOST_TESTS, Patterns, pattern_of, patterns_of
from explain.kernels.plan import Plan, plan_by_output
from explain.kernels.quadrature import NO_PAIRS, add_credit, rules_of
from explain.kernels.routing import Records, Routes, routes_of
from explain.kernels.trees import Trees

_FEWEST_BITS = WIDE.bit_length() - 1
"""Fewer patterns would leave lanes idle, and be no quicker."""
_ROWS_PER_PATTERN = 32
"""What a table needs to pay where no test is repeated. Repeats add to the saving and not to the table."""
_LEAST_WORK = 2**22
"""Splits times rows. Less takes no longer than loading the kernels for tables and making one."""
_MOST_NUMBERS = 2**24
"""In the tables of one size."""


class Table(NamedTuple):
    parts: Records
    features: Ints
    """(parts, bits): the feature that each of a part's tests is about; -1 if an earlier test is about it too."""
    credit: Floats
    """(parts, bits, patterns): that feature's value."""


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
    sizes, groups = np.maximum(n_tests, _FEWEST_BITS), []
    for n_bits, count in enumerate(np.bincount(sizes)[: MOST_TESTS + 1].tolist()):
        if 0 < count * n_bits << n_bits <= _MOST_NUMBERS:
            members = sizes == n_bits
            tests, splits = n_tests[members].sum(), n_splits[members].sum()
            rows_per_pattern = max(2, _ROWS_PER_PATTERN * tests / splits)
            groups.append(_Group(n_bits, members, max(rows_per_pattern * 2**n_bits, _LEAST_WORK / splits)))
    return groups, {}


def _table(trees: Trees, parts: Records, n_bits: int) -> Table:
    """Explain one made-up row for each pattern, whose inputs are its bits, with each part as an output."""
    routes, plan = routes_of(trees), plan_by_output(trees)
    features, splits = np.full((len(parts), n_bits), -1), np.empty_like(plan.splits)
    _renumber(routes, patterns_of(trees), parts, plan.splits, splits, features)
    apart, tests = parts.copy(), np.zeros(n_bits, routes.nodes.dtype)
    apart["output"], tests["column"] = np.arange(len(parts)), np.arange(n_bits)
    blocks = in_lanes((np.arange(2**n_bits)[:, None] >> np.arange(n_bits) & 1).astype(np.float64))
    sums = aligned_zeros(len(parts), *blocks.shape)
    on_bits = plan._replace(splits=splits, parts=apart)
    add_credit(routes._replace(nodes=tests), on_bits, rules_of(trees), NO_PAIRS, blocks, sums)
    return Table(parts, features, sums.transpose(0, 2, 1, 3).reshape(len(parts), n_bits, -1))


@kernel
def _renumber(
    routes: Routes, patterns: Patterns, parts: Records, splits: Records, renumbered: Records, features: Ints
) -> None:
    """Make each split's node the number of its test, and its feature that of the first test on the same feature."""
    for index in range(len(parts)):
        part = parts[index]
        renumbered[part.start] = splits[part.start]
        for position in range(part.start + 1, part.stop):
            split, first = splits[position], 0
            while routes.nodes[patterns.tests[part.tree, first]].feature != split.feature:
                first += 1
            features[index, first] = split.feature
            renumbered[position] = split
            renumbered[position].node, renumbered[position].feature = patterns.bits[split.node], first


def add_from_table(trees: Trees, table: Table, blocks: Floats, sums: Floats) -> None:
    """As `add_credit`, for the table's parts."""
    _look_up(routes_of(trees), patterns_of(trees), table, blocks, sums)


@kernel
def _look_up(routes: Routes, patterns: Patterns, table: Table, blocks: Floats, sums: Floats) -> None:
    for index in range(len(table.parts)):
        part, features, credit = table.parts[index], table.features[index], table.credit[index]
        for block in range(len(blocks)):
            pattern = pattern_of(routes, patterns, part.tree, blocks, block * blocks.shape[1], 1)
            cells = sums[part.output, block]
            for bit in range(signed(patterns.counts[part.tree])):
                if features[bit] >= 0:
                    store(cells, features[bit], load(cells, features[bit]) + gather(credit[bit], pattern))
