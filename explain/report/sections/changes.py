"""What changes if a new model replaces the old one."""

from dataclasses import asdict
from functools import partial

import numpy as np

from explain.evaluation.changes import ChangedRows, Changes
from explain.figures.bars import Bar, bar_chart
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Chapter, Exhibit, Fact, Facts, Field, Paragraph, Table, notes
from explain.report.sections.shared import not_shown
from explain.wording.conditions import conditions_text
from explain.wording.language import printable
from explain.wording.words import Words

_MOST_FEATURES = 8
_MOST_SEGMENTS = 10


def changes_section(w: Words, result: Changes) -> Chapter:
    data = {name: getattr(result, name) for name in ("old", "new", "verdict", "margin", "margin_verdict")}
    data |= {"excess": asdict(result.excess), "sets": result.frame().to_dict("index")}
    return Chapter("performance", w("changes.heading", **_names(result)), _details(w, result), data)


def change_blocks(w: Words, result: Changes) -> list[Block]:
    return [Facts(change_facts(w, result)), *_details(w, result)]


def change_facts(w: Words, result: Changes) -> list[Fact]:
    """For page one."""
    facts = [
        Fact(w("changes.term.margin"), [_overall(w, result)], is_serious=result.margin_verdict == "beyond"),
        Fact(w("changes.term.changes"), [_counts(w, result)]),
    ]
    return [*facts, Fact(w("changes.term.worse", **_names(result)), [_worse_sentence(w, result)])]


def _details(w: Words, result: Changes) -> list[Block]:
    blocks: list[Block] = [_outcomes(w, result)] if any(each.n for each in result.sets) else []
    return blocks + _rules(w, result) + _features(w, result) + _worse(w, result)


def _names(result: Changes) -> dict[str, str]:
    return {"old": printable(result.old), "new": printable(result.new)}


def _overall(w: Words, result: Changes) -> str:
    excess, names = result.excess, _names(result)
    if result.verdict == "untested" or np.isnan(excess.high):
        return w("changes.overall.untested", **names)
    value, low, high = (
        w("number.percent", number=w.fixed(100 * end, 1, signed=True))
        for end in (excess.value, excess.low, excess.high)
    )
    figures = w("changes.overall", metric=w.metrics.name(result.metric), gap=value, interval=w.span(low, high), **names)
    if result.margin is None:
        return figures
    return f"{w(f'changes.margin.{result.margin_verdict}', margin=w.exact_percent(result.margin), **names)} {figures}"


def _counts(w: Words, result: Changes) -> str:
    counts = {each.kind: w.count(each.n) for each in result.sets}
    return w(
        f"changes.counts.{w.task.kind}", total=w.rows(result.n_rows), move=_move(w, result), **counts, **_names(result)
    )


def _move(w: Words, result: Changes) -> str:
    return w.outputs.in_change_unit(w.exact(result.large_move or 0))


def _outcomes(w: Words, result: Changes) -> Table:
    sets, names, kind = result.sets, _names(result), w.task.kind
    fields = [
        Field("change", w("changes.column.change"), [w(f"changes.set.{each.kind}") for each in sets]),
        Field("n", w.nouns["Rows"], [each.n for each in sets], w.count),
    ]
    if kind == "multiclass":
        right = [each.old_is_right.value for each in sets]
        fields.append(Field("old_is_right", w("changes.column.right", model=names["old"]), right, w.percent))
    else:
        headings = {side: w("changes.column.predicted", model=name) for side, name in names.items()}
        for side, heading in (headings | {"observed": w("column.observed")}).items():
            fields.append(Field(side, heading, [getattr(each, side) for each in sets], w.outputs.level))
    shares = [each.new_is_right for each in sets]
    heading = w(f"changes.column.{'closer' if kind == 'regression' else 'right'}", model=names["new"])
    fields += [
        Field("new_is_right", heading, [share.value for share in shares], w.percent),
        Field("interval", w("column.interval"), shares, lambda e: w.span(w.percent(e.low), w.percent(e.high))),
    ]
    sentences = [w("changes.how.move", move=_move(w, result), **names)] if kind == "regression" else []
    if len(set(result.thresholds)) == 2:
        before, after = map(w.exact_percent, result.thresholds)
        sentences.append(w("changes.how.thresholds", before=before, after=after))
    if w.problem.costs:
        sentences.append(w("changes.how.costs"))
    if any(each.n and np.isnan(each.new_is_right.value) for each in sets):
        sentences.append(w("changes.how.hidden", SMALLEST_SHOWN))
    return Table("changed", fields, w("changes.outcomes.title"), " ".join(sentences))


