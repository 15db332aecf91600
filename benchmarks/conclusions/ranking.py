"""Do the intervals of gains, of actual over expected and of users' scorers hold?"""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.conclusions import Claim
from explain import Explainer


def customers(n: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"x": random.normal(size=n), "zone": random.integers(3, size=n)})
    rows["exposure"] = random.uniform(0.2, 1, n)
    rows["leaves"] = random.random(n) < 1 / (1 + np.exp(3 - rows["x"]))
    rows["expected"] = 0.05 * (1 + rows["zone"])
    claims = random.poisson(rows["expected"] * rows["exposure"])
    return rows.assign(rate=claims / rows["exposure"], cost=random.gamma(claims, 1) / rows["exposure"])


@cache
def churn_model() -> DecisionTreeClassifier:
    rows = customers(20_000, 10**6)
    return DecisionTreeClassifier(min_samples_leaf=400).fit(rows[["x"]], rows["leaves"])


def churn(n: int, seed: int) -> Explainer:
    scorers = {"mine": "recall"}
    return Explainer(
        churn_model(), customers(n, seed), "leaves", sample_weight="exposure", threshold=0.1, metrics=scorers
    )


@cache
def in_the_long_run() -> tuple[float, float]:
    ex = Explainer(churn_model(), customers(300_000, 10**6 + 1), "leaves", sample_weight="exposure", threshold=0.1)
    return ex.lift().frame()["gain"][2], ex.performance().metrics["sensitivity"]


def gain_is_covered(seed: int) -> bool:
    top = churn(1000, seed).lift().frame().loc[2]
    return bool(top["gain_low"] <= in_the_long_run()[0] <= top["gain_high"])


def scorer_is_covered(seed: int) -> bool:
    found = churn(1000, seed).performance().intervals["mine"]
    return found.low <= in_the_long_run()[1] <= found.high


def ratio_is_covered(outcome: str, seed: int) -> bool:
    rows = customers(2000, seed)
    flawless = DecisionTreeRegressor().fit(rows[["zone"]], rows["expected"])
    ex = Explainer(flawless, rows, outcome, sample_weight="exposure")
    zone = ex.actual_over_expected("zone").by_column["zone"].iloc[seed % 3]
    return bool(zone["low"] <= 1 <= zone["high"])


CLAIMS = [
    Claim("Gain of the top fifth", "1,000 weighted rows, 7% positive", "coverage", 0.92, gain_is_covered, seeds=200),
    Claim("A user's scorer (recall)", "1,000 weighted rows, 7% positive", "coverage", 0.9, scorer_is_covered, seeds=60),
    Claim(
        "Actual over expected in a group",
        "20 to 60 claims",
        "coverage",
        0.92,
        lambda seed: ratio_is_covered("rate", seed),
        seeds=200,
    ),
    Claim(
        "Actual over expected in a group",
        "their costs",
        "coverage",
        0.92,
        lambda seed: ratio_is_covered("cost", seed),
        seeds=200,
    ),
]
