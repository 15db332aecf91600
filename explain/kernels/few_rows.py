"""Path-dependent SHAP values of a row or two, with the quadrature points in the lanes instead of the rows."""

import numpy as np

from explain.arrays import Floats, Ints
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.lanes import NARROW, Lanes, load_narrow, select, spread_narrow, store
from explain.kernels.memo import per_trees
from explain.kernels.plan import Plan, plan_by_output, slots_below
from explain.kernels.quadrature import Rules, node_factors, rules_of
from explain.kernels.routing import Records, Routes, Words, check_width, routes_of, side_taken
from explain.kernels.trees import Trees

FEW_ROWS = 3


def few_rows_shap(trees: Trees, inputs: Floats) -> tuple[Floats, Floats]:
    """The same values as for many rows, and what `predict` gives, in one call since calls are most of the cost."""
    check_width(trees, inputs)
    routes, plan, rules = _prepared(trees)
    value, output = frozen(trees.value, np.float64), frozen(trees.output, np.int32)
    shape = len(inputs), trees.n_features, len(trees.base)
    scratch = aligned_zeros(4 * plan.most_splits + shape[1] * shape[2], NARROW)
    passes, values, totals = np.empty(plan.most_slots, np.uint32), np.empty(shape), np.zeros(shape[::2])
    _credit_rows(routes, plan, rules, value, output, frozen(inputs, np.float64), passes, scratch, values, totals)
    return values, totals + trees.base


@per_trees
def _prepared(trees: Trees) -> tuple[Routes, Plan, Rules]:
    """One look-up in place of three."""
    return routes_of(trees), plan_by_output(trees), rules_of(trees)


@kernel
def _credit_rows(
    routes: Routes,
    plan: Plan,
    rules: Rules,
    value: Floats,
    output: Ints,
    inputs: Floats,
    passes: Words,
    scratch: Floats,
    values: Floats,
    totals: Floats,
) -> None:
    """After four vectors for each split, `scratch` has one for each output and feature."""
    passes[0], n_features, sums = 1, values.shape[1], scratch[4 * plan.most_splits :]
    for row in range(len(inputs)):
        for tree in range(len(output)):
            at = routes.roots[tree]
            while routes.nodes[at].child[0] != at:
                node = routes.nodes[at]
                at = node.child[side_taken(node, inputs[row, node.column], routes.words)]
            for offset in range(value.shape[1]):
                totals[row, output[tree] + offset] += value[at, offset]
        for index in range(len(plan.parts)):
            part = plan.parts[index]
            splits, n_points = plan.splits[part.start : part.stop], (part.distinct + 1) // 2
            for vector in range((n_points + NARROW - 1) // NARROW):
                known = load_narrow(rules.points[n_points], vector)
                weight = load_narrow(rules.weights[n_points], vector)
                _go_down(routes, splits, inputs[row], known, weight, passes, scratch)
                _come_up(splits, scratch, sums[part.output * n_features :])
        for cell in range(len(sums)):
            total = 0.0
            for lane in range(NARROW):
                total += sums[cell, lane]
            values[row, cell % n_features, cell // n_features] = total
            store(sums, cell, spread_narrow(0.0))


@inlined
def _go_down(
    routes: Routes, splits: Records, row: Floats, known: Lanes, weight: Lanes, passes: Words, scratch: Floats
) -> None:
    """Keep for each split the chances of reaching its children, its first edge's chance and its weight."""
    store(scratch, 0, spread_narrow(1.0))
    for index in range(1, len(splits)):
        split = splits[index]
        node, alive, below = routes.nodes[split.node], passes[split.earlier], slots_below(split)
        first = side_taken(node, row[node.column], routes.words) == split.flipped
        passes[below], passes[below + 1] = alive & first, alive & (not first)
        turn = alive * (first - split.share)
        pull, worth = node_factors(known, weight, split.reach)
        chance, onward = load_narrow(scratch, _at(split.parent)), pull * turn + split.share
        store(scratch, 4 * index, chance * onward)
        store(scratch, 4 * index + 1, chance - chance * onward)
        store(scratch, 4 * index + 2, onward)
        store(scratch, 4 * index + 3, chance * worth * turn)


@inlined
def _come_up(splits: Records, scratch: Floats, sums: Floats) -> None:
    """Credit the splits from last to first, leaving each one's mean leaf where its chance was."""
    for index in range(len(splits) - 1, 0, -1):
        split = splits[index]
        first = select(-signed(split.inner > 0), load_narrow(scratch, 4 * index), split.value[0])
        second = select(-signed(split.inner > 1), load_narrow(scratch, 4 * index + 1), split.value[1])
        credit = (first - second) * load_narrow(scratch, 4 * index + 3)
        store(sums, split.feature, load_narrow(sums, split.feature) + credit)
        store(scratch, _at(split.parent), second + (first - second) * load_narrow(scratch, 4 * index + 2))


@inlined
def _at(edge: int) -> int:
    return 2 * edge - (edge & 1)
