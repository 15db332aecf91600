"""Page one's pictures. On a page they are plain HTML, whose words wrap; every other format gets an `Exhibit`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from explain.arrays import Floats
from explain.figures.style import FULL, text_width
from explain.report.blocks import Exhibit


@dataclass(frozen=True)
class Part:
    """`squares` may be 0, for a figure that only stands beside them."""

    figure: str
    meaning: str
    squares: int
    color: str


@dataclass(frozen=True)
class Squares(Exhibit):
    """100 squares, coloured by part."""

    kind: ClassVar = "squares"
    parts: Sequence[Part]

    @property
    def squares(self) -> list[tuple[int, int, str]]:
        """Each one's column, row and colour."""
        colors = [part.color for part in self.parts for _ in range(part.squares)]
        return [(at % 10, at // 10, color) for at, color in enumerate(colors)]


@dataclass(frozen=True)
class Strip:
    """A bar from `start` over `length`, both in percent of its room."""

    text: str
    start: float
    length: float
    color: str


@dataclass(frozen=True)
class StripRow:
    name: str
    detail: str
    strips: Sequence[Strip]


@dataclass(frozen=True)
class Strips(Exhibit):
    """Named rows of bars."""

    kind: ClassVar = "strips"
    rows: Sequence[StripRow]


def strips(values: Sequence[float], texts: Sequence[str], colors: Sequence[str], span: Sequence[float]) -> list[Strip]:
    """Bars from zero, on a scale that also fits `span`."""
    sizes = np.nan_to_num(values, posinf=0, neginf=0)
    ends = np.nan_to_num([0, *sizes, *span], posinf=0, neginf=0)
    scale = 100 / (np.ptp(ends) or 1)
    return [
        Strip(text, round((min(size, 0) - ends.min()) * scale, 1), round(abs(size) * scale, 1), color)
        for size, text, color in zip(sizes, texts, colors, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Trend:
    """A feature with its share of the importance, and its curve on a square of side 100, from the top left.

    `ends` label the first and the last point. Points that are not `is_line` are drawn as level dashes.
    """

    name: str
    share: str
    direction: str
    x: Floats
    y: Floats
    is_line: bool
    ends: tuple[str, str]

    @property
    def points(self) -> list[tuple[float, float]]:
        return list(zip(self.x.round(1).tolist(), self.y.round(1).tolist(), strict=True))


@dataclass(frozen=True)
class Trends(Exhibit):
    """Small curves side by side, on one scale whose bottom and top `scale` labels."""

    kind: ClassVar = "trends"
    trends: Sequence[Trend]
    scale: tuple[str, str]

    @property
    def has_long_names(self) -> bool:
        """Whether a share might wrap. All then go below their names, so that the curves start level."""
        widest = max(text_width(f"{trend.name} {trend.share}", 10) for trend in self.trends)
        return widest > FULL / len(self.trends) - 12
