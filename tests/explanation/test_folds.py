"""Cross-validation, against scikit-learn and against an explainer of each fold's own model."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostRegressor, GradientBoostingClassifier, RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, TimeSeriesSplit, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Explainer, InputError, ModelError, compare
from explain.browser.app import create_app

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(300, 5)).round(2), columns=list("abcde"))
AMOUNT = 2 * X["a"] + X["b"] + random.normal(size=300)
CLASS = (AMOUNT > 0).astype(int)
SHUFFLED = KFold(3, shuffle=True, random_state=0)


def validated(model, y, cv=SHUFFLED, rows=X, **options):
    return cross_validate(model, rows, y, cv=cv, return_estimator=True, return_indices=True, **options)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (GradientBoostingClassifier(n_estimators=8, random_state=0), CLASS),
        (DecisionTreeClassifier(max_depth=3, random_state=0), pd.qcut(AMOUNT, 3, labels=False)),
        (make_pipeline(SelectKBest(f_regression, k=3), RandomForestRegressor(5, random_state=0)), AMOUNT),
        (AdaBoostRegressor(n_estimators=3, random_state=0), AMOUNT),
    ],
    ids=["boosting", "tree", "selection", "estimated"],
)
def test_each_row_is_explained_by_the_fold_that_never_saw_it(model, y):
    results, is_classifier = validated(model, y), y is not AMOUNT
    ex = Explainer.from_cv(results, X, y)
    own = cross_val_predict(model, X, y, cv=SHUFFLED, method="predict_proba" if is_classifier else "predict")
    scores = ex.performance().predictions.scores
    np.testing.assert_allclose(scores, own.reshape(300, -1)[:, -scores.shape[1] :])
    values, curves = ex.shap(), ex.profile("a", grid=[-1, 1]).individual
    assert values.exact != isinstance(model, AdaBoostRegressor)
    np.testing.assert_allclose(values.starts + values.effects.sum(axis=1), scores, atol=1e-9)
    for fitted, test in zip(results["estimator"], results["indices"]["test"], strict=True):
        alone = Explainer(fitted, X.iloc[test], y.iloc[test])
        np.testing.assert_allclose(curves[test], alone.profile("a", grid=[-1, 1]).individual)
        if values.exact:
            places = [ex.features.index(name) for name in alone.features]
            np.testing.assert_allclose(values.values[test][:, places], alone.shap().values, atol=1e-9)
        case = ex.trace(test[0])
        assert case.start + case.contributions.sum() == pytest.approx(scores[test[0]].max())
        assert not case.was_trained_on
        assert results["estimator"][case.fold - 1] is fitted
        assert ex.trace(test[0], inputs={"a": 1}).prediction == alone.trace(test[0], inputs={"a": 1}).prediction
    if values.exact:
        np.testing.assert_allclose(ex.interactions().values.sum(axis=2), values.values, atol=1e-9)
    folds = ex.folds()
    if y is not CLASS:
        np.testing.assert_allclose(folds.metrics["accuracy" if is_classifier else "r2"], results["test_score"])
    np.testing.assert_allclose(folds.importance.mean(), folds.overall_importance, atol=1e-12)
    assert folds.importance.columns[0] == "a"


def test_importance_is_the_rise_in_each_folds_own_loss():
    results = validated(DecisionTreeRegressor(max_depth=4, random_state=0), AMOUNT)
    found = Explainer.from_cv(results, X, AMOUNT).folds().importance["a"]
    for rise, fitted, test in zip(found, results["estimator"], results["indices"]["test"], strict=True):
        rows, y = X.iloc[test.repeat(300)].assign(a=np.tile(X["a"], 100)), AMOUNT.to_numpy()[test]
        after = np.square(fitted.predict(rows) - y.repeat(300)).mean()
        assert rise == pytest.approx(after - np.square(fitted.predict(X.iloc[test]) - y).mean(), rel=0.1)


def test_rows_that_are_never_tested_are_left_out_and_counted():
    results = validated(DecisionTreeRegressor(max_depth=3), AMOUNT, TimeSeriesSplit(3))
    ex = Explainer.from_cv(results, X, AMOUNT, sample_weight=np.arange(300.0))
    rows = ex.performance().predictions
    assert rows.frame.index.tolist() == rows.weight.tolist() == list(range(75, 300))
    assert "not judged: 75" in ex.report(sections=["summary"]).text()


def test_checks_speak_of_each_folds_two_sides():
    def codes(results, rows=X, y=AMOUNT, **options):
        return {finding.code for finding in Explainer.from_cv(results, rows, y, **options).checks()}

    small, groups = DecisionTreeRegressor(max_depth=2, random_state=0), np.arange(300) // 5
    about_training = {"evaluated-on-training-rows", "groups-shared-with-training", "overfit", "drift"}
    assert not about_training & codes(validated(small, AMOUNT, GroupKFold(3), groups=groups), groups=groups)
    assert "groups-shared-with-training" in codes(validated(small, AMOUNT), X.assign(person=groups), groups="person")
    assert "groups-shared-with-training" in codes(validated(small, AMOUNT), groups=groups)
    assert "overfit" in codes(validated(DecisionTreeRegressor(random_state=0), AMOUNT))
    twice, y = (pd.concat([part, part], ignore_index=True) for part in (X, AMOUNT))
    assert "evaluated-on-training-rows" in codes(validated(small, y, rows=twice), twice, y)


@pytest.mark.parametrize(("lang", "words"), [("en", "cross-validated in 3 folds"), ("es", "validación cruzada de 3")])
def test_the_report_says_that_it_is_cross_validated(lang, words, tmp_path):
    ex = Explainer.from_cv(validated(DecisionTreeClassifier(max_depth=3, random_state=0), CLASS), X, CLASS)
    report = ex.report(lang=lang)
    assert words in report.text()
    report.save(tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text())["model"]["exact"]


def test_two_cross_validations_are_compared():
    trees = {
        name: DecisionTreeRegressor(max_depth=depth, random_state=0) for name, depth in (("stump", 1), ("tree", 4))
    }
    result = compare({name: Explainer.from_cv(validated(tree, AMOUNT), X, AMOUNT) for name, tree in trees.items()})
    assert result.winner == "tree"
    assert "cross-validated" in result.report().text()


def test_what_needs_one_model_is_refused():
    ex = Explainer.from_cv(validated(DecisionTreeRegressor(max_depth=2), AMOUNT), X, AMOUNT)
    for call in (ex.tree, ex.diagnostics, ex.score, lambda: ex.shap(X[:3]), lambda: ex.trace(inputs=X.iloc[0])):
        with pytest.raises(ModelError, match="one for each fold"):
            call()


def test_folds_that_cannot_be_used_are_refused():
    tree = DecisionTreeClassifier(max_depth=2)
    rare = CLASS.mask(CLASS.index == 0, 2)
    for results, rows, y, message in [
        (validated(tree, CLASS, RepeatedKFold(n_splits=2, n_repeats=2)), X, CLASS, "some of the same rows"),
        (validated(tree, rare), X, rare, "never saw the class"),
        (validated(tree, CLASS), X[1:], CLASS[1:], "made from 300 rows"),
        (cross_validate(tree, X, CLASS), X, CLASS, "return_indices=True"),
    ]:
        with pytest.raises(InputError, match=message):
            Explainer.from_cv(results, rows, y)


def test_the_browser_edits_a_row_with_its_own_folds_model():
    results = validated(DecisionTreeRegressor(max_depth=2, random_state=0), AMOUNT)
    ex, row = Explainer.from_cv(results, X, AMOUNT), results["indices"]["test"][1][0]
    client = create_app(ex._bound, token="t").test_client()
    page = client.get(f"/case/{row}", query_string={"token": "t"})
    field = re.search(r'<input[^>]* name="((?!token)[^"]+)"', page.text)[1]
    edited = client.get(f"/case/{row}", query_string={"token": "t", field: "3"})
    assert edited.status_code == 200
    assert edited.text.count("<svg") > page.text.count("<svg")


def test_groups_given_as_values_that_cross_the_folds_are_worded():
    random = np.random.default_rng(0)
    person = np.tile(np.arange(100), 6)
    X, y = random.normal(size=(100, 2))[person] + random.normal(0, 0.1, (600, 2)), random.normal(size=100)[person]
    results = cross_validate(DecisionTreeRegressor(max_depth=4), X, y, return_estimator=True, return_indices=True)
    found = {finding.code: finding for finding in Explainer.from_cv(results, X, y, groups=person).checks()}
    assert "100% of cases" in found["groups-shared-with-training"].text()
