"""Charts and pictures as matplotlib figures, for `plot`."""

import io
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

from explain.figures.chart import Chart, Panel

_TITLE_SIZE = 9.5
_MARGIN = 8.0


class NotebookFigure(Figure):
    """Shows itself in a notebook, although pyplot knows nothing of it."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130, bbox_inches="tight")
        return picture.getvalue()


def chart_figure(chart: Chart, title: str) -> Figure:
    """The chart within a margin, under the title that a page would have set above it."""
    lines = textwrap.wrap(title, int(chart.width / (0.56 * _TITLE_SIZE)))
    width, height = chart.width + 2 * _MARGIN, chart.height + 2 * _MARGIN + 1.3 * _TITLE_SIZE * len(lines) + 4
    figure = NotebookFigure((width / 72, height / 72), facecolor="white")

    def placed(x: float, y: float) -> tuple[float, float]:
        return (_MARGIN + x) / width, (_MARGIN + chart.height - y) / height

    for panel in chart.panels:
        size = (panel.right - panel.left) / width, (panel.bottom - panel.top) / height
        _fill(figure.add_axes((*placed(panel.left, panel.bottom), *size)), panel)
    for line in chart.writings:
        figure.text(
            *placed(line.x, line.y), line.text, color=line.color, size=line.size, ha=line.ha, va="center_baseline"
        )
    figure.suptitle("\n".join(lines), x=_MARGIN / width, y=1 - _MARGIN / height, ha="left", size=_TITLE_SIZE)
    return figure


def picture_figure(png: bytes) -> Figure:
    picture = imread(io.BytesIO(png))
    figure = NotebookFigure((picture.shape[1] / 150, picture.shape[0] / 150))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(picture)
    axes.set_axis_off()
    return figure


def _fill(axes: Axes, panel: Panel) -> None:
    x, y = panel.x, panel.y
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high), xlabel=panel.title)
    axes.set_xticks(x.marks, x.labels, rotation=panel.x_slant, rotation_mode="anchor", ha=panel.x_side)
    axes.set_yticks(y.marks, y.labels, color=panel.y_color)
    axes.xaxis.set_label_coords(0.5, -panel.title_drop / (panel.bottom - panel.top))
    for artist in panel.artists:
        axes.add_artist(artist)
    if panel.picture is not None:
        axes.imshow(panel.picture, extent=(x.low, x.high, y.low, y.high), aspect="auto", interpolation="none", zorder=3)
