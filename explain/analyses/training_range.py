"""How rows and values stand to those that the model was trained on."""

from dataclasses import replace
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
        return study.column(feature).among(study.train.frame[feature])
    remembered = next((entry.categories for entry in study.model.schema if entry.name == feature), ())
    if not remembered:
        return None
    labels = describe(feature, pd.Series(remembered), categorical=True)
    return replace(labels, is_free_text=study.column(feature).is_free_text)


@once
def trained_on_rows(study: Study) -> Flags:
    """Which of the rows being judged the model is known to have been trained on."""
    if study.train is None or study.is_training_data:
        return np.full(len(study.data.frame), study.is_training_data)
    return shared_rows(study.data.frame, study.train.frame, study.features)


def is_outside(trained: Column, values: "pd.Series[Any]") -> Flags:
    """Beyond every finite training value, or a category or an infinity that training never saw.

    Free text is new in every row, and never outside.
    """
    points, known = trained.to_points(values), trained.finite_points
    if trained.kind == "category":
        return np.asarray((points == UNSEEN) & (not trained.is_free_text))
    is_beyond = (points < known.min(initial=np.inf)) | (points > known.max(initial=-np.inf))
    return np.asarray(is_beyond & ~np.isin(points, trained.infinite_points))
