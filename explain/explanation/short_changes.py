"""Counterfactuals in values short enough to print, so that a reader who types them in gets what is printed."""

from dataclasses import replace
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case, with_inputs
from explain.explanation.counterfactuals import Counterfactual
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.columns import Column
from explain.inputs.times import DAY

_SHORT_DIGITS = 7
_FEWEST_DIGITS, _FEWEST_WHEN_CONSTRUCTED, _MOST_DIGITS = 4, 2, 15
_CLOCK_STEPS = {2: DAY, 3: 3600, 4: 60}
"""The seconds to which a time is rounded where a number would keep so many digits. Beyond these, one second."""


def shortened(bound: BoundModel, case: Case, found: Counterfactual) -> Counterfactual:
    """The same change in the fewest digits with which the model itself still gives the same prediction.

    A constructed case goes into reports that name no row's value. Its rare values are rounded as far as the
    decision allows, and the prediction is that of the rounded ones.
    """
    is_constructed = case.kind == "typical"
    columns = {name: bound.columns.describe(name) for name in found.changes}
    long = [name for name, value in found.changes.items() if _needs_rounding(columns[name], value, is_constructed)]
    if not long:
        return found
    for digits in range(_FEWEST_WHEN_CONSTRUCTED if is_constructed else _FEWEST_DIGITS, _MOST_DIGITS + 1):
        for values in product(*(_rounded(columns[name], found.changes[name], digits) for name in long)):
            changes = found.changes | dict(zip(long, values, strict=True))
            scores = bound.scores(with_inputs(bound, case.frame, changes))[0]
            prediction = float(scores[found.decision if bound.problem.threshold is None else 0])
            is_alike = is_constructed or abs(prediction - found.prediction) < 1e-7
            if is_alike and bound.problem.decide(scores) == found.decision:
                return replace(found, changes=changes, prediction=prediction)
    return found


def _needs_rounding(column: Column, value: Any, is_constructed: bool) -> bool:
    if column.kind == "category" or pd.isna(value):
        return False
    if is_constructed and column.counts[column.values == value].sum() < SMALLEST_SHOWN:
        return True
    return column.kind == "number" and not column.is_whole and float(f"{value:.{_SHORT_DIGITS}g}") != value


def _rounded(column: Column, value: Any, digits: int) -> list[Any]:
    """The round values on either side, the nearer one first."""
    point = float(column.to_points(pd.Series([value]))[0])
    if column.kind == "number":
        roundings = (ROUND_HALF_EVEN, ROUND_DOWN, ROUND_UP)
        near = [float(Context(digits, rounding).create_decimal(repr(point))) for rounding in roundings]
    else:
        step = _CLOCK_STEPS.get(digits, 1)
        near = [step * float(rounding(point / step)) for rounding in (np.round, np.floor, np.ceil)]
    inside = [each for each in dict.fromkeys(near) if column.points[0] <= each <= column.points[-1]]
    # A few more digits are better than a value outside the known range.
    return column.from_points(np.array(inside if digits < _SHORT_DIGITS else near, dtype=float)).tolist()
