"""What each library's objectives estimate. One that is not listed is unknown."""

from collections.abc import Mapping, Sequence

from explain.inputs.objective import Estimates, Loss, Objective

Meanings = Mapping[Estimates | Loss, str]

# Histogram boosting also takes its losses as objects; coxph is scikit-survival's.
SCIKIT_LEARN: Meanings = {
    "probability": "gini entropy log_loss exponential HalfBinomialLoss HalfMultinomialLoss",
    "mean": "squared_error friedman_mse HalfSquaredError",
    "median": "absolute_error AbsoluteError",
    "typical": "huber HuberLoss",
    "hazard": "coxph",
    "pinball": "quantile PinballLoss",
    "poisson_deviance": "poisson HalfPoissonLoss",
    "gamma_deviance": "gamma HalfGammaLoss",
    "tweedie_deviance": "HalfTweedieLoss HalfTweedieLossIdentity",
}
XGBOOST: Meanings = {
    "probability": "binary:logistic binary:logitraw reg:logistic multi:softprob multi:softmax",
    "class": "binary:hinge",
    "mean": "reg:squarederror",
    "median": "reg:absoluteerror",
    "typical": "reg:pseudohubererror reg:squaredlogerror",
    "expectile": "reg:expectileerror",
    "rank": "rank:ndcg rank:map rank:pairwise",
    "hazard": "survival:cox",
    "survival-time": "survival:aft",
    "pinball": "reg:quantileerror",
    "poisson_deviance": "count:poisson",
    "gamma_deviance": "reg:gamma",
    "tweedie_deviance": "reg:tweedie",
}
LIGHTGBM: Meanings = {
    "probability": "binary cross_entropy multiclass multiclassova",
    "mean": "regression",
    "median": "regression_l1",
    "typical": "huber fair mape",
    "rank": "lambdarank rank_xendcg",
    "hazard": "cross_entropy_lambda",  # the chance of an event is 1 - exp(-weight * prediction)
    "pinball": "quantile",
    "poisson_deviance": "poisson",
    "gamma_deviance": "gamma",
    "tweedie_deviance": "tweedie",
}
CATBOOST: Meanings = {
    "probability": "Logloss CrossEntropy Focal MultiClass MultiClassOneVsAll",
    "mean": "RMSE RMSEWithUncertainty MultiRMSE MultiRMSEWithMissingValues",
    "median": "MAE",
    "typical": "Huber MAPE LogCosh Lq RMSPE",
    "expectile": "Expectile",
    "rank": "PairLogit PairLogitPairwise YetiRank YetiRankPairwise StochasticFilter StochasticRank LambdaMart "
    "QueryRMSE QuerySoftMax QueryCrossEntropy GroupQuantile",
    "hazard": "Cox",
    "survival-time": "SurvivalAft",
    "pinball": "Quantile MultiQuantile LogLinQuantile",
    "poisson_deviance": "Poisson",
    "tweedie_deviance": "Tweedie",
}


def objective_named(
    name: str, meanings: Meanings, *, is_classifier: bool, levels: Sequence[float] = (), power: float | None = None
) -> Objective:
    """`levels` and `power` are kept only where the objective uses them; without them its meaning is unknown."""
    by_name = {known: meaning for meaning, names in meanings.items() for known in names.split()}
    meaning: Estimates | Loss = by_name.get(name, "unknown")
    match meaning:
        case "pinball" | "expectile" if not levels:
            return Objective(name, "unknown")
        case "pinball":
            return Objective(name, "quantile", meaning, levels=tuple(levels))
        case "expectile":
            return Objective(name, meaning, levels=tuple(levels))
        case "tweedie_deviance":
            return Objective(name, "mean", None if power is None else meaning, power)
        case "poisson_deviance" | "gamma_deviance":
            return Objective(name, "mean", meaning)
        case "probability" if not is_classifier:  # a regressor of shares
            return Objective(name, "mean")
    return Objective(name, meaning)


def numbers_in(text: str) -> tuple[float, ...]:
    """A parameter that is stored as one number or a list of them."""
    return tuple(float(part) for part in text.strip("[]()").split(",") if part.strip())
