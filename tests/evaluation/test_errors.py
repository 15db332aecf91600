import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Costs, Explainer
from explain.inputs.bins import bin_rows
from explain.inputs.columns import describe
from tests.samples import FEATURES, explainer, fitted, splits


def test_errors_by_hour_equal_a_plain_group_by():
    test = splits()[2]
    p = fitted("boosting")[0].predict_proba(test[FEATURES])[:, 1]
    y, flagged = test["busy"], p >= 0.25
    rows = pd.DataFrame(
        {
            "observed": y,
            "predicted": p,
            "bias": p - y,
            "loss": -np.log(np.where(y, p, 1 - p)),
            "misses": (y == 1) & ~flagged,
            "false_alarms": (y == 0) & flagged,
        }
    ).groupby(test["hour"])
    table = explainer(costs=Costs(miss=3, false_alarm=1)).errors().frame()
    assert list(table.index) == list(range(24))
    assert (table["n"] == 50).all()
    means, sums = ["observed", "predicted", "bias", "loss"], ["misses", "false_alarms"]
    assert np.allclose(table[means], rows[means].mean())
    assert np.allclose(table[sums], rows[sums].sum())
    assert np.allclose(table["cost"], 3 * table["misses"] + table["false_alarms"])


@pytest.mark.parametrize("stamp", [lambda t: t, lambda t: t.astype(str), lambda t: t.dt.tz_localize("Asia/Tokyo")])
def test_a_timestamp_gives_the_hour_and_the_days(stamp):
    train, _, test = splits()
    model = DecisionTreeClassifier(max_depth=3).fit(train[["load"]], train["busy"])
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(24 * test["day"] + test["hour"], unit="h")
    stamped = Explainer(model, test[["load"]].assign(when=stamp(times)), test["busy"]).errors().frame()
    named = Explainer(model, test, test["busy"], by="hour", groups="day").errors().frame()
    assert np.allclose(stamped.astype(float), named.astype(float))


@pytest.mark.parametrize(
    ("name", "values", "is_group"),
    [
        ("order_day", "day", True),
        ("dayOfYear", "day", True),
        ("total_day_calls", "day", False),
        ("export_date", None, False),
    ],
)
def test_only_a_real_day_groups_the_rows_by_default(name, values, is_group):
    test = splits()[2]
    rows = test[FEATURES].assign(**{name: test[values] if values else "2024-01-01"})
    data = Explainer(fitted("boosting")[0], rows, test["busy"]).report(sections=[]).to_dict()["data"]
    assert data["groups"] == (name if is_group else "rows")


@pytest.mark.parametrize(
    ("cells", "label"),
    [(lambda hour: pd.cut(hour, [-1, 11, 23]), "(11, 23]"), (lambda hour: [[h // 12] for h in hour], "[1]")],
)
def test_ranges_and_lists_are_categories_like_any_other(cells, label):
    test = splits()[2]
    ex = Explainer(fitted("boosting")[0], test.assign(band=cells(test["hour"])), "busy", by="band")
    rows = ex.report(sections=["errors"]).to_dict()["errors"]["tables"]["by_value"]["rows"]
    assert (rows[1]["value"], rows[1]["n"]) == (label, 600)


def test_without_an_hour_the_most_important_feature_is_binned():
    train, _, test = splits()
    inputs = ["noise", "load"]
    model = DecisionTreeRegressor(max_depth=3).fit(train[inputs], train["sales"])
    table = Explainer(model, test[inputs].assign(hours_per_week=test["hour"]), test["sales"]).errors().frame()
    assert table.index.name == "load"
    assert [test["load"].between(span.left, span.right, "left").sum() for span in table.index] == list(table["n"])


def flawless(task, seed, *, days=40, bad_hour=None):
    """A model that knows the truth, judged on days whose hours share their luck."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"day": np.arange(24 * days) // 24, "hour": np.arange(24 * days) % 24})
    X["x"] = random.integers(0, 2, len(X))
    luck = random.normal(size=days)[X["day"]]
    is_bad = (X["hour"] == bad_hour).to_numpy()
    if task == "regression":
        model = DecisionTreeRegressor().fit(X[["x"]], X["x"])
        return Explainer(model, X, X["x"] + luck + random.exponential(size=len(X)) - 1 + 4 * is_bad)
    rate = {"common": 0.3, "rare": 0.03}[task]
    model = DecisionTreeClassifier().fit(pd.DataFrame({"x": [0, 0]}), [0, 1], sample_weight=[1 - rate, rate])
    return Explainer(model, X, random.random(len(X)) < np.where(is_bad, 0.9, rate * (1 + 0.5 * np.sign(luck))))


@pytest.mark.parametrize("task", ["common", "regression"])
def test_a_planted_hour_is_named_and_no_other(task):
    ex = flawless(task, 0, bad_hour=17)
    table = ex.errors().frame()
    assert list(table.index[table["hard"]]) == list(table.index[table["biased"] == -1]) == [17]
    assert list(table.index[table["weak"]]) == ([] if task == "regression" else [17])
    assert "17:00" in " ".join(ex.report(sections=["summary"]).text().split())


def test_errors_that_grow_with_a_feature_are_hard_and_no_fault_despite_a_long_tail():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"size": random.lognormal(size=400)})
    model = DecisionTreeRegressor().fit(X, X["size"])
    table = Explainer(model, X, X["size"] * random.lognormal(-0.245, 0.7, 400)).errors().frame()
    assert table["hard"].iloc[-1]
    assert not table["hard"].iloc[:7].any()
    assert not table[["weak", "biased"]].any(axis=None)


def test_weights_and_a_split_equal_a_plain_group_by():
    test = splits()[2].assign(
        w=lambda rows: 1e6 * np.arange(1, len(rows) + 1), late=lambda rows: rows["load"] > rows["load"].median()
    )
    table = Explainer(fitted("boosting")[0], test, "busy", sample_weight="w").errors("hour", split="late").frame()
    sums = test.assign(busy=test["busy"] * test["w"]).groupby(["late", "hour"])[["busy", "w"]].sum()
    assert list(zip(table["group"], table.index, strict=True)) == list(sums.index)
    assert np.allclose(table["observed"], sums["busy"] / sums["w"])


def test_too_few_days_give_figures_but_no_claims():
    table = flawless("regression", 0, days=6, bad_hour=17).errors().frame()
    assert table["bias"].idxmin() == 17
    assert not table[["hard", "is_tested"]].any(axis=None)
    assert not table["biased"].any()


cells = st.sampled_from([st.integers(0, 40), st.floats(-1e6, 1e6) | st.just(np.inf), st.sampled_from("abcdefghij")])


@given(cells.flatmap(lambda cell: st.lists(cell | st.none(), min_size=5, max_size=120)), st.integers(2, 30))
def test_shared_groups_hold_five_rows_or_more_and_only_their_own(values, most):
    series = pd.Series(values)
    column = describe("c", series)
    bins = bin_rows(column, column.to_points(series), most=most, ranges=min(most, 6), smallest=5)
    assert np.bincount(bins.codes).min() >= 5
    assert len(bins.keys) <= most + 1
    for value, key in zip(series, (bins.keys[code] for code in bins.codes), strict=True):
        if isinstance(key, pd.Interval):
            assert value in key or value == key.right == np.inf
        elif str(key) != "(other)":
            assert pd.isna(value) if key is None else value == key
