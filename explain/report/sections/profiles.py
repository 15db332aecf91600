"""How does the prediction move?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from explain.checks.conclusions.profiles import ProfileConclusions
from explain.explanation.pooling import PooledModel
from explain.explanation.profiles import Profile
from explain.figures.by_feature import Curves, profile_chart, profile_grid
from explain.figures.chart import Chart
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.sampling import spread_sample
from explain.report.blocks import Block, Chapter, Exhibit, Field, Table, notes
from explain.report.sections.linked import tied_note
from explain.report.sections.shared import not_shown, sample_note
from explain.wording.words import Words

_MOST_LINES = 4
_FAINT_CURVES = 60


def profiles_section(w: Words, found: ProfileConclusions | None) -> Chapter | None:
    if found is None:
        return None
    first, others, by = found.first, found.others, found.by
    blocks = profile_blocks(w, first)
    if others:
        blocks.append(_small_multiples(w, others))
    blocks += notes(
        None if by in w.problem.columns.features else w("profile.not-an-input", feature=w.columns.name(by)),
        w("profile.caution"),
        w("pooled.profiles") if any(isinstance(r.bound.model, PooledModel) for r in (first, *others)) else None,
        tied_note(w, "profile", [result.feature for result in others]),
        *(_hidden_categories(w, result) for result in (first, *others)),
        not_shown(w, "profiles", 1 + len(others), found.n_main_features),
        sample_note(w, first.bound.sample),
    )
    return Chapter("profiles", w("section.profiles"), blocks, {"feature": first.feature, "split": first.split})


def _hidden_categories(w: Words, result: Profile) -> str | None:
    column = w.problem.columns.describe(result.feature)
    hidden = len(column.values) - len(result.grid) if column.kind == "category" else 0
    return w("hidden.categories", hidden, feature=w.columns.name(result.feature)) if hidden else None


def profile_blocks(w: Words, result: Profile) -> list[Block]:
    if w.task.kind == "multiclass" and result.split is None:
        exhibit = _exhibit(w, result, None)
        return [exhibit, *notes(not_shown(w, "classes", _MOST_LINES, len(w.task.outputs)))]
    return [_exhibit(w, result, output) for output in w.problem.main_outputs()]


def curves_of(w: Words, result: Profile, output: int | None) -> Curves:
    """One line for each group; or, where `output` is None, for each of the commonest classes."""
    is_thin = result.counts[..., None] < (SMALLEST_SHOWN if w.discreet else 1)
    observed, counts = np.where(is_thin, np.nan, result.observed), result.counts.sum(axis=0)
    if output is None:
        classes = w.problem.main_outputs(_MOST_LINES)
        # Observed marks for many classes would bury the lines.
        marks = observed[0][:, classes].T if len(classes) <= 3 else np.full((len(classes), len(result.grid)), np.nan)
        lines = result.predictions[0][:, classes].T, marks
        return Curves(result.feature, result.grid, list(map(w.outputs.name, classes)), *lines, counts)
    names = [w("profile.line")]
    if result.split is not None:
        names = [w.columns.value(result.split, key) for key in result.groups]
    return Curves(
        result.feature, result.grid, names, result.predictions[..., output], observed[..., output], counts, output
    )


def curves_table(w: Words, key: str, curves: Curves) -> Table:
    level = partial(w.outputs.level, output=curves.output)
    fields = [
        Field(
            "value",
            w.columns.name(curves.feature),
            [w.columns.point(curves.feature, point) for point in curves.grid],
            numbers=[w.columns.amount(curves.feature, point) for point in curves.grid],
        )
    ]
    for line, name in enumerate(curves.names):
        heading = name if len(curves.names) > 1 else w("column.predicted")
        fields.append(Field(f"predicted_{line}", heading, curves.predicted[line], level))
        if not np.isnan(curves.observed[line]).all():
            heading = w("column.observed-for", name=name) if len(curves.names) > 1 else w("column.observed")
            fields.append(Field(f"observed_{line}", heading, curves.observed[line], level))
        if curves.base is not None:
            fields.append(
                Field(f"multiple_{line}", w("profile.multiple"), curves.drawn().predicted[line], partial(_times, w))
            )
    return Table(key, fields)


def level_heading(w: Words, output: int | None) -> str:
    return w("level.classes") if output is None else w.outputs.level_name(output)


def _with_base(w: Words, result: Profile, output: int | None) -> Curves:
    base = None if result.base is None else float(result.mean_curve(output or 0)[result.base])
    return replace(curves_of(w, result, output), base=base)


def _heading(w: Words, curves: Curves, output: int | None) -> str:
    return level_heading(w, output) if curves.base is None else w("profile.relative", level=level_heading(w, output))


def _times(w: Words, multiple: float) -> str:
    return w("profile.times", number=w.fixed(multiple, 2))


def _exhibit(w: Words, result: Profile, output: int | None) -> Exhibit:
    title, curves = _titled(w, result, _with_base(w, result, output), by_class=output is None)
    note = [w("profile.how", feature=w.columns.name(result.feature))]
    if result.split:
        low, high = _extremes(w, replace(curves, predicted=result.mean_curve(curves.output)[None]), 0)
        note.append(w("profile.how.split", split=w.columns.name(result.split), low=low[2], high=high[2]))
    note += [] if np.isnan(curves.observed).all() else [w("profile.how.observed")]
    note += filter(None, [tied_note(w, "profile", [result.feature])])
    if result.base is not None:
        base = w.columns.point(result.feature, result.grid[result.base])
        note.append(w("profile.how.base", base=base, level=w.outputs.level(curves.base or 0, output or 0)))
    shows_rows = not w.discreet and result.split is None and output is not None

    def draw() -> Chart:
        faint = None
        if shows_rows:
            rows = spread_sample(len(result.individual), _FAINT_CURVES, 0)
            faint = np.atleast_3d(result.individual)[rows, :, output] / (curves.base or 1)
        return profile_chart(w, curves, _heading(w, curves, output), individual=faint)

    note += [w("profile.how.rows")] if shows_rows else []
    table = curves_table(w, f"profile_{output or 0}", curves)
    return Exhibit(title, " ".join(note), table, draw)


def _titled(w: Words, result: Profile, curves: Curves, *, by_class: bool) -> tuple[str, Curves]:
    """The title, and the curves with the points that it quotes labelled."""
    feature, column = result.feature, w.problem.columns.describe(result.feature)
    tops = curves.predicted.argmax(axis=1).tolist()
    if result.split and len(tops) == 2 and tops[0] != tops[1] and column.is_hour:
        peaks = [(line, top, w.columns.point(feature, curves.grid[top])) for line, top in enumerate(tops)]
        groups = {
            "split": w.columns.name(result.split),
            "first_group": curves.names[0],
            "second_group": curves.names[1],
        }
        return w("profile.title.peaks", first=peaks[0][2], second=peaks[1][2], **groups), replace(curves, labels=peaks)
    line = int(np.ptp(curves.predicted, axis=1).argmax())
    output = w.problem.main_outputs(_MOST_LINES)[line] if by_class else curves.output
    (_, lowest, low), (_, highest, high) = labels = _extremes(w, curves, line)
    places = [w.columns.point(feature, curves.grid[place]) for place in (lowest, highest)]
    is_named = column.kind == "category" or column.is_hour or w.columns.has_named_values(feature)
    own_trend = "rises" if lowest < highest else "falls"
    has_trend = not is_named and len(curves.grid) > 2 and result.trend(output) == own_trend
    shape = "flat" if low == high else own_trend if has_trend else "range"
    if shape == "range" and (column.kind != "category" or column.is_hour):
        labels = [(line, at, f"{place}: {text}") for (_, at, text), place in zip(labels, places, strict=True)]
    elif shape == "range":
        places = [w("noun.quoted", name=place) for place in places]
    ends = {"low": low, "high": high, "at_low": places[0], "at_high": places[1]}
    title = w(f"profile.title.{shape}", subject=w.outputs.level_phrase(output), feature=w.columns.name(feature), **ends)
    if result.split:
        title = w("profile.title.group", title=title, split=w.columns.name(result.split), group=curves.names[line])
    return title, replace(curves, labels=labels[:1] if shape == "flat" else labels)


def _extremes(w: Words, curves: Curves, line: int) -> list[tuple[int, int, str]]:
    """Labels for a line's lowest and highest points."""
    values = curves.drawn().predicted[line]
    show = partial(w.outputs.level, output=curves.output) if curves.base is None else partial(_times, w)
    return [(line, int(place), show(values[place])) for place in (values.argmin(), values.argmax())]


