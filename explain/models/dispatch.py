"""Choose the reader for an estimator."""

from typing import Any

from explain.errors import ModelError
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers import sklearn_trees
from explain.models.readers.base import Reader, is_a, is_unaltered
from explain.models.readers.catboost import CatBoostReader
from explain.models.readers.histogram import HistogramReader
from explain.models.readers.lightgbm import LightGBMReader
from explain.models.readers.xgboost import XGBoostReader
from explain.models.wrappers import committees, single

_READERS: tuple[tuple[str, tuple[str, ...], type[Reader]], ...] = (
    ("xgboost", ("XGBModel", "Booster"), XGBoostReader),
    ("lightgbm", ("LGBMModel", "Booster"), LightGBMReader),
    ("catboost", ("CatBoost",), CatBoostReader),
    ("sklearn", ("BaseDecisionTree",), sklearn_trees.TreeReader),
    ("sklearn", ("ForestClassifier", "ForestRegressor"), sklearn_trees.ForestReader),
    ("sklearn", ("BaseGradientBoosting",), sklearn_trees.GradientBoostingReader),
    ("sklearn", ("BaseHistGradientBoosting",), HistogramReader),
)


def reader_for(estimator: Any) -> Reader:
    """The reader of an estimator and, within it, of those that it holds. They need not be fitted."""
    for library, names, reader in _READERS:
        if is_a(estimator, library, *names):
            return reader(estimator)
    return _wrapper_for(estimator) or _committee_for(estimator) or _holder_for(estimator)


def _wrapper_for(model: Any) -> Reader | None:
    # A frozen estimator has every attribute of the one inside it, so it comes first.
    if is_a(model, "sklearn", "FrozenEstimator"):
        return single.Wrapper(model, reader_for(model.estimator))
    if is_a(model, "sklearn", "Pipeline"):
        *steps, final = (step for _, step in model.steps)
        return Pipeline(model, steps, reader_for(final))
    if hasattr(model, "best_estimator_"):
        return single.Search(model, reader_for(model.best_estimator_))
    if hasattr(model, "cv_results_") and is_a(model, "sklearn", "BaseSearchCV"):
        raise ModelError(f"This {type(model).__name__} kept no model. Fit it with refit=True.")
    if is_a(model, "sklearn", "BaseThresholdClassifier"):
        return single.Threshold(model, reader_for(getattr(model, "estimator_", model.estimator)))
    if hasattr(model, "calibrated_classifiers_"):
        return single.Calibrated(model, reader_for)
    if is_a(model, "sklearn", "TransformedTargetRegressor") and hasattr(model, "regressor_"):
        return single.TransformedTarget(model, reader_for(model.regressor_))
    if is_a(model, "sklearn", "RFE") and hasattr(model, "estimator_"):
        return Pipeline(model, [model], reader_for(model.estimator_))
    if is_a(model, "sklearn", "SelfTrainingClassifier", "RANSACRegressor") and hasattr(model, "estimator_"):
        return single.Wrapper(model, reader_for(model.estimator_))
    return None


def _committee_for(model: Any) -> Reader | None:
    if not is_a(model, "sklearn", "BaseEstimator") or not isinstance(getattr(model, "estimators_", 0), list | tuple):
        return None
    if is_a(model, "sklearn", "IsolationForest", "RandomTreesEmbedding"):
        raise ModelError(f"{type(model).__name__} predicts no outcome. Pass a classifier or a regressor.")
    of_trees = all(map(sklearn_trees.is_tree, model.estimators_))
    if of_trees and is_a(model, "sklearn", "BaseBagging"):
        return sklearn_trees.BaggingReader(model)
    if of_trees and is_a(model, "sklearn", "BaseWeightBoosting"):
        return sklearn_trees.AdaBoostReader(model)
    members = [reader_for(member) for member in model.estimators_]
    if is_a(model, "sklearn", "BaseBagging"):
        return committees.Bagging(model, members, "voted")
    if is_a(model, "sklearn", "VotingClassifier", "VotingRegressor"):
        return committees.Voting(model, members, "voted")
    if is_a(model, "sklearn", "StackingClassifier", "StackingRegressor"):
        return committees.Stacking(model, members, reader_for(model.final_estimator_))
    if is_a(model, "sklearn", "MultiOutputRegressor", "OneVsRestClassifier"):
        return committees.OnePerOutput(model, members, "voted")
    if is_a(model, "sklearn", "RegressorChain"):
        return committees.Committee(model, members, "stacked")
    return committees.Committee(model, members, "median" if is_a(model, "sklearn", "AdaBoostRegressor") else "voted")


def _holder_for(model: Any) -> Reader:
    """Someone's own class may hold fitted trees. It is then explained from its predictions."""
    if not hasattr(model, "predict") or is_unaltered(model, "sklearn"):
        return Reader(model)
    held = [
        part
        for value in getattr(model, "__dict__", {}).values()
        for part in (value if isinstance(value, list | tuple) else [value])
        if hasattr(part, "predict") and not isinstance(part, type) and part is not model
    ]
    members = [member for member in map(reader_for, held) if all(part.is_fitted for part in member.walk())]
    return committees.Committee(model, members, "unreadable") if members else Reader(model)
