"""Direct forms of the kernels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain.arrays import Flags, Floats, Ints
from explain.kernels.compiled import kernel
from explain.kernels.trees import LEAF, Trees


def goes_left(trees: Trees, nodes: ArrayLike, values: ArrayLike) -> Flags:
    """Whether each node sends the matching input value to its left child."""
    nodes, values = np.broadcast_arrays(np.asarray(nodes, np.intp), np.asarray(values, np.float64))
    left = np.array(values <= trees.threshold[nodes])
    sets = trees.category_set[nodes]
    left[sets >= 0] = False
    coded = (sets >= 0) & (values > -1) & (values < 32 * trees.category_words.shape[1])
    codes = values[coded].astype(np.intp)
    left[coded] = trees.category_words[sets[coded], codes // 32] >> (codes % 32) & 1
    return np.where(np.isnan(values), trees.missing_left[nodes], left)


@kernel
def _step(t: Trees, node: int, value: float) -> int:
    if np.isnan(value):
        left = t.missing_left[node]
    elif t.category_set[node] < 0:
        left = value <= t.threshold[node]
    elif -1 < value < 32 * t.category_words.shape[1]:
        left = (t.category_words[t.category_set[node], int(value) // 32] >> (int(value) % 32)) & 1 == 1
    else:
        left = False
    return int(t.left[node] if left else t.right[node])


@kernel
def _leaves(t: Trees, inputs: Floats, out: Ints) -> None:
    for tree in range(len(t.output)):
        for row in range(len(inputs)):
            node = np.int64(t.starts[tree])
            while t.left[node] != LEAF:
                node = np.int64(_step(t, int(node), inputs[row, t.column[node]]))
            out[tree, row] = node


def leaves(trees: Trees, inputs: Floats, *, n_jobs: int = 1) -> NDArray[np.int32]:
    """The node at which each row ends in each tree, shaped (rows, trees)."""
    out = np.empty((len(trees.output), len(inputs)), np.int32)
    _leaves(trees, np.array(inputs, np.float64, order="C"), out)
    return out.T


def predict(trees: Trees, inputs: Floats, *, uses: Flags | None = None, n_jobs: int = 1) -> Floats:
    """The raw output for each row, shaped (rows, outputs)."""
    out = np.zeros((len(inputs), len(trees.base)))
    for tree, (first, nodes) in enumerate(zip(trees.output, leaves(trees, inputs).T, strict=True)):
        values = trees.value[nodes]
        out[:, first : first + values.shape[1]] += values if uses is None else values * uses[tree, :, None]
    if uses is not None:
        counts = uses.sum(axis=0)[:, None]
        out *= len(uses) / np.where(counts > 0, counts, np.nan)
    return out + trees.base


@kernel
def _share(t: Trees, node: int, child: int) -> float:
    total = t.cover[t.left[node]] + t.cover[t.right[node]]
    return float(t.cover[child] / total) if total > 0 else 0.5


@kernel
def _means(t: Trees, out: Floats) -> None:
    for node in range(len(t.left) - 1, -1, -1):
        a, b = t.left[node], t.right[node]
        if a != LEAF:
            for w in range(out.shape[1]):
                out[node, w] = _share(t, node, a) * out[a, w] + _share(t, node, b) * out[b, w]


def node_means(trees: Trees) -> Floats:
    """The cover-weighted mean of the leaves below each node, shaped (nodes, width)."""
    out = trees.value.copy()
    _means(trees, out)
    return out


def expected_output(trees: Trees) -> Floats:
    """The cover-weighted mean of the raw output, shaped (outputs,)."""
    out = trees.base.copy()
    columns = trees.output[:, None] + np.arange(trees.value.shape[1])
    np.add.at(out, columns, node_means(trees)[trees.starts[:-1]])
    return out


def what_if(
    trees: Trees,
    inputs: Floats,
    donors: Floats,
    features: ArrayLike,
    picks: Ints,
    *,
    uses: Flags | None = None,
    n_jobs: int = 1,
) -> Floats:
    """Raw outputs with one feature at a time taken from donors, shaped (features, rows, picks, outputs)."""
    out = np.empty((len(picks), len(inputs), picks.shape[2], len(trees.base)))
    for f, feature in enumerate(np.asarray(features)):
        for j in range(picks.shape[2]):
            changed = np.where(trees.owner == feature, donors[picks[f, :, j]], inputs)
            out[f, :, j] = predict(trees, changed, uses=uses)
    return out


@kernel
def _shap(t: Trees, inputs: Floats, other: Floats, at: Floats, weight: Floats, out: Floats) -> None:
    parent = np.full(len(t.left), -1)
    for node in range(len(t.left)):
        if t.left[node] != LEAF:
            parent[t.left[node]] = parent[t.right[node]] = node
    slot = np.full(t.n_features, -1)
    owners = np.zeros(t.n_features, np.int64)
    r, s = np.ones(t.n_features), np.ones(t.n_features)
    for tree in range(len(t.output)):
        for leaf in range(t.starts[tree], t.starts[tree + 1]):
            for row in range(len(inputs) if t.left[leaf] == LEAF else 0):
                count, child = 0, leaf
                while parent[child] >= 0:
                    node = parent[child]
                    column = t.column[node]
                    if slot[t.owner[column]] < 0:
                        slot[t.owner[column]], owners[count] = count, t.owner[column]
                        r[count] = s[count] = 1.0
                        count += 1
                    i = slot[t.owner[column]]
                    s[i] *= _step(t, node, inputs[row, column]) == child
                    if len(other):
                        r[i] *= _step(t, node, other[column]) == child
                    else:
                        r[i] *= _share(t, node, child)
                    child = node
                for i in range(count):
                    slot[owners[i]] = -1
                for q in range(len(at)):
                    product = weight[q]
                    for i in range(count):
                        product *= s[i] * at[q] + r[i] * (1 - at[q])
                    for i in range(count if product else 0):
                        first = product * (s[i] - r[i]) / (s[i] * at[q] + r[i] * (1 - at[q]))
                        for w in range(t.value.shape[1]):
                            o, credit = t.output[tree] + w, first * t.value[leaf, w]
                            out[row, owners[i], min(owners[i], out.shape[2] - 1), o] += credit
                            for j in range(count if out.shape[2] > 1 else 0):
                                half = credit * (s[j] - r[j]) / (s[j] * at[q] + r[j] * (1 - at[q])) / 2
                                out[row, owners[i], owners[j], o] += half
                                out[row, owners[i], owners[i], o] -= half


def _values(trees: Trees, inputs: Floats, other: Floats, partners: int) -> Floats:
    at, weight = np.polynomial.legendre.leggauss(trees.n_features // 2 + 1)
    out = np.zeros((len(inputs), trees.n_features, partners, len(trees.base)))
    _shap(trees, np.array(inputs, order="C"), np.array(other), (at + 1) / 2, weight / 2, out)
    return out


def path_shap(trees: Trees, inputs: Floats, *, n_jobs: int = 1) -> Floats:
    """Path-dependent SHAP values, shaped (rows, features, outputs)."""
    return _values(trees, inputs, np.empty(0), 1)[:, :, 0]


def background_shap(trees: Trees, inputs: Floats, background: Floats, *, n_jobs: int = 1) -> Floats:
    """Interventional SHAP values, shaped (rows, features, outputs)."""
    return np.asarray(sum(_values(trees, inputs, row, 1)[:, :, 0] for row in background)) / len(background)


def pair_shap(trees: Trees, inputs: Floats, *, n_jobs: int = 1) -> Floats:
    """SHAP interaction values, shaped (rows, features, features, outputs)."""
    return _values(trees, inputs, np.empty(0), trees.n_features)


def pair_strength(trees: Trees, inputs: Floats, *, n_jobs: int = 1) -> Floats:
    """The mean absolute interaction of each pair, shaped (features, features, outputs)."""
    return np.asarray(
        np.abs(pair_shap(trees, inputs)).mean(axis=0) * (1 - np.eye(trees.n_features))[..., None]
    )
