"""A report as a workbook: its words on the first sheet, with a link to the sheet of each table.

Each kind of block has one function, registered with `write_block`.
"""

import io
import math
import re
from collections.abc import Iterable
from datetime import datetime
from functools import singledispatch
from typing import TYPE_CHECKING, Any

import xlsxwriter
from xlsxwriter.image import Image

from explain.errors import InputError
from explain.figures.style import QUIET
from explain.report import blocks as kinds
from explain.report.office.cells import Cell, columns_of
from explain.report.plain_text import plain_text

if TYPE_CHECKING:
    from explain.report.document import Report

_PAGE_WIDTH, _WIDEST_COLUMN = 120, 60
"""In characters."""
_ROW_HEIGHT = 15
_LONGEST_TEXT, _LONGEST_SHEET_NAME = 32_767, 31
_HEADING_ROW = 4
_NO_DATE = datetime(1980, 1, 1)


class Book:
    def __init__(self, report: "Report", content: io.BytesIO) -> None:
        self.say, self.heading = report.say, ""
        self.workbook = xlsxwriter.Workbook(content, {"in_memory": True})
        self.workbook.set_properties({"title": report.title, "author": report.author or "", "created": _NO_DATE})
        self._formats: dict[str, Any] = {}
        self.first, self.row = self.sheet(self.say("sheet.report")), 0
        self.first.set_column(0, 0, _PAGE_WIDTH)
        self.first.hide_gridlines(2)

    def sheet(self, name: str) -> Any:
        allowed = re.sub(r"[\[\]:*?/\\\U00010000-\U0010ffff]", " ", name)[:_LONGEST_SHEET_NAME]
        sheet = self.workbook.add_worksheet(allowed.rstrip(" '"))
        sheet.set_footer(f"&L&8{self.say('not-causal.short')}")
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def put(self, sheet: Any, row: int, column: int, cell: Cell, **look: Any) -> None:
        """Never through XlsxWriter's `write`, which takes some texts for formulas and links."""
        look = {"num_format": cell.format, "valign": "top", **look}
        if isinstance(cell.value, str):
            # The prefix keeps the text from becoming a formula when the cell is edited.
            look |= {"num_format": "General", "quote_prefix": cell.value.startswith(("=", "+", "-", "@"))}
        if (style := self._formats.get(str(look))) is None:
            style = self._formats[str(look)] = self.workbook.add_format(look)
        if isinstance(cell.value, datetime):
            sheet.write_datetime(row, column, cell.value, style)
        elif not isinstance(cell.value, str):
            sheet.write_number(row, column, cell.value, style)
        elif len(cell.value) > _LONGEST_TEXT:
            raise InputError(f"The text {cell.value[:30]!r}… is too long for Excel. Split it, or save as .docx.")
        elif cell.value.startswith("<r>"):  # XlsxWriter would copy this into the file as markup
            sheet.write_rich_string(row, column, "<", "r", cell.value[2:], style)
        elif cell.value:
            sheet.write_string(row, column, cell.value, style)

    def line(self, text: str, **look: Any) -> None:
        if text:
            self.put(self.first, self.row, 0, Cell(text), text_wrap=True, **look)
            self.row += 1

    def table(self, table: kinds.Table, title: str, note: str) -> None:
        title = title or self.heading
        sheet = self.sheet(f"{len(self.workbook.worksheets())} {title}")
        self.first.write_url(self.row, 0, "internal:'{}'!A1".format(sheet.name.replace("'", "''")))
        self.line(title, font_color="#0563c1", underline=1)
        self.put(sheet, 0, 0, Cell(title), bold=True)
        for row, text in enumerate((note, self.say("not-causal.short")), 1):
            self.put(sheet, row, 0, Cell(text), font_color=QUIET)
        columns = [
            (heading, cells, entry.is_figure)
            for place, entry in enumerate(table.fields)
            for heading, cells in columns_of(self.say, entry, [row[place] for row in table.rows]).items()
        ]
        for place, (heading, cells, is_figure) in enumerate(columns):
            look = {"text_wrap": True, "align": "right" if is_figure else "left"}
            self.put(sheet, _HEADING_ROW, place, Cell(heading), bold=True, bottom=1, **look)
            for row, cell in enumerate(cells, _HEADING_ROW + 1):
                self.put(sheet, row, place, cell, **look)
            longest = max([12, min(len(heading), 24), *map(_characters, cells)])
            sheet.set_column(place, place, min(longest + 2, _WIDEST_COLUMN))
        sheet.freeze_panes(_HEADING_ROW + 1, 0)

    def write(self, blocks: Iterable[kinds.Block]) -> None:
        for block in blocks:
            write_block(block, self)


