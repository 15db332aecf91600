"""Sampled SHAP values, for models with too many features to try every coalition."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LinearRegression

from explain import kernels
from explain.models import Model, load_model
from explain.models.estimate import affordable_rows, estimated_shap
from explain.models.shap_export import to_explanation
from tests import zoo
from tests.models.support import loaded


def wide_data(width):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, width))).add_prefix("v")
    return X, X["v0"] * X["v1"] * X["v2"] + 2 * X["v3"] + (X["v4"] > 0) * X["v5"]


@pytest.mark.parametrize(("depth", "error"), [(2, 1e-9), (6, 0.05)])
def test_sampling_is_near_the_truth_and_exact_for_pairs(depth, error):
    X, y = wide_data(14)
    model, frame = load_model(zoo.boost_r(n_estimators=20, max_depth=depth).fit(X, y), X)
    rows, background, ensemble = frame[:10], frame[-50:], model.ensemble
    values, base, exact = estimated_shap(model, rows, background, random_state=0)
    expected = kernels.background_shap(ensemble.trees, ensemble.encode(rows), ensemble.encode(background))
    assert not exact
    assert (values - expected).std() < error * expected.std()
    np.testing.assert_allclose(base + values.sum(axis=1), model.predict(rows), atol=1e-9)


def test_mixes_that_are_alike_are_predicted_once(monkeypatch):
    X, y = wide_data(14)
    X = (X > 1).astype(float)
    model, frame = load_model(zoo.boost_r(n_estimators=20, max_depth=2).fit(X, y), X)
    rows, background, ensemble, sizes = frame[:10], frame[-50:], model.ensemble, []
    predict = Model.predict
    monkeypatch.setattr(Model, "predict", lambda self, mixed: sizes.append(len(mixed)) or predict(self, mixed))
    values = estimated_shap(model, rows, background, random_state=0)[0]
    expected = kernels.background_shap(ensemble.trees, ensemble.encode(rows), ensemble.encode(background))
    np.testing.assert_allclose(values, expected, atol=1e-9)
    assert sum(sizes) < 10 * 50 * 2 * 13  # what one order and its reverse would take; four are tried


def test_values_depend_on_the_seed_and_not_on_other_rows():
    X, y = wide_data(300)
    members = [("tree", zoo.tree_r(max_depth=8)), ("line", LinearRegression())]
    model, frame = load_model(VotingRegressor(members).fit(X, y), X)
    together, alone, reseeded = (
        estimated_shap(model, rows, frame[-20:], random_state=seed)[0][-1]
        for rows, seed in [(frame[:2], 0), (frame[1:2], 0), (frame[1:2], 1)]
    )
    np.testing.assert_allclose(together, alone, atol=1e-12)
    assert not np.allclose(alone, reseeded)
    assert affordable_rows(model, 20) < affordable_rows(loaded("ada-median")[0], 20)


def test_values_equal_shaps_exact_explainer():
    from shap.explainers._exact import ExactExplainer
    from shap.maskers import Independent

    model, frame = loaded("calibrated-folds")
    rows, background = frame[:3], frame[-10:]
    masker = Independent(background.to_numpy())
    theirs = ExactExplainer(lambda array: model.predict(model.table(array))[:, 0], masker)(rows.to_numpy())
    values, base, _ = estimated_shap(model, rows, background, random_state=0)
    ours = to_explanation(values[:, :, 0], base.repeat(3), rows, model.features, None)
    np.testing.assert_allclose(ours.values, theirs.values, atol=1e-9)
    np.testing.assert_allclose(ours.base_values, theirs.base_values)
    assert np.array_equal(ours[:, "distance"].data, rows["distance"])
