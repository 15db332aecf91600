"""How rows and values stand to those that the model was trained on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Flags
from explain.explanation.bound_model import BoundModel
from explain.explanation.out_of_bag import out_of_bag_trees
from explain.inputs.columns import UNSEEN, Column, describe
from explain.inputs.overlap import shared_rows
from explain.memo import once
from explain.models.training import facts


@once
def trained_on(bound: BoundModel, feature: str) -> Column | None:
    """The feature in all training rows; without them, the categories that the model remembers, if any."""
    if bound.train is not None:
        return bound.columns.describe(feature).among(bound.train.frame[feature])
    remembered = next((entry.categories for entry in bound.model.schema if entry.name == feature), ())
    if not remembered:
        return None
    labels = describe(feature, pd.Series(remembered), categorical=True)
    return replace(labels, is_free_text=bound.columns.describe(feature).is_free_text)


@once
def trained_on_rows(bound: BoundModel) -> Flags:
    """Which of the rows being judged the model is known to have been trained on."""
    if bound.train is None or is_training_data(bound):
        return np.full(len(bound.data.frame), is_training_data(bound))
    return shared_rows(bound.data.frame, bound.train.frame, bound.features)


@once
def is_training_data(bound: BoundModel) -> bool:
    """Whether the counts in the model's leaves show the rows being judged to be its own training rows."""
    is_out_of_bag = out_of_bag_trees(bound.model, bound.data, bound.problem) is not None
    return is_out_of_bag or bool(facts.is_training_data(bound.model, bound.data.frame))


def is_outside(trained: Column, values: "pd.Series[Any]") -> Flags:
    """Beyond every finite training value, or a category or an infinity that training never saw.

    Free text is new in every row, and never outside.
    """
    points, known = trained.to_points(values), trained.finite_points
    if trained.kind == "category":
        return np.asarray((points == UNSEEN) & (not trained.is_free_text))
    is_beyond = (points < known.min(initial=np.inf)) | (points > known.max(initial=-np.inf))
    return np.asarray(is_beyond & ~np.isin(points, trained.infinite_points))
