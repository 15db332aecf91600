"""Where does it fail?"""

from collections.abc import Callable
from functools import partial

from explain.checks.conclusions.errors import ErrorConclusions
from explain.evaluation.errors import Errors
from explain.evaluation.slices import Segment, Slices
from explain.figures.bars import Bar, bar_chart
from explain.figures.by_feature import bias_chart, mistakes_chart
from explain.figures.style import CONTEXT
from explain.report.blocks import Block, Exhibit, Field, Paragraph, Section, Table, notes
from explain.report.sections.shared import sample_note
from explain.wording.conditions import conditions_text
from explain.wording.language import decimals_for
from explain.wording.words import Words

_BIAS_KEYS = ("value", "n", "observed", "predicted", "bias", "bias_interval")


def errors_section(w: Words, conclusions: ErrorConclusions) -> Section:
    results, found = conclusions.errors, conclusions.slices
    blocks = [block for result in results for block in error_blocks(w, result, with_table=result is results[0])]
    data = {
        "by": results[0].by,
        "values": results[0].table.reset_index(names="value").to_dict("records"),
        "weak_segments": [conditions_text(w, segment.conditions) for segment in found],
    }
    return Section("errors", w("section.errors"), blocks + segment_blocks(w, found, with_chart=False), data)


def error_blocks(w: Words, result: Errors, *, with_table: bool = True) -> list[Block]:
    by, table, output = result.by, result.table, result.output or 0
    numbers = _table(w, result)
    suffix = f"_{output}" if output else ""
    bias = Exhibit(
        _for_target(w, output, _bias_title(w, result)),
        w("bias.how"),
        Table(f"bias{suffix}", [entry for entry in numbers if entry.key in _BIAS_KEYS]),
        lambda: bias_chart(w, by, table, output),
    )
    mistakes = Exhibit(
        _for_target(w, output, weakness_title(w, result)),
        w(f"mistakes.how.{w.task.kind}"),
        Table(f"mistakes{suffix}", [entry for entry in numbers if entry.key not in _BIAS_KEYS[2:]]),
        lambda: mistakes_chart(w, by, table, output),
    )
    if not with_table:
        return [mistakes, bias]
    shown = [entry for entry in numbers if entry.key not in ("loss_interval", "bias")]
    return [
        mistakes,
        bias,
        Table("by_value", shown, w("errors.table.title", feature=w.columns.name(by)), w("errors.table.how")),
    ]


def weakness_title(w: Words, result: Errors) -> str:
    table, by = result.table, result.by
    if not result.is_tested:
        return w("errors.title.unknown", feature=w.columns.name(by))
    if not table["weak"].any():
        return w("mistakes.title.none", feature=w.columns.name(by))
    return w("mistakes.title", where=w.columns.where(by, list(table.index), table["weak"], most=5))


def weakness_sentences(w: Words, found: ErrorConclusions) -> list[str]:
    """For page one."""
    result = found.errors[0]
    sentences = [weakness_title(w, result) + "."]
    if found.contrast is not None:
        there, elsewhere = map(w.outputs.level, found.contrast)
        key = f"summary.weak.{'mae' if w.task.kind == 'regression' else 'error_rate'}"
        sentences.append(w(key, there=there, elsewhere=elsewhere))
    if result.table["biased"].any() and w.task.kind != "multiclass":
        sentences.append(_bias_title(w, result) + ".")
    return [" ".join(sentences), *([_segment_sentence(w, found.headline)] if found.headline else [])]


