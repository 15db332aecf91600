"""What each library's objectives estimate. One that is not listed is unknown."""

from collections.abc import Mapping, Sequence

from explain.inputs.objective import Estimates, Loss, Objective

Meanings = Mapping[Estimates | Loss, str]

SCIKIT_LEARN: Meanings = {
    "probability": "gini entropy log_loss exponential",
    "mean": "squared_error friedman_mse",
    "median": "absolute_error",
    "typical": "huber",
    "pinball": "quantile",
    "poisson_deviance": "poisson",
    "gamma_deviance": "gamma",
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
# cross_entropy_lambda is left out: it predicts an intensity, which only each row's weight turns into a probability.
LIGHTGBM: Meanings = {
    "probability": "binary cross_entropy multiclass multiclassova",
    "mean": "regression",
    "median": "regression_l1",
    "typical": "huber fair mape",
    "rank": "lambdarank rank_xendcg",
    "pinball": "quantile",
    "poisson_deviance": "poisson",
    "gamma_deviance": "gamma",
    "tweedie_deviance": "tweedie",
}
CATBOOST: Meanings = {
    "probability": "Logloss CrossEntropy Focal MultiClass MultiClassOneVsAll MultiLogloss MultiCrossEntropy",
    "mean": "RMSE RMSEWithUncertainty MultiRMSE MultiRMSEWithMissingValues",
    "median": "MAE",
    "typical": "Huber MAPE LogCosh Lq",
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
