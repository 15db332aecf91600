"""Binding models to data: columns, categories, pipelines, refusals and verification."""

import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse, special
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from explain import kernels
from explain.errors import InputError, ModelError
from explain.inputs.schema import ColumnSchema
from explain.models import column_schema, links, load_model, supported
from explain.models.pipelines.lineage import Lineage
from explain.models.readers.xgboost import XGBoostReader
from explain.models.verification.rows import rows_to_verify
from tests import zoo
from tests.models.support import from_trees, loaded

X, MINUTES = zoo.deliveries()
LATE = zoo.deliveries(target="late")[1]


def after(function, rows=X):
    return make_pipeline(FunctionTransformer(function), zoo.forest_r(max_depth=6)).fit(rows.copy(), MINUTES)


@pytest.mark.parametrize(
    ("estimator", "said"),
    [
        *((make(), "not fitted") for make in (zoo.forest_r, zoo.hist_r, zoo.xgb_r, zoo.lgb_r, zoo.cat_r)),
        (make_pipeline(StandardScaler(), zoo.tree_r()), "not fitted"),
        (GridSearchCV(zoo.tree_r(), {}), "not fitted"),
        (GridSearchCV(zoo.tree_r(), {}, refit=False, cv=2).fit(X, MINUTES), "refit=True"),
        (make_pipeline(StandardScaler(), Ridge()).fit(X, MINUTES), "Ridge has no trees"),
        (zoo.tree_c().fit(X, np.c_[LATE, LATE]), "several labels"),
        (zoo.xgb_c().fit(X, np.c_[LATE, LATE]), "several labels"),
        (zoo.tree_c().fit(X, LATE * 0), "one class"),
        (RandomForestRegressor, "is a class"),
        ("model.pkl", "path"),
        (None, "cannot predict"),
    ],
)
def test_models_that_cannot_be_explained(estimator, said):
    with pytest.raises(ModelError, match=said):
        load_model(estimator, X)


