"""What the two kinds of wrong decision cost."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from explain.errors import InputError

MISTAKES = ("miss", "false_alarm")
UNNAMED = "one value per row"
"""Stands in a report for amounts that came from no column."""


@dataclass(frozen=True, kw_only=True)
class Costs:
    """The cost of a miss and of a false alarm, in any one unit. Right decisions cost nothing.

    Parameters
    ----------
    miss, false_alarm : float, str or array-like
        One amount for all rows, the name of a column of amounts, or one amount per row.
    unit : str, optional
        What the amounts are in, such as "€".

    Examples
    --------
    >>> Costs(miss=3, false_alarm=1).break_even
    0.25
    """

    miss: Any = 1.0
    false_alarm: Any = 1.0
    unit: str | None = None

    def __post_init__(self) -> None:
        for name in MISTAKES:
            cost = getattr(self, name)
            if not (0 < float(cost) < math.inf if isinstance(cost, Real) else isinstance(cost, str) or np.ndim(cost)):
                raise InputError(f"The cost {name}={cost!r} cannot be used. Give a number above zero, or a column.")
        if not isinstance(self.unit, str | None):
            raise InputError(f"The costs' unit={self.unit!r} cannot be used. Give text, such as '€'.")

    @property
    def by_row(self) -> dict[str, Any]:
        """Those of the two costs that differ from row to row."""
        return {name: cost for name in MISTAKES if not isinstance(cost := getattr(self, name), Real)}

    @property
    def break_even(self) -> float:
        """The true probability at which acting and not acting cost the same."""
        if self.by_row:
            raise InputError("Costs that differ by row have no single break-even point. Use Explainer.threshold.")
        return float(self.false_alarm / (self.false_alarm + self.miss))
