"""Small data sets and fitted models for the tests of rules, views and counterfactuals."""

import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

from explain.explainer import display
from explain.explanation.binding import Options, bind

HOSTILE = 'the "sky"; DROP TABLE t --'
SKIES = ["clear", "o'cast", 'rain"); --', "雪", "NULL"]
FEATURES = ["hour", "load", "count", HOSTILE]


@cache
def weather(n=600, seed=0):
    """Four features of all kinds, with gaps, and an outcome of each kind."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "hour": random.integers(0, 24, n),
            "load": random.normal(0, 3, n).round(3),
            "count": random.integers(1, 9, n) * 10,
            HOSTILE: pd.Series(random.choice(SKIES, n), dtype=object),
        }
    )
    frame.loc[random.random(n) < 0.1, "load"] = np.nan
    frame.loc[random.random(n) < 0.08, HOSTILE] = np.nan
    signal = 2.0 * frame.hour.between(7, 18) + frame.load.fillna(4) / 2 + frame["count"] / 40
    signal += 2.0 * frame[HOSTILE].isin(SKIES[1:3]) - frame[HOSTILE].isna() + random.normal(0, 0.5, n)
    return frame.assign(
        amount=signal,
        alarm=np.where(signal > 4, "yes", "no"),
        grade=np.array(["c", "a", "b"])[np.digitize(signal, [2.3, 4.2])],
        day=np.arange(n) // 10,
    )


def cyclic(hours):
    angle = 2 * np.pi * np.asarray(hours, dtype=float) / 24
    return np.hstack([np.sin(angle), np.cos(angle)])


def preparation(kind):
    filled = SimpleImputer(strategy="median", add_indicator=True)
    steps = {
        "one-hot": [
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [HOSTILE]),
            (make_pipeline(filled, StandardScaler()), ["hour", "load", "count"]),
        ],
        "ordinal": [
            (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), [HOSTILE]),
            ("passthrough", ["hour", "load", "count"]),
        ],
        "curved": [
            (TargetEncoder(), [HOSTILE]),
            (FunctionTransformer(cyclic), ["hour"]),
            (make_pipeline(SimpleImputer(), KBinsDiscretizer(6, encode="onehot-dense", strategy="uniform")), ["load"]),
            (FunctionTransformer(np.log), ["count"]),
        ],
    }
    return make_column_transformer(*steps[kind])


def piped(kind, estimator, outcome, frame=None):
    frame = weather() if frame is None else frame
    return make_pipeline(preparation(kind), estimator).fit(frame[FEATURES], frame[outcome])


def bound_model(model, X, y=None, **options):
    return bind(model, X, y, Options(n_jobs=1, **options), display)


def from_sqlite(rules, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("rows", database, index=False)
        database.execute('ALTER TABLE rows RENAME TO "my ""rows"""')
        return np.array([row[-1] for row in database.execute(rules.to_sql(table='my "rows"'))])
