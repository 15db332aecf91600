"""Requirements and gaps between groups in words."""

from explain.evaluation.fairness import ProtectedColumn
from explain.evaluation.metrics import METRICS, metrics_of
from explain.evaluation.practice import BesidePractice
from explain.evaluation.requirements import JudgedRequirement
from explain.inputs.bins import Rest
from explain.inputs.requirements import Requirement
from explain.wording.words import Words

_RELATIONS = {">=": "at-least", ">": "over", "<=": "at-most", "<": "under"}


def limit_text(w: Words, requirement: Requirement) -> str:
    is_share = (METRICS | metrics_of(w.problem))[requirement.metric].form == "share"
    limit = w("number.percent", number=w.exact(100 * requirement.limit, 12)) if is_share else w.exact(requirement.limit)
    return w(f"require.limit.{_RELATIONS[requirement.relation]}", limit=limit)


def requirement_text(w: Words, entry: JudgedRequirement) -> str:
    """The limit, and the figure that it was held against."""
    metric, figure = entry.requirement.metric, entry.figure
    known = "absent" if entry.status == "not-judged" else "interval" if figure.low < figure.high else "value"
    return w(
        f"require.entry.{known}",
        metric=w.metrics.name(metric),
        limit=limit_text(w, entry.requirement),
        value=w.metrics.value(metric, figure.value),
        interval=w.metrics.interval(metric, figure),
    )


def group_name(w: Words, column: ProtectedColumn, position: int) -> str:
    key = column.keys[position]
    if key is Rest.OTHER and column.pooled:
        return w("fairness.pooled", values=w.join((w.columns.value(column.name, v) for v in column.pooled), most=2))
    return w.columns.value(column.name, key)


def group_figure(w: Words, measure: str, value: float, output: int) -> str:
    return w.outputs.change(value, output) if measure == "bias" else w.outputs.level(value, output)


def gap_sentence(w: Words, column: ProtectedColumn, measure: str, output: int) -> str:
    """The two groups that differ most surely on a measure."""
    fields = {"column": w.columns.name(column.name), "output": w.outputs.quoted(output)}
    for side, position in zip(("high", "low"), column.unequal[measure], strict=True):
        fields[side] = group_figure(w, measure, column.figures[measure][position].value, output)
        fields[f"{side}_group"] = w("noun.quoted", name=group_name(w, column, position))
    subject = "chosen" if measure == "selection_rate" and w.task.kind == "multiclass" else measure
    what = w(f"fairness.subject.{subject}", output=fields["output"], unit=w.outputs.change_unit(output))
    return w("fairness.gap", what=what, **fields)


def practice_figure(w: Words, found: BesidePractice, side: str) -> str:
    pair = found.figures[found.metric]
    return w.metrics.value(found.metric, getattr(pair, side), like=pair.model)


def practice_sentence(w: Words, found: BesidePractice) -> str:
    """The verdict, and the figures behind it."""
    pair, sentences = found.figures[found.metric], [w(f"practice.verdict.{found.verdict}")]
    if found.verdict != "untested":
        gap = w.metrics.interval(found.metric, pair.difference, like=pair.model, signed=True)
        figures = {side: practice_figure(w, found, side) for side in ("model", "baseline")}
        sentences.append(w("practice.figures", metric=w.metrics.name(found.metric), interval=gap, **figures))
    if found.n_left_out:
        sentences.append(w("practice.left-out", count=w.rows(found.n_left_out)))
    return " ".join(sentences)
