"""One pass over the rows that feeds both the profiles and permutation importance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.explanation.bound_model import BoundModel
from explain.explanation.swapping import MOST_CELLS, swapped_predictions
from explain.inputs.columns import Column
from explain.inputs.task import Task
from explain.kernels.threads import map_blocks
from explain.memo import once
from explain.models import Ensemble

N_REPEATS = 30
_BLOCK_ROWS = 2048
_FEWEST_RUN_ROWS = 256
MOST_STEPS = 50
_MOST_CATEGORIES = 300
_MOST_SHARED_FEATURES = 64

_Answers = Iterator[tuple[str, Ints, Predictions, Floats]]
"""A feature; the positions of some rows; those rows; and their predictions."""


@dataclass(frozen=True, eq=False)
class Sweep:
    mean_curves: Mapping[str, Floats]
    """For each feature asked for, the mean prediction shaped (grid, outputs)."""
    loss_rise: Floats
    """The rise in loss from shuffling each feature, totalled by cluster: (clusters, features)."""
    fold_rise: Floats
    """The same totalled by fold of a cross-validation: (folds, features)."""


def default_grid(column: Column) -> Floats:
    """Every value where there are few; else round numbers spread as the data is, or the commonest categories.

    An infinity that occurs is a step of its own. Free text has no steps.
    """
    if column.is_free_text:
        return np.empty(0)
    if column.kind == "category":
        return column.points[np.sort(np.argsort(-column.counts, kind="stable")[:_MOST_CATEGORIES])]
    return (
        column.points if len(column.points) <= MOST_STEPS else np.union1d(column.spread_points, column.infinite_points)
    )


@once
def shared_sweep(bound: BoundModel, n_repeats: int) -> Sweep:
    """Shuffles of the judged rows, with every profile as a by-product where `shares_profiles`."""
    grids = {name: default_grid(bound.columns.describe(name)) for name in bound.features if shares_profiles(bound)}
    short = {name: grid for name, grid in grids.items() if 0 < len(grid) <= MOST_STEPS}
    return sweep(bound, bound.judged, short, n_repeats)


def shares_profiles(bound: BoundModel) -> bool:
    is_cheap = bool(bound.model.ensembles) and len(bound.features) <= _MOST_SHARED_FEATURES
    return is_cheap and bound.problem.has_outcomes and bound.judged is bound.rows


def sweep(bound: BoundModel, rows: Predictions, grids: Mapping[str, Floats], n_repeats: int) -> Sweep:
    names = _used_features(bound) if n_repeats else []
    names += [name for name in grids if name not in names]
    means = {name: np.zeros((len(grid), rows.scores.shape[1])) for name, grid in grids.items()}
    rise = np.zeros((rows.bootstrap.n_clusters if n_repeats else 0, len(bound.features)))
    fold_rise = np.zeros((len(bound.folds), len(bound.features)))
    for name, positions, part, predictions in what_ifs(bound, rows, names, grids, n_repeats):
        if name in grids:
            curves = predictions[:, n_repeats : n_repeats + len(grids[name])]
            means[name] += (part.weight @ curves.reshape(len(part), -1)).reshape(means[name].shape) / rows.weight.sum()
        if n_repeats:
            change = loss_rise(bound, part, predictions[:, :n_repeats]) * part.weight
            rise[:, bound.features.index(name)] += np.bincount(rows.bootstrap.cluster[positions], change, len(rise))
            if bound.fold_of is not None:
                fold_rise[:, bound.features.index(name)] += np.bincount(
                    bound.fold_of[part.positions], change, len(fold_rise)
                )
    return Sweep(means, rise, fold_rise)


def row_curves(bound: BoundModel, rows: Predictions, feature: str, grid: Floats) -> Floats:
    """Each row's prediction at each point of the grid: (rows, grid, outputs)."""
    curves = np.empty((len(rows), len(grid), rows.scores.shape[1]))
    for _, positions, _, predictions in what_ifs(bound, rows, [feature], {feature: grid}, 0):
        curves[positions] = predictions
    return curves


