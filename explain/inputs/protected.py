"""The columns by which groups of people are compared."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.inputs.per_row import per_row

_MOST_COLUMNS = 20


def protected_names(given: Any) -> list[str]:
    """The columns that `given` names; none where it holds values."""
    if isinstance(given, str):
        return [given]
    is_names = isinstance(given, list | tuple | pd.Index) and len(given) <= _MOST_COLUMNS
    return list(dict.fromkeys(given)) if is_names and all(isinstance(name, str) for name in given) else []


def add_protected(given: Any, frame: pd.DataFrame) -> tuple[str, ...]:
    """The protected columns' names. Any that are given as values are added to `frame`, which must be our own.

    `given` is one name or several, one value per row, or a frame or mapping of such values.
    """
    if given is None or (isinstance(given, list | tuple) and not given):
        return ()
    if names := protected_names(given):
        return tuple(str(per_row(name, frame, option="protected").name) for name in names)
    if not isinstance(given, Mapping | pd.DataFrame):
        own = getattr(given, "name", None)
        given = {"group" if own is None else own: given}
    for key, values in given.items():
        name, cells = str(key), per_row(values, frame, option="protected")
        if name not in frame.columns:
            frame[name] = cells
        elif not np.array_equal(cells.astype(str), frame[name].astype(str)) and not cells.equals(frame[name]):
            raise InputError(
                f"The data has another column named {name!r}. Name this one, as in protected={{'sex': values}}."
            )
    return tuple(map(str, given.keys()))
