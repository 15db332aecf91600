"""What a cross-validation adds to a report."""

from dataclasses import replace
from functools import partial

from explain.checks.conclusions.record import Record
from explain.evaluation.metrics import listed_metrics
from explain.explanation.folds import Folds
from explain.figures.bars import Bar, bar_chart
from explain.report.blocks import Block, Chapter, Exhibit, Field, Table, notes
from explain.report.sections.importance import loss_axis
from explain.report.sections.shared import MOST_FEATURES, cross_validation_note
from explain.wording.language import decimals_for
from explain.wording.words import Words


def with_folds(w: Words, section: Chapter, result: Folds | None, record: Record) -> Chapter:
    """A section with what differs when each fold has its own model. `result` is None where folds are too small."""
    blocks: list[Block] = []
    data = dict(section.data)
    if section.key == "performance":
        blocks = notes(cross_validation_note(w, record))
        if result is not None:
            blocks.append(_metrics(w, result))
            data["folds"] = result.frame().reset_index().to_dict("records")
    elif section.key == "importance" and result is not None:
        blocks = [_importance(w, result)]
    elif section.key in ("profiles", "rules"):
        blocks = notes(w(f"folds.{section.key}"))
    return replace(section, blocks=[*section.blocks, *blocks], data=data)


def fold_blocks(w: Words, result: Folds) -> list[Block]:
    return [_metrics(w, result), _importance(w, result)]


def _metrics(w: Words, result: Folds) -> Table:
    table = result.frame().dropna(subset=["value", "mean"])
    names = [name for name in listed_metrics(w.problem) if name in table.index]
    fields = [Field("metric", w("folds.column.metric"), [w.metrics.name(name) for name in names])]
    for key in ("value", "mean", "min", "max"):
        texts = [w.metrics.value(name, table[key][name], like=table["value"][name]) for name in names]
        fields.append(Field(key, w(f"folds.column.{key}"), texts))
    return Table("fold_metrics", fields, w("folds.metrics.title", len(result.metrics)), w("folds.metrics.how"))


def _importance(w: Words, result: Folds) -> Exhibit:
    overall = result.overall_importance.head(MOST_FEATURES)
    low, high = result.importance[overall.index].agg(["min", "max"]).to_numpy()
    show = partial(w.fixed, decimals=decimals_for(*overall))
    names = list(map(w.columns.name, overall.index))
    bars = [Bar(name, value, show(value), *ends) for name, value, *ends in zip(names, overall, low, high, strict=True)]
    fields = [Field("feature", w("column.feature"), names), Field("importance", loss_axis(w), overall, show)]
    fields += [Field("min", w("folds.column.min"), low, show), Field("max", w("folds.column.max"), high, show)]
    n_first = int(
        (result.importance.max(axis=1) == result.importance.iloc[:, 0]).mul(result.importance.iloc[:, 0] > 0).sum()
    )
    title = w("folds.importance.title", len(result.importance), feature=names[0], first=w.count(n_first))
    draw = partial(bar_chart, w, bars, loss_axis(w), caution=True)
    return Exhibit(title, w("folds.importance.how"), Table("fold_importance", fields), draw)
