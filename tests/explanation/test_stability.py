import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from explain import Explainer, InputError
from tests.samples import FEATURES, explainer, fitted, splits, visible_text


def drifted(kind="boosting", **options):
    train, _, test = splits()
    return Explainer(fitted(kind)[0], test.assign(load=test["load"] + 1), train=train, **options)


def test_psi_equals_its_definition():
    train, _, test = splits()
    edges = np.r_[-np.inf, train["load"].quantile(np.arange(1, 10) / 10), np.inf]
    before, after = (np.histogram(load, edges)[0] / len(load) for load in (train["load"], test["load"] + 1))
    result = drifted().stability()
    assert result.frame()["psi"]["load"] == pytest.approx(((after - before) * np.log(after / before)).sum(), rel=0.01)
    assert result.shifted == ("load",) and result.frame()["shifted"]["score"]


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_the_moves_add_up_to_the_change_in_the_mean_prediction(kind):
    result, model, (train, _, test) = drifted(kind).stability(), fitted(kind)[0], splits()
    predict = getattr(model, "predict_proba", model.predict)
    change = predict(test.assign(load=test["load"] + 1)[FEATURES]).mean(axis=0) - predict(train[FEATURES]).mean(axis=0)
    assert abs(result.features["moved"].sum()) == pytest.approx(np.abs(change).max())
    assert result.features["moved"].abs().idxmax() == "load"
    assert result.text() != result.text(lang="es") and result.plot().axes and result._repr_html_()


def test_weights_count_as_repeated_rows():
    random = np.random.default_rng(0)
    train, rows = (pd.DataFrame({"x": random.normal(size=n), "k": random.integers(3, size=n)}) for n in (900, 400))
    model, weight = DecisionTreeRegressor(max_depth=3).fit(train, train.x + train.k), np.where(rows.x > 0, 4, 1)
    weighted = Explainer(model, rows, train=train, sample_weight=weight).stability().frame()
    repeated = Explainer(model, rows.loc[rows.index.repeat(weight)], train=train).stability().frame()
    assert np.allclose(weighted[["psi", "moved"]], repeated[["psi", "moved"]], atol=1e-3)


def test_the_report_has_the_figure_only_when_something_shifted():
    assert "load has shifted since training" in visible_text(drifted().report(sections=["appendix"]).html())
    assert "PSI" not in visible_text(explainer().report(sections=["appendix"]).html())
    assert explainer().stability().text().startswith("No feature has clearly shifted")


def test_few_groups_give_figures_but_no_claim():
    result = drifted(groups=np.arange(1200) // 400).stability()
    assert result.features["psi"]["load"] > 0.5 and result.features["p_value"].isna().all()
    assert result.text().startswith("There are too few")


def test_it_asks_for_the_training_rows():
    with pytest.raises(InputError, match="Pass train"):
        explainer(train=None).stability()
