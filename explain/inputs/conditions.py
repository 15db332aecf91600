"""One test on one source column: exact for machines, and rounded for readers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import floor, inf, isfinite, isinf
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.columns import LARGEST, Column, Kind, shortest_between, to_line
from explain.inputs.structure import lookup
from explain.inputs.times import wall_clock

Part = Literal["hour", "weekday", "month", "day"]
"""A part of a timestamp: 0 to 23, 0 (Monday) to 6, 1 to 12, or the day of the month."""
Range = tuple[float, float]

PART_VALUES: dict[Part, range] = {"hour": range(24), "weekday": range(7), "month": range(1, 13), "day": range(1, 32)}
_MOST_CODES = 5
_ROUNDING_SHARE = 0.02


@dataclass(frozen=True)
class Reading:
    """A condition as a reader should see it.

    No values and no ranges, with `missing`, means "is missing"; the one range (None, None) means
    "is not missing".
    """

    values: tuple[object, ...] = ()
    """Categories, or the values of a two-valued or small coded numeric column; beside ranges, infinities."""
    negated: bool = False
    """Whether the column is none of `values`."""
    ranges: tuple[tuple[float | None, float | None], ...] = ()
    """In the column's points, None for an open end.

    Inclusive for whole numbers; low <= x < high for times; else low < x <= high.
    """
    missing: bool = False
    """Whether to say "or missing"."""
    part: Part | None = None
    """If set, `ranges` are inclusive whole numbers of this part of a timestamp, and not points."""
    only_finite: bool = False
    """Whether an open end stops short of an infinity that the column holds."""


@dataclass(frozen=True, slots=True)
class Condition:
    """A test on one source column.

    A number, a time or a duration passes when `low < x <= high` for one of `ranges`, where infinite bounds are
    open ends. Times and durations are in seconds.
    A category passes when it is one of `categories`, or, if `unseen` values pass, when it is none of them.
    """

    feature: str
    kind: Kind
    ranges: tuple[Range, ...] = ()
    categories: tuple[object, ...] = ()
    unseen: bool = False
    missing: bool = False
    part: Part | None = None
    """If set, the ranges apply to this part of a timestamp."""
    time_format: str | None = None
    """How to read times that are held as text."""

    def holds(self, frame: pd.DataFrame) -> Flags:
        """Which rows of a table pass."""
        series = lookup(frame, self.feature)
        if self.kind == "category":
            codes, distinct = pd.factorize(series)
            listed = set(self.categories)
            return np.array([*((value in listed) != self.unseen for value in distinct), self.missing])[codes]
        points = positions(series, self.kind, self.part, self.time_format)
        return np.where(np.isnan(points), self.missing, self._within(points))

    @property
    def is_always_true(self) -> bool:
        return self.missing and (self.ranges == ((-inf, inf),) or (self.unseen and not self.categories))

    def __invert__(self) -> "Condition":
        if self.kind == "category":
            return Condition(self.feature, self.kind, (), self.categories, not self.unseen, not self.missing)
        bounds = [-inf, *(bound for pair in self.ranges for bound in pair), inf]
        gaps = tuple((low, high) for low, high in zip(bounds[::2], bounds[1::2], strict=True) if low < high)
        return replace(self, ranges=gaps, missing=not self.missing)

    def __and__(self, other: "Condition") -> "Condition":
        """Both tests, which must be on the same column."""
        missing = self.missing and other.missing
        if self.kind != "category":
            overlaps = [(max(a, c), min(b, d)) for a, b in self.ranges for c, d in other.ranges if a < d and c < b]
            return replace(self, ranges=tuple(overlaps), missing=missing)
        if self.unseen and other.unseen:
            excluded = tuple(dict.fromkeys(self.categories + other.categories))
            return Condition(self.feature, self.kind, (), excluded, True, missing)
        closed, rest = (other, self) if self.unseen else (self, other)
        listed = set(rest.categories)
        kept = tuple(value for value in closed.categories if (value in listed) != rest.unseen)
        return Condition(self.feature, self.kind, (), kept, False, missing)

    def reading(self, column: Column) -> Reading:
        """The simplest form that selects the same known rows."""
        if not (self.ranges or self.categories or self.unseen):
            return Reading(missing=self.missing)
        missing = self.missing and column.n_missing > 0
        if self.kind == "category":
            return self._category_reading(column, missing)
        if self.part is not None:
            return Reading(ranges=tuple(_inclusive(*pair) for pair in self.ranges), missing=missing, part=self.part)
        if _is_coded(column):
            passes = self._within(column.points)
            if 0 < passes.sum() < len(passes):
                negated = bool(passes.sum() > 2 and (~passes).sum() == 1)
                return Reading(tuple(column.values[passes != negated].tolist()), negated, missing=missing)
        return self._range_reading(column, missing)

    def _range_reading(self, column: Column, missing: bool) -> Reading:
        opened = [(-inf if low <= -LARGEST else low, inf if high >= LARGEST else high) for low, high in self.ranges]
        finite = tuple((low, high) for low, high in opened if low < LARGEST and high > -LARGEST)
        ends = column.infinite_points
        passes = self._within(ends)
        ranges = _readable_ranges(finite, column)
        if ranges == ((None, None),) and passes.all():
            return Reading(ranges=ranges, missing=missing)
        only_finite = any(end in pair for end in ends[~passes] for pair in finite)
        return Reading(tuple(ends[passes].tolist()), ranges=ranges, missing=missing, only_finite=only_finite)

    def _within(self, points: Floats) -> Flags:
        bounds = [bound for pair in self.ranges for bound in pair]
        return np.asarray(np.searchsorted(bounds, np.maximum(points, np.finfo(float).min)) % 2 == 1)

    def _category_reading(self, column: Column, missing: bool) -> Reading:
        if not self.categories:
            return Reading(ranges=((None, None),), missing=missing)
        listed = set(self.categories)
        is_other = np.array([value not in listed for value in column.values], dtype=bool)
        others = tuple(column.values[is_other].tolist())
        is_shorter = 0 < len(others) < len(listed) + self.unseen
        # Turning the list round must not name a category that points to a few single rows.
        if is_shorter and column.counts[is_other].min() >= SMALLEST_SHOWN:
            return Reading(others, not self.unseen, missing=missing)
        return Reading(self.categories, self.unseen, missing=missing)


def all_hold(conditions: Iterable[Condition], frame: pd.DataFrame) -> Flags:
    passes = np.ones(len(frame), dtype=bool)
    for condition in conditions:
        passes &= condition.holds(frame)
    return passes


def narrowed(conditions: tuple[Condition, ...], new: Condition) -> tuple[Condition, ...]:
    """Add a test to a rule, merging it with an earlier one on the same column."""
    for place, old in enumerate(conditions):
        if old.feature == new.feature and old.part == new.part:
            return (*conditions[:place], old & new, *conditions[place + 1 :])
    return conditions if new.is_always_true else (*conditions, new)


def positions(series: "pd.Series[Any]", kind: Kind, part: Part | None = None, time_format: str | None = None) -> Floats:
    """The numbers that a condition's ranges speak of."""
    if part is not None:
        numbers = getattr(wall_clock(series, time_format).dt, "day_of_week" if part == "weekday" else part)
        return np.asarray(numbers.to_numpy(dtype=float, na_value=np.nan))
    return to_line(series, kind, time_format)