def _rules(w: Words, result: Changes) -> list[Block]:
    pairs = [(each, rule) for each in result.sets for rule in each.rules]
    if not pairs:
        return notes(w("changes.rules.none") if any(each.n for each in result.sets) else None)
    fields = [
        Field("change", w("changes.column.change"), [w(f"changes.set.{each.kind}") for each, _ in pairs]),
        Field("where", w("changes.column.where"), [conditions_text(w, rule.conditions) for _, rule in pairs]),
        Field("n", w.nouns["Rows"], [rule.n for _, rule in pairs], w.count),
        Field("share", w("changes.column.share"), [rule.share for _, rule in pairs], w.percent),
        Field("coverage", w("changes.column.coverage"), [rule.coverage for _, rule in pairs], w.percent),
    ]
    return [Table("change_rules", fields, w("changes.rules.title"), w("changes.rules.how"))]


def _features(w: Words, result: Changes) -> list[Block]:
    table = result.features[result.features["size"] > 1e-12]
    if not len(table):
        return []
    total, table = len(table), table.head(_MOST_FEATURES)
    names, size = [w.columns.name(str(name)) for name in table.index], partial(w.outputs.change, signed=False)
    axis = w("changes.features.axis", unit=w.outputs.change_unit())
    fields = [Field("feature", w("column.feature"), names), Field("size", axis, table["size"], size)]
    shown = [each for each in result.sets if each.kind in table and table[each.kind].notna().all()]
    fields += [Field(each.kind, w(f"changes.set.{each.kind}"), table[each.kind], w.outputs.change) for each in shown]
    bars = [Bar(name, value, size(value)) for name, value in zip(names, table["size"], strict=True)]
    exhibit = Exhibit(
        w("changes.features.title", feature=names[0], size=w.outputs.in_change_unit(bars[0].text)),
        w("changes.features.how"),
        Table("change_features", fields),
        partial(bar_chart, w, bars, axis, caution=True, factor=w.outputs.change_factor),
    )
    leads = " ".join(_lead(w, result, each) for each in shown)
    return [exhibit, *notes(not_shown(w, "features", len(table), total)), *([Paragraph(leads)] if leads else [])]


def _lead(w: Words, result: Changes, changed: ChangedRows) -> str:
    moves = result.features[changed.kind]
    feature = (moves * np.sign(moves.sum() + result.start_shift)).idxmax()
    return w(
        f"changes.lead.{changed.kind}",
        total=w.outputs.in_change_unit(w.outputs.change(moves.sum() + result.start_shift)),
        feature=w.columns.name(str(feature)),
        move=w.outputs.change(moves[feature]),
    )


def _worse_sentence(w: Words, result: Changes) -> str:
    names = _names(result)
    if not result.are_segments_tested:
        return w("changes.worse.untested")
    if not result.worse and result.verdict in ("worse", "slightly-worse"):
        return w("changes.worse.overall", **names)
    if not result.worse:
        key = "changes.worse.none.checked" if result.checked else "changes.worse.none"
        return w(key, columns=w.columns.names(result.checked), **names)
    first = max(result.worse, key=lambda segment: segment.n * (segment.new - segment.old))
    before, after = (w.metrics.value(result.metric, figure) for figure in (first.old, first.new))
    where = {"where": conditions_text(w, first.conditions), "count": w.rows(first.n)}
    sentence = w("changes.worse", metric=w.metrics.name(result.metric), before=before, after=after, **where, **names)
    more = len(result.worse) - 1
    return f"{sentence} {w('changes.worse.more', more)}" if more else sentence


def _worse(w: Words, result: Changes) -> list[Block]:
    if not result.worse:
        return [Paragraph(_worse_sentence(w, result))]
    segments, names = result.worse[:_MOST_SEGMENTS], _names(result)
    show = partial(w.metrics.value, result.metric)
    fields = [
        Field("where", w("changes.column.where"), [conditions_text(w, each.conditions) for each in segments]),
        Field("n", w.nouns["Rows"], [each.n for each in segments], w.count),
        *(Field(side, name, [getattr(each, side) for each in segments], show) for side, name in names.items()),
    ]
    note = w("changes.worse.how", metric=w.metrics.name(result.metric))
    if more := len(result.worse) - len(segments):
        note = f"{note} {w('changes.worse.more', more)}"
    return [Table("worse", fields, w("changes.worse.title", **names), note)]
