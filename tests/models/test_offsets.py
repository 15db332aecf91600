"""Models trained from an offset, against their libraries' own predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_poisson_deviance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import explain
from explain import Explainer, InputError, ModelError

xgboost, lightgbm, catboost = map(pytest.importorskip, ("xgboost", "lightgbm", "catboost"))

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(400, 3)).round(2), columns=list("abc"))
OFFSET = random.normal(0.8, 0.8, 400).round(2)
OFFSETS = np.column_stack([0 * OFFSET, OFFSET, -OFFSET])
ROWS = X.assign(start=OFFSET)
OUTCOMES = {
    "counts": random.poisson(np.exp(OFFSET + X["a"] / 2 - 1)),
    "amounts": (3 + OFFSET + X["a"] + random.normal(size=400)).to_numpy(),
    "two": (OFFSET + X["a"] + random.logistic(size=400) > 0).to_numpy().astype(int),
    "three": (OFFSETS + X.to_numpy() + random.gumbel(size=(400, 3))).argmax(axis=1),
}
LINKS = {"counts": np.exp, "amounts": lambda raw: raw, "two": expit, "three": lambda raw: softmax(raw, axis=1)}
LIBRARIES = ("xgboost", "lightgbm", "catboost")


def fitted(library, task, offset, **settings):
    """A model, and its library's own raw scores for rows with their offsets."""
    y, is_classifier, counts = OUTCOMES[task], task in ("two", "three"), task == "counts"
    if library == "xgboost":
        kind = xgboost.XGBClassifier if is_classifier else xgboost.XGBRegressor
        model = kind(n_estimators=6, max_depth=3, **{"objective": "count:poisson"} if counts else {}, **settings)
        return model.fit(X, y, base_margin=offset), lambda rows, start: model.predict(
            rows, output_margin=True, base_margin=start
        )
    if library == "lightgbm":
        kind = lightgbm.LGBMClassifier if is_classifier else lightgbm.LGBMRegressor
        model = kind(n_estimators=6, num_leaves=6, verbose=-1, objective="poisson" if counts else None, **settings)
        return model.fit(X, y, init_score=offset), lambda rows, start: model.predict(rows, raw_score=True) + start
    kind = catboost.CatBoostClassifier if is_classifier else catboost.CatBoostRegressor
    model = kind(
        iterations=6, depth=3, verbose=0, allow_writing_files=False, **{"loss_function": "Poisson"} if counts else {}
    )
    return model.fit(X, y, baseline=offset), lambda rows, start: model.predict(
        catboost.Pool(rows, baseline=start), "RawFormulaVal"
    )


@pytest.mark.parametrize("task", OUTCOMES)
@pytest.mark.parametrize("library", LIBRARIES)
def test_every_explanation_starts_from_the_offset(library, task):
    offset = OFFSETS if task == "three" else OFFSET
    model, raw = fitted(library, task, offset)
    own = LINKS[task](raw(X, offset))
    ex = Explainer(model, X, OUTCOMES[task], offset=offset)
    close = {"rtol": 1e-4, "atol": 1e-5}
    np.testing.assert_allclose(ex.performance().predictions.scores.squeeze(), own, **close)
    values = ex.shap()
    assert values.exact
    np.testing.assert_allclose(values.base_values + values.values.sum(axis=1), raw(X, offset), **close)
    np.testing.assert_allclose(values.values[:, 3:].sum(axis=1), offset, **close)
    np.testing.assert_allclose(values.start + values.in_units.sum(axis=1), own, **close)
    np.testing.assert_allclose(ex.interactions().values.sum(axis=2), values.values, **close)
    curves = ex.profile("a", grid=[0.5]).individual
    np.testing.assert_allclose(curves.squeeze(), LINKS[task](raw(X.assign(a=0.5), offset)), **close)
    case = ex.trace(7)
    np.testing.assert_allclose([case.start + case.contributions.sum(), case.stages[-1]], case.prediction, **close)
    for change in case.counterfactuals:
        assert set(change.changes) <= set("abc")
        moved = LINKS[task](raw(X[7:8].assign(**change.changes), offset[7:8]))
        assert moved.max() == pytest.approx(change.prediction, abs=1e-5)
    stages = ex.diagnostics().stages
    assert stages.iloc[-1, -1] == pytest.approx(ex.permutation_importance(n_repeats=2).baseline_loss, rel=1e-4)


