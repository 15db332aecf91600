"""Blocks as text for a terminal. Each kind has one function, registered with `block_text`."""

import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import singledispatch

from explain.report import blocks as kinds
from explain.report.glances import Squares, Strips, Trends

_WIDTH = 100


def plain_text(blocks: Iterable[kinds.Block]) -> str:
    return "\n\n".join(filter(None, map(block_text, blocks)))


@singledispatch
def block_text(block: kinds.Block) -> str:
    raise NotImplementedError(block.kind)


@block_text.register
def _paragraph(block: kinds.Paragraph) -> str:
    rule = "─" * min(_WIDTH, _width(block.text))
    return f"{block.text}\n{rule}" if block.style == "heading" else _filled(block.text)


@block_text.register
def _listing(block: kinds.Listing) -> str:
    return block.text


@block_text.register
def _prose(block: kinds.Prose) -> str:
    return "\n".join(map(_filled, block.text.splitlines()))


@block_text.register
def _bullets(block: kinds.Bullets) -> str:
    items = (textwrap.indent(plain_text(item), "   ").lstrip() for item in block.items)
    return "\n".join(f"{marker} {item}" for marker, item in zip(block.markers, items, strict=True))


@block_text.register
def _quotation(block: kinds.Quotation) -> str:
    return textwrap.indent(plain_text(block.blocks), "  ")


@block_text.register
def _picture(block: kinds.Picture) -> str:
    return _filled(block.description)


@block_text.register
def _tiles(block: kinds.Tiles) -> str:
    room = max(_width(figure) for figure, _ in block.entries)
    return "\n".join(f"{_padded(figure, room, True)}  {meaning}" for figure, meaning in block.entries)


@block_text.register
def _callout(block: kinds.Callout) -> str:
    texts = filter(None, [block.label.upper(), block.headline, *block.texts, block.limits])
    return "\n".join(_filled(text, "  ") for text in texts)


@block_text.register
def _glance(block: Squares | Strips | Trends) -> str:
    """Their titles are questions, and only their notes say what the figures are."""
    return _table(replace(block.table, title=block.title, note=block.note))


@block_text.register
def _facts(block: kinds.Facts) -> str:
    return "\n".join("\n".join([fact.term, *(_filled(text, "  ") for text in fact.texts)]) for fact in block.entries)


@block_text.register
def _exhibit(block: kinds.Exhibit) -> str:
    return f"{_filled(block.title)}\n{_grid(block.table)}"


@block_text.register
def _table(block: kinds.Table) -> str:
    return "\n".join(filter(None, [_filled(block.title), _grid(block), _filled(block.note)]))


@block_text.register
def _pair(block: kinds.Pair) -> str:
    return plain_text([block.left, block.right])


def _grid(table: kinds.Table) -> str:
    """Columns of text wrap, so that the figures stay in line."""
    rows = [tuple(entry.heading for entry in table.fields), *table.rows]
    columns = ["\n".join(column) for column in zip(*rows, strict=True)]
    widths = [max(map(_width, column.split("\n"))) for column in columns]
    for position, entry in enumerate(table.fields):
        if entry.is_figure:
            cells = [*entry.heading.split(), *(line for row in table.rows for line in row[position].split("\n"))]
            widths[position] = min(widths[position], max(12, *map(_width, cells)))
    least = [
        width if entry.is_figure else min(30, max([8, *map(_width, column.split())]))
        for entry, column, width in zip(table.fields, columns, widths, strict=True)
    ]
    while sum(widths) + 2 * len(widths) > _WIDTH and (loose := [k for k, n in enumerate(least) if widths[k] > n]):
        widths[max(loose, key=widths.__getitem__)] -= 1
    lines = []
    for row in rows:
        wrapped = [
            [line for part in cell.split("\n") for line in textwrap.wrap(part, max(1, width)) or [""]]
            for cell, width in zip(row, widths, strict=True)
        ]
        for line in range(max(map(len, wrapped))):
            cells = [
                _padded(parts[line] if line < len(parts) else "", width, entry.is_figure)
                for parts, width, entry in zip(wrapped, widths, table.fields, strict=True)
            ]
            lines.append(("  " + "  ".join(cells)).rstrip())
    return "\n".join(lines)


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int, to_right: bool) -> str:
    gap = " " * (width - _width(text))
    return gap + text if to_right else text + gap
