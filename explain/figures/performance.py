"""Charts of how scores relate to outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from explain.evaluation.calibration import Calibration
from explain.evaluation.curves import Residuals
from explain.figures.chart import LINE, Chart, Panel
from explain.figures.column_axis import ColumnAxis
from explain.figures.point_labels import label_corner, label_point
from explain.figures.style import CONTEXT, FULL, HALF, INK, MODEL, MODEL_PALE, OBSERVED, QUIET, full_width, text_width
from explain.figures.text import shortened_names
from explain.wording.words import Words

HEIGHT = 150.0


def half_panel(w: Words, heading: str, *, left: float = 30, right: float = 14) -> Panel:
    panel = Chart(w, HALF, HEIGHT).panel(left, 18, HALF - right, HEIGHT - 30)
    panel.heading(heading, indent=left)
    return panel


def cost_by_threshold_chart(w: Words, table: pd.DataFrame, threshold: float, *, shows_best: bool) -> Chart:
    panel = half_panel(w, w.metrics.name("cost_per_100"))
    panel.x_scale([0, 1], w("threshold.axis"), percent=True)
    here = table["cost"][table["threshold"] == threshold].iloc[0]
    # The far ends can be many times dearer, and would flatten the part that matters.
    panel.y_scale([0, min(table["cost"].max(), 4 * here) if here else table["cost"].max()])
    panel.line(table["threshold"], table["cost"], MODEL)
    panel.vertical_line(threshold, w("threshold.in-force", threshold=w.exact_percent(threshold)))
    panel.dots([threshold], [here], MODEL, size=6)
    if shows_best:
        best, cost = table[["threshold", "cost"]].to_numpy()[table["cost"].argmin()]
        label_point(panel, threshold, here, w.metrics.money(w.number(here)))
        label_point(panel, best, cost, f"{w.percent(best)}: {w.metrics.money(w.number(cost))}", below=True)
    panel.hover_columns(table["threshold"])
    return panel.chart


def cost_by_ratio_chart(w: Words, table: pd.DataFrame) -> Chart:
    names = {kind: w(f"baseline.{kind}.short") for kind in ("model", "always", "never")}
    panel = half_panel(
        w,
        w.metrics.name("cost_per_100") if w.problem.costs else w("ratio.axis.weighted"),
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


def scores_chart(w: Words, table: pd.DataFrame, threshold: float, medians: Sequence[float]) -> Chart:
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
    if medians:
        names = [f"{name}: {w.percent(median)}" for name, median in zip(names, reversed(medians), strict=True)]
    for decision, y in ((1, panel.top + 5), (0, panel.bottom - 6)):
        panel.caption(y, names[decision], OBSERVED if decision else QUIET)
    panel.hover_columns((table["low"] + table["high"]) / 2)
    return panel.chart


def calibration_chart(w: Words, result: Calibration, output: int, kind: str, label: str) -> Chart:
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
    if label:
        label_corner(panel, label, top=result.bias.value > 0)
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
    edges = [edge for edge in (-result.within, result.within) if panel.x.low < edge < panel.x.high]
    panel.segments([[(edge, panel.y.low), (edge, panel.y.high)] for edge in edges], INK, 0.8, linestyle=":")
    label_corner(panel, f"±{w.outputs.level(result.within, output)}", top=True)
    panel.hover_columns((table["low"] + table["high"]) / 2)
    return panel.chart


def gains_chart(w: Words, table: pd.DataFrame, axes: tuple[str, str], in_force: tuple[float, float] | None) -> Chart:
    """`in_force` is the point that a capacity reaches."""
    panel, taken = half_panel(w, axes[1]), table.index.to_numpy() / 10
    panel.x_scale([0, 1], axes[0], percent=True)
    panel.y_scale([0, 1], percent=True)
    panel.line([0, 1], [0, 1], CONTEXT, linestyle=":")
    panel.chart.write(panel.x_of(0.66), panel.y_of(0.52), w("gains.chance"), color=QUIET)
    panel.line([0, *taken], [0, *table["gain"]], MODEL)
    panel.whiskers(taken, table["gain_low"], table["gain_high"], MODEL_PALE)
    panel.dots(taken, table["gain"], MODEL, size=3)
    label_point(panel, taken[1], table["gain"].iloc[1], f"{w.percent(taken[1])}: {w.percent(table['gain'].iloc[1])}")
    if in_force is not None:
        panel.dots([in_force[0]], [in_force[1]], OBSERVED, size=5, marker="D")
    panel.hover_columns(taken)
    return panel.chart


def ranking_chart(w: Words, curve: pd.DataFrame, base_rate: float, areas: Sequence[str]) -> Chart:
    """The ROC curve beside the precision-recall curve, each with what chance would give."""
    chart, share = Chart(w, HALF, HEIGHT), HALF / 2
    roc = [0, *curve["false_positive_rate"]], [0, *curve["sensitivity"]], (0.0, 1.0)
    precision = list(curve["sensitivity"]), list(curve["precision"]), (base_rate, base_rate)
    names = (
        (w("metric.sensitivity"), w("curves.axis.false-positives")),
        (w("metric.precision"), w("metric.sensitivity")),
    )
    for position, ((x, y, chance), (heading, title)) in enumerate(zip((roc, precision), names, strict=True)):
        panel = chart.panel(position * share + 30, 18, (position + 1) * share - 12, HEIGHT - 30)
        panel.heading(heading, indent=30)
        panel.x_scale([0, 1], title, percent=True, ticks=2)
        panel.y_scale([0, 1], percent=True)
        panel.line([0, 1], chance, CONTEXT, linestyle=":")
        panel.line(x, y, MODEL, clip_on=False)
        label_corner(panel, areas[position])
    return chart


def ratios_chart(
    w: Words, panels: Mapping[str, tuple[ColumnAxis, pd.DataFrame]], overall: float, *, is_half: bool
) -> Chart:
    """Actual over expected on one scale, in a panel under each heading."""
    width, left, height = HALF if is_half else full_width(), 30, HEIGHT - 26
    across = 1 if is_half else min(len(panels), 3 if width >= FULL and len(panels) != 4 else 2)
    share, tables = (width - left) / across, [table for _, table in panels.values()]
    rooms = [axis.extra_room(share - 14) for axis, _ in panels.values()]
    tops = np.cumsum([0, *(height + max(rooms[row : row + across]) for row in range(0, len(rooms), across))])
    chart, every = Chart(w, width, tops[-1]), pd.concat(tables, ignore_index=True)
    # One thin group's interval must not flatten all the others.
    reach = 2.5 * (every["ratio"] - 1).abs().max()
    span = [1, *every["ratio"], *every[["low", "high"]].stack().clip(1 - reach, 1 + reach)]
    ends, chart.headroom = {every["ratio"].min(), every["ratio"].max()}, LINE
    chart.write(left, 8 - LINE, w("ratios.label", ratio=w.fixed(overall, 2)), color=QUIET)
    for position, (heading, (axis, table)) in enumerate(panels.items()):
        x, y = left + position % across * share, tops[position // across]
        panel = chart.panel(x, y + 18, x + share - 14, y + height - 20)
        panel.heading(heading, color=INK)
        axis.draw(panel)
        panel.y_scale(span, ticks=3)
        panel.y = replace(panel.y, labels=[""] * len(panel.y.labels)) if position % across else panel.y
        panel.horizontal_line(1)
        panel.whiskers(axis.x, table["low"], table["high"], CONTEXT)
        panel.dots(axis.x, table["ratio"], OBSERVED)
        for end in list(ends):
            if len(places := axis.x[(table["ratio"] == end).to_numpy()]):
                label_point(panel, places[0], end, w.fixed(end, 2), below=end < every["ratio"].max())
                ends.remove(end)
        panel.hover_columns(axis.x)
    return chart
