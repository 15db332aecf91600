"""Charts along one column: profiles, and errors by hour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.figures.chart import LINE, Chart, Panel
from explain.figures.column_axis import ColumnAxis
from explain.figures.point_labels import label_point
from explain.figures.scales import Scale, padded_range
from explain.figures.style import (
    CONTEXT,
    FALSE_ALARM,
    FULL,
    INK,
    MISS,
    MODEL,
    MODEL_PALE,
    OBSERVED,
    QUIET,
    RULE,
    SERIES,
    full_width,
    text_width,
)
from explain.figures.text import shortened_names
from explain.wording.words import Words

_GUTTER = 14.0
_MARKERS = (("o", "●"), ("^", "▲"), ("v", "▼"), ("X", "×"))
_SAMPLES = {"-": "——", "--": "– –", ":": "·····", "-.": "–·–"}


@dataclass(frozen=True, eq=False)
class Curves:
    """Named lines over a feature's grid. `predicted` and `observed` are shaped (lines, grid)."""

    feature: str
    grid: Floats
    names: Sequence[str]
    predicted: Floats
    observed: Floats
    counts: Floats
    output: int = 0
    shares_rows: bool = False
    """Whether all lines describe the same rows, so that there is one set of observations."""
    base: float | None = None
    """The prediction of which the chart shows multiples, if it does."""
    labels: Sequence[tuple[int, int, str]] = ()
    """The points that the title quotes: each a line, a place on the grid and a text."""

    def drawn(self) -> "Curves":
        return (
            self
            if self.base is None
            else replace(self, predicted=self.predicted / self.base, observed=self.observed / self.base)
        )


def profile_chart(w: Words, curves: Curves, heading: str, *, individual: Floats | None = None) -> Chart:
    """`individual` holds single rows' curves, drawn faintly behind."""
    axis, curves = ColumnAxis.of_grid(w, curves.feature, curves.grid), curves.drawn()
    values = [*curves.predicted.ravel(), *curves.observed.ravel(), *([] if individual is None else individual.ravel())]
    left = _scale_room(w, values, curves.output)
    right = full_width() - _name_room(curves.names)
    chart = Chart(w, full_width(), 200 + axis.extra_room(right - left))
    panel = chart.panel(left, 20, right, 170)
    panel.heading(heading, indent=left)
    axis.draw(panel, w.columns.titled(curves.feature))
    _prediction_scale(w, panel, values)
    if individual is not None and axis.is_ordered:
        panel.segments([np.column_stack([axis.x, axis.joined(curve)]) for curve in individual], RULE, 0.6)
    ends = _draw_curves(panel, axis, curves)
    for line, (observed, (_, _, colour)) in enumerate(zip(curves.observed, ends, strict=True)):
        look: dict[str, Any] = {
            "marker": _MARKERS[line % 4][0],
            "markersize": 3.2,
            "markerfacecolor": "white",
            "mew": 0.8,
        }
        colour = OBSERVED if len(ends) == 1 or curves.shares_rows else colour
        panel.line(axis.x + 0.12 * (not axis.is_ordered), observed, colour, linestyle="", clip_on=False, **look)
    _label_points(panel, axis, curves)
    panel.end_labels(ends)
    panel.hover_columns(axis.x)
    return chart


