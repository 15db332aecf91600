"""Calibrated, voting and stacked models, against their own predictions."""

import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import calibration, ensemble, linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from xgboost import XGBClassifier

import explain
from explain.errors import InputError
from explain.models import load_model
from explain.models.estimate import estimated_shap
from explain.models.wrappers import combining

_RANDOM = np.random.default_rng(0)
X = pd.DataFrame(_RANDOM.normal(size=(400, 4)).round(2) + np.array([0, 0, 5, 0]), columns=list("abcd"))
X["kind"] = _RANDOM.integers(0, 3, len(X))
SIGNAL = (1.5 * X["a"] + X["a"] * X["b"] + X["c"] - 5 + (X["kind"] == 1) + _RANDOM.normal(size=len(X))).to_numpy()
OUTCOMES = {"two": (SIGNAL > 0.5).astype(int), "three": np.digitize(SIGNAL, [-0.5, 1]), "number": np.exp(SIGNAL / 4)}

FOREST = ensemble.RandomForestClassifier(10, min_samples_leaf=3, random_state=0)
BOOSTER = ensemble.GradientBoostingClassifier(n_estimators=12, learning_rate=0.3, random_state=0)
XGBOOST = XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1)
LIGHTGBM = LGBMClassifier(n_estimators=8, num_leaves=6, n_jobs=1, verbose=-1)
SCALED = make_pipeline(StandardScaler(), LogisticRegression())
REGRESSOR = ensemble.RandomForestRegressor(5, min_samples_leaf=10, random_state=0)
COUNTS = ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=8)


def encoded(model):
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler()), model)


def named(*members):
    return [(f"m{at}", member) for at, member in enumerate(members)]


def stack(*members, **options):
    return ensemble.StackingClassifier(named(*members), cv=2, **options)


CLASSIFIERS = {
    "sigmoid": CalibratedClassifierCV(BOOSTER, cv=3),
    "sigmoid-forest": CalibratedClassifierCV(encoded(FOREST), cv=2),
    "isotonic": CalibratedClassifierCV(FOREST, method="isotonic", cv=3),
    "isotonic-single-precision": CalibratedClassifierCV(XGBOOST, method="isotonic", cv=2),
    "temperature": CalibratedClassifierCV(LIGHTGBM, method="temperature", cv=2),
    "temperature-forest": CalibratedClassifierCV(FOREST, method="temperature", cv=2),
    "soft": ensemble.VotingClassifier(named(FOREST, XGBOOST, SCALED), voting="soft", weights=[1, 2, 3]),
    "stack": stack(FOREST, LIGHTGBM, encoded(LogisticRegression())),
    "stack-margins": stack(BOOSTER, "drop", LinearSVC(dual=False), stack_method="decision_function"),
    "passthrough": stack(FOREST, BOOSTER, passthrough=True, final_estimator=LogisticRegression(max_iter=500)),
    "nested": OneVsRestClassifier(CalibratedClassifierCV(BOOSTER, cv=2)),
    "bagged": ensemble.BaggingClassifier(BOOSTER, 2, max_features=4, random_state=0),
}
REGRESSORS = {
    "vote-linear": ensemble.VotingRegressor(named(REGRESSOR, encoded(Ridge()))),
    "stack-counts": ensemble.StackingRegressor(named(REGRESSOR, COUNTS, linear_model.PoissonRegressor()), cv=2),
    "transformed": TransformedTargetRegressor(
        ensemble.VotingRegressor(named(REGRESSOR, COUNTS)), func=np.sqrt, inverse_func=np.square
    ),
}
CASES = [(name, kind) for name in CLASSIFIERS for kind in ("two", "three")] + [(name, "number") for name in REGRESSORS]


@cache
def fitted(name, kind):
    if name.startswith("temperature") and not hasattr(calibration, "_TemperatureScaling"):
        pytest.skip("needs a later scikit-learn")
    with warnings.catch_warnings(action="ignore"):
        return pickle.loads(pickle.dumps((CLASSIFIERS | REGRESSORS)[name].fit(X[:300], OUTCOMES[kind][:300])))


