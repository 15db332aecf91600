"""Does more of a feature ever raise the prediction, and does it ever lower it?"""

from dataclasses import astuple, dataclass, field

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, in_order
from explain.evaluation.group_means import group_rates
from explain.evaluation.predictions import Predictions
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.sweep import grid_frame, what_ifs
from explain.explanation.threshold_grid import spread_points, threshold_grids
from explain.inputs.sampling import Sample
from explain.kernels.swings import swings
from explain.memo import once
from explain.models.constraints import declared_directions, has_constraints

MOST_PREDICTIONS = 4e9
"""Rows times thresholds, beyond which a sample of the rows is scanned."""
_ESTIMATE_COST = 2_000
_ESTIMATED_POINTS = 50
_FEWEST_ROWS = 200
_COLUMNS = [
    "direction", "declared", "trend", "share_reversed", "low", "high", "largest_reversal",
    "share_rising", "largest_rise", "share_falling", "largest_fall",
]  # fmt: skip
_NAMES = {1: "rises", -1: "falls"}


@dataclass(frozen=True, eq=False)
class Monotonicity(Result):
    """What happens to each row's prediction as one numeric feature rises and the others stay as they are.

    It describes the model, and not what would happen in the world.

    Attributes
    ----------
    table
        As `frame()` gives it.
    output
        The position of the class or target that is followed.
    has_every_threshold
        False for a model that is not a sum of trees. It is tried at up to 50 values of each feature, so a reversal
        that is found is real, but others may be missed.
    n_rows, sample
        How many rows were scanned, and how they were drawn if they are not all.
    holds_filled
        Whether some rows have values that an imputer worked out from the others, and that were held as they were.
    """

    table: pd.DataFrame = field(repr=False)
    output: int
    has_every_threshold: bool
    n_rows: int
    sample: Sample | None = field(repr=False)
    holds_filled: bool = False

    @property
    def exact(self) -> bool:
        """Whether every row was tried on both sides of every threshold."""
        return self.has_every_threshold and self.sample is None and not self.holds_filled

    def frame(self) -> pd.DataFrame:
        """By numeric feature.

        `direction` is "rises", "falls", "both" or "flat", and `declared` is the model's constraint, if any. A reversal
        is a move against `trend`: the declared direction, or else that of the mean prediction from end to end.
        `share_reversed` is the share of rows with one, and `low` to `high` its 95% interval for other rows like these.
        `largest_reversal` is in probability or target units. The last four columns give both ways apart.
        """
        return self.table.copy()


@once
def monotonicity(bound: BoundModel, output: int, most_predictions: float = MOST_PREDICTIONS) -> Monotonicity:
    ensembles, describe = bound.model.ensembles, bound.columns.describe
    names = [name for name in bound.features if describe(name).kind == "number" and len(describe(name).finite_points)]
    names = [name for name in names if name not in bound.model.offset]
    grids = {name: spread_points(bound, name, _ESTIMATED_POINTS) for name in names}
    declared = _declared(bound, grids)
    steps = [ensemble for ensemble in ensembles if not ensemble.has_linear_terms]
    if by_model := [threshold_grids(bound, ensemble, names) for ensemble in steps]:
        grids = {name: np.unique(np.concatenate([own[name] for own in by_model])) for name in names}
    cost = len(ensembles[0].trees.base) if ensembles else bound.model.n_outputs * _ESTIMATE_COST
    per_row = sum(map(len, grids.values())) * cost
    scanned = bound.sampled(max(_FEWEST_ROWS, int(most_predictions / max(1, per_row))))
    rows = scanned.rows.where(scanned.rows.weight > 0)
    moves = _moves(scanned, rows, grids, output)
    # A library's own sums are often in single precision.
    noise = np.abs(rows.scores[:, output]).max() * (1e-11 if ensembles else 1e-6)
    summaries = [_summary(rows, moves[name], noise, declared.get(name)) for name in names]
    table = pd.DataFrame(summaries, pd.Index(names, name="feature"), _COLUMNS)
    holds_filled = bool(bound.model.ensembles) and bound.model.fills_gaps_in(rows.frame)
    return Monotonicity(bound.problem, table, output, bool(steps), len(rows), rows.sample, holds_filled)


def _declared(bound: BoundModel, grids: dict[str, Floats]) -> dict[str, int]:
    if not has_constraints(bound.model):
        return {}
    probes = {name: grid_frame(bound, bound.rows, {name: grid}) for name, grid in grids.items()}
    sign = -1 if bound.task.is_flipped else 1
    return {name: sign * direction for name, direction in declared_directions(bound.model, probes).items()}


def _moves(bound: BoundModel, rows: Predictions, grids: dict[str, Floats], output: int) -> dict[str, Floats]:
    """For each feature and row: the largest rise, the largest fall, and the change from end to end."""
    moves = {name: np.zeros((len(rows), 3)) for name in grids}
    varied = {name: grid for name, grid in grids.items() if len(grid) > 1}
    ensembles = bound.model.ensembles
    if not ensembles or any(ensemble.has_linear_terms for ensemble in ensembles):
        for name, positions, _, predictions in what_ifs(bound, rows, list(varied), varied, 0):
            moves[name][positions] = swings(predictions[:, :, output])
    elif varied:
        parts, grid_rows = [], grid_frame(bound, rows, varied)
        for fold, own in bound.by_fold(rows.positions):
            frame = rows.frame if len(own) == len(rows) else rows.frame.iloc[own]
            found = _tree_swings(fold, frame, grid_rows, varied, output)
            parts.append((own, found.transpose(1, 0, 2)))
        every = in_order(parts)
        moves |= dict(zip(varied, every.transpose(1, 0, 2), strict=True))
    return moves


def _tree_swings(
    bound: BoundModel, frame: pd.DataFrame, grid_rows: pd.DataFrame, grids: dict[str, Floats], output: int
) -> Floats:
    (ensemble,) = bound.model.ensembles
    what_if = kernels.WhatIf(ensemble.trees, ensemble.encode(grid_rows), list(map(bound.features.index, grids)))
    return what_if.swings(
        ensemble.encode(frame),
        np.array(list(map(len, grids.values()))),
        lambda raw: bound.task.scores(ensemble.link(raw))[..., output],
        n_jobs=bound.n_jobs,
    )


def _summary(rows: Predictions, moves: Floats, noise: float, declared: int | None) -> tuple[object, ...]:
    rise, fall, net = (np.where(np.abs(move) > noise, move, 0) for move in moves.T)
    direction = [["flat", "falls"], ["rises", "both"]][int(rise.any())][int(fall.any())]
    trend = declared or int(np.sign(rows.weight @ net or rows.weight @ (rise - fall))) or 1
    against = fall if trend > 0 else rise
    (share,) = group_rates(rows, np.zeros(len(rows), dtype=np.intp), against > 0)(0.05)
    return (
        direction,
        _NAMES.get(declared or 0),
        _NAMES[trend] if declared or direction != "flat" else None,
        *astuple(share),
        against.max(),
        *(figure for move in (rise, fall) for figure in (np.average(move > 0, weights=rows.weight), move.max())),
    )
