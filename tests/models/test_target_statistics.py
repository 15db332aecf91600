"""CatBoost's target statistics, against CatBoost's own SHAP values and predictions."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoost, CatBoostClassifier, CatBoostRegressor, Pool
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingRegressor
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import explain
from explain.models import load_model

CATEGORIES = ("depot", "shift", "van", "route")
_random = np.random.default_rng(0)
_codes = _random.integers(0, [6, 2, 5, 9], (900, 4))
X = pd.DataFrame({"load": _random.normal(size=900), **dict(zip(CATEGORIES, _codes.T, strict=True))})
X = X.astype(dict.fromkeys(CATEGORIES[:3], str)).assign(slope=_random.normal(size=900), idle=0.0)
Y = (_codes[:, 0] + _codes[:, 2]) % 3 + np.sin(_codes[:, 3]) * (X["load"] > 0) + _codes[:, 1] * _codes[:, 0] / 3
Y += X["slope"]
X.loc[::11, "slope"] = np.nan
SETTINGS = {"iterations": 60, "learning_rate": 0.3, "depth": 5, "cat_features": CATEGORIES, "thread_count": 1}
SETTINGS |= {"verbose": 0, "allow_writing_files": False, "max_ctr_complexity": 3, "model_size_reg": 0}
NEW = X[:60].assign(depot=lambda rows: rows["depot"].mask(rows.index % 7 == 0, "unseen"))


@cache
def fitted(kind):
    if kind == "regression":
        return CatBoostRegressor(**SETTINGS).fit(X, Y, sample_weight=1 + np.arange(len(X)) % 3)
    if kind == "counts":
        return CatBoostRegressor(**SETTINGS | {"learning_rate": 0.05}, loss_function="Poisson").fit(X, Y.abs())
    return CatBoostClassifier(**SETTINGS).fit(X, Y > 1 if kind == "binary" else pd.qcut(Y, 3, labels=False))


def own_shap(model, rows, **options):
    """Shaped (rows, features and then the base, outputs)."""
    pool = Pool(rows, Y[: len(rows)] if options else None, cat_features=CATEGORIES)
    values = model.get_feature_importance(pool, type="ShapValues", **options)
    return values[..., None] if values.ndim == 2 else values.transpose(0, 2, 1)


@pytest.mark.parametrize("kind", ["regression", "counts", "binary", "classes"])
def test_values_are_catboosts_own(kind):
    options = {"positive": True} if kind == "binary" else {}
    result = explain.Explainer(fitted(kind), NEW, **options).shap()
    assert result.exact
    np.testing.assert_allclose(np.atleast_3d(result.values), own_shap(fitted(kind), NEW)[:, :-1], atol=1e-9)


def test_the_model_combines_categories_with_each_other_and_with_other_splits():
    document = load_model(fitted("regression"), X)[0].caller.reader._document()
    kinds = [[part["combination_element"] for part in ctr["elements"]] for ctr in document["features_info"]["ctrs"]]
    assert max(own.count("cat_feature_value") for own in kinds) > 1
    assert {"float_feature", "cat_feature_exact_value"} <= set().union(*kinds)


def test_values_against_a_background_are_catboosts_own():
    model, background = fitted("regression"), X[100:120]
    own = own_shap(model, NEW, reference_data=Pool(background, Y[100:120], cat_features=CATEGORIES))
    ours = explain.Explainer(model, NEW).shap(background=background)
    np.testing.assert_allclose(ours.values, own[:, :-1, 0], atol=1e-9)


@pytest.mark.parametrize("feature", ["load", "van"])
def test_profiles_are_the_models_own_predictions(feature):
    model = fitted("regression")
    table = explain.Explainer(model, NEW).profile(feature).frame()
    own = [model.predict(NEW.assign(**{feature: value})).mean() for value in table["value"]]
    np.testing.assert_allclose(table["prediction"], own)


def test_a_native_file_is_scored_without_a_background(tmp_path):
    fitted("regression").save_model(str(tmp_path / "model.cbm"))
    scored = explain.score(CatBoost().load_model(str(tmp_path / "model.cbm")), NEW, shap=True)
    np.testing.assert_allclose(scored.filter(like="shap_"), own_shap(fitted("regression"), NEW)[:, :-1, 0], atol=1e-9)


def test_a_pickled_model_still_encodes():
    model, frame = load_model(fitted("binary"), NEW)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).shap_only.encode(frame), model.shap_only.encode(frame)
    )


def reversed_columns(rows):
    return rows.iloc[:, ::-1]


def with_joined_labels(rows):
    return rows.assign(van=rows["van"] + rows["depot"])


def test_a_pipeline_in_front_is_followed_unless_it_mixes_categories():
    pipeline = make_pipeline(FunctionTransformer(reversed_columns), CatBoostRegressor(**SETTINGS)).fit(X, Y)
    own = own_shap(pipeline[-1], reversed_columns(NEW))[:, :-1, 0]
    np.testing.assert_allclose(explain.Explainer(pipeline, NEW).shap().values, own[:, ::-1], atol=1e-9)
    mixing = make_pipeline(FunctionTransformer(with_joined_labels), CatBoostRegressor(**SETTINGS)).fit(X, Y)
    assert load_model(mixing, NEW)[0].why_estimated == "mixed-columns"


def test_an_offset_is_a_term_of_its_own():
    offset = np.linspace(0, 1, len(X))
    model = CatBoostRegressor(**SETTINGS).fit(X, Y, baseline=offset)
    values = explain.Explainer(model, X.assign(start=offset), offset="start").shap().values
    np.testing.assert_allclose(values, np.column_stack([own_shap(model, X)[:, :-1, 0], offset]), atol=1e-9)


def test_linked_columns_are_one_feature():
    rows = X.assign(shift_a=1.0 * (X["shift"] == "0"), shift_b=1.0 * (X["shift"] == "1"))
    model = CatBoostRegressor(**SETTINGS).fit(rows, Y)
    result = explain.Explainer(model, rows, linked={"turn": ["shift_a", "shift_b"]}).shap()
    assert result.exact
    assert result.features == (*X.columns, "turn")
    np.testing.assert_allclose(result.base_values + result.values.sum(axis=1), model.predict(rows))


def test_each_fold_explains_its_own_rows():
    folds = cross_validate(CatBoostRegressor(**SETTINGS), X, Y, cv=2, return_estimator=True, return_indices=True)
    values = explain.Explainer.from_cv(folds, X, Y).shap().values
    for model, rows in zip(folds["estimator"], folds["indices"]["test"], strict=True):
        np.testing.assert_allclose(values[rows], own_shap(model, X.iloc[rows])[:, :-1, 0], atol=1e-9)


def test_members_of_a_committee_keep_their_own_statistics():
    members = [(str(depth), CatBoostRegressor(**SETTINGS | {"depth": depth})) for depth in (3, 5)]
    vote = VotingRegressor(members).fit(X, Y)
    own = np.mean([own_shap(member, NEW)[:, :-1, 0] for member in vote.estimators_], axis=0)
    np.testing.assert_allclose(explain.Explainer(vote, NEW).shap().values, own, atol=1e-9)
    calibrated = CalibratedClassifierCV(CatBoostClassifier(**SETTINGS), cv=2).fit(X, Y > 1)
    result = explain.Explainer(calibrated, NEW, positive=True).shap()
    assert (result.exact, result.n_background) == (False, None)
    np.testing.assert_allclose(result.base_values + result.values.sum(axis=1), calibrated.predict_proba(NEW)[:, 1])


def test_the_report_says_how_statistics_are_shared():
    explainer = explain.Explainer(fitted("binary"), X[:200], Y[:200] > 1)
    for report in explainer.report(sections=["importance"]), explainer.trace(0).report():
        text = " ".join(report.text().split())
        assert "share its effect equally" in text
        assert "are estimates" not in text
    with pytest.raises(explain.ModelError, match="target-statistics"):
        explainer.interactions()
