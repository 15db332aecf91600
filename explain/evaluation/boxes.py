"""Rows coded as bins, and sets of bins that read as conditions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Flags, Floats, Ints
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.columns import LARGEST, Column
from explain.inputs.conditions import PART_VALUES, Condition, Part, positions
from explain.inputs.known_columns import KnownColumns
from explain.inputs.structure import lookup
from explain.kernels import rules as rule_kernels

N_BINS = 128
MISSING = N_BINS - 1
_MOST_REMEMBERED_CELLS = 3_000_000

Box = dict[int, Flags]
"""For each axis that is tested, the bins that pass."""


@dataclass(frozen=True, eq=False)
class Axis:
    """A column, or a part of a timestamp, in bins of at least `SMALLEST_SHOWN` rows.

    `marks` holds the cuts between bins; for categories, the points of those with a bin of their own, after
    which comes one bin for all others.
    """

    column: Column
    part: Part | None
    marks: Floats

    def code(self, points: Floats) -> NDArray[np.uint8]:
        codes = np.searchsorted(self.marks, points)
        if self.column.kind == "category":
            codes[np.append(self.marks, np.nan)[codes] != points] = len(self.marks)
        return np.where(np.isnan(points), MISSING, codes).astype(np.uint8)

    def condition(self, passes: Flags) -> Condition:
        column, inside, missing = self.column, passes[: len(self.marks) + 1], bool(passes[MISSING])
        if column.kind == "category":
            listed = tuple(column.values[self.marks[inside[:-1] != inside[-1]].astype(np.intp)].tolist())
            return Condition(column.name, "category", (), listed, bool(inside[-1]), missing)
        bounds = np.concatenate([[-inf], self.marks, [inf]])[np.diff(inside, prepend=False, append=False)].tolist()
        ranges = tuple(zip(bounds[::2], bounds[1::2], strict=True))
        return Condition(
            column.name, column.kind, ranges, missing=missing, part=self.part, time_format=column.time_format
        )


@dataclass(frozen=True, eq=False)
class Binned:
    """Rows as bin codes, shaped (rows, axes)."""

    axes: Sequence[Axis]
    codes: NDArray[np.uint8]

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(axis.marks) + 1 for axis in self.axes], dtype=np.intp)

    @cached_property
    def is_ordered(self) -> Flags:
        return np.array([axis.column.kind != "category" for axis in self.axes], dtype=bool)

    def totals(self, gains: Floats, rows: Flags) -> Floats:
        """Over the marked rows, the gains above zero and the sizes of those below: (axes, bins, 2)."""
        return rule_kernels.histogram(self.codes, gains, rows, N_BINS)

    def sums(self, values: Floats, box: Box) -> Floats:
        totals = self.totals(np.ascontiguousarray(values), self.inside(box))
        return totals[..., 0] - totals[..., 1]

    def best_sets(self, totals: Floats, discounts: Floats, penalties: Floats) -> rule_kernels.BestSets:
        return rule_kernels.best_sets(totals, discounts, penalties, self.sizes, self.is_ordered)

    def inside(self, box: Box) -> Flags:
        inside = np.ones(len(self.codes), dtype=bool)
        for axis, passes in box.items():
            inside &= self._passing(axis, passes)
        return inside

    def conditions(self, box: Box) -> tuple[Condition, ...]:
        return tuple(self.axes[axis].condition(passes) for axis, passes in sorted(box.items()))

    def _passing(self, axis: int, passes: Flags) -> Flags:
        """The rows that pass one test. A search comes back to the same few tests thousands of times."""
        key = axis, passes.tobytes()
        if (rows := self._known_tests.get(key)) is None:
            if len(self._known_tests) * len(self.codes) > _MOST_REMEMBERED_CELLS:
                self._known_tests.clear()
            rows = self._known_tests[key] = passes.take(self.codes[:, axis])
        return rows

    @cached_property
    def _known_tests(self) -> dict[tuple[int, bytes], Flags]:
        return {}


def bin_columns(
    columns: KnownColumns, frame: pd.DataFrame, names: Iterable[str], *, most: int, emphasis: Floats
) -> Binned:
    """Cut each column into at most `most` bins with about equal totals of `emphasis`."""
    axes, codes = [], []
    for name in names:
        for part, points in _views(columns.describe(name), frame):
            axis = Axis(columns.describe(name), part, _marks(columns.describe(name), part, points, most, emphasis))
            if (coded := axis.code(points)).min() < coded.max():
                axes.append(axis)
                codes.append(coded)
    return Binned(axes, np.ascontiguousarray(np.array(codes, dtype=np.uint8).reshape(len(axes), len(frame)).T))


def tightened(box: Box, axis: int, passes: Flags) -> Box:
    return box | {axis: box[axis] & passes if axis in box else passes}


def without(box: Box, axis: int) -> Box:
    return {other: passes for other, passes in box.items() if other != axis}


def _views(column: Column, frame: pd.DataFrame) -> Iterator[tuple[Part | None, Floats]]:
    if column.is_free_text:
        return
    series = lookup(frame, column.name)
    for part in PART_VALUES if column.kind == "time" else ():
        yield part, positions(series, "time", part, column.time_format)
    yield None, column.to_points(series)


def _marks(column: Column, part: Part | None, points: Floats, most: int, emphasis: Floats) -> Floats:
    present = np.isfinite(points)
    distinct, place, counts = np.unique(points[present], return_inverse=True, return_counts=True)
    if column.kind == "category":
        commonest = np.argsort(-counts, kind="stable")[: most - 1]
        return np.sort(distinct[commonest[(counts[commonest] >= SMALLEST_SHOWN) & (distinct[commonest] >= 0)]])
    apart = [sign * LARGEST for sign in (-1, 1) if (points == sign * inf).sum() >= SMALLEST_SHOWN]
    most -= len(apart)
    ends = np.arange(len(distinct) - 1)
    if len(distinct) > most:
        below = np.cumsum(np.bincount(place, emphasis[present]))
        ends = np.unique(np.searchsorted(below, below[-1] * np.arange(1, most) / most))
        ends = ends[ends < len(distinct) - 1]
    kept, passed, reached = [], 0, np.cumsum(counts)
    for end in ends.tolist():
        if reached[end] - passed >= SMALLEST_SHOWN and reached[-1] - reached[end] >= SMALLEST_SHOWN:
            kept.append(end)
            passed = reached[end]
    if not kept:
        return np.array(apart)
    # A cut may move a little towards its neighbours in order to be round.
    at, edges = np.array(kept), np.array([0, *kept, len(distinct) - 1])
    low, high = distinct[at - np.diff(edges)[:-1] // 3], distinct[at + 1 + (np.diff(edges)[1:] - 1) // 3]
    if column.kind == "time" and part is None:
        # A day or a month begins at its round moment, so the cut comes just before.
        return np.nextafter(list(map(column.roundest, np.nextafter(low, inf), high)), -inf)
    if column.kind == "duration":
        return np.array(list(map(column.roundest, low, np.nextafter(high, -inf))))
    return np.union1d(_round_cuts(low, high, is_whole=column.is_whole or part is not None), apart)


def _round_cuts(low: Floats, high: Floats, *, is_whole: bool) -> Floats:
    """For each gap, a number with few digits that is at least `low` and below `high`."""
    cuts, middle = low.copy(), low / 2 + high / 2
    finest = int(np.clip(np.ceil(-np.log10((high - low).min())), -300, 300))
    for digits in range(min(finest, 0) if is_whole else finest, finest - 8, -1):
        rounded = np.round(middle, digits)
        cuts = np.where((low <= rounded) & (rounded < high), rounded + 0.0, cuts)
    return cuts
