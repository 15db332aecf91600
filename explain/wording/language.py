"""Sentences and numbers in one language and region."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

from explain.errors import InputError, listing
from explain.wording.catalogue import catalogue, languages

NO_FIGURE = "–"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Users' text without control characters, which break XML and can drive a terminal."""
    return _UNPRINTABLE.sub(" ", str(text))


class Language:
    """Call it with a message's key for the sentence. Every number that a reader sees is written here."""

    def __init__(self, lang: str, nouns: Mapping[str, str] | None = None) -> None:
        self._nouns = nouns or {}
        problem = f"There is no language {lang!r}. Choose from {listing(languages())}, or a region such as 'es_MX'."
        try:
            self.locale = Locale.parse(str(lang).replace("-", "_"))
        except (UnknownLocaleError, ValueError) as error:
            raise InputError(problem) from error
        if self.locale.language not in languages():
            raise InputError(problem)
        self.lang = str(self.locale)
        self._catalogue = catalogue(self.locale.language)
        self.decimal_mark, self.group_mark = get_decimal_symbol(self.locale), get_group_symbol(self.locale)
        self._symbols = str.maketrans({",": self.group_mark, ".": self.decimal_mark, "-": "−"})

    def __call__(self, key: str, n: int | None = None, /, **fields: object) -> str:
        """`n` chooses the plural form, and is written where the message has `{n}`."""
        counted = {} if n is None else {"n": self.count(n)}
        return self._catalogue.message(key, 1 if n is None else n).format_map({**self.nouns, **counted, **fields})

    @cached_property
    def nouns(self) -> Mapping[str, str]:
        """Fields that every message may use."""
        return self._nouns

    def __reduce__(self) -> tuple[Any, ...]:
        return Language, (self.lang, dict(self.nouns))

    @property
    def statement(self) -> str:
        """That importance is not causal, in full."""
        return f"{self('not-causal.title')} {self('not-causal.body')}"

    def join(self, items: Iterable[str], *, either: bool = False, most: int | None = None) -> str:
        names = list(items)
        if most is not None and len(names) > most + 1:
            names[most:] = [self("list.others", len(names) - most)]
        if len(names) < 2:
            return "".join(names)
        # Spanish turns "y" into "e" and "o" into "u" before the same sound.
        clash = re.match(r"(?i)h?[oó]|8" if either else r"(?i)h?[ií](?![aeou])", names[-1])
        key = f"list.{'or' if either else 'and'}{'.before-same-sound' if clash else ''}"
        return self(key, first=", ".join(names[:-1]), last=names[-1])

    def fixed(self, value: float, decimals: int, *, signed: bool = False, grouped: bool = True) -> str:
        if not math.isfinite(value):
            return NO_FIGURE if math.isnan(value) else "∞" if value > 0 else "−∞"
        sign = "+" if signed and round(value, decimals) > 0 else ""
        if _needs_exponent(value, decimals):
            return sign + f"{value:.3g}".translate(self._symbols)
        digits = f"{value:z{',' if grouped else ''}.{decimals if value or decimals <= 10 else 0}f}"
        return sign + digits.translate(self._symbols)

    def count(self, value: float) -> str:
        return self.fixed(value, 0)

    def number(self, value: float, *, signed: bool = False) -> str:
        """Three significant digits, or all the whole ones."""
        return self.fixed(value, decimals_for(value), signed=signed)

    def exact(self, value: float, digits: int = 15, *, grouped: bool = True) -> str:
        """A value from the data, without float noise."""
        if not math.isfinite(value):
            return self.fixed(value, 0)
        plain = f"{value:.{digits}g}"
        mantissa, _, exponent = plain.partition("e")
        decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent or 0))
        if _needs_exponent(value, decimals):
            return plain.translate(self._symbols)
        return self.fixed(float(plain), decimals, grouped=grouped)

    def percent(self, share: float, decimals: int | None = None) -> str:
        """By default whole, with decimals near the ends so that "almost none" never reads as none."""
        if math.isnan(share):
            return NO_FIGURE
        edge = min(abs(share), abs(1 - share))
        if decimals is None and 1e-12 < edge < 0.00005:
            return ("<" if share < 0.5 else ">") + self.percent(0.0001 if share < 0.5 else 0.9999, 2)
        if decimals is None:
            decimals = 0 if edge <= 1e-12 or edge >= 0.0195 else 1 if edge >= 0.00095 else 2
        return self("number.percent", number=self.fixed(100 * share, decimals))

    def exact_percent(self, share: float) -> str:
        """Four digits, or up to nine where they are all there is, as in a threshold between two close scores."""
        return self("number.percent", number=self.exact(100 * share, 9 if float(f"{share:.9g}") == share else 4))

    def span(self, low: str, high: str) -> str:
        return NO_FIGURE if NO_FIGURE in (low, high) else self("number.span", low=low, high=high)


def _needs_exponent(value: float, decimals: int) -> bool:
    return abs(value) >= 1e15 or (decimals > 10 and 0 < abs(value) < 1e-6)


def decimals_for(*values: float, digits: int = 3) -> int:
    """The decimals that give the largest of the values this many significant digits."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    return max(0, digits - 1 - math.floor(math.log10(largest))) if largest else 0
