"""Does it work?"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.checks.conclusions.performance import PerformanceConclusions, Reach
from explain.evaluation.baselines import Baseline, Baselines
from explain.evaluation.metrics import listed_metrics, main_metric
from explain.evaluation.performance import Performance
from explain.figures.bars import Bar, bar_chart
from explain.figures.style import CONTEXT, MODEL_PALE
from explain.report.blocks import Block, Chapter, Exhibit, Field, Paragraph, Table, notes
from explain.report.sections.curves import curve_blocks
from explain.report.sections.practice import practice_blocks, practice_sentences
from explain.report.sections.shared import MOST_CLASSES, class_fields, not_shown, shown_cells
from explain.wording.findings import measure
from explain.wording.words import Words

_MOST_CLASS_ROWS = 50


def performance_section(w: Words, found: PerformanceConclusions) -> Chapter:
    result = found.performance
    curves, unshown = curve_blocks(w, found.curves, found.ratios)
    if len(w.task.outputs) > MOST_CLASSES and w.task.classes:
        unshown.append(_confusion(w, result, w.problem.main_outputs(MOST_CLASSES)))
    blocks = [*performance_blocks(w, result), *baseline_blocks(w, found.baselines), *curves]
    data = {
        "metrics": dict(result.metrics),
        "intervals": dict(result.intervals),
        "confusion": None if result.confusion is None else result.confusion.to_numpy(),
        "counts": None if result.counts is None else result.counts.to_numpy(),
        "n_rows": result.n_rows,
        "out_of_bag": result.out_of_bag,
    }
    return Chapter("performance", w("section.performance"), blocks, data, unshown=unshown)


def performance_blocks(w: Words, result: Performance) -> list[Block]:
    blocks: list[Block] = [Paragraph(w("performance.out-of-bag"))] if result.out_of_bag else []
    if w.task.kind == "binary":
        blocks.append(_two_by_two(w, _cells(w, result)))
    blocks.append(_metrics(w, result))
    if result.by_output is None:
        return blocks
    table = result.by_output.reset_index(drop=True)
    if not w.task.own_loss:
        table = table.sort_values("sensitivity" if w.task.classes else "r2", kind="stable")
    by_output = _by_output(w, table)
    if not w.task.classes:
        return [*blocks, by_output]
    if len(table) <= MOST_CLASSES:
        return [*blocks, by_output, _confusion(w, result, list(table.index))]
    # A matrix of so many classes cannot be read, so each class gets its commonest mistake.
    fields = [*by_output.fields, *_taken_for(w, _cells(w, result), list(table.index[:_MOST_CLASS_ROWS]))]
    return [*blocks, replace(by_output, fields=fields, note=f"{w('confusion.how.taken-for')} {by_output.note}".strip())]


def baseline_blocks(w: Words, result: Baselines) -> list[Block]:
    entries = sorted(result.baselines, key=lambda entry: entry.figure.value)
    names = [w("baseline.model"), *(baseline_name(w, entry) for entry in entries)]
    figures = [result.model, *(entry.figure for entry in entries)]
    show = partial(baseline_figure, w, result)

    bars = [
        Bar(name, figure.value, show(figure.value), figure.low, figure.high, CONTEXT if position else MODEL_PALE)
        for position, (name, figure) in enumerate(zip(names, figures, strict=True))
    ]
    gaps = [w.span(*(show(end, signed=True) for end in (e.difference.low, e.difference.high))) for e in entries]
    axis = w.metrics.name(main_metric(w.task))
    table = Table(
        "baselines",
        [
            Field("name", w("column.approach"), names),
            Field("figure", axis, figures, lambda figure: show(figure.value)),
            Field("difference", w("column.model-minus"), [None, *(e.difference for e in entries)], texts=["", *gaps]),
        ],
    )
    rival = entries[0]
    title = w(f"baseline.title.{rival.verdict}", rival=rival_name(w, rival))
    gap = w("baseline.gap", rival=rival_name(w, rival), gap=show(rival.difference.value, signed=True), interval=gaps[0])
    origin = w("baseline.from-training" if result.from_training else "baseline.from-folds")
    exhibit = Exhibit(title, w("baseline.how"), table, lambda: bar_chart(w, bars, axis))
    return [
        *practice_blocks(w, result.practice),
        exhibit,
        *notes(gap if np.isfinite(rival.difference.low) else None, origin),
    ]


def baseline_figure(w: Words, result: Baselines, value: float, *, signed: bool = False) -> str:
    like = result.model.value or result.best_constant.figure.value
    number = w.metrics.value(main_metric(w.task), value, like=like, signed=signed)
    return number if signed else w.metrics.money(number)


def baseline_name(w: Words, baseline: Baseline) -> str:
    return w(f"baseline.{baseline.kind}", features=w.columns.names(baseline.features))


def rival_name(w: Words, baseline: Baseline) -> str:
    return w(f"baseline.{baseline.kind}.inline", features=w.columns.names(baseline.features))


def baseline_sentences(w: Words, result: Baselines) -> list[str]:
    """The model beside today's practice, the best constant choice, and the look-up table."""
    constant, table = result.best_constant, result.table
    own, other = (baseline_figure(w, result, figure.value) for figure in (result.model, constant.figure))
    sentences = [w(f"summary.baseline.{measure(w)}", model=own, baseline=other, rival=rival_name(w, constant))]
    if table is not None:
        figure = baseline_figure(w, result, table.figure.value)
        sentences.append(w(f"beside-table.{table.verdict}", features=w.columns.names(table.features), figure=figure))
    return [*practice_sentences(w, result.practice), *sentences]


