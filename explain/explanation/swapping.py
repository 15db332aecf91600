"""Predict rows with some of their columns taken from other rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, Ints, in_order
from explain.evaluation.predictions import Predictions
from explain.explanation.bound_model import BoundModel
from explain.inputs.frames import cell_codes
from explain.models import Ensemble

MOST_CELLS = 2**22
"""How many numbers one call to a model or a kernel may take or give."""
_COMBINATIONS_PER_PICK = 12


def swapped_predictions(
    bound: BoundModel, rows: Predictions, names: Sequence[str], donors: pd.DataFrame, picks: Ints
) -> Floats:
    """Each row with the named columns from each of its donors, shaped (rows, picks, outputs)."""
    picks = np.broadcast_to(picks, (len(rows), picks.shape[1]))
    if bound.folds:
        parts = bound.by_fold(rows.positions)
        return in_order(
            (own, swapped_predictions(fold, rows.take(own), names, donors, picks[own])) for fold, own in parts
        )
    ensemble = bound.model.ensemble
    if ensemble is not None:
        return bound.task.scores(ensemble.link(_through_trees(bound, ensemble, rows, names, donors, picks)))
    frame, answers = rows.frame[list(bound.features)], []
    # A row is asked once about each distinct value, unless its answer would change with its company.
    alike = np.arange(picks.size) if bound.model.why_estimated == "mixed-rows" else _alike(donors[list(names)], picks)
    _, asked, answer_of = np.unique(alike, return_index=True, return_inverse=True)
    for part in np.array_split(asked, 1 + len(asked) * frame.shape[1] // MOST_CELLS):
        row, pick = np.divmod(part, picks.shape[1])
        copies = frame.iloc[row].reset_index(drop=True)
        for name in names:
            copies[name] = donors[name].iloc[picks[row, pick]].reset_index(drop=True)
        answers.append(bound.scores(copies))
    return np.concatenate(answers)[answer_of.reshape(picks.shape)]


def _alike(donors: pd.DataFrame, picks: Ints) -> Ints:
    """A number for each row and pick, which is the same where the row is given the same values."""
    values = np.unique(cell_codes(donors), axis=0, return_inverse=True)[1].ravel()
    return np.asarray(values[picks] + len(donors) * np.arange(len(picks))[:, None]).ravel()


def _through_trees(
    bound: BoundModel, ensemble: Ensemble, rows: Predictions, names: Sequence[str], donors: pd.DataFrame, picks: Ints
) -> Floats:
    trees, inputs = ensemble.trees, ensemble.encode(rows.frame)
    supply = inputs if donors is rows.frame else ensemble.encode(donors)
    uses = bound.trees_scoring(rows)
    features = np.array([bound.features.index(name) for name in names])
    is_owned = np.isin(trees.owner, features)
    # Sweeping the columns as one feature costs in step with their distinct combinations, and predicting in step
    # with the picks.
    if len(donors[list(names)].drop_duplicates()) <= _COMBINATIONS_PER_PICK * picks.shape[1]:
        as_one = trees._replace(owner=np.where(is_owned, features[0], trees.owner).astype(np.int32))
        raw = kernels.WhatIf(as_one, supply, features[:1])(inputs, picks, uses=uses, n_jobs=bound.n_jobs)
        return np.asarray(raw[0])
    inputs, supply, answers = inputs.copy(order="K"), supply[:, is_owned], []
    for donor in picks.T:
        inputs[:, is_owned] = supply[donor]
        answers.append(kernels.predict(trees, inputs, uses=uses, n_jobs=bound.n_jobs))
    return np.stack(answers, axis=1)
