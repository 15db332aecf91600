"""How the error falls as trees are added: out of bag for forests, by stage for boosting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Flags, Floats
from explain.evaluation.performance import confusion_matrix
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.explanation.bound_model import BoundModel
from explain.explanation.out_of_bag import out_of_bag_trees
from explain.explanation.training_range import is_training_data
from explain.inputs.dataset import Dataset
from explain.inputs.sampling import spread_sample
from explain.models import Ensemble

_MOST_CELLS = 10_000_000
_MOST_POINTS = 125


@dataclass(frozen=True, eq=False)
class OutOfBag:
    """Each training row judged by the trees that never saw it.

    `curve` gives the share of wrong decisions, or the own loss or RMSE, against the number of trees.
    `confusion` has observed classes down, decisions across, and each class's `error` last; it is None for regression.
    """

    curve: pd.DataFrame
    error: float
    confusion: pd.DataFrame | None
    n_rows: int
    n_trees: int


def out_of_bag(bound: BoundModel) -> OutOfBag | None:
    ensemble = bound.model.ensemble
    for data in filter(None, (bound.data, bound.train)):
        if (uses := out_of_bag_trees(bound.model, data, bound.problem)) is not None:
            break
    if ensemble is None or uses is None or not len(usable := np.flatnonzero(uses.any(axis=0) & data.has_outcome)):
        return None
    data, uses = data.take(usable), uses[:, usable]
    inputs = ensemble.encode(data.frame)
    rows = Predictions.of(bound.problem, data, bound.tree_scores(ensemble, inputs, uses))
    part = spread_sample(len(inputs), _affordable(ensemble), bound.problem.seed)
    curve = _out_of_bag_curve(bound, ensemble, inputs[part], rows.take(part), uses[:, part])
    confusion = None
    if bound.task.classes:
        confusion = confusion_matrix(rows, rows.weight if bound.problem.is_weighted else None)
        counts = confusion.to_numpy()
        confusion["error"] = 1 - ratio(counts.diagonal(), counts.sum(axis=1))
    return OutOfBag(
        curve, _error(bound, rows.truth, rows.scores, rows.weight), confusion, len(usable), bound.model.n_trees
    )


def loss_by_stage(bound: BoundModel) -> pd.DataFrame | None:
    """The task's loss after each round, on the training rows and on the judged ones, where known."""
    ensemble = bound.model.ensemble
    if ensemble is None or ensemble.stage is None or not len(ensemble.stage):
        return None
    splits = {"train": bound.train, "validation": bound.free_validation, "judged": bound.data}
    if is_training_data(bound):
        splits = {"train": bound.data, "validation": bound.free_validation}
    curves = {
        name: _staged(bound, ensemble.all_stages or ensemble, split)
        for name, split in splits.items()
        if split is not None and split.has_outcome.any()
    }
    if not curves:
        return None
    table = pd.DataFrame(curves)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="stage"))


def _affordable(ensemble: Ensemble) -> int:
    return int(np.clip(_MOST_CELLS // (len(ensemble.trees.output) * ensemble.trees.value.shape[1]), 2000, 20_000))


def _error(bound: BoundModel, truth: Floats, scores: Floats, weight: Floats) -> float:
    if bound.task.kind == "regression":
        loss = np.average(bound.task.loss(truth, scores), weights=weight)
        return float(loss if bound.task.own_loss else np.sqrt(loss))
    return float(np.average(bound.task.observed_class(truth) != bound.problem.decide(scores), weights=weight))


def _out_of_bag_curve(
    bound: BoundModel, ensemble: Ensemble, inputs: Floats, rows: Predictions, uses: Flags
) -> pd.DataFrame:
    trees, n_trees = ensemble.trees, len(uses)
    leaves = kernels.leaves(trees, inputs, n_jobs=bound.n_jobs)
    shown = set(np.linspace(1, n_trees, _MOST_POINTS).round().astype(int).tolist())
    total, votes, errors = np.zeros((len(inputs), trees.value.shape[1])), np.zeros(len(inputs)), {}
    for tree in range(n_trees):
        total += trees.value.take(leaves[:, tree], axis=0) * uses[tree][:, None]
        votes += uses[tree]
        if tree + 1 in shown and (seen := votes > 0).any():
            raw = trees.base + total[seen] * (n_trees / votes[seen])[:, None]
            errors[tree + 1] = _error(bound, rows.truth[seen], bound.task.scores(ensemble.link(raw)), rows.weight[seen])
    return pd.DataFrame({"error": errors}).rename_axis("trees")


def _staged(bound: BoundModel, ensemble: Ensemble, split: Dataset) -> Floats:
    known = np.flatnonzero(split.has_outcome)
    most = min(_affordable(ensemble), bound.most_rows_asked if ensemble.gap_marks else len(known))
    split = split.take(known[spread_sample(len(known), most, bound.problem.seed)])
    trees, truth = ensemble.trees, bound.task.truth(split.outcomes)
    stage = np.zeros(0, int) if ensemble.stage is None else ensemble.stage
    inputs = ensemble.encode(split.frame)
    leaves = np.ascontiguousarray(kernels.leaves(trees, inputs, n_jobs=bound.n_jobs).T)
    raw, losses = kernels.before_trees(trees, inputs).copy(), np.empty(stage.max() + 1)
    for number in range(len(losses)):
        for tree in np.flatnonzero(stage == number):
            added = trees.value.take(leaves[tree], axis=0)
            raw[:, trees.output[tree] : trees.output[tree] + added.shape[1]] += added
        losses[number] = np.average(bound.task.loss(truth, bound.task.scores(ensemble.link(raw))), weights=split.weight)
    return losses
