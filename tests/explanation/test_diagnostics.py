import pickle

import numpy as np
import pytest
from sklearn.ensemble import BaggingRegressor, RandomForestClassifier
from sklearn.metrics import confusion_matrix, log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from explain import Explainer
from tests.samples import FEATURES, explainer, fitted, splits


def diagnosed(model, target="busy"):
    train, _, test = splits()
    ex = Explainer(model.fit(train[FEATURES], train[target]), test, target, train=train)
    return ex.diagnostics(), ex.report(sections=["appendix"], lang="es").html()


def test_loss_by_stage_equals_staged_prediction():
    train, _, test = splits()
    result = explainer().diagnostics()
    for name, rows in (("train", train), ("judged", test)):
        losses = [log_loss(rows["busy"], p) for p in fitted("boosting")[0].staged_predict_proba(rows[FEATURES])]
        assert result.stages[name].to_numpy() == pytest.approx(losses)
    assert result.best_stage == np.argmin(losses) + 1


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
def test_out_of_bag_figures_equal_those_of_forests_of_each_size():
    y = splits()[0]["level"]
    model = RandomForestClassifier(30, min_samples_leaf=7, oob_score=True, random_state=0)
    result, page = diagnosed(model, "level")
    decided = model.classes_[model.oob_decision_function_.argmax(axis=1)]
    assert result.out_of_bag.error == pytest.approx(1 - model.oob_score_)
    assert (result.out_of_bag.confusion.to_numpy()[:, :-1] == confusion_matrix(y, decided)).all()
    assert result.out_of_bag.confusion["error"]["mid"] == pytest.approx((decided != y)[y == "mid"].mean())
    smaller = model.set_params(n_estimators=24).fit(splits()[0][FEATURES], y)
    assert result.frame()["error"][24] == pytest.approx(1 - smaller.oob_score_, abs=5e-4)
    assert "Las decisiones fuera de bolsa" in page


def test_bagged_regression_has_an_out_of_bag_error():
    model = BaggingRegressor(n_estimators=30, oob_score=True, random_state=0)
    error = diagnosed(model, "sales")[0].out_of_bag.error
    assert error == pytest.approx(np.sqrt(np.mean((model.oob_prediction_ - splits()[0]["sales"]) ** 2)))


def test_an_overgrown_tree_is_told_to_shrink_and_is_left_alone():
    train, _, test = splits()
    model = DecisionTreeClassifier(min_samples_leaf=5, random_state=0).fit(train[FEATURES], train["level"])
    before = pickle.dumps(model)
    result = Explainer(model, test, "level", train=train).diagnostics()
    assert pickle.dumps(model) == before
    assert result.pruning["splits"].iloc[-1] == model.get_n_leaves() - 1
    assert 3 < result.pruning.query("chosen")["splits"].item() < model.get_n_leaves() / 3
    assert result.impurity[FEATURES].to_numpy() == pytest.approx(model.feature_importances_)


@pytest.mark.parametrize("grid", [{"max_depth": [1, 4, None]}, [{"max_depth": [2, 4]}, {"criterion": ["entropy"]}]])
def test_a_search_shows_its_candidates(grid):
    search = GridSearchCV(DecisionTreeClassifier(min_samples_leaf=9, random_state=0), grid, cv=3)
    result, page = diagnosed(search)
    assert result.tuning["score"].to_numpy() == pytest.approx(search.cv_results_["mean_test_score"])
    assert result.tuning["chosen"].argmax() == search.best_index_
    assert "la búsqueda eligió profundidad máxima: 4<" in page
