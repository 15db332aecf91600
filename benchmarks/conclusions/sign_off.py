"""Gaps between protected groups, and requirements."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.conclusions import Claim
from benchmarks.conclusions.real_tables import as_numbers, real_table
from explain import Explainer

_CHANCES = np.arange(1, 20, 2) / 20
_TRUE_SENSITIVITY = _CHANCES[5:].sum() / _CHANCES.sum()
_SHARES = [0.5, 0.3, 0.1, 0.06, 0.03, 0.01]


@cache
def _model(is_classifier: bool) -> Any:
    """It gives the chance that `level` stands for."""
    X = pd.DataFrame({"level": np.tile(np.arange(10), 2)})
    if is_classifier:
        return DecisionTreeClassifier().fit(X, np.repeat([1, 0], 10), np.append(_CHANCES, 1 - _CHANCES))
    return DecisionTreeRegressor().fit(X, np.tile(_CHANCES, 2))


def _people(seed: int, n: int = 3000, *, lift: int = 0, bias: float = 0) -> pd.DataFrame:
    """The model is flawless and the groups alike, but for what is planted in band 2, a tenth of the rows."""
    random = np.random.default_rng(seed)
    band = random.choice(len(_SHARES), n, p=_SHARES)
    level = np.minimum(random.integers(10, size=n) + lift * (band == 2), 9)
    y = random.random(n) < _CHANCES[level] + bias * (band == 2)
    amount = _CHANCES[level] * random.lognormal(-0.5, 1, n)
    return pd.DataFrame({"level": level, "band": band, "sex": random.integers(2, size=n), "y": 1 * y, "amount": amount})


def _is_unequal(model: Any, rows: pd.DataFrame, y: Any, **options: Any) -> bool:
    return bool(Explainer(model, rows, y, protected=["sex", "band"], **options).fairness().gaps()["unequal"].any())


def _simulated(seed: int, **planted: Any) -> bool:
    return _is_unequal(_model(True), _people(seed, **planted), "y")


def _repeated(seed: int) -> bool:
    rows = _people(seed, 400).rename_axis("person").reset_index()
    rows = rows.loc[rows.index.repeat(5)].reset_index(drop=True)
    weight = np.random.default_rng([seed, 1]).lognormal(size=len(rows))
    return _is_unequal(_model(True), rows, "y", groups="person", sample_weight=weight)


@cache
def _credit() -> tuple[Any, pd.DataFrame, Any]:
    X, y = real_table("credit_data")
    X = as_numbers(X)
    return DecisionTreeClassifier(min_samples_leaf=40, random_state=0).fit(X[::2], y[::2]), X[1::2], y[1::2]


def _on_credit(seed: int) -> bool:
    model, X, y = _credit()
    groups = _people(seed, len(X))
    return _is_unequal(model, X.assign(sex=groups["sex"].to_numpy(), band=groups["band"].to_numpy()), y)


def _is_met(margin: float) -> Callable[[int], bool]:
    require = {"sensitivity": f">= {_TRUE_SENSITIVITY - margin}"}
    return lambda seed: Explainer(_model(True), _people(seed, 1000), "y", require=require).requirements().are_met


_GAP, _MET = "A clear gap between groups", "A requirement is met"
CLAIMS = [
    Claim(_GAP, "groups alike, 2 and 6 of them, 3,000 rows", "false alarm", 0.05, _simulated, 200),
    Claim(_GAP, "groups alike, 400 people 5 times, weighted", "false alarm", 0.05, _repeated, 200),
    Claim(
        _GAP,
        "groups alike, lognormal amounts",
        "false alarm",
        0.05,
        lambda seed: _is_unequal(_model(False), _people(seed), "amount"),
        200,
    ),
    Claim(_GAP, "random groups on credit_data", "false alarm", 0.05, _on_credit),
    Claim(_GAP, "a tenth of 3,000 rows flagged 20 points more often", "power", 0.9, partial(_simulated, lift=2)),
    Claim(_GAP, "a tenth of 3,000 rows flagged 10 points more often", "power", None, partial(_simulated, lift=1)),
    Claim(_GAP, "a tenth of 3,000 rows 20 points riskier than predicted", "power", 0.9, partial(_simulated, bias=0.2)),
    Claim(_MET, "true sensitivity just under the limit, 1,000 rows", "false alarm", 0.05, _is_met(-1e-4), 200),
    Claim(_MET, "true sensitivity 7 points over the limit, 1,000 rows", "power", 0.9, _is_met(0.07)),
]
