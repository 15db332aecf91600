"""Intervals, calibration, and comparisons between models."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.conclusions import Claim
from benchmarks.conclusions.real_tables import as_numbers, real_table
from explain import Explainer, compare
from explain.checks.calibration import miscalibrated
from explain.evaluation.calibration import calibration

_LEVELS = pd.DataFrame({"level": range(40)})
_MEANS = np.exp(np.linspace(-1, 1, 40))
_CHANCES = expit(np.linspace(-4.5, 0.5, 40))
_HOURS = pd.DataFrame({"hour": range(24)})

_NOISES = {
    # Factors with a mean of 1, and their variance.
    "lognormal": (lambda random, n: random.lognormal(-1.125, 1.5, n), np.exp(2.25) - 1),
    "claims": (
        lambda random, n: 10 * (random.random(n) < 0.1) * random.lognormal(-0.845, 1.3, n),
        10 * np.exp(1.69) - 1,
    ),
}


@cache
def _regressor(factor=1.0):
    return DecisionTreeRegressor().fit(_LEVELS, factor * _MEANS)


@cache
def _classifier():
    """Its probabilities are exactly `_CHANCES`."""
    both = pd.concat([_LEVELS, _LEVELS])
    return DecisionTreeClassifier().fit(both, np.repeat([1, 0], 40), sample_weight=np.r_[_CHANCES, 1 - _CHANCES])


def amounts(seed, noise, n, factor=1.0):
    random = np.random.default_rng(seed)
    level = random.integers(40, size=n)
    y = _MEANS[level] * _NOISES[noise][0](random, n)
    return Explainer(_regressor(factor), pd.DataFrame({"level": level}), y)


def events(seed, n):
    random = np.random.default_rng(seed)
    level = random.integers(40, size=n)
    return Explainer(_classifier(), pd.DataFrame({"level": level}), random.random(n) < _CHANCES[level], threshold=0.07)


def _holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def covers_with_few_cases(metric, seed):
    truth = {
        "sensitivity": np.average(_CHANCES >= 0.07, weights=_CHANCES),
        "auc": roc_auc_score(np.repeat([1, 0], 40), np.tile(_CHANCES, 2), sample_weight=np.r_[_CHANCES, 1 - _CHANCES]),
    }
    return _holds(events(seed, 60).performance().intervals[metric], truth[metric])


def covers_heavy_tails(metric, noise, seed):
    squared = _NOISES[noise][1] * np.mean(_MEANS**2)
    truth = {"rmse": np.sqrt(squared), "r2": _MEANS.var() / (_MEANS.var() + squared)}
    return _holds(amounts(seed, noise, 1000).performance().intervals[metric], truth[metric])


def equal_models(seed, days, lasting, head_start=0.0):
    """One predicts 1 too little and one 1 too much, while the level wanders around `head_start`."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"day": np.repeat(range(100, 100 + days), 24), "hour": np.tile(range(24), days)})
    level = lfilter([1], [1, -lasting], random.normal(size=days + 50))[50:]
    y = rows["hour"] + head_start + level.repeat(24) + random.normal(size=len(rows))
    models = {str(shift): DecisionTreeRegressor().fit(_HOURS, _HOURS["hour"] + shift) for shift in (-1, 1)}
    return compare({name: Explainer(model, rows, y) for name, model in models.items()})


def is_called_off(explainer):
    """By the calibration figure's title, which the check never goes beyond."""
    return calibration(explainer.performance().predictions).verdict in ("high", "low", "uneven")


def is_warned_of(explainer):
    return list(miscalibrated(explainer.performance().predictions))


@cache
def _on_real_columns(name):
    X, y = real_table(name)
    kind = HistGradientBoostingClassifier if y.nunique() == 2 else HistGradientBoostingRegressor
    X = as_numbers(X).iloc[:, :12]
    return kind(max_iter=20, max_depth=3, random_state=0).fit(X, y), X


def simulated(name, seed, n):
    """Real rows, with outcomes drawn from the model's own predictions."""
    (model, X), random = _on_real_columns(name), np.random.default_rng(seed)
    rows = X.iloc[random.integers(len(X), size=n)].reset_index(drop=True)
    if isinstance(model, HistGradientBoostingClassifier):
        return Explainer(model, rows, (random.random(n) < model.predict_proba(rows)[:, 1]) * 1)
    return Explainer(model, rows, model.predict(rows) * _NOISES["lognormal"][0](random, n))