def explainer(name, kind):
    return explain.Explainer(fitted(name, kind), X[300:], OUTCOMES[kind][300:], positive=1 if kind == "two" else None)


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_what_ifs_and_contributions_give_the_models_own_predictions(name, kind):
    model, rows = load_model(fitted(name, kind), X[300:])
    assert model.why_estimated is None
    assert model.ensemble.max_error < 1e-4
    explained = explainer(name, kind)
    for feature in ("c", "kind"):
        profile = explained.profile(feature)
        some = slice(None, None, 1 + len(profile.grid) // 3)
        own = [model.predict(rows.assign(**{feature: point})).mean(axis=0) for point in profile.grid[some]]
        np.testing.assert_allclose(profile.predictions[0, some], own, atol=1e-5)
    values = explained.shap()
    assert values.exact == (name in ("vote-linear", "stack-margins"))
    np.testing.assert_allclose(values.start + values.effects.sum(axis=1), model.predict(rows), atol=1e-4)


@pytest.mark.parametrize("name", ["sigmoid", "isotonic", "soft", "stack", "passthrough", "vote-linear"])
def test_contributions_are_near_the_whole_models_shapley_values(name, monkeypatch):
    kind = "two" if name in CLASSIFIERS else "number"
    model, rows = load_model(fitted(name, kind), X[300:])
    monkeypatch.setattr("explain.models.estimate._walks", lambda *_: None)
    truth, _, every_coalition = estimated_shap(model, rows, X[:20], random_state=0)
    assert every_coalition
    ours = explainer(name, kind).shap(background=X[:20]).effects
    assert np.abs(ours - truth).sum() / np.abs(truth).sum() < (1e-9 if name == "vote-linear" else 0.3)


def test_a_wrong_combination_fails_verification(monkeypatch):
    right = combining._WeightedTotal.__call__
    monkeypatch.setattr(combining._WeightedTotal, "__call__", lambda self, raw: right(self, raw) * 1.0001)
    assert load_model(fitted("soft", "two"), X)[0].why_estimated == "verification-failed"


@pytest.mark.parametrize(
    ("other", "reason"), [(GaussianNB(), "stacked"), (make_pipeline(PCA(2), LogisticRegression()), "mixed-columns")]
)
def test_other_members_leave_it_estimated(other, reason):
    assert load_model(stack(FOREST, other).fit(X, OUTCOMES["two"]), X)[0].why_estimated == reason


def test_a_member_that_keeps_its_rows_counts_in_the_budget():
    models = (stack(FOREST, other).fit(X, OUTCOMES["two"]) for other in (GaussianNB(), SVC()))
    quick, slow = (load_model(model, X)[0].caller.reader.seconds_per_row for model in models)
    assert slow > quick + 1e-6


def test_a_fold_that_lacks_a_class_is_read():
    y = np.where(np.arange(len(X)) < 3, 2, OUTCOMES["two"])
    halves = [(np.arange(200), np.arange(200, 400)), (np.arange(200, 400), np.arange(200))]
    with warnings.catch_warnings(action="ignore"):
        model = CalibratedClassifierCV(BOOSTER, cv=halves, method="isotonic").fit(X, y)
    values = explain.Explainer(model, X).shap()
    np.testing.assert_allclose(values.start + values.effects.sum(axis=1), model.predict_proba(X), atol=1e-9)
    assert values.n_background is None


@pytest.mark.parametrize("name", ["isotonic", "soft"])
def test_reasons_need_no_background_and_ignore_the_batch(name):
    whole, few = (explain.score(fitted(name, "two"), rows, positive=1, shap=True) for rows in (X, X[-3:]))
    pd.testing.assert_frame_equal(whole[-3:], few)


def test_a_linear_member_that_keeps_no_means_asks_for_a_background():
    with pytest.raises(InputError, match="reference rows"):
        explain.score(fitted("passthrough", "two"), X, positive=1)


def test_a_feature_that_only_the_linear_member_uses_is_seen():
    trees = make_pipeline(make_column_transformer(("passthrough", ["b", "d"])), FOREST)
    model = ensemble.VotingClassifier(named(trees, SCALED), voting="soft", weights=[1, 3]).fit(X, OUTCOMES["two"])
    explained = explain.Explainer(model, X, OUTCOMES["two"], positive=1)
    assert explained.permutation_importance().frame().index[0] == "a"
    assert {"a"} in [set(found.changes) for found in explained.trace(0).counterfactuals]
    monotonicity = explained.monotonicity()
    assert monotonicity.frame().loc["a", "direction"] == "rises"
    assert not monotonicity.exact


def test_each_fold_of_a_cross_validation_keeps_its_own_combination():
    y = OUTCOMES["two"]
    folds = cross_validate(CLASSIFIERS["sigmoid"], X, y, cv=2, return_estimator=True, return_indices=True)
    values = explain.Explainer.from_cv(folds, X, y, positive=1).shap()
    assert values.n_background is None
    for model, rows in zip(folds["estimator"], folds["indices"]["test"], strict=True):
        own = model.predict_proba(X.iloc[rows])[:, 1]
        np.testing.assert_allclose((values.base_values + values.values.sum(axis=1))[rows], own, atol=1e-9)


@pytest.mark.parametrize(("name", "kind"), [("isotonic", "three"), ("stack", "two")])
def test_the_report_does_not_call_the_values_exact(name, kind, tmp_path):
    explainer(name, kind).report().save(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "only approximate the SHAP values of the whole model" in text
    assert "which are exact" not in text
