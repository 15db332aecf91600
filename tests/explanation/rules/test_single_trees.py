"""A single tree's rules and views, against the tree itself."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

from explain.errors import InputError, ModelError
from explain.explanation.rules import find_rules, row_path, view_tree
from explain.inputs.conditions import all_hold
from reports import bikeshare_data
from tests.explanation.rules.cases import FEATURES, HOSTILE, SKIES, bound_model, from_sqlite, piped, weather

NUMBERS = FEATURES[:3]


def edge_rows(rules, frame, names):
    """For each rule, one of its rows with a column moved to and beside each of the rule's bounds."""
    covering, copies = rules.covering(frame), []
    frame = frame.astype({name: float for name in names if frame[name].dtype.kind == "i"})
    for place in np.unique(covering):
        for condition in (own for own in rules[place].conditions if own.feature in names):
            cuts = np.array([cut for pair in condition.ranges for cut in pair if np.isfinite(cut)])
            cuts = cuts.astype(frame[condition.feature].dtype)
            values = np.concatenate([np.nextafter(cuts, -np.inf), cuts, np.nextafter(cuts, np.inf)])
            rows = frame.iloc[np.full(len(values), np.argmax(covering == place))]
            copies.append(rows.assign(**{condition.feature: values}))
    return pd.concat([frame, *copies], ignore_index=True)


def assert_exact(rules, model, frame, **tolerance):
    """The conditions part the rows, and they, `predict` and the SQL all give the model's answer."""
    holds = np.array([all_hold(rule.conditions, frame) for rule in rules])
    assert (holds.sum(axis=0) == 1).all()
    assert (holds.argmax(axis=0) == rules.covering(frame)).all()
    for found in rules.predict(frame), from_sqlite(rules, frame):
        np.testing.assert_allclose(found, model.predict(frame), **tolerance)


@pytest.mark.parametrize("has_train", [False, True])
@pytest.mark.parametrize("kind", ["one-hot", "ordinal", "curved"])
def test_leaves_are_exact_through_pipelines(kind, has_train):
    model = piped(kind, DecisionTreeRegressor(max_leaf_nodes=40, random_state=0), "amount")
    # Without the training rows, most thresholds and one category lie outside what is known.
    given = weather(300, 1).query("load.abs() < 1 and 9 < hour < 15")
    given = given[given[HOSTILE] != SKIES[1]]
    bound = bound_model(model, given, "amount", train=weather() if has_train else None)
    rules = find_rules(bound)
    assert (len(rules), rules.n_leaves, rules.kind, rules.is_complete) == (40, 40, "leaves", True)
    assert rules.fidelity == pytest.approx(1)
    new = weather(400, 2)[FEATURES].copy()
    new.loc[::9, HOSTILE] = "never seen"
    assert_exact(rules, model, edge_rows(rules, new, NUMBERS))
    assert all(len({own.feature for own in rule.conditions}) == len(rule.conditions) for rule in rules)


@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(n_estimators=1, learning_rate=1, min_child_samples=5, min_data_per_group=5, verbose=-1, n_jobs=1),
        XGBRegressor(n_estimators=1, max_depth=5, enable_categorical=True, n_jobs=1),
    ],
    ids=["lightgbm", "xgboost"],
)
def test_leaves_are_exact_for_other_libraries(model):
    train, new = (weather(600, seed)[FEATURES].rename(columns={HOSTILE: "sky"}) for seed in (0, 1))
    train, new = (frame.astype({"sky": pd.CategoricalDtype(SKIES)}) for frame in (train, new))
    model.fit(train, weather().amount)
    rules = find_rules(bound_model(model, train))
    assert any(own.kind == "category" for rule in rules for own in rule.conditions)
    assert_exact(rules, model, edge_rows(rules, new, NUMBERS), atol=1e-5)


def test_category_codes_that_the_rows_lack_keep_their_side():
    X = weather()[["hour", "count"]].to_numpy()
    model = LGBMRegressor(n_estimators=1, min_data_per_group=5, cat_smooth=1, verbose=-1, n_jobs=1)
    model.fit(X, weather().amount, categorical_feature=[0])
    bound = bound_model(model, X[X[:, 0] % 3 == 0])
    frame = bound.model.table(X)
    rules = find_rules(bound)
    holds = np.array([all_hold(rule.conditions, frame) for rule in rules])
    np.testing.assert_allclose(np.array([rule.prediction[0] for rule in rules]) @ holds, model.predict(X))


def test_a_scaler_on_single_precision_is_followed_to_the_last_digit():
    X = weather()[NUMBERS].astype(np.float32)
    model = make_pipeline(StandardScaler(), DecisionTreeRegressor(max_leaf_nodes=60)).fit(X, weather().amount)
    rules = find_rules(bound_model(model, X))
    assert_exact(rules, model, edge_rows(rules, X, NUMBERS))


def calendar(frame):
    times = frame["when"]
    days = (times - pd.Timestamp("2020-01-01")).dt.days
    return np.column_stack([times.dt.hour, times.dt.day_of_week >= 5, days])


def test_parts_of_a_timestamp_hold_on_any_date():
    X = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=900, freq="97min")})
    parts = calendar(X)
    y = 3.0 * (parts[:, 0] > 16) + 2 * parts[:, 1] + (parts[:, 2] > parts[400, 2])
    steps = make_column_transformer((FunctionTransformer(calendar), ["when"]))
    model = make_pipeline(steps, DecisionTreeRegressor()).fit(X, y)
    bound = bound_model(model, X, y)
    rules = find_rules(bound)
    assert_exact(rules, model, pd.DataFrame({"when": pd.date_range("2023-06-01", "2026-06-01", freq="3h")}))
    reading = view_tree(bound).nodes[0].question.reading(bound.columns.describe("when"))
    assert (reading.part, reading.ranges) == ("hour", ((None, 16),))


