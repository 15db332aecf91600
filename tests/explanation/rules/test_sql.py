"""The rules' SQL gives what `predict` gives, in real databases."""

from datetime import timedelta, timezone
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from explain import Explainer, InputError
from tests.explanation.rules import databases
from tests.explanation.rules.databases import TABLE

NAME = 'a "b" `c` \\ %s {0}; --'
WORDS = ["rain", "Rain", "rain ", "ráin", "o'cast", "back\\", "\\'; --", "a\nb", "雪", "NULL", "NaN", ""]


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres"])
def database(request):
    with getattr(databases, request.param)() as run:
        yield request.param, run


def assert_same(database, rules, frame, *, standard=False):
    dialect, run = database
    expected = rules.predict(frame).tolist()
    assert len(set(expected)) > 1
    assert run(frame, rules.to_sql(table=TABLE, dialect=dialect)) == expected
    if standard:
        found = run(frame, rules.to_sql(table=TABLE), keeps_nan=False)
        assert [type(own)(value) for own, value in zip(expected, found, strict=True)] == expected


def tree_rules(step, X, y):
    return Explainer(make_pipeline(step, DecisionTreeRegressor(random_state=0)).fit(X, y), X).rules()


@cache
def mixed():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            NAME: pd.Series(random.choice(np.array([*WORDS, np.nan], dtype=object), 400), dtype=object),
            "member": random.random(400) < 0.5,
            "load": np.where(random.random(400) < 0.2, np.nan, random.normal(size=400)),
            "code": random.choice([0.1, 2.0, 7.3, np.nan], 400),
        }
    )
    y = pd.factorize(X[NAME])[0] + 3.3 * X["member"] + 4 * (X["load"].fillna(-1) > 0) + 2 * (X["code"] == 0.1)
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return X, tree_rules(make_column_transformer((encoder, [NAME, "code"]), remainder="passthrough"), X, y)


def test_hostile_text_booleans_and_both_kinds_of_missing(database):
    X, rules = mixed()
    assert_same(database, rules, pd.concat([X, X.assign(**{NAME: "RAIN", "code": 5.0})]), standard=True)


def test_single_precision_beside_a_bound(database):
    X = pd.DataFrame({"x": (np.random.default_rng(0).integers(0, 12, 600) / 10).astype(np.float32)})
    tree = DecisionTreeRegressor().fit(X, X["x"])
    forest = RandomForestClassifier(5, random_state=0).fit(X, np.where(X["x"].between(0.25, 0.75), "it's", "no\\"))
    for model in tree, forest:
        rules = Explainer(model, X).rules()
        cuts = np.float32([cut for rule in rules for own in rule.conditions for pair in own.ranges for cut in pair])
        cuts = cuts[np.isfinite(cuts)]
        beside = np.concatenate([X["x"], cuts, np.nextafter(cuts, np.float32(9)), np.nextafter(cuts, np.float32(-9))])
        assert_same(database, rules, pd.DataFrame({"x": beside}), standard=True)


def test_infinities_are_not_missing(database):
    X = pd.DataFrame({"x": np.tile([-np.inf, -1, 0.3, 2, np.inf, np.nan, np.nan], 40)})
    model = LGBMRegressor(n_estimators=1, min_child_samples=2, verbose=-1).fit(X, np.tile([9, 1, 2, 3, 7, 5, 5], 40))
    assert_same(database, Explainer(model, X).rules(), X, standard=True)


def calendar(frame):
    times = pd.to_datetime(frame["when"]).dt.tz_localize(None)
    elapsed = (times - pd.Timestamp("2024-01-01")) // pd.Timedelta(hours=1)
    return np.column_stack([times.dt.hour, times.dt.day_of_week, times.dt.month, times.dt.day, elapsed])


def calendar_rules(times):
    X = pd.DataFrame({"when": times})
    parts = calendar(X)
    y = (parts > [16, 4, 6, 20, 12_000]) @ [1.0, 2, 4, 8, 16] + 32 * (parts[:, 1] == 0)
    return X, tree_rules(FunctionTransformer(calendar), X, y)


