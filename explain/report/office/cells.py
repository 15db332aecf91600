"""A table's columns as spreadsheet cells: the full number, in the units and the format in which readers see it."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from typing import Any

import numpy as np

from explain.evaluation.resampling import Estimate
from explain.report.blocks import Field
from explain.wording.language import NO_FIGURE, Language

_LONGEST_EXACT = 10**15
"""Excel keeps fifteen digits."""


@dataclass(frozen=True)
class Cell:
    value: str | float | datetime
    format: str = "@"


@dataclass(frozen=True)
class _Shown:
    """A number as it stands in a text."""

    size: float
    decimals: int
    is_grouped: bool
    is_signed: bool


def columns_of(say: Language, entry: Field, texts: list[str]) -> dict[str, list[Cell]]:
    """By heading. An interval's ends get a column each."""
    shown = [_numbers_in(say, text) if entry.is_figure or entry.numbers else [] for text in texts]
    parts = [_parts(*pair) for pair in zip(entry.numbers or entry.values, shown, strict=True)]
    bare = [pair for row, text in zip(parts, texts, strict=True) if "%" not in text for pair in row.values()]
    usual = 100 if any(_factor(*pair) == 100 for pair in bare) else 1
    ends = {"low": say("sheet.low", heading=entry.heading), "high": say("sheet.high", heading=entry.heading)}
    headings = {part: text for part, text in {"value": entry.heading, **ends}.items() if any(part in r for r in parts)}
    columns: dict[str, list[Cell]] = {heading: [] for heading in headings.values() or [entry.heading]}
    for value, text, row, numbers in zip(entry.values, texts, parts, shown, strict=True):
        cells = {headings[part]: _number(*pair, text, usual, len(numbers) == 1) for part, pair in row.items()}
        if isinstance(value, datetime) and value.year >= 1900:
            cells = {entry.heading: Cell(value, "yyyy-mm-dd hh:mm:ss" if ":" in text else "yyyy-mm-dd")}
        elif not cells and text != NO_FIGURE:
            cells = {next(iter(columns)): Cell(text)}
        for heading, column in columns.items():
            column.append(cells.get(heading, Cell("")))
    return columns


def _numbers_in(say: Language, text: str) -> list[_Shown]:
    group, mark = say.group_mark, say.decimal_mark
    pattern = rf"(\+?)(\d+(?:{re.escape(group)}\d{{3}})*)(?:{re.escape(mark)}(\d+))?(e[+−]\d+)?"
    return [
        _Shown(
            float(f"{whole.replace(group, '')}.{fraction}{power.replace('−', '-')}"),
            -1 if power else len(fraction),
            group in whole,
            bool(plus),
        )
        for plus, whole, fraction, power in re.findall(pattern, text)
    ]


def _parts(value: Any, shown: list[_Shown]) -> dict[str, tuple[float, _Shown]]:
    """Only what the text shows, so that a figure withheld from readers is withheld here."""
    parts: dict[str, Any] = {"value": value}
    if isinstance(value, Estimate) and len(shown) > 1:
        parts = {"value": value.value} if len(shown) > 2 else {}
        parts |= {"low": value.low, "high": value.high}
    elif isinstance(value, Estimate):
        parts = {"value": value.value}
    elif isinstance(value, tuple | list | np.ndarray) and len(value) == 2 <= len(shown):
        parts = dict(zip(("low", "high"), value, strict=True))
    return {
        name: (float(number), written)
        for (name, number), written in zip(parts.items(), shown, strict=False)
        if isinstance(number, Real)
        and math.isfinite(number)
        and not (isinstance(number, int) and abs(number) >= _LONGEST_EXACT)
    }


def _factor(number: float, shown: _Shown) -> int | None:
    """100 where a difference of probabilities is written in points. A zero does not tell."""
    if not shown.size:
        return None
    return min((1, 100), key=lambda factor: abs(factor * abs(number) - shown.size))


def _number(number: float, shown: _Shown, text: str, usual_factor: int, is_alone: bool) -> Cell:
    digits = ("#,##0" if shown.is_grouped else "0") + "." * (shown.decimals > 0) + "0" * shown.decimals
    digits = "0.00E+00" if shown.decimals < 0 else digits
    factor = _factor(number, shown) or usual_factor
    if abs(factor * abs(number) - shown.size) > max(10.0**-shown.decimals, shown.size / 100):
        return Cell(number, "General")  # written in another way, such as in millions
    if "%" in text and (factor == 100 or not shown.size):
        digits, factor = f"{digits}%", 1
    elif is_alone and (around := re.fullmatch(r'[+−]?([^\d"]{0,3})\d(?:.*\d)?([^\d"]{0,40})', text)):
        digits = f'"{around[1]}"{digits}"{around[2]}"'.replace('""', "")
    return Cell(factor * number, f"+{digits};-{digits};{digits}" if shown.is_signed else digits)
