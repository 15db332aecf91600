"""Give a chart the title that a page would have set above it."""

import textwrap

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from explain.figures.chart import Chart

_SIZE = 9.5
_MARGIN = 8.0


def add_title(chart: Chart, title: str) -> Figure:
    """Grow the figure by a title and a margin, keeping everything in it at its size."""
    lines = textwrap.wrap(title, int(chart.width / (0.56 * _SIZE)))
    width, height = chart.width + 2 * _MARGIN, chart.height + 2 * _MARGIN + 1.3 * _SIZE * len(lines) + 4
    figure = chart.figure
    figure.set_size_inches(width / 72, height / 72)

    def moved(x: float, y: float) -> tuple[float, float]:
        return (_MARGIN + x * chart.width) / width, (_MARGIN + y * chart.height) / height

    for axes in figure.axes:
        axes.set_position(Bbox([moved(*corner) for corner in axes.get_position().get_points()]))
    for text in figure.texts:
        text.set_position(moved(*text.get_position()))
    figure.suptitle("\n".join(lines), x=_MARGIN / width, y=1 - _MARGIN / height, ha="left", size=_SIZE)
    return figure
