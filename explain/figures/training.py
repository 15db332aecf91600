"""Curves from training: pruning, out-of-bag error, stages and tuning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.figures.chart import Chart
from explain.figures.point_labels import label_point
from explain.figures.scales import round_marks
from explain.figures.style import full_width, text_width
from explain.wording.language import Language


@dataclass(frozen=True, eq=False)
class Line:
    """`margin` draws whiskers that far above and below."""

    name: str
    values: Floats
    color: str
    dashes: str = "-"
    margin: Floats | None = None


@dataclass(frozen=True, eq=False)
class StepAxis:
    """The horizontal axis: whole steps, those that the table lists, and one to point out."""

    name: str
    values: Floats
    listed: Sequence[int]
    marked: float | None = None
    mark_label: str = ""
    labels: Sequence[str] = ()
    last_label: str = ""
    """Written at the end of the first line."""


def curve_chart(say: Language, steps: StepAxis, lines: Sequence[Line], heading: str, *, percent: bool = False) -> Chart:
    spans = [line.values + side * (0 if line.margin is None else line.margin) for line in lines for side in (-1, 1)]
    left = max(32, text_width(say.number(float(np.nanmax(np.abs(spans))))) + 10)
    right = full_width() - 10 - min(0.35 * full_width(), max(text_width(line.name) for line in lines))
    panel = Chart(say, full_width(), 146).panel(left, 18, right, 116)
    panel.heading(heading, indent=left)
    x = steps.values
    air = max(0.5, 0.01 * (x[-1] - x[0]))
    marks = x if steps.labels else round_marks(x[0] - air, x[-1] + air, 6, whole=True)
    panel.x_ticks(x[0] - air, x[-1] + air, marks, steps.labels or [say.count(mark) for mark in marks], steps.name)
    # A search compares close scores, which a scale from zero would hide.
    panel.y_scale([*np.ravel(spans), *([] if lines[0].dashes == "" or steps.labels else [0])], percent=percent)
    for line in lines:
        look: dict[str, Any] = {"marker": "o", "markersize": 3, "mew": 0} if len(x) <= 60 else {}
        panel.line(x, line.values, line.color, linestyle=line.dashes, clip_on=False, **look)
        if line.margin is not None and len(x) <= 200:
            panel.whiskers(x, line.values - line.margin, line.values + line.margin, line.color)
    if steps.last_label:
        label_point(panel, x[-1], lines[0].values[-1], steps.last_label)
    if steps.marked is not None:
        panel.vertical_line(steps.marked, steps.mark_label)
    panel.end_labels([(line.values[-1], line.name, line.color) for line in lines if line.name])
    panel.hover_columns(x[list(steps.listed)])
    return panel.chart
