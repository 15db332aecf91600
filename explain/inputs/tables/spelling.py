"""The ways in which people spell the same word, a yes or no, and a missing value."""

import re
import unicodedata
from typing import Any

import pandas as pd

_NEVER_A_NAME = (
    *("", "nan", "-nan", "nat", "null", "n/a", "<na>", "\\n", "(blank)", "(null)"),
    *("#n/a", "#na", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"),
    *("#n/d", "#¡valor!", "#¡div/0!", "#¡ref!", "#¡num!", "#¿nombre?", "#¡nulo!"),
)
_SOMETIMES_A_NAME = ("na", "none", "nil", "missing", "n.a.", "n/d", "n.d.", "nd", "s/d", "-", "--", "–", "—", "?", ".")

# Among numbers, dates or known categories, any of these is a gap. In free text, NA may be Namibia.
MISSING = frozenset(_NEVER_A_NAME + _SOMETIMES_A_NAME)
MISSING_IN_TEXT = frozenset(_NEVER_A_NAME)

_CODE = "[A-Za-z][A-Za-z_-]*[0-9][A-Za-z0-9_-]*"

TRUTH_WORDS = {"true": True, "false": False, "verdadero": True, "falso": False}
FLAG_WORDS = TRUTH_WORDS | {
    **dict.fromkeys(("yes", "y", "sí", "si", "s", "t"), True),
    **dict.fromkeys(("no", "n", "f"), False),
}


def tidy(text: str) -> str:
    """Drop what nobody sees: outer spaces, padding and the choice between two encodings of an accent."""
    text = text.replace("\0", "").strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.strip("\ufeff\u200b").strip())


def tidy_all(texts: list[str]) -> list[str]:
    """`tidy` for many texts, quicker where all are plain."""
    joined = "".join(texts)
    return list(map(str.strip if joined.isascii() and "\0" not in joined else tidy, texts))


def fold(text: str) -> str:
    """A key that is the same whatever the letter case, the spacing or the width of the letters."""
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())


def are_codes(cells: "pd.Series[Any]") -> bool:
    """Whether every cell is a key such as C00417 or ab12-ff, which needs no tidying and is no number, date or gap."""
    return bool(re.fullmatch(_CODE, cells.iloc[0]) and cells.str.fullmatch(_CODE).all())
