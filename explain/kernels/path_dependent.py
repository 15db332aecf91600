"""Path-dependent SHAP values and pair interactions."""

from typing import NamedTuple

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import aligned_zeros, kernel
from explain.kernels.lanes import WIDE, in_lanes, out_of_lanes
from explain.kernels.memo import per_trees
from explain.kernels.offsets import offset_terms
from explain.kernels.plan import Plan, plan_by_output
from explain.kernels.quadrature import NO_PAIRS, add_credit, quadrature_of
from explain.kernels.routing import Words, check_width, routes_of
from explain.kernels.tables import ShapTable, add_from_table, tabulated
from explain.kernels.threads import map_blocks, row_blocks
from explain.kernels.trees import Trees

_MOST_ROWS = 2048
_MOST_SUMS = 2**17
"""Numbers in a block's credit: few enough to stay in the processor's cache."""
_BLOCKS_AT_ONCE = 8


class _Pairs(NamedTuple):
    """The pairs of features that share a path. Their cells follow those of the single features."""

    first: Ints
    second: Ints
    cells: Words


def path_shap(trees: Trees, inputs: Floats, *, out: Floats | None = None, n_jobs: int = 1) -> Floats:
    """Path-dependent SHAP values, shaped (rows, features, outputs). `out`, if given, must be C-ordered."""
    values = np.empty((len(inputs), trees.n_features, len(trees.base))) if out is None else out
    tables, others = tabulated(trees, len(inputs))

    def run(rows: slice) -> None:
        _fill(values[rows], trees, inputs[rows], others, tables, NO_PAIRS)

    map_blocks(run, _blocks(trees, len(inputs), trees.n_features, n_jobs), n_jobs)
    return values


def shap_work(trees: Trees) -> int:
    """The splits that `path_shap` visits for each row."""
    return max(1, len(plan_by_output(trees).splits))


def pair_count(trees: Trees) -> int:
    """How many pairs of features share a path, and so can interact."""
    return len(_pairs_of(trees).first)


def pair_shap(trees: Trees, inputs: Floats, *, n_jobs: int = 1) -> Floats:
    """SHAP interaction values, shaped (rows, features, features, outputs).

    Each of a pair's two cells holds half of its interaction; the diagonal holds the rest of a SHAP value.
    """
    n, (first, second, _) = trees.n_features, _pairs_of(trees)
    values = np.zeros((len(inputs), n, n, len(trees.base)))

    def run(rows: slice) -> None:
        credit, block = _pair_credit(trees, _pairs_of(trees), inputs[rows]), values[rows]
        block[:, first, second] = block[:, second, first] = credit[:, n:] / 2
        block[:, np.arange(n), np.arange(n)] = credit[:, :n] - block.sum(axis=1)

    map_blocks(run, _blocks(trees, len(inputs), n + len(first), n_jobs), n_jobs)
    return values


def pair_strength(
    trees: Trees, inputs: Floats, *, weight: Floats | None = None, among: Flags | None = None, n_jobs: int = 1
) -> Floats:
    """Off-diagonal cells of `pair_shap`: their mean size and mean square, shaped (2, features, features, outputs).

    With `among`, pairs that hold an unmarked feature are left at zero.
    """
    pairs = _pairs_of(trees) if among is None else _numbered(np.outer(among, among))
    n, first, second = trees.n_features, pairs.first, pairs.second
    relative = np.ones(len(inputs)) if weight is None else weight / weight.mean()

    def run(rows: slice) -> Floats:
        sizes = np.abs(_pair_credit(trees, pairs, inputs[rows])[:, n:]) / 2
        return np.stack([np.einsum("r,rpo->po", relative[rows], power) for power in (sizes, sizes**2)])

    # The blocks ignore `n_jobs`, so that the order of the sum does too.
    blocks = _blocks(trees, len(inputs), n + len(first), _BLOCKS_AT_ONCE)
    total = np.zeros((2, len(first), len(trees.base)))
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        total += sum(map_blocks(run, blocks[start : start + _BLOCKS_AT_ONCE], n_jobs))
    strength = np.zeros((2, n, n, len(trees.base)))
    strength[:, first, second] = strength[:, second, first] = total / max(len(inputs), 1)
    return strength


def _pair_credit(trees: Trees, pairs: _Pairs, inputs: Floats) -> Floats:
    credit = np.empty((len(inputs), trees.n_features + len(pairs.first), len(trees.base)))
    _fill(credit, trees, inputs, plan_by_output(trees), [], pairs.cells)
    return credit


def _fill(credit: Floats, trees: Trees, inputs: Floats, plan: Plan, tables: list[ShapTable], pair_cells: Words) -> None:
    """Write (rows, cells, outputs) with the total of the plan's parts and the tables'."""
    check_width(trees, inputs)
    blocks = in_lanes(inputs)
    sums = aligned_zeros(len(trees.base), len(blocks), credit.shape[1], WIDE)
    if len(plan.parts):
        add_credit(routes_of(trees), plan, quadrature_of(trees), pair_cells, blocks, sums)
    for table in tables:
        add_from_table(trees, table, blocks, sums)
    out_of_lanes(sums.transpose(1, 3, 2, 0), credit)
    for feature, term in offset_terms(trees, inputs):
        credit[:, feature] += term


def _blocks(trees: Trees, n_rows: int, n_cells: int, n_jobs: int) -> list[slice]:
    # Before the threads start, so that they do not each work it out.
    quadrature_of(trees)
    fitting = _MOST_SUMS // (n_cells * len(trees.base))
    return row_blocks(n_rows, min(_MOST_ROWS, fitting), n_jobs, step=WIDE)


@per_trees
def _pairs_of(trees: Trees) -> _Pairs:
    meet = np.zeros((trees.n_features, trees.n_features), np.bool_)
    _mark_pairs(plan_by_output(trees), meet)
    return _numbered(meet | meet.T)


def _numbered(meet: Flags) -> _Pairs:
    first, second = np.nonzero(np.triu(meet, 1))
    cells = np.diag(meet.any(axis=0)).astype(np.uint32)
    cells[first, second] = cells[second, first] = len(meet) + np.arange(len(first))
    return _Pairs(first, second, cells)


@kernel
def _mark_pairs(plan: Plan, meet: Flags) -> None:
    for index in range(len(plan.parts)):
        start = plan.parts[index].start
        for position in range(start + 1, plan.parts[index].stop):
            above = split = plan.splits[position]
            while above.parent:
                above = plan.splits[start + above.parent // 2]
                meet[split.feature, above.feature] = True
