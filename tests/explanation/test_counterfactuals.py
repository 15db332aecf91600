from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain.errors import InputError
from explain.explanation.counterfactuals import find_counterfactuals
from tests.estimated import by_estimate
from tests.explanation.rules.cases import FEATURES, HOSTILE, bound_model, piped, weather

DATA = weather().assign(load=weather().load.round())


def distance(known, old, new):
    if pd.isna(old) or isinstance(new, str):
        return Fraction(1, 2)
    known = known.dropna()
    ranks = [int((known < value).sum() + (known <= value).sum()) for value in (old, new)]
    return Fraction(abs(ranks[1] - ranks[0]), 2 * len(known))


def preferred_first(known):
    counts = known.value_counts().sort_index()
    is_number = pd.api.types.is_numeric_dtype(known)
    return (counts if is_number else counts[counts > 0].sort_values(ascending=False, kind="stable")).index.tolist()


def brute_force(decide, known, row, names):
    """The best change and its exact distance for each set of one or two features, by asking the model about all."""
    values = {name: preferred_first(known[name]) for name in names}
    far = {(name, new): distance(known[name], row[name].iloc[0], new) for name in names for new in values[name]}
    sets = [*combinations(names, 1), *combinations(names, 2)]
    trials = [tuple(zip(own, new, strict=True)) for own in sets for new in product(*map(values.get, own))]
    frame = pd.DataFrame([row.iloc[0].to_dict() | dict(trial) for trial in [(), *trials]])
    decided = decide(frame)
    changes = dict(zip(trials, decided[1:] != decided[0], strict=True))
    best = {}
    # The sort is stable, and the trials are listed in the order that settles ties.
    for trial in sorted(filter(changes.get, trials), key=lambda trial: (len(trial), sum(map(far.get, trial)))):
        if len(trial) == 1 or not any(changes[(half,)] for half in trial):
            best.setdefault(frozenset(dict(trial)), (dict(trial), float(sum(map(far.get, trial)))))
    return list(best.values())


def assert_smallest(bound, model, known, rows, fixed=()):
    def decide(frame):
        frame = frame.astype({name: kind for name, kind in known.dtypes.items() if kind == "category"})
        scores = model.predict_proba(frame)
        return (
            scores.argmax(axis=1)
            if bound.problem.threshold is None
            else scores[:, bound.task.positive] >= bound.problem.threshold.value
        )

    n_pairs = 0
    for place in range(len(rows)):
        row = rows.iloc[[place]]
        result = find_counterfactuals(bound, row, fixed=fixed, most=99)
        least = brute_force(decide, known, row, [name for name in known if name not in fixed])
        assert result.complete
        assert [(one.changes, one.distance) for one in result] == least
        assert find_counterfactuals(bound, row, fixed=fixed, most=2).found == result.found[:2]
        n_pairs += sum(len(one.changes) == 2 for one in result)
        if result.found:
            changed = pd.DataFrame([row.iloc[0].to_dict() | one.changes for one in result]).astype(
                known.select_dtypes("category").dtypes
            )
            assert (decide(changed) == [one.decision for one in result]).all()
            outputs = [one.decision if bound.problem.threshold is None else bound.task.positive for one in result]
            own = model.predict_proba(changed)[np.arange(len(changed)), outputs]
            assert [one.prediction for one in result] == pytest.approx(own, abs=1e-12)
            assert all(new in set(known[name]) for one in result for name, new in one.changes.items())
    assert n_pairs


