"""Means of skewed values. Most samples lack the rare large values that make up much of such a mean."""

import numpy as np
from scipy.special import stdtrit

from explain.arrays import Floats, Ints
from explain.evaluation.resampling import Bootstrap, Estimate

_UNSEEN_GROWTH = 5.0
"""Set by simulation, so that 95% intervals hold for lognormal, Pareto and Student errors."""
_CAPPED = 3


class TailBootstrap(Bootstrap):
    """The draws of another bootstrap, in which each mean also gets a random amount of one unseen extreme row.

    This is the upper bound of Fay and Feuer's gamma interval, with a larger row where the tail is heavy.
    """

    def __init__(self, plain: Bootstrap) -> None:
        vars(self).update(vars(plain), draws=plain.draws)
        self._amounts = np.append(0, np.random.default_rng([self._seed, 4]).exponential(size=len(self.draws) - 1))

    def mean(self, values: Floats | Ints) -> Floats:
        drawn = super().mean(values)
        parts = self.weight * (values - drawn[0]) / self.weight.sum()
        unseen = unseen_extreme(parts) - (unseen_extreme(-parts) if values.min() < 0 else 0)
        return np.asarray(drawn + self._amounts * unseen)


def tail_index(values: Floats) -> float:
    """Hill's estimate for the values above zero. From 1/2 their variance is in doubt, and from 1 their mean."""
    above = values[values > 0]
    k = min(len(above) // 2, int(2 * np.sqrt(len(above))))
    if k < 3:
        return 0.0
    top = np.partition(above, -k - 1)[-k - 1 :]
    return float(np.log(top[1:] / top[0]).mean())


def unseen_extreme(deviations: Floats) -> float:
    """How large a deviation above the mean the sample may have missed."""
    largest = float(deviations.max(initial=0))
    return largest and largest * float(np.clip(_UNSEEN_GROWTH * tail_index(deviations) ** 2, 1, 10))


def mean_bounds(
    bootstrap: Bootstrap, values: Floats, codes: Ints, size: int, *, risk: float, events: tuple[float, float] = (0, 0)
) -> list[Estimate]:
    """Each cell's mean, with bounds that skewed values or rare events pass with a chance of at most `risk`.

    `events` holds the size of a value below and above zero that any cell may hold, even one that shows none.
    """
    found = []
    for cell in range(size):
        inside = codes == cell
        cluster, weight, own = bootstrap.cluster[inside], bootstrap.weight[inside], values[inside]
        low, high = (
            side * _upper_bound(side * own, weight, cluster, risk / 2, event, bootstrap.widening)
            for side, event in zip((-1, 1), events, strict=True)
        )
        mean = float(np.average(own, weights=weight))
        found.append(Estimate(mean, float(np.minimum(low, mean)), float(np.maximum(high, mean))))
    return found


def _upper_bound(values: Floats, weight: Floats, cluster: Ints, tail: float, event: float, widening: float) -> float:
    n = np.count_nonzero(np.bincount(cluster))
    if n < 2 or len(values) <= 2 * _CAPPED:
        return np.nan
    # Raising the lowest values can only raise the mean, and keeps one of them from swelling the standard error.
    values = np.maximum(values, np.partition(values, _CAPPED)[_CAPPED])
    share = weight / weight.sum()
    mean = share @ values
    parts = share * (values - mean)
    error = widening * np.sqrt(np.square(np.bincount(cluster, parts)).sum() * n / (n - 1))
    extreme = max(np.sqrt(max(parts.max(), 0) * unseen_extreme(parts)), event * (share @ share))
    return float(mean + extreme + np.hypot(stdtrit(n - 1, tail) * error, np.log(tail) * extreme))
