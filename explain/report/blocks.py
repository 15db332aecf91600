"""The pieces of a report, fully worded.

A kind of block joins `Block`, and gets a template named after its `kind` and a function in each of `plain_text`,
`json_data`, `office.word` and `office.excel`.
"""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar, cast

from explain.figures.chart import Chart
from explain.figures.drawing import Drawing
from explain.figures.style import FULL, NARROW, chart_style, text_width
from explain.figures.svg import chart_drawing
from explain.report.report_options import data_address

_LONGEST_WORD = 20
_CELL_PADDING = 8


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    style: str = "body"
    """One of "body", "note" and "heading"."""
    link: str = ""
    """The key of the section that it points to. A report without that section drops the paragraph."""


@dataclass(frozen=True)
class Listing:
    """Text whose spacing matters."""

    kind: ClassVar = "listing"
    text: str


@dataclass(frozen=True)
class Span:
    text: str
    marks: frozenset[str] = frozenset()
    """Of HTML's "strong", "em", "s" and "code"."""


@dataclass(frozen=True)
class Prose:
    """A paragraph with emphasis."""

    kind: ClassVar = "prose"
    spans: Sequence[Span]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Bullets:
    """A list, numbered from `start` if there is one."""

    kind: ClassVar = "bullets"
    items: Sequence[Sequence["Block"]]
    start: int | None = None

    @property
    def markers(self) -> list[str]:
        return ["•" if self.start is None else f"{self.start + n}." for n in range(len(self.items))]

    @property
    def blocks(self) -> list["Block"]:
        return [block for item in self.items for block in item]


@dataclass(frozen=True)
class Quotation:
    kind: ClassVar = "quotation"
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Picture:
    """The author's own figure, sized in points."""

    kind: ClassVar = "picture"
    title: str
    description: str
    png: bytes
    width: float
    height: float
    shows_title: bool

    @property
    def address(self) -> str:
        return data_address("image/png", self.png)


@dataclass(frozen=True)
class Tiles:
    """Key figures, each (figure, what it means)."""

    kind: ClassVar = "tiles"
    entries: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Callout:
    """A verdict. `level` is one of `checks.verdict.Level`, which `label` words; `limits` is small print."""

    kind: ClassVar = "callout"
    level: str
    label: str
    headline: str
    texts: Sequence[str]
    limits: str


@dataclass(frozen=True)
class Fact:
    term: str
    texts: Sequence[str]
    is_serious: bool = False


@dataclass(frozen=True)
class Facts:
    """Terms or questions, each with its answer beside it."""

    kind: ClassVar = "facts"
    entries: Sequence[Fact]
    is_small: bool = False


