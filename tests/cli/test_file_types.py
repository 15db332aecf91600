"""Files give the same scores as the frame that the model was fitted on, through each front door."""

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import explain


def clean(rows):
    return rows.assign(fee=rows["fee"].str[1:].astype(int), zone=rows["zone"].map({"1": 5, "2": 9}).fillna(0))


def test_a_pipeline_with_its_own_cleaning_and_pandas_output(run):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"fee": [f"${fee}" for fee in rng.integers(10, 30, 60)], "zone": rng.choice(["1", "2"], 60)})
    y = clean(X).sum(axis=1)
    with sklearn.config_context(transform_output="pandas"):
        pick = make_column_transformer(("passthrough", ["fee", "zone"]))
        model = make_pipeline(FunctionTransformer(clean), StandardScaler(), pick, DecisionTreeRegressor()).fit(X, y)
    joblib.dump(model, "model.joblib")
    X.assign(y=y).to_csv("rows.csv", index=False)
    run("score model.joblib rows.csv --trust-pickle -o scores.csv")
    np.testing.assert_allclose(pd.read_csv("scores.csv")["prediction"], y)
    np.testing.assert_allclose(explain.score(model, "rows.csv")["prediction"], y)
    dask = pytest.importorskip("dask.dataframe")
    np.testing.assert_allclose(explain.score(model, dask.from_pandas(X, npartitions=2)).compute()["prediction"], y)


def test_a_frame_with_two_levels_of_names_is_scored():
    X = pd.DataFrame({("spend", "sum"): np.arange(9.0), ("spend", "max"): 1.0})
    model = DecisionTreeRegressor().fit(X, np.arange(9))
    scores = explain.score(model, X, reasons=1)
    assert (scores["prediction"].tolist(), scores["reason_1"][0]) == (list(range(9)), "spend sum")
