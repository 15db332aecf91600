import re
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import permutation_importance
from sklearn.multioutput import MultiOutputRegressor

from explain import Explainer, InputError
from tests.samples import visible_text

INPUTS = ["age", "zone", "noise"]
LOSSES = {
    "poisson_deviance": ({"objective": "poisson"}, "rate", metrics.mean_poisson_deviance),
    "gamma_deviance": ({"objective": "gamma"}, "size", metrics.mean_gamma_deviance),
    "tweedie_deviance": (
        {"objective": "tweedie", "tweedie_variance_power": 1.3},
        "rate",
        partial(metrics.mean_tweedie_deviance, power=1.3),
    ),
    "pinball": ({"objective": "quantile", "alpha": 0.9}, "size", partial(metrics.mean_pinball_loss, alpha=0.9)),
}


def policies(n, seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"age": random.integers(18, 80, n), "zone": random.choice(3, n, p=[0.2, 0.6, 0.2])})
    rows["noise"], rows["exposure"] = random.normal(size=n), random.uniform(0.2, 1, n)
    rows["mean"] = np.exp(0.5 * rows["zone"] - 0.03 * rows["age"])
    rows["rate"] = random.poisson(rows["mean"] * rows["exposure"]) / rows["exposure"]
    return rows.assign(size=random.gamma(3, 100 * rows["mean"]))


TRAIN, TEST = policies(4000, 0), policies(2000, 1)


@cache
def fitted(loss):
    settings, target, _ = LOSSES[loss]
    model = LGBMRegressor(n_estimators=40, num_leaves=6, verbose=-1, n_jobs=1, **settings)
    return model.fit(TRAIN[INPUTS], TRAIN[target], sample_weight=TRAIN["exposure"]), target


def explained(loss, rows=TEST, **options):
    model, target = fitted(loss)
    return Explainer(model, rows.drop(columns="mean"), target, train=TRAIN, **{"sample_weight": "exposure", **options})


@pytest.mark.parametrize("loss", LOSSES)
def test_the_own_loss_judges_the_model_its_baseline_and_its_rounds(loss):
    (model, target), ex = fitted(loss), explained(loss)
    measure = partial(LOSSES[loss][2], TEST[target], sample_weight=TEST["exposure"])
    constant = np.average(TRAIN[target], weights=TRAIN["exposure"])
    if loss == "pinball":
        ordered = TRAIN.sort_values(target)
        constant = ordered[target][ordered["exposure"].cumsum() >= 0.9 * ordered["exposure"].sum()].iloc[0]
    own = measure(model.predict(TEST[INPUTS]))
    assert ex.performance().metrics[loss] == pytest.approx(own)
    assert ex.baselines().model.value == pytest.approx(own)
    assert ex.baselines().best_constant.figure.value == pytest.approx(measure(np.full(len(TEST), constant)))
    assert own * 0.95 < ex.baselines().table.figure.value < ex.baselines().best_constant.figure.value
    assert ex.diagnostics().stages["judged"].iloc[-1] == pytest.approx(own)


@pytest.mark.parametrize("loss", ["poisson_deviance", "pinball"])
def test_shuffling_is_measured_in_the_own_loss(loss):
    model, target = fitted(loss)
    scorer = metrics.make_scorer(LOSSES[loss][2], greater_is_better=False)
    theirs = permutation_importance(
        model, TEST[INPUTS], TEST[target], scoring=scorer, sample_weight=TEST["exposure"], n_repeats=20, random_state=0
    ).importances_mean
    ours = explained(loss).permutation_importance().frame()["importance"][INPUTS]
    assert ours.to_numpy() == pytest.approx(theirs, abs=0.06 * theirs.max())


def test_a_quantile_is_never_judged_by_squared_error():
    text = visible_text(explained("pinball").report().html())
    assert "Always the overall quantile" in text
    assert re.findall(r"(?i).{20}(?:squared|R²|variation (?:explained|between))", text) == []


def test_one_quantile_of_two_targets():
    model = MultiOutputRegressor(HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=10))
    model.fit(TRAIN[INPUTS], TRAIN[["size", "mean"]])
    ex = Explainer(model, TEST[INPUTS], TEST[["size", "mean"]])
    each = LOSSES["pinball"][2](TEST[["size", "mean"]], model.predict(TEST[INPUTS]), multioutput="raw_values")
    assert ex.performance().by_output["pinball"].to_numpy() == pytest.approx(each)
    assert "R²" not in ex.report(sections=["summary", "performance"]).html()


def test_outcomes_outside_the_deviance_are_judged_by_squared_error():
    ex = explained("gamma_deviance", TEST.assign(size=TEST["size"].where(TEST.index > 0, 0)))
    assert "gamma_deviance" not in ex.performance().metrics
    assert ex.baselines().model.value == pytest.approx(ex.performance().metrics["rmse"])


def test_actual_over_expected_equals_plain_sums():
    ex, weight = explained("poisson_deviance"), TEST["exposure"]
    actual, expected = weight * TEST["rate"], weight * fitted("poisson_deviance")[0].predict(TEST[INPUTS])
    figures, table = ex.performance().metrics, ex.actual_over_expected().frame()
    assert table.loc[("overall", "all"), "ratio"] == figures["actual_over_expected"]
    assert figures["actual_over_expected"] == pytest.approx(actual.sum() / expected.sum())
    assert figures["wape"] == pytest.approx((actual - expected).abs().sum() / actual.sum())
    assert figures["bias"] == pytest.approx((expected - actual).sum() / weight.sum())
    by_zone = actual.groupby(TEST["zone"]).sum() / expected.groupby(TEST["zone"]).sum()
    assert table["ratio"].xs("zone").to_numpy() == pytest.approx(by_zone.to_numpy())
    assert table["share"].xs("tenth").to_numpy() == pytest.approx(0.1, abs=0.02)
    with pytest.raises(InputError, match="never negative"):
        explained("poisson_deviance", TEST.assign(rate=TEST["rate"] - 1)).actual_over_expected()


@pytest.mark.parametrize("scale", [0.05, 1])
def test_ratios_have_intervals_that_hold_even_with_few_claims(scale):
    rows, covered = TEST.head(1000), []
    expected = fitted("poisson_deviance")[0].predict(rows[INPUTS]) * rows["exposure"]
    for seed in range(20):
        claims = np.random.default_rng(seed).poisson(scale * expected)
        table = explained("poisson_deviance", rows.assign(rate=claims / rows["exposure"])).actual_over_expected("zone")
        covered += [*table.by_tenth.eval("low <= @scale <= high")]
    # 200 intervals measure a coverage of 95% to within about 4 points.
    assert 0.9 <= np.mean(covered) <= (0.99 if scale == 1 else 1)


def test_profiles_of_a_log_link_are_multiples_of_the_commonest_value():
    ex, model = explained("poisson_deviance", by="zone"), fitted("poisson_deviance")[0]
    means = np.array([model.predict(TEST[INPUTS].assign(zone=zone)) @ TEST["exposure"] for zone in range(3)])
    assert ex.profile("zone").frame()["multiple"].to_numpy() == pytest.approx(means / means[1])
    assert f"{means[2] / means[1]:.2f}×" in ex.report(sections=["profiles"]).html()
    assert "multiple" not in explained("pinball").profile("zone").frame()
