"""One result by itself, in the blocks that a report would give it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from explain.checks.conclusions.performance import curve_conclusions
from explain.checks.finding import SEVERITIES, Finding
from explain.checks.run import Checks
from explain.evaluation.actual_expected import ActualOverExpected
from explain.evaluation.baselines import Baselines
from explain.evaluation.changes import Changes
from explain.evaluation.comparison import Comparison
from explain.evaluation.errors import Errors
from explain.evaluation.fairness import Fairness
from explain.evaluation.lift import Lift
from explain.evaluation.over_time import OverTime
from explain.evaluation.performance import Performance
from explain.evaluation.requirements import Requirements
from explain.evaluation.slices import Slices
from explain.explanation.diagnostics import Diagnostics
from explain.explanation.folds import Folds
from explain.explanation.importance import PermutationImportance
from explain.explanation.interactions import Interactions
from explain.explanation.monotonicity import Monotonicity
from explain.explanation.profiles import Profile
from explain.explanation.rules import Rules, TreeView
from explain.explanation.shap_values import Shap
from explain.explanation.stability import Stability
from explain.explanation.trace import Trace
from explain.figures.bars import Bar, bar_chart
from explain.figures.chart import Chart
from explain.figures.style import FULL, chart_style
from explain.figures.tree import render, tree_graph
from explain.output import PathLike, output_format, write_atomically
from explain.report.assembly import case_report
from explain.report.blocks import Block, Exhibit, Paragraph, notes, unpaired
from explain.report.pages import fill
from explain.report.plain_text import plain_text
from explain.report.sections.appendix import check_blocks
from explain.report.sections.case import case_blocks
from explain.report.sections.changes import change_blocks
from explain.report.sections.comparison import verdict_blocks
from explain.report.sections.curves import curve_blocks
from explain.report.sections.diagnostics import diagnostic_blocks
from explain.report.sections.errors import error_blocks
from explain.report.sections.fairness import fairness_blocks
from explain.report.sections.faults import period_blocks, segment_blocks
from explain.report.sections.folds import fold_blocks
from explain.report.sections.importance import interaction_blocks, permutation_blocks, shap_blocks
from explain.report.sections.lift import lift_blocks, ratios_exhibit
from explain.report.sections.performance import baseline_blocks, performance_blocks
from explain.report.sections.profiles import profile_blocks
from explain.report.sections.requirements import monotonicity_blocks, requirement_blocks
from explain.report.sections.rules import coverage_exhibit, rule_blocks, tree_blocks
from explain.report.sections.stability import stability_blocks
from explain.wording.findings import finding_text
from explain.wording.trees import tree_listing
from explain.wording.words import Words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTEBOOK_LEAVES = 60
_BLOCKS: dict[type, Callable[[Words, Any], list[Block]]] = {
    ActualOverExpected: lambda w, result: [ratios_exhibit(w, result)],
    Baselines: baseline_blocks,
    Changes: change_blocks,
    Checks: check_blocks,
    Comparison: verdict_blocks,
    Diagnostics: lambda w, result: diagnostic_blocks(w, result) or [Paragraph(w("diagnostics.none"))],
    Errors: error_blocks,
    Fairness: fairness_blocks,
    Finding: lambda w, result: [Paragraph(finding_text(w, result))],
    Folds: fold_blocks,
    Interactions: interaction_blocks,
    Lift: lift_blocks,
    Monotonicity: monotonicity_blocks,
    OverTime: period_blocks,
    Performance: lambda w, result: [
        *performance_blocks(w, result),
        *chain(*curve_blocks(w, curve_conclusions(result.predictions))),
    ],
    PermutationImportance: permutation_blocks,
    Profile: lambda w, result: [*profile_blocks(w, result), *notes(w("profile.caution"))],
    Requirements: requirement_blocks,
    Rules: lambda w, result: rule_blocks(w, result, _NOTEBOOK_LEAVES),
    Shap: shap_blocks,
    Slices: segment_blocks,
    Stability: stability_blocks,
    Trace: lambda w, result: [*case_blocks(w, result), *notes(w.statement)],
    TreeView: tree_blocks,
}


def result_html(w: Words, result: Any) -> str:
    # Several outputs share one notebook page, so their ids must differ.
    return fill("notebook.html", blocks=_BLOCKS[type(result)](w, result), say=w, id_prefix=f"f{token_hex(4)}-")


def result_plot(w: Words, result: Any) -> "Figure":
    """The result's first figure under its title; where it has none, what there is to say."""
    # Pages need no axes, whose modules take a tenth of a second to import.
    from explain.figures.plotting import chart_figure, picture_figure

    if isinstance(result, TreeView):
        return picture_figure(render(tree_graph(w, result), "png"))
    blocks = [coverage_exhibit(w, result)] if isinstance(result, Rules) else _BLOCKS[type(result)](w, result)
    exhibit = next((block for block in unpaired(blocks) if isinstance(block, Exhibit)), None)
    with chart_style():
        if isinstance(result, Checks) and result:
            bars = [Bar(f.code, 1 + SEVERITIES.index(f.severity), w(f"severity.{f.severity}")) for f in result]
            ranked = bar_chart(w, bars, "")
            ranked.panels[0].x = replace(ranked.panels[0].x, marks=(), labels=())
            return chart_figure(ranked, w("appendix.checks"))
        if exhibit is not None and isinstance(chart := exhibit.make(), Chart):
            return chart_figure(chart, exhibit.title)
        return chart_figure(Chart(w, FULL, 4), plain_text(blocks[:1]))


def result_text(w: Words, result: Any) -> str:
    match result:
        case TreeView():
            return tree_listing(w, result)
        case Rules():
            return plain_text(rule_blocks(w, result))
        case Trace():
            return case_report(result, lang=w.lang).text()
        case Slices():
            return plain_text(segment_blocks(w, result, with_chart=False))
    return plain_text(_BLOCKS[type(result)](w, result))


def save_tree(w: Words, result: Any, path: PathLike) -> Path:
    """Draw a tree to a file."""
    file_format = output_format(path, ("svg", "png", "pdf", "dot"))
    return write_atomically(path, render(tree_graph(w, result), file_format))
