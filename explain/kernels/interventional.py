"""Interventional SHAP values, against every row of a background set. docs/kernels.md has the algebra."""

from functools import cache, partial, reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Floats
from explain.kernels.compiled import aligned_zeros, frozen, inlined, kernel, signed
from explain.kernels.lanes import (
    EVERY_LANE,
    NARROW,
    WIDE,
    count_bits,
    in_lanes,
    load,
    load_narrow,
    lowest_bit,
    select,
    spread_narrow,
    store,
    unchecked,
)
from explain.kernels.offsets import offset_terms
from explain.kernels.plan import Plan, first_rows, plan_by_tree, slots_below, trace_path
from explain.kernels.routing import Records, Routes, Words, check_width, routes_of
from explain.kernels.threads import map_blocks, row_blocks
from explain.kernels.trees import Trees

_MOST_ROWS = 8192
_MOST_SUMS = 2**21
_MOST_BATCHES = 16
"""Threads share out batches of trees. The batches ignore `n_jobs`, so that the order of the sum does too."""
_KEY_BITS = 32
_HASH_BITS = 12


class _RowSet(NamedTuple):
    """The explained rows, or the background rows. A *place* is one of the distinct features on a path."""

    n_rows: int
    blocks: Floats
    passes: Words
    """(slots, blocks): the rows that pass every test so far of the edge's feature."""
    keys: Words
    """(words, rows): a bit for each place at which the row fails."""
    group: Words
    """(rows,): rows with equal keys share a group."""
    group_keys: Words


class _Scratch(NamedTuple):
    path: Words
    """(places,): the last edge on each feature above the leaf."""
    keyed: Words
    """(places,): the edge that the keys' bit now describes; 0 where the bit is off."""
    recent: Words
    """The group last seen with each hash."""
    counts: Floats
    """(background groups,)"""
    sizes: Words
    """(explained groups,): how many places each fails."""
    totals: Floats
    """(explained groups,): the credit that those places share, with its sign turned."""
    tables: Floats
    """(explained groups, vectors, NARROW): credit by place."""
    split_evenly: Floats
    """(vectors, NARROW): one unit, shared among the places that a background group fails."""
    queue: Words
    held: Floats
    """(width, vectors, rows, NARROW): credit by place, kept until the place goes to another feature."""
    holder: NDArray[np.int64]
    """(width, places): the row of the sums that the held credit belongs to, or -1."""


