"""Confirmed faults, as predicted beside observed: by segment, over time, and split by a second feature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isfinite, isnan

import numpy as np
import pandas as pd

from explain.evaluation.deviations import aimed_share, can_be_tested
from explain.evaluation.errors import Errors
from explain.evaluation.over_time import OverTime
from explain.evaluation.slices import Segment, Slices
from explain.figures.chart import Chart
from explain.figures.column_axis import ColumnAxis
from explain.figures.faults import Levels, gaps_chart, levels_chart
from explain.inputs.times import DAY
from explain.report.blocks import Block, Exhibit, Field, Paragraph, Table, notes
from explain.report.sections.shared import sample_note
from explain.wording.conditions import conditions_text, values_text
from explain.wording.words import Words


@dataclass(frozen=True)
class _Measure:
    """What is set side by side for one output: its level, the confidence, or a quantile's share of outcomes below."""

    kind: str
    axis: str
    names: tuple[str, str]
    show: Callable[[float], str]
    is_share: bool
    aimed: float | None = None

    @classmethod
    def of(cls, w: Words, output: int | None) -> "_Measure":
        if (aimed := aimed_share(w.task, output)) is not None:
            return cls("below", w("levels.axis.below"), (w("levels.aimed"), w("levels.below")), w.percent, True, aimed)
        if output is None and w.task.kind == "multiclass":
            names = w("column.confidence"), w("column.right")
            return cls("confidence", w("levels.axis.confidence"), names, w.percent, True)
        kind, names = "output" if len(w.task.outputs) > 1 else "level", (w("column.predicted"), w("column.observed"))
        return cls(
            kind,
            w.outputs.level_name(output or 0),
            names,
            partial(w.outputs.level, output=output or 0),
            bool(w.task.classes),
        )

    def levels(self, name: str, table: pd.DataFrame, flag: str) -> Levels:
        predicted = table["predicted"].to_numpy() if self.aimed is None else np.full(len(table), self.aimed)
        observed = table["observed" if self.aimed is None else "below"].to_numpy()
        has_bounds = self.aimed is None and "observed_low" in table
        bounds = table[["observed_low", "observed_high"]].to_numpy().T if has_bounds else None
        return Levels(name, predicted, observed, table[flag].fillna(0).to_numpy(dtype=bool), bounds)

    def fields(self, w: Words, table: pd.DataFrame) -> list[Field]:
        levels = self.levels("", table, "n")
        return [
            Field("n", w("column.count"), table["n"], w.count),
            Field("predicted" if self.aimed is None else "aimed", self.names[0], levels.predicted, self.show),
            Field("observed" if self.aimed is None else "below", self.names[1], levels.observed, self.show),
        ]


def fault_sentence(w: Words, segment: Segment) -> str:
    measure, where = _Measure.of(w, segment.output), conditions_text(w, segment.conditions)
    if isnan(segment.observed):
        return w(f"fault.{'high' if segment.sign > 0 else 'low'}", segment=where)
    predicted, observed = map(measure.show, _pair(segment))
    output = w.outputs.quoted(segment.output or 0)
    return w(f"fault.{measure.kind}", segment=where, predicted=predicted, observed=observed, output=output)


def fault_figures(w: Words, segment: Segment) -> tuple[str, tuple[float, float], list[str], bool]:
    """What is measured; the model's figure and the observed one, as numbers and as text; whether they are shares."""
    measure, pair = _Measure.of(w, segment.output), _pair(segment)
    return measure.kind.replace("output", "level"), pair, list(map(measure.show, pair)), measure.is_share


def nothing_found(w: Words, result: Slices) -> str:
    if not result.searched:
        return w("segments.not-searched" if can_be_tested(w.task) else "segments.unsuited")
    return f"{w('segments.none')} {_missable(w, result)}".strip()


def _missable(w: Words, result: Slices) -> str:
    if not isfinite(result.detectable):
        return ""
    if _Measure.of(w, 0).is_share:
        size = w.exact(min(100.0, 100 * result.detectable), 2 if result.detectable >= 0.1 else 1)
        return w("segments.missable", size=f"{size} {w('unit.points')}")
    return w("segments.missable", size=w.outputs.in_change_unit(w.exact(result.detectable, 2)))


def _pair(segment: Segment) -> tuple[float, float]:
    if segment.aimed is None or segment.below is None:
        return segment.predicted, segment.observed
    return segment.aimed, segment.below