@pytest.mark.parametrize("limit", ["MOST_CLASSES", "MOST_NODES"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(supported, limit, 2)
    with pytest.raises(ModelError, match="the limit is 2"):
        load_model(*zoo.case("xgboost-multiclass")[:2])


@pytest.mark.parametrize(
    ("name", "column", "value", "said"),
    [
        ("boosting-binary", "slope", np.nan, "'slope' has missing"),
        ("tree-regression", "distance", np.inf, "'distance' holds inf"),
        ("lightgbm-binary", "distance", "far", "'distance' holds 'far'"),
        ("xgboost-category", "depot", "moon", "'depot' holds the category 'moon'"),
        ("pipeline-one-hot", "depot", "moon", "'depot' holds the category 'moon'"),
        ("catboost-one-hot", "depot", None, "'depot' has missing"),
    ],
)
def test_a_refused_value_is_named(name, column, value, said):
    if name == "xgboost-category" and zoo.version(xgboost) < (3, 1):
        pytest.skip("it keeps no labels")
    model, frame = loaded(name)
    spoilt = frame.assign(**{column: frame[column].astype(object).where(frame.index != 77, value)})
    for call in model.predict, model.ensemble.encode, lambda rows: load_model(model.estimator, rows):
        with pytest.raises(InputError, match=said):
            call(spoilt)


@pytest.mark.parametrize(
    "name", ["histogram-category", "lightgbm-category", "lightgbm-ordered", "catboost-one-hot", "pipeline-tree"]
)
def test_unseen_categories_go_where_the_library_sends_them(name):
    model, frame = loaded(name)
    rows = frame.assign(depot=pd.Categorical(np.where(frame.index % 3, frame["depot"], "moon")))
    np.testing.assert_allclose(
        from_trees(model, rows)[:, 0],
        getattr(model.estimator, "predict_proba", model.estimator.predict)(rows).reshape(len(rows), -1)[:, -1],
    )


@pytest.mark.skipif(zoo.version(xgboost) < (3, 1), reason="it keeps no labels")
def test_xgboost_with_accented_categories():
    rows, y = zoo.deliveries("text")
    rows["depot"] = rows["depot"].replace({"harbour": "bahía", "north": "ñandú"})
    typed = rows.astype({"depot": "category"})
    booster = zoo.xgb_r(enable_categorical=True).fit(typed, y)
    for given in typed, rows:
        model, _ = load_model(booster, given)
        np.testing.assert_allclose(from_trees(model, rows[:2])[:, 0], booster.predict(typed[:2]), rtol=1e-5)
    with pytest.raises(InputError, match="'depot'"):
        load_model(booster, rows.replace({"bahía": "bahia"}))


@pytest.mark.parametrize("policy", ["SymmetricTree", "Depthwise", "Lossguide"])
def test_catboost_with_untested_columns_before_tested_ones(policy):
    rows, y = zoo.deliveries("text", target="grade")
    rows = rows.assign(same="k", flat=1.0)[["same", "flat", *rows]]
    booster = zoo.cat_c(cat_features=["same", "depot"], one_hot_max_size=9, grow_policy=policy, depth=5).fit(rows, y)
    ensemble = load_model(booster, rows)[0].ensemble
    trees = ensemble.trees
    assert {0, 1, list(rows).index("depot")} & set(trees.owner) == {list(rows).index("depot")}
    inner = trees.left >= 0
    assert np.array_equal(trees.cover[inner], trees.cover[trees.left[inner]] + trees.cover[trees.right[inner]])
    reached = np.bincount(kernels.leaves(trees, ensemble.encode(rows)).ravel(), minlength=len(inner))
    assert np.array_equal(trees.cover[~inner], reached[~inner])


def test_softmax_agrees_with_scipy_for_scores_of_any_size():
    raw = np.random.default_rng(0).normal(size=(6, 4, 3)) + np.array([0, 499, -499, 800, -800, 1e6])[:, None, None]
    np.testing.assert_allclose(links.softmax(raw), special.softmax(raw, axis=-1), rtol=1e-12)
    assert np.array_equal(links.softmax(raw)[0], links.softmax(raw[0]))


def test_a_subclass_of_pipeline_is_asked_for_its_own_predictions():
    class Doubling(Pipeline):
        def predict(self, X):
            return 2 * super().predict(X)

    doubling = Doubling([("scale", StandardScaler()), ("tree", zoo.tree_r())]).fit(X, MINUTES)
    model, _ = load_model(doubling, X)
    assert np.array_equal(model.checked_predictions[:, 0], doubling.predict(X))
    assert model.why_estimated == "verification-failed"


@pytest.mark.parametrize("name", ["forest-weights", "xgboost-binary", "catboost-one-hot", "pipeline-one-hot"])
def test_single_rows_in_any_order_and_type_of_columns_are_encoded_alike(name):
    model, frame = loaded(name)
    expected = model.ensemble.encode(frame)
    for rows in frame, frame[frame.columns[::-1]], frame.convert_dtypes(), frame.assign(note="x"), frame.to_numpy():
        found = [model.ensemble.encode(model.table(rows[at : at + 1]))[0] for at in range(30)]
        np.testing.assert_array_equal(found, expected[:30])


def test_missing_repeated_and_too_few_columns():
    forest = zoo.case("forest-weights")[0]
    for rows, said in [
        (X.rename(columns={"slope": "Slope"}), "'slope'. Did you mean 'Slope'"),
        (pd.concat([X, X["hour"]], axis=1), "more than one column named 'hour'"),
        (X.to_numpy()[:, :3], "takes 4 columns, but the array has 3"),
        (X[:0], "no rows"),
    ]:
        with pytest.raises(InputError, match=said):
            load_model(forest, rows)


def test_arrays_and_frames_stand_in_for_each_other():
    unnamed, array, _ = zoo.case("forest-array")
    model, _ = load_model(unnamed, X.assign(day=1)[["day", *X]], spare=["hour", "day"])
    assert model.features == tuple(X)
    assert np.array_equal(model.checked_predictions[:, 0], unnamed.predict_proba(array)[:, 1])
    with pytest.raises(InputError, match="keeps no column names"):
        load_model(unnamed, X.assign(day=1))
    model, frame = load_model(zoo.case("forest-weights")[0], array)
    assert tuple(frame) == tuple(X)
    assert np.array_equal(model.checked_predictions[:, 0], model.estimator.predict(X))


def test_what_a_model_says_of_itself():
    model, _ = loaded("pipeline-nested")
    assert (model.name, model.family, model.n_trees, model.classes) == ("LGBMClassifier", "boosting", 5, ("no", "yes"))
    assert (model.own_threshold, model.own_positive, model.reweighted) == (0.35, 1, False)
    assert set(model.versions) == {"scikit-learn", "LightGBM"}
    assert loaded("threshold-fixed")[0].own_positive == 0
    assert loaded("catboost-unsorted")[0].classes == ("slow", "quick", "usual")
    assert loaded("lightgbm-multiclass")[0].features[1] == "distance in km"
    balanced, _ = loaded("forest-balanced")
    assert balanced.settings == {"class_weight": "balanced", "max_depth": 3, "n_estimators": 5, "random_state": 1}
    assert balanced.reweighted and loaded("xgboost-binary")[0].reweighted


def test_a_threshold_on_the_margin_becomes_one_on_the_probability():
    inner = zoo.boost_c(loss="exponential")
    kind = type(zoo.case("threshold-fixed")[0])
    fixed = kind(inner, threshold=-0.4, response_method="decision_function").fit(X, LATE)
    model, _ = load_model(fixed, X)
    assert np.array_equal(model.checked_predictions[:, 0] >= model.own_threshold, fixed.predict(X))


def test_schema_of_a_pipeline_leaves_out_dropped_columns():
    model, frame = loaded("pipeline-tree")
    depot = ColumnSchema("depot", "category", tuple(sorted(zoo.DEPOTS)))
    assert column_schema(model.estimator) == (
        ColumnSchema("distance", "number"),
        ColumnSchema("slope", "number"),
        depot,
    )
    assert column_schema(zoo.case("forest-array")[0]) == ()
    made = model.prepared(frame[5:7])
    assert (list(made.index), list(made)) == ([5, 6], list(model.estimator[0].get_feature_names_out()))


def test_columns_that_a_function_drops_need_not_be_there_but_those_it_reads_must():
    assert loaded("pipeline-timestamp")[0].features == ("distance", "slope", "parcels", "when")
    rows = zoo.deliveries("text")[0]
    pipeline = after(lambda f: f[["hour"]].assign(west=f["depot"] == "west", gap=f["slope"].isna()), rows)
    assert load_model(pipeline, rows[["hour", "depot", "slope"]])[0].features == ("hour", "slope", "depot")
    for needed in "depot", "slope":
        with pytest.raises(InputError, match=f"lacks the model's column '{needed}'"):
            load_model(pipeline, rows.drop(columns=needed))


def test_timestamps_may_come_as_text():
    model, frame = loaded("pipeline-timestamp")
    again, _ = load_model(model.estimator, frame.astype({"when": str}))
    assert np.array_equal(again.checked_predictions, model.checked_predictions)


def test_owners_hold_for_levels_that_the_loaded_rows_lack():
    model, frame = loaded("pipeline-own-encoder")
    narrow, _ = load_model(model.estimator, frame[frame["depot"] == "north"])
    assert narrow.features == model.features
    assert np.array_equal(narrow.ensemble.trees.owner, model.ensemble.trees.owner)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda f: f.assign(hour=f["hour"] + 50 * ((f["distance"] > 12) & (f["parcels"] == 1))), "mixed-columns"),
        (lambda f: f.assign(slope=f["slope"].fillna(f["distance"])), "mixed-columns"),
        (lambda f: f - f.mean(), "mixed-rows"),
        (lambda f: f.assign(before=f["distance"].shift(fill_value=0)), "mixed-rows"),
        (lambda f: np.sqrt(f.abs()).to_numpy()[:, ::-1], None),
    ],
)
def test_a_step_that_mixes_is_never_taken_for_per_column(function, reason):
    assert load_model(after(function), X)[0].why_estimated == reason


