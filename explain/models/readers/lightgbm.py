"""LightGBM's estimators and boosters."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import BoosterReader, Family, OffsetForm, as_outputs
from explain.models.readers.lightgbm_inputs import LightGBMInputs
from explain.models.readers.lightgbm_stored import StoredBooster, nodes_of
from explain.models.readers.lightgbm_training import LightGBMTraining
from explain.models.readers.objectives import LIGHTGBM, numbers_in, objective_named
from explain.models.readers.training import Training
from explain.models.sums import NotATreeSum, TreeSum

_LINKS: dict[str, tuple[links.Link, links.Scale]] = {
    "binary": (links.sigmoid, "log-odds"),
    "cross_entropy": (links.sigmoid, "log-odds"),
    "cross_entropy_lambda": (links.softplus, "transformed"),
    "multiclass": (links.softmax, "class-score"),
    "multiclassova": (links.sigmoid, "class-score"),
    "poisson": (links.exp, "log"),
    "gamma": (links.exp, "log"),
    "tweedie": (links.exp, "log"),
}


class LightGBMReader(BoosterReader):
    library, seconds_per_tree = "LightGBM", 6e-8

    @cached_property
    def _stored(self) -> StoredBooster:
        return StoredBooster(self.estimator)

    @cached_property
    def inputs(self) -> LightGBMInputs:
        return LightGBMInputs(self._stored)

    @cached_property
    def training(self) -> Training:
        return LightGBMTraining(self._stored)

    @property
    def is_fitted(self) -> bool:
        return self._stored.is_bare or bool(self.estimator.__sklearn_is_fitted__())

    @property
    def has_trees(self) -> bool:
        return self.n_trees > 0

    @property
    def family(self) -> Family:
        return "forest" if "average_output" in self._stored.header else "boosting"

    @property
    def n_trees(self) -> int:
        count, best = int(self._stored.booster.num_trees()), int(self._stored.booster.best_iteration)
        return min(count, best * self._stored.per_round) if best > 0 else count

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        if not self._stored.is_bare:
            return super().classes
        is_classifier = self._stored.objective[0] in ("binary", "multiclass", "multiclassova")
        return tuple(range(max(2, self._stored.per_round))) if is_classifier else None

    @property
    def n_targets(self) -> int:
        return self._stored.per_round if self.classes is None else 1

    @property
    def objective(self) -> Objective:
        name, *options = self._stored.objective
        if name == "custom" and self.classes is not None:
            # The hessians of a loss on log-odds are below 1; those of a loss on the outcome itself are mostly 1.
            hessians, counts, _ = next(self._stored.first_round())
            return Objective(name, "unknown" if len(counts) > 1 and np.allclose(hessians, counts) else "probability")
        if name == "regression" and "sqrt" in options:
            return Objective(name, "typical")
        power = self._stored.parameter("tweedie_variance_power")
        return objective_named(
            name,
            LIGHTGBM,
            is_classifier=self.classes is not None,
            levels=numbers_in(self._stored.parameter("alpha")),
            power=float(power) if power else None,
        )

    @property
    def is_conventional(self) -> bool:
        return not self._stored.is_bare and (self.classes is None or self._stored.objective[0] != "custom")

    def predict(self, data: Any) -> Floats:
        if self.is_conventional:
            return super().predict(data)
        values = as_outputs(self._stored.booster.predict(data), classes=None)
        return as_outputs(
            self._link()[0](values) if self._stored.objective[0] == "custom" else values, classes=self.classes
        )

    @property
    def offset_form(self) -> OffsetForm | None:
        return None if self.family == "forest" else OffsetForm("init_score", self._stored.per_round, self._stored.slope)

    def predict_with_offset(self, data: Any, offset: Floats) -> Floats:
        raw = as_outputs(self.estimator.predict(data, raw_score=True), classes=None)
        return as_outputs(self._link()[0](self._stored.slope * (raw + offset)), classes=self.classes)

    def _link(self) -> tuple[links.Link, links.Scale]:
        name, *options = self._stored.objective
        if name == "custom" and self.classes is not None:
            return links.of_classes(self._stored.per_round)
        if "sqrt" in options:
            return links.signed_square, "transformed"
        return _LINKS.get(name, (links.identity, "target"))

    def read(self, data: Any) -> TreeSum:
        text = self._stored.trees
        if "\nis_linear=1" in text:
            raise NotATreeSum("linear-leaves")
        nodes, zero_is_missing = nodes_of(text)
        coding = self.inputs.coding(data, zero_is_missing)
        weight = self._stored.slope * (self._stored.per_round / self.n_trees if self.family == "forest" else 1)
        stage, output = np.divmod(np.arange(len(nodes.sizes)), self._stored.per_round)
        total = nodes.tree_sum(
            coding, width=self.inputs.width, base=np.zeros(self._stored.per_round), output=output, weight=weight
        )
        link, scale = self._link()
        return replace(
            total,
            link=link,
            scale=scale,
            stage=stage if self.family == "boosting" else None,
            n_used=self.n_trees if self.n_trees < len(stage) else None,
        ).two_classes_as_one(self.classes)

    def state(self) -> object:
        trees = self._stored.trees.partition(f"\nTree={self.n_trees}\n")[0].strip()
        return trees, self._stored.objective, self.inputs.names, self._stored.booster.pandas_categorical
