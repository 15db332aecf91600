"""What a skops file may hold without consent, and what refitting it may touch."""

import functools
import json
import zipfile

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn import ensemble, metrics, model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from explain.errors import ModelError
from explain.models import load_model
from explain.models.files.opening import read_model
from explain.models.training.pruning import pruning_table

RANDOM = np.random.default_rng(5)
X = pd.DataFrame({"memory": RANDOM.normal(size=90), "input": RANDOM.integers(0, 3, 90)})
Y = (X.memory + RANDOM.normal(size=90) > 0) * 1
TREE, GRID = DecisionTreeClassifier(max_depth=2), {"max_depth": range(1, 3)}
ORDINARY = {
    "search": lambda: model_selection.GridSearchCV(TREE, GRID, cv=model_selection.StratifiedKFold(2)),
    "scorers": lambda: model_selection.RandomizedSearchCV(
        TREE, GRID, n_iter=2, refit="a", scoring={"a": "roc_auc", "b": metrics.make_scorer(metrics.fbeta_score, beta=2)}
    ),
    "threshold": lambda: model_selection.TunedThresholdClassifierCV(TREE, scoring="f1", cv=2),
    "sigmoid": lambda: CalibratedClassifierCV(TREE, cv=2),
    "isotonic": lambda: CalibratedClassifierCV(TREE, cv=2, method="isotonic", ensemble=False),
    "histogram": lambda: ensemble.HistGradientBoostingClassifier(max_iter=3, early_stopping=True),
    "categories": lambda: ensemble.HistGradientBoostingClassifier(max_iter=3, categorical_features=["input"]),
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=2),
    "stacking": lambda: ensemble.StackingClassifier([("memory", TREE)], cv=2),
    "voting": lambda: ensemble.VotingClassifier([("input", TREE)], voting="soft"),
    "steps": lambda: make_pipeline(
        make_column_transformer(
            (OneHotEncoder(), ["input"]), (FunctionTransformer(np.tanh), make_column_selector(dtype_include=float))
        ),
        SelectKBest(k=3),
        SelectFromModel(TREE),
        DecisionTreeClassifier(),
    ),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=2),
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=2, verbose=-1),
    "catboost": lambda: catboost.CatBoostClassifier(2, verbose=0, allow_writing_files=False),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_models_need_no_consent(name, tmp_path):
    if name == "threshold" and not hasattr(model_selection, "TunedThresholdClassifierCV"):
        pytest.skip("needs scikit-learn 1.5")
    estimator = ORDINARY[name]().fit(X, Y)
    skops.io.dump(estimator, tmp_path / "model")
    model, original = load_model(read_model(tmp_path / "model"), X)[0], load_model(estimator, X)[0]
    np.testing.assert_allclose(model.predict(X)[:, 0], estimator.predict_proba(X)[:, 1], atol=1e-6)
    assert model.is_combined == (name == "sigmoid")
    assert model.fingerprint() == original.fingerprint()


def test_a_vocabulary_may_hold_any_word(tmp_path):
    skops.io.dump(TfidfVectorizer().fit(["memory input", "func response_method"]), tmp_path / "model")
    assert "memory" in read_model(tmp_path / "model").vocabulary_


def altered(thing, **attributes):
    vars(thing).update(attributes)
    return thing


def scorer(method):
    return altered(metrics.make_scorer(metrics.r2_score), _response_method=method)


DOUBTFUL = {
    "_Scorer._response_method": [scorer("save_model"), scorer(("predict", "save_model"))],
    "functools.partial of": [functools.partial(metrics.r2_score, 1), functools.partial(scorer("predict"), TREE)],
    "FunctionTransformer.func": [FunctionTransformer(scorer("predict")), FunctionTransformer(str)],
    "FunctionTransformer.transform": [altered(FunctionTransformer(), transform=np.exp)],
    "StackingClassifier.stack_method_": [altered(ensemble.StackingClassifier([]), stack_method_=["save_model"])],
    "SelectFromModel.importance_getter": [SelectFromModel(TREE, importance_getter="fit.__globals__")],
    "CountVectorizer.input": [CountVectorizer(input="filename")],
    "Pipeline.memory": [Pipeline([], memory="cache"), Pipeline([], memory=np.str_("cache"))],
    "lightgbm.basic.Booster": [FunctionTransformer(kw_args={"kind": lightgbm.Booster})],
    "builtins.map": [[map]],
    "builtins.eval": [eval],
}


@pytest.mark.parametrize(("said", "thing"), [(said, one) for said, things in DOUBTFUL.items() for one in things])
def test_what_could_call_or_reach_anything_needs_consent(said, thing, tmp_path):
    skops.io.dump(thing, tmp_path / "model")
    with pytest.raises(ModelError, match=f"{said}.*--trust-pickle"):
        read_model(tmp_path / "model")
    assert type(read_model(tmp_path / "model", trust_pickle=True)) is type(thing)


def rewritten(path, thing, change):
    skops.io.dump(thing, path)
    with zipfile.ZipFile(path) as archive:
        schema = json.loads(archive.read("schema.json"))
    change(schema)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("schema.json", json.dumps(schema))
    return path


@pytest.mark.parametrize(
    ("loader", "module", "name"),
    [
        ("ConstructorFromReduceNode", "xgboost.core", "Booster"),
        ("ListNode", "lightgbm.basic", "Booster"),
        ("FunctionNode", "sklearn.datasets", "fetch_openml"),
        ("ObjectNode", "sklearn.ensemble._forest", "Parallel"),
    ],
)
def test_a_name_is_trusted_for_one_way_of_loading_only(loader, module, name, tmp_path):
    def change(schema):
        content = [] if loader == "ListNode" else schema["content"][0]
        schema.update(__loader__=loader, __module__=module, __class__=name, content=content)

    with pytest.raises(ModelError, match=f"{name}.*--trust-pickle"):
        read_model(rewritten(tmp_path / "model", [()], change))


def test_a_harmless_value_cannot_stand_in_for_another_by_its_id(tmp_path):
    def change(schema):
        word, holder = schema["content"]
        holder["content"]["content"]["_response_method"]["__id__"] = word["__id__"]

    with pytest.raises(ModelError, match="_response_method"):
        read_model(rewritten(tmp_path / "model", ["save_model", scorer("predict")], change))


def test_refitting_for_the_pruning_table_writes_nothing(tmp_path):
    cached = make_pipeline(make_pipeline(StandardScaler(), StandardScaler()), DecisionTreeClassifier()).fit(X, Y)
    cached[0].memory = str(tmp_path / "cache")
    assert pruning_table(*load_model(cached, X), Y) is not None
    chooser = SelectFromModel(catboost.CatBoostClassifier(2, verbose=0, allow_writing_files=False))
    chosen = make_pipeline(chooser, DecisionTreeClassifier()).fit(X, Y)
    chooser.estimator = catboost.CatBoostClassifier(2, verbose=0, train_dir=str(tmp_path / "log"))
    assert pruning_table(*load_model(chosen, X), Y) is None
    assert not list(tmp_path.iterdir())
