"""Independent truth for the tests of models."""

from functools import cache
from math import comb

import numpy as np
import pandas as pd

from explain import kernels
from explain.models import load_model
from tests import zoo

EXACT = [name for name in zoo.NAMES if name not in zoo.ESTIMATED]


@cache
def loaded(name):
    estimator, X, _ = zoo.case(name)
    return load_model(estimator, X)


def from_trees(model, frame):
    ensemble = model.ensemble
    return ensemble.link(kernels.predict(ensemble.trees, ensemble.encode(frame)))


def tolerance(model, values):
    """A share of the outputs' spread: larger for XGBoost, which adds in float32."""
    return (1e-4 if "XGBoost" in model.versions else 1e-9) * (np.std(values) or 1.0)


def shapley(function, rows, background, features):
    """Interventional Shapley values of a function of frames, from the definition."""
    count, pool = len(features), pd.concat([rows, background], ignore_index=True)
    coalition, row, donor = np.indices((2**count, len(rows), len(background))).reshape(3, -1)
    mixed = {
        name: pool[name].iloc[np.where(coalition >> bit & 1, row, len(rows) + donor)].reset_index(drop=True)
        for bit, name in enumerate(features)
    }
    worth = function(pd.DataFrame(mixed)).reshape(2**count, len(rows), len(background), -1).mean(axis=2)
    values = np.zeros((len(rows), count, worth.shape[-1]))
    for known in range(2**count):
        for bit in range(count):
            if not known >> bit & 1:
                values[:, bit] += (worth[known | 1 << bit] - worth[known]) / count / comb(count - 1, known.bit_count())
    return values
