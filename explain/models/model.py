"""A fitted model, bound to the data's columns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.inputs.frames import as_frame
from explain.inputs.linked import Linkage
from explain.inputs.objective import Objective
from explain.inputs.schema import ColumnSchema
from explain.models.calling.caller import Caller
from explain.models.ensemble import Ensemble, filled_cells
from explain.models.identity import fingerprint_of, settings_of, versions_of
from explain.models.pipelines.pipeline import last_pipeline
from explain.models.readers.base import Family
from explain.models.sums import WhyEstimated
from explain.models.wrappers.single import prepared


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """What the rest of the package knows of a model. Made by `load_model`; it can be pickled.

    Attributes
    ----------
    estimator
        The user's object, never changed.
    name, family, n_trees
        Of the estimator inside any pipeline, search or other single wrapper.
    features, schema
        The source columns that the model reads, with each set of linked ones as one.
    offset
        Those of `features` that the sum of trees starts from.
    classes : tuple or None
        In the model's order; None for regression.
    objective : Objective
        What the predictions estimate.
    n_outputs : int
        Columns of `predict`.
    own_threshold, own_positive
        The model's own threshold, if it has one, on the probability of `classes[own_positive]`.
    reweighted : bool
        Whether class weights or resampling have shifted the probabilities.
    ensemble : Ensemble or None
        The verified trees, if each of their inputs is one column's own.
    shap_only : Ensemble or None
        The verified trees otherwise. They cannot tell what a change to a column would do, so all but SHAP values
        comes from the model's own predictions. With neither, `why_estimated` gives the reason.
    checked_predictions : array or None
        `predict` on the data given to `load_model`, if all of its rows were checked. Not pickled.
    checked_sums : tuple or None
        Likewise the trees' inputs for that data, and their raw output.
    """

    estimator: Any
    name: str
    family: Family
    n_trees: int
    features: tuple[str, ...]
    schema: tuple[ColumnSchema, ...]
    offset: tuple[str, ...] = ()
    classes: tuple[Any, ...] | None
    objective: Objective
    n_outputs: int
    own_threshold: float | None
    own_positive: int
    reweighted: bool
    ensemble: Ensemble | None
    shap_only: Ensemble | None = None
    why_estimated: WhyEstimated | None
    checked_predictions: Floats | None
    checked_sums: tuple[Floats, Floats] | None
    caller: Caller
    """For this layer only."""
    linkage: Linkage = field(default_factory=Linkage)
    before_linking: "Model | None" = None

    def __repr__(self) -> str:
        return f"Model({self.name}, {self.n_trees} trees, {len(self.features)} features)"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "checked_predictions": None, "checked_sums": None}

    @property
    def members(self) -> tuple["Model", ...]:
        """The models that score rows: this one, or one for each fold of a cross-validation."""
        return (self,)

    @property
    def ensembles(self) -> list[Ensemble]:
        """The verified trees of all `members`, which share a link unless `is_combined`; or of none."""
        return [member.ensemble for member in self.members if member.ensemble is not None]

    @property
    def shap_ensemble(self) -> Ensemble | None:
        """The trees that SHAP values come from."""
        return self.ensemble or self.shap_only

    @property
    def shap_ensembles(self) -> list[Ensemble]:
        """Those of all `members`; or of none."""
        return [member.shap_ensemble for member in self.members if member.shap_ensemble is not None]

    def with_trees(self, change: Callable[[Ensemble], Ensemble | None]) -> "Model":
        """The model with its verified trees changed, whichever kind they are."""
        ensemble, shap_only = (trees and change(trees) for trees in (self.ensemble, self.shap_only))
        return replace(self, ensemble=ensemble, shap_only=shap_only)

    def fills_gaps_in(self, frame: pd.DataFrame) -> bool:
        """Whether the trees are explained on values that an imputer works out from these rows' other columns."""
        marks = [mark for ensemble in self.shap_ensembles for mark in ensemble.gap_marks]
        return bool(marks) and bool(filled_cells(frame[list(self.features)], marks).any())

    @property
    def stepwise(self) -> Ensemble | None:
        """The ensemble, if predictions change only at its trees' thresholds."""
        return None if self.ensemble is None or self.ensemble.has_linear_terms else self.ensemble

    @property
    def is_combined(self) -> bool:
        """Whether it is a function of several sums, whose SHAP values are exact for each sum but not for the whole."""
        return any(ensemble.is_combined for ensemble in self.shap_ensembles)

    @property
    def has_exact_shap(self) -> bool:
        return bool(self.shap_ensembles) and not self.is_combined

    @property
    def needs_background(self) -> bool:
        """Whether SHAP values need reference rows, because the model does not remember its own."""
        return not self.shap_ensembles or any(ensemble.needs_background for ensemble in self.shap_ensembles)

    @property
    def unlinked(self) -> "Model":
        """The model with a feature for each of the user's own columns."""
        return self.before_linking or self

    @cached_property
    def settings(self) -> dict[str, object]:
        """The non-default parameters that are numbers, flags or short words."""
        return settings_of(self.caller.reader)

    @cached_property
    def versions(self) -> dict[str, str]:
        """The version of each library that the model comes from."""
        return versions_of(self.caller.reader)

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint_of(self.caller.reader)

    def fingerprint(self) -> str:
        """A hex digest of what the model learned, the same in any process and after a save and load."""
        return self._fingerprint

    def table(self, X: Any) -> pd.DataFrame:
        """`X` as a pandas frame with string column names, its index, all its columns, and then combined features.

        Raises
        ------
        InputError
            If one of `features` is missing or repeated.
        """
        return self.linkage.with_features(self.caller.table(X))

    def predict(self, frame: pd.DataFrame, *, n_jobs: int = 1) -> Floats:
        """The model's own predictions, shaped (rows, outputs).

        They are in target units; for two classes, the probability of `classes[1]`; for more, of each class.
        """
        if not len(frame):
            return np.zeros((0, self.n_outputs))
        return self.caller.predict(self.linkage.with_inputs(frame), n_jobs)

    def prepared(self, frame: pd.DataFrame) -> pd.DataFrame | None:
        """What the pipeline makes of the rows, or None without a pipeline."""
        reader = self.caller.reader
        pipeline = last_pipeline(reader)
        if pipeline is None:
            return None
        made = self.caller.call(partial(prepared, reader), self.linkage.with_inputs(frame))
        return as_frame(made, names=pipeline.inputs.output_names(), absent=reader.core.inputs.absent).set_axis(
            frame.index
        )
