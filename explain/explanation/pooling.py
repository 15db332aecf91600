"""Keep a report's what-ifs from giving back a real outcome, as a regression tree's small leaves do."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.folds import fold_of_case
from explain.explanation.shap_values import shap
from explain.explanation.sweep import row_curves
from explain.explanation.trace import Trace
from explain.inputs.bins import SMALLEST_SHOWN, bin_rows
from explain.inputs.overlap import row_hashes
from explain.inputs.sampling import spread_sample
from explain.kernels.trees import Trees
from explain.memo import once
from explain.models import Ensemble, Model

_ROWS_TRIED = 200


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PooledModel(Model):
    """A model whose small leaves each give the mean of the nearest branch that has enough rows."""

    ensemble: Ensemble

    def predict(self, frame: pd.DataFrame, *, n_jobs: int = 1) -> Floats:
        return self.ensemble.link(kernels.predict(self.ensemble.trees, self.ensemble.encode(frame), n_jobs=n_jobs))


def shareable_trace(bound: BoundModel, result: Trace) -> Trace | None:
    """A constructed case, from pooled leaves where it needs them; None if it would still give an outcome away."""
    frame, fold = result.case.frame, fold_of_case(bound, result.case)
    scorer = bound if fold is None else bound.folds[fold].bound
    pooled = _pooled_for_case(scorer, frame)
    if pooled is scorer:
        return None if _repeats_an_outcome(scorer, frame, result.prediction) else result
    scores, values, output = pooled.scores(frame)[0], shap(pooled, frame), result.output
    moves = pd.Series(values.effects[0, :, output], pd.Index(bound.features, name="feature"))
    return replace(
        result,
        prediction=float(scores[output]),
        scores=scores,
        start=float(values.start[output]),
        contributions=moves.sort_values(key=np.abs, ascending=False, kind="stable"),
        shap=values,
        votes=None,
    )


def _pooled_for_case(bound: BoundModel, frame: pd.DataFrame) -> BoundModel:
    """The model itself, unless half of its trees give the case one small leaf's value."""
    ensemble, sizes = bound.model.ensemble, _node_rows(bound)
    if ensemble is None or sizes is None:
        return bound
    leaves = kernels.leaves(ensemble.trees, ensemble.encode(frame))[0]
    small = ensemble.trees.value[leaves[sizes[leaves] < SMALLEST_SHOWN], 0]
    return _pooled(bound) if 2 * np.unique(small, return_counts=True)[1].max(initial=0) >= len(leaves) else bound


def pooled_for_profile(bound: BoundModel, feature: str, grid: Floats, split: str | None) -> BoundModel:
    """The model itself, unless some point of the profile is a mean over only a few different predictions."""
    if _node_rows(bound) is None:
        return bound
    rows = bound.rows.take(spread_sample(len(bound.rows), _ROWS_TRIED, bound.problem.seed))
    curves = pd.DataFrame(row_curves(bound, rows, feature, grid)[..., 0])
    groups: Ints = np.zeros(len(rows), dtype=np.intp)
    if split is not None:
        column = bound.columns.describe(split)
        groups = bin_rows(column, rows.points(split), most=3, ranges=3, smallest=4 * SMALLEST_SHOWN).codes
    return _pooled(bound) if curves.groupby(groups).nunique().to_numpy().min() < SMALLEST_SHOWN else bound


def _repeats_an_outcome(bound: BoundModel, frame: pd.DataFrame, prediction: float) -> bool:
    """For models that cannot be pooled: whether the prediction is the outcome of only a few rows.

    Boosting can learn a row by heart, and a median of trees can be one leaf's value.
    """
    rows = bound.train or bound.data
    outcomes = rows.outcomes[:, 0]
    if bound.task.kind != "regression" or not rows.has_outcome.any():
        return False
    is_it = row_hashes(rows.frame, bound.features) == row_hashes(frame, bound.features)
    is_near = np.abs(outcomes - prediction) <= 0.01 * np.nanstd(outcomes)
    is_exact = (outcomes == prediction) & (bound.model.ensemble is None)
    return bool(0 < is_exact.sum() < SMALLEST_SHOWN or (is_it.sum() < SMALLEST_SHOWN and (is_it & is_near).any()))


def _node_rows(bound: BoundModel) -> Floats | None:
    """None unless leaves hold mean outcomes, and some of them of too few rows."""
    ensemble = bound.model.ensemble
    if ensemble is None or bound.task.kind != "regression" or bound.model.family == "boosting":
        return None
    sizes = ensemble.node_rows
    return sizes if sizes is not None and sizes.min() < SMALLEST_SHOWN else None


@once
def _pooled(bound: BoundModel) -> BoundModel:
    ensemble, sizes = bound.model.ensemble, _node_rows(bound)
    if ensemble is None or sizes is None:
        return bound
    trees = ensemble.trees._replace(value=_pooled_values(ensemble.trees, sizes))
    parts = {part.name: getattr(bound.model, part.name) for part in fields(bound.model) if part.init}
    parts |= {"ensemble": replace(ensemble, trees=trees), "checked_predictions": None, "checked_sums": None}
    return replace(bound, model=PooledModel(**parts))


def _pooled_values(trees: Trees, sizes: Floats) -> Floats:
    levels, nodes = [], trees.starts[:-1]
    while len(nodes := nodes[trees.left[nodes] != kernels.LEAF]):
        levels.append(nodes)
        nodes = np.r_[trees.left[nodes], trees.right[nodes]]
    # For each node: the weight and weighted value of its large leaves, and of its small ones; and the latter's rows.
    is_small = sizes < SMALLEST_SHOWN
    weighted = (trees.cover[:, None] + 1e-300) * np.column_stack([np.ones(len(sizes)), trees.value])
    large, small, n_small = weighted * ~is_small[:, None], weighted * is_small[:, None], sizes * is_small
    for nodes in reversed(levels):
        for totals in large, small, n_small:
            totals[nodes] = totals[trees.left[nodes]] + totals[trees.right[nodes]]
    # Large leaves are listed as rules. A mean of them and only a few other rows would give those away.
    totals = large + small * ((n_small >= SMALLEST_SHOWN) | (large[:, 0] == 0))[:, None]
    value = totals[:, 1:] / totals[:, :1]
    for nodes in levels:
        for children in (trees.left[nodes], trees.right[nodes]):
            value[children[is_small[children]]] = value[nodes[is_small[children]]]
    return np.asarray(value)
