"""What a model says about the columns that it was trained on."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ColumnSchema:
    """One source column, as far as the fitted model remembers it.

    `categories` holds the training values in their own types, and is empty where the model does not keep them.
    """

    name: str
    kind: Literal["number", "category", "unknown"] = "unknown"
    categories: tuple[object, ...] = ()
