"""One pass over the rows that feeds both the profiles and permutation importance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain import kernels
from explain.analyses.rows import Rows
from explain.analyses.study import Study, once
from explain.analyses.swapping import MOST_CELLS, swapped_predictions
from explain.arrays import Floats, Ints
from explain.inputs.columns import Column

N_REPEATS = 30
_BLOCK_ROWS = 2048
_MOST_STEPS = 50
_MOST_CATEGORIES = 300
_MOST_SHARED_FEATURES = 64


@dataclass(frozen=True, eq=False)
class Sweep:
    mean_curves: Mapping[str, Floats]
    """For each feature asked for, the mean prediction shaped (grid, outputs)."""
    loss_rise: Floats
    """The rise in loss from shuffling each feature, totalled by cluster: (clusters, features)."""


def default_grid(column: Column) -> Floats:
    """Every value where there are few; else round numbers spread as the data is, or the commonest categories."""
    if column.kind == "category":
        return column.points[np.sort(np.argsort(-column.counts, kind="stable")[:_MOST_CATEGORIES])]
    if len(column.points) <= _MOST_STEPS:
        return column.points[np.isfinite(column.points)]
    return column.round_quantiles(np.linspace(0.01, 0.99, 34))


@once
def shared_sweep(study: Study, n_repeats: int) -> Sweep:
    """Shuffles of the judged rows, with every profile as a by-product where `shares_profiles`."""
    grids = {name: default_grid(study.column(name)) for name in study.features if shares_profiles(study)}
    short = {name: grid for name, grid in grids.items() if 0 < len(grid) <= _MOST_STEPS}
    return sweep(study, study.judged, short, n_repeats)


def shares_profiles(study: Study) -> bool:
    is_cheap = study.model.ensemble is not None and len(study.features) <= _MOST_SHARED_FEATURES
    return is_cheap and study.has_outcomes and study.judged is study.rows


def sweep(study: Study, rows: Rows, grids: Mapping[str, Floats], n_repeats: int) -> Sweep:
    names = _used_features(study) if n_repeats else []
    names += [name for name in grids if name not in names]
    means = {name: np.zeros((len(grid), rows.scores.shape[1])) for name, grid in grids.items()}
    rise = np.zeros((rows.bootstrap.n_clusters if n_repeats else 0, len(study.features)))
    for block, shuffles in shuffled_blocks(rows, n_repeats, study.seed):
        part = rows.take(block)
        for name, predictions in _what_ifs(study, part, names, grids, shuffles):
            if name in grids:
                curves = predictions[:, n_repeats : n_repeats + len(grids[name])]
                means[name] += np.einsum("r,rgo->go", part.weight, curves) / rows.weight.sum()
            if n_repeats:
                change = loss_rise(study, part, predictions[:, :n_repeats]) * part.weight
                rise[:, study.features.index(name)] += np.bincount(rows.bootstrap.cluster[block], change, len(rise))
    return Sweep(means, rise)


def row_curves(study: Study, rows: Rows, feature: str, grid: Floats) -> Floats:
    """Each row's prediction at each point of the grid: (rows, grid, outputs)."""
    curves = np.empty((len(rows), len(grid), rows.scores.shape[1]))
    for block, shuffles in shuffled_blocks(rows, 0, study.seed):
        for _, predictions in _what_ifs(study, rows.take(block), [feature], {feature: grid}, shuffles):
            curves[block] = predictions
    return curves


def shuffled_blocks(rows: Rows, n_repeats: int, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """Random blocks of rows, each with a donor within the block for every row and repeat.

    The blocks are random, so shuffling within them is as good as shuffling all rows, and it bounds memory.
    """
    random = np.random.default_rng([seed, 4])
    for block in np.array_split(random.permutation(len(rows)), -(-len(rows) // _BLOCK_ROWS)):
        block.sort()
        weight = rows.weight[block]
        if np.ptp(weight) > 0:
            yield block, random.choice(len(block), (len(block), n_repeats), p=weight / weight.sum())
        else:
            yield block, random.permuted(np.tile(np.arange(len(block)), (n_repeats, 1)), axis=1).T


def loss_rise(study: Study, rows: Rows, shuffled: Floats) -> Floats:
    """Each row's mean rise in loss, given its predictions under each shuffle."""
    after = study.task.loss(rows.truth[:, None, :], shuffled).mean(axis=1)
    # Our trees and the library differ in the last digits; that must not pass for importance.
    moved = np.abs(shuffled - rows.scores[:, None, :]) > _noise(study, rows)
    return np.where(moved.any(axis=(1, 2)), after - study.task.loss(rows.truth, rows.scores), 0.0)


def _what_ifs(
    study: Study, rows: Rows, names: list[str], grids: Mapping[str, Floats], shuffles: Ints
) -> Iterator[tuple[str, Floats]]:
    """For each feature, predictions under its shuffles and then along its grid."""
    longest = max((len(grid) for grid in grids.values()), default=0)
    ensemble = study.model.ensemble
    grid_frame = _grid_frame(study, rows, grids, longest)
    if ensemble is None:
        for name in names:
            supplies = (rows.frame, shuffles), (grid_frame, np.arange(len(grids.get(name, ())))[None, :])
            parts = [swapped_predictions(study, rows, [name], *supply) for supply in supplies if supply[1].size]
            yield name, np.concatenate(parts, axis=1)
        return
    inputs = ensemble.encode(rows.frame)
    donors = [inputs] * bool(shuffles.size) + ([ensemble.encode(grid_frame)] if longest else [])
    steps = np.arange(longest) + len(rows) * bool(shuffles.size)
    picks = np.hstack([shuffles, np.broadcast_to(steps, (len(rows), longest))])
    per_call = max(1, MOST_CELLS // (picks.size * study.model.n_outputs))
    for first in range(0, len(names), per_call):
        batch = names[first : first + per_call]
        raw = kernels.what_if(
            ensemble.trees,
            inputs,
            np.vstack(donors),
            np.array([study.features.index(name) for name in batch]),
            np.broadcast_to(picks, (len(batch), *picks.shape)),
            uses=rows.uses,
            n_jobs=study.n_jobs,
        )
        for name, outputs in zip(batch, raw, strict=True):
            wanted = shuffles.shape[1] + len(grids.get(name, ()))
            yield name, study.task.scores(ensemble.link(outputs[:, :wanted]))


def _grid_frame(study: Study, rows: Rows, grids: Mapping[str, Floats], length: int) -> pd.DataFrame:
    """A real row, repeated, with each grid running down its own column."""
    frame = rows.frame.iloc[np.zeros(length, dtype=int)][list(study.features)].reset_index(drop=True)
    for name, grid in grids.items():
        frame[name] = study.column(name).from_points(np.resize(grid, length))
    return frame


def _used_features(study: Study) -> list[str]:
    if study.model.ensemble is None:
        return list(study.features)
    trees = study.model.ensemble.trees
    tested = np.flatnonzero(np.bincount(trees.column[trees.left >= 0], minlength=1))
    return [study.features[position] for position in np.unique(trees.owner[tested])]


def _noise(study: Study, rows: Rows) -> float:
    ensemble = study.model.ensemble
    return 0.0 if ensemble is None else float(2 * ensemble.max_error + 1e-12 * np.abs(rows.scores).max())