def segment_blocks(w: Words, result: Slices, *, with_chart: bool = True) -> list[Block]:
    if not result.segments:
        return [Paragraph(nothing_found(w, result)), *notes(sample_note(w, result.sample))]
    measures, pairs = [_Measure.of(w, s.output) for s in result], np.array([_pair(segment) for segment in result])
    texts = [(measure.show(a), measure.show(b)) for measure, (a, b) in zip(measures, pairs, strict=True)]
    places = [conditions_text(w, segment.conditions) for segment in result]
    outputs = [w("column.confidence") if s.output is None else w.outputs.name(s.output) for s in result]
    has_several, first = len(w.task.outputs) > 1, measures[0]
    fields = [
        Field("segment", w("column.segment"), places),
        *[Field("output", w("column.class" if w.task.classes else "column.target"), outputs)] * has_several,
        Field("n", w.nouns["Rows"], [segment.n for segment in result], w.count),
        Field(
            "predicted" if first.aimed is None else "aimed", first.names[0], pairs[:, 0], texts=[a for a, _ in texts]
        ),
        Field("observed" if first.aimed is None else "below", first.names[1], pairs[:, 1], texts=[b for _, b in texts]),
        *_error_fields(w, result),
    ]
    note = " ".join(filter(None, [w("segments.how", len(result)), _missable(w, result), sample_note(w, result.sample)]))
    table = Table("segments", fields, w("segments.title", len(result)), note)
    if not with_chart:
        return [table]
    names = [
        w("segments.name.output" if has_several else "segments.name", segment=place, output=output, count=w.rows(s.n))
        for s, place, output in zip(result, places, outputs, strict=True)
    ]
    axis = first.axis if len({measure.axis for measure in measures}) == 1 else ""
    return [
        Exhibit(
            table.title,
            note,
            table,
            partial(gaps_chart, w, names, pairs, texts, axis, first.names, percent=first.is_share),
        )
    ]


def _error_fields(w: Words, result: Slices) -> list[Field]:
    def field(key: str, heading: str, name: str, show: Callable[[float], str]) -> Field:
        return Field(key, heading, [getattr(segment, name) for segment in result], show)

    error, heading = ("error_rate", w("column.error_rate")) if w.task.classes else ("mae", w.metrics.name("mae"))
    fields = [
        field("error", heading, error, w.outputs.level),
        field("error_elsewhere", w("column.elsewhere"), f"rest_{error}", w.outputs.level),
    ]
    if not w.task.classes:
        return [*fields, Field("bias", w("column.bias"), [s.predicted - s.observed for s in result], w.outputs.change)]
    return [
        *fields,
        field("loss", w.metrics.name("log_loss"), "loss", w.number),
        field("loss_elsewhere", w("column.elsewhere"), "rest_loss", w.number),
    ]


def period_blocks(w: Words, result: OverTime) -> list[Block]:
    table, measure, time = result.table, _Measure.of(w, result.output), result.time
    step = DAY if w.problem.columns.describe(time).kind == "time" else 1
    keys = [
        start if step == 1 and end - start == 1 else pd.Interval(start * step, end * step, closed="left")
        for start, end in zip(table.index, table["end"], strict=True)
    ]
    places = {}
    # A stretch may begin within a period. The title gives it as the rest of the report does.
    for side, sign in (("high", 1), ("low", -1)):
        if (table["biased"] == sign).any():
            own = [s.conditions[0] for s in result.stretches if s.sign == sign]
            ranges = w.join((values_text(w, condition) for condition in own), either=True, most=3)
            places[side] = w("where.values", len(own), feature=w.columns.name(time), values=ranges)
    verdict = "both" if len(places) == 2 else next(iter(places), "none" if result.is_tested else "unknown")
    levels = measure.levels("", table, "biased")
    fields = [
        Field("period", w.columns.name(time), [w.columns.value(time, key) for key in keys]),
        *measure.fields(w, table),
    ]
    if levels.bounds is not None:
        fields.append(
            Field("interval", w("column.interval"), levels.bounds.T, lambda ends: w.span(*map(measure.show, ends)))
        )
    fields.append(
        Field("biased", w("periods.off"), table["biased"], lambda sign: w("value.yes" if sign else "value.no"))
    )
    undated = w("periods.undated", count=w.rows(result.n_without_time)) if result.n_without_time else ""

    def draw() -> Chart:
        axis, titles = ColumnAxis.of_keys(w, time, keys), (measure.axis, w.columns.name(time))
        return levels_chart(w, axis, [levels], titles, measure.show, percent=measure.is_share)

    return [
        Exhibit(
            w(f"periods.title.{verdict}", **places),
            f"{w('periods.how')} {undated}".strip(),
            Table("over_time", fields),
            draw,
        )
    ]


def levels_exhibit(w: Words, result: Errors, title: str, key: str) -> Exhibit:
    """Along the column, in one panel for each value of the split."""
    table, measure, by = result.table, _Measure.of(w, result.output), result.by
    values = [w.columns.value(by, value, unit=False) for value in table.index]
    groups = (
        [""] * len(table)
        if result.split is None
        else [w.columns.value(result.split, group) for group in table["group"]]
    )
    # Every panel has the same slots, though some may be empty.
    slots = table.index[np.unique(table["position"], return_index=True)[1]] if result.split else table.index
    fields = [Field("value", w.columns.titled(by), values), *measure.fields(w, table)]
    panels = [measure.levels("", table, "biased")]
    if result.split is not None:
        fields.insert(0, Field("group", w.columns.name(result.split), groups))
        panels = [
            measure.levels(
                w("levels.group", split=w.columns.name(result.split), value=group),
                part.set_index("position").reindex(range(len(slots))),
                "in_fault" if "in_fault" in table else "biased",
            )
            for group, part in table.groupby(np.array(groups), sort=False)
        ]

    def draw() -> Chart:
        axis, titles = ColumnAxis.of_keys(w, by, list(slots)), (measure.axis, w.columns.titled(by))
        return levels_chart(w, axis, panels, titles, measure.show, percent=measure.is_share)

    return Exhibit(title, w("levels.how"), Table(key, fields), draw)
