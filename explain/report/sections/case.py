"""One prediction, end to end."""

from bisect import bisect
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from explain.explanation.cases import Case
from explain.explanation.counterfactuals import Counterfactual
from explain.explanation.pooling import PooledModel
from explain.explanation.trace import Input, Trace
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Chapter, Fact, Facts, Field, Paragraph, Table, Tiles, notes
from explain.report.sections.linked import linked_note, tied_note
from explain.report.sections.rules import rule_outcome
from explain.report.sections.shared import MOST_FEATURES, convention_notes, estimate_note, not_shown, threshold_source
from explain.report.sections.tree_path import path_blocks
from explain.report.sections.waterfall import shown_level, waterfall_exhibit
from explain.wording.conditions import conditions_text
from explain.wording.language import decimals_for, printable
from explain.wording.words import Words

_MOST_PREPARED = 12
_PREPARED_LETTERS = 300
_MOST_CONDITIONS = 8
_MOST_REASONS = 4


def cases_section(w: Words, traces: Sequence[Trace]) -> Chapter | None:
    """The first case in full, and any others in brief."""
    if not traces:
        return None
    blocks: list[Block] = []
    data = []
    for number, result in enumerate(traces):
        words = w if result.case.kind == "typical" else Words(w.problem, w.lang)
        blocks.append(Paragraph(case_name(words, result.case), "heading"))
        blocks += case_blocks(words, result, brief=number > 0, suffix=f"_{number}")
        data.append(case_data(words, result))
    return Chapter("cases", w("section.cases"), blocks, {"cases": data})


def case_name(w: Words, case: Case) -> str:
    which = ", ".join(f"{w.columns.name(name)} {w.columns.value(name, value)}" for name, value in case.selector.items())
    return w(f"case.name.{case.kind}", which=which or w("case.label", label=printable(case.frame.index[0])))


def case_blocks(w: Words, result: Trace, *, brief: bool = False, suffix: str = "") -> list[Block]:
    blocks: list[Block] = [Paragraph(w("case.constructed"))] if result.case.kind == "typical" else []
    blocks += notes(w("pooled.case") if isinstance(result.shap.model, PooledModel) else None)
    blocks += [case_tiles(w, result), *case_cautions(w, result)]
    blocks.append(waterfall_exhibit(w, result, f"waterfall{suffix}", brief=brief))
    return blocks + case_details(w, result, brief=brief, suffix=suffix)


def case_details(w: Words, result: Trace, *, brief: bool = False, suffix: str = "") -> list[Block]:
    """What follows the waterfall."""
    blocks = notes(w("case.trained-on") if result.was_trained_on else None)
    if brief:
        return [*blocks, Facts([*_reasons(w, result), *_changes(w, result, most=2)], is_small=True)]
    facts = [_decision(w, result)] if w.task.classes or len(w.task.outputs) > 1 else []
    facts += [*_reasons(w, result), *_changes(w, result), _rule(w, result), *_similar(w, result)]
    blocks += [Facts(facts), _inputs(w, result, suffix), *_prepared(w, result), *path_blocks(w, result, suffix)]
    return blocks + notes(
        linked_note(w) if not suffix else None,
        estimate_note(w, result.shap.model),
        *convention_notes(w, result.shap.model),
        w("case.fingerprints", **result.fingerprints),
    )


def case_cautions(w: Words, result: Trace) -> list[Block]:
    """What a reader must know before the prediction is believed: the edits, and values that the model never saw."""
    values = {entry.feature: entry.value for entry in result.inputs}
    edits = [
        w(
            "case.edit",
            feature=w.columns.name(name),
            old=w.columns.value(name, old),
            new=w.columns.value(name, values[name]),
        )
        for name, old in result.case.replaced.items()
    ]
    facts = [Fact(w("case.term.edits"), [w("case.edits", edits=w.join(edits, most=MOST_FEATURES))])] if edits else []
    if outside := [entry.feature for entry in result.inputs if entry.is_outside]:
        text = w("case.outside", len(outside), features=w.columns.names(outside))
        facts.append(Fact(w("case.term.outside"), [text], is_serious=True))
    if result.case.broken:
        text = w("linked.broken", features=w.columns.names(result.case.broken))
        facts.append(Fact(w("linked.term"), [text], is_serious=True))
    return [Facts(facts)] if facts else []