def segment_blocks(w: Words, result: Slices, *, with_chart: bool = True) -> list[Block]:
    if not result.segments:
        return [Paragraph(w("segments.none" if result.searched else "segments.not-searched"))]
    names = [conditions_text(w, segment.conditions) for segment in result]
    there, elsewhere = zip(*(segment.errors for segment in result), strict=True)
    heading = w.metrics.name("mae") if w.task.kind == "regression" else w("column.error_rate")
    fields = [
        Field("segment", w("column.segment"), names),
        Field("n", w.nouns["Rows"], [segment.n for segment in result], w.count),
        Field("error", heading, there, w.outputs.level),
        Field("error_elsewhere", w("column.elsewhere"), elsewhere, w.outputs.level),
    ]
    if w.task.classes:
        fields.append(Field("loss", w.metrics.name("log_loss"), [segment.loss for segment in result], w.number))
        fields.append(Field("loss_elsewhere", w("column.elsewhere"), [s.rest_loss for s in result], w.number))
    else:
        fields.append(Field("bias", w("column.bias"), [s.predicted - s.observed for s in result], w.outputs.change))
    table = Table("segments", fields, w("segments.title", len(result)), w("segments.how", len(result)))
    blocks: list[Block] = [table, *notes(sample_note(w, result.sample))]
    if with_chart:
        bars = [Bar(name, error, w.outputs.level(error)) for name, error in zip(names, there, strict=True)]
        bars.append(Bar(w("column.elsewhere"), elsewhere[0], w.outputs.level(elsewhere[0]), color=CONTEXT))
        blocks[0] = Exhibit(
            table.title, table.note, table, lambda: bar_chart(w, bars, heading, factor=w.outputs.change_factor)
        )
    return blocks


def _segment_sentence(w: Words, segment: Segment) -> str:
    there, elsewhere = map(w.outputs.level, segment.errors)
    key = f"summary.segment.{'mae' if w.task.kind == 'regression' else 'error_rate'}"
    return w(
        key, segment=conditions_text(w, segment.conditions), count=w.rows(segment.n), there=there, elsewhere=elsewhere
    )


def _bias_title(w: Words, result: Errors) -> str:
    table, by = result.table, result.by
    if not result.is_tested:
        return w("bias.title.unknown", feature=w.columns.name(by))
    sides = {side: table["biased"] == sign for side, sign in (("high", 1), ("low", -1))}
    places = {side: w.columns.where(by, list(table.index), chosen) for side, chosen in sides.items() if chosen.any()}
    kind = "confidence" if w.task.kind == "multiclass" and result.output is None else "level"
    if not places:
        return w("bias.title.none", feature=w.columns.name(by))
    overall = {1: "high", -1: "low"}.get(result.biased_overall)
    if overall in places:
        return w(f"bias.title.{kind}.{overall}.overall", where=places[overall])
    return w(f"bias.title.{kind}.{'both' if len(places) == 2 else next(iter(places))}", **places)


def _for_target(w: Words, output: int, title: str) -> str:
    is_one_of_several = w.task.kind == "regression" and len(w.task.outputs) > 1
    return f"{title} ({w.outputs.name(output)})" if is_one_of_several else title


def _table(w: Words, result: Errors) -> list[Field]:
    table, output = result.table, result.output or 0
    level, change = partial(w.outputs.level, output=output, unit=False), partial(w.outputs.change, output=output)
    loss = partial(w.fixed, decimals=decimals_for(*table["loss"], digits=2 + (table["loss"].max() >= 1)))
    is_confidence = w.task.kind == "multiclass" and result.output is None

    def interval(name: str, show: Callable[[float], str]) -> Field:
        ends = table[[f"{name}_low", f"{name}_high"]].to_numpy()
        heading = w(
            f"column.{name}-interval", unit=w("unit.points.short") if w.task.classes else w.outputs.change_unit(output)
        )
        return Field(f"{name}_interval", heading, ends, lambda pair: w.span(*map(show, pair)))

    fields = [
        Field(
            "value", w.columns.titled(result.by), [w.columns.value(result.by, key, unit=False) for key in table.index]
        ),
        Field("n", w("column.count"), table["n"], w.count),
        Field("observed", w("column.right" if is_confidence else "column.observed"), table["observed"], level),
        Field("predicted", w("column.confidence" if is_confidence else "column.predicted"), table["predicted"], level),
        Field("bias", w("column.bias"), table["bias"], change),
        interval("bias", change),
    ]
    if w.task.kind == "regression":
        return [*fields, *(Field(name, w.metrics.name(name), table[name], level) for name in ("mae", "rmse"))]
    fields += [Field("loss", w.metrics.name("log_loss"), table["loss"], loss), interval("loss", loss)]
    if w.task.kind == "multiclass":
        return [*fields, Field("error_rate", w("column.error_rate"), table["error_rate"], w.percent)]
    fields += [Field(name, w(f"column.{name}"), table[name], w.count) for name in ("misses", "false_alarms")]
    return [*fields, Field("cost", w("column.cost"), table["cost"], w.exact)] if w.problem.costs else fields
