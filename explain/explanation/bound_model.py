"""A model bound to its rows: what every explanation starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Flags, Floats, Ints
from explain.errors import InputError, ModelError, listing
from explain.evaluation.predictions import Predictions
from explain.evaluation.problem import Problem
from explain.explanation.out_of_bag import out_of_bag_trees
from explain.inputs.dataset import Dataset
from explain.inputs.known_columns import MOST_REFERENCE_ROWS, KnownColumns
from explain.inputs.sampling import Sample, spread_sample, stratified_sample
from explain.inputs.task import Task
from explain.memo import Memo
from explain.models import OBJECTIVES, Ensemble, Model
from explain.models.estimate import predictions_within

_SECONDS_OF_SAMPLE = 3.0
_MOST_OWN_WALKS = 1e7
"""Rows times trees that the model's library scores in about a second."""
_CANNOT_BE_JUDGED = {
    "rank": "This model ranks rows, so its scores are not estimates of the outcome. Judge it by NDCG within each "
    "query; shap, profile and rules still explain it.",
    "hazard": "This survival model gives a relative hazard, not an estimate of the outcome. Judge it by concordance; "
    "shap, profile and rules still explain it.",
    "survival-time": "This survival model was fitted to censored times, which its errors cannot be measured against. "
    "Judge it by concordance; shap, profile and rules still explain it.",
    "unknown": "This model has a custom or unknown objective, so what its score means is not known. Say so with "
    f"objective= (--objective), one of {listing(OBJECTIVES)}.",
}


@dataclass(frozen=True, eq=False)
class Fold:
    """One model of a cross-validation, bound to its test rows. It was trained on the rows `trained_on` of `source`."""

    bound: "BoundModel"
    source: Dataset
    trained_on: Ints

    def with_train(self) -> "BoundModel":
        """Made on demand, since each fold's training rows are nearly a copy of all the data."""
        return replace(self.bound, train=self.source.take(self.trained_on), is_fold=True)


