"""Every kind of model against its library's own answers."""

import pickle
import warnings

import catboost
import cloudpickle
import numpy as np
import pandas as pd
import pytest
import xgboost

from explain import kernels
from explain.kernels.tables import tabulated
from explain.models import column_schema, links, load_model
from explain.models.estimate import estimated_shap
from tests import truth, zoo
from tests.models.support import EXACT, from_trees, loaded, shapley, tolerance

NO_PROBABILITIES = {"voting-hard", "xgboost-logitraw", "lightgbm-custom"}


@pytest.mark.parametrize("name", zoo.NAMES)
def test_loading_is_quiet_and_takes_the_right_route(name, capfd):
    estimator, X, _ = zoo.case(name)
    before = pickle.dumps(estimator.get_params()) if hasattr(estimator, "get_params") else None
    capfd.readouterr()
    with warnings.catch_warnings(action="error"):
        model, frame = load_model(estimator, X)
    assert capfd.readouterr().out == ""
    assert model.why_estimated == zoo.ESTIMATED.get(name)
    assert (model.ensemble is None) == (name in zoo.ESTIMATED)
    assert np.array_equal(model.checked_predictions, model.predict(frame))
    assert before is None or pickle.dumps(estimator.get_params()) == before
    assert tuple(column.name for column in model.schema) == model.features


@pytest.mark.parametrize("name", [name for name in zoo.NAMES if name not in NO_PROBABILITIES])
def test_predictions_are_the_librarys_own(name):
    estimator, X, _ = zoo.case(name)
    model, frame = loaded(name)
    ours = model.predict(frame)
    if isinstance(estimator, xgboost.Booster):
        own = estimator.predict(xgboost.DMatrix(X, enable_categorical=True))
        ours = ours.argmax(axis=1)[:, None] if "softmax" in name else ours
    else:
        with warnings.catch_warnings(action="ignore"):
            own = getattr(estimator, "predict_proba", estimator.predict)(X)
    own = own.reshape(len(frame), -1)
    np.testing.assert_allclose(ours, own[:, -1:] if len(model.classes or ()) == 2 else own, rtol=1e-6)


@pytest.mark.parametrize("name", sorted(NO_PROBABILITIES))
def test_models_without_probabilities_still_decide_alike(name):
    estimator, X, _ = zoo.case(name)
    model, frame = loaded(name)
    chance = model.predict(frame)[:, 0]
    if name == "voting-hard":
        assert np.array_equal(np.where(chance > 0.5, "yes", "no"), estimator.predict(X))
    else:
        margin = estimator.predict(X, **{"output_margin" if "xgboost" in name else "raw_score": True})
        np.testing.assert_allclose(np.log(chance / (1 - chance)), margin, atol=1e-6)


def crossings(model, frame, feature):
    """The source values on both sides of every change in the trees' routing, found by bisection."""
    trees, values = model.ensemble.trees, np.unique(frame[feature].dropna()).astype(float)
    nodes = np.flatnonzero((trees.left >= 0) & (trees.owner[trees.column] == model.features.index(feature)))

    def turns(points):
        rows = frame.iloc[np.zeros(len(points), int)].assign(**{feature: points})
        return kernels.goes_left(trees, nodes, model.ensemble.encode(rows)[:, trees.column[nodes]])

    gap, node = np.nonzero(np.diff(turns(values), axis=0))
    low, high, each = values[gap], values[gap + 1], np.arange(len(gap))
    side = turns(low)[each, node]
    for _ in range(4 if len(gap) else 0):  # then the float32 neighbours below cover the rest
        grid = np.linspace(low, high, 65)
        same = turns(grid.ravel()).reshape(65, len(gap), -1)[:, each, node] == side
        first = np.argmin(same, axis=0)
        low, high = grid[first - 1, each], grid[first, each]
    return np.concatenate([low, high, trees.threshold[nodes]])


@pytest.mark.parametrize("name", EXACT)
def test_trees_agree_at_and_beside_every_threshold(name):
    model, frame = loaded(name)
    trees, parts = model.ensemble.trees, []
    for index, column in enumerate(model.schema):
        if column.kind == "category" or frame[column.name].dtype.kind not in "if":
            continue
        if name.startswith("pipeline"):
            cuts = crossings(model, frame, column.name)
        else:
            cuts = trees.threshold[(trees.left >= 0) & (trees.owner[trees.column] == index)]
        cuts = np.unique(cuts[np.abs(cuts) < 1e30])
        single = cuts.astype(np.float32)
        beside = [np.nextafter(at, at.dtype.type(way)) for at in (cuts, single) for way in (-np.inf, np.inf)]
        points = np.concatenate([cuts, single, *beside])
        if name == "lightgbm-integers":
            points = points.round()
        rows = frame.sample(12 * len(points), replace=True, random_state=index)
        parts.append(rows.assign(**{column.name: np.tile(points, 12)}))
    rows = pd.concat([frame, *parts])
    own = model.predict(rows)
    np.testing.assert_allclose(from_trees(model, rows), own, rtol=0, atol=tolerance(model, own))


