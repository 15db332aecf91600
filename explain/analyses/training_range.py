"""How rows and values stand to those that the model was trained on."""

from typing import Any

import numpy as np
import pandas as pd

from explain.analyses.study import Study, once
from explain.arrays import Flags
from explain.inputs.columns import UNSEEN, Column, describe
from explain.inputs.overlap import shared_rows


@once
def trained_on(study: Study, feature: str) -> Column | None:
    """The feature in all training rows; without them, the categories that the model remembers, if any."""
    if study.train is not None:
        is_category = study.column(feature).kind == "category"
        return describe(feature, study.train.frame[feature], categorical=is_category)
    remembered = next((entry.categories for entry in study.model.schema if entry.name == feature), ())
    return describe(feature, pd.Series(remembered), categorical=True) if remembered else None


@once
def trained_on_rows(study: Study) -> Flags:
    """Which of the rows being judged the model is known to have been trained on."""
    if study.train is None or study.is_training_data:
        return np.full(len(study.data.frame), study.is_training_data)
    return shared_rows(study.data.frame, study.train.frame, study.features)


def is_outside(trained: Column, values: "pd.Series[Any]") -> Flags:
    """Below or above every training value, or a category that training never saw."""
    points = trained.to_points(values)
    if trained.kind == "category":
        return np.asarray(points == UNSEEN)
    if not len(trained.points):
        return np.asarray(~np.isnan(points))
    return np.asarray((points < trained.points[0]) | (points > trained.points[-1]))
