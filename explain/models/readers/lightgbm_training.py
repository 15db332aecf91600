"""What a LightGBM model shows of how it was trained."""

from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.models.readers.lightgbm_stored import StoredBooster
from explain.models.readers.training import Training

_FEWEST_TELLING_LEAVES = 3
_START_AT_THE_MEAN = (
    "regression",
    "binary",
    "cross_entropy",
    "multiclass",
    "multiclassova",
    "poisson",
    "gamma",
    "tweedie",
)


class LightGBMTraining(Training):
    def __init__(self, stored: StoredBooster) -> None:
        super().__init__(stored.estimator)
        self._stored = stored

    @property
    def parameters(self) -> dict[str, Any]:
        return {"objective": self._stored.objective[0]} if self._stored.is_bare else dict(self.estimator.get_params())

    @property
    def weighs_classes(self) -> bool:
        name, given = self._stored.objective[0], self._stored.parameter
        is_scaled = given("is_unbalance") == "1" or given("scale_pos_weight") not in ("1", "")
        is_resampled = given("bagging_freq") != "0" and given("pos_bagging_fraction") != given("neg_bagging_fraction")
        return (
            (is_scaled and name in ("binary", "multiclassova"))
            or (is_resampled and name == "binary")
            or super().weighs_classes
            or self._shows_class_weights()
        )

    def _shows_class_weights(self) -> bool:
        """`class_weight` becomes row weights and is not stored, but the first round's leaves give it away.

        There all rows have the same hessian but for their weight. If that follows from the class, a leaf's rows per
        unit of hessian lie on a line against its value. With more classes, balanced weights make all start level.
        """
        starts, is_uneven = [], False
        for hessians, counts, values in self._stored.first_round():
            if len(hessians) < _FEWEST_TELLING_LEAVES or hessians.min() <= 0:
                return False
            rows_per_hessian = counts / hessians
            if np.ptp(rows_per_hessian) > 0.05 * rows_per_hessian.mean() and np.ptp(values):
                if abs(np.corrcoef(rows_per_hessian, values)[0, 1]) > 0.99:
                    return True
                is_uneven = True
            starts.append(np.average(values, weights=hessians))
        return is_uneven and len(starts) > 1 and np.allclose(starts, -np.log(len(starts)), atol=1e-3)

    @property
    def constraints(self) -> dict[int, int]:
        return dict(enumerate(map(int, self._stored.header.get("monotone_constraints", "").split())))

    @property
    def shows_offset(self) -> bool:
        """The first tree takes in the mean outcome, and has its shrinkage set to 1, unless there was an offset."""
        name, given = self._stored.objective[0], self._stored.parameter
        if (
            name not in _START_AT_THE_MEAN
            or given("boost_from_average") != "1"
            or given("boosting") not in ("gbdt", "goss")
        ):
            return False
        hessians, counts, values = next(self._stored.first_round())
        if len(values) < 2 or float(self._stored.trees.partition("\nshrinkage=")[2].partition("\n")[0]) == 1:
            return False
        # A mean whose score is exactly zero, as of evenly balanced classes, is not taken in either.
        is_even = np.allclose(hessians, counts * self._stored.slope**2 / 4, rtol=1e-3) or self.weighs_classes
        leaves_nothing = abs(np.average(values, weights=hessians)) < 1e-4 * np.abs(values).max()
        return not (leaves_nothing or (is_even and name in ("binary", "cross_entropy", "multiclassova")))

    def gains(self) -> tuple[Floats, str] | None:
        return self._stored.booster.feature_importance("gain"), "gain"
