"""Rules and summary trees that stand in for ensembles."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

from explain.errors import ModelError
from explain.explanation.rules import find_rules, summary_tree, view_tree
from explain.explanation.rules.pool import pool
from explain.inputs.conditions import all_hold
from reports import bikeshare_data
from tests.estimated import by_estimate
from tests.explanation.rules.cases import FEATURES, HOSTILE, SKIES, bound_model, from_sqlite, piped, weather


def forest(kind=RandomForestClassifier, **options):
    return kind(**{"n_estimators": 12, "min_samples_leaf": 3, "max_features": None, "random_state": 0} | options)


def test_planted_rules_are_recovered_with_categories_and_missing_values():
    train, test = weather(2000).copy(), weather(600, 1)
    rainy = train[HOSTILE].isin(SKIES[1:3]) & train.hour.between(7, 18)
    train["planted"] = (rainy | (train.load.isna() & (train["count"] > 40))).astype(int)
    model = piped("one-hot", forest(bootstrap=False), "planted", train)
    bound = bound_model(model, test, train=(train, train.planted))
    rules = find_rules(bound)
    assert (rules.kind, len(rules), rules.default.decision) == ("flags", 2, 0)
    first, second = (
        {own.feature: own.reading(bound.columns.describe(own.feature)) for own in rule.conditions} for rule in rules
    )
    assert (first["hour"].ranges, set(first[HOSTILE].values)) == (((7, 18),), set(SKIES[1:3]))
    assert (second["load"].ranges, second["load"].missing, second["count"].ranges) == ((), True, ((41, None),))
    assert rules.fidelity > 0.995
    assert rules[0].hit_rate is None


@pytest.mark.parametrize(
    ("estimator", "outcome", "options", "kind"),
    [
        (forest(), "alarm", {"threshold": 0.3}, "flags"),
        (forest(), "alarm", {"positive": "no"}, "flags"),
        (forest(), "grade", {}, "list"),
        (forest(), "grade", {"positive": "b"}, "flags"),
        (by_estimate(forest(n_estimators=4)), "alarm", {}, "flags"),
    ],
    ids=["threshold", "first class", "multiclass", "one against the rest", "estimated"],
)
def test_figures_are_those_of_the_rules_as_stated(estimator, outcome, options, kind):
    model, test = piped("one-hot", estimator, outcome), weather(600, 1).copy()
    test.loc[::25, HOSTILE] = "never seen"
    bound = bound_model(model, test, outcome, train=weather(), **options)
    rules = find_rules(bound, max_rules=7, max_conditions=3)
    probabilities = pd.DataFrame(model.predict_proba(test), columns=model.classes_)
    expected, truth = probabilities.idxmax(axis=1).to_numpy(), test[outcome].to_numpy()
    if kind == "flags":
        positive = options.get("positive", "yes")
        is_flagged = (probabilities[positive] >= options.get("threshold", 0.5)).to_numpy()
        expected = np.where(is_flagged, positive, "no" if positive == "yes" else "yes")
        expected, truth = (is_flagged, truth == "b") if outcome == "grade" else (expected, truth)
        assert rules.fidelity_flagged == pytest.approx((rules.predict(test) == expected)[is_flagged].mean())
    assert (rules.kind, rules.n_held_out, rules.is_complete) == (kind, 600, False)
    assert 0 < len(rules) <= 7
    assert rules.fidelity == pytest.approx((rules.predict(test) == expected).mean())
    assert rules.fidelity > 0.75
    assert (from_sqlite(rules, test) == rules.predict(test)).all()
    for place, rule in enumerate(rules):
        inside = all_hold(rule.conditions, test) if kind == "flags" else rules.covering(test) == place
        assert 1 <= len(rule.conditions) <= 3
        assert rule.n == inside.sum()
        assert rule.n_train >= 5
        assert rule.hit_rate.value == pytest.approx((rules.predict(test) == truth)[inside].mean())
        assert rule.hit_rate.low <= rule.hit_rate.value <= rule.hit_rate.high


@pytest.mark.parametrize("n_targets", [1, 2])
def test_regression_segments(n_targets):
    train, test = weather(), weather(600, 1)
    y = pd.DataFrame({"a": train.amount, "b": 100.0 * (train.hour > 11)}).iloc[:, :n_targets].squeeze()
    model = forest(RandomForestRegressor).fit(train[FEATURES[:3]], y)
    rules = find_rules(bound_model(model, test, train=(train, y)))
    own, found = model.predict(test[FEATURES[:3]]), rules.predict(test)
    assert rules.fidelity == pytest.approx(1 - np.mean(((own - found) ** 2).mean(axis=0) / own.var(axis=0)))
    assert rules.fidelity > 0.7
    first = found.reshape(len(test), -1)[:, 0]
    np.testing.assert_allclose(from_sqlite(rules, test), first)
    levels = {side: [rule.prediction[0] for rule in rules if rule.direction == side] for side in ("low", "high")}
    assert max(levels["low"]) < own.reshape(len(test), -1)[:, 0].mean() <= min(levels["high"])


@pytest.mark.parametrize("train", [None, weather()], ids=["no train", "train is judged"])
def test_whole_groups_are_held_out_where_no_other_rows_are(train):
    bound = bound_model(piped("ordinal", forest(), "alarm"), weather(), "alarm", train=train)
    rows, rules = pool(bound), find_rules(bound)
    assert not set(rows.seen.frame.day) & set(rows.held_out.frame.day)
    assert (rules.n_held_out, len(rows.seen), rules[0].n_train) == (240, 360, None)


def test_a_rare_alarm_among_many_features_is_found():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((12_000, 40))).add_prefix("x")
    y = (X.x7 > 0.93) & (X.x31 < 0.08)
    model = forest(n_estimators=3).fit(X[:6000], y[:6000])
    rules = find_rules(bound_model(model, X[6000:], y[6000:], train=(X[:6000], y[:6000])))
    assert [own.feature for own in rules[0].conditions] == ["x7", "x31"]
    assert rules.fidelity_flagged > 0.85
    assert rules.fidelity_unflagged > 0.999


def test_no_rule_names_a_category_of_a_few_rows():
    train = weather().copy()
    train.loc[:2, [HOSTILE, "alarm", "load"]] = "Ana", "yes", -8
    bound = bound_model(
        piped("one-hot", forest(min_samples_leaf=1), "alarm", train), weather(300, 1), train=(train, None)
    )
    questions = [node.question for node in summary_tree(bound, max_depth=6).nodes if node.question]
    conditions = [own for rule in find_rules(bound) for own in rule.conditions] + questions
    named = {
        value
        for own in conditions
        for value in (*own.categories, *own.reading(bound.columns.describe(own.feature)).values)
    }
    assert named
    assert "Ana" not in named


@pytest.mark.parametrize(("threshold", "label"), [(0.0, "yes"), (1.0, "no")])
def test_a_model_that_always_decides_alike_needs_no_rules(threshold, label):
    model = piped("one-hot", GradientBoostingClassifier(n_estimators=3), "alarm")
    bound = bound_model(model, weather(), threshold=threshold)
    rules = find_rules(bound)
    assert (len(rules), rules.fidelity) == (0, 1)
    assert set(rules.predict(weather())) == set(from_sqlite(rules, weather())) == {label}


@pytest.mark.parametrize("n_rows", [1, 2, 9])
def test_very_few_rows_give_no_rules(n_rows):
    bound = bound_model(piped("one-hot", forest(), "alarm"), weather()[:n_rows], "alarm")
    assert (len(find_rules(bound)), summary_tree(bound).n_leaves) == (0, 1)


def test_bikeshare_rules_beat_a_surrogate_tree():
    train, validation, test = bikeshare_data.split(bikeshare_data.load())
    train, names = pd.concat([train, validation]), bikeshare_data.FEATURES
    settings = {"subsample": 0.7, "min_samples_leaf": 20, "max_leaf_nodes": 4, "learning_rate": 0.08}
    model = GradientBoostingClassifier(n_estimators=250, random_state=0, **settings).fit(train[names], train.high)
    rules = find_rules(bound_model(model, test, "high", train=train, threshold=0.34))
    decided = [model.predict_proba(rows[names])[:, 1] >= 0.34 for rows in (train, test)]
    surrogate = DecisionTreeClassifier(max_leaf_nodes=11, random_state=0).fit(train[names], decided[0])
    assert rules.fidelity >= max(0.93, surrogate.score(test[names], decided[1]))


@pytest.mark.parametrize("outcome", ["alarm", "grade"])
def test_a_summary_tree_states_its_true_agreement(outcome):
    model, test = (piped("one-hot", CalibratedClassifierCV(forest(n_estimators=4), cv=2), outcome), weather(150, 1))
    bound = bound_model(model, test, outcome, train=weather())
    view = summary_tree(bound)
    decided = [view.nodes[view.path(test.iloc[[row]])[-1]].decision for row in range(len(test))]
    assert view.agreement == pytest.approx((model.classes_[decided] == model.predict(test)).mean())
    assert view.agreement > 0.65
    assert (view.kind, view.nodes[0].n, max(node.depth for node in view.nodes)) == ("summary", 600, 3)
    for node in (node for node in view.nodes if node.question):
        yes, no = view.nodes[node.yes], view.nodes[node.no]
        assert yes.n + no.n == node.n
        assert min(yes.n, no.n) >= 5
        if not yes.question and not no.question and yes.decision == no.decision:
            assert np.abs(yes.prediction - no.prediction).max() > 0.15
    with pytest.raises(ModelError, match="summary tree"):
        view_tree(bound)


@pytest.mark.parametrize(
    ("kind", "outcome"),
    [(RandomForestClassifier, "alarm"), (RandomForestClassifier, "grade"), (RandomForestRegressor, "amount")],
)
def test_tables_have_a_row_for_each_rule_and_node(kind, outcome):
    bound = bound_model(piped("one-hot", forest(kind, n_estimators=3), outcome), weather(), outcome)
    rules, view = find_rules(bound, max_rules=3), summary_tree(bound)
    table, nodes = rules.frame(), view.frame()
    assert table.n.tolist() == [rule.n for rule in rules]
    assert all(rule.conditions[0].feature in text for rule, text in zip(rules, table.rule, strict=True))
    assert table.prediction.tolist() == [rule.prediction[rule.decision if outcome == "grade" else 0] for rule in rules]
    assert nodes.question.isna().sum() == view.n_leaves
    assert nodes.n[nodes.question.isna()].sum() == nodes.n[0]
