"""Shapley values of a `Trees` from their definition, in plain NumPy. Cost doubles with each feature."""

from math import factorial

import numpy as np


def _goes_left(trees, node, values):
    if trees.category_set[node] < 0:
        left = values <= trees.threshold[node]
    else:
        words = trees.category_words[trees.category_set[node]].tolist()
        members = [code for code in range(32 * len(words)) if words[code // 32] >> code % 32 & 1]
        left = np.isin(np.trunc(values), members)
    return np.where(np.isnan(values), trees.missing_left[node], left)


def _worth(trees, inputs, known):
    """Expected outputs (coalitions, rows, outputs) when `known` (coalitions, features) says what is known."""
    total = np.tile(trees.base, (len(known), len(inputs), 1))
    for root, first in zip(trees.starts[:-1], trees.output, strict=True):
        pending = [(root, np.ones(total.shape[:2]))]
        while pending:
            node, chance = pending.pop()
            left, right, column = trees.left[node], trees.right[node], trees.column[node]
            if left < 0:
                total[..., first : first + trees.value.shape[1]] += chance[..., None] * trees.value[node]
                continue
            cover = trees.cover[left] + trees.cover[right]
            share = trees.cover[left] / cover if cover else 0.5
            turn = np.where(known[:, [trees.owner[column]]], _goes_left(trees, node, inputs[:, column]), share)
            pending += [(left, chance * turn), (right, chance * (1 - turn))]
    return total


def _coalitions(n_features):
    """Row `c` holds the bits of `c`."""
    return (np.arange(2**n_features)[:, None] >> np.arange(n_features) & 1).astype(bool)


def _shapley(worth, known):
    n = known.shape[1]
    weights = np.array([factorial(size) * factorial(n - size - 1) / factorial(n) for size in range(n)])
    values = np.empty((worth.shape[1], n, worth.shape[2]))
    for i in range(n):
        without = np.flatnonzero(~known[:, i])
        gain = worth[without + 2**i] - worth[without]
        values[:, i] = np.tensordot(weights[known[without].sum(axis=1)], gain, 1)
    return values


def predict(trees, inputs):
    """Raw outputs, shaped (rows, outputs)."""
    return _worth(trees, inputs, np.ones((1, trees.n_features), bool))[0]


def expected_output(trees):
    """The output when no feature is known, shaped (outputs,)."""
    return _worth(trees, np.zeros((1, len(trees.owner))), np.zeros((1, trees.n_features), bool))[0, 0]


def path_shap(trees, inputs):
    """Path-dependent values, shaped (rows, features, outputs)."""
    known = _coalitions(trees.n_features)
    return _shapley(_worth(trees, inputs, known), known)


def background_shap(trees, inputs, background):
    """Interventional values, shaped (rows, features, outputs)."""
    known = _coalitions(trees.n_features)
    mixed = np.where(known[:, None, None, trees.owner], inputs[:, None], background)
    outputs = predict(trees, mixed.reshape(-1, inputs.shape[1]))
    return _shapley(outputs.reshape(*mixed.shape[:3], len(trees.base)).mean(axis=2), known)


def pair_shap(trees, inputs):
    """Shaped (rows, features, features, outputs): half a pair in each cell, the rest on the diagonal."""
    n = trees.n_features
    known = _coalitions(n)
    worth = _worth(trees, inputs, known)
    weights = np.array([factorial(k) * factorial(n - k - 2) / factorial(n - 1) / 2 for k in range(n - 1)])
    values = np.zeros((len(inputs), n, n, worth.shape[2]))
    for i, j in zip(*np.triu_indices(n, 1), strict=True):
        neither = np.flatnonzero(~known[:, i] & ~known[:, j])
        gain = worth[neither + 2**i + 2**j] - worth[neither + 2**i] - worth[neither + 2**j] + worth[neither]
        values[:, i, j] = values[:, j, i] = np.tensordot(weights[known[neither].sum(axis=1)], gain, 1)
    values[:, range(n), range(n)] = _shapley(worth, known) - values.sum(axis=2)
    return values
