"""A look-up table of mean outcomes, or of quantiles: the simplest model that a person could keep on paper."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from explain.arrays import Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.evaluation.weighted import weighted_quantiles
from explain.inputs.bins import bin_rows
from explain.inputs.sampling import spread_sample

_MOST_CELLS = 60
_MOST_TRIED_ROWS = 50_000
_FOLDS = 5
_PRIOR_ROWS = 1.0
_FEWEST_FOR_A_QUANTILE = 10


def best_table(known: Predictions, judged: Predictions, features: Sequence[str]) -> tuple[tuple[str, ...], Floats]:
    """The one or two features whose table does best on `known`, and its scores for `judged`.

    Where the two are the same rows, each row is scored by a table made without its group.
    """
    tried = known.take(spread_sample(len(known), _MOST_TRIED_ROWS, known.problem.seed))
    candidates = [*combinations(features, 1), *combinations(features, 2)]
    tables = {names: cells for names in candidates if (cells := _cells(names, tried)).max() < _MOST_CELLS}
    best = min(
        tables, key=lambda names: tried.weight @ known.task.loss(tried.truth, cross_fitted(tables[names], tried))
    )
    if known is judged:
        return best, cross_fitted(_cells(best, known), known)
    cells = _cells(best, known, judged)
    return best, _entries(cells[: len(known)], known, known.weight, cells.max() + 1)[cells[len(known) :]]


def _cells(features: Sequence[str], *parts: Predictions) -> Ints:
    cells = np.zeros(sum(map(len, parts)), dtype=np.intp)
    for name in features:
        points = np.concatenate([rows.points(name) for rows in parts])
        bins = bin_rows(parts[0].problem.columns.describe(name), points, most=24, ranges=12 // len(features))
        cells = cells * len(bins.keys) + bins.codes
    return cells


def cross_fitted(cells: Ints, rows: Predictions) -> Floats:
    """Each row's cell's entry among the other folds."""
    folds = rows.bootstrap.cluster if rows.bootstrap.n_clusters >= _FOLDS else np.arange(len(rows))
    scores = np.empty_like(rows.truth)
    for fold in range(_FOLDS):
        held = folds % _FOLDS == fold
        weight = rows.weight if held.all() else rows.weight * ~held
        scores[held] = _entries(cells, rows, weight, cells.max() + 1)[cells[held]]
    return scores


def _entries(cells: Ints, rows: Predictions, weight: Floats, size: int) -> Floats:
    """Each cell's mean, or quantile. Thin cells lean on that of all rows."""
    is_used = weight > 0
    cells, truth, weight = cells[is_used], rows.truth[is_used], weight[is_used] / weight[is_used].mean()
    if rows.task.own_loss == "pinball":
        table = np.tile(weighted_quantiles(truth, weight, rows.task.levels), (size, 1))
        for cell, members in enumerate(np.split(np.argsort(cells), np.cumsum(np.bincount(cells))[:-1])):
            if len(members) >= _FEWEST_FOR_A_QUANTILE:
                table[cell] = weighted_quantiles(truth[members], weight[members], rows.task.levels)
        return table
    totals = np.stack([np.bincount(cells, outcome * weight, size) for outcome in truth.T], axis=1)
    counts = np.bincount(cells, weight, size)[:, None]
    return np.asarray((totals + _PRIOR_ROWS * totals.sum(axis=0) / counts.sum()) / (counts + _PRIOR_ROWS))
