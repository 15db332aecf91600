"""Read numbers written with either decimal mark."""

import math
import re
import unicodedata

import numpy as np

from explain.arrays import Floats
from explain.inputs.tables.spelling import FLAG_WORDS

# Longer runs of digits do not survive as floats, and are identifiers rather than amounts.
_MOST_DIGITS = 15
_INTEGER = re.compile(rf"0|-?[1-9][0-9]{{0,{_MOST_DIGITS - 1}}}")
_CODE = re.compile(rf"[+-]?0[0-9]+|[+-]?[0-9]{{{_MOST_DIGITS + 1},}}|\+[0-9 ]{{8,}}")
_CLOCK = re.compile(r"([0-9]{1,2})(?::00(?::00)?(?: ?h)?|(?::00(?::00)?)? ?([ap])\.? ?m\.?| ?h)")
_CURRENCY = "$€£¥ "
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})


def _unsigned_pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if other == "," else ""
    plain = rf"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?"
    return re.compile(rf"{plain}|(?:{grouped}{lakhs})(?:[{mark}][0-9]*)?|inf|infinity")


_UNSIGNED = {".": _unsigned_pattern(".", ","), ",": _unsigned_pattern(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def parse_number(text: str, mark: str) -> float:
    """The amount or whole hour that `text` spells with the decimal `mark`, or NaN."""
    if not text.isascii():
        # Only widths and spaces are evened out: in full, NFKC would turn 10² into 102.
        text = "".join(
            unicodedata.normalize("NFKC", letter) if letter.isspace() or letter >= "\uff00" else letter
            for letter in text.translate(_SIGNS)
        )
    text = text.lower()
    sign, digits = _split_sign(text.strip(_CURRENCY))
    if _UNSIGNED[mark].fullmatch(digits):
        return sign * float(digits.translate(_TO_PYTHON[mark]))
    return _whole_hour(text)


def _split_sign(text: str) -> tuple[int, str]:
    if text.startswith("(") and text.endswith(")"):
        return -1, text[1:-1].strip(_CURRENCY)
    if text.startswith("-"):
        return -1, text[1:].strip(_CURRENCY)
    if text.endswith("-"):
        return -1, text[:-1].strip(_CURRENCY)
    return 1, text.removeprefix("+").strip(_CURRENCY)


def _whole_hour(text: str) -> float:
    clock = _CLOCK.fullmatch(text)
    if clock is None:
        return math.nan
    hour, half = int(clock[1]), clock[2]
    if half:
        return hour % 12 + 12.0 * (half == "p") if 1 <= hour <= 12 else math.nan
    return float(hour) if hour <= 24 else math.nan


def read_integers(texts: list[str]) -> Floats:
    """Only integers that print back exactly as they were written."""
    return np.array([float(text) if _INTEGER.fullmatch(text) else math.nan for text in texts])


def read_amounts(texts: list[str], mark: str) -> Floats:
    """Numbers in a column of unknown kind, where 007 is a code."""
    values = read_integers(texts)
    for index in np.flatnonzero(np.isnan(values)).tolist():
        if not _CODE.fullmatch(texts[index]):
            values[index] = parse_number(texts[index], mark)
    return values


def read_numbers(texts: list[str], mark: str) -> Floats:
    """Numbers in a column known to hold them, where 007 is seven and yes is one."""
    values = read_integers(texts)
    for index in np.flatnonzero(np.isnan(values)).tolist():
        flag = FLAG_WORDS.get(texts[index].casefold())
        values[index] = parse_number(texts[index], mark) if flag is None else flag
    return values


def are_whole(values: Floats) -> bool:
    """Whether all are integers that a float holds exactly."""
    return bool(((values == np.floor(values)) & (np.abs(values) < 2**53)).all())


def number_advice(text: str) -> str:
    """The next step for a cell that is not a number."""
    if text.endswith("%"):
        return "Write it without the percent sign, on the scale that the model was trained on."
    if re.fullmatch(r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?", text):
        return "Only whole hours, such as 17:00, are read as numbers: write the number that the model expects."
    return "Correct it, or leave it empty if it is unknown."