def test_the_offset_as_a_column_in_profiles_backgrounds_and_importance():
    model, raw = fitted("xgboost", "amounts", OFFSET)
    ex = Explainer(model.get_booster(), ROWS, OUTCOMES["amounts"], offset="start")
    np.testing.assert_allclose(ex.profile("start", grid=[2]).individual[:, 0], raw(X, 0 * OFFSET + 2), atol=1e-5)
    np.testing.assert_allclose(ex.shap(background=ROWS[:9]).values[:, 3], OFFSET - OFFSET[:9].mean(), atol=1e-9)
    assert ex.permutation_importance().table["importance"]["start"] == pytest.approx(2 * OFFSET.var(), rel=0.3)
    assert ex.trace(inputs={"a": 0, "b": 0, "c": 0, "start": 1}).prediction == pytest.approx(
        raw(X[:1] * 0, np.ones(1))[0]
    )


def test_scoring_a_pipeline_from_frames_arrays_files_and_dask(tmp_path):
    model = make_pipeline(StandardScaler(), lightgbm.LGBMRegressor(n_estimators=5, objective="poisson", verbose=-1))
    model.fit(X, OUTCOMES["counts"], lgbmregressor__init_score=OFFSET)
    own = model.predict(X) * np.exp(OFFSET)
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    for data, offset in [(ROWS, "start"), (X, OFFSET), (X.to_numpy(), OFFSET), (tmp_path / "rows.csv", "start")]:
        np.testing.assert_allclose(explain.score(model, data, offset=offset)["prediction"], own)
    with pytest.raises(InputError, match="Name its column"):
        explain.score(model, tmp_path / "rows.csv", offset=OFFSET)
    lazy = explain.score(model, pytest.importorskip("dask.dataframe").from_pandas(ROWS, npartitions=3), offset="start")
    np.testing.assert_allclose(lazy.compute()["prediction"], own)


def test_a_model_that_is_no_sum_of_trees_keeps_its_offset():
    model, raw = fitted("lightgbm", "counts", OFFSET, linear_tree=True)
    values = Explainer(model, ROWS[:20], offset="start").shap()
    assert not values.exact
    np.testing.assert_allclose(values.output, np.exp(raw(X, OFFSET))[:20])


@pytest.mark.parametrize(
    ("library", "task"),
    [
        *(("lightgbm", task) for task in OUTCOMES),
        *(("xgboost", task) for task in ("counts", "amounts")),
        ("catboost", "amounts"),
    ],
)
def test_a_forgotten_offset_is_refused(library, task):
    model, _ = fitted(library, task, OFFSETS if task == "three" else OFFSET)
    for use in (Explainer, explain.score):
        with pytest.raises(InputError, match="trained with an offset"):
            use(model, X)
    assert Explainer(model, X, offset=False).features == tuple("abc")


@pytest.mark.parametrize("settings", [{}, {"subsample": 0.5, "subsample_freq": 1}])
def test_balanced_classes_are_no_sign_of_an_offset(settings):
    model = lightgbm.LGBMClassifier(n_estimators=2, reg_lambda=3, verbose=-1, **settings).fit(
        X, X["a"].rank(method="first") > 200
    )
    assert Explainer(model, X).features == tuple("abc")


def test_offsets_that_cannot_be_used_are_refused():
    model, _ = fitted("xgboost", "counts", OFFSET)
    with pytest.raises(ModelError, match="takes no offset"):
        Explainer(RandomForestRegressor(2).fit(X, OFFSET), ROWS, offset="start")
    with pytest.raises(InputError, match="is empty in row 3"):
        Explainer(model, ROWS.assign(start=ROWS["start"].mask(ROWS.index == 3)), offset="start")
    with pytest.raises(InputError, match="Give one column"):
        Explainer(model, X, offset=OFFSETS)
    exposure = X.assign(exposure=np.exp(OFFSET))
    with pytest.raises(InputError, match="In train: These rows lack the offset"):
        Explainer(model, exposure, offset=np.log(exposure["exposure"]), train=exposure)


def test_a_model_that_knows_only_the_exposure_does_not_beat_the_simplest_alternative():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"noise": random.normal(size=4000), "log_years": random.uniform(-3, 1, 4000)})
    rows["claims"] = random.poisson(2 * np.exp(rows["log_years"]))
    train, test = rows[:2000], rows[2000:]
    model = lightgbm.LGBMRegressor(objective="poisson", n_estimators=60, num_leaves=2, verbose=-1)
    model.fit(train[["noise"]], train["claims"], init_score=train["log_years"])
    simplest = Explainer(model, test, "claims", train=train, offset="log_years").baselines().best_constant
    rate = train["claims"].sum() / np.exp(train["log_years"]).sum()
    assert simplest.figure.value == pytest.approx(
        mean_poisson_deviance(test["claims"], rate * np.exp(test["log_years"]))
    )
    assert simplest.sign >= 0