def covers_real(name, metric, n, seed):
    model, X = _on_real_columns(name)
    if metric == "auc":
        p = model.predict_proba(X)[:, 1]
        truth = roc_auc_score(np.repeat([1, 0], len(p)), np.tile(p, 2), sample_weight=np.r_[p, 1 - p])
    else:
        truth = np.sqrt(_NOISES["lognormal"][1] * np.mean(model.predict(X) ** 2))
    return _holds(simulated(name, seed, n).performance().intervals[metric], truth)


@cache
def _retrained(harm):
    """Two models that are off by 0.3 in opposite directions; the second is off by `harm` more in one region."""
    grid = pd.DataFrame({"level": np.repeat(range(40), 10), "region": np.tile(range(10), 40)})
    shifts = -0.3, 0.3 + harm * (grid["region"] == 9)
    return [DecisionTreeRegressor().fit(grid, _MEANS[grid["level"]] + shift) for shift in shifts]


def retraining(seed, harm, margin=None):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"level": random.integers(40, size=3000), "region": random.integers(10, size=3000)})
    rows["team"] = random.choice(list("ABCDE"), 3000)
    y = _MEANS[rows["level"]] + random.standard_t(5, 3000)
    old, new = (Explainer(model, rows, y) for model in _retrained(harm))
    return compare({"old": old, "new": new}, margin=margin).changes(columns=["team"])


def _coverage(sentence: str, scenario: str, happens: Callable[[int], object]) -> Claim:
    return Claim(f"95% interval of {sentence}", scenario, "coverage", 0.92, happens, 200)


def _sound(scenario: str, make: Callable[[int], Explainer]) -> Claim:
    return Claim("Predictions run high or low", scenario, "false alarm", 0.01, lambda s: is_called_off(make(s)), 300)


_WINS, _WORSE = "One model is better", "The new model is worse in a segment"
CLAIMS = [
    _coverage("sensitivity", "A dozen positives", partial(covers_with_few_cases, "sensitivity")),
    _coverage("AUC", "A dozen positives", partial(covers_with_few_cases, "auc")),
    _coverage("AUC", "credit_data, 50 rows, simulated outcomes", partial(covers_real, "credit_data", "auc", 50)),
    _coverage("RMSE", "Lognormal errors", partial(covers_heavy_tails, "rmse", "lognormal")),
    _coverage("RMSE", "Insurance claims", partial(covers_heavy_tails, "rmse", "claims")),
    _coverage("RMSE", "ames, simulated lognormal errors", partial(covers_real, "ames", "rmse", 1000)),
    _coverage("R²", "Lognormal errors", partial(covers_heavy_tails, "r2", "lognormal")),
    Claim(
        _WINS,
        "Equal; 180 days, errors correlate 0.7",
        "false alarm",
        0.08,
        lambda s: equal_models(s, 180, 0.7).winner,
        200,
    ),
    Claim(
        _WINS,
        "Equal; 73 days, errors correlate 0.5",
        "false alarm",
        0.08,
        lambda s: equal_models(s, 73, 0.5).winner,
        200,
    ),
    Claim(
        _WINS,
        "A third less error; 73 days, errors correlate 0.5",
        "power",
        None,
        lambda s: equal_models(s, 73, 0.5, 1).winner,
    ),
    _sound("Flawless classifier, 1,000 rows", partial(events, n=1000)),
    _sound("Flawless on insurance claims, 3,000 rows", partial(amounts, noise="claims", n=3000)),
    _sound("wa_churn, simulated outcomes", partial(simulated, "wa_churn", n=2000)),
    Claim(
        "`miscalibrated`",
        "Predicts 30% of claims, 3,000 rows",
        "power",
        0.9,
        lambda s: is_warned_of(amounts(s, "claims", 3000, 0.3)),
    ),
    Claim(_WORSE, "Equally good everywhere", "false alarm", 0.05, lambda s: retraining(s, 0).worse),
    Claim(_WORSE, "A third more error on a tenth of 3,000 rows", "power", 0.9, lambda s: retraining(s, 0.9).worse),
    Claim(
        "Not worse by more than 2%",
        "Equally good, 3,000 rows",
        "power",
        None,
        lambda s: retraining(s, 0, 0.02).margin_verdict == "within",
    ),
    Claim(
        "Not worse by more than 2%",
        "3.8% worse, 3,000 rows",
        "false alarm",
        0.025,
        lambda s: retraining(s, 0.9, 0.02).margin_verdict == "within",
    ),
]
