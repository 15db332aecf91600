"""Score intervals on the effective number of rows, which hold with few cases and near 0 or 1."""

import numpy as np
from scipy.special import stdtrit

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.resampling import Bootstrap, Estimate, ratio


def rates(
    hits: Flags, codes: Ints, size: int, units: Ints, weight: Floats, *, widening: float = 1, risk: float = 0.05
) -> list[Estimate]:
    """The weighted share of hits in each of `size` cells; NaN for a cell without rows.

    Rows with one code in `units` are not independent: pass the `unit` and `widening` of their `Bootstrap`.
    `risk` is the chance that one interval misses.
    """
    span = int(units.max(initial=0)) + 1
    pairs, pair = np.unique(codes.astype(np.int64) * span + units, return_inverse=True)
    owner, total = pairs // span, np.bincount(codes, weight, size).astype(float)
    rate = ratio(np.bincount(codes, weight * hits, size).astype(float), total)
    n_units = np.bincount(owner, minlength=size).astype(float)
    squares = np.bincount(owner, np.bincount(pair, weight * (hits - rate[codes])) ** 2, size)
    variance = widening**2 * ratio(squares * n_units, total**2 * (n_units - 1))
    n_rows = ratio(total**2, np.bincount(codes, weight**2, size).astype(float))
    low, high = _wilson(rate, variance, n_rows, n_units, risk)
    return [Estimate(*three) for three in zip(rate.tolist(), low.tolist(), high.tolist(), strict=True)]


def drawn_rate(bootstrap: Bootstrap, drawn: Floats, among: Flags, weight: Floats | None = None) -> Estimate:
    """The same for a figure from 0 to 1 that is known by its draws, and rests on the rows `among`."""
    if np.isnan(drawn[0]) or not among.any():
        return Estimate(float(drawn[0]), np.nan, np.nan)
    n_rows, n_units = _sizes(bootstrap, among, weight)
    variance = np.array([_variance(bootstrap, drawn, n_units)])
    low, high = _wilson(drawn[:1], variance, np.array([n_rows]), np.array([n_units], dtype=float))
    return Estimate(float(drawn[0]), float(low[0]), float(high[0]))


def drawn_auc(bootstrap: Bootstrap, drawn: Floats, is_positive: Flags) -> Estimate:
    """Newcombe's score interval, with its variance scaled to that of the draws.

    Few cases of a class understate their own spread, so they may scale it up but not down.
    """
    value = float(drawn[0])
    if np.isnan(value) or bootstrap.n_clusters < 2:
        return Estimate(value, np.nan, np.nan)
    (m, m_units), (n, n_units) = _sizes(bootstrap, is_positive), _sizes(bootstrap, ~is_positive)

    def variance(auc: Floats) -> Floats:
        return auc * (1 - auc) * (1 + ((m + n) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))) / (m * n)

    seen = ratio(np.array(_variance(bootstrap, drawn, bootstrap.n_clusters)), variance(drawn[:1]))[0]
    scale = np.fmax(seen, min(1, 50 / min(m, n)))
    quantile = stdtrit(min(bootstrap.n_clusters, m_units + n_units) - 1, 0.975)
    steps = np.linspace(0, 1, 2001) ** 2
    grid = np.append(value * (1 - steps), value + (1 - value) * steps)
    inside = grid[np.square(grid - value) <= quantile**2 * scale * variance(grid)]
    return Estimate(value, float(inside.min(initial=value)), float(inside.max(initial=value)))


def _sizes(bootstrap: Bootstrap, among: Flags, weight: Floats | None = None) -> tuple[float, int]:
    """How many rows of equal weight these are worth (Kish), and in how many units they lie."""
    weight = (bootstrap.weight if weight is None else weight)[among]
    return float(weight.sum() ** 2 / (weight @ weight)), int(np.count_nonzero(np.bincount(bootstrap.unit[among])))


def _variance(bootstrap: Bootstrap, drawn: Floats, n_units: int) -> float:
    usable = drawn[np.isfinite(drawn)]
    return float(bootstrap.widening**2 * usable.var() * n_units / max(1, n_units - 1))


def _wilson(
    rate: Floats, variance: Floats, n_rows: Floats, n_units: Floats, risk: float = 0.05
) -> tuple[Floats, Floats]:
    """On as many independent rows as would give this variance (Korn and Graubard); without any, one for each unit."""
    spread = np.abs(rate * (1 - rate))
    worth = np.minimum(np.where(variance > 1e-20, ratio(spread, variance), n_units), n_rows)
    freedom, place = np.unique(n_units - 1, return_inverse=True)
    pull = ratio(stdtrit(freedom, 1 - risk / 2)[place] ** 2, worth)
    centre, margin = rate + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
    return np.clip((centre - margin) / (1 + pull), 0, rate), np.clip((centre + margin) / (1 + pull), rate, 1)
