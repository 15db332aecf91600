"""Seeded data and models with known structure."""

import io
import re
from functools import cache
from html import unescape

import numpy as np
import pandas as pd
from pypdf import PdfReader
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestClassifier

from explain import Explainer
from explain.inputs.tables import open_table

FEATURES = ["hour", "load", "price", "noise"]


def shop(n_days=80, seed=0, first_day=0):
    """Hourly rows. Demand has an evening peak that grows with `load`, and falls with `price`."""
    random = np.random.default_rng(seed)
    n = 24 * n_days
    rows = pd.DataFrame(
        {
            "day": first_day + np.arange(n) // 24,
            "hour": np.arange(n) % 24,
            "load": random.normal(size=n),
            "price": random.uniform(0, 10, n).round(1),
            "noise": random.normal(size=n),
        },
        index=24 * first_day + np.arange(n),
    )
    evening = rows["hour"].between(16, 20)
    signal = 2.2 * evening + (0.9 + 0.9 * evening) * rows["load"] - 0.35 * rows["price"] + 0.6
    rows["busy"] = (random.random(n) < 1 / (1 + np.exp(-signal))).astype(int)
    rows["sales"] = 50 + 10 * signal + random.normal(0, 6, n)
    rows["level"] = pd.cut(rows["sales"], [-np.inf, 35, 52, np.inf], labels=["low", "mid", "high"]).astype(str)
    return rows


@cache
def splits():
    """Training, validation and test days."""
    return shop(120, 1), shop(40, 2, 120), shop(50, 3, 160)


@cache
def fitted(kind):
    train = splits()[0]
    model, target = {
        "boosting": (GradientBoostingClassifier(n_estimators=60, random_state=0), "busy"),
        "forest": (RandomForestClassifier(30, min_samples_leaf=15, max_features=2, random_state=0), "busy"),
        "regression": (HistGradientBoostingRegressor(max_iter=50, max_depth=3, random_state=0), "sales"),
        "multiclass": (RandomForestClassifier(20, min_samples_leaf=10, max_features=2, random_state=0), "level"),
    }[kind]
    return model.fit(train[FEATURES], train[target]), target


def explainer(kind="boosting", **options):
    (train, _, test), (model, target) = splits(), fitted(kind)
    return Explainer(model, test, test[target], **{"train": (train, train[target]), **options})


def visible_text(html):
    """What a reader sees of a page, the words in its figures included."""
    return unescape(re.sub(r"<style.*?</style>|<.*?>", " ", html, flags=re.S))


def pdf_pages(content):
    """Each page's text, on one line."""
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(content)).pages]


def read_table(path, schema, **options):
    return open_table(path, schema, **options).read()
