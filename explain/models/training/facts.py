"""What a model remembers, or can tell, of its training. Each function gives None where it does not apply."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Flags, Floats, Ints
from explain.kernels.trees import LEAF, Trees
from explain.models.calling.caller import steady
from explain.models.ensemble import Ensemble
from explain.models.identity import plain_setting
from explain.models.model import Model
from explain.models.parts import parts_of
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers.base import is_a
from explain.models.sums import first_trees
from explain.models.training.pruning import PruningTable, pruning_table
from explain.models.wrappers.single import Search, layers

__all__ = [
    "ImpurityImportance",
    "PruningTable",
    "TuningTable",
    "impurity_importance",
    "in_bag",
    "is_training_data",
    "pruning_table",
    "tuning_table",
]

_TREES_COUNTED = 20
_CELLS_PER_BLOCK = 4_000_000
_CONVINCING_SPLITS = 3
_CONVINCING_LEAVES = 30


@dataclass(frozen=True, eq=False)
class ImpurityImportance:
    """Each of `Model.features`' share of the fall in `criterion` ("gini", "squared_error", "gain", ...)."""

    shares: Floats
    criterion: str


@dataclass(frozen=True, eq=False)
class TuningTable:
    """A search's candidates, in the order tried.

    Attributes
    ----------
    settings : tuple of dict
        Numbers, flags and short words, by parameter.
    mean, std : array
        The score over the folds. Higher is better; NaN where the fit failed.
    rank : array
        From 1.
    chosen : int
        The candidate that was refitted.
    scorer : str
        scikit-learn's name for the score, such as "neg_log_loss".
    """

    settings: tuple[dict[str, object], ...]
    mean: Floats
    std: Floats
    rank: Ints
    chosen: int
    scorer: str


def in_bag(model: Model, frame: pd.DataFrame) -> Flags | None:
    """Which rows each tree was fitted on, shaped (trees, rows).

    None unless the trees left rows out and their leaves' counts confirm that `frame` holds the training rows
    in their order.
    """
    ensemble, forest = model.ensemble, model.caller.reader.core.estimator
    if ensemble is None or ensemble.node_rows is None or _training_size(model) != len(frame):
        return None
    with steady():
        samples = forest.estimators_samples_
    if len(samples) != len(ensemble.tree_weight):
        return None
    drawn = np.zeros((len(samples), len(frame)), bool)
    for tree, rows in zip(drawn, samples, strict=True):
        tree[rows] = True
    if drawn.all():
        return None
    trees = first_trees(ensemble.trees, min(_TREES_COUNTED, len(drawn)))
    counts = _leaf_counts(ensemble, trees, frame, drawn[:_TREES_COUNTED])
    return drawn if (counts == ensemble.node_rows[: len(counts)])[trees.left == LEAF].all() else None


def is_training_data(model: Model, frame: pd.DataFrame) -> bool | None:
    """Whether `frame` is the set of training rows, in any order, by the counts that the leaves keep.

    False says nothing about a partial overlap. None means that the counts cannot tell.
    """
    ensemble = model.ensemble
    if ensemble is None or ensemble.is_combined or not len(frame):
        return None
    trees = first_trees(ensemble.trees, min(_TREES_COUNTED, len(ensemble.trees.output)))
    is_leaf = trees.left == LEAF
    counts = _leaf_counts(ensemble, trees, frame, None)
    if ensemble.node_rows is None:
        return _first_covers_match(ensemble, counts) or None
    if _trees_saw_other_rows(model):
        return None
    surplus = (counts - ensemble.node_rows[: len(counts)])[is_leaf]
    size = _training_size(model)
    if (surplus < 0).any() or size not in (None, len(frame)):
        return False
    if not surplus.any():
        return True if (~is_leaf).sum() >= _CONVINCING_SPLITS else None
    if model.family == "tree":
        return False
    # Other rows would have left some of these many just-filled leaves short.
    is_tight = size is not None and (surplus == 0).sum() >= _CONVINCING_LEAVES
    return True if is_tight or in_bag(model, frame) is not None else None


