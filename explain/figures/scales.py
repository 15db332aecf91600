"""Choose an axis' range, its round marks and how they are written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from explain.arrays import Floats
from explain.wording.language import Language


@dataclass(frozen=True, eq=False)
class Scale:
    """An axis from `low`, at the left or bottom, to `high`, with a label at each mark."""

    low: float = 0.0
    high: float = 1.0
    marks: Sequence[float] = ()
    labels: Sequence[str] = ()

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def value(self, share: float) -> float:
        return self.low + share * (self.high - self.low)


def fitted_scale(say: Language, values: ArrayLike, *, factor: float, percent: bool, ticks: int) -> Scale:
    """Labels show the values times `factor`, or as percentages."""
    (low, high), factor = padded_range(values), 100 if percent else factor
    marks = round_marks(low * factor, high * factor, ticks)
    return Scale(low, high, (marks / factor).tolist(), list(map(_mark_writer(say, marks, percent=percent), marks)))


def padded_range(values: ArrayLike) -> tuple[float, float]:
    """The finite values' range with a little air, except at an end that is zero."""
    finite = np.asarray(values, dtype=float).ravel()
    finite = finite[np.isfinite(finite)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        return (0.0, 1.0) if not high else (low - abs(low) / 10, high + abs(high) / 10)
    air = 0.04 * (high - low)
    return low - air * (low != 0), high + air * (high != 0)


def round_marks(low: float, high: float, count: int, *, whole: bool = False) -> Floats:
    marks = np.asarray(MaxNLocator(count + 1, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
    return np.asarray(marks[(marks >= low - 1e-9 * (high - low)) & (marks <= high)])


def _mark_writer(say: Language, marks: Floats, *, percent: bool) -> Callable[[float], str]:
    step = np.diff(marks).min() if len(marks) > 1 else 1.0
    decimals = max(0, -int(np.floor(np.log10(step) + 1e-6)))
    if percent:
        return lambda mark: say.percent(mark / 100, decimals)
    if np.abs(marks).max(initial=0) >= 1e6 and step >= 1e5:
        return lambda mark: say("number.millions", number=say.exact(mark / 1e6)) if mark else "0"
    return lambda mark: say.fixed(mark, decimals if mark else 0)
