"""Several models, side by side. The first one chooses the columns and values that are looked at."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Literal

from explain.checks.conclusions.errors import shareable_errors
from explain.checks.conclusions.profiles import shareable_profile, with_safe_marks
from explain.errors import InputError
from explain.evaluation.changes import Changes
from explain.evaluation.comparison import Comparison, compare_predictions
from explain.evaluation.errors import Errors
from explain.explanation.bound_model import BoundModel
from explain.explanation.importance import PermutationImportance
from explain.explanation.main_features import affordable_sample, by_column, main_features
from explain.explanation.model_changes import model_changes
from explain.explanation.pooling import pooled_for_profile
from explain.explanation.profiles import Profile, profile
from explain.explanation.training_range import trained_on_rows

Models = Mapping[str, BoundModel]

_FLATTERED_SHARE = 0.1


def compare_models(models: Models, margin: float | None = None) -> Comparison:
    """The models must be `paired`."""
    if margin is not None and (isinstance(margin, bool) or not isinstance(margin, Real) or not 0 <= margin < 1):
        raise InputError(f"margin={margin!r} cannot be used. Give a share from 0 to under 1, such as 0.02 for 2%.")
    if margin is not None and len(models) != 2:
        raise InputError("A margin is between two models. Give the old one and then the new one, or no margin.")
    flattered = tuple(
        name
        for name, bound in models.items()
        if bound.judged.source == "model" and trained_on_rows(bound).mean() >= _FLATTERED_SHARE
    )
    result = compare_predictions({name: bound.judged for name, bound in models.items()}, flattered)
    return replace(result, margin=margin, _find_changes=partial(_changes, models))


def _changes(models: Models, result: Comparison, old: str, new: str, columns: Sequence[str]) -> Changes:
    protected = [name for model in (old, new) for name in models[model].problem.protected]
    return model_changes(result, models, old, new, [*protected, *map(str, columns)])


def leading_features(
    results: Mapping[str, PermutationImportance],
) -> tuple[Literal["same", "differs", "unclear"], list[str]]:
    """Whether the models rely most on one feature, or clearly on different ones; and each one's first."""
    leaders = [result.leaders if result.is_tested else [] for result in results.values()]
    if not all(leaders):
        return "unclear", []
    firsts = list(dict.fromkeys(names[0] for names in leaders))
    if len(firsts) == 1:
        return "same", firsts
    return "unclear" if set.intersection(*map(set, leaders)) else "differs", firsts


def compared_profiles(models: Models) -> dict[str, Profile]:
    """Each model's profile, on one grid, of the first main feature that all read alike; empty if there is none."""
    first = next(iter(models.values()))
    candidates = by_column(first), *main_features(first)
    shared = [name for name in candidates if all(_reads_alike(first, other, name) for other in models.values())]
    shown = shareable_profile(first, shared[0]) if shared else None
    if shown is None:
        return {}
    grid = tuple(shown.grid)
    pooled = {
        name: pooled_for_profile(affordable_sample(bound), shown.feature, shown.grid, None)
        for name, bound in models.items()
    }
    return {name: with_safe_marks(profile(bound, shown.feature, grid=grid))[0] for name, bound in pooled.items()}


def compared_errors(models: Models) -> dict[str, Errors]:
    first = next(iter(models.values()))
    return {name: shareable_errors(first, of=bound) for name, bound in models.items()}


def _reads_alike(first: BoundModel, other: BoundModel, feature: str) -> bool:
    """Whether a point of the first model's grid means the same to the other."""
    if feature not in first.features or feature not in other.features:
        return False
    mine, theirs = first.columns.describe(feature), other.columns.describe(feature)
    return mine.kind == theirs.kind and (mine.kind != "category" or mine.values.equals(theirs.values))
