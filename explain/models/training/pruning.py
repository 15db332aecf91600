"""The cost-complexity table of one scikit-learn tree."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.inputs.frames import is_sparse
from explain.kernels.threads import map_blocks
from explain.models.calling.caller import Caller
from explain.models.model import Model
from explain.models.parts import parts_of
from explain.models.pipelines.pipeline import Pipeline
from explain.models.pipelines.probing import select_rows
from explain.models.readers.base import REFUSALS, is_a
from explain.models.readers.sklearn_trees import is_tree
from explain.models.wrappers.single import TransformedTarget, layers

_MOST_CELLS_FOR_TEN_FOLDS = 300_000
MOST_CELLS = 3_000_000
_MOST_PREPARED_CELLS = 50_000_000
_CELLS_PER_STORED = 50
_MOST_AT_ONCE = 4
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class PruningTable:
    """The tree's best subtree of each size, from the root alone to the whole tree.

    Attributes
    ----------
    alpha, cp : array
        The least `ccp_alpha` that prunes to this subtree, and that over the root's impurity.
    splits : array
    relative_error : array
        The leaves' impurity over the root's.
    cv_error, cv_std_error : array
        Held-out error over that of a constant prediction, and its standard error. The error is squared (for
        classes, the Brier score), or absolute for a tree grown on absolute error.
    one_standard_error : int
        The row of the smallest subtree within one standard error of the best.
    own : int
        The row of the user's tree.
    """

    alpha: Floats
    cp: Floats
    splits: Ints
    relative_error: Floats
    cv_error: Floats
    cv_std_error: Floats
    one_standard_error: int
    own: int


def pruning_table(
    model: Model, frame: pd.DataFrame, y: Any, *, groups: Any = None, random_state: int = 0, n_jobs: int = 1
) -> PruningTable | None:
    """Cross-validate every way to prune the tree, on clones.

    Parameters
    ----------
    frame, y
        The training rows and their outcomes, as the model was given them. Rows without one are left out.
    groups : array, optional
        A label for each row. Rows of one group stay in one fold, and count as one draw in the standard error.

    Returns
    -------
    PruningTable or None
        None for any model but one tree that splits; after resampling, a transformed target, or a step that holds
        a booster or a search; for a single group; and for more than `MOST_CELLS` rows times features, or 50
        million after a pipeline, where refitting would take minutes.
    """
    path = layers(model.caller.reader)
    tree = path[-1].estimator
    if not is_tree(tree) or model.n_trees > 1 or len(frame) * len(model.features) > MOST_CELLS:
        return None
    if len(frame) * tree.n_features_in_ > _MOST_PREPARED_CELLS:
        return None
    if any(isinstance(part, TransformedTarget) or getattr(part, "resamples", False) for part in path):
        return None
    steps = [step for part in path if isinstance(part, Pipeline) for step in part.steps]
    if any(_may_write_when_fitted(part) for _, part in parts_of(steps)):
        return None
    y = np.asarray(y)
    known = np.flatnonzero(pd.notna(y).reshape(len(y), -1).all(axis=1))
    group = (
        np.arange(len(known)) if groups is None else pd.factorize(np.asarray(groups)[known], use_na_sentinel=False)[0]
    )
    n_groups = int(group.max(initial=-1)) + 1
    n_folds = min(n_groups, 10 if len(frame) * len(model.features) <= _MOST_CELLS_FOR_TEN_FOLDS else 5)
    root = float(tree.tree_.impurity[0])
    if n_folds < 2 or tree.tree_.node_count == 1:
        return None
    alpha, splits, impurity = _subtrees(tree)
    # Each subtree is the best over a range of alphas, and is judged at the range's geometric middle.
    middles = np.append(np.inf, np.sqrt(alpha[1:] * alpha[:-1]))
    fold = np.random.default_rng(random_state).permutation(n_groups)[group] % n_folds
    data = model.caller.call(lambda fed: fed, frame.iloc[known])
    regrown = partial(_regrown, model.caller, tree, steps, data)
    error, spread = _cross_validated(tree, regrown, y[known], (fold, group), middles, n_jobs)
    best = int(error.argmin())
    chosen = int(np.argmax(error <= error[best] + spread[best]))
    return PruningTable(alpha, alpha / root, splits, impurity / root, error, spread, chosen, len(alpha) - 1)


def _may_write_when_fitted(part: object) -> bool:
    """The boosting libraries' settings can name files and hosts, and a search can give a step any setting."""
    kinds = ("xgboost", "XGBModel"), ("lightgbm", "LGBMModel"), ("catboost", "CatBoost"), ("sklearn", "BaseSearchCV")
    return any(is_a(part, *kind) for kind in kinds)


