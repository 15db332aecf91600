"""Objects of unknown classes, which may hold fitted trees. Nothing that they answer is taken on trust."""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import ModelError
from explain.inputs.objective import Objective
from explain.models.parts import answer, stored
from explain.models.readers.base import BoosterReader, Reader, as_outputs, is_a, plain_values
from explain.models.readers.inputs import Inputs
from explain.models.readers.training import Training
from explain.models.wrappers.committees import Committee
from explain.models.wrappers.single import Wrapper


class _HolderInputs(Inputs):
    @property
    def names(self) -> tuple[str, ...] | None:
        names = _listed(self.estimator, "feature_names_in_")
        return None if names is None else tuple(map(str, names))

    @property
    def width(self) -> int | None:
        return _count(self.estimator, "n_features_in_")


class _HolderTraining(Training):
    @property
    def weighs_classes(self) -> bool:
        return False

    @property
    def parameters(self) -> dict[str, Any]:
        given = answer(lambda: self.estimator.get_params(deep=False))
        return given if isinstance(given, dict) else {}


class Holder(Committee):
    """Explained from its own predictions. `held` gives the tree models within, by the path to each."""

    def __init__(self, estimator: Any, held: Mapping[str, Reader], *, has_own_trees: bool) -> None:
        super().__init__(estimator, list(held.values()), "unreadable")
        self._paths, self._has_own_trees = list(held), has_own_trees

    @cached_property
    def inputs(self) -> Inputs:
        return _HolderInputs(self.estimator)

    @cached_property
    def training(self) -> Training:
        return _HolderTraining(self.estimator)

    @property
    def has_trees(self) -> bool:
        return self._has_own_trees

    @property
    def n_targets(self) -> int:
        return _count(self.estimator, "n_outputs_") or 1

    @property
    def classes(self) -> tuple[Any, ...] | None:
        """Its own, or those of the classifiers within if it gives probabilities."""
        if own := _listed(self.estimator, "classes_"):
            return own
        held = {one.classes for one in self.members}
        return held.pop() if len(held) == 1 and answer(lambda: self.estimator.predict_proba) else None

    @property
    def objective(self) -> Objective:
        """It may transform what it holds, so only a quantile keeps its loss."""
        held = super().objective
        return held if held.levels else replace(held, loss=None, power=None)

    def predict(self, data: Any) -> Floats:
        if self.classes is not None:
            return super().predict(data)
        answers = self.estimator.predict(data)
        if isinstance(answers, tuple | Mapping):
            raise ModelError(f"This {self.name} gives several things for each row. {self.next_step}")
        classifies = all(one.classes for one in self.members) and bool(self.members)
        is_classifier = classifies or is_a(self.estimator, "sklearn", "ClassifierMixin")
        if is_classifier and np.asarray(answers).dtype.kind != "f":
            raise ModelError(
                f"This {self.name} gives a classifier's labels, but lacks predict_proba or classes_. {self.next_step}"
            )
        return as_outputs(answers, classes=None)

    @property
    def next_step(self) -> str:
        if not self.members:
            return "Pass a fitted tree, forest or boosting model."
        path, one = self._paths[0], self.members[0]
        return (
            f"Pass a model that it holds, such as the {one.name} at model{path}, "
            "with the columns that it was fitted on."
        )

    def passed_through(self) -> Reader | None:
        """The one classifier within, if `predict` hands it the rows untouched and returns its answer untouched."""
        if self.classes is not None or len(self.members) != 1 or self.members[0].classes is None:
            return None
        (inner,) = self.members
        name = next((name for name, value in stored(self.estimator).items() if value is inner.estimator), None)
        # Any work on a bare object fails or makes another; the frame shows work that is done on frames only.
        probes = (object(), pd.DataFrame(0.5, index=[0], columns=list(inner.inputs.names or ["x0"])))
        return inner if name and all(answer(_passes_on, self.estimator, name, rows) for rows in probes) else None


def _passes_on(holder: Any, attribute: str, rows: object) -> bool:
    twin, echo, before = copy.copy(holder), _Echo(), repr(rows)
    if twin is holder:
        return False
    setattr(twin, attribute, echo)
    return twin.predict(rows) is echo and echo.rows is rows and repr(rows) == before


class _Echo:
    def predict(self, rows: object) -> "_Echo":
        self.rows = rows
        return self


def _listed(model: object, name: str) -> tuple[Any, ...] | None:
    values = answer(getattr, model, name)
    return plain_values(values) if isinstance(values, list | tuple | np.ndarray | pd.Index) else None


def _count(model: object, name: str) -> int | None:
    value = answer(getattr, model, name)
    return int(value) if isinstance(value, int | np.integer) else None


class Restated(Wrapper):
    """A model that predicts something other than what its trees were grown for."""

    def __init__(self, inner: Reader, objective: Objective) -> None:
        super().__init__(inner.estimator, inner)
        self._objective = objective

    @property
    def objective(self) -> Objective:
        return self._objective

    @property
    def is_conventional(self) -> bool:
        return False

    def state(self) -> object:
        return self.inner.state()


def restated(reader: Reader) -> Reader:
    """Keep regressors of quantiles, ranks and survival from being judged as if they estimated a mean."""
    model, name = reader.estimator, type(reader.estimator).__name__
    is_survival = is_a(model, "sksurv", "SurvivalAnalysisMixin")
    is_named_so = re.search("Quantile|Surviv|Ranker", name) and not isinstance(reader, BoosterReader)
    if not (is_survival or is_named_so) or not reader.is_fitted or reader.classes:
        return reader
    settings = stored(model)
    levels: Any = next((settings[key] for key in ("default_quantiles", "quantile", "q") if key in settings), None)
    if is_survival:
        gives_times = settings.get("loss") in ("squared", "ipcwls")
        return Restated(reader, Objective(name, "survival-time" if gives_times else "hazard"))
    if "Quantile" in name and np.asarray(levels).dtype.kind == "f":
        return Restated(reader, Objective(name, "quantile", "pinball", levels=tuple(np.ravel(levels).tolist())))
    is_told = isinstance(levels, str) or reader.objective.levels or not reader.objective.is_judgeable
    return reader if is_told else Restated(reader, Objective(name, "unknown"))
