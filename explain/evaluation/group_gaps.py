"""How far apart are several groups on one measure?"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np

from explain.arrays import Flags, Floats
from explain.evaluation.group_means import UNKNOWN, GroupMeans
from explain.evaluation.resampling import Estimate

_FOUR_FIFTHS = 0.8


@dataclass(frozen=True)
class Gap:
    """The range of one measure over the groups.

    Attributes
    ----------
    difference, ratio
        The highest group minus the lowest, and the lowest over the highest. The bounds are NaN without a test.
    unequal
        The positions of the higher and the lower of the two groups that differ most surely, if any two differ
        clearly and by enough to matter. They need not be the extremes, which are often the smallest groups.
    """

    difference: Estimate
    ratio: Estimate
    unequal: tuple[int, int] | None = None

    @property
    def is_tested(self) -> bool:
        return not np.isnan(self.difference.low)

    @property
    def verdict(self) -> Literal["unequal", "small", "unclear", "untested"]:
        if self.unequal or not self.is_tested:
            return "unequal" if self.unequal else "untested"
        return "small" if self.difference.low > 0 else "unclear"


def gap_between(
    figures: Sequence[Estimate], means: GroupMeans, tested: Flags, *, risk: float, matters: float, has_ratio: bool
) -> Gap:
    """Compare every two groups that have `figures`, so that the bounds of all pairs hold together but for `risk`.

    A pair's bounds are built from those of its two groups (Newcombe). A gap matters from `matters` upward, or
    where one figure is under four fifths of the other.
    """
    known = np.array([figure.value for figure in figures if not np.isnan(figure.value)])
    if len(known) < 2:
        return Gap(UNKNOWN, UNKNOWN)
    has_ratio = has_ratio and known.min() >= 0 and known.max() > 0
    difference, ratio = float(np.ptp(known)), float(known.min() / known.max()) if has_ratio else np.nan
    at = np.flatnonzero(tested & np.isfinite([figure.high - figure.low for figure in figures]))
    if len(at) < 2:
        return Gap(Estimate(difference, np.nan, np.nan), Estimate(ratio, np.nan, np.nan))
    wider = means(2 * risk / (len(at) * (len(at) - 1)))
    value, low, high = np.array([astuple(wider[group]) for group in at]).T
    least, most = _pair_bounds(value, low, high)
    is_large = (value[:, None] - value >= matters) | (has_ratio & (value < _FOUR_FIFTHS * value[:, None]))
    surely = np.where(is_large & (least > 0), least, 0)
    higher, lower = np.unravel_index(np.nanargmax(surely), surely.shape)
    return Gap(
        Estimate(difference, max(0.0, float(np.nanmax(least))), max(difference, float(np.nanmax(most)))),
        _ratio(ratio, value, low, high) if has_ratio else UNKNOWN,
        (int(at[higher]), int(at[lower])) if surely.any() else None,
    )


def _pair_bounds(value: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Bounds on the row's group minus the column's; NaN for a group and itself."""
    least = value[:, None] - value - np.hypot((value - low)[:, None], high - value)
    np.fill_diagonal(least, np.nan)
    return least, -least.T


def _ratio(ratio: float, value: Floats, low: Floats, high: Floats) -> Estimate:
    low = np.maximum(low, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        least, most = np.exp(_pair_bounds(np.log(value), np.log(low), np.log(high)))
        # A figure of zero has no logarithm; the ends of the two intervals then bound the ratio.
        ends = low[:, None] / high
        least, most = np.fmax(least, ends), np.fmin(most, 1 / ends.T)
    pairs = ~np.eye(len(value), dtype=bool)
    return Estimate(
        ratio, float(np.fmin.reduce(least[pairs], initial=ratio)), float(np.fmin.reduce(most[pairs], initial=1))
    )