def decisions_sentence(w: Words, result: Performance, reach: Reach | None) -> str:
    """How a two-class model's decisions turned out; with a capacity, what it reaches beside chance."""
    (_, false_alarms), (misses, caught) = _cells(w, result)
    if reach is not None:
        return w(
            "reach.weighted" if w.problem.is_weighted else "reach.counted",
            flagged=w.rows(reach.n_flagged),
            reached=w.count(reach.n_reached),
            total=w.rows(reach.n_positive),
            share=w.percent(reach.share.value),
            interval=w.span(w.percent(reach.share.low), w.percent(reach.share.high)),
            chance=w.percent(reach.chance),
            by_chance=w.count(reach.chance * reach.n_positive),
        )
    mistakes = {"misses": _cell_text(w, "misses", misses), "alarms": _cell_text(w, "false-alarms", false_alarms)}
    if w.problem.is_weighted:
        return w(
            "summary.shares",
            flagged=w.percent(caught + false_alarms),
            misses=w.percent(misses),
            alarms=w.percent(false_alarms),
        )
    return w("summary.counts", count=w.rows(result.n_rows), flagged=w.count(caught + false_alarms), **mistakes)


def _cells(w: Words, result: Performance) -> Floats:
    """The confusion matrix as readers see it: counts, or shares of all the weight."""
    return shown_cells(w, np.asarray(result.confusion if w.problem.is_weighted else result.counts))


def _cell_text(w: Words, name: str, cell: float) -> str:
    if w.problem.is_weighted:
        return w(f"confusion.share.{name}", share=w.percent(cell))
    return w(f"confusion.{name}", int(cell))


def _two_by_two(w: Words, cells: Floats) -> Table:
    (cleared, false_alarms), (misses, caught) = cells
    fields = [Field("observed", w("column.observed-outcome"), [w.outputs.outcome(1), w.outputs.outcome(0)])]
    for key, column in (
        ("flagged", {"caught": caught, "false-alarms": false_alarms}),
        ("not_flagged", {"misses": misses, "cleared": cleared}),
    ):
        texts = [_cell_text(w, name, cell) for name, cell in column.items()]
        fields.append(Field(key, w(f"column.{key}"), column.values(), texts=texts))
    show = w.percent if w.problem.is_weighted else w.count
    fields.append(Field("total", w("column.total"), [caught + misses, cleared + false_alarms], show))
    note = w("confusion.how", threshold=w.exact_percent(w.problem.threshold.value if w.problem.threshold else 0.5))
    if w.problem.is_weighted:
        title = w(
            "confusion.title.weighted", caught=show(caught), total=show(caught + misses), alarms=show(false_alarms)
        )
        return Table("confusion", fields, title, f"{note} {w('confusion.how.weighted')}")
    alarms = _cell_text(w, "false-alarms", false_alarms)
    return Table(
        "confusion",
        fields,
        w("confusion.title", caught=show(caught), total=w.rows(caught + misses), alarms=alarms),
        note,
    )


