"""The models and rows that are timed. Libraries are imported late, since not every environment has them all."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reports import bikeshare_data

TRAINING_ROWS = 5000
TEST_ROWS = 2000


@dataclass(frozen=True)
class Case:
    """A fitted model with its training and test rows."""

    model: Any
    X_train: pd.DataFrame
    y_train: pd.Series
    X: pd.DataFrame
    y: pd.Series

    def save(self, path: Path) -> None:
        path.write_bytes(pickle.dumps(self))

    @staticmethod
    def load(path: Path) -> "Case":
        return pickle.loads(path.read_bytes())


@dataclass(frozen=True)
class Shape:
    description: str
    library: str
    fit: Callable[[], Case]
    n_features: int


def synthetic(n_rows: int, n_features: int, seed: int = 0) -> pd.DataFrame:
    """Normal features that single precision holds exactly, so that no peer's cast changes a path."""
    values = np.random.default_rng(seed).standard_normal((n_rows, n_features), np.float32)
    return pd.DataFrame(values, dtype=float).add_prefix("x")


def fitted_case(
    model: Any,
    n_features: int,
    *,
    n_classes: int = 0,
    spoil: Callable[..., Any] | None = None,
    sizes: tuple[int, int] = (TRAINING_ROWS, TEST_ROWS),
) -> Case:
    X = synthetic(sum(sizes), n_features)
    noise = np.random.default_rng(1).normal(scale=0.5, size=len(X))
    y = X @ np.arange(1, n_features + 1) ** -0.7 + X["x0"] * X["x1"] + np.sin(2 * X["x2"]) + noise
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    X = X if spoil is None else spoil(X)
    train, test = slice(sizes[0]), slice(sizes[0], None)
    return Case(model.fit(X[train], y[train]), X[train], y[train], X[test], y[test])


def _bikeshare(model: Any) -> Case:
    train, validation, test = bikeshare_data.split(bikeshare_data.load())
    train = pd.concat([train, validation])
    X_train, X = (part[bikeshare_data.FEATURES].astype("float32").astype(float) for part in (train, test))
    return Case(model.fit(X_train, train["high"]), X_train, train["high"], X, test["high"])


def _bikeshare_forest() -> Case:
    from sklearn.ensemble import RandomForestClassifier

    return _bikeshare(RandomForestClassifier(500, min_samples_leaf=5, max_features=6, random_state=0))


def _bikeshare_boosting() -> Case:
    from sklearn.ensemble import GradientBoostingClassifier

    settings = {"max_leaf_nodes": 4, "learning_rate": 0.08, "subsample": 0.7, "min_samples_leaf": 20}
    return _bikeshare(GradientBoostingClassifier(n_estimators=500, random_state=0, **settings))


def _xgboost(n_trees: int, depth: int) -> Any:
    from xgboost import XGBRegressor

    return XGBRegressor(n_estimators=n_trees, max_depth=depth, learning_rate=0.1, n_jobs=1)


def _full_forest() -> Case:
    from sklearn.ensemble import RandomForestRegressor

    return fitted_case(RandomForestRegressor(10, max_features=0.33, random_state=0), 30)


def _multiclass() -> Case:
    from lightgbm import LGBMClassifier

    return fitted_case(LGBMClassifier(n_estimators=60, n_jobs=1, verbose=-1), 30, n_classes=5)


def _wide() -> Case:
    from lightgbm import LGBMRegressor

    return fitted_case(LGBMRegressor(n_estimators=200, colsample_bytree=0.3, n_jobs=1, verbose=-1), 500)


def _pipeline() -> Case:
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    sizes = {"x0": 12, "x2": 6, "x3": 4, "x5": 20}

    def with_words(X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: "kind " + pd.qcut(X[name], n, labels=False).astype(str) for name, n in sizes.items()})

    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), list(sizes)), remainder="passthrough")
    return fitted_case(make_pipeline(encoder.set_output(transform="pandas"), _xgboost(200, 6)), 8, spoil=with_words)


def _extra_trees() -> Case:
    from sklearn.ensemble import ExtraTreesClassifier

    return fitted_case(ExtraTreesClassifier(30, max_depth=10, random_state=0), 12, n_classes=3)


def _missing_values() -> Case:
    from sklearn.ensemble import HistGradientBoostingClassifier

    model = HistGradientBoostingClassifier(max_iter=120, max_leaf_nodes=63, random_state=0)
    return fitted_case(model, 60, n_classes=2, spoil=lambda X: X.mask(synthetic(*X.shape, seed=2) > 1.28))


def _catboost() -> Case:
    from catboost import CatBoostRegressor

    return fitted_case(CatBoostRegressor(200, depth=6, thread_count=1, verbose=0, allow_writing_files=False), 20)


def _categories() -> Case:
    from lightgbm import LGBMClassifier

    def with_categories(X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: pd.qcut(X[name], 15, labels=False).astype(float) for name in ("x1", "x3", "x4")})

    model = LGBMClassifier(n_estimators=150, num_leaves=40, categorical_column=[1, 3, 4], n_jobs=1, verbose=-1)
    return fitted_case(model, 16, n_classes=2, spoil=with_categories)


def _scaled_forest() -> Case:
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    forest = RandomForestRegressor(60, max_depth=9, max_features=0.5, random_state=0)
    return fitted_case(make_pipeline(SimpleImputer(), StandardScaler(), forest).set_output(transform="pandas"), 15)


SHAPES = {
    "bike-forest": Shape("Bikeshare, random forest, 500 trees", "scikit-learn", _bikeshare_forest, 8),
    "bike-boosting": Shape("Bikeshare, 500 boosted trees of 3 splits", "scikit-learn", _bikeshare_boosting, 8),
    "depth-3": Shape("300 boosted trees of depth 3", "XGBoost", lambda: fitted_case(_xgboost(300, 3), 8), 8),
    "depth-6": Shape("100 boosted trees of depth 6", "XGBoost", lambda: fitted_case(_xgboost(100, 6), 30), 30),
    "depth-8": Shape("100 boosted trees of depth 8", "XGBoost", lambda: fitted_case(_xgboost(100, 8), 30), 30),
    "full-forest": Shape("10 fully grown trees", "scikit-learn", _full_forest, 30),
    "multiclass": Shape("5 classes, 60 rounds of 31 leaves", "LightGBM", _multiclass, 30),
    "wide": Shape("200 boosted trees of 31 leaves", "LightGBM", _wide, 500),
    "pipeline": Shape("4 columns one-hot encoded as 42, 200 trees of depth 6", "XGBoost", _pipeline, 8),
    "extra-trees": Shape("3 classes, 30 extra trees of depth 10", "scikit-learn", _extra_trees, 12),
    "catboost": Shape("200 symmetric trees of depth 6", "CatBoost", _catboost, 20),
    "missing": Shape("10% missing, 120 histogram trees of 63 leaves", "scikit-learn", _missing_values, 60),
    "categories": Shape("3 native categories, 150 trees of 40 leaves", "LightGBM", _categories, 16),
    "scaled-forest": Shape("Imputer, scaler and 60 trees of depth 9", "scikit-learn", _scaled_forest, 15),
}
HELD_OUT = ("missing", "categories", "scaled-forest")
"""Reported, but never used in tuning."""