def profile_grid(w: Words, profiles: Sequence[Curves]) -> Chart:
    """Small multiples on one scale, each above a strip that shows where the rows lie."""
    profiles = [curves.drawn() for curves in profiles]
    across = 3 if len(profiles) in (3, 5, 6) and full_width() >= FULL else 2
    values = [value for curves in profiles for value in curves.predicted.ravel()]
    left, is_keyed = _scale_room(w, values, profiles[0].output), len(profiles[0].names) > 1
    share = (full_width() - left) / across
    column_axes = [ColumnAxis.of_grid(w, curves.feature, curves.grid) for curves in profiles]
    rooms = [axis.extra_room(share - _GUTTER) for axis in column_axes]
    per_line = len(profiles[0].names) if full_width() >= FULL else 2
    key_height = is_keyed * (3 + LINE * np.ceil(len(profiles[0].names) / per_line))
    tops = np.cumsum([key_height, *(118 + max(rooms[row : row + across]) for row in range(0, len(rooms), across))])
    chart = Chart(w, full_width(), tops[-1])
    headings = shortened_names([w.columns.titled(curves.feature) for curves in profiles], share - _GUTTER + 8)
    for position, (curves, axis) in enumerate(zip(profiles, column_axes, strict=True)):
        x, y = left + position % across * share, tops[position // across]
        panel = chart.panel(x, y + 18, x + share - _GUTTER, y + 100)
        panel.heading(headings[position], color=INK)
        axis.draw(panel)
        _prediction_scale(w, panel, values, ticks=3)
        low, high = panel.y.low, panel.y.high
        floor = low - 0.2 * (high - low)
        panel.y = Scale(floor, high) if position % across else replace(panel.y, low=floor)
        density = axis.density(curves.counts)
        panel.boxes(*axis.cells(), floor, floor + 0.16 * (high - low) * density, CONTEXT)
        ends = _draw_curves(panel, axis, curves)
        _label_points(panel, axis, curves)
        if axis.is_ordered or not position:
            key = ends
        panel.hover_columns(axis.x)
    if is_keyed:
        room = (full_width() - left) / per_line
        for position, name in enumerate(shortened_names([name for _, name, _ in key], room - 6)):
            chart.write(
                left + position % per_line * room, 6 + position // per_line * LINE, name, color=key[position][2]
            )
    return chart


def bias_chart(w: Words, by: str, table: pd.DataFrame, output: int) -> Chart:
    axis = ColumnAxis.of_keys(w, by, list(table.index))
    ends = [0, *table["bias"], *table[["bias_low", "bias_high"]].stack().clip(*_reach(table["bias"]))]
    left = _scale_room(w, ends, output)
    chart = Chart(w, full_width(), 150 + axis.extra_room(full_width() - left))
    panel = chart.panel(left, 20, full_width() - 6, 120)
    panel.heading(
        w(f"bias.axis.{'confidence' if w.task.kind == 'multiclass' else 'level'}", unit=w.outputs.change_unit(output)),
        indent=left,
    )
    axis.draw(panel, w.columns.titled(by))
    panel.y_scale(ends, factor=w.outputs.change_factor)
    panel.horizontal_line(0)
    is_clear = (table["biased"] != 0).to_numpy()
    panel.whiskers(axis.x, table["bias_low"], table["bias_high"], np.where(is_clear, MODEL, CONTEXT))
    panel.dots(axis.x[~is_clear], table["bias"][~is_clear], QUIET, size=3.5)
    panel.dots(axis.x[is_clear], table["bias"][is_clear], MODEL, size=6, marker="D")
    panel.hover_columns(axis.x)
    return chart


def mistakes_chart(w: Words, by: str, table: pd.DataFrame, output: int) -> Chart:
    """What went wrong in each group, above the loss with its interval."""
    axis = ColumnAxis.of_keys(w, by, list(table.index))
    kind = w.task.kind
    left = 34 if kind != "regression" else _scale_room(w, table["mae"], output)
    has_loss = kind != "regression"
    chart = Chart(w, full_width(), 125 + 68 * has_loss + axis.extra_room(full_width() - left))
    heading = w(f"mistakes.axis.{kind}", unit=w.outputs.change_unit(output))
    panel = chart.panel(left, 20, full_width() - 6, 95)
    panel.heading(heading, indent=left)
    axis.draw(panel, "" if has_loss else w.columns.titled(by), labelled=not has_loss)
    emphasis = np.where(table["hard"], MODEL, MODEL_PALE)
    if kind == "binary":
        missed, wrong = table["misses"] / table["n"], table["error_rate"]
        panel.y_scale([0, *wrong], factor=100)
        panel.boxes(*axis.cells(), 0, missed, MISS)
        panel.boxes(*axis.cells(), missed, wrong, FALSE_ALARM)
        names = w("column.misses"), w("column.false_alarms")
        x = chart.width - 36 - sum(map(text_width, names))
        chart.headroom += LINE * (x < text_width(heading) + 8)
        chart.key(x, 10 - chart.headroom, list(zip((MISS, FALSE_ALARM), names, strict=True)))
    else:
        heights = table["mae" if kind == "regression" else "error_rate"]
        panel.y_scale([0, *heights], factor=w.outputs.change_factor)
        panel.boxes(*axis.cells(), 0, heights, emphasis)
    panel.hover_columns(axis.x)
    if has_loss:
        below = chart.panel(left, 121, full_width() - 6, 163)
        below.heading(w("mistakes.axis.loss"), indent=left)
        axis.draw(below, w.columns.titled(by))
        below.y_scale([0, *table["loss"], *table["loss_high"].clip(upper=1.6 * table["loss"].max())], ticks=2)
        below.boxes(*axis.cells(), 0, table["loss"], emphasis)
        below.whiskers(axis.x, table["loss_low"], table["loss_high"])
    return chart


def compared_errors_chart(w: Words, by: str, lines: Mapping[str, "pd.Series[float]"], heading: str) -> Chart:
    axis = ColumnAxis.of_keys(w, by, list(next(iter(lines.values())).index))
    values = np.array(list(lines.values()), dtype=np.float64)
    left, right = text_width(w.count(values.max())) + 16, full_width() - _name_room(list(lines))
    chart = Chart(w, full_width(), 180 + axis.extra_room(right - left))
    panel = chart.panel(left, 20, right, 150)
    panel.heading(heading, indent=left)
    axis.draw(panel, w.columns.titled(by))
    panel.y_scale([0, *values.ravel()])
    panel.end_labels(_draw_curves(panel, axis, Curves(by, axis.x, list(lines), values, values, values[0])))
    panel.hover_columns(axis.x)
    return chart


def _draw_curves(panel: Panel, axis: ColumnAxis, curves: Curves) -> list[tuple[float, str, str]]:
    looks = cycle(SERIES if len(curves.names) > 1 else [(MODEL, "-")])
    ends = []
    for line, (name, values, (colour, dashes)) in enumerate(zip(curves.names, curves.predicted, looks, strict=False)):
        if axis.is_ordered:
            panel.line(axis.x, axis.joined(values), colour, linestyle=dashes, clip_on=False)
            if apart := list(axis.apart):
                panel.dots(axis.x[apart], values[apart], colour, size=6)
        else:
            panel.dots(axis.x, values, colour, size=6, marker=_MARKERS[line % 4][0])
        # Lines that end together are told apart by a sample of their dashes.
        sample = (_SAMPLES[dashes] if axis.is_ordered else _MARKERS[line % 4][1]) if len(curves.names) > 1 else ""
        ends.append((float(values[-1]), f"{sample} {name}".strip(), colour))
    return ends


def _label_points(panel: Panel, axis: ColumnAxis, curves: Curves) -> None:
    heights = [float(curves.predicted[line, place]) for line, place, _ in curves.labels]
    for (_, place, text), height in zip(curves.labels, heights, strict=True):
        label_point(panel, axis.x[place], height, text, below=height < max(heights))


def _prediction_scale(w: Words, panel: Panel, values: Sequence[float], ticks: int = 4) -> None:
    is_share = w.task.kind != "regression"
    panel.y_scale([*values, *([0] if is_share else [])], percent=is_share, ticks=ticks)


def _scale_room(w: Words, values: Any, output: int) -> float:
    return max(32, *(text_width(w.outputs.level(end, output, unit=False)) + 6 for end in padded_range(values)))


def _name_room(names: Sequence[str]) -> float:
    return min(0.3 * full_width(), max(map(text_width, names)) + (32 if len(names) > 1 else 10))


def _reach(bias: "pd.Series[float]") -> tuple[float, float]:
    """One thin group's interval must not flatten all the others."""
    reach = 3 * float(bias.abs().max())
    return -reach, reach
