"""One look for every figure. Each colour has one meaning, and differs from its neighbours in greyscale."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import matplotlib
from matplotlib import font_manager

from explain.locks import fork_safe
from explain.silence import SILENCE

FONTS = files("explain.templates") / "fonts"
FONT_SIZE = 8.0
ASCENT, LINE_SPACING = 0.969, 1.21
"""Inter's, in ems."""
AXIS_WIDTH, LABEL_GAP = 0.6, 3.5
FULL, HALF = 482.0, 232.0
"""Widths in points, which are those on paper, so that text in figures keeps its size."""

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

_OTHER_SCRIPTS = ("Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Noto Sans Arabic", "Segoe UI Emoji")
# matplotlib's settings are global to the process.
_SETTINGS_LOCK = fork_safe(threading.RLock())


@contextmanager
def styled() -> Iterator[None]:
    """Our settings in place of the user's, for as long as a figure is built or saved."""
    # matplotlib warns of glyphs that our font lacks, but text stays text in SVG, where the viewer's fonts supply them.
    with _SETTINGS_LOCK, SILENCE, matplotlib.rc_context():
        matplotlib.rcParams.update(_settings())
        yield


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """A slightly generous width in points, for margins. Measuring glyphs would cost more than the figure."""
    return max((size * sum(map(_advance, line)) for line in text.split("\n")), default=0)


def shortened(text: str, width: float) -> str:
    """Cut out the middle, since long names often differ only at their ends."""
    keep = min(len(text), int(width / 2))
    short = text
    while text_width(short) > width and keep > 3:
        keep -= 1
        short = f"{text[: keep - keep // 3]}…{text[-max(1, keep // 3) :]}"
    return short


@cache
def _advance(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW%@…":
        return 1.0
    return 0.31 if character in " .,:;iljtfr'()|!" else 0.7 if character.isupper() else 0.61


@cache
def _settings() -> dict[Any, Any]:
    font_manager.fontManager.addfont(str(FONTS / "Inter-Regular.ttf"))
    installed = {font.name for font in font_manager.fontManager.ttflist}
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
        "font.family": ["Inter", "DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)],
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
