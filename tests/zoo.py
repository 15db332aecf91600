"""A seeded catalogue of small fitted models, one for each way of storing, wrapping or feeding trees.

`case(name)` gives `(model, X, y)`, where `X` and `y` are the training rows. Cases are cached: change none.
`ESTIMATED` names those that are no sum of per-column trees, with the reason.
"""

import inspect
import warnings
from functools import cache

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
import xgboost
from scipy import sparse
from sklearn import ensemble, model_selection, preprocessing, tree
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

N_ROWS = 240
DEPOTS = ["west", "harbour", "old town", "airport", "north"]


def version(library):
    return tuple(int(part) for part in library.__version__.split(".")[:3] if part.isdigit())


def deliveries(shape="plain", target="minutes", *, seed=7):
    """Made-up deliveries, with the columns in one of several shapes, and one of several outcomes."""
    rng = np.random.default_rng(seed)
    hour, depot = rng.integers(0, 24, N_ROWS), rng.integers(0, len(DEPOTS), N_ROWS)
    distance, slope = rng.gamma(3, 2, N_ROWS), rng.normal(0, 2, N_ROWS).round(1)
    gap = rng.random(N_ROWS) < 0.15
    minutes = 12 + 2 * distance + 9 * np.isin(hour, [7, 8, 16, 17, 18]) + 3 * slope * (distance > 5)
    minutes += rng.normal(0, 1.5, N_ROWS)
    X = pd.DataFrame({"hour": hour, "distance": distance, "slope": slope, "parcels": rng.integers(1, 6, N_ROWS)})
    if shape in ("gaps", "zeros", "sentinel", "text", "nullable", "arrow"):
        X["slope"] = np.where(gap, {"zeros": 0.0, "sentinel": -1.0}.get(shape, np.nan), slope)
        minutes += 10 * gap
    if shape in ("category", "numbered", "ordered", "codes", "text", "nullable", "arrow", "polars"):
        minutes += np.array([8, -5, 12, 0, -7])[depot]
        X["depot"] = _depots(shape, depot)
    minutes = np.maximum(minutes, 1)
    return _reshaped(X, shape), _outcome(target, minutes, distance)


def _depots(shape, codes):
    if shape == "codes":
        return codes
    if shape in ("category", "ordered"):
        return pd.Categorical.from_codes(codes, DEPOTS, ordered=shape == "ordered")
    return pd.Categorical(np.array([70, 2, 31, 500, 9])[codes]) if shape == "numbered" else np.array(DEPOTS)[codes]


