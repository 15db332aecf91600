"""What XGBoost's first root holds when training starts from the base score."""

from typing import Any

import numpy as np

from explain.arrays import Floats

_POWERS = {"count:poisson": 1.0, "reg:gamma": 2.0, "reg:tweedie": 1.5}


def step_left_by_base_score(objective: str, base_score: float, settings: dict[str, Any]) -> float | None:
    """The most that the first root can have to add; None for an objective of which that is not known.

    Newer versions start from the mean outcome, which leaves nothing. Older ones take one Newton step from zero
    towards it, from which the mean can be worked out.
    """
    if objective == "reg:squarederror":
        return 0.0
    if objective in ("binary:logistic", "reg:logistic"):
        mean = 0.5 + np.log(base_score / (1 - base_score)) / 4
        return float((mean - base_score) / (base_score * (1 - base_score))) if -0.01 < mean < 1.01 else 0.0
    if objective not in _POWERS:
        return None
    stored = {key: value for group in settings.values() if isinstance(group, dict) for key, value in group.items()}
    power = float(stored.get("tweedie_variance_power", _POWERS[objective]))
    damping = np.exp(float(stored.get("max_delta_step", 0)))
    step = np.log(base_score) * damping
    above, below = 1 + step * (2 - power), 1 - step * (power - 1)
    if min(above, below) < -0.01:  # no mean would have led here
        return 0.0
    above, below = max(above, 1e-9), max(below, 1e-9) * base_score
    return float((above - below) / (above * (power - 1) + below * (2 - power)) / damping)


def sampling_slack(gains: Floats, hessian: float) -> float:
    """How far a sample of the rows could move a root whose tree's splits had these gains.

    Even a split by chance gains several times the variance of a gradient, so this is four standard errors or more.
    """
    return float(np.sqrt(6 * max(np.median(gains), 0) / hessian))