@dataclass(frozen=True)
class Field:
    """A table's column. JSON gets `key` and the values; readers get `heading` and what `show` makes of them."""

    key: str
    heading: str
    values: Iterable[Any]
    show: Callable[[Any], str] | None = None
    """None for text."""
    texts: Sequence[str] | None = None
    """In place of `show`, where each row is written its own way."""
    numbers: Sequence[float | None] = ()
    """For a spreadsheet, the plain number that each text stands for, if any."""
    bars: Sequence[Sequence[tuple[float, float]]] = ()
    """For each cell, the stretches of a small bar to fill, each from and to a share of its length."""
    room: float = 0
    """The least width in points, where the longest word is not enough."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", list(self.values))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "show": None, "texts": list(map(self.show, self.values)) if self.show else self.texts}

    @property
    def is_figure(self) -> bool:
        return self.show is not None or self.texts is not None


@dataclass(frozen=True)
class Table:
    kind: ClassVar = "table"
    key: str
    fields: Sequence[Field]
    title: str = ""
    note: str = ""
    unshown: Sequence[Field] = ()
    """Columns that only the JSON gets."""
    look: str = ""
    """Empty, or "rules" for a grid that must stay in one piece, or "matrix" for one that a phone must not stack."""

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        columns = (entry.texts or map(entry.show or str, entry.values) for entry in self.fields)
        return list(zip(*columns, strict=True))

    @property
    def styles(self) -> list[str]:
        """Each column's CSS classes: for figures, for sentences, and for words too long to keep whole."""
        styles = []
        for entry, *cells in zip(self.fields, *self.rows, strict=True):
            longest_word = max(map(len, " ".join([entry.heading, *cells]).split()), default=0)
            is_prose = max(map(len, cells), default=0) > 2 * _LONGEST_WORD
            kinds = {"n": entry.is_figure, "prose": is_prose, "unbroken": longest_word > _LONGEST_WORD}
            kinds["condition"] = bool(entry.bars)
            styles.append(" ".join(name for name, applies in kinds.items() if applies))
        return styles

    @property
    def is_short(self) -> bool:
        """Whether paper keeps it on one page. Rules are compared down their columns, so more of those stay together."""
        if self.look != "rules":
            return len(self.rows) <= 8
        return len(self.rows) <= 12 and all(len(cell) <= 60 for row in self.rows for cell in row)

    @property
    def is_stacked(self) -> bool:
        """Whether a phone shows each row as a small card, since the columns would not fit side by side."""
        least, most = self._column_room
        needed = sum(max(need, min(full / 3, FULL / 4)) for need, full in zip(least, most, strict=True))
        return self.look == "rules" or (not self.look and needed > 0.8 * NARROW)

    @property
    def least_width(self) -> float:
        return sum(self._column_room[0])

    @property
    def percentages(self) -> list[float]:
        return [round(100 * width / FULL, 2) for width in self.widths(FULL)]

    def widths(self, total: float) -> list[float]:
        """Each column gets room for its longest word. What is left goes to those whose text would wrap."""
        # A word processor may set the text in a wider typeface.
        least, most = ([1.2 * width for width in room] for room in self._column_room)
        spare = [max(full - need, 1) for need, full in zip(least, most, strict=True)]
        given = min(max(0, total - sum(least)), sum(spare))
        widths = [need + given * share / sum(spare) for need, share in zip(least, spare, strict=True)]
        return [total * width / sum(widths) for width in widths]

    @property
    def parts(self) -> list["Table"]:
        """A table too wide for paper as several, each of which repeats the first column."""
        least = self._column_room[0]
        if self.least_width <= FULL or self.look == "rules":
            return [self]
        groups = [[0]]
        for place in range(1, len(least)):
            if sum(least[k] for k in [*groups[-1], place]) > 0.9 * FULL:
                groups.append([0])
            groups[-1].append(place)
        return [replace(self, fields=[self.fields[k] for k in group]) for group in groups]

    @cached_property
    def _column_room(self) -> tuple[list[float], list[float]]:
        """Each column's width in points with its text wrapped as far as it goes, and with no cell wrapped."""
        least, most = [], []
        for entry, *cells in zip(self.fields, *self.rows, strict=True):
            whole = [*entry.heading.split(), *(cells if entry.is_figure else " ".join(cells).split())]
            longest = max([entry.room, *map(text_width, whole)])
            least.append(_CELL_PADDING + min(FULL / 4, longest))
            most.append(_CELL_PADDING + max(map(text_width, [entry.heading, *cells])))
        return least, most

    @property
    def records(self) -> list[dict[str, Any]]:
        columns = {entry.key: entry.values for entry in (*self.fields, *self.unshown)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    @property
    def tips(self) -> list[str]:
        return [
            "\n".join(f"{entry.heading}: {cell}" for entry, cell in zip(self.fields, row, strict=True))
            for row in self.rows
        ]


@dataclass(frozen=True)
class Exhibit:
    """A figure. Its title is its finding, `note` says how to read it, and `table` holds its numbers."""

    kind: ClassVar = "exhibit"
    title: str
    note: str
    table: Table
    make: Callable[[], Chart]
    """To be called within `chart_style()`."""

    @cached_property
    def drawing(self) -> Drawing:
        with chart_style():
            return chart_drawing(self.make())

    def stretched_drawing(self, factor: float) -> Drawing:
        with chart_style():
            chart = self.make()
            chart.stretch(factor)
            return chart_drawing(chart)

    @cached_property
    def phone_drawing(self) -> Drawing | None:
        """The chart laid out anew for a narrow screen, where it would not fit as it is."""
        if self.drawing.width <= NARROW:
            return None
        with chart_style(NARROW):
            return chart_drawing(self.make())

    def __getstate__(self) -> dict[str, Any]:
        """The finished pictures, in place of the model and the rows that they were drawn from."""
        with chart_style():
            make = partial(_unpacked_chart, zlib.compress(pickle.dumps(self.make())))
        return {**vars(self), "drawing": self.drawing, "phone_drawing": self.phone_drawing, "make": make}


def _unpacked_chart(packed: bytes) -> Chart:
    """A new copy each time, since a chart can be drawn only once."""
    return cast(Chart, pickle.loads(zlib.decompress(packed)))


@dataclass(frozen=True)
class Pair:
    """Two half-width blocks, side by side where there is room."""

    kind: ClassVar = "pair"
    left: Exhibit | Table
    right: Exhibit | Table


Block = Paragraph | Listing | Prose | Bullets | Quotation | Picture | Tiles | Callout | Facts | Table | Exhibit | Pair


@dataclass(frozen=True)
class Chapter:
    """`data` joins the section's tables in the JSON."""

    key: str
    heading: str
    blocks: Sequence[Block]
    data: Mapping[str, Any] = field(default_factory=dict)
    style: str = ""
    is_authors: bool = False
    unshown: Sequence[Block] = ()
    """Blocks whose tables only the JSON has."""


def unpaired(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from (block.left, block.right) if isinstance(block, Pair) else (block,)


def notes(*texts: str | None) -> list[Block]:
    """A small-print paragraph of those sentences that apply, if any."""
    text = " ".join(filter(None, texts))
    return [Paragraph(text, "note")] if text else []
