"""Does it work?"""

from functools import partial

import numpy as np
import pandas as pd

from explain.arrays import Ints
from explain.checks.conclusions.performance import PerformanceConclusions
from explain.evaluation.baselines import Baseline, Baselines
from explain.evaluation.metrics import METRICS
from explain.evaluation.performance import Performance
from explain.figures.bars import Bar, bar_chart
from explain.figures.style import CONTEXT, MODEL_PALE
from explain.report.blocks import Block, Exhibit, Field, Paragraph, Section, Table, notes
from explain.report.sections.curves import curve_blocks
from explain.report.sections.shared import MOST_CLASSES, class_fields, not_shown
from explain.wording.findings import measure
from explain.wording.words import Words

_MOST_CLASS_ROWS = 15


def performance_section(w: Words, found: PerformanceConclusions) -> Section:
    result = found.performance
    blocks = [*performance_blocks(w, result), *baseline_blocks(w, found.baselines), *curve_blocks(w, found.curves)]
    data = {
        "metrics": dict(result.metrics),
        "intervals": dict(result.intervals),
        "confusion": None if result.confusion is None else result.confusion.to_numpy(),
        "n_rows": result.n_rows,
        "out_of_bag": result.out_of_bag,
    }
    return Section("performance", w("section.performance"), blocks, data)


def performance_blocks(w: Words, result: Performance) -> list[Block]:
    blocks: list[Block] = [Paragraph(w("performance.out-of-bag"))] if result.out_of_bag else []
    if result.confusion is not None:
        counts = result.confusion.to_numpy()
        blocks.append(_two_by_two(w, counts) if w.task.kind == "binary" else _class_by_class(w, counts))
    blocks.append(_metrics(w, result))
    if result.by_output is not None:
        blocks.append(_by_output(w, result.by_output.reset_index(drop=True)))
    return blocks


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
    axis = w.metrics.name("rmse" if w.task.kind == "regression" else "cost_per_100")
    table = Table(
        "baselines",
        [
            Field("name", w("column.approach"), names),
            Field("figure", axis, figures, lambda figure: show(figure.value)),
            Field("difference", w("column.model-minus"), [None, *(e.difference for e in entries)], texts=["", *gaps]),
        ],
    )
    rival = entries[0]
    verdict = {-1: "better", 0: "level", 1: "worse"}[rival.sign]
    title = w(
        f"baseline.title.{verdict if result.is_tested else 'unknown'}",
        rival=rival_name(w, rival),
    )
    gap = w("baseline.gap", rival=rival_name(w, rival), gap=show(rival.difference.value, signed=True), interval=gaps[0])
    origin = w("baseline.from-training" if result.from_training else "baseline.from-folds")
    exhibit = Exhibit(title, w("baseline.how"), table, lambda: bar_chart(w, bars, axis))
    return [exhibit, *notes(gap if np.isfinite(rival.difference.low) else None, origin)]


def baseline_figure(w: Words, result: Baselines, value: float, *, signed: bool = False) -> str:
    metric = "rmse" if w.task.kind == "regression" else "cost_per_100"
    return w.metrics.value(metric, value, like=result.model.value or result.best_constant.figure.value, signed=signed)


def baseline_name(w: Words, baseline: Baseline) -> str:
    return w(f"baseline.{baseline.kind}", features=w.columns.names(baseline.features))


def rival_name(w: Words, baseline: Baseline) -> str:
    return w(f"baseline.{baseline.kind}.inline", features=w.columns.names(baseline.features))


def baseline_sentences(w: Words, result: Baselines) -> list[str]:
    """The model beside the best constant choice, and beside the look-up table."""
    constant, table = result.best_constant, result.table
    own, other = (baseline_figure(w, result, figure.value) for figure in (result.model, constant.figure))
    sentences = [w(f"summary.baseline.{measure(w)}", model=own, baseline=other, rival=rival_name(w, constant))]
    if table is not None:
        verdict = "close" if result.is_table_close else {-1: "better", 0: "level", 1: "worse"}[table.sign]
        figure = baseline_figure(w, result, table.figure.value)
        sentences.append(w(f"summary.table.{verdict}", features=w.columns.names(table.features), figure=figure))
    return sentences


def _two_by_two(w: Words, counts: Ints) -> Table:
    (cleared, false_alarms), (misses, caught) = counts
    fields = [Field("observed", w("column.observed-outcome"), [w.outputs.outcome(1), w.outputs.outcome(0)])]
    for key, cells in (
        ("flagged", {"caught": caught, "false-alarms": false_alarms}),
        ("not_flagged", {"misses": misses, "cleared": cleared}),
    ):
        texts = [w(f"confusion.{name}", int(n)) for name, n in cells.items()]
        fields.append(Field(key, w(f"column.{key}"), cells.values(), texts=texts))
    fields.append(Field("total", w("column.total"), [caught + misses, cleared + false_alarms], w.count))
    title = w(
        "confusion.title",
        caught=w.count(caught),
        total=w.rows(caught + misses),
        alarms=w("confusion.false-alarms", int(false_alarms)),
    )
    threshold = w.exact_percent(w.problem.threshold.value if w.problem.threshold else 0.5)
    return Table("confusion", fields, title, w("confusion.how", threshold=threshold))


def _class_by_class(w: Words, counts: Ints) -> Table:
    shown = w.problem.main_outputs(MOST_CLASSES)
    fields = class_fields(w, counts, shown)
    wrong = counts - np.diag(counts.diagonal())
    observed, decided = np.unravel_index(wrong.argmax(), wrong.shape)
    title = w("confusion.title.none")
    if wrong.any():
        names = {"observed": w.outputs.quoted(int(observed)), "decided": w.outputs.quoted(int(decided))}
        title = w("confusion.title.classes", count=w.rows(int(wrong.max())), **names)
    note = " ".join(filter(None, [w("confusion.how.classes"), not_shown(w, "classes", len(shown), len(counts))]))
    return Table("confusion", fields, title, note)


def _metrics(w: Words, result: Performance) -> Table:
    names = sorted(result.metrics, key=lambda name: not METRICS[name].is_plain)
    estimates = [result.intervals[name] for name in names]
    meanings = [w(f"meaning.{'errors_per_100' if n == 'cost_per_100' and not w.problem.costs else n}") for n in names]
    pairs = list(zip(names, estimates, strict=True))
    fields = [
        Field("metric", w("column.measure"), map(w.metrics.name, names)),
        Field(
            "value",
            w("column.value"),
            [e.value for e in estimates],
            texts=[w.metrics.value(n, e.value) for n, e in pairs],
        ),
        Field("interval", w("column.interval"), estimates, texts=[w.metrics.interval(n, e) for n, e in pairs]),
        Field("meaning", w("column.meaning"), meanings),
    ]
    several = w("metrics.several-targets") if w.task.kind == "regression" and len(w.task.outputs) > 1 else ""
    return Table("metrics", fields, w("metrics.title"), f"{w('metrics.how')} {several}".strip())


def _by_output(w: Words, table: pd.DataFrame) -> Table:
    is_classes = w.task.kind == "multiclass"
    table = table.sort_values("sensitivity" if is_classes else "r2", kind="stable")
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
    return Table("by_output", fields, w(f"by-output.title.{what}"), not_shown(w, what, len(table), total) or "")
