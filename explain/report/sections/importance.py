"""What does it rely on?"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.checks.conclusions.importance import ImportanceConclusions
from explain.explanation.importance import PermutationImportance
from explain.explanation.interactions import Interactions
from explain.explanation.shap_values import Shap
from explain.figures.bars import Bar, bar_chart, bar_columns
from explain.figures.beeswarm import MOST_DOTS, shap_chart
from explain.report.blocks import Block, Chapter, Exhibit, Field, Paragraph, Table, notes
from explain.report.sections.linked import linked_note, tied_note
from explain.report.sections.shared import MOST_FEATURES, convention_notes, estimate_note, not_shown, sample_note
from explain.wording.findings import finding_text
from explain.wording.language import decimals_for
from explain.wording.words import Words

_MOST_PAIRS = 5
_MOST_SWARMS = 10


def importance_section(w: Words, found: ImportanceConclusions) -> Chapter:
    values, pairs = found.shap, found.interactions
    blocks: list[Block] = [*notes(linked_note(w))]
    data = {
        "linked": w.problem.columns.linkage.members,
        "tied": w.problem.columns.linkage.tied,
        "not_causal": w.statement,
        "shap": _records(values.frame()),
    }
    if found.permutation is not None:
        blocks += permutation_blocks(w, found.permutation)
        data["permutation"] = _records(found.permutation.frame())
    blocks += shap_blocks(w, values, n_classes=1)
    blocks += _agreement(w, found)
    blocks += notes(w("interactions.absent")) if pairs is None else interaction_blocks(w, pairs)
    return Chapter(
        "importance",
        w("section.importance"),
        blocks,
        {**data, "shap_scale": values.scale, "shap_exact": values.exact},
        unshown=shap_blocks(w, values) if w.task.kind == "multiclass" else (),
    )


def permutation_blocks(w: Words, result: PermutationImportance) -> list[Block]:
    table = result.table.head(MOST_FEATURES)
    show = partial(_loss_text, w, table["importance"].abs().max())
    tied = {name: len(w.problem.columns.linkage.tied_to(name)) for name in table.index}
    names = [
        w("linked.bar", n, feature=w.columns.name(name)) if n else w.columns.name(name) for name, n in tied.items()
    ]
    bars = importance_bars(names, table, show)
    axis = loss_axis(w)
    fields = [Field("feature", w("column.feature"), names), *_importance_fields(w, table, axis, show)]
    note = w("permutation.how", loss=show(result.baseline_loss))
    draw = partial(bar_chart, w, bars, axis, caution=True)
    exhibit = Exhibit(_permutation_title(w, result), note, Table("permutation", fields), draw)
    hidden = not_shown(w, "features", len(table), len(result.table))
    blocks = [exhibit, *notes(hidden, tied_note(w, "importance"), sample_note(w, result.bound.sample))]
    together = result.together()
    if len(together):
        fields = [
            Field(
                "features",
                w("column.related"),
                [w.columns.names(features, most=5) for features in together["features"]],
            ),
            Field("apart", w("column.apart"), together["apart"], show),
            *_importance_fields(w, together, w("column.together"), show),
        ]
        titles = [
            w(f"together.title.{verdict}", features=w.columns.names(features))
            for verdict in ("hidden", "inflated")
            for features in together["features"][together[verdict]]
        ]
        title = titles[0] if titles else w("together.title")
        blocks.append(Table("together", fields, title, f"{w('together.how')} {w('not-causal.short')}"))
    return blocks


def _loss_text(w: Words, largest: float, loss: float) -> str:
    """With the digits that suit the largest figure. Squared errors run to many, so those are given in millions."""
    if 1e7 <= largest < 1e15 and np.isfinite(loss):
        return w("number.millions", number=w.fixed(loss / 1e6, decimals_for(largest / 1e6)))
    return w.fixed(loss, decimals_for(largest))


def importance_bars(names: Iterable[str], table: pd.DataFrame, show: Callable[[float], str]) -> list[Bar]:
    figures = table[["importance", "low", "high"]].to_numpy()
    return [Bar(name, value, show(value), low, high) for name, (value, low, high) in zip(names, figures, strict=True)]


def loss_axis(w: Words) -> str:
    return w(f"permutation.axis.{'classes' if w.task.classes else w.task.own_loss or 'regression'}")


def shap_blocks(w: Words, result: Shap, *, n_classes: int = 2) -> list[Block]:
    sizes = np.average(np.abs(result.effects), axis=0, weights=result.weight)
    outputs = w.problem.main_outputs(n_classes if w.task.kind == "multiclass" else 3)
    most = _MOST_SWARMS if len(w.task.outputs) == 1 else 8
    blocks: list[Block] = [_by_class(w, result, sizes)] if w.task.kind == "multiclass" else []
    blocks += [_shap_exhibit(w, result, sizes[:, output], output, most) for output in outputs]
    reference = (
        w("shap.reference.trees")
        if result.n_background is None
        else w("shap.reference.rows", count=w.rows(result.n_background))
    )
    return blocks + notes(
        reference,
        w("shap.rescaled", scale=w(f"scale.{result.scale}"), unit=w.outputs.change_unit())
        if result.is_rescaled
        else None,
        estimate_note(w, result.model),
        *convention_notes(w, result.model),
        not_shown(w, "features", most, len(result.features)),
        not_shown(w, "swarms", len(outputs), len(w.task.outputs)),
        sample_note(w, result.sample),
        w("shap.dots", MOST_DOTS) if len(result.data) > MOST_DOTS else None,
    )


def interaction_blocks(w: Words, result: Interactions) -> list[Block]:
    pairs = result.frame().head(_MOST_PAIRS)
    if not len(pairs):
        return [Paragraph(w("interactions.none"))]
    is_probability = result.scale == "probability"
    strengths = pairs["strength"] * (100 if is_probability else 1)
    unit = w.outputs.change_unit() if is_probability or result.scale == "target" else w(f"scale.{result.scale}.unit")
    show = partial(w.fixed, decimals=decimals_for(*strengths, digits=2))
    names = [w.columns.names(pair) for pair in pairs[["first", "second"]].to_numpy()]
    bars = [Bar(name, strength, show(strength)) for name, strength in zip(names, strengths, strict=True)]
    axis = w("interactions.axis", unit=unit)
    table = Table("interactions", [Field("pair", w("column.pair"), names), Field("strength", axis, strengths, show)])
    note = w("interactions.how")
    if not is_probability and result.scale != "target":
        note += " " + w("interactions.scale", scale=w(f"scale.{result.scale}"))
    title = w("interactions.title" if result.has_clear_leader else "interactions.title.close", pair=names[0])
    draw = partial(bar_chart, w, bars, axis, caution=True)
    return [
        Exhibit(title, note, table, draw),
        *notes(
            sample_note(w, result.sample),
            w("interactions.among", count=w.count(len(result.among))) if result.among else None,
        ),
    ]


def _permutation_title(w: Words, result: PermutationImportance) -> str:
    if not result.is_tested:
        return w("permutation.title.unknown")
    proven, leaders = result.proven, result.leaders
    if not proven:
        return w("permutation.title.none")
    if len(leaders) == 1 and len(proven) > 1:
        return w("permutation.title.leader", feature=w.columns.name(leaders[0]), next=w.columns.names(proven[1:3]))
    return w("permutation.title.several", features=w.columns.names(leaders, most=3))


def _importance_fields(w: Words, table: pd.DataFrame, heading: str, show: Callable[[float], str]) -> list[Field]:
    ends = table[["low", "high"]].to_numpy()
    return [
        Field("importance", heading, table["importance"], show),
        Field("interval", w("column.interval"), ends, lambda pair: w.span(*map(show, pair))),
    ]


def _shap_exhibit(w: Words, result: Shap, sizes: Floats, output: int, most: int) -> Exhibit:
    order = np.argsort(-sizes, kind="stable")[:most]
    features = [result.features[position] for position in order]
    show = partial(w.outputs.change, output=output, signed=False)
    bars = [Bar(w.columns.name(name), size, show(size)) for name, size in zip(features, sizes[order], strict=True)]
    raw = np.average(np.abs(np.atleast_3d(result.values)[:, order, output]), axis=0, weights=result.weight)
    fields = [
        Field("feature", w("column.feature"), [bar.name for bar in bars]),
        Field("mean_size", w("shap.column.mean", unit=w.outputs.change_unit(output)), sizes[order], show),
    ]
    if result.is_rescaled:
        fields.append(Field("raw", w("shap.column.mean", unit=w(f"scale.{result.scale}.unit")), raw, w.number))
    subject = w.outputs.level_phrase(output)
    title = w("shap.title.none", subject=subject)
    if sizes.any():
        title = w(
            "shap.title", subject=subject, feature=bars[0].name, size=w.outputs.in_change_unit(bars[0].text, output)
        )
    note = w("shap.how", start=w.outputs.level(result.start[output], output))
    return Exhibit(title, note, Table(f"shap_{output}", fields), lambda: shap_chart(w, result, features, bars, output))


def _by_class(w: Words, result: Shap, sizes: Floats) -> Exhibit:
    classes, order = w.problem.main_outputs(5), np.argsort(-sizes.mean(axis=1), kind="stable")[:MOST_FEATURES]
    names = [w.columns.name(result.features[position]) for position in order]
    show = partial(w.outputs.change, signed=False)
    columns = [
        (w.outputs.name(k), [Bar(n, v, show(v)) for n, v in zip(names, sizes[order, k], strict=True)]) for k in classes
    ]
    fields = [Field("feature", w("column.feature"), names)]
    fields += [Field(f"class_{k}", w.outputs.name(k), sizes[order, k], show) for k in classes]
    axis = w("shap.column.mean", unit=w.outputs.change_unit())
    note = " ".join(filter(None, [w("shap.by-class.how"), not_shown(w, "classes", len(classes), sizes.shape[1])]))
    draw = partial(bar_columns, w, columns, axis, factor=100)
    return Exhibit(w("shap.by-class.title", feature=names[0]), note, Table("shap_by_class", fields), draw)


def _agreement(w: Words, found: ImportanceConclusions) -> list[Block]:
    if found.disagreements or found.firsts is None:
        return [Paragraph(finding_text(w, finding)) for finding in found.disagreements[:2]]
    by_shap, by_loss = found.firsts
    key = "agreement.same" if by_shap == by_loss else "agreement.differs"
    return [Paragraph(w(key, shap=w.columns.name(by_shap), permutation=w.columns.name(by_loss)))]


def _records(table: pd.DataFrame) -> object:
    return table.reset_index().to_dict("records")
