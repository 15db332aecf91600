"""What a report asks of a model that has learnt its rows by heart gives no outcome back."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from explain import Explainer


def salaries(columns):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(20, 60, (300, 3)), columns=["age", "tenure", "rating"])[columns]
    return X, 1000 * X["age"] + random.normal(0, 4000, 300)


@pytest.mark.parametrize("columns", [["age"], ["age", "tenure", "rating"]], ids=["one feature", "three"])
@pytest.mark.parametrize("model", [DecisionTreeRegressor(), RandomForestRegressor(3), ExtraTreesRegressor(5)], ids=repr)
def test_no_figure_is_a_training_outcome(model, columns):
    X, y = salaries(columns)
    ex = Explainer(model.set_params(random_state=0).fit(X[:200], y[:200]), X[200:], y[200:], train=(X[:200], y[:200]))
    report = ex.report(sections=["profiles", "rules", "cases"])
    figures = np.array(re.findall(r"\d{5}\.\d+", report.json()), dtype=float)
    assert np.abs(figures[:, None] - y[:200].to_numpy()).min() > 1e-4
    (case,) = report.to_dict()["cases"]["cases"]
    assert case["start"] + sum(case["contributions"].values()) == pytest.approx(case["prediction"])
    assert ex.trace(250).prediction == pytest.approx(model.predict(X.loc[[250]])[0])


def test_the_case_is_the_mean_of_the_last_branch_of_five():
    X, y = salaries(["age"])
    model = DecisionTreeRegressor().fit(X, y)
    (case,) = Explainer(model, X, y).report(sections=["cases"]).to_dict()["cases"]["cases"]
    nodes = model.decision_path(pd.DataFrame({"age": [float(case["inputs"]["age"])]})).indices
    last = nodes[model.tree_.n_node_samples[nodes] >= 5][-1]
    assert case["prediction"] == pytest.approx(model.tree_.value[last].item())


def test_a_lone_leaf_cannot_be_had_by_subtraction():
    X, y = pd.DataFrame({"grade": np.r_[np.ones(9), 2]}), np.r_[np.full(9, 100.0), 9100]
    text = Explainer(DecisionTreeRegressor().fit(X, y), X, y).report(sections=["rules"]).html()
    assert "9,100" not in text and "1,000" not in text


def test_a_case_in_a_lone_leaf_takes_the_listed_leaf_beside_it():
    """The middle grade is one row's. Its branch's mean, less the rule for the other ten, would give its pay."""
    X = pd.DataFrame({"grade": np.r_[[1] * 10, 2, [3] * 10]})
    y = np.r_[[100.0] * 10, 111, [900] * 10]
    report = Explainer(DecisionTreeRegressor().fit(X, y), X, y).report(sections=["cases"])
    (case,) = report.to_dict()["cases"]["cases"]
    assert float(case["inputs"]["grade"]) == 2
    assert case["prediction"] == pytest.approx(100)


@pytest.mark.parametrize("is_typical", [False, True], ids=["elsewhere", "the constructed case"])
def test_a_lone_leaf_below_the_drawing_cannot_be_had_by_subtracting_the_rules(is_typical):
    """Every grade has ten rows, but one has an eleventh that is paid 11,000 more. Their mean is 1,000 more."""
    grade = 15 if is_typical else 3
    X = pd.DataFrame({"grade": np.r_[np.arange(31).repeat(10), grade + 0.25]})
    y = 100_000 * np.floor(X["grade"]) + 11_000 * (X["grade"] % 1 > 0)
    model = DecisionTreeRegressor().fit(X, y)
    ex = Explainer(model, X.assign(grade=X["grade"].replace(15, 15.25)) if is_typical else X, train=(X, y))
    report = ex.report(sections=["rules", "cases"])
    text = report.html() + report.json()
    branches = model.decision_path(X[-1:]).indices
    for mean in model.tree_.value[branches].ravel()[1:]:
        assert f"{mean:,.0f}" not in text and f"{mean:.1f}" not in text
    assert f"{100_000 * grade:,}" in text
