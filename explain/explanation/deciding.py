"""Bind the costs to their rows, and choose the threshold in force."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError
from explain.evaluation.threshold import Threshold, choose_threshold
from explain.inputs.costs import MISTAKES, UNNAMED, Costs
from explain.inputs.dataset import Dataset
from explain.inputs.per_row import for_other_rows, numbers_per_row
from explain.inputs.task import Task
from explain.models import Model


def with_costs(data: Dataset, costs: Costs | None) -> Dataset:
    """The rows with their own costs, where those differ by row. Only a row with an outcome needs any."""
    if costs is None or not costs.by_row:
        return data
    amounts = {name: np.full(len(data), getattr(costs, name), float) for name in MISTAKES if name not in costs.by_row}
    for name, given in costs.by_row.items():
        amounts[name] = numbers_per_row(given, data.frame, option=f"{name} cost", least=0, needed=data.has_outcome)
        if not (amounts[name] * data.weight > 0).any():
            raise InputError(f"The {name} cost is above zero in no row. Check its column.")
    return replace(data, costs=np.column_stack([amounts[name] for name in MISTAKES]))


def mean_costs(data: Dataset, costs: Costs | None) -> Costs | None:
    if costs is None or data.costs is None:
        return costs
    known = {name: amounts for name, amounts in zip(MISTAKES, data.costs.T, strict=True) if name in costs.by_row}
    means = {
        name: float(np.nansum(amounts * data.weight) / data.weight[~np.isnan(amounts)].sum())
        for name, amounts in known.items()
    }
    return Costs(**{**vars(costs), **means})


def named_costs(costs: Costs | None, frame: pd.DataFrame) -> Costs | None:
    """The costs without any row's own amounts, which must not reach a report."""
    if costs is None:
        return None
    return replace(costs, **{name: for_other_rows(given, frame) or UNNAMED for name, given in costs.by_row.items()})


def cost_threshold(
    model: Model, task: Task, free: Dataset | None, costs: Costs | None, means: Callable[[], Costs | None]
) -> Threshold | None:
    """The threshold where the user gave neither one nor a capacity. `free` holds the usable validation rows."""
    validation = None
    if costs is not None and free is not None and 0 < (truth := task.truth(free.outcomes)[:, 0]).mean() < 1:
        free, costs = _validation_costs(free, costs, means)
        miss, false_alarm = (costs.miss, costs.false_alarm) if free.costs is None else free.costs.T
        scores: Floats = task.scores(model.predict(free.frame))[:, 0]
        validation = scores, free.weight * truth * miss, free.weight * (1 - truth) * false_alarm
    else:
        costs = means()
    own = None if model.own_threshold is None else (model.own_threshold, model.own_positive)
    return choose_threshold(task, costs=costs, validation=validation, own=own, is_reweighted=model.reweighted)


def _validation_costs(free: Dataset, costs: Costs, means: Callable[[], Costs | None]) -> tuple[Dataset, Costs]:
    """The rows with the cost columns of the same names, and their means. Amounts without a name give their mean."""
    names = {name: for_other_rows(cost, free.frame) or getattr(means(), name) for name, cost in costs.by_row.items()}
    costs = replace(costs, **names)
    try:
        free = with_costs(free, costs)
    except InputError as error:
        raise InputError(f"In validation: {error}") from error
    return free, mean_costs(free, costs) or costs
