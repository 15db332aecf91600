"""Containers of rows as pandas frames."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from explain.errors import InputError
from explain.inputs.frames import as_frame

PLAIN = pd.DataFrame(
    {
        "count": [1, 2, 3],
        "size": [1.5, np.nan, 2.5],
        "open": [True, False, True],
        "place": ["a", np.nan, "b"],
        "when": pd.date_range("2024-01-01", periods=3, freq="h", tz="Europe/Madrid"),
    }
)


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.Table.from_pandas,
        lambda frame: frame.to_dict("records"),
    ],
)
def test_every_container_gives_the_plain_frame(convert):
    pd.testing.assert_frame_equal(as_frame(convert(PLAIN)), PLAIN)


def test_the_users_frame_is_unchanged_and_large_ids_stay_exact():
    given = pd.DataFrame({0: pd.array([1, None]), 1: pd.array([2**60 + 1, None])}, index=["a", "a"])
    frame = as_frame(given)
    assert (list(frame), list(frame.index), frame["0"].dtype, frame["1"].iloc[0]) == (
        ["0", "1"],
        ["a", "a"],
        float,
        2**60 + 1,
    )
    assert (list(given), given[0].dtype) == ([0, 1], "Int64")


def test_stored_zeros_are_not_absent():
    matrix = sparse.csr_array(([0.0, 4.0], ([0, 1], [0, 1])), shape=(2, 2))
    np.testing.assert_array_equal(as_frame(matrix, absent=np.nan), [[0, np.nan], [np.nan, 4]])
    assert list(as_frame(matrix)) == ["x0", "x1"]


def test_a_large_sparse_matrix_stays_sparse():
    matrix = sparse.eye(210_000, 100, format="csr")
    frame = as_frame(matrix)
    assert frame.memory_usage().sum() < 100_000
    assert np.flatnonzero(frame["x7"]).tolist() == [7]


@pytest.mark.parametrize("X", [np.zeros(3), np.zeros((2, 2, 2)), "rows.csv", None, {"a": [1], "b": [1, 2]}])
def test_what_is_no_table_is_refused(X):
    with pytest.raises(InputError, match="data frame"):
        as_frame(X)