def _is_coded(column: Column) -> bool:
    points = column.points
    is_small = column.is_whole and len(points) <= _MOST_CODES and points[0] in (0, 1) and points[-1] <= _MOST_CODES
    return column.kind == "number" and (len(points) == 2 or is_small)


def _inclusive(low: float, high: float) -> tuple[float | None, float | None]:
    return None if isinf(low) else float(floor(low) + 1), None if isinf(high) else float(floor(high))


def _readable_ranges(ranges: tuple[Range, ...], column: Column) -> tuple[tuple[float | None, float | None], ...]:
    if len(ranges) > 1:
        ranges = _occupied(ranges, column)
    known = column.finite_points
    trimmed = known[len(known) // 50 : len(known) - len(known) // 50]
    spread = float(trimmed[-1]) - float(trimmed[0]) if len(trimmed) else 0.0
    spread = spread if isfinite(spread) else 0.0
    shown = []
    for exact in ranges:
        low, high = (_rounded(cut, column, _ROUNDING_SHARE * (spread or abs(cut))) for cut in exact)
        if low >= high:
            low, high = (_rounded(cut, column, (exact[1] - exact[0]) / 4) for cut in exact)
        open_ended = None if isinf(low) else low, None if isinf(high) else high
        shown.append(_inclusive(low, high) if column.is_whole else open_ended)
    return tuple(shown)


def _occupied(ranges: tuple[Range, ...], column: Column) -> tuple[Range, ...]:
    """Drop the ranges and gaps that hold no known value, such as the other turns of a periodic encoding."""
    kept: list[Range] = []
    reached = -1
    for (low, high), (first, stop) in zip(ranges, np.searchsorted(column.points, ranges, "right"), strict=True):
        if first < stop:
            start = kept.pop()[0] if first == reached else low if first else -inf
            kept.append((start, high if stop < len(column.points) else inf))
            reached = stop
    # Where every known value passes, what the test is about lies in the gaps.
    return ranges if kept in ([], [(-inf, inf)]) else tuple(kept)


def _rounded(cut: float, column: Column, leeway: float) -> float:
    """A round bound with the same known values on either side, within `leeway` of the exact one."""
    if isinf(cut):
        return cut
    place = int(np.searchsorted(column.points, cut, "right"))
    low, high = cut - leeway, max(cut + leeway, float(np.nextafter(cut, inf)))
    if column.is_whole:
        low, high = floor(cut) - floor(leeway), floor(cut) + floor(leeway) + 1
    low = max(low, float(column.points[place - 1])) if place else low
    high = min(high, float(column.points[place])) if place < len(column.points) else high
    if column.kind == "time":
        return column.roundest(np.nextafter(low, inf), high)
    if column.kind == "duration":
        return column.roundest(low, np.nextafter(high, -inf))
    # A bound that is round already stays, so that the words match the SQL.
    rounded = 0.0 - shortest_between(-high, -low)
    return min(float(floor(cut)) if column.is_whole else cut, rounded, key=_n_digits)


def _n_digits(number: float) -> int:
    return len(np.format_float_scientific(abs(number)).partition("e")[0]) if number else 0
