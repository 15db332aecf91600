import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier

from explain import Costs, Explainer, InputError
from tests.samples import FEATURES, explainer, fitted, shop, splits

COSTS = Costs(miss=3, false_alarm=1)


def probabilities(rows, kind="boosting"):
    return fitted(kind)[0].predict_proba(rows[FEATURES])[:, 1]


def cost_at(threshold, rows):
    flagged = probabilities(rows) >= threshold
    return 3 * (~flagged & (rows["busy"] == 1)).sum() + (flagged & (rows["busy"] == 0)).sum()


def test_binary_metrics_equal_scikit_learns_at_the_threshold_in_force():
    test, ex = splits()[2], explainer(costs=COSTS, threshold=0.3)
    y, p = test["busy"], probabilities(test)
    assert dict(ex.performance().metrics) == pytest.approx(
        {
            "log_loss": metrics.log_loss(y, p),
            "brier": metrics.brier_score_loss(y, p),
            "auc": metrics.roc_auc_score(y, p),
            "gini": 2 * metrics.roc_auc_score(y, p) - 1,
            "average_precision": metrics.average_precision_score(y, p),
            "ks": ks_2samp(p[y == 1], p[y == 0]).statistic,
            "sensitivity": metrics.recall_score(y, p >= 0.3),
            "specificity": metrics.recall_score(y, p >= 0.3, pos_label=0),
            "precision": metrics.precision_score(y, p >= 0.3),
            "cost_per_100": 100 * cost_at(0.3, test) / len(test),
        }
    )
    assert (ex.performance().confusion.to_numpy() == metrics.confusion_matrix(y, p >= 0.3)).all()
    assert (ex.flagged == (p >= 0.3)).all()


def test_multiclass_and_regression_metrics_equal_scikit_learns():
    test = splits()[2]
    model = fitted("multiclass")[0]
    p, decided = model.predict_proba(test[FEATURES]), model.predict(test[FEATURES])
    own = p[np.arange(len(p)), np.searchsorted(model.classes_, test["level"])]
    assert dict(explainer("multiclass").performance().metrics) == pytest.approx(
        {
            "log_loss": -np.log(own.clip(1e-6, 1 - 1e-6)).mean(),
            "accuracy": metrics.accuracy_score(test["level"], decided),
            "balanced_accuracy": metrics.balanced_accuracy_score(test["level"], decided),
        }
    )
    predicted = fitted("regression")[0].predict(test[FEATURES])
    assert dict(explainer("regression").performance().metrics) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(test["sales"], predicted),
            "mae": metrics.mean_absolute_error(test["sales"], predicted),
            "r2": metrics.r2_score(test["sales"], predicted),
            "bias": (predicted - test["sales"]).mean(),
        }
    )
    assert explainer("multiclass").threshold is explainer("regression").flagged is None


def test_copies_within_a_group_do_not_narrow_the_interval():
    model, rows = fitted("boosting")[0], splits()[2].head(240).assign(case=range(240))
    copies = rows.loc[rows.index.repeat(9)]

    def width(data, groups):
        interval = Explainer(model, data, "busy", groups=groups).performance().intervals["brier"]
        return interval.high - interval.low

    assert width(copies, "case") == pytest.approx(width(rows, False), rel=0.1)
    assert width(copies, False) == pytest.approx(width(rows, False) / 3, rel=0.2)


def test_intervals_cover_the_true_figure_about_95_times_in_100():
    model = fitted("boosting")[0]
    truth = Explainer(model, shop(4000, 99), "busy").performance().metrics
    runs = [Explainer(model, shop(20, 100 + seed), "busy").performance().intervals for seed in range(80)]
    for name in ("auc", "sensitivity", "log_loss"):
        assert np.mean([run[name].low <= truth[name] <= run[name].high for run in runs]) >= 0.88


def test_the_threshold_is_the_cheapest_on_validation():
    validation = splits()[1]
    threshold = explainer(costs=COSTS, validation=(validation, validation["busy"])).threshold
    assert cost_at(threshold, validation) == min(cost_at(each, validation) for each in probabilities(validation))


@pytest.mark.parametrize("reused", [0, 2], ids=["training rows", "judged rows"])
def test_reused_rows_cannot_choose_the_threshold(reused):
    rows = splits()[reused].sample(frac=0.5, random_state=0).reset_index(drop=True)
    ex = explainer(costs=COSTS, validation=(rows, rows["busy"]))
    assert ex.threshold == 0.25
    assert "could not choose it" in " ".join(ex.report(sections=["summary"]).text().split())


def test_rows_that_only_look_alike_may_choose_the_threshold():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 3, (3000, 2)), columns=["a", "b"])
    y = pd.Series(random.random(3000) < (X["a"] + X["b"] + 1) / 8)
    train, validation, test = ((X[i::3].reset_index(drop=True), y[i::3].to_numpy()) for i in range(3))
    ex = Explainer(DecisionTreeClassifier().fit(*train), *test, train=train, validation=validation, costs=COSTS)
    assert ex.report(sections=[]).to_dict()["threshold"]["source"] == "validation"


