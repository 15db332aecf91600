"""Every objective of every library: its link, what it estimates, and that its trees are read exactly."""

import warnings

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.special import expit, softmax
from sklearn import ensemble
from sklearn._loss import HalfTweedieLoss
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import Ridge
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explain import kernels
from explain.errors import InputError, ModelError
from explain.inputs.objective import Objective
from explain.models import classes_of, links, load_model
from explain.models.readers import objectives
from tests import zoo
from tests.models.support import from_trees, tolerance

X, MINUTES = zoo.deliveries()
Y = {target: zoo.deliveries(target=target)[1] for target in ("minutes", "late", "share", "grade", "pair")}
Y["censored"] = np.where(X["parcels"] == 1, -MINUTES, MINUTES)
Y["bounds"] = np.column_stack([MINUTES, np.where(X["parcels"] == 1, -1, MINUTES)])
QUERY = np.arange(len(X)) // 20

POISSON, GAMMA = ("mean", "poisson_deviance"), ("mean", "gamma_deviance")
TWEEDIE, LOW = ("mean", "tweedie_deviance", 1.2), ("quantile", "pinball", None, (0.2,))
EXPECTILE = ("expectile", None, None, (0.2,))

# The objective, its options, the outcome, the link, and the fields of `Objective` after its name.
XGBOOST = [
    ("reg:squarederror", {}, "minutes", "identity", "mean"),
    ("reg:squaredlogerror", {}, "minutes", "identity", "typical"),
    ("reg:pseudohubererror", {"huber_slope": 20}, "minutes", "identity", "typical"),
    ("reg:absoluteerror", {}, "minutes", "identity", "median"),
    ("reg:quantileerror", {"quantile_alpha": 0.2}, "minutes", "identity", *LOW),
    ("reg:expectileerror", {"expectile_alpha": 0.2}, "minutes", "identity", *EXPECTILE),
    ("reg:logistic", {}, "share", "sigmoid", "mean"),
    ("count:poisson", {}, "minutes", "exp", *POISSON),
    ("reg:gamma", {}, "minutes", "exp", *GAMMA),
    ("reg:tweedie", {"tweedie_variance_power": 1.2}, "minutes", "exp", *TWEEDIE),
    ("binary:logistic", {}, "late", "sigmoid", "probability"),
    ("binary:logitraw", {}, "late", "sigmoid", "probability"),
    ("binary:hinge", {}, "late", "step", "class"),
    ("multi:softprob", {"num_class": 3}, "grade", "softmax", "probability"),
    ("multi:softmax", {"num_class": 3}, "grade", "softmax", "probability"),
    *((f"rank:{kind}", {}, "late", "identity", "rank") for kind in ("ndcg", "map", "pairwise")),
    ("survival:cox", {}, "censored", "exp", "hazard"),
    ("survival:aft", {}, "minutes", "exp", "survival-time"),
]
LIGHTGBM = [
    ("regression", {}, "minutes", "identity", "mean"),
    ("regression", {"reg_sqrt": True}, "minutes", "signed_square", "typical"),
    ("regression_l1", {}, "minutes", "identity", "median"),
    *((name, {}, "minutes", "identity", "typical") for name in ("huber", "fair", "mape")),
    ("quantile", {"alpha": 0.2}, "minutes", "identity", *LOW),
    ("poisson", {}, "minutes", "exp", *POISSON),
    ("gamma", {}, "minutes", "exp", *GAMMA),
    ("tweedie", {"tweedie_variance_power": 1.2}, "minutes", "exp", *TWEEDIE),
    ("cross_entropy", {}, "share", "sigmoid", "mean"),
    ("cross_entropy_lambda", {}, "share", "softplus", "hazard"),
    ("binary", {}, "late", "sigmoid", "probability"),
    ("multiclass", {"num_class": 3}, "grade", "softmax", "probability"),
    ("multiclassova", {"num_class": 3}, "grade", "sigmoid", "probability"),
    *((name, {}, "grade", "identity", "rank") for name in ("lambdarank", "rank_xendcg")),
]
CATBOOST = [
    *((name, "", "minutes", "identity", "mean") for name in ("RMSE", "RMSEWithUncertainty")),
    *((name, "", "pair", "identity", "mean") for name in ("MultiRMSE", "MultiRMSEWithMissingValues")),
    ("MAE", "", "minutes", "identity", "median"),
    *((name, "", "minutes", "identity", "typical") for name in ("MAPE", "LogCosh", "RMSPE")),
    ("Huber", ":delta=9", "minutes", "identity", "typical"),
    ("Lq", ":q=3", "minutes", "identity", "typical"),
    ("Quantile", ":alpha=0.2", "minutes", "identity", *LOW),
    ("Quantile", "", "minutes", "identity", "quantile", "pinball", None, (0.5,)),
    ("LogLinQuantile", ":alpha=0.2", "minutes", "exp", *LOW),
    ("MultiQuantile", ":alpha=0.2,0.7", "minutes", "identity", "quantile", "pinball", None, (0.2, 0.7)),
    ("Expectile", ":alpha=0.2", "minutes", "identity", *EXPECTILE),
    ("Poisson", "", "share", "exp", *POISSON),
    ("Tweedie", ":variance_power=1.2", "share", "exp", *TWEEDIE),
    *((name, "", "late", "sigmoid", "probability") for name in ("Logloss", "CrossEntropy")),
    ("Focal", ":focal_alpha=0.5;focal_gamma=1", "late", "sigmoid", "probability"),
    ("MultiClass", "", "grade", "softmax", "probability"),
    ("MultiClassOneVsAll", "", "grade", "sigmoid", "probability"),
    *(
        (name, "", "late", "identity", "rank")
        for name in ["PairLogit", "PairLogitPairwise", "YetiRank", "YetiRankPairwise", "StochasticFilter", "LambdaMart"]
    ),
    *((name, "", "late", "identity", "rank") for name in ("QueryRMSE", "QuerySoftMax", "GroupQuantile")),
    ("StochasticRank", ":metric=NDCG", "late", "identity", "rank"),
    ("Cox", "", "censored", "identity", "hazard"),
    ("SurvivalAft", "", "bounds", "identity", "survival-time"),
]
SCIKIT_LEARN = [
    ("squared_error", zoo.forest_r(), "minutes", "identity", "mean"),
    ("squared_error", ensemble.AdaBoostRegressor(n_estimators=3), "minutes", None, "mean"),
    ("absolute_error", zoo.tree_r(criterion="absolute_error"), "minutes", "identity", "median"),
    ("poisson", ensemble.BaggingRegressor(zoo.tree_r(criterion="poisson"), 2), "minutes", "identity", *POISSON),
    ("gini", zoo.forest_c(), "late", "identity", "probability"),
    ("entropy", zoo.tree_c(criterion="entropy"), "grade", "identity", "probability"),
    ("log_loss", zoo.boost_c(), "grade", "softmax", "probability"),
    ("exponential", zoo.boost_c(loss="exponential"), "late", "sigmoid", "probability"),
    ("huber", zoo.boost_r(loss="huber"), "minutes", "identity", "typical"),
    ("absolute_error", zoo.boost_r(loss="absolute_error"), "minutes", "identity", "median"),
    ("quantile", zoo.boost_r(loss="quantile", alpha=0.2), "minutes", "identity", *LOW),
    ("quantile", zoo.hist_r(loss="quantile", quantile=0.2), "minutes", "identity", *LOW),
    ("squared_error", zoo.hist_r(), "minutes", "identity", "mean"),
    ("poisson", zoo.hist_r(loss="poisson"), "minutes", "exp", *POISSON),
    ("gamma", zoo.hist_r(loss="gamma"), "minutes", "exp", *GAMMA),
    ("HalfTweedieLoss", zoo.hist_r(loss=HalfTweedieLoss(power=1.2)), "minutes", "exp", *TWEEDIE),
    ("log_loss", zoo.hist_c(), "late", "sigmoid", "probability"),
]


