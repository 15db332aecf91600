"""Choose the reader for an estimator."""

from functools import partial
from typing import Any

from explain.errors import ModelError
from explain.models.parts import answer, parts_of, stored
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers import sklearn_trees
from explain.models.readers.base import Reader, is_a, is_unaltered
from explain.models.readers.catboost import CatBoostReader
from explain.models.readers.histogram import HistogramReader
from explain.models.readers.lightgbm import LightGBMReader
from explain.models.readers.xgboost import XGBoostReader
from explain.models.wrappers import committees, holders, single, treeless

_READERS: tuple[tuple[str, tuple[str, ...], type[Reader]], ...] = (
    ("xgboost", ("XGBModel", "Booster"), XGBoostReader),
    ("lightgbm", ("LGBMModel", "Booster"), LightGBMReader),
    ("catboost", ("CatBoost",), CatBoostReader),
    ("sklearn", ("BaseDecisionTree",), sklearn_trees.TreeReader),
    ("sklearn", ("ForestClassifier", "ForestRegressor"), sklearn_trees.ForestReader),
    ("sklearn", ("BaseGradientBoosting",), sklearn_trees.GradientBoostingReader),
    ("sklearn", ("BaseHistGradientBoosting",), HistogramReader),
)
_COMMITTEES = ("BaseEnsemble", "_BaseHeterogeneousEnsemble", "_MultiOutputEstimator", "OneVsRestClassifier")


def reader_for(estimator: Any, within: tuple[object, ...] = ()) -> Reader:
    """The reader of an estimator and of those that it holds. They need not be fitted.

    `within` lists the objects that hold it, to which it may point back.
    """
    within = (*within, estimator)
    for library, names, reader in _READERS:
        if is_a(estimator, library, *names):
            return holders.restated(reader(estimator))
    inner = partial(reader_for, within=within)
    found = _wrapper_for(estimator, inner) or _committee_for(estimator, inner) or _holder_for(estimator, within)
    return holders.restated(found)


def _wrapper_for(model: Any, reader_for: single.ReaderFor) -> Reader | None:
    if is_a(model, "mlflow", "PyFuncModel") and (raw := answer(lambda: model.get_raw_model())) is not None:
        return reader_for(raw)
    # A frozen estimator has every attribute of the one inside it, so it comes first.
    if is_a(model, "sklearn", "FrozenEstimator"):
        return single.Wrapper(model, reader_for(model.estimator))
    if is_a(model, "sklearn", "Pipeline"):
        *steps, final = (step for _, step in model.steps)
        return Pipeline(model, steps, reader_for(final))
    if "best_estimator_" in stored(model):
        return single.Search(model, reader_for(model.best_estimator_))
    if is_a(model, "sklearn", "BaseSearchCV") and hasattr(model, "cv_results_"):
        raise ModelError(f"This {type(model).__name__} kept no model. Fit it with refit=True.")
    if is_a(model, "sklearn", "BaseThresholdClassifier"):
        return single.ThresholdWrapper(model, reader_for(getattr(model, "estimator_", model.estimator)))
    if "calibrated_classifiers_" in stored(model):
        return single.Calibrated(model, reader_for)
    if is_a(model, "sklearn", "TransformedTargetRegressor") and hasattr(model, "regressor_"):
        return single.TransformedTarget(model, reader_for(model.regressor_))
    if is_a(model, "sklearn", "RFE") and hasattr(model, "estimator_"):
        return Pipeline(model, [model], reader_for(model.estimator_))
    if is_a(model, "sklearn", "SelfTrainingClassifier", "RANSACRegressor") and hasattr(model, "estimator_"):
        return single.Wrapper(model, reader_for(model.estimator_))
    return None


def _committee_for(model: Any, reader_for: single.ReaderFor) -> Reader | None:
    if not is_a(model, "sklearn", "BaseEstimator") or not isinstance(stored(model).get("estimators_"), list | tuple):
        return None
    if is_a(model, "sklearn", "IsolationForest", "RandomTreesEmbedding"):
        raise ModelError(f"{type(model).__name__} predicts no outcome. Pass a classifier or a regressor.")
    of_trees = all(map(sklearn_trees.is_tree, model.estimators_))
    if of_trees and is_a(model, "sklearn", "BaseBagging"):
        return sklearn_trees.BaggingReader(model)
    if of_trees and is_a(model, "sklearn", "BaseWeightBoosting"):
        return sklearn_trees.AdaBoostReader(model)
    if not is_unaltered(model, "sklearn") and not is_a(model, "sklearn", *_COMMITTEES):
        return None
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


def _holder_for(model: Any, within: tuple[object, ...]) -> Reader:
    """An object of an unknown class may hold fitted trees anywhere."""
    if is_unaltered(model, "sklearn"):
        return treeless.Linear(model) if treeless.is_linear(model) else treeless.Treeless(model)
    outer = set(map(id, within))
    parts = dict(parts_of(model, lambda part: _is_known(part) or id(part) in outer))
    known = {
        path: reader_for(part, within) for path, part in parts.items() if _is_known(part) and id(part) not in outer
    }
    held = {path: one for path, one in known.items() if _has_fitted_trees(one)}
    holder = holders.Holder(model, held, has_own_trees=any(is_a(part, "sklearn", "Tree") for part in parts.values()))
    return holder.passed_through() or holder


def _is_known(part: object) -> bool:
    """Whether it is a model that has a reader, or one of scikit-learn's own that predicts an outcome."""
    if is_a(part, "sklearn", "IsolationForest", "RandomTreesEmbedding"):
        return False
    is_predictor = is_unaltered(part, "sklearn") and hasattr(type(part), "predict") and hasattr(type(part), "fit")
    return is_predictor or any(is_a(part, library, *names) for library, names, _ in _READERS)


def _has_fitted_trees(reader: Reader) -> bool:
    return all(part.is_fitted for part in reader.walk()) and any(part.has_trees for part in reader.walk())
