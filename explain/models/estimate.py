"""Interventional SHAP values from a model's own predictions, for models that are no sum of trees.

The estimators are those of shap's `ExactExplainer` and `PermutationExplainer`. Here every call to the model
serves many rows, and each background row has its own order of the features, which gives a smaller error for
the same number of predictions.
"""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats, Ints
from explain.errors import InputError
from explain.inputs.frames import as_frame, cell_codes
from explain.models.model import Model
from explain.models.pipelines.probing import spliced

# Work is counted, never timed, so that the same inputs give the same values on any machine.
_SECONDS_PER_REPORT = 1.0
_SECONDS_PER_ROW = 0.01
_SECONDS_PER_CELL = 2e-8
_FEWEST_ROWS, _MOST_ROWS = 10, 1_000
_MOST_WALKS = 256
_CELLS_PER_CALL = 2_000_000


@dataclass(frozen=True, eq=False)
class _Plan:
    """Rows to predict for each explained row: `known` features are its own, the others the `donor`'s."""

    known: Flags
    donor: Ints
    weights: Any
    """From the predictions, then the row's own, then the background's, to the values: a sparse matrix."""
    is_exact: bool


def estimated_shap(
    model: Model, rows: pd.DataFrame, background: pd.DataFrame, *, random_state: int
) -> tuple[Floats, Floats, bool]:
    """Shapley values of `model.predict` against every row of `background`.

    Returns
    -------
    values : array, shaped (rows, features, outputs)
        With `base`, they add up to the predictions. A row's values do not depend on the other rows.
    base : array, shaped (outputs,)
        The background's mean prediction.
    exact : bool
        Whether every coalition was evaluated.
    """
    if not len(background):
        raise InputError("The background has no rows. Pass at least one.")
    own, usual = model.predict(rows), model.predict(background)
    n_features, n_rows = len(model.features), len(rows)
    plan = _plan(model, len(background), np.random.default_rng(random_state))
    pool = _pool(model, rows, background)
    codes = cell_codes(pool) if model.why_estimated != "mixed-rows" else np.indices(pool.shape)[0]
    values = np.empty((n_rows, n_features, model.n_outputs))
    step = max(1, _CELLS_PER_CALL // max(1, plan.known.size))
    for start in range(0, n_rows, step):
        block = np.arange(start, min(start + step, n_rows))
        asked, answer_of = _distinct_mixes(plan, codes[block], codes[n_rows:])
        answers = _mixed_predictions(model, pool, plan, block, n_rows, asked)
        for row, mixed in zip(block, answers[answer_of], strict=True):
            values[row] = plan.weights @ np.vstack([mixed, own[row], usual])
    return values, usual.mean(axis=0), plan.is_exact


def affordable_rows(model: Model, n_background: int) -> int:
    """How many rows `estimated_shap` can explain in a second or two."""
    n_features, walks = len(model.features), _walks(model, n_background)
    calls = n_background * (2**n_features - 2 if walks is None else walks * (n_features - 1))
    return int(np.clip(predictions_within(model, _SECONDS_PER_REPORT) / max(1, calls), _FEWEST_ROWS, _MOST_ROWS))


def predictions_within(model: Model, seconds: float) -> int:
    """How many rows the model itself can predict in about this long."""
    return int(seconds / _seconds(model))


def _seconds(model: Model) -> float:
    """Roughly what one prediction costs."""
    return len(model.features) * _SECONDS_PER_CELL + model.caller.reader.seconds_per_row


def _walks(model: Model, n_background: int) -> int | None:
    """How many orders of the features to try for each background row; None to try every coalition."""
    n_features = len(model.features)
    calls = _SECONDS_PER_ROW / _seconds(model) / n_background
    if 2 ** min(n_features, 64) - 2 <= max(calls, 2 * n_features):
        return None
    pairs = min(int(calls / (n_features - 1)), _MOST_WALKS // n_background) // 2
    return 2 * pairs or (2 if 8 * calls >= n_features else 1)


def _plan(model: Model, n_background: int, rng: np.random.Generator) -> _Plan:
    n_features, walks = len(model.features), _walks(model, n_background)
    if walks is None:
        return _every_coalition(n_features, n_background)
    ranks = rng.permuted(np.tile(np.arange(n_features), (n_background * walks, 1)), axis=1)
    ranks[1::2] = n_features - 1 - ranks[: len(ranks) // 2 * 2 : 2]  # an order and its reverse get pairs exactly
    return _along_orders(ranks, np.arange(n_background).repeat(walks), n_background)


def _every_coalition(n_features: int, n_background: int) -> _Plan:
    from scipy.sparse import csr_array

    known = np.arange(1, 2**n_features - 1)[:, None] >> np.arange(n_features) & 1 == 1
    share = np.array([1 / (n_features * comb(n_features - 1, size)) for size in range(n_features)])
    size = known.sum(axis=1, keepdims=True)
    weights = np.tile(np.where(known, share[size - 1], -share[size]) / n_background, (n_background, 1))
    ends = np.repeat([1, *[-1 / n_background] * n_background], n_features).reshape(-1, n_features) / n_features
    donor = np.arange(n_background).repeat(len(known))
    return _Plan(np.tile(known, (n_background, 1)), donor, csr_array(np.vstack([weights, ends]).T), True)


def _along_orders(ranks: Ints, donors: Ints, n_background: int) -> _Plan:
    """Each walk goes from a background row to the explained one, a feature at a time in order of rank."""
    from scipy.sparse import csr_array

    count, n_features = ranks.shape
    known = (ranks[:, None, :] < np.arange(1, n_features)[:, None]).reshape(-1, n_features)
    after = np.arange(count)[:, None] * (n_features - 1) + ranks
    before = np.where(ranks == 0, len(known) + 1 + donors[:, None], after - 1)
    after = np.where(ranks == n_features - 1, len(known), after)
    cells = np.tile(np.arange(n_features), 2 * count), np.concatenate([after.ravel(), before.ravel()])
    signs = np.repeat([1 / count, -1 / count], ranks.size)
    weights = csr_array((signs, cells), shape=(n_features, len(known) + 1 + n_background))
    return _Plan(known, donors.repeat(n_features - 1), weights, False)


def _pool(model: Model, rows: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
    """The rows and then the background, in the model's own types so that nothing is converted twice."""
    features = list(model.features)
    pool = pd.concat([as_frame(rows[features]), as_frame(background[features])], ignore_index=True)
    model_input = model.caller.model_input
    if model_input.container == "sparse" or model.linkage:
        return pool
    read = list(model_input.features)
    return pd.concat([model_input.restored(pool)[read], pool.drop(columns=read)], axis=1)[features]


def _mixed_predictions(model: Model, pool: pd.DataFrame, plan: _Plan, block: Ints, n_rows: int, asked: Ints) -> Floats:
    """Shaped (asked, outputs). `asked` counts through the planned mixes of each row of the block in turn."""
    predictions = np.empty((len(asked), model.n_outputs))
    step = max(1, _CELLS_PER_CALL // pool.shape[1])
    for start in range(0, len(asked), step):
        row, planned = np.divmod(asked[start : start + step], len(plan.donor))
        mixed = spliced(pool, plan.known[planned], n_rows + plan.donor[planned], block[row])
        predictions[start : start + step] = model.predict(mixed)
    return predictions


def _distinct_mixes(plan: _Plan, rows: Ints, background: Ints) -> tuple[Ints, Ints]:
    """Which of the rows' planned mixes to predict, and for each, shaped (rows, mixes), its place among those.

    Taking a feature from a row changes nothing where its donor has the same value, as half do in many tables.
    """
    keys = np.random.default_rng(0).integers(2**63, size=rows.shape[1] + 2)
    changed = plan.known & (rows[:, None] != background)[:, plan.donor]
    hashes = np.einsum("rmf,f->rm", changed, keys[2:]) + plan.donor * keys[0] + np.arange(len(rows))[:, None] * keys[1]
    # In order of appearance, since trees are quicker on the steps of a walk in turn.
    answer_of = pd.factorize(hashes.ravel())[0]
    return np.unique(answer_of, return_index=True)[1], answer_of.reshape(hashes.shape)
