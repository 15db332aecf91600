"""Which features carry the same information?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.evaluation.predictions import Predictions
from explain.inputs.columns import Column
from explain.inputs.sampling import spread_sample
from explain.memo import once

_RELATED = 0.3
_LARGEST_GROUP = 5
_MOST_ROWS = 3000
_MOST_LEVELS = 8


@dataclass(frozen=True)
class RelatedGroup:
    features: tuple[str, ...]
    association: float
    """That of the closest pair, from 0 to 1."""


@once
def related_groups(rows: Predictions) -> tuple[RelatedGroup, ...]:
    """Disjoint sets in which every pair is related, closest pairs joined first."""
    strength = associations(rows)
    first, second = np.nonzero(np.triu(strength, 1) >= _RELATED)
    group_of = {position: [position] for position in range(len(strength))}
    for pair in np.argsort(-strength[first, second], kind="stable")[:5000]:
        one, other = group_of[first[pair]], group_of[second[pair]]
        fits = one is not other and len(one) + len(other) <= _LARGEST_GROUP
        if fits and strength[np.ix_(one, other)].min() >= _RELATED:
            one.extend(other)
            group_of.update(dict.fromkeys(other, one))
    groups = sorted({tuple(sorted(group)) for group in group_of.values() if len(group) > 1})
    return tuple(
        RelatedGroup(
            tuple(rows.problem.columns.features[position] for position in group),
            float(np.triu(strength[np.ix_(group, group)], 1).max()),
        )
        for group in groups
    )


@once
def associations(rows: Predictions) -> Floats:
    """Rank correlation between numbers, the correlation ratio with a category, Cramér's V between categories.

    All three are the size of one block of a correlation matrix, once each feature has an orthonormal basis.
    What chance alone would give is taken off.
    """
    frame = rows.frame
    frame = frame.iloc[spread_sample(len(frame), _MOST_ROWS, rows.problem.seed)]
    bases = [
        _basis(rows.problem.columns.describe(name), rows.problem.columns.points(frame, name))
        for name in rows.problem.columns.features
    ]
    widths = np.array([basis.shape[1] for basis in bases])
    starts = np.cumsum(widths) - widths
    stacked = np.hstack(bases).astype(np.float32)
    shared = np.add.reduceat(np.add.reduceat(np.square(stacked.T @ stacked), starts), starts, axis=1)
    chance = (np.outer(widths, widths) + 3 * np.sqrt(np.outer(widths, widths))) / len(frame)
    return np.asarray(np.sqrt(np.clip((shared - chance) / np.minimum.outer(widths, widths), 0, 1)))


def _basis(column: Column, points: Floats) -> Floats:
    if column.is_free_text:
        return np.zeros((len(points), 1))
    if column.kind == "category":
        codes = np.nan_to_num(points, nan=-2)
        levels, counts = np.unique(codes, return_counts=True)
        design = 1.0 * (codes[:, None] == levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
        vectors, sizes, _ = np.linalg.svd(design - design.mean(axis=0), full_matrices=False)
        return vectors[:, sizes > 1e-8] if sizes.max() > 1e-8 else np.zeros((len(points), 1))
    ranks = pd.Series(points).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    return np.asarray(centred / (np.linalg.norm(centred) or 1))[:, None]


def clear_correlation(first: Floats, second: Floats) -> float:
    """The rank correlation where it is 3.5 standard errors from zero, and otherwise 0."""
    if min(np.ptp(first), np.ptp(second)) == 0:
        return 0.0
    correlation = float(pd.Series(first).rank().corr(pd.Series(second).rank()))
    return correlation if abs(correlation) * np.sqrt(len(first) - 1) > 3.5 else 0.0
