"""XGBoost's estimators and boosters."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import BoosterReader, Family, OffsetForm, as_outputs, is_a, is_unaltered
from explain.models.readers.objectives import XGBOOST, numbers_in, objective_named
from explain.models.readers.xgboost_inputs import XGBoostInputs
from explain.models.readers.xgboost_stored import LEAST_GAP, LOGARITHMIC, LOGISTIC, StoredBooster, installed_version
from explain.models.readers.xgboost_training import XGBoostTraining
from explain.models.sums import SINGLE, TreeSum

_GIVES_NO_PROBABILITY = ("binary:logitraw", "multi:softmax")
_SORTS_QUANTILES = [3, 4]


class XGBoostReader(BoosterReader):
    library, seconds_per_tree = "XGBoost", 1e-8

    @cached_property
    def _stored(self) -> StoredBooster:
        return StoredBooster(self.estimator)

    @cached_property
    def inputs(self) -> XGBoostInputs:
        return XGBoostInputs(self._stored)

    @cached_property
    def training(self) -> XGBoostTraining:
        return XGBoostTraining(self._stored)

    @property
    def n_trees(self) -> int:
        return self._stored.n_trees

    @property
    def is_fitted(self) -> bool:
        try:
            return (self._stored.is_bare or self.estimator.__sklearn_is_fitted__()) and bool(
                self._stored.booster.num_features()
            )
        except ValueError:
            return False

    @property
    def has_trees(self) -> bool:
        return self._stored.config["gradient_booster"]["name"] != "gblinear" and self._stored.rounds > 0

    @property
    def family(self) -> Family:
        return "forest" if self._stored.rounds == 1 and self._stored.parallel > 1 else "boosting"

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        if not self._stored.is_bare and not is_a(self.estimator, "xgboost", "XGBClassifier"):
            return None
        if self._stored.objective.startswith("multi:"):
            count = int(self._stored.config["learner_model_param"]["num_class"])
        elif self._stored.objective.startswith("binary:") or not self._stored.is_bare:
            count = 2
        else:
            return None
        return super().classes or tuple(range(count))

    @property
    def n_targets(self) -> int:
        return self._stored.n_targets

    @property
    def objective(self) -> Objective:
        name, is_classifier = self._stored.objective, self.classes is not None
        if name == "reg:squarederror" and self.training.has_custom_objective():
            return Objective("custom", "unknown")
        if not is_classifier and name in (*_GIVES_NO_PROBABILITY, "multi:softprob"):
            return Objective(name, "unknown")
        stored = self._stored.objective_settings
        levels = numbers_in(stored.get("quantile_alpha") or stored.get("expectile_alpha", ""))
        power = float(str(np.float32(stored.get("tweedie_variance_power", "nan"))))  # 1.2 is stored as 1.20000005
        return objective_named(name, XGBOOST, is_classifier=is_classifier, levels=levels, power=power)

    @property
    def gains_from_threads(self) -> bool:
        return (
            is_unaltered(self.estimator, "xgboost")
            and self._stored.config.get("generic_param", {}).get("nthread") == "1"
        )

    @property
    def is_conventional(self) -> bool:
        return not self._stored.is_bare and self._stored.objective not in _GIVES_NO_PROBABILITY

    def predict(self, data: Any, **options: Any) -> Floats:
        if isinstance(data, pd.DataFrame) and not self.inputs.categories:
            data = data.to_numpy(np.float32)  # what XGBoost would do, a column at a time and more slowly
        elif isinstance(data, pd.DataFrame):
            self.inputs.require_training_labels(data)
        if self.is_conventional:
            own = self.estimator.predict if self.classes is None else self.estimator.predict_proba
            return as_outputs(own(data, **options), classes=self.classes)
        needs_link = self._stored.objective in _GIVES_NO_PROBABILITY
        if self._stored.is_bare:
            values = self._stored.booster.inplace_predict(
                data, predict_type="margin" if needs_link else "value", **options
            )
        else:
            values = self.estimator.predict(data, output_margin=True, **options)
        values = as_outputs(values, classes=None)
        return as_outputs(self._link()[0](values) if needs_link else values, classes=self.classes)

    @property
    def offset_form(self) -> OffsetForm:
        return OffsetForm("base_margin", self._stored.n_scores, replaces_base=True)

    def predict_with_offset(self, data: Any, offset: Floats) -> Floats:
        return self.predict(data, base_margin=offset[:, 0] if offset.shape[1] == 1 else offset)

    def _link(self) -> tuple[links.Link, links.Scale]:
        objective = self._stored.objective
        if objective.startswith("multi:"):
            return links.softmax, "class-score"
        if objective in LOGISTIC or (objective == "binary:logitraw" and self.classes):
            return links.sigmoid, "log-odds"
        if objective in LOGARITHMIC:
            return links.exp, "log"
        if objective == "reg:expectileerror" and self.n_targets > 1:
            return _stacked_gaps, "transformed"
        if objective == "reg:quantileerror" and self.n_targets > 1 and installed_version() >= _SORTS_QUANTILES:
            return links.ascending, "transformed"
        return (links.step, "transformed") if objective == "binary:hinge" else (links.identity, "target")

    def read(self, data: Any) -> TreeSum:
        model = self._stored.model
        output = np.array(model["tree_info"])
        base = self._stored.base()
        weight = np.asarray(model.get("weight_drop", 1.0), dtype=np.float64)
        nodes = self._stored.trees.nodes()
        total = nodes.tree_sum(
            self.inputs.coding(data), width=self._stored.width, base=base, output=output, weight=weight
        )
        ends = np.array(model["iteration_indptr"])
        link, scale = self._link()
        return replace(
            total,
            link=link,
            scale=scale,
            stage=np.repeat(np.arange(len(ends) - 1), np.diff(ends)) if self.family == "boosting" else None,
            precision=SINGLE,
            n_used=self.n_trees if self.n_trees < len(output) else None,
        ).two_classes_as_one(self.classes)

    def state(self) -> object:
        arrays = ("left_children", "split_indices", "split_conditions", "default_left", "categories", "leaf_weights")
        return (
            [self._stored.trees[name] for name in arrays],
            self._stored.base(),
            self._stored.rounds,
            self.inputs.names,
        )


def _stacked_gaps(raw: Floats) -> Floats:
    """Each expectile after the first is stored as its gap from the one before."""
    return np.cumsum(np.concatenate([raw[..., :1], links.softplus(raw[..., 1:]) + LEAST_GAP], axis=-1), axis=-1)
