"""A chart's figure as SVG for a page."""

import io

from explain.figures.chart import Chart
from explain.figures.drawing import Drawing, plain_svg
from explain.figures.fonts import in_reading_order
from explain.figures.plotting import drawn_figure
from explain.silence import SILENCE


def chart_drawing(chart: Chart) -> Drawing:
    source = io.StringIO()
    # matplotlib warns of glyphs that our font lacks, but text stays text in SVG, where the viewer's fonts supply them.
    with SILENCE:
        drawn_figure(chart, in_reading_order).savefig(source, format="svg")
    regions = tuple((x, y + chart.headroom, width, height) for x, y, width, height in chart.regions)
    return Drawing(plain_svg(source.getvalue()), chart.width, chart.headroom + chart.height, regions)
