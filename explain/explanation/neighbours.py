"""How did similar rows turn out?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case
from explain.explanation.main_features import rough_moves
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.dataset import Dataset
from explain.inputs.sampling import spread_sample
from explain.memo import once

_NEIGHBOURS = 25
_MOST_ROWS = 20_000
_MOST_FEATURES = 12


@dataclass(frozen=True, eq=False)
class Similar:
    """The mean outcome, for each output, of the `n` nearest rows."""

    n: int
    observed: Floats
    from_training: bool


def similar_rows(bound: BoundModel, case: Case) -> Similar | None:
    """Nearness is by rank within each main feature, weighted by how much that feature moves the model."""
    split = bound.data if bound.problem.has_outcomes else bound.train
    if split is None:
        return None
    positions, weights, places = _pool(bound, split)
    size = min(_NEIGHBOURS, len(positions) // 10)
    if size < SMALLEST_SHOWN or not weights:
        return None
    distance = np.zeros(len(positions))
    for (name, weight), theirs in zip(weights.items(), places, strict=True):
        mine = _places(bound, case.frame, name)[0]
        if np.isnan(mine):
            distance += weight * ~np.isnan(theirs)
        else:
            distance += weight * np.fmin(np.abs(theirs - mine), 1)
    if split is bound.data:
        distance[positions == case.position] = np.inf
    nearest = positions[np.argsort(distance, kind="stable")[:size]]
    observed = np.average(bound.task.truth(split.outcomes[nearest]), axis=0, weights=split.weight[nearest])
    return Similar(size, observed, split is not bound.data)


@once
def _pool(bound: BoundModel, split: Dataset) -> tuple[Ints, dict[str, float], list[Floats]]:
    known = np.flatnonzero(split.has_outcome)
    positions = known[spread_sample(len(known), _MOST_ROWS, bound.problem.seed)]
    moves = rough_moves(bound).head(_MOST_FEATURES)
    weights = {str(name): float(weight) for name, weight in moves.items() if weight > 0}
    frame = split.frame.iloc[positions]
    return positions, weights, [_places(bound, frame, name) for name in weights]


def _places(bound: BoundModel, frame: pd.DataFrame, name: str) -> Floats:
    """Numbers as shares from 0 to 1; categories a whole step apart."""
    column, points = bound.columns.describe(name), bound.columns.points(frame, name)
    return points if column.kind == "category" else column.share_below(points)
