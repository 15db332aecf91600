"""Page one's pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isnan

import numpy as np

from explain.arrays import Floats
from explain.checks.conclusions.hundred import Hundred
from explain.checks.conclusions.importance import Drivers
from explain.checks.conclusions.summary import Direction, WeakOutput
from explain.evaluation.baselines import Baselines
from explain.evaluation.metrics import main_metric
from explain.evaluation.slices import Segment
from explain.figures.bars import Bar, bar_chart
from explain.figures.by_feature import profile_grid
from explain.figures.scales import padded_range, round_marks
from explain.figures.squares import squares_chart
from explain.figures.style import CONTEXT, FALSE_ALARM, HALF, MISS, MODEL, MODEL_PALE, OBSERVED, RULE
from explain.figures.text import shortened_names
from explain.report.blocks import Field, Table
from explain.report.glances import Part, Squares, StripRow, Strips, Trend, Trends, strips
from explain.report.sections.faults import fault_figures
from explain.report.sections.performance import baseline_figure, baseline_name
from explain.report.sections.profiles import curves_of
from explain.wording.conditions import conditions_text
from explain.wording.findings import measure
from explain.wording.words import Words

_COLORS = {
    **dict.fromkeys(("missed", "wrong", "too_low", "above"), MISS),
    **dict.fromkeys(("false_alarm", "too_high", "below"), FALSE_ALARM),
    **dict.fromkeys(("cleared", "passed", "other", "rest", "under"), RULE),
    "between": MODEL_PALE,
}
_FAR_BEHIND = 4
_LONGEST_NAME, _LONGEST_END = 240, 52
"""In points."""


def hundred_squares(w: Words, found: Hundred) -> Squares:
    figures, output = found.figures, int(found.figures.get("output", 0))
    fields = {name: w.count(figures[name]) for name in ("aim", "n") if name in figures}
    fields |= {name: w.percent(figures[name]) for name in ("rate", "top") if name in figures}
    for name in {"size", "low", "high"} & set(figures):
        fields[name] = w.columns.with_unit(w.task.targets[0], w.exact(figures[name]))
    fields["output"] = w.outputs.quoted(output)
    parts = [
        Part(
            _of_100(w, 100 * share, count), w(f"hundred.part.{part}", count, **fields), count, _COLORS.get(part, MODEL)
        )
        for (part, share), count in zip(found.shares.items(), found.counts.tolist(), strict=True)
    ]
    values = [100 * share for share in found.shares.values()]
    if (alarms := figures.get("false_alarms")) is not None:
        parts.append(Part(_of_100(w, alarms, round(alarms)), w("hundred.part.beside"), 0, FALSE_ALARM))
        values.append(alarms)
    title = w(f"hundred.title.{found.kind if found.kind in ('rare', 'total') else 'rows'}", **fields)
    notes = [] if found.kind in ("alerts", "flags") else [w(f"hundred.how.{found.kind}", **fields)]
    if w.problem.threshold is not None:
        notes.append(w("hundred.flagged", threshold=w.exact_percent(w.problem.threshold.value)))
    note = " ".join(notes + [w("hundred.weighted")] * w.problem.is_weighted)
    columns = [
        Field("part", w("hundred.column.part"), [part.meaning for part in parts]),
        Field("per_100", w("hundred.column.count"), values, texts=[part.figure for part in parts]),
    ]
    draw = partial(squares_chart, w, [(f"{p.figure} {p.meaning}", p.squares, p.color) for p in parts])
    return Squares(title, note, Table("hundred", columns), draw, parts)


def _of_100(w: Words, exact: float, count: int) -> str:
    """Rounding never turns a few into none, or nearly all into all."""
    if count == 0 and exact > 0:
        return f"<{w.count(1)}"
    return f">{w.count(99)}" if count == 100 and exact < 100 - 1e-9 else w.count(count)


def rival_strips(w: Words, result: Baselines) -> Strips:
    rivals = sorted(result.baselines, key=lambda entry: entry.figure.value)
    # Always acting on a rare outcome would dwarf the bars that matter.
    longest = _FAR_BEHIND * max(result.model.value, result.best_constant.figure.value)
    rivals = [entry for entry in rivals if entry.kind == "table" or not entry.figure.value > longest]
    entries = [(baseline_name(w, e), _remark(w, e.verdict), e.figure.value, CONTEXT) for e in rivals]
    metric, practice = main_metric(w.task), result.practice
    if practice is not None and not isnan((pair := practice.figures[metric]).baseline):
        detail = _remark(w, practice.verdict) if practice.metric == metric else ""
        if practice.n_left_out:
            detail = w("glance.rival.subset", count=w.rows(practice.n_rows), own=baseline_figure(w, result, pair.model))
        entries.insert(0, (w("practice.name"), detail, pair.baseline, OBSERVED))
    names, details, values, colors = zip((w("baseline.model"), "", result.model.value, MODEL), *entries, strict=True)
    texts = [baseline_figure(w, result, value) for value in values]
    names = tuple(shortened_names(names, _LONGEST_NAME))
    bars = strips(values, texts, colors, ())
    rows = [StripRow(name, detail, [bar]) for name, detail, bar in zip(names, details, bars, strict=True)]
    axis = w.metrics.name(metric)
    note = w(f"glance.rivals.{measure(w) if w.task.classes else 'loss'}", metric=axis)
    return _strips(w, "alternatives", (w("glance.rivals"), note, w("column.approach"), axis), rows, values, HALF)


def _remark(w: Words, verdict: str) -> str:
    """How a rival stands, unless the model clearly beats it, which the bars show."""
    return "" if verdict == "better" else w(f"glance.rival.{verdict}")


def driver_strips(w: Words, found: Drivers) -> Strips:
    shares, axis = found.shares, w("drivers.axis")
    names = [w.columns.name(str(name)) for name in shares.index]
    bars = strips(list(shares), list(map(w.percent, shares)), [MODEL] * len(shares), ())
    rows = [StripRow(name, "", [bar]) for name, bar in zip(names, bars, strict=True)]
    note = w("drivers.how.shuffled" if found.is_shuffled else "drivers.how.shap")
    title = w("drivers.title", len(rows), share=w.percent(min(1.0, shares.sum())))
    made = _strips(w, "drivers", (title, note, w("column.feature"), axis), rows, list(100 * shares), HALF)
    fields = [Field("feature", w("column.feature"), names), Field("share", axis, shares, w.percent)]
    return replace(made, table=Table("drivers", fields, title))


def weakest_strips(w: Words, weakest: Sequence[WeakOutput]) -> Strips:
    what = "classes" if w.task.classes else "targets"
    names = shortened_names([w.outputs.name(entry.output) for entry in weakest], _LONGEST_NAME)
    values = [entry.figure for entry in weakest]
    texts = [w(f"glance.weakest.{what}.figure", share=w.percent(v), r2=w.fixed(v, 2)) for v in values]
    rows = [
        StripRow(
            name, "" if e.taken_for is None else w("glance.taken-for", output=w.outputs.quoted(e.taken_for)), [bar]
        )
        for name, e, bar in zip(names, weakest, strips(values, texts, [MODEL] * len(values), [1]), strict=True)
    ]
    heading, axis = w("column.class" if w.task.classes else "column.target"), w(f"glance.weakest.{what}.axis")
    words = w("glance.wrong"), w(f"glance.weakest.{what}"), heading, axis
    return _strips(w, "weakest", words, rows, values, None)


def _strips(
    w: Words, key: str, words: tuple[str, ...], rows: list[StripRow], values: Sequence[float], width: float | None
) -> Strips:
    """One bar to a row. `words` are the title, the note, and the headings of the names and of the figures."""
    title, note, heading, axis = words
    names, texts = [row.name for row in rows], [row.strips[0].text for row in rows]
    fields = [Field("name", heading, names), Field("figure", axis, values, texts=texts)]
    if any(row.detail for row in rows):
        fields.append(Field("remark", w("glance.column.remark"), [row.detail for row in rows]))
    bars = [Bar(r.name, v, r.strips[0].text, color=r.strips[0].color) for r, v in zip(rows, values, strict=True)]
    return Strips(title, note, Table(key, fields), partial(bar_chart, w, bars, axis, width=width), rows)


def fault_strips(w: Words, faults: Sequence[Segment], note: str) -> Strips:
    """Faults share a scale where they share a unit."""
    rows, bars, pairs, figures = [], [], [], []
    for fault in faults:
        kind, pair, shown, is_share = fault_figures(w, fault)
        sides = ("model", "observed")
        texts = [w(f"glance.fault.{kind}.{side}", figure=text) for side, text in zip(sides, shown, strict=True)]
        subject = "output" if len(w.task.outputs) > 1 and fault.output is not None else kind.replace("below", "level")
        name = w(
            f"glance.fault.{subject}.{'high' if fault.sign > 0 else 'low'}",
            segment=conditions_text(w, fault.conditions),
            output=w.outputs.quoted(fault.output or 0),
        )
        alike = [other for other in faults if is_share or other.output == fault.output]
        span = [end for other in alike for end in fault_figures(w, other)[1]]
        rows.append(StripRow(name, w.rows(fault.n), strips(pair, texts, (MODEL, OBSERVED), span)))
        bars += [Bar(name, pair[0], texts[0], color=MODEL), Bar("", pair[1], texts[1], color=OBSERVED)]
        pairs.append(pair)
        figures.append(shown)
    fields = [
        Field("segment", w("column.segment"), [row.name for row in rows]),
        Field("n", w.nouns["Rows"], [fault.n for fault in faults], w.count),
    ]
    for side, key in enumerate(("predicted", "observed")):
        texts = [row.strips[side].text if kind == "below" else f[side] for row, f in zip(rows, figures, strict=True)]
        fields.append(Field(key, w(f"column.{key}"), [pair[side] for pair in pairs], texts=texts))
    draw = partial(bar_chart, w, bars, "%" * is_share, factor=100 if is_share else 1)
    return Strips(w("glance.wrong"), note, Table("faults", fields), draw, rows)


def feature_trends(w: Words, directions: Sequence[Direction], note: str) -> Trends:
    values = np.concatenate([entry.line for entry in directions])
    bottom, top = _round_ends(values, is_share=bool(w.task.classes))
    names = [w.columns.name(entry.profile.feature) for entry in directions]
    trends = [_trend(w, entry, name, bottom, top) for entry, name in zip(directions, names, strict=True)]
    fields = [
        Field("feature", w("column.feature"), names),
        Field("share", w("glance.column.share"), [entry.share for entry in directions], w.percent),
        Field("direction", w("glance.column.direction"), [trend.direction for trend in trends]),
    ]
    level = w("glance.probability") if w.task.kind == "multiclass" else w.outputs.level_phrase(directions[0].output)
    curves = [curves_of(w, e.profile, None if w.task.kind == "multiclass" else e.output) for e in directions]
    show = partial(_mark, w)
    return Trends(
        w("section.importance"),
        f"{w('glance.trends.how', subject=level)} {note}".strip(),
        Table("directions", fields),
        partial(profile_grid, w, [replace(c, observed=np.full_like(c.observed, np.nan)) for c in curves]),
        trends,
        (show(bottom), show(top)),
    )


def _round_ends(values: Floats, *, is_share: bool) -> tuple[float, float]:
    """From zero for shares, and wherever zero is near, so that a small move looks small."""
    low, high = padded_range([*values, *[0] * bool(is_share or 0 <= values.min() < 0.5 * values.max())])
    step = np.diff(round_marks(low, high, 6))[0]
    return step * np.floor(low / step), min(step * np.ceil(high / step), 1 if is_share else np.inf)


def _mark(w: Words, value: float) -> str:
    if w.task.classes:
        return w("number.percent", number=w.exact(100 * value, 6))
    return w("number.millions", number=w.exact(value / 1e6, 6)) if abs(value) >= 1e6 else w.exact(value, 6)


def _trend(w: Words, found: Direction, name: str, bottom: float, top: float) -> Trend:
    feature, grid, line = found.profile.feature, found.profile.grid, found.line
    column = w.problem.columns.describe(feature)
    is_named = column.kind == "category" or w.columns.has_named_values(feature) or len(grid) < 3
    is_line = bool((column.is_hour or not is_named) and np.isfinite(grid).all())
    if column.kind == "category" and not column.is_hour:
        grid, line = grid[np.argsort(line, kind="stable")], np.sort(line)
    x = (grid - grid[0]) / np.ptp(grid) if is_line else (np.arange(len(grid)) + 0.5) / len(grid)
    places = [w.columns.point(feature, point, digits=4) for point in grid]
    low, high = (w.outputs.level(end, found.output) for end in (line.min(), line.max()))
    shape = "flat" if low == high else (is_line and not column.is_hour and found.profile.trend(found.output)) or "range"
    at = dict(
        zip(("at_low", "at_high"), shortened_names([places[line.argmin()], places[line.argmax()]], 110), strict=True)
    )
    direction = w(f"glance.trend.{shape}", low=low, high=high, **at)
    if w.task.kind == "multiclass":
        direction = w(
            "glance.trend.of", output=w.outputs.quoted(found.output), direction=direction[0].lower() + direction[1:]
        )
    first, last = shortened_names([places[0], places[-1]], _LONGEST_END)
    share = w("glance.trend.share", share=w.percent(found.share))
    return Trend(name, share, direction, 100 * x, 100 * (top - line) / (top - bottom), is_line, (first, last))
