"""What the two kinds of wrong decision cost."""

import math
from dataclasses import dataclass
from numbers import Real

from explain.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Costs:
    """The cost of a miss and of a false alarm, in any one unit. Right decisions cost nothing.

    Examples
    --------
    >>> Costs(miss=3, false_alarm=1).break_even
    0.25
    """

    miss: float = 1.0
    false_alarm: float = 1.0

    def __post_init__(self) -> None:
        for name in ("miss", "false_alarm"):
            cost = getattr(self, name)
            if not isinstance(cost, Real) or not 0 < float(cost) < math.inf:
                raise InputError(f"The cost {name}={cost!r} cannot be used. Give a number above zero.")

    @property
    def break_even(self) -> float:
        """The true probability at which acting and not acting cost the same."""
        return self.false_alarm / (self.false_alarm + self.miss)
