import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Costs, Explainer
from explain.checks.run import CODES
from tests.samples import FEATURES, explainer, fitted, shop, splits

BOOSTING = GradientBoostingClassifier(n_estimators=60, random_state=0)


def refitted(change, model=BOOSTING, features=FEATURES, **options):
    train, test = change(splits()[0]), change(splits()[2])
    model = clone(model).fit(train[features], train["busy"])
    return Explainer(model, test, "busy", train=train, **options)


def judged_on(rows):
    return Explainer(fitted("boosting")[0], rows, "busy", train=splits()[0])


def noise(rows):
    return np.random.default_rng(len(rows)).normal(size=len(rows))


def with_unseen_category():
    train, test = splits()[0].assign(site=["a", "b"] * 1440), splits()[2].assign(site=["a", "z"] * 600)
    inputs = [*FEATURES, "site"]
    model = HistGradientBoostingClassifier(max_iter=20, categorical_features=["site"]).fit(train[inputs], train["busy"])
    return Explainer(model, test, "busy", train=train)


PLANTED = {
    "outside-training-range": (lambda: judged_on(splits()[2].assign(price=lambda r: r["price"] + 4)), "price"),
    "outside-training-range, a category": (with_unseen_category, "site"),
    "drift": (lambda: judged_on(splits()[2].assign(noise=lambda r: r["noise"].abs())), "noise"),
    "related-features": (lambda: refitted(lambda r: r.assign(noise=r["load"] + noise(r) / 5)), "load"),
    "possible-leakage": (lambda: refitted(lambda r: r.assign(noise=r["busy"] + noise(r) / 5)), "noise"),
    "evaluated-on-training-rows": (lambda: judged_on(splits()[0].sample(600, random_state=0)), None),
    "evaluated-on-training-rows, untold": (
        lambda: Explainer(DecisionTreeClassifier().fit(shop()[FEATURES], shop()["busy"]), shop(), "busy"),
        None,
    ),
    "groups-shared-with-training": (lambda: refitted(lambda r: r.assign(shop=r["hour"] % 12), groups="shop"), None),
    "overfit": (lambda: refitted(lambda r: r, DecisionTreeClassifier(random_state=0)), None),
    "miscalibrated": (
        lambda: refitted(lambda r: r, RandomForestClassifier(20, min_samples_leaf=30, class_weight={0: 1, 1: 9})),
        None,
    ),
    "no-better-than-baseline": (lambda: refitted(lambda r: r.assign(busy=noise(r) > 0.5)), None),
    "requirement-not-met": (lambda: explainer(require={"auc": ">= 0.99"}), None),
    "unequal-by-group": (lambda: refitted(lambda r: r.assign(dear=r["price"] > 5), protected=["dear"]), None),
    "few-cases": (lambda: judged_on(splits()[2].head(25)), None),
    "few-cases, of one class": (lambda: judged_on(splits()[2].query("busy == 0 or day == 160")), None),
    "importance-disagrees": (lambda: judged_on(splits()[2].assign(price=9.0)), "price"),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_fault_is_found(name):
    make, feature = PLANTED[name]
    code = name.partition(",")[0]
    found = [finding for finding in make().checks() if finding.code == code]
    assert found
    assert feature is None or (feature in found[0].features and feature in found[0].text())
    assert found[0].text() != found[0].text(lang="es")


def test_every_check_has_a_planted_case():
    assert set(CODES) == {name.partition(",")[0] for name in PLANTED}


@pytest.mark.parametrize("kind", ["boosting", "forest", "regression", "multiclass"])
def test_a_clean_case_is_silent(kind):
    checks = explainer(kind).checks()
    assert [finding.text() for finding in checks] == []
    assert not checks.skipped


@pytest.mark.parametrize(
    "as_kept",
    [
        lambda train: train.astype({"load": "float32", "price": "float32"}),
        lambda train: train.astype({"hour": "category", "price": object}),
        lambda train: train.assign(level="training"),
        lambda train: pd.concat([train, train.query("busy == 1")] * 2, ignore_index=True),
    ],
    ids=["float32", "other types", "an unused column differs", "oversampled"],
)
def test_training_rows_are_recognised_however_they_were_kept(as_kept):
    train, _, test = splits()
    mixed = pd.concat([train.head(300), test.head(300)], ignore_index=True)
    checks = Explainer(fitted("boosting")[0], mixed, "busy", train=as_kept(train)).checks()
    assert [f.evidence["share"] for f in checks if f.code == "evaluated-on-training-rows"] == [0.5]


def test_checks_that_too_few_groups_prevent_are_not_called_passed():
    checks = refitted(lambda r: r.assign(shop=r["day"] % 3), DecisionTreeClassifier(), groups="shop").checks()
    assert checks.skipped["overfit"] == checks.skipped["drift"] == "groups"


def test_several_copies_of_the_answer_are_all_named():
    def leaky(rows):
        return rows.assign(load=rows["busy"] + rows["load"] / 9, noise=rows["busy"] + rows["noise"] / 9)

    checks = refitted(leaky, RandomForestClassifier(20, random_state=0)).checks()
    assert [set(f.features) for f in checks if f.code == "possible-leakage"] == [{"load", "noise"}]


@pytest.mark.parametrize("seed", [4, 5, 14, 15])
def test_honestly_strong_features_are_no_leak(seed):
    X_train, X, y_train, y = train_test_split(*load_breast_cancer(return_X_y=True), random_state=seed)
    checks = Explainer(DecisionTreeClassifier(max_depth=3, random_state=0).fit(X_train, y_train), X, y).checks()
    assert "possible-leakage" not in [finding.code for finding in checks]


def test_serious_findings_reach_page_one():
    ex = PLANTED["possible-leakage"][0]()
    serious = [finding for finding in ex.checks() if finding.severity == "serious"]
    assert serious[0].text() in ex.report(sections=["summary"]).to_dict()["summary"]["sentences"]


def test_baselines_equal_their_definitions():
    train, _, test = splits()
    table = explainer(costs=Costs(miss=3, false_alarm=1)).baselines().frame()
    assert table["value"]["never"] == pytest.approx(300 * test["busy"].mean())
    assert table["value"]["always"] == pytest.approx(100 * (1 - test["busy"].mean()))
    assert table["difference"]["never"] == pytest.approx(table["value"]["model"] - table["value"]["never"])
    assert table["high"]["never"] < 0
    mean = explainer("regression").baselines().frame()["value"]["mean"]
    assert mean == pytest.approx(np.sqrt(np.mean((test["sales"] - train["sales"].mean()) ** 2)))


def test_a_model_that_a_table_beats_is_told_so():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 6, (6000, 2)), columns=["a", "b"])
    y = (X["a"] + X["b"]) % 3 + X["a"] + X["b"] + random.normal(0, 0.1, len(X))
    model = DecisionTreeRegressor(max_depth=2).fit(X[:4000], y[:4000])
    ex = Explainer(model, X[4000:], y[4000:], train=(X[:4000], y[:4000]))
    assert ex.baselines().table.figure.value == pytest.approx(0.1, abs=0.02)
    assert [set(f.features) for f in ex.checks() if f.code == "no-better-than-baseline"] == [{"a", "b"}]
