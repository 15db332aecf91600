"""Imputers that fill a gap from the row's other columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import explain
from explain.models import load_model
from explain.silence import SILENCE

with SILENCE:
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer, KNNImputer

_random = np.random.default_rng(0)
WHOLE = pd.DataFrame(_random.normal(size=(300, 4)) + _random.normal(size=(300, 1)), columns=list("abcd"))
X, Y = WHOLE.mask(_random.random(WHOLE.shape) < 0.15), (WHOLE["a"] + WHOLE["b"] * WHOLE["c"] > 1.5).astype(int)


def behind(*steps, rows=X):
    with SILENCE:
        return make_pipeline(*steps, RandomForestClassifier(8, max_depth=5, random_state=0)).fit(rows, Y)


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize(
    ("imputer", "rows"),
    [(KNNImputer(), X), (IterativeImputer(random_state=0), X), (KNNImputer(missing_values=-9), X.fillna(-9))],
)
def test_values_are_those_of_the_trees_on_the_filled_rows(imputer, rows, output):
    pipeline = behind(imputer.set_output(transform=output), rows=rows)
    result = explain.Explainer(pipeline, rows).shap()
    assert result.exact
    np.testing.assert_allclose(result.output, pipeline.predict_proba(rows)[:, 1])
    np.testing.assert_allclose(result.values, explain.Explainer(pipeline[-1], imputer.transform(rows)).shap().values)


def test_indicators_and_dropped_columns_are_followed_within_a_column_transformer():
    rows = X.assign(empty=np.nan, kind=np.where(WHOLE["d"] > 0, "p", "q"))
    numbers = make_pipeline(StandardScaler(), KNNImputer(add_indicator=True))
    pipeline = behind(make_column_transformer((OneHotEncoder(), ["kind"]), (numbers, ["empty", *"ba"])), rows=rows)
    before = pickle.dumps(pipeline)
    model, frame = load_model(pipeline, rows)
    owners = np.array(["kind", "kind", "b", "a", "empty", "b", "a"])[model.ensemble.core_columns]
    assert [model.features[at] for at in model.ensemble.trees.owner] == owners.tolist()
    assert pickle.dumps(pipeline) == before
    with SILENCE:
        own = pipeline.predict_proba(rows[::-2])[:, 1:]
    for copy in model, pickle.loads(pickle.dumps(model)):
        assert np.array_equal(copy.predict(frame[::-2]), own)


def test_a_row_is_filled_once(monkeypatch):
    pipeline, counts, transform = behind(KNNImputer()), [], KNNImputer.transform
    model, frame = load_model(pipeline, X)
    monkeypatch.setattr(KNNImputer, "transform", lambda self, rows: counts.append(len(rows)) or transform(self, rows))
    model.predict(pd.concat([frame, frame[:5] + 1, frame[:5] + 1]))
    assert counts == [5]


def with_product(values):
    return np.column_stack([values, values[:, 1] * values[:, 2]])


def test_other_mixing_is_still_estimated():
    assert load_model(behind(KNNImputer(), FunctionTransformer(with_product)), X)[0].why_estimated == "mixed-columns"
    assert load_model(behind(IterativeImputer(sample_posterior=True)), X)[0].ensemble is None


def test_nothing_is_claimed_of_what_the_imputer_would_do_otherwise():
    pipeline = behind(KNNImputer())
    gaps, whole = (explain.Explainer(pipeline, rows, Y) for rows in (X, WHOLE))
    assert (gaps.monotonicity().exact, whole.monotonicity().exact) == (False, True)
    row = int(X.isna().any(axis=1).argmax())
    assert (gaps.trace(row).search_is_complete, whole.trace(row).search_is_complete) == (False, True)
    assert "explained on the filled values" in " ".join(gaps.report(sections=["importance"]).text().split())
    with pytest.raises(explain.ModelError, match="summary tree"):
        explain.Explainer(make_pipeline(KNNImputer(), DecisionTreeClassifier(max_depth=3)).fit(X, Y), X).tree()
