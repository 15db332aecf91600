"""What all results share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from explain.analyses.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from explain.report.display import Display


@dataclass(frozen=True, eq=False)
class Result(ABC):
    """An answer that gives its table, draws itself, and displays in a notebook."""

    study: Study = field(repr=False)

    @abstractmethod
    def frame(self) -> pd.DataFrame:
        """The result as a table."""

    def plot(self, *, lang: str = "en") -> "Figure":
        """Draw the result on a new matplotlib figure."""
        return self._display(lang).plot()

    def _repr_html_(self) -> str:
        return self._display("en").html()

    def _display(self, lang: str) -> "Display":
        # The one upward edge between the layers, taken only when somebody looks.
        from explain.report.display import Display

        return Display(self, lang)
