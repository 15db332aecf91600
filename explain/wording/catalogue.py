"""The gettext catalogues that hold every sentence a reader sees."""

import gettext
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path

from babel.messages.pofile import read_po

LOCALES = Path(str(files("explain.templates"))) / "locales"
"""One folder for each topic, with a file for each language."""


@dataclass(frozen=True)
class Catalogue:
    forms: dict[str, tuple[str, ...]]
    plural: Callable[[int], int]

    def message(self, key: str, n: int = 1) -> str:
        forms = self.forms[key]
        return forms[min(self.plural(n), len(forms) - 1)]


@cache
def languages() -> list[str]:
    return sorted({path.stem for path in LOCALES.rglob("*.po")})


@cache
def catalogue(language: str) -> Catalogue:
    topics = [read_po(BytesIO(path.read_bytes())) for path in sorted(LOCALES.rglob(f"{language}.po"))]
    forms = {
        message.id if isinstance(message.id, str) else message.id[0]: (
            (message.string,) if isinstance(message.string, str) else tuple(message.string or ())
        )
        for messages in topics
        for message in messages
        if message.id
    }
    return Catalogue(forms, gettext.c2py(topics[0].plural_expr))
