"""Charts of one prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explain.explanation.trace import Trace
from explain.figures.bars import AXIS
from explain.figures.chart import Chart, Panel, name_margin
from explain.figures.point_labels import label_point
from explain.figures.style import CONTEXT, INK, LOWERS, MODEL, MODEL_PALE, QUIET, RAISES, full_width, text_width
from explain.wording.words import Words

_ROW = 13.5


@dataclass(frozen=True)
class WaterfallRow:
    """A row of the waterfall: a level (`before` is None), or a move."""

    name: str
    before: float | None
    after: float
    text: str


def waterfall_chart(w: Words, trace: Trace, steps: Sequence[WaterfallRow], span: Sequence[float]) -> Chart:
    """The scale also fits `span`."""
    names, margin = name_margin([step.name for step in steps], full_width() * 0.45)
    top = 2 if trace.threshold is None else 13
    bottom = top + _ROW * len(steps) + 2
    chart = Chart(w, full_width(), bottom + AXIS, caution=True)
    panel = chart.panel(margin, top, full_width() - max(text_width(step.text) for step in steps) - 22, bottom)
    panel.y_names(names)
    levels = [*span, *(step.after for step in steps)] + ([] if trace.threshold is None else [trace.threshold])
    panel.x_scale(levels, w.outputs.level_name(trace.output), percent=w.task.kind != "regression")
    for row, step in enumerate(steps):
        chart.write(
            full_width() - 2, panel.y_of(row), step.text, ha="right", color=INK if step.before is None else QUIET
        )
    rows = np.array([row for row, step in enumerate(steps) if step.before is not None], dtype=int)
    before, after = np.array([(steps[row].before, steps[row].after) for row in rows], dtype=float).reshape(-1, 2).T
    panel.boxes(before, after, rows - 0.34, rows + 0.34, np.where(after > before, RAISES, LOWERS))
    panel.segments([[(s.after, row), (s.after, row + 1)] for row, s in enumerate(steps[:-1])], CONTEXT, 0.6)
    panel.dots([steps[0].after], [0], QUIET, size=6)
    panel.dots([steps[-1].after], [len(steps) - 1], MODEL, size=7)
    if trace.threshold is not None:
        panel.segments([[(trace.threshold, -0.6), (trace.threshold, len(steps))]], INK, 0.8, linestyle="--")
        label = _threshold_label(w, trace.threshold)
        x = np.clip(panel.x_of(trace.threshold), 0, full_width() - text_width(label) / 2)
        chart.write(float(x), 6, label, ha="center")
    panel.hover_rows(len(steps))
    return chart


def votes_chart(w: Words, trace: Trace, edges: Sequence[float], counts: Sequence[int], heading: str) -> Chart:
    panel = _strip(w, heading)
    low, high = np.array(edges[:-1]), np.array(edges[1:])
    panel.x_scale(edges, w.outputs.level_name(trace.output), percent=w.task.kind != "regression")
    panel.y_scale([0, 1.25 * max(counts)], ticks=2)
    panel.boxes(low + 0.05 * (high - low), high - 0.05 * (high - low), 0, counts, MODEL_PALE)
    panel.vertical_line(
        trace.prediction, w("votes.mean", prediction=w.outputs.level(trace.prediction, trace.output)), MODEL
    )
    panel.hover_columns((low + high) / 2)
    return panel.chart


def stages_chart(w: Words, trace: Trace, stages: Sequence[float], listed: Sequence[int]) -> Chart:
    is_share = w.task.kind != "regression"
    left = 32 if is_share else text_width(w.outputs.level(max(stages, key=abs), trace.output, unit=False)) + 8
    label = "" if trace.threshold is None else _threshold_label(w, trace.threshold)
    panel = _strip(w, w.outputs.level_name(trace.output), left=left, right=text_width(label) + 10)
    panel.x_scale([0, len(stages)], w("stages.axis.round"), ticks=min(5, len(stages) - 1))
    panel.y_scale([*stages, *([0] if is_share else []), trace.threshold or stages[0]], percent=is_share, ticks=2)
    panel.line(range(1, len(stages) + 1), stages, MODEL, clip_on=False)
    start, end = (w.outputs.level(level, trace.output) for level in (stages[0], stages[-1]))
    label_point(panel, 1, stages[0], start)
    label_point(panel, len(stages), stages[-1], w("stages.label", len(stages), level=end), below=True)
    if trace.threshold is not None:
        panel.segments([[(0, trace.threshold), (len(stages), trace.threshold)]], INK, 0.8, linestyle="--")
        panel.end_labels([(trace.threshold, label, INK)])
    panel.hover_columns(listed)
    return panel.chart


def _strip(w: Words, heading: str, *, left: float = 32, right: float = 10) -> Panel:
    panel = Chart(w, full_width(), 104).panel(left, 18, full_width() - right, 74)
    panel.heading(heading, indent=left)
    return panel


def _threshold_label(w: Words, threshold: float) -> str:
    return w("threshold.in-force", threshold=w.exact_percent(threshold))
