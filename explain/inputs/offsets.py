"""Put an offset, however it is given, in columns of the rows."""

from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.inputs.per_row import numbers_per_row


def offset_names(given: Any) -> list[str]:
    """The columns that `given` names; none if it holds values."""
    names = list(given) if isinstance(given, list | tuple) else [given]
    return names if all(isinstance(name, str) for name in names) else []


def holds_offsets(given: Any) -> bool:
    """None leaves open whether the model has an offset, and False says that it has none."""
    return given is not None and given is not False


def with_offset_columns(given: Any, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows with their offset, and its columns. Values get the name "offset", or "offset_0", "offset_1"..."""
    if names := offset_names(given):
        for name in names:
            frame = frame.assign(**{name: numbers_per_row(name, frame, option="offset")})
        return frame, names
    if isinstance(given, pd.DataFrame):
        parts = [column for _, column in given.items()]
    else:
        parts = list(np.asarray(given).T) if np.ndim(given) == 2 else [given]
    for number, part in enumerate(parts):
        values = numbers_per_row(part, frame, option="offset")
        default = "offset" if len(parts) == 1 else f"offset_{number}"
        # A logarithm keeps the name of its column, so a name counts only where the values agree.
        known = [name for name in (getattr(part, "name", None), default) if name in frame.columns]
        same = [name for name in known if np.array_equal(frame[name], values)]
        if not same and default in known:
            raise InputError(f"The rows have a column {default!r} that differs from the offset. Name or rename it.")
        names.append(str(same[0]) if same else default)
        frame = frame.assign(**{names[-1]: values})
    return frame, names
