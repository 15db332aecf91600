"""A chart laid out in points, with the few marks that all our charts share.

`svg` draws it for a page and `plotting` as a matplotlib figure. To add a kind of chart, take a `Panel`, set its two
scales and add marks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike, NDArray

from explain.figures.scales import Scale, fitted_scale
from explain.figures.style import CONTEXT, FONT_SIZE, INK, QUIET, RULE, text_width
from explain.figures.text import shortened, shortened_names, wrapped
from explain.wording.language import Language

LINE = 11.0
"""The height of a line of text."""
_SMALL = 7.5
_GRID, _BOXES, _LINES, _BACKING = 0, 1, 2, 3


@dataclass(frozen=True)
class Annotation:
    """One line of text, whose middle is at height `y`."""

    x: float
    y: float
    text: str
    color: str = INK
    ha: str = "left"
    size: float = FONT_SIZE
    weight: str = "normal"


class Chart:
    """Positions are points from the top left. Build and draw it within `chart_style()`."""

    def __init__(self, say: Language, width: float, height: float, *, caution: bool = False) -> None:
        """`caution` writes under the figure that importance is not causal, so that no template can part them."""
        self.say, self.width = say, width
        self.caution: list[str] = []
        if caution:
            self.add_caution()
        self.headroom = self.footroom = 0.0
        """Added above and below, for titles that need more than one line."""
        self._height = height
        self.least_stretch = 0.86
        """Any shorter, and lines of text within a panel would touch."""
        self.panels: list[Panel] = []
        self.annotations: list[Annotation] = []
        self.regions: list[tuple[float, float, float, float]] = []

    def add_caution(self) -> None:
        self.caution = wrapped(self.say("not-causal.short"), self.width * FONT_SIZE / _SMALL)

    @property
    def height(self) -> float:
        return self._height + self.footroom + (LINE * len(self.caution) + 4 if self.caution else 0)

    @property
    def footer(self) -> list[Annotation]:
        top = self.height - LINE * len(self.caution) + 5
        return [Annotation(0, top + n * LINE, line, QUIET, size=_SMALL) for n, line in enumerate(self.caution)]

    @property
    def elastic_height(self) -> float:
        """The part of the height that `stretch` changes."""
        return self._in_panels_above(self.height)

    def stretch(self, factor: float) -> None:
        """Make the panels taller or shorter, with what is written on them. The margins between them stay."""

        def moved(y: float) -> float:
            return y + (factor - 1) * self._in_panels_above(y)

        self.annotations = [replace(note, y=moved(note.y)) for note in self.annotations]
        edges = [(moved(panel.top), moved(panel.bottom)) for panel in self.panels]
        self._height = moved(self._height)
        for panel, (top, bottom) in zip(self.panels, edges, strict=True):
            panel.top, panel.bottom = top, bottom

    def _in_panels_above(self, y: float) -> float:
        total = reached = 0.0
        for top, bottom in sorted((panel.top, min(y, panel.bottom)) for panel in self.panels):
            total, reached = total + max(0, bottom - max(top, reached)), max(reached, bottom)
        return total

    def panel(self, left: float, top: float, right: float, bottom: float) -> "Panel":
        self.panels.append(Panel(self, (left, top, right, bottom)))
        return self.panels[-1]

    def write(self, x: float, y: float, text: str, **look: Any) -> None:
        if text and np.isfinite(x + y):
            self.annotations.append(Annotation(x, y, text, **look))

    def key(self, x: float, y: float, entries: Sequence[tuple[str, str]]) -> None:
        """A one-line legend of (colour, name), for marks that cannot be labelled where they stand."""
        names = shortened_names([name for _, name in entries], self.width - 20)
        x = start = max(0, min(x, self.width + 10 - sum(20 + text_width(name) for name in names)))
        for (colour, _), name in zip(entries, names, strict=True):
            if x + 10 + text_width(name) > self.width + 1:
                x, y = start, y + LINE
            self.write(x, y, "●", color=colour)
            self.write(x + 10, y, name, color=QUIET)
            x += 20 + text_width(name)

    def add_region(self, x: Iterable[float], y: Iterable[float]) -> None:
        (left, right), (top, bottom) = sorted(x), sorted(y)
        self.regions.append((round(left, 1), round(top, 1), round(right - left, 1), round(bottom - top, 1)))


class Panel:
    """One pair of axes. Set its horizontal scale first, then the vertical one, and then add marks."""

    def __init__(self, chart: Chart, box: tuple[float, float, float, float]) -> None:
        self.chart = chart
        self.left, self.top, self.right, self.bottom = box
        self.x, self.y = Scale(), Scale()
        self.x_slant, self.y_color, self.has_axis = 0.0, QUIET, True
        self.title, self.title_drop = "", 16.0
        """What the horizontal axis shows, and how far below it that is written."""
        self.artists: list[Artist] = []
        self.picture: NDArray[np.uint8] | None = None
        """RGBA pixels, top row first, that cover the panel."""

    def heading(self, text: str, *, indent: float = 0, color: str = QUIET) -> None:
        """What the vertical axis shows, written level above it."""
        x = self.left - indent
        room = min(self.right + 8, self.chart.width) - x
        lines = wrapped(text, room) if indent and self is self.chart.panels[0] else [shortened(text, room)]
        self.chart.headroom = max(self.chart.headroom, LINE * (len(lines) - 1))
        for number, line in enumerate(reversed(lines)):
            self.chart.write(x, self.top - 10 - number * LINE, line, color=color)

    def y_scale(self, values: ArrayLike, *, factor: float = 1, percent: bool = False, ticks: int = 4) -> None:
        """Fit the values, with level grid lines. Labels show them times `factor`."""
        self.y = fitted_scale(self.chart.say, values, factor=factor, percent=percent, ticks=ticks)
        self.segments([[(self.x.low, y), (self.x.high, y)] for y in self.y.marks], RULE, 0.6, zorder=_GRID)

    def x_scale(
        self, values: ArrayLike, title: str = "", *, factor: float = 1, percent: bool = False, ticks: int = 5
    ) -> None:
        scale = fitted_scale(self.chart.say, values, factor=factor, percent=percent, ticks=ticks)
        self.x_ticks(scale.low, scale.high, scale.marks, scale.labels, title)

    def x_ticks(self, low: float, high: float, marks: ArrayLike, labels: Sequence[str], title: str = "") -> None:
        """Keeps every second or third label where they would touch."""
        places = np.asarray(marks, dtype=float)
        room = np.diff(places).min(initial=high - low) / (high - low) * (self.right - self.left)
        step = 1 + int((max(map(text_width, labels), default=0) + 5) // max(room, 1))
        kept = places[::step].tolist()
        self.x = Scale(min([low, *kept]), max([high, *kept]), kept, labels[::step])
        middle = (self.left + self.right) / 2
        lines = wrapped(title, 2 * min(middle, self.chart.width - middle))
        self.title, self.chart.footroom = "\n".join(lines), max(self.chart.footroom, LINE * (len(lines) - 1))

    def y_names(self, names: Sequence[str]) -> None:
        """One row a name, the first on top."""
        self.y, self.y_color = Scale(max(len(names), 1) - 0.4, -0.6, range(len(names)), names), INK

    def line(self, x: ArrayLike, y: ArrayLike, color: str, **look: Any) -> None:
        self.artists.append(Line2D(np.asarray(x, dtype=float), np.asarray(y, dtype=float), color=color, **look))

    def segments(self, lines: Any, color: Any, width: float = 1.0, **look: Any) -> None:
        """Lines of equally many points, in one colour or each in its own."""
        look = {"fill": False, "linewidth": width, "joinstyle": "round", "zorder": _LINES, **look}
        self._shapes(np.asarray(lines, dtype=float), color, look)

    def boxes(self, x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, color: Any, **look: Any) -> None:
        a, b, c, d = np.nan_to_num(np.array(np.broadcast_arrays(x0, x1, y0, y1), dtype=float).reshape(4, -1))
        corners = np.array([[a, c], [b, c], [b, d], [a, d], [a, c]]).transpose(2, 0, 1)
        self._shapes(corners, color, {"linewidth": 0, "zorder": _BOXES, **look})

    def whiskers(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: Any = INK) -> None:
        ends = np.array(np.broadcast_arrays(x, low, x, high), dtype=float).T.reshape(-1, 2, 2)
        self.segments(np.nan_to_num(ends), color, 0.9)

    def dots(self, x: ArrayLike, y: ArrayLike, color: str, *, size: float = 4, marker: str = "o") -> None:
        self.line(x, y, color, linestyle="", marker=marker, markersize=size, mew=0, clip_on=False)

    def horizontal_line(self, y: float, color: str = QUIET) -> None:
        self.segments([[(self.x.low, y), (self.x.high, y)]], color, 0.8)

    def vertical_line(self, x: float, label: str = "", color: str = QUIET) -> None:
        """A vertical reference line, labelled at its top on the side with more room."""
        self.segments([[(x, self.y.low), (x, self.y.high)]], color, 0.8, linestyle="--" if label else "-")
        if label:
            is_left = self.x_of(x) < self.chart.width / 2
            place = self.x_of(x) + (3 if is_left else -3)
            self.chart.write(place, self.top + 5, label, ha="left" if is_left else "right", color=color)

    def caption(self, y: float, text: str, color: str, *, x: float | None = None) -> None:
        """Text centred on the panel or on `x`, `y` points from the top, on white that hides the marks behind it."""
        x = (self.left + self.right) / 2 if x is None else x
        at, reach = (length / (self.right - self.left) for length in (x - self.left, text_width(text) / 2))
        low, high = (self.y.value((self.bottom - y + side * LINE / 2) / (self.bottom - self.top)) for side in (-1, 1))
        self.boxes(self.x.value(at - reach), self.x.value(at + reach), low, high, "white", zorder=_BACKING)
        self.chart.write(x, y, text, ha="center", color=color)

    def end_labels(self, ends: Sequence[tuple[float, str, str]]) -> None:
        """Name lines (height, name, colour) at their right ends, moved apart where they would collide."""
        ordered = sorted(ends, key=lambda end: -end[0])
        places = [self.y_of(end[0]) for end in ordered]
        for position in range(1, len(places)):
            places[position] = max(places[position], places[position - 1] + LINE - 1)
        for position in reversed(range(len(places))):
            floor = self.bottom - 3 if position == len(places) - 1 else places[position + 1] - LINE + 1
            places[position] = min(places[position], floor)
        labels = shortened_names([name for _, name, _ in ordered], self.chart.width - self.right - 5)
        for place, label, (_, _, colour) in zip(places, labels, ordered, strict=True):
            self.chart.write(self.right + 4, place, label, color=QUIET if colour == CONTEXT else colour)

    def hover_columns(self, x: ArrayLike) -> None:
        places = np.asarray(x, dtype=float)
        for edges in pairwise([self.left, *map(self.x_of, (places[1:] + places[:-1]) / 2), self.right]):
            self.chart.add_region(edges, (self.top, self.bottom))

    def hover_rows(self, count: int) -> None:
        for row in range(count):
            self.chart.add_region((self.left, self.right), (self.y_of(row - 0.5), self.y_of(row + 0.5)))

    def x_of(self, x: float) -> float:
        return self.left + self.x.share(x) * (self.right - self.left)

    def y_of(self, y: float) -> float:
        return self.bottom - self.y.share(y) * (self.bottom - self.top)

    def _shapes(self, points: NDArray[np.float64], color: Any, look: dict[str, Any]) -> None:
        """All the shapes of a colour make one path, which draws far faster than an artist each."""
        colours = np.broadcast_to(color, len(points))
        for colour in dict.fromkeys(colours.tolist()):
            own = points[colours == colour]
            codes = np.full(own.shape[:2], Path.LINETO)
            codes[:, 0] = Path.MOVETO
            self.artists.append(PathPatch(Path(own.reshape(-1, 2), codes.ravel()), color=colour, **look))


def name_margin(names: Sequence[str], most: float = 150) -> tuple[list[str], float]:
    """The names, cut to fit, and the margin that they need."""
    short = shortened_names(names, most)
    return short, max(map(text_width, short), default=0) + FONT_SIZE
