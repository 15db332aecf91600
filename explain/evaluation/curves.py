"""How scores relate to outcomes: cost curves and residuals, all as aggregates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.evaluation.predictions import Predictions
from explain.evaluation.score_blocks import is_between_blocks
from explain.evaluation.weighted import weighted_quantile
from explain.inputs.bins import SMALLEST_SHOWN
from explain.memo import once

_RATIO_STEPS = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 1.5, 2, 3, 4])


@once
def cost_by_threshold(rows: Predictions) -> pd.DataFrame:
    """What the judged rows would have cost at other thresholds. It is hindsight, and chooses nothing."""
    in_force = rows.problem.threshold.value if rows.problem.threshold else 0.5
    thresholds = np.unique(np.append(np.linspace(0, 1, 51).round(2), in_force))
    if rows.costs is not None:
        thresholds = _far_enough_apart(rows, thresholds, in_force)
    truth = rows.truth[:, 0]
    misses, false_alarms = _mistakes_per_100(rows, thresholds, truth, 1 - truth)
    cost = np.add(*_mistakes_per_100(rows, thresholds, *_costs_of_never_and_always(rows)))
    return pd.DataFrame({"threshold": thresholds, "misses": misses, "false_alarms": false_alarms, "cost": cost})


@once
def cost_by_ratio(rows: Predictions) -> pd.DataFrame:
    """Cost at the threshold in force, and of always or never acting, were every miss dearer or cheaper."""
    costs, (never, always) = rows.problem.unit_costs, _costs_of_never_and_always(rows)
    missed, alarmed, never_total, always_total = (
        100 * np.average(cost, weights=rows.weight)
        for cost in (never * (1 - rows.decided), always * rows.decided, never, always)
    )
    table = {"model": _RATIO_STEPS * missed + alarmed, "always": always_total, "never": _RATIO_STEPS * never_total}
    return pd.DataFrame(table).assign(ratio=_RATIO_STEPS * costs.miss / costs.false_alarm)


def _far_enough_apart(rows: Predictions, thresholds: Floats, in_force: float) -> Floats:
    """A step that passes only a few rows of one class would give away what those rows cost."""
    sides = [np.sort(rows.scores[rows.observed_class == side, 0]) for side in (0, 1)]
    below = np.column_stack([np.searchsorted(side, thresholds) for side in sides])
    kept = [start := int(np.searchsorted(thresholds, in_force))]
    for places, end in ((range(start - 1, -1, -1), [0, 0]), (range(start + 1, len(thresholds)), list(map(len, sides)))):
        last = start
        for place in places:
            passed = np.abs(below[place] - np.array([below[last], end]))
            if ((passed == 0) | (passed >= SMALLEST_SHOWN)).all():
                kept.append(last := place)
    return thresholds[sorted(kept)]


def _costs_of_never_and_always(rows: Predictions) -> tuple[Floats, Floats]:
    return rows.mistake_cost(np.zeros(len(rows), int)), rows.mistake_cost(np.ones(len(rows), int))


def _mistakes_per_100(
    rows: Predictions, thresholds: Floats, if_left: Floats, if_flagged: Floats
) -> tuple[Floats, Floats]:
    """At each threshold, the total of `if_left` over the rows below it, and of `if_flagged` over the others."""
    passed = np.searchsorted(thresholds, rows.scores[:, 0], side="right")
    per_100 = 100 * rows.weight / rows.weight.sum()
    left, flagged = (
        np.cumsum(np.bincount(passed, per_100 * side, len(thresholds) + 1)) for side in (if_left, if_flagged)
    )
    return left[:-1], flagged[-1] - flagged[:-1]


@once
def scores_by_outcome(rows: Predictions) -> pd.DataFrame:
    """For each band of the score, the share of the positive rows and of the negative rows that fall in it."""
    cuts = np.arange(1, 20) / 20
    cuts = cuts[is_between_blocks(rows, cuts)]
    band = np.searchsorted(cuts, rows.scores[:, 0], side="right")
    table = pd.DataFrame({"low": np.append(0, cuts), "high": np.append(cuts, 1)})
    for name, side in (("positive", rows.truth[:, 0]), ("negative", 1 - rows.truth[:, 0])):
        table[name] = np.bincount(band, side * rows.weight, len(table)) / (side @ rows.weight or 1)
    return table


@dataclass(frozen=True, eq=False)
class Residuals:
    """Predicted minus observed. The histogram's end bands also hold what lies beyond them."""

    output: int
    histogram: pd.DataFrame
    within: float
    """Nine errors in ten are no larger than this."""


@once
def residuals(rows: Predictions, output: int = 0) -> Residuals:
    error = (rows.scores - rows.truth)[:, output]
    reach = weighted_quantile(np.abs(error), rows.weight, 0.98) or 1.0
    magnitude = 10 ** np.floor(np.log10(reach / 10))
    step = magnitude * min(factor for factor in (1, 2, 5, 10, 20) if factor * magnitude >= reach / 12)
    edges = step * np.arange(-np.ceil(reach / step), np.ceil(reach / step) + 1)
    totals = np.histogram(np.clip(error, edges[0], edges[-1]), edges, weights=rows.weight)[0]
    histogram = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "share": totals / totals.sum()})
    return Residuals(output, histogram, weighted_quantile(np.abs(error), rows.weight, 0.9))
