"""Path-dependent SHAP credit by Gauss-Legendre quadrature. docs/kernels.md has the algebra."""

from functools import cache
from typing import NamedTuple

import numpy as np

from explain.arrays import Floats
from explain.kernels.compiled import aligned_zeros, inlined, kernel, signed
from explain.kernels.lanes import (
    EVERY_LANE,
    NARROW,
    WIDE,
    Lanes,
    load,
    load_narrow,
    select,
    spread,
    store,
)
from explain.kernels.memo import per_trees
from explain.kernels.plan import Plan, first_rows, plan_by_output, share_through, slots_below, trace_path
from explain.kernels.routing import Records, Routes, Words
from explain.kernels.trees import Trees

NO_PAIRS = np.zeros((0, 0), np.uint32)


class Quadrature(NamedTuple):
    """Gauss-Legendre rules on [0, 1]. Row `n` is the rule of `n` points, padded with points of no weight."""

    points: Floats
    weights: Floats


class _Scratch(NamedTuple):
    factors: Floats
    """(splits, 2, points): what a unit of deviation adds to the chance of the first edge, and to the credit."""
    passes: Words
    """(slots,): the rows that pass every test so far of the edge's feature."""
    stack: Floats
    """(slots, points, WIDE): the chance of reaching a split on the way down; its mean leaf on the way up."""
    deviations: Floats
    """(slots, WIDE): whether a row takes the first edge, less that edge's share; 0 if it failed the feature above."""
    terms: Floats
    """(points, WIDE): the latest credit, before it is summed over the points."""
    partners: Words
    """(splits, 2, distinct): the last edge on each feature above a split, and the cell of that pair."""
    n_partners: Words
    slopes: Floats
    """(edges, points): the derivative of the logarithm of an edge's chance, for the rows that pass."""