def _first_covers_match(ensemble: Ensemble, counts: Ints) -> bool:
    """Without weights, the first tree's covers are row counts times the loss's curvature at the start."""
    trees = ensemble.trees
    leaves = np.flatnonzero(trees.left[: trees.starts[1]] == LEAF)
    start = float(ensemble.link(trees.base)[0])
    curvatures = 1.0, start * (1 - start), 2 * start * (1 - start)
    is_match = any(np.allclose(trees.cover[leaves], counts[leaves] * each, rtol=1e-5) for each in curvatures)
    return bool(is_match and np.count_nonzero(counts[leaves]) > _CONVINCING_SPLITS)


def _training_size(model: Model) -> int | None:
    """The number of training rows, which only forests and bagging keep."""
    return getattr(model.caller.reader.core.estimator, "_n_samples", None)


def _trees_saw_other_rows(model: Model) -> bool:
    """Samplers add and drop rows, and a target encoder gives training rows other values than it does later."""
    pipelines = [part for part in model.caller.reader.walk() if isinstance(part, Pipeline)]
    return any(pipeline.resamples for pipeline in pipelines) or any(
        is_a(part, "sklearn", "TargetEncoder") or is_a(part, "category_encoders", "SupervisedTransformerMixin")
        for _, part in parts_of([pipeline.steps for pipeline in pipelines])
    )


def _leaf_counts(ensemble: Ensemble, trees: Trees, frame: pd.DataFrame, uses: Flags | None) -> Ints:
    """How many rows end at each node."""
    counts = np.zeros(len(trees.left), np.int64)
    step = max(1, _CELLS_PER_BLOCK // len(trees.output))
    for start in range(0, len(frame), step):
        inputs = ensemble.encode(frame.iloc[start : start + step])
        leaves = kernels.leaves(trees, inputs)
        reached = leaves.ravel() if uses is None else leaves[uses[:, start : start + step].T]
        counts += np.bincount(reached, minlength=len(counts))
    return counts


def impurity_importance(model: Model) -> ImpurityImportance | None:
    """The library's own importance from training, summed over the inputs of each source column."""
    ensemble = model.ensemble
    if ensemble is None or ensemble.core_columns is None:
        return None
    with steady():
        found = model.caller.reader.core.training.gains()
    if found is None:
        return None
    gains, criterion = found
    totals = np.bincount(ensemble.trees.owner, gains[ensemble.core_columns], len(model.features))
    return ImpurityImportance(totals / totals.sum(), criterion) if totals.sum() > 0 else None


def tuning_table(model: Model) -> TuningTable | None:
    """The candidates of the search that chose the model. Of a halving search, its last round."""
    search = next((part.estimator for part in layers(model.caller.reader) if isinstance(part, Search)), None)
    results = getattr(search, "cv_results_", {})
    scores = [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]
    if search is None or not scores:
        return None
    key = search.refit if getattr(search, "refit", None) in scores else scores[0]
    rounds = np.asarray(results.get("iter", np.zeros(len(results["params"]))))
    kept = np.flatnonzero(rounds == rounds[search.best_index_])
    mean = np.asarray(results[f"mean_test_{key}"], dtype=np.float64)[kept]
    return TuningTable(
        settings=_short_settings([results["params"][at] for at in kept]),
        mean=mean,
        std=np.asarray(results[f"std_test_{key}"], dtype=np.float64)[kept],
        rank=pd.Series(mean).rank(method="min", ascending=False, na_option="bottom").to_numpy().astype(np.int64),
        chosen=int(np.searchsorted(kept, search.best_index_)),
        scorer=key if key != "score" else _scorer_name(search.scoring, model),
    )


def _short_settings(candidates: list[dict[str, Any]]) -> tuple[dict[str, object], ...]:
    """Without the prefixes of pipeline steps, where the names stay distinct."""
    short = {name: name.rpartition("__")[2] for candidate in candidates for name in candidate}
    if len(set(short.values())) < len(short):
        short = {name: name for name in short}
    return tuple({short[name]: plain_setting(value) for name, value in one.items()} for one in candidates)


def _scorer_name(scoring: Any, model: Model) -> str:
    if scoring is None:
        return "r2" if model.classes is None else "accuracy"
    if isinstance(scoring, str):
        return scoring
    name = getattr(getattr(scoring, "_score_func", scoring), "__name__", "score").removesuffix("_score")
    return f"neg_{name}" if getattr(scoring, "_sign", 1) < 0 else str(name)
