import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

INPUTS = ["temp", "hour", "weather"]


@pytest.fixture(scope="package")
def rides():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "code": [f"{number:04}" for number in range(300)],
            "temp": rng.normal(15, 8, 300).round(2),
            "hour": rng.integers(0, 24, 300),
            "weather": rng.choice(["clear", "rain", "=snow"], 300).tolist(),
        }
    )
    demand = frame["temp"] + 12 * frame["hour"].between(16, 19) - 9 * (frame["weather"] != "clear")
    return frame.assign(high=(demand + rng.normal(size=300) > 14).astype(int))


@pytest.fixture(scope="package")
def fit(rides):
    def fitted(estimator, y):
        encode = make_column_transformer((OneHotEncoder(), ["weather"]), remainder="passthrough")
        return make_pipeline(encode, estimator).fit(rides[INPUTS], y)

    return fitted


@pytest.fixture(scope="package")
def boosting(fit, rides):
    return fit(GradientBoostingClassifier(n_estimators=15, random_state=0), rides["high"])
