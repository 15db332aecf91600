"""Where does it fail?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from explain.checks.conclusions.errors import ErrorConclusions
from explain.evaluation.deviations import can_be_tested
from explain.evaluation.errors import Errors
from explain.figures.by_feature import bias_chart, mistakes_chart
from explain.report.blocks import Block, Chapter, Exhibit, Field, Paragraph, Table, notes
from explain.report.sections.faults import fault_sentence, levels_exhibit, nothing_found, period_blocks, segment_blocks
from explain.wording.conditions import conditions_text
from explain.wording.language import decimals_for
from explain.wording.words import Words

_BIAS_KEYS = ("value", "n", "observed", "predicted", "bias", "bias_interval")
_MOST_ON_PAGE_ONE = 3


def errors_section(w: Words, found: ErrorConclusions) -> Chapter:
    results, first = found.errors, found.errors[0]
    gaps = [_gaps(w, result, found.overall if result is first else 0) for result in results]
    hard = [_hard_cases(w, result) for result in results]
    unshown = [hard[0].table]
    hard[0] = replace(hard[0], table=_by_value(w, first))
    if found.split is not None:
        names = {"feature": w.columns.name(first.by), "split": w.columns.name(found.split.split or "")}
        differs = found.split.table["in_fault"].any()
        if differs or not first.table["biased"].any():
            unshown.append(replace(gaps[0].table, title=gaps[0].title))
            title = _for_target(w, 0, w("bias.title.split", **names)) if differs else gaps[0].title
            gaps[0] = levels_exhibit(w, found.split, title, "split")
    blocks = [
        *map(Paragraph, overall_sentences(w, found)),
        *segment_blocks(w, found.slices),
        *gaps,
        *notes(_weak(w, first)),
    ]
    blocks += [*([] if found.over_time is None else period_blocks(w, found.over_time)), *hard]
    is_hidden = any(result.table["observed"].isna().any() for result in (first, found.split, found.over_time) if result)
    data = {
        "by": first.by,
        "values": first.table.reset_index(names="value").to_dict("records"),
        "weak_segments": [conditions_text(w, segment.conditions) for segment in found.faults],
        "searched": found.slices.searched,
        "detectable": found.slices.detectable,
    }
    return Chapter(
        "errors", w("section.errors"), blocks + notes(w("errors.hidden") if is_hidden else None), data, unshown=unshown
    )


def error_blocks(w: Words, result: Errors) -> list[Block]:
    if result.split is not None:
        names = {"feature": w.columns.name(result.by), "split": w.columns.name(result.split)}
        return [levels_exhibit(w, result, w("levels.title", **names), "split")]
    return [_hard_cases(w, result), _gaps(w, result), *notes(_weak(w, result)), _by_value(w, result)]


def weakness_sentences(w: Words, found: ErrorConclusions) -> list[str]:
    """For page one."""
    if found.faults:
        return [
            " ".join(
                [
                    *overall_sentences(w, found),
                    *(fault_sentence(w, fault) for fault in found.faults[:_MOST_ON_PAGE_ONE]),
                ]
            )
        ]
    sentences = [
        _for_target(w, r.output or 0, _bias_title(w, r, 0)) + "." for r in found.errors if r.table["biased"].any()
    ]
    sentences = sentences[:1] or list(filter(None, [_weak(w, found.errors[0])]))
    return [" ".join([*overall_sentences(w, found), *(sentences or [nothing_found(w, found.slices)])])]


def overall_sentences(w: Words, found: ErrorConclusions) -> list[str]:
    side = "high" if found.overall > 0 else "low"
    return [w(f"segments.overall.{side}")] if found.overall and len(w.task.outputs) == 1 else []


def _gaps(w: Words, result: Errors, overall: int = 0) -> Exhibit:
    output = result.output or 0
    title, key = _for_target(w, output, _bias_title(w, result, overall)), f"bias_{output}" if output else "bias"
    table = Table(key, [entry for entry in _table(w, result) if entry.key in _BIAS_KEYS])
    if "below" in result.table:
        exhibit = levels_exhibit(w, result, title, key)
        return replace(exhibit, table=Table(key, [*table.fields, *exhibit.table.fields[-2:]]))
    note = w("bias.how.confidence" if _is_confidence(w, result) else "bias.how")
    return Exhibit(title, note, table, lambda: bias_chart(w, result.by, result.table, output))


def _hard_cases(w: Words, result: Errors) -> Exhibit:
    by, table, output = result.by, result.table, result.output or 0
    if table["hard"].any():
        title = w("mistakes.title", where=w.columns.where(by, list(table.index), table["hard"], most=5))
    else:
        title = w("mistakes.title.none" if result.is_tested else "errors.title.unknown", feature=w.columns.name(by))
    title, fields = (
        _for_target(w, output, title),
        [entry for entry in _table(w, result) if entry.key not in _BIAS_KEYS[2:]],
    )
    numbers = Table(f"mistakes_{output}" if output else "mistakes", fields, title)
    return Exhibit(title, w(f"mistakes.how.{w.task.kind}"), numbers, lambda: mistakes_chart(w, by, table, output))


def _by_value(w: Words, result: Errors) -> Table:
    shown = [entry for entry in _table(w, result) if entry.key not in ("loss_interval", "bias")]
    return Table("by_value", shown, w("errors.table.title", feature=w.columns.name(result.by)), w("errors.table.how"))


def _weak(w: Words, result: Errors) -> str | None:
    table = result.table
    return (
        w("bias.weak", where=w.columns.where(result.by, list(table.index), table["weak"]))
        if table["weak"].any()
        else None
    )


def _bias_title(w: Words, result: Errors, overall: int) -> str:
    keys, sides = list(result.table.index), {"high": result.table["biased"] == 1, "low": result.table["biased"] == -1}
    places = {side: w.columns.where(result.by, keys, chosen) for side, chosen in sides.items() if chosen.any()}
    if not places:
        verdict = "unsuited" if not can_be_tested(w.task) else "none" if result.is_tested else "unknown"
        verdict = "confidence.none" if verdict == "none" and _is_confidence(w, result) else verdict
        return w(f"bias.title.{verdict}", feature=w.columns.name(result.by))
    kind = "confidence" if _is_confidence(w, result) else "level"
    side = {1: "high", -1: "low"}.get(overall)
    if side and (result.table["biased"] == overall).all():
        return w(f"bias.title.{kind}.{side}", **places)
    if side in places:
        return w(f"bias.title.{kind}.{side}.overall", where=places[side])
    return w(f"bias.title.{kind}.{'both' if len(places) == 2 else next(iter(places))}", **places)


def _is_confidence(w: Words, result: Errors) -> bool:
    return w.task.kind == "multiclass" and result.output is None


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
        names = ("mae",) if w.task.own_loss == "pinball" else ("mae", "rmse")
        return [*fields, *(Field(name, w.metrics.name(name), table[name], level) for name in names)]
    fields += [Field("loss", w.metrics.name("log_loss"), table["loss"], loss), interval("loss", loss)]
    if w.task.kind == "multiclass":
        return [*fields, Field("error_rate", w("column.error_rate"), table["error_rate"], w.percent)]
    fields += [Field(name, w(f"column.{name}"), table[name], w.count) for name in ("misses", "false_alarms")]
    return (
        [*fields, Field("cost", w("column.cost"), table["cost"], partial(w.exact, digits=7))]
        if w.problem.costs
        else fields
    )
