"""Errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 8


class ExplainError(Exception):
    """A problem that the user can mend. The message is one line and ends with the next step."""


class InputError(ExplainError, ValueError):
    """Data, a file or an option is not what the job needs."""


class ModelError(ExplainError):
    """The model is unfitted, unsupported or unreadable, or lacks what was asked of it."""


class SetupError(ExplainError):
    """A program or an optional library is missing."""


def listing(values: Iterable[object]) -> str:
    """Quote the first few values for an error message."""
    quoted = [repr(str(value)) for value in values]
    rest = len(quoted) - _MOST_LISTED
    return ", ".join(quoted[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def suggestion(wrong: object, known: Iterable[object]) -> str:
    """The sentence that follows an unknown name: the nearest right one, or else the choices."""
    names = {str(name).casefold(): str(name) for name in known}
    nearest = get_close_matches(str(wrong).strip().casefold(), names, n=1)
    return f"Did you mean {names[nearest[0]]!r}?" if nearest else f"Choose from {listing(names.values())}."
