"""What models tell of their training, against scikit-learn's own figures."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from explain import kernels
from explain.models import load_model
from explain.models.training import facts
from tests import zoo
from tests.models.support import loaded


def test_rows_out_of_the_bag_reproduce_scikit_learns_predictions():
    X, y = zoo.deliveries(target="late")
    forest = zoo.forest_c(n_estimators=30, oob_score=True, class_weight="balanced").fit(X, y)
    model, frame = load_model(forest, X)
    ours = kernels.predict(model.ensemble.trees, model.ensemble.encode(frame), uses=~facts.in_bag(model, frame))
    np.testing.assert_allclose(ours[:, 0], forest.oob_decision_function_[:, 1], atol=1e-12)


@pytest.mark.parametrize("name", ["forest-weights", "bagging-repeats", "pipeline-one-hot", "threshold-tuned"])
def test_bags_need_the_training_rows_in_their_order(name):
    model, frame = loaded(name)
    assert facts.in_bag(model, frame).shape == (5, len(frame))
    assert facts.in_bag(model, frame[::-1]) is None
    assert facts.in_bag(model, frame[1:]) is None


@pytest.mark.parametrize(
    "name", ["extra-trees", "boosting-quantile", "ada-binary", "calibrated-folds", "xgboost-forest"]
)
def test_other_models_have_no_bags(name):
    assert facts.in_bag(*loaded(name)) is None


@pytest.mark.parametrize(
    "name", ["tree-binary", "forest-balanced", "boosting-binary", "xgboost-dart", "xgboost-logitraw", "lightgbm-root"]
)
def test_training_rows_are_told_from_others(name):
    model, frame = loaded(name)
    assert facts.is_training_data(model, frame) is True
    verdicts = [facts.is_training_data(model, zoo.deliveries(seed=seed)[0]) for seed in range(5)]
    assert True not in verdicts
    # Other rows can by chance fill all of a small forest's leaves, which leaves the question open.
    assert verdicts.count(None) == 5 if "xgboost" in name else verdicts.count(None) <= (model.family == "forest")


def test_a_target_encoder_leaves_the_question_open():
    assert facts.is_training_data(*loaded("pipeline-target")) is None


def test_pruning_table_of_the_bikeshare_tree():
    data = pd.read_csv(Path(__file__).parents[2] / "reports/data/bikeshare.csv").query("day <= 219")
    X = data[["hr", "workingday", "holiday", "temp", "hum", "windspeed"]].assign(
        month=pd.factorize(data["mnth"])[0], weather=data["weathersit"].map({"clear": 0, "cloudy/misty": 1}).fillna(2)
    )
    tree = DecisionTreeRegressor(min_samples_split=60, min_samples_leaf=20, ccp_alpha=16.9625, random_state=0)
    model, frame = load_model(tree.fit(X, data["bikers"]), X)
    table = facts.pruning_table(model, frame, data["bikers"], groups=data["day"], random_state=0)
    assert (len(table.cp), table.own, table.splits[-1]) == (39, 38, 46)
    assert table.splits[:10].tolist() == [0, 1, 2, 4, 7, 8, 9, 10, 11, 12]
    assert table.cp[:10].round(3).tolist() == [0.286, 0.232, 0.055, 0.033, 0.027, 0.016, 0.011, 0.01, 0.008, 0.007]
    expected = [1, 0.714, 0.481, 0.37, 0.271, 0.244, 0.228, 0.217, 0.207, 0.199]
    assert table.relative_error[:10].round(3).tolist() == expected


@pytest.mark.parametrize("name", ["tree-regression", "tree-multiclass"])
@pytest.mark.skipif(sklearn.__version__ == "1.4.0", reason="its own pruning path overflows")
def test_pruning_table_equals_refitting_at_every_alpha(name):
    tree, X, y = zoo.case(name)
    group = np.arange(len(X)) % 3  # three groups make three folds, whatever the seed
    table = facts.pruning_table(*loaded(name), y, groups=group, random_state=0)
    path = tree.cost_complexity_pruning_path(X, y)
    np.testing.assert_allclose(table.alpha, path.ccp_alphas[::-1], atol=1e-12)
    np.testing.assert_allclose(table.relative_error, path.impurities[::-1] / path.impurities[-1])
    truth = y[:, None] if name == "tree-regression" else (y[:, None] == tree.classes_).astype(float)
    losses = np.zeros((len(table.alpha), 3))
    for row, alpha in enumerate([1e9, *np.sqrt(table.alpha[1:] * table.alpha[:-1])]):
        for held in range(3):
            pruned = clone(tree).set_params(ccp_alpha=alpha).fit(X[group != held], y[group != held])
            predicted = getattr(pruned, "predict_proba", pruned.predict)(X[group == held])
            losses[row, held] = ((predicted.reshape(len(predicted), -1) - truth[group == held]) ** 2).sum()
    losses /= ((truth - truth.mean(axis=0)) ** 2).sum()
    np.testing.assert_allclose(table.cv_error, losses.sum(axis=1))
    np.testing.assert_allclose(table.cv_std_error, losses.std(axis=1, ddof=1) * np.sqrt(3), rtol=1e-6)
    limit = (table.cv_error + table.cv_std_error)[table.cv_error.argmin()]
    assert table.one_standard_error == np.flatnonzero(table.cv_error <= limit)[0]


def test_pruning_is_the_same_for_sparse_rows_and_in_threads():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"kind": random.integers(0, 8, 600), "size": random.normal(size=600)})
    y, tables = X["kind"] % 3 + X["size"] + random.normal(size=600), []
    for is_sparse, n_jobs in (False, 1), (True, 2):
        steps = make_column_transformer(
            (OneHotEncoder(), ["kind"]), remainder="passthrough", sparse_threshold=float(is_sparse)
        )
        model = make_pipeline(steps, DecisionTreeRegressor(max_depth=3, random_state=0)).fit(X, y)
        tables.append(facts.pruning_table(*load_model(model, X), y, n_jobs=n_jobs))
    np.testing.assert_allclose(tables[0].cv_error, tables[1].cv_error)


def test_pruning_reaches_through_wrappers_and_needs_one_tree_that_splits():
    for name in "pipeline-tree", "search-grid", "elimination":
        table = facts.pruning_table(*loaded(name), zoo.case(name)[2], groups=None, random_state=0)
        assert table.cv_error.min() < 0.8 < table.cv_error[0]
    for name in "forest-weights", "tree-one-leaf":
        assert facts.pruning_table(*loaded(name), zoo.case(name)[2], groups=None, random_state=0) is None


def test_impurity_importance_is_summed_by_source_column():
    model, _ = loaded("pipeline-one-hot")
    names, shares = model.estimator[0].get_feature_names_out(), model.estimator[-1].feature_importances_
    expected = [shares[[feature in name for name in names]].sum() for feature in model.features]
    importance = facts.impurity_importance(model)
    np.testing.assert_allclose(importance.shares, expected)
    assert importance.criterion == "gini"


def test_gain_is_xgboosts_own():
    model, _ = loaded("xgboost-pruned")
    gains = pd.Series(model.estimator.get_booster().get_score(importance_type="total_gain"))
    expected = gains.reindex(model.features, fill_value=0) / gains.sum()
    np.testing.assert_allclose(facts.impurity_importance(model).shares, expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["histogram-category", "lightgbm-category", "bagging-repeats"])
def test_impurity_importance_finds_the_planted_effects(name):
    model, _ = loaded(name)
    shares = dict(zip(model.features, facts.impurity_importance(model).shares, strict=True))
    assert shares["parcels"] < 0.1 < min(shares["distance"], shares.get("depot", 1))


def test_tuning_table():
    model, _ = loaded("pipeline-nested")
    search, table = model.estimator.estimator_, facts.tuning_table(model)
    assert table.settings == ({"num_leaves": 3}, {"num_leaves": 5})
    assert (table.scorer, table.chosen, table.mean[table.chosen]) == (
        "accuracy",
        search.best_index_,
        search.best_score_,
    )
    assert facts.tuning_table(loaded("search-grid")[0]).scorer == "neg_log_loss"
    assert facts.tuning_table(loaded("tree-binary")[0]) is None


def test_rounds_left_by_early_stopping_are_kept_apart():
    model, frame = loaded("xgboost-early")
    ensemble, booster = model.ensemble, model.estimator.get_booster()
    assert ensemble.stage[-1] == model.estimator.best_iteration < ensemble.all_stages.stage[-1]
    everything = kernels.predict(ensemble.all_stages.trees, ensemble.encode(frame))
    np.testing.assert_allclose(everything[:, 0], booster.inplace_predict(frame), rtol=1e-5)
