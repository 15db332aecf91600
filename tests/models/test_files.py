"""Model files: recognised by content, safe by default, and refused by name when broken."""

import io
import json
import os
import pickle
import re
import sys
import zipfile

import joblib
import numpy as np
import pytest
import sklearn
import skops.io
import xgboost
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from explain.errors import InputError, ModelError, SetupError
from explain.models import load_model
from explain.models.files.opening import read_model
from tests import zoo
from tests.models.support import loaded

NATIVE = [
    ("xgboost-category", "json"),
    ("xgboost-early", "ubj"),
    ("xgboost-multiclass", "ubj"),
    ("xgboost-booster", "json"),
    ("lightgbm-category", "txt"),
    ("lightgbm-early", "txt"),
    ("lightgbm-booster", "txt"),
    ("catboost-unsorted", "cbm"),
    ("catboost-poisson", "cbm"),
    ("catboost-statistics", "cbm"),
    ("catboost-one-hot", "json"),
]
OPEN_TO_SKOPS = [
    *("forest-boolean", "boosting-binary", "histogram-category", "ada-binary", "voting-regression", "search-grid"),
    *("threshold-tuned", "calibrated-isotonic", "pipeline-one-hot", "pipeline-ordinal", "pipeline-nested"),
    *("target-log", "frozen", "catboost-binary"),
]


def saved(folder, name, kind):
    """The file, under an ending that says nothing."""
    estimator, path = zoo.case(name)[0], folder / f"model.{kind}"
    if kind == "skops":
        skops.io.dump(estimator, path)
    elif kind in ("pickle", "joblib"):
        joblib.dump(estimator, path, compress=3) if kind == "joblib" else path.write_bytes(pickle.dumps(estimator))
    elif name.startswith("catboost"):
        estimator.save_model(str(path), format=kind)
    else:
        getattr(estimator, "booster_", estimator).save_model(path)
    return path.rename(folder / "model.bin")


@pytest.mark.parametrize(("name", "kind"), [*NATIVE, *((name, "skops") for name in OPEN_TO_SKOPS)])
def test_a_file_gives_the_same_model(name, kind, tmp_path):
    original, frame = loaded(name)
    model, _ = load_model(read_model(saved(tmp_path, name, kind)), frame)
    np.testing.assert_allclose(model.checked_predictions, original.checked_predictions, rtol=1e-12)
    assert (model.classes, model.why_estimated) == (original.classes, original.why_estimated)
    assert model.fingerprint() == original.fingerprint() or (name, kind) == ("catboost-one-hot", "json")


@pytest.mark.parametrize(
    ("name", "kind"), [*NATIVE[::2], NATIVE[9], *(("frozen", k) for k in ("skops", "pickle", "joblib"))]
)
def test_a_truncated_file_is_named_quietly(name, kind, tmp_path, capfd):
    path = saved(tmp_path, name, kind)
    content = path.read_bytes()
    capfd.readouterr()
    for size in 5, len(content) // 2, len(content) - 9:
        path.write_bytes(content[:size])
        with pytest.raises(ModelError, match="truncated"):
            read_model(path, trust_pickle=True)
    assert capfd.readouterr() == ("", "")


def test_lightgbm_with_windows_line_ends(tmp_path):
    path = saved(tmp_path, "lightgbm-category", "txt")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    original, frame = loaded("lightgbm-category")
    assert np.array_equal(load_model(read_model(path), frame)[0].checked_predictions, original.checked_predictions)


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_does_not_run_without_trust_whatever_its_ending(protocol, tmp_path):
    path = tmp_path / "model.skops"
    path.write_bytes(pickle.dumps(MakesFolder(tmp_path / "ran"), protocol))
    with pytest.raises(ModelError, match="--trust-pickle"):
        read_model(path)
    assert not (tmp_path / "ran").exists()
    read_model(path, trust_pickle=True)
    assert (tmp_path / "ran").exists()


def test_skops_with_a_users_function_needs_trust(tmp_path):
    path = saved(tmp_path, "pipeline-timestamp", "skops")
    with pytest.raises(ModelError, match=r"with_clock.*--trust-pickle"):
        read_model(path)
    assert read_model(path, trust_pickle=True)[0].func is zoo.with_clock
    skops.io.dump(make_pipeline(FunctionTransformer(os.getcwd)), path)
    with pytest.raises(ModelError, match="getcwd"):
        read_model(path)


def test_a_tree_that_points_outside_itself_is_refused(tmp_path):
    estimator, X, y = zoo.case("tree-binary")
    broken = clone(estimator).fit(X, y)
    broken.tree_.children_left[0] = 10**6
    skops.io.dump(broken, tmp_path / "model")
    with pytest.raises(ModelError, match="damaged"):
        read_model(tmp_path / "model")