def _small_multiples(w: Words, results: Sequence[Profile]) -> Exhibit:
    output = None if w.task.kind == "multiclass" else 0
    every = [_with_base(w, result, output) for result in results]
    every = [replace(curves, observed=np.full_like(curves.observed, np.nan)) for curves in every]
    fields = [
        Field("feature", w("column.feature"), [w.columns.name(c.feature) for c in every for _ in c.grid]),
        Field(
            "value",
            w("column.value"),
            [w.columns.point(c.feature, point) for c in every for point in c.grid],
            numbers=[w.columns.amount(c.feature, point) for c in every for point in c.grid],
        ),
    ]
    for line, name in enumerate(every[0].names):
        heading = name if output is None else w("column.predicted")
        fields.append(
            Field(f"predicted_{line}", heading, np.concatenate([c.predicted[line] for c in every]), w.outputs.level)
        )
    note = w("profiles.how", level=_heading(w, every[0], output))
    spans = [np.ptp(curves.predicted, axis=1) for curves in every]
    if every[0].base is not None:
        multiples = [curves.drawn().predicted[0] for curves in every]
        fields.append(Field("multiple_0", w("profile.multiple"), np.concatenate(multiples), partial(_times, w)))
        spans = [np.array([line.max() / line.min()]) for line in multiples]
        note = f"{note} {w('profiles.how.base')}"
    at = int(np.argmax([span.max() for span in spans]))
    labels = _extremes(w, every[at], int(spans[at].argmax()))
    every[at] = replace(every[at], labels=labels)
    title = w("profiles.title", feature=w.columns.name(every[at].feature), low=labels[0][2], high=labels[1][2])
    return Exhibit(title, note, Table("other_profiles", fields), lambda: profile_grid(w, every))
