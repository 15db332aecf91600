"""Tell whether two tables share rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from explain.arrays import Flags, Ints
from explain.inputs.columns import scalar_cells

HASH_BASE = 1_000_003
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def shared_rows(rows: pd.DataFrame, others: pd.DataFrame, features: Sequence[str]) -> Flags:
    """Which of `rows` are also in `others`, by their features or, where those say little, by all shared columns."""
    same = _matches(rows, others, features)
    names = [name for name in rows.columns if _once_in(name, rows) and _once_in(name, others)]
    if len(names) == len(features):
        return same
    # An identifier or a date picks out the very rows, among those that only look alike.
    by_all = _matches(rows, others, names)
    return by_all if by_all.any() else same


def row_hashes(frame: pd.DataFrame, names: Sequence[str], precision: type[np.floating[Any]] = np.float64) -> Ints:
    """The same for equal values, whatever the columns' types."""
    combined = np.zeros(len(frame), dtype=np.uint64)
    for name in names:
        combined = combined * np.uint64(HASH_BASE) + _cell_hashes(frame[name], precision)
    return combined


def _matches(rows: pd.DataFrame, others: pd.DataFrame, names: Sequence[str]) -> Flags:
    """Where columns take few values, different cases look alike by chance, so only an excess of matches counts.

    Failing that, matching index labels decide.
    """
    # One table may have passed through float32.
    mine, theirs = row_hashes(rows, names, np.float32), row_hashes(others, names, np.float32)
    same = pd.Series(mine).isin(theirs).to_numpy()
    chance = _chance_of_a_match(mine, theirs)
    if not same.any() or same.mean() > chance + 4 * np.sqrt(chance * (1 - chance) * (1 / len(rows) + 2 / len(others))):
        return same
    my_labels, their_labels = (pd.util.hash_pandas_object(frame.index).to_numpy() for frame in (rows, others))
    labelled = pd.Series(mine ^ my_labels).isin(theirs ^ their_labels).to_numpy()
    comparable = pd.Series(my_labels).isin(their_labels).sum()
    return labelled if labelled.sum() > 0.95 * comparable else np.zeros(len(rows), dtype=bool)


def _chance_of_a_match(mine: Ints, theirs: Ints) -> float:
    """From how often each table repeats itself. The lower figure counts, since one may be oversampled on purpose."""
    repeats_in_mine = (pd.Series(mine).duplicated(keep=False).sum() + 3) / (len(mine) + 3)
    scaled_up = 1 - (1 - repeats_in_mine) ** max(1, len(theirs) / len(mine))
    return float(min(pd.Series(theirs).duplicated(keep=False).mean(), scaled_up))


def _once_in(name: str, frame: pd.DataFrame) -> bool:
    return name in frame.columns and isinstance(frame.columns.get_loc(name), int)


def _cell_hashes(series: "pd.Series[Any]", precision: type[np.floating[Any]]) -> Ints:
    if types.is_numeric_dtype(series.dtype):
        with np.errstate(over="ignore"):
            cells = series.to_numpy(dtype=precision, na_value=np.nan) + 0
        return pd.util.hash_array(np.where(np.isnan(cells), np.nan, cells))
    codes, distinct = pd.factorize(scalar_cells(series), use_na_sentinel=False)
    values = pd.Series(np.asarray(distinct, dtype=object))
    if types.infer_dtype(values) in _NUMBERS:
        return _cell_hashes(pd.to_numeric(values).astype(float), precision)[codes]
    return pd.util.hash_array(np.array(["" if pd.isna(value) else str(value) for value in values], dtype=object))[codes]
