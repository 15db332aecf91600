import gc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from explain import Explainer, InputError, ModelError
from tests.estimated import by_estimate
from tests.samples import FEATURES, explainer, fitted, shop, splits


@pytest.mark.parametrize("kind", ["boosting", "forest", "regression", "multiclass"])
def test_profiles_equal_scikit_learns_brute_method(kind):
    pytest.importorskip("sklearn", "1.7", reason="partial_dependence takes no grid")
    ex, X = explainer(kind), splits()[2][FEATURES].astype(float)
    for feature in ("hour", "price"):
        result = ex.profile(feature)
        grid = result.frame()["value"].unique().astype(float)
        truth = partial_dependence(
            fitted(kind)[0], X, [feature], custom_values={feature: grid}, method="brute", kind="both"
        )
        assert result.frame()["prediction"].to_numpy() == pytest.approx(truth["average"].T.ravel(), abs=1e-9)
        assert np.allclose(np.atleast_3d(result.individual), truth["individual"].transpose(1, 2, 0), atol=1e-9)
    assert list(ex.profile().frame()["value"].unique()) == list(range(24))


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_categorys_profile_by_a_second_column_equals_direct_prediction(is_exact):
    rows = shop(20).assign(site=lambda r: np.array(["north", "east", "west"])[r["day"] % 3], odd=lambda r: r["day"] % 2)
    inputs = ["site", "hour", "load"]
    trees = GradientBoostingClassifier(n_estimators=15, random_state=0)
    steps = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    model = make_pipeline(steps, trees if is_exact else by_estimate(trees))
    model.fit(rows[inputs], rows["busy"] | (rows["site"] == "east") & (rows["hour"] > 11))
    table = Explainer(model, rows).profile("site", split="odd").frame()
    assert len(table) == 6
    for site, prediction, odd in table[["value", "prediction", "group"]].to_numpy():
        changed = rows[rows["odd"] == odd][inputs].assign(site=site)
        assert prediction == pytest.approx(model.predict_proba(changed)[:, 1].mean())


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_permutation_importance_agrees_with_scikit_learn(kind):
    def scoring(model, X, y):
        if kind == "regression":
            return -mean_squared_error(y, model.predict(X))
        observed = model.predict_proba(X)[y.to_numpy()[:, None] == model.classes_]
        return np.log(observed.clip(1e-6)).mean()

    test, (model, target) = splits()[2], fitted(kind)
    truth = permutation_importance(model, test[FEATURES], test[target], scoring=scoring, n_repeats=30, random_state=0)
    table = explainer(kind).permutation_importance().frame().loc[FEATURES]
    assert (np.abs(table["importance"] - truth.importances_mean) <= 4 * truth.importances_std / np.sqrt(15)).all()
    assert table["low"]["noise"] < 0.002 * table["importance"].max() < table["low"]["price"]


@pytest.mark.parametrize("most_cells", [20_000, 200_000])
def test_batches_of_features_and_runs_of_rows_change_nothing(most_cells, monkeypatch):
    whole = explainer("multiclass")
    importance, curves = whole.permutation_importance().frame(), whole.profile("hour")
    expected = curves.predictions, curves.individual
    monkeypatch.setattr("explain.explanation.sweep.MOST_CELLS", most_cells)
    split = explainer("multiclass")
    pd.testing.assert_frame_equal(split.permutation_importance().frame(), importance, rtol=1e-10)
    assert np.allclose(split.profile("hour").predictions, expected[0], rtol=0, atol=1e-12)
    assert np.allclose(split.profile("hour").individual, expected[1], rtol=0, atol=1e-12)


def test_more_shuffles_do_not_shrink_the_interval_to_nothing():
    ex = explainer()
    few, many = (ex.permutation_importance(n_repeats=n).frame().eval("high - low")["load"] for n in (30, 300))
    assert many > 0.8 * few


def test_results_do_not_depend_on_the_order_of_asking_or_on_threads():
    first, second = explainer(n_jobs=1), explainer(n_jobs=2)
    importance = first.permutation_importance().frame()
    profiles = [second.profile(name).frame() for name in FEATURES]
    pd.testing.assert_frame_equal(importance, second.permutation_importance().frame())
    for name, profile in reversed(list(zip(FEATURES, profiles, strict=True))):
        pd.testing.assert_frame_equal(first.profile(name).frame(), profile)
    assert first.shap() is first.shap()


@pytest.mark.parametrize("decimals", [1, 9], ids=["few combinations", "many"])
def test_twins_hide_each_other_until_shuffled_together(decimals):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2000, 2)), columns=["a", "other"])
    X["twin"] = X["a"] + random.normal(0, 0.05, 2000)
    X = X.round(decimals)
    y = 2 * X["a"] + X["other"] + random.normal(0, 0.3, 2000)
    model = RandomForestRegressor(30, max_features=1, min_samples_leaf=3, random_state=0).fit(X[:1200], y[:1200])
    together = Explainer(model, X[1200:], y[1200:]).permutation_importance().together()
    assert list(together["features"]) == [("a", "twin")]
    # Shuffling a term of variance 4 adds twice that to the squared error.
    assert together["importance"][0] == pytest.approx(8, rel=0.2)
    assert together["hidden"][0]


def test_twins_that_cancel_out_are_not_named_as_drivers():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.integers(0, 2, 2000), "real": random.integers(0, 2, 2000)})
    X["twin"] = X["a"] ^ (np.arange(2000) < 100)
    y = X["real"] + 5 * (X["a"] != X["twin"]) + random.normal(0, 0.1, 2000)
    ex = Explainer(RandomForestRegressor(10, random_state=0).fit(X[:1000], y[:1000]), X[1000:], y[1000:])
    assert ex.permutation_importance().frame().index[-1] == "real"
    assert ex.permutation_importance().together()["inflated"][0]
    shown = ex.report(sections=["summary"]).to_dict()["summary"]["tables"]["directions"]["rows"]
    assert [row["feature"] for row in shown] == ["real"]


