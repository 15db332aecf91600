"""Find features that were made with knowledge of the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.association import clear_correlation
from explain.inputs.columns import Column

_FEWEST_ROWS = 15
_MOST_VALUES = 30
_LEAST_ODDS_RATIO = 300
_CHANCE = 1e-9
_LEAST_COVERED = 0.08

Kind = Literal["filled", "missing", "value", "tail"]


@dataclass(frozen=True, eq=False)
class CertainRegion:
    """Rows, picked by one feature, that nearly all have one outcome. `is_rare` unless most rows have it."""

    kind: Kind
    inside: Flags
    outcome: int
    is_rare: bool


def certain_region(column: Column, points: Floats, outcomes: Ints) -> CertainRegion | None:
    """The mark of a field that is filled in, cleared or overwritten after the event.

    An honest feature can make the outcome certain too, but by degrees, so the rows next to a region must be in doubt.
    """
    totals, found = np.bincount(outcomes), []
    for kind, inside, beside in _regions(column, points, outcomes):
        counts = np.bincount(outcomes[inside], minlength=len(totals))
        outcome, size = int(counts.argmax()), int(counts.sum())
        if not _FEWEST_ROWS <= size <= len(points) - _FEWEST_ROWS:
            continue
        elsewhere = (totals[outcome] - counts[outcome]) / (len(points) - size)
        is_rare = bool(totals[outcome] <= 0.55 * len(points))
        if is_rare:
            share = counts[outcome] / size
            is_certain = share >= (0.95 if kind in ("filled", "missing") else 0.985)
            is_certain &= share * (1 - elsewhere) >= _LEAST_ODDS_RATIO * (1 - share) * elsewhere
        else:
            # Honest features often rule a rare event out, so only a blank or filled field without exception counts.
            is_certain = kind in ("filled", "missing") and counts[outcome] == size
        is_abrupt = all(
            (outcomes[side] == outcome).mean() < (0.4 if kind == "tail" else 0.6) for side in beside if len(side)
        )
        is_large = counts[outcome] >= _LEAST_COVERED * totals[outcome]
        by_chance = bdtrc(counts[outcome] - 1, size, totals[outcome] / len(points))
        if is_certain and is_abrupt and is_large and by_chance < _CHANCE:
            found.append(CertainRegion(kind, inside, outcome, is_rare))
    return max(found, key=lambda region: (region.is_rare, region.kind != "tail", region.inside.sum()), default=None)


def _regions(column: Column, points: Floats, outcomes: Ints) -> Iterator[tuple[Kind, Flags, list[Ints]]]:
    """Each region, with the positions of the rows on either side of it."""
    missing = np.isnan(points)
    yield "missing", missing, []
    yield "filled", ~missing, []
    order = np.argsort(points, kind="stable")[: np.count_nonzero(~missing)]
    values, starts, counts = np.unique(points[order], return_index=True, return_counts=True)
    if not len(values):
        return
    is_ordered = column.kind != "category"
    # A zero or a word such as "none" stands for a blank.
    if len(values) > 5 and counts.max() >= 0.15 * len(points):
        yield "filled", ~missing & (points != values[counts.argmax()]), []
    for common in np.argsort(-counts, kind="stable")[:_MOST_VALUES]:
        if counts[common] >= _FEWEST_ROWS:
            start, stop, reach = starts[common], starts[common] + counts[common], max(10, counts[common] // 4)
            sides: list[Ints] = [order[max(0, start - reach) : start], order[stop : stop + reach]]
            yield "value", points == values[common], sides if is_ordered else []
    for inward in (order, order[::-1]) if is_ordered and len(values) > _MOST_VALUES else ():
        run = int((outcomes[inward] != outcomes[inward[0]]).argmax())
        # In a small table, the next few rows already lie far from the run.
        if run >= 3 * _FEWEST_ROWS and len(order) >= 40 * _FEWEST_ROWS:
            yield "tail", np.isin(np.arange(len(points)), inward[:run]), [inward[run : run + _FEWEST_ROWS * 2]]


def encodes_judged_outcomes(points: Floats, outcome: Floats, is_trained: Flags) -> bool:
    """Whether the values are mean outcomes by category, taken over more than the training rows."""
    known = np.isfinite(points)
    codes, values = pd.factorize(points[known])
    if not 5 <= len(values) <= 0.9 * len(codes) or is_trained[known].all() or not is_trained[known].any():
        return False
    outcome, is_trained = outcome[known], is_trained[known]
    n_all, n_trained = np.bincount(codes), np.bincount(codes, is_trained)
    sum_all, sum_trained = np.bincount(codes, outcome), np.bincount(codes, outcome * is_trained)
    both = (n_trained > 0) & (n_trained < n_all)
    mean_all, mean_trained = sum_all / n_all, sum_trained / np.maximum(n_trained, 1)

    def is_shrunk(means: Floats, overall: float) -> Flags:
        """However an encoding is smoothed, it lies between its category's mean and the overall mean."""
        slack = 2e-3 * outcome.std()
        return (values >= np.minimum(means, overall) - slack) & (values <= np.maximum(means, overall) + slack)

    from_all, from_trained = is_shrunk(mean_all, outcome.mean()), is_shrunk(mean_trained, outcome[is_trained].mean())
    if (both & from_all & ~from_trained).sum() >= 4 + 10 * (~from_all).sum():
        return True
    if _has_one_prior(values, mean_all, n_all, outcome.mean()):
        return True
    return _sides_offset(values[both], np.c_[sum_trained, sum_all][both], np.c_[n_trained, n_all][both])


def _has_one_prior(values: Floats, means: Floats, sizes: Ints, overall: float) -> bool:
    """Whether one m makes each value (total + m * overall) / (rows + m), for a whole number of like categories."""
    with np.errstate(divide="ignore", invalid="ignore"):
        priors = sizes * (means - values) / (values - overall)
    if len(priors) < 6 or not (np.isfinite(priors) & (priors > 1e-3)).mean() >= 0.9:
        return False
    priors = priors[np.isfinite(priors) & (priors > 1e-3)]
    categories = priors / priors.min() * np.arange(1, 11)[:, None]
    return bool((np.abs(categories - categories.round()) < 0.01).mean(axis=1).max() >= 0.9)


def _sides_offset(values: Floats, totals: Floats, sizes: Floats) -> bool:
    """Whether, at one value, high training outcomes go with low others, as they must if the value fixes their sum.

    This holds on any scale, and with some rows absent. The two columns are for the training rows and for all.
    """
    if len(values) < 20:
        return False
    # Whole days of hourly rows offset too, since one side has the hours that the other lacks.
    usual = np.bincount(sizes[:, 1].astype(np.intp)).argmax()
    if (sizes[:, 1] % usual == 0).mean() > (0.5 if usual >= 5 else 0.9):
        return False
    basis = np.column_stack([np.vander(pd.Series(values).rank(pct=True), 4), values / np.abs(values).max()])

    def misfit(total: Floats, size: Floats) -> Floats:
        design, target = basis * np.sqrt(size)[:, None], total / np.sqrt(size)
        return np.asarray(target - design @ np.linalg.lstsq(design, target, rcond=None)[0])

    trained, rest = misfit(totals[:, 0], sizes[:, 0]), misfit(np.diff(totals)[:, 0], np.diff(sizes)[:, 0])
    fits_all_better = np.square(misfit(totals[:, 1], sizes[:, 1])).sum() < 0.75 * np.square(trained).sum()
    return bool(fits_all_better and clear_correlation(trained, rest) < 0)
