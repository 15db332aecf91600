"""One row's way through the model: a tree's path, a forest's votes, or boosting's stages."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from explain.arrays import Floats
from explain.explanation.rules import PathStep, TreeView
from explain.explanation.trace import Trace
from explain.figures.case import stages_chart, votes_chart
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Exhibit, Field, Table, notes
from explain.report.sections.rules import tree_blocks
from explain.report.sections.shared import not_shown
from explain.wording.conditions import question_text
from explain.wording.language import NO_FIGURE
from explain.wording.trees import prediction_text
from explain.wording.words import Words

_DRAWN = 3
"""The depth of a trace's tree."""
_MOST_QUESTIONS = 9


def path_blocks(w: Words, result: Trace, suffix: str) -> list[Block]:
    if result.tree is not None:
        return _path(w, result, result.tree, suffix)
    if result.votes is not None:
        return [_votes(w, result, result.votes, suffix)]
    return [] if result.stages is None or len(result.stages) < 2 else [_stages(w, result, result.stages, suffix)]


def _path(w: Words, result: Trace, view: TreeView, suffix: str) -> list[Block]:
    """The first questions as a drawing, and the others as a table."""
    steps = result.path
    shown = [step for step in steps if not w.discreet or step.n >= SMALLEST_SHOWN][: _DRAWN + _MOST_QUESTIONS]
    first = _steps_table(w, shown[:_DRAWN], steps, f"path{suffix}", w("path.title"))
    rest = [_steps_table(w, shown[_DRAWN:], steps, f"questions{suffix}", w("path.rest"))] if shown[_DRAWN:] else []
    hidden = not_shown(w, "questions", max(_DRAWN, len(shown)), len(steps))
    return [*tree_blocks(w, view, view.path(result.case.frame), first), *rest, *notes(hidden)]


def _steps_table(w: Words, steps: list[PathStep], whole: Sequence[PathStep], key: str, title: str) -> Table:
    fields = [
        Field("question", w("column.question"), [question_text(w, step.question) for step in steps]),
        Field("answer", w("column.answer"), [w("value.yes" if step.answer else "value.no") for step in steps]),
        Field("n", w("column.rows-left"), [step.n for step in steps], w.count),
        Field("prediction", w("column.so-far"), [_so_far(w, step, whole) for step in steps]),
    ]
    return Table(key, fields, title)


def _so_far(w: Words, step: PathStep, path: Sequence[PathStep]) -> str:
    """Less the rules below it, and perhaps another step's, a mean must not come down to a few rows' own."""
    others = [0, *(other.n_in_small_leaves for other in path if other.n >= SMALLEST_SHOWN)]
    is_close = any(0 < abs(step.n_in_small_leaves - other) < SMALLEST_SHOWN for other in others)
    return NO_FIGURE if w.discreet and w.task.kind == "regression" and is_close else prediction_text(w, step.prediction)


def _votes(w: Words, result: Trace, votes: Floats, suffix: str) -> Exhibit:
    is_share = w.task.kind != "regression"
    counts, edges = np.histogram(votes.clip(0, 1) if is_share else votes, 20, (0, 1) if is_share else None)
    middle = np.quantile(votes, [0.1, 0.9])
    if w.discreet and not is_share and np.ptp(votes) > 0:
        # One tree's vote can be one row's outcome, so only the ends of round bands are given.
        step = 10.0 ** np.floor(np.log10(np.ptp(votes) / 3))
        edges = step * np.arange(np.floor(votes.min() / step), np.floor(votes.max() / step) + 2)
        counts = np.histogram(votes.clip(edges[0], edges[-1]), edges)[0]
        middle = step * (np.floor(middle / step) + np.arange(2))
    levels = [w.outputs.level(edge, result.output) for edge in edges]
    low, high = (w.outputs.level(end, result.output) for end in middle)
    title = w("votes.title.alike", level=low) if low == high else w("votes.title", low=low, high=high)
    heading = w("votes.label", range=low if low == high else w.span(low, high))
    if result.threshold is not None:
        tally = {"count": w.count(int((votes >= result.threshold).sum())), "total": w.count(len(votes))}
        title = w("votes.title.threshold", **tally)
        heading = w("votes.label.threshold", threshold=w.exact_percent(result.threshold), **tally)
    fields = [
        Field("band", w("column.predicted"), map(w.span, levels, levels[1:])),
        Field("trees", w("votes.axis.trees"), counts, w.count),
    ]
    draw = partial(votes_chart, w, result, edges.tolist(), counts.tolist(), heading)
    return Exhibit(title, w("votes.how"), Table(f"votes{suffix}", fields), draw)


def _stages(w: Words, result: Trace, stages: Floats, suffix: str) -> Exhibit:
    listed = np.unique(np.linspace(1, len(stages), 11).round().astype(int))
    fields = [
        Field("round", w("stages.axis.round"), listed.tolist(), w.count),
        Field(
            "prediction", w("column.predicted"), stages[listed - 1], lambda value: w.outputs.level(value, result.output)
        ),
    ]
    start, end = (w.outputs.level(stages[position], result.output) for position in (0, -1))
    title = w("stages.title", len(stages), start=start, end=end)
    return Exhibit(
        title,
        w("stages.how"),
        Table(f"stages{suffix}", fields),
        lambda: stages_chart(w, result, stages.tolist(), listed.tolist()),
    )