def to_xlsx(report: "Report") -> bytes:
    content = io.BytesIO()
    book = Book(report, content)
    with book.workbook:
        book.line(report.title, bold=True, font_size=16)
        book.line(report.byline, font_color=QUIET)
        book.line(report.say.statement, italic=True)
        for chapter in report.sections:
            book.row, book.heading = book.row + 1, chapter.heading or report.title
            book.line(chapter.heading, bold=True, font_size=13)
            book.write(chapter.blocks)
    return content.getvalue()


def _characters(cell: Cell) -> int:
    """Excel shows #### in place of a number that does not fit."""
    if isinstance(cell.value, str):
        return len(cell.value)
    whole = f"{cell.value:,.0f}" if isinstance(cell.value, float) else ""
    return len(whole) + len(cell.format.partition(";")[0])


@singledispatch
def write_block(block: kinds.Block, book: Book) -> None:
    raise NotImplementedError(block.kind)


@write_block.register
def _paragraph(block: kinds.Paragraph, book: Book) -> None:
    book.line(block.text, bold=block.style == "heading")


@write_block.register
def _listing(block: kinds.Listing, book: Book) -> None:
    for line in block.text.splitlines():
        book.line(line, font_name="Courier New")


@write_block.register
def _prose(block: kinds.Prose, book: Book) -> None:
    book.line(block.text)


@write_block.register
def _quotation(block: kinds.Quotation, book: Book) -> None:
    book.write(block.blocks)


@write_block.register
def _bullets(block: kinds.Bullets, book: Book) -> None:
    for marker, item in zip(block.markers, block.items, strict=True):
        is_worded = bool(item) and isinstance(item[0], kinds.Prose)
        book.line(f"{marker} {' '.join(plain_text(item[:is_worded]).split())}", indent=1)
        book.write(item[is_worded:])


@write_block.register
def _tiles(block: kinds.Tiles, book: Book) -> None:
    for figure, meaning in block.entries:
        book.line(f"{figure}: {meaning}")


@write_block.register
def _callout(block: kinds.Callout, book: Book) -> None:
    book.line(block.label, bold=True)
    book.line(block.headline, bold=True, font_size=13)
    for text in (*block.texts, block.limits):
        book.line(text)


@write_block.register
def _facts(block: kinds.Facts, book: Book) -> None:
    for fact in block.entries:
        book.line(fact.term, bold=True)
        for text in fact.texts:
            book.line(text, indent=1)


@write_block.register
def _table(block: kinds.Table, book: Book) -> None:
    book.table(block, block.title, block.note)


@write_block.register
def _exhibit(block: kinds.Exhibit, book: Book) -> None:
    book.table(block.table, block.title, block.note)


@write_block.register
def _picture(block: kinds.Picture, book: Book) -> None:
    image = Image(io.BytesIO(block.png))
    scale = block.width / 72 * image.x_dpi / image.width
    book.first.insert_image(book.row, 0, image, {"x_scale": scale, "y_scale": scale, "description": block.description})
    book.row += math.ceil(block.height / _ROW_HEIGHT)


@write_block.register
def _pair(block: kinds.Pair, book: Book) -> None:
    book.write([block.left, block.right])
