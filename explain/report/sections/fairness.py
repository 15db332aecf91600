"""Does it treat groups alike?"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from explain.checks.run import Checks
from explain.evaluation.fairness import Fairness, ProtectedColumn
from explain.evaluation.resampling import Estimate
from explain.figures.bars import Bar, bar_chart
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Chapter, Exhibit, Field, Paragraph, Table, notes
from explain.wording.sign_off import gap_sentence, group_figure, group_name
from explain.wording.words import Words

_MOST_GROUPS = 12
_MOST_PROXIES = 5


def fairness_section(w: Words, results: Sequence[Fairness]) -> Chapter:
    """One result for each class or target that is measured."""
    blocks: list[Block] = [Paragraph(w("fairness.no-clearance"))]
    for number, result in enumerate(results):
        for position, column in enumerate(result.columns):
            name = w.columns.name(column.name)
            key = "fairness.heading.of" if len(w.task.outputs) > 1 else "fairness.heading"
            blocks.append(Paragraph(w(key, column=name, output=w.outputs.quoted(result.output)), "heading"))
            blocks += [] if number else [Paragraph(_stand_ins(w, column))]
            blocks += _column_blocks(w, column, result.output, f"{number}_{position}")
    blocks += notes(w("fairness.how" if w.problem.has_outcomes else "fairness.how.no-outcomes"))
    return Chapter("fairness", w("section.fairness"), blocks, {"proxies": results[0].proxies})


def fairness_blocks(w: Words, result: Fairness) -> list[Block]:
    return list(fairness_section(w, [result]).blocks)


def group_sentences(w: Words, results: Sequence[Fairness], checks: Checks) -> list[str]:
    """For page one."""
    found = [finding.evidence for finding in checks if finding.code == "unequal-by-group"]
    sentences = [gap_sentence(w, entry["column"], entry["measure"], entry["output"]) for entry in found[:2]]
    others = [column for column in results[0].columns if column.name not in [entry["column"].name for entry in found]]
    rest = {
        "more": [entry["column"].name for entry in found[2:]],
        "none": [column.name for column in others if column.is_tested],
        "untested": [column.name for column in others if not column.is_tested],
    }
    sentences += [w(f"fairness.summary.{key}", columns=w.columns.names(names)) for key, names in rest.items() if names]
    return [" ".join([*sentences, w("fairness.summary.no-clearance")])]


def _stand_ins(w: Words, column: ProtectedColumn) -> str:
    name = w.columns.names([column.name])
    found = [f"{w.columns.names([feature])} ({w.fixed(strength, 2)})" for feature, strength in column.proxies.items()]
    reads = w("fairness.is-input" if column.is_input else "fairness.not-input", column=name)
    if not found:
        return f"{reads} {w('fairness.no-proxies' if column.is_tested else 'fairness.proxies-untested')}"
    return f"{reads} {w('fairness.proxies', len(found), features=w.join(found, most=_MOST_PROXIES))}"


def _column_blocks(w: Words, column: ProtectedColumn, output: int, suffix: str) -> list[Block]:
    shown = sorted(np.argsort(-column.n, kind="stable")[:_MOST_GROUPS].tolist())
    names = [group_name(w, column, position) for position in shown]
    groups = [
        Field("group", w.columns.name(column.name), names),
        Field("n", w.nouns["Rows"], column.n[shown], w.count),
    ]

    def figures(measure: str, *, with_interval: bool = False) -> Field:
        show = partial(group_figure, w, measure, output=output)
        estimates = [column.figures[measure][position] for position in shown]
        write = partial(_with_interval, w, show) if with_interval else lambda estimate: show(estimate.value)
        return Field(measure, w(f"fairness.measure.{measure}"), estimates, write)

    lead = next(iter(column.unequal or column.gaps))
    drawn = figures(lead, with_interval=True)
    bars = [
        Bar(name, e.value, group_figure(w, lead, e.value, output), e.low, e.high)
        for name, e in zip(names, drawn.values, strict=True)
        if not np.isnan(e.value)
    ]
    title = w("fairness.title.none" if column.is_tested else "fairness.title.untested", column=groups[0].heading)
    unit = "%" if w.task.classes and lead != "bias" else w.outputs.change_unit(output)
    axis = w("fairness.axis", measure=drawn.heading, unit=unit)
    exhibit = Exhibit(
        gap_sentence(w, column, lead, output) if column.unequal else title,
        w("fairness.chart.how"),
        Table(f"lead_{suffix}", [*groups, drawn]),
        lambda: bar_chart(w, bars, axis, factor=w.outputs.change_factor),
    )
    remarks = [w("fairness.hidden", SMALLEST_SHOWN)] if column.is_hidden.any() else []
    remarks += [w("fairness.more-groups", len(column.n) - len(shown))] if len(shown) < len(column.n) else []
    by_group = Table(f"groups_{suffix}", [*groups, *map(figures, column.figures)], note=" ".join(remarks))
    return [exhibit, by_group, _gaps(w, column, output, suffix)]


def _gaps(w: Words, column: ProtectedColumn, output: int, suffix: str) -> Table:
    gaps, unit = column.gaps.values(), w.outputs.change_unit(output)
    difference = partial(_with_interval, w, partial(w.outputs.change, output=output, signed=False))
    fields = [
        Field("measure", w("column.measure"), [w(f"fairness.measure.{measure}") for measure in column.gaps]),
        Field("difference", w("fairness.column.difference", unit=unit), [g.difference for g in gaps], difference),
        Field(
            "ratio",
            w("fairness.column.ratio"),
            [g.ratio for g in gaps],
            partial(_with_interval, w, lambda v: w.fixed(v, 2)),
        ),
        Field("verdict", w("fairness.column.verdict"), [w(f"fairness.verdict.{gap.verdict}") for gap in gaps]),
    ]
    return Table(f"gaps_{suffix}", fields)


def _with_interval(w: Words, show: Callable[[float], str], figure: Estimate) -> str:
    if np.isnan(figure.low):
        return show(figure.value)
    return f"{show(figure.value)} ({w.span(show(figure.low), show(figure.high))})"
