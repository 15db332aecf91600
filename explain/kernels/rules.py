"""The inner loops of a search for rules, over rows coded as bins."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import frozen, inlined, kernel, signed
from explain.kernels.lanes import NARROW, WIDE, load, load_narrow, lowest_bit, select, spread_narrow, store

Bytes = NDArray[np.uint8]


class BestSets(NamedTuple):
    """Each field's first axes are (discounts, axes)."""

    passes: Flags
    """The bins of the best set."""
    worth: Floats
    """Its gains, less its discounted losses and its penalties."""
    held: Floats
    """Its gains and its losses."""


def histogram(codes: Bytes, gains: Floats, rows: Flags, n_bins: int) -> Floats:
    """Over the marked rows, totals of the positive gains and of the negative ones' sizes: (axes, bins, 2).

    `codes` is (rows, axes).
    """
    totals = np.zeros((codes.shape[1], n_bins, 2))
    _histogram(frozen(codes, np.uint8), frozen(gains, np.float64), _marks(rows, gains), totals)
    return totals


def cell_totals(cell: NDArray[np.uint16], slots: Bytes, values: Floats, shape: tuple[int, int]) -> Floats:
    """Each row's `values` added up by their `slots` and the row's `cell`, shaped (slots, cells)."""
    totals = np.zeros(shape)
    _add_to_cells(frozen(cell, np.uint16), frozen(slots, np.uint8), frozen(values, np.float64), totals)
    return totals


def total_within(values: Floats, rows: Flags) -> float:
    return _total_within(frozen(values, np.float64), _marks(rows, values), np.empty(NARROW))


def overwrite(target: Floats, values: Floats, rows: Flags) -> None:
    """Copy the marked rows' values into `target`, which must be as long."""
    _overwrite(target, frozen(values, np.float64), _marks(rows, values))


def best_sets(totals: Floats, discounts: Floats, penalties: Floats, sizes: Ints, is_ordered: Flags) -> BestSets:
    """For each discount on the losses of a `histogram`, and each axis, the bins that are worth the most.

    Each bound costs that discount's penalty. On an ordered axis the first `sizes[axis]` bins can only pass as one
    range. The last bin holds the missing values.
    """
    shape = len(discounts), len(totals)
    passes, worth, held = np.zeros((*shape, totals.shape[1]), bool), np.zeros(shape), np.zeros((*shape, 2))
    _best_sets(totals, discounts, penalties, sizes, is_ordered, passes, worth, held)
    return BestSets(passes, worth, held)


def _marks(rows: Flags, values: Floats) -> Bytes:
    """Vectors are loaded from plain memory, and unchecked."""
    if values.shape != rows.shape or not (values.flags.c_contiguous and rows.flags.c_contiguous):
        raise ValueError("The values and their marks must be contiguous and equally long.")
    return frozen(rows.view(np.uint8), np.uint8)


@kernel
def _histogram(codes: Bytes, gains: Floats, rows: Bytes, totals: Floats) -> None:
    for block in range((len(rows) + WIDE - 1) // WIDE):
        pending = _rows_that_count(gains, rows, block)
        while pending:
            row = np.uintp(block * WIDE + lowest_bit(pending))  # unsigned: no test for an index from the end
            side, size = np.uintp(gains[row] < 0), abs(gains[row])
            for axis in range(codes.shape[1]):
                totals[axis, codes[row, axis], side] += size
            pending &= pending - 1


@inlined
def _rows_that_count(gains: Floats, rows: Bytes, block: int) -> Any:
    if block < len(rows) // WIDE:
        return signed((load(rows, block) != 0) & (load(gains, block) != 0.0))
    mask = 0
    for row in range(block * WIDE, len(rows)):
        mask |= signed(rows[row] != 0) << (row - block * WIDE)
    return mask


@kernel
def _total_within(values: Floats, rows: Bytes, lanes: Floats) -> float:
    """Narrow vectors are the same on every processor, so the order of the sum is too."""
    sums, total = spread_narrow(0.0), 0.0
    for block in range(len(rows) // NARROW):
        sums = sums + select(load_narrow(rows, block) != 0, load_narrow(values, block), 0.0)
    store(lanes, 0, sums)
    for lane in range(NARROW):
        total += lanes[lane]
    for row in range(len(rows) // NARROW * NARROW, len(rows)):
        total += values[row] if rows[row] else 0.0
    return total


@kernel
def _overwrite(target: Floats, values: Floats, rows: Bytes) -> None:
    for row in range(len(rows)):
        new, old = values[row], target[row]
        target[row] = new if rows[row] else old


@kernel
def _best_sets(
    totals: Floats,
    discounts: Floats,
    penalties: Floats,
    sizes: Ints,
    is_ordered: Flags,
    passes: Flags,
    worth: Floats,
    held: Floats,
) -> None:
    for turn in range(len(discounts)):
        for axis in range(len(totals)):
            bins, chosen, discount = totals[axis], passes[turn, axis], discounts[turn]
            if is_ordered[axis]:
                best = _best_range(bins[: sizes[axis]], discount, penalties[turn], chosen)
            else:
                best = _best_categories(bins[: sizes[axis]], discount, penalties[turn], chosen)
            missing = _net(bins, len(bins) - 1, discount)
            chosen[len(bins) - 1] = missing > 0
            worth[turn, axis] = best + missing if missing > 0 else best
            won = lost = 0.0
            for code in range(len(bins)):
                if chosen[code]:
                    won, lost = won + bins[code, 0], lost + bins[code, 1]
            held[turn, axis, 0], held[turn, axis, 1] = won, lost


@inlined
def _net(bins: Floats, code: int, discount: float) -> Any:
    return bins[code, 0] - discount * bins[code, 1]


@inlined
def _best_range(bins: Floats, discount: float, penalty: float, passes: Flags) -> float:
    """The best range that ends at each bin either goes on from the one before, or starts afresh."""
    total, running, start, first, stop = -penalty, 0.0, 0, 0, 0
    for code in range(len(bins)):
        if running < -penalty:
            running, start = -penalty, code
        running += _net(bins, code, discount)
        closed = running - (penalty if code < len(bins) - 1 or start == 0 else 0.0)
        if closed > total:
            total, first, stop = closed, start, code + 1
    for code in range(first, stop):
        passes[code] = True
    return total


@inlined
def _best_categories(bins: Floats, discount: float, penalty: float, passes: Flags) -> float:
    """A category is named only if it earns its place; the others follow the majority."""
    total, balance = -penalty, 0
    for code in range(len(bins)):
        balance += int(_net(bins, code, discount) > 0) - int(_net(bins, code, discount) < 0)
    for code in range(len(bins)):
        if _net(bins, code, discount) > (-penalty if balance > 0 else penalty) / 8:
            passes[code] = True
            total += _net(bins, code, discount)
    return total


@kernel
def _add_to_cells(cell: NDArray[np.uint16], slots: Bytes, values: Floats, totals: Floats) -> None:
    for row in range(len(cell)):
        for place in range(values.shape[1]):
            totals[slots[row, place], cell[row]] += values[row, place]
