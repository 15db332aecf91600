"""Stand-in classifiers whose data is a sum of trees, so that scikit-learn's calibration can serve as a link."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from explain.arrays import Floats
from explain.models import links


class _Probabilities(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    link: links.Link

    def predict_proba(self, raw: Floats) -> Floats:
        values = self.link(raw)
        if self.link is links.identity:  # a sum of only some features' SHAP values can leave the range
            values = values.clip(0, 1) if values.shape[1] == 1 else links.shares(values.clip(0, 1))
        return np.hstack([1 - values, values]) if values.shape[1] == 1 else values


class _Margins(_Probabilities):
    margin_per_raw: float

    def decision_function(self, raw: Floats) -> Floats:
        return (raw[:, 0] if raw.shape[1] == 1 else raw) * self.margin_per_raw


def replaying(classifier: Any, link: links.Link, margin_per_raw: float | None) -> Any:
    """What answers as `classifier` does, given its trees' sum in place of rows."""
    stand_in = _Probabilities() if margin_per_raw is None else _Margins()
    stand_in.classes_, stand_in.link, stand_in.margin_per_raw = classifier.classes_, link, margin_per_raw
    return stand_in
