"""Sections that a report's author adds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from explain.errors import InputError
from explain.inputs.arguments import known_keys
from explain.inputs.labels import Text, check_text

_MOST_ROWS, _MOST_COLUMNS = 1000, 30
_TOML_KEYS = ("heading", "text", "after")


@dataclass(frozen=True, init=False, eq=False)
class Section:
    """The author's own text, tables and figures, for the `extra` option of a report.

    Parameters
    ----------
    heading
        Text, or a mapping from language to text.
    *content
        Any of: Markdown, which may be given per language; a DataFrame or Series of up to 1,000 rows and 30 columns;
        a matplotlib figure or axes. HTML stays text, and links and images are shown as their words and addresses.
    after
        The key of the section that this one follows, such as "summary". By default it comes before the appendix.

    Examples
    --------
    >>> Section("Business context", "Staff are planned *a week* ahead.", after="summary")
    Section(heading='Business context', after='summary')
    """

    heading: Text
    content: tuple[Any, ...] = field(repr=False)
    after: str | None

    def __init__(self, heading: Text, *content: Any, after: str | None = None) -> None:
        check_text("A section's heading", heading)
        if not heading:
            raise InputError("A section has no heading. Give one, such as 'Business context'.")
        vars(self).update(heading=heading, content=tuple(_checked(heading, part) for part in content), after=after)


def as_section(given: object) -> Section:
    """From a `Section`, or from an [[extra]] table of report.toml."""
    if isinstance(given, Section):
        return given
    if not isinstance(given, Mapping):
        raise InputError(f"extra holds a {type(given).__name__}. Give Section(heading, text), or [[extra]] in TOML.")
    known_keys(given, _TOML_KEYS, what="key of an extra section")
    check_text("An extra section's text", given.get("text"))
    return Section(given.get("heading", ""), given.get("text", ""), after=given.get("after"))


def _checked(heading: Text, part: Any) -> Any:
    if isinstance(part, str | Mapping):
        check_text(f"A text of the section {heading!r}", part)
        return part
    if isinstance(part, pd.Series | pd.DataFrame):
        frame = part.to_frame("" if part.name is None else part.name) if isinstance(part, pd.Series) else part
        if len(frame) > _MOST_ROWS or not 0 < frame.shape[1] <= _MOST_COLUMNS:
            raise InputError(
                f"A table of the section {heading!r} has {len(frame):,} rows and {frame.shape[1]:,} columns. "
                f"Give at most {_MOST_ROWS:,} rows, and 1 to {_MOST_COLUMNS} columns."
            )
        return frame.copy()
    if hasattr(figure := getattr(part, "figure", part), "savefig"):
        return figure
    raise InputError(
        f"The section {heading!r} holds a {type(part).__name__}. Give Markdown, a DataFrame or a matplotlib figure."
    )
