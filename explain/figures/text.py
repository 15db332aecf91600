"""Fit text into a width, in points."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix

from explain.figures.style import text_width


def shortened(text: str, width: float) -> str:
    """Cut out the middle, since long names often differ only at their ends."""
    keep = min(len(text), int(width / 2))
    short = text
    while text_width(short) > width and keep > 3:
        keep -= 1
        short = f"{text[: keep - keep // 3]}…{text[-max(1, keep // 3) :]}"
    return short


def shortened_names(names: Sequence[str], width: float) -> list[str]:
    """Cut to fit, so that names that differ still differ. Those that no cut tells apart are numbered."""
    short = _keeping_differences(list(dict.fromkeys(names)), width)
    if max(Counter(short.values()).values(), default=0) > 1:
        numbers = {name: f"{number}. " for number, name in enumerate(short, 1)}
        short = {name: number + shortened(short[name], width - text_width(number)) for name, number in numbers.items()}
    return [short[name] for name in names]


def wrapped(text: str, width: float) -> list[str]:
    """Lines broken between words, and within a word only if it is longer than a line."""
    lines = [""]
    for word in text.split():
        if lines[-1] and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        lines += [""] if lines[-1] else []
        for character in word:
            if text_width(lines[-1] + character) > width and not unicodedata.category(character).startswith("M"):
                head, joint, rest = lines[-1].rpartition("_")
                lines[-1:] = [head + joint, rest] if head else [lines[-1], ""]
            lines[-1] += character
    return lines


def _keeping_differences(names: Sequence[str], width: float) -> dict[str, str]:
    short = {name: shortened(name, width) for name in names}
    alike = defaultdict(list)
    for name in names:
        alike[short[name]].append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        start = commonprefix(group)  # noqa: RUF071 - these are names, not paths
        # From the start of the word in which they differ: "max" and "mean" say more than "ax" and "ean".
        cut = next((at + 1 for at in reversed(range(len(start))[-6:]) if not start[at].isalnum()), len(start))
        if cut > 4:
            head = group[0][: min(cut - 1, int(width / 20))] + "…"
            rests = _keeping_differences([name[cut:] for name in group], width - text_width(head))
            short |= {name: head + rests[name[cut:]] for name in group}
    return short
