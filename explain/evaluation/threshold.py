"""Choose the threshold in force, never on the outcomes being judged."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

import numpy as np

from explain.arrays import Floats
from explain.errors import InputError
from explain.inputs.columns import shortest_between
from explain.inputs.costs import Costs
from explain.inputs.task import FLIP_DECIMALS, Task

Source = Literal["given", "capacity", "validation", "model", "costs", "reweighted", "default"]


@dataclass(frozen=True)
class Threshold:
    """A row is flagged when its probability is at least `value`."""

    value: float
    source: Source
    is_fallback: bool = False
    """Whether validation rows were given to choose it on, and could not be used."""
    capacity: float | None = None
    """The share of the weight, or as an int the number of rows, that may be flagged."""
    n_tied: int = 0
    """How many rows share the score at which the capacity ran out. None of them is flagged."""


def check_decision_options(threshold: object, costs: object, capacity: object, *, is_classifier: bool) -> None:
    if costs is not None and not isinstance(costs, Costs):
        raise InputError(f"costs={costs!r} cannot be used. Give Costs(miss=..., false_alarm=...).")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise InputError(f"threshold={threshold!r} cannot be used. Give a probability from 0 to 1.")
    if capacity is not None:
        most = np.inf if isinstance(capacity, Integral) else 1
        if isinstance(capacity, bool) or not (isinstance(capacity, Real) and 0 < float(capacity) <= most):
            raise InputError(
                f"capacity={capacity!r} cannot be used. Give a share of the rows, such as 0.1, or a whole number of "
                "rows, such as 500."
            )
        if threshold is not None:
            raise InputError("capacity sets the threshold. Leave out one of capacity and threshold.")
    if not is_classifier and any(option is not None for option in (threshold, costs, capacity)):
        raise InputError("A regression model makes no yes-or-no decision. Leave out costs, threshold and capacity.")


def choose_threshold(
    task: Task,
    *,
    costs: Costs | None,
    validation: tuple[Floats, Floats, Floats] | None,
    own: tuple[float, int] | None,
    is_reweighted: bool,
) -> Threshold | None:
    """The first that applies, where the user gave neither a threshold nor a capacity.

    `costs` are averages. `validation` holds the first arguments of `cheapest_threshold`, for rows that are free to use,
    and `own` the model's own threshold with the class whose probability it is on.
    """
    if task.kind != "binary":
        return None
    if costs is not None and validation is not None:
        return Threshold(cheapest_threshold(*validation, costs.break_even), "validation")
    if own is not None:
        if own[1] == task.positive:
            return Threshold(own[0], "model")
        # The model gives a tie to its own positive class.
        return Threshold(round(1 - own[0] + 10**-FLIP_DECIMALS, FLIP_DECIMALS), "model")
    if costs is None:
        return Threshold(0.5, "default")
    return Threshold(0.5, "reweighted") if is_reweighted else Threshold(costs.break_even, "costs")


def cheapest_threshold(scores: Floats, if_left: Floats, if_flagged: Floats, break_even: float) -> float:
    """A round number in the cheapest gap between scores, given what either decision costs for each row.

    Among ties it takes the gap nearest the break-even point.
    """
    distinct, position = np.unique(scores, return_inverse=True)
    missed, spared = (np.append(0, np.cumsum(np.bincount(position, side))) for side in (if_left, if_flagged))
    cost = missed + (spared[-1] - spared)
    low, high = np.append(0.0, distinct), np.append(distinct, 1.0)
    if distinct[-1] >= 1:
        cost[-1] = np.inf
    distance = np.abs(np.clip(break_even, low, high) - break_even)
    best = int(np.argmin(np.where(cost <= cost.min() + 1e-12 * (missed[-1] + spared[-1]), distance, np.inf)))
    return shortest_between(float(low[best]), float(high[best])) if low[best] < high[best] else float(high[best])


def capacity_threshold(capacity: float, scores: Floats, weight: Floats | None = None) -> Threshold:
    """A round number that flags as many rows as fit. Tied rows are treated alike, so the capacity is never exceeded."""
    is_count = isinstance(capacity, Integral)
    capacity = int(capacity) if is_count else float(capacity)
    weight = np.ones(len(scores)) if is_count or weight is None else weight
    distinct, position = np.unique(-scores, return_inverse=True)
    taken = np.append(0, np.cumsum(np.bincount(position, weight)))
    room = (capacity if is_count else capacity * taken[-1]) * (1 + 1e-12)
    n_fitting = int(np.searchsorted(taken, room, "right")) - 1
    if n_fitting == len(distinct):
        return Threshold(0.0, "capacity", capacity=capacity)
    highest_left = -float(distinct[n_fitting])
    # Where even rows that are certain do not fit, only a threshold above 1 flags none.
    lowest_flagged = -float(distinct[n_fitting - 1]) if n_fitting else 1.0 if highest_left < 1 else 1.002
    tied = weight[position == n_fitting]
    n_tied = len(tied) if taken[n_fitting] + tied[tied > 0].min() <= room else 0
    return Threshold(shortest_between(highest_left, lowest_flagged), "capacity", capacity=capacity, n_tied=n_tied)
