"""Roughly what a pipeline's steps cost for one row of many. It is counted, never timed, so that results repeat."""

from typing import Any

import numpy as np

from explain.models.pipelines.imputers import HOLDERS
from explain.models.pipelines.lineage import is_active
from explain.models.readers.base import is_a

_PER_CELL = 1e-8
_PER_LOOKED_UP_CELL = 1e-7
_PER_NEIGHBOUR = 7e-8
_PER_TREE = 1e-7
_PER_DOCUMENT = 2e-5
_LOOKING_UP = ("_BaseEncoder", "QuantileTransformer", "PowerTransformer", "SplineTransformer")


def step_seconds(step: Any) -> float:
    if not is_active(step):
        return 0.0
    for kind, name in HOLDERS.items():
        if is_a(step, "sklearn", kind) and hasattr(step, name):
            return sum(step_seconds(part[1]) for part in getattr(step, name))
    if is_a(step, "sklearn", "CountVectorizer", "HashingVectorizer"):
        return _PER_DOCUMENT
    if is_a(step, "sklearn", "KNNImputer"):
        # Each row with a gap is compared with every training row.
        return _PER_NEIGHBOUR * np.count_nonzero(step._mask_fit_X.any(axis=1)) + _PER_LOOKED_UP_CELL
    if is_a(step, "sklearn", "IterativeImputer"):
        sizes = (len(getattr(turn.estimator, "estimators_", ())) for turn in step.imputation_sequence_)
        return sum(_PER_CELL + _PER_TREE * n_trees for n_trees in sizes)
    if is_a(step, "sklearn", "KernelPCA"):
        return _PER_CELL * int(step.X_fit_.shape[0])
    per_input = _PER_LOOKED_UP_CELL if is_a(step, "sklearn", *_LOOKING_UP) else _PER_CELL
    n_outputs = getattr(step, "n_output_features_", 0) or getattr(step, "_n_features_out", 0)
    return per_input * int(getattr(step, "n_features_in_", 0) or 1) + _PER_CELL * int(n_outputs)
