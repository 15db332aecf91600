"""What-ifs in large trees, a row at a time. There the rows of a block share so few splits that lanes would idle."""

from typing import Any, NamedTuple

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import frozen, inlined, kernel, signed
from explain.kernels.levels import LevelRanges
from explain.kernels.routing import Records, Routes, Words, routes_of, side_taken
from explain.kernels.trees import Trees

_DETOUR = np.dtype([(name, np.uint32) for name in ("node", "edge", "feature", "low", "high")])
"""A row's way with one feature changed: where it is, below which edge on that feature, and for which picks."""


class _Asked(NamedTuple):
    place: Ints
    """Each of the trees' features' place among those that change, or -1."""
    levels: Words
    """(features, rows, picks), rising along the picks."""
    uses: Flags


def detour_changes(
    trees: Trees, ranges: LevelRanges, features: Ints, inputs: Floats, picks: Ints, uses: Flags | None
) -> Floats:
    """The change in each row's raw output, shaped (features, rows, picks, outputs). `features` are distinct."""
    levels = ranges.donor_levels[:, np.broadcast_to(picks, (len(inputs), picks.shape[1]))]
    order = np.argsort(levels, axis=2)
    place = np.full(trees.n_features, -1)
    place[features] = np.arange(len(features))
    seen = frozen(np.empty((0, 0)) if uses is None else uses, np.bool_)
    asked = _Asked(place, frozen(np.take_along_axis(levels, order, axis=2), np.uint32), seen)
    changes = np.zeros((*levels.shape, len(trees.base)))
    detours = np.empty((2, np.diff(trees.starts).max()), _DETOUR)
    forest = routes_of(trees), frozen(trees.value, np.float64), frozen(trees.output, np.int32)
    _follow(*forest, ranges, frozen(inputs, np.float64), asked, detours, changes)
    _add_up(frozen(order, np.intp), np.empty(changes.shape[2:]), changes)
    return changes


@kernel
def _follow(
    routes: Routes,
    value: Floats,
    output: Ints,
    ranges: LevelRanges,
    inputs: Floats,
    asked: _Asked,
    detours: Records,
    changes: Floats,
) -> None:
    """Mark each detour's gain over the row's own leaf at the ends of its runs of picks."""
    nodes, n_picks = routes.nodes, changes.shape[2]
    for tree in range(len(output)):
        for row in range(len(inputs)):
            if len(asked.uses) and not asked.uses[tree, row]:
                continue
            own, count, turn = signed(routes.roots[tree]), 0, 0
            while nodes[own].child[0] != own:
                node = nodes[own]
                side = side_taken(node, inputs[row, node.column], routes.words)
                if asked.place[node.feature] >= 0:
                    levels = asked.levels[asked.place[node.feature], row]
                    count += _start(detours[0, count], node.child[1 - side], node.feature, ranges, levels, 0, n_picks)
                own = signed(node.child[side])
            # The detours take one step each in turn, so that their loads overlap.
            while count:
                going, onward, count, turn = detours[turn, :count], detours[1 - turn], 0, 1 - turn
                for index in range(len(going)):
                    detour = going[index]
                    node, place = nodes[detour.node], asked.place[detour.feature]
                    if node.child[0] == detour.node:
                        gains = changes[place, row]
                        _mark(detour, ranges, asked.levels[place, row], value, own, output[tree], gains)
                    elif node.feature != detour.feature:
                        detour.node = node.child[side_taken(node, inputs[row, node.column], routes.words)]
                        onward[count] = detour
                        count += 1
                    else:
                        levels, low, high = asked.levels[place, row], signed(detour.low), signed(detour.high)
                        for side in range(2):
                            count += _start(onward[count], node.child[side], node.feature, ranges, levels, low, high)


@inlined
def _start(detour: Any, edge: int, feature: int, ranges: LevelRanges, levels: Words, low: int, high: int) -> int:
    """Fill in the detour down an edge, and return 1 if any pick may take it."""
    first, stop = signed(ranges.spans[edge, 0]), signed(ranges.spans[edge, 1])
    if first == stop:
        return 0
    low = _first_from(levels, ranges.runs[first, 0], low, high)
    high = _first_from(levels, ranges.runs[stop - 1, 1], low, high)
    detour.node, detour.edge, detour.feature, detour.low, detour.high = edge, edge, feature, low, high
    return signed(low < high)


@inlined
def _first_from(levels: Words, level: int, low: int, high: int) -> int:
    count = 0
    for pick in range(np.uint32(low), np.uint32(high)):
        count += levels[pick] < level
    return low + count


@inlined
def _mark(detour: Any, ranges: LevelRanges, levels: Words, value: Floats, own: int, output: int, gains: Floats) -> None:
    edge, low, high = signed(detour.edge), signed(detour.low), signed(detour.high)
    first, stop = signed(ranges.spans[edge, 0]), signed(ranges.spans[edge, 1])
    there, here = value[detour.node], value[own]
    for run in range(first, stop):
        start = low if run == first else _first_from(levels, ranges.runs[run, 0], low, high)
        end = high if run == stop - 1 else _first_from(levels, ranges.runs[run, 1], low, high)
        if start < end:
            _add_gap(gains[start, output:], there, here)
            if end < len(gains):
                _add_gap(gains[end, output:], here, there)


@inlined
def _add_gap(total: Floats, plus: Floats, minus: Floats) -> None:
    for offset in range(len(plus)):
        total[offset] += plus[offset] - minus[offset]


@kernel
def _add_up(order: Ints, sums: Floats, changes: Floats) -> None:
    """Running sums along the picks, put back in the order in which those were given."""
    for feature in range(len(changes)):
        for row in range(changes.shape[1]):
            marks = changes[feature, row]
            for pick in range(len(marks)):
                for output in range(marks.shape[1]):
                    sums[pick, output] = marks[pick, output] + (sums[pick - 1, output] if pick else 0.0)
            for pick in range(len(marks)):
                for output in range(marks.shape[1]):
                    marks[order[feature, row, pick], output] = sums[pick, output]
