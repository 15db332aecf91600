"""Bind observed outcomes to their rows."""

from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError, listing
from explain.inputs.arguments import known_keys
from explain.inputs.frames import with_flat_names
from explain.inputs.task import find_label


def outcome_table(y: Any, frame: pd.DataFrame, *, name: str) -> pd.DataFrame:
    """`y` as a table with one row per row of `frame`. A string names a column of `frame`."""
    if isinstance(y, str):
        known_keys([y], frame.columns, what="column")
        return frame[[y]]
    if isinstance(y, pd.Series | pd.DataFrame):
        table = pd.DataFrame(y)
        table = with_flat_names(table) if isinstance(table.columns, pd.MultiIndex) else table
    elif hasattr(y, "to_numpy"):
        names = getattr(y, "columns", None) or [getattr(y, "name", None) or 0]
        table = pd.DataFrame(y.to_numpy(), columns=names)
    elif np.ndim(y) in (1, 2):
        table = pd.DataFrame(y)
    else:
        raise InputError(f"{name} is a {type(y).__name__}. Give one outcome per row, or a column's name.")
    if len(table) != len(frame):
        raise InputError(
            f"{name} has {len(table):,} outcomes for {len(frame):,} rows. Give exactly one outcome per row."
        )
    if isinstance(y, pd.Series | pd.DataFrame) and _is_reordering(table.index, frame.index):
        raise InputError(
            f"{name} has the rows' index labels in another order. Pass y.loc[X.index] to match them by label, "
            "or y.to_numpy() to match them by position."
        )
    return table


def target_names(table: pd.DataFrame | None, count: int) -> tuple[str, ...]:
    if table is not None and table.shape[1] == count and all(isinstance(name, str) for name in table.columns):
        return tuple(table.columns)
    return ("y",) if count == 1 else tuple(f"y{position}" for position in range(count))


def class_positions(table: pd.DataFrame, classes: tuple[object, ...], *, name: str) -> Floats:
    """Each row's position among the model's classes, shaped (rows, 1), NaN without an outcome."""
    if table.shape[1] != 1:
        raise InputError(f"{name} has {table.shape[1]} columns. Give one column of class labels.")
    codes, labels = pd.factorize(table.iloc[:, 0])
    positions = [find_label(label, classes) for label in labels[: 10 * len(classes)]]
    if None in positions:
        unknown = [label for label, position in zip(labels, positions, strict=False) if position is None]
        raise InputError(
            f"{name} holds {listing(unknown)}, but the model's classes are {listing(classes)}. "
            "Give the outcomes as they were in training."
        )
    return np.array([*positions, np.nan], dtype=float)[codes][:, None]


def target_values(table: pd.DataFrame, count: int, *, name: str) -> Floats:
    """Regression outcomes, shaped (rows, targets). A row that lacks one target has no outcome."""
    if table.shape[1] != count:
        raise InputError(f"{name} has {table.shape[1]} columns, but the model predicts {count}. Give one each.")
    numbers: Floats = table.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, na_value=np.nan, copy=True)
    unusable = ~np.isfinite(numbers) & table.notna().to_numpy()
    if unusable.any():
        row, column = np.argwhere(unusable)[0]
        raise InputError(
            f"{name} holds {str(table.iloc[row, column])!r} in row {table.index[row]}, but the model predicts "
            "a number. Correct it or leave it empty."
        )
    numbers[np.isnan(numbers).any(axis=1)] = np.nan
    return numbers


def _is_reordering(first: pd.Index, second: pd.Index) -> bool:
    if first.equals(second) or first.nlevels != second.nlevels:
        return False
    return first.is_unique and second.is_unique and bool(first.isin(second).all())
