import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks.conclusions.intervals import amounts
from explain import Explainer
from tests.samples import visible_text

SMALL = {"max_iter": 40, "max_depth": 2, "random_state": 0}


def columns(n, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(n, 2)), columns=["a", "b"]), random


def found(explainer):
    return {finding.code: finding for finding in explainer.checks()}


@pytest.mark.parametrize("training", ["plain", "weighted", "resampled"])
def test_a_model_that_ranks_a_rare_class_well_is_not_condemned(training):
    X, random = columns(9000)
    y = random.random(9000) < expit(1.2 * X["a"] + 0.8 * X["b"] - 4.5)
    kept = np.arange(6000)
    if training == "resampled":
        kept = np.r_[kept[~y[:6000]], random.choice(kept[y[:6000]], (~y[:6000]).sum())]
    model = HistGradientBoostingClassifier(class_weight="balanced" if training == "weighted" else None, **SMALL)
    train = X.iloc[kept], y.iloc[kept]
    findings = found(Explainer(model.fit(*train), X[6000:], y[6000:], train=train))
    assert "only the threshold" in findings["no-better-than-baseline"].text()
    assert "overfit" not in findings
    assert all(
        findings[code].severity == "warning" for code in {"no-better-than-baseline", "miscalibrated"} & set(findings)
    )
    assert training == "plain" or "class weights or resampling" in findings["miscalibrated"].text()


def test_a_level_that_is_far_off_is_serious_and_may_be_a_missing_offset():
    finding = found(amounts(1, "claims", 4000, 0.3))["miscalibrated"]
    assert finding.severity == "serious"
    assert all("offset" in finding.text(lang=lang) for lang in ("en", "es"))


@pytest.mark.parametrize(("loss", "level"), [("quantile", 0.9), ("absolute_error", None)])
def test_a_quantile_is_judged_by_the_share_below_it(loss, level):
    X, random = columns(9000)
    y = X["a"] / 4 + random.lognormal(size=9000)
    model = HistGradientBoostingRegressor(loss=loss, quantile=level, **SMALL).fit(X[:8000], y[:8000])
    sound, shifted = (Explainer(model, X[8000:], y[8000:] + shift) for shift in (0, 2))
    assert "miscalibrated" not in found(sound)
    assert "shows no clear gap" in sound.performance()._repr_html_()
    below = np.mean(y[8000:] + 2 < model.predict(X[8000:]))
    assert found(shifted)["miscalibrated"].evidence["observed"] == pytest.approx(below)
    assert f"{level or 0.5:.0%} of the outcomes" in found(shifted)["miscalibrated"].text()


def test_a_negative_r2_is_shown_and_a_shifted_level_is_not_overfitting():
    X, random = columns(2000)
    y = X["a"] + random.normal(size=2000)
    train = X[:1000], y[:1000]
    shifted = Explainer(HistGradientBoostingRegressor(**SMALL).fit(*train), X[1000:], y[1000:] + 3, train=train)
    assert "overfit" not in found(shifted)
    r2 = f"{shifted.performance().metrics['r2']:.2f}".replace("-", "−")
    assert r2.startswith("−") and r2 in visible_text(shifted.report(sections=["performance"]).html())
    train = X[:1000], (y - X["a"])[:1000]
    memoriser = Explainer(DecisionTreeRegressor().fit(*train), X[1000:], (y - X["a"])[1000:], train=train)
    assert f"R² is −{-memoriser.performance().metrics['r2']:.2f}" in found(memoriser)["overfit"].text()


def test_a_flawless_model_of_claims_is_not_condemned():
    texts = [finding.text() for seed in range(4) for finding in amounts(seed, "claims", 3000).checks()]
    assert texts and not any("Do not rely" in text for text in texts)


@pytest.mark.parametrize(("n_features", "is_claimed"), [(1, False), (4, True)])
def test_a_passed_check_names_the_table_only_if_the_model_beat_it(n_features, is_claimed):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 3, (4000, 4))).add_prefix("x")
    y = X.iloc[:, :n_features].sum(axis=1) + random.normal(size=len(X))
    model = DecisionTreeRegressor(max_leaf_nodes=3**n_features, random_state=0).fit(X[:3000], y[:3000])
    text = Explainer(model, X[3000:], y[3000:]).report(sections=["appendix"]).html()
    assert "doing no better than a fixed answer" in text
    assert ("a fixed answer or a look-up table" in text) == is_claimed
