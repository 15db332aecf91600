"""What all results share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Unpack

import pandas as pd

from explain.evaluation.problem import Problem
from explain.inputs.conditions import Condition
from explain.inputs.keywords import ReportKeywords
from explain.output import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Document(Protocol):
    """What a `Report` offers, for the layers below it."""

    @property
    def title(self) -> str: ...

    @property
    def figures(self) -> Mapping[str, Any]: ...

    def save(self, path: PathLike) -> Path: ...

    def text(self) -> str: ...

    def html(self) -> str: ...

    def pdf(self) -> bytes: ...

    def docx(self) -> bytes: ...

    def xlsx(self) -> bytes: ...

    def json(self) -> str: ...

    def to_dict(self) -> dict[str, Any]: ...


class Display(Protocol):
    """Words and draws one result in one language."""

    def text(self) -> str: ...

    def conditions(self, conditions: Iterable[Condition]) -> str: ...

    def html(self) -> str: ...

    def plot(self) -> "Figure": ...

    def save(self, path: PathLike) -> Path: ...

    def report(self, **options: Unpack[ReportKeywords]) -> Document: ...


@dataclass(frozen=True, eq=False)
class Result(ABC):
    """An answer that gives its table, draws itself, and displays in a notebook."""

    problem: Problem = field(repr=False)

    @abstractmethod
    def frame(self) -> pd.DataFrame:
        """The result as a table."""

    def plot(self, *, lang: str = "en") -> "Figure":
        """Draw the result on a new matplotlib figure."""
        return self._display(lang).plot()

    def _repr_html_(self) -> str:
        return self._display("en").html()

    def _display(self, lang: str) -> Display:
        if self.problem.display is None:
            raise TypeError("Only the results of an Explainer can be shown.")
        display: Display = self.problem.display(self, lang)
        return display
