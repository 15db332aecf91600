"""How does the prediction move?"""

from dataclasses import replace
from functools import partial

import numpy as np

from explain.analyses.focus import by_column, costly, main_features, split_column
from explain.analyses.profiles import Profile, profile
from explain.analyses.rows import spread_sample
from explain.analyses.sweep import default_grid
from explain.arrays import Floats
from explain.figures.along import Curves, profile_chart, profile_grid
from explain.figures.chart import Chart
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Exhibit, Field, Section, Table, notes
from explain.report.sections.shared import not_shown, sample_note, shown_outputs
from explain.wording.words import Words

_MOST_SMALL = 6
_MOST_LINES = 4
_FAINT_CURVES = 60


def profiles_section(w: Words) -> Section | None:
    study, by = costly(w.study), by_column(w.study)
    wanted = dict.fromkeys([*([by] if by in study.features else []), *main_features(w.study)])
    results = [result for name in list(wanted)[: _MOST_SMALL + 3] if (result := shareable_profile(w, name))]
    if not results:
        return None
    first, others = results[0], results[1 : 1 + _MOST_SMALL]
    split = None if w.task.kind == "multiclass" else split_column(w.study, first.feature)
    blocks = profile_blocks(w, shareable_profile(w, first.feature, split) or first)
    if others:
        blocks.append(_small_multiples(w, others))
    blocks += notes(
        None if by in study.features else w("profile.not-an-input", feature=w.name(by)),
        w("profile.caution"),
        *(_hidden_categories(w, result) for result in (first, *others)),
        not_shown(w, "profiles", 1 + len(others), len(main_features(w.study))),
        sample_note(w, study),
    )
    return Section("profiles", w("section.profiles"), blocks, {"feature": first.feature, "split": split})


def _hidden_categories(w: Words, result: Profile) -> str | None:
    column = w.study.column(result.feature)
    hidden = len(column.values) - len(result.grid) if column.kind == "category" else 0
    return w("hidden.categories", hidden, feature=w.name(result.feature)) if hidden else None


def shareable_profile(w: Words, feature: str, split: str | None = None) -> Profile | None:
    """The profile without any value that only a few rows have."""
    column = w.study.column(feature)
    grid = default_grid(column)
    if (np.isin(grid, column.points).all() and len(column.points) <= len(grid)) or column.kind == "category":
        counts = column.counts[np.searchsorted(column.points, grid)]
        if column.kind == "category":
            kept = np.argsort(-counts, kind="stable")[: 24 if column.is_hour else 12]
            grid = grid[np.sort(kept[counts[kept] >= SMALLEST_SHOWN])]
        elif not column.is_hour:
            common = counts >= SMALLEST_SHOWN
            is_mostly_common = counts[common].sum() >= 0.8 * counts.sum()
            grid = grid[common] if is_mostly_common else column.round_quantiles(np.linspace(0.1, 0.9, 5))
    if column.kind != "category" and not column.is_hour:
        # Beyond its last few rows, a tree may give back those rows' own outcomes.
        below, up_to = (column.share_below(grid, ties=ties) * column.counts.sum() for ties in (0, 1))
        grid = grid[np.minimum(up_to, column.counts.sum() - below).round() >= SMALLEST_SHOWN]
    if len(grid) < 2:
        return None
    points = tuple(grid.tolist())
    return profile(costly(w.study), feature, split=split, grid=points, smallest=4 * SMALLEST_SHOWN, most_groups=3)


def profile_blocks(w: Words, result: Profile) -> list[Block]:
    if w.task.kind == "multiclass" and result.split is None:
        exhibit = _exhibit(w, result, None)
        return [exhibit, *notes(not_shown(w, "classes", _MOST_LINES, len(w.task.outputs)))]
    return [_exhibit(w, result, output) for output in shown_outputs(w)]


def curves_of(w: Words, result: Profile, output: int | None) -> Curves:
    """One line for each group; or, where `output` is None, for each of the commonest classes."""
    is_thin = result.counts[..., None] < (SMALLEST_SHOWN if w.discreet else 1)
    observed, counts = np.where(is_thin, np.nan, result.observed), result.counts.sum(axis=0)
    if output is None:
        classes = shown_outputs(w, _MOST_LINES)
        # Observed marks for many classes would bury the lines.
        marks = observed[0][:, classes].T if len(classes) <= 3 else np.full((len(classes), len(result.grid)), np.nan)
        lines = result.predictions[0][:, classes].T, marks
        return Curves(result.feature, result.grid, list(map(w.output, classes)), *lines, counts)
    names = [w("profile.line")]
    if result.split is not None:
        names = [w.value(result.split, key) for key in result.groups]
    return Curves(
        result.feature, result.grid, names, result.predictions[..., output], observed[..., output], counts, output
    )


