"""A horizontal axis for one column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.figures.chart import Panel
from explain.figures.scales import round_marks
from explain.figures.style import text_width
from explain.figures.text import shortened_names
from explain.wording.words import Words

_MOST_LABELS = 40
_LABEL_GAP = 5.0
_SECOND_LINE, _WIDEST = 10.0, 70.0
_SLANT, _SLANTED_ROOM, _SLANTED_WIDTH = 35.0, 32.0, 62.0


@dataclass(frozen=True, eq=False)
class ColumnAxis:
    """A number line, or one slot for each value."""

    x: Floats
    marks: Floats
    labels: list[str]
    is_ordered: bool
    must_label_all: bool
    apart: tuple[int, ...] = ()
    """The positions of infinite values, which no line reaches."""

    @classmethod
    def of_keys(cls, w: Words, column: str, keys: Sequence[Any]) -> "ColumnAxis":
        described, slots = w.problem.columns.describe(column), np.arange(len(keys), dtype=float)
        labels = [w.columns.value(column, key, unit=False) for key in keys]
        is_named = described.kind == "category" or len(keys) <= (5 if w.columns.has_named_values(column) else 3)
        is_ordered = described.is_hour or not is_named
        has_ranges = any(isinstance(key, pd.Interval) for key in keys) and len(keys) <= 12
        return cls(
            slots,
            slots,
            labels,
            is_ordered and len(keys) > 1,
            (not is_ordered or has_ranges) and len(keys) <= _MOST_LABELS,
            tuple(position for position, key in enumerate(keys) if isinstance(key, float) and np.isinf(key)),
        )

    @classmethod
    def of_grid(cls, w: Words, column: str, grid: Floats) -> "ColumnAxis":
        described, is_infinite = w.problem.columns.describe(column), np.isinf(grid)
        finite = grid[~is_infinite]
        if described.kind == "category" or len(finite) <= 3 or w.columns.has_named_values(column) or described.is_hour:
            return cls.of_keys(w, column, list(described.from_points(grid)))
        low, high = finite[0], finite[-1]
        marks = round_marks(low, high, 4, whole=described.is_whole)
        if described.kind in ("time", "duration"):
            marks = described.round_points(np.linspace(low, high, 5)[1:-1])
        marks = np.sort(np.append(marks, grid[is_infinite]))
        labels = [w.columns.point(column, mark, unit=False) for mark in marks]
        ends = low - (high - low) / 6, high + (high - low) / 6
        return cls(grid.clip(*ends), marks.clip(*ends), labels, True, False, tuple(np.flatnonzero(is_infinite)))

    def extra_room(self, width: float) -> float:
        """The height that the labels need beyond one line."""
        return self._fitted(width)[1]

    def _fitted(self, width: float) -> tuple[list[str], float]:
        """The labels as they are, else on two lines, else for a slant; and the extra height."""
        for labels, extra in ((self.labels, 0.0), (list(map(_on_two_lines, self.labels)), _SECOND_LINE)):
            # Between labels that hold spaces, the gap must be wider than a space.
            gap = _LABEL_GAP * any(" " in label for label in labels)
            if not self.must_label_all or max(map(text_width, labels), default=0) + gap < width / len(self.x):
                return labels, extra
        return self.labels, _SLANTED_ROOM

    def draw(self, panel: Panel, title: str = "", *, labelled: bool = True) -> None:
        low, high = self.cells(1.0)
        labels, extra = self._fitted(panel.right - panel.left)
        if not self.must_label_all:
            labels = shortened_names(labels, _WIDEST)
        is_thinned = labelled and not self.must_label_all
        panel.x_ticks(low[0], high[-1], self.marks if is_thinned else [], labels if is_thinned else [], title)
        if is_thinned and self.apart:
            named = dict(zip(self.marks.tolist(), labels, strict=True))
            kept = sorted({*panel.x.marks, *self.x[list(self.apart)].tolist()})
            panel.x = replace(panel.x, marks=kept, labels=[named[mark] for mark in kept])
        if labelled and self.must_label_all:
            if extra == _SLANTED_ROOM:
                # The first could reach past the chart's left edge.
                room = min(_SLANTED_WIDTH, panel.x_of(self.marks[0]) / np.cos(np.radians(_SLANT)))
                panel.x_slant, labels = _SLANT, shortened_names(self.labels, room)
            panel.x = replace(panel.x, marks=self.marks.tolist(), labels=labels)
            panel.title_drop += extra

    def cells(self, fill: float = 0.76) -> tuple[Floats, Floats]:
        """The left and right edge of each value's share of the axis."""
        gaps = np.diff(self.x) if len(self.x) > 1 else np.ones(1)
        before, after = np.append(gaps[0], gaps)[: len(self.x)], np.append(gaps, gaps[-1])[: len(self.x)]
        return self.x - fill * before / 2, self.x + fill * after / 2

    def joined(self, values: Floats) -> Floats:
        """The values that a line runs through, and NaN for those that stand apart."""
        return np.where(np.isin(np.arange(len(self.x)), self.apart), np.nan, values)

    def density(self, counts: Floats) -> Floats:
        low, high = self.cells(1.0)
        crowding = np.nan_to_num(counts) / (high - low)
        return np.asarray(crowding / (crowding.max() or 1))


def _on_two_lines(label: str) -> str:
    spaces = [position for position, character in enumerate(label) if character == " "]
    return min((f"{label[:at]}\n{label[at + 1 :]}" for at in spaces), key=text_width, default=label)
