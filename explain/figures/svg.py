"""Draw a chart for a page, straight onto matplotlib's SVG renderer.

A `Figure` gives the same picture, but building its axes and ticks would take a quarter of a small report's time.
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

from explain.figures.chart import Annotation, Chart, Panel
from explain.figures.drawing import Drawing, plain_svg
from explain.figures.fonts import in_reading_order
from explain.figures.style import AXIS_WIDTH, CONTEXT, FONT_SIZE, LABEL_GAP, MIDDLE, QUIET

_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_LINE_STEP = 1.2 * FONT_SIZE


def chart_drawing(chart: Chart) -> Drawing:
    source, height = io.StringIO(), chart.headroom + chart.height
    renderer: Any = RendererSVG(chart.width, height, source, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
    Rectangle((0, 0), chart.width, height, color="white", linewidth=0).draw(renderer)
    for panel in chart.panels:
        _draw_marks(renderer, panel)
        for label, slant in _labels(panel):
            _write(renderer, chart, label, slant)
    for note in (*chart.annotations, *chart.footer):
        _write(renderer, chart, note)
    renderer.finalize()
    regions = tuple((x, y + chart.headroom, width, height) for x, y, width, height in chart.regions)
    return Drawing(
        plain_svg(source.getvalue()), chart.width, height, regions, chart.elastic_height, chart.least_stretch
    )


def _draw_marks(renderer: Any, panel: Panel) -> None:
    x, y, height = panel.x, panel.y, panel.chart.height
    box = Bbox([[panel.left, height - panel.bottom], [panel.right, height - panel.top]])
    to_page = BboxTransform(Bbox([[x.low, y.low], [x.high, y.high]]), box)
    axis = Line2D((x.low, x.high), (y.low, y.low), color=CONTEXT, linewidth=AXIS_WIDTH, clip_on=False, zorder=2.5)
    for artist in sorted([*panel.artists, *[axis] * panel.has_axis], key=Artist.get_zorder):
        artist.set_transform(to_page)
        artist.set_clip_box(box)
        artist.draw(renderer)
    if panel.picture is not None:
        upside_down = Affine2D().scale(box.width, -box.height)
        renderer.draw_image(renderer.new_gc(), box.x0, box.y1, panel.picture, upside_down)


def _labels(panel: Panel) -> Iterator[tuple[Annotation, float]]:
    """Each line of the axes' labels, with its slant."""
    side = "right" if panel.x_slant else "center"
    for mark, label in zip(panel.x.marks, panel.x.labels, strict=True):
        yield from _hanging(label, panel.x_of(mark), panel.bottom + LABEL_GAP, side, panel.x_slant)
    yield from _hanging(panel.title, (panel.left + panel.right) / 2, panel.bottom + panel.title_drop, "center", 0)
    for mark, label in zip(panel.y.marks, panel.y.labels, strict=True):
        for number, line in enumerate(label.split("\n")):
            y = panel.y_of(mark) + (number - label.count("\n") / 2) * _LINE_STEP
            yield Annotation(panel.left - LABEL_GAP, y, line, panel.y_color, "right"), 0


def _hanging(text: str, x: float, top: float, side: str, slant: float) -> Iterator[tuple[Annotation, float]]:
    for number, line in enumerate(text.split("\n")):
        yield Annotation(*_below(x, top, MIDDLE * FONT_SIZE + number * _LINE_STEP, slant), line, QUIET, side), slant


def _below(x: float, y: float, drop: float, slant: float) -> tuple[float, float]:
    return x + drop * math.sin(math.radians(slant)), y + drop * math.cos(math.radians(slant))


def _write(renderer: Any, chart: Chart, note: Annotation, slant: float = 0) -> None:
    """The viewer aligns the text on its anchor, so no glyph has to be measured."""
    if not note.text or not math.isfinite(note.x + note.y):
        return
    x, baseline = _below(note.x, chart.headroom + note.y, MIDDLE * note.size, slant)
    anchor = Text(x, renderer.height - baseline, ha=note.ha, size=note.size, weight=note.weight, rotation_mode="anchor")
    look = renderer.new_gc()
    look.set_foreground(note.color)
    renderer.draw_text(look, x, baseline, in_reading_order(note.text), anchor.get_fontproperties(), slant, mtext=anchor)
