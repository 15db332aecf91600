"""The author's own sections."""

import io
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from explain.figures.style import FULL
from explain.inputs.labels import in_language
from explain.report.blocks import Block, Chapter, Field, Picture, Table
from explain.report.extra import Section
from explain.report.markdown import markdown_blocks
from explain.report.report_options import SECTIONS
from explain.wording.language import NO_FIGURE, decimals_for, printable
from explain.wording.words import Words

_TALLEST, _PIXELS_A_POINT = 560.0, 3


def with_extra(w: Words, chapters: Sequence[Chapter], extra: Sequence[Section]) -> list[Chapter]:
    """A section whose `after` is left out of this report goes where that one would have been."""
    places = {key: float(place) for place, key in enumerate(SECTIONS)}
    placed = [(places.get(chapter.key, -1), chapter) for chapter in chapters]
    for number, section in enumerate(extra, 1):
        place = places[section.after] + 0.5 if section.after else places["appendix"] - 0.25
        keys = (f"table_{n}" for n in count(1))
        heading = w.own(section.heading) or ""
        blocks = [block for part in section.content for block in _blocks(w, part, heading, keys)]
        placed.append((place, Chapter(f"extra_{number}", heading, blocks, {"heading": heading}, is_authors=True)))
    return [chapter for _, chapter in sorted(placed, key=lambda entry: entry[0])]


def _blocks(w: Words, part: Any, heading: str, keys: Iterator[str]) -> list[Block]:
    if isinstance(part, str | Mapping):
        return markdown_blocks(in_language(part, w.lang) or "", keys)
    return [_table(w, part, next(keys)) if isinstance(part, pd.DataFrame) else _picture(part, heading)]


def _table(w: Words, frame: pd.DataFrame, key: str) -> Table:
    """The index is left out where it only numbers the rows."""
    index = frame.index
    is_numbering = index.names == [None] and types.is_integer_dtype(index.dtype)
    levels = [] if is_numbering else [pd.Series(index.get_level_values(n)) for n in range(index.nlevels)]
    fields: dict[str, Field] = {}
    for cells in [*levels, *(cells for _, cells in frame.items())]:
        names = cells.name if isinstance(cells.name, tuple) else [cells.name]
        heading = " ".join(printable(name) for name in names if name is not None).strip()
        name = heading if heading and heading not in fields else f"{heading}_{len(fields)}"
        fields[name] = _field(w, name, heading, cells)
    return Table(key, list(fields.values()))


def _field(w: Words, key: str, heading: str, cells: "pd.Series[Any]") -> Field:
    held = types.infer_dtype(cells.astype(object).dropna())
    if held in ("integer", "floating", "mixed-integer-float", "decimal"):
        numbers = [None if pd.isna(cell) else int(cell) if held == "integer" else float(cell) for cell in cells]
        show = _number_writer(w, np.array(numbers, dtype=float))
        return Field(key, heading, numbers, lambda number: NO_FIGURE if number is None else show(number))
    if held in ("datetime", "date"):
        moments = [None if pd.isna(cell) else pd.Timestamp(cell).tz_localize(None) for cell in cells]
        texts = [NO_FIGURE if m is None else str(m).removesuffix(" 00:00:00") for m in moments]
        return Field(key, heading, moments, texts=texts)
    return Field(key, heading, [_text(w, cell) for cell in cells])


def _text(w: Words, cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return w("value.yes" if cell else "value.no")
    if types.is_scalar(cell) and pd.isna(cell):
        return NO_FIGURE
    return w.exact(cell, 7) if isinstance(cell, float) else printable(cell)


def _number_writer(w: Words, numbers: Any) -> Callable[[float], str]:
    """The decimals that the column needs, up to three significant digits of its smallest number or else cents."""
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    most = max(2, decimals_for(sizes.min(initial=np.inf)))
    decimals = next((n for n in range(most) if (sizes.round(n) == sizes).all()), most)
    # Years and short codes take no separator.
    is_grouped = bool(decimals or sizes.max(initial=0) >= 10_000)

    def show(number: float) -> str:
        is_long_code = isinstance(number, int) and abs(number) >= 1e15
        return str(number) if is_long_code else w.fixed(number, decimals, grouped=is_grouped)

    return w.number if decimals > 6 else show


def _picture(figure: Any, heading: str) -> Picture:
    """Drawn at once, since the author may go on to change or close the figure."""
    width, height = 72 * figure.get_size_inches()
    scale = min(1, FULL / width, _TALLEST / height)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=72 * _PIXELS_A_POINT * scale, bbox_inches="tight", facecolor="white")
    titles = [figure.get_suptitle(), *(a.get_title(side) for a in figure.axes for side in ("left", "center", "right"))]
    labels = [label for axes in figure.axes for label in (axes.get_ylabel(), axes.get_xlabel())]
    title = next(filter(None, titles), "")
    words = dict.fromkeys(map(printable, filter(None, [title or heading, *titles, *labels])))
    # Trimming to the content changed its size, which a PNG's header gives.
    width, height = (pixels / _PIXELS_A_POINT for pixels in struct.unpack_from(">II", png.getvalue(), 16))
    scale = min(1, FULL / width, _TALLEST / height)
    width, height = round(scale * width, 1), round(scale * height, 1)
    return Picture(next(iter(words)), "; ".join(words), png.getvalue(), width, height, shows_title=bool(title))
