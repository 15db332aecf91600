"""From a frame of source columns to the container, order and types that the estimator was fitted on."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain.arrays import Ints
from explain.inputs.frames import plain_column
from explain.models.pipelines.probing import Unread
from explain.models.readers.inputs import ExpectedColumn

Container = Literal["frame", "nullable", "array", "sparse", "series", "polars"]
TransformOutput = Literal["default", "pandas", "polars"]


@dataclass(frozen=True, eq=False)
class ModelInput:
    """Builds what the estimator takes.

    Attributes
    ----------
    names, labels
        The estimator's columns in its order: as the source names them, and as the estimator does.
    expected, dtypes
        What the estimator says of each, and the type to restore.
    fillers
        A stand-in for each column that the estimator insists on but never reads.
    absent
        The value that a sparse matrix leaves out.
    transform_output
        scikit-learn's setting of that name during training, which a fitted pipeline does not keep.
    """

    names: tuple[str, ...]
    labels: tuple[Hashable, ...]
    expected: tuple[ExpectedColumn, ...]
    dtypes: tuple[Any, ...]
    container: Container
    fillers: Mapping[str, object] = field(default_factory=dict)
    absent: float = 0.0
    transform_output: TransformOutput = "default"

    @cached_property
    def positions(self) -> Ints:
        """Which of the estimator's columns are read."""
        return np.flatnonzero([name not in self.fillers for name in self.names])

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(self.names[at] for at in self.positions)

    @cached_property
    def _type_suffices(self) -> list[bool]:
        """For each column, whether it needs no restoring once it has the right type."""
        return [
            isinstance(dtype, np.dtype | pd.StringDtype) and not (dtype.kind == "O" and _missing_marks(expected))
            for dtype, expected in zip(self.dtypes, self.expected, strict=True)
        ]

    def __call__(self, frame: pd.DataFrame) -> Any:
        if self.container == "sparse":
            return self._sparse(frame)
        table = self.restored(frame)
        if self.container == "array":
            return np.array(table.to_numpy())
        if self.container == "series":
            return table.iloc[:, 0]
        if self.labels != self.names:
            table = table.set_axis(pd.Index(list(self.labels)), axis=1)
        if self.container == "polars":
            import polars

            return polars.from_pandas(table)
        return table.convert_dtypes() if self.container == "nullable" else table

    def restored(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The estimator's columns, in its order and types."""
        read = list(self.features)
        table = frame if frame.columns.tolist() == read else frame[read]
        table = table.reset_index(drop=True)  # a copy, so that the estimator cannot write into the user's frame
        if self.fillers:
            filled = pd.DataFrame(dict(self.fillers), index=table.index)
            table = pd.concat([table, filled], axis=1)[list(self.names)]
        for position, (found, wanted) in enumerate(zip(table.dtypes.tolist(), self.dtypes, strict=True)):
            is_right = self._type_suffices[position] and found == wanted
            if not is_right and not isinstance(self.fillers.get(self.names[position]), Unread):
                table.isetitem(position, _restored(table.iloc[:, position], wanted, self.expected[position]))
        return table

    def _sparse(self, frame: pd.DataFrame) -> Any:
        from scipy.sparse import csr_matrix

        values = frame[list(self.features)].to_numpy(np.float64, na_value=np.nan)
        rows, columns = np.nonzero(values if self.absent == 0 else ~np.isnan(values))
        cells = _numeric(pd.Series(values[rows, columns]), self.dtypes[0])
        return csr_matrix((cells, (rows, self.positions[columns])), shape=(len(frame), len(self.names)))


def expected_dtype(found: Any, expected: ExpectedColumn) -> Any:
    """The type in which to pass a column that the data holds as `found`."""
    if isinstance(found, pd.SparseDtype):
        found = found.subtype
    if expected.dtype == "category":
        if expected.categories:
            return pd.CategoricalDtype(pd.Index(expected.categories), ordered=getattr(found, "ordered", False))
        return found
    if expected.dtype == "label":
        return pd.CategoricalDtype()
    if (expected.kind == "number" or expected.dtype == "code") and found.kind not in "biuf":
        return np.dtype(np.float64)
    return found


def _restored(column: "pd.Series[Any]", wanted: Any, expected: ExpectedColumn) -> Any:
    """The column in the type `wanted` where that loses nothing; otherwise the estimator judges it."""
    column = plain_column(column)
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(np.asarray(column), index=column.index)
    if expected.dtype == "label":
        return _labelled(column)
    if isinstance(wanted, pd.CategoricalDtype):
        return _categorical(column, wanted, is_closed=expected.is_closed)
    try:
        if wanted.kind in "biuf":
            return _numeric(column, wanted)
        if wanted.kind == "M":
            return column if column.dtype.kind == "M" else pd.to_datetime(column)
    except (ValueError, TypeError):
        return column
    if marks := _missing_marks(expected):
        return column.astype(object).where(column.notna(), marks[0])
    if isinstance(wanted, pd.StringDtype):
        is_text = pd.api.types.infer_dtype(column) in ("string", "empty")
        return column.astype(wanted if is_text else object)
    return column.astype(wanted)


def _missing_marks(expected: ExpectedColumn) -> list[Any]:
    """What stood for a missing category in training, other than NaN."""
    return [mark for mark in expected.categories[-2:] if mark is None or mark is pd.NA]


def _numeric(column: "pd.Series[Any]", wanted: Any) -> Any:
    if column.dtype.kind in "mM":
        return column
    values = np.asarray(column) if column.dtype.kind in "biuf" else pd.to_numeric(column.astype(object)).to_numpy()
    if values.dtype == object:
        values = values.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(wanted)
    return cast if np.array_equal(cast, values, equal_nan=True) else values


def _labelled(column: "pd.Series[Any]") -> Any:
    """Text and whole numbers, as categories so that each distinct value is hashed once."""
    rows, distinct = pd.factorize(column)
    labels = [int(label) if isinstance(label, float) and label.is_integer() else label for label in distinct]
    return pd.Categorical.from_codes(rows, categories=pd.Index(labels, dtype=object))


def _categorical(column: "pd.Series[Any]", wanted: pd.CategoricalDtype, *, is_closed: bool) -> Any:
    """Known categories keep their codes, and others follow them."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.equals(wanted.categories):
        return column
    rows, distinct = pd.factorize(column)
    values = pd.Index(np.asarray(distinct, dtype=object), dtype=object)
    codes = wanted.categories.astype(object).get_indexer(values)
    if (unseen := codes < 0).any():
        if is_closed:
            raise ValueError("a category is unknown")
        codes[unseen] = len(wanted.categories) + np.arange(unseen.sum())
        wanted = pd.CategoricalDtype(pd.Index([*wanted.categories, *values[unseen]]), ordered=wanted.ordered)
    return pd.Categorical.from_codes(np.append(codes, -1)[rows], dtype=wanted)
