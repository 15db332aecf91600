"""Categories reach the boosting libraries as in training, whatever type the data now holds them in."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

from explain.errors import InputError
from explain.models import column_schema, load_model
from tests import zoo
from tests.models.support import from_trees

RANDOM = np.random.default_rng(0)
CODES = {name: RANDOM.integers(0, 3, 300) for name in ("first", "second", "third")}
OUTCOME = (CODES["first"] == 1) + 3 * (CODES["second"] == 1) + 9 * (CODES["third"] == 1)
KINDS = {
    "number": lambda codes: codes,
    "text": lambda codes: pd.Categorical.from_codes(codes, ["s", "m", "l"]),
    "ordered": lambda codes: pd.Categorical.from_codes(codes, ["low", "mid", "high"], ordered=True),
    "integers": lambda codes: pd.Categorical.from_codes(codes, [30, 1, 2]),
    "own codes": lambda codes: pd.Categorical.from_codes(codes, [0, 1, 2], ordered=True),
    "flags": lambda codes: pd.Categorical(codes != 1, [True, False]),
}


def table(*kinds):
    return pd.DataFrame({name: KINDS[kind](codes) for (name, codes), kind in zip(CODES.items(), kinds, strict=True)})


def untyped(frame):
    """As a CSV file gives it."""
    return pd.DataFrame({name: column.tolist() for name, column in frame.items()})


def assert_as_trained(estimator, given, trained):
    model, frame = load_model(estimator, given)
    for found in model.predict(frame), from_trees(model, frame):
        np.testing.assert_allclose(found[:, 0], estimator.predict(trained), rtol=1e-5)


@pytest.mark.parametrize("listed", ["auto", ["first"], ["third"], ["first", "second"]])
@pytest.mark.parametrize(
    "kinds",
    [
        ("number", "ordered", "number"),
        ("number", "text", "number"),
        ("number", "integers", "number"),
        ("number", "own codes", "number"),
        ("number", "flags", "text"),
        ("integers", "number", "ordered"),
        ("ordered", "text", "integers"),
    ],
    ids="-".join,
)
def test_lightgbms_labels_go_to_their_own_column(kinds, listed):
    trained = table(*kinds)
    estimator = zoo.lgb_r(n_estimators=20).fit(trained, OUTCOME, categorical_feature=listed)
    for given in trained, untyped(trained), untyped(trained).astype("category"):
        assert_as_trained(estimator, given, trained)
    for column, kind in zip(column_schema(estimator), kinds, strict=True):
        assert column.categories in ((), tuple(getattr(trained[column.name].dtype, "categories", ())))
        assert column.kind != "number" or kind == "number"


def test_lightgbms_labels_are_known_without_data_where_one_column_fits():
    labels = [column.categories for column in column_schema(zoo.case("lightgbm-ordered")[0])]
    assert labels == [(), (), (), (), tuple(zoo.DEPOTS)]


def test_lightgbms_labels_are_refused_where_two_columns_fit_alike():
    trained = table("number", "integers", "number")
    estimator = zoo.lgb_r().fit(trained, OUTCOME, categorical_feature=["first"])
    with pytest.raises(InputError, match="which of 'first', 'second'"):
        load_model(estimator, untyped(trained).clip(1, 2))


def without_labels(trained):
    """The model as XGBoost 2 saves it."""
    estimator = zoo.xgb_r(enable_categorical=True).fit(trained, OUTCOME)
    document = json.loads(estimator.get_booster().save_raw("json"))
    stored = document["learner"]["gradient_booster"]["model"]
    if "cats" in stored:
        stored["cats"] = {"enc": [], "feature_segments": [], "sorted_idx": []}
    older = xgboost.XGBRegressor(enable_categorical=True)
    older.load_model(bytearray(json.dumps(document).encode()))
    np.testing.assert_array_equal(older.predict(trained), estimator.predict(trained))
    return older


@pytest.mark.parametrize("kind", ["integers", "text", "flags"])
def test_xgboost_without_labels_needs_the_training_categories(kind):
    if kind == "flags" and zoo.version(xgboost) >= (3, 1):
        pytest.skip("this version cannot fit such categories")
    trained = table("number", "number", kind)
    estimator = without_labels(trained)
    assert_as_trained(estimator, trained, trained)
    fewer = untyped(trained[CODES["third"] == 1]).astype({"third": "category"})
    for given in [untyped(trained)] if kind == "flags" else [untyped(trained), fewer]:
        with pytest.raises(InputError, match="no labels for the categories of 'third'"):
            load_model(estimator, given)


def test_xgboost_without_labels_takes_labels_that_are_their_own_codes():
    trained = table("number", "number", "own codes")
    assert_as_trained(without_labels(trained), untyped(trained), trained)


def test_catboost_with_flags_and_integers_in_any_type():
    trained = untyped(table("flags", "integers", "text"))
    estimator = zoo.cat_r(cat_features=list(trained), one_hot_max_size=5).fit(trained, OUTCOME)
    for kind in "category", object:
        assert_as_trained(estimator, trained.astype(kind), trained)
    assert_as_trained(estimator, trained.astype({"first": float, "second": float}), trained)
    assert_as_trained(estimator, trained.convert_dtypes(), trained)
