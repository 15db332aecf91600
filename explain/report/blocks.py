"""The pieces of a report, fully worded. Each has a template named after its `kind`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from explain.figures.chart import Chart
from explain.figures.drawing import Drawing
from explain.figures.style import NARROW, chart_style
from explain.figures.svg import chart_drawing

_LONGEST_WORD = 20


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    style: str = "body"
    """One of "body", "note" and "heading"."""


@dataclass(frozen=True)
class Listing:
    """Text whose spacing matters."""

    kind: ClassVar = "listing"
    text: str


@dataclass(frozen=True)
class Tiles:
    """Key figures, each (figure, what it means)."""

    kind: ClassVar = "tiles"
    entries: Sequence[tuple[str, str]]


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
            styles.append(" ".join(name for name, applies in kinds.items() if applies))
        return styles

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
    make: Callable[[], Chart | Drawing]
    """To be called within `chart_style()`."""

    @cached_property
    def drawing(self) -> Drawing:
        with chart_style():
            made = self.make()
            return chart_drawing(made) if isinstance(made, Chart) else made

    @cached_property
    def phone_drawing(self) -> Drawing | None:
        """The chart laid out anew for a narrow screen, where it would not fit as it is."""
        if self.drawing.width <= NARROW:
            return None
        with chart_style(NARROW):
            return chart_drawing(made) if isinstance(made := self.make(), Chart) else None

    def __getstate__(self) -> dict[str, Any]:
        """The finished pictures, in place of the model and the rows that they were drawn from."""
        return {**vars(self), "drawing": self.drawing, "phone_drawing": self.phone_drawing, "make": None}


@dataclass(frozen=True)
class Pair:
    """Two half-width blocks, side by side where there is room."""

    kind: ClassVar = "pair"
    left: Exhibit | Table
    right: Exhibit | Table


Block = Paragraph | Listing | Tiles | Facts | Table | Exhibit | Pair


@dataclass(frozen=True)
class Chapter:
    """`data` joins the section's tables in the JSON."""

    key: str
    heading: str
    blocks: Sequence[Block]
    data: Mapping[str, Any] = field(default_factory=dict)
    style: str = ""


Section = Chapter


def unpaired(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from (block.left, block.right) if isinstance(block, Pair) else (block,)


def notes(*texts: str | None) -> list[Block]:
    """A small-print paragraph of those sentences that apply, if any."""
    text = " ".join(filter(None, texts))
    return [Paragraph(text, "note")] if text else []
