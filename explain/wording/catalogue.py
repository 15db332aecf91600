"""The gettext catalogues that hold every sentence a reader sees."""

import gettext
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from babel.messages.pofile import read_po

LOCALES = files("explain.templates") / "locales"


@dataclass(frozen=True)
class Catalogue:
    forms: dict[str, tuple[str, ...]]
    plural: Callable[[int], int]

    def message(self, key: str, n: int = 1) -> str:
        forms = self.forms[key]
        return forms[min(self.plural(n), len(forms) - 1)]


def languages() -> list[str]:
    return sorted(entry.name.removesuffix(".po") for entry in LOCALES.iterdir() if entry.name.endswith(".po"))


@cache
def catalogue(language: str) -> Catalogue:
    with (LOCALES / f"{language}.po").open("rb") as source:
        messages = read_po(source)
    forms = {
        message.id if isinstance(message.id, str) else message.id[0]: (
            (message.string,) if isinstance(message.string, str) else tuple(message.string or ())
        )
        for message in messages
        if message.id
    }
    return Catalogue(forms, gettext.c2py(messages.plural_expr))
