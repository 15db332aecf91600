"""Models inside other objects: explained, or refused with a true reason, and never judged as something else."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier, StackingRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression, QuantileRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeRegressor

from explain.errors import ModelError
from explain.models import load_model
from explain.models.training.facts import is_training_data

X = pd.DataFrame(np.random.default_rng(3).normal(size=(120, 3)), columns=["p", "q", "r"])
AMOUNT = np.exp(X.p + X.q / 2)
LABEL = np.where(X.p > X.r, "late", "on time")


def tree(depth=3):
    return DecisionTreeRegressor(max_depth=depth, random_state=0).fit(X, AMOUNT)


def forest():
    return RandomForestClassifier(4, max_depth=3, random_state=0).fit(X, LABEL)


class Box:
    """Keeps a model anywhere in `contents`, where `find` gets it."""

    def __init__(self, contents, find=lambda contents: contents):
        self._contents, self._find = contents, find

    def predict(self, rows):
        return self._find(self._contents).predict(rows)


class Slotted:
    __slots__ = ("model",)

    def __init__(self, model):
        self.model = model


PLACES = {
    "mapping": lambda model: Box({"only": model}, lambda found: found["only"]),
    "nested lists": lambda model: Box([[1, (model,)]], lambda found: found[0][1][0]),
    "series": lambda model: Box(pd.Series([model]), lambda found: found[0]),
    "slots": lambda model: Box(Slotted(model), lambda found: found.model),
    "another holder": lambda model: Box(Box(model)),
}


@pytest.mark.parametrize("place", PLACES)
def test_trees_are_found_wherever_they_are_kept(place):
    model, other = (load_model(PLACES[place](tree(depth)), X)[0] for depth in (3, 2))
    assert np.array_equal(model.predict(X)[:, 0], tree().predict(X))
    assert model.n_trees == 1
    assert model.fingerprint() == load_model(PLACES[place](tree()), X)[0].fingerprint() != other.fingerprint()


class Raising(Box):
    def __getattr__(self, name):
        raise OSError(name)


class Answering(Box):
    def __getattr__(self, name):
        return lambda *_, **__: self


class Breeding(Box):
    def __getattr__(self, name):
        return Breeding(None)


@pytest.mark.parametrize("kind", [Box, Raising, Answering, Breeding])
def test_odd_objects_with_cycles_are_read(kind):
    holder = kind(tree())
    ring = [kind(None) for _ in range(12)]
    for part in (holder, *ring):
        part.others, part.owner = list(ring), holder
    holder.pipeline = make_pipeline(holder)
    model = load_model(holder, X)[0]
    assert np.array_equal(model.predict(X)[:, 0], tree().predict(X))
    assert (model.classes, model.settings, len(model.fingerprint())) == (None, {}, 64)


def test_a_classifier_that_is_merely_passed_through_is_explained_itself():
    model = load_model(Box(forest()), X)[0]
    assert model.classes == ("late", "on time") and model.ensemble is not None
    assert np.array_equal(model.predict(X)[:, 0], forest().predict_proba(X)[:, 1])


class Shifting(Box):
    def predict(self, rows):
        return super().predict(rows + 1e-9 if isinstance(rows, pd.DataFrame) else rows)


class Recoding(Box):
    def predict(self, rows):
        return (super().predict(rows) == "late") * 1


@pytest.mark.parametrize("kind", [Shifting, Recoding])
def test_labels_that_may_not_be_the_classifiers_own_are_refused(kind):
    with pytest.raises(ModelError, match=r"lacks predict_proba.*RandomForestClassifier at model\._contents"):
        load_model(kind(forest()), X)


def test_a_holder_of_a_classifier_is_no_regression():
    class Scoring(Box):
        def predict(self, rows):
            return self._contents.predict_proba(rows)[:, 0]

    class Complete(Shifting):
        def predict_proba(self, rows):
            return self._contents.predict_proba(rows)

    assert not load_model(Scoring(forest()), X)[0].objective.is_judgeable
    assert load_model(Complete(forest()), X)[0].classes == ("late", "on time")


def test_mlflows_pyfunc_model_is_unwrapped():
    inner = forest()
    served = type("PyFuncModel", (), {"__module__": "mlflow.pyfunc", "get_raw_model": lambda _: inner})()
    assert load_model(served, X)[0].fingerprint() == load_model(inner, X)[0].fingerprint()


def test_refusals_say_where_the_models_are():
    class Forecaster(Box):
        def predict(self, h):
            return np.zeros(h)

    with pytest.raises(ModelError, match=r"forecasts steps ahead.*model\._contents\['sales'\]"):
        load_model(Forecaster({"sales": tree()}), X)
    folds = lightgbm.cv({"verbose": -1}, lightgbm.Dataset(X, AMOUNT), 2, stratified=False, return_cvbooster=True)
    with pytest.raises(ModelError, match=r"for each fold.*model\.boosters\[0\]"):
        load_model(folds["cvbooster"], X)
    with pytest.raises(ModelError, match=r"list, which cannot predict.*model\[0\]"):
        load_model([tree(), tree()], X)


def quantile(level):
    return GradientBoostingRegressor(loss="quantile", alpha=level, n_estimators=3)


def transformed(inner, function, inverse):
    return TransformedTargetRegressor(inner, func=function, inverse_func=inverse)


COUNTS = DecisionTreeRegressor(criterion="poisson", max_depth=2)


@pytest.mark.parametrize(
    ("estimator", "meaning"),
    [
        (VotingRegressor([("a", quantile(0.8)), ("b", quantile(0.8))]), ("quantile", "pinball", (0.8,))),
        (VotingRegressor([("a", quantile(0.8)), ("b", quantile(0.9))]), ("unknown", None, ())),
        (StackingRegressor([("a", quantile(0.8))], LinearRegression(), cv=2), ("mean", None, ())),
        (StackingRegressor([("a", COUNTS)], QuantileRegressor(quantile=0.7), cv=2), ("quantile", "pinball", (0.7,))),
        (transformed(quantile(0.8), np.log, np.exp), ("quantile", "pinball", (0.8,))),
        (transformed(quantile(0.8), np.reciprocal, np.reciprocal), ("unknown", None, ())),
        (transformed(COUNTS, np.log1p, np.expm1), ("typical", None, ())),
        (TransformedTargetRegressor(DecisionTreeRegressor(), transformer=StandardScaler()), ("mean", None, ())),
    ],
)
def test_wrappers_carry_what_is_estimated(estimator, meaning):
    objective = load_model(estimator.fit(X, AMOUNT), X)[0].objective
    assert (objective.estimates, objective.loss, objective.levels) == meaning


def test_a_quantile_forest_estimates_its_quantiles():
    forests = pytest.importorskip("quantile_forest")
    estimator = forests.RandomForestQuantileRegressor(3, default_quantiles=[0.2, 0.8], min_samples_leaf=8)
    model = load_model(estimator.fit(X, AMOUNT), X)[0]
    assert model.objective.levels == (0.2, 0.8)
    assert np.array_equal(model.predict(X), estimator.predict(X))


class PerColumn(TransformerMixin, BaseEstimator):
    def fit(self, rows, y):
        self.transformers_ = {name: TargetEncoder(target_type="continuous").fit(rows[[name]], y) for name in rows}
        return self

    def transform(self, rows):
        return np.hstack([encoder.transform(rows[[name]]) for name, encoder in self.transformers_.items()])


def test_a_target_encoder_in_a_steps_mapping_leaves_the_training_rows_in_doubt():
    rows = X.round()
    model, frame = load_model(make_pipeline(PerColumn(), DecisionTreeRegressor()).fit(rows, AMOUNT), rows)
    assert model.ensemble is not None and is_training_data(model, frame) is None
