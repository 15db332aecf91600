"""A matplotlib figure laid out in points, with the few marks that all our charts share."""

import io
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from explain.arrays import Floats
from explain.figures.drawing import Drawing, plain_svg
from explain.figures.style import CONTEXT, FONT_SIZE, INK, QUIET, RULE, shortened, text_width
from explain.wording.voice import Voice

LINE = 11.0
"""The height of a line of text."""
_METADATA = ("Creator", "Date", "Format", "Type")


class NotebookFigure(Figure):
    """Shows itself in a notebook, although pyplot knows nothing of it."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130, bbox_inches="tight")
        return picture.getvalue()


class Chart:
    """Positions are points from the top left. Build and draw it within `styled()`."""

    def __init__(self, say: Voice, width: float, height: float, *, caution: bool = False) -> None:
        """`caution` writes under the figure that importance is not causal, so that no template can part them."""
        self.say, self.width, self.height = say, width, height + caution * (LINE + 4)
        self.figure = NotebookFigure((width / 72, self.height / 72), facecolor="white")
        self._regions: list[tuple[float, float, float, float]] = []
        if caution:
            self.write(0, self.height - 6, say("not-causal.short"), color=QUIET, size=7.5)

    def panel(self, left: float, top: float, right: float, bottom: float) -> "Panel":
        box = (left / self.width, 1 - bottom / self.height, (right - left) / self.width, (bottom - top) / self.height)
        return Panel(self, self.figure.add_axes(box), (left, top, right, bottom))

    def write(self, x: float, y: float, text: str, **look: Any) -> None:
        self.figure.text(x / self.width, 1 - y / self.height, text, **{"va": "center_baseline", **look})

    def key(self, x: float, y: float, entries: Sequence[tuple[str, str]]) -> None:
        """A one-line legend of (colour, name), for marks that cannot be labelled where they stand."""
        for colour, name in entries:
            self.write(x, y, "●", color=colour)
            self.write(x + 10, y, name, color=QUIET)
            x += 20 + text_width(name)

    def drawing(self) -> Drawing:
        source = io.StringIO()
        self.figure.savefig(source, format="svg", dpi=200, metadata=dict.fromkeys(_METADATA))
        return Drawing(plain_svg(source.getvalue()), self.width, self.height, tuple(self._regions))

    def add_region(self, x: Iterable[float], y: Iterable[float]) -> None:
        (left, right), (top, bottom) = sorted(x), sorted(y)
        self._regions.append((round(left, 1), round(top, 1), round(right - left, 1), round(bottom - top, 1)))


class Panel:
    """One pair of axes."""

    def __init__(self, chart: Chart, axes: Axes, box: tuple[float, float, float, float]) -> None:
        self.chart, self.axes = chart, axes
        self.left, self.top, self.right, self.bottom = box
        axes.set(xticks=[], yticks=[], autoscale_on=False)
        # Fixed label positions spare matplotlib from measuring every tick label.
        axes.xaxis.set_label_coords(0.5, -16 / (self.bottom - self.top))
        axes.yaxis.set_label_coords(0, 0.5)
        axes.set_title("", y=1)

    def heading(self, text: str, *, indent: float = 0, color: str = QUIET) -> None:
        """What the vertical axis shows, written level above it."""
        x = self.left - indent
        self.chart.write(x, self.top - 10, shortened(text, self.right - x + 8), color=color)

    def y_scale(self, values: ArrayLike, *, factor: float = 1, percent: bool = False, ticks: int = 4) -> None:
        """Fit the values, with level grid lines. Labels show them times `factor`."""
        low, high, marks, labels = self._scale(values, 100 if percent else factor, percent, ticks)
        self.axes.set_ylim(low, high)
        self.axes.set_yticks(marks, labels)
        self.segments([[(0, y), (1, y)] for y in marks], RULE, 0.6, transform=self.axes.get_yaxis_transform(), zorder=0)

    def x_scale(
        self, values: ArrayLike, label: str = "", *, factor: float = 1, percent: bool = False, ticks: int = 5
    ) -> None:
        low, high, marks, labels = self._scale(values, 100 if percent else factor, percent, ticks)
        self.x_ticks(low, high, marks, labels, label)

    def x_ticks(self, low: float, high: float, marks: ArrayLike, labels: Sequence[str], label: str = "") -> None:
        """Keeps every second or third label where they would touch."""
        places = np.asarray(marks, dtype=float)
        self.axes.set_xlim(low, high)
        room = np.diff(places).min(initial=high - low) / (high - low) * (self.right - self.left)
        step = 1 + int((max(map(text_width, labels), default=0) + 5) // max(room, 1))
        self.axes.set_xticks(places[::step], labels[::step])
        if label:
            middle = (self.left + self.right) / 2
            self.axes.set_xlabel(shortened(label, 2 * min(middle, self.chart.width - middle)))

    def y_names(self, names: Sequence[str]) -> None:
        """One row a name, the first on top."""
        self.axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
        self.axes.set_yticks(range(len(names)), names, color=INK)

    def segments(self, lines: Any, color: Any, width: float = 1.0, **look: Any) -> None:
        self.axes.add_collection(LineCollection(lines, colors=color, linewidths=width, **look), autolim=False)

    def boxes(self, x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, color: Any) -> None:
        """Many bars as one artist, which draws far faster than one patch each."""
        a, b, c, d = np.nan_to_num(np.array(np.broadcast_arrays(x0, x1, y0, y1), dtype=float))
        corners = np.array([[a, c], [b, c], [b, d], [a, d]]).transpose(2, 0, 1)
        self.axes.add_collection(PolyCollection(list(corners), facecolors=color, linewidths=0), autolim=False)

    def whiskers(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: Any = INK) -> None:
        ends = np.array(np.broadcast_arrays(x, low, x, high), dtype=float).T.reshape(-1, 2, 2)
        self.segments(np.nan_to_num(ends), color, 0.9)

    def dots(self, x: ArrayLike, y: ArrayLike, color: str, *, size: float = 4, marker: str = "o") -> None:
        self.axes.plot(x, y, linestyle="", marker=marker, color=color, markersize=size, mew=0, clip_on=False)

    def level(self, y: float, color: str = QUIET) -> None:
        self.segments([[(0, y), (1, y)]], color, 0.8, transform=self.axes.get_yaxis_transform())

    def upright(self, x: float, label: str = "", color: str = QUIET) -> None:
        """A vertical reference line, labelled at its top on the side with more room."""
        look = {"transform": self.axes.get_xaxis_transform(), "linestyles": "--" if label else "-"}
        self.segments([[(x, 0), (x, 1)]], color, 0.8, **look)
        if label:
            is_left = self.x_of(x) < (self.left + self.right) / 2
            place = self.x_of(x) + (3 if is_left else -3)
            self.chart.write(place, self.top + 5, label, ha="left" if is_left else "right", color=color)

    def end_labels(self, ends: Sequence[tuple[float, str, str]]) -> None:
        """Name lines (height, name, colour) at their right ends, moved apart where they would collide."""
        ordered = sorted(ends, key=lambda end: -end[0])
        places = [self.y_of(end[0]) for end in ordered]
        for position in range(1, len(places)):
            places[position] = max(places[position], places[position - 1] + LINE - 1)
        for position in reversed(range(len(places))):
            floor = self.bottom - 3 if position == len(places) - 1 else places[position + 1] - LINE + 1
            places[position] = min(places[position], floor)
        for place, (_, name, colour) in zip(places, ordered, strict=True):
            label = shortened(name, self.chart.width - self.right - 5)
            self.chart.write(self.right + 4, place, label, color=QUIET if colour == CONTEXT else colour)

    def hover_columns(self, x: ArrayLike) -> None:
        places = np.asarray(x, dtype=float)
        for edges in pairwise([self.left, *map(self.x_of, (places[1:] + places[:-1]) / 2), self.right]):
            self.chart.add_region(edges, (self.top, self.bottom))

    def hover_rows(self, count: int) -> None:
        for row in range(count):
            self.chart.add_region((self.left, self.right), (self.y_of(row - 0.5), self.y_of(row + 0.5)))

    def x_of(self, x: float) -> float:
        low, high = self.axes.get_xlim()
        return self.left + (x - low) / (high - low) * (self.right - self.left)

    def y_of(self, y: float) -> float:
        low, high = self.axes.get_ylim()
        return self.bottom - (y - low) / (high - low) * (self.bottom - self.top)

    def _scale(
        self, values: ArrayLike, factor: float, percent: bool, ticks: int
    ) -> tuple[float, float, Floats, list[str]]:
        low, high = padded_range(values)
        marks = round_marks(low * factor, high * factor, ticks)
        write = tick_writer(self.chart.say, marks, percent=percent)
        return low, high, marks / factor, [write(mark) for mark in marks]


def padded_range(values: ArrayLike) -> tuple[float, float]:
    """The finite values' range with a little air, except at an end that is zero."""
    finite = np.asarray(values, dtype=float).ravel()
    finite = finite[np.isfinite(finite)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        return (0.0, 1.0) if not high else (low - abs(low) / 10, high + abs(high) / 10)
    air = 0.04 * (high - low)
    return low - air * (low != 0), high + air * (high != 0)


def round_marks(low: float, high: float, count: int, *, whole: bool = False) -> Floats:
    marks = np.asarray(MaxNLocator(count + 1, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
    return np.asarray(marks[(marks >= low - 1e-9 * (high - low)) & (marks <= high)])


def tick_writer(say: Voice, marks: Floats, *, percent: bool = False) -> Callable[[float], str]:
    step = np.diff(marks).min() if len(marks) > 1 else 1.0
    decimals = max(0, -int(np.floor(np.log10(step) + 1e-6)))
    if percent:
        return lambda mark: say.percent(mark / 100, decimals)
    if np.abs(marks).max(initial=0) >= 1e6 and step >= 1e5:
        return lambda mark: say("number.millions", number=say.exact(mark / 1e6)) if mark else "0"
    return lambda mark: say.fixed(mark, decimals if mark else 0)


def name_margin(names: Sequence[str], most: float = 150) -> tuple[list[str], float]:
    """The names, cut to fit, and the margin that they need."""
    short = [shortened(name, most) for name in names]
    return short, max(map(text_width, short), default=0) + FONT_SIZE
