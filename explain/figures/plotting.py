"""Draw a chart as a matplotlib figure, for `plot` or as a picture."""

import io
from contextlib import AbstractContextManager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

from explain.figures.chart import LINE, Chart, Panel
from explain.figures.fonts import fallback_families, for_matplotlib
from explain.figures.style import FONT_SIZE, MIDDLE, QUIET
from explain.figures.text import wrapped

_TITLE_SIZE = 9.5
_MARGIN = 8.0
_PRINT_DPI = 220


class NotebookFigure(Figure):
    """Shows itself in a notebook, although pyplot knows nothing of it."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130, bbox_inches="tight")
        return picture.getvalue()


def chart_figure(chart: Chart, title: str, note: str = "") -> Figure:
    """The chart within a margin, under the title and the note that a page would have set above it."""
    lines = wrapped(title, chart.width * FONT_SIZE / _TITLE_SIZE)
    notes = wrapped(note, chart.width) if note else []
    title_room = 1.3 * _TITLE_SIZE * len(lines) + 4
    with _fonts_for(chart, f"{title} {note}"):
        figure = _drawn_figure(chart, _MARGIN, title_room + LINE * len(notes) + 4 * bool(notes))
        x, y = 1 / 72 / figure.get_size_inches()
        figure.suptitle(for_matplotlib("\n".join(lines)), x=_MARGIN * x, y=1 - _MARGIN * y, ha="left", size=_TITLE_SIZE)
        if notes:
            top = 1 - (_MARGIN + title_room) * y
            figure.text(_MARGIN * x, top, for_matplotlib("\n".join(notes)), va="top", color=QUIET)
    return figure


def chart_png(chart: Chart) -> bytes:
    """The bare chart, sharp enough for print."""
    picture = io.BytesIO()
    with _fonts_for(chart, ""):
        _drawn_figure(chart).savefig(picture, format="png", dpi=_PRINT_DPI)
    return picture.getvalue()


def _fonts_for(chart: Chart, title: str) -> AbstractContextManager[None]:
    names = [label for panel in chart.panels for label in (*panel.y.labels, *panel.x.labels, panel.title)]
    families = fallback_families([*names, *(note.text for note in chart.annotations), *title.split()])
    return matplotlib.rc_context({"font.family": ["Inter", *families]})


def _drawn_figure(chart: Chart, margin: float = 0, title_room: float = 0) -> Figure:
    width, height = chart.width + 2 * margin, chart.headroom + chart.height + 2 * margin + title_room
    figure = NotebookFigure((width / 72, height / 72), facecolor="white")

    def placed(x: float, y: float) -> tuple[float, float]:
        return (margin + x) / width, (margin + chart.height - y) / height

    for panel in chart.panels:
        size = (panel.right - panel.left) / width, (panel.bottom - panel.top) / height
        _fill(figure.add_axes((*placed(panel.left, panel.bottom), *size)), panel)
    for note in (*chart.annotations, *chart.footer):
        x, baseline = placed(note.x, note.y + MIDDLE * note.size)
        figure.text(
            x, baseline, for_matplotlib(note.text), color=note.color, size=note.size, ha=note.ha, weight=note.weight
        )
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
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high), xlabel=for_matplotlib(panel.title), frame_on=panel.has_axis)
    side = "right" if panel.x_slant else "center"
    axes.set_xticks(
        x.marks, list(map(for_matplotlib, x.labels)), rotation=panel.x_slant, rotation_mode="anchor", ha=side
    )
    axes.set_yticks(y.marks, list(map(for_matplotlib, y.labels)), color=panel.y_color)
    # Given places spare matplotlib measuring every label to find its own.
    axes.set_title("", y=1)
    axes.yaxis.set_label_coords(0, 0.5)
    axes.xaxis.set_label_coords(0.5, -panel.title_drop / (panel.bottom - panel.top))
    for artist in panel.artists:
        axes.add_artist(artist)
    if panel.picture is not None:
        axes.imshow(panel.picture, extent=(x.low, x.high, y.low, y.high), aspect="auto", interpolation="none", zorder=3)
