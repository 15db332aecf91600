"""What reports and traces do to stay quick on large trees."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from explain import Explainer
from explain.explanation import bound_model, importance, main_features, preparation
from explain.explanation.interactions import interactions_until_settled
from explain.report.sections.importance import interaction_blocks
from explain.wording.words import Words


@cache
def planted():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (4000, 4)), columns=list("abcd"))
    y = X["a"] + X["b"] + 3 * X["a"] * X["b"] + X["c"]
    return RandomForestRegressor(5, max_depth=7, random_state=0).fit(X, y), X, y


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_clear_ranking_settles_early_and_agrees_with_all_rows(is_weighted):
    model, X, _ = planted()
    explainer = Explainer(model, X, sample_weight=0.1 + (X["a"].abs() > 0.5) if is_weighted else None)
    found, whole = main_features.report_interactions(explainer._bound), explainer.interactions()
    assert found.has_clear_leader
    assert len(found.data) == len(found.sample.positions) <= 1024
    assert found.sample.total == len(X)
    first, truth = found.frame().iloc[0], whole.frame().iloc[0]
    assert (first["first"], first["second"]) == ("a", "b")
    assert first["strength"] == pytest.approx(truth["strength"], rel=0.12)
    assert first["strength"] == pytest.approx(2 * np.average(np.abs(found.values[:, 0, 1]), weights=found.weight))


def test_tied_pairs_are_sampled_up_to_the_limit_and_have_no_leader():
    X = pd.MultiIndex.from_product([[0.0, 1, 2]] * 4, names=list("abcd")).to_frame(index=False)
    model = DecisionTreeRegressor(random_state=0).fit(X, X["a"] * X["b"] + X["c"] * X["d"])
    found = interactions_until_settled(Explainer(model, pd.concat([X] * 50, ignore_index=True))._bound, 600)
    assert len(found.data) == 512
    title, note = interaction_blocks(Words(found.problem, "en"), found)
    assert title.title.endswith("but others come close")
    assert "random sample of 512 out of 4,050" in note.text


def test_costly_shap_values_come_from_fewer_rows(monkeypatch):
    model, X, _ = planted()
    assert main_features.report_shap(Explainer(model, X)._bound).sample is None
    monkeypatch.setattr(main_features.kernels, "shap_work", lambda _: 2_000_000)
    bound = Explainer(model, X)._bound
    assert len(main_features.report_shap(bound).sample.positions) == 500
    assert set(main_features.rough_moves(bound).index[:3]) == set("abc")


@pytest.mark.parametrize("limit", ["_HUGE_WORK", "_MOST_PAIRS"])
def test_a_huge_model_ranks_the_pairs_of_its_main_features_exactly(monkeypatch, limit):
    model, X, _ = planted()
    every = main_features.report_interactions(Explainer(model, X)._bound)
    monkeypatch.setattr(main_features, limit, 0)
    monkeypatch.setattr(main_features, "_MOST_PAIRED", 3)
    some = main_features.report_interactions(Explainer(model, X)._bound)
    assert set(some.among) == set("abc")
    assert len(some.data) == len(every.data)
    expected = every.frame().query("second != 'd'").reset_index(drop=True)
    pd.testing.assert_frame_equal(some.frame(), expected)
    assert "only pairs of its 3 main features" in interaction_blocks(Words(some.problem, "en"), some)[1].text


def test_a_trace_is_the_same_when_a_second_thread_prepares_the_model(monkeypatch):
    model, X, y = planted()
    alone = Explainer(model, X, y, n_jobs=1).trace(0).text()
    monkeypatch.setattr(preparation, "_LARGE_MODEL", 0)
    assert Explainer(model, X, y, n_jobs=2).trace(0).text() == alone


def test_rules_are_the_same_when_our_trees_score_the_training_rows(monkeypatch):
    model, X, y = planted()

    def explainer():
        return Explainer(model, X[:1000], train=(X[1000:], y[1000:]))

    usual = explainer().rules(max_rules=3).frame()
    monkeypatch.setattr(bound_model, "_MOST_OWN_WALKS", 0)
    pd.testing.assert_frame_equal(explainer().rules(max_rules=3).frame(), usual)
    np.testing.assert_allclose(explainer()._bound.train_rows.scores[:, 0], model.predict(X[1000:]))


def test_fewer_joint_shuffles_still_find_what_related_features_hide(monkeypatch):
    random = np.random.default_rng(0)
    y = random.normal(size=3000)
    X = pd.DataFrame(y[:, None] + random.normal(scale=0.2, size=(3000, 2)), columns=["a", "b"])
    model = RandomForestRegressor(10, max_depth=6, max_features=1, random_state=0).fit(X[:2000], y[:2000])

    def together():
        return Explainer(model, X[2000:], y[2000:]).permutation_importance().together().iloc[0]

    usual = together()
    monkeypatch.setattr(importance, "_MOST_JOINT_WALKS", 0)
    fewer = together()
    assert fewer["hidden"]
    assert fewer["importance"] != usual["importance"]
    assert fewer["low"] < 2 * model.predict(X[2000:]).var() < fewer["high"]
