import numpy as np
import pytest
from sklearn import metrics
from sklearn.metrics import make_scorer
from sklearn.tree import DecisionTreeClassifier

from explain import Explainer, InputError, compare
from tests.samples import FEATURES, explainer, fitted, shop, splits

TRAIN, _, TEST = splits()
F2 = make_scorer(metrics.fbeta_score, beta=2)


def test_scorers_see_the_threshold_in_force_the_weights_and_the_users_columns():
    def takings(estimator, X, y, sample_weight):
        return np.average(X["price"] * y * estimator.predict(X), weights=sample_weight)

    weight, y, p = 1 + TEST["hour"], TEST["busy"], fitted("boosting")[0].predict_proba(TEST[FEATURES])[:, 1]
    ex = explainer(threshold=0.3, sample_weight=weight, metrics={"f2": F2, "takings": takings, "ranking": "roc_auc"})
    result = ex.performance()
    assert result.metrics["f2"] == pytest.approx(metrics.fbeta_score(y, p >= 0.3, beta=2, sample_weight=weight))
    assert result.metrics["takings"] == pytest.approx(np.average(TEST["price"] * y * (p >= 0.3), weights=weight))
    assert result.frame().loc["ranking"].to_numpy() == pytest.approx(result.frame().loc["auc"].to_numpy(), abs=0.015)
    assert "takings" in ex.report(sections=["performance"], lang="es").html()


@pytest.mark.parametrize("positive", ["busy", "calm"])
def test_a_scorer_is_about_the_positive_class_unless_it_names_its_own(positive):
    names = np.array(["calm", "busy"])
    model = DecisionTreeClassifier(max_depth=3).fit(TRAIN[FEATURES], names[TRAIN["busy"]])
    scorers = {"open": "recall", "told": make_scorer(metrics.recall_score, pos_label="calm"), "loss": "neg_log_loss"}
    found = Explainer(
        model, TEST.head(200), names[TEST["busy"][:200]], positive=positive, metrics=scorers
    ).performance()
    assert found.metrics["open"] == pytest.approx(found.metrics["sensitivity"])
    assert found.metrics["told"] == pytest.approx(found.metrics["sensitivity" if positive == "calm" else "specificity"])
    assert found.metrics["loss"] == pytest.approx(-found.metrics["log_loss"], rel=1e-4)


@pytest.mark.parametrize(("kind", "name"), [("multiclass", "f1_macro"), ("regression", "explained_variance")])
def test_scorers_by_name(kind, name):
    model, target = fitted(kind)
    expected = metrics.get_scorer(name)(model, TEST[FEATURES], TEST[target])
    assert explainer(kind, metrics=[name]).performance().metrics[name] == pytest.approx(expected)


def test_on_many_rows_a_few_calls_give_the_interval():
    ex = Explainer(fitted("regression")[0], shop(1500), "sales", metrics={"mine": "neg_mean_absolute_error"})
    widths = ex.performance().frame().eval("high - low")
    assert widths["mine"] == pytest.approx(widths["mae"], rel=0.3)


def test_a_comparison_pairs_the_users_metric():
    stump = DecisionTreeClassifier(max_depth=1).fit(TRAIN[FEATURES], TRAIN["busy"])
    models = {"boosting": explainer(metrics={"f2": F2}), "stump": Explainer(stump, TEST, "busy", metrics={"f2": F2})}
    result = compare(models)
    assert result.differences().set_index("metric")["better"]["f2"] == "boosting"
    assert "f2" in result.report().text()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("f_1", "Did you mean 'f1'"),
        ([F2], "cannot be used as given"),
        ({"f1": metrics.f1_score}, "Wrap it in make_scorer"),
        ({"auc": F2}, "already a metric called 'auc'"),
        (
            {"mine": lambda estimator, X, y: estimator.predict(X.head(3))},
            "'mine' failed: it asks for predictions of other",
        ),
    ],
)
def test_a_mistaken_scorer_is_named(given, message):
    with pytest.raises(InputError, match=message):
        explainer(metrics=given).performance()
