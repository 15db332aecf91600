import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, mean_squared_error
from sklearn.model_selection import TimeSeriesSplit, cross_validate
from sklearn.tree import DecisionTreeRegressor

from explain import Costs, Explainer, InputError
from tests.samples import FEATURES, explainer, fitted, splits

TEST = splits()[2]
EVENING = TEST["hour"].between(16, 20)


def test_predictions_with_gaps_are_paired_on_the_rows_that_have_one():
    yesterday, weight = TEST["sales"].shift(24), 1 + TEST["price"]
    ex = explainer("regression", baseline=yesterday, sample_weight=weight.to_numpy(), groups=False)
    rows, found = TEST[24:], ex.baselines().practice
    sides = fitted("regression")[0].predict(rows[FEATURES]), yesterday[24:].to_numpy()
    own, other = (mean_squared_error(rows["sales"], side, sample_weight=weight[24:]) ** 0.5 for side in sides)
    figures = found.frame().loc["rmse"]
    assert figures[["model", "baseline"]].tolist() == pytest.approx([own, other])
    assert (found.verdict, found.n_left_out) == ("better", 24)
    assert ex.baselines().frame().loc["baseline", "difference"] == pytest.approx(own - other)
    picks = np.random.default_rng(0).integers(len(rows), size=(1000, len(rows)))
    drawn = [
        np.average(np.square(side - rows["sales"].to_numpy())[picks], axis=1, weights=weight[24:].to_numpy()[picks])
        for side in sides
    ]
    expected = np.quantile(drawn[0] ** 0.5 - drawn[1] ** 0.5, [0.025, 0.975])
    assert figures[["low", "high"]].tolist() == pytest.approx(expected, abs=0.2)
    assert (
        ex.report(sections=["summary"]).to_dict()["summary"]["sentences"][1].startswith("The model is clearly better")
    )


@pytest.mark.parametrize("given", [EVENING, 1 * EVENING, EVENING.map({True: "Yes", False: "no"}), 1.0 * EVENING])
def test_decisions_are_costed_as_they_stand(given):
    found = explainer(baseline=given, costs=Costs(miss=3, false_alarm=1)).baselines().practice
    cost = 3 * (TEST["busy"] > EVENING) + (TEST["busy"] < EVENING)
    assert found.figures["cost_per_100"].baseline == pytest.approx(100 * cost.mean())
    assert "auc" not in found.figures


def test_probabilities_are_compared_as_such_or_at_the_same_capacity():
    today = 0.2 + 0.4 * EVENING + 0.01 * TEST["load"]
    found = explainer(baseline=today).baselines().practice
    assert found.figures[found.metric].baseline == pytest.approx(brier_score_loss(TEST["busy"], today))
    found = explainer(baseline=today, capacity=100).baselines().practice
    assert found.figures["precision"].baseline == pytest.approx(TEST["busy"][today.nlargest(100).index].mean())


@pytest.mark.parametrize(("kind", "target"), [("boosting", "busy"), ("multiclass", "level"), ("regression", "sales")])
def test_a_model_that_loses_to_todays_practice_is_told_so_on_page_one(kind, target):
    ex = explainer(kind, baseline=target)
    assert ("no-better-than-baseline", "practice", "serious") in [(f.code, f.variant, f.severity) for f in ex.checks()]
    assert "claramente peor que la práctica" in ex.report(lang="es", sections=["summary", "performance"]).html()


def test_a_few_answers_show_no_figure():
    found = explainer("regression", baseline=TEST["sales"].where(np.arange(len(TEST)) < 2)).baselines()
    assert found.practice.verdict == "untested"
    assert found.practice.frame().isna().all(axis=None)
    assert "too little data" in found._repr_html_()


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        ("boosting", "sales", "a probability from 0 to 1"),
        ("multiclass", "busy", "one of the classes"),
        ("regression", "level", "a number"),
        ("boosting", np.full(len(TEST), np.nan), "empty in every row"),
    ],
)
def test_an_unusable_baseline_is_refused(kind, given, message):
    with pytest.raises(InputError, match=message):
        explainer(kind, baseline=given)


def test_cross_validation_that_leaves_rows_untested_keeps_each_rows_own_answer():
    tree, X = DecisionTreeRegressor(max_depth=2, random_state=0), TEST[FEATURES]
    results = cross_validate(tree, X, TEST["sales"], cv=TimeSeriesSplit(2), return_estimator=True, return_indices=True)
    ex = Explainer.from_cv(results, X, TEST["sales"], baseline=TEST["sales"] + 1, protected={"evening": EVENING})
    assert ex.baselines().practice.figures["rmse"].baseline == pytest.approx(1)
    assert ex.fairness().frame()["n"].sum() == 800
    assert ex.monotonicity().exact
