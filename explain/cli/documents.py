"""What the commands that write a report share: the author's sections, and the figures as files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from explain.cli import options
from explain.cli.program import status
from explain.errors import InputError
from explain.output import check_destination

if TYPE_CHECKING:
    from explain.evaluation.result import Document

outputs = options.outputs(".pdf, .html, .docx, .xlsx or .json")
extra = click.option(
    "--extra",
    type=options.FILE,
    metavar="FILE",
    multiple=True,
    help="A Markdown file to add as a section, headed by its first line. Repeatable.",
)
figures = click.option("--figures", type=options.FILE, metavar="FOLDER", help="Write each figure there as SVG and PNG.")


def with_sections(report_options: Mapping[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    """Typed files take the place of the sections in report.toml."""
    sections = list(map(_section, paths))
    return {**report_options, **({"extra": sections} if sections else {})}


def _section(path: str) -> dict[str, str]:
    try:
        heading, _, text = Path(path).read_text(encoding="utf-8-sig").lstrip().partition("\n")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} as UTF-8 text. Check its path and encoding.") from error
    if not heading.startswith("#"):
        raise InputError(f"{path} does not begin with a heading. Add a first line such as '# Business context'.")
    return {"heading": heading.lstrip("# ").strip(), "text": text}


def check_folder(folder: str | None) -> None:
    if folder is not None:
        check_destination(Path(folder) / "figure.svg", [])


def save_figures(document: "Document", folder: str | None, logo: str | None) -> None:
    """`logo` is the one input that a figure's name could replace."""
    from explain.report.slides import FIGURE_FORMATS

    if folder is None:
        return
    for name, figure in document.figures.items():
        for path in (Path(folder) / f"{name}.{ending}" for ending in FIGURE_FORMATS):
            check_destination(path, filter(None, [logo]))
            figure.save(path)
    status(f"Wrote {len(document.figures)} figures to {folder}")