def shuffled_blocks(rows: Predictions, n_repeats: int, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """Random blocks of rows, each with a donor within the block for every row and repeat.

    The blocks are random, so shuffling within them is as good as shuffling all rows, and it bounds memory. As in
    scikit-learn, the user's weights play no part in the draw; a sample's do, to undo its oversampling.
    """
    sample = rows.sample
    random = np.random.default_rng([seed, 4])
    for block in np.array_split(random.permutation(len(rows)), -(-len(rows) // _BLOCK_ROWS)):
        block.sort()
        weight = np.ones(1) if sample is None else sample.weight[sample.positions.searchsorted(rows.positions[block])]
        if np.ptp(weight) > 0:
            yield block, random.choice(len(block), (len(block), n_repeats), p=weight / weight.sum())
        else:
            yield block, random.permuted(np.tile(np.arange(len(block)), (n_repeats, 1)), axis=1).T


def loss_rise(bound: BoundModel, rows: Predictions, shuffled: Floats) -> Floats:
    """Each row's mean rise in loss, given its predictions under each shuffle."""
    task, truth, scores = bound.task, rows.truth, rows.scores
    if task.kind == "multiclass":
        # Only the observed class's probability counts, as if it were the one positive class.
        observed = np.arange(len(rows))[:, None], ..., task.observed_class(truth)[:, None]
        task, truth, scores = Task("binary"), truth[observed], scores[observed]
        shuffled = shuffled[observed].reshape(len(rows), -1, 1)
    after = task.loss(truth[:, None, :], shuffled).mean(axis=1)
    # Our trees and the library differ in the last digits; that must not pass for importance.
    moved = np.abs(shuffled - scores[:, None, :]) > _noise(bound, rows)
    return np.where(moved.any(axis=(1, 2)), after - task.loss(truth, scores), 0.0)


def what_ifs(
    bound: BoundModel, rows: Predictions, names: list[str], grids: Mapping[str, Floats], n_repeats: int
) -> _Answers:
    """For each feature and some rows at a time, predictions under its shuffles and then along its grid."""
    grid_rows = grid_frame(bound, rows, grids)
    lengths, known = {name: len(grids.get(name, ())) for name in names}, bound.checked_sums(rows.frame)
    for block, shuffles in shuffled_blocks(rows, n_repeats, bound.problem.seed):
        part = rows if len(block) == len(rows) else rows.take(block)
        for scorer, own in bound.by_fold(part.positions):
            if (ensemble := scorer.model.ensemble) is None:
                answers = _from_the_model(scorer, part, own, lengths, shuffles, grid_rows)
            else:
                encoded = [known[0][block] if known else ensemble.encode(part.frame)]
                encoded += [ensemble.encode(grid_rows)] if grids else []
                answers = _from_the_trees(scorer, ensemble, part, own, lengths, shuffles, encoded)
            for name, run, some, predictions in answers:
                yield name, block[run], some, predictions


def _from_the_model(
    bound: BoundModel,
    rows: Predictions,
    own: Ints,
    lengths: Mapping[str, int],
    shuffles: Ints,
    grid_rows: pd.DataFrame,
) -> _Answers:
    """Answers for the `own` rows, to which all `rows` are donors."""
    some = rows.take(own)
    for name, length in lengths.items():
        supplies = (rows.frame, shuffles[own]), (grid_rows, np.arange(length)[None, :])
        found = [swapped_predictions(bound, some, [name], *supply) for supply in supplies if supply[1].size]
        yield name, own, some, np.concatenate(found, axis=1)


def _from_the_trees(
    bound: BoundModel,
    ensemble: Ensemble,
    rows: Predictions,
    own: Ints,
    lengths: Mapping[str, int],
    shuffles: Ints,
    encoded: list[Floats],
) -> _Answers:
    """`encoded` holds the rows' inputs, and then the grids' if there are any."""
    (inputs, *grid_inputs), n_repeats = encoded, shuffles.shape[1]
    donors = np.vstack(encoded if n_repeats else grid_inputs)
    steps = np.arange(len(inputs) if n_repeats else 0, len(donors))
    picks = np.hstack([shuffles, np.broadcast_to(steps, (len(rows), len(steps)))])
    for batch, runs in _batches(list(lengths), (len(own), picks.shape[1]), len(ensemble.trees.base)):
        what_if = kernels.WhatIf(ensemble.trees, donors, [bound.features.index(name) for name in batch])
        for run in (own[places] for places in runs):
            some = rows if len(run) == len(rows) else rows.take(run)
            raw = what_if(inputs[run], picks[run], uses=bound.trees_scoring(some), n_jobs=bound.n_jobs)
            asked = (outputs[:, : n_repeats + lengths[name]] for name, outputs in zip(batch, raw, strict=True))
            # Combining several calibrated members costs more than sweeping their trees.
            linked = (
                map_blocks(ensemble.link, asked, bound.n_jobs) if ensemble.is_combined else map(ensemble.link, asked)
            )
            for name, outputs in zip(batch, linked, strict=True):
                yield name, run, some, bound.task.scores(outputs)


def _batches(names: list[str], shape: tuple[int, ...], n_outputs: int) -> Iterator[tuple[list[str], list[Ints]]]:
    """Features, and runs of rows, whose answers fit in one call. Each further batch walks all trees again."""
    n_rows, per_row = shape[0], shape[1] * n_outputs
    size = max(1, MOST_CELLS // (min(n_rows, _FEWEST_RUN_ROWS) * per_row))
    for first in range(0, len(names), size):
        batch = names[first : first + size]
        n_runs = min(n_rows, -(-n_rows * per_row * len(batch) // MOST_CELLS))
        yield batch, np.array_split(np.arange(n_rows), n_runs)


def grid_frame(bound: BoundModel, rows: Predictions, grids: Mapping[str, Floats]) -> pd.DataFrame:
    """A real row, repeated, with each grid running down its own column."""
    length = max(map(len, grids.values()), default=0)
    columns = {name: bound.columns.describe(name).from_points(np.resize(grid, length)) for name, grid in grids.items()}
    if len(columns) == len(bound.features):
        return pd.DataFrame(columns)
    frame = rows.frame.iloc[np.zeros(length, dtype=int)][list(bound.features)].reset_index(drop=True)
    for name, column in columns.items():
        frame[name] = column
    return frame


def _used_features(bound: BoundModel) -> list[str]:
    used: set[str] = set()
    for trees in (ensemble.trees for ensemble in bound.model.ensembles):
        tested = np.flatnonzero(np.bincount(trees.column[trees.left >= 0], minlength=1))
        linear = len(trees.owner) - 1 - np.arange(0 if trees.offset is None else len(trees.offset))
        used.update(bound.features[position] for position in trees.owner[np.append(tested, linear)])
    return [name for name in bound.features if name in used or not bound.model.ensembles]


def _noise(bound: BoundModel, rows: Predictions) -> float:
    errors = [ensemble.max_error for ensemble in bound.model.ensembles]
    return 0.0 if not errors else float(2 * max(errors) + 1e-12 * np.abs(rows.scores).max())
