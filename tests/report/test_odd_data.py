"""Whole reports on odd data and on every kind of model."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.metrics import brier_score_loss, mean_absolute_error
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from explain import Explainer
from tests import zoo
from tests.samples import visible_text

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def read(report):
    """The report's data, once its page is known to hold no stray value."""
    text = visible_text(report.html())
    assert (
        re.findall(
            r"\b(?:nan|inf|None(?! of)|NaT)\b|−0(?:[.,]0*)?(?![\d.,])|\d[.,]\d*(?:0000000|9999999)\d+|\{\w+\}",
            re.sub(r"\w+=\S+", "", text),
        )
        == []
    )
    return json.loads(report.json())


ODDITIES = {
    "constant column": lambda X, random: X.assign(b=7.0),
    "all-missing column": lambda X, random: X.assign(b=np.nan),
    "infinities": lambda X, random: X.assign(a=X["a"].mask(random.random(len(X)) < 0.1, np.inf * np.sign(X["a"]))),
    "missing values": lambda X, random: X.mask(random.random(X.shape) < 0.3),
    "duplicate labels": lambda X, random: X.set_axis(random.integers(0, 5, len(X))),
    "duplicate unused columns": lambda X, random: pd.concat(
        [X, X[["a", "a"]].set_axis(["day", "day"], axis=1)], axis=1
    ),
    "two-level index": lambda X, random: X.set_index([X.index // 7, X.index % 7]),
    "huge values": lambda X, random: X.assign(a=X["a"] * 1e18),
    "tiny values": lambda X, random: X.assign(a=X["a"] * 1e-12),
    "one row": lambda X, random: X.head(1),
    "seven rows": lambda X, random: X.head(7),
    "equal rows": lambda X, random: X.iloc[[0] * 30],
}


@pytest.mark.parametrize("seed", range(2 * len(ODDITIES)))
def test_odd_data_gets_a_right_report(seed):
    """Each oddity comes up once alone and once with another, on a task that the seed picks."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(500, 2)), columns=["a", "b"]).assign(hour=random.integers(0, 24, 500))
    signal = X["a"] + X["b"] + (X["hour"] > 11)
    is_regression = random.random() < 0.5
    model = (HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier)(max_iter=8)
    model.fit(X, signal if is_regression else signal > 0.5)
    odd, names = X[:200], list(ODDITIES)
    for name in [*random.choice(names[:5], seed // len(names)), names[seed % len(names)]]:
        odd = ODDITIES[name](odd, random)
    y = random.normal(size=len(odd)) if is_regression else random.random(len(odd)) < 0.4
    train = (X, signal if is_regression else signal > 0.5) if random.random() < 0.5 else None
    metrics = read(Explainer(model, odd, y, train=train).report(lang=random.choice(["en", "es"])))["performance"][
        "metrics"
    ]
    if is_regression:
        assert metrics["mae"] == pytest.approx(mean_absolute_error(y, model.predict(odd[X.columns])))
    else:
        assert metrics["brier"] == pytest.approx(np.mean((model.predict_proba(odd[X.columns])[:, 1] - y) ** 2))


def test_one_class_only_gives_what_can_be_had():
    X = np.random.default_rng(0).normal(size=(400, 3))
    model = RandomForestClassifier(5, random_state=0).fit(X, X[:, 0] > 0)
    data = read(Explainer(model, X[X[:, 0] < 0], np.zeros((X[:, 0] < 0).sum(), bool)).report())
    assert data["performance"]["metrics"]["sensitivity"] is data["performance"]["metrics"]["auc"] is None
    assert any("never occurs" in finding["message"] for finding in data["checks"])


@pytest.mark.parametrize("library", ["scikit-learn", "xgboost", "lightgbm", "catboost"])
def test_a_quantile_is_judged_by_the_outcomes_below_it(library):
    model = {
        "scikit-learn": HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=30, max_depth=2),
        "xgboost": XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9], n_estimators=30, max_depth=2),
        "lightgbm": LGBMRegressor(objective="quantile", n_estimators=30, max_depth=2, verbose=-1),
        "catboost": CatBoostRegressor(
            30, loss_function="MultiQuantile:alpha=0.1,0.9", verbose=0, allow_writing_files=False
        ),
    }[library]
    X = np.random.default_rng(0).normal(size=(2000, 2))
    y = X[:, 0] + np.random.default_rng(1).normal(size=2000)
    model.fit(X[:1000], y[:1000])
    data = read(Explainer(model, X[1000:], y[1000:]).report(sections=["summary"]))
    below = np.mean(y[1000:] <= model.predict(X[1000:]).reshape(1000, -1)[:, -1])
    assert f"{below:.0%} of the outcomes" in data["summary"]["sentences"][0]
    assert data["checks"] == []


def test_a_one_leaf_model_relies_on_nothing():
    X = np.random.default_rng(0).normal(size=(200, 2))
    data = read(Explainer(DecisionTreeRegressor(min_samples_split=999).fit(X, X[:, 0]), X + 0.1, X[:, 1]).report())
    assert any("same prediction" in sentence for sentence in data["summary"]["sentences"])
    assert "no-better-than-baseline" in [finding["code"] for finding in data["checks"]]


def test_a_sample_keeps_a_rare_class_and_says_so():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(240_000, 3)), columns=["a", "b", "c"])
    y = (X["a"] > 2.8) & (random.random(len(X)) < 0.4)
    model = HistGradientBoostingClassifier(max_iter=15, max_depth=3, l2_regularization=5).fit(X[::2], y[::2])
    ex = Explainer(model, X[1::2], y[1::2])
    report = ex.report()
    data = read(report)
    assert data["performance"]["metrics"]["brier"] == pytest.approx(
        brier_score_loss(y[1::2], model.predict_proba(X[1::2])[:, 1])
    )
    assert sum(row["n"] for row in data["errors"]["values"]) == 120_000
    assert "keeps rare classes" in report.html()
    on_all_rows = ex.permutation_importance(n_repeats=3).frame()["importance"]["a"]
    assert data["importance"]["permutation"][0]["importance"] == pytest.approx(on_all_rows, rel=0.1)


@pytest.mark.parametrize("name", zoo.NAMES)
def test_every_kind_of_model_gets_a_report(name):
    model, X, y = zoo.case(name)
    ex = Explainer(model, X, y)
    report = ex.report()
    data = report.to_dict()
    assert {"summary", "importance", "rules", "cases", "appendix"} <= set(data)
    assert ({"performance", "errors"} <= set(data)) == (name != "lightgbm-softplus")
    text = " ".join(report.text().split())
    is_hedged = "are estimates" in text or "only approximate the SHAP values" in text
    assert data["importance"]["shap_exact"] == data["model"]["exact"] != is_hedged
    case = data["cases"]["cases"][0]
    assert case["start"] + sum(case["contributions"].values()) == pytest.approx(case["prediction"], rel=1e-4, abs=1e-5)
    # Drawing takes most of the time and depends little on the model.
    if zoo.NAMES.index(name) % 8 == 0:
        read(report)
