"""Predicted beside observed: by segment, and along a column or over time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from explain.arrays import Flags, Floats
from explain.figures.chart import LINE, Chart
from explain.figures.column_axis import ColumnAxis
from explain.figures.scales import Scale, padded_range
from explain.figures.style import CONTEXT, FULL, INK, MODEL, OBSERVED, QUIET, RULE, full_width, text_width
from explain.figures.text import shortened, wrapped
from explain.wording.words import Words

_MOST_LINES = 3
_GUTTER = 12.0


@dataclass(frozen=True, eq=False)
class Levels:
    """One panel. `bounds` are those of `observed`, shaped (2, values)."""

    name: str
    predicted: Floats
    observed: Floats
    is_off: Flags
    bounds: Floats | None = None


def gaps_chart(
    w: Words,
    names: Sequence[str],
    pairs: Floats,
    texts: Sequence[tuple[str, str]],
    axis: str,
    key: tuple[str, str],
    *,
    percent: bool,
) -> Chart:
    """One row for each name: a dot for predicted and a diamond for observed, each beside its figure."""
    width = full_width()
    room = width * 0.45
    lines = [wrapped(name, room) for name in names]
    lines = [
        [*own[: _MOST_LINES - 1], shortened(" ".join(own[_MOST_LINES - 1 :]), room)] if len(own) > _MOST_LINES else own
        for own in lines
    ]
    bottom = 16 + len(names) * (LINE * max(map(len, lines)) + 5)
    margin = max(text_width(text) for pair in texts for text in pair) + 8
    chart = Chart(w, width, bottom + 30)
    panel = chart.panel(max(text_width(line) for own in lines for line in own) + margin + 4, 16, width - margin, bottom)
    panel.y_names([""] * len(names))
    panel.x_scale(
        [*pairs.ravel(), *([0] if percent else [])],
        axis,
        percent=percent,
        ticks=int(panel.right - panel.left) // 70 + 1,
    )
    rows = np.arange(len(names))
    panel.segments([[(a, row), (b, row)] for row, (a, b) in enumerate(pairs) if np.isfinite(a + b)], CONTEXT, 2)
    panel.dots(pairs[:, 0], rows, MODEL, size=7)
    panel.dots(pairs[:, 1], rows, OBSERVED, size=6, marker="D")
    for row, (own, pair) in enumerate(zip(lines, pairs, strict=True)):
        for number, line in enumerate(own):
            chart.write(0, panel.y_of(row) + (number - (len(own) - 1) / 2) * LINE, line)
        for value, other, text, colour in zip(pair, pair[::-1], texts[row], (MODEL, OBSERVED), strict=True):
            is_left = value < other
            chart.write(
                panel.x_of(value) + (-6 if is_left else 6),
                panel.y_of(row),
                text,
                color=colour,
                ha="right" if is_left else "left",
            )
    panel.hover_rows(len(names))
    # The typeface has no diamond, so the key's marks are drawn.
    legend, x = chart.panel(0, 0, width, 12), width
    legend.x, legend.has_axis = Scale(0, width), False
    for name, colour, marker, size in ((key[1], OBSERVED, "D", 5), (key[0], MODEL, "o", 6)):
        x -= text_width(name)
        chart.write(x, 6, name, color=colour)
        legend.dots([x - 6], [0.5], colour, size=size, marker=marker)
        x -= 20
    return chart


def levels_chart(
    w: Words,
    axis: ColumnAxis,
    panels: Sequence[Levels],
    titles: tuple[str, str],
    show: Callable[[float], str],
    *,
    percent: bool,
) -> Chart:
    """Panels on one scale, with the faults shaded. `titles` are those of the vertical and the horizontal axis."""
    values = np.concatenate([part for levels in panels for part in (levels.predicted, levels.observed)])
    reach = np.nanmax(values) - np.nanmin(values)
    bounds = [levels.bounds.ravel() for levels in panels if levels.bounds is not None]
    # One thin period's interval must not flatten all the others.
    values = np.concatenate(
        [values, *(ends.clip(np.nanmin(values) - reach, np.nanmax(values) + reach) for ends in bounds)]
    )
    left = max(32, *(text_width(show(end)) + 6 for end in padded_range(values)))
    across = min(len(panels), 2) if full_width() >= FULL and not (axis.must_label_all and len(axis.x) > 4) else 1
    share, top = (full_width() - left) / across, 20 + LINE * (len(panels) > 1)
    height = 110 + LINE * (len(panels) > 1) + axis.extra_room(share - _GUTTER)
    chart = Chart(w, full_width(), 16 + height * -(-len(panels) // across))
    for position, levels in enumerate(panels):
        x, y = left + position % across * share, top + position // across * height
        panel = chart.panel(x, y, x + share - _GUTTER, y + 78)
        panel.heading(levels.name, color=INK)
        axis.draw(panel, titles[1])
        panel.y_scale([*values, *([0] if percent else [])], percent=percent, ticks=3)
        if position % across:
            panel.y = Scale(panel.y.low, panel.y.high)
        start, stop = axis.cells(1.0)
        panel.boxes(start[levels.is_off], stop[levels.is_off], panel.y.low, panel.y.high, RULE, zorder=-1)
        if levels.bounds is not None:
            panel.whiskers(axis.x, levels.bounds[0], levels.bounds[1], CONTEXT)
        if axis.is_ordered:
            panel.line(axis.x, axis.joined(levels.predicted), MODEL, clip_on=False, marker="o", markersize=2)
        else:
            panel.segments(
                [
                    [(a, p), (b, p)]
                    for a, b, p in zip(*axis.cells(0.5), levels.predicted, strict=True)
                    if np.isfinite(p)
                ],
                MODEL,
                1.6,
            )
        panel.dots(axis.x, levels.observed, OBSERVED, size=3.5, marker="D")
        panel.hover_columns(axis.x)
    chart.write(0, 8, shortened(titles[0], full_width()), color=QUIET)
    return chart