def test_steps_that_write_into_their_data_leave_the_users_alone():
    def doubled(frame):
        frame["distance"] *= 2
        return frame

    rows = X.copy()
    assert load_model(after(doubled), rows)[0].ensemble
    pd.testing.assert_frame_equal(rows, X)


def test_a_pipeline_that_cannot_score_one_row_is_refused():
    rows = zoo.deliveries("text")[0]
    with pytest.raises(ModelError, match="OneHotEncoder"):
        load_model(after(pd.get_dummies, rows), rows)


class Sampler:
    def fit_resample(self, rows, y):
        return rows, y


def test_samplers_are_skipped_and_mark_the_model_as_reweighted():
    class Resampling(Pipeline):
        def predict_proba(self, rows):
            return self[-1].predict_proba(self.steps[0][1].transform(rows))

    rows, y = zoo.deliveries("text", "late")
    encoder = make_column_transformer((OneHotEncoder(), ["depot"]), ("passthrough", ["hour"])).fit(rows)
    steps = [("encode", encoder), ("sample", Sampler()), ("tree", zoo.tree_c().fit(encoder.transform(rows), y))]
    model, _ = load_model(Resampling(steps), rows)
    assert model.ensemble and model.reweighted


@pytest.mark.parametrize("make", [zoo.xgb_r, zoo.forest_r])
def test_wide_sparse_data_keeps_only_the_tested_columns(make):
    words = sparse.random(300, 30_000, density=0.0002, format="csr", random_state=0)
    estimator = make().fit(words, words.sum(axis=1).A1)
    model, frame = load_model(estimator, words)
    assert tuple(frame) == model.features and len(model.features) < 40
    np.testing.assert_allclose(from_trees(model, model.table(words))[:, 0], estimator.predict(words), rtol=1e-5)


