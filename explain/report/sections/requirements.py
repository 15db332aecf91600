"""The acceptance criteria, and whether each feature moves the prediction one way only."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from explain.evaluation.requirements import Requirements
from explain.explanation.monotonicity import Monotonicity
from explain.figures.bars import Bar, bar_chart
from explain.report.blocks import Block, Chapter, Exhibit, Field, Paragraph, Table
from explain.report.sections.shared import not_shown, sample_note
from explain.wording.language import NO_FIGURE
from explain.wording.sign_off import limit_text
from explain.wording.words import Words

_MOST_FEATURES = 8


def with_requirements(w: Words, chapter: Chapter, result: Requirements) -> Chapter:
    """The chapter with their table on top."""
    if not result.entries:
        return chapter
    data = {**chapter.data, "requirements": result.frame().reset_index().to_dict("records")}
    return replace(chapter, blocks=[*requirement_blocks(w, result), *chapter.blocks], data=data)


def with_monotonicity(
    w: Words, chapter: Chapter | None, found: tuple[Monotonicity, list[str]] | None
) -> Chapter | None:
    if chapter is None or found is None:
        return chapter
    return replace(chapter, blocks=[*chapter.blocks, monotonicity_table(w, *found)])


def requirement_blocks(w: Words, result: Requirements) -> list[Block]:
    entries = result.entries
    figures = [(entry.requirement.metric, entry.figure) for entry in entries]
    fields = [
        Field("metric", w("column.measure"), [w.metrics.name(name) for name, _ in figures]),
        Field("required", w("require.column.limit"), [limit_text(w, entry.requirement) for entry in entries]),
        Field(
            "value",
            w("column.value"),
            [f.value for _, f in figures],
            texts=[w.metrics.value(n, f.value) for n, f in figures],
        ),
        Field(
            "interval",
            w("column.interval"),
            [f for _, f in figures],
            texts=[w.metrics.interval(n, f) for n, f in figures],
        ),
        Field(
            "status",
            w("require.column.status"),
            [e.status for e in entries],
            texts=[w(f"require.status.{e.status}") for e in entries],
        ),
    ]
    met = sum(entry.status == "met" for entry in entries)
    title = w("require.title", len(entries), met=w.count(met))
    return [Table("requirements", fields, title, w("require.how"))]


def monotonicity_table(w: Words, result: Monotonicity, ranked: Sequence[str]) -> Table:
    table = result.table.loc[list(ranked[:_MOST_FEATURES])]

    def direction_field(key: str) -> Field:
        texts = [NO_FIGURE if pd.isna(direction) else w(f"monotonic.direction.{direction}") for direction in table[key]]
        return Field(key, w(f"monotonic.column.{key}"), texts)

    size = partial(w.outputs.change, output=result.output, signed=False)
    heading = w("monotonic.column.largest", unit=w.outputs.change_unit(result.output))
    directions = [
        w(f"monotonic.direction.mostly-{trend}" if direction == "both" else f"monotonic.direction.{direction}")
        for direction, trend in zip(table["direction"], table["trend"], strict=True)
    ]
    fields = [
        Field("feature", w("column.feature"), map(w.columns.name, table.index)),
        *([direction_field("declared")] if table["declared"].notna().any() else []),
        Field("direction", w("monotonic.column.direction"), directions),
        Field("share_reversed", w("monotonic.column.share"), table["share_reversed"], w.percent),
        Field("largest_reversal", heading, table["largest_reversal"], size),
    ]
    n_reversed = int((result.table["share_reversed"] > 0).sum())
    verdict = "some" if n_reversed else "none" if result.exact else "none-found"
    title = w(f"monotonic.title.{verdict}", len(result.table), count=w.count(n_reversed))
    note = [
        w("monotonic.how", subject=w.outputs.level_phrase(result.output)),
        w("monotonic.every-threshold" if result.has_every_threshold else "monotonic.estimated"),
        sample_note(w, result.sample),
        not_shown(w, "features", len(table), len(result.table)),
    ]
    return Table("monotonicity", fields, title, " ".join(filter(None, note)))


def monotonicity_blocks(w: Words, result: Monotonicity) -> list[Block]:
    """The result by itself, with a chart, and the features that reverse most often first."""
    shares = result.table["share_reversed"].sort_values(ascending=False, kind="stable")
    if shares.empty:
        return [Paragraph(w("monotonic.no-numbers"))]
    table = monotonicity_table(w, result, list(shares.index))
    shown = result.table.loc[shares.index[:_MOST_FEATURES], ["share_reversed", "low", "high"]]
    bars = [
        Bar(w.columns.name(name), share, w.percent(share), low, high) for name, share, low, high in shown.itertuples()
    ]
    axis = w("monotonic.axis")
    return [Exhibit(table.title, table.note, table, lambda: bar_chart(w, bars, axis, factor=100))]