@pytest.mark.parametrize("positive", ["yes", "no"])
@pytest.mark.parametrize("threshold", [0.25, 0.5])
def test_decisions_follow_the_threshold_in_force(positive, threshold):
    model = piped("one-hot", DecisionTreeClassifier(min_samples_leaf=4, random_state=0), "alarm")
    test = weather(400, 1)
    rules = find_rules(bound_model(model, test, "alarm", positive=positive, threshold=threshold))
    is_flagged = model.predict_proba(test)[:, list(model.classes_).index(positive)] >= threshold
    expected = np.where(is_flagged, positive, "no" if positive == "yes" else "yes")
    assert (rules.predict(test) == expected).all()
    assert (from_sqlite(rules, test) == expected).all()
    assert (rules.fidelity, rules.fidelity_flagged, rules.fidelity_unflagged) == (1, 1, 1)
    inside = all_hold(rules[0].conditions, test)
    assert (rules[0].n, rules[0].coverage) == (inside.sum(), pytest.approx(inside.mean()))
    assert rules[0].hit_rate.value == pytest.approx((test.alarm == expected)[inside].mean())
    assert rules[0].observed[0] == pytest.approx((test.alarm == positive)[inside].mean())
    assert sum(rule.n_train for rule in rules) == len(weather())


def test_a_cut_list_keeps_the_largest_leaves_and_reports_its_agreement():
    model, test = piped("ordinal", DecisionTreeClassifier(random_state=0), "grade"), weather(400, 1)
    bound = bound_model(model, test, "grade")
    rules = find_rules(bound, max_rules=5)
    assert [rule.n_train for rule in rules] == sorted(rule.n_train for rule in find_rules(bound))[::-1][:5]
    assert not rules.is_complete
    assert rules.fidelity == pytest.approx((rules.predict(test) == model.predict(test)).mean())
    assert rules.fidelity < 0.9
    assert (from_sqlite(rules, test) == rules.predict(test)).all()


def test_a_tree_of_one_leaf():
    X = weather()[NUMBERS]
    bound = bound_model(DecisionTreeRegressor().fit(X, np.full(len(X), 0.1)), X)
    rules = find_rules(bound)
    assert (len(rules), rules[0].conditions, rules.fidelity) == (1, (), 1)
    np.testing.assert_allclose(from_sqlite(rules, X), 0.1)
    assert (len(view_tree(bound).nodes), row_path(bound, X[:1])) == (1, ())


def test_the_bikeshare_tree_opens_with_the_night_hours():
    train, _, test = bikeshare_data.split(bikeshare_data.load())
    model = DecisionTreeRegressor(min_samples_split=60, min_samples_leaf=20, ccp_alpha=16.9625)
    bound = bound_model(model.fit(train[bikeshare_data.FEATURES], train.bikers), test, "bikers")
    view = view_tree(bound, max_depth=1)
    root, night, day = view.nodes
    assert root.question.reading(bound.columns.describe("hour")).ranges == ((None, 6),)
    assert (view.kind, view.n_leaves, view.counted_on, night.n, day.n) == ("whole", 47, "training", 1459, 3703)
    assert [node.prediction[0] for node in view.nodes] == pytest.approx([134.9, 23.84, 178.6], abs=0.05)
    assert night.hidden_leaves + day.hidden_leaves == 47


def test_paths_end_at_the_models_prediction():
    model, test = piped("curved", DecisionTreeRegressor(random_state=0), "amount"), weather(400, 1)
    bound = bound_model(model, test, "amount")
    view = view_tree(bound, max_depth=None)
    for place, expected in enumerate(model.predict(test[:12])):
        row = test.iloc[[place]]
        steps, nodes = row_path(bound, row), [view.nodes[at] for at in view.path(row)]
        assert steps[-1].prediction[0] == pytest.approx(expected)
        assert [step.question.holds(row)[0] for step in steps] == [step.answer for step in steps]
        assert [(step.question, step.n) for step in steps] == [(a.question, b.n) for a, b in pairwise(nodes)]


def leaf_values(view, frame):
    return np.array([view.nodes[view.path(frame.iloc[[row]])[-1]].prediction for row in range(len(frame))])


def test_members_and_steps_are_in_their_own_units():
    X = weather()[NUMBERS].fillna(0)
    forest = RandomForestClassifier(5, max_depth=4, random_state=0).fit(X, weather().alarm)
    view = view_tree(bound_model(forest, X, positive="no"), 3, max_depth=None)
    assert view.kind == "member"
    np.testing.assert_allclose(leaf_values(view, X[:20]), forest[3].predict_proba(X[:20].to_numpy())[:, :1], atol=1e-12)

    boosting = GradientBoostingClassifier(n_estimators=3).fit(X, weather().grade)
    view = view_tree(bound_model(boosting, X), 4)
    assert (view.kind, view.output, view.nodes[0].decision) == ("step", 1, None)
    expected = 0.1 * boosting.estimators_[1, 1].predict(X[:20].to_numpy())
    np.testing.assert_allclose(leaf_values(view, X[:20])[:, 1], expected)


def test_bad_requests_are_named():
    X = weather()[NUMBERS]
    bound = bound_model(RandomForestClassifier(3, max_depth=2).fit(X, weather().alarm), X)
    with pytest.raises(InputError, match="no tree 3"):
        view_tree(bound, 3)
    with pytest.raises(InputError, match="max_depth=-1"):
        view_tree(bound, max_depth=-1)
    with pytest.raises(InputError, match="max_rules=0"):
        find_rules(bound, max_rules=0)
    with pytest.raises(ModelError, match="not a single tree"):
        row_path(bound, X[:1])