def _gains(nodes: Any) -> Floats:
    """How much each split lowers the tree's impurity; 0 at leaves."""
    risk = nodes.impurity * nodes.weighted_n_node_samples / nodes.weighted_n_node_samples[0]
    fall = risk - risk[nodes.children_left] - risk[nodes.children_right]
    return np.where(nodes.children_left < 0, 0.0, np.maximum(fall, 0.0))


def _collapse_alphas(nodes: Any) -> Floats:
    """The alpha from which each node no longer splits; 0 at leaves.

    From the bottom up, a split joins the strongest groups of splits below it for as long as they are worth
    more apiece than it is. Those groups are what pruning removes in one step.
    """
    left, right, gains = nodes.children_left.tolist(), nodes.children_right.tolist(), _gains(nodes).tolist()
    inner = np.flatnonzero(nodes.children_left >= 0).tolist()
    alphas = [0.0] * len(left)
    below: dict[int, list[tuple[float, int]]] = {}
    for node in reversed(inner):
        smaller, heap = sorted((below.pop(left[node], []), below.pop(right[node], [])), key=len)
        for entry in smaller:
            heapq.heappush(heap, entry)
        gain, count = gains[node], 1
        while heap and -heap[0][0] >= gain / count:
            worth, size = heapq.heappop(heap)
            gain, count = gain - worth * size, count + size
        alphas[node] = gain / count
        heapq.heappush(heap, (-alphas[node], count))
        below[node] = heap
    for node in inner:
        for child in left[node], right[node]:
            alphas[child] = min(alphas[child], alphas[node])
    return np.array(alphas)


def _subtrees(tree: Any) -> tuple[Floats, Ints, Floats]:
    """Alpha, splits and impurity of each subtree."""
    nodes = tree.tree_
    inner = np.flatnonzero(nodes.children_left >= 0)
    alphas = _collapse_alphas(nodes)[inner]
    order = np.argsort(-alphas, kind="stable")
    alphas = np.append(alphas[order], tree.ccp_alpha)
    splits = np.flatnonzero(np.append(True, alphas[1:] < alphas[:-1] * (1 - _TIE)))
    splits[-1] = len(inner)  # the whole tree, with any splits that gain nothing
    removed = np.append(0.0, np.cumsum(_gains(nodes)[inner][order]))
    return alphas[splits], splits, np.maximum(nodes.impurity[0] - removed[splits], 0.0)


