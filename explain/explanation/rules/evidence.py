"""How rules fare on rows that the search never saw."""

from dataclasses import dataclass

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.evaluation.rates import rates
from explain.evaluation.resampling import Estimate, ratio
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.ruleset import Rule
from explain.inputs.conditions import Condition

MOST_HELD_OUT = 200_000


@dataclass(frozen=True, eq=False)
class Drafts:
    """Rules before they are measured; the default, if there is one, comes last."""

    conditions: list[tuple[Condition, ...]]
    decisions: Ints | None
    predictions: Floats
    n_train: Ints | None


def measured(bound: BoundModel, drafts: Drafts, rows: Predictions, pairs: tuple[Ints, Ints]) -> list[Rule]:
    """Add the held-out figures. `pairs` holds positions of rows, and of a rule that applies to each."""
    row, rule = pairs
    size = len(drafts.conditions)
    counts = np.bincount(rule, minlength=size).tolist()
    coverage = (np.bincount(rule, rows.weight[row], size) / rows.weight.sum()).tolist()
    row, rule = row[rows.has_outcome[row]], rule[rows.has_outcome[row]]
    observed = means_by(rule, rows.truth[row], rows.weight[row], size)
    hit_rates: list[Estimate | None] = [None] * size
    if drafts.decisions is not None and len(row):
        hits = bound.task.observed_class(rows.truth[row]) == drafts.decisions[rule]
        judged = rows.where(rows.has_outcome).bootstrap
        units = judged.unit[np.cumsum(rows.has_outcome)[row] - 1]
        found = rates(hits, rule, size, units, rows.weight[row], widening=judged.widening)
        hit_rates = [None if np.isnan(rate.value) else rate for rate in found]
    judged_rows = np.split(
        rows.positions[row[np.argsort(rule, kind="stable")]], np.bincount(rule, minlength=size).cumsum()
    )
    is_high = drafts.predictions[:, 0] >= np.average(rows.scores[:, 0], weights=rows.weight)
    return [
        Rule(
            conditions,
            None if drafts.decisions is None else int(drafts.decisions[place]),
            drafts.predictions[place],
            None if bound.task.classes else "high" if is_high[place] else "low",
            counts[place],
            coverage[place],
            None if drafts.n_train is None else int(drafts.n_train[place]),
            observed[place],
            hit_rates[place],
            judged_rows[place],
        )
        for place, conditions in enumerate(drafts.conditions)
    ]


def agreement(bound: BoundModel, rows: Predictions, answers: Floats | Ints) -> tuple[float, float | None, float | None]:
    """With the model's decisions: overall, on flagged rows, on the others. For regression, R² alone."""
    if not bound.task.classes:
        unexplained, spread = (
            np.average(np.square(rows.scores - guess), axis=0, weights=rows.weight)
            for guess in (answers, np.average(rows.scores, axis=0, weights=rows.weight))
        )
        # A constant model has no variance to explain, only rounding.
        noise = 1e-13 * np.square(rows.scores).mean(axis=0) + 1e-300
        shares = np.where(spread > noise, unexplained / np.maximum(spread, noise), unexplained > noise)
        return float(1 - shares.mean()), None, None
    decided = bound.problem.decide(rows.scores)
    agrees = decided == answers

    def share(among: Flags) -> float | None:
        is_defined = bound.task.kind == "binary" and among.any()
        return float(np.average(agrees[among], weights=rows.weight[among])) if is_defined else None

    return float(np.average(agrees, weights=rows.weight)), share(decided == 1), share(decided == 0)


def means_by(codes: Ints, values: Floats, weight: Floats, size: int) -> Floats:
    """Weighted means of each column, shaped (size, columns); NaN for a code without rows."""
    totals = np.column_stack([np.bincount(codes, weight * column, size) for column in values.T])
    return ratio(totals, np.bincount(codes, weight, size)[:, None].astype(float))
