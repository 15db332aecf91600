"""How the error falls as trees are added: out of bag for forests, by stage for boosting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain import kernels
from explain.analyses.out_of_bag import out_of_bag_trees
from explain.analyses.performance import confusion_matrix
from explain.analyses.resampling import ratio
from explain.analyses.rows import spread_sample
from explain.analyses.study import Split, Study
from explain.arrays import Flags, Floats
from explain.models import Ensemble
from explain.models.training import facts

_MOST_CELLS = 10_000_000
_MOST_POINTS = 125


@dataclass(frozen=True, eq=False)
class OutOfBag:
    """Each training row judged by the trees that never saw it.

    `curve` gives the share of wrong decisions, or the RMSE, against the number of trees. `confusion` has observed
    classes down, decisions across, and each class's `error` last; it is None for regression.
    """

    curve: pd.DataFrame
    error: float
    confusion: pd.DataFrame | None
    n_rows: int


def out_of_bag(study: Study) -> OutOfBag | None:
    ensemble, split, uses = study.model.ensemble, study.data, study.out_of_bag
    if uses is None and study.train is not None:
        split = study.train
        uses = out_of_bag_trees(facts.in_bag(study.model, split.frame), study.task.strata(split.outcomes))
    if ensemble is None or uses is None:
        return None
    usable = np.flatnonzero(uses.any(axis=0) & ~np.isnan(split.outcomes[:, 0]))
    if not len(usable):
        return None
    split, uses = split.take(usable), uses[:, usable]
    inputs, truth = ensemble.encode(split.frame), study.task.truth(split.outcomes)
    scores = study.tree_scores(ensemble, inputs, uses)
    part = spread_sample(len(inputs), _affordable(ensemble), study.seed)
    curve = _out_of_bag_curve(study, ensemble, inputs[part], truth[part], uses[:, part])
    confusion = None
    if study.task.classes:
        confusion = confusion_matrix(study, truth, scores)
        counts = confusion.to_numpy()
        confusion["error"] = 1 - ratio(counts.diagonal(), counts.sum(axis=1))
    return OutOfBag(curve, _error(study, truth, scores), confusion, len(usable))


def loss_by_stage(study: Study) -> pd.DataFrame | None:
    """Log loss or squared error after each round, on the training rows and on the judged ones, where known."""
    ensemble = study.model.ensemble
    if ensemble is None or ensemble.stage is None or not len(ensemble.stage):
        return None
    splits = {"train": study.train, "validation": study.free_validation, "judged": study.data}
    if study.is_training_data:
        splits = {"train": study.data, "validation": study.free_validation}
    curves = {
        name: _staged(study, ensemble.all_stages or ensemble, split)
        for name, split in splits.items()
        if split is not None and not np.isnan(split.outcomes).all()
    }
    if not curves:
        return None
    table = pd.DataFrame(curves)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="stage"))


def _affordable(ensemble: Ensemble) -> int:
    return int(np.clip(_MOST_CELLS // (len(ensemble.trees.output) * ensemble.trees.value.shape[1]), 2000, 20_000))


def _error(study: Study, truth: Floats, scores: Floats) -> float:
    if study.task.kind == "regression":
        return float(np.sqrt(study.task.loss(truth, scores).mean()))
    return float(np.mean(study.task.observed_class(truth) != study.decide(scores)))


def _out_of_bag_curve(study: Study, ensemble: Ensemble, inputs: Floats, truth: Floats, uses: Flags) -> pd.DataFrame:
    trees, n_trees = ensemble.trees, len(uses)
    leaves = kernels.leaves(trees, inputs, n_jobs=study.n_jobs)
    shown = set(np.linspace(1, n_trees, _MOST_POINTS).round().astype(int).tolist())
    total, votes, errors = np.zeros((len(inputs), trees.value.shape[1])), np.zeros(len(inputs)), {}
    for tree in range(n_trees):
        total += trees.value.take(leaves[:, tree], axis=0) * uses[tree][:, None]
        votes += uses[tree]
        if tree + 1 in shown and (seen := votes > 0).any():
            raw = trees.base + total[seen] * (n_trees / votes[seen])[:, None]
            errors[tree + 1] = _error(study, truth[seen], study.task.scores(ensemble.link(raw)))
    return pd.DataFrame({"error": errors}).rename_axis("trees")


def _staged(study: Study, ensemble: Ensemble, split: Split) -> Floats:
    known = np.flatnonzero(~np.isnan(split.outcomes[:, 0]))
    split = split.take(known[spread_sample(len(known), _affordable(ensemble), study.seed)])
    trees, truth = ensemble.trees, study.task.truth(split.outcomes)
    stage = np.zeros(0, int) if ensemble.stage is None else ensemble.stage
    leaves = np.ascontiguousarray(kernels.leaves(trees, ensemble.encode(split.frame), n_jobs=study.n_jobs).T)
    raw, losses = np.tile(trees.base, (len(truth), 1)), np.empty(stage.max() + 1)
    for number in range(len(losses)):
        for tree in np.flatnonzero(stage == number):
            added = trees.value.take(leaves[tree], axis=0)
            raw[:, trees.output[tree] : trees.output[tree] + added.shape[1]] += added
        losses[number] = study.task.loss(truth, study.task.scores(ensemble.link(raw))).mean()
    return losses
