"""Blocks as text for a terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable

from explain.report.blocks import Block, Exhibit, Facts, Listing, Paragraph, Table, Tiles, unpaired

_WIDTH = 100


def plain_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, unpaired(blocks))))


def _block(block: Block) -> str:
    match block:
        case Paragraph(text, "heading"):
            return f"{text}\n{'─' * min(_WIDTH, _width(text))}"
        case Paragraph(text):
            return _filled(text)
        case Listing(text):
            return text
        case Tiles(entries):
            room = max(_width(figure) for figure, _ in entries)
            return "\n".join(f"{_padded(figure, room, True)}  {meaning}" for figure, meaning in entries)
        case Facts(entries):
            return "\n".join("\n".join([fact.term, *(_filled(text, "  ") for text in fact.texts)]) for fact in entries)
        case Exhibit(title, _, table):
            return f"{_filled(title)}\n{_table(table)}"
        case Table():
            return "\n".join(filter(None, [_filled(block.title), _table(block), _filled(block.note)]))
    return ""


def _table(table: Table) -> str:
    """Columns of text wrap, so that the figures stay in line."""
    rows = [tuple(entry.heading for entry in table.fields), *table.rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for position, entry in enumerate(table.fields):
        if entry.is_figure:
            cells = [*entry.heading.split(), *(row[position] for row in table.rows)]
            widths[position] = min(widths[position], max(12, *map(_width, cells)))
    widest = widths.index(max(widths))
    widths[widest] = max(min(widths[widest], 30), widths[widest] - max(0, sum(widths) + 2 * len(widths) - _WIDTH))
    lines = []
    for row in rows:
        wrapped = [textwrap.wrap(cell, max(1, width)) or [""] for cell, width in zip(row, widths, strict=True)]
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
