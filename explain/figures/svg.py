"""Draw a chart for a page, straight onto matplotlib's SVG renderer.

A `Figure` would give the same picture, but importing and building its axes and ticks takes three times as long.
"""

import io
import math
from collections.abc import Iterator
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, BboxTransform

from explain.figures.chart import Chart, Panel, Writing
from explain.figures.drawing import Drawing, plain_svg
from explain.figures.style import ASCENT, AXIS_WIDTH, CONTEXT, FONT_SIZE, LABEL_GAP, LINE_SPACING, QUIET

_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_MIDDLE = ASCENT * FONT_SIZE / 2
"""From the top of a label to its middle."""


def chart_drawing(chart: Chart) -> Drawing:
    source = io.StringIO()
    renderer: Any = RendererSVG(chart.width, chart.height, source, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
    Rectangle((0, 0), chart.width, chart.height, color="white", linewidth=0).draw(renderer)
    for panel in chart.panels:
        _draw_panel(renderer, panel)
    for writing in chart.writings:
        _write(renderer, writing)
    renderer.finalize()
    return Drawing(plain_svg(source.getvalue()), chart.width, chart.height, tuple(chart.regions))


def _draw_panel(renderer: Any, panel: Panel) -> None:
    box = Bbox([[panel.left, renderer.height - panel.bottom], [panel.right, renderer.height - panel.top]])
    to_page = BboxTransform(Bbox([[panel.x.low, panel.y.low], [panel.x.high, panel.y.high]]), box)
    for artist in sorted([*panel.artists, _axis_line(panel)], key=Artist.get_zorder):
        artist.set_transform(to_page)
        artist.set_clip_box(box)
        artist.draw(renderer)
    if panel.picture is not None:
        upside_down = Affine2D().scale(box.width, -box.height)
        renderer.draw_image(renderer.new_gc(), box.x0, box.y1, panel.picture, upside_down)
    for writing, slant in _labels(panel):
        _write(renderer, writing, slant)


def _axis_line(panel: Panel) -> Line2D:
    ends = (panel.x.low, panel.x.high), (panel.y.low, panel.y.low)
    return Line2D(*ends, color=CONTEXT, linewidth=AXIS_WIDTH, clip_on=False, zorder=2.5)


def _labels(panel: Panel) -> Iterator[tuple[Writing, float]]:
    turn = math.radians(panel.x_slant)
    for mark, label in zip(panel.x.marks, panel.x.labels, strict=True):
        for number, line in enumerate(label.split("\n")):
            drop = _MIDDLE + number * LINE_SPACING * FONT_SIZE
            x, y = panel.x_of(mark) + drop * math.sin(turn), panel.bottom + LABEL_GAP + drop * math.cos(turn)
            yield Writing(x, y, line, QUIET, panel.x_side), panel.x_slant
    middle = (panel.left + panel.right) / 2
    yield Writing(middle, panel.bottom + panel.title_drop + _MIDDLE, panel.title, QUIET, "center"), 0
    for mark, label in zip(panel.y.marks, panel.y.labels, strict=True):
        yield Writing(panel.left - LABEL_GAP, panel.y_of(mark), label, panel.y_color, "right"), 0


def _write(renderer: Any, writing: Writing, slant: float = 0) -> None:
    """The viewer aligns the text on its anchor, so no glyph has to be measured."""
    if not writing.text or not math.isfinite(writing.x + writing.y):
        return
    drop, turn = ASCENT * writing.size / 2, math.radians(slant)
    x, baseline = writing.x + drop * math.sin(turn), writing.y + drop * math.cos(turn)
    anchor = Text(x, renderer.height - baseline, ha=writing.ha, size=writing.size, rotation_mode="anchor")
    look = renderer.new_gc()
    look.set_foreground(writing.color)
    renderer.draw_text(look, x, baseline, writing.text, anchor.get_fontproperties(), slant, mtext=anchor)
