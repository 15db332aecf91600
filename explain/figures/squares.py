"""A whole as 100 squares."""

from collections.abc import Sequence

import numpy as np

from explain.figures.chart import LINE, Chart
from explain.figures.scales import Scale
from explain.figures.style import HALF
from explain.figures.text import wrapped
from explain.wording.language import Language

_SIDE, _KEY = 90.0, 22.0


def squares_chart(say: Language, parts: Sequence[tuple[str, int, str]]) -> Chart:
    """Each part is its name, its number of squares and its colour."""
    names = [wrapped(name, HALF - _SIDE - _KEY) for name, _, _ in parts]
    tops = np.cumsum([0, *(LINE * len(lines) + 6 for lines in names)])
    height = max(_SIDE, tops[-1])
    panel = Chart(say, HALF, height).panel(0, 0, HALF, height)
    panel.x, panel.y, panel.has_axis = Scale(0, HALF), Scale(height, 0), False
    top, left = np.array(np.divmod(np.arange(100), 10)) * _SIDE / 10
    size = 0.086 * _SIDE
    panel.boxes(left, left + size, top, top + size, [color for _, count, color in parts for _ in range(count)])
    for (_, count, color), lines, y in zip(parts, names, tops, strict=False):
        if count:
            panel.boxes(_SIDE + 9, _SIDE + 9 + size, y + 1, y + 1 + size, color)
        for number, line in enumerate(lines):
            panel.chart.write(_SIDE + _KEY, y + 5 + number * LINE, line)
    return panel.chart
