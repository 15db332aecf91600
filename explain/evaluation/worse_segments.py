"""Where is a new model clearly worse than the old one?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explain.arrays import Flags, Floats
from explain.evaluation.boxes import N_BINS, Binned, Box, bin_columns
from explain.evaluation.concentration import densest_box
from explain.evaluation.gaps import SLIGHT
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import FEWEST_GROUPS
from explain.evaluation.tails import mean_bounds
from explain.inputs.conditions import Condition

_RISK = 0.02
"""Of naming a segment falsely, and again of naming a group of the given columns."""
_FEWEST_ROWS = 20
_NUMERIC_GROUPS, _MOST_CATEGORIES, _SEARCH_BINS = 5, 100, 12


@dataclass(frozen=True)
class WorseSegment:
    """Rows on which the new model is worse beyond chance, with each model's figure on the deciding metric.

    `is_given` marks a group of a column that was named for checking; the others were searched for.
    """

    conditions: tuple[Condition, ...]
    n: int
    old: float
    new: float
    is_given: bool


def can_test_segments(rows: Predictions) -> bool:
    return rows.bootstrap.supports_claims and len(rows) >= 4 * _FEWEST_ROWS


def worse_segments(
    rows: Predictions, losses: tuple[Floats, Floats], features: Sequence[str], given: Sequence[str], *, root: bool
) -> list[WorseSegment]:
    """`losses` holds each row's under the old model and the new. With `root`, figures are roots of mean losses."""
    if not can_test_segments(rows):
        return []
    excess, found = losses[1] - losses[0], []
    shown: list[Flags] = []
    for is_given, boxes in ((True, _worse_groups(rows, excess, given)), (False, _searched(rows, excess, features))):
        for binned, box in boxes:
            inside = binned.inside(box)
            old, new = (float(np.average(loss[inside], weights=rows.weight[inside])) for loss in losses)
            old, new = (np.sqrt(old), np.sqrt(new)) if root else (old, new)
            # A near copy says nothing new, and subtracting it would show the few rows in which it differs.
            is_repeat = not is_given and any((inside & other).sum() > inside.sum() / 2 for other in shown)
            is_telling = any((inside ^ other).sum() < _FEWEST_ROWS for other in [*shown, np.ones_like(inside)])
            if new > old * (1 + SLIGHT * (not is_given)) and not is_repeat and not is_telling:
                found.append(WorseSegment(binned.conditions(box), int(inside.sum()), old, new, is_given))
                shown.append(inside)
    return found


def _worse_groups(rows: Predictions, excess: Floats, names: Sequence[str]) -> Iterator[tuple[Binned, Box]]:
    boxes = []
    for name in names:
        is_category = rows.problem.columns.describe(name).kind == "category"
        binned = _binned(rows, [name], _MOST_CATEGORIES if is_category else _NUMERIC_GROUPS)
        for axis, codes in enumerate(binned.codes.T):
            large = np.flatnonzero(np.bincount(codes) >= _FEWEST_ROWS)
            boxes += [(binned, {axis: np.arange(N_BINS) == code}) for code in large]
    yield from ((binned, box) for binned, box in boxes if _is_worse(rows, excess, binned.inside(box), len(boxes)))


def _searched(rows: Predictions, excess: Floats, names: Sequence[str]) -> Iterator[tuple[Binned, Box]]:
    """Each half of the groups proposes a segment, and the other half tests it."""
    binned, bootstrap = _binned(rows, names, _SEARCH_BINS), rows.bootstrap
    # Groups are halved, not blocks, since half of a dozen blocks are too few to test on.
    groups = np.unique(rows.groups, return_inverse=True)[1]
    side = (np.random.default_rng([rows.problem.seed, 30]).permutation(bootstrap.n_groups) % 2)[groups]
    capped = np.clip(excess, *np.quantile(excess, [0.002, 0.998]))
    for half in (0, 1):
        box = densest_box(binned, capped, rows.weight * (side == half), most_conditions=2, smallest=_FEWEST_ROWS)
        if box and _is_worse(rows, excess, binned.inside(box) & (side != half), 2):
            yield binned, box


def _binned(rows: Predictions, names: Sequence[str], most: int) -> Binned:
    return bin_columns(rows.problem.columns, rows.frame, names, most=most, emphasis=np.ones(len(rows)))


def _is_worse(rows: Predictions, excess: Floats, inside: Flags, n_tests: int) -> bool:
    if inside.sum() < _FEWEST_ROWS or len(np.unique(rows.bootstrap.cluster[inside])) < FEWEST_GROUPS:
        return False
    return mean_bounds(rows.bootstrap, excess, np.where(inside, 0, 1), 1, risk=2 * _RISK / n_tests)[0].low > 0