def test_another_version_is_named(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.2.2")
        path = saved(tmp_path, "tree-binary", "pickle")
    with pytest.raises(ModelError, match=rf"scikit-learn version 1\.2\.2, but {sklearn.__version__}"):
        read_model(path, trust_pickle=True)
    path = saved(tmp_path, "xgboost-binary", "json")
    document = json.loads(path.read_text())
    document["version"], document["learner"]["objective"]["name"] = [9, 1, 0], "binary:future"
    path.write_text(json.dumps(document))
    with pytest.raises(ModelError, match=r"xgboost version 9\.1\.0"):
        read_model(path)


@pytest.mark.parametrize(("name", "kind"), [NATIVE[0], NATIVE[4], NATIVE[7], ("xgboost-binary", "pickle")])
def test_a_missing_library_is_named(name, kind, tmp_path, monkeypatch):
    path, library = saved(tmp_path, name, kind), name.partition("-")[0]
    for module in [module for module in sys.modules if module.partition(".")[0] == library]:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SetupError, match=f"pip install {library}"):
        read_model(path, trust_pickle=True)


def test_other_files_are_refused(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as book:
        book.writestr("sheet.xml", "")
    for content, said in (b"", "empty"), (b"hour,count\n1,2\n", "not a model"), (archive.getvalue(), "not a skops"):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(ModelError, match=said):
            read_model(tmp_path / "model")
    with pytest.raises(InputError, match="absent"):
        read_model(tmp_path / "absent")


def test_a_rankers_file_keeps_its_best_round(tmp_path):
    random = np.random.default_rng(0)
    X, y, query = random.normal(size=(200, 3)), random.integers(0, 3, 200), np.arange(100) // 10
    ranker = xgboost.XGBRanker(n_estimators=30, early_stopping_rounds=3)
    ranker.fit(X[:100], y[:100], qid=query, eval_set=[(X[100:], y[100:])], eval_qid=[query], verbose=False)
    assert ranker.best_iteration + 1 < ranker.get_booster().num_boosted_rounds()
    ranker.save_model(tmp_path / "model.ubj")
    model, frame = load_model(read_model(tmp_path / "model.ubj"), X)
    assert np.array_equal(model.predict(frame)[:, 0], ranker.predict(X))


@pytest.mark.parametrize(
    ("name", "kind", "field", "value"),
    [
        ("xgboost-booster", "json", rb'"left_children":\[', b"0"),
        ("xgboost-booster", "json", rb'"split_indices":\[', b"99999999"),
        ("xgboost-booster", "json", rb'"parents":\[\d+,', b"100000"),
        ("lightgbm-booster", "txt", rb"\nleft_child=", b"0"),
        ("lightgbm-booster", "txt", rb"\nsplit_feature=", b"99999999"),
        ("lightgbm-booster", "txt", rb"\nnum_tree_per_iteration=", b"0"),
    ],
)
def test_a_native_file_that_would_hang_or_crash_its_library_is_refused(name, kind, field, value, tmp_path):
    path = saved(tmp_path, name, kind)
    path.write_bytes(re.sub(field + rb"(-?\d+)", lambda at: at[0].removesuffix(at[1]) + value, path.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        read_model(path)


@pytest.mark.parametrize(
    ("name", "kind", "flavor"),
    [
        ("forest-boolean", "skops", "sklearn: {pickled_model: model.bin}"),
        ("lightgbm-booster", "txt", "lightgbm: {data: model.bin}"),
    ],
)
def test_an_mlflow_folder_gives_its_model(name, kind, flavor, tmp_path):
    saved(tmp_path, name, kind)
    (tmp_path / "MLmodel").write_text(f"flavors:\n  python_function: {{loader_module: absent}}\n  {flavor}\n")
    original, frame = loaded(name)
    assert np.array_equal(load_model(read_model(tmp_path), frame)[0].predict(frame), original.predict(frame))


@pytest.mark.parametrize(
    ("description", "said"),
    [
        ("flavors: {sklearn: {pickled_model: model.pkl, serialization_format: skops}}", "--trust-pickle"),
        ("flavors: {xgboost: {data: ../model.json}}", "outside its folder"),
        ("flavors: {python_function: {}}", "flavor 'python_function'"),
        ("flavors: [", "damaged"),
        ("", "damaged"),
    ],
)
def test_an_mlflow_folder_is_held_to_the_same_rules(description, said, tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(MakesFolder(tmp_path / "ran")))
    (tmp_path / "MLmodel").write_text(description)
    with pytest.raises(ModelError, match=said):
        read_model(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_damaged_settings_are_named_as_damage(tmp_path):
    path = saved(tmp_path, "catboost-poisson", "cbm")
    model = read_model(path)
    model.get_metadata()["params"] = '{"loss_function": null}'
    model.save_model(str(path))
    with pytest.raises(ModelError, match="damaged"):
        read_model(path)


def test_damaged_category_labels_are_refused(tmp_path):
    path = saved(tmp_path, "xgboost-category", "json")
    if b'"offsets"' not in path.read_bytes():
        pytest.skip("this XGBoost stores no labels")
    path.write_bytes(re.sub(rb'"offsets":\[0,\d+', b'"offsets":[0,-7', path.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        read_model(path)


def test_a_lightgbm_setting_without_its_colon_is_refused(tmp_path):
    path = saved(tmp_path, "lightgbm-booster", "txt")
    path.write_bytes(path.read_bytes().replace(b"[learning_rate:", b"[learning_rate"))
    with pytest.raises(ModelError, match="damaged"):
        read_model(path)
