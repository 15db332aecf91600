"""SHAP values: mean sizes as bars, beside every row as a dot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from explain.arrays import Floats
from explain.explanation.shap_values import Shap
from explain.figures.bars import AXIS, ROW, Bar, draw_bars
from explain.figures.chart import LINE, Chart, Panel, name_margin
from explain.figures.style import CATEGORIES, CONTEXT, FULL, full_width, text_width
from explain.figures.text import shortened_names
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.sampling import spread_sample
from explain.wording.words import Words

MOST_DOTS = 2000
_ROW, _SPREAD, _NAME_ROOM = 16.5, 6.0, 52.0
_LOW, _HIGH = "#f0c33c", "#17305c"
_PIXELS_PER_POINT = 3
_DOT = np.array([(x, y) for x in range(-3, 4) for y in range(-3, 4) if x * x + y * y <= 10])


def shap_chart(w: Words, result: Shap, features: Sequence[str], bars: Sequence[Bar], output: int) -> Chart:
    """On a phone the dots stand below the bars."""
    width, is_stacked = full_width(), full_width() < FULL
    names, margin = name_margin([bar.name for bar in bars], 100 if is_stacked else 130)
    has_categories = any(_is_category(w, name) for name in features)
    height = (_ROW + LINE * has_categories) * len(bars)
    top = 16 + is_stacked * (ROW * len(bars) + AXIS + LINE)
    chart = Chart(w, width, top + height + AXIS, caution=True)
    factor, unit = w.outputs.change_factor, w.outputs.change_unit(output)

    box = (2, width - 40, 2 + ROW * len(bars)) if is_stacked else (top, margin + 78, top + height)
    sizes = chart.panel(margin, *box)
    sizes.y_names(names)
    draw_bars(sizes, bars, w("shap.axis.mean"), factor=factor)

    # An even redraw by weight undoes any oversampling of rare classes.
    shown = spread_sample(len(result.data), MOST_DOTS, 0)
    if result.weight is not None and np.ptp(result.weight) > 0:
        shown = np.random.default_rng(0).choice(len(result.data), len(shown), p=result.weight / result.weight.sum())
    values = result.effects[shown][:, [result.features.index(name) for name in features], output]
    swarm = chart.panel(margin if is_stacked else sizes.right + 42, top, width - 8, top + height)
    swarm.y_names(names if is_stacked else [""] * len(bars))
    swarm.x_scale([0, values.min(initial=0), values.max(initial=0)], w("shap.axis.each", unit=unit), factor=factor)
    swarm.vertical_line(0, color=CONTEXT)
    rows = result.data.iloc[shown]
    colours = []
    for row, name in enumerate(features):
        points = w.problem.columns.points(rows, name)
        if _is_category(w, name):
            colours.append(_name_categories(w, swarm, row, name, points, values[:, row]))
        else:
            colours.append(_shades(w, name, points))
    _paint(swarm, values, colours)
    swarm.hover_rows(len(bars))
    key = [(_LOW, w("shap.key.low")), (_HIGH, w("shap.key.high"))]
    if any(
        w.problem.columns.describe(name).kind == "category" or w.problem.columns.describe(name).n_missing
        for name in features
    ):
        key.append((CONTEXT, w("shap.key.other")))
    chart.key(swarm.left, top - 10, key)
    return chart


def _is_category(w: Words, feature: str) -> bool:
    column = w.problem.columns.describe(feature)
    return column.kind == "category" and not column.is_hour and column.values.dtype != bool


def _name_categories(w: Words, panel: Panel, row: int, feature: str, points: Floats, effects: Floats) -> Floats:
    """Name the categories that move predictions most, under their dots and in their colour. Gives each dot's colour."""
    column, room = w.problem.columns.describe(feature), panel.right - panel.left
    groups = pd.Series(effects)[points >= 0].groupby(points[points >= 0]).agg(["mean", "size"])
    groups = groups[(groups["size"] >= SMALLEST_SHOWN) & (column.counts[groups.index.astype(int)] >= SMALLEST_SHOWN)]
    strongest = (groups["mean"].abs() * np.sqrt(groups["size"])).nlargest(int(room // _NAME_ROOM)).index
    means = groups["mean"][strongest].sort_values()
    values = column.from_points(groups.index.to_numpy(dtype=float))
    labels = shortened_names(
        [w.columns.value(feature, value, unit=False) for value in values], room / max(1, len(means)) - 6
    )
    names = [labels[position] for position in groups.index.get_indexer(means.index)]
    colours = np.tile(to_rgb(CONTEXT), (len(points), 1))
    free, needed = panel.left, sum(text_width(name) + 6 for name in names)
    for point, mean, name, colour in zip(means.index, means, names, CATEGORIES, strict=False):
        x = max(free, min(panel.x_of(mean) - text_width(name) / 2, panel.right + 6 - needed))
        panel.chart.write(x, panel.y_of(row) + _SPREAD + 5.5, name, color=colour, size=7.5)
        # A name may be pushed aside by its neighbours, so a line leads from it to the middle of its dots.
        foot = panel.x.value((np.clip(panel.x_of(mean), x + 2, x + text_width(name) - 2) - panel.left) / room)
        panel.segments([[(mean, row), (foot, row + (_SPREAD + 2) / (_ROW + LINE))]], colour, 0.5)
        free, needed = x + text_width(name) + 6, needed - text_width(name) - 6
        colours[points == point] = to_rgb(colour)
    return colours


def _shades(w: Words, feature: str, points: Floats) -> Floats:
    column = w.problem.columns.describe(feature)
    rank, ends = (
        column.share_below(points),
        column.share_below(column.points[[0, -1]] if len(column.points) else points),
    )
    height = np.clip((rank - ends.min()) / (np.ptp(ends) or 1), 0, 1)
    stops = np.array([to_rgb(_LOW), to_rgb("#3f9b8f"), to_rgb(_HIGH)])
    colours = np.column_stack([np.interp(height, [0, 0.5, 1], channel) for channel in stops.T])
    return np.where(np.isnan(colours), to_rgb(CONTEXT), colours)


def _paint(panel: Panel, values: Floats, colours: Sequence[Floats]) -> None:
    """Stamp the dots into one picture: as vectors they would take a PDF many seconds, and give away rows."""
    width, height = (int(_PIXELS_PER_POINT * side) for side in (panel.right - panel.left, panel.bottom - panel.top))
    picture = np.zeros((height, width, 4), dtype=np.uint8)
    left, right = panel.x.low, panel.x.high
    random = np.random.default_rng(0)
    for row, (effects, colour) in enumerate(zip(values.T, colours, strict=True)):
        x = (effects - left) / (right - left) * width
        band = np.clip(x / 8, 0, width).astype(int)
        crowd = np.bincount(band)[band]
        jitter = _SPREAD * np.sqrt((crowd - 1) / crowd.max()) * random.uniform(-1, 1, len(x))
        y = (panel.y_of(row) + jitter - panel.top) / (panel.bottom - panel.top)
        order = random.permutation(len(x))
        across = np.clip(x[order, None].astype(int) + _DOT[:, 0], 0, width - 1)
        down = np.clip((y[order, None] * height).astype(int) + _DOT[:, 1], 0, height - 1)
        picture[down, across] = 255 * np.column_stack([colour, np.ones(len(x))])[order, None]
    panel.picture = picture
