"""One look for every figure. Each colour has one meaning, and differs from its neighbours in greyscale."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager

from explain.locks import fork_safe

FONTS = files("explain.templates") / "fonts"
FONT_SIZE = 8.0
MIDDLE = 0.36
"""From the middle of Inter's capitals to their baseline, in ems."""
AXIS_WIDTH, LABEL_GAP = 0.6, 3.5
FULL, HALF = 482.0, 232.0
"""Widths in points, which are those on paper, so that text in figures keeps its size."""
NARROW = 280.0
"""The full width on a phone."""

INK = "#1f2933"
QUIET = "#5b6672"
RULE = "#dfe3e8"
MODEL = "#1f63a8"
MODEL_PALE = "#a9c7e6"
OBSERVED = "#1f2933"
CONTEXT = "#a3acb6"
MISS = "#b93a17"
FALSE_ALARM = "#edb548"
RAISES = "#6f3f97"
LOWERS = "#56b3a4"
SERIES = (("#123f6d", "-"), ("#4f97d8", "--"), ("#1f63a8", ":"), ("#7d8a98", "-."))
"""Colours and dashes for several predictions side by side."""
CATEGORIES = ("#1f63a8", "#c2570c", "#1b7f5c", "#a8327f", "#8a7000", "#5b4bc4")
"""For classes and categories, which are always named too. Dark enough for text."""

_FULL_WIDTH = ContextVar("full_width", default=FULL)
# matplotlib's settings are global to the process.
_SETTINGS_LOCK = fork_safe(threading.RLock())


@contextmanager
def chart_style(width: float = FULL) -> Iterator[None]:
    """Our settings in place of the user's, for as long as a figure is built or saved for a page of that width."""
    with _SETTINGS_LOCK, np.errstate(all="ignore"), matplotlib.rc_context():
        matplotlib.rcParams.update(_settings())
        before = _FULL_WIDTH.set(width)
        try:
            yield
        finally:
            _FULL_WIDTH.reset(before)


def full_width() -> float:
    """The width that a chart may fill. A phone gets its own layout, since a scaled one could not be read."""
    return _FULL_WIDTH.get()


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """A slightly generous width in points, for margins. Measuring glyphs would cost more than the figure."""
    return max((size * sum(map(_advance, line)) for line in text.split("\n")), default=0)


@cache
def _advance(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW%@…":
        return 1.0
    return 0.31 if character in " .,:;iljtfr'()|!" else 0.7 if character.isupper() else 0.61


@cache
def _settings() -> dict[Any, Any]:
    for weight in ("Regular", "SemiBold"):
        font_manager.fontManager.addfont(str(FONTS / f"Inter-{weight}.ttf"))
    drawn = (
        "figure.",
        "axes.",
        "font.",
        "grid.",
        "lines.",
        "markers.",
        "patch.",
        "path.",
        "text.",
        "xtick.",
        "ytick.",
        "image.",
        "savefig.",
        "svg.",
    )
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key.startswith(drawn)}
    return defaults | {
        "font.family": ["Inter"],
        "font.size": FONT_SIZE,
        "text.color": INK,
        "text.parse_math": False,
        "axes.edgecolor": CONTEXT,
        "axes.labelcolor": QUIET,
        "axes.linewidth": AXIS_WIDTH,
        "axes.spines.left": False,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.axisbelow": True,
        "axes.facecolor": "none",
        "lines.linewidth": 1.6,
        "xtick.color": QUIET,
        "ytick.color": QUIET,
        "xtick.major.size": 0,
        "ytick.major.size": 0,
        "xtick.major.pad": LABEL_GAP,
        "ytick.major.pad": LABEL_GAP,
        "svg.fonttype": "none",
        "svg.hashsalt": "explain",
    }
