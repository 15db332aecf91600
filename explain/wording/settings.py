"""A model's settings: as typed in code for readers of English, and in words for the others."""

from collections.abc import Mapping

from explain.wording.language import Language, printable

_MOST_SETTINGS = 20
_CODES = {
    "trees": "n_estimators max_iter iterations num_iterations",
    "depth": "max_depth depth",
    "leaves": "max_leaf_nodes num_leaves max_leaves",
    "rate": "learning_rate eta",
    "leaf-size": "min_samples_leaf min_child_samples min_data_in_leaf",
    "leaf-weight": "min_child_weight",
    "split-size": "min_samples_split",
    "features": "max_features colsample_bytree feature_fraction",
    "sample": "subsample max_samples bagging_fraction",
    "seed": "random_state seed random_seed",
    "pruning": "ccp_alpha",
    "criterion": "criterion",
    "loss": "loss objective loss_function",
    "class-weight": "class_weight scale_pos_weight",
    "l1": "reg_alpha lambda_l1",
    "l2": "reg_lambda lambda_l2 l2_regularization l2_leaf_reg",
    "squared": "squared_error reg:squarederror neg_mean_squared_error",
    "root": "RMSE neg_root_mean_squared_error",
    "friedman": "friedman_mse",
    "absolute": "absolute_error reg:absoluteerror neg_mean_absolute_error",
    "log": "log_loss neg_log_loss binary:logistic multi:softprob Logloss",
    "entropy": "entropy",
    "gini": "gini",
    "poisson": "poisson count:poisson",
    "quantile": "quantile",
    "balanced": "balanced",
    "sqrt": "sqrt",
    "accuracy": "accuracy",
    "auc": "roc_auc",
    "none": "None",
}
"""For each term of the catalogue, what the libraries call it."""
_TERMS = {code: term for term, codes in _CODES.items() for code in codes.split()}


def reads_code(say: Language) -> bool:
    """Whether names from code, which are English, are in the reader's language."""
    return say.locale.language == "en"


def settings_text(say: Language, settings: Mapping[str, object]) -> str:
    """Those that can be put in the reader's language, and how many others there are."""
    listed = [
        setting_text(say, name, value)
        for name, value in settings.items()
        if reads_code(say) or (name in _TERMS and (not isinstance(value, str) or value in _TERMS))
    ][:_MOST_SETTINGS]
    rest = [say("settings.more", len(settings) - len(listed))] if len(listed) < len(settings) else []
    return (", " if reads_code(say) else "; ").join([*listed, *rest])


def setting_text(say: Language, name: str, value: object) -> str:
    return f"{setting_name(say, name)}{'=' if reads_code(say) else ': '}{setting_value(say, value)}"


def setting_name(say: Language, name: str) -> str:
    """A pipeline's step, before a double underscore, is left out of a translated name."""
    if reads_code(say):
        return printable(name)
    term = _TERMS.get(name.rpartition("__")[2])
    return say(f"setting.{term}") if term else say("noun.quoted", name=printable(name))


def setting_value(say: Language, value: object) -> str:
    if reads_code(say):
        return f"{value:.6g}" if isinstance(value, float) else printable(value)
    if isinstance(value, bool):
        return say("value.yes" if value else "value.no")
    return say.exact(value, 6, grouped=False) if isinstance(value, int | float) else setting_name(say, str(value))
