"""Names in any script: which installed font draws them, and in which order their letters stand."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import matplotlib
from fontTools.ttLib import TTFont, TTLibError  # type: ignore[import-untyped]
from matplotlib import font_manager

from explain.figures.style import FONTS

_MOST_NAMED = 5
_BEFORE_A_FIGURE = re.compile(r"(?<=[\u0590-\u08ff])(?=[”»]? ?[:,=<>≤≥(] ?[-+−]?\d)")


def fallback_fonts(texts: Iterable[str], *, colour: bool) -> list[str]:
    """The system's font files that draw what our typeface cannot. Warns of the texts that none can draw.

    `colour` admits fonts of coloured emoji, which Pango draws and matplotlib does not.
    """
    texts = [text for text in dict.fromkeys(texts) if not text.isascii()]
    missing = {c for text in texts for c in text if unicodedata.category(c)[0] not in "CZ"}
    missing = {c for c in missing if "VARIATION" not in unicodedata.name(c, "")}
    missing -= _characters(str(FONTS / "Inter-Regular.ttf"), colour)
    found = []
    for path in _system_fonts() if missing else []:
        if drawn := missing & _characters(path, colour):
            found.append(path)
            if not (missing := missing - drawn):
                break
    if blank := [text for text in texts if missing.intersection(text)]:
        names = ", ".join(map(repr, blank[:_MOST_NAMED])) + (" and others" if blank[_MOST_NAMED:] else "")
        emoji = "fonts-noto-color-emoji" if colour else "fonts-symbola"
        warnings.warn(
            f"No installed font can draw {names}. Install one that does, such as with 'apt install fonts-noto-core "
            f"fonts-noto-cjk {emoji}', or give other names in labels.",
            stacklevel=2,
        )
    return found


def fallback_families(texts: Iterable[str]) -> list[str]:
    """The same fonts by name, made known to matplotlib, whose own list dates from its first run."""
    families = []
    for path in fallback_fonts(texts, colour=False):
        if all(font.fname != path for font in font_manager.fontManager.ttflist):
            font_manager.fontManager.addfont(path)
        families.append(next(font.name for font in font_manager.fontManager.ttflist if font.fname == path))
    return families


def needs_shaping(text: str) -> bool:
    """Whether the text runs right to left, or has letters that join or stack, so that none can be set by itself."""
    return _has_right_to_left(text) or any(unicodedata.category(c) in ("Mn", "Mc", "Cf") for c in text)


def in_reading_order(text: str) -> str:
    """Keeps the figure in "name: 12" on the right of a right-to-left name, which would otherwise draw it in."""
    return _BEFORE_A_FIGURE.sub("\N{LEFT-TO-RIGHT MARK}", text)


def for_matplotlib(text: str) -> str:
    """Before 3.11, matplotlib sets letters one by one from the left, so they must come joined and in that order."""
    if not _has_right_to_left(text):
        return text
    # Our sentences run from the left, even those that open with a name that does not.
    lines = ["\N{LEFT-TO-RIGHT MARK}" + line for line in in_reading_order(text).split("\n")]
    if matplotlib.__version_info__ >= (3, 11):
        return "\n".join(lines)
    from arabic_reshaper import reshape  # type: ignore[import-untyped]
    from bidi.algorithm import get_display  # type: ignore[import-untyped]

    # python-bidi does not know the marks that isolate a name.
    return "\n".join(get_display(reshape(re.sub("[\u2066-\u2069]", "", line))) for line in lines)


def _has_right_to_left(text: str) -> bool:
    return any(unicodedata.bidirectional(c) in ("R", "AL") for c in text)


def _system_fonts() -> list[str]:
    """Plain faces first, which have the shortest names. macOS's LastResort has only a box for each script."""
    paths = (Path(path) for path in font_manager.findSystemFonts() if "LastResort" not in path)
    ranked = sorted(paths, key=lambda path: (len(path.stem.removesuffix("-Regular")), path))
    return list(map(str, ranked))


@cache
def _characters(path: str, colour: bool) -> frozenset[str]:
    try:
        with TTFont(path, fontNumber=0, lazy=True) as font:
            is_coloured = any(table in font for table in ("CBDT", "sbix", "COLR"))
            return frozenset(map(chr, font.getBestCmap() or ()) if colour or not is_coloured else ())
    except (TTLibError, OSError, KeyError):
        return frozenset()
