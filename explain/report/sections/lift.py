"""The figures on ranking, and on actual over expected."""

from functools import partial

import numpy as np
import pandas as pd

from explain.checks.conclusions.performance import RankingConclusions, Reach
from explain.evaluation.actual_expected import ActualOverExpected
from explain.evaluation.lift import Lift
from explain.figures import performance as charts
from explain.figures.column_axis import ColumnAxis
from explain.report.blocks import Block, Exhibit, Field, Table
from explain.wording.words import Words


def lift_blocks(w: Words, result: Lift) -> list[Block]:
    gains = [] if result.table["gain"].isna().all() else [gains_exhibit(w, result, None)]
    return [*gains, lift_table(w, result)]


def gains_exhibit(w: Words, result: Lift, reach: Reach | None) -> Exhibit:
    table, output = result.table, w.outputs.quoted(result.output)
    kind = "total" if w.task.kind == "regression" else "class"
    axes = (
        w("gains.axis.weight" if w.problem.is_weighted else "gains.axis.rows"),
        w(f"gains.axis.{kind}", output=output),
    )
    fields = [
        Field("share", axes[0], table.index / 10, w.percent),
        Field("gain", axes[1], table["gain"], w.percent),
        Field(
            "interval",
            w("column.interval"),
            table[["gain_low", "gain_high"]].to_numpy(),
            lambda ends: w.span(*map(w.percent, ends)),
        ),
    ]
    title = w(f"gains.title.{kind}", top=w.percent(0.2), gain=w.percent(table["gain"].iloc[1]), output=output)
    note = w("gains.how" if reach is None else "gains.how.capacity")
    point = None if reach is None else (reach.chance, reach.share.value)
    return Exhibit(title, note, Table("gains", fields), partial(charts.gains_chart, w, table, axes, point))


def lift_table(w: Words, result: Lift) -> Table:
    table, level, times = result.table, partial(w.outputs.level, output=result.output), partial(w.fixed, decimals=2)
    fields = [
        Field("tenth", w("lift.tenth"), table.index, w.count),
        Field("n", w.nouns["Rows"], table["n"], w.count),
        *(Field(side, w(f"column.{side}"), table[side], level) for side in ("predicted", "observed")),
        Field("lift", w("lift.lift"), table["lift"], times),
        Field(
            "interval",
            w("column.interval"),
            table[["lift_low", "lift_high"]].to_numpy(),
            lambda ends: w.span(*map(times, ends)),
        ),
        Field("gain", w("lift.gain"), table["gain"], w.percent),
    ]
    first = table["lift"].iloc[0]
    title = w("lift.title.plain") if np.isnan(first) else w("lift.title", lift=times(first))
    return Table("lift", fields, title, w("lift.how"))


def ranking_exhibit(w: Words, found: RankingConclusions) -> Exhibit:
    figures, curve = found.performance.intervals, found.curve
    values = {name: w.metrics.value(name, figures[name].value) for name in ("auc", "average_precision")}
    bounded = {
        name: f"{w.metrics.value(name, figures[name].value)} ({w.metrics.interval(name, figures[name])})"
        for name in ("gini", "ks")
    }
    headings = w("metric.sensitivity"), w("curves.axis.false-positives"), w("metric.precision")
    names = "sensitivity", "false_positive_rate", "precision"
    fields = [Field(name, heading, curve[name], w.percent) for name, heading in zip(names, headings, strict=True)]
    draw = partial(charts.ranking_chart, w, curve, found.base_rate, list(values.values()))
    return Exhibit(w("curves.title", **values), w("curves.how", **bounded), Table("roc", fields), draw)


def ratios_exhibit(w: Words, result: ActualOverExpected, *, is_half: bool = False) -> Exhibit:
    """At half width it has room for the first column alone."""
    slots = np.arange(len(result.by_tenth), dtype=float)
    tenths = ColumnAxis(slots, slots, list(map(w.count, result.by_tenth.index)), True, False)
    panels = {w("ratios.tenth"): (tenths, result.by_tenth)}
    for name, table in result.by_column.items():
        if len(table) > 1:
            panels[w.columns.titled(name)] = ColumnAxis.of_keys(w, name, list(table.index)), table
    panels = dict(list(panels.items())[:2][-1:]) if is_half else panels
    every, name = pd.concat([table for _, table in panels.values()], ignore_index=True), "actual_over_expected"
    show = partial(w.fixed, decimals=2)
    fields = [
        Field("by", w("column.feature"), [heading for heading, (axis, _) in panels.items() for _ in axis.labels]),
        Field("value", w("column.value"), [label for axis, _ in panels.values() for label in axis.labels]),
        Field("n", w.nouns["Rows"], every["n"], w.count),
        Field("ratio", w.metrics.name(name), every["ratio"], show),
        Field(
            "interval", w("column.interval"), every[["low", "high"]].to_numpy(), lambda ends: w.span(*map(show, ends))
        ),
    ]
    ends = {"overall": result.overall.value, "low": every["ratio"].min(), "high": every["ratio"].max()}
    title = w("ratios.title", **{key: show(value) for key, value in ends.items()})
    return Exhibit(
        title,
        w("ratios.how"),
        Table(name, fields),
        partial(charts.ratios_chart, w, panels, result.overall.value, is_half=is_half),
    )
