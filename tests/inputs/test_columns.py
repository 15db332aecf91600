"""A column is taken for what it is: by its values, and not by its name or its storage alone."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Explainer, InputError
from explain.browser.form import read_form
from explain.inputs.bins import bin_rows, in_own_units
from explain.inputs.columns import describe
from explain.inputs.conditions import all_hold
from explain.inputs.structure import find_grouping
from explain.wording.words import Words
from tests.samples import visible_text

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
N = 600
DAYS = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 900, N), unit="D"))


def drawn(values, size=N, **options):
    return pd.Series(np.random.default_rng(1).choice(values, size, **options))


def codes(ex):
    return {finding.code for finding in ex.checks()}


def assert_rules_are_the_leaves(ex, X, predicted):
    hits = np.array([all_hold(rule.conditions, X) for rule in ex.rules()])
    assert (hits.sum(axis=0) == 1).all()
    assert np.array([rule.prediction[0] for rule in ex.rules()])[hits.argmax(axis=0)] == pytest.approx(predicted)


@pytest.mark.parametrize(
    ("name", "values", "is_hour"),
    [
        ("dept_HR", drawn([0, 1]), False),
        ("dept_HR", [1], False),
        ("rush_hour", [0, 1, 1], False),
        ("school_hour", drawn([0, 1]), False),
        ("hours_worked", drawn(range(13)), False),
        ("hr_rating", drawn(range(1, 6)), False),
        ("satisfaction_hr", drawn(range(1, 11)), False),
        ("hr", drawn(range(50, 120)), False),
        ("HR", np.minimum(np.random.default_rng(0).geometric(0.2, N), 24), False),
        ("sleep_hr", drawn(range(4, 13)), False),
        ("hour", drawn(range(1, 25)), True),
        ("hr", drawn(range(6)), True),
        ("HR", drawn(range(24)), True),
        ("hour", [1], True),
        ("pickup_hour", [3, 4], True),
        ("callHour", drawn(range(9, 18)), True),
        ("hora_salida", drawn(range(6, 12)), True),
        ("hour_of_day", drawn(range(24)).astype("category"), True),
    ],
)
def test_a_clock_needs_its_values_to_agree(name, values, is_hour):
    assert describe(name, pd.Series(values)).is_hour == is_hour


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"Functioning Day": drawn(["Yes", "No"])}, None),
        ({"day": drawn(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])}, None),
        ({"day": np.arange(N) // 24 % 7}, None),
        ({"day": drawn(range(1, 32))}, None),
        ({"day": drawn(range(1, 20)), "month": drawn(range(1, 13))}, None),
        ({"rain_day": drawn(np.arange(90) / 2)}, None),
        ({"cigs_day": drawn([0] * 40 + list(range(40)))}, None),
        ({"dob": DAYS, "signup_date": DAYS.dt.date}, None),
        ({"cancel_date": DAYS.where(np.arange(N) % 3 == 0)}, None),
        ({"day": np.arange(N) // 20 + 1}, "day"),
        ({"day": drawn(range(200))}, "day"),
        ({"day": drawn(range(1, 32)), "hired": DAYS, "when": DAYS.dt.strftime("%d/%m/%Y")}, "when"),
        ({"date": DAYS.dt.to_period("D")}, "date"),
    ],
)
def test_only_true_days_become_the_groups(columns, chosen):
    assert find_grouping(pd.DataFrame(columns), None, ()).column == chosen


HELD_AS = {
    "iso": (lambda t: t.dt.strftime("%Y-%m-%d"), lambda s: pd.to_datetime(s, format="%Y-%m-%d")),
    "day first": (lambda t: t.dt.strftime("%d/%m/%Y"), lambda s: pd.to_datetime(s, format="%d/%m/%Y")),
    "zoned": (lambda t: t.dt.strftime("%Y-%m-%dT%H:%M:%SZ"), lambda s: pd.to_datetime(s, format="%Y-%m-%dT%H:%M:%SZ")),
    "date": (lambda t: t.dt.date, lambda s: pd.to_datetime(s.map(lambda d: d.isoformat()), format="%Y-%m-%d")),
    "period": (lambda t: t.dt.to_period("D"), lambda s: s.dt.start_time),
}


@pytest.mark.parametrize("form", HELD_AS)
def test_dates_in_any_form_are_times_and_reach_the_model_as_it_took_them(form):
    write, read = HELD_AS[form]

    def prepare(rows):
        times = read(rows["when"])
        return np.column_stack([(times - pd.Timestamp(0)).dt.days, times.dt.day_of_week])

    X, y = pd.DataFrame({"when": write(DAYS)}), 2.0 * (DAYS >= "2022-03-01") + (DAYS.dt.day_of_week > 4)
    model = make_pipeline(FunctionTransformer(prepare), DecisionTreeRegressor(max_depth=2)).fit(X[:400], y[:400])
    ex = Explainer(model, X[400:], y[400:], train=(X[:400], y[:400]))
    assert "outside-training-range" not in codes(ex)
    new = pd.DataFrame({"when": write(pd.Series(pd.date_range("2020-06-01", "2024-01-01")))})
    assert_rules_are_the_leaves(ex, new, model.predict(new))
    assert "Saturday" in ex.rules().text() and "before Mar 1, 2022" in ex.rules().text()
    profile = ex.profile("when").frame()
    assert profile["prediction"].to_numpy() == pytest.approx(model.predict(pd.DataFrame({"when": profile["value"]})))
    assert ex.trace(inputs={"when": new["when"].iloc[-2]}).prediction == 3
    assert "mar 2022" in visible_text(ex.report(lang="es").html())


def test_dates_that_the_model_takes_as_labels_can_be_unseen():
    X = pd.DataFrame({"when": DAYS.sort_values().dt.strftime("%Y-%m")})
    y = np.arange(N) % 5
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeRegressor()).fit(X[:400], y[:400])
    assert "outside-training-range" in codes(Explainer(model, X[400:], y[400:]))


@pytest.mark.parametrize(("span", "unit"), [("7300D", "Y"), ("730D", "M"), ("40D", "D"), ("2D", "h")])
def test_times_are_binned_on_the_calendar(span, unit):
    times = pd.Series(pd.Timestamp("2001-02-03 04:05:06") + pd.Timedelta(span) * np.random.default_rng(0).random(N))
    column = describe("when", times)
    keys = bin_rows(column, column.to_points(times), most=24, ranges=10).keys
    edges = np.array([key.left for key in keys[1:]]).astype("datetime64[s]")
    assert len(edges) >= 7 and (edges == edges.astype(f"datetime64[{unit}]")).all()
    assert sum(time in in_own_units(column, key) for key in keys for time in times) == N


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_duration_is_a_quantity_everywhere(unit):
    X = pd.DataFrame({"wait": pd.to_timedelta(drawn(range(0, 400_000, 7)), unit="s").dt.as_unit(unit)})
    y = X["wait"] > pd.Timedelta(days=2, hours=6)
    hours = FunctionTransformer(lambda rows: (rows["wait"].dt.total_seconds() / 3600).to_frame())
    model = make_pipeline(hours, DecisionTreeClassifier()).fit(X[:400], y[:400])
    ex = Explainer(model, X[400:], y[400:], train=(X[:400], y[:400]))
    assert_rules_are_the_leaves(ex, X, model.predict_proba(X)[:, 1])
    assert "above 2 days" in ex.rules().text() and "más de 2 días" in ex.rules().text(lang="es")
    profile = ex.profile("wait").frame()
    assert profile["value"].dtype.kind == "m" and profile["prediction"].is_monotonic_increasing
    short = ex.trace(inputs={"wait": "3h"})
    assert short.counterfactuals[0].changes == {"wait": X["wait"][y].min()}
    with pytest.raises(InputError, match="Give a duration"):
        ex.trace(inputs={"wait": 3})
    assert "00:00" not in visible_text(ex.report().html())
    longer = Explainer(model, X[400:] * 2, y[400:], train=(X[:400], y[:400]))
    assert "outside-training-range" in codes(longer) - codes(ex)


@pytest.mark.parametrize("trees", [DecisionTreeClassifier(max_depth=3), LGBMClassifier(n_estimators=5, verbose=-1)])
def test_free_text_is_neither_listed_nor_called_unseen(trees):
    random = np.random.default_rng(0)
    words = ["zebra", "quartz", "violin", "mango", "fjord", "sphinx"]
    notes = [" ".join(random.choice(words, 5)) for _ in range(N - 60)] + ["zebra zebra zebra zebra zebra"] * 60
    X = pd.DataFrame(
        {"note": random.permutation(notes), "ref": [f"REF{n:04}" for n in range(N)], "a": random.random(N)}
    )
    y = X["note"].str.contains("zebra") & (X["a"] > 0.2)
    prepare = make_column_transformer(
        (CountVectorizer(dtype=np.float64), "note"),
        (OneHotEncoder(handle_unknown="ignore"), ["ref"]),
        remainder="passthrough",
    )
    model = make_pipeline(prepare, trees).fit(X[:400], y[:400])
    ex = Explainer(model, X[400:], y[400:], train=(X[:400], y[:400]))
    assert not {"outside-training-range", "drift"} & codes(ex)
    report = ex.report()
    for text in (report.html(), report.json(), ex.rules().text()):
        assert not any(cell in text for cell in [*X["note"], *X["ref"]])
    assert all(set(found.changes) == {"a"} for found in ex.trace(400).counterfactuals)
    with pytest.raises(InputError, match="free text"):
        ex.profile("note")


@pytest.mark.parametrize("end", [np.inf, -np.inf])
@pytest.mark.parametrize("trees", [DecisionTreeRegressor(max_depth=3), RandomForestRegressor(5, random_state=0)])
def test_infinite_values_stand_apart(trees, end):
    """The pipeline turns an infinity into a middling number, so it does not go with the extremes."""
    X = pd.DataFrame({"ratio": drawn(np.linspace(10, 100, 500)).mask(np.arange(N) % 6 == 0, end)})
    y = np.where(np.isinf(X["ratio"]), 9.0, X["ratio"] > 70)
    model = make_pipeline(FunctionTransformer(lambda rows: rows.replace(end, 50.05)), trees).fit(X[:400], y[:400])
    ex = Explainer(model, X[400:], y[400:], train=(X[:400], y[:400]))
    for table in (ex.profile("ratio").frame().set_index("value"), ex.errors().frame()):
        assert (
            table["observed"][table.index == end].tolist() == [9] and table["observed"][table.index != end].max() <= 1
        )
    if ex.rules().kind == "leaves":
        assert_rules_are_the_leaves(ex, X, model.predict(X))
    assert re.search("∞|finite", ex.rules().text()) and ex.rules().fidelity > 0.95
    assert "∞" in visible_text(ex.report().html()) and json.loads(ex.report().json())
    far = Explainer(model, X[400:] + np.sign(end) * 200, y[400:], train=(X[:400], y[:400]))
    assert "outside-training-range" in codes(far) - codes(ex)


def test_a_bias_in_every_range_is_not_placed_at_any_value():
    X = pd.DataFrame({"a": np.random.default_rng(0).normal(size=2 * N)})
    model = DecisionTreeRegressor(max_depth=3).fit(X[:N], X["a"][:N] + 5)
    assert "any value" not in " ".join(Explainer(model, X[N:], X["a"][N:]).report().text().split())


def test_the_browser_edits_durations_text_dates_and_free_text():
    X = pd.DataFrame({"wait": DAYS - DAYS.min(), "when": DAYS.dt.strftime("%d/%m/%Y")})
    X["note"] = [f"a long note on case {n} " * 40 for n in range(N)]

    def prepare(rows):
        months = pd.to_datetime(rows["when"], format="%d/%m/%Y").dt.month
        return np.column_stack([rows["wait"].dt.days, months, rows["note"].str.len()])

    model = make_pipeline(FunctionTransformer(prepare), DecisionTreeRegressor(max_depth=3)).fit(X, DAYS.dt.month)
    ex = Explainer(model, X)
    trace = ex.trace(0)
    w = Words(trace.problem, "en")
    assert read_form(w, ex._bound, trace.case, {})[1] is None
    for when in ("03/02/2022", "2022-02-03"):
        edited = read_form(w, ex._bound, trace.case, {"input-0": "1h 30min", "input-1": when, "input-2": "brief"})[1]
        assert edited.frame.iloc[0].tolist() == [pd.Timedelta(minutes=90), "03/02/2022", "brief"]
    entries, edited = read_form(w, ex._bound, trace.case, {"input-0": "90", "input-1": "soon"})
    assert edited is None and "unit" in entries[0].problem and "date" in entries[1].problem
    april, may, july = (pd.Timestamp(2022, month, 1).timestamp() for month in (4, 5, 7))
    assert w.columns.value("when", pd.Interval(april, may, closed="left")) == "Apr 2022"
    assert w.columns.value("when", pd.Interval(april, july, closed="left")) == "Apr 2022 to Jun 2022"
