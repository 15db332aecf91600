"""Set models on the same footing, so that their figures can be compared draw by draw."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.explanation.bound_model import BoundModel

MOST_MODELS = 8


def paired(given: Mapping[str, BoundModel]) -> dict[str, BoundModel]:
    """The models with one loss, grouping and seed: the groups that were named, or else the coarsest found."""
    if not 2 <= len(given) <= MOST_MODELS:
        raise InputError(f"There are {len(given)} models to compare. Give from 2 to {MOST_MODELS}.")
    first_name = next(iter(given))
    for name, bound in given.items():
        _require_alike(f"{first_name!r} and {name!r}", given[first_name], bound)
    groupings = [bound.problem.grouping for bound in given.values()]
    named = [grouping for grouping in groupings if grouping.is_named]
    if any(not np.array_equal(grouping.codes, named[0].codes) for grouping in named):
        raise InputError("The models have different groups. Give them all the same groups.")
    grouping = min(named or groupings, key=lambda grouping: grouping.codes.max())
    seed = min(bound.problem.seed for bound in given.values())
    shares_loss = len({_loss_of(bound) for bound in given.values()}) == 1

    def regrouped(bound: BoundModel) -> BoundModel:
        if not shares_loss and bound.task.own_loss:
            task = replace(bound.task, objective=replace(bound.task.objective, loss=None))
            bound = replace(bound, problem=replace(bound.problem, task=task))
        if bound.problem.seed == seed and np.array_equal(bound.data.groups, grouping.codes):
            return bound
        problem = replace(bound.problem, grouping=grouping, seed=seed)
        return replace(bound, problem=problem, data=replace(bound.data, groups=grouping.codes))

    return {name: regrouped(bound) for name, bound in given.items()}


def _loss_of(bound: BoundModel) -> tuple[object, ...]:
    return bound.task.own_loss, bound.task.objective.power, bound.task.levels


def _require_alike(both: str, first: BoundModel, other: BoundModel) -> None:
    if other.task.kind != first.task.kind or (other.task.classes and other.task.outputs != first.task.outputs):
        raise InputError(f"{both} predict different things. Compare models of one task and positive class.")
    if set(first.task.levels) - {0.5} != set(other.task.levels) - {0.5}:
        raise InputError(f"{both} aim at different quantiles of the outcome. Compare models with the same aim.")
    if (other.problem.costs, other.problem.mean_costs) != (first.problem.costs, first.problem.mean_costs):
        raise InputError(f"{both} have different costs. Give all models the same costs.")
    if not _same_rows(first, other):
        raise InputError(f"{both} are judged on different rows. Give all models the same X and y, in one order.")
    mine, theirs = [bound.data.weight / bound.data.weight.sum() for bound in (first, other)]
    if not np.allclose(mine, theirs, rtol=1e-6, atol=0):
        raise InputError(f"{both} have different weights. Give all models the same sample_weight.")
    if len(other.judged) != len(first.judged):
        raise InputError(f"{both} have out-of-bag predictions for different rows. Compare them on held-out rows.")


def _same_rows(first: BoundModel, second: BoundModel) -> bool:
    if not np.array_equal(first.rows.truth, second.rows.truth, equal_nan=True):
        return False
    # Columns may be coded differently for each model, so one that agrees is enough.
    shared = [name for name in first.features if name in second.features]
    cells = ((first.data.frame[name], second.data.frame[name]) for name in shared)
    return not shared or any(np.array_equal(pd.factorize(a)[0], pd.factorize(b)[0]) for a, b in cells)
