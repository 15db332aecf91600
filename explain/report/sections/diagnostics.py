"""How did training go?"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from explain.evaluation.metrics import main_metric
from explain.explanation.diagnostics import Diagnostics
from explain.explanation.training_curves import OutOfBag
from explain.figures.bars import Bar, bar_chart
from explain.figures.style import CONTEXT, MODEL, SERIES
from explain.figures.training import Line, StepAxis, curve_chart
from explain.report.blocks import Block, Exhibit, Field, Table, notes
from explain.report.sections.shared import MOST_CLASSES, class_fields, not_shown, shown_cells
from explain.wording.language import decimals_for
from explain.wording.settings import setting_name, setting_text, setting_value
from explain.wording.words import Words

_LISTED_STEPS = 11
_MOST_TABLE_ROWS = 12
_TUNING_RESULTS = ("score", "score_std", "rank", "chosen")


def diagnostic_blocks(w: Words, result: Diagnostics) -> list[Block]:
    blocks: list[Block] = []
    if result.pruning is not None and len(result.pruning) > 1:
        blocks += _pruning(w, result.pruning)
    if result.out_of_bag is not None:
        blocks += _out_of_bag(w, result.out_of_bag)
    if result.stages is not None and len(result.stages) > 1:
        blocks.append(_stages(w, result.stages, result.best_stage))
    if result.tuning is not None and result.tuning["score"].notna().any():
        blocks += _tuning(w, result.tuning, result.scorer or "")
    if result.impurity is not None:
        blocks.append(_impurity(w, result.impurity))
    return blocks


def missing_diagnostics(w: Words, result: Diagnostics) -> list[Block]:
    """What the training rows would add."""
    absent = {"tree": result.pruning is None, "forest": result.out_of_bag is None}.get(result.family)
    return notes(w(f"diagnostics.needs.{result.family}") if absent else None)


def _listed(count: int, *also: int, most: int = _LISTED_STEPS) -> list[int]:
    return sorted({*np.linspace(0, count - 1, most).round().astype(int).tolist(), *also})


def _pruning(w: Words, table: pd.DataFrame) -> list[Block]:
    chosen, last = int(table["chosen"].argmax()), len(table) - 1
    splits = table["splits"].to_numpy(dtype=float)

    def fields(rows: Iterable[int]) -> list[Field]:
        part = table.iloc[list(rows)]
        marks = [
            w("pruning.chosen") if row == chosen else w("pruning.own") if row == last else "" for row in part.index
        ]
        errors = ("relative_error", "cv_error", "cv_std_error")
        return [
            Field("cp", w("column.cp"), part["cp"], lambda cp: w.fixed(cp, max(3, decimals_for(cp, digits=2)))),
            Field("splits", w("column.splits"), part["splits"], w.count),
            *(Field(name, w(f"column.{name}"), part[name], partial(w.fixed, decimals=3)) for name in errors),
            Field("mark", w("column.remark"), marks),
        ]

    listed = _listed(len(table), chosen, most=100)
    steps = StepAxis(
        w("column.splits"),
        splits,
        listed,
        splits[chosen],
        f"{w('pruning.chosen')}: {w.count(splits[chosen])}",
        last_label="" if chosen == last else w.count(splits[last]),
    )
    lines = [
        Line(w("line.cross-validated"), table["cv_error"].to_numpy(), MODEL, margin=table["cv_std_error"].to_numpy()),
        Line(w("line.train"), table["relative_error"].to_numpy(), CONTEXT, "--"),
    ]
    key = "pruning.title.same" if chosen == last else "pruning.title"
    title = w(key, int(splits[chosen]), own=w.count(splits[last]))
    draw = partial(curve_chart, w, steps, lines, w("pruning.axis"))
    shown = sorted({*range(min(_MOST_TABLE_ROWS - 2, last)), chosen, last})
    return [
        Exhibit(title, w("pruning.how"), Table("pruning", fields(listed)), draw),
        Table(
            "pruning_first", fields(shown), w("pruning.table"), not_shown(w, "subtrees", len(shown), len(table)) or ""
        ),
    ]


def _out_of_bag(w: Words, result: OutOfBag) -> list[Block]:
    is_share = result.confusion is not None
    show = partial(w.percent, decimals=2 if result.error < 0.02 else 1) if is_share else w.number
    trees, errors = result.curve.index.to_numpy(dtype=float), result.curve["error"].to_numpy()
    listed, heading = _listed(len(trees)), w("oob.axis") if is_share else w.metrics.name(main_metric(w.task))
    fields = [
        Field("trees", w("votes.axis.trees"), trees[listed], w.count),
        Field("error", heading, errors[listed], show),
    ]
    title = w(f"oob.title.{'classes' if is_share else 'values'}", result.n_trees, error=show(result.error))
    steps = StepAxis(
        w("votes.axis.trees"), trees, listed, last_label=f"{w.count(result.n_trees)}: {show(result.error)}"
    )
    draw = partial(curve_chart, w, steps, [Line("", errors, MODEL)], heading, percent=is_share)
    blocks: list[Block] = [Exhibit(title, w("oob.how"), Table("out_of_bag", fields), draw)]
    if result.confusion is not None:
        shown = [1, 0] if w.task.kind == "binary" else w.problem.main_outputs(MOST_CLASSES - 1)
        fields = class_fields(w, shown_cells(w, result.confusion.to_numpy()[:, :-1]), shown)
        fields.append(Field("error", w("column.error_rate"), result.confusion["error"].iloc[shown], show))
        blocks.append(
            Table("out_of_bag_confusion", fields, w("oob.confusion"), w("confusion.how.classes"), look="matrix")
        )
    return blocks


def _stages(w: Words, table: pd.DataFrame, best: int | None) -> Exhibit:
    heading = w.metrics.name(w.task.loss_name)
    looks = {"train": (CONTEXT, "--"), "validation": (SERIES[1][0], ":"), "judged": (MODEL, "-")}
    lines = [Line(w(f"line.{name}"), table[name].to_numpy(), *looks[name]) for name in map(str, table.columns)]
    listed = _listed(len(table), *([best - 1] if best else []))
    steps = StepAxis(
        w("stages.axis.round"),
        table.index.to_numpy(dtype=float),
        listed,
        best,
        w("stages.best", best=w.count(best or 0), total=w.count(len(table))),
    )
    fields = [Field("stage", steps.name, table.index[listed], w.count)]
    fields += [Field(str(name), w(f"line.{name}"), table[name].iloc[listed], w.number) for name in table.columns]
    title = w("stages.loss.title.training")
    if best is not None:
        key = "stages.loss.title.falling" if best > 0.95 * len(table) else "stages.loss.title"
        title = w(key, best=w.count(best), total=w.count(len(table)))
    return Exhibit(title, w("stages.loss.how"), Table("stages", fields), partial(curve_chart, w, steps, lines, heading))


def _tuning(w: Words, table: pd.DataFrame, scorer: str) -> list[Block]:
    settings = [name for name in table.columns if name not in _TUNING_RESULTS]
    varied = [name for name in settings if table[name].astype(str).nunique() > 1] or settings
    names = table[varied].apply(
        lambda row: ", ".join(setting_text(w, str(k), v) for k, v in row.items() if not _is_unset(v)), axis=1
    )
    ranked = table.assign(name=names).dropna(subset="score").sort_values("rank", kind="stable")
    score = w("tuning.score", scorer=setting_value(w, scorer))
    show = partial(w.fixed, decimals=decimals_for(*ranked["score"], digits=4))

    def fields(part: pd.DataFrame) -> list[Field]:
        return [
            Field("rank", w("column.rank"), part["rank"], w.count),
            Field("settings", w("appendix.term.settings"), part["name"]),
            Field("score", score, part["score"], show),
            Field("score_std", w("column.spread"), part["score_std"], show),
        ]

    # One varied setting makes a curve along it; several are shown best first.
    drawn = ranked.sort_index() if len(varied) == 1 else ranked.head(200)
    labels = [setting_value(w, value) for value in drawn[varied[0]]] if len(varied) == 1 else []
    x = np.arange(1.0, len(drawn) + 1)
    axis = setting_name(w, varied[0]) if labels else w("tuning.axis")
    steps = StepAxis(axis, x, range(len(x)), x[int(drawn["chosen"].argmax())], w("tuning.chosen"), labels)
    line = Line("", drawn["score"].to_numpy(), MODEL, "-" if labels else "", drawn["score_std"].to_numpy())
    title = w("tuning.title", len(table), settings=names[table["chosen"]].iloc[0])
    best = ranked.head(_MOST_TABLE_ROWS // 2)
    return [
        Exhibit(title, w("tuning.how"), Table("tuning", fields(drawn)), partial(curve_chart, w, steps, [line], score)),
        Table("tuning_best", fields(best), w("tuning.table"), not_shown(w, "candidates", len(best), len(table)) or ""),
    ]


def _is_unset(setting: object) -> bool:
    """A candidate from another grid has NaN for it; None is a real setting."""
    return isinstance(setting, float) and np.isnan(setting)


def _impurity(w: Words, shares: "pd.Series[float]") -> Exhibit:
    shown = shares[shares > 0].head(8)
    bars = [Bar(w.columns.name(str(name)), share, w.percent(share)) for name, share in shown.items()]
    axis = w("impurity.axis", criterion=setting_text(w, "criterion", shares.name))
    fields = [Field("feature", w("column.feature"), [bar.name for bar in bars]), Field("share", axis, shown, w.percent)]
    title = w("impurity.title", feature=bars[0].name, share=bars[0].text)
    draw = partial(bar_chart, w, bars, axis, caution=True, factor=100)
    return Exhibit(title, w("impurity.how"), Table("impurity", fields), draw)