class Tampered(RandomForestRegressor):
    def predict(self, rows):
        return super().predict(rows) + 1e-6 * (rows["distance"] > 900)


@pytest.mark.parametrize("copies", [1, 100])
def test_one_wrong_row_fails_verification_even_among_many(copies):
    forest, rows = Tampered(3, max_depth=3).fit(X, MINUTES), pd.concat([X] * copies, ignore_index=True).copy()
    assert load_model(forest, rows)[0].ensemble
    rows.loc[101, "distance"] = 1000
    model, _ = load_model(forest, rows)
    assert (model.ensemble, model.why_estimated) == (None, "verification-failed")
    assert (model.checked_predictions is None) == (copies > 1)


def test_many_rows_are_verified_on_each_columns_extremes_and_a_gap():
    values = np.random.default_rng(0).normal(size=(50_000, 7))
    values[[7, 9000], 3], values[:, 4], values[-1, 5], values[:5000, 6] = np.nan, np.nan, np.inf, np.nan
    frame, known = pd.DataFrame(values).add_prefix("x"), np.delete(values, 4, axis=1)
    chosen = rows_to_verify(frame, list(frame))
    assert {7, *np.nanargmin(known, axis=0), *np.nanargmax(known, axis=0)} <= set(chosen)
    assert len(chosen) < 10_100


@pytest.mark.parametrize("make", [zoo.forest_r, partial(zoo.xgb_r, n_jobs=1)])
def test_threads_share_the_models_own_predictions_and_its_refusals(make):
    estimator, rows = make().fit(X, MINUTES), X.sample(7000, replace=True, random_state=0)
    model, _ = load_model(estimator, rows, n_jobs=3)
    assert model.ensemble and model.caller.threads_for(len(rows), 8) == 3
    assert model.checked_predictions[:, 0].tolist() == estimator.predict(rows).tolist()
    rows = rows.astype({"distance": object})
    rows.iloc[-1, rows.columns.get_loc("distance")] = "far"
    with pytest.raises(InputError, match="'distance' holds 'far'"):
        model.predict(rows, n_jobs=3)


