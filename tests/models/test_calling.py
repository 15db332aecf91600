"""A pipeline is called as it was in training: with its own columns, in its own container and setting."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostRegressor
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from explain.errors import InputError
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import open_table
from explain.models import column_schema, load_model
from explain.models.calling.file_types import typed_for

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 3)).round(3) + 1e-4, columns=["a", "b", "hour"])
Y = X["a"] + X["b"] * X["hour"]


class Step(TransformerMixin, BaseEstimator):
    """A step of the user's own, which records nothing of its columns."""

    def __init__(self, function):
        self.function = function

    def fit(self, X, y=None):
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return self.function(X)


def fitted(*steps, rows=X):
    return make_pipeline(*steps, DecisionTreeRegressor(random_state=0)).fit(rows, Y)


@pytest.mark.parametrize(
    ("output", "pick"),
    [
        ("pandas", lambda rows: rows.loc[:, ["a", "b"]]),
        ("polars", lambda rows: rows.select("a", "b")),
        ("default", lambda rows: rows[:, :2]),
    ],
)
@pytest.mark.parametrize("now", ["default", "pandas"])
def test_transform_output_is_that_of_training_in_every_thread(output, pick, now):
    with sklearn.config_context(transform_output=output):
        estimator = fitted(StandardScaler(), Step(pick))
        truth = estimator.predict(X)
    with sklearn.config_context(transform_output=now):
        model, frame = load_model(estimator, X)
        in_threads = model.caller.in_blocks(model.caller.reader.predict, frame, n_jobs=2)
        assert sklearn.get_config()["transform_output"] == now
    np.testing.assert_array_equal(in_threads[:, 0], truth)
    assert model.ensemble is not None


@pytest.mark.parametrize(
    ("function", "has_id"),
    [
        pytest.param(lambda rows: rows.assign(total=rows.sum(axis=1)), True, id="adds a total"),
        pytest.param(lambda rows: rows.reindex(columns=["a", "b", "hour"]).to_numpy(), True, id="picks by name"),
        pytest.param(lambda rows: np.c_[rows.sum(axis=1), rows["hour"]], False, id="sums"),
        pytest.param(lambda rows: rows.to_numpy(), False, id="goes by position"),
    ],
)
def test_a_step_without_names_gets_only_its_own_columns(function, has_id):
    estimator = fitted(Step(function))
    rows = X.assign(y=Y, shop=np.arange(80) // 8)
    rows = rows.assign(id=np.arange(80)).iloc[:, ::-1] if has_id else rows
    model, frame = load_model(estimator, rows, spare=["hour", "shop", "y"])
    assert set(model.features) == set(X)
    np.testing.assert_array_equal(model.predict(frame)[:, 0], estimator.predict(X))


@pytest.mark.parametrize("steps", [[], [FunctionTransformer(lambda texts: [text.lower() for text in texts])]])
def test_a_text_pipeline_takes_a_file_of_one_input(tmp_path, steps):
    texts = pd.Series(RNG.choice(["Late again", "fine", "", "NA", "12"], 80).tolist(), name="text")
    estimator = fitted(*steps, TfidfVectorizer(), rows=texts)
    texts.to_frame().assign(y=Y).to_csv(tmp_path / "rows.csv", index=False)
    table = open_table(tmp_path / "rows.csv", column_schema(estimator), extra=[ColumnSchema("y", "number")])
    model, frame = load_model(estimator, typed_for(estimator, table).read(), spare=["y"])
    np.testing.assert_array_equal(model.predict(frame)[:, 0], estimator.predict(texts))
    with pytest.raises(InputError):
        load_model(estimator, frame.assign(y="more text"))


@pytest.mark.parametrize("ending", ["frame", "csv", "indexed.csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "estimator",
    [DecisionTreeRegressor(), XGBRegressor(n_estimators=3), CatBoostRegressor(3, verbose=0, allow_writing_files=False)],
)
def test_two_levels_of_names(tmp_path, estimator, ending):
    inputs = X.set_axis(pd.MultiIndex.from_tuples([("spend", "sum"), ("spend", "max"), ("age", "")]), axis=1)
    truth = estimator.fit(inputs, Y).predict(inputs)
    rows, path = inputs.join(pd.DataFrame({("y", ""): Y})), tmp_path / f"rows.{ending}"
    is_indexed = ending in ("indexed.csv", "xlsx")
    if ending != "frame":
        save = {"parquet": "to_parquet", "xlsx": "to_excel"}.get(ending, "to_csv")
        getattr(rows.rename_axis("id") if is_indexed else rows, save)(path, index=is_indexed)
        rows = open_table(path, column_schema(estimator), extra=[ColumnSchema("y", "number")]).read()
    model, frame = load_model(estimator, rows, spare=["id", "y"])
    np.testing.assert_allclose(model.predict(frame)[:, 0], truth)
    np.testing.assert_allclose(frame["y"], Y)


def test_a_step_that_writes_into_its_rows_leaves_the_users_frame_alone():
    def overwrite(rows):
        rows.loc[:, "a"] *= 2
        return rows

    estimator, given = fitted(FunctionTransformer(overwrite), rows=X.copy()), X.copy()
    model, frame = load_model(estimator, given)
    np.testing.assert_array_equal(model.predict(frame)[:, 0], estimator.predict(X.copy()))
    pd.testing.assert_frame_equal(given, X)


def test_numbers_in_a_local_form_still_reach_a_step_as_numbers(tmp_path):
    rows = X.assign(price=[f"${cents}" for cents in range(80)])
    clean = FunctionTransformer(lambda rows: rows.assign(price=rows["price"].str[1:].astype(int), a=rows["a"] * 2))
    estimator = fitted(clean, make_column_transformer((StandardScaler(), list(rows))), rows=rows)
    rows.to_csv(tmp_path / "rows.csv", sep=";", decimal=",", index=False)
    frame = typed_for(estimator, open_table(tmp_path / "rows.csv", column_schema(estimator))).read()
    pd.testing.assert_frame_equal(frame, rows)


def test_a_step_that_needs_both_the_local_hour_and_the_zone_is_refused_text(tmp_path):
    rows = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=80, freq="77h", tz="Europe/Madrid")})
    estimator = fitted(Step(lambda rows: np.c_[rows["when"].dt.hour, rows["when"].astype("int64")]), rows=rows)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match=r"time zone of column 'when'.*Parquet"):
        typed_for(estimator, open_table(tmp_path / "rows.csv", []))
