import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import mean_absolute_error, precision_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.conclusions import sign_off
from explain import Explainer, InputError
from tests.samples import explainer, splits, visible_text


def applicants(n=3000, seed=0):
    """`district` gives `sex` away and moves the risk; `band` has nothing to do with anything."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"sex": random.choice(["f", "m"], n), "band": random.choice(list("abc"), n)})
    rows["income"], rows["noise"] = random.normal(size=(2, n))
    rows["district"] = (rows["sex"] == "f") + random.normal(0, 0.4, n)
    rows["bad"] = (random.random(n) < 1 / (1 + np.exp(1 + rows["income"] - 1.5 * rows["district"]))).astype(int)
    return rows.assign(weight=random.uniform(0.2, 3, n), loss=5 + 3 * rows["district"] + random.normal(size=n))


INPUTS = ["income", "noise", "district"]
ROWS, TRAIN = applicants(), applicants(seed=1)
MODEL = DecisionTreeClassifier(max_depth=4, random_state=0).fit(TRAIN[INPUTS], TRAIN["bad"])


def judged(rows=ROWS, **options):
    return Explainer(MODEL, rows, "bad", threshold=0.45, **options)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_figures_equal_fairlearns(weight):
    metrics = pytest.importorskip("fairlearn.metrics")
    ex = judged(protected=["sex", "band"], sample_weight=weight)
    oracles = {
        "selection_rate": metrics.selection_rate,
        "sensitivity": metrics.true_positive_rate,
        "false_positive_rate": metrics.false_positive_rate,
        "precision": precision_score,
    }
    for column in ("sex", "band"):
        truth = metrics.MetricFrame(
            metrics=oracles,
            y_true=ROWS["bad"],
            y_pred=1 * (MODEL.predict_proba(ROWS[INPUTS])[:, 1] >= 0.45),
            sensitive_features=ROWS[column],
            sample_params=weight and {name: {"sample_weight": ROWS[weight]} for name in oracles},
        )
        ours, gaps = ex.fairness().frame().loc[column], ex.fairness().gaps().loc[column].loc[list(oracles)]
        np.testing.assert_allclose(ours.loc[truth.by_group.index, list(oracles)], truth.by_group)
        np.testing.assert_allclose(gaps["difference"], truth.difference())
        np.testing.assert_allclose(gaps["ratio"], truth.ratio())
        assert (gaps["difference_low"] <= gaps["difference"]).all()
        assert (gaps["ratio"] <= gaps["ratio_high"]).all()


def test_calibration_and_intervals_equal_plain_arithmetic():
    ex, women = judged(protected="sex"), (ROWS["sex"] == "f").to_numpy()
    found = ex.fairness().frame().loc["sex", "f"]
    assert found["bias"] == pytest.approx((MODEL.predict_proba(ROWS[INPUTS])[:, 1] - ROWS["bad"])[women].mean())
    wilson = binomtest(int(ex.flagged[women].sum()), int(women.sum())).proportion_ci(method="wilson")
    assert found[["selection_rate_low", "selection_rate_high"]].tolist() == pytest.approx(list(wilson), abs=1e-3)


def test_regression_gives_levels_and_errors():
    model = DecisionTreeRegressor(max_depth=3).fit(TRAIN[INPUTS], TRAIN["loss"])
    ex = Explainer(model, ROWS, "loss", protected="sex", sample_weight="weight")
    men = ROWS[ROWS["sex"] == "m"]
    predicted, weight = model.predict(men[INPUTS]), men["weight"]
    expected = [np.average(values, weights=weight) for values in (predicted, men["loss"])]
    expected.append(mean_absolute_error(men["loss"], predicted, sample_weight=weight))
    assert ex.fairness().frame().loc[("sex", "m"), ["predicted", "observed", "mae"]].tolist() == pytest.approx(expected)
    assert "the mean prediction" in next(f for f in ex.checks() if f.code == "unequal-by-group").text()


def test_the_check_and_the_stand_ins_name_only_what_was_planted():
    ex = judged(protected=["sex", "band"])
    assert [f.features for f in ex.checks() if f.code == "unequal-by-group"] == [("sex",)]
    assert {column: list(found) for column, found in ex.fairness().proxies.items()} == {"sex": ["district"], "band": []}


def test_rows_that_repeat_one_person_count_once():
    copies = ROWS.iloc[np.repeat(np.arange(300), 10)].rename_axis("person").reset_index()
    once, tenfold = judged(ROWS[:300], protected="sex"), judged(copies, protected="sex", groups="person")
    bounds = ["selection_rate_low", "selection_rate_high"]
    np.testing.assert_allclose(tenfold.fairness().frame()[bounds], once.fairness().frame()[bounds], atol=1e-3)


def test_values_serve_as_well_as_a_name_and_leave_the_users_frame_alone():
    X, expected = ROWS[[*INPUTS, "bad"]].copy(), judged(protected="sex").fairness().frame()
    for given in (ROWS["sex"], ROWS[["sex"]], {"sex": ROWS["sex"].tolist()}):
        pd.testing.assert_frame_equal(judged(X, protected=given).fairness().frame(), expected)
    assert "sex" not in X


@pytest.mark.parametrize(
    ("given", "message"),
    [("sexx", "no column 'sexx'"), ([1, 2], "one value for each"), ({"income": ROWS["sex"]}, "another column")],
)
def test_unusable_columns_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        judged(protected=given)


def test_nobodys_outcome_can_be_read_or_subtracted():
    rows, flagged = ROWS.copy(), judged().flagged
    rows.loc[rows.index[:2], "sex"] = "x"
    rows.loc[[*rows.index[flagged][5:6], *rows.index[~flagged][5:25]], "band"] = "one flagged"
    table = judged(rows, protected=["sex", "band"]).fairness().frame()
    assert table["n"].min() >= 5
    assert table.loc["sex", "n"].sum() == len(rows)
    hidden = table.loc["band"][
        table.loc["band", ["sensitivity", "false_positive_rate", "precision"]].isna().all(axis=1)
    ]
    assert "one flagged" in hidden.index
    assert (hidden["n"] * hidden["selection_rate"]).sum() >= 5


def test_two_columns_that_differ_by_one_person_do_not_give_that_person_away():
    other = ROWS["sex"].mask(ROWS.index == ROWS.index[ROWS["sex"] == "m"][0], "f")
    table = judged(protected={"sex": ROWS["sex"], "other": other}).fairness().frame()
    assert table.loc["sex", "observed"].notna().all()
    assert table.loc["other", ["observed", "bias", "precision"]].isna().all(axis=None)


def test_without_outcomes_there_are_selection_rates():
    table = Explainer(MODEL, ROWS, protected="sex").fairness().frame()
    assert table.loc[("sex", "m"), "selection_rate"] == pytest.approx(
        MODEL.predict(ROWS[INPUTS])[ROWS.sex == "m"].mean()
    )
    assert "precision" not in table


def test_too_few_rows_are_not_tested_and_never_pass():
    assert judged(ROWS[:25], protected="band").checks().skipped["unequal-by-group"] == "groups"


def test_finding_nothing_is_no_clearance_and_the_section_needs_the_option():
    sections = ["summary", "fairness", "appendix"]
    text = visible_text(judged(protected="band").report(sections=sections).html())
    assert text.count("clearance") == 3
    plain = visible_text(judged().report(sections=sections).html())
    assert not any(words in plain for words in ("groups alike", "protected", "requirement"))


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_every_task_is_worded_and_drawn(kind):
    ex = explainer(kind, protected={"late": splits()[2]["hour"] > 15, "price": splits()[2]["price"]})
    assert "¿Trata igual" in ex.report(lang="es", sections=["summary", "fairness"]).html()
    assert ex.fairness().plot().axes
    assert "clearance" in ex.fairness()._repr_html_()


@pytest.mark.parametrize(
    "claim", [c for c in sign_off.CLAIMS if c.target and "credit" not in c.scenario], ids=lambda c: c.scenario
)
def test_claims_keep_their_rates(claim):
    count = claim.count(8)
    assert count <= 1 if claim.rate == "false alarm" else count >= 6
