"""Run the model and our reading of its trees on the same rows, and keep the trees only if they agree."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats
from explain.kernels.plan import plan_by_output
from explain.models.calling.caller import Caller, Encoder
from explain.models.ensemble import Ensemble
from explain.models.pipelines.pipeline import Pipeline
from explain.models.sums import NotATreeSum, TreeSum
from explain.models.supported import require_size
from explain.models.verification.rows import largest_error, owners_hold

_NODES_WORTH_A_THREAD = 20_000


class _Reading(NamedTuple):
    whole: TreeSum
    used: TreeSum
    encode: Encoder
    inputs: Floats
    raw: Floats


class Trial(NamedTuple):
    """Rows that the estimator has accepted, its own predictions for them, and how to get ours."""

    caller: Caller
    sample: pd.DataFrame
    own: Floats
    reading: Callable[[], _Reading]


def tried(caller: Caller, sample: pd.DataFrame, n_jobs: int) -> Trial:
    """Raises `InputError` if the estimator refuses the rows."""
    reader = caller.reader
    if caller.threads_for(len(sample), n_jobs) > 1:
        own = caller.predict(sample, n_jobs)
        return Trial(caller, sample, own, partial(_reading, caller, sample, partial(_read, caller, sample), n_jobs))
    if n_jobs == 1 or not reader.is_readable_while_predicting or reader.n_nodes < _NODES_WORTH_A_THREAD:
        own, read = caller.call(reader.try_on, sample)
        return Trial(caller, sample, own, partial(_reading, caller, sample, read, n_jobs))

    def meanwhile(rows: pd.DataFrame) -> _Reading:
        reading = _reading(caller, rows, partial(_read, caller, rows), n_jobs - 1)
        # Both are kept for the analyses, and this thread has time to spare.
        plan_by_output(reading.used.trees)
        kernels.expected_output(reading.used.trees)
        return reading

    with ThreadPoolExecutor(1) as pool:
        ours = pool.submit(meanwhile, sample.copy())
        return Trial(caller, sample, caller.call(reader.predict, sample), ours.result)


def _read(caller: Caller, sample: pd.DataFrame) -> TreeSum:
    return caller.reader.read(caller.model_input(sample))


def _reading(caller: Caller, sample: pd.DataFrame, read: Callable[[], TreeSum], n_jobs: int) -> _Reading:
    with caller.steady():
        whole = _by_feature(read(), caller)
    require_size(len(whole.trees.left))
    encode = Encoder(caller, whole.encode, len(whole.trees.owner))
    used, inputs = whole.in_use(), encode(sample) if whole.inputs is None else whole.inputs
    return _Reading(whole, used, encode, inputs, kernels.predict(used.trees, inputs, n_jobs=n_jobs))


def verified(trial: Trial) -> tuple[Ensemble, tuple[Floats, Floats]]:
    """The trees, with the sample's inputs and raw output. Raises `NotATreeSum` where they cannot be trusted."""
    caller, sample, own, reading = trial
    try:
        whole, used, encode, inputs, raw = reading()
        error = largest_error(used, raw, own)
        has_steps = any(isinstance(part, Pipeline) for part in caller.reader.walk())
        if has_steps and not owners_hold(encode, sample[list(caller.features)], inputs, whole.trees.owner):
            raise NotATreeSum("mixed-columns")
    except caller.reader.refusals as unknown_format:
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
        )

    return replace(ensemble(used), all_stages=None if whole.n_used is None else ensemble(whole)), (inputs, raw)


def _by_feature(total: TreeSum, caller: Caller) -> TreeSum:
    """Number the owners among the features, which leave out the columns that are never read."""
    feature = np.zeros(len(caller.model_input.names), np.int32)
    feature[caller.model_input.positions] = np.arange(len(caller.features))
    owner = feature[total.trees.owner]
    return replace(total, trees=total.trees._replace(owner=owner, n_features=len(caller.features)))
