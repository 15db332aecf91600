"""What an estimator expects of the table that it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class ExpectedColumn:
    """What an estimator expects of one of its columns."""

    kind: Literal["number", "category", "unknown"] = "unknown"
    categories: tuple[object, ...] = ()
    """May include the value that marked a missing one."""
    dtype: Literal["category", "label", "code"] | None = None
    """Whether the library insists on pandas categories, on text and whole numbers, or on numbers."""
    is_closed: bool = False
    """Whether a value outside `categories` must be kept from the library."""


NUMBER = ExpectedColumn("number")


class Inputs:
    """The defaults follow scikit-learn's conventions. `data` is what the estimator itself takes."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def names(self) -> tuple[str, ...] | None:
        """The column names seen in training."""
        names = getattr(self.estimator, "feature_names_in_", None)
        return None if names is None else tuple(map(str, names))

    def spelling(self, name: str) -> str:
        """How the library would have stored a column's name."""
        return name

    @property
    def width(self) -> int | None:
        return getattr(self.estimator, "n_features_in_", None)

    @property
    def absent(self) -> float:
        """What a sparse matrix's absent cells mean."""
        return 0.0

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        """What is expected of each column; empty if even their number is unknown."""
        return [ExpectedColumn()] * (self.width or 0)

    def columns_read(self, data: Any = None) -> set[int] | None:
        """The columns that reach a predictor, or None for all."""
        return None
