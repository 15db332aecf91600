"""How high page one will be. Laying it out to find that would cost more than all the rest of it.

Heights are in ems of the page's font, and follow `summary.css`.
"""

from collections.abc import Iterable
from functools import singledispatch

from explain.figures.style import FONT_SIZE, FULL
from explain.figures.text import wrapped
from explain.report import blocks as kinds
from explain.report.glances import Squares, Strips, Trends
from explain.report.report_options import ReportOptions

_SIZES = range(104, 79, -2)
"""In tenths of a point. At the least, small print is 7 points."""
_ROOM = {"a4": 660.0, "letter": 610.0}
"""The points between the first page's margins, less a few to spare."""
_TITLE, _SUBTITLE, _RULE, _LOGO = 19.4, 9.2, 24.0, 125.0
_SMALL = 0.88
_AIR, _MOST_AIR = 2.2, 5
"""What each step of wider spacing adds, and how many steps there are."""


def fitting_style(blocks: list[kinds.Block], options: ReportOptions, title: str, byline: str) -> str | None:
    """The CSS classes of the largest type that fits under the header, and of the spacing that fills what is left."""
    width = FULL - _LOGO * bool(options.logo)
    header = _TITLE * _lines(title, width / _TITLE, 1.15, bold=True) + _SUBTITLE * _lines(
        byline, width / _SUBTITLE, 1.42
    )
    room = _ROOM[options.paper.lower()] - header - _RULE
    for size in _SIZES:
        if (spare := 10 * room / size - _total(blocks, 10 * FULL / size)) >= 0:
            return f"size-{size} air-{min(_MOST_AIR, int(spare / _AIR))}"
    return None


def _total(blocks: Iterable[kinds.Block], width: float) -> float:
    return sum(_height(block, width) for block in blocks)


def _lines(text: str, width: float, leading: float = 1.3, *, size: float = 1, bold: bool = False) -> float:
    return leading * size * len(wrapped(text, FONT_SIZE * width / size / (1.04 if bold else 1))) if text else 0


def _frame(block: kinds.Exhibit, width: float) -> float:
    return _lines(block.title, width, size=1.15, bold=True) + _lines(block.note, width, size=_SMALL) + 1.8


@singledispatch
def _height(block: kinds.Block, width: float) -> float:
    raise NotImplementedError(block.kind)


@_height.register
def _paragraph(block: kinds.Paragraph, width: float) -> float:
    size, gap = {"heading": (1.15, 0.5), "note": (_SMALL, 0.5)}.get(block.style, (1, 0.9))
    return _lines(block.text, width, size=size) + gap


@_height.register
def _prose(block: kinds.Prose, width: float) -> float:
    return _lines(block.text, width) + 0.2


@_height.register
def _bullets(block: kinds.Bullets, width: float) -> float:
    return _total(block.blocks, width - 1.5) + 0.6


@_height.register
def _callout(block: kinds.Callout, width: float) -> float:
    width -= 2.5
    texts = sum(_lines(text, width, 1.35) + 0.25 for text in block.texts)
    return (
        4.3
        + _lines(block.headline, width, 1.2, size=1.45, bold=True)
        + texts
        + _lines(block.limits, width, 1.35, size=_SMALL)
    )


@_height.register
def _pair(block: kinds.Pair, width: float) -> float:
    return max(_height(half, width / 2 - 1.1) for half in (block.left, block.right))


@_height.register
def _squares(block: Squares, width: float) -> float:
    key = sum(max(1.9, _lines(part.meaning, width - 14.5, 1.2)) + 0.35 for part in block.parts)
    return _frame(block, width) + max(9.4, key)


@_height.register
def _strips(block: Strips, width: float) -> float:
    is_half = width < FULL / 15
    total = _frame(block, width)
    for row in block.rows:
        name = _lines(
            f"{row.name} ({row.detail})", (1 if is_half else 0.58 if len(row.strips) > 1 else 0.45) * width - 0.8, 1.25
        )
        total += 0.35 + (name + 1.15 if is_half else max(name, 1.15 * len(row.strips)))
    return total


@_height.register
def _trends(block: Trends, width: float) -> float:
    room = width / len(block.trends) - 1.2
    heads = [(t.name, t.share) if block.has_long_names else (f"{t.name} {t.share}", "") for t in block.trends]
    texts = (
        _lines(name, room, bold=True) + _lines(share, room, size=_SMALL) + _lines(trend.direction, room)
        for (name, share), trend in zip(heads, block.trends, strict=True)
    )
    return _frame(block, width) + 5.9 + max(texts)
