"""What a report looks at: which rows, which features, and along which column."""

import numpy as np
import pandas as pd

from explain.analyses.contributions import ESTIMATE_BACKGROUND, Shap, shap_of_rows
from explain.analyses.importance import PermutationImportance, permutation_importance
from explain.analyses.interactions import Interactions, interactions_of_rows
from explain.analyses.study import Study, once
from explain.analyses.sweep import N_REPEATS, default_grid, row_curves
from explain.inputs.bins import bin_rows
from explain.inputs.structure import default_hour
from explain.models.estimate import affordable_rows

_MOST_ROWS = 20_000
_ALWAYS_AFFORDABLE = 2_000
_NODE_VISITS = 2e9
_CELLS = 2e6
_ESTIMATED_CELLS = 20_000
_PARTNERS_TRIED = 5
_MOST_STEPS = 50


@once
def costly(study: Study) -> Study:
    """The study on as many rows as a report's costlier sections can afford: all, unless the data is large."""
    ensemble, n_features = study.model.ensemble, max(1, len(study.features))
    if ensemble is None:
        return study.sampled(int(np.clip(_ESTIMATED_CELLS / n_features, 200, _ALWAYS_AFFORDABLE)))
    size = min(_NODE_VISITS / ensemble.trees.value.size, _CELLS / (n_features * study.model.n_outputs))
    return study.sampled(int(np.clip(size, _ALWAYS_AFFORDABLE, _MOST_ROWS)))


@once
def report_shap(study: Study) -> Shap:
    if study.model.ensemble is None:
        return shap_of_rows(study.sampled(affordable_rows(study.model, ESTIMATE_BACKGROUND)))
    return shap_of_rows(costly(study))


def report_importance(study: Study) -> PermutationImportance:
    return permutation_importance(costly(study), N_REPEATS)


def report_interactions(study: Study) -> Interactions | None:
    return None if study.model.ensemble is None else interactions_of_rows(costly(study))


@once
def main_features(study: Study) -> tuple[str, ...]:
    """The features that matter, most first: by what their loss costs where outcomes show it, else by SHAP."""
    by_shap = report_shap(study).frame()["in_units"].sort_values(ascending=False, kind="stable")
    ranked = [name for name in by_shap.index if by_shap[name] > 0]
    if not study.has_outcomes:
        return tuple(ranked)
    proven = proven_features(study)
    rest = [name for name in ranked if name not in proven]
    return (*proven, *sorted(rest, key=spurious_features(study).__contains__))


def proven_features(study: Study) -> list[str]:
    """Those whose shuffling clearly hurts, most first."""
    table = report_importance(study).table
    return [name for name in table.index[table["low"] > 0] if name not in spurious_features(study)]


@once
def spurious_features(study: Study) -> frozenset[str]:
    """Those that only seem important apart from their relatives."""
    sets = report_importance(study).together()
    return frozenset(name for features in sets["features"][sets["inflated"] & ~(sets["low"] > 0)] for name in features)


@once
def by_column(study: Study) -> str:
    """The column for profiles and errors: the one given, else the hour, else the most important feature."""
    chosen = study.given_by or default_hour(study.data.frame, study.features)
    return chosen or (*main_features(study), *study.features)[0]


def split_column(study: Study, feature: str) -> str | None:
    """The feature that interacts most with this one, among those that vary in the rows being judged."""
    pairs, rows = report_interactions(study), costly(study).rows
    partners = _partners_by_curves(study, feature) if pairs is None else pairs.partners(feature)
    for partner in partners[:_PARTNERS_TRIED]:
        if rows.frame[partner].value_counts(dropna=False).max() <= 0.95 * len(rows):
            return partner
    return None


def _partners_by_curves(study: Study, feature: str) -> list[str]:
    """Without trees to ask: the main features, by how much the shape of the rows' curves differs with each."""
    rows = costly(study).rows
    curves = row_curves(costly(study), rows, feature, default_grid(study.column(feature))[:_MOST_STEPS])
    shapes = pd.DataFrame((curves - curves.mean(axis=1, keepdims=True)).reshape(len(rows), -1))
    spread = {}
    for name in [name for name in main_features(study) if name != feature][:_PARTNERS_TRIED]:
        groups = bin_rows(study.column(name), study.points(rows.frame, name), most=3, ranges=3).codes
        spread[name] = float(shapes.groupby(groups).transform("mean").var().sum())
    return sorted((name for name in spread if spread[name] > 1e-12), key=lambda name: -spread[name])
