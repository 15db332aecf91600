import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from explain import Costs, Explainer, InputError, score
from tests.samples import FEATURES, explainer, fitted, splits

TRAIN, VALIDATION, TEST = splits()


def probabilities(rows=TEST):
    return fitted("boosting")[0].predict_proba(rows[FEATURES])[:, 1]


def page_one(ex, **options):
    return " ".join(ex.report(sections=["summary"], **options).text().split())


@pytest.mark.parametrize(("capacity", "n"), [(0.1, 120), (77, 77), (1, 1), (1.0, 1200), (5000, 1200)])
def test_a_capacity_flags_the_highest_scores_whatever_the_outcomes(capacity, n):
    ex = explainer(capacity=capacity)
    highest_left = np.append(np.sort(probabilities())[::-1], -1)[n]
    assert (ex.flagged == (probabilities() > highest_left)).all()
    assert Explainer(fitted("boosting")[0], TEST, capacity=capacity).threshold == ex.threshold


def test_page_one_gives_the_reach_beside_chance_and_a_threshold_that_reads_back():
    ex = explainer(capacity=200)
    n, reached, positive = ex.flagged.sum(), TEST["busy"][ex.flagged].sum(), TEST["busy"].sum()
    assert f"reaches {reached} of the {positive} cases" in page_one(ex)
    assert f"at random would reach about {n * positive / len(TEST):.0f}." in page_one(ex)
    assert f"of {100 * ex.threshold:.9g}% or more" in page_one(ex)


@pytest.mark.parametrize("depth", [1, 3, None])
def test_tied_rows_are_left_out_together_and_the_report_says_so(depth):
    model = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(TRAIN[FEATURES], TRAIN["busy"])
    scores, ex = model.predict_proba(TEST[FEATURES])[:, 1], Explainer(model, TEST, "busy", capacity=150)
    limit = np.sort(scores)[-150]
    assert (ex.flagged == (scores > limit)).all()
    assert f"The next {(scores == limit).sum():,} cases tie" in " ".join(ex.report().text().split())


def test_a_share_is_of_the_weight_and_a_count_of_the_rows():
    weight = 1 + 5.0 * (TEST["hour"] > 15)
    assert 0.195 < np.average(explainer(capacity=0.2, sample_weight=weight).flagged, weights=weight) <= 0.2
    assert explainer(capacity=200, sample_weight=weight).threshold == explainer(capacity=200).threshold


def test_scoring_fills_the_capacity_from_all_rows(tmp_path):
    model, rows = fitted("boosting")[0], TRAIN.iloc[np.argsort(probabilities(TRAIN))]
    expected = Explainer(model, rows, capacity=100).flagged
    rows.to_parquet(tmp_path / "rows.parquet")
    assert 95 <= expected.sum() <= 100
    assert (score(model, rows, capacity=100)["flagged"] == expected).all()
    assert (explainer().score(rows, capacity=100)["flagged"] == expected).all()
    assert score(model, tmp_path / "rows.parquet", capacity=100, output=tmp_path / "s.csv").n_flagged == expected.sum()


@pytest.mark.parametrize("capacity", [0, -1, 1.5, True, "10%", np.nan])
def test_a_senseless_capacity_is_refused(capacity):
    with pytest.raises(InputError, match="Give a share"):
        explainer(capacity=capacity)


def test_lift_equals_sorting_and_cutting_and_ignores_the_order_of_ties():
    X = pd.DataFrame({"x": np.arange(1000.0)})
    y = np.random.default_rng(0).random(1000) < X["x"] / 1500
    model = DecisionTreeClassifier(min_samples_leaf=200, max_depth=2).fit(X, y)
    scores = model.predict_proba(X)[:, 1]
    shared = y.groupby(scores).transform("mean").to_numpy()[np.argsort(-scores)].reshape(10, -1).mean(axis=1)
    for order in (slice(None), slice(None, None, -1)):
        table = Explainer(model, X[order], y[order]).lift().frame()
        assert table["n"].tolist() == [100] * 10
        assert table["lift"].to_numpy() == pytest.approx(shared / y.mean())
        assert table["gain"].to_numpy() == pytest.approx(shared.cumsum() / shared.sum())
        assert table.eval("gain_low <= gain <= gain_high and lift_low < lift < lift_high").all()


def priced(rows):
    return rows.assign(amount=np.exp(rows["price"] / 3))


def cost_at(threshold, rows):
    flagged = probabilities(rows) >= threshold
    return (rows["amount"] * (~flagged & (rows["busy"] == 1)) + 5 * (flagged & (rows["busy"] == 0))).mean()


def test_costs_may_differ_by_row():
    model, test, validation = fitted("boosting")[0], priced(TEST), priced(VALIDATION)
    costs = Costs(miss="amount", false_alarm=5, unit="€")
    ex = Explainer(model, test, "busy", costs=costs, validation=validation)
    assert cost_at(ex.threshold, validation) == min(cost_at(each, validation) for each in probabilities(validation))
    assert ex.performance().metrics["cost_per_100"] == pytest.approx(100 * cost_at(ex.threshold, test))
    assert ex.baselines().frame()["value"]["never"] == pytest.approx(100 * cost_at(2, test))
    assert ex.errors("hour").frame()["cost"].sum() == pytest.approx(len(test) * cost_at(ex.threshold, test))
    missed = test.index[~ex.flagged & (test["busy"] == 1)][0]
    assert ex.trace(missed).cost == test["amount"][missed]
    assert "and a false alarm 5 €" in page_one(ex)
    assert Explainer(model, test, "busy", costs=costs).threshold == pytest.approx(5 / (5 + test["amount"].mean()))
    with pytest.raises(InputError, match="from batch to batch"):
        score(model, test, costs=costs)
    assert (score(model, test, costs=costs, validation=(validation, "busy"))["flagged"] == ex.flagged).all()


def test_amounts_given_as_values_stay_out_of_the_report():
    ex = explainer(costs=Costs(miss=priced(TEST)["amount"].to_numpy(), false_alarm=5), threshold=0.3)
    assert ex.performance().metrics["cost_per_100"] == pytest.approx(100 * cost_at(0.3, priced(TEST)))
    assert ex.report(sections=["summary"]).to_dict()["costs"]["miss"] == "one value per row"


def test_the_baselines_keep_to_the_capacity():
    ex, rate = explainer(capacity=100, costs=Costs(miss=3)), TEST["busy"].mean()
    share, figures = ex.flagged.mean(), ex.baselines().frame()["value"]
    assert list(figures.index) == ["model", "never", "random", "table"]
    assert figures["random"] == pytest.approx(100 * (3 * rate * (1 - share) + (1 - rate) * share))
    assert 100 * 3 * (rate - share) <= figures["table"] < figures["random"]


def test_no_step_of_the_cost_curve_gives_away_one_rows_amount():
    test = priced(TEST)
    ex = Explainer(fitted("boosting")[0], test, "busy", costs=Costs(miss="amount", false_alarm=5))
    curve = pd.DataFrame(
        ex.report(sections=["performance"]).to_dict()["performance"]["tables"]["cost_by_threshold"]["rows"]
    )
    steps = (curve["misses"].diff().dropna() * len(test) / 100).round()
    assert len(curve) > 15
    assert not steps.between(1, 4).any()
    assert curve["cost"].tolist() == pytest.approx([100 * cost_at(each, test) for each in curve["threshold"]])
