"""Options that are a column's name or one value per row, such as weights."""

from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats
from explain.errors import InputError
from explain.inputs.structure import lookup


def per_row(given: Any, frame: pd.DataFrame, *, option: str) -> "pd.Series[Any]":
    """The column of `frame` that `given` names, or its own values, indexed like `frame`."""
    if isinstance(given, str):
        try:
            return lookup(frame, given)
        except InputError as error:
            raise InputError(f"For {option}: {error}") from error
    values = (
        given if isinstance(given, pd.Series) else np.asarray(given, dtype=object if isinstance(given, list) else None)
    )
    if values.shape not in ((len(frame),), (len(frame), 1)):
        raise InputError(f"{option} must name a column or hold one value for each of {len(frame):,} rows.")
    if not isinstance(values, pd.Series):
        return pd.Series(values.ravel(), frame.index).infer_objects()
    if not values.index.equals(frame.index) and values.index.is_unique and values.index.isin(frame.index).all():
        raise InputError(
            f"{option} has the rows' index labels in another order. Pass it with .loc[X.index] to match by label, "
            "or with .to_numpy() to match by position."
        )
    return values.set_axis(frame.index)


def numbers_per_row(
    given: Any, frame: pd.DataFrame, *, option: str, least: float = -np.inf, needed: Flags | bool = True
) -> Floats:
    """As `per_row`, for finite numbers of at least `least`. Rows that are not `needed` may be empty, which is NaN."""
    cells = per_row(given, frame, option=option)
    # Dates and durations would pass as counts of nanoseconds.
    readable = cells.astype(str) if cells.dtype.kind in "mM" else cells
    numbers: Floats = pd.to_numeric(readable, errors="coerce").to_numpy(dtype=float, na_value=np.nan, copy=True)
    unusable = ~(np.isfinite(numbers) & (numbers >= least)) & (cells.notna().to_numpy() | needed)
    if unusable.any():
        row = int(unusable.argmax())
        where = f"The {option} column {given!r}" if isinstance(given, str) else option
        found = "is empty" if pd.isna(cells.iloc[row]) else f"holds {str(cells.iloc[row])!r}"
        wanted = "a number" if least == -np.inf else f"a number, {least:g} or more"
        raise InputError(f"{where} {found} in row {frame.index[row]}. Give every row {wanted}.")
    return numbers


def truly_named(given: Any, frame: pd.DataFrame) -> Any:
    """`given` without a name that it only inherited, as `1 + rows["age"]` does, which would pick the wrong column."""
    name = for_other_rows(given, frame)
    if name is None or isinstance(given, str) or np.shape(given) != (len(frame),):
        return given
    values, column = (pd.Series(np.asarray(each), dtype=object) for each in (given, lookup(frame, name)))
    return given if values.equals(column) else pd.Series(given).rename(None)


def for_other_rows(given: Any, frame: pd.DataFrame) -> str | None:
    """What stands for `given` in training or validation rows: the column of the same name.

    A name is always passed on, so that its absence is refused. Values give their own name, if `frame` has it.
    """
    if isinstance(given, str):
        return given
    name = getattr(given, "name", None)
    return name if isinstance(name, str) and name in frame.columns else None


def row_weights(given: Any, frame: pd.DataFrame) -> Floats:
    """Weights on the user's own scale; 1 each where none are given."""
    if given is None:
        return np.ones(len(frame))
    weight = numbers_per_row(given, frame, option="sample_weight", least=0)
    if not weight.any():
        raise InputError("sample_weight is zero in every row. Give some rows a weight above zero.")
    return weight
