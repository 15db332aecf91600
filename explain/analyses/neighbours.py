"""How did similar rows turn out?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.analyses.focus import report_shap
from explain.analyses.rows import spread_sample
from explain.analyses.selection import Case
from explain.analyses.study import Split, Study, once
from explain.arrays import Floats, Ints
from explain.inputs.bins import SMALLEST_SHOWN

_NEIGHBOURS = 25
_MOST_ROWS = 20_000
_MOST_FEATURES = 12


@dataclass(frozen=True, eq=False)
class Similar:
    """The mean outcome, for each output, of the `n` nearest rows."""

    n: int
    observed: Floats
    from_training: bool


def similar_rows(study: Study, case: Case) -> Similar | None:
    """Nearness is by rank within each main feature, weighted by how much that feature moves the model."""
    split = study.data if study.has_outcomes else study.train
    if split is None:
        return None
    positions, weights, places = _pool(study, split)
    size = min(_NEIGHBOURS, len(positions) // 10)
    if size < SMALLEST_SHOWN or not weights:
        return None
    distance = np.zeros(len(positions))
    for (name, weight), theirs in zip(weights.items(), places, strict=True):
        mine = _places(study, case.frame, name)[0]
        if np.isnan(mine):
            distance += weight * ~np.isnan(theirs)
        else:
            distance += weight * np.fmin(np.abs(theirs - mine), 1)
    if split is study.data:
        distance[positions == case.position] = np.inf
    nearest = positions[np.argsort(distance, kind="stable")[:size]]
    return Similar(size, study.task.truth(split.outcomes[nearest]).mean(axis=0), split is not study.data)


@once
def _pool(study: Study, split: Split) -> tuple[Ints, dict[str, float], list[Floats]]:
    known = np.flatnonzero(~np.isnan(split.outcomes[:, 0]))
    positions = known[spread_sample(len(known), _MOST_ROWS, study.seed)]
    moves = report_shap(study).frame()["in_units"].head(_MOST_FEATURES)
    weights = {str(name): float(weight) for name, weight in moves.items() if weight > 0}
    frame = split.frame.iloc[positions]
    return positions, weights, [_places(study, frame, name) for name in weights]


def _places(study: Study, frame: pd.DataFrame, name: str) -> Floats:
    """Numbers as shares from 0 to 1; categories a whole step apart."""
    column, points = study.column(name), study.points(frame, name)
    return points if column.kind == "category" else column.share_below(points)