def case_tiles(w: Words, result: Trace) -> Tiles:
    tiles = [
        (
            shown_level(w, result, result.prediction),
            w(f"tile.{w.outputs.level_kind}", output=w.outputs.quoted(result.output)),
        )
    ]
    if result.threshold is not None:
        tiles.append((w.exact_percent(result.threshold), w("tile.threshold")))
    if result.decision is not None:
        tiles.append((w.outputs.decision(result.decision), w("tile.decision")))
    if result.case.kind == "typical":
        return Tiles(tiles)
    if result.truth is None:
        return Tiles([*tiles, (w("tile.unknown"), w("tile.observed"))])
    if result.decision is None:
        error = w.outputs.change(result.prediction - result.observed, result.output)
        return Tiles(
            [*tiles, (w.outputs.level(result.observed, result.output), w("tile.observed")), (error, w("tile.error"))]
        )
    observed = int(w.task.observed_class(result.truth))
    verdict = "right" if observed == result.decision else "wrong"
    if w.task.kind == "binary" and verdict == "wrong":
        verdict = "miss" if observed else "false-alarm"
    meaning = w(f"tile.observed.{verdict}")
    if result.cost is not None:
        meaning = w("tile.observed.cost", verdict=meaning, cost=w.metrics.money(w.exact(result.cost)))
    return Tiles([*tiles, (w.outputs.outcome(observed), meaning)])


def case_data(w: Words, result: Trace) -> dict[str, Any]:
    """A constructed case gives its inputs only as readers see them."""
    is_real = not w.discreet
    raw = np.atleast_3d(result.shap.values)[0, :, result.output]
    names = ("prediction", "threshold", "flagged", "observed", "cost", "start", "search_is_complete", "fixed")
    return {
        "kind": result.case.kind,
        "output": w.task.outputs[result.output],
        **{name: getattr(result, name) for name in names},
        "decision": None if result.decision is None else w.outputs.decision(result.decision),
        "inputs": {e.feature: e.value if is_real else w.columns.value(e.feature, e.value) for e in result.inputs},
        "outside_training_range": [entry.feature for entry in result.inputs if entry.is_outside],
        "replaced_inputs": result.case.replaced,
        "contributions": result.contributions.to_dict(),
        "direction": result.direction,
        "reasons": list(result.reasons.index[:_MOST_REASONS]),
        "raw": {
            "scale": result.shap.scale,
            "exact": result.shap.exact,
            "base_value": np.atleast_1d(result.shap.base_values[0])[result.output],
            "contributions": dict(zip(result.shap.features, raw, strict=True)),
        },
        "counterfactuals": [
            {"changes": found.changes if is_real else _changes_text(w, found), "prediction": found.prediction}
            for found in (result.counterfactuals if is_real else result.printed_counterfactuals)
        ],
        "fingerprints": result.fingerprints,
    }


def _decision(w: Words, result: Trace) -> Fact:
    prediction = shown_level(w, result, result.prediction)
    if result.threshold is not None:
        key = "case.decision.flagged" if result.flagged else "case.decision.passed"
        text = f"{w(key, prediction=prediction, threshold=w.exact_percent(result.threshold))} {threshold_source(w)}"
    else:
        ranked = np.argsort(-result.scores, kind="stable") if w.task.classes else np.arange(len(result.scores))
        levels = w.join(f"{w.outputs.quoted(int(k))} {w.outputs.level(result.scores[k], int(k))}" for k in ranked[:3])
        text = w(f"case.decision.{w.task.kind}", levels=levels)
    return Fact(w("case.term.decision" if w.task.classes else "case.term.prediction"), [text])


def _reasons(w: Words, result: Trace) -> list[Fact]:
    """Only where a direction was chosen: otherwise the waterfall says it all."""
    if result.direction == "both":
        return []
    values, reasons = {entry.feature: entry.value for entry in result.inputs}, result.reasons.iloc[:_MOST_REASONS]
    named = w.join(
        w("reasons.entry", feature=w.columns.name(name), value=w.columns.value(name, values[name], digits=4))
        for name in reasons.index
    )
    side = "none" if reasons.empty else "up" if reasons.iloc[0] > 0 else "down"
    return [
        Fact(w("reasons.term"), [w(f"reasons.{side}", reasons=named, subject=w.outputs.level_phrase(result.output))])
    ]


def _changes(w: Words, result: Trace, most: int = 3) -> list[Fact]:
    if result.decision is None:
        return []
    texts = [
        w(
            f"case.change.{'class' if w.task.kind == 'multiclass' else 'flag' if found.decision else 'pass'}",
            changes=_changes_text(w, found),
            prediction=w.percent(found.prediction, w.outputs.decimals_apart(found.prediction)),
            output=w.outputs.quoted(found.decision if w.task.kind == "multiclass" else 0),
        )
        for found in result.printed_counterfactuals[:most]
    ]
    closing = [
        w("case.changes.caution")
        if texts
        else w(f"case.changes.{'none' if result.search_is_complete else 'none-found'}")
    ]
    closing += [w("case.changes.fixed", features=w.columns.names(result.fixed))] if result.fixed else []
    closing += filter(None, [tied_note(w, "changes")])
    return [Fact(w("case.term.changes"), [*texts, " ".join(closing)])]


