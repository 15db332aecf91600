"""Sort a column's rows into a readable number of groups."""

from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.inputs.columns import Column
from explain.inputs.times import DAY, moments

SMALLEST_SHOWN = 5
"""A report shows no figure for fewer rows than this, so that no single row can be read from it."""


class Rest(Enum):
    """The group of values that are too rare, or too many, to stand alone."""

    OTHER = "(other)"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, eq=False)
class Bins:
    """Each row's group. A key is a value, a half-open `pd.Interval` of points, `Rest.OTHER`, or None (missing).

    An interval holds finite points only: each infinity is a value of its own.
    """

    column: Column
    keys: tuple[object, ...]
    codes: Ints


def bin_rows(column: Column, points: Floats, *, most: int, ranges: int, smallest: int = 1) -> Bins:
    """One group per value where there are at most `most`; else `ranges` ranges, or the commonest categories."""
    present = ~np.isnan(points)
    if column.is_free_text:
        keys: list[object] = [Rest.OTHER]
        codes: Ints = np.zeros(len(points), dtype=np.intp)
    elif column.kind == "category":
        keys = [*column.values, Rest.OTHER]
        codes = np.where(present & (points >= 0), points, len(keys) - 1).astype(np.intp)
    else:
        keys, codes = _ordered_groups(column, points, most, ranges, smallest)
        keys = [-np.inf, *keys, np.inf, Rest.OTHER]
        codes = np.select([points == -np.inf, points == np.inf], [0, len(keys) - 2], codes + 1)
        most += len(np.unique(points[np.isinf(points)]))
    other = len(keys) - 1
    codes[~present] = len(keys)
    keys.append(None)
    counts = np.bincount(codes, minlength=len(keys))
    target = _pool_rare(counts, other, most, smallest)
    used = np.unique(target[counts > 0])
    return Bins(column, tuple(keys[position] for position in used), np.searchsorted(used, target)[codes])


def in_own_units(column: Column, key: object) -> object:
    """A key for a user's table: a range of times or durations gets such ends, the outer ones round the known values."""
    if column.kind not in ("time", "duration") or not isinstance(key, pd.Interval):
        return key
    step = DAY if column.kind == "time" else 1
    ends = np.clip([key.left, key.right], column.points[0] // step * step, (column.points[-1] // step + 1) * step)
    low, high = moments(ends) if column.kind == "time" else column.from_points(ends)
    return pd.Interval(low, high, closed="left")


def _ordered_groups(column: Column, points: Floats, most: int, ranges: int, smallest: int) -> tuple[list[Any], Ints]:
    known, values = column.finite_points, column.values[np.isfinite(column.points)]
    edges = known[1:] if len(known) <= most else column.round_quantiles(np.arange(1, ranges) / ranges)
    steps = np.searchsorted(edges, points, "right")
    counts = np.bincount(steps[np.isfinite(points)], minlength=len(edges) + 1)
    kept, gathered = [], 0
    for position in range(len(edges)):
        gathered += counts[position]
        if gathered >= smallest and counts[position + 1 :].sum() >= smallest:
            kept.append(position)
            gathered = 0
    bounds = [-np.inf, *edges[kept], np.inf]
    keys: list[Any] = []
    for low, high in pairwise(bounds):
        first, stop = np.searchsorted(known, [low, high])
        keys.append(values[first] if stop - first == 1 else pd.Interval(float(low), float(high), closed="left"))
    return keys, np.searchsorted(kept, np.arange(len(counts)))[steps]


def _pool_rare(counts: Ints, other: int, most: int, smallest: int) -> Ints:
    """Where each group goes: to itself, or to the pool, which must itself be large enough to show."""
    target = np.arange(len(counts))
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ranked = ranked[ranked != other]
    room = most + int(counts[-1] > 0)
    kept = ranked[counts[ranked] >= smallest][: room if len(ranked) <= room else room - 1].tolist()
    if kept and 0 < counts.sum() - counts[kept].sum() < smallest:
        kept.pop()
    target[np.setdiff1d(target, kept)] = other
    return target
