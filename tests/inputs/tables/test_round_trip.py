"""A model given a saved table predicts what it predicts for the frame that it was fitted on."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor

from explain.errors import InputError
from explain.inputs.tables import open_table
from explain.models import column_schema, load_model, respelled
from explain.models.calling.file_types import typed_for

N_ROWS = 60
DAYS = ["2024-01-02", "2024-02-01", "2024-07-13"]
TIMES = pd.to_datetime(["2024-01-02 03:00", "2024-02-01 12:30", "2024-07-13 23:00"])
LEVELS = {
    "flag": pd.Series([True, False]),
    "nullable flag": pd.Series([True, False, None], dtype="boolean"),
    "nullable integer": pd.Series([1, 5, None], dtype="Int64"),
    "integer": pd.Series([30, 10, 20]),
    "big integer": pd.Series([2**60 + 1, 2**60 + 2, 7]),
    "float": pd.Series([0.5, 1.25, 3.0]),
    "float32": pd.Series([0.1, 0.7, 1e-5], dtype="float32"),
    "text": pd.Series(["b", "a", "Ñ"]),
    "digits": pd.Series(["30", "10", "20"]),
    "codes": pd.Series(["007", "07", "7"]),
    "spaces": pd.Series([" a", "a", "a  "]),
    "empty": pd.Series(["", "a", "b"]),
    "NA": pd.Series(["NA", "None", "n/a"]),
    "truth as text": pd.Series(["True", "False"]),
    "yes": pd.Series(["yes", "no"]),
    "money": pd.Series(["$12", "$3", "$1,200"]),
    "percent": pd.Series(["45%", "5%", "70%"]),
    "ISO text": pd.Series(DAYS),
    "day-first text": pd.Series(["02/01/2024", "01/02/2024", "03/07/2024"]),
    "date": pd.Series(pd.to_datetime(DAYS)),
    "time": pd.Series(TIMES),
    "UTC": pd.Series(TIMES.tz_localize("UTC")),
    "zoned": pd.Series(TIMES.tz_localize("Europe/Madrid")),
    "duration": pd.Series(pd.to_timedelta(["1 days 00:00:00", "00:30:00", "02:00:05"])),
    "interval": pd.Series(pd.interval_range(0, 3)),
}
NUMBERS = ["flag", "nullable flag", "nullable integer", "integer", "big integer", "float", "float32"]
TEXTS = ["text", "digits", "codes", "spaces", "empty", "NA", "truth as text", "yes", "money", "ISO text"]
LABELS = ["flag", "integer", "big integer", *TEXTS]
STEPS = {
    "strip money": ("money", lambda x: x.astype(str).str[1:].str.replace(",", "").astype(float)),
    "strip percent": ("percent", lambda x: x.str.rstrip("%").astype(float)),
    "equals yes": ("yes", lambda x: x == "yes"),
    "equals True": ("truth as text", lambda x: x == "True"),
    "map digits": ("digits", lambda x: x.map({"10": 1, "20": 2, "30": 3}).fillna(0)),
    "first digit": ("digits", lambda x: x.str[0].astype(int)),
    "map integers": ("integer", lambda x: x.map({10: 1, 20: 2, 30: 3}).fillna(0)),
    "double": ("integer", lambda x: (x * 2).astype(float)),
    "negate": ("flag", lambda x: ~x),
    "fill flags": ("nullable flag", lambda x: x.map({True: 1, False: 2}).astype(float).fillna(0)),
    "fill integers": ("nullable integer", lambda x: x.fillna(3)),
    "last digit": ("big integer", lambda x: x % 10),
    **{f"length of {kind}": (kind, lambda x: x.str.len()) for kind in ("codes", "spaces", "NA")},
    "length or refusal": ("empty", lambda x: x.map(len)),
    "slice ISO": ("ISO text", lambda x: x.astype(str).str[-2:].astype(int)),
    "parse day-first": ("day-first text", lambda x: pd.to_datetime(x, format="%d/%m/%Y").dt.month),
    "month": ("date", lambda x: x.dt.month),
    "epoch": ("time", lambda x: x.astype("int64") / 1e9),
    "local hour": ("zoned", lambda x: x.dt.hour),
    "hour elsewhere": ("zoned", lambda x: x.dt.tz_convert("Asia/Tokyo").dt.hour),
    "age": ("UTC", lambda x: (x - pd.Timestamp("2020-01-01", tz="UTC")).dt.days),
    "seconds": ("duration", lambda x: x.dt.total_seconds()),
}


def tree():
    return DecisionTreeRegressor(random_state=0)


def encoded(encoder):
    return make_pipeline(make_column_transformer((encoder, ["x"]), remainder="passthrough"), tree())


def cat(**options):
    return catboost.CatBoostRegressor(8, depth=3, verbose=0, allow_writing_files=False, thread_count=1, **options)


def cleaning(function):
    return lambda: make_pipeline(FunctionTransformer(lambda rows: rows.assign(x=function(rows["x"]))), tree())


MODELS = {
    "tree": tree,
    "histogram": lambda: HistGradientBoostingRegressor(
        max_iter=3, min_samples_leaf=2, categorical_features="from_dtype"
    ),
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=3, min_child_samples=2, verbose=-1, n_jobs=1),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=3, enable_categorical=True, n_jobs=1),
    "catboost": cat,
    "catboost labels": lambda: cat(cat_features=["x"], one_hot_max_size=4),
    "catboost counts": lambda: cat(cat_features=["x"], one_hot_max_size=1),
    "catboost behind a step": lambda: make_pipeline(
        make_column_transformer(("passthrough", ["x", "z"]), verbose_feature_names_out=False).set_output(
            transform="pandas"
        ),
        cat(cat_features=["x"], one_hot_max_size=4),
    ),
    "one-hot": lambda: encoded(OneHotEncoder(handle_unknown="ignore")),
    "ordinal": lambda: encoded(OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)),
    **{name: cleaning(function) for name, (_, function) in STEPS.items()},
}
CASES = [
    *((model, kind, None) for model in ("tree", "histogram", "lightgbm", "xgboost", "catboost") for kind in NUMBERS),
    *((model, kind, "category") for model in ("histogram", "lightgbm", "xgboost") for kind in [*LABELS, "float"]),
    *((model, "text", "ordered") for model in ("histogram", "lightgbm", "xgboost", "catboost labels", "ordinal")),
    *((model, kind, None) for model in ("catboost labels", "one-hot") for kind in LABELS),
    *((model, kind, None) for model in ("catboost counts", "catboost behind a step") for kind in ("flag", "spaces")),
    *(("ordinal", kind, None) for kind in ("float", "float32", "date", "time", "zoned")),
    ("one-hot", "interval", "category"),
    *((name, kind, None) for name, (kind, _) in STEPS.items()),
]
# A workbook keeps 15 digits, no time zone, and a duration only as a number of days.
NOT_IN_WORKBOOKS = ("big integer", "UTC", "zoned", "duration")


def table_of(kind, form):
    rng = np.random.default_rng(0)
    level = rng.integers(0, len(LEVELS[kind]), N_ROWS)
    x = LEVELS[kind].take(level).reset_index(drop=True)
    if form:
        x = x.astype(pd.CategoricalDtype(LEVELS[kind], ordered=form == "ordered"))
    return pd.DataFrame({"z": rng.normal(size=N_ROWS).round(2), "x": x}), 10.0 * level


def predictions_from(path, estimator):
    frame = respelled(estimator, typed_for(estimator, open_table(path, column_schema(estimator))).read())
    model, frame = load_model(estimator, frame)
    return model.predict(frame)[:, 0]


@pytest.mark.parametrize(("name", "kind", "form"), CASES)
def test_a_saved_table_gives_the_same_predictions(tmp_path, name, kind, form):
    if name == "histogram" and kind.startswith("nullable") and sklearn.__version__ == "1.4.0":
        pytest.skip("this release cannot fit nullable columns")
    X, y = table_of(kind, form)
    try:
        estimator = MODELS[name]().fit(X, y)
        truth = estimator.predict(X)
    except (ValueError, TypeError, catboost.CatBoostError) as error:
        pytest.skip(f"the library does not take this type: {error}")
    for ending, save in ("csv", X.to_csv), ("parquet", X.to_parquet), ("xlsx", X.to_excel):
        if (ending == "xlsx" and kind in NOT_IN_WORKBOOKS) or (ending == "parquet" and kind == "interval"):
            continue
        save(path := tmp_path / f"rows.{ending}", index=False)
        try:
            found = predictions_from(path, estimator)
        except InputError as refusal:
            # Older XGBoost keeps neither the labels nor their order.
            assert name == "xgboost" and form and not column_schema(estimator)[1].categories, (ending, refusal)
        else:
            np.testing.assert_allclose(found, truth, rtol=1e-6, err_msg=ending)
