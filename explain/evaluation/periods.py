"""Calendar periods, and the stretches of time in which predictions are off."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

import numpy as np
from scipy.special import ndtri, stdtrit

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.deviations import TIME_RISK, Deviations

FEWEST_STEPS = 10
_MOST_STEPS = 400
_N_DRAWS = 999
_MOST_STRETCHES = 3
_LEAST_THRESHOLD = 3.0
_MOST_PERSISTENCE = 0.75
"""Of errors from one step to the next. What lasts longer than that is a fault, and no longer chance."""
_LONE_STEP_RISK = 0.001
_FIRST_MONDAY = 4
_CLIP = 2.5
"""In robust standard deviations. One wild day, such as a holiday, must neither make a stretch nor hide one."""
_PRICE_OF_A_SECOND_END = 9.0
"""In squared standard errors: stretches that begin and end within the rows are many more than those that run on."""


def periods(time: Floats, *, is_dated: bool, most: int = _MOST_STEPS) -> tuple[Ints, Floats, Floats]:
    """Each time's period among at most `most` that hold any, and the periods' starts and stops."""
    distinct, place = np.unique(np.floor(time) if is_dated else time, return_inverse=True)
    chosen = None
    for start, stop in _calendar_units(distinct) if is_dated else _counted_units(distinct, most):
        starts, first, codes = np.unique(start, return_index=True, return_inverse=True)
        # Monthly figures are dated by a day, but stand for the month.
        if chosen is not None and (len(starts) < len(chosen[1]) or len(starts) == 1 or not is_dated):
            break
        chosen = (codes[place], starts, stop[first]) if len(starts) <= most else None
    return chosen or (np.zeros(len(time), dtype=np.intp), distinct[:1], distinct[-1:] + 1)


def _calendar_units(days: Floats) -> Iterator[tuple[Floats, Floats]]:
    yield days, days + 1
    mondays = days - (days - _FIRST_MONDAY) % 7
    yield mondays, mondays + 7
    months = days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    for length in (1, 3, 12, 60, 120, 1200):
        first = months - months % length
        start, stop = (
            end.astype("datetime64[M]").astype("datetime64[D]").astype(float) for end in (first, first + length)
        )
        yield start, stop


def _counted_units(numbers: Floats, most: int) -> Iterator[tuple[Floats, Floats]]:
    """Days, weeks and four weeks from the first day; beyond that, or for fractions, round lengths."""
    is_whole = bool((numbers % 1 == 0).all())
    for length in (1, 7, 28) if is_whole else ():
        start = numbers - (numbers - numbers[0]) % length
        yield start, start + length
    for power in count(2 if is_whole else int(np.floor(np.log10((np.ptp(numbers) or 1) / most)))):
        for step in 10.0**power * np.array([1, 2, 5]):
            yield np.floor(numbers / step) * step, (np.floor(numbers / step) + 1) * step


def stretches(
    step: Ints, weight: Floats, every: Sequence[Deviations], seed: int
) -> Iterator[tuple[int, int, int, float]]:
    """The first and last step of each stretch that is off, the position of its deviations, and its sign.

    A stretch must stand out from the swings of the other steps, allowing for how long those swings last.
    """
    parts = [(values, variance, values**2) for values, variance in (found.evened(weight) for found in every)]
    sums = np.array([[np.bincount(step, part) for part in three] for three in parts]).swapaxes(0, 1)
    left, random = np.arange(sums.shape[2]), np.random.default_rng([seed, 22])
    for _ in range(_MOST_STRETCHES):
        totals, variances, squares = sums[..., left]
        if len(left) < FEWEST_STEPS:
            return
        found = _shifted(totals, variances, random) or _lone(totals / np.sqrt(np.maximum(variances, squares)))
        if found is None:
            return
        which, is_off = found
        named = left[is_off]
        for run in np.split(named, np.flatnonzero(np.diff(named) > 1) + 1):
            yield int(run[0]), int(run[-1]), which, float(np.sign(sums[0, which, run].sum()))
        left = left[~is_off]


def _shifted(totals: Floats, variances: Floats, random: np.random.Generator) -> tuple[int, Flags] | None:
    """Where a series clearly has two levels: its position, and the steps of the level that is further off."""
    sizes = np.sqrt(variances)
    series = _clipped(totals / sizes)
    shifts = [_best_shift(values[None], size) for values, size in zip(series, sizes, strict=True)]
    which = int(np.argmax([statistic[0] for statistic, _ in shifts]))
    (statistic,), (inside,) = shifts[which]
    swings = np.vstack(
        [_without_levels(values[None], size, inside[None]) for values, size in zip(series, sizes, strict=True)]
    )
    if statistic < _LEAST_THRESHOLD or statistic <= _by_chance(series, swings, sizes, random):
        return None
    return which, max(inside, ~inside, key=lambda side: abs(totals[which, side].sum() / variances[which, side].sum()))


def _lone(series: Floats) -> tuple[int, Flags] | None:
    """Single steps that are far beyond all others, such as one month among twelve."""
    tail = _LONE_STEP_RISK / 2 / series.size
    for which, (values, clipped) in enumerate(zip(series, _clipped(series), strict=True)):
        usual = values[values == clipped]
        needed = max(-ndtri(tail), -stdtrit(len(usual) - 1, tail) * usual.std(ddof=1) * np.sqrt(1 + 1 / len(usual)))
        if (is_off := np.minimum(np.abs(values), np.abs(values - usual.mean())) > needed).any():
            return which, is_off
    return None


def _clipped(series: Floats) -> Floats:
    middle = np.median(series, axis=1, keepdims=True)
    reach = _CLIP * np.maximum(1, 1.48 * np.median(np.abs(series - middle), axis=1, keepdims=True))
    return np.asarray(np.clip(series, middle - reach, middle + reach))


@cache
def _spans(n_steps: int) -> tuple[Ints, Ints]:
    """The starts and stops of the stretches that are tried. Long ones move in longer strides."""
    start, stop = np.triu_indices(n_steps + 1, 1)
    stride = 1 + (stop - start) // 12
    is_tried = (stop == n_steps) | ((start % stride == 0) & (stop % stride == 0))
    return start[is_tried & (start > 0)], stop[is_tried & (start > 0)]


def _best_shift(series: Floats, size: Floats) -> tuple[Floats, Flags]:
    """For each series: how much better two levels fit than one, as a z statistic, and the steps of the second.

    Each value is a step's total over its expected standard deviation, `size`.
    """
    level, (start, stop) = _without_level(series, size, np.ones(series.shape, dtype=bool)), _spans(len(size))
    mass = np.append(0, np.cumsum(size**2)) / (size @ size)
    share = np.clip(mass[stop] - mass[start], 1e-9, 1 - 1e-9)[:, None]
    running = np.pad(np.cumsum(level * size / np.sqrt(size @ size), axis=1), ((0, 0), (1, 0))).T
    price = _PRICE_OF_A_SECOND_END * (stop < len(size))
    fit = (running[stop] - running[start]) ** 2 / (share * (1 - share))
    best = (fit - price[:, None] * np.maximum(level.var(axis=1), 1)).argmax(axis=0)
    inside = (start[best, None] <= np.arange(len(size))) & (np.arange(len(size)) < stop[best, None])
    shifted = _without_levels(series, size, inside)
    before, after = (np.square(_surprises(values)[0]).sum(axis=1) for values in (level, shifted))
    return np.sqrt(np.maximum((before - after) / np.maximum(after / len(size), 1) - price[best], 0)), inside


def _without_levels(series: Floats, size: Floats, inside: Flags) -> Floats:
    return _without_level(_without_level(series, size, inside), size, ~inside)


def _without_level(series: Floats, size: Floats, among: Flags) -> Floats:
    return np.asarray(series - among * size * ((series * among) @ size / (among @ size**2))[:, None])


def _surprises(series: Floats) -> tuple[Floats, Floats]:
    """What the step before does not foretell, and how much of each step carries over."""
    lagged = np.einsum("ij,ij->i", series[:, 1:], series[:, :-1]) / (np.square(series).sum(axis=1) + 1e-300)
    carried = np.clip(lagged, 0, _MOST_PERSISTENCE)[:, None]
    return np.hstack([series[:, :1] * np.sqrt(1 - carried**2), series[:, 1:] - carried * series[:, :-1]]), carried


def _by_chance(series: Floats, swings: Floats, sizes: Floats, random: np.random.Generator) -> float:
    """The statistic that the same surprises seldom reach in another order, with the persistence of `swings`."""
    n_steps = series.shape[1]
    order = random.permuted(np.tile(np.arange(n_steps), (_N_DRAWS, 1)), axis=1)
    largest = np.zeros(_N_DRAWS)
    for values, carried, size in zip(series, _surprises(swings)[1][:, 0], sizes, strict=True):
        surprises = _surprises(_without_level(values[None], size, np.ones((1, n_steps), dtype=bool)))[0][0]
        # A short series understates its persistence (Kendall).
        carried = min(_MOST_PERSISTENCE, carried + (1 + 3 * carried) / n_steps)
        drawn = surprises[order]
        drawn[:, 0] /= np.sqrt(1 - carried**2)
        for position in range(1, n_steps):
            drawn[:, position] += carried * drawn[:, position - 1]
        largest = np.maximum(largest, _best_shift(_clipped(drawn), size)[0])
    return float(np.sort(largest)[-int((TIME_RISK - _LONE_STEP_RISK) * (_N_DRAWS + 1))])