def _cross_validated(
    tree: Any, regrown: Callable[..., tuple[Any, Any]], y: Any, folding: tuple[Ints, Ints], alphas: Floats, n_jobs: int
) -> tuple[Floats, Floats]:
    """The relative error at each of the falling `alphas`, and its standard error."""
    from sklearn.utils.class_weight import compute_sample_weight

    fold, group = folding
    classes = getattr(tree, "classes_", None)
    y = y.astype(np.float64) if classes is None else pd.Index(classes).get_indexer(y.ravel())
    truth = y.reshape(len(y), -1) if classes is None else np.eye(len(classes))[y]
    weight = np.ones(len(y))
    if classes is not None and tree.class_weight is not None:
        weight = compute_sample_weight(tree.class_weight, classes[y])
    power = 1 if tree.criterion == "absolute_error" else 2
    sizes = np.bincount(group, weight)

    def judged(held: int) -> Floats:
        train, test = np.flatnonzero(fold != held), np.flatnonzero(fold == held)
        grown, path = regrown(train, y[train] if classes is None else classes[y[train]], test, held)
        row, node, first, last = _spells_as_leaf(grown, path, alphas)
        predicted = grown.tree_.value[:, :, 0]
        if classes is not None:
            predicted = grown.tree_.value[:, 0] @ (grown.classes_[:, None] == classes)
        loss = (np.abs(predicted[node] - truth[test[row]]) ** power).sum(axis=1) * weight[test[row]]
        return _changes(group[test[row]], loss, (first, last), sizes, len(alphas))

    sums = np.sum(map_blocks(judged, range(int(fold.max()) + 1), min(n_jobs, _MOST_AT_ONCE)), axis=0)
    total, squares, products = np.cumsum(sums, axis=1)[:, :-1]
    mean = total / sizes.sum()
    scatter = np.maximum(squares - 2 * mean * products + mean**2 * (sizes**2).sum(), 0.0)
    centre = np.median(truth, axis=0) if power == 1 else np.average(truth, axis=0, weights=weight)
    constant = float((np.abs(truth - centre) ** power).sum(axis=1) @ weight) or 1.0
    return total / constant, np.sqrt(scatter * len(sizes) / (len(sizes) - 1)) / constant


def _regrown(
    caller: Caller, tree: Any, steps: list[Any], data: Any, train: Ints, y: Any, test: Ints, seed: int
) -> tuple[Any, Any]:
    """An unpruned clone of the tree, fitted on the `train` rows, and the paths that the `test` rows take in it."""
    from sklearn.base import clone

    with caller.steady():
        fitted_on, judged_on = _refitted_steps(steps, select_rows(data, train), y, select_rows(data, test))
        # scikit-learn grows a deep tree up to eight times faster on a dense matrix, unless nearly all of it is zero.
        if is_sparse(fitted_on) and np.prod(fitted_on.shape) <= _CELLS_PER_STORED * fitted_on.nnz:
            fitted_on = fitted_on.astype(np.float32).toarray()
        grown = clone(tree).set_params(ccp_alpha=0.0)
        if grown.random_state is None:
            grown.set_params(random_state=seed)
        return grown.fit(fitted_on, y), grown.decision_path(judged_on)


def _refitted_steps(steps: list[Any], train: Any, y: Any, test: Any) -> tuple[Any, Any]:
    """Both sets of rows through the pipeline, fitted anew so that no step has seen the held-out outcomes."""
    from sklearn.base import clone

    for step in steps:
        try:
            fresh = clone(step)
            if hasattr(fresh, "get_params"):  # a cache would be written to, and unpickled from
                fresh.set_params(**{name: None for name in fresh.get_params() if name.split("__")[-1] == "memory"})
            train, test = fresh.fit_transform(train, y), fresh.transform(test)
        except REFUSALS:  # such as a category that occurs in this fold only
            train, test = step.transform(train), step.transform(test)
    return train, test


def _spells_as_leaf(tree: Any, path: Any, alphas: Floats) -> tuple[Ints, Ints, Ints, Ints]:
    """Each row and node on its path, with the positions `first:last` in `alphas` at which the row ends there."""
    row, node = np.repeat(np.arange(path.shape[0]), np.diff(path.indptr)), path.indices
    last = np.searchsorted(-alphas, -_collapse_alphas(tree.tree_), side="right")[node]
    first = np.where(node == 0, 0, np.roll(last, 1))
    kept = first < last
    return row[kept], node[kept], first[kept], last[kept]


def _changes(group: Ints, loss: Floats, spells: tuple[Ints, Ints], sizes: Floats, count: int) -> Floats:
    """From one alpha to the next, the change in the sums over groups of loss, its square, and loss times size."""
    group, at, change = np.tile(group, 2), np.concatenate(spells), np.concatenate([loss, -loss])
    order = np.lexsort((at, group))
    group, at, change = group[order], at[order], change[order]
    level = np.cumsum(change)  # each group's changes add up to zero, so the next starts afresh
    terms = change, change * (2 * level - change), change * sizes[group]
    return np.array([np.bincount(at, term, count + 1) for term in terms])
