"""The rows on which a stand-in for the model is sought, and those on which it is judged."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Floats, Ints, in_order
from explain.evaluation.boxes import MISSING, Binned, bin_columns
from explain.evaluation.predictions import Predictions, some_groups
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.evidence import MOST_HELD_OUT
from explain.explanation.rules.splits import telling_axes
from explain.inputs.overlap import shared_rows
from explain.inputs.sampling import stratified_sample
from explain.memo import once

_MOST_REAL_ROWS = 10_000
_POOL_ROWS = 24_000
_MOST_CELLS = 8_000_000
_MOST_AXES = 32
_MOST_COPIES = 40
_SWAPPED_SHARE = 0.3
_COPY_WEIGHT = 1.0
_ALL_COPIES_WEIGHT = 3.0
"""The most that one copy weighs beside a real row, and all copies beside all real rows."""
_HELD_OUT_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Pool:
    """Real rows, then copies of them with some cells swapped, all labelled by the model.

    The copies show the model's boundaries where real rows are thin. `decisions` is None for regression.
    """

    binned: Binned
    scores: Floats
    decisions: Ints | None
    weight: Floats
    real: Predictions
    seen: Predictions
    """The rows of which `real` is a sample."""
    is_training: bool
    held_out: Predictions


@once
def pool(bound: BoundModel) -> Pool:
    seen, held_out, is_training = _divide(bound.whole)
    size = min(_MOST_REAL_ROWS, max(2_000, _MOST_CELLS // 2 // len(bound.features)))
    real = seen
    if len(seen) > size:
        chosen, weight = stratified_sample(_strata(bound, seen), size, bound.problem.seed)
        real = seen.take(chosen, weight * seen.weight[chosen])
    strata = _strata(bound, real)
    # Half of the cuts and copies are shared evenly among the decisions, so that a rare one is seen.
    emphasis = 1 / len(real) + 1 / (np.bincount(strata)[strata] * len(np.unique(strata)))
    binned = bin_columns(bound.columns, real.frame, bound.features, most=MISSING, emphasis=emphasis)
    if len(binned.axes) > _MOST_AXES:
        decisions = strata if bound.task.classes else None
        kept = telling_axes(binned, targets(real.scores, decisions), real.weight, _MOST_AXES)
        binned = Binned([binned.axes[axis] for axis in kept], np.ascontiguousarray(binned.codes[:, kept]))
    codes, scores, weight = _copies(bound, real, binned, emphasis)
    scores = np.vstack([real.scores, scores])
    return Pool(
        replace(binned, codes=np.vstack([binned.codes, codes])),
        scores,
        bound.problem.decide(scores) if bound.task.classes else None,
        np.append(real.weight, weight),
        real,
        seen,
        is_training,
        held_out,
    )


def targets(scores: Floats, decisions: Ints | None) -> Floats:
    """What a tree should tell apart: decisions first and probabilities second, or standardised targets."""
    if decisions is None:
        spread = scores.std(axis=0)
        is_constant = spread <= 1e-9 * np.abs(scores).max(axis=0)
        return np.asarray((scores - scores.mean(axis=0)) / np.where(is_constant, np.inf, spread))
    wanted = np.arange(scores.shape[1]) if scores.shape[1] > 1 else np.ones(1)
    return np.asarray((decisions[:, None] == wanted) + scores / 4)


def _strata(bound: BoundModel, rows: Predictions) -> Ints:
    return bound.problem.decide(rows.scores) if bound.task.classes else np.zeros(len(rows), dtype=np.intp)


def _divide(bound: BoundModel) -> tuple[Predictions, Predictions, bool]:
    """Rows to search, rows to judge on, and whether the former are the training rows."""
    rows, train = bound.sampled(MOST_HELD_OUT).counted, bound.train_rows
    if train is not None:
        is_new = ~shared_rows(rows.frame, train.frame, bound.features)
        if is_new.mean() >= _HELD_OUT_SHARE:
            return train, rows.where(is_new), True
    if len(rows) == 1:
        return rows, rows, False
    grouped = rows if np.ptp(rows.groups) else replace(rows, groups=np.arange(len(rows)))
    is_held = some_groups(grouped, _HELD_OUT_SHARE, _strata(bound, rows))
    return rows.where(~is_held), rows.where(is_held), False


def _copies(
    bound: BoundModel, real: Predictions, binned: Binned, emphasis: Floats
) -> tuple[NDArray[np.uint8], Floats, Floats]:
    room = min(_POOL_ROWS, _MOST_CELLS // len(bound.features)) - len(real)
    size = min(room, _MOST_COPIES * len(real)) if binned.axes else 0
    if size <= 0:
        return binned.codes[:0], real.scores[:0], real.weight[:0]
    random = np.random.default_rng([bound.problem.seed, 21])
    origin = np.searchsorted(np.cumsum(emphasis), (np.arange(size) + 0.5) * emphasis.sum() / size)
    donors = {
        name: np.where(
            random.random(size) < _SWAPPED_SHARE,
            random.choice(len(real), size, p=real.weight / real.weight.sum()),
            origin,
        )
        for name in dict.fromkeys(axis.column.name for axis in binned.axes)
    }
    for names in bound.model.linkage.tied:
        if shared := [donors[name] for name in names if name in donors]:
            donors |= dict.fromkeys(names, shared[0])
    codes = [binned.codes[donors[axis.column.name], place] for place, axis in enumerate(binned.axes)]
    weight = (
        min(_COPY_WEIGHT, _ALL_COPIES_WEIGHT * len(real) / size) * (real.weight * emphasis.mean() / emphasis)[origin]
    )
    scores = in_order(
        (own, _scores(scorer, real.frame, origin[own], {name: rows[own] for name, rows in donors.items()}))
        for scorer, own in bound.by_fold(real.positions[origin])
    )
    return np.column_stack(codes), scores, weight


def _scores(bound: BoundModel, frame: pd.DataFrame, origin: Ints, donors: dict[str, Ints]) -> Floats:
    ensemble = bound.model.ensemble
    if ensemble is None:
        cells = {name: frame[name].array.take(donors.get(name, origin)) for name in bound.features}
        return bound.scores(pd.DataFrame(cells))
    real = ensemble.encode(frame)
    inputs = np.empty((len(origin), real.shape[1]), order="F")
    for place, owner in enumerate(ensemble.trees.owner):
        inputs[:, place] = real[donors.get(bound.features[owner], origin), place]
    return bound.tree_scores(ensemble, inputs)
