"""How far each prediction is from its outcome, on a scale where a flawless model averages zero."""

from dataclasses import dataclass, replace

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.inputs.task import Task
from explain.memo import once

# All claims about where a model is off may together accuse a flawless one in 3.5% of reports.
SEGMENT_RISK, TIME_RISK, BIAS_RISK, LOSS_RISK = 0.015, 0.01, 0.007, 0.003
FEWEST_FOR_A_CLAIM = 20
_MOST_CLASSES = 10
_LEAST_VARIANCE = 1e-3
_LEAST_GAP = 0.05
"""In standard deviations of one row. A smaller gap is no fault, however certain."""


@dataclass(frozen=True, eq=False)
class Deviations:
    """Positive where the prediction is too high.

    Attributes
    ----------
    output
        None for the confidence of a model with several classes.
    variance
        What is expected of each row. A set of rows without a rare event has almost no spread of its own.
    scale
        Each row's usual error, relative to the average. Dividing by it gives every row an equal say.
    side
        1 or -1 where only a total of that sign is evidence.
    """

    output: int | None
    values: Floats
    variance: Floats
    scale: Floats
    side: int = 0

    def take(self, chosen: Ints | Flags) -> "Deviations":
        return replace(self, values=self.values[chosen], variance=self.variance[chosen], scale=self.scale[chosen])

    def evened(self, weight: Floats) -> tuple[Floats, Floats]:
        """Each row's part in a total, and in that total's expected variance."""
        factor = weight / weight.mean() / self.scale
        return factor * self.values, factor**2 * self.variance

    def holds(self, inside: Flags, weight: Floats, sign: float) -> bool:
        """Whether these rows' plain average, which is what a reader sees, is clearly and materially off."""
        if inside.sum() < FEWEST_FOR_A_CLAIM or self.side * sign < 0:
            return False
        shares = weight[inside] / weight[inside].sum()
        gap, variance = sign * (shares @ self.values[inside]), self.variance[inside]
        return bool(gap > max(2 * np.sqrt(shares**2 @ variance), _LEAST_GAP * np.sqrt(shares @ variance)))


def aimed_share(task: Task, output: int | None) -> float | None:
    """The share of outcomes that should lie below a quantile's predictions; None for other models."""
    if task.objective.estimates not in ("quantile", "median") or task.classes:
        return None
    return task.levels[min(output or 0, len(task.levels) - 1)] if task.levels else 0.5


def can_be_tested(task: Task) -> bool:
    """Whether the model estimates something that outcomes must average out to."""
    return task.objective.estimates in ("probability", "mean", "median", "quantile")


def searched_deviations(rows: Predictions) -> list[Deviations]:
    """Those of the first targets or the commonest classes. Confidence speaks for the classes left out."""
    outputs: list[int | None] = [*rows.problem.main_outputs(_MOST_CLASSES if rows.task.classes else 3)]
    if rows.task.kind == "multiclass" and len(outputs) < len(rows.task.outputs):
        outputs.append(None)
    return [found for output in outputs for found in deviations(rows, output)] if can_be_tested(rows.task) else []


@once
def deviations(rows: Predictions, output: int | None) -> tuple[Deviations, ...]:
    """One; or, for a quantile, one for each side, since an outcome that ties with it is evidence of neither."""
    observed, predicted = rows.compared(output)
    error, ones = predicted - observed, np.ones(len(rows))
    if rows.task.classes:
        return (Deviations(output, error, np.maximum(predicted * (1 - predicted), _LEAST_VARIANCE), ones),)
    if (level := aimed_share(rows.task, output)) is not None:
        tie = 0.02 * np.median(np.abs(error)) + 1e-3 * np.abs(observed - np.median(observed)).mean()
        below = {1: error > tie, -1: error >= -tie}
        return tuple(Deviations(output, below[side] - level, level * (1 - level) * ones, ones, side) for side in below)
    return (Deviations(output, error, *_noise(error, predicted, observed, rows.weight / rows.weight.mean())),)


def _noise(error: Floats, predicted: Floats, observed: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Each row's variance and relative scale, from the rows that have a like prediction."""
    n_bands = int(np.clip(len(error) // 150, 1, 10))
    band = np.searchsorted(np.quantile(predicted, np.arange(1, n_bands) / n_bands), predicted)

    def by_band(values: Floats, weight: Floats) -> Floats:
        return np.asarray(np.bincount(band, weight * values)[band] / np.bincount(band, weight)[band])

    least = 0.01 * observed.std() + 1e-6 * np.abs(observed).mean() + 1e-100
    spread = error - by_band(error, weight)
    size = np.maximum(by_band(np.abs(spread), weight), least)
    # One band may hold no value from a long tail, so it borrows the tail of all.
    shared = size**2 * np.average((spread / size) ** 2, weights=weight**2)
    variance = np.maximum(np.maximum(by_band(spread**2, weight**2), shared), least**2)
    # A band's own size would give less say to just those bands that hold a large outcome. A line through all does not.
    level = by_band(predicted, weight)
    level = (level - level.mean()) / (level.std() or 1) if n_bands > 1 else 0 * level
    return variance, np.maximum(1 + level * np.mean(level * (size / size.mean() - 1)), 1 / 3)
