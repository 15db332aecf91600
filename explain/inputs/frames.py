"""Any container of rows as a pandas frame with string column names and NumPy-backed values."""

import ast
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Ints
from explain.errors import InputError, listing

_MOST_DENSE_CELLS = 20_000_000
_LARGEST_EXACT_FLOAT = 2**53
_LONGEST_NAME = 1_000


def is_sparse(X: object) -> bool:
    """Whether `X` is a SciPy sparse matrix or array."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def is_polars(X: object) -> bool:
    """Whether `X` comes from polars."""
    return type(X).__module__.startswith("polars.")


def has_names(X: object) -> bool:
    """Whether `X` is a kind of container that names its columns."""
    return isinstance(X, pd.DataFrame | pd.Series | dict) or is_polars(X) or hasattr(X, "to_pandas")


def array_names(width: int) -> list[str]:
    """The names given to the columns of an array."""
    return [f"x{position}" for position in range(width)]


def flat_name(label: object) -> str:
    """A column's label as text. The levels of ("spend", "sum"), or of that tuple printed, make "spend sum"."""
    if isinstance(label, str) and label.startswith(("('", '("')) and len(label) < _LONGEST_NAME:
        with suppress(ValueError, TypeError, SyntaxError):
            label = levels if isinstance(levels := ast.literal_eval(label), tuple) else label
    return " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def with_flat_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with one level of names, all of them text."""
    labels = frame.columns.tolist()
    if all(type(label) is str for label in labels):
        return frame
    frame = frame.copy(deep=False)
    frame.columns = pd.Index([label if type(label) is str else flat_name(label) for label in labels])
    return frame


def as_frame(X: Any, *, names: Sequence[str] | None = None, absent: float = 0.0) -> pd.DataFrame:
    """Turn rows into a pandas frame, without changing `X` and without copying it where possible.

    Parameters
    ----------
    X : pandas, polars or Arrow table, array, list of rows, or sparse matrix
    names : sequence of str, optional
        Names for a container that has none, used if there are as many as columns. Otherwise x0, x1, ...
    absent : float
        What a sparse matrix's absent cells stand for. A large one stays sparse.

    Returns
    -------
    DataFrame
        Nullable and Arrow columns become the NumPy-backed ones with the same values.
    """
    frame = with_flat_names(_named_frame(X) if has_names(X) else _array_frame(X, names, absent))
    special = [position for position, dtype in enumerate(frame.dtypes.to_numpy()) if _is_special(dtype)]
    if special:
        frame = frame.copy(deep=False)
        for position in special:
            frame.isetitem(position, plain_column(frame.iloc[:, position]).array)
    return frame


def require_unique(frame: pd.DataFrame, names: Sequence[str]) -> None:
    """Refuse a frame in which one of `names` heads several columns."""
    if frame.columns.is_unique:
        return
    counts = Counter(frame.columns)
    if repeated := [name for name in dict.fromkeys(names) if counts[name] > 1]:
        raise InputError(f"The data has more than one column named {listing(repeated)}. Keep one of each.")


def plain_column(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """The same values in a NumPy-backed type, with NaN for what is missing."""
    dtype: Any = column.dtype
    if not _is_special(dtype):
        return column
    if dtype.kind in "iuf":
        if dtype.kind != "f" and not column.hasnans:
            return column.astype(dtype.numpy_dtype)
        if dtype.kind != "f" and (column.abs() > _LARGEST_EXACT_FLOAT).any():
            return column
        values = column.to_numpy(dtype.numpy_dtype if dtype.kind == "f" else np.float64, na_value=np.nan)
    elif dtype.kind == "b" and not column.hasnans:
        values = column.to_numpy(bool)
    elif isinstance(dtype, pd.ArrowDtype) and dtype.kind != "b":
        values = column.array.__arrow_array__().to_pandas(date_as_object=False).array
    else:
        values = column.to_numpy(object, na_value=np.nan)
    return pd.Series(values, index=column.index, name=column.name)


def _is_special(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) and getattr(dtype, "na_value", None) is pd.NA


def _named_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame()
    if is_polars(X):
        return _polars_frame(X.collect() if hasattr(X, "collect") else X)
    try:
        return pd.DataFrame(X if isinstance(X, dict) else X.to_pandas())
    except ValueError as error:
        raise InputError("The data's columns are not lists of one length. Pass a data frame.") from error


def _polars_frame(X: Any) -> pd.DataFrame:
    """Column by column, since polars' own conversion needs pyarrow."""
    columns = {}
    for column in X.get_columns() if hasattr(X, "get_columns") else [X]:
        kind, values = column.dtype.base_type().__name__, column.to_numpy()
        if kind == "Enum":
            values = pd.Categorical(values, categories=column.dtype.categories.to_list())
        elif kind == "Categorical":
            values = pd.Categorical(values, categories=pd.Series(values).dropna().unique())
        elif kind == "Decimal":
            values = values.astype(np.float64)
        elif zone := getattr(column.dtype, "time_zone", None):
            values = pd.DatetimeIndex(values, tz="UTC").tz_convert(zone)
        columns[column.name] = values
    return pd.DataFrame(columns)


def _array_frame(X: Any, names: Sequence[str] | None, absent: float) -> pd.DataFrame:
    if isinstance(X, list | tuple):
        if X and isinstance(X[0], dict):
            return pd.DataFrame(X)
        X = np.array(X, dtype=object)
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    elif not is_sparse(X):
        X = np.asarray(X)
    if X.dtype.names:
        return pd.DataFrame(X)
    if X.ndim != 2:
        raise InputError("The data must be a table of rows and columns. Pass a data frame or a two-dimensional array.")
    columns = list(names) if names is not None and len(names) == X.shape[1] else array_names(X.shape[1])
    if is_sparse(X):
        return _sparse_frame(X, columns, absent)
    frame = pd.DataFrame(X, columns=columns, copy=False)
    return frame.infer_objects() if X.dtype == object else frame


def dense(X: Any, *, absent: float = 0.0) -> np.ndarray:
    """A sparse matrix as an array of floats. Stored zeros stay zeros whatever `absent` is."""
    cells = X.tocsr(copy=True)
    cells.sum_duplicates()
    cells = cells.tocoo()
    values = np.full(X.shape, absent, dtype=X.dtype if X.dtype.kind == "f" else np.float64, order="F")
    values[cells.row, cells.col] = cells.data
    return values


def _sparse_frame(X: Any, columns: list[str], absent: float) -> pd.DataFrame:
    if X.shape[0] * X.shape[1] <= _MOST_DENSE_CELLS:
        return pd.DataFrame(dense(X, absent=absent), columns=columns, copy=False)
    X = X.tocsc()
    step = max(1, _MOST_DENSE_CELLS // 10 // X.shape[0])
    blocks = (dense(X[:, start : start + step], absent=absent) for start in range(0, X.shape[1], step))
    arrays = (pd.arrays.SparseArray(values, fill_value=absent) for block in blocks for values in block.T)
    return pd.DataFrame(dict(zip(columns, arrays, strict=True)), copy=False)


def cell_codes(frame: pd.DataFrame) -> Ints:
    """A number for each cell, which two cells of a column share only if they hold the same value."""
    try:
        return np.column_stack([pd.factorize(column)[0] for _, column in frame.items()])
    except TypeError:  # cells such as embeddings
        return np.asarray(np.indices(frame.shape)[0])
