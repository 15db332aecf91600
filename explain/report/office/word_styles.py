"""A blank Word document in the report's look. Every look is a named style, so that an editor can change it once."""

import io
import zipfile
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from matplotlib.colors import to_hex

from explain.figures.style import CONTEXT, FULL, INK, MISS, QUIET, RULE
from explain.report.report_options import ReportOptions

TABLE_STYLE, LAYOUT_STYLE = "Report Table", "Report Layout"
_PAPER = {"a4": (Mm(210), Mm(297)), "letter": (Pt(612), Pt(792))}
# Size, colour (None for the accent), whether bold, space before and after, and whether it stays with what follows.
_STYLES = {
    "Normal": (9.5, INK, False, 0, 6, False),
    "Title": (20, None, True, 0, 4, True),
    "Subtitle": (9.5, QUIET, False, 0, 10, False),
    "Heading 1": (14, None, True, 16, 6, True),
    "Heading 2": (11, None, True, 12, 4, True),
    "Caption": (9.5, INK, True, 10, 1, True),
    "Caption Note": (8.5, QUIET, False, 0, 4, True),
    "Note": (8.5, QUIET, False, 2, 6, False),
    "Listing": (8, INK, False, 0, 6, False),
    "Key Figure": (15, None, True, 4, 0, True),
    "Verdict": (13, INK, True, 0, 3, False),
    "Term": (9.5, INK, True, 0, 6, False),
    "Serious Term": (9.5, MISS, True, 0, 6, False),
    "Table Text": (8, INK, False, 0, 0, False),
    "Table Number": (8, INK, False, 0, 0, False),
    "After Table": (4, INK, False, 0, 2, False),
    "Footer": (7.5, QUIET, False, 8, 0, False),
}


def element(tag: str, *children: Any, **attributes: object) -> Any:
    """For what python-docx has no call for. Children must come in the order of the format's schema."""
    made = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    made.extend(children)
    return made


def blank_document(options: ReportOptions, lang: str) -> Any:
    document: Any = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = _PAPER[options.paper.lower()]
    page.left_margin = page.right_margin = (page.page_width - Pt(FULL)) // 2
    page.top_margin, page.bottom_margin, page.footer_distance = Mm(18), Mm(20), Mm(10)
    for name, look in _STYLES.items():
        _paragraph_style(document.styles, name, options.accent, look)
    document.styles["Listing"].font.name = "Courier New"
    document.styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    document.styles["Quote"].paragraph_format.left_indent = Pt(18)
    _table_styles(document.styles)
    document.styles.element.xpath("w:docDefaults//w:lang")[0].set(qn("w:val"), lang.replace("_", "-"))
    for setting in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    # The library's template has an author, dates and a thumbnail of its own.
    document.core_properties._element.clear()
    relations = document.part.package.rels
    for key in [key for key, relation in relations.items() if relation.reltype.endswith("/thumbnail")]:
        del relations[key]
    return document


def undated_bytes(document: Any) -> bytes:
    """python-docx stamps each part with the time of saving."""
    stamped, undated = io.BytesIO(), io.BytesIO()
    document.save(stamped)
    with zipfile.ZipFile(stamped) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def _paragraph_style(styles: Any, name: str, accent: str, look: tuple[Any, ...]) -> None:
    size, colour, is_bold, before, after, stays = look
    style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    for own in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs"):
        own.getparent().remove(own)
    if name == "Normal":
        style.font.name, style.paragraph_format.line_spacing = "Arial", 1.08
    else:
        style.base_style = styles["Normal"]
    style.font.size, style.font.bold = Pt(size), is_bold
    style.font.color.rgb = RGBColor.from_string(to_hex(colour or accent)[1:])
    spacing = style.paragraph_format
    spacing.space_before, spacing.space_after, spacing.keep_with_next = Pt(before), Pt(after), stays


def _table_styles(styles: Any) -> None:
    def line(side: str, colour: str) -> Any:
        return element(side, val="single", sz=4, space=0, color=colour[1:])

    def margins() -> Any:
        sides = {"top": 40, "left": 60, "bottom": 40, "right": 60}
        return element("tblCellMar", *(element(side, w=width, type="dxa") for side, width in sides.items()))

    ruled = styles.add_style(TABLE_STYLE, WD_STYLE_TYPE.TABLE).element
    ruled.append(element("tblPr", element("tblBorders", line("bottom", RULE), line("insideH", RULE)), margins()))
    heading = element("tcPr", element("tcBorders", line("bottom", CONTEXT)))
    ruled.append(element("tblStylePr", heading, type="firstRow"))
    styles.add_style(LAYOUT_STYLE, WD_STYLE_TYPE.TABLE).element.append(element("tblPr", margins()))
