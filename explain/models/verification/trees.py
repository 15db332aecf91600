"""Run the model and our reading of its trees on the same rows, and keep the trees only if they agree."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats
from explain.models.calling.caller import Caller, Encoder
from explain.models.ensemble import Ensemble
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers.base import refusals
from explain.models.sums import NotATreeSum, TreeSum
from explain.models.supported import require_size
from explain.models.verification.rows import largest_error, owners_hold


def verified(caller: Caller, sample: pd.DataFrame, own: Floats, n_jobs: int) -> tuple[Ensemble, tuple[Floats, Floats]]:
    """The trees, with the sample's inputs and raw output. Raises `NotATreeSum` unless they give `own` predictions."""
    try:
        with caller.steady():
            whole = _by_feature(caller.reader.read(caller.model_input(sample)), caller)
        require_size(len(whole.trees.left))
        used, encode = whole.in_use(), Encoder(caller, whole.encode, len(whole.trees.owner))
        inputs = encode(sample)
        raw = kernels.predict(used.trees, inputs, n_jobs=n_jobs)
        error = largest_error(used, raw, own)
        has_steps = any(isinstance(part, Pipeline) for part in caller.reader.walk())
        if has_steps and not owners_hold(encode, sample[list(caller.features)], inputs, whole):
            raise NotATreeSum("mixed-columns")
    except refusals() as unknown_format:
        raise NotATreeSum("unreadable") from unknown_format
    if error is None:
        raise NotATreeSum("verification-failed")

    def ensemble(part: TreeSum) -> Ensemble:
        return Ensemble(
            trees=part.trees,
            encode=encode,
            link=part.link,
            scale=part.scale,
            stage=part.stage,
            node_rows=part.node_rows,
            tree_weight=part.tree_weight,
            max_error=error,
            rows_verified=len(own),
            core_columns=part.core_columns,
            is_combined=part.is_combined,
            has_linear_terms=part.trees.offset is not None,
            needs_background=part.needs_background,
            shared=part.shared,
            gap_marks=part.gap_marks,
        )

    return replace(ensemble(used), all_stages=None if whole.n_used is None else ensemble(whole)), (inputs, raw)


def _by_feature(total: TreeSum, caller: Caller) -> TreeSum:
    """Number the owners among the features, which leave out the columns that are never read."""
    feature = np.zeros(len(caller.model_input.names), np.int32)
    feature[caller.model_input.positions] = np.arange(len(caller.features))
    owner = feature[total.trees.owner]
    return replace(total, trees=total.trees._replace(owner=owner, n_features=len(caller.features)))
