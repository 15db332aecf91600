"""A report as a Word document. Each kind of block has one function, registered with `write_block`."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from itertools import groupby
from typing import TYPE_CHECKING, Any

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.shared import Pt, RGBColor
from PIL import Image

from explain.figures.plotting import chart_png
from explain.figures.style import FULL, MODEL, RULE, chart_style
from explain.report import blocks as kinds
from explain.report.glances import Strips, Trends
from explain.report.office.word_styles import LAYOUT_STYLE, TABLE_STYLE, blank_document, element, undated_bytes

if TYPE_CHECKING:
    from explain.report.document import Report

_LONGEST_PROPERTY = 255
_SHORT_TABLE = 14
_INDENT = 18
_BAR_STEPS = 28
_LOGO_BOX = 110, 34
_BAR_STEP = 1100
"""A full bar then fills about half of its cell."""
_VERDICT_FILLS = {"trial": "E8F1FA", "care": "FDF4DF", "unknown": "EEF1F4", "stop": "FBEAE5"}


@dataclass(frozen=True)
class Place:
    """Where blocks go: the document's body or a table's cell, so many points wide."""

    document: Any
    container: Any
    width: float = FULL
    depth: int = 0
    """How many lists it lies within."""
    style: str = "Normal"

    def paragraph(self, text: str = "", style: str | None = None) -> Any:
        paragraph = self.container.add_paragraph(text)
        # By its id: python-docx's own way searches every style for each paragraph.
        paragraph._p.style = (style or self.style).replace(" ", "")
        if self.depth:
            paragraph.paragraph_format.left_indent = Pt(_INDENT * self.depth)
        return paragraph

    def caption(self, title: str, note: str) -> None:
        for text, style in ((title, "Caption"), (note, "Caption Note")):
            if text:
                self.paragraph(text, style)

    def picture(self, png: bytes, width: float, description: str) -> None:
        shape = self.paragraph().add_run().add_picture(io.BytesIO(png), width=Pt(min(width, self.width)))
        shape._inline.docPr.set("descr", description)
        # LibreOffice would otherwise add margins, and push the picture past the text's edge.
        shape._inline.attrib.update({"distL": "0", "distR": "0"})

    def grid(self, n_rows: int, widths: Sequence[float], style: str, *, headed: bool = False) -> list[list["Place"]]:
        """A table's cells. Each needs a paragraph before the document is valid."""
        table = self.container.add_table(n_rows, len(widths))
        table.style, table.autofit = style, False
        look = element("tblLook", val="0020" if headed else "0000", firstRow=int(headed))
        table._tbl.tblPr.replace(table._tbl.tblPr.find(look.tag), look)
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        places = []
        for number, row in enumerate(table.rows):
            repeated = [element("tblHeader")] if headed and not number else []
            row._tr.get_or_add_trPr().extend([element("cantSplit"), *repeated])
            places.append([self._within(cell, width) for cell, width in zip(row.cells, widths, strict=True)])
        # Word joins tables that nothing parts.
        self.paragraph(style="After Table")
        return places

    def _within(self, cell: Any, width: float) -> "Place":
        cell.width = Pt(width)
        cell._tc.clear_content()
        return Place(self.document, cell, width - 6)

    def write(self, blocks: Iterable[kinds.Block]) -> None:
        for block in blocks:
            write_block(block, self)


def to_docx(report: "Report") -> bytes:
    document = blank_document(report.options, report.say.lang)
    about = document.core_properties
    about.title, about.author = report.title[:_LONGEST_PROPERTY], (report.author or "")[:_LONGEST_PROPERTY]
    body = Place(document, document)
    _logo(body, report)
    body.paragraph(report.title, "Title")
    body.paragraph(report.byline, "Subtitle")
    for number, chapter in enumerate(report.sections):
        if chapter.heading:
            heading = body.paragraph(chapter.heading, "Heading 1")
            heading.paragraph_format.page_break_before = (number == 1 and report.sections[0].key == "summary") or None
            heading._p.extend(
                [element("bookmarkStart", id=number, name=chapter.key), element("bookmarkEnd", id=number)]
            )
        body.write(chapter.blocks)
    # Footers are lost when text is pasted into another document.
    body.paragraph(report.say.statement, "Note")
    _footers(document.sections[0], report)
    return undated_bytes(document)


