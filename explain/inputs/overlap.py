"""Tell whether two tables share rows."""

import numpy as np
import pandas as pd
from pandas.api import types

from explain.arrays import Flags, Ints


def shared_rows(rows: pd.DataFrame, others: pd.DataFrame) -> Flags:
    """Which of `rows` are also in `others`.

    Where columns take few values, different cases look alike by chance. How often `others` repeats itself says
    how many such matches to expect, and only an excess counts; failing that, matching index labels decide.
    """
    names = [name for name in rows.columns if _once_in(name, rows) and _once_in(name, others)]
    mine, theirs = row_hashes(rows, names), row_hashes(others, names)
    same = pd.Series(mine).isin(theirs).to_numpy()
    chance = pd.Series(theirs).duplicated(keep=False).mean()
    if same.mean() > chance + 4 * np.sqrt(chance * (1 - chance) * (1 / len(rows) + 2 / len(others))):
        return same
    if not same.any():
        return same
    labelled = pd.Series(mine ^ _label_hashes(rows)).isin(theirs ^ _label_hashes(others)).to_numpy()
    comparable = pd.Series(_label_hashes(rows)).isin(_label_hashes(others)).sum()
    return labelled if labelled.sum() > 0.95 * comparable else np.zeros(len(rows), dtype=bool)


def _once_in(name: str, frame: pd.DataFrame) -> bool:
    return name in frame.columns and isinstance(frame.columns.get_loc(name), int)


def row_hashes(frame: pd.DataFrame, names: list[str]) -> Ints:
    combined = np.zeros(len(frame), dtype=np.uint64)
    for name in names:
        series = frame[name]
        if types.is_numeric_dtype(series.dtype):
            cells = series.to_numpy(dtype=float, na_value=np.nan) + 0.0
            hashed = pd.util.hash_array(np.where(np.isnan(cells), np.nan, cells))
        else:
            codes, distinct = pd.factorize(series, use_na_sentinel=False)
            hashed = pd.util.hash_array(np.array([str(value) for value in distinct], dtype=object))[codes]
        combined = combined * np.uint64(1_000_003) + hashed
    return combined


def _label_hashes(frame: pd.DataFrame) -> Ints:
    return pd.util.hash_pandas_object(frame.index).to_numpy()