@cache
def _legendre(n_points: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


@per_trees
def quadrature_of(trees: Trees) -> Quadrature:
    sizes = np.flatnonzero(np.bincount((plan_by_output(trees).parts["distinct"] + 1) // 2))
    most = int(sizes.max(initial=0))
    shape = most + 1, -(-most // NARROW) * NARROW
    quadrature = Quadrature(np.full(shape, 0.5), np.zeros(shape))
    for size in sizes.tolist():
        quadrature.points[size, :size], quadrature.weights[size, :size] = _legendre(size)
    return quadrature


def add_credit(
    routes: Routes, plan: Plan, quadrature: Quadrature, pair_cells: Words, blocks: Floats, sums: Floats
) -> None:
    """Add what the plan's parts give rows that are `in_lanes` to `sums`, shaped (outputs, blocks, cells, WIDE).

    The first cells are the features' SHAP values. Unless `pair_cells` is `NO_PAIRS`, the whole interaction of
    features `i` and `j` goes to cell `pair_cells[i, j]`, if that is not 0. The diagonal marks the features with any.
    """
    n_splits, n_slots, n_points = plan.most_splits, plan.most_slots, quadrature.points.shape[1]
    n_paired = n_splits if len(pair_cells) else 0
    scratch = _Scratch(
        factors=np.empty((n_splits, 2, n_points)),
        passes=np.full(n_slots, EVERY_LANE, np.uint32),
        stack=aligned_zeros(n_slots, n_points, WIDE),
        deviations=aligned_zeros(n_slots, WIDE),
        terms=aligned_zeros(n_points, WIDE),
        partners=np.empty((n_paired, 2, 2 * n_points), np.uint32),
        n_partners=np.empty(n_paired, np.uint32),
        slopes=np.empty((2 * n_paired, n_points)),
    )
    _credit_parts(routes, plan, quadrature, pair_cells, blocks, scratch, sums)


@kernel
def _credit_parts(
    routes: Routes,
    plan: Plan,
    quadrature: Quadrature,
    pair_cells: Words,
    blocks: Floats,
    scratch: _Scratch,
    sums: Floats,
) -> None:
    for index in range(len(plan.parts)):
        part = plan.parts[index]
        splits, n_points = plan.splits[part.start : part.stop], (part.distinct + 1) // 2
        points = quadrature.points[n_points]
        _tabulate(splits, points, quadrature.weights[n_points], scratch.factors)
        if len(pair_cells):
            _tabulate_pairs(splits, points, pair_cells, scratch)
        for block in range(len(blocks)):
            _sweep(routes, splits, n_points, blocks[block], scratch, sums[part.output, block])


@inlined
def _tabulate(splits: Records, points: Floats, weights: Floats, factors: Floats) -> None:
    n_vectors = len(points) // NARROW
    for vector in range(n_vectors):
        known, weight = load_narrow(points, vector), load_narrow(weights, vector)
        for index in range(1, len(splits)):
            share = splits[index].prior_share
            inverse = 1.0 / (known + share * (1.0 - known))
            store(factors, 2 * index * n_vectors + vector, known * inverse)
            store(factors, (2 * index + 1) * n_vectors + vector, weight * share * inverse * inverse)


@inlined
def _tabulate_pairs(splits: Records, points: Floats, pair_cells: Words, scratch: _Scratch) -> None:
    n_vectors = len(points) // NARROW
    for index in range(1, len(splits)):
        split, edges, cells = splits[index], scratch.partners[index, 0], scratch.partners[index, 1]
        count = 0
        if pair_cells[split.feature, split.feature]:
            trace_path(splits, signed(2 * index), edges)
            edges[split.place] = edges[split.distinct - 1]
            for place in range(split.distinct - 1):
                edges[count], cells[count] = edges[place], pair_cells[split.feature, splits[edges[place] >> 1].feature]
                count += cells[count] > 0
        scratch.n_partners[index] = count
        for side in range(split.inner):
            prior_share = share_through(split, side)
            for vector in range(n_vectors):
                known = load_narrow(points, vector)
                slope = (1.0 - prior_share) / (known + prior_share * (1.0 - known))
                store(scratch.slopes, (2 * index + side) * n_vectors + vector, slope)
    # The blank's edge has no slope of its own, so it holds the one that all failing rows share.
    for vector in range(n_vectors):
        store(scratch.slopes, vector, 1.0 / (load_narrow(points, vector) - 1.0))


@inlined
def _sweep(routes: Routes, splits: Records, n_points: int, block: Floats, scratch: _Scratch, sums: Floats) -> None:
    """One depth-first pass of one block of rows through one part."""
    factors, passes, stack = scratch.factors, scratch.passes, scratch.stack
    for point in range(n_points):
        store(stack, point, spread(1.0))
    for index in range(1, len(splits)):
        split = splits[index]
        share, alive, below = split.share, passes[split.earlier], slots_below(split)
        first = first_rows(routes, split, load(block, routes.nodes[split.node].column))
        deviation = select(alive, select(first, spread(1.0 - share), -share), 0.0)
        if split.inner:
            passes[below], passes[below + 1] = alive & first, alive & ~first
            store(scratch.deviations, split.slot, deviation)
            own, child, is_fork = split.slot * n_points, below * n_points, split.inner == 2
            for point in range(n_points):
                chance = load(stack, own + point)
                onward = chance * (deviation * factors[index, 0, point] + share)
                store(stack, child + point, onward)
                if is_fork:
                    store(stack, child + n_points + point, chance - onward)
            continue
        done = index
        while True:
            _close(splits, done, deviation, n_points, scratch, sums)
            if not splits[done].closes:
                break
            done = signed(splits[done].parent >> 1)
            deviation = load(scratch.deviations, splits[done].slot)


@inlined
def _close(splits: Records, index: int, deviation: Lanes, n_points: int, scratch: _Scratch, sums: Floats) -> None:
    """Credit a split whose children are done, and leave its mean leaf where its chance was."""
    split, factors, stack = splits[index], scratch.factors, scratch.stack
    own, child, share = split.slot * n_points, slots_below(split) * n_points, split.share
    inner, credit = split.inner, spread(0.0)
    wants_pairs = len(scratch.n_partners) > 0 and scratch.n_partners[index] > 0
    if inner or wants_pairs:
        first, second = spread(split.value[0]), spread(split.value[1])
        for point in range(n_points):
            if inner > 0:
                first = load(stack, child + point)
            if inner > 1:
                second = load(stack, child + n_points + point)
            gap = first - second
            term = load(stack, own + point) * gap
            credit = credit + term * factors[index, 1, point]
            if wants_pairs:
                store(scratch.terms, point, term * factors[index, 1, point] * deviation)
            store(stack, own + point, second + gap * (deviation * factors[index, 0, point] + share))
    else:
        # Between two leaves the gap is one number, which can leave the loop.
        step = split.value[0] - split.value[1]
        deviation, middle = deviation * step, split.value[1] + share * step
        for point in range(n_points):
            credit = credit + load(stack, own + point) * factors[index, 1, point]
            store(stack, own + point, deviation * factors[index, 0, point] + middle)
    store(sums, split.feature, load(sums, split.feature) + credit * deviation)
    if wants_pairs:
        _credit_pairs(splits, index, n_points, scratch, sums)


@inlined
def _credit_pairs(splits: Records, index: int, n_points: int, scratch: _Scratch, sums: Floats) -> None:
    failing = _weighted(scratch.terms, scratch.slopes[0], n_points)
    for place in range(scratch.n_partners[index]):
        edge, cell = scratch.partners[index, 0, place], scratch.partners[index, 1, place]
        passing = _weighted(scratch.terms, scratch.slopes[edge], n_points)
        passes = scratch.passes[slots_below(splits[edge >> 1]) + (edge & 1)]
        store(sums, cell, load(sums, cell) + select(passes, passing, failing))


@inlined
def _weighted(terms: Floats, weights: Floats, n_points: int) -> Lanes:
    total = spread(0.0)
    for point in range(n_points):
        total = total + load(terms, point) * weights[point]
    return total
