"""What a CatBoost model shows of how it was trained."""

import json
from functools import cached_property
from typing import Any

import numpy as np

from explain.models.readers.training import Training

_START_AT_THE_MEAN = ("RMSE", "MAE", "Quantile", "MAPE")


class CatBoostTraining(Training):
    @cached_property
    def settings(self) -> dict[str, Any]:
        """A sum of models keeps only the loss that they share."""
        stored = self.estimator.get_metadata()
        if "loss_function" in stored and "params" not in stored:
            return {"loss_function": json.loads(stored["loss_function"])}
        return dict(json.loads(stored.get("params", "{}")))

    @property
    def loss(self) -> str:
        return str(self.settings.get("loss_function", {}).get("type", ""))

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.estimator.get_params())

    @property
    def weighs_classes(self) -> bool:
        return len(set(self.settings.get("data_processing_options", {}).get("class_weights") or ())) > 1

    @property
    def constraints(self) -> dict[int, int]:
        given = self.estimator.get_all_params().get("monotone_constraints") or {}
        return {
            int(at): int(direction)
            for at, direction in (given.items() if isinstance(given, dict) else enumerate(given))
        }

    @property
    def shows_offset(self) -> bool:
        """A baseline turns off the start from the mean, which is otherwise the default of a few losses."""
        name, settings = "boost_from_average", self.settings
        is_off = settings.get("boosting_options", {}).get(name) is False and name not in settings.get("flat_params", {})
        return is_off and self.loss in _START_AT_THE_MEAN and not np.any(self.estimator.get_scale_and_bias()[1])