def _changes_text(w: Words, found: Counterfactual) -> str:
    return w.join(
        w("case.change.part", feature=w.columns.name(name), value=w.columns.in_full(name, value))
        for name, value in found.changes.items()
    )


def _rule(w: Words, result: Trace) -> Fact:
    if result.rule is None:
        return Fact(w("case.term.rule"), [w("case.rule.none")])
    rule = result.rules[result.rule]
    text = w(
        "case.rule",
        number=result.rule + 1,
        when=conditions_text(w, rule.conditions, most=_MOST_CONDITIONS),
        then=rule_outcome(w, rule),
    )
    if w.discreet and result.rules.kind == "leaves" and (rule.n_train or rule.n) < SMALLEST_SHOWN:
        text = w("case.rule.small")
    differs = rule.decision is not None and rule.decision != result.decision
    return Fact(w("case.term.rule"), [f"{text} {w('case.rule.differs')}" if differs else text])


def _similar(w: Words, result: Trace) -> list[Fact]:
    similar = result.similar
    if similar is None:
        return []
    mean = similar.observed[result.output]
    figures = {"count": w.rows(similar.n), "output": w.outputs.quoted(result.output)}
    if w.task.kind == "regression":
        text = w("case.similar.values", mean=w.outputs.level(mean, result.output), **figures)
    else:
        text = w("case.similar.classes", round(mean * similar.n), **figures)
    return [Fact(w("case.term.similar"), [text])]


def _inputs(w: Words, result: Trace, suffix: str) -> Table:
    rank = {name: place for place, name in enumerate(result.contributions.index)}
    entries = sorted(result.inputs, key=lambda entry: (not entry.is_outside, rank[entry.feature]))[:MOST_FEATURES]
    entries.sort(key=lambda entry: rank[entry.feature])
    fields = [
        Field("feature", w("column.input"), [w.columns.name(entry.feature) for entry in entries]),
        Field(
            "value",
            w("column.value"),
            [_value(w, result, entry) for entry in entries],
            numbers=[w.columns.amount(entry.feature, entry.value) for entry in entries],
        ),
        Field("place", w(f"column.place.{result.placed_among}"), [_place(w, e) for e in entries]),
    ]
    names, hidden = [entry.feature for entry in entries], not_shown(w, "inputs", len(entries), len(result.inputs))
    raw, scale = [], None
    if result.shap.is_rescaled:
        exact = result.frame()["raw_contribution"][names]
        heading = w("column.raw", unit=w(f"scale.{result.shap.scale}.unit"))
        raw = [Field("raw", heading, exact, partial(w.fixed, decimals=decimals_for(*exact), signed=True))]
        base = np.atleast_1d(result.shap.base_values[0])[result.output]
        scale = w("inputs.raw", scale=w(f"scale.{result.shap.scale}"), base=w.number(base))
    if len(w.task.classes) > 2:
        # An input can raise a class's own raw score and still lower its probability, by raising another's more.
        heading = w("inputs.contribution", unit=w.outputs.change_unit(result.output))
        decimals = w.outputs.decimals_apart(result.prediction, result.output)
        show = partial(w.fixed, decimals=decimals, signed=True)
        moves = Field("contribution", heading, result.contributions[names], lambda move: show(100 * move))
        return Table(f"inputs{suffix}", [*fields, moves], w("inputs.title"), hidden or "", unshown=raw)
    return Table(f"inputs{suffix}", [*fields, *raw], w("inputs.title"), " ".join(filter(None, [scale, hidden])))


def _value(w: Words, result: Trace, entry: Input) -> str:
    shown = w.columns.value(entry.feature, entry.value)
    return w("inputs.edited", value=shown) if entry.feature in result.case.replaced else shown


def _place(w: Words, entry: Input) -> str:
    if entry.is_outside:
        return w("place.outside")
    if np.isnan(entry.share_below):
        return w("place.alike", share=w.percent(entry.share_alike))
    return w("place.above", share=w.percent(entry.share_below))


def _prepared(w: Words, result: Trace) -> list[Block]:
    table = None if w.discreet else result.prepared()
    if table is None:
        return []
    cells = [(str(name), value) for name, value in table.iloc[0].items() if isinstance(value, str) or value != 0]
    written = (w.exact(float(v), 4) if isinstance(v, int | float | np.number) else printable(v) for _, v in cells)
    shown = [f"{printable(name)} = {text}" for (name, _), text in zip(cells[:_MOST_PREPARED], written, strict=False)]
    shown = shown[: max(1, bisect(list(accumulate(map(len, shown))), _PREPARED_LETTERS))]
    text = w("case.prepared", table.shape[1], values="; ".join(shown) or "0")
    rest = not_shown(w, "inputs", len(shown), len(cells))
    return [Facts([Fact(w("case.term.prepared"), [" ".join(filter(None, [text, rest]))])], is_small=True)]