def _logo(body: Place, report: "Report") -> None:
    if report.logo is None:
        return
    if report.logo.startswith("data:image/svg"):
        warnings.warn("The Word file has no logo, since it is an SVG. Give a PNG or JPEG logo.", stacklevel=2)
        return
    # python-docx does not know every kind of JPEG.
    png, logo = io.BytesIO(), Image.open(io.BytesIO(base64.b64decode(report.logo.partition(",")[2])))
    logo.convert("RGBA").save(png, "png")
    width = min(_LOGO_BOX[0], _LOGO_BOX[1] * logo.width / logo.height)
    body.picture(png.getvalue(), width, report.say("page.logo"))


def _footers(page: Any, report: "Report") -> None:
    page.different_first_page_header_footer = True
    first, other = page.first_page_footer.paragraphs[0], page.footer.paragraphs[0]
    first.add_run(report.say("not-causal.title")).bold = True
    first.add_run(f" {report.say('not-causal.body')}")
    other.paragraph_format.tab_stops.add_tab_stop(Pt(FULL), WD_TAB_ALIGNMENT.RIGHT)
    other.add_run(f"{report.say('not-causal.short')}\t")
    other._p.append(element("fldSimple", element("r"), instr="PAGE"))


@singledispatch
def write_block(block: kinds.Block, place: Place) -> None:
    raise NotImplementedError(block.kind)


@write_block.register
def _paragraph(block: kinds.Paragraph, place: Place) -> None:
    paragraph = place.paragraph(block.text, {"heading": "Heading 2", "note": "Note"}.get(block.style))
    if block.link:
        [run] = paragraph.runs
        run.underline = True
        paragraph._p.append(element("hyperlink", run._r, anchor=block.link))


@write_block.register
def _listing(block: kinds.Listing, place: Place) -> None:
    place.paragraph(block.text, "Listing")


@write_block.register
def _prose(block: kinds.Prose, place: Place) -> None:
    paragraph = place.paragraph()
    for span in block.spans:
        font = paragraph.add_run(span.text).font
        font.bold, font.italic, font.strike = (mark in span.marks or None for mark in ("strong", "em", "s"))
        if "code" in span.marks:
            font.name = "Courier New"


@write_block.register
def _quotation(block: kinds.Quotation, place: Place) -> None:
    replace(place, style="Quote").write(block.blocks)


@write_block.register
def _bullets(block: kinds.Bullets, place: Place) -> None:
    style = "List Bullet" if block.start is None else "List Number"
    numbering = place.document.part.numbering_part.element
    shared = numbering.num_having_numId(place.document.styles[style].element.pPr.numPr.numId.val)
    own = numbering.add_num(shared.abstractNumId.val)
    own.add_lvlOverride(0).add_startOverride(1 if block.start is None else block.start)
    inner = replace(place, depth=place.depth + 1)
    for item in block.items:
        is_worded = bool(item) and isinstance(item[0], kinds.Prose)
        replace(inner, style=style).write(item[:1] if is_worded else [kinds.Prose([])])
        marker = place.container.paragraphs[-1]._p.get_or_add_pPr().get_or_add_numPr()
        marker.get_or_add_ilvl().val, marker.get_or_add_numId().val = 0, own.numId
        inner.write(item[is_worded:])


@write_block.register
def _tiles(block: kinds.Tiles, place: Place) -> None:
    if block.entries:
        [cells] = place.grid(1, [place.width / len(block.entries)] * len(block.entries), LAYOUT_STYLE)
        for cell, (figure, meaning) in zip(cells, block.entries, strict=True):
            cell.paragraph(figure, "Key Figure")
            cell.paragraph(meaning, "Note")