def _taken_for(w: Words, counts: Floats, shown: list[int]) -> list[Field]:
    wrong = (counts - np.diag(counts.diagonal()))[shown]
    names = [w.outputs.name(int(row.argmax())) if row.any() else "" for row in wrong]
    heading, show = w("column.taken-for.count"), w.percent if w.problem.is_weighted else w.count
    return [
        Field("taken_for", w("column.taken-for"), names),
        Field("taken_for_count", heading, wrong.max(axis=1), show),
    ]


def _confusion(w: Words, result: Performance, shown: list[int]) -> Table:
    counts = _cells(w, result)
    fields = class_fields(w, counts, shown)
    wrong = counts - np.diag(counts.diagonal())
    observed, decided = np.unravel_index(wrong.argmax(), wrong.shape)
    title = w("confusion.title.none")
    if wrong.any():
        names = {"observed": w.outputs.quoted(int(observed)), "decided": w.outputs.quoted(int(decided))}
        title = w(
            "confusion.title.classes", count=(w.percent if w.problem.is_weighted else w.rows)(wrong.max()), **names
        )
    note = " ".join(
        filter(
            None,
            [
                w("confusion.how.classes"),
                (w.problem.is_weighted and w("confusion.how.weighted")) or None,
                not_shown(w, "classes", len(shown), len(counts)),
            ],
        )
    )
    return Table("confusion", fields, title, note, look="matrix")


def _metrics(w: Words, result: Performance) -> Table:
    names = listed_metrics(w.problem)
    estimates = [result.intervals[name] for name in names]
    pairs = list(zip(names, estimates, strict=True))
    # A bias may lie next to zero, where its own digits would be noise.
    like = {"bias": result.metrics.get("mae")}
    fields = [
        Field("metric", w("column.measure"), map(w.metrics.name, names)),
        Field(
            "value",
            w("column.value"),
            [e.value for e in estimates],
            texts=[w.metrics.value(n, e.value, like=like.get(n)) for n, e in pairs],
        ),
        Field(
            "interval",
            w("column.interval"),
            estimates,
            texts=[w.metrics.interval(n, e, like=like.get(n)) for n, e in pairs],
        ),
        Field("meaning", w("column.meaning"), map(w.metrics.meaning, names)),
    ]
    note = [w("metrics.how")]
    note += [w("metrics.weighted")] if w.problem.is_weighted else []
    note += [w("metrics.several-targets")] if w.task.kind == "regression" and len(w.task.outputs) > 1 else []
    if rough := [name for name in names if name in result.rough]:
        note.append(w("metrics.rough", metrics=w.join(map(w.metrics.name, rough))))
    return Table("metrics", fields, w("metrics.title"), " ".join(note))


def _by_output(w: Words, table: pd.DataFrame) -> Table:
    is_classes = w.task.kind == "multiclass"
    if not is_classes:
        table = table[[name for name in (w.task.own_loss, "rmse", "mae", "r2") if name in listed_metrics(w.problem)]]
    total, table = len(table), table.head(_MOST_CLASS_ROWS)
    fields = [Field("name", w("column.class" if is_classes else "column.target"), map(w.outputs.name, table.index))]
    for name in map(str, table.columns):
        if name == "n":
            fields.append(Field("n", w.nouns["Rows"], table[name], w.count))
        else:
            fields.append(
                Field(name, w.metrics.name(name), table[name], texts=[w.metrics.value(name, v) for v in table[name]])
            )
    what = "classes" if is_classes else "targets"
    return Table(
        "by_output",
        fields,
        w(f"by-output.title.{'plain' if w.task.own_loss else what}"),
        not_shown(w, what, len(table), total) or "",
    )
