"""A finished report, and the formats that it can be saved in."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from explain.errors import SetupError
from explain.output import PathLike, check_destination, output_format, write_atomically
from explain.report.blocks import Chapter, Paragraph
from explain.report.json_data import chapter_data, plain_data
from explain.report.pages import fill
from explain.report.pdf import to_pdf
from explain.report.plain_text import plain_text
from explain.report.report_options import ReportOptions
from explain.report.slides import ReportFigure, report_figures
from explain.wording.language import Language

FORMATS = ("html", "pdf", "docx", "xlsx", "json")
JSON_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Report:
    """A worded report. Its figures are drawn when first needed, once for all formats.

    Attributes
    ----------
    title
        As page one shows it.
    """

    title: str
    subtitle: str = field(repr=False)
    sections: Sequence[Chapter] = field(repr=False)
    options: ReportOptions = field(repr=False)
    say: Language = field(repr=False)
    data: Mapping[str, Any] = field(repr=False)
    logo: str | None = field(repr=False)
    author: str | None = field(repr=False)

    def save(self, path: PathLike) -> Path:
        """Write .html, .pdf, .docx, .xlsx or .json, as the name ends. The file is written whole or not at all."""
        check_destination(path, [])
        return write_atomically(path, getattr(self, output_format(path, FORMATS))())

    @property
    def figures(self) -> dict[str, ReportFigure]:
        """Every figure by name, each with a `title`, to `save` as SVG or PNG."""
        return report_figures(self.sections, self.say)

    @property
    def byline(self) -> str:
        """The line under the title."""
        return " · ".join(filter(None, [self.subtitle, self.author]))

    def html(self) -> str:
        """One self-contained page."""
        return self._page("screen")

    def pdf(self) -> bytes:
        """The printed pages. It needs the Pango library."""
        locked = fill("locked.css", footer=_css_string(self.say("not-causal.short")))
        return to_pdf(lambda pagination: self._page("print", pagination=pagination), locked)

    def docx(self) -> bytes:
        """A Word document. It needs the `office` extra."""
        with _needing_office("Word"):
            from explain.report.office.word import to_docx
        return to_docx(self)

    def xlsx(self) -> bytes:
        """A workbook with a sheet for each table. It needs the `office` extra."""
        with _needing_office("Excel"):
            from explain.report.office.excel import to_xlsx
        return to_xlsx(self)

    def json(self) -> str:
        """`to_dict` as JSON."""
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False, indent=1) + "\n"

    def to_dict(self) -> dict[str, Any]:
        """Every figure as data: each section's results, and under `tables` what its figures and tables show."""
        content = {"format": JSON_FORMAT, "title": self.title, "lang": self.say.lang}
        content |= {"not_causal": self.say.statement, **self.data}
        return dict(plain_data(content | {section.key: chapter_data(section) for section in self.sections}))

    def text(self) -> str:
        """The first section, for a terminal."""
        opening = [Paragraph(self.title, "heading"), Paragraph(self.subtitle)]
        first = [block for section in self.sections[:1] for block in section.blocks]
        return plain_text([*opening, *first, Paragraph(self.say.statement)])

    def _repr_html_(self) -> str:
        frame = 'sandbox style="width:100%;height:40rem;border:0"'
        return f'<iframe title="{escape(self.title)}" {frame} srcdoc="{escape(self.html())}"></iframe>'

    def _page(self, medium: str, **context: Any) -> str:
        return fill("shell.html", overrides=self.options.templates, report=self, say=self.say, medium=medium, **context)


@contextmanager
def _needing_office(program: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"Writing for {program} needs the office extra. Install it with 'pip install python-docx XlsxWriter'."
        ) from error


def _css_string(text: str) -> str:
    return "".join(c if c.isalnum() or c in " .,:" else f"\\{ord(c):06x} " for c in text)
