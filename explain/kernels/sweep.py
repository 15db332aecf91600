"""Every row's output at other values of one feature at a time. docs/kernels.md has the algebra."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explain.arrays import Flags, Floats, Ints, packed
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.detours import detour_changes
from explain.kernels.lanes import WIDE, Lanes, in_lanes, load, select, spread, store
from explain.kernels.levels import LevelRanges, level_ranges
from explain.kernels.offsets import offset_terms
from explain.kernels.plan import Plan, first_rows, plan_by_output, slots_below
from explain.kernels.prediction import predict, scale_up
from explain.kernels.routing import Records, Routes, Words, check_width, routes_of
from explain.kernels.swings import swings_in_lanes
from explain.kernels.threads import map_blocks, row_blocks
from explain.kernels.trees import Trees

_LARGE_TREE = 20_000
"""Nodes times outputs, from which following each row by itself is the quicker way."""
_MOST_ROWS = 512
_MOST_CHANGES = 2**17
"""Numbers in a block's table of changes: few enough to stay in the processor's cache."""


class _Scratch(NamedTuple):
    masks: Words
    """(slots, 3): the rows that fail no feature so far; that fail one; that pass the edge's feature."""
    visits: Words
    """(splits, 3): a split; the rows that take its first edge; those that fail no other feature."""
    own: Floats
    """(slots, WIDE): the leaf that each row would end in, going on from there with its own values."""


