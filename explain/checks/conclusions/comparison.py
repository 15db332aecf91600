"""Several models, side by side. The first one chooses the columns and values that are looked at."""

from collections.abc import Mapping

from explain.checks.conclusions.errors import shareable_errors
from explain.checks.conclusions.profiles import shareable_profile
from explain.evaluation.comparison import Comparison, compare_predictions
from explain.evaluation.errors import Errors
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample, by_column, main_features
from explain.explanation.profiles import Profile, profile
from explain.explanation.training_range import trained_on_rows

Models = Mapping[str, BoundModel]

_FLATTERED_SHARE = 0.1


def compare_models(models: Models) -> Comparison:
    """The models must be `paired`."""
    flattered = tuple(
        name
        for name, bound in models.items()
        if bound.judged.source == "model" and trained_on_rows(bound).mean() >= _FLATTERED_SHARE
    )
    return compare_predictions({name: bound.judged for name, bound in models.items()}, flattered)


def compared_profiles(models: Models) -> dict[str, Profile]:
    """Each model's profile, on one grid, of the first main feature that all read alike; empty if there is none."""
    first = next(iter(models.values()))
    candidates = by_column(first), *main_features(first)
    shared = [name for name in candidates if all(_reads_alike(first, other, name) for other in models.values())]
    shown = shareable_profile(first, shared[0]) if shared else None
    if shown is None:
        return {}
    grid = tuple(shown.grid)
    return {name: profile(affordable_sample(bound), shown.feature, grid=grid) for name, bound in models.items()}


def compared_errors(models: Models) -> dict[str, Errors]:
    first = next(iter(models.values()))
    return {name: shareable_errors(first, of=bound) for name, bound in models.items()}


def _reads_alike(first: BoundModel, other: BoundModel, feature: str) -> bool:
    """Whether a point of the first model's grid means the same to the other."""
    if feature not in first.features or feature not in other.features:
        return False
    mine, theirs = first.columns.describe(feature), other.columns.describe(feature)
    return mine.kind == theirs.kind and (mine.kind != "category" or mine.values.equals(theirs.values))