def background_shap(trees: Trees, inputs: Floats, background: Floats, *, n_jobs: int = 1) -> Floats:
    """Interventional SHAP values, shaped (rows, features, outputs)."""
    check_width(trees, inputs, background)
    plan, values = plan_by_tree(trees), np.zeros((len(inputs), trees.n_features, len(trees.base)))
    n_sums = trees.n_features * len(trees.base)
    # Each batch has sums of its own, which must cost little beside its splits.
    n_batches = min(max(2, len(plan.splits) // (8 * n_sums)), _MOST_BATCHES)
    shares = row_blocks(len(plan.parts), len(plan.parts) + 1, n_batches)
    batches = [plan._replace(parts=plan.parts[share]) for share in shares]
    for rows in row_blocks(len(inputs), min(max(8 * WIDE, _MOST_SUMS // n_sums), _MOST_ROWS), 1):
        for others in row_blocks(len(background) if batches else 0, _MOST_ROWS, 1):
            own, other = ((len(part), in_lanes(part)) for part in (inputs[rows], background[others]))
            values[rows] += reduce(iadd, map_blocks(partial(_credit_batch, trees, own, other), batches, n_jobs)).T
    values /= len(background)
    for (feature, term), (_, usual) in zip(offset_terms(trees, inputs), offset_terms(trees, background), strict=True):
        values[:, feature] += term - usual.mean(axis=0)
    return values


@cache
def _order_chances(most: int) -> Floats:
    """`[a, b]` is the chance that `a` given players all come before `b` others: a! b! / (a + b)!"""
    a, b = np.ogrid[: most + 1, : most + 1]
    return np.cumprod(np.where(b > 0, b / np.maximum(a + b, 1), 1.0), axis=1)


def _credit_batch(trees: Trees, explained: tuple[int, Floats], background: tuple[int, Floats], batch: Plan) -> Floats:
    """Total credit from some of the trees, shaped (outputs, features, rows)."""
    n_vectors = -(-int(batch.parts["distinct"].max()) // NARROW)
    n_places, n_slots, width = n_vectors * NARROW, batch.most_slots, trees.value.shape[1]

    def side(n_rows: int, blocks: Floats) -> _RowSet:
        shape = -(-n_places // _KEY_BITS), len(blocks) * WIDE
        keys, group_keys = (aligned_zeros(*shape, dtype=np.uint32) for _ in range(2))
        passes = np.full((n_slots, len(blocks)), EVERY_LANE, np.uint32)
        return _RowSet(n_rows, blocks, passes, keys, np.empty(n_rows, np.uint32), group_keys)

    rows, others = side(*explained), side(*background)
    scratch = _Scratch(
        path=np.zeros(n_places, np.uint32),
        keyed=np.zeros(n_places, np.uint32),
        recent=np.zeros(2**_HASH_BITS, np.uint32),
        counts=np.zeros(others.n_rows),
        sizes=np.empty(rows.n_rows, np.uint32),
        totals=np.empty(rows.n_rows),
        tables=aligned_zeros(rows.n_rows, n_vectors, NARROW),
        split_evenly=aligned_zeros(n_vectors, NARROW),
        queue=np.empty((2, rows.n_rows + 1), np.uint32),
        held=aligned_zeros(width, n_vectors, rows.n_rows, NARROW),
        holder=np.full((width, n_places), -1),
    )
    sums = np.zeros((len(trees.base), trees.n_features, rows.n_rows))
    value = frozen(trees.value, np.float64)
    _credit_parts(routes_of(trees), batch, value, _order_chances(n_places), rows, others, scratch, sums)
    return sums


@kernel
def _credit_parts(
    routes: Routes,
    plan: Plan,
    value: Floats,
    chances: Floats,
    rows: _RowSet,
    others: _RowSet,
    scratch: _Scratch,
    sums: Floats,
) -> None:
    for part_index in range(len(plan.parts)):
        part = plan.parts[part_index]
        splits = plan.splits[part.start : part.stop]
        for place in range(len(scratch.keyed)):
            # Edges are numbered afresh in each part. No path holds the blank's second edge.
            scratch.keyed[place] = scratch.keyed[place] != 0
        for index in range(1, len(splits)):
            split = splits[index]
            for side in (rows, others):
                _route(routes, split, side)
            for turn in range(signed(split.inner), 2):
                leaf = value[plan.first_leaf[routes.nodes[split.node].child[turn ^ split.flipped]]]
                if _is_zero(leaf):
                    continue
                trace_path(splits, 2 * index + turn, scratch.path)
                _tabulate_leaf(splits, split.distinct, chances, rows, others, scratch)
                for offset in range(len(leaf)):
                    if leaf[offset]:
                        _claim_places(splits, split.distinct, offset, part.output + offset, scratch, sums)
                        _hold(leaf[offset], split.distinct, rows.group, scratch.tables, scratch.held[offset])
    for offset in range(len(scratch.holder)):
        for place in range(scratch.holder.shape[1]):
            _release(offset, place, scratch, sums)


@inlined
def _is_zero(values: Floats) -> bool:
    n_others = 0
    for index in range(len(values)):
        n_others += values[index] != 0
    return n_others == 0


@inlined
def _route(routes: Routes, split: Any, side: _RowSet) -> None:
    below, column = slots_below(split), routes.nodes[split.node].column
    for block in range(len(side.blocks)):
        first = first_rows(routes, split, load(side.blocks, block * side.blocks.shape[1] + column))
        alive = side.passes[split.earlier, block]
        side.passes[below, block], side.passes[below + 1, block] = alive & first, alive & ~first


@inlined
def _tabulate_leaf(
    splits: Records, n_places: int, chances: Floats, rows: _RowSet, others: _RowSet, scratch: _Scratch
) -> None:
    """Fill the table of each group of explained rows, for a leaf of value 1 at the end of `scratch.path`."""
    for place in range(len(scratch.keyed)):
        edge = signed(scratch.path[place]) if place < n_places else 0
        if edge != scratch.keyed[place]:
            scratch.keyed[place] = edge
            for side in (rows, others):
                _write_bit(side, place, slots_below(splits[edge >> 1]) + (edge & 1) if edge else 0)
    n_words, n_vectors = -(-signed(n_places) // _KEY_BITS), -(-signed(n_places) // NARROW)
    n_groups, n_others = _group(rows, n_words, scratch.recent), _group(others, n_words, scratch.recent)
    for row in range(others.n_rows):
        scratch.counts[others.group[row]] += 1.0
    for group in range(n_groups):
        scratch.sizes[group], scratch.totals[group] = _size(rows.group_keys, n_words, group), 0.0
    for vector in range(n_groups * n_vectors):
        store(scratch.tables, vector, spread_narrow(0.0))
    for other in range(n_others):
        size = _size(others.group_keys, n_words, other)
        for vector in range(n_vectors):
            failed = _vector_bits(others.group_keys, other, vector)
            store(scratch.split_evenly, vector, select(failed, spread_narrow(1.0 / size), 0.0))
        n_queued = _queue_matches(rows.group_keys, n_groups, others.group_keys[:n_words, other], scratch.queue)
        _credit_matches(n_queued, n_vectors, scratch.counts[other], chances[size], scratch)
        scratch.counts[other] = 0.0
    for group in range(n_groups):
        debit = -scratch.totals[group] / scratch.sizes[group]
        for vector in range(n_vectors):
            at, failed = group * n_vectors + vector, _vector_bits(rows.group_keys, group, vector)
            store(scratch.tables, at, select(failed, debit, load_narrow(scratch.tables, at)))


@inlined
def _write_bit(side: _RowSet, place: int, slot: int) -> None:
    keys, passes, bit = side.keys[place // _KEY_BITS], side.passes[slot], 1 << place % _KEY_BITS
    for block in range(len(passes)):
        key = load(keys, block)
        store(keys, block, select(passes[block], key & ~bit, key | bit))


@inlined
def _group(side: _RowSet, n_words: int, recent: Words) -> int:
    """Group the rows and return the number of groups. A key may get several groups, which costs only time."""
    keys, group_keys, n_groups = unchecked(side.keys), unchecked(side.group_keys), 0
    groups, latest = unchecked(side.group), unchecked(recent)
    for row in range(side.n_rows):
        key = keys[row]
        hashed = (key ^ key >> _HASH_BITS) & 2**_HASH_BITS - 1
        group = signed(latest[hashed])
        if group >= n_groups or group_keys[group] != key or n_words > 1:
            latest[hashed] = group = n_groups
            for word in range(n_words):
                side.group_keys[word, group] = side.keys[word, row]
            n_groups += 1
        groups[row] = group
    return n_groups


@inlined
def _size(keys: Words, n_words: int, group: int) -> int:
    size = signed(count_bits(keys[0, group]))
    for word in range(1, n_words):
        size += count_bits(keys[word, group])
    return size


@inlined
def _vector_bits(keys: Words, group: int, vector: int) -> Any:
    return keys[vector * NARROW // _KEY_BITS, group] >> vector * NARROW % _KEY_BITS


@inlined
def _queue_matches(group_keys: Words, n_groups: int, other_key: Words, queue: Words) -> int:
    """Queue the masks of the groups that fail no place that the other key fails. Return how many masks."""
    masks, starts, n_queued, n_blocks = (unchecked(queue[0]), unchecked(queue[1]), 0, group_keys.shape[1] // WIDE)
    key, n_words = other_key[0], len(other_key)
    for block in range((n_groups + WIDE - 1) // WIDE):
        clashes = load(group_keys, block) & key
        for word in range(1, n_words):
            clashes = clashes | load(group_keys, word * n_blocks + block) & other_key[word]
        mask = np.uint32((clashes != 0) ^ EVERY_LANE)
        if n_groups - block * WIDE < WIDE:
            mask = np.uint32(mask & (1 << n_groups - block * WIDE) - 1)
        masks[n_queued], starts[n_queued] = mask, block * WIDE
        n_queued += mask != 0
    return n_queued


@inlined
def _credit_matches(n_queued: int, n_vectors: int, count: float, chances: Floats, scratch: _Scratch) -> None:
    """Take one group from each mask and queue the rest again, so that no branch depends on the masks."""
    masks, starts, entry = unchecked(scratch.queue[0]), unchecked(scratch.queue[1]), 0
    while entry < n_queued:
        mask, start = masks[entry], starts[entry]
        group, rest = start + lowest_bit(mask), mask & mask - 1
        masks[n_queued], starts[n_queued] = rest, start
        n_queued += rest != 0
        entry += 1
        credit = count * chances[scratch.sizes[group]]
        scratch.totals[group] += credit
        for vector in range(n_vectors):
            at = signed(group) * n_vectors + vector
            store(
                scratch.tables, at, load_narrow(scratch.tables, at) + load_narrow(scratch.split_evenly, vector) * credit
            )


@inlined
def _claim_places(splits: Records, n_places: int, offset: int, output: int, scratch: _Scratch, sums: Floats) -> None:
    for place in range(signed(n_places)):
        holder = output * sums.shape[1] + splits[scratch.path[place] >> 1].feature
        if scratch.holder[offset, place] != holder:
            _release(offset, place, scratch, sums)
            scratch.holder[offset, place] = holder


@inlined
def _hold(value: float, n_places: int, groups: Words, tables: Floats, held: Floats) -> None:
    n_vectors = -(-signed(n_places) // NARROW)
    for vector in range(n_vectors):
        for row in range(len(groups)):
            at = vector * len(groups) + row
            store(held, at, load_narrow(held, at) + load_narrow(tables, groups[row] * n_vectors + vector) * value)


@inlined
def _release(offset: int, place: int, scratch: _Scratch, sums: Floats) -> None:
    """Move the credit held at a place to its feature."""
    if scratch.holder[offset, place] >= 0:
        held, n_rows = unchecked(scratch.held[offset, place // NARROW]), sums.shape[2]
        total, start = unchecked(sums), scratch.holder[offset, place] * n_rows
        for row in range(n_rows):
            total[start + row] += held[row * NARROW + place % NARROW]
            held[row * NARROW + place % NARROW] = 0.0