class WhatIf:
    """Raw outputs with one of `features` at a time taken from `donors`. Making it sorts the donors, for all calls."""

    def __init__(self, trees: Trees, donors: Floats, features: ArrayLike) -> None:
        check_width(trees, donors)
        self._trees, self._ranges = trees, level_ranges(trees, donors, np.asarray(features))
        self._features, self._donors = np.asarray(features), donors

    def __call__(self, inputs: Floats, picks: Ints, *, uses: Flags | None = None, n_jobs: int = 1) -> Floats:
        """Shaped (features, rows, picks, outputs).

        Entry `[f, r, j]` is for row `r` with all inputs of `features[f]` taken from `donors[picks[r, j]]`.
        `picks` may have one row, for all rows. `uses` is as in `predict`.
        """
        trees, ranges, wanted = self._trees, self._ranges, frozen(picks, np.uint32)
        n_features, n_donors = ranges.donor_levels.shape
        if len(picks) not in (1, len(inputs)) or wanted.max(initial=0) >= n_donors:
            raise ValueError("The picks must name donors, for each row.")
        own = predict(trees, inputs, uses=uses, n_jobs=n_jobs)
        scale = np.ones(len(inputs)) if uses is None else scale_up(uses)
        outputs = np.empty((n_features, len(inputs), picks.shape[1], len(trees.base)))

        def look_up(rows: slice, changes: Floats) -> None:
            _look_up(ranges, changes, wanted, own[rows], scale[rows], rows.start, outputs)

        def follow(rows: slice) -> None:
            distinct, first, place = np.unique(self._features, return_index=True, return_inverse=True)
            own_ranges = ranges._replace(donor_levels=ranges.donor_levels[first])
            chosen, seen = picks[rows] if len(picks) > 1 else picks, None if uses is None else uses[:, rows]
            changes = detour_changes(trees, own_ranges, distinct, inputs[rows], chosen, seen)
            for found, at in zip(outputs, place, strict=True):
                found[rows] = own[rows, None] + scale[rows, None, None] * changes[at]

        if trees.value.size > _LARGE_TREE * len(trees.output):
            map_blocks(follow, row_blocks(len(inputs), len(inputs), n_jobs), n_jobs)
        else:
            self._sweep_blocks(inputs, uses, look_up, n_jobs)
        for (feature, term), (_, theirs) in zip(
            offset_terms(trees, inputs), offset_terms(trees, self._donors), strict=True
        ):
            outputs[self._features == feature] += theirs[picks] - term[:, None]
        return outputs

    def swings(self, inputs: Floats, lengths: Ints, score: Callable[[Floats], Floats], *, n_jobs: int = 1) -> Floats:
        """As `swings` gives them, shaped (features, rows, 3), as `features[f]` runs through `donors[: lengths[f]]`.

        `score` takes raw outputs along its last axis to one number. No curve is kept, and no feature may be an offset.
        """
        own = predict(self._trees, inputs, n_jobs=n_jobs)
        levels = [each[:length] for each, length in zip(self._ranges.donor_levels, lengths, strict=True)]
        order, ends = np.concatenate(levels), np.cumsum(lengths)
        found = np.empty((len(lengths), len(inputs), 3))

        def scan(rows: slice, changes: Floats) -> None:
            changes += in_lanes(own[rows])[:, :, None]
            curves = score(changes.transpose(0, 2, 3, 1))
            found[:, rows] = swings_in_lanes(curves, order, ends)[:, : len(own[rows])]

        self._sweep_blocks(inputs, None, scan, n_jobs)
        return found

    def _sweep_blocks(
        self, inputs: Floats, uses: Flags | None, use: Callable[[slice, Floats], None], n_jobs: int
    ) -> None:
        """Hand `use` some rows at a time, with the change at each level: (blocks, outputs, levels, WIDE)."""
        trees, ranges = self._trees, self._ranges
        routes, plan = routes_of(trees), plan_by_output(trees)
        seeing = packed(np.ones((1, len(inputs)), np.bool_) if uses is None else uses, WIDE)

        def run(rows: slice) -> None:
            blocks, seen = in_lanes(inputs[rows]), frozen(seeing[:, rows.start // WIDE : rows.stop // WIDE], np.uint32)
            masks, visits = np.zeros((plan.most_slots, 3), np.uint32), np.empty((plan.most_splits, 3), np.uint32)
            scratch = _Scratch(masks, visits, aligned_zeros(plan.most_slots, WIDE))
            changes = aligned_zeros(len(blocks), len(trees.base), len(ranges.begins), WIDE)
            _sweep(routes, plan, ranges, blocks, seen, scratch, changes)
            use(rows, changes)

        most_rows = min(_MOST_ROWS, _MOST_CHANGES // (len(ranges.begins) * len(trees.base)))
        map_blocks(run, row_blocks(len(inputs), most_rows, n_jobs, step=WIDE), n_jobs)


@kernel
def _sweep(
    routes: Routes, plan: Plan, ranges: LevelRanges, blocks: Floats, seeing: Words, scratch: _Scratch, changes: Floats
) -> None:
    for index in range(len(plan.parts)):
        part = plan.parts[index]
        splits = plan.splits[part.start : part.stop]
        for block in range(len(blocks)):
            scratch.masks[0, 0] = scratch.masks[0, 2] = seeing[part.tree if len(seeing) > 1 else 0, block]
            n_visits = _go_down(routes, splits, ranges, blocks[block], scratch)
            _come_up(routes, splits, ranges, n_visits, scratch, changes[block, part.output])
    for block in range(len(changes)):
        for column in range(changes.shape[1]):
            table, total = changes[block, column], spread(0.0)
            for level in range(len(ranges.begins)):
                total = load(table, level) if ranges.begins[level] else total + load(table, level)
                store(table, level, total)


@inlined
def _go_down(routes: Routes, splits: Records, ranges: LevelRanges, block: Floats, scratch: _Scratch) -> int:
    """List the splits that some row meets with at most one feature changed, and return how many."""
    masks, visits, index, n_visits = scratch.masks, scratch.visits, 1, 0
    while index < len(splits):
        split = splits[index]
        none, one, passes = masks[split.slot, 0], masks[split.slot, 1], masks[split.earlier, 2]
        if not none | one:
            index += split.size
            continue
        node = routes.nodes[split.node]
        first, free = first_rows(routes, split, load(block, node.column)), none | one & ~passes
        for side in range(2):
            child, slot, taking = node.child[side ^ split.flipped], slots_below(split) + side, first ^ -side
            sent = signed(free) if ranges.spans[child, 0] < ranges.spans[child, 1] else 0
            masks[slot, 0], masks[slot, 2] = none & taking, passes & taking
            masks[slot, 1] = one & taking | sent & ~taking
        visits[n_visits, 0], visits[n_visits, 1], visits[n_visits, 2] = index, first, free
        n_visits += 1
        index += 1
    return n_visits


@inlined
def _come_up(
    routes: Routes, splits: Records, ranges: LevelRanges, n_visits: int, scratch: _Scratch, changes: Floats
) -> None:
    """At each split, mark what a row gains on the levels that send it down the other edge."""
    for visit in range(n_visits - 1, -1, -1):
        split, takes_first, free = (
            splits[scratch.visits[visit, 0]],
            scratch.visits[visit, 1],
            scratch.visits[visit, 2],
        )
        first = load(scratch.own, slots_below(split)) if split.inner else spread(split.value[0])
        second = load(scratch.own, slots_below(split) + 1) if split.inner == 2 else spread(split.value[1])
        store(scratch.own, split.slot, select(takes_first, first, second))
        children = routes.nodes[split.node].child
        if free & ~takes_first:
            _mark(ranges, children[split.flipped], select(free & ~takes_first, first - second, 0.0), changes)
        if free & takes_first:
            _mark(ranges, children[1 - split.flipped], select(free & takes_first, second - first, 0.0), changes)


@inlined
def _mark(ranges: LevelRanges, node: int, gain: Lanes, changes: Floats) -> None:
    for run in range(signed(ranges.spans[node, 0]), signed(ranges.spans[node, 1])):
        start, end = ranges.runs[run, 0], ranges.runs[run, 1]
        store(changes, start, load(changes, start) + gain)
        store(changes, end, load(changes, end) - gain)


@kernel
def _look_up(
    ranges: LevelRanges, changes: Floats, wanted: Words, own: Floats, scale: Floats, first: int, outputs: Floats
) -> None:
    for feature in range(len(outputs)):
        levels = ranges.donor_levels[feature]
        for row in range(len(own)):
            donors, found = wanted[first + row if len(wanted) > 1 else 0], outputs[feature, first + row]
            for column in range(own.shape[1]):
                table, start, factor = changes[row // WIDE, column], own[row, column], scale[row]
                for pick in range(len(donors)):
                    found[pick, column] = start + factor * table[levels[donors[pick]], row % WIDE]
