"""From what an estimator is given to the numbers that its trees compare."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.inputs.frames import as_frame, dense, has_names, is_sparse, plain_column


@dataclass(frozen=True, eq=False)
class CategoryCodes:
    """A column's categories, in the order of their codes."""

    known: "pd.Index[Any]"
    unseen: float | None = np.nan
    """The code of any other value; None where the library refuses it."""
    missing: float | None = np.nan

    def positions(self, values: "pd.Index[Any]") -> Ints:
        """Where each of some distinct values stands among the known ones, or -1."""
        return self.known.astype(object).get_indexer(values.astype(object))

    def codes(self, column: Any) -> Floats:
        rows, distinct = pd.factorize(column)
        found = self.positions(pd.Index(distinct))
        if (self.unseen is None and (found < 0).any()) or (self.missing is None and (rows < 0).any()):
            raise ValueError("a category is missing or unknown")
        codes = np.append(np.where(found < 0, self.unseen or 0.0, found), self.missing or 0.0)
        return np.asarray(codes[rows], dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Coding:
    """One library's casts, category codes and missing-value marks. A refusal is a ValueError."""

    single: bool = False
    """Values are rounded to float32."""
    labels: Mapping[int, CategoryCodes] = field(default_factory=dict)
    """By the estimator's column."""
    truncated: tuple[int, ...] = ()
    """Columns whose numbers are themselves category codes."""
    absent: float = 0.0
    """What a sparse matrix's absent cells mean."""
    sentinel: float = np.nan
    """A number that stands for missing."""
    tiny: float = 0.0
    """Magnitudes up to this are zero."""
    zero_is_missing: tuple[int, ...] = ()
    takes_missing: bool = True
    takes_infinite: bool = True
    columns: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    """The estimator's column behind each input."""

    def __call__(self, data: Any) -> Floats:
        if is_sparse(data):
            data = dense(data.tocsr()[:, self.columns], absent=self.absent)
        elif has_names(data):
            data = (data if isinstance(data, pd.DataFrame) else as_frame(data)).take(self.columns, axis=1)
        else:
            data = np.asarray(data)[:, self.columns]
        values = self._numbers(data)
        if self.single:
            with np.errstate(over="ignore"):
                values[...] = values.astype(np.float32)
        if not self.takes_infinite and np.isinf(values).any():
            raise ValueError("a value is infinite")
        if not self.takes_missing and np.isnan(values).any():
            raise ValueError("a value is missing")
        if self.sentinel == self.sentinel:
            values[values == self.sentinel] = np.nan
        if self.tiny:
            values[(values <= self.tiny) & (values >= -self.tiny)] = 0.0
        if self.zero_is_missing:
            values[(values == 0) & np.isin(self.columns, self.zero_is_missing)] = np.nan
        if self.truncated:
            chosen = np.isin(self.columns, self.truncated)
            values[:, chosen] = np.trunc(np.clip(values[:, chosen], -1, 2**30))
        return values

    def _numbers(self, data: Any) -> Floats:
        """A new float64 array, with categories as their codes."""
        is_frame = isinstance(data, pd.DataFrame)
        if not self.labels and not is_frame:
            return np.array(data, dtype=np.float64)
        if not self.labels and all(isinstance(dtype, np.dtype) for dtype in data.dtypes.tolist()):
            return np.asarray(data.to_numpy(np.float64, copy=True))
        values = np.empty(data.shape, order="F")
        cells = (plain_column(column) for _, column in data.items()) if is_frame else data.T
        for position, (column, cell) in enumerate(zip(self.columns.tolist(), cells, strict=True)):
            labels = self.labels.get(column)
            values[:, position] = labels.codes(cell) if labels else np.asarray(cell, dtype=np.float64)
        return values