def test_the_order_of_threshold_sources():
    train, validation, test = splits()
    tuned = FixedThresholdClassifier(DecisionTreeClassifier(max_depth=3), threshold=0.7)
    weighted = DecisionTreeClassifier(max_depth=3, class_weight="balanced")
    for model in (tuned, weighted):
        model.fit(train[FEATURES], train["busy"])
    assert explainer().threshold == 0.5
    assert explainer(validation=(validation, validation["busy"])).threshold == 0.5
    assert explainer(costs=COSTS).threshold == 0.25
    assert explainer(costs=COSTS, threshold=0.9, validation=(validation, validation["busy"])).threshold == 0.9
    assert Explainer(tuned, test, costs=COSTS).threshold == 0.7
    assert (Explainer(tuned, test, positive=0).flagged == (tuned.predict(test[FEATURES]) == 0)).all()
    assert Explainer(weighted, test, costs=COSTS).threshold == 0.5


@pytest.mark.parametrize(
    ("names", "positive"),
    [(("no", "sí"), "sí"), (("Yes", "No"), "Yes"), ((False, True), True), (("baja", "alta"), "alta"), ((1, 2), 2)],
)
def test_the_positive_class_is_the_yes_or_else_the_rarer(names, positive):
    train, _, test = splits()
    model = DecisionTreeClassifier(max_depth=3).fit(train[FEATURES], np.array(names)[train["busy"]])
    ex = Explainer(model, test, np.array(names)[test["busy"]])
    own = model.predict_proba(test[FEATURES])[:, list(model.classes_).index(positive)]
    assert (ex.flagged == (own >= 0.5)).all()
    assert ex.shap().output == pytest.approx(own)


@pytest.mark.parametrize(("n_trees", "miss"), [(10, 4), (10, 9), (9, 2)])
def test_the_first_class_is_flagged_exactly_at_the_threshold(n_trees, miss):
    train, _, test = splits()
    model = RandomForestClassifier(n_trees, random_state=0).fit(train[FEATURES], train["busy"])
    ex = Explainer(model, test, positive=0, costs=Costs(miss=miss))
    own = model.predict_proba(test[FEATURES])[:, 0]
    assert (own == ex.threshold).any()
    assert (ex.flagged == (own >= ex.threshold)).all()


def test_costs_never_guess_the_positive_class():
    train, _, test = splits()
    model = DecisionTreeClassifier(max_depth=3).fit(train[FEATURES], np.array(["baja", "alta"])[train["busy"]])
    for options in ({"costs": COSTS}, {"threshold": 0.3}):
        with pytest.raises(InputError, match="positive="):
            Explainer(model, test, **options)
    with pytest.raises(InputError, match="positive="):
        explainer("multiclass", costs=COSTS)


def test_one_class_against_the_rest():
    test, model = splits()[2], fitted("multiclass")[0]
    own = model.predict_proba(test[FEATURES])[:, list(model.classes_).index("high")]
    ex = explainer("multiclass", positive="high", costs=COSTS)
    assert ex.performance().metrics["auc"] == pytest.approx(metrics.roc_auc_score(test["level"] == "high", own))
    assert ex.shap().output == pytest.approx(own)


@pytest.mark.parametrize("forest", [RandomForestClassifier, RandomForestRegressor])
def test_a_forest_on_its_training_rows_is_judged_out_of_bag(forest):
    rows = shop(25)
    model = forest(40, oob_score=True, random_state=0).fit(rows[FEATURES], rows["busy"])
    ex = Explainer(model, rows, "busy")
    scores = model.oob_prediction_ if forest is RandomForestRegressor else model.oob_decision_function_[:, 1]
    figures = ex.performance().metrics
    squared = figures["brier"] if "brier" in figures else figures["rmse"] ** 2
    assert squared == pytest.approx(np.mean((scores - rows["busy"]) ** 2))
    assert ex.errors("hour").frame()["predicted"].to_numpy() == pytest.approx(scores.reshape(-1, 24).mean(axis=0))
    noise, load = (ex.permutation_importance().frame().loc[name] for name in ("noise", "load"))
    assert noise["low"] < 0 < load["low"]
    assert not Explainer(model, rows[::-1], "busy").performance().out_of_bag


@pytest.mark.parametrize("weighting", ["balanced", "balanced_subsample", "heavy rows", "three trees"])
def test_out_of_bag_never_drops_the_rows_that_nearly_every_tree_saw(weighting):
    rows = shop(60).assign(rare=lambda rows: rows["load"] > 1.7)
    model = RandomForestClassifier(3 if weighting == "three trees" else 40, random_state=0)
    model.set_params(class_weight=weighting if "balanced" in weighting else None)
    model.fit(rows[FEATURES], rows["rare"], sample_weight=1 + 40 * rows["rare"] if weighting == "heavy rows" else None)
    ex = Explainer(model, rows, "rare")
    assert ex.performance().confusion.sum(axis=1).tolist() == rows["rare"].value_counts().tolist()
    (finding,) = [finding for finding in ex.checks() if finding.code == "evaluated-on-training-rows"]
    assert finding.severity == ("note" if ex.performance().out_of_bag else "serious")


def test_rows_without_an_outcome_are_explained_and_counted_but_not_judged():
    test, model = splits()[2], fitted("boosting")[0]
    y = test["busy"].where(np.arange(len(test)) >= 7)
    ex = Explainer(model, test, y)
    assert ex.performance().metrics == Explainer(model, test[7:], y[7:]).performance().metrics
    assert len(ex.shap().values) == len(test)
    assert "7 rows have no outcome" in " ".join(ex.report(sections=["summary"]).text().split())
