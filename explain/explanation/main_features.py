"""What a report looks at: which rows, which features, and along which column."""

import numpy as np
import pandas as pd

from explain import kernels
from explain.explanation.bound_model import BoundModel
from explain.explanation.importance import PermutationImportance, permutation_importance
from explain.explanation.interactions import Interactions, interactions_of_rows, interactions_until_settled
from explain.explanation.shap_values import ESTIMATE_BACKGROUND, Shap, shap_of_rows, with_offset_centred
from explain.explanation.sweep import MOST_STEPS, N_REPEATS, default_grid, row_curves
from explain.inputs.bins import bin_rows
from explain.inputs.structure import default_hour
from explain.memo import once
from explain.models.estimate import affordable_rows, predictions_within
from explain.models.sums import first_trees

_MOST_ROWS = 20_000
_ALWAYS_AFFORDABLE = 2_000
_NODE_VISITS = 2e9
_SHAP_WORK, ROUGH_WORK, _SLIGHT_WORK = 1e9, 3e8, 3e7
"""Rows times splits: for SHAP values that are shown; for those that only rank; too little to be worth sampling."""
_FEWEST_EXPLAINED, _FEWEST_RANKED = 250, 64
_HUGE_WORK, _MOST_PAIRED, _TREES_RANKED = 1e6, 8, 10
_MOST_PAIRS = 100_000
_CELLS = 2e6
_ESTIMATED_CELLS = 20_000
_SECONDS_OF_SHUFFLES = 2.0
_PARTNERS_TRIED = 5


@once
def affordable_sample(bound: BoundModel) -> BoundModel:
    """The model on as many rows as a report's slower sections can afford: all, unless the data is large."""
    ensemble, n_features = bound.model.members[0].ensemble, max(1, len(bound.features))
    if ensemble is None:
        cells = min(_ESTIMATED_CELLS, predictions_within(bound.model, _SECONDS_OF_SHUFFLES) / N_REPEATS)
        return bound.sampled(int(np.clip(cells / n_features, 200, _ALWAYS_AFFORDABLE)))
    size = min(_NODE_VISITS / ensemble.trees.value.size, _CELLS / (n_features * len(ensemble.trees.base)))
    return bound.sampled(int(np.clip(size, _ALWAYS_AFFORDABLE, _MOST_ROWS)))


def explainable_rows(bound: BoundModel, work: float = _SHAP_WORK, fewest: int = _FEWEST_EXPLAINED) -> int:
    """How many rows that much work gives SHAP values for. Large trees cost far more to explain than to sweep."""
    return max(fewest, int(work / kernels.shap_work(bound.model.shap_ensembles[0].trees)))


@once
def report_shap(bound: BoundModel) -> Shap:
    if not bound.model.shap_ensembles:
        return shap_of_rows(bound.sampled(affordable_rows(bound.model, ESTIMATE_BACKGROUND)))
    return with_offset_centred(bound, shap_of_rows(affordable_sample(bound).sampled(explainable_rows(bound))))


def rough_moves(bound: BoundModel) -> "pd.Series[float]":
    """In proportion to how far each feature moves the predictions, most first: enough to tell the main features."""
    ensemble, rows = bound.model.ensemble, affordable_sample(bound)
    fewer = rows.sampled(explainable_rows(bound, ROUGH_WORK, _FEWEST_RANKED)) if bound.model.ensembles else rows
    if fewer is rows:
        return report_shap(bound).frame()["in_units"]
    if ensemble is None or bound.model.family != "forest" or not _is_huge(bound):
        return with_offset_centred(bound, shap_of_rows(fewer)).frame()["in_units"]
    # A forest's trees are alike, so some stand for all.
    trees = first_trees(ensemble.trees, min(_TREES_RANKED, len(ensemble.trees.output)))
    values = kernels.path_shap(trees, ensemble.encode(fewer.data.frame), n_jobs=bound.n_jobs)
    sizes = np.average(np.abs(values).sum(axis=2), axis=0, weights=fewer.data.weight)
    return pd.Series(sizes, bound.features).sort_values(ascending=False, kind="stable")


def _is_huge(bound: BoundModel) -> bool:
    return kernels.shap_work(bound.model.shap_ensembles[0].trees) > _HUGE_WORK


