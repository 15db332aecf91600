"""A finished report, and the formats that it can be saved in."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explain.output import PathLike, check_destination, output_format, write_atomically
from explain.report.blocks import Chapter, Exhibit, Paragraph, Table, unpaired
from explain.report.pages import fill
from explain.report.pdf import to_pdf
from explain.report.plain_text import plain_text
from explain.report.report_options import ReportOptions
from explain.wording.language import Language

FORMATS = ("html", "pdf", "json")
JSON_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Report:
    """A worded report. Its figures are drawn when first needed, once for all formats."""

    title: str
    subtitle: str = field(repr=False)
    sections: Sequence[Chapter] = field(repr=False)
    options: ReportOptions = field(repr=False)
    say: Language = field(repr=False)
    data: Mapping[str, Any] = field(repr=False)
    logo: str | None = field(repr=False)
    author: str | None = field(repr=False)

    def save(self, path: PathLike) -> Path:
        """Write HTML, PDF or JSON, as the name's ending says. The file is written whole or not at all."""
        writers: dict[str, Callable[[], str | bytes]] = {"html": self.html, "pdf": self.pdf, "json": self.json}
        check_destination(path, [])
        return write_atomically(path, writers[output_format(path, FORMATS)]())

    def html(self) -> str:
        """One self-contained page."""
        return self._page("screen")

    def pdf(self) -> bytes:
        return to_pdf(self._page("print"), fill("locked.css", footer=_css_string(self.say("not-causal.short"))))

    def json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False, indent=1) + "\n"

    def to_dict(self) -> dict[str, Any]:
        """Every figure as data: each section's results, and under `tables` what its figures and tables show."""
        content = {"format": JSON_FORMAT, "title": self.title, "lang": self.say.lang}
        content |= {"not_causal": self.say.statement, **self.data}
        for section in self.sections:
            tables = {}
            for block in unpaired(section.blocks):
                if isinstance(block, Exhibit | Table):
                    table = block.table if isinstance(block, Exhibit) else block
                    tables[table.key] = {"title": block.title, "rows": table.records}
            content[section.key] = {**section.data, "tables": tables}
        return dict(_plain(content))

    def text(self) -> str:
        """The first section, for a terminal."""
        opening = [Paragraph(self.title, "heading"), Paragraph(self.subtitle)]
        first = [block for section in self.sections[:1] for block in section.blocks]
        return plain_text([*opening, *first, Paragraph(self.say.statement)])

    def _repr_html_(self) -> str:
        frame = 'sandbox style="width:100%;height:40rem;border:0"'
        return f'<iframe title="{escape(self.title)}" {frame} srcdoc="{escape(self.html())}"></iframe>'

    def _page(self, medium: str) -> str:
        return fill("shell.html", overrides=self.options.templates, report=self, say=self.say, medium=medium)


def _css_string(text: str) -> str:
    return "".join(c if c.isalnum() or c in " .,:" else f"\\{ord(c):06x} " for c in text)


def _plain(value: Any) -> Any:
    """JSON's own types; a figure that does not exist is null."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    return None if value is pd.NA or value is pd.NaT else str(value)