def each(table):
    return pytest.mark.parametrize("row", table, ids=[row[0] for row in table])


def check(estimator, row):
    name, _, _, link, *meaning = row
    model, frame = load_model(estimator, X)
    assert model.objective == Objective(name, *meaning)
    assert model.objective.is_judgeable == (meaning[0] not in ("rank", "hazard", "survival-time"))
    assert (model.classes is not None) == (meaning[0] in ("probability", "class"))
    if link:
        own = model.predict(frame)
        assert model.ensemble.link is getattr(links, link)
        np.testing.assert_allclose(from_trees(model, frame), own, rtol=1e-6, atol=tolerance(model, own))


def saved(model, path):
    """The model as its library reads it back from its own format."""
    model.save_model(str(path))
    if isinstance(model, catboost.CatBoost):
        return catboost.CatBoost().load_model(str(path))
    return (lightgbm if isinstance(model, lightgbm.Booster) else xgboost).Booster(model_file=str(path))


@each(XGBOOST)
def test_xgboost(row, tmp_path):
    name, options, target = row[:3]
    if zoo.version(xgboost) < {"reg:expectileerror": (3, 4), "reg:pseudohubererror": (2, 0, 3)}.get(name, ()):
        pytest.skip("this version cannot train it")
    y, query = Y[target], {"qid": QUERY} if "rank" in name else {}
    rows = xgboost.DMatrix(X, y, label_lower_bound=y, label_upper_bound=y, **query)
    booster = xgboost.train({"objective": name, "nthread": 1, "max_depth": 2, **options}, rows, 3)
    models = [booster, saved(booster, tmp_path / "model.json")]
    if name != "survival:aft":
        kind = xgboost.XGBRanker if query else zoo.xgb_c if target in ("late", "grade") else zoo.xgb_r
        estimator = kind(objective=name, n_estimators=3, n_jobs=1, **options).fit(X, y, **query)
        models.append(estimator)
    for model in models:
        check(model, row)


