"""Where do the errors concentrate?"""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from explain.analyses.resampling import Estimate
from explain.analyses.result import Result
from explain.analyses.rules.conditions import Condition


@dataclass(frozen=True)
class Segment:
    """Rows on which the model does worse than on the rest.

    `excess`, the segment's loss minus the rest's, and `p_value`, corrected for all that were tested, come from
    the confirming groups alone. The other figures are on all judged rows. With several classes, `observed` is
    the share of right decisions and `predicted` the model's confidence in them; otherwise the first output.
    """

    conditions: tuple[Condition, ...]
    n: int
    share: float
    loss: float
    rest_loss: float
    excess: Estimate
    observed: float
    predicted: float
    p_value: float
    error_rate: float | None = None
    rest_error_rate: float | None = None
    mae: float | None = None
    rest_mae: float | None = None


@dataclass(frozen=True, eq=False)
class Slices(Result):
    """Weak segments, found on some groups of rows and confirmed on the others.

    `n_tested` candidates went on to be confirmed. `searched` is false with too few groups or rows to try.
    """

    segments: tuple[Segment, ...]
    n_tested: int
    searched: bool

    def __len__(self) -> int:
        return len(self.segments)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def text(self, *, lang: str = "en") -> str:
        """The segments as sentences."""
        return self._display(lang).text()

    def frame(self) -> pd.DataFrame:
        """One row per segment."""
        display = self._display("en")
        error = "error_rate" if self.study.task.classes else "mae"
        names = (
            "n",
            "share",
            "loss",
            "rest_loss",
            error,
            f"rest_{error}",
            "observed",
            "predicted",
            "p_value",
        )
        table = {"segment": [display.conditions(segment.conditions) for segment in self]}
        table |= {name: [getattr(segment, name) for segment in self] for name in names}
        for heading, name in (("excess", "value"), ("excess_low", "low"), ("excess_high", "high")):
            table[heading] = [getattr(segment.excess, name) for segment in self]
        return pd.DataFrame(table)