def report_importance(bound: BoundModel) -> PermutationImportance:
    return permutation_importance(affordable_sample(bound), N_REPEATS)


@once
def report_interactions(bound: BoundModel) -> Interactions | None:
    if not bound.model.ensembles or not bound.model.has_exact_shap:
        return None
    rows = affordable_sample(bound)
    if len(rows.data) <= 1.5 * min(explainable_rows(bound, _SLIGHT_WORK, _FEWEST_RANKED), _ALWAYS_AFFORDABLE):
        return interactions_of_rows(rows)
    among: tuple[str, ...] = ()
    is_costly = _is_huge(bound) or kernels.pair_count(bound.model.ensembles[0].trees) > _MOST_PAIRS
    if is_costly and len(bound.features) > _MOST_PAIRED:
        # A pair's effect is part of both features' SHAP values, so strong pairs are among the main features.
        first = dict.fromkeys([by_column(bound), *report_shap(bound).frame()["in_units"].nlargest(_MOST_PAIRED).index])
        among = tuple(name for name in first if name in bound.features)[:_MOST_PAIRED]
    return interactions_until_settled(rows, explainable_rows(bound, ROUGH_WORK, _FEWEST_RANKED), among)


@once
def main_features(bound: BoundModel) -> tuple[str, ...]:
    """The features that matter, most first: by what their loss costs where outcomes show it, else by SHAP."""
    by_shap = report_shap(bound).frame()["in_units"].sort_values(ascending=False, kind="stable")
    ranked = [name for name in by_shap.index if by_shap[name] > 0]
    if not bound.problem.has_outcomes:
        return tuple(ranked)
    proven = proven_features(bound)
    rest = [name for name in ranked if name not in proven]
    return (*proven, *sorted(rest, key=spurious_features(bound).__contains__))


def proven_features(bound: BoundModel) -> list[str]:
    """Those whose shuffling clearly hurts, most first."""
    return [name for name in report_importance(bound).proven if name not in spurious_features(bound)]


@once
def spurious_features(bound: BoundModel) -> frozenset[str]:
    """Those that only seem important apart from their relatives."""
    sets = report_importance(bound).together()
    return frozenset(name for features in sets["features"][sets["inflated"] & ~(sets["low"] > 0)] for name in features)


@once
def by_column(bound: BoundModel) -> str:
    """The column for profiles and errors: the one given, else the hour, else the most important feature."""
    chosen = bound.problem.by or default_hour(bound.data.frame, bound.features)
    return chosen or leading_feature(bound)


def leading_feature(bound: BoundModel) -> str:
    """The most important feature that has values to go through, which free text has not."""
    ranked = (*main_features(bound), *bound.features)
    return next((name for name in ranked if not bound.columns.describe(name).is_free_text), ranked[0])


def split_column(bound: BoundModel, feature: str) -> str | None:
    """The feature that interacts most with this one, among those that vary in the rows being judged."""
    pairs, rows = report_interactions(bound), affordable_sample(bound).rows
    partners = _partners_by_curves(bound, feature) if pairs is None else pairs.partners(feature)
    for partner in partners[:_PARTNERS_TRIED]:
        varies = rows.frame[partner].value_counts(dropna=False).max() <= 0.95 * len(rows)
        if varies and not bound.columns.describe(partner).is_free_text:
            return partner
    return None


def _partners_by_curves(bound: BoundModel, feature: str) -> list[str]:
    """Without trees to ask: the main features, by how much the shape of the rows' curves differs with each."""
    rows = affordable_sample(bound).rows
    curves = row_curves(
        affordable_sample(bound), rows, feature, default_grid(bound.columns.describe(feature))[:MOST_STEPS]
    )
    shapes = pd.DataFrame((curves - curves.mean(axis=1, keepdims=True)).reshape(len(rows), -1))
    spread = {}
    for name in [name for name in main_features(bound) if name != feature][:_PARTNERS_TRIED]:
        groups = bin_rows(bound.columns.describe(name), bound.columns.points(rows.frame, name), most=3, ranges=3).codes
        spread[name] = float(shapes.groupby(groups).transform("mean").var().sum())
    return sorted((name for name in spread if spread[name] > 1e-12), key=lambda name: -spread[name])