def test_a_subclass_is_never_called_from_several_threads():
    assert load_model(Tampered(3, max_depth=3).fit(X, MINUTES), X)[0].caller.threads_for(10**6, 8) == 1


def test_one_misrouted_row_fails_verification_in_float32(monkeypatch):
    booster, read = zoo.xgb_r(n_estimators=200).fit(X, MINUTES), XGBoostReader.read

    def misreading(reader, data):
        total = read(reader, data)
        root, values = total.trees.starts[100], total.encode(data)
        values = values[:, total.trees.column[root]]
        total.trees.threshold[root] = values[values > total.trees.threshold[root]].min()
        return total

    monkeypatch.setattr(XGBoostReader, "read", misreading)
    assert load_model(booster, X)[0].why_estimated == "verification-failed"


def test_an_unknown_format_falls_back_on_the_models_own_predictions(monkeypatch):
    estimator, rows, _ = zoo.case("xgboost-dart")
    monkeypatch.setattr("xgboost.Booster.save_raw", lambda *_: b"a later format")
    model, _ = load_model(estimator, rows)
    assert (model.why_estimated, model.n_trees, len(model.fingerprint())) == ("unreadable", 5, 64)
    assert np.array_equal(model.checked_predictions[:, 0], estimator.predict(rows))


@pytest.mark.parametrize("content", ["a later format", "{}", '{"features_info": {}, "trees": [{}]}'])
def test_an_unknown_catboost_format_does_too(content, monkeypatch):
    estimator, rows, _ = zoo.case("catboost-poisson")
    monkeypatch.setattr(type(estimator), "save_model", lambda _, path, format: Path(path).write_text(content))
    assert load_model(estimator, rows)[0].why_estimated == "unreadable"


@pytest.mark.parametrize("field", ["left_child", "right_child", "split_feature"])
@pytest.mark.parametrize("value", [100_000, -99])
def test_an_index_out_of_bounds_never_reaches_the_kernels(field, value, monkeypatch):
    booster, rows, _ = zoo.case("lightgbm-booster")
    text = re.sub(rf"\n{field}=-?\d+", f"\n{field}={value}", booster.model_to_string(), count=1)
    monkeypatch.setattr(type(booster), "model_to_string", lambda *_, **__: text)
    assert load_model(booster, rows)[0].why_estimated == "unreadable"


def test_inputs_credited_to_the_wrong_column_are_noticed(monkeypatch):
    pipeline = make_pipeline(StandardScaler(), zoo.forest_r(max_depth=6)).fit(X, MINUTES)
    assert load_model(pipeline, X)[0].ensemble
    monkeypatch.setattr(Lineage, "through", lambda self, step, origins, sample: origins[::-1])
    assert load_model(pipeline, X)[0].why_estimated == "mixed-columns"


def test_threaded_forests_predict_alike_from_any_thread_and_keep_their_settings():
    forest = zoo.forest_r(n_estimators=30, n_jobs=2).fit(X, MINUTES)
    model, frame = load_model(forest, X)
    filters = list(warnings.filters)
    with ThreadPoolExecutor(3) as pool:
        assert len({values.tobytes() for values in pool.map(model.predict, [frame] * 9)}) == 1
    assert (forest.n_jobs, warnings.filters) == (2, filters)


def test_loading_imports_no_other_library_and_fingerprints_cross_processes():
    program = """
import sys, numpy as np
from sklearn.tree import DecisionTreeRegressor
tree = DecisionTreeRegressor(random_state=0).fit(np.eye(3), [1, 2, 4])
before = set(sys.modules)
from explain.models import load_model
print(load_model(tree, np.eye(3))[0].fingerprint())
libraries = "sklearn", "xgboost", "lightgbm", "catboost", "shap"
print([name for name in set(sys.modules) - before if name.startswith(libraries)])
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    here, _ = load_model(zoo.tree_r(max_depth=None, random_state=0).fit(np.eye(3), [1, 2, 4]), np.eye(3))
    assert printed.split() == [here.fingerprint(), "[]"]