TIMES = pd.Series(pd.date_range("2024-01-01", periods=700, freq="29h"))


@pytest.mark.parametrize("zone", [None, "America/New_York", "CET", "UTC", timezone(timedelta(hours=5, minutes=30))])
def test_timestamps_are_read_on_their_own_clock(database, zone):
    X, rules = calendar_rules(TIMES if zone is None else TIMES.dt.tz_localize("UTC").dt.tz_convert(zone))
    assert {own.part for rule in rules for own in rule.conditions} == {None, "hour", "weekday", "month", "day"}
    assert_same(database, rules, X, standard=zone is None and database[0] == "sqlite")


def test_dates_without_a_time(database):
    X = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=60).date})
    elapsed = FunctionTransformer(lambda frame: calendar(frame)[:, 4:])
    assert_same(database, tree_rules(elapsed, X, np.arange(60.0) // 7), X, standard=True)


@pytest.mark.parametrize("dialect", [None, "mysql", "snowflake"])
def test_a_zone_is_refused_where_it_cannot_be_followed(dialect):
    _, rules = calendar_rules(TIMES.dt.tz_localize("UTC"))
    with pytest.raises(InputError, match=r"'when'.*dialect="):
        rules.to_sql(dialect=dialect)


@pytest.mark.parametrize(
    "dialect", ["mysql", "bigquery", "databricks", "redshift", "snowflake", "spark", "trino", "tsql"]
)
def test_other_dialects_keep_names_and_text(dialect):
    X, rules = mixed()
    parsed = sqlglot.parse_one(rules.to_sql(table=TABLE, dialect=dialect), dialect)
    assert {column.name for column in parsed.find_all(sqlglot.exp.Column)} - {"Latin1_General_100_BIN2"} == set(X)
    written = {value.name for test in parsed.find_all(sqlglot.exp.In) for value in test.expressions}
    assert {
        value for rule in rules for own in rule.conditions if own.feature == NAME for value in own.categories
    } <= written


def test_dialects_by_name():
    _, rules = mixed()
    assert rules.to_sql(dialect="PostgreSQL") == rules.to_sql(dialect="postgres")
    with pytest.raises(InputError, match="Did you mean 'duckdb'"):
        rules.to_sql(dialect="duck")


def test_durations_are_intervals_or_refused(database):
    X = pd.DataFrame({"wait": pd.to_timedelta([*range(-90_000, 400_000, 2_345), None], unit="s")})
    seconds = FunctionTransformer(lambda frame: frame["wait"].dt.total_seconds().to_frame())
    rules = tree_rules(seconds, X, (X["wait"] // pd.Timedelta(hours=20)).fillna(9))
    if database[0] == "sqlite":
        with pytest.raises(InputError, match="'wait', which holds durations"):
            rules.to_sql(dialect="sqlite")
    else:
        assert_same(database, rules, X)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S"])
def test_iso_dates_held_as_text(database, form):
    X, rules = calendar_rules(TIMES.dt.strftime(form))
    assert_same(database, rules, X)


def test_other_text_is_refused():
    X = pd.DataFrame({"when": TIMES.dt.strftime("%d/%m/%Y")})
    parsed = FunctionTransformer(lambda frame: pd.to_datetime(frame["when"], format="%d/%m/%Y").dt.month.to_frame())
    with pytest.raises(InputError, match="dates that 'when' holds as text"):
        tree_rules(parsed, X, TIMES.dt.month).to_sql(dialect="duckdb")
    X = pd.DataFrame({"note": [f"parcel {number} came {'very ' * (number % 3)}late" for number in range(300)]})
    length = FunctionTransformer(lambda frame: frame["note"].str.len().to_frame())
    with pytest.raises(InputError, match="free text in 'note'"):
        tree_rules(length, X, np.arange(300) % 3).to_sql(dialect="duckdb")
