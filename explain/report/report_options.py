"""The author's choices for a report."""

import base64
import datetime
import mimetypes
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from explain.errors import InputError
from explain.explanation.reasons import DIRECTIONS
from explain.inputs.arguments import known_keys
from explain.inputs.labels import Text, check_text
from explain.output import PathLike
from explain.report.extra import Section, as_section

SECTIONS = ("summary", "performance", "importance", "profiles", "errors", "fairness", "rules", "cases", "appendix")
_PAPERS = ("a4", "letter")
_LOGO_TYPES = ("image/png", "image/jpeg", "image/svg+xml")
_MOST_LOGO_BYTES = 5_000_000


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The options of `Explainer.report`, checked and with their defaults."""

    lang: str = "en"
    title: Text | None = None
    purpose: Text | None = None
    author: Text | None = None
    notes: Text | Sequence[Text] = ()
    date: datetime.date | str | None = None
    version: str | int | None = None
    approver: Text | None = None
    logo: PathLike | None = None
    accent: str = "#17406d"
    paper: str = "A4"
    sections: Sequence[str] = SECTIONS
    extra: Sequence[Section] = ()
    templates: PathLike | None = None
    cases: str | Sequence[Any] | Mapping[str, Any] | None = None
    fixed: Sequence[str] = ()
    direction: str = "both"
    progress: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "ReportOptions":
        """From a mapping. An unknown key is refused, and None stands for the default."""
        known_keys(given, [entry.name for entry in fields(cls)], what="report option")
        return cls(**{key: value for key, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        for name in ("notes", "sections", "cases", "fixed"):
            object.__setattr__(self, name, _several(getattr(self, name)))
        for text in (self.title, self.purpose, self.author, self.approver, *self.notes):
            check_text("The title, purpose, author, approver or a note", text)
        object.__setattr__(self, "extra", tuple(map(as_section, _several(self.extra))))
        known_keys([section.after for section in self.extra if section.after is not None], SECTIONS, what="section")
        known_keys(self.sections, SECTIONS, what="section")
        known_keys([self.direction], DIRECTIONS, what="direction")
        known_keys([str(self.paper).lower()], _PAPERS, what="paper size")
        if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", str(self.accent)):
            raise InputError(f"accent={self.accent!r} is not a colour. Write it like '#17406d'.")
        if self.templates is not None and not Path(self.templates).is_dir():
            raise InputError(f"The template folder {self.templates} does not exist. Check its path.")

    def logo_address(self) -> str | None:
        """The logo as a data address, so that the report refers to no file."""
        if self.logo is None:
            return None
        path, media_type = Path(self.logo), mimetypes.guess_type(self.logo)[0]
        if not path.is_file():
            raise InputError(f"The logo {path} does not exist. Check its path.")
        if media_type not in _LOGO_TYPES or path.stat().st_size > _MOST_LOGO_BYTES:
            raise InputError(f"The logo {path} cannot be used. Give a PNG, JPEG or SVG file of under 5 MB.")
        return data_address(media_type, path.read_bytes())


def data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return (given,) if isinstance(given, str | Mapping) or not hasattr(given, "__iter__") else tuple(given)
