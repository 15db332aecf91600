"""Ranked things: horizontal bars and dots, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explain.arrays import Floats
from explain.figures.chart import LINE, Chart, Panel, name_margin
from explain.figures.style import FONT_SIZE, FULL, INK, MODEL, MODEL_PALE, QUIET, full_width, text_width
from explain.figures.text import shortened_names, wrapped
from explain.wording.language import Language

ROW = 15.0
AXIS = 30.0
_MOST_WRAPPED = 12


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    text: str
    low: float = np.nan
    high: float = np.nan
    color: str = MODEL_PALE


def bar_chart(
    say: Language,
    bars: Sequence[Bar],
    axis: str,
    *,
    width: float | None = None,
    caution: bool = False,
    factor: float = 1,
) -> Chart:
    width = width or full_width()
    names, margin = name_margin([bar.name for bar in bars], width * 0.45)
    row, lines = ROW, [wrapped(bar.name, width * 0.45) for bar in bars]
    if max(map(len, lines), default=0) == 2 and len(bars) <= _MOST_WRAPPED:
        names, row = list(map("\n".join, lines)), ROW + 8
        margin = max(map(text_width, names)) + FONT_SIZE
    bottom = row * max(len(bars), 1) + 4
    chart = Chart(say, width, bottom + AXIS, caution=caution)
    panel = chart.panel(margin, 2, width - _text_room(bars), bottom)
    panel.y_names(names)
    draw_bars(panel, bars, axis, factor=factor)
    panel.hover_rows(len(bars))
    return chart


def draw_bars(panel: Panel, bars: Sequence[Bar], axis: str, *, factor: float = 1, span: Sequence[float] = ()) -> None:
    """Each figure stands just beyond its bar or interval. The scale also fits `span`."""
    rows = np.arange(len(bars))
    values, low, high = np.array([(bar.value, bar.low, bar.high) for bar in bars]).reshape(-1, 3).T
    panel.x_scale([0, *values, *low, *high, *span], axis, factor=factor, ticks=int(panel.right - panel.left) // 70 + 1)
    panel.boxes(0, values, rows - 0.33, rows + 0.33, [bar.color for bar in bars])
    _horizontal_whiskers(panel, low, high, INK)
    panel.vertical_line(0)
    for row, bar in enumerate(bars):
        end = np.nanmax([0, bar.value, bar.high])
        panel.chart.write(panel.x_of(end) + 4, panel.y_of(row), bar.text, color=QUIET)


def difference_chart(say: Language, bars: Sequence[Bar], axis: str) -> Chart:
    """Dots with intervals around a zero line."""
    names, margin = name_margin([bar.name for bar in bars], full_width() * 0.45)
    bottom = (ROW + 3) * len(bars) + 6
    chart = Chart(say, full_width(), bottom + AXIS)
    panel = chart.panel(margin, 2, full_width() - _text_room(bars), bottom)
    values, low, high = np.array([(bar.value, bar.low, bar.high) for bar in bars]).T
    panel.y_names(names)
    panel.x_scale([-0.1 * np.nanmax(np.abs([*values, *high])), *values, *low, *high], axis)
    panel.vertical_line(0)
    _horizontal_whiskers(panel, low, high, MODEL)
    panel.dots(values, range(len(bars)), MODEL, size=6)
    for row, bar in enumerate(bars):
        chart.write(panel.right + 4, panel.y_of(row), bar.text, color=QUIET)
    panel.hover_rows(len(bars))
    return chart


def bar_columns(say: Language, columns: Sequence[tuple[str, Sequence[Bar]]], axis: str, *, factor: float = 1) -> Chart:
    """The same names ranked for several models or classes, on one scale."""
    width = full_width()
    names, margin = name_margin([bar.name for bar in columns[0][1]], 120)
    across = len(columns) if width >= FULL else min(2, len(columns))
    height, share = ROW * len(names) + 18, (width - margin) / across
    bottom = (height + 18) * ((len(columns) - 1) // across) + height
    title = wrapped(axis, width - margin)
    chart = Chart(say, width, bottom + AXIS + LINE * (len(title) - 1), caution=True)
    ends = [end for _, bars in columns for bar in bars for end in (bar.value, bar.low, bar.high)]
    headings = shortened_names([heading for heading, _ in columns], share - 6)
    for position, (_, bars) in enumerate(columns):
        left, top = margin + position % across * share, position // across * (height + 18)
        panel = chart.panel(left, top + 16, left + share - min(_text_room(bars), share / 2), top + height)
        panel.y_names([""] * len(names) if position % across else names)
        draw_bars(panel, bars, "", factor=factor, span=ends)
        chart.write(left, top + 6, headings[position])
    for number, line in enumerate(title):
        chart.write((margin + width) / 2, bottom + 22 + number * LINE, line, ha="center", color=QUIET)
    return chart


def _horizontal_whiskers(panel: Panel, low: Floats, high: Floats, color: str) -> None:
    known = np.flatnonzero(~np.isnan(low + high))
    panel.segments([[(low[row], row), (high[row], row)] for row in known], color, 1.0)


def _text_room(bars: Sequence[Bar]) -> float:
    return max((text_width(bar.text) for bar in bars), default=0) + 8
