"""Write in a figure the numbers that its title quotes."""

import numpy as np

from explain.figures.chart import Panel
from explain.figures.style import INK, text_width

_RISE = 9.0


def label_point(panel: Panel, x: float, y: float, text: str, *, below: bool = False) -> None:
    """Mark a point, with its text above or below as far as the panel allows."""
    panel.dots([x], [y], INK, size=4.5)
    half, height = text_width(text) / 2, panel.y_of(y)
    is_below = height + _RISE < panel.bottom - 4 if below else height - _RISE < panel.top + 2
    middle = np.clip(panel.x_of(x), panel.left + half, panel.right - half)
    panel.caption(height + (_RISE if is_below else -_RISE), text, INK, x=float(middle))


def label_corner(panel: Panel, text: str, *, top: bool = False) -> None:
    """A figure for the whole panel, at the bottom right or the top left, which a rising line leaves free."""
    half = text_width(text) / 2 + 2
    x, y = (panel.left + half, panel.top + 6) if top else (panel.right - half, panel.bottom - 7)
    panel.caption(y, text, INK, x=x)
