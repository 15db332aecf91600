"""What each row gets, for every task."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Costs, Explainer, InputError, ModelError, score
from explain.scoring import scorer
from tests.estimated import by_estimate


def effects(scores, suffix=""):
    return scores[[f"reason_{rank}_effect{suffix}" for rank in (1, 2, 3)]].fillna(0)


def test_binary_scores_are_the_models_own_with_the_largest_shap_values_as_reasons(boosting, rides):
    scores = score(boosting, rides, shap=True, costs=Costs(miss=3, false_alarm=1))
    probability = boosting.predict_proba(rides)[:, 1]
    assert_frame_equal(scores[["code", "high"]], rides[["code", "high"]])
    assert scores["prediction"].tolist() == probability.tolist()
    assert scores["flagged"].tolist() == (probability >= 0.25).tolist()
    assert scores["action"].tolist() == np.where(probability >= 0.25, "flag", "no action").tolist()

    values = scores.filter(like="shap_")
    assert_allclose(scores["base_value"] + values.sum(axis=1), boosting.decision_function(rides), atol=1e-9)
    assert scores["reason_1"].tolist() == values.abs().idxmax(axis=1).str.removeprefix("shap_").tolist()
    start = 1 / (1 + np.exp(-scores["base_value"]))
    assert_allclose(start + effects(scores).sum(axis=1), probability, atol=1e-9)
    written = [str(rides.at[row, name]).removesuffix(".0") for row, name in scores["reason_1"].items()]
    assert scores["reason_1_value"].tolist() == written


def test_the_other_positive_class_mirrors_everything(boosting, rides):
    one, zero = score(boosting, rides), score(boosting, rides, positive=0)
    assert_allclose(zero["prediction"], 1 - one["prediction"])
    assert_allclose(effects(zero), -effects(one))


@pytest.mark.parametrize("classes", [["alta", "baja"], ["low", "mid", "top"]])
def test_without_a_positive_class_each_class_has_its_probability(fit, rides, classes):
    y = pd.qcut(rides["temp"] + rides["hour"], len(classes), labels=classes).astype(str)
    model = fit(GradientBoostingClassifier(n_estimators=5, random_state=0), y)
    scores = score(model, rides, labels={"classes": {classes[0]: "First"}})
    probabilities = scores[[f"probability_{name}" for name in classes]]
    assert scores["prediction"].tolist() == model.predict(rides).tolist()
    assert scores["action"].tolist() == scores["prediction"].replace(classes[0], "First").tolist()
    assert_allclose(probabilities, model.predict_proba(rides))
    starts = probabilities.max(axis=1) - effects(scores).sum(axis=1)
    assert starts.groupby(scores["prediction"]).std().max() < 1e-9


def test_each_target_has_its_own_reasons(rides):
    X = rides[["temp", "hour"]]
    model = RandomForestRegressor(5, max_depth=4, random_state=0).fit(X, X * [1, -1])
    scores = score(model, X, reasons=1)
    assert_allclose(scores[["prediction_y0", "prediction_y1"]], model.predict(X))
    assert [scores[f"reason_1_{target}"].mode()[0] for target in ("y0", "y1")] == ["temp", "hour"]


def test_a_feature_without_effect_is_no_reason(rides):
    X = rides[["temp", "hour"]]
    scores = score(DecisionTreeRegressor(max_depth=1).fit(X, X["hour"]), X, reasons=5)
    assert set(scores["reason_1"]) == {"hour"}
    assert scores.filter(like="reason_2").isna().all(axis=None)
    assert "reason_3" not in scores


@pytest.mark.parametrize("estimated", [False, True])
def test_results_do_not_depend_on_the_blocks(fit, boosting, rides, monkeypatch, estimated):
    model = boosting
    if estimated:
        model = fit(by_estimate(DecisionTreeClassifier(max_depth=3, random_state=0)), rides["high"])
    options = {"shap": True, "background": rides[250:] if estimated else None}
    whole = score(model, rides[:40], **options)
    monkeypatch.setattr(scorer, "BLOCK_VALUES", 30 * 13)
    assert_frame_equal(score(model, rides[:40], **options), whole, atol=1e-12)
    assert_allclose(whole["prediction"], model.predict_proba(rides[:40])[:, 1])


def test_index_ids_and_labels(boosting, rides):
    rows = rides.set_axis([7] * 300).assign(action="call", member=pd.array([None, 2**60] * 150, dtype="Int64"))
    labels = {"action": {"en": "act", "es": "actuar"}, "weather": {"name": "tiempo", "values": {"rain": "lluvia"}}}
    scores = score(boosting, rows, ids=["Member", "action", "hour"], labels=labels, lang="es")
    assert scores.index.equals(rows.index)
    assert scores.columns[:4].tolist() == ["member", "action.1", "hour", "prediction"]
    assert scores["member"].equals(rows["member"])
    assert set(scores["action"]) == {"actuar", "no action"}
    assert set(scores["reason_2_value"][scores["reason_2"] == "tiempo"]) == {"clear", "lluvia", "=snow"}
    with pytest.raises(InputError, match="Did you mean 'code'"):
        score(boosting, rides, ids="cod")


def test_a_model_without_names_takes_what_is_not_an_id(rides, tmp_path):
    X = rides[["temp", "hour"]].to_numpy()
    model = DecisionTreeRegressor(max_depth=3).fit(X, rides["high"])
    rides[["code", "temp", "hour"]].to_csv(tmp_path / "rows.csv", index=False)
    assert score(model, X)["prediction"].tolist() == model.predict(X).tolist()
    scores = score(model, tmp_path / "rows.csv", ids="code")
    assert scores["prediction"].tolist() == model.predict(X).tolist()
    assert scores["code"].equals(rides["code"])


def test_an_explainer_scores_at_its_own_threshold(boosting, rides):
    ex = Explainer(boosting, rides[:150], "high", validation=rides[150:], costs=Costs(miss=9, false_alarm=1))
    assert ex.score()["flagged"].tolist() == ex.flagged.tolist()
    assert_allclose(ex.score(shap=True)[[f"shap_{name}" for name in ex.features]], ex.shap().values)
    assert ex.score(rides)["flagged"].tolist() == (boosting.predict_proba(rides)[:, 1] >= ex.threshold).tolist()
    with pytest.raises(InputError, match="Did you mean 'reasons'"):
        ex.score(reason=1)


def test_reasons_that_do_not_add_up_are_never_given(boosting, rides, monkeypatch):
    def stretched(bound, frame, background, honest=scorer.shap):
        result = honest(bound, frame, background=background)
        return replace(result, _raw=(result._raw[0] * 1.01, result._raw[1]))

    monkeypatch.setattr(scorer, "shap", stretched)
    with pytest.raises(ModelError, match="do not add up"):
        score(boosting, rides)
