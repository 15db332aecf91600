"""Leaks, values outside the training range, and drift: planted, and absent."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.conclusions import Claim
from benchmarks.conclusions.real_tables import NAMES, as_numbers, real_table
from explain import Explainer

ROWS, GROUPS, LEAK = "evaluated-on-training-rows", "groups-shared-with-training", "possible-leakage"


def simulated(random, n=2000):
    X = pd.DataFrame(random.normal(size=(n, 4)), columns=list("abcd"))
    X = X.assign(age=random.integers(18, 80, n), plan=random.integers(0, 3, n))
    return X, pd.Series(random.random(n) < expit(X.a + X.b / 2 - 2)).astype(int)


def real(random, names=NAMES[:3], n=2500):
    X, y = real_table(random.choice(names))
    chosen = random.choice(len(X), n, replace=False)
    X = as_numbers(X.iloc[chosen]).reset_index(drop=True)
    return X.astype(dict.fromkeys(X.columns[(X % 1 == 0).all()], int)), y.iloc[chosen].reset_index(drop=True)


def explained(X, y, *, test_size=0.25, change=lambda rows: rows, **options):
    """A tree, judged on a random split. It does not read `customer` or `day`."""
    X, y = X.reset_index(drop=True), pd.Series(np.asarray(y))
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=test_size, random_state=0)
    tree = DecisionTreeClassifier if y.nunique() <= 2 else DecisionTreeRegressor
    model = tree(max_depth=5, random_state=0).fit(X_train.drop(columns=["customer", "day"], errors="ignore"), y_train)
    return Explainer(model, change(X_test), y_test, train=(X_train, y_train), **options)


def copied(random, X, y):
    again = np.r_[np.arange(len(y)), random.choice(np.flatnonzero(y), int((y == 0).sum() - y.sum()))]
    return X.iloc[again].reset_index(drop=True), y.iloc[again].reset_index(drop=True)


def blended(random, X, y):
    """SMOTE, with each column cast back to its type, as imbalanced-learn does."""
    rare, count = X[y == 1].to_numpy(float), int((y == 0).sum() - y.sum())
    near = NearestNeighbors(n_neighbors=5).fit(rare).kneighbors(return_distance=False)
    first = random.integers(len(rare), size=count)
    made = rare[first] + random.random((count, 1)) * (rare[near[first, random.integers(5, size=count)]] - rare[first])
    made = pd.DataFrame(made, columns=X.columns).astype(X.dtypes)
    return pd.concat([X, made], ignore_index=True), pd.Series(np.r_[y, np.ones(count, int)])


def visits(random, X, y, *, keep_id=True):
    """Six records of each of 400 customers, whose measurements vary by a fiftieth of their spread."""
    customer = np.repeat(np.arange(400), 6)
    rows, varied = X.iloc[customer].reset_index(drop=True), X.columns[X.nunique() > 100]
    rows[varied] = rows[varied] + random.normal(0, 0.02, (len(rows), len(varied))) * X[varied].std().to_numpy()
    return rows.assign(customer=customer) if keep_id else rows, y.iloc[customer].reset_index(drop=True)


def filled_later(random, X, y):
    is_filled = (y == 1) & (random.random(len(y)) < random.uniform(0.3, 0.8))
    return X.assign(fee=np.where(is_filled, random.uniform(5, 50, len(y)), random.choice([0, np.nan]))), y


def encoded(random, X, y, *, honestly=False):
    """The smoothed mean outcome of each of a few hundred postcodes."""
    codes = pd.Series(random.integers(random.choice([150, 400, 800]), size=len(y)))
    seen = train_test_split(y, random_state=0)[0] if honestly else y
    totals, prior = seen.groupby(codes).agg(["sum", "count"]), random.choice([0, 1, 10])
    means = (totals["sum"] + prior * seen.mean()) / (totals["count"] + prior)
    return X.assign(postcode=codes.map(means).fillna(seen.mean())), y


def strong(random, X, y):
    return X, pd.Series(random.random(len(y)) < expit(4 * X.a + X.b + 3 * (X.plan == 0) - 3)).astype(int)


def hourly(random):
    rows = pd.DataFrame({"day": np.repeat(range(90), 24), "hour": np.tile(range(24), 90)})
    rows["temp"] = np.repeat(random.normal(size=90), 24)
    rows["hour_sin"] = np.sin(rows.hour / 24 * 2 * np.pi)
    return rows, 10 * rows.hour_sin + rows.temp + random.normal(size=len(rows))


def untouched(random, X, y):
    return X, y


def real_any(random):
    return real(random, NAMES, int(random.choice([400, 2500])))


@cache
def findings(source, plant, seed, mode="split"):
    random = np.random.default_rng(seed)
    X, y = plant(random, *source(random))
    if mode == "out-of-bag":
        forest = RandomForestClassifier(30, max_depth=6, random_state=0)
        ex = Explainer(forest.fit(X.drop(columns="customer", errors="ignore"), y), X, y)
    else:
        changes = {"shifted": lambda rows: rows.assign(a=rows.a + 0.5), "wider": lambda rows: rows.assign(a=rows.a * 2)}
        options = {"change": changes[mode]} if mode in changes else {"groups": "customer"} if mode == "named" else {}
        ex = explained(X, y, **options)
    return [(finding.code, finding.severity) for finding in ex.checks()]


def said(codes, source, plant=untouched, mode="split", severities=("warning", "serious")):
    return lambda seed: any(c in codes and s in severities for c, s in findings(source, plant, seed, mode))


anonymous, honestly_encoded = partial(visits, keep_id=False), partial(encoded, honestly=True)
ANY_LEAK, RANGE, DRIFT = (ROWS, GROUPS, LEAK), ["outside-training-range"], ["drift"]
_PLANTED = [
    (ROWS, "Rare class copied before the split", copied, "split"),
    (ROWS, "SMOTE before the split", blended, "split"),
    (ROWS, "Out of bag, rare class copied", copied, "out-of-bag"),
    (GROUPS, "Customers on both sides, `groups` named", visits, "named"),
    (GROUPS, "The same, with only an unused column", visits, "split"),
    (GROUPS, "The same, with no identifier", anonymous, "split"),
    (GROUPS, "Out of bag, customers with no identifier", anonymous, "out-of-bag"),
    (LEAK, "A fee filled in for 30 to 80% of events", filled_later, "split"),
    (LEAK, "Target encoding fitted on all rows", encoded, "split"),
]
_HONEST = [
    ("Honest split, simulated", simulated, untouched),
    ("Honest split, real tables", real_any, untouched),
    ("Target encoding fitted on training rows", simulated, honestly_encoded),
    ("An honestly strong feature", simulated, strong),
]


def either(random):
    return simulated(random) if random.random() < 0.25 else real(random)


def claims(source, seeds=40):
    """The planted leaks, on tables from `source`."""
    return [
        Claim(f"`{code}`", scenario, "power", 0.9, said([code], source, plant, mode), seeds)
        for code, scenario, plant, mode in _PLANTED
    ]


CLAIMS = [
    *claims(either),
    *(
        Claim("Any leak, as a warning or worse", name, "false alarm", 0.02, said(ANY_LEAK, *how))
        for name, *how in _HONEST
    ),
    Claim(
        "Any leak, as serious",
        "A daily cycle, hours split at random",
        "false alarm",
        0.02,
        said(ANY_LEAK, hourly, severities=["serious"]),
        50,
    ),
    Claim("`outside-training-range`", "Honest split, real tables", "false alarm", 0.02, said(RANGE, real_any)),
    Claim(
        "`outside-training-range`",
        "One feature's spread doubles",
        "power",
        0.9,
        said(RANGE, simulated, mode="wider"),
        40,
    ),
    Claim("`drift`", "Honest split, real tables", "false alarm", 0.02, said(DRIFT, real_any)),
    Claim("`drift`", "One feature moves by half its spread", "power", 0.9, said(DRIFT, simulated, mode="shifted"), 40),
    Claim(
        "`importance-disagrees`, a note",
        "Honest split, simulated",
        "false alarm",
        None,
        said(["importance-disagrees"], simulated, severities=["note"]),
    ),
    Claim(
        "`related-features`, a note",
        "Independent features",
        "false alarm",
        None,
        said(["related-features"], simulated, severities=["note"]),
    ),
]
