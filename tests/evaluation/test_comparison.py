import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Costs, Explainer, InputError, compare
from tests.samples import FEATURES, explainer, fitted, pdf_pages, splits

COSTS = Costs(miss=3, false_alarm=1)


def trained(model, features=FEATURES, **options):
    train, _, test = splits()
    return Explainer(model.fit(train[features], train["busy"]), test, "busy", **options)


def test_a_clearly_better_model_wins_at_its_own_threshold():
    stump = trained(DecisionTreeClassifier(max_depth=1), ["price"], costs=COSTS, threshold=0.4, random_state=5)
    boosting = explainer(costs=COSTS)
    result = compare({"Stump": stump, "Boosting": boosting})
    assert result.winner == "Boosting"
    assert result.frame()["threshold"].to_dict() == {"Stump": 0.4, "Boosting": 0.25}
    gap = result.differences().set_index("metric").loc["cost_per_100"]
    costs = [ex.performance().metrics["cost_per_100"] for ex in (stump, boosting)]
    assert gap["difference"] == pytest.approx(costs[0] - costs[1])
    assert result.differences().set_index("metric")["better"]["auc"] == "Boosting"
    assert "Boosting is clearly better" in pdf_pages(result.report().pdf())[0]


def test_near_twins_have_no_clear_winner_and_a_narrow_paired_interval():
    twins = {
        str(n): trained(GradientBoostingClassifier(n_estimators=n, random_state=0), random_state=n) for n in (70, 72)
    }
    result = compare(twins)
    gap = result.differences().set_index("metric").loc["log_loss"]
    alone = twins["70"].performance().intervals["log_loss"]
    assert result.winner is None
    assert gap["high"] - gap["low"] < (alone.high - alone.low) / 10
    assert "No hay un ganador claro" in result.report(lang="es").html()


def test_a_model_judged_on_its_training_rows_cannot_win():
    test = splits()[2]
    memoriser = Explainer(DecisionTreeClassifier().fit(test[FEATURES], test["busy"]), test, "busy")
    result = compare({"Memoriser": memoriser, "Boosting": explainer()})
    assert (result.ranking[0], result.winner) == ("Memoriser", None)
    assert "No winner can be named" in result.report().text()


def test_named_groups_hold_whatever_the_order():
    models = {"A": explainer(), "B": trained(DecisionTreeClassifier(max_depth=1), groups="level", random_state=3)}
    forward, backward = compare(models), compare(dict(reversed(models.items())))
    assert forward.differences().equals(backward.differences())
    assert forward.winner is None


@pytest.mark.parametrize("kind", ["regression", "multiclass"])
def test_other_tasks_compare_too(kind):
    report = compare({"A": explainer(kind), "B": explainer(kind)}).report()
    assert report.to_dict()["summary"]["winner"] is None
    assert report.html().count('class="drawing wide"') == 4


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: Explainer(fitted("boosting")[0], splits()[1], "busy"), "different rows"),
        (lambda: Explainer(fitted("boosting")[0], splits()[2][::-1], "busy"), "different rows"),
        (lambda: explainer(costs=COSTS), "different costs"),
        (lambda: explainer(positive=0), "different things"),
        (lambda: explainer("regression"), "different things"),
        (lambda: fitted("boosting")[0], "named explainers"),
    ],
)
def test_unlike_things_are_not_compared(other, message):
    with pytest.raises(InputError, match=message):
        compare({"A": explainer(), "B": other()})


def test_models_are_compared_on_a_loss_that_they_share():
    train, _, test = splits()

    def trained_with(loss, quantile=None):
        model = HistGradientBoostingRegressor(loss=loss, quantile=quantile, max_iter=5)
        return Explainer(model.fit(train[FEATURES], train["sales"].clip(1)), test, test["sales"].clip(1))

    counts, mean, high = trained_with("poisson"), trained_with("squared_error"), trained_with("quantile", 0.9)
    assert compare({"A": counts, "B": mean}).changes().metric == "rmse"
    assert compare({"A": counts, "B": counts}).changes().metric == "poisson_deviance"
    assert "R²" not in compare({"A": high, "B": high}).report().text()
    with pytest.raises(InputError, match="different quantiles"):
        compare({"A": mean, "B": high})


def test_a_small_sure_gap_is_slight_and_no_gap_is_alike():
    random = np.random.default_rng(0)
    X, y = pd.DataFrame({"x": random.normal(size=20_000)}), random.normal(size=20_000)
    exact, off = (Explainer(DecisionTreeRegressor().fit(X[:9] + 1, np.full(9, level)), X, y) for level in (0, 0.12))
    assert (
        "Exact is better than the other model, but only slightly" in compare({"Off": off, "Exact": exact})._repr_html_()
    )
    assert "about equally well" in compare({"A": exact, "B": exact})._repr_html_()
