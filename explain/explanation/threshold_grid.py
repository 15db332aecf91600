"""Values of a feature that stand for all others, because the trees tell no more apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.sweep import grid_frame
from explain.models import Ensemble

_FIRST_POINTS = 512
_MOST_HALVINGS = 60


def spread_points(bound: BoundModel, feature: str, most: int) -> Floats:
    """Known values, evenly spread by rank, from the lowest to the highest."""
    known = bound.columns.describe(feature).finite_points
    return np.asarray(known[np.unique(np.linspace(0, len(known) - 1, most).round().astype(int))])


def threshold_grids(bound: BoundModel, ensemble: Ensemble, features: Sequence[str]) -> dict[str, Floats]:
    """For each feature, in rising order, one value from every stretch between two of the trees' thresholds.

    Thresholds are on what a pipeline makes of the feature, so steps that cross several are halved until none does.
    A feature of whole numbers keeps to whole numbers.
    """
    trees = ensemble.trees
    is_split = (trees.left >= 0) & np.isfinite(trees.threshold)
    cuts = [np.unique(trees.threshold[is_split & (trees.column == column)]) for column in range(len(trees.owner))]
    owned = {name: np.flatnonzero(trees.owner == bound.features.index(name)) for name in features}
    grids = {name: spread_points(bound, name, _FIRST_POINTS) for name in features}
    for name, inputs in _encoded(bound, ensemble, grids, owned).items():
        grids[name] = np.union1d(
            grids[name], _beyond(bound, name, grids[name], inputs, [cuts[at] for at in owned[name]])
        )
    found: dict[str, Floats] = {}
    for _ in range(_MOST_HALVINGS):
        for name, inputs in _encoded(bound, ensemble, grids, owned).items():
            points, crossed = grids.pop(name), _crossed(inputs, [cuts[at] for at in owned[name]])
            found[name] = points[np.append(True, crossed > 0)]
            middles = (points[:-1] / 2 + points[1:] / 2)[crossed > 1]
            finer = np.union1d(points, np.floor(middles) if bound.columns.describe(name).is_whole else middles)
            if len(finer) > len(points):
                grids[name] = finer
    return found


def _encoded(
    bound: BoundModel, ensemble: Ensemble, grids: Mapping[str, Floats], owned: Mapping[str, Ints]
) -> dict[str, Floats]:
    """Each feature's own inputs along its grid."""
    if not grids:
        return {}
    frame: pd.DataFrame = grid_frame(bound, bound.rows, grids)
    inputs = ensemble.encode(frame)
    return {name: inputs[: len(points), owned[name]] for name, points in grids.items()}


def _crossed(inputs: Floats, cuts: Sequence[Floats]) -> Ints:
    """How many thresholds each step crosses. To become missing is to cross one more."""
    counts = np.zeros(len(inputs) - 1, dtype=np.intp)
    for values, own in zip(inputs.T, cuts, strict=True):
        counts += np.abs(np.diff(np.searchsorted(own, values) + np.isnan(values)))
    return counts


def _beyond(bound: BoundModel, feature: str, points: Floats, inputs: Floats, cuts: Sequence[Floats]) -> Floats:
    """Values past the thresholds that lie outside the known ones, for inputs that are the feature rescaled."""
    ends: list[float] = []
    for values, own in zip(inputs.T, cuts, strict=True):
        if len(own) and np.isfinite(values).all() and (span := values[-1] - values[0]):
            slope = span / (points[-1] - points[0])
            if np.allclose(values, values[0] + slope * (points - points[0]), rtol=0, atol=1e-4 * abs(span)):
                low, high = np.sort(points[0] + (own[[0, -1]] - values[0]) / slope)
                ends += [low - 1e-5 * abs(span / slope)] * int(low < points[0])
                ends += [high + 1e-5 * abs(span / slope)] * int(high >= points[-1])
    outer = np.array(ends)
    is_whole = bound.columns.describe(feature).is_whole
    return np.where(outer < points[0], np.floor(outer), np.ceil(outer)) if is_whole else outer