@pytest.mark.parametrize("kind", ["boosting", "forest", "regression", "multiclass"])
def test_shap_adds_up_on_its_scale_and_in_units(kind):
    X, model, result = splits()[2][FEATURES], fitted(kind)[0], explainer(kind).shap()
    own = model.predict(X)[:, None] if kind == "regression" else model.predict_proba(X)[:, kind != "multiclass" :]
    raw = model.decision_function(X) if kind == "boosting" else own.squeeze()
    assert result.values.ndim == 2 + (kind == "multiclass")
    assert np.allclose(result.base_values + result.values.sum(axis=1), raw, atol=1e-9)
    assert np.allclose(result.output, raw, atol=1e-9)
    assert np.allclose(result.start + result.effects.sum(axis=1), own, atol=1e-9)
    assert result.exact


def test_shap_values_are_freed_as_soon_as_their_explainer_is():
    ex = Explainer(fitted("forest")[0], splits()[2])
    values = weakref.ref(ex.shap().values.base)
    gc.disable()
    try:
        del ex
        assert values() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_shap_in_blocks_equals_shap_at_once(n_jobs):
    ex, test = explainer("multiclass", n_jobs=n_jobs), splits()[2]
    many = ex.shap(pd.concat([test] * 80))
    assert np.allclose(many.values, np.tile(ex.shap().values, (80, 1, 1)), rtol=0, atol=1e-14)
    assert np.allclose(many.output, np.tile(ex.shap().output, (80, 1)), rtol=0, atol=1e-14)


def test_rows_changed_after_binding_are_explained_as_they_now_are():
    model, rows = fitted("regression")[0], splits()[2][FEATURES].copy()
    ex, before = Explainer(model, rows), model.predict(rows)
    rows["price"] = rows["price"] / 2
    assert ex.shap(rows).output == pytest.approx(model.predict(rows))
    assert ex.shap().output == pytest.approx(before)
    assert model.predict(ex.shap().data) == pytest.approx(before)


@pytest.mark.parametrize("convert", [pd.DataFrame.to_numpy, pd.DataFrame.convert_dtypes, pl.from_pandas])
@pytest.mark.parametrize("n_rows", [1, 12])
def test_rows_in_any_container_get_the_same_values(convert, n_rows):
    ex, rows = explainer("regression"), splits()[2][FEATURES][:n_rows].assign(noise=np.nan)
    found = ex.shap(convert(rows))
    assert np.array_equal(found.values, ex.shap(rows.assign(note="unused")).values)
    assert found.output == pytest.approx(fitted("regression")[0].predict(rows))
    assert np.array_equal(found.to_shap().data, rows.to_numpy(), equal_nan=True)
    assert found.plot().axes


def test_rescaling_keeps_each_features_share():
    result = explainer().shap()
    factor = result.in_units.sum(axis=1) / result.values.sum(axis=1)
    assert np.allclose(result.in_units, result.values * factor[:, None], atol=1e-6)


def test_to_shap_equals_shaps_own_explanation():
    import shap

    X = splits()[2][FEATURES].head(50)
    ours, theirs = explainer("regression").shap(X).to_shap(), shap.TreeExplainer(fitted("regression")[0])(X)
    assert np.allclose(ours.values, theirs.values, atol=1e-6)
    assert np.allclose(ours.base_values, theirs.base_values, atol=1e-6)
    assert list(ours.feature_names) == FEATURES


def test_a_background_sets_the_base_value_with_every_row():
    train, _, test = splits()
    result = explainer("regression").shap(test.head(5), background=train.head(700))
    assert result.base_values[0] == pytest.approx(fitted("regression")[0].predict(train[FEATURES].head(700)).mean())


def test_the_planted_pair_ranks_first_and_splits_the_profile():
    ex = explainer("regression")
    pairs = ex.interactions()
    assert set(pairs.frame().iloc[0][["first", "second"]]) == {"hour", "load"}
    assert np.allclose(pairs.values.sum(axis=2), ex.shap().values)
    assert pairs.frame()["strength"][0] == pytest.approx(2 * np.abs(pairs.values[:, 0, 1]).mean())
    assert ex.report(sections=["profiles"]).to_dict()["profiles"]["split"] == "load"


def test_an_estimated_model_finds_the_planted_split_too():
    train, _, test = splits()
    model = AdaBoostRegressor(DecisionTreeRegressor(max_depth=7), n_estimators=5, random_state=0)
    data = Explainer(model.fit(train[FEATURES], train["sales"]), test).report(sections=["profiles"]).to_dict()
    assert (data["model"]["exact"], data["profiles"]["split"]) == (False, "load")


def test_interactions_are_refused_where_they_cannot_be_had():
    X = np.random.default_rng(0).normal(size=(700, 1000))
    wide = Explainer(GradientBoostingRegressor(n_estimators=2, max_features=5).fit(X[:50], X[:50, 0]), X)
    with pytest.raises(InputError, match="GB"):
        _ = wide.interactions().values
    assert len(wide.interactions().frame()) > 0
    rows = shop(10)
    calibrated = CalibratedClassifierCV(GradientBoostingClassifier(n_estimators=3), cv=2).fit(
        rows[FEATURES], rows["busy"]
    )
    with pytest.raises(ModelError, match="split="):
        Explainer(calibrated, rows).interactions()