@each(LIGHTGBM)
def test_lightgbm(row, tmp_path):
    name, options, target = row[:3]
    query = {"group": np.bincount(QUERY)} if "rank" in name else {}
    kind = lightgbm.LGBMRanker if query else zoo.lgb_c if target in ("late", "grade") else zoo.lgb_r
    estimator = kind(objective=name, n_estimators=3, n_jobs=1, verbose=-1, **options).fit(X, Y[target], **query)
    for model in estimator, estimator.booster_, saved(estimator.booster_, tmp_path / "model.txt"):
        check(model, row)


@each(CATBOOST)
def test_catboost(row, tmp_path):
    name, options, target, _, estimates = row[:5]
    if name in ("RMSPE", "GroupQuantile") and zoo.version(catboost) < (1, 2, 10):
        pytest.skip("a later objective")
    kinds = {"rank": catboost.CatBoostRanker, "probability": catboost.CatBoostClassifier}
    settings = {"iterations": 3, "depth": 2, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
    estimator = kinds.get(estimates, catboost.CatBoostRegressor)(loss_function=name + options, **settings)
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(catboost.Pool(X, Y[target], group_id=QUERY if estimates == "rank" else None))
    for model in estimator, saved(estimator, tmp_path / "model.cbm"):
        check(model, row)


@each(SCIKIT_LEARN)
def test_scikit_learn(row):
    check(row[1].fit(X, Y[row[2]]), row)


@pytest.mark.parametrize(
    ("table", "meanings", "untried"),
    [
        (XGBOOST, objectives.XGBOOST, set()),
        (LIGHTGBM, objectives.LIGHTGBM, set()),
        (CATBOOST, objectives.CATBOOST, {"QueryCrossEntropy"}),  # it needs a GPU
    ],
)
def test_every_listed_objective_is_fitted_here(table, meanings, untried):
    assert set(" ".join(meanings.values()).split()) - {row[0] for row in table} == untried


@pytest.mark.parametrize("loss", ["MultiLogloss", "MultiCrossEntropy"])
def test_several_labels_for_a_row_are_refused(loss):
    with pytest.raises(ModelError, match="several labels"):
        load_model(zoo.cat_c(loss_function=loss).fit(X, np.c_[Y["late"], Y["grade"] == 1]), X)


def test_a_sum_of_catboost_models_keeps_their_loss():
    parts = [zoo.cat_r(loss_function="Quantile:alpha=0.2", random_seed=seed).fit(X, MINUTES) for seed in (0, 1)]
    check(catboost.sum_models(parts, [0.5, 0.5]), ("Quantile", "", "minutes", "identity", *LOW))


def logistic(y, score):
    return expit(score) - y, expit(score) * (1 - expit(score))


def poisson(y, score):
    return np.exp(score) - y, np.exp(score)


def squared(y, score):
    return score - y, np.ones(len(y))


def xgboost_with(loss, y, weight=None, **options):
    function = loss and (lambda score, _: loss(y, score))
    rows = xgboost.DMatrix(X, y, weight=weight)
    return xgboost.train({"max_depth": 2, "nthread": 1, **options}, rows, 4, obj=function)


def lightgbm_with(loss, y, **options):
    settings = {"objective": lambda score, _: loss(y, score), "num_threads": 1, "verbose": -1, **options}
    return lightgbm.train(settings, lightgbm.Dataset(X, y), 4)


@pytest.mark.parametrize("train", [xgboost_with, lightgbm_with])
@pytest.mark.parametrize(
    ("loss", "target", "objective", "link"),
    [(logistic, "late", "binary", expit), (poisson, "share", "poisson", np.exp), (squared, "minutes", "regression", 0)],
)
def test_a_custom_score_is_unknown_until_the_user_says_what_it_means(train, loss, target, objective, link, tmp_path):
    booster = train(loss, Y[target])
    score = booster.predict(X) if train is lightgbm_with else booster.inplace_predict(X)
    for given in booster, saved(booster, tmp_path / "model.json"):
        assert load_model(given, X)[0].objective == Objective("custom", "unknown")
        model, frame = load_model(given, X, objective=objective)
        assert model.objective.is_judgeable
        assert model.classes == classes_of(given, objective) == ((0, 1) if objective == "binary" else None)
        np.testing.assert_allclose(model.predict(frame)[:, 0], link(score) if link else score, rtol=1e-6)
        sums = kernels.predict(model.ensemble.trees, model.ensemble.encode(frame))
        np.testing.assert_allclose(sums[:, 0], score, atol=1e-5)


def test_a_custom_score_for_each_class():
    def loss(y, score):
        chance = softmax(score, axis=1)
        return chance - np.eye(3)[y], chance * (1 - chance)

    booster = lightgbm_with(loss, Y["grade"], num_class=3)
    assert not load_model(booster, X)[0].objective.is_judgeable
    model, frame = load_model(booster, X, objective="multiclass")
    assert model.classes == (0, 1, 2)
    np.testing.assert_allclose(from_trees(model, frame), softmax(booster.predict(X), axis=1))
    with pytest.raises(InputError, match="'multiclass'"):
        load_model(booster, X, objective="binary")


@pytest.mark.parametrize("start", [{}, {"base_score": 0}, {"base_score": 0.5}])
def test_xgboosts_own_squared_error_is_told_from_a_function(start):
    balanced = (np.argsort(MINUTES).argsort() >= len(X) / 2) * 1.0
    for options in {}, {"subsample": 0.5}, {"weight": X["distance"]}:
        for y in MINUTES, Y["late"], balanced:
            assert load_model(xgboost_with(None, y, **start, **options), X)[0].objective.estimates == "mean"
        assert load_model(xgboost_with(logistic, Y["late"], **start, **options), X)[0].objective.name == "custom"


def test_estimators_with_a_function():
    class Squared:
        def calc_ders_range(self, scores, y, weights):
            return [(y[at] - scores[at], -1.0) for at in range(len(y))]

    with warnings.catch_warnings(action="ignore"):
        unknown = [
            zoo.xgb_r(objective=squared, base_score=0).fit(X, MINUTES),
            zoo.lgb_r(objective=squared).fit(X, MINUTES),
            zoo.lgb_c(objective=squared).fit(X, Y["late"]),
            zoo.cat_r(loss_function=Squared(), eval_metric="RMSE").fit(X, MINUTES),
        ]
    for estimator in unknown:
        model, _ = load_model(estimator, X)
        assert model.ensemble and model.objective == Objective("custom", "unknown")
    for make in zoo.xgb_c, zoo.lgb_c:
        assert load_model(make(objective=logistic).fit(X, Y["late"]), X)[0].objective.estimates == "probability"


def test_a_regressor_of_shares_can_be_declared_a_classifier():
    booster = xgboost_with(None, Y["late"], objective="reg:logistic")
    model, frame = load_model(booster, X, objective="binary")
    assert (model.classes, model.ensemble.scale) == ((0, 1), "log-odds")
    np.testing.assert_allclose(model.predict(frame)[:, 0], booster.inplace_predict(X))


@pytest.mark.parametrize(
    ("name", "objective", "said"),
    [
        ("lightgbm-poisson", "binary", "trained with 'poisson'"),
        ("xgboost-binary", "regression", "trained with 'binary:logistic'"),
        ("xgboost-dart", "multiclass", "one score"),
        ("xgboost-dart", "logistic", "Choose from binary"),
    ],
)
def test_an_objective_that_does_not_fit_is_refused(name, objective, said):
    with pytest.raises(InputError, match=said):
        load_model(*zoo.case(name)[:2], objective=objective)


LOW_TREES, COX = zoo.lgb_r(objective="quantile", alpha=0.2), zoo.xgb_r(objective="survival:cox")


@pytest.mark.parametrize(
    ("estimator", "target", "estimates"),
    [
        (make_pipeline(StandardScaler(), COX), "minutes", "hazard"),
        (MultiOutputRegressor(LOW_TREES), "pair", "quantile"),
        (ensemble.VotingRegressor([("a", zoo.xgb_r()), ("b", Ridge())]), "minutes", "mean"),
        (ensemble.VotingRegressor([("a", zoo.xgb_r()), ("b", zoo.lgb_r(objective="l1"))]), "minutes", "typical"),
        (ensemble.VotingRegressor([("a", zoo.xgb_r()), ("b", COX)]), "minutes", "unknown"),
        (zoo.xgb_c(objective="rank:pairwise"), "late", "rank"),
        (zoo.xgb_r(objective="binary:logitraw"), "late", "unknown"),
        (CalibratedClassifierCV(zoo.xgb_c(objective="binary:hinge"), method="isotonic", cv=2), "late", "probability"),
    ],
)
def test_wrappers_and_unusual_pairings(estimator, target, estimates):
    assert load_model(estimator.fit(X, Y[target]), X)[0].objective.estimates == estimates


NOISY = np.random.default_rng(0).normal(MINUTES, 9)
RARE, GRADES = np.quantile(NOISY, 0.8) < NOISY, np.searchsorted(np.quantile(NOISY, [0.6, 0.85]), NOISY)


@pytest.mark.parametrize(
    ("estimator", "y", "expected"),
    [
        (zoo.lgb_c(), RARE, False),
        (zoo.lgb_c(subsample=0.5, subsample_freq=1), RARE, False),
        (zoo.lgb_c(class_weight="balanced"), RARE, True),
        (zoo.lgb_c(class_weight={0: 1, 1: 2}, reg_lambda=0.1), RARE, True),
        (zoo.lgb_c(is_unbalance=True), RARE, True),
        (zoo.lgb_c(scale_pos_weight=3), RARE, True),
        (zoo.lgb_c(neg_bagging_fraction=0.3, subsample_freq=1), RARE, True),
        (zoo.lgb_c(class_weight="balanced"), GRADES, True),
        (zoo.lgb_c(class_weight={0: 1, 1: 1, 2: 4}), GRADES, True),
        (zoo.lgb_c(scale_pos_weight=3), GRADES, False),  # softmax ignores it
        (zoo.xgb_c(), RARE, False),
        (zoo.xgb_c(scale_pos_weight=3), RARE, True),
        (zoo.cat_c(), RARE, False),
        (zoo.cat_c(auto_class_weights="Balanced"), GRADES, True),
        (zoo.cat_c(scale_pos_weight=3), RARE, True),
    ],
)
def test_class_weights_survive_in_native_files(estimator, y, expected, tmp_path):
    estimator.fit(X, y * 1)
    for model in estimator, saved(getattr(estimator, "booster_", estimator), tmp_path / "model.json"):
        assert load_model(model, X)[0].reweighted == expected


def test_other_row_weights_are_not_taken_for_class_weights():
    assert not load_model(zoo.lgb_c().fit(X, RARE, sample_weight=X["parcels"]), X)[0].reweighted