@dataclass(frozen=True, eq=False)
class BoundModel:
    """A model with the validated rows that it is explained on.

    Attributes
    ----------
    validation
        The rows given as such; `free_validation` holds those with an outcome that are neither trained on nor judged.
    sampled_from
        Where `data` is a sample of large data: the whole, and how the rows were drawn.
    folds, fold_of
        In a cross-validation, its folds, and the one that tests each row of the whole data.
    is_fold
        Whether `data` and `train` were cut from one table, so that their groups have the same codes.
    """

    model: Model
    problem: Problem
    data: Dataset
    train: Dataset | None = None
    validation: Dataset | None = None
    free_validation: Dataset | None = None
    n_jobs: int = 1
    sampled_from: "tuple[BoundModel, Sample] | None" = None
    folds: tuple[Fold, ...] = ()
    fold_of: Ints | None = None
    is_fold: bool = False

    @property
    def task(self) -> Task:
        return self.problem.task

    @property
    def columns(self) -> KnownColumns:
        return self.problem.columns

    @property
    def features(self) -> tuple[str, ...]:
        return self.columns.features

    @property
    def memo(self) -> Memo:
        return self.problem.memo

    @property
    def whole(self) -> "BoundModel":
        return self if self.sampled_from is None else self.sampled_from[0]

    @property
    def sample(self) -> Sample | None:
        return None if self.sampled_from is None else self.sampled_from[1]

    def sampled(self, size: int) -> "BoundModel":
        """The model on about `size` of its rows, with rare classes kept; itself if it has not many more."""
        if len(self.data) <= 1.5 * size:
            return self
        whole = self.whole
        counted = np.flatnonzero(whole.data.weight)
        chosen, weight = stratified_sample(self.task.strata(whole.data.outcomes[counted]), size, self.problem.seed)
        positions = counted[chosen]
        data = replace(whole.data.take(positions), weight=weight * whole.data.weight[positions])
        return replace(whole, data=data, sampled_from=(whole, Sample(positions, weight, len(whole.data))))

    def by_fold(self, positions: Ints) -> Iterator[tuple["BoundModel", Ints]]:
        """For some rows of the whole data, each model that scores any, and the places of its rows among them."""
        if self.fold_of is None:
            yield self, np.arange(len(positions))
            return
        folds = self.fold_of[positions]
        for fold in np.unique(folds):
            yield self.folds[fold].bound, np.flatnonzero(folds == fold)

    def scores(self, frame: pd.DataFrame) -> Floats:
        """The model's own predictions for the task's outputs."""
        return self.task.scores(self.model.predict(frame, n_jobs=self.n_jobs))

    def checked_sums(self, frame: pd.DataFrame) -> tuple[Floats, Floats] | None:
        """The trees' inputs and raw output, if this is the very frame that the model was verified on."""
        return self.model.checked_sums if frame is self.whole.data.frame else None

    def tree_scores(self, ensemble: Ensemble, inputs: Floats, uses: Flags | None = None) -> Floats:
        """As `scores`, from our trees and their inputs; with `uses`, from each row's own trees only."""
        return self.task.scores(ensemble.link(kernels.predict(ensemble.trees, inputs, uses=uses, n_jobs=self.n_jobs)))

    def trees_scoring(self, rows: Predictions) -> Flags | None:
        """Which trees score each of some `judged` rows, shaped (trees, rows); None where all do."""
        uses = out_of_bag_trees(self.model, self.whole.data, self.problem) if rows.source == "out-of-bag" else None
        return None if uses is None else uses[:, rows.positions]

    @cached_property
    def rows(self) -> Predictions:
        """Every row, with the model's own scores."""
        if self.sample is not None:
            return replace(self.whole.rows.take(self.sample.positions, self.data.weight), sample=self.sample)
        known = self.model.checked_predictions
        scores = self.scores(self.data.frame) if known is None else self.task.scores(known)
        return Predictions.of(self.problem, self.data, scores)

    @cached_property
    def counted(self) -> Predictions:
        """The rows that count towards averages and privacy floors: all but those of zero weight."""
        return self.rows.where(self.rows.weight > 0)

    @cached_property
    def judged(self) -> Predictions:
        """The rows with an outcome; scored out of bag, where they are a forest's own training rows."""
        if not self.task.objective.is_judgeable:
            raise ModelError(_CANNOT_BE_JUDGED[self.task.objective.estimates])
        if not self.problem.has_outcomes:
            raise InputError("This needs the observed outcomes. Pass y (--target on the command line).")
        rows, ensemble = self.rows.where(self.rows.has_outcome), self.model.ensemble
        uses = out_of_bag_trees(self.model, self.whole.data, self.problem)
        if uses is None or ensemble is None:
            return rows
        rows = rows.where(uses.any(axis=0)[rows.positions])
        scores = self.tree_scores(ensemble, ensemble.encode(rows.frame), uses[:, rows.positions])
        return replace(rows, scores=scores, source="out-of-bag")

    @cached_property
    def train_sample(self) -> Dataset | None:
        """The training rows that count; a seeded sample where there are very many."""
        if self.train is None:
            return None
        counted = np.flatnonzero(self.train.weight)
        return self.train.take(counted[spread_sample(len(counted), MOST_REFERENCE_ROWS, self.problem.seed)])

    @property
    def most_rows_asked(self) -> int:
        """How many rows to pass through the model, or its imputer, where a sample will do."""
        return max(2_000, predictions_within(self.model, _SECONDS_OF_SAMPLE))

    @cached_property
    def train_rows(self) -> Predictions | None:
        """`train_sample` with its scores. For a slow model they come from our trees, or else for fewer rows."""
        if self.sample is not None:
            return self.whole.train_rows
        if (data := self.train_sample) is None:
            return None
        ensemble = self.model.ensemble
        # An imputer would cost us as much as it does the library.
        if ensemble and not ensemble.gap_marks and len(data) * len(ensemble.trees.output) > _MOST_OWN_WALKS:
            return Predictions.of(self.problem, data, self.tree_scores(ensemble, ensemble.encode(data.frame)))
        if self.most_rows_asked < len(data):
            data = data.take(spread_sample(len(data), self.most_rows_asked, self.problem.seed))
        return Predictions.of(self.problem, data, self.scores(data.frame))
