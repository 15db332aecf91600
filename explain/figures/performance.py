"""Charts of how scores relate to outcomes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explain.evaluation.curves import Calibration, Residuals
from explain.figures.chart import Chart, Panel
from explain.figures.style import CONTEXT, HALF, MODEL, MODEL_PALE, OBSERVED, QUIET, text_width
from explain.figures.text import shortened_names
from explain.wording.words import Words

HEIGHT = 150.0


def half_panel(w: Words, heading: str, *, left: float = 30, right: float = 14) -> Panel:
    panel = Chart(w, HALF, HEIGHT).panel(left, 18, HALF - right, HEIGHT - 30)
    panel.heading(heading, indent=left)
    return panel


def cost_by_threshold_chart(w: Words, table: pd.DataFrame, threshold: float) -> Chart:
    panel = half_panel(w, w.metrics.name("cost_per_100"))
    panel.x_scale([0, 1], w("threshold.axis"), percent=True)
    here = table["cost"][table["threshold"] == threshold].iloc[0]
    # The far ends can be many times dearer, and would flatten the part that matters.
    panel.y_scale([0, min(table["cost"].max(), 4 * here) if here else table["cost"].max()])
    panel.line(table["threshold"], table["cost"], MODEL)
    panel.vertical_line(threshold, w("threshold.in-force", threshold=w.exact_percent(threshold)))
    panel.dots([threshold], [here], MODEL, size=6)
    panel.hover_columns(table["threshold"])
    return panel.chart


def cost_by_ratio_chart(w: Words, table: pd.DataFrame) -> Chart:
    names = {kind: w(f"baseline.{kind}.short") for kind in ("model", "always", "never")}
    panel = half_panel(
        w,
        w("metric.cost_per_100" if w.problem.costs else "ratio.axis.weighted"),
        right=max(map(text_width, names.values())) + 8,
    )
    x, given = np.log(table["ratio"].to_numpy()), len(table) // 2
    marks = [0, 2, given, len(table) - 3, len(table) - 1]
    labels = [w.exact(table["ratio"].iloc[mark], 3) for mark in marks]
    panel.x_ticks(x[0] - 0.05, x[-1], x[marks], labels, w("ratio.axis"))
    top = 1.6 * max(table["model"].max(), table[["always", "never"]].min(axis=1).max())
    panel.y_scale([0, top])
    looks = {"model": (MODEL, "-"), "always": (CONTEXT, "-"), "never": (CONTEXT, ":")}
    for kind, (colour, dashes) in looks.items():
        panel.line(x, table[kind], colour, linestyle=dashes)
    panel.end_labels([(min(top, table[kind].iloc[-1]), names[kind], looks[kind][0]) for kind in looks])
    panel.dots([x[given]], [table["model"].iloc[given]], MODEL, size=6)
    panel.hover_columns(x)
    return panel.chart


def scores_chart(w: Words, table: pd.DataFrame, threshold: float) -> Chart:
    """The two outcomes back to back, so that neither hides the other."""
    panel = half_panel(w, w("scores.axis.share"))
    panel.x_scale([0, 1], w("scores.axis.score"), percent=True)
    reach = 1.15 * table[["positive", "negative"]].max().max()
    panel.y_scale([-reach, reach], percent=True)
    panel.y = replace(panel.y, labels=[label.lstrip("−") for label in panel.y.labels])
    panel.boxes(table["low"] + 0.003, table["high"] - 0.003, 0, table["positive"], OBSERVED)
    panel.boxes(table["low"] + 0.003, table["high"] - 0.003, 0, -table["negative"], CONTEXT)
    panel.vertical_line(threshold, color=MODEL)
    names = shortened_names([w.outputs.outcome(0), w.outputs.outcome(1)], 110)
    for decision, y in ((1, panel.top + 5), (0, panel.bottom - 6)):
        panel.caption(y, names[decision], OBSERVED if decision else QUIET)
    panel.hover_columns((table["low"] + table["high"]) / 2)
    return panel.chart


def calibration_chart(w: Words, result: Calibration, output: int, kind: str) -> Chart:
    """`kind` is "binary", "confidence" or "regression"."""
    bands = result.bands
    is_share = kind != "regression"
    low, high = bands["predicted"] - bands["bias_high"], bands["predicted"] - bands["bias_low"]
    if is_share:
        low, high = low.clip(0, 1), high.clip(0, 1)
    span = [*bands["predicted"], *bands["observed"], *([0] if is_share else [])]
    span += [*low, *high] if is_share or result.verdict != "unknown" else []
    left = 30 if is_share else max(text_width(w.outputs.level(end, output, unit=False)) for end in span) + 6
    panel = half_panel(w, w(f"calibration.axis.observed.{kind}", target=w.outputs.name(output)), left=max(30, left))
    panel.x_scale(span, w(f"calibration.axis.predicted.{kind}"), percent=is_share, ticks=4)
    panel.y_scale(span, percent=is_share)
    panel.line((panel.x.low, panel.x.high), (panel.x.low, panel.x.high), MODEL_PALE, linewidth=1.2)
    panel.whiskers(bands["predicted"], low, high, CONTEXT)
    panel.dots(bands["predicted"], bands["observed"], OBSERVED)
    panel.hover_columns(bands["predicted"])
    return panel.chart


def residual_chart(w: Words, result: Residuals, output: int) -> Chart:
    table = result.histogram
    panel = half_panel(w, w("residuals.axis.share"))
    panel.x_scale(
        [*table["low"], *table["high"]], w("residuals.axis.error", unit=w.outputs.change_unit(output)), ticks=4
    )
    panel.y_scale([0, *table["share"]], percent=True)
    gap = (table["high"] - table["low"]) * 0.06
    panel.boxes(table["low"] + gap, table["high"] - gap, 0, table["share"], MODEL_PALE)
    panel.vertical_line(0)
    panel.hover_columns((table["low"] + table["high"]) / 2)
    return panel.chart