@pytest.mark.parametrize("name", EXACT)
def test_both_kinds_of_shap_equal_brute_force(name):
    model, frame = loaded(name)
    ensemble, rows, background = model.ensemble, frame.iloc[:5], frame.iloc[-7:]
    trees, inputs = ensemble.trees, ensemble.encode(rows)
    close = {"rtol": 0, "atol": tolerance(model, kernels.predict(trees, ensemble.encode(frame)))}
    np.testing.assert_allclose(kernels.path_shap(trees, inputs), truth.path_shap(trees, inputs), **close)

    def raw(mixed):
        """The model's own predictions, wherever its link can be undone."""
        own = model.predict(mixed)
        undone = {links.identity: lambda: own, links.exp: lambda: np.log(own)}
        if ensemble.link is links.sigmoid:
            return np.log(own / (1 - own))
        if ensemble.link in undone:
            return undone[ensemble.link]()
        np.testing.assert_allclose(from_trees(model, mixed), own, rtol=0, atol=tolerance(model, own))
        return kernels.predict(trees, ensemble.encode(mixed))

    ours = kernels.background_shap(trees, inputs, ensemble.encode(background))
    np.testing.assert_allclose(ours, shapley(raw, rows, background, model.features), **close)


def library_contributions(name):
    """Path-dependent values from the library itself, shaped (rows, outputs, features + 1)."""
    estimator, X, _ = zoo.case(name)
    if name.startswith("xgboost"):
        rows = xgboost.DMatrix(X, enable_categorical=True, missing=estimator.missing)
        return estimator.get_booster().predict(rows, pred_contribs=True)
    if name.startswith("lightgbm"):
        return estimator.predict(X, pred_contrib=True)
    pool = catboost.Pool(X, cat_features=estimator.get_cat_feature_indices())
    return estimator.get_feature_importance(pool, type="ShapValues", thread_count=1)


@pytest.mark.parametrize(
    "name",
    [
        *(f"xgboost-{kind}" for kind in ("binary", "multiclass", "tweedie", "dart", "pruned", "sentinel", "category")),
        *(f"lightgbm-{kind}" for kind in ("multiclass", "poisson", "root", "zeros", "category", "ordered", "early")),
        *(f"catboost-{kind}" for kind in ("binary", "unsorted", "poisson", "two-targets", "one-hot")),
    ],
)
def test_covers_give_the_librarys_own_contributions(name):
    model, frame = loaded(name)
    ours = kernels.path_shap(model.ensemble.trees, model.ensemble.encode(frame))
    theirs = library_contributions(name).reshape(len(frame), model.n_outputs, -1)[:, :, :-1]
    np.testing.assert_allclose(ours, theirs.transpose(0, 2, 1), rtol=0, atol=1e-4 * ours.std())


def test_many_rows_of_symmetric_trees_are_looked_up_to_catboosts_own_contributions():
    X, y = zoo.deliveries("gaps")
    booster, rows = zoo.cat_r(iterations=60, depth=6).fit(X, y), pd.concat([X] * 10)
    ensemble = load_model(booster, X)[0].ensemble
    assert tabulated(ensemble.trees, len(rows))[0]
    theirs = booster.get_feature_importance(catboost.Pool(rows), type="ShapValues", thread_count=1)[:, :-1]
    np.testing.assert_allclose(kernels.path_shap(ensemble.trees, ensemble.encode(rows))[..., 0], theirs, atol=1e-9)


@pytest.mark.parametrize(
    "name",
    [
        "tree-multiclass",
        "forest-weights",
        "forest-two-targets",
        "extra-trees",
        "boosting-binary",
        "histogram-multiclass",
    ],
)
def test_covers_give_shaps_values(name):
    import shap

    model, frame = loaded(name)
    ours = kernels.path_shap(model.ensemble.trees, model.ensemble.encode(frame))
    theirs = shap.TreeExplainer(model.estimator).shap_values(frame, check_additivity=False)
    theirs = np.stack(theirs, axis=-1) if isinstance(theirs, list) else theirs
    np.testing.assert_allclose(ours, theirs.reshape(ours.shape), rtol=0, atol=1e-6 * ours.std())


@pytest.mark.parametrize("name", zoo.ESTIMATED)
def test_estimates_on_few_features_equal_brute_force(name):
    model, frame = loaded(name)
    rows, background = frame.iloc[:4], frame.iloc[-6:]
    values, base, exact = estimated_shap(model, rows, background, random_state=0)
    assert exact
    np.testing.assert_allclose(values, shapley(model.predict, rows, background, model.features), atol=1e-9)
    np.testing.assert_allclose(base + values.sum(axis=1), model.predict(rows), atol=1e-9)


@pytest.mark.parametrize("name", zoo.NAMES)
def test_order_extra_columns_types_and_pickling_change_nothing(name):
    model, frame = loaded(name)
    expected = model.checked_predictions[:30]
    rows = frame.iloc[:30][list(model.features[::-1])].assign(note="unused")
    sent = pickle.loads(cloudpickle.dumps(model))
    floats = rows.astype({name: float for name in rows if rows[name].dtype.kind == "i"})
    for variant in rows, rows.astype(object), floats, floats.convert_dtypes():
        np.testing.assert_array_equal(sent.predict(variant), expected)
        if sent.ensemble:
            np.testing.assert_allclose(from_trees(sent, variant), expected, atol=tolerance(model, expected))
            np.testing.assert_array_equal(sent.ensemble.encode(variant[:1]), sent.ensemble.encode(rows)[:1])
    if column_schema(model.estimator):
        again, _ = load_model(pickle.loads(cloudpickle.dumps(model.estimator)), rows)
        np.testing.assert_array_equal(again.checked_predictions, expected)
        assert (again.features, again.why_estimated) == (model.features, model.why_estimated)
        assert again.fingerprint() == model.fingerprint()


def test_fingerprints_tell_models_apart():
    twins = {"frozen"}
    prints = [loaded(name)[0].fingerprint() for name in zoo.NAMES if name not in twins]
    assert len(set(prints)) == len(prints)
