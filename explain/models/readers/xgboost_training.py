"""What an XGBoost model shows of how it was trained."""

from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.models.readers.base import REFUSALS
from explain.models.readers.objectives import numbers_in
from explain.models.readers.training import Training
from explain.models.readers.xgboost_stored import LOGISTIC, StoredBooster

_DEFAULT_START = 0.5
_FEWEST_EQUAL_ROOTS = 8
_MOST_SAMPLING_ERROR = 2.0
"""Four standard deviations of an outcome that is 0 as often as 1."""
_POWERS = {"count:poisson": 1.0, "reg:gamma": 2.0, "reg:tweedie": 1.5}


class XGBoostTraining(Training):
    def __init__(self, stored: StoredBooster) -> None:
        super().__init__(stored.estimator)
        self._stored = stored

    @property
    def parameters(self) -> dict[str, Any]:
        return {"objective": self._stored.objective} if self._stored.is_bare else dict(self.estimator.get_params())

    @property
    def weighs_classes(self) -> bool:
        trained = self._stored.config["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1)
        return float(trained) != 1

    @property
    def constraints(self) -> dict[int, int]:
        """A pickle keeps them, but XGBoost's own model files do not."""
        booster = self._stored.config["gradient_booster"]
        given = booster.get("gbtree", booster).get("tree_train_param", {}).get("monotone_constraints", "")
        return dict(enumerate(map(int, given.strip("()").replace(",", " ").split())))

    @property
    def shows_offset(self) -> bool:
        """The base score is fitted even where a margin replaces it, and then the first root does not agree with it."""
        model, trees, name = self._stored.model, self._stored.trees, self._stored.objective
        start = numbers_in(model["base_score"])
        if model["boost_from_average"] != "1" or self._stored.n_scores > 1 or start[0] == _DEFAULT_START:
            return False
        gains = trees.first["loss_changes"][trees.first["left_children"] >= 0]
        left_over = _step_left_by_base_score(name, start[0], self._stored.objective_settings)
        if left_over is None or not len(gains) or (name == "reg:squarederror" and self.has_custom_objective()):
            return False
        # Only an estimator that was never saved still knows that it drew no sample of the rows.
        settings = {} if self._stored.is_bare else vars(self.estimator)
        saw_all = settings.get("base_score", 0) is None and settings.get("subsample") in (None, 1)
        # Under squared error, samples would also give the trees different weights of rows.
        saw_all |= len(trees.roots) >= _FEWEST_EQUAL_ROOTS and not np.ptp(trees["sum_hessian"][trees.roots])
        steps = trees.first["base_weights"]
        slack = 1e-3 * np.abs(steps).max() + 1e-6 * abs(self._stored.base()[0])
        slack += 0.0 if saw_all else _sampling_slack(gains, trees["sum_hessian"][0])
        return not min(0, left_over) - slack <= steps[0] <= max(0, left_over) + slack

    def has_custom_objective(self) -> bool:
        """A booster that was trained with a function keeps the default objective's name, but leaves traces."""
        if callable(getattr(self.estimator, "objective", None)):
            return True
        try:
            model, trees = self._stored.model, self._stored.trees
        except REFUSALS:
            return False
        # Unless told otherwise, squared error starts from the mean outcome, and a function from the default.
        is_estimated, hessians = model["boost_from_average"] == "1", trees["sum_hessian"]
        if not len(hessians) or (is_estimated and set(numbers_in(model["base_score"])) != {_DEFAULT_START}):
            return False
        # The hessians of squared error count rows, or add up to the same weight in every tree.
        if not (np.array_equal(hessians, hessians.round()) or np.allclose(hessians[trees.roots], hessians[0])):
            return True
        # If the default happens to be the mean, the first root has only sampling error to add.
        return is_estimated and bool(abs(trees.first["base_weights"][0]) * np.sqrt(hessians[0]) > _MOST_SAMPLING_ERROR)

    def gains(self) -> tuple[Floats, str] | None:
        trees = self._stored.trees
        left, column, gain = trees["left_children"], trees["split_indices"], trees["loss_changes"]
        counted = (
            (left >= 0)
            & (column < self._stored.width)
            & (np.arange(len(left)) < trees.sizes[: self._stored.n_trees].sum())
        )
        return np.bincount(column[counted], gain[counted], self._stored.width), "gain"


def _step_left_by_base_score(objective: str, base_score: float, settings: dict[str, Any]) -> float | None:
    """The most that the first root can have to add; None for an objective of which that is not known.

    Newer versions start from the mean outcome, which leaves nothing. Older ones take one Newton step from zero
    towards it, from which the mean can be worked out.
    """
    if objective == "reg:squarederror":
        return 0.0
    if objective in LOGISTIC:
        mean = 0.5 + np.log(base_score / (1 - base_score)) / 4
        return float((mean - base_score) / (base_score * (1 - base_score))) if -0.01 < mean < 1.01 else 0.0
    if objective not in _POWERS:
        return None
    power = float(settings.get("tweedie_variance_power", _POWERS[objective]))
    damping = np.exp(float(settings.get("max_delta_step", 0)))
    step = np.log(base_score) * damping
    above, below = 1 + step * (2 - power), 1 - step * (power - 1)
    if min(above, below) < -0.01:  # no mean would have led here
        return 0.0
    above, below = max(above, 1e-9), max(below, 1e-9) * base_score
    return float((above - below) / (above * (power - 1) + below * (2 - power)) / damping)


def _sampling_slack(gains: Floats, hessian: float) -> float:
    """How far a sample of the rows could move a root whose tree's splits had these gains.

    Even a split by chance gains several times the variance of a gradient, so this is four standard errors or more.
    """
    return float(np.sqrt(6 * max(np.median(gains), 0) / hessian))
