"""Choose the rows to verify on, and compare our reading of the trees with the model's own predictions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.models.ensemble import filled_cells
from explain.models.links import Link
from explain.models.pipelines.probing import donors_for, even_rows, spliced, swap_masks
from explain.models.sums import TreeSum

MOST_ROWS = 10_000
_MOST_CATEGORIES = 1_000
_ROWS_SWAPPED = 128
_MOST_CELLS = 20_000_000


def rows_to_verify(frame: pd.DataFrame, columns: Sequence[str]) -> Ints:
    """All rows up to a limit; beyond, a spread of them plus extremes, missing values and rare categories."""
    limit = min(MOST_ROWS, max(1_000, _MOST_CELLS // len(columns)))
    # All predictions are needed later, so a sample that holds most rows would only repeat work.
    if len(frame) <= 1.5 * limit:
        return np.arange(len(frame))
    chosen = [_unusual_cells(frame[name]) for name in columns]
    is_chosen = np.zeros(len(frame), bool)
    is_chosen[np.concatenate([even_rows(len(frame), limit), *chosen])] = True
    return np.flatnonzero(is_chosen)


def _unusual_cells(column: "pd.Series[Any]") -> Ints:
    if column.dtype.kind in "biufmM":
        return _extremes(np.ascontiguousarray(column.astype("int64") if column.dtype.kind in "mM" else column.array))
    codes = pd.factorize(column)[0] + 1
    counts = np.bincount(codes)
    example = np.zeros(len(counts), np.intp)
    example[codes] = np.arange(len(codes))
    return example[np.argsort(counts, kind="stable")[:_MOST_CATEGORIES]]


def _extremes(values: NDArray[Any]) -> Ints:
    """Where the first missing value lies, and the lowest and the highest of the others."""
    low = values.argmin()  # finds the first NaN, if there is one
    if values[low] == values[low]:
        return np.array([low, values.argmax()])
    known = np.flatnonzero(values == values)
    return np.append(low, known[_extremes(values[known])]) if known.size else np.array([low])


def owners_hold(encode: Callable[[pd.DataFrame], Floats], rows: pd.DataFrame, inputs: Floats, total: TreeSum) -> bool:
    """Whether, as columns are swapped between rows, each of their inputs follows its owner and nothing else.

    Filled cells and shared inputs are known not to. A shared input is followed through the inputs that it names.
    """
    count, owner = min(len(rows), _ROWS_SWAPPED), total.trees.owner
    own = np.arange(count) * len(rows) // count
    donors, masks = own[donors_for(count)], swap_masks(rows.shape[1])
    mixed = spliced(rows, masks.repeat(count, axis=0), np.tile(own, len(masks)), np.tile(donors, len(masks)))
    found = encode(mixed).reshape(len(masks), count, -1)
    expected = np.where(masks[:, None, owner], inputs[donors], inputs[own])
    is_exempt = filled_cells(mixed, total.gap_marks)[:, owner].reshape(found.shape)
    is_exempt[..., [place for place, _ in total.shared]] = True
    np.copyto(expected, found, where=is_exempt)
    return np.array_equal(found, expected) or np.allclose(found, expected, rtol=1e-12, atol=0, equal_nan=True)


def largest_error(total: TreeSum, raw: Floats, own: Floats) -> float | None:
    """The largest gap between our sums and `own`, or None if any is more than the library's rounding can explain."""
    trees = total.trees
    ours = total.link(raw)
    if ours.shape != own.shape:
        return None
    # Each addition rounds in proportion to the running total, and the errors add up like a random walk.
    additions = len(trees.output) * trees.value.shape[1] / len(trees.base)
    size = np.maximum(np.abs(raw), np.abs(raw).mean(axis=0) + np.abs(trees.base))
    slack = total.precision * (2 + np.sqrt(additions)) * size
    allowed = _largest_move(total.link, raw, slack)
    allowed += 4 * total.precision * (np.abs(ours) + (total.scale not in ("target", "log")))
    if total.scale == "class-score":  # a shift of all scores together cancels
        allowed += 2 * slack.max(axis=1, keepdims=True) * ours
    gap = np.abs(ours - own)
    if total.is_combined and (doubted := (gap > allowed).any(axis=1)).any():
        # Members round apart, so errors that would cancel in step can add up.
        moves = (_largest_move(total.link, raw[doubted], slack[doubted] * one) for one in np.eye(len(trees.base)))
        allowed[doubted] += sum(moves)
    return float(gap.max()) if (gap <= allowed).all() else None


def _largest_move(link: Link, raw: Floats, slack: Floats) -> Floats:
    return np.asarray(np.abs(link(np.stack([raw + slack, raw - slack])) - link(raw)).max(axis=0))
