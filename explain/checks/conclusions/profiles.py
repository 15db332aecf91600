"""How does the prediction move?"""

from dataclasses import dataclass, replace

import numpy as np

from explain.checks.conclusions.errors import shown_with_errors
from explain.evaluation.disclosure import Disclosure
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample, by_column, main_features, split_column
from explain.explanation.pooling import pooled_for_profile
from explain.explanation.profiles import Profile, profile
from explain.explanation.sweep import default_grid
from explain.inputs.bins import SMALLEST_SHOWN
from explain.memo import once

_MOST_OTHERS = 6


@dataclass(frozen=True, eq=False)
class ProfileConclusions:
    """The first profile, split where another feature interacts with it, and those of the other main features."""

    first: Profile
    others: tuple[Profile, ...]
    by: str
    n_main_features: int
    disclosure: Disclosure
    """The averages of outcomes that the report has shown, up to here."""


@once
def profile_conclusions(bound: BoundModel) -> ProfileConclusions | None:
    by = bound.model.linkage.owner(by_column(bound))
    wanted = dict.fromkeys([*([by] if by in bound.features else []), *main_features(bound)])
    results = [result for name in list(wanted)[: _MOST_OTHERS + 3] if (result := shareable_profile(bound, name))]
    if not results:
        return None
    first = results[0]
    split = None if bound.task.kind == "multiclass" else split_column(bound, first.feature)
    first, disclosure = with_safe_marks(shareable_profile(bound, first.feature, split) or first)
    return ProfileConclusions(first, tuple(results[1 : 1 + _MOST_OTHERS]), by, len(main_features(bound)), disclosure)


def with_safe_marks(result: Profile) -> tuple[Profile, Disclosure]:
    """The profile without the observed averages from which, with the errors' tables, a few outcomes would follow."""
    bound = result.bound
    disclosure, is_shown = shown_with_errors(bound.whole).showing(
        bound.counted.positions, result.cells, result.counts.size
    )
    return replace(
        result, observed=np.where(is_shown.reshape(*result.counts.shape, 1), result.observed, np.nan)
    ), disclosure


def shareable_profile(bound: BoundModel, feature: str, split: str | None = None) -> Profile | None:
    """The profile without any value that only a few rows have."""
    column = bound.columns.describe(feature)
    grid = default_grid(column)
    if (np.isin(grid, column.points).all() and len(column.points) <= len(grid)) or column.kind == "category":
        counts = column.counts[np.searchsorted(column.points, grid)]
        if column.kind == "category":
            kept = np.argsort(-counts, kind="stable")[: 24 if column.is_hour else 12]
            grid = grid[np.sort(kept[counts[kept] >= SMALLEST_SHOWN])]
        elif not column.is_hour:
            common = counts >= SMALLEST_SHOWN
            is_mostly_common = counts[common].sum() >= 0.8 * counts.sum()
            grid = grid[common] if is_mostly_common else column.round_quantiles(np.linspace(0.1, 0.9, 5))
    if column.kind != "category" and not column.is_hour:
        # Beyond its last few rows, a tree may give back those rows' own outcomes.
        below, up_to = (column.share_below(grid, ties=ties) * column.counts.sum() for ties in (0, 1))
        grid = grid[np.minimum(up_to, column.counts.sum() - below).round() >= SMALLEST_SHOWN]
    if len(grid) < 2:
        return None
    points = tuple(grid.tolist())
    return profile(
        pooled_for_profile(affordable_sample(bound), feature, grid, split),
        feature,
        split=split,
        grid=points,
        smallest=4 * SMALLEST_SHOWN,
        most_groups=3,
    )