@write_block.register
def _callout(block: kinds.Callout, place: Place) -> None:
    [[cell]] = place.grid(1, [place.width], LAYOUT_STYLE)
    cell.container._tc.get_or_add_tcPr().append(element("shd", val="clear", fill=_VERDICT_FILLS[block.level]))
    cell.paragraph(block.label, "Serious Term" if block.level == "stop" else "Term").paragraph_format.space_after = 0
    cell.paragraph(block.headline, "Verdict")
    for text in block.texts:
        cell.paragraph(text)
    if block.limits:
        cell.paragraph(block.limits, "Note")


@write_block.register
def _facts(block: kinds.Facts, place: Place) -> None:
    if block.entries:
        rows = place.grid(len(block.entries), [0.23 * place.width, 0.77 * place.width], TABLE_STYLE)
        for (term, answer), fact in zip(rows, block.entries, strict=True):
            term.paragraph("▲ " * fact.is_serious + fact.term, "Serious Term" if fact.is_serious else "Term")
            for text in fact.texts or [""]:
                answer.paragraph(text)


@write_block.register
def _table(block: kinds.Table, place: Place) -> None:
    place.caption(block.title, block.note)
    for part in block.parts:
        rows = [tuple(entry.heading for entry in part.fields), *part.rows]
        grid = place.grid(len(rows), part.widths(place.width), TABLE_STYLE, headed=True)
        for number, (cells, texts) in enumerate(zip(grid, rows, strict=True)):
            for cell, text, entry in zip(cells, texts, part.fields, strict=True):
                paragraph = cell.paragraph(style="Table Number" if entry.is_figure else "Table Text")
                font = paragraph.add_run(text).font
                font.bold, font.size = not number or None, Pt(7) if block.look == "rules" else None
                if number and entry.bars and entry.bars[number - 1]:
                    _range_bar(cell.paragraph(style="Table Text"), entry.bars[number - 1])
                if not number:
                    cell.container.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
                if number < (len(rows) - 1 if len(rows) <= _SHORT_TABLE else 2):
                    paragraph.paragraph_format.keep_with_next = True


def _range_bar(paragraph: Any, stretches: Sequence[tuple[float, float]]) -> None:
    """Shaded spaces, which move with the table when it is edited."""
    middles = ((step + 0.5) / _BAR_STEPS for step in range(_BAR_STEPS))
    for is_filled, steps in groupby(any(start <= at <= end for start, end in stretches) for at in middles):
        run = paragraph.add_run("\N{NO-BREAK SPACE}" * len(list(steps)))
        run.font.size = Pt(4)
        run._r.rPr.append(element("shd", val="clear", fill=(MODEL if is_filled else RULE)[1:]))


@write_block.register
def _exhibit(block: kinds.Exhibit, place: Place) -> None:
    place.caption(block.title, block.note)
    with chart_style():
        chart = block.make()
        png = chart_png(chart)
    place.picture(png, chart.width, f"{block.title}. {block.note}")


@write_block.register
def _strips(block: Strips, place: Place) -> None:
    """Bars of text, which leave the names whole and can be edited."""
    place.caption(block.title, block.note)
    rows = place.grid(len(block.rows), [place.width / 2] * 2, LAYOUT_STYLE)
    for (name, bars), row in zip(rows, block.rows, strict=True):
        name.paragraph(f"{row.name} ({row.detail})" if row.detail else row.name, "Table Text")
        for strip in row.strips:
            paragraph = bars.paragraph(style="Table Text")
            # A bar of text has no left of zero, so only its figure gives a negative one.
            length = round(strip.length * bars.width / _BAR_STEP) * ("−" not in strip.text)
            paragraph.add_run("█" * length).font.color.rgb = RGBColor.from_string(strip.color[1:])
            paragraph.add_run(f" {strip.text}")


@write_block.register
def _trends(block: Trends, place: Place) -> None:
    """Its table, since the chart would push page one over its sheet."""
    _table(replace(block.table, title=block.title, note=block.note), place)


@write_block.register
def _picture(block: kinds.Picture, place: Place) -> None:
    place.picture(block.png, block.width, block.description)


@write_block.register
def _pair(block: kinds.Pair, place: Place) -> None:
    [[left, right]] = place.grid(1, [place.width / 2] * 2, LAYOUT_STYLE)
    left.write([block.left])
    right.write([block.right])