def _reshaped(X, shape):
    seconds = 1_800_000_000 + 37 * X["hour"]  # closer together than float32 can tell
    when = pd.Timestamp("2024-03-01") + pd.to_timedelta(X["hour"] + 24 * (X.index // 8), unit="h")
    shapes = {
        "epoch": lambda: X.assign(hour=seconds),
        "integers": lambda: X.assign(hour=seconds).to_numpy().astype(np.int64),
        "timestamp": lambda: X.assign(when=when, ticket=[f"T{row}" for row in X.index]).drop(columns="hour"),
        "array": X.to_numpy,
        "sparse": lambda: sparse.csr_matrix(X.where(X.median() < X, 0).to_numpy()),
        "unnamed": lambda: X.set_axis(range(X.shape[1]), axis=1),
        "spaces": lambda: X.rename(columns={"distance": "distance in km"}),
        "nullable": X.convert_dtypes,
        "arrow": lambda: X.convert_dtypes(dtype_backend="pyarrow"),
        "polars": lambda: pl.from_pandas(X),
    }
    return shapes[shape]() if shape in shapes else X


def _outcome(target, minutes, distance):
    late, grade = minutes > np.quantile(minutes, 0.7), np.searchsorted(np.quantile(minutes, [0.4, 0.8]), minutes)
    return {
        "minutes": minutes,
        "late": late.astype(int),
        "flag": late,
        "word": np.where(late, "yes", "no"),
        "share": minutes / minutes.max(),
        "grade": grade,
        "speed": np.array(["quick", "usual", "slow"])[grade],
        "pair": np.column_stack([minutes, 3 * np.sqrt(distance)]),
    }[target]


def hour_sine(hours):
    return np.sin(2 * np.pi * hours / 24)


def hour_cosine(hours):
    return np.cos(2 * np.pi * hours / 24)


def with_clock(frame):
    """Takes the whole frame, and drops two of its columns."""
    hour = frame["when"].dt.hour
    return frame.drop(columns=["when", "ticket"]).assign(sine=hour_sine(hour), cosine=hour_cosine(hour))


def with_climb(frame):
    return frame.assign(climb=frame["distance"] * frame["slope"])


class Dummies(TransformerMixin, BaseEstimator):
    """An encoder in the manner of third-party ones: it takes the whole frame and changes the text columns."""

    def fit(self, X, y=None):
        self.feature_names_in_, self.n_features_in_ = np.array(X.columns), X.shape[1]
        self.levels_ = {name: sorted(set(X[name])) for name in X if X[name].dtype.kind == "O"}
        return self

    def transform(self, X):
        flags = {f"{name}_{level}": X[name] == level for name, levels in self.levels_.items() for level in levels}
        return X.drop(columns=list(self.levels_)).assign(**flags)


def _with(maker, **usual):
    return lambda **options: maker(**{**usual, **options})


_SMALL = {"n_estimators": 5, "max_depth": 3, "random_state": 1}
_XGB = {**_SMALL, "n_jobs": 1}
_LGB = {**_XGB, "num_leaves": 6, "min_child_samples": 8, "min_data_per_group": 8, "learning_rate": 0.3, "verbose": -1}
_CAT = {"iterations": 6, "depth": 3, "learning_rate": 0.4, "thread_count": 1, "verbose": 0}
tree_r = _with(tree.DecisionTreeRegressor, max_depth=4, random_state=1)
tree_c = _with(tree.DecisionTreeClassifier, max_depth=4, random_state=1)
forest_r, forest_c = _with(ensemble.RandomForestRegressor, **_SMALL), _with(ensemble.RandomForestClassifier, **_SMALL)
boost_r = _with(ensemble.GradientBoostingRegressor, **_SMALL, learning_rate=0.4)
boost_c = _with(ensemble.GradientBoostingClassifier, **_SMALL, learning_rate=0.4)
hist_r = _with(ensemble.HistGradientBoostingRegressor, max_iter=5, max_depth=3, learning_rate=0.4)
hist_c = _with(ensemble.HistGradientBoostingClassifier, max_iter=5, max_depth=3, learning_rate=0.4)
xgb_r, xgb_c = _with(xgboost.XGBRegressor, **_XGB), _with(xgboost.XGBClassifier, **_XGB)
lgb_r, lgb_c = _with(lightgbm.LGBMRegressor, **_LGB), _with(lightgbm.LGBMClassifier, **_LGB)
cat_r = _with(catboost.CatBoostRegressor, **_CAT, allow_writing_files=False)
cat_c = _with(catboost.CatBoostClassifier, **_CAT, allow_writing_files=False)


def _weighted(model):
    return lambda X, y: model.fit(X, y, sample_weight=X["parcels"].to_numpy() ** 2)


def _stopped_early(model, **options):
    """Judged against outcomes halfway to the mean, it peaks after a few rounds."""
    return lambda X, y: model.fit(X, y, eval_set=[(X, (y + y.mean()) / 2)], **options)


def _xgb_booster(**options):
    settings = {"max_depth": 3, "nthread": 1, **options}
    return lambda X, y: xgboost.train(settings, xgboost.DMatrix(X, y, enable_categorical=True), 4)


def _lgb_booster(**options):
    settings = {"num_leaves": 6, "num_threads": 1, "verbose": -1, "min_data_per_group": 8, **options}
    return lambda X, y: lightgbm.train(settings, lightgbm.Dataset(X, y), 4)


def _frozen(model):
    from sklearn.frozen import FrozenEstimator

    return FrozenEstimator(model)


def _calibrated_once_fitted(X, y):
    model = boost_c().fit(X, y)
    if version(sklearn) < (1, 6):
        return CalibratedClassifierCV(model, cv="prefit").fit(X, y)
    return CalibratedClassifierCV(_frozen(model)).fit(X, y)


def _rescaled(X, y):
    model = cat_r().fit(X, y)
    model.set_scale_and_bias(1.25, 20.0)
    return model


def _logistic_loss(truth, margin):
    chance = 1 / (1 + np.exp(-margin))
    return chance - truth, chance * (1 - chance)


def _encoding(encoder, final, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    parts = (encoder, ["depot"]), (numbers, ["slope", "distance"])
    return make_pipeline(make_column_transformer(*parts, **{"remainder": "passthrough", **options}), final)


def _scikit_learn():
    yield "tree-regression", "gaps", "minutes", tree_r()
    yield "tree-binary", "plain", "word", tree_c()
    yield "tree-multiclass", "plain", "speed", tree_c(criterion="entropy")
    yield "tree-one-leaf", "plain", "minutes", tree_r(min_samples_split=1000)
    yield "forest-boolean", "gaps", "flag", forest_c()
    yield "forest-balanced", "plain", "late", forest_c(class_weight="balanced")
    yield "forest-weights", "plain", "minutes", _weighted(forest_r())
    yield "forest-epoch", "epoch", "minutes", forest_r()
    yield "forest-two-targets", "plain", "pair", forest_r()
    yield "forest-array", "array", "late", forest_c()
    yield "forest-sparse", "sparse", "minutes", forest_r()
    yield "forest-unnamed", "unnamed", "minutes", forest_r()
    yield "extra-trees", "plain", "speed", ensemble.ExtraTreesClassifier(**_SMALL)
    if "categorical_features" in inspect.signature(tree.DecisionTreeRegressor).parameters:
        native = {"categorical_features": "from_dtype"}
        yield "tree-category", "category", "minutes", tree_r(**native)
        yield "forest-category", "numbered", "late", forest_c(**native)
        yield "extra-trees-category", "category", "minutes", ensemble.ExtraTreesRegressor(**_SMALL, **native)
    bagged = {"n_estimators": 5, "random_state": 1}
    yield "bagging-repeats", "plain", "minutes", ensemble.BaggingRegressor(tree_r(), bootstrap_features=True, **bagged)
    yield "bagging-multiclass", "plain", "speed", ensemble.BaggingClassifier(tree_c(), max_features=3, **bagged)
    yield (
        "bagging-boosters",
        "plain",
        "minutes",
        ensemble.BaggingRegressor(boost_r(), 2, max_features=3, random_state=1),
    )
    yield "boosting-quantile", "plain", "minutes", boost_r(loss="quantile", subsample=0.6)
    yield "boosting-binary", "plain", "late", boost_c()
    yield "boosting-exponential", "plain", "late", boost_c(loss="exponential")
    yield "boosting-multiclass", "plain", "speed", boost_c(init="zero")
    yield "boosting-early", "plain", "minutes", boost_r(n_estimators=90, learning_rate=0.9, n_iter_no_change=1)
    yield "boosting-start", "plain", "minutes", boost_r(init=Ridge())
    yield "histogram-binary", "gaps", "late", hist_c()
    yield "histogram-multiclass", "plain", "speed", hist_c()
    yield "histogram-gamma", "epoch", "minutes", hist_r(loss="gamma")
    yield "histogram-category", "category", "minutes", hist_r(categorical_features="from_dtype")
    yield "histogram-codes", "codes", "minutes", _weighted(hist_r(categorical_features=["depot"]))
    yield "ada-binary", "plain", "word", ensemble.AdaBoostClassifier(**bagged)
    yield "ada-multiclass", "plain", "grade", ensemble.AdaBoostClassifier(tree_c(max_depth=2), **bagged)
    yield "ada-median", "plain", "minutes", ensemble.AdaBoostRegressor(**bagged)


def _xgboost():
    yield "xgboost-binary", "gaps", "late", xgb_c(scale_pos_weight=2)
    yield "xgboost-multiclass", "plain", "grade", xgb_c(num_parallel_tree=2, n_estimators=2, subsample=0.8)
    yield "xgboost-logitraw", "plain", "late", xgb_c(objective="binary:logitraw")
    yield "xgboost-hinge", "plain", "late", xgb_c(objective="binary:hinge")
    yield "xgboost-tweedie", "epoch", "minutes", xgb_r(objective="reg:tweedie")
    yield "xgboost-share", "plain", "share", xgb_r(objective="reg:logistic")
    yield "xgboost-two-targets", "plain", "pair", xgb_r()
    yield "xgboost-vector-leaves", "plain", "pair", xgb_r(multi_strategy="multi_output_tree")
    yield (
        "xgboost-early",
        "plain",
        "minutes",
        _stopped_early(xgb_r(n_estimators=30, early_stopping_rounds=3), verbose=0),
    )
    yield "xgboost-dart", "plain", "minutes", xgb_r(booster="dart", rate_drop=0.5)
    yield "xgboost-pruned", "plain", "minutes", xgb_r(tree_method="exact", gamma=300, max_depth=6)
    yield "xgboost-sentinel", "sentinel", "minutes", xgb_r(missing=-1.0)
    yield "xgboost-category", "category", "minutes", xgb_r(enable_categorical=True, max_cat_to_onehot=1)
    yield "xgboost-numbered", "numbered", "late", xgb_c(enable_categorical=True)
    yield "xgboost-sparse", "sparse", "minutes", xgb_r()
    yield "xgboost-forest", "unnamed", "late", xgb_c(n_estimators=1, num_parallel_tree=4, subsample=0.7)
    yield "xgboost-booster", "category", "late", _xgb_booster(objective="binary:logistic")
    yield "xgboost-booster-softmax", "array", "grade", _xgb_booster(objective="multi:softmax", num_class=3)
    yield "xgboost-booster-two-scores", "plain", "late", _xgb_booster(objective="multi:softprob", num_class=2)


def _lightgbm():
    yield "lightgbm-binary", "gaps", "word", lgb_c(sigmoid=0.7)
    yield "lightgbm-multiclass", "spaces", "speed", lgb_c()
    yield "lightgbm-one-vs-all", "plain", "grade", lgb_c(objective="multiclassova")
    yield "lightgbm-custom", "plain", "late", lgb_c(objective=_logistic_loss)
    yield "lightgbm-poisson", "epoch", "minutes", lgb_r(objective="poisson")
    yield "lightgbm-integers", "integers", "minutes", lgb_r()
    yield "lightgbm-root", "plain", "minutes", _weighted(lgb_r(reg_sqrt=True))
    yield "lightgbm-softplus", "plain", "share", lgb_r(objective="cross_entropy_lambda")
    yield "lightgbm-zeros", "zeros", "minutes", lgb_r(zero_as_missing=True)
    yield "lightgbm-category", "category", "minutes", lgb_r()
    yield "lightgbm-numbered", "numbered", "late", lgb_c(max_cat_to_onehot=1)
    yield "lightgbm-ordered", "ordered", "minutes", lgb_r()
    yield "lightgbm-codes", "codes", "minutes", lambda X, y: lgb_r().fit(X, y, categorical_feature=["depot"])
    yield "lightgbm-dart", "sparse", "minutes", lgb_r(boosting_type="dart", drop_rate=0.6, skip_drop=0)
    yield "lightgbm-forest", "plain", "late", lgb_c(boosting_type="rf", subsample=0.7, subsample_freq=1)
    yield "lightgbm-early", "plain", "minutes", _stopped_early(lgb_r(n_estimators=30, early_stopping_round=3))
    yield "lightgbm-linear", "plain", "minutes", lgb_r(linear_tree=True)
    yield "lightgbm-one-leaf", "plain", "minutes", lgb_r(min_child_samples=1000)
    yield "lightgbm-booster", "category", "late", _lgb_booster(objective="binary")


def _catboost():
    yield "catboost-binary", "gaps", "word", cat_c(nan_mode="Max")
    yield "catboost-unsorted", "gaps", "speed", cat_c(class_names=["slow", "quick", "usual"])
    yield "catboost-one-vs-all", "array", "grade", cat_c(loss_function="MultiClassOneVsAll")
    yield "catboost-poisson", "plain", "minutes", cat_r(loss_function="Poisson", learning_rate=0.05)
    yield "catboost-two-targets", "plain", "pair", cat_r(loss_function="MultiRMSE")
    yield "catboost-lossguide", "plain", "minutes", _weighted(cat_r(grow_policy="Lossguide"))
    yield "catboost-rescaled", "plain", "minutes", _rescaled
    yield (
        "catboost-one-hot",
        "text",
        "minutes",
        cat_r(cat_features=["parcels", "depot"], one_hot_max_size=8, iterations=4),
    )
    yield "catboost-statistics", "text", "late", cat_c(cat_features=["depot"], grow_policy="Depthwise")


def _wrappers():
    members = [("forest", forest_r()), ("unused", "drop"), ("boosting", xgb_r())]
    forests = [("forest", forest_c()), ("tree", tree_c())]
    mixed = [("forest", forest_c()), ("boosting", boost_c())]
    depths = {"max_depth": [1, 2, 3]}
    yield "search-grid", "plain", "late", GridSearchCV(tree_c(), depths, cv=2, scoring="neg_log_loss")
    yield "search-random", "plain", "minutes", RandomizedSearchCV(lgb_r(), depths, n_iter=2, cv=2, random_state=1)
    if version(sklearn) >= (1, 5):
        tuned, fixed = model_selection.TunedThresholdClassifierCV, model_selection.FixedThresholdClassifier
        yield "threshold-tuned", "plain", "late", tuned(forest_c(), cv=2, thresholds=20)
        yield "threshold-fixed", "plain", "word", fixed(boost_c(), threshold=0.7, pos_label="no")
    if version(sklearn) >= (1, 6):
        yield "frozen", "plain", "minutes", lambda X, y: _frozen(forest_r().fit(X, y))
    yield "voting-regression", "plain", "minutes", ensemble.VotingRegressor(members, weights=[2, 9, 1])
    yield "voting-forests", "plain", "speed", ensemble.VotingClassifier(forests, voting="soft")
    yield "voting-soft", "plain", "late", ensemble.VotingClassifier(mixed, voting="soft")
    yield "voting-hard", "plain", "word", ensemble.VotingClassifier([*mixed, ("tree", tree_c())])
    yield "stacking-regression", "plain", "minutes", ensemble.StackingRegressor(members, cv=2)
    yield "stacking-forests", "plain", "speed", ensemble.StackingClassifier(forests, cv=2)
    yield "stacking-boosting", "plain", "late", ensemble.StackingClassifier(mixed, cv=2)
    yield "calibrated-folds", "plain", "late", CalibratedClassifierCV(forest_c(), cv=2)
    yield "calibrated-boosting", "plain", "late", _calibrated_once_fitted
    isotonic = CalibratedClassifierCV(forest_c(), method="isotonic", cv=2, ensemble=False)
    yield "calibrated-isotonic", "plain", "late", isotonic
    yield "target-log", "plain", "minutes", TransformedTargetRegressor(hist_r(), func=np.log1p, inverse_func=np.expm1)
    yield "target-scaled", "plain", "pair", TransformedTargetRegressor(forest_r(), transformer=StandardScaler())
    yield "one-per-target", "plain", "pair", MultiOutputRegressor(boost_r())
    yield "one-per-class", "plain", "speed", OneVsRestClassifier(boost_c())
    yield "elimination", "plain", "minutes", RFE(tree_r(), n_features_to_select=3)


def _pipelines():
    clock = [(FunctionTransformer(wave), ["hour"]) for wave in (hour_sine, hour_cosine)]
    bins = preprocessing.KBinsDiscretizer(4, strategy="uniform")
    either = make_union(StandardScaler(), preprocessing.SplineTransformer(n_knots=3, degree=1))
    dense = OneHotEncoder(sparse_output=False, handle_unknown="ignore")
    rare = OneHotEncoder(drop="first", max_categories=4)
    yield "pipeline-one-hot", "text", "late", _encoding(rare, forest_c())
    yield "pipeline-tree", "text", "late", _encoding(dense, tree_c(), remainder="drop")
    yield "pipeline-ordinal", "nullable", "minutes", _encoding(OrdinalEncoder(), hist_r(categorical_features=[0]))
    folds = {"cv": KFold(3)} if version(sklearn) >= (1, 9) else {"cv": 3, "shuffle": False}
    yield "pipeline-target", "arrow", "grade", _encoding(preprocessing.TargetEncoder(**folds), forest_c())
    yield "pipeline-sparse", "text", "minutes", _encoding(OneHotEncoder(), xgb_r(), sparse_threshold=1)
    if version(sklearn) >= (1, 5):
        in_polars = _encoding(clone(dense), forest_r()).set_output(transform="polars")
        yield "pipeline-polars", "polars", "minutes", in_polars
    native = make_column_transformer((StandardScaler(), ["slope"]), remainder="passthrough")
    yield "pipeline-native", "category", "minutes", make_pipeline(native, lgb_r()).set_output(transform="pandas")
    waves = make_column_transformer(*clock, (bins, ["distance"]), ("passthrough", ["slope"]))
    yield "pipeline-waves", "plain", "minutes", make_pipeline(waves, boost_r())
    yield "pipeline-timestamp", "timestamp", "late", make_pipeline(FunctionTransformer(with_clock), forest_c())
    yield "pipeline-own-encoder", "text", "minutes", make_pipeline(Dummies(), "passthrough", forest_r())
    yield "pipeline-union", "plain", "minutes", make_pipeline(either, SelectKBest(f_regression, k=6), forest_r())
    searched = GridSearchCV(_encoding(dense, lgb_c()), {"lgbmclassifier__num_leaves": [3, 5]}, cv=2)
    if version(sklearn) >= (1, 5):
        yield "pipeline-nested", "text", "word", model_selection.FixedThresholdClassifier(searched, threshold=0.35)
    yield "pipeline-components", "plain", "late", make_pipeline(PCA(3), forest_c())
    yield "pipeline-neighbours", "gaps", "minutes", make_pipeline(KNNImputer(n_neighbors=2), PCA(3), tree_r())
    yield "pipeline-product", "plain", "minutes", make_pipeline(FunctionTransformer(with_climb), forest_r())


def _recipes():
    groups = _scikit_learn, _xgboost, _lightgbm, _catboost, _wrappers, _pipelines
    return {name: recipe for group in groups for name, *recipe in group()}


_RECIPES = _recipes()
NAMES = tuple(_RECIPES)
_LATER = ("threshold-tuned", "threshold-fixed", "frozen", "pipeline-nested", "pipeline-polars")
ESTIMATED = {
    "boosting-start": "custom-start",
    "ada-median": "median",
    "lightgbm-linear": "linear-leaves",
    "catboost-statistics": "target-statistics",
    "voting-hard": "voted",
    "pipeline-components": "mixed-columns",
    "pipeline-neighbours": "mixed-columns",
    "pipeline-product": "mixed-columns",
}
if version(xgboost) < (3, 2):  # such trees kept no covers
    ESTIMATED["xgboost-vector-leaves"] = "unreadable"


@cache
def case(name):
    """The fitted model, and the rows and outcomes that it was fitted on."""
    if name in _LATER and name not in _RECIPES:
        pytest.skip("needs a later version of its library")
    shape, target, recipe = _RECIPES[name]
    X, y = deliveries(shape, target)
    with warnings.catch_warnings(action="ignore"):
        return (recipe.fit(X, y) if hasattr(recipe, "fit") else recipe(X, y)), X, y
