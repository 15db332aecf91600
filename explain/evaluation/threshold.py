"""Choose the threshold in force, never on the rows being judged."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from explain.arrays import Floats
from explain.errors import InputError
from explain.inputs.columns import shortest_between
from explain.inputs.costs import Costs
from explain.inputs.task import FLIP_DECIMALS, Task

Source = Literal["given", "validation", "model", "costs", "reweighted", "default"]


@dataclass(frozen=True)
class Threshold:
    """A row is flagged when its probability is at least `value`."""

    value: float
    source: Source
    is_fallback: bool = False
    """Whether validation rows were given to choose it on, and could not be used."""


def check_decision_options(threshold: object, costs: object, *, is_classifier: bool) -> None:
    if costs is not None and not isinstance(costs, Costs):
        raise InputError(f"costs={costs!r} cannot be used. Give Costs(miss=..., false_alarm=...).")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise InputError(f"threshold={threshold!r} cannot be used. Give a probability from 0 to 1.")
    if not is_classifier and (threshold is not None or costs is not None):
        raise InputError("A regression model makes no yes-or-no decision. Leave out costs and threshold.")


def choose_threshold(
    task: Task,
    *,
    given: float | None,
    costs: Costs | None,
    validation: tuple[Floats, Floats] | None,
    own: tuple[float, int] | None,
    is_reweighted: bool,
) -> Threshold | None:
    """The first that applies.

    `validation` holds the outcomes and scores of rows that are free to use, and `own` the model's own threshold with
    the class whose probability it is on.
    """
    if task.kind != "binary":
        return None
    if given is not None:
        return Threshold(float(given), "given")
    if costs is not None and validation is not None:
        return Threshold(cheapest_threshold(*validation, costs), "validation")
    if own is not None:
        if own[1] == task.positive:
            return Threshold(own[0], "model")
        # The model gives a tie to its own positive class.
        return Threshold(round(1 - own[0] + 10**-FLIP_DECIMALS, FLIP_DECIMALS), "model")
    if costs is None:
        return Threshold(0.5, "default")
    return Threshold(0.5, "reweighted") if is_reweighted else Threshold(costs.break_even, "costs")


def cheapest_threshold(truth: Floats, scores: Floats, costs: Costs) -> float:
    """A round number in the cheapest gap between scores; among ties, the gap nearest the break-even point."""
    distinct, position = np.unique(scores, return_inverse=True)
    misses = np.append(0, np.cumsum(np.bincount(position, truth)))
    cleared = np.append(0, np.cumsum(np.bincount(position, 1 - truth)))
    cost = costs.miss * misses + costs.false_alarm * (cleared[-1] - cleared)
    low, high = np.append(0.0, distinct), np.append(distinct, 1.0)
    if distinct[-1] >= 1:
        cost[-1] = np.inf
    distance = np.abs(np.clip(costs.break_even, low, high) - costs.break_even)
    best = int(np.argmin(np.where(np.isclose(cost, cost.min(), rtol=1e-12), distance, np.inf)))
    return shortest_between(float(low[best]), float(high[best])) if low[best] < high[best] else float(high[best])
