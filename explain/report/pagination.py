"""Size the figures to their pages, since a figure cannot be split and would leave a gap where it does not fit.

A trial layout has every figure a little short, so that more fit. Each page's figures then take up what it has left.
"""

import re
from collections.abc import Mapping
from itertools import count

from markupsafe import Markup

from explain.figures.drawing import Drawing
from explain.report.blocks import Exhibit

Anchors = Mapping[str, tuple[float, float, float, float]]
"""The left, top, right and bottom of each element of a page that has an id, in CSS pixels."""

_MOST_STRETCH = 1.4
_POINTS_PER_PIXEL = 0.75
_SLACK = 14.0
"""Points left free at the foot of a page, for the margin of its last block."""


class Pagination:
    """Fill the templates with it once for the trial, `settle` it on that layout, and fill them again."""

    def __init__(self) -> None:
        self.is_trial = True
        self._figures: dict[str, Exhibit] = {}
        self._factors: dict[int, float] = {}
        self._numbers = count()

    def marked(self, block: str) -> Markup:
        """A block's HTML. For the trial its first element gets an id, by which the layout tells where it ends."""
        mark = rf'\g<0> id="block-{next(self._numbers)}"'
        # Python 3.11 would join the pieces of a `Markup` by its own rules, which escape the quotation marks.
        return Markup(re.sub(r"<\w+", mark, str(block), count=1) if self.is_trial else block)

    def figure(self, exhibit: Exhibit) -> tuple[str, Drawing, float]:
        """Its id, its picture and its height."""
        name, drawing = f"figure-{next(self._numbers)}", exhibit.drawing
        if self.is_trial:
            self._figures[name] = exhibit
            return name, drawing, drawing.height - (1 - drawing.least_stretch) * drawing.elastic_height
        factor = self._factors.get(id(exhibit), 1)
        drawing = exhibit.stretched_drawing(factor) if factor != 1 else drawing
        return name, drawing, drawing.height

    def settle(self, pages: list[Anchors]) -> None:
        self.is_trial = False
        for anchors in pages:
            figures = {name: self._figures[name] for name in anchors if name in self._figures}
            # Figures that stand side by side end level, and grow as one.
            rows: dict[int, float] = {}
            for name, exhibit in figures.items():
                level = round(anchors[name][3])
                rows[level] = max(rows.get(level, 0), exhibit.drawing.elastic_height)
            ends = [box[3] for name, box in anchors.items() if name.startswith("block-")]
            if not ends:  # the user's own template of a section marks none
                continue
            spare = max(0, (anchors["page-foot"][3] - max(ends)) * _POINTS_PER_PIXEL - _SLACK)
            most = 1 if anchors is pages[-1] else _MOST_STRETCH
            growth = spare / (sum(rows.values()) or 1)
            self._factors |= {id(each): min(most, each.drawing.least_stretch + growth) for each in figures.values()}
