"""A report's figures, one to a file."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
import numpy as np

from explain.figures.chart import Chart
from explain.figures.scales import Scale
from explain.figures.style import chart_style
from explain.output import PathLike, check_destination, output_format, write_atomically
from explain.report.blocks import Chapter, Exhibit, Picture, unpaired
from explain.wording.language import Language

FIGURE_FORMATS = ("svg", "png")
_SLIDE_DPI = 280
"""A full-width figure then spans a screen of 1,920 pixels."""


@dataclass(frozen=True, eq=False)
class ReportFigure:
    """One figure of a report, as `Report.figures` gives it.

    Attributes
    ----------
    title
        What the figure finds.
    """

    title: str
    _block: Exhibit | Picture = field(repr=False)
    _say: Language = field(repr=False)

    def save(self, path: PathLike) -> Path:
        """Write .svg or .png, as the name ends, with the title and the statement that importance is not causal."""
        from explain.figures.plotting import chart_figure  # slow to import, and pages do without

        check_destination(path, [])
        file_format, block, content = output_format(path, FIGURE_FORMATS), self._block, io.BytesIO()
        with chart_style():
            chart = block.make() if isinstance(block, Exhibit) else _framed(self._say, block)
            chart.add_caution()
            title = "" if isinstance(block, Picture) and block.shows_title else block.title
            figure = chart_figure(chart, title, block.note if isinstance(block, Exhibit) else "")
            about = {"Title": block.title, "Description": self._say.statement}
            undated = {"Date": None} if file_format == "svg" else {}
            # Letters as outlines, since the computer that shows the slide may lack the typeface.
            with matplotlib.rc_context({"svg.fonttype": "path"}):
                figure.savefig(content, format=file_format, dpi=_SLIDE_DPI, metadata=about | undated)
        return write_atomically(path, content.getvalue())


def report_figures(chapters: Iterable[Chapter], say: Language) -> dict[str, ReportFigure]:
    """By names that also serve as file names."""
    figures: dict[str, ReportFigure] = {}
    for chapter in chapters:
        drawn = [block for block in unpaired(chapter.blocks) if isinstance(block, Exhibit | Picture)]
        for number, block in enumerate(drawn, 1):
            key = block.table.key if isinstance(block, Exhibit) else f"figure_{number}"
            name = f"{chapter.key}-{re.sub(r'[^a-zA-Z0-9]+', '_', key)}"
            figures[f"{name}_{number}" if name in figures else name] = ReportFigure(block.title, block, say)
    return figures


def _framed(say: Language, picture: Picture) -> Chart:
    from matplotlib.image import imread

    panel = Chart(say, picture.width, picture.height).panel(0, 0, picture.width, picture.height)
    panel.x, panel.y, panel.has_axis = Scale(0, 1), Scale(0, 1), False
    panel.picture = (255 * imread(io.BytesIO(picture.png))).round().astype(np.uint8)
    return panel.chart