def curves_table(w: Words, key: str, curves: Curves) -> Table:
    level = partial(w.level, output=curves.output)
    fields = [Field("value", w.name(curves.feature), [w.point(curves.feature, point) for point in curves.grid])]
    for line, name in enumerate(curves.names):
        heading = name if len(curves.names) > 1 else w("column.predicted")
        fields.append(Field(f"predicted_{line}", heading, curves.predicted[line], level))
        if not np.isnan(curves.observed[line]).all():
            heading = w("column.observed-for", name=name) if len(curves.names) > 1 else w("column.observed")
            fields.append(Field(f"observed_{line}", heading, curves.observed[line], level))
    return Table(key, fields)


def level_heading(w: Words, output: int | None) -> str:
    return w("level.classes") if output is None else w.level_name(output)


def _exhibit(w: Words, result: Profile, output: int | None) -> Exhibit:
    curves = curves_of(w, result, output)
    note = [w("profile.how", feature=w.name(result.feature))]
    note += [w("profile.how.split", split=w.name(result.split))] if result.split else []
    note += [] if np.isnan(curves.observed).all() else [w("profile.how.observed")]
    shows_rows = not w.discreet and result.split is None and output is not None

    def draw() -> Chart:
        faint = None
        if shows_rows:
            rows = spread_sample(len(result.individual), _FAINT_CURVES, 0)
            faint = np.atleast_3d(result.individual)[rows, :, output]
        return profile_chart(w, curves, level_heading(w, output), individual=faint)

    note += [w("profile.how.rows")] if shows_rows else []
    table = curves_table(w, f"profile_{output or 0}", curves)
    return Exhibit(_title(w, result, curves, by_class=output is None), " ".join(note), table, draw)


def _title(w: Words, result: Profile, curves: Curves, *, by_class: bool) -> str:
    feature, column = result.feature, w.study.column(result.feature)
    peaks = [w.point(feature, curves.grid[line.argmax()]) for line in curves.predicted]
    if result.split and len(peaks) == 2 and peaks[0] != peaks[1] and column.is_hour:
        return w(
            "profile.title.peaks",
            first=peaks[0],
            first_group=curves.names[0],
            second=peaks[1],
            second_group=curves.names[1],
        )
    if by_class:
        widest = int(np.ptp(curves.predicted, axis=1).argmax())
        line, output = curves.predicted[widest], shown_outputs(w, _MOST_LINES)[widest]
    else:
        line, output = (np.average(curves.predicted, axis=0, weights=result.counts.sum(axis=1) + 1e-9), curves.output)
    subject = w.level_phrase(output)
    low, high = (w.level(end, output) for end in (line.min(), line.max()))
    at = {
        "at_low": w.point(feature, curves.grid[line.argmin()]),
        "at_high": w.point(feature, curves.grid[line.argmax()]),
    }
    if column.kind == "category" and not column.is_hour:
        at = {end: w("noun.quoted", name=value) for end, value in at.items()}
    is_line = column.kind != "category" and not column.is_hour and not w.has_named_values(feature) and len(line) > 2
    shape = "flat" if low == high else _trend(line) if is_line else "range"
    return w(f"profile.title.{shape}", subject=subject, feature=w.name(feature), low=low, high=high, **at)


def _trend(line: Floats) -> str:
    steps = np.diff(line)
    is_mostly_one_way = np.sign(steps).sum() * np.sign(steps.sum()) > 0.2 * np.count_nonzero(steps)
    if abs(steps.sum()) < 0.7 * np.abs(steps).sum() or not is_mostly_one_way:
        return "range"
    return "rises" if steps.sum() > 0 else "falls"


def _small_multiples(w: Words, results: list[Profile]) -> Exhibit:
    output = None if w.task.kind == "multiclass" else 0
    every = [curves_of(w, result, output) for result in results]
    every = [replace(curves, observed=np.full_like(curves.observed, np.nan)) for curves in every]
    fields = [
        Field("feature", w("column.feature"), [w.name(c.feature) for c in every for _ in c.grid]),
        Field("value", w("column.value"), [w.point(c.feature, point) for c in every for point in c.grid]),
    ]
    for line, name in enumerate(every[0].names):
        heading = name if output is None else w("column.predicted")
        fields.append(Field(f"predicted_{line}", heading, np.concatenate([c.predicted[line] for c in every]), w.level))
    widest = max(every, key=lambda curves: np.ptp(curves.predicted, axis=1).max())
    size = w.change(np.ptp(widest.predicted, axis=1).max(), signed=False)
    title = w("profiles.title", feature=w.name(widest.feature), size=size, unit=w.change_unit())
    note = w("profiles.how", level=level_heading(w, output))
    return Exhibit(title, note, Table("other_profiles", fields), lambda: profile_grid(w, every))