@pytest.mark.parametrize(
    ("kind", "estimator", "outcome", "options"),
    [
        ("one-hot", GradientBoostingClassifier(n_estimators=15), "alarm", {"threshold": 0.3}),
        ("curved", GradientBoostingClassifier(n_estimators=8), "grade", {}),
        ("curved", RandomForestClassifier(4, random_state=0), "alarm", {"positive": "no"}),
        ("ordinal", RandomForestClassifier(10, random_state=0), "alarm", {"threshold": 0.3}),
        ("ordinal", RandomForestClassifier(4, random_state=0), "grade", {}),
        ("one-hot", DecisionTreeClassifier(max_depth=6, random_state=0), "grade", {"positive": "b"}),
        ("ordinal", CalibratedClassifierCV(DecisionTreeClassifier(max_depth=5), cv=2, method="isotonic"), "grade", {}),
        ("ordinal", by_estimate(DecisionTreeClassifier(max_depth=5)), "alarm", {}),
    ],
    ids=[
        "boosting",
        "multiclass",
        "ties",
        "ties in tenths",
        "ties between classes",
        "one class",
        "combined",
        "estimated",
    ],
)
def test_no_smaller_change_exists(kind, estimator, outcome, options):
    model = piped(kind, estimator, outcome, DATA)
    rows = weather(100, 1)[FEATURES][:7].copy()
    rows.loc[0, "load"], rows.loc[1, HOSTILE] = np.nan, "never seen"
    assert_smallest(bound_model(model, DATA, **options), model, DATA[FEATURES], rows)


def test_native_categories_and_fixed_inputs():
    X = DATA[FEATURES].rename(columns={HOSTILE: "sky"}).astype({"sky": "category"})
    model = LGBMClassifier(n_estimators=12, min_data_per_group=5, verbose=-1, n_jobs=1).fit(X, DATA.alarm)
    assert_smallest(bound_model(model, X), model, X, X[:6], fixed=["hour"])


@pytest.mark.parametrize("is_estimated", [False, True])
@pytest.mark.parametrize("n_values", [7, 11, 13, 15, 21])
def test_of_equally_near_changes_the_earlier_input_and_the_lower_value_win(n_values, is_estimated):
    X = pd.DataFrame(list(product(range(n_values), repeat=2)) * 4, columns=["b", "a"])
    middle = {"b": 2, "a": n_values - 3}
    model = DecisionTreeClassifier(random_state=0)
    model = by_estimate(model) if is_estimated else model
    model.fit(X, ((X - middle).abs() > 1).any(axis=1))
    result = find_counterfactuals(bound_model(model, X), pd.DataFrame([middle]))
    assert [one.changes for one in result] == [{"b": 0}, {"a": n_values - 5}]
    assert [one.distance for one in result] == [2 / n_values] * 2


def test_none_exists_where_three_changes_are_needed():
    X = pd.DataFrame(list(product([False, True], repeat=3)) * 5, columns=[*"abc"])
    bound = bound_model(DecisionTreeClassifier().fit(X, X.all(axis=1)), X)
    result = find_counterfactuals(bound, X[:1])
    assert (result.found, result.complete) == ((), True)
    (only,) = find_counterfactuals(bound, X[1:2])
    assert only.changes == {"a": True, "b": True}
    assert type(only.changes["a"]) is bool
    assert not find_counterfactuals(bound, X[1:2], fixed=[*"abc"]).found


@pytest.mark.parametrize("is_estimated", [False, True])
def test_a_bounded_search_says_so_and_still_flips_the_model(is_estimated):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 40)).astype(np.float32)).add_prefix("x")
    y = (X.x3 > 0) & (X.x20 > 0) | (np.arange(500) % 17 == 0)
    model = RandomForestClassifier(12, max_features=12, random_state=0)
    model = (by_estimate(CalibratedClassifierCV(model, cv=2)) if is_estimated else model).fit(X, y)
    row = X[(X.x3 < -0.5) & (X.x20 < -0.5) & ~y][:1]
    result = find_counterfactuals(bound_model(model, X), row)
    assert not result.complete
    assert {"x3", "x20"} in [set(one.changes) for one in result]
    assert all(model.predict_proba(row.assign(**one.changes))[0, 1] >= 0.5 for one in result)


def test_regression_has_none_and_a_misspelt_input_is_named():
    bound = bound_model(piped("ordinal", DecisionTreeRegressor(max_depth=3), "amount"), DATA)
    assert find_counterfactuals(bound, DATA[:1]).found == ()
    with pytest.raises(InputError, match="Did you mean 'hour'"):
        find_counterfactuals(bound, DATA[:1], fixed=["huor"])
