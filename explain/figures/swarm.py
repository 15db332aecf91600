"""SHAP values: mean sizes as bars, beside every row as a dot."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb

from explain.analyses.contributions import Shap
from explain.analyses.rows import spread_sample
from explain.arrays import Floats
from explain.figures.bars import AXIS, Bar, draw_bars
from explain.figures.chart import Chart, Panel, name_margin
from explain.figures.style import CONTEXT, FULL
from explain.wording.words import Words

MOST_DOTS = 2000
_ROW = 19.0
_LOW, _HIGH = "#f0c33c", "#17305c"
_PIXELS_PER_POINT = 3
_DOT = np.array([(x, y) for x in range(-3, 4) for y in range(-3, 4) if x * x + y * y <= 10])


def shap_chart(w: Words, result: Shap, features: Sequence[str], bars: Sequence[Bar], output: int) -> Chart:
    names, margin = name_margin([bar.name for bar in bars], 130)
    top, bottom = 16, 16 + _ROW * len(bars)
    chart = Chart(w, FULL, bottom + AXIS, caution=True)
    factor, unit = w.change_factor, w.change_unit(output)

    sizes = chart.panel(margin, top, margin + 78, bottom)
    sizes.y_names(names)
    draw_bars(sizes, bars, w("shap.axis.mean"), factor=factor)

    # An even redraw by weight undoes any oversampling of rare classes.
    shown = spread_sample(len(result.data), MOST_DOTS, 0)
    if result.weight is not None and np.ptp(result.weight) > 0:
        shown = np.random.default_rng(0).choice(len(result.data), len(shown), p=result.weight / result.weight.sum())
    values = result.in_units[shown][:, [result.features.index(name) for name in features], output]
    swarm = chart.panel(sizes.right + 42, top, FULL - 8, bottom)
    swarm.y_names([""] * len(bars))
    swarm.x_scale([0, values.min(initial=0), values.max(initial=0)], w("shap.axis.each", unit=unit), factor=factor)
    swarm.upright(0, color=CONTEXT)
    rows = result.data.iloc[shown]
    _paint(swarm, values, [_colours(w, name, w.study.points(rows, name)) for name in features])
    swarm.hover_rows(len(bars))
    key = [(_LOW, w("shap.key.low")), (_HIGH, w("shap.key.high"))]
    if any(w.study.column(name).kind == "category" or w.study.column(name).n_missing for name in features):
        key.append((CONTEXT, w("shap.key.other")))
    chart.key(swarm.left, 6, key)
    return chart


def _colours(w: Words, feature: str, points: Floats) -> Floats:
    column = w.study.column(feature)
    if column.kind == "category" and not column.is_hour and column.values.dtype != bool:
        return np.tile(to_rgb(CONTEXT), (len(points), 1))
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
    left, right, bottom, top = panel.x.low, panel.x.high, panel.y.low, panel.y.high
    random = np.random.default_rng(0)
    for row, (effects, colour) in enumerate(zip(values.T, colours, strict=True)):
        x = (effects - left) / (right - left) * width
        band = np.clip(x / 8, 0, width).astype(int)
        crowd = np.bincount(band)[band]
        y = (row + 0.38 * np.sqrt((crowd - 1) / crowd.max()) * random.uniform(-1, 1, len(x)) - top) / (bottom - top)
        order = random.permutation(len(x))
        across = np.clip(x[order, None].astype(int) + _DOT[:, 0], 0, width - 1)
        down = np.clip((y[order, None] * height).astype(int) + _DOT[:, 1], 0, height - 1)
        picture[down, across] = 255 * np.column_stack([colour, np.ones(len(x))])[order, None]
    panel.picture = picture
